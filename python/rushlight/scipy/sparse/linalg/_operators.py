"""`LinearOperator`: a matrix that is known only by its products."""

from __future__ import annotations

import functools
import numbers
import operator
from collections.abc import Callable
from typing import Any

import numpy

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import private as ops
from rushlight.numpy._array import ndarray, to_tensor, wrap
from rushlight.scipy.sparse.linalg._matrices import Matrix, device_of, is_sparse

Product = Callable[[Any], Any]


def _is_number(x: Any) -> bool:
    return isinstance(x, numbers.Number) or getattr(x, "shape", None) == ()


class LinearOperator:
    """A linear map. Give it functions, or derive from it and define `_matvec` or `_matmat`.

    Its products take and give the arrays of `rushlight.numpy`.
    """

    ndim = 2
    __array_ufunc__ = None
    shape: tuple[int, int]
    dtype: Any
    # Where it works, if that is known.
    _device: rl.device | None = None

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return super().__new__(_OfFunctions if cls is LinearOperator else cls)

    def __init__(self, dtype: Any, shape: Any) -> None:
        sizes = tuple(shape)
        if len(sizes) != 2 or not all(
            isinstance(x, numbers.Integral) and int(x) >= 0 for x in sizes
        ):
            raise ValueError(f"invalid shape {shape!r} (must be 2-d)")
        self.shape = (int(sizes[0]), int(sizes[1]))
        self.dtype = None if dtype is None else numpy.dtype(dtype)

    def __class_getitem__(cls, parameters: Any) -> type:
        return cls

    def _handle(self, device: rl.device) -> Any:
        """The engine's own form of this operator, if it has one."""
        return None

    def _init_dtype(self) -> None:
        if self.dtype is None:
            self.dtype = self.matvec(to_tensor(numpy.zeros(self.shape[1], numpy.int8))).dtype

    def _defines(self, *names: str) -> bool:
        return any(getattr(type(self), x) is not getattr(LinearOperator, x) for x in names)

    def _matvec(self, x: Any) -> Any:
        if not self._defines("_matmat"):
            raise NotImplementedError("a LinearOperator must define _matvec or _matmat")
        return self.matmat(x.reshape(-1, 1))

    def _matmat(self, X: Any) -> Any:
        return _by_columns(self.matvec, X)

    def _rmatvec(self, x: Any) -> Any:
        if self._defines("_adjoint"):
            return self.H.matvec(x)
        if self._defines("_rmatmat"):
            return self.rmatmat(x.reshape(-1, 1))
        raise NotImplementedError("rmatvec is not defined")

    def _rmatmat(self, X: Any) -> Any:
        return self.H.matmat(X) if self._defines("_adjoint") else _by_columns(self.rmatvec, X)

    def _adjoint(self) -> LinearOperator:
        return self._derived(self.shape[::-1], self.dtype, self._adjoint_dot, self.dot)

    def _transpose(self) -> LinearOperator:
        return self._derived(
            self.shape[::-1],
            self.dtype,
            lambda x: self._adjoint_dot(x.conj()).conj(),
            lambda x: self.dot(x.conj()).conj(),
        )

    def _checked(self, product: Product, x: Any, sizes: tuple[int, ...], is_one: bool) -> Any:
        given = x.toarray() if is_sparse(x) and hasattr(x, "toarray") else x
        is_placed = isinstance(given, Tensor | ndarray)
        x = to_tensor(given, device=None if is_placed else self._device, wide=True)
        rows, columns = sizes
        if not is_one and x.ndim != 2:
            raise ValueError(f"expected 2-d ndarray or matrix, not {x.ndim}-d")
        if x.shape[:1] != (columns,) or (is_one and x.shape[1:] not in ((), (1,))):
            raise ValueError(f"dimension mismatch: {self.shape}, {tuple(x.shape)}")
        y, shape = to_tensor(product(wrap(x)), device=x.device, wide=True), (rows, *x.shape[1:])
        if y.shape != shape and not (is_one and y.numel() == rows):
            raise ValueError(f"the product should have shape {shape}, but has {tuple(y.shape)}")
        return wrap(y.reshape(shape))

    def matvec(self, x: Any) -> Any:
        """The product with a vector, or with one column."""
        return self._checked(self._matvec, x, self.shape, True)

    def rmatvec(self, x: Any) -> Any:
        """The adjoint's product with a vector, or with one column."""
        return self._checked(self._rmatvec, x, self.shape[::-1], True)

    def matmat(self, X: Any) -> Any:
        """The product with a matrix."""
        return self._checked(self._matmat, X, self.shape, False)

    def rmatmat(self, X: Any) -> Any:
        """The adjoint's product with a matrix."""
        return self._checked(self._rmatmat, X, self.shape[::-1], False)

    def _adjoint_dot(self, x: Any) -> Any:
        return self.rmatvec(x) if x.ndim == 1 else self.rmatmat(x)

    def _derived(self, shape: Any, dtype: Any, times: Product, adjoint: Product) -> LinearOperator:
        derived = _OfFunctions(shape, times, adjoint, times, dtype, adjoint)
        derived._device = self._device
        return derived

    def _joined(self, other: LinearOperator, shape: Any, *products: Product) -> LinearOperator:
        self._init_dtype()
        other._init_dtype()
        joined = self._derived(shape, numpy.result_type(self.dtype, other.dtype), *products)
        joined._device = device_of(self, other)
        return joined

    def dot(self, x: Any) -> Any:
        """The product with an array, an operator or a number."""
        if isinstance(x, LinearOperator):
            if self.shape[1] != x.shape[0]:
                raise ValueError(f"cannot multiply {self} and {x}: shape mismatch")
            return self._joined(
                x,
                (self.shape[0], x.shape[1]),
                lambda y: self.dot(x.dot(y)),
                lambda y: x._adjoint_dot(self._adjoint_dot(y)),
            )
        if _is_number(x):
            self._init_dtype()
            factor = wrap(x) if isinstance(x, Tensor) else x
            return self._derived(
                self.shape,
                numpy.result_type(self.dtype, getattr(factor, "dtype", factor)),
                lambda y: self.dot(y) * factor,
                lambda y: self._adjoint_dot(y) * factor.conjugate(),
            )
        shape = tuple(x.shape) if hasattr(x, "shape") else numpy.shape(x)
        return self.matvec(x) if shape[1:] in ((), (1,)) else self.matmat(x)

    def __call__(self, x: Any) -> Any:
        return self @ x

    def __mul__(self, x: Any) -> Any:
        return self.dot(x)

    def __matmul__(self, x: Any) -> Any:
        if _is_number(x):
            raise ValueError("Scalar operands are not allowed, use '*' instead")
        return self.dot(x)

    def __rmul__(self, x: Any) -> Any:
        if _is_number(x):
            return self.dot(x)
        return self.T.dot(x.T if is_sparse(x) else wrap(to_tensor(x, device=self._device)).T).T

    def __rmatmul__(self, x: Any) -> Any:
        if _is_number(x):
            raise ValueError("Scalar operands are not allowed, use '*' instead")
        return self.__rmul__(x)

    def __truediv__(self, x: Any) -> Any:
        if not _is_number(x):
            raise ValueError("Can only divide a linear operator by a scalar.")
        return self.dot(1.0 / x)

    def __pow__(self, power: Any) -> Any:
        if self.shape[0] != self.shape[1] or not isinstance(power, numbers.Integral) or power < 0:
            raise ValueError(f"cannot raise {self} to the power {power!r}")

        def repeated(product: Product) -> Product:
            steps = range(operator.index(power))
            return lambda x: functools.reduce(lambda y, _: product(y), steps, x.copy())

        return self._joined(self, self.shape, repeated(self.dot), repeated(self._adjoint_dot))

    def __add__(self, x: Any) -> Any:
        if not isinstance(x, LinearOperator):
            return NotImplemented
        if self.shape != x.shape:
            raise ValueError(f"cannot add {self} and {x}: shape mismatch")
        return self._joined(
            x,
            self.shape,
            lambda y: self.dot(y) + x.dot(y),
            lambda y: self._adjoint_dot(y) + x._adjoint_dot(y),
        )

    def __neg__(self) -> Any:
        return self.dot(-1)

    def __sub__(self, x: Any) -> Any:
        return self.__add__(-x)

    def adjoint(self) -> LinearOperator:
        """The conjugate transpose."""
        return self._adjoint()

    def transpose(self) -> LinearOperator:
        """The transpose."""
        return self._transpose()

    H = property(adjoint)
    T = property(transpose)

    def __repr__(self) -> str:
        dtype = "unspecified dtype" if self.dtype is None else f"dtype={self.dtype}"
        return f"<{self.shape[0]}x{self.shape[1]} {type(self).__name__} with {dtype}>"


