"""PyTorch's checkpoint format: a zip archive of one pickle, and one raw file for each storage."""

from __future__ import annotations

import _codecs
import collections
import importlib
import io
import pickle
import sys
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any

import rushlight as rl

# A file names a storage's dtype through these classes. The other dtypes use an untyped storage.
_STORAGE_DTYPES = {
    "BoolStorage": rl.bool,
    "ByteStorage": rl.uint8,
    "CharStorage": rl.int8,
    "ShortStorage": rl.int16,
    "IntStorage": rl.int32,
    "LongStorage": rl.int64,
    "HalfStorage": rl.float16,
    "BFloat16Storage": rl.bfloat16,
    "FloatStorage": rl.float32,
    "DoubleStorage": rl.float64,
    "ComplexFloatStorage": rl.complex64,
    "ComplexDoubleStorage": rl.complex128,
}
_STORAGE_NAMES = {dtype: name for name, dtype in _STORAGE_DTYPES.items()}


@dataclass(frozen=True)
class _Named:
    """Pickles as a reference to something of PyTorch's, which need not be installed."""

    module: str
    name: str

    def __call__(self) -> None:
        """Never called: the pickler only insists that a constructor is callable."""


@dataclass(eq=False)
class _Bytes:
    """Pickles as a reference to a file of the archive."""

    tensor: rl.Tensor


def _rename(module: str, old: str, new: str) -> str:
    return new + module[len(old) :] if module.partition(".")[0] == old else module


class _Writer(pickle._Pickler):
    def __init__(self, file: IO[bytes], protocol: int) -> None:
        super().__init__(file, protocol)
        self.tensors: list[rl.Tensor] = []

    def persistent_id(self, obj: Any) -> Any:
        if not isinstance(obj, _Bytes):
            return None
        tensor, key = obj.tensor, str(len(self.tensors))
        self.tensors.append(tensor)
        # PyTorch knows no "webgpu", and could not open the file.
        device = "cpu" if tensor.device.type == "webgpu" else str(tensor.device)
        if name := _STORAGE_NAMES.get(tensor.dtype):
            return "storage", _Named("torch", name), key, device, tensor.numel()
        size = tensor.numel() * tensor.element_size()
        return "storage", _Named("torch.storage", "UntypedStorage"), key, device, size

    def save(self, obj: Any, save_persistent_id: bool = True) -> None:
        if isinstance(obj, rl.dtype):
            obj = _Named("torch", str(obj).rpartition(".")[2])
        elif isinstance(obj, type) and obj.__module__.partition(".")[0] == "rushlight":
            obj = _Named(_rename(obj.__module__, "rushlight", "torch"), obj.__qualname__)
        if isinstance(obj, _Named):
            self.write(pickle.GLOBAL + f"{obj.module}\n{obj.name}\n".encode())  # type: ignore[attr-defined]
        else:
            super().save(obj, save_persistent_id)  # type: ignore[misc]

    def reducer_override(self, obj: Any) -> Any:
        no_hooks: dict[Any, Any] = collections.OrderedDict()
        if isinstance(obj, rl.Size):
            return _Named("torch", "Size"), (tuple(obj),)
        if isinstance(obj, rl.device):
            return _Named("torch", "device"), (str(obj),)
        if not isinstance(obj, rl.Tensor):
            return NotImplemented
        if isinstance(obj, rl.nn.Parameter):
            rebuild = _Named("torch._utils", "_rebuild_parameter")
            return rebuild, (obj.detach(), obj.requires_grad, no_hooks)
        data = obj.detach().resolve_conj().contiguous()
        arguments = (_Bytes(data), 0, tuple(data.shape), data.stride(), obj.requires_grad, no_hooks)
        if data.dtype in _STORAGE_NAMES:
            return _Named("torch._utils", "_rebuild_tensor_v2"), arguments
        return _Named("torch._utils", "_rebuild_tensor_v3"), (*arguments, data.dtype)


def write(obj: Any, file: IO[bytes], protocol: int) -> None:
    description = io.BytesIO()
    writer = _Writer(description, protocol)
    writer.dump(obj)
    with zipfile.ZipFile(file, "w") as archive:

        def add(name: str, content: Any) -> None:
            # A bare `ZipInfo` has a fixed date, so that equal objects give equal files.
            archive.writestr(zipfile.ZipInfo(f"archive/{name}"), content)

        add("data.pkl", description.getvalue())
        add("byteorder", sys.byteorder)
        for key, tensor in enumerate(writer.tensors):
            # A copy, since sharing a parameter's own memory would make it run unfused meanwhile.
            raw = (
                tensor.to("cpu", copy=True).view(-1).view(rl.uint8).numpy()
                if tensor.numel()
                else b""
            )
            add(f"data/{key}", memoryview(raw))
        add("version", "3\n")


