"""Makes a tensor from a number or from nested sequences."""

import functools
from typing import Any

from rushlight._pyodide.calls import caller, number_of, service
from rushlight._pyodide.handles import TensorObject
from rushlight._pyodide.words import encode_numbers, registry

_MAX_RANK = 64
_NUMBERS = frozenset((bool, int, float, complex))

_from_numbers = service("from_numbers")
_promote_types = caller(number_of("torch", "promote_types"))
_default_dtype = caller(number_of("torch", "get_default_dtype"))


def from_nested(data: object, dtype: Any, device: Any) -> Any:
    """`dtype` is inferred if it is `None`, and `device` is then the default one."""
    found = _Elements()
    found.visit(data, 0)
    kind = next(iter(found.kinds)) if len(found.kinds) == 1 and not found.dtypes else None
    numbers = encode_numbers(found.numbers, kind)
    return _from_numbers(numbers, found.shape, dtype or found.dtype(), device)


def _dtype_of(kind: type) -> Any:
    if kind is float:
        return _default_dtype()
    if kind is complex:
        name = "complex128" if _default_dtype()._name == "float64" else "complex64"
        return next(dtype for dtype in registry.DTYPES if dtype._name == name)
    return registry.plain_argument(kind)


class _Elements:
    def __init__(self) -> None:
        self.shape: list[int] = []
        self.numbers: list[Any] = []
        # The types of the plain numbers, and the dtypes of the others.
        self.kinds: set[type] = set()
        self.dtypes: set[Any] = set()

    def dtype(self) -> Any:
        dtypes = [*self.dtypes, *map(_dtype_of, self.kinds)]
        return functools.reduce(_promote_types, dtypes) if dtypes else _default_dtype()

    def visit(self, item: Any, depth: int) -> None:
        if type(item) in _NUMBERS:
            self._add([item], depth)
            self.kinds.add(type(item))
        elif isinstance(item, (list, tuple)):
            self._expect_length(len(item), depth)
            kinds = set(map(type, item))
            if kinds and kinds <= _NUMBERS:
                self._add(item, depth + 1)
                self.kinds |= kinds
            else:
                for inner in tuple(item):
                    self.visit(inner, depth + 1)
        elif isinstance(item, TensorObject):
            self._visit_tensor(item, depth)
        else:
            self._visit_foreign(registry.plain_element(item), depth)

    def _visit_tensor(self, tensor: Any, depth: int) -> None:
        if tensor.numel() != 1:
            raise ValueError(
                "tensor: only one element tensors can be converted to Python scalars, "
                f"but one has {tensor.numel()}; use stack"
            )
        self._add([tensor.item()], depth)
        self.dtypes.add(tensor.dtype)

    def _visit_foreign(self, plain: Any, depth: int) -> None:
        """`plain` is a tensor for an array, a number with its dtype, a list or a number."""
        if isinstance(plain, registry.Tensor):
            for dim, length in enumerate(plain.shape):
                self._expect_length(length, depth + dim)
            self._add(plain.flatten().tolist(), depth + plain.ndim)
            self.dtypes.add(plain.dtype)
        elif isinstance(plain, tuple):
            self._add(plain[:1], depth)
            self.dtypes.add(plain[1])
        else:
            self.visit(plain, depth)

    def _expect_length(self, length: int, depth: int) -> None:
        if depth < len(self.shape):
            if length != (expected := self.shape[depth]):
                raise ValueError(
                    f"tensor: expected sequence of length {expected} at dim {depth} (got {length})"
                )
        elif depth >= _MAX_RANK:
            raise ValueError("tensor: too many dimensions")
        elif self.numbers or 0 in self.shape:
            raise TypeError(f"tensor: expected a number at dim {depth}, but got a sequence")
        else:
            self.shape.append(length)

    def _add(self, numbers: Any, depth: int) -> None:
        if depth != len(self.shape):
            raise TypeError(f"tensor: expected a sequence at dim {depth}, but got a number")
        self.numbers += numbers
