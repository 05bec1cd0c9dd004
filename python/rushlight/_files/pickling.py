"""Pickles an object as PyTorch would, with references in place of its storages."""

import collections
import pickle
from dataclasses import dataclass
from typing import IO, Any

import rushlight as rl
from rushlight import _native, _redirect, storage
from rushlight._files import layers
from rushlight._files.names import Named, name_in_pytorch

_CHUNK = 1 << 24


@dataclass(eq=False)
class Record:
    """The bytes of one storage, which the container writes under `key`."""

    key: str
    data: rl.Tensor
    dtype: rl.dtype | None

    @property
    def count(self) -> int:
        return self.data.numel() // (self.dtype or rl.uint8).itemsize

    def reference(self) -> tuple[Any, ...]:
        kind = storage.CLASSES[self.dtype] if self.dtype else rl.UntypedStorage
        # PyTorch knows no "webgpu", and could not open the file.
        device = "cpu" if self.data.device.type == "webgpu" else str(self.data.device)
        name = Named("torch" if self.dtype else "torch.storage", kind.__name__)
        return "storage", name, self.key, device, self.count

    def write(self, file: IO[bytes]) -> None:
        size = self.count * (self.dtype or rl.uint8).itemsize
        for start in range(0, size, _CHUNK):
            file.write(_native.to_bytes(self.data[start : min(start + _CHUNK, size)]))


def _no_hooks() -> dict[int, Any]:
    return collections.OrderedDict()


class _Pickling(pickle._Pickler):
    """Needs the pickler written in Python, since the other imports each name that it writes."""

    records: dict[tuple[Any, ...], Record]
    reference_suffix: tuple[None, ...]

    def record(self, data: rl.Tensor, dtype: rl.dtype | None) -> Record:
        """One record for all who share these bytes. PyTorch allows a record only one dtype."""
        identity = _native.storage_id(data), data.storage_offset(), data.numel(), dtype
        return self.records.setdefault(identity, Record(str(len(self.records)), data, dtype))

    def persistent_id(self, obj: Any) -> Any:
        if isinstance(obj, storage.UntypedStorage):
            obj = self.record(obj._bytes, None)
        elif isinstance(obj, storage.TypedStorage):
            obj = self.record(obj.untyped()._bytes, obj.dtype)
        return obj.reference() + self.reference_suffix if isinstance(obj, Record) else None

    def save(self, obj: Any, save_persistent_id: bool = True) -> None:
        if type(obj) not in (int, float, str):
            named = obj if isinstance(obj, Named) else name_in_pytorch(obj)
            if named:
                self.write(pickle.GLOBAL + f"{named.module}\n{named.name}\n".encode())  # type: ignore[attr-defined]
                return
        super().save(obj, save_persistent_id)  # type: ignore[misc]

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, rl.Size):
            return Named("torch", "Size"), (tuple(obj),)
        if isinstance(obj, rl.device):
            return Named("torch", "device"), ("cpu" if obj.type == "webgpu" else str(obj),)
        if isinstance(obj, rl.layout):
            return Named("torch.serialization", "_get_layout"), (str(obj),)
        if isinstance(obj, rl.nn.Module) and type(obj).__reduce__ is object.__reduce__:
            reduced: Any = obj.__reduce_ex__(2)
            make, arguments, state, *rest = reduced
            is_usual = isinstance(state, dict)
            return make, arguments, layers.completed(obj, state) if is_usual else state, *rest
        if isinstance(obj, rl.Tensor) and obj.layout is not rl.strided:
            return self.reduce_sparse(obj)
        usual = rl.Tensor.__reduce_ex__, rl.nn.Parameter.__reduce_ex__
        if isinstance(obj, rl.Tensor) and type(obj).__reduce_ex__ in usual:
            return self.reduce_tensor(obj)
        return NotImplemented

    def reduce_sparse(self, tensor: Any) -> tuple[Any, ...]:
        if isinstance(tensor, rl.nn.Parameter):
            arguments = tensor.detach(), tensor.requires_grad, _no_hooks()
            return Named("torch._utils", "_rebuild_parameter"), arguments
        rebuild = Named("torch._utils", "_rebuild_sparse_tensor")
        parts, state = (tensor.layout, tensor._contents()), tensor._attributes()
        if not state:
            return rebuild, parts
        return Named("torch._tensor", "_rebuild_from_type_v2"), (rebuild, rl.Tensor, parts, state)

    @_redirect.unobserved
    def reduce_tensor(self, tensor: rl.Tensor) -> tuple[Any, ...]:
        state = tensor.__getstate__()
        if issubclass(type(tensor), rl.nn.Parameter):
            arguments = tensor.detach(), tensor.requires_grad, _no_hooks()
            if state:
                return Named("torch._utils", "_rebuild_parameter_with_state"), (*arguments, state)
            return Named("torch._utils", "_rebuild_parameter"), arguments
        name, parts = self.reduce_elements(tensor)
        rebuild = Named("torch._utils", name)
        if type(tensor) is rl.Tensor and not state:
            return rebuild, parts
        with_type = Named("torch._tensor", "_rebuild_from_type_v2")
        return with_type, (rebuild, type(tensor), parts, state or {})

    def reduce_elements(self, tensor: rl.Tensor) -> tuple[str, tuple[Any, ...]]:
        data, dtype, requires_grad = tensor.detach(), tensor.dtype, tensor.requires_grad
        if any(stride < 0 for stride in data.stride()):  # PyTorch has no negative strides.
            data = data.clone(memory_format=rl.contiguous_format)
        form = tuple(data.shape), data.stride(), requires_grad
        if data.is_meta:
            return "_rebuild_meta_tensor_no_storage", (dtype, *form)
        is_typed = dtype in storage.CLASSES
        record = self.record(_native.storage_bytes(data), dtype if is_typed else None)
        parts = record, data.storage_offset(), *form, _no_hooks()
        if not is_typed:
            return "_rebuild_tensor_v3", (*parts, dtype)
        return "_rebuild_tensor_v2", (*parts, {"conj": True}) if data.is_conj() else parts


def dump(
    obj: Any, file: IO[bytes], module: Any, protocol: int, is_legacy: bool = False
) -> list[Record]:
    """Write the pickle of `obj`, and give the storages that it refers to."""
    kind: type[_Pickling] = _Pickling
    if module is not pickle:
        if not issubclass(module.Pickler, pickle._Pickler):
            raise NotImplementedError(
                f"save: {module.__name__}.Pickler does not extend the pickler written in Python"
            )
        kind = type("Pickler", (_Pickling, module.Pickler), {})
    pickler = kind(file, protocol)
    pickler.records, pickler.reference_suffix = {}, (None,) * is_legacy
    pickler.dump(obj)
    return list(pickler.records.values())
