"""Trains three models in turn, on shapes that keep changing, and fails if memory keeps growing."""

import argparse
import io
import math
import random
import sys
import time
from collections.abc import Callable

from steady_state import resident_mib

import rushlight as rl
from rushlight import nn
from rushlight.nn import functional as F

REPORTS = 10
# The caches are bounded, but take a while to fill. So only the second half must be flat.
ALLOWED_GROWTH = 1.05


def trainer(model: nn.Module, loss_of: Callable[[], rl.Tensor]) -> Callable[[], float]:
    optimizer = rl.optim.AdamW(model.parameters(), 1e-3)

    def step() -> float:
        optimizer.zero_grad()
        loss = loss_of()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        if random.random() < 0.01:
            file = io.BytesIO()
            rl.save(model.state_dict(), file)
            file.seek(0)
            model.load_state_dict(rl.load(file))
        return loss.item()

    return step


def vision() -> Callable[[], float]:
    stem = nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2)
    head = nn.Conv2d(8, 16, 3), nn.GELU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(16, 2)
    model = nn.Sequential(*stem, *head)

    def loss() -> rl.Tensor:
        x = rl.randn(random.randint(2, 16), 3, random.randint(8, 40), random.randint(8, 40))
        return F.cross_entropy(model(x), (x.mean((1, 2, 3)) > 0).long())

    return trainer(model, loss)


def language() -> Callable[[], float]:
    layer = nn.TransformerEncoderLayer(32, 4, 64, batch_first=True)
    model = nn.Sequential(nn.Embedding(50, 32), layer, nn.Linear(32, 50))

    def loss() -> rl.Tensor:
        tokens = rl.randint(50, (random.randint(1, 8), random.randint(2, 96)))
        is_scored = tokens >= tokens.median()
        return F.cross_entropy(model(tokens)[is_scored], tokens[is_scored])

    return trainer(model, loss)


def signal() -> Callable[[], float]:
    model = nn.GRU(4, 16)

    def loss() -> rl.Tensor:
        x = rl.randn(random.randint(2, 24), random.randint(1, 12), 4)
        spectrum = rl.fft.rfft(model(x)[0], dim=0).abs()
        return spectrum.sort(0).values.cumsum(0).mean()

    return trainer(model, loss)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--minutes", type=float, default=60)
    args = parser.parse_args()
    random.seed(0)
    rl.manual_seed(0)
    rl.set_default_device(args.device)
    trainers, steps, resident = [vision(), language(), signal()], 0, []

    print("  steps  compiles  new plans  peak bytes  resident MiB")
    for _ in range(REPORTS):
        end = time.monotonic() + args.minutes * 60 / REPORTS
        with rl.profiler.counters() as seen:
            while time.monotonic() < end:
                steps += 1
                if not math.isfinite(random.choice(trainers)()):
                    raise FloatingPointError(f"the loss of step {steps} is not finite")
        resident.append(resident_mib())
        figures = f"{seen.compiles:10}{seen.plans:11}{seen.peak_bytes:12}{resident[-1]:14.1f}"
        print(f"{steps:7}{figures}", flush=True)
    return int(resident[-1] > ALLOWED_GROWTH * max(resident[: REPORTS // 2]))


if __name__ == "__main__":
    sys.exit(main())
