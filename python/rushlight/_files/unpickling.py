"""Reads a checkpoint's pickle. Unless it is trusted, it can call only what is known to be harmless.

This extends the unpickler written in Python: the other allocates whatever a length or a memo index
in the file claims.
"""

import _compat_pickle
import collections
import io
import pickle
import struct
from collections.abc import Callable
from typing import IO, Any, ClassVar

import rushlight as rl
from rushlight import _dtype, _utils, storage, version
from rushlight._files import names

MAX_NESTING = 200
"""Of tuples. Hashing one recurses without any check."""
_MAX_ITEMS_BEYOND_FILE = 10**6
"""How many more items than the file has bytes a tuple may reach by repeating other tuples."""
_MAX_LINE = 4096

Fetch = Callable[[tuple[Any, ...]], Any]
user_allowed: dict[str, Any] = {}


class Source:
    """A file of known length, which refuses to read past its end."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, start = file, file.tell()
        self.length = self.remaining = file.seek(0, io.SEEK_END) - start
        file.seek(start)

    def read(self, count: int = 0, /) -> bytes:
        if not 0 <= count <= self.remaining:
            raise EOFError(f"{count} more bytes are needed, but only {self.remaining} are left")
        self.remaining -= count
        return self.file.read(count)

    def readline(self) -> bytes:
        line = self.file.readline(_MAX_LINE)
        self.remaining -= len(line)
        if not line.endswith(b"\n"):
            raise EOFError("a name in the pickle has no end")
        return line


def _from_content(kind: type) -> Callable[..., Any]:
    def make(*given: Any) -> Any:
        if given and not isinstance(given[0], bytes | str | list | tuple | dict):
            raise TypeError(f"{kind.__name__} cannot be made from {type(given[0]).__name__}")
        return kind(*given)

    return make


def _latin1(text: str, encoding: str) -> bytes:
    if encoding not in ("latin1", "latin-1"):
        raise ValueError(f"bytes are pickled as latin1, not {encoding!r}")
    return text.encode("latin1")


def get_layout(name: str) -> rl.layout:
    for layout in (rl.strided, rl.sparse_coo, rl.sparse_csr, rl.sparse_csc):
        if name == str(layout):
            return layout
    raise NotImplementedError(f"load: the file needs {name}, which Rushlight lacks")


_REBUILDERS = (
    "tensor tensor_v2 tensor_v3 meta_tensor_no_storage sparse_tensor parameter "
    "parameter_with_state from_type_v2"
)
_CALLABLE: dict[str, Any] = {
    **{f"torch._utils._rebuild_{n}": vars(_utils)[f"_rebuild_{n}"] for n in _REBUILDERS.split()},
    **{
        f"builtins.{kind.__name__}": _from_content(kind)
        for kind in (set, frozenset, bytes, bytearray)
    },
    "builtins.complex": complex,
    "collections.OrderedDict": _from_content(collections.OrderedDict),
    "collections.Counter": _from_content(collections.Counter),
    "_codecs.encode": _latin1,
    "torch.Size": _from_content(rl.Size),
    "torch.device": rl.device,
    "torch.torch_version.TorchVersion": version.TorchVersion,
    "torch.serialization._get_layout": get_layout,
    "torch._tensor._rebuild_from_type_v2": _utils._rebuild_from_type_v2,
}
# These can be named but not called.
_NAMEABLE: dict[str, Any] = {
    **{f"torch.{name}": constant for name, constant in _dtype._CONSTANTS.items()},
    **{f"torch.{kind.__name__}": kind for kind in storage.CLASSES.values()},
    **{f"torch.cuda.{kind.__name__}": kind for kind in storage.CLASSES.values()},
    "torch.storage.UntypedStorage": storage.UntypedStorage,
    "torch.Tensor": rl.Tensor,
    "torch.nn.parameter.Parameter": rl.nn.Parameter,
}
_LACKING = ("_rebuild_qtensor", "_rebuild_nested_tensor")


def modern_name(module: str, name: str) -> tuple[str, str]:
    """Protocol 2 spells the standard library as Python 2 did."""
    renamed = _compat_pickle.IMPORT_MAPPING.get(module, module), name
    return _compat_pickle.NAME_MAPPING.get((module, name), renamed)


def is_allowed(full_name: str) -> bool:
    return any(full_name in table for table in (_CALLABLE, _NAMEABLE, user_allowed))


def _refuse_lacking(module: str, name: str) -> None:
    if module == "torch._utils" and name in _LACKING or module == "torch" and name.startswith("Q"):
        raise NotImplementedError(
            f"load: the file needs {module}.{name}; Rushlight lacks quantized and nested tensors"
        )


class _Bounded(pickle._Unpickler):
    """Takes no more memory or stack than the size of the file accounts for."""

    dispatch: ClassVar[dict[int, Any]] = dict(pickle._Unpickler.dispatch)
    stack: list[Any]
    read: Callable[[int], bytes]

    def __init__(self, source: Source, fetch: Fetch, **options: Any) -> None:
        super().__init__(source, **options)
        self.persistent_load = fetch  # type: ignore[method-assign, assignment]
        self._most_items = source.length + _MAX_ITEMS_BEYOND_FILE
        # The depth and the items of each nested tuple. Holding the tuple keeps its id unique.
        self._extents: dict[int, tuple[int, int, object]] = {}

    def find_class(self, module: str, name: str) -> Any:
        _refuse_lacking(module, name)
        if names.is_pytorchs(module):
            known = _NAMEABLE.get(f"{module}.{name}")
            return known or names.find_in_rushlight(module, name)
        return super().find_class(module, name)

    def measure_tuple(self) -> None:
        made = self.stack[-1]
        inner = [self._extents.get(id(x), (1, len(x))) for x in made if type(x) is tuple]
        if inner:
            depth, items = 1 + max(x[0] for x in inner), len(made) + sum(x[1] for x in inner)
            if depth > MAX_NESTING or items > self._most_items:
                raise ValueError(f"a tuple is nested {depth} deep and has {items} items in all")
            self._extents[id(made)] = depth, items, made

    def load_bytearray8(self) -> None:
        self.stack.append(bytearray(self.read(struct.unpack("<Q", self.read(8))[0])))

    dispatch[pickle.BYTEARRAY8[0]] = load_bytearray8


def _measuring(load: Callable[[_Bounded], None]) -> Callable[[_Bounded], None]:
    def load_and_measure(unpickler: _Bounded) -> None:
        load(unpickler)
        unpickler.measure_tuple()

    return load_and_measure


for _code in pickle.TUPLE + pickle.TUPLE1 + pickle.TUPLE2 + pickle.TUPLE3:
    _Bounded.dispatch[_code] = _measuring(_Bounded.dispatch[_code])


def _refusal(what: str) -> pickle.UnpicklingError:
    return pickle.UnpicklingError(
        f"Weights only load failed: the file {what}. If you trust it, allow what it needs with "
        "torch.serialization.add_safe_globals, or pass weights_only=False, which runs its code"
    )


class _Restricted(_Bounded):
    """Calls only allowed functions, and changes only the objects that it has made."""

    dispatch: ClassVar[dict[int, Any]] = dict(_Bounded.dispatch)
    metastack: list[list[Any]]

    def find_class(self, module: str, name: str) -> Any:
        full_name = ".".join(modern_name(module, name))
        for table in (user_allowed, _CALLABLE, _NAMEABLE):
            if full_name in table:
                return table[full_name]
        _refuse_lacking(module, name)
        raise _refusal(f"names {full_name}, which could run any code")

    def check_callable(self, function: Any) -> None:
        if not any(function is known for known in (*_CALLABLE.values(), *user_allowed.values())):
            raise _refusal(f"calls {getattr(function, '__name__', type(function).__name__)}")

    def check_reduce(self) -> None:
        function, arguments = self.stack[-2:]
        self.check_callable(function)
        if type(arguments) is not tuple:
            raise TypeError("the arguments of a call are not a tuple")
        if function is _utils._rebuild_from_type_v2:
            self.check_callable(arguments[0])
            if arguments[0] is function or type(arguments[2]) is not tuple:
                raise TypeError("a tensor's subclass is not given as PyTorch writes it")

    def check_build(self) -> None:
        kind = type(self.stack[-2])
        is_allowed = any(kind is known for known in user_allowed.values())
        # NumPy's dtypes, for one, are made by a class that is only their base.
        is_allowed |= kind.__module__ == "numpy.dtypes" and "numpy.dtype" in user_allowed
        if not (is_allowed or kind in (collections.OrderedDict, collections.Counter)):
            raise _refusal(f"sets the state of a {kind.__module__}.{kind.__qualname__}")

    def check_container(self, container: Any) -> None:
        allowed = (*user_allowed.values(), list, dict, set, collections.OrderedDict)
        if not any(type(container) is known for known in allowed):
            raise _refusal(f"adds items to a {type(container).__name__}")

    def refuse(self) -> None:
        raise _refusal("uses a part of the pickle format that could run any code")


def _checking(code: bytes, check: Callable[[_Restricted], None]) -> None:
    load = _Bounded.dispatch[code[0]]

    def check_and_load(unpickler: _Restricted) -> None:
        check(unpickler)
        load(unpickler)

    _Restricted.dispatch[code[0]] = check_and_load


_checking(pickle.REDUCE, _Restricted.check_reduce)
_checking(pickle.NEWOBJ, _Restricted.check_reduce)
_checking(pickle.NEWOBJ_EX, lambda self: self.check_callable(self.stack[-3]))
_checking(pickle.BUILD, _Restricted.check_build)
_checking(pickle.APPEND, lambda self: self.check_container(self.stack[-2]))
_checking(pickle.SETITEM, lambda self: self.check_container(self.stack[-3]))
for _name in (pickle.APPENDS, pickle.SETITEMS, pickle.ADDITEMS):
    _checking(_name, lambda self: self.check_container(self.metastack[-1][-1]))
for _name in (pickle.INST, pickle.OBJ, pickle.EXT1, pickle.EXT2, pickle.EXT4):
    _checking(_name, _Restricted.refuse)


def unpickler(
    is_trusted: bool, module: Any, options: dict[str, Any]
) -> Callable[[Source, Fetch], Any]:
    """A function that reads one pickle, given where to fetch the storages that it refers to."""
    options = {"encoding": "utf-8"} | options

    def load(source: Source, fetch: Fetch) -> Any:
        if module in (None, pickle):
            return (_Bounded if is_trusted else _Restricted)(source, fetch, **options).load()

        class Unpickler(module.Unpickler):
            def find_class(self, module: str, name: str) -> Any:
                if names.is_pytorchs(module):
                    return names.find_in_rushlight(module, name)
                return super().find_class(module, name)

            def persistent_load(self, reference: Any) -> Any:
                return fetch(reference)

        loaded = Unpickler(source.file, **options).load()
        source.remaining = Source(source.file).length
        return loaded

    return load


def skip_storages(reference: tuple[Any, ...]) -> Any:
    raise ValueError("a storage is named where none can be")
