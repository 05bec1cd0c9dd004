"""The operators of sparse arrays, and their functions of each element."""

from __future__ import annotations

import operator
import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy

import rushlight as rl
import rushlight.numpy as np
from rushlight import Tensor
from rushlight._ops import private as ops
from rushlight.numpy._array import ndarray, operands, result, to_tensor, wrap
from rushlight.numpy._dtypes import is_inexact, promoted
from rushlight.scipy.sparse._storage import Lines, Stored, is_sparse

Binary = Callable[[Any, Any], Any]
_DENSE = (ndarray, Tensor, numpy.ndarray, numpy.generic, bool, int, float, complex, list, tuple)


class SparseWarning(Warning):
    """About a sparse array."""


class SparseEfficiencyWarning(SparseWarning):
    """An operation does not suit a sparse array."""


def without_zeros(lines: Lines) -> Lines:
    """A zero in the graph stays, since it may have a gradient."""
    return lines if lines[1].requires_grad else ops.sparse_filter(*lines, lines[1])


def _is_number(x: Any) -> bool:
    return getattr(x, "ndim", 0) == 0


def _applied(function: Binary, values: Tensor, other: Any) -> Tensor:
    """By NumPy's rules, in which integers become float64."""
    is_float = isinstance(other, float | complex) or function is operator.truediv
    if is_float and not is_inexact(values.dtype):
        values = values.to(rl.float64 if _is_number(other) else promoted(values.dtype, other.dtype))
        values = values if is_inexact(values.dtype) else values.double()
    return to_tensor(function(wrap(values), wrap(other) if isinstance(other, Tensor) else other))


