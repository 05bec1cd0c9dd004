"""Python's values as the words of a request, and the words of a reply as Python's values."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from rushlight._pyodide import host
from rushlight._pyodide.handles import Handle, Held, TensorObject, lend, lent, object_for

# The tags of bindings/wire/src/tag.rs.
NONE, FALSE, TRUE, INT, FLOAT, BIG_INT, COMPLEX, TENSOR, TEXT, DTYPE, DEVICE = range(11)
MEMORY_FORMAT, STRIDED, LIST, HANDLE, HOST_OBJECT, OTHER = range(11, 17)
SIZE, BYTES, NAMED, ARGUMENT, ARRAY = range(17, 22)

LARGEST_EXACT = 2**53 - 1
# No operation takes lists nested more deeply. The bound also stops a list that holds itself.
_MAX_DEPTH = 8

registry: Any = SimpleNamespace()
"""The names of `rushlight._registry`, and `resolve_device`."""

# The words of objects that live for ever, by identity.
_constants: dict[int, tuple[int, ...]] = {id(None): (NONE,), id(False): (FALSE,), id(True): (TRUE,)}
_DEVICES = {"cpu": 0, "meta": 1, "webgpu": 2}


class Encoded(list[Any]):
    """An argument that is given as its words."""

    __slots__ = ()


def register(source: Any) -> None:
    vars(registry).update(vars(source))
    for tag, constants in ((DTYPE, source.DTYPES), (MEMORY_FORMAT, source.MEMORY_FORMATS)):
        _constants.update({id(each): (tag, place) for place, each in enumerate(constants)})
    _constants[id(source.strided)] = (STRIDED,)
    for place, device in enumerate(source.DEVICES[:3]):
        _constants[id(device)] = (DEVICE, place)


def text(string: str) -> tuple[int, ...]:
    return (len(string), *map(ord, string))


def encode(values: Sequence[Any], words: list[Any], depth: int = 0) -> None:
    """Append each value to `words`."""
    for value in values:
        kind = type(value)
        if kind is int and -LARGEST_EXACT <= value <= LARGEST_EXACT:
            words += (INT, value)
        elif kind is float:
            words += (FLOAT, value)
        elif isinstance(value, TensorObject):
            words += (TENSOR, value._wire_number)
        elif constant := _constants.get(id(value)):
            words += constant
        else:
            _encode_rarer(value, words, depth)


def _encode_rarer(value: Any, words: list[Any], depth: int) -> None:
    kind = type(value)
    if depth > _MAX_DEPTH:
        raise TypeError("an argument is nested too deeply")
    if kind is Encoded:
        words += value
    elif isinstance(value, (tuple, list)):
        words += (LIST, len(value))
        encode(value, words, depth + 1)
    elif isinstance(value, str):
        words += (TEXT, *text(value))
    elif kind is Handle:
        words += (HANDLE, value._wire_number)
    elif kind is Held:
        words += (HOST_OBJECT, lend(value.content))
    elif kind is registry.device:
        place = _DEVICES.get(value._name)
        if place is None:
            place = min(registry.DEVICES.index(registry.resolve_device(value._name)), 2)
        words += (DEVICE, place)
    elif kind is int:
        if not -(2**63) <= value < 2**64:
            raise OverflowError("int too big to convert")
        words += (BIG_INT, *divmod(value, 2**32))
    elif kind is complex:
        words += (COMPLEX, value.real, value.imag)
    elif (plain := registry.plain_argument(value)) is not NotImplemented:
        encode((plain,), words, depth + 1)
    else:
        module = "" if kind.__module__ in ("builtins", "__main__") else f"{kind.__module__}."
        words += (OTHER, *text(module + kind.__qualname__))


def encode_numbers(numbers: list[Any], kind: type | None) -> Encoded:
    """A long list of numbers. `kind` is their type if they have only one."""
    words = Encoded((LIST, len(numbers)))
    if kind is float or (kind is int and max(map(abs, numbers)) <= LARGEST_EXACT):
        words += [FLOAT if kind is float else INT] * (2 * len(numbers))
        words[3::2] = numbers
    else:
        encode(numbers, words)
    return words


def decode_text(words: list[float], at: int) -> tuple[str, int]:
    end = at + 1 + int(words[at])
    return "".join(map(chr, map(int, words[at + 1 : end]))), end


def decode(words: list[float], at: int) -> tuple[Any, int]:
    """The value that starts at a place, and the place after it."""
    tag = words[at]
    if tag <= TRUE:
        return None if tag == NONE else tag == TRUE, at + 1
    if tag == FLOAT:
        return words[at + 1], at + 2
    if tag == COMPLEX:
        return complex(words[at + 1], words[at + 2]), at + 3
    number, at = int(words[at + 1]), at + 2
    if tag == INT:
        return number, at
    if tag == TENSOR:
        return object_for(registry.Tensor, number), at
    if tag == SIZE:
        return tuple.__new__(registry.Size, map(int, words[at : at + number])), at + number
    if tag == DTYPE:
        return registry.DTYPES[number], at
    if tag == DEVICE:
        return registry.DEVICES[number], at
    if tag == LIST or tag == ARRAY:
        items, at = _decode_items(words, at, number)
        return tuple(items) if tag == LIST else items, at
    if tag == TEXT:
        return decode_text(words, at - 1)
    if tag == HANDLE:
        return object_for(Handle, number), at
    if tag == HOST_OBJECT:
        return lent[number], at
    if tag == BIG_INT:
        return (number << 32) + int(words[at]), at + 1
    if tag == BYTES:
        return host.take_bytes(number), at
    if tag == NAMED:
        return _decode_named(words, at, number)
    raise RuntimeError(f"internal error in Rushlight: a reply has the tag {tag}")


def _decode_items(words: list[float], at: int, count: int) -> tuple[list[Any], int]:
    end = at + 2 * count
    if count > 2 and words[at] in (INT, FLOAT) and words[at:end:2].count(words[at]) == count:
        numbers = words[at + 1 : end : 2]
        return numbers if words[at] == FLOAT else list(map(int, numbers)), end
    items = []
    for _ in range(count):
        item, at = decode(words, at)
        items.append(item)
    return items, at


def _decode_named(words: list[float], at: int, count: int) -> tuple[Any, int]:
    name, at = decode_text(words, at)
    parts = {}
    for _ in range(count):
        field, at = decode_text(words, at)
        parts[field], at = decode(words, at)
    return tuple.__new__(registry.result_class(name, tuple(parts)), parts.values()), at
