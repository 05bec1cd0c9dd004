"""Sends a request to the engine, waits if it must, and gives the result or raises the error."""

import builtins
import functools
import struct
from array import array
from collections.abc import Callable, Sequence
from typing import Any

from rushlight._pyodide import host
from rushlight._pyodide.handles import Handle, collecting, dead, lent, object_for, take_dead
from rushlight._pyodide.interception import is_wanted, level
from rushlight._pyodide.words import ARGUMENT, decode, decode_text, encode, registry, text

_DONE, _FAILED = 0, 1
# Flags of a reply: the engine has let go of host objects; it has work that waits for the GPU.
_HAS_DROPPED, _IS_BUSY = 2, 4
_ERRORS = [
    f"{kind}Error"
    for kind in "Runtime Index Value Type NotImplemented OutOfMemory OS LinAlg".split()
]

_ROOM = 1024
_words = array("d", bytes(8 * _ROOM))
_ADDRESS = _words.buffer_info()[0]
_exchange = host.exchange


class _Packers(dict[int, Callable[..., None]]):
    def __missing__(self, count: int) -> Callable[..., None]:
        self[count] = functools.partial(struct.Struct(f"{count}d").pack_into, _words, 0)
        return self[count]


_packers = _Packers()


def send(words: list[Any], arguments: Sequence[Any] = ()) -> Any:
    """Make a request whose first word is 0. An in-place operation returns one of `arguments`."""
    if dead and not collecting:
        words[:1] = take_dead()
    count = len(words)
    try:
        if count <= _ROOM and not collecting:
            _packers[count](*words)
            buffer, answer = _words, _exchange(_ADDRESS, _ROOM, count)
        else:
            buffer = array("d", words)
            answer = _exchange(*buffer.buffer_info(), count)
    except host.JsException as thrown:
        raise _translated(thrown) from None
    if answer > 0:
        return object_for(registry.Tensor, answer)
    if -answer > len(buffer):
        buffer = array("d", bytes(-8 * answer))
        host.copy_reply(*buffer.buffer_info())
    reply = buffer[:-answer].tolist()
    try:
        if reply[0] == _DONE:
            return arguments[int(reply[3])] if reply[2] == ARGUMENT else decode(reply, 2)[0]
        if reply[0] == _FAILED:
            raise _error(int(reply[2]), decode_text(reply, 3)[0])
        return _finish(object_for(Handle, int(reply[2])), arguments)
    finally:
        if reply[1] >= _HAS_DROPPED:
            _follow_up(int(reply[1]))


def _error(kind: int, message: str) -> Exception:
    if host.why_no_gpu and message.startswith(('device "cuda', 'device "webgpu')):
        device = message.split('"')[1]
        message = f'device "{device}" is not available: {host.why_no_gpu}; use "cpu"'
    name = _ERRORS[kind]
    error: Exception = (getattr(registry, name, None) or getattr(builtins, name))(message)
    return error


def _translated(thrown: Any) -> Exception:
    """For what JavaScript raises: no room for a message, or a trap of the engine."""
    return _error(_ERRORS.index(thrown.name) if thrown.name in _ERRORS else 0, thrown.message)


def _finish(task: Handle, arguments: Sequence[Any]) -> Any:
    host.wait(task._wire_number)
    words = [0, _FINISH, 1, 0]
    encode((task,), words)
    return send(words, arguments)


_following_up: set[int] = set()


def _follow_up(flags: int) -> None:
    for flag, action in ((_IS_BUSY, _let_engine_catch_up), (_HAS_DROPPED, release_dropped)):
        if flags & flag and flag not in _following_up:
            _following_up.add(flag)
            try:
                action()
            finally:
                _following_up.discard(flag)


def _let_engine_catch_up() -> None:
    """As native code does, so that the next call finds transfers done and shared memory current."""
    if host.can_wait():
        _settle()


def release_dropped() -> None:
    """Release in a loop, never recursively: each object may free a graph that holds the next."""
    while numbers := _dropped_objects():
        for number in numbers:
            del lent[number]


_keywords = functools.lru_cache(512)(text)


def caller(number: int, place: tuple[str, str] | None = None) -> Callable[..., Any]:
    """The engine's function of that number. With a namespace and name, it can be intercepted."""

    def call(*arguments: Any, **named: Any) -> Any:
        words, values = [0, number, len(arguments), len(named)], arguments
        if named:
            for name in named:
                words += _keywords(name)
            values += tuple(named.values())
        if not (level and place and is_wanted(values)):
            try:
                encode(values, words)
                return send(words, values)
            except Exception:
                if level or not (place and is_wanted(values)):
                    raise
        return registry.redirect(*place, arguments, named)

    return call


_lookup = caller(0)


def number_of(namespace: str, name: str) -> int:
    number: int | None = _lookup(namespace, name)
    if number is None:
        raise LookupError(f"Rushlight has no {namespace} {name}")
    return number


def service(name: str) -> Callable[..., Any]:
    """A function of bindings/wire/src/services.rs."""
    return caller(number_of("wire", name))


def put_bytes(data: Any) -> Handle:
    """Copy contiguous bytes to the engine."""
    try:
        handle: Handle = object_for(Handle, host.put_bytes(memoryview(data).cast("B")))
    except host.JsException as thrown:
        raise _translated(thrown) from None
    return handle


_FINISH = number_of("wire", "finish")
_dropped_objects, _settle = service("dropped_objects"), service("settle")
service("keep_identity")()
