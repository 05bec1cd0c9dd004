"""What a card can do at best, by PyTorch's large copies and products. Prints one line of JSON."""

import json
import time
from collections.abc import Callable

import torch

SIDE = 8192


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    work()
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / repeats


def flops(dtype: torch.dtype, tf32: bool = False) -> float:
    torch.backends.cuda.matmul.allow_tf32 = tf32
    square = torch.randn(SIDE, SIDE, dtype=dtype, device="cuda")
    return 2 * SIDE**3 / seconds(lambda: square @ square)


def main() -> None:
    source, one = torch.randn(2**29, device="cuda"), torch.ones(1, device="cuda")
    target = torch.empty_like(source)
    rates = {
        "card": torch.cuda.get_device_name(),
        "torch": torch.__version__,
        "bytes": 2 * source.nbytes / seconds(lambda: target.copy_(source)),
        "reads": 1 / seconds(lambda: (one + 1).item(), repeats=200),
        "float32": flops(torch.float32),
        "tf32": flops(torch.float32, tf32=True),
        "bfloat16": flops(torch.bfloat16),
        "float64": flops(torch.float64),
    }
    print(json.dumps(rates))


if __name__ == "__main__":
    main()
