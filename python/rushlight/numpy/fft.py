"""Discrete Fourier transforms. Single precision stays single."""

from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.numpy._array import axis_of, placement, public, shape_of, to_floats, to_tensor
from rushlight.numpy._dtypes import default_float, engine_dtype

__all__ = [
    "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "ifft", "ifft2", "ifftn", "ifftshift",
    "ihfft", "irfft", "irfft2", "irfftn", "rfft", "rfft2", "rfftfreq", "rfftn",
]  # fmt: skip


def _signal(a: Any) -> Tensor:
    tensor = to_floats(a)
    return tensor.float() if tensor.dtype is rl.float16 else tensor


def _axes(axes: Any, ndim: int) -> Any:
    return None if axes is None else [axis_of(axis, ndim) for axis in shape_of(axes)]


def _along_one(name: str) -> Any:
    def transform(a: Any, n: Any = None, axis: int = -1, norm: Any = None) -> Any:
        tensor = _signal(a)
        return getattr(rl.fft, name)(tensor, n, axis_of(axis, tensor.ndim), norm)

    transform.__name__ = name
    return public(transform)


def _along_many(name: str, default: Any = None) -> Any:
    def transform(a: Any, s: Any = None, axes: Any = default, norm: Any = None) -> Any:
        tensor, sizes = _signal(a), None if s is None else shape_of(s)
        return getattr(rl.fft, f"{name}n")(tensor, sizes, _axes(axes, tensor.ndim), norm)

    transform.__name__ = name + ("2" if default else "n")
    return public(transform)


fft, ifft, rfft, irfft, hfft, ihfft = map(
    _along_one, ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft")
)
fftn, ifftn, rfftn, irfftn = map(_along_many, ("fft", "ifft", "rfft", "irfft"))
fft2, ifft2, rfft2, irfft2 = (_along_many(x, (-2, -1)) for x in ("fft", "ifft", "rfft", "irfft"))


@public
def fftfreq(n: int, d: Any = 1.0, device: Any = None, *, dtype: Any = None) -> Any:
    dtype = engine_dtype(dtype) or default_float()
    return rl.fft.fftfreq(n, float(d), dtype=dtype, device=placement(device))


@public
def rfftfreq(n: int, d: Any = 1.0, device: Any = None, *, dtype: Any = None) -> Any:
    dtype = engine_dtype(dtype) or default_float()
    return rl.fft.rfftfreq(n, float(d), dtype=dtype, device=placement(device))


@public
def fftshift(x: Any, axes: Any = None) -> Any:
    tensor = to_tensor(x)
    return rl.fft.fftshift(tensor, _axes(axes, tensor.ndim))


@public
def ifftshift(x: Any, axes: Any = None) -> Any:
    tensor = to_tensor(x)
    return rl.fft.ifftshift(tensor, _axes(axes, tensor.ndim))
