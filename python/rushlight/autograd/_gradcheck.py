"""Checks derivatives against central finite differences."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.autograd import forward_ad
from rushlight.autograd._batching import map_rows


class GradcheckError(RuntimeError):
    """A derivative differs from its finite difference."""


def _as_tuple(values: Any) -> tuple[Any, ...]:
    return tuple(values) if isinstance(values, tuple | list) else (values,)


def _is_tracked(value: Any) -> bool:
    return isinstance(value, Tensor) and value.requires_grad


def _real(tensor: Tensor) -> Tensor:
    return rl.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor


def _flat(tensors: Sequence[Tensor]) -> Tensor:
    """All the real numbers in these tensors, as one new vector."""
    return rl.cat([_real(tensor).flatten() for tensor in tensors])


def _from_reals(values: Tensor, like: Tensor) -> Tensor:
    shaped = values.to(_real(like).dtype).reshape(_real(like).shape).clone()
    return rl.view_as_complex(shaped) if like.is_complex() else shaped


class _Check:
    """The Jacobian of a function's real numbers with respect to those of one input."""

    def __init__(self, func: Callable[..., Any], inputs: tuple[Any, ...], place: int) -> None:
        self.func, self.inputs, self.place, self.input = func, inputs, place, inputs[place]

    def outputs(self, inputs: Sequence[Any] | None = None) -> list[Tensor]:
        results = _as_tuple(self.func(*(inputs or self.inputs)))
        tensors = [value for value in results if isinstance(value, Tensor)]
        return [x for x in tensors if x.is_floating_point() or x.is_complex()]

    def numerical(self, direction: Tensor, eps: float) -> Tensor:
        """The input itself is moved, since `func` may reach it other than as an argument."""
        data, step = self.input.data, _from_reals(direction, self.input) * eps
        middle, ends = data.clone(), []
        try:
            for moved in (middle + step, middle - step):
                data.copy_(moved)
                ends.append(_flat(self.outputs()).detach())
        finally:
            data.copy_(middle)
        return (ends[0] - ends[1]) / (2 * eps)

    def forward(self, direction: Tensor) -> Tensor:
        with forward_ad.dual_level():
            tangent = _from_reals(direction, self.input)
            dual = forward_ad.make_dual(self.input.detach(), tangent)
            outputs = self.outputs([dual if x is self.input else x for x in self.inputs])
            pairs = [forward_ad.unpack_dual(output) for output in outputs]
        return _flat([rl.zeros_like(x) if slope is None else slope for x, slope in pairs]).detach()

    def backward(self, values: Tensor, weights: Tensor) -> Tensor:
        if not values.requires_grad:
            return _flat([rl.zeros_like(self.input)])
        found = rl.autograd.grad(values, self.input, weights, True, materialize_grads=True)
        return _flat(found)


def _probes(size: int, like: Tensor, fast: bool) -> Tensor:
    """Rows to multiply a Jacobian by: a whole basis, or one random unit vector."""
    if not fast:
        return rl.eye(size, dtype=like.dtype, device=like.device)
    generator = rl.Generator().manual_seed(size)
    row = rl.rand(1, size, dtype=like.dtype, generator=generator).to(like.device) + 0.5
    return row / row.norm()