def _rebuild_tensor(
    storage: rl.Tensor,
    offset: int,
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    requires_grad: bool,
    hooks: Any,
    metadata: dict[str, bool] | None = None,
) -> rl.Tensor:
    tensor = storage.as_strided(shape, strides, offset)
    if metadata and metadata.get("conj"):
        tensor = tensor.conj()
    if metadata and metadata.get("neg"):
        tensor = -tensor
    return tensor.detach().requires_grad_(requires_grad)


def _rebuild_untyped(storage: rl.Tensor, *arguments: Any) -> rl.Tensor:
    offset, shape, strides, requires_grad, hooks, dtype, *metadata = arguments
    typed = storage.view(dtype)
    return _rebuild_tensor(typed, offset, shape, strides, requires_grad, hooks, *metadata)


def _rebuild_parameter(
    data: rl.Tensor, requires_grad: bool, hooks: Any, state: dict[str, Any] | None = None
) -> rl.Tensor:
    parameter = rl.nn.Parameter(data, requires_grad)
    vars(parameter).update(state or {})
    return parameter


_ALLOWED: dict[str, Any] = {
    "torch._utils._rebuild_tensor_v2": _rebuild_tensor,
    "torch._utils._rebuild_tensor_v3": _rebuild_untyped,
    "torch._utils._rebuild_parameter": _rebuild_parameter,
    "torch._utils._rebuild_parameter_with_state": _rebuild_parameter,
    "torch.storage.UntypedStorage": rl.uint8,
    "torch.Size": rl.Size,
    "torch.device": rl.device,
    "collections.OrderedDict": collections.OrderedDict,
    "collections.Counter": collections.Counter,
    "_codecs.encode": _codecs.encode,
    **{f"torch.{name}": dtype for name, dtype in _STORAGE_DTYPES.items()},
    **{f"builtins.{kind.__name__}": kind for kind in (set, frozenset, complex, bytes, bytearray)},
}


def allow(value: Any, name: str | None) -> None:
    module = _rename(value.__module__, "rushlight", "torch")
    _ALLOWED[name or f"{module}.{value.__qualname__}"] = value


class _Reader(pickle.Unpickler):
    def __init__(
        self,
        archive: zipfile.ZipFile,
        folder: str,
        place: Callable[[rl.Tensor, str], rl.Tensor],
        is_trusted: bool,
    ) -> None:
        super().__init__(io.BytesIO(archive.read(f"{folder}data.pkl")), encoding="utf-8")
        self.archive, self.folder, self.place, self.is_trusted = archive, folder, place, is_trusted
        self.storages: dict[str, rl.Tensor] = {}

    def find_class(self, module: str, name: str) -> Any:
        full = f"{'builtins' if module == '__builtin__' else module}.{name}"
        if full in _ALLOWED:
            found = _ALLOWED[full]
            # A pickle can set attributes on what it names, so it gets a function of its own.
            return found if isinstance(found, type | rl.dtype) else lambda *given: found(*given)
        if module == "torch" and isinstance(vars(rl).get(name), rl.dtype):
            return vars(rl)[name]
        if not self.is_trusted:
            raise pickle.UnpicklingError(
                f"load: the file calls {full}, which could run any code. If you trust the file, "
                "allow that with torch.serialization.add_safe_globals, or pass weights_only=False"
            )
        if module.partition(".")[0] == "torch":
            return getattr(importlib.import_module(_rename(module, "torch", "rushlight")), name)
        return super().find_class(module, name)

    def persistent_load(self, reference: Any) -> rl.Tensor:
        _, dtype, key, saved_from, count = reference
        if key not in self.storages:
            entry = self.archive.getinfo(f"{self.folder}data/{key}")
            if entry.file_size != count * dtype.itemsize:
                raise ValueError(
                    f"storage {key} has {entry.file_size} bytes for {count} of {dtype}"
                )
            data = rl.empty(0, dtype=dtype, device="cpu")
            if count:
                # The clone owns its memory, so its operations can be queued and fused.
                data = rl.frombuffer(bytearray(self.archive.read(entry)), dtype=dtype).clone()
            self.storages[key] = self.place(data, saved_from)
        return self.storages[key]


def read(file: IO[bytes], place: Callable[[rl.Tensor, str], rl.Tensor], is_trusted: bool) -> Any:
    try:
        with zipfile.ZipFile(file) as archive:
            names = archive.namelist()
            folder = "".join(names[0].partition("/")[:2])
            if f"{folder}constants.pkl" in names:
                raise NotImplementedError("load: Rushlight cannot read TorchScript archives")
            order = f"{folder}byteorder"
            if order in names and archive.read(order).decode() != sys.byteorder:
                raise NotImplementedError("load: the file has another machine's byte order")
            return _Reader(archive, folder, place, is_trusted).load()
    except (zipfile.BadZipFile, EOFError, LookupError, ValueError) as error:
        raise RuntimeError(f"load: the checkpoint is damaged or incomplete: {error}") from error
