"""Projects data-parallel training to 8 and 64 GPUs, from one device's step and its bytes.

Run it with `python -m rushlight`. It times a GPT-2-sized transformer as a job of one rank.
Buckets are taken to become ready evenly through backward, and each takes a ring all-reduce.
"""

import argparse
import statistics
import time
from collections.abc import Callable

import torch
from torch import nn

# The ranks, and the assumed bus bandwidth (bytes a second) and latency of a hop (seconds).
CLUSTERS = {
    "8, NVLink": (8, 300e9, 3e-6),
    "8, PCIe": (8, 20e9, 5e-6),
    "64, 8 x 400 Gb/s a machine": (64, 200e9, 5e-6),
    "64, 100 Gb/s a machine": (64, 10e9, 15e-6),
}


def seconds(action: Callable[[], object], wait: Callable[[], object], steps: int) -> float:
    times = []
    for _ in range(3 + steps):
        start = time.perf_counter()
        action()
        wait()
        times.append(time.perf_counter() - start)
    return statistics.median(times[3:])


def projected(step: float, backward: float, buckets: list[int], cluster: tuple) -> float:
    """The step's time, with the part of the exchange that backward does not hide."""
    (ranks, bandwidth, latency), sent, finished = cluster, 0, 0.0
    for size in buckets:
        sent += size
        ring = 2 * (ranks - 1) * (size / ranks / bandwidth + latency)
        finished = max(finished, backward * sent / sum(buckets)) + ring
    return step + finished - backward


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--layers", type=int, default=12)
    parser.add_argument("--width", type=int, default=768)
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--tokens", type=int, default=1024)
    parser.add_argument("--steps", type=int, default=10)
    args = parser.parse_args()

    torch.distributed.init_process_group("nccl", rank=0, world_size=1)
    form = args.width, args.width // 64, 4 * args.width, 0.0
    layers = (nn.TransformerEncoderLayer(*form, batch_first=True) for _ in range(args.layers))
    module = nn.Sequential(*layers).to(args.device)
    model = nn.parallel.DistributedDataParallel(module)
    optimizer = torch.optim.AdamW(model.parameters())
    x = torch.randn(args.batch, args.tokens, args.width, device=args.device)
    wait = torch.cpu.synchronize if args.device == "cpu" else torch.cuda.synchronize

    def gradients() -> None:
        optimizer.zero_grad()
        model(x).square().mean().backward()

    step = seconds(lambda: (gradients(), optimizer.step()), wait, args.steps)
    backward = seconds(gradients, wait, args.steps)
    backward -= seconds(lambda: model(x).square().mean().item(), wait, args.steps)
    buckets = [sum(x.nbytes for x in bucket) for bucket in model.reducer._buckets]
    print(f"measured: step {step * 1e3:.1f} ms, backward {backward * 1e3:.1f} ms")
    print(f"measured: {sum(buckets) / 2**20:.0f} MiB of gradients in {len(buckets)} buckets")
    print("| GPUs | Assumed bus, GB/s | Assumed hop, µs | Exchange, ms | Step, ms | Speed-up |")
    for name, (ranks, bandwidth, latency) in CLUSTERS.items():
        exchange = projected(0, 0, buckets, CLUSTERS[name])
        taken = projected(step, backward, buckets, CLUSTERS[name])
        assumed = f"{name} | {bandwidth / 1e9:.0f} | {latency * 1e6:.0f}"
        times = f"{exchange * 1e3:.1f} | {taken * 1e3:.1f}"
        print(f"| {assumed} | {times} | {ranks * step / taken:.1f}x |")
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main()
