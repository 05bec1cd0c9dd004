"""Times factorisations, in milliseconds. Run it under PyTorch, and under `python -m rushlight`."""

import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

OPERATIONS: dict[str, Callable[[Any], Any]] = {
    "solve": lambda a: torch.linalg.solve(a, a[..., :1]),
    "inv": torch.linalg.inv,
    "cholesky": torch.linalg.cholesky,
    "qr": lambda a: torch.linalg.qr(a).Q,
    "eigh": lambda a: torch.linalg.eigh(a).eigenvalues,
    "svd": lambda a: torch.linalg.svd(a).S,
}
SHAPES = [(10_000, 3, 3), (200, 32, 32), (1, 512, 512)]


def run(operation: Callable[[Any], Any], a: Any) -> None:
    operation(a).flatten()[0].item()


def main() -> None:
    for dtype in (torch.float32, torch.float64):
        for shape in SHAPES:
            x = torch.randn(shape, dtype=dtype)
            a = x @ x.mT + torch.eye(shape[-1], dtype=dtype)
            times = {
                name: min(timeit.repeat(partial(run, operation, a), number=1, repeat=6))
                for name, operation in OPERATIONS.items()
            }
            print(dtype, shape, *(f"{name} {1e3 * time:.1f}" for name, time in times.items()))


if __name__ == "__main__":
    main()
