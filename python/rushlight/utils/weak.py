"""Weak dictionaries whose keys are told apart by identity, since `==` on tensors is elementwise."""

import weakref
from collections.abc import Iterator, MutableMapping
from typing import Any

__all__ = ["WeakIdKeyDictionary", "WeakTensorKeyDictionary"]


class WeakIdKeyDictionary(MutableMapping[Any, Any]):
    def __init__(self, dict: Any = None) -> None:
        self._entries: Any = {}
        self.update(dict or {})

    def __setitem__(self, key: Any, value: Any) -> None:
        entries, identity = self._entries, id(key)
        entries[identity] = weakref.ref(key, lambda _: entries.pop(identity, None)), value

    def __getitem__(self, key: Any) -> Any:
        return self._entries[id(key)][1]

    def __delitem__(self, key: Any) -> None:
        del self._entries[id(key)]

    def __iter__(self) -> Iterator[Any]:
        keys = [reference() for reference, _ in list(self._entries.values())]
        return (key for key in keys if key is not None)

    def __len__(self) -> int:
        return len(self._entries)


WeakTensorKeyDictionary = WeakIdKeyDictionary
