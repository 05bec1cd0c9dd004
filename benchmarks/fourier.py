"""Time Fourier transforms in single precision: run it under Rushlight and under PyTorch."""

import argparse
import timeit

import torch

CASES = {
    "fft, 4096 lines of 64": ("fft", (4096, 64), torch.complex64),
    "fft, 256 lines of 4096": ("fft", (256, 4096), torch.complex64),
    "fft, 256 lines of 1009": ("fft", (256, 1009), torch.complex64),
    "rfft, 256 lines of 4096": ("rfft", (256, 4096), torch.float32),
    "fft2, 1024 by 1024": ("fft2", (1024, 1024), torch.complex64),
    "rfft2, 1024 by 1024": ("rfft2", (1024, 1024), torch.float32),
    "irfft2, 1024 by 513": ("irfft2", (1024, 513), torch.complex64),
    "fft, one line of 2^22": ("fft", (2**22,), torch.complex64),
    "rfft, one line of 2^22": ("rfft", (2**22,), torch.float32),
    "irfft, one line of 2^22": ("irfft", (2**21 + 1,), torch.complex64),
}


def milliseconds(name: str, x: torch.Tensor) -> float:
    def step() -> None:
        getattr(torch.fft, name)(x)[(0,) * x.ndim].item()

    return 1e3 * min(timeit.repeat(step, number=1, repeat=12))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    device = parser.parse_args().device
    for title, (name, shape, dtype) in CASES.items():
        x = torch.randn(shape, dtype=dtype, device=device)
        print(f"{title:26} {milliseconds(name, x):8.2f} ms")