def _operator(method: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Have a method get its operand as a number, a tensor or a sparse array."""

    def operate(self: Arithmetic, other: Any) -> Any:
        if is_sparse(other):
            if not isinstance(other, Stored):
                other = self._kind("csr")(other, device=self.device)
            return method(self, other)
        if not isinstance(other, _DENSE):
            return NotImplemented
        return method(self, operands([other], self.device, wide=True)[0])

    operate.__doc__ = method.__doc__
    return operate


def _elementwise(function: Binary) -> Callable[[Any, Any], Any]:
    return _operator(lambda self, other: self._combined(function, other))


class Arithmetic(Stored):
    def _mapped(self, function: Callable[[Any], Any]) -> Self:
        """A function that keeps zero at zero."""
        merged = self._merged()
        return merged._with_values(to_tensor(function(wrap(merged._values))))

    def _dense(self) -> Tensor:
        return to_tensor(self.toarray())

    def _check_shape(self, other: Stored) -> None:
        if other.shape != self.shape:
            raise ValueError(f"inconsistent shapes {self.shape} and {other.shape}")

    def _aligned(self, function: Binary, other: Stored) -> Any:
        self._check_shape(other)
        pattern, own, theirs = ops.sparse_align(*self._own_lines(), *other._lines(self._by_columns))
        return self._like(without_zeros((pattern, _applied(function, own, theirs))))

    def _combined(self, function: Binary, other: Any) -> Any:
        is_stored = isinstance(other, Stored)
        if not is_stored and not _is_number(other):
            return wrap(_applied(function, self._dense(), other))
        zero = self._values.new_zeros(())
        if not _applied(function, zero, zero if is_stored else other):
            if is_stored:
                return self._aligned(function, other)
            pattern, values = ops.sparse_canonical(*self._own_lines())
            return self._like(without_zeros((pattern, _applied(function, values, other))))
        if is_stored:
            self._check_shape(other)
        message = "this result has an entry wherever the array has none, which is inefficient"
        warnings.warn(message, SparseEfficiencyWarning, stacklevel=4)
        dense = _applied(function, self._dense(), other._dense() if is_stored else other)
        return self._kind("csc" if self._by_columns else "csr")(dense)

    __eq__, __ne__ = _elementwise(operator.eq), _elementwise(operator.ne)  # type: ignore[assignment]
    __lt__, __le__ = _elementwise(operator.lt), _elementwise(operator.le)
    __gt__, __ge__ = _elementwise(operator.gt), _elementwise(operator.ge)
    maximum, minimum = _elementwise(np.maximum), _elementwise(np.minimum)

    def _summed(self, function: Binary, other: Any) -> Any:
        if isinstance(other, Stored):
            return self._aligned(function, other)
        if not _is_number(other):
            return wrap(_applied(function, self._dense(), other))
        if other != 0:
            raise NotImplementedError("adding a nonzero scalar to a sparse array is not supported")
        return self._with_values(_applied(function, self._settled(), 0))

    __add__ = __radd__ = _operator(lambda self, other: self._summed(operator.add, other))
    __sub__ = _operator(lambda self, other: self._summed(operator.sub, other))
    __rsub__ = _operator(lambda self, other: self._summed(lambda a, b: b - a, other))

    def _broadcast(self, shape: tuple[int, ...]) -> Any:
        """Repeat a single row or column."""
        if shape == self.shape:
            return self
        if len(shape) > 2:
            raise ValueError(f"inconsistent shapes {self.shape} and {shape}")
        lines, ones = self._lines(), self._values.new_ones(())
        repeats = [
            1 if own == new else new for own, new in zip(self._sizes, (1, *shape)[-2:], strict=True)
        ]
        lines = ops.sparse_kron(*lines, *ops.sparse_from_dense(ones.expand(repeats)))
        return self._kind("csr")._of_lines(lines, False, len(shape) == 1)

    def _with_dense(self, function: Binary, other: Any) -> Any:
        if _is_number(other):
            return self._with_values(_applied(function, self._settled(), other))
        source = self._broadcast(numpy.broadcast_shapes(self.shape, tuple(other.shape))).tocoo()
        there = other.expand(source._sizes)[tuple(source._coordinates())]
        return source._with_values(_applied(function, source._values, there))

    @_operator
    def multiply(self, other: Any) -> Any:
        """The product of each pair of elements. A single row or column is repeated."""
        if not isinstance(other, Stored):
            return self._with_dense(operator.mul, other)
        shape = numpy.broadcast_shapes(self.shape, other.shape)
        for a, b in ((self, other), (other, self)):
            if a.shape == shape != b.shape:
                return a._with_dense(operator.mul, b._dense())._pruned_rows()  # type: ignore[attr-defined]
        return self._broadcast(shape)._aligned(operator.mul, other._broadcast(shape))  # type: ignore[attr-defined]

    def _pruned_rows(self) -> Any:
        lines = without_zeros(ops.sparse_canonical(*self._lines()))
        return self._kind("csr")._of_lines(lines, False, self.ndim == 1)

    __mul__ = __rmul__ = multiply

    @_operator
    def __truediv__(self, other: Any) -> Any:
        """By another sparse array, the result is dense, with NaN where neither has an entry."""
        if not isinstance(other, Stored):
            return self._with_dense(operator.truediv, other)
        self._check_shape(other)
        return wrap(_applied(operator.truediv, self._dense(), to_tensor(other.toarray())))

    def _scaled_in_place(self, function: Binary, other: Any) -> Any:
        if not isinstance(other, _DENSE) or numpy.ndim(other) != 0:
            return NotImplemented
        self._values = to_tensor(function(wrap(self._settled()), other))
        return self

    def __imul__(self, other: Any) -> Any:
        return self._scaled_in_place(operator.imul, other)

    def __itruediv__(self, other: Any) -> Any:
        return self._scaled_in_place(operator.itruediv, other)

    def _check_product(self, left: Any, right: Any) -> rl.dtype:
        if _is_number(left) or _is_number(right):
            raise ValueError("Scalar operands are not allowed, use '*' instead")
        if max(left.ndim, right.ndim) > 2 or left.shape[-1] != right.shape[0]:
            raise ValueError(
                f"matmul: dimension mismatch: {tuple(left.shape)} and {tuple(right.shape)}"
            )
        return promoted(*(getattr(x, "_values", x).dtype for x in (left, right)))

    def _times_dense(self, dense: Tensor, by_columns: bool, dtype: rl.dtype) -> Tensor:
        pattern, values = self._lines(by_columns)
        return ops.sparse_matmul_dense(pattern, values.to(dtype), dense.to(dtype))

    @_operator
    def __matmul__(self, other: Any) -> Any:
        dtype = self._check_product(self, other)
        if not isinstance(other, Stored):
            product = self._times_dense(other, False, dtype)
            return result(product[0] if self.ndim == 1 else product)
        by_columns, shape = self._by_columns, (*self.shape[:-1], *other.shape[1:])
        factors = [self._own_lines(), other._lines(by_columns != (other.ndim == 1))]
        (first, a), (second, b) = factors[::-1] if by_columns else factors
        lines = without_zeros(ops.sparse_matmul(first, a.to(dtype), second, b.to(dtype)))
        made = self._kind("csc" if by_columns else "csr")._of_lines(lines, by_columns)
        return made.reshape(shape) if shape else made[0, 0]

    @_operator
    def __rmatmul__(self, other: Any) -> Any:
        if isinstance(other, Stored):
            return operator.matmul(other, self)
        dtype = self._check_product(other, self)
        product = self._times_dense(other.t(), self.ndim == 2, dtype)
        return result(product[0] if self.ndim == 1 else product.t())

    def dot(self, other: Any) -> Any:
        return self * other if isinstance(other, _DENSE) and not numpy.ndim(other) else self @ other

    def power(self, n: Any, dtype: Any = None) -> Self:
        """Each element to a power other than zero."""
        if numpy.ndim(n) != 0 or n == 0:
            raise NotImplementedError("the power of a sparse array must be a scalar other than 0")
        source = self if dtype is None else self.astype(dtype)
        return source._mapped(lambda x: _applied(operator.pow, to_tensor(x), n))

    def __pow__(self, n: Any) -> Any:
        return self.power(n)

    def __neg__(self) -> Self:
        return self._with_values(to_tensor(np.negative(self._settled())))

    def __abs__(self) -> Self:
        return self._mapped(np.absolute)

    def __round__(self, ndigits: int = 0) -> Self:
        return self._mapped(lambda x: x.round(ndigits))

    def conjugate(self, copy: bool = True) -> Self:
        if self._values.is_complex():
            return self._with_values(self._settled().conj_physical())
        return self.copy() if copy else self

    conj = conjugate

    @property
    def real(self) -> Self:
        return self._with_values(self._settled().real)

    @property
    def imag(self) -> Self:
        return self._with_values(to_tensor(np.imag(self._settled())))


def _unary(name: str) -> Callable[[Arithmetic], Arithmetic]:
    def method(self: Arithmetic) -> Arithmetic:
        keeps_dtype = is_inexact(self._values.dtype) or name in "ceil floor sign trunc".split()
        return (self if keeps_dtype else self.astype(float))._mapped(getattr(np, name))

    method.__name__, method.__doc__ = name, f"`{name}` of each element."
    return method


for _name in """
    arcsin arcsinh arctan arctanh ceil deg2rad expm1 floor log1p rad2deg rint sign sin sinh sqrt tan
    tanh trunc
""".split():
    setattr(Arithmetic, _name, _unary(_name))
