"""Compare the cost of contraction orders, and the time to find them, with opt_einsum's."""

import math
import statistics
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

from opt_einsum import paths
from opt_einsum.testing import rand_equation

from rushlight import networks as tn

SEEDS = range(20)
REGULARITIES = (2, 3, 4)


def timed(find: Callable[[], Any]) -> tuple[Any, float]:
    return find(), min(timeit.repeat(find, number=1, repeat=2))


def cost(terms: list[set[str]], sizes: dict[str, int], order: Any) -> int:
    tensors, total = list(terms), 0
    for a, b in order:
        total += math.prod(sizes[letter] for letter in tensors[a] | tensors[b])
        tensors.append(tensors[a] ^ tensors[b])
    return total


def ratios(count: int, regularity: int, seed: int, rival: str) -> tuple[float, float]:
    """Our cost and time over opt_einsum's, on one of its random networks."""
    equation, _, sizes = rand_equation(
        count, regularity, seed % 3, seed=seed, return_size_dict=True
    )
    inputs, output = equation.split("->")
    terms = [set(term) for term in inputs.split(",")]
    sizes = {letter: int(size) for letter, size in sizes.items()}
    labels = {letter: tn.Index(size) for letter, size in sizes.items()}
    lists = [[labels[letter] for letter in sorted(term)] for term in terms]
    ours, our_time = timed(partial(tn.optimal_contraction_sequence, lists, max_size=None))
    theirs, their_time = timed(partial(paths.get_path_fn(rival), terms, set(output), sizes))
    their_cost = cost(terms, sizes, paths.linear_to_ssa(theirs))
    return cost(terms, sizes, ours.order) / their_cost, our_time / their_time


if __name__ == "__main__":
    print("tensors  rival   cost: mean  worst   time: mean  worst   (geometric means of ratios)")
    for count, rival in [(4, "dp"), (8, "dp"), (12, "dp"), (50, "greedy")]:
        found = [ratios(count, degree, seed, rival) for degree in REGULARITIES for seed in SEEDS]
        columns = [
            f"{statistics.geometric_mean(x):11.3f} {max(x):6.3f}" for x in zip(*found, strict=True)
        ]
        print(f"{count:7}  {rival:6}", *columns, sep=" ")
