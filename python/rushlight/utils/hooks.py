"""The handle that removes a registered hook."""

import itertools
import weakref
from typing import Any, Self

__all__ = ["RemovableHandle"]

_ids = itertools.count()


class RemovableHandle:
    """Names one entry of `hooks_dict`, and of each `extra_dict`, without keeping them alive."""

    def __init__(self, hooks_dict: Any, *, extra_dict: Any = None) -> None:
        extras = extra_dict if isinstance(extra_dict, list) else [extra_dict]
        self._tables = [weakref.ref(table) for table in (hooks_dict, *extras) if table is not None]
        self.id = next(_ids)

    def remove(self) -> None:
        for table in self._living_tables():
            table.pop(self.id, None)

    def _living_tables(self) -> list[Any]:
        return [table for reference in self._tables if (table := reference()) is not None]

    def __getstate__(self) -> tuple[list[Any], int]:
        return self._living_tables(), self.id

    def __setstate__(self, state: tuple[list[Any], int]) -> None:
        global _ids
        self._tables, self.id = [weakref.ref(table) for table in state[0]], state[1]
        _ids = itertools.count(max(next(_ids), self.id + 1))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()
