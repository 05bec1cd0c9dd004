"""What a served model keeps for its clients between forward and backward, within limits."""

import collections
import time
from collections.abc import Iterator
from typing import Any

from rushlight.remote._access import Refusal


class Graphs:
    """When it is full, the client that holds the most loses its oldest."""

    def __init__(self, most: int, longest_age: float) -> None:
        self._most, self._longest_age = most, longest_age
        self._kept: dict[tuple[str, str], tuple[float, Any]] = {}

    def __len__(self) -> int:
        return len(self._kept)

    def __iter__(self) -> Iterator[Any]:
        return (value for _, value in self._kept.values())

    def put(self, client: str, name: str, value: Any) -> None:
        self.discard(client, name)
        self._kept[client, name] = time.monotonic(), value
        if len(self._kept) > self._most:
            [(greediest, _)] = collections.Counter(owner for owner, _ in self._kept).most_common(1)
            del self._kept[next(key for key in self._kept if key[0] == greediest)]

    def find(self, client: str, name: str) -> Any:
        self.expire()
        return self._kept.get((client, name), (0, None))[1]

    def gone(self) -> Refusal:
        return Refusal(
            410,
            "the graph of that forward pass is gone: backward has used it, the server has "
            f"restarted, or it was dropped (at most {self._most} are kept, for "
            f"{self._longest_age:g} s); run forward again",
        )

    def discard(self, client: str, name: str) -> None:
        self._kept.pop((client, name), None)

    def expire(self) -> None:
        oldest = time.monotonic() - self._longest_age
        while self._kept and self._kept[first := next(iter(self._kept))][0] < oldest:
            del self._kept[first]
