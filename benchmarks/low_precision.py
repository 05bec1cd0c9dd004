"""Time FP8, int8 and semiring products: run it under Rushlight and under PyTorch."""

import argparse
import timeit
from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor

Work = Callable[[], Tensor]
# So many products are queued before a read, so that a GPU's time is that of its kernels.
GPU_ROUND = 10


def min_plus(a: Tensor, b: Tensor) -> Tensor:
    if hasattr(torch, "semiring_matmul"):
        return torch.semiring_matmul(a, b, "min_plus")
    return torch.cat([(rows[:, :, None] + b).amin(1) for rows in a.split(max(len(b) // 512, 1))])


def cases(size: int, device: str) -> Iterator[tuple[str, Work]]:
    a, b = torch.randn(2, size, size, device=device)
    x, w = a.to(torch.float8_e4m3fn), b.to(torch.float8_e4m3fn).t()
    one, rows = torch.ones((), device=device), torch.ones(size, 1, device=device)
    scaled = partial(torch._scaled_mm, out_dtype=torch.bfloat16)
    yield "float32", partial(torch.mm, a, b)
    yield "cast to E4M3", partial(a.to, torch.float8_e4m3fn)
    yield "E4M3, one scale each", partial(scaled, x, w, one, one)
    yield "E4M3, fast sums", partial(scaled, x, w, one, one, use_fast_accum=True)
    yield "E4M3, a scale for each row", partial(scaled, x, w, rows, rows.t())
    yield "E5M2 by E4M3", partial(scaled, a.to(torch.float8_e5m2), w, one, one)
    yield "E4M3, 16 rows", partial(scaled, x[:16], w, one, one)
    p, q = (20 * a).to(torch.int8), (20 * b).to(torch.int8)
    yield "int8, by columns", partial(torch._int_mm, p, q.t())
    yield "int8, by rows", partial(torch._int_mm, p, q)
    yield "int8, 32 rows", partial(torch._int_mm, p[:32], q.t())
    yield "min_plus", partial(min_plus, a, b)


def milliseconds(work: Work, count: int) -> float:
    def step() -> None:
        results = [work() for _ in range(count)]
        results[-1][0, 0].item()

    return 1e3 * min(timeit.repeat(step, number=1, repeat=7)) / count


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--size", type=int, default=1024, help="4096 or 8192 fills an H100")
    args = parser.parse_args()
    for title, work in cases(args.size, args.device):
        print(f"{title:28} {milliseconds(work, 1 if args.device == 'cpu' else GPU_ROUND):9.3f} ms")