def _by_columns(product: Product, matrix: Any) -> Any:
    return rl.stack([to_tensor(product(column)) for column in to_tensor(matrix).unbind(1)], 1)


class _OfFunctions(LinearOperator):
    def __init__(
        self,
        shape: Any,
        matvec: Product | None,
        rmatvec: Product | None = None,
        matmat: Product | None = None,
        dtype: Any = None,
        rmatmat: Product | None = None,
    ) -> None:
        super().__init__(dtype, shape)
        given = {"_matvec": matvec, "_rmatvec": rmatvec, "_matmat": matmat, "_rmatmat": rmatmat}
        vars(self).update({name: product for name, product in given.items() if product is not None})
        self._init_dtype()

    def _defines(self, *names: str) -> bool:
        return any(name in vars(self) for name in names)


class MatrixOperator(LinearOperator):
    """A sparse or dense matrix."""

    def __init__(self, A: Any) -> None:
        self.A, self._device = A, device_of(A)
        self._matrix = Matrix(A) if is_sparse(A) else wrap(rl.atleast_2d(to_tensor(A, wide=True)))
        if len(self._matrix.shape) > 2:
            raise ValueError("array must have ndim <= 2")
        super().__init__(self._matrix.dtype, self._matrix.shape)

    def _on(self, device: rl.device) -> Any:
        return self._matrix.to_device(device)

    def _handle(self, device: rl.device) -> Any:
        matrix = self._on(device)
        if isinstance(matrix, Matrix):
            return ops.solver_sparse(*matrix.parts)
        return ops.solver_dense(to_tensor(matrix))

    def _matmat(self, X: Any) -> Any:
        return self._on(X.device) @ X

    def _adjoint(self) -> LinearOperator:
        matrix = self._matrix.array if isinstance(self._matrix, Matrix) else self._matrix
        return MatrixOperator(matrix.T.conj())


def aslinearoperator(A: Any) -> LinearOperator:
    """A matrix, factors, or anything with `shape` and `matvec`, as a `LinearOperator`."""
    if isinstance(A, LinearOperator):
        return A
    if hasattr(A, "_as_operator"):
        found: LinearOperator = A._as_operator()
        return found
    if is_sparse(A) or isinstance(A, Tensor | ndarray | numpy.ndarray):
        return MatrixOperator(A)
    if not (hasattr(A, "shape") and hasattr(A, "matvec")):
        raise TypeError(f"type not understood: {type(A).__name__} is no matrix or operator")

    def adapted(name: str) -> Any:
        product = getattr(A, name, None)
        is_scipys = any(kind.__module__.startswith("scipy.") for kind in type(A).__mro__)
        return (lambda x: product(x.to_numpy())) if product and is_scipys else product

    matvec, rmatvec = adapted("matvec"), adapted("rmatvec")
    return _OfFunctions(A.shape, matvec, rmatvec, dtype=getattr(A, "dtype", None))
