"""Times sparse products, solvers, distances and special functions beside SciPy, in one process.

Each pair is checked to agree before it is timed. `--poisson` solves on grids of several sizes.
"""

import argparse
import math
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy
import scipy.sparse
import scipy.sparse.linalg
import scipy.spatial.distance
import scipy.special

import rushlight as rl
import rushlight.numpy as np
from rushlight.scipy import sparse, special
from rushlight.scipy.sparse import linalg
from rushlight.scipy.spatial import distance

Pair = tuple[str, Callable[[], Any], Callable[[], Any]]


def poisson(module: Any, side: int) -> Any:
    """The five-point Laplacian of a square grid."""
    line = module.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return module.kronsum(line, line, format="csr")


def sparse_pairs(random: Any) -> Iterator[Pair]:
    theirs, x = poisson(scipy.sparse, 1000), random.normal(size=10**6)
    ours, own_x = sparse.csr_array(theirs), np.asarray(x)
    yield "sparse times vector", lambda: ours @ own_x, lambda: theirs @ x
    theirs = scipy.sparse.random_array((10**5,) * 2, density=1e-4, format="csr", rng=random)
    ours = sparse.csr_array(theirs)
    yield "sparse times sparse", lambda: (ours @ ours).data, lambda: (theirs @ theirs).data
    theirs, x = poisson(scipy.sparse, 400), random.normal(size=400**2)
    ours, own_x = sparse.csr_array(theirs), np.asarray(x)
    yield (
        "cg",
        lambda: linalg.cg(ours, own_x, rtol=1e-8)[0],
        lambda: scipy.sparse.linalg.cg(theirs, x, rtol=1e-8)[0],
    )
    theirs = poisson(scipy.sparse, 200) + scipy.sparse.diags_array(random.uniform(size=200**2))
    ours = sparse.csr_array(theirs)
    yield (
        "eigsh",
        lambda: linalg.eigsh(ours, 6, which="LA")[0],
        lambda: scipy.sparse.linalg.eigsh(theirs, 6, which="LA")[0],
    )


def dense_pairs(random: Any) -> Iterator[Pair]:
    a, b = random.normal(size=(2, 3000, 64))
    own_a, own_b = np.asarray(a), np.asarray(b)
    yield "cdist", lambda: distance.cdist(own_a, own_b), lambda: scipy.spatial.distance.cdist(a, b)
    ranges = {"erf": (-4, 4), "gammaln": (0, 50), "digamma": (0, 50), "j0": (0, 50), "i0": (0, 20)}
    for name, (low, high) in ranges.items():
        x = random.uniform(low, high, 10**7)
        ours, theirs, own = getattr(special, name), getattr(scipy.special, name), np.asarray(x)
        yield name, lambda: ours(own), lambda: theirs(x)  # noqa: B023  # Used before the next turn.


def seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    result = work()
    rl.cpu.synchronize()
    rl.accelerator.synchronize() if np.zeros(0).device.type != "cpu" else None
    elapsed = time.perf_counter() - start
    del result
    return elapsed


def compare(rounds: int, only: list[str]) -> None:
    random, ratios = numpy.random.default_rng(0), []
    print("| Job | SciPy (ms) | Rushlight (ms) | Speed |\n| --- | --- | --- | --- |")
    for pairs in (sparse_pairs(random), dense_pairs(random)):
        for name, ours, theirs in pairs:
            if only and name not in only:
                continue
            got, want = numpy.sort(numpy.asarray(ours()), None), numpy.sort(theirs(), None)
            numpy.testing.assert_allclose(got, want, 1e-6, 1e-6 * numpy.abs(want).max())
            times = []
            for work in (theirs, ours):
                time.sleep(0.2)  # The other library's threads spin for a while after its work.
                times.append(statistics.median(seconds(work) for _ in range(rounds)) * 1e3)
            ratios.append(times[0] / times[1])
            print(f"| {name} | {times[0]:.1f} | {times[1]:.1f} | {ratios[-1]:.2f}x |", flush=True)
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}x, worst {min(ratios):.2f}x")


def solve_poisson() -> None:
    print(
        "| Unknowns | Steps | Residual | Setup (s) | Solve (s) |\n| --- | --- | --- | --- | --- |"
    )
    for side in (100, 316, 1000):
        matrix, b = poisson(sparse, side), np.ones(side * side, dtype=np.float64)
        start = time.perf_counter()
        cycle = linalg.amg(matrix)
        built = time.perf_counter()
        found = linalg.cg(matrix, b, rtol=1e-8, M=cycle)
        times = f"{built - start:.2f} | {time.perf_counter() - built:.2f}"
        residual = numpy.linalg.norm(poisson(scipy.sparse, side) @ numpy.asarray(found.x) - 1)
        print(f"| {side**2:,} | {found.steps} | {residual / math.sqrt(side**2):.1e} | {times} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="the jobs to run; all by default")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--poisson", action="store_true")
    options = parser.parse_args()
    np.set_default_device(options.device)
    solve_poisson() if options.poisson else compare(options.rounds, options.only)
