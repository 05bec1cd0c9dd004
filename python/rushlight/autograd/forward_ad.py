"""Forward mode: tensors that carry a tangent."""

from typing import NamedTuple

from rushlight import _native
from rushlight._tensor import Tensor


class UnpackedDualTensor(NamedTuple):
    primal: Tensor
    tangent: Tensor | None


def _innermost(level: int | None) -> int | None:
    levels = _native.dual_levels()
    return levels[-1] if level is None and levels else level


def enter_dual_level() -> int:
    """Open a level, within which tangents can be attached."""
    return _native.enter_dual_level()


def exit_dual_level(*, level: int | None = None) -> None:
    """Close the innermost level, and drop its tangents."""
    level = _innermost(level)
    if level is None:
        raise RuntimeError("exit_dual_level: no level of forward mode is open")
    _native.exit_dual_level(level)


class dual_level:
    """A block within which tensors can carry tangents."""

    def __enter__(self) -> int:
        return enter_dual_level()

    def __exit__(self, *exception: object) -> None:
        exit_dual_level()


def make_dual(tensor: Tensor, tangent: Tensor, *, level: int | None = None) -> Tensor:
    """A view of `tensor` that carries `tangent`."""
    level = _innermost(level)
    if level is None:
        raise RuntimeError("make_dual: no level of forward mode is open; use `with dual_level():`")
    for role, given in (("primal", tensor), ("tangent", tangent)):
        if not (given.is_floating_point() or given.is_complex()):
            raise ValueError(
                f"make_dual: expected a floating point or complex {role}, not {given.dtype}"
            )
    return _native.make_dual(tensor, tangent, level)


def unpack_dual(tensor: Tensor, *, level: int | None = None) -> UnpackedDualTensor:
    """A view of `tensor` without its tangent, and the tangent if it has one."""
    level = _innermost(level)
    return UnpackedDualTensor(
        *((tensor, None) if level is None else _native.unpack_dual(tensor, level))
    )
