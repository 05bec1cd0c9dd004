"""How optimizers group their tensors for the `_foreach_*` functions."""

from typing import Any

from rushlight import Tensor

TensorListList = list[list[Tensor | None]]
Indices = list[int]


def _group_tensors_by_device_and_dtype(
    tensorlistlist: TensorListList, with_indices: bool = False
) -> dict[tuple[Any, Any], tuple[TensorListList, Indices]]:
    """The lists' items, grouped by those of the first. An empty list stays empty."""
    groups: dict[tuple[Any, Any], Indices] = {}
    for index, tensor in enumerate(tensorlistlist[0]):
        if tensor is None:
            raise RuntimeError("the tensors of the first list cannot be None")
        groups.setdefault((tensor.device, tensor.dtype), []).append(index)
    return {
        key: (
            [[items[i] for i in indices] if items else [] for items in tensorlistlist],
            indices if with_indices else [],
        )
        for key, indices in groups.items()
    }


def _device_has_foreach_support(device: Any) -> bool:
    return True


def _has_foreach_support(tensors: list[Tensor], device: Any) -> bool:
    return True
