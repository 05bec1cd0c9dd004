"""Converts between dictionaries of tensors and the bytes of a safetensors file."""

from typing import Any

from rushlight._pyodide.calls import put_bytes, service
from rushlight._pyodide.handles import TensorObject


def encode_safetensors(tensors: dict[str, Any], metadata: dict[str, str] | None) -> bytes:
    for name, tensor in tensors.items():
        if not isinstance(tensor, TensorObject):
            raise TypeError(f"save: '{name}' is not a tensor")
    notes = metadata or {}
    columns = (tensors, tensors.values(), notes, notes.values())
    file: bytes = service("encode_safetensors")(*map(list, columns))
    return file


def decode_safetensors(data: bytes, device: Any) -> tuple[dict[str, Any], dict[str, str]]:
    names, tensors, keys, notes = service("decode_safetensors")(put_bytes(data), device)
    return dict(zip(names, tensors, strict=True)), dict(zip(keys, notes, strict=True))
