"""Makes a training step ten times as large in each of four ways, and prints how its cost grows."""

import argparse
import statistics
import time
from collections.abc import Callable

import rushlight as rl
from rushlight import nn

Loss = tuple[nn.Module, Callable[[], rl.Tensor]]


def transformer(batch: int = 8, length: int = 64, width: int = 64) -> Loss:
    layer = nn.TransformerEncoderLayer(width, 4, 4 * width, dropout=0.0, batch_first=True)
    model, x = nn.TransformerEncoder(layer, 2), rl.randn(batch, length, width)
    return model, lambda: model(x).sin().mean()


def recurrence(steps: int) -> Loss:
    cell, xs = nn.LSTMCell(32, 32), rl.randn(steps, 16, 32)

    def loss() -> rl.Tensor:
        state = None
        for x in xs:
            state = cell(x, state)
        return state[0].square().mean()

    return cell, loss


# Attention's work goes as the square of the sequence, and a layer's weights as that of the width.
WAYS: dict[str, tuple[Callable[[], Loss], Callable[[], Loss]]] = {
    "batch": (transformer, lambda: transformer(batch=80)),
    "sequence": (transformer, lambda: transformer(length=640)),
    "parameters": (transformer, lambda: transformer(width=204)),
    "depth": (lambda: recurrence(200), lambda: recurrence(2000)),
}


def cost(build: Callable[[], Loss]) -> tuple[float, float, float]:
    """A step's milliseconds and MiB, and the share of its time that goes on making plans."""
    model, loss = build()
    optimizer = rl.optim.AdamW(model.parameters())

    def step() -> float:
        start = time.perf_counter()
        optimizer.zero_grad()
        value = loss()
        value.backward()
        optimizer.step()
        value.item()
        return (time.perf_counter() - start) * 1e3

    ms = statistics.median([step() for _ in range(8)][3:])
    with rl.profiler.counters() as seen:
        step()
    with rl.profiler.profile() as recorded:
        step()
    planning = sum(e.time_range.elapsed_us() for e in recorded.events() if e.kind == "plan")
    return ms, seen.peak_bytes / 2**20, planning / 1e3 / ms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    rl.set_default_device(parser.parse_args().device)
    print("ten times the   ms, before and after      MiB, before and after   planning")
    for name, builders in WAYS.items():
        (ms, mib, _), (more_ms, more_mib, planning) = map(cost, builders)
        times = f"{ms:8.1f}{more_ms:8.1f}{more_ms / ms:7.1f}x"
        print(f"{name:12}{times}   {mib:8.1f}{more_mib:8.1f}{more_mib / mib:7.1f}x{planning:10.1%}")


if __name__ == "__main__":
    main()
