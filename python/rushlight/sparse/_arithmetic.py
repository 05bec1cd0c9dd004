"""Operations on each element of a sparse tensor."""

from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._layouts import as_stored, structure_of
from rushlight._ops import private as ops
from rushlight.sparse._carrier import Carrier, Rule, lacks, values_of
from rushlight.sparse._conversion import in_layout
from rushlight.sparse._tensor import Coordinates, SparseTensor

rule = SparseTensor._rule

# Each of these keeps zero at zero.
_UNARY = (
    "abs absolute angle arcsin arcsinh arctan arctanh asin asinh atan atanh ceil conj_physical "
    "deg2rad erf erfinv expm1 fix floor frac isinf isnan isneginf isposinf log1p nan_to_num "
    "rad2deg relu round sgn sign signbit sin sinh sqrt square tan tanh trunc"
)


def _is_number(x: Any) -> bool:
    return not isinstance(x, Tensor) or (x.ndim == 0 and not isinstance(x, Carrier))


def _revalued(tensor: Tensor, values: Tensor) -> Tensor:
    result: Tensor = tensor._structure.holding(values)
    return result


@rule(_UNARY)
def _unary(func: Rule, input: SparseTensor, *args: Any, **kwargs: Any) -> Tensor:
    if func.__name__ == "relu" and (any(args) or kwargs.get("inplace")):
        return input.relu_()
    merged = input._merged()
    return _revalued(merged, func(values_of(merged), *args, **kwargs))


@rule("pow")
def _power(func: Rule, input: Any, exponent: Any) -> Tensor:
    if isinstance(exponent, Tensor) or exponent.real <= 0:
        lacks("pow with an exponent that is not a positive number")
    powers: Tensor = _unary(func, input, exponent)
    return powers


@rule("div divide true_divide floor_divide")
def _quotient(func: Rule, input: Any, other: Any, **options: Any) -> Tensor:
    if not _is_number(other):
        raise RuntimeError("Sparse division requires a scalar or zero-dim dense tensor divisor")
    if options.get("rounding_mode") or func.__name__ == "floor_divide":
        input = input._merged()
    return _revalued(input, func(values_of(input), other, **options))


def _check_shapes(name: str, a: Tensor, b: Tensor) -> None:
    if a.shape != b.shape:
        raise RuntimeError(f"{name}: the sizes {list(a.shape)} and {list(b.shape)} do not match")


@rule("mul multiply")
def _product(func: Rule, input: Any, other: Any) -> Tensor:
    if not isinstance(input, SparseTensor):
        input, other = other, input
    if _is_number(other):
        return _revalued(input, values_of(input) * other)
    if not isinstance(other, SparseTensor):
        if rl.broadcast_shapes(input.shape, other.shape) != input.shape:
            lacks("mul that broadcasts the sparse operand")
        return _revalued(
            input, values_of(input) * input._structure.sample(other.expand(input.shape))
        )
    _check_shapes("mul", input, other)
    if input.sparse_dim() != other.sparse_dim():
        raise RuntimeError("mul: the numbers of sparse dimensions do not match")
    own, values = input._structure.coo.merged(values_of(input))
    theirs, factors = other._structure.coo.merged(values_of(other))
    places = ops.sparse_find(own.sizes, theirs.indices, own.indices)
    (both,) = (places < len(factors)).nonzero(as_tuple=True)
    shared = Coordinates(own.indices[:, both], own.shape, True)
    return in_layout(shared.holding(values[both] * factors[places[both]]), input.layout)


def _add_to_dense(dense: Tensor, sparse: SparseTensor, alpha: Any) -> Tensor:
    """In place."""
    _check_shapes("add", dense, sparse)
    places, terms = sparse._structure.coo.indices.unbind(0), values_of(sparse)
    if not places:
        return dense.add_(sparse.to_dense(), alpha=alpha)
    if not rl.can_cast(terms.dtype, dense.dtype):
        raise RuntimeError(f"add: result type {terms.dtype} can't be cast to {dense.dtype}")
    terms = terms.to(dense.dtype)
    return dense.index_put_(places, terms if alpha == 1 else terms * alpha, accumulate=True)


def _signed(func: Rule, alpha: Any) -> Any:
    return -alpha if func.__name__.startswith("sub") else alpha


