"""Checks gradients against central finite differences."""

from collections.abc import Callable
from typing import Any

import rushlight as rl
from rushlight import Tensor


class GradcheckError(RuntimeError):
    """A gradient differs from its finite difference."""


def _as_tuple(values: Any) -> tuple[Any, ...]:
    return tuple(values) if isinstance(values, tuple | list) else (values,)


def _is_tracked(value: Any) -> bool:
    return isinstance(value, Tensor) and value.requires_grad


def _real(tensor: Tensor) -> Tensor:
    return rl.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor


def gradcheck(
    func: Callable[..., Any],
    inputs: Any,
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
) -> bool:
    """Whether backward through `func` agrees with finite differences. Use float64 inputs."""
    inputs = _as_tuple(inputs)
    if not any(map(_is_tracked, inputs)):
        raise ValueError("gradcheck expects at least one input tensor to require gradient")

    def outputs() -> Tensor:
        tensors = [value for value in _as_tuple(func(*inputs)) if isinstance(value, Tensor)]
        return rl.cat(
            [_real(x).flatten() for x in tensors if x.is_floating_point() or x.is_complex()]
        )

    def slope(data: Tensor, index: tuple[int, ...]) -> Tensor:
        middle, ends = data[index].item(), []
        for step in (eps, -eps):
            data[index] = middle + step
            ends.append(outputs().detach())
        data[index] = middle
        return (ends[0] - ends[1]) / (2 * eps)

    for place, tensor in enumerate(inputs):
        if not _is_tracked(tensor) or tensor.numel() == 0:
            continue
        data = _real(tensor.data)
        indices = rl.ones_like(data).nonzero().tolist()
        numerical = rl.stack([slope(data, tuple(index)) for index in indices], 1)
        analytical, values = rl.zeros_like(numerical), outputs()
        for row, value in enumerate(values if values.requires_grad else ()):
            (found,) = rl.autograd.grad(value, tensor, retain_graph=True, materialize_grads=True)
            analytical[row] = _real(found).flatten()
        if not rl.allclose(analytical, numerical, rtol, atol):
            if raise_exception:
                raise GradcheckError(
                    f"Jacobian mismatch for input {place}\nnumerical: {numerical}\nanalytical: "
                    f"{analytical}"
                )
            return False
    return True


def gradgradcheck(
    func: Callable[..., Any], inputs: Any, grad_outputs: Any = None, **options: Any
) -> bool:
    """Whether the gradient of `func`'s gradient agrees with finite differences."""
    inputs = _as_tuple(inputs)
    if grad_outputs is None:
        grad_outputs = [
            rl.randn_like(x).requires_grad_() for x in filter(_is_tracked, _as_tuple(func(*inputs)))
        ]

    def gradients(*values: Any) -> tuple[Tensor, ...]:
        given, seeds = values[: len(inputs)], values[len(inputs) :]
        outputs = list(filter(_is_tracked, _as_tuple(func(*given))))
        return rl.autograd.grad(
            outputs,
            list(filter(_is_tracked, given)),
            seeds,
            create_graph=True,
            materialize_grads=True,
        )

    return gradcheck(gradients, (*inputs, *_as_tuple(grad_outputs)), **options)
