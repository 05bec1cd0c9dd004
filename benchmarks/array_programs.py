"""Time six ordinary array programs on NumPy and on `rushlight.numpy`, both in float32.

Each program is written once, against `np`. The sides alternate, each run ends by reading its result
on the host, and the two results must agree.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy

import rushlight.numpy

Step = Callable[[], float]


def given(np: Any, *shape: int) -> Any:
    """The same random numbers for both sides."""
    return np.asarray(numpy.random.default_rng(0).random(shape, numpy.float32))


def stencil(np: Any, scale: int) -> Step:
    start = given(np, 1024 * scale, 1024 * scale)

    def step() -> float:
        u = start.copy()
        for _ in range(20):
            u[1:-1, 1:-1] = 0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])
        return float(u.mean())

    return step


def pairwise_distances(np: Any, scale: int) -> Step:
    points = given(np, 1000 * scale, 16)

    def step() -> float:
        distances = np.sqrt(((points[:, None, :] - points[None, :, :]) ** 2).sum(-1))
        return float(distances.max(1).mean())

    return step


def k_means(np: Any, scale: int) -> Step:
    points, count = given(np, 20_000 * scale**2, 16), 16

    def step() -> float:
        centres = points[:count]
        for _ in range(5):
            labels = ((points[:, None, :] - centres) ** 2).sum(-1).argmin(1)
            members = (labels[:, None] == np.arange(count)).astype(np.float32)
            centres = members.T @ points / members.sum(0)[:, None]
        return float(centres.std())

    return step


def monte_carlo(np: Any, scale: int) -> Step:
    draw, paths = np.random.default_rng(0), 4_000_000 * scale**2

    def step() -> float:
        noise = draw.standard_normal(paths, dtype=np.float32)
        prices = 100 * np.exp(0.03 + 0.2 * noise)
        return float(np.maximum(prices - 100, 0).mean())

    return step


def n_body(np: Any, scale: int) -> Step:
    start = given(np, 1000 * scale, 3)

    def step() -> float:
        positions, velocities = start.copy(), np.zeros_like(start)
        for _ in range(3):
            gaps = positions[None, :, :] - positions[:, None, :]
            pull = ((gaps**2).sum(-1) + 0.01) ** -1.5
            velocities += 1e-3 * (gaps * pull[:, :, None]).sum(1)
            positions += 1e-3 * velocities
        return float((velocities**2).mean())

    return step


def fft_filter(np: Any, scale: int) -> Step:
    size = 1024 * scale
    image = given(np, size, size)
    rows, columns = (f(size).astype(np.float32) for f in (np.fft.fftfreq, np.fft.rfftfreq))

    def step() -> float:
        gain = np.exp(-200 * (rows[:, None] ** 2 + columns**2))
        return float(np.fft.irfft2(np.fft.rfft2(image) * gain).std())

    return step


PROGRAMS = (stencil, pairwise_distances, k_means, monte_carlo, n_body, fft_filter)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--scale", type=int, default=1, help="the work grows with its square")
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    rushlight.numpy.set_default_device(args.device)

    ratios = []
    print(f"{'program':20}{'NumPy, ms':>12}{'Rushlight, ms':>15}{'ratio':>8}")
    for program in PROGRAMS:
        steps = [program(np, args.scale) for np in (numpy, rushlight.numpy)]
        expected, found = (step() for step in steps)
        if not abs(found - expected) <= 5e-3 * abs(expected):
            raise SystemExit(f"{program.__name__}: got {found}, and NumPy {expected}")
        seconds: list[list[float]] = [[], []]
        for _ in range(args.rounds):
            for step, samples in zip(steps, seconds, strict=True):
                start = time.perf_counter()
                step()
                samples.append(time.perf_counter() - start)
        theirs, ours = (statistics.median(samples) * 1e3 for samples in seconds)
        ratios.append(theirs / ours)
        print(f"{program.__name__:20}{theirs:12.1f}{ours:15.1f}{ratios[-1]:8.2f}")
    print(f"{'geometric mean':47}{statistics.geometric_mean(ratios):8.2f}")


if __name__ == "__main__":
    main()