def gradcheck(
    func: Callable[..., Any],
    inputs: Any,
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
    nondet_tol: float = 0.0,
    check_undefined_grad: bool = True,
    check_grad_dtypes: bool = False,
    check_batched_grad: bool = False,
    check_batched_forward_grad: bool = False,
    check_forward_ad: bool = False,
    check_backward_ad: bool = True,
    fast_mode: bool = False,
    masked: bool | None = None,
) -> bool:
    """Whether the derivatives of `func` agree with finite differences. Use float64 inputs.

    Gradients always have their input's dtype, so `check_grad_dtypes` cannot fail. `masked` concerns
    only sparse inputs.
    """
    inputs = _as_tuple(inputs)
    if not (check_forward_ad or check_backward_ad):
        raise ValueError("gradcheck: expected check_forward_ad or check_backward_ad to be True")
    if not any(map(_is_tracked, inputs)):
        raise ValueError("gradcheck expects at least one input tensor to require gradient")

    def comparisons(check: _Check) -> Iterator[tuple[str, Tensor, Tensor, float, float]]:
        values, reals = _flat(check.outputs()), _flat([check.input.detach()])
        if values.numel() == 0:
            return
        directions = _probes(len(reals), reals, fast_mode)
        weights = _probes(len(values), values, fast_mode)
        numerical = rl.stack([check.numerical(row, eps) for row in directions])
        if check_backward_ad:
            rows, again = (rl.stack([check.backward(values, row) for row in weights]) for _ in "12")
            found, expected = (
                (rows @ directions.T, weights @ numerical.T) if fast_mode else (rows, numerical.T)
            )
            yield "Jacobian mismatch", expected, found.to(expected), rtol, atol
            yield "Backward is not reentrant", rows, again, 0, nondet_tol
            if check_batched_grad:
                (batched,) = map_rows(lambda row: [check.backward(values, row[0])], [weights])
                yield "Batched gradient mismatch", rows, batched, rtol, atol
            if check_undefined_grad:
                for grad in _without_cotangents(check):
                    yield "Nonzero gradient from undefined ones", rl.zeros_like(grad), grad, 0, 0
        if check_forward_ad:
            columns = rl.stack([check.forward(row) for row in directions])
            yield "Jacobian computed with forward mode mismatch", numerical, columns, rtol, atol
            if check_batched_forward_grad:
                (batched,) = map_rows(lambda row: [check.forward(row[0])], [directions])
                yield "Batched forward gradient mismatch", columns, batched, rtol, atol

    places = [place for place, x in enumerate(inputs) if _is_tracked(x) and x.numel()]
    for place in places if _Check(func, inputs, 0).outputs() else ():
        for problem, expected, found, relative, absolute in comparisons(
            _Check(func, inputs, place)
        ):
            if not rl.allclose(found, expected, relative, absolute):
                if not raise_exception:
                    return False
                raise GradcheckError(
                    f"{problem} for input {place}\nexpected: {expected}\nanalytical: {found}"
                )
    return True


class _Swallow(rl.autograd.Function):
    """The identity, which passes back no gradient at all."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        return x.clone()

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> None:
        return None


def _without_cotangents(check: _Check) -> list[Tensor]:
    ends = [_Swallow.apply(output) for output in check.outputs() if output.requires_grad]
    if not ends:
        return []
    seeds = [rl.zeros_like(end) for end in ends]
    try:
        grads = rl.autograd.grad(ends, check.input, seeds, True, allow_unused=True)
    except (TypeError, AttributeError) as error:
        raise GradcheckError(
            "Expected backward function to handle undefined output grads"
        ) from error
    return [grad for grad in grads if grad is not None]


def gradgradcheck(
    func: Callable[..., Any],
    inputs: Any,
    grad_outputs: Any = None,
    *,
    gen_non_contig_grad_outputs: bool = False,
    check_fwd_over_rev: bool = False,
    check_rev_over_rev: bool = True,
    **options: Any,
) -> bool:
    """Whether the derivatives of `func`'s gradient agree with finite differences.

    It also takes the options of `gradcheck`.
    """
    inputs = _as_tuple(inputs)
    tracked = [_is_tracked(x) for x in inputs]

    def random_seed(like: Tensor) -> Tensor:
        spaced = rl.randn(*like.shape, 2, dtype=like.dtype, device=like.device)[..., 0]
        return (spaced if gen_non_contig_grad_outputs else spaced.clone()).requires_grad_()

    if grad_outputs is None:
        grad_outputs = [random_seed(x) for x in _as_tuple(func(*inputs)) if _is_tracked(x)]

    def gradients(*values: Any) -> tuple[Tensor, ...]:
        # Forward mode passes detached inputs.
        given = [
            x.requires_grad_() if wanted else x for x, wanted in zip(values, tracked, strict=False)
        ]
        outputs = list(filter(_is_tracked, _as_tuple(func(*given))))
        starts, seeds = list(itertools.compress(given, tracked)), values[len(inputs) :]
        return rl.autograd.grad(outputs, starts, seeds, create_graph=True, materialize_grads=True)

    return gradcheck(
        gradients,
        (*inputs, *_as_tuple(grad_outputs)),
        check_forward_ad=check_fwd_over_rev,
        check_backward_ad=check_rev_over_rev,
        **options,
    )
