"""Trains for many steps under a schedule, and prints what is compiled and held after warm-up."""

import argparse
import os

import rushlight as rl
from rushlight import nn

WARM_UP_STEPS = 100


def resident_mib() -> float:
    with open("/proc/self/statm") as sizes:
        return int(sizes.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--steps", type=int, default=10_000)
    args = parser.parse_args()

    rl.manual_seed(0)
    features = nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.GELU(), nn.MaxPool2d(2), nn.Flatten()
    model = nn.Sequential(*features, nn.Dropout(0.1), nn.Linear(36, 10)).to(args.device)
    optimizer = rl.optim.AdamW(model.parameters())
    schedule = rl.optim.lr_scheduler.OneCycleLR(optimizer, 1e-2, WARM_UP_STEPS + args.steps)

    def train(steps: int) -> None:
        for _ in range(steps):
            images, labels = rl.randn(16, 1, 8, 8), rl.randint(10, (16,))
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(
                model(images.to(args.device)), labels.to(args.device)
            )
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            loss.item()

    train(WARM_UP_STEPS)
    print("  steps  compiles  new plans  peak bytes  resident MiB")
    for part in range(1, 6):
        with rl.profiler.counters() as seen:
            train(args.steps // 5)
        figures = f"{seen.compiles:10}{seen.plans:11}{seen.peak_bytes:12}{resident_mib():14.1f}"
        print(f"{part * args.steps // 5:7}{figures}")


if __name__ == "__main__":
    main()