@rule("add sub subtract")
def _sum(func: Rule, input: Any, other: Any, *, alpha: Any = 1) -> Tensor:
    if not (isinstance(input, Tensor) and isinstance(other, Tensor)):
        raise RuntimeError("add: a number cannot be added to a sparse tensor; use to_dense() first")
    if not isinstance(other, SparseTensor):
        dense: Tensor = func(input.to_dense(), other, alpha=alpha)
        return dense
    dtype = rl.promote_types(input.dtype, other.dtype)
    if not isinstance(input, SparseTensor):
        start = input.to(dtype, copy=True)
        return _add_to_dense(start, other, _signed(func, alpha))
    _check_shapes(func.__name__, input, other)
    structure = input._structure
    if structure is other._structure:
        return _revalued(input, func(values_of(input), values_of(other), alpha=alpha))
    if not input.is_sparse:
        pattern, *pair = ops.sparse_align(
            *input._lines(structure.by_columns), *other._lines(structure.by_columns)
        )
        aligned: Tensor = structure.like(pattern).holding(func(*pair, alpha=alpha))
        return aligned
    if input.sparse_dim() != other.sparse_dim():
        raise RuntimeError(f"{func.__name__}: the numbers of sparse dimensions do not match")
    terms = values_of(other).to(dtype)
    values = rl.cat([values_of(input), func(rl.zeros_like(terms), terms, alpha=alpha)])
    both = Coordinates(rl.cat([structure.indices, other._structure.coo.indices], 1), input.shape)
    return both.holding(values).coalesce()


@rule(" ".join(f"{name}_" for name in _UNARY.split()))
@rule("add_ sub_ subtract_ mul_ multiply_ div_ divide_ true_divide_ floor_divide_ pow_ neg_")
def _in_place(func: Rule, input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    name = func.__name__[:-1]
    if not isinstance(input, SparseTensor):
        if name not in ("add", "sub", "subtract"):
            lacks(f"dense.{name}_(sparse)")
        (other,) = args or (kwargs["other"],)
        return _add_to_dense(input, other, _signed(func, kwargs.get("alpha", 1)))
    # The graph may keep the operand, which is about to be overwritten.
    result = getattr(input.clone(), name)(*args, **kwargs)
    if not isinstance(result, SparseTensor) or not rl.can_cast(result.dtype, input.dtype):
        raise RuntimeError(f"{name}_: the result does not fit a sparse tensor of {input.dtype}")
    return input._become(result)


@rule("zeros_like")
def _zeros_like(
    func: Rule, input: SparseTensor, *, layout: rl.layout | None = None, **options: Any
) -> Tensor:
    given = {name: value for name, value in options.items() if value is not None}
    options = {"dtype": input.dtype, "device": input.device, **given}
    options.pop("memory_format", None)
    if layout is rl.strided:
        return rl.zeros(input.shape, **options)
    requires_grad = options.pop("requires_grad", False)
    values = rl.zeros(0, *input.shape[input.sparse_dim() :], **options)
    indices = values.new_zeros(input.sparse_dim(), 0, dtype=rl.int64)
    zeros = Coordinates(indices, input.shape).holding(values)
    return in_layout(zeros, layout or input.layout).detach().requires_grad_(requires_grad)


@rule("empty_like")
def _empty_like(func: Rule, input: SparseTensor, **options: Any) -> Tensor:
    zeros: Tensor = _zeros_like(func, input, **options)
    return zeros


@rule("zero_")
def _zero(func: Rule, input: SparseTensor) -> Tensor:
    values_of(input).zero_()  # They may be another tensor's too, as those of a gradient are.
    return input if input.requires_grad else input._become(rl.zeros_like(input))


@rule("copy_")
def _copy(func: Rule, input: Tensor, src: Tensor, non_blocking: bool = False) -> Tensor:
    if not isinstance(input, SparseTensor) or input.layout is not src.layout:
        raise RuntimeError(f"copy_: cannot copy from {src.layout} to {input.layout}")
    return input._become(src.to(input.device))


@rule("sgd_step")
def _sgd_step(func: Rule, params: list[Tensor], grads: list[Tensor], *rest: Any) -> Any:
    stored = list(map(as_stored, map(structure_of, params), grads))
    return func([values_of(x) if isinstance(x, Carrier) else x for x in params], stored, *rest)
