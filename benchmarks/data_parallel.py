"""Times DistributedDataParallel on two ranks of one thread each, beside PyTorch with Gloo.

data_parallel.py --reference /a/python/that/has/pytorch [--rounds 5]
"""

import argparse
import json
import os
import socket
import statistics
import subprocess
import sys
import time


def models() -> dict:
    import torch
    from torch import nn

    def mlp(*widths: int) -> nn.Module:
        pairs = zip(widths, widths[1:], strict=False)
        return nn.Sequential(*(x for pair in pairs for x in (nn.Linear(*pair), nn.ReLU())))[:-1]

    def block(before: int, after: int) -> tuple:
        return (
            nn.Conv2d(before, after, 3, padding=1),
            nn.BatchNorm2d(after),
            nn.ReLU(),
            nn.MaxPool2d(2),
        )

    cnn = nn.Sequential(*block(1, 16), *block(16, 32), nn.Flatten(), nn.Linear(32 * 49, 10))
    layers = [nn.TransformerEncoderLayer(128, 4, 512, 0.0, batch_first=True) for _ in range(2)]
    return {
        "mlp": (mlp(784, 256, 128, 10), torch.randn(64, 784)),
        "wide": (mlp(1024, 2048, 2048, 10), torch.randn(32, 1024)),
        "cnn": (cnn, torch.randn(32, 1, 28, 28)),
        "transformer": (nn.Sequential(*layers), torch.randn(8, 64, 128)),
    }


def be_a_rank(steps: int) -> None:
    import torch
    import torch.distributed as dist

    dist.init_process_group("gloo")
    results = {}
    for name, (module, batch) in models().items():
        model, times = torch.nn.parallel.DistributedDataParallel(module), []
        optimizer = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9)
        for _ in range(5 + steps):
            start = time.perf_counter()
            optimizer.zero_grad()
            loss = model(batch).square().mean()
            loss.backward()
            optimizer.step()
            loss.item()
            times.append(time.perf_counter() - start)
        results[name] = statistics.median(times[5:]), sum(x.nbytes for x in model.parameters())
    if dist.get_rank() == 0:
        print(json.dumps(results))
    dist.destroy_process_group()


def run(python: str, package: str, steps: int) -> dict:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"
    command = python, "-m", f"{package}.distributed.run", *options, __file__, f"--steps={steps}"
    variables = os.environ | {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"}
    return json.loads(
        subprocess.run(command, env=variables, stdout=subprocess.PIPE, check=True).stdout
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--steps", type=int, default=30)
    args = parser.parse_args()
    if "RANK" in os.environ:
        return be_a_rank(args.steps)
    sides = (sys.executable, "rushlight"), (args.reference, "torch")
    rounds = [[run(*side, args.steps) for side in sides] for _ in range(args.rounds)]
    for name, (_, size) in rounds[0][0].items():
        ours, theirs = (statistics.median(x[side][name][0] for x in rounds) for side in (0, 1))
        times = f"Rushlight {ours * 1e3:6.1f} ms, PyTorch {theirs * 1e3:6.1f} ms"
        print(f"{name:12} {size / 2**20:5.1f} MiB  {times}  {theirs / ours:.2f}x")


if __name__ == "__main__":
    main()
