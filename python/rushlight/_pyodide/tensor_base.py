"""`TensorBase`: Python's operators and subscripts on tensors."""

import operator
from collections.abc import Callable
from typing import Any

from rushlight._pyodide.calls import number_of, send, service
from rushlight._pyodide.handles import TensorObject, recast
from rushlight._pyodide.interception import is_wanted, level
from rushlight._pyodide.nested import from_nested
from rushlight._pyodide.words import (
    FALSE,
    INT,
    LARGEST_EXACT,
    LIST,
    NONE,
    TENSOR,
    TEXT,
    encode,
    registry,
    text,
)

_INDEX, _ASSIGN = number_of("wire", "index"), number_of("wire", "assign")
_ELLIPSIS = (TEXT, *text("..."))
_alias = service("alias")


class TensorBase(TensorObject):
    __slots__ = ()
    __module__ = "rushlight._native"

    def __getitem__(self, key: Any) -> Any:
        if level and is_wanted((self, key)):
            return registry.redirect("method", "__getitem__", (self, key), {})
        words = [0, _INDEX, 1, 0, TENSOR, self._wire_number]
        return send(words, _add_key(key, words))

    def __setitem__(self, key: Any, value: Any) -> None:
        if level and is_wanted((self, key, value)):
            registry.redirect("method", "__setitem__", (self, key, value), {})
            return
        words = [0, _ASSIGN, 2, 0, TENSOR, self._wire_number]
        encode((value,), words)
        send(words, _add_key(key, words))

    def __delitem__(self, key: Any) -> None:
        raise TypeError("Tensor does not support deleting items")


def alias_as(cls: type, tensor: Any, keep_history: bool, /) -> Any:
    """An instance of a subclass that shares the data of `tensor`: a view of it, or a new leaf."""
    if not (issubclass(cls, TensorBase) and isinstance(tensor, TensorBase)):
        raise TypeError("expected a subclass of Tensor, and a Tensor")
    return recast(_alias(tensor, keep_history), cls)


def _add_key(key: Any, words: list[Any]) -> list[Any]:
    """Append a subscript's items to a request. Gives the tensors that must outlive it."""
    is_many = isinstance(key, tuple) or (isinstance(key, list) and _stands_for_tuple(key))
    items, made = key if is_many else (key,), []
    words[2] += len(items)
    for item in items:
        kind = type(item)
        if kind is slice:
            if item.step is not None and operator.index(item.step) == 0:
                raise ValueError("slice step cannot be zero")
            words += (LIST, 3, *_bound(item.start), *_bound(item.stop), *_bound(item.step))
        elif item is Ellipsis:
            words += _ELLIPSIS
        elif kind is int or kind is bool or item is None or isinstance(item, TensorObject):
            encode((item,), words)
        else:
            made.append(_positions(item))
            words += (TENSOR, made[-1]._wire_number)
    return made


def _bound(bound: Any) -> tuple[int, ...]:
    if bound is None:
        return (NONE,)
    if type(bound) is not int:
        if not hasattr(bound, "__index__"):
            raise TypeError("slice indices must be integers or None or have an __index__ method")
        bound = operator.index(bound)
    if not -LARGEST_EXACT <= bound <= LARGEST_EXACT:
        bound = LARGEST_EXACT if bound > 0 else -LARGEST_EXACT
    return INT, bound


def _stands_for_tuple(key: list[Any]) -> bool:
    """NumPy's old rule, which PyTorch keeps: a short list of more than numbers is a tuple."""
    return len(key) < 32 and any(
        item is None or item is Ellipsis or type(item) is slice or hasattr(item, "__len__")
        for item in key
    )


def _positions(item: Any) -> Any:
    try:
        positions = None if type(item) is float else from_nested(item, None, "cpu")
    except (TypeError, ValueError, RuntimeError):
        positions = None
    if positions is None:
        raise IndexError(
            "only integers, slices (`:`), ellipsis (`...`), None and integer or bool tensors are "
            f"valid indices (got {type(item).__name__})"
        )
    dtype = positions.dtype
    is_whole = not (dtype.is_floating_point or dtype.is_complex)
    widens = is_whole or isinstance(item, (list, tuple)) or positions.numel() == 0
    return positions.long() if widens and dtype._name not in ("bool", "uint8") else positions


def _unary(name: str) -> Callable[[Any], Any]:
    number = number_of("torch", name)

    def apply(self: Any) -> Any:
        if level and is_wanted((self,)):
            return registry.redirect("operator", name, (self,), {})
        return send([0, number, 1, 0, TENSOR, self._wire_number])

    return apply


def _binary(namespace: str, name: str, is_reflected: bool = False) -> Callable[[Any, Any], Any]:
    """Gives `NotImplemented` unless the other operand is a tensor or a number."""
    number = number_of(namespace, name)

    def redirect(self: Any, other: Any) -> Any:
        operands = (other, self) if is_reflected else (self, other)
        return registry.redirect("operator", name, operands, {})

    def apply(self: Any, other: Any) -> Any:
        if level and is_wanted((self, other)):
            return redirect(self, other)
        if isinstance(other, TensorObject):
            operand = [TENSOR, other._wire_number]
        else:
            operand = []
            encode((other,), operand)
            if not FALSE <= operand[0] < TENSOR:
                return redirect(self, other) if is_wanted((other,)) else NotImplemented
        if is_reflected:
            return send([0, number, 2, 0, *operand, TENSOR, self._wire_number])
        return send([0, number, 2, 0, TENSOR, self._wire_number, *operand], (self,))

    return apply


def _comparison(name: str) -> Callable[[Any, Any], Any]:
    apply = _binary("torch", name)

    def compare(self: Any, other: Any) -> Any:
        result = apply(self, other)
        # NumPy also declines, and Python would then compare the two by identity.
        if result is NotImplemented and hasattr(other, "__array_interface__"):
            return apply(self, registry.plain_element(other))
        return result

    return compare


def _add_operators() -> None:
    unary = {"neg": "neg", "pos": "positive", "abs": "abs", "invert": "bitwise_not"}
    binary = {name: name for name in ("add", "sub", "mul", "pow", "matmul")}
    binary |= {"truediv": "div", "floordiv": "floor_divide", "mod": "remainder"}
    binary |= {name: f"bitwise_{name}" for name in ("and", "or", "xor")}
    binary |= {"lshift": "bitwise_left_shift", "rshift": "bitwise_right_shift"}
    methods: dict[str, Any] = {slot: _unary(name) for slot, name in unary.items()}
    methods |= {name: _comparison(name) for name in ("lt", "le", "eq", "ne", "gt", "ge")}
    for slot, name in binary.items():
        methods[slot], methods[f"r{slot}"] = _binary("torch", name), _binary("torch", name, True)
        if name != "matmul":
            methods[f"i{slot}"] = _binary("method", f"{name}_")
    for slot, method in methods.items():
        method.__name__ = method.__qualname__ = f"__{slot}__"
        setattr(TensorBase, method.__name__, method)


_add_operators()
