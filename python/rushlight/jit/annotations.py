"""The annotations of TorchScript."""

from typing import Any, Dict, List, Optional, Tuple  # noqa: UP035

__all__ = ["Dict", "List", "Optional", "Tuple"]


class _BroadcastingList:
    """A number, or one for each dimension."""

    def __class_getitem__(cls, item: Any) -> Any:
        return item | list[item]


BroadcastingList1 = BroadcastingList2 = BroadcastingList3 = _BroadcastingList
