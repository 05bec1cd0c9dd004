"""Answers a repeated request from memory, so that it is never carried out twice.

A request's name is `LANE:NUMBER`. A lane sends one request at a time with rising numbers, so only
its last reply can be asked for again.
"""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field

from rushlight.remote._access import Refusal
from rushlight.remote._listener import Reply, refusal

_MOST_LANES = 20_000
_MOST_BYTES = 256 << 20
_LONGEST_AGE = 60.0
_FORGOTTEN = refusal(409, "this request was carried out before, and its reply is no longer kept")


@dataclass
class _Last:
    number: int
    reply: Reply = _FORGOTTEN
    running: threading.Lock = field(default_factory=threading.Lock)


class Replies:
    def __init__(self) -> None:
        self._lanes: OrderedDict[str, _Last] = OrderedDict()
        # The lanes that still have their reply, oldest first, with its size and time.
        self._held: OrderedDict[str, tuple[_Last, int, float]] = OrderedDict()
        self._bytes, self._lock = 0, threading.Lock()

    def once(self, name: str, carry_out: Callable[[], Reply]) -> Reply:
        lane, _, number = name.partition(":")
        if len(lane) > 64 or not number.isdecimal() or len(number) > 15:
            raise Refusal(400, 'the metadata "request" must be LANE:NUMBER')
        with self._lock:
            last = self._lanes.get(lane)
            if is_new := last is None or last.number < int(number):
                self._forget(lane)
                last = self._lanes[lane] = _Last(int(number))
                last.running.acquire()
                self._lanes.move_to_end(lane)
                if len(self._lanes) > _MOST_LANES:
                    self._forget(self._lanes.popitem(last=False)[0])
        assert last
        if not is_new:
            with last.running:
                return last.reply if last.number == int(number) else _FORGOTTEN
        try:
            last.reply = reply = carry_out()
        finally:
            last.running.release()
        with self._lock:
            if self._lanes.get(lane) is last:
                self._held[lane] = last, reply[1].size if reply[1] else 0, time.monotonic()
                self._bytes += self._held[lane][1]
        self.tidy()
        return reply

    def _forget(self, lane: str) -> None:
        if held := self._held.pop(lane, None):
            held[0].reply = _FORGOTTEN
            self._bytes -= held[1]

    def tidy(self) -> None:
        with self._lock:
            while self._held:
                lane, (_, _, since) = next(iter(self._held.items()))
                is_crowded = self._bytes > _MOST_BYTES and len(self._held) > 1
                if not is_crowded and time.monotonic() - since < _LONGEST_AGE:
                    break
                self._forget(lane)
