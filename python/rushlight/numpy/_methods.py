"""Gives `ndarray` its operators, the methods that are also functions, and NumPy's protocols."""

import sys
from collections.abc import Callable
from typing import Any

import numpy

from rushlight import Tensor
from rushlight._tree import tree_map
from rushlight.numpy import _creation, _elementwise, _indexing, _shapes, _sorting
from rushlight.numpy._array import Constant, Scalar, ndarray, public_array, wrap
from rushlight.numpy._dtypes import NUMBERS, engine_dtype
from rushlight.numpy._host import on_host
from rushlight.numpy._ufunc import ufunc

_OPERANDS = (
    ndarray,
    Tensor,
    *NUMBERS,
    list,
    tuple,
    range,
    numpy.ndarray,
    numpy.number,
    numpy.bool_,
)
_VERSIONS = (None, "2021.12", "2022.12", "2023.12", "2024.12", "2025.12")

_ARITHMETIC = {
    "add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide", "pow": "power",
    "floordiv": "floor_divide", "mod": "remainder", "and": "bitwise_and", "or": "bitwise_or",
    "xor": "bitwise_xor", "lshift": "left_shift", "rshift": "right_shift", "matmul": "matmul",
    "divmod": "divmod",
}  # fmt: skip
_COMPARISONS = {
    "eq": "equal", "ne": "not_equal", "lt": "less", "le": "less_equal", "gt": "greater",
    "ge": "greater_equal",
}  # fmt: skip
_UNARY = {"neg": "negative", "pos": "positive", "abs": "absolute", "invert": "invert"}
_FUNCTIONS = """
    all any argmax argmin argpartition argsort astype choose clip conj conjugate cumprod cumsum
    diagonal dot max mean min nonzero prod put ravel repeat round searchsorted squeeze std sum
    swapaxes take trace var
"""


def _operator(function: Any, reflected: bool = False) -> Callable[..., Any]:
    apply = function._apply if isinstance(function, ufunc) and function.nout == 1 else function

    def operate(self: ndarray, other: Any) -> Any:
        if other is None and function.__name__ in ("equal", "not_equal"):
            return _creation.full_like(self, function.__name__ == "not_equal", bool)
        if not isinstance(other, _OPERANDS):
            return NotImplemented
        return apply(other, self) if reflected else apply(self, other)

    return operate


def _in_place(function: Any) -> Callable[..., Any]:
    def operate(self: ndarray, other: Any) -> Any:
        if isinstance(self, Scalar) or not isinstance(other, _OPERANDS):
            return NotImplemented
        # The rule for backward may keep its operands, which may be about to be overwritten.
        given = [self._tensor, _tensor_of(other)]
        if any(getattr(x, "requires_grad", False) for x in given):
            given = [x.clone() if isinstance(x, Tensor) else x for x in given]
        return function(*given, out=self)

    return operate


def _tensor_of(value: Any) -> Any:
    return value._tensor if isinstance(value, ndarray) and type(value) is not Constant else value


def _method(function: Any) -> Callable[..., Any]:
    def call(self: ndarray, *args: Any, **kwargs: Any) -> Any:
        return function(self, *args, **kwargs)

    return call


def _loose(values: tuple[Any, ...]) -> Any:
    """One sequence, or its items as separate arguments."""
    return values[0] if len(values) == 1 else values


def _part(name: str) -> property:
    def assign(self: ndarray, value: Any) -> None:
        _indexing.set_item(wrap(getattr(self._tensor, name)), ..., value)

    return property(getattr(_elementwise, name), assign)


def _own(name: str, module: str) -> Any:
    """This package's function with the name that one has in a module of NumPy's."""
    namespace = sys.modules.get(f"rushlight.{module}")
    return vars(namespace).get(name) if namespace else None


class _More:
    def reshape(self: Any, *shape: Any, **options: Any) -> Any:
        return _shapes.reshape(self, _loose(shape), **options)

    def transpose(self: Any, *axes: Any) -> Any:
        return _shapes.transpose(self, _loose(axes) if axes else None)

    def flatten(self: Any, order: Any = "C") -> Any:
        return _creation.copy(_shapes.ravel(self, order))

    def copy(self: Any, order: Any = "C") -> Any:
        return _creation.copy(self, order)

    def compress(self: Any, condition: Any, axis: Any = None) -> Any:
        return _indexing.compress(condition, self, axis)

    def fill(self: Any, value: Any) -> None:
        _indexing.set_item(self, ..., value)

    def sort(self: Any, axis: Any = -1, *args: Any, **options: Any) -> None:
        _indexing.set_item(self, ..., _sorting.sort(self, int(axis), *args, **options))

    def partition(self: Any, kth: Any, axis: Any = -1) -> None:
        _indexing.set_item(self, ..., _sorting.partition(self, kth, int(axis)))

    @public_array
    def view(self: Any, dtype: Any = None) -> Any:
        return self._tensor[...] if dtype is None else self._tensor.view(engine_dtype(dtype))

    def __contains__(self: Any, value: Any) -> bool:
        return bool(_elementwise.equal(self, value).any())

    def __array_namespace__(self: Any, /, *, api_version: str | None = None) -> Any:
        if api_version not in _VERSIONS:
            raise ValueError(f"Version {api_version!r} of the Array API standard is not supported")
        return sys.modules[__package__]

    def __array_ufunc__(self: Any, function: Any, method: str, *inputs: Any, **kwargs: Any) -> Any:
        outs = kwargs.get("out", ())
        if not all(isinstance(value, _OPERANDS) for value in (*inputs, *outs) if value is not None):
            return NotImplemented
        is_numpys = getattr(numpy, function.__name__, None) is function
        own = _own(function.__name__, "numpy") if is_numpys else None
        if own is None or (method == "at" and not isinstance(inputs[0], ndarray)):
            return getattr(function, method)(
                *tree_map(on_host, inputs), **tree_map(on_host, kwargs)
            )
        if len(outs) == 1:
            kwargs["out"] = outs[0]
        return getattr(own, method)(*inputs, **kwargs)

    def __array_function__(self: Any, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if not all(issubclass(kind, ndarray | numpy.ndarray) for kind in types):
            return NotImplemented
        if own := _own(function.__name__, function.__module__):
            return own(*args, **kwargs)
        return function(*tree_map(on_host, args), **tree_map(on_host, kwargs))


def install(namespace: dict[str, Any]) -> None:
    """`namespace` holds the package's public functions."""
    members = {name: value for name, value in vars(_More).items() if callable(value)}
    for name, function in _ARITHMETIC.items():
        members[f"__{name}__"] = _operator(namespace[function])
        members[f"__r{name}__"] = _operator(namespace[function], reflected=True)
        members[f"__i{name}__"] = _in_place(namespace[function])
    del members["__idivmod__"]
    members |= {f"__{name}__": _operator(namespace[x]) for name, x in _COMPARISONS.items()}
    members |= {f"__{name}__": _method(namespace[x]) for name, x in _UNARY.items()}
    members |= {name: _method(namespace[name]) for name in _FUNCTIONS.split()}
    members |= {
        "__getitem__": _indexing.get_item,
        "__setitem__": _indexing.set_item,
        "T": property(_shapes.transpose),
        "mT": property(_shapes.matrix_transpose),
        "real": _part("real"),
        "imag": _part("imag"),
        "flat": property(
            _indexing.Flat, lambda self, value: _indexing.Flat(self).__setitem__(..., value)
        ),
    }
    for name, member in members.items():
        setattr(ndarray, name, member)
