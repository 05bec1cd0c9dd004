"""Small helpers of NumPy's that are a line or two over the rest."""

from collections.abc import Iterator
from typing import Any

import numpy

import rushlight as rl
from rushlight.numpy._array import along, axes_of, public, public_array, to_floats, to_tensor, wrap
from rushlight.numpy._creation import asarray
from rushlight.numpy._sorting import sort

__all__ = [
    "apply_over_axes", "array_equiv", "asarray_chkfinite", "ndenumerate", "packbits", "piecewise",
    "real_if_close", "sort_complex", "spacing", "unpackbits",
]  # fmt: skip


@public_array
def piecewise(x: Any, condlist: Any, funclist: Any, *args: Any, **kw: Any) -> Any:
    points = wrap(rl.atleast_1d(to_tensor(x)))
    masks = to_tensor(condlist, rl.bool, points.device).reshape(-1, *points.shape)
    if len(funclist) == len(masks) + 1:
        masks = rl.cat([masks, ~masks.any(0, True)])
    if len(funclist) != len(masks):
        raise ValueError(f"with {len(masks)} conditions, as many functions or one more are needed")
    result: Any = wrap(rl.zeros_like(points._tensor))
    for mask, piece in zip(map(wrap, masks), funclist, strict=True):
        if not callable(piece):
            result[mask] = piece
        elif (chosen := points.__getitem__(mask)).size:
            result[mask] = piece(chosen, *args, **kw)
    return result._tensor.view(to_tensor(x).shape)


@public
def spacing(x: Any) -> Any:
    tensor = to_floats(x)
    return tensor.nextafter(tensor.new_full((), numpy.inf).where(tensor >= 0, -numpy.inf)) - tensor


@public_array
def real_if_close(a: Any, tol: float = 100) -> Any:
    tensor = to_tensor(a)
    if not tensor.is_complex():
        return tensor
    reach = tol * rl.finfo(tensor.dtype).eps if tol > 1 else tol
    return tensor.real if (tensor.imag.abs() < reach).all() else tensor


def sort_complex(a: Any) -> Any:
    tensor = to_floats(a)
    return sort(tensor.to(rl.promote_types(tensor.dtype, rl.complex64)))


def _bit_places(bitorder: str, device: Any) -> Any:
    if bitorder not in ("big", "little"):
        raise ValueError(f"bitorder must be 'big' or 'little', not {bitorder!r}")
    places = rl.arange(8, dtype=rl.uint8, device=device)
    return 7 - places if bitorder == "big" else places


@public
def packbits(a: Any, /, axis: Any = None, bitorder: str = "big") -> Any:
    tensor, axis = along(a, axis)
    if tensor.is_floating_point() or tensor.is_complex():
        raise TypeError("Expected an input array of integer or boolean data type")
    bits = (tensor != 0).movedim(axis, -1).byte()
    octets = rl.constant_pad_nd(bits, [0, -bits.shape[-1] % 8])
    octets = octets.unflatten(-1, (octets.shape[-1] // 8, 8))
    return (octets << _bit_places(bitorder, tensor.device)).sum(-1).byte().movedim(-1, axis)


@public
def unpackbits(a: Any, /, axis: Any = None, count: Any = None, bitorder: str = "big") -> Any:
    tensor, axis = along(a, axis)
    if tensor.dtype is not rl.uint8:
        raise TypeError("Expected an input array of unsigned byte data type")
    bits = tensor.movedim(axis, -1)[..., None] >> _bit_places(bitorder, tensor.device)
    bits = (bits & 1).flatten(-2)
    change = 0 if count is None else count if count < 0 else count - bits.shape[-1]
    return rl.constant_pad_nd(bits, [0, change]).movedim(-1, axis)


def apply_over_axes(func: Any, a: Any, axes: Any) -> Any:
    array = asarray(a)
    for axis in axes_of(axes, array.ndim):
        reduced = to_tensor(func(array, axis))
        array = wrap(reduced if reduced.ndim == array.ndim else reduced.unsqueeze(axis))
    return array


def array_equiv(a1: Any, a2: Any) -> bool:
    try:
        return bool((asarray(a1) == a2).all())
    except ValueError:
        return False


def asarray_chkfinite(a: Any, dtype: Any = None) -> Any:
    array = asarray(a, dtype)
    if not array._tensor.isfinite().all():
        raise ValueError("array must not contain infs or NaNs")
    return array


def ndenumerate(arr: Any) -> Iterator[tuple[tuple[int, ...], Any]]:
    array = asarray(arr)
    return zip(numpy.ndindex(array.shape), array.reshape(-1), strict=True)
