"""Requests to a server, over connections that are kept and reused."""

import contextlib
import functools
import http.client
import inspect
import json
import os
import ssl
import time
import urllib.parse
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.autograd.function import once_differentiable
from rushlight.profiler import _figures
from rushlight.remote import _body
from rushlight.remote._access import check_token
from rushlight.remote._body import Body, Metadata

TIMEOUT = 300.0
_LONGEST_TEXT = 64 << 20


class RemoteError(RuntimeError):
    """A server refused a request, failed at it, or gave a reply that cannot be read."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class _Connection(http.client.HTTPConnection):
    """Sends the start of a body in the headers' packet, so that the server wakes only once."""

    after_headers = b""

    def send(self, data: Any) -> None:
        more, self.after_headers = self.after_headers, b""
        super().send(data + more if more else data)


class _SecureConnection(_Connection, http.client.HTTPSConnection):
    pass


class _Lane:
    """One request after another. Their numbers let a server know one that it has seen."""

    def __init__(self, connection: _Connection) -> None:
        self.connection, self._name, self._count = connection, uuid.uuid4().hex, 0

    def next_request(self) -> str:
        self._count += 1
        return f"{self._name}:{self._count}"


_idle: dict[tuple[str, str], list[_Lane]] = {}
_MOST_SERVERS = 64


@functools.cache
def _process_id() -> str:
    return uuid.uuid4().hex


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)
    os.register_at_fork(after_in_child=_process_id.cache_clear)


@functools.lru_cache
def parse_url(url: str) -> urllib.parse.SplitResult:
    parts = urllib.parse.urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
        raise ValueError("remote: expected a URL of the form http[s]://HOST[:PORT]/PATH")
    return parts._replace(
        path=urllib.parse.quote(parts.path or "/", safe="/%"),
        query=urllib.parse.quote(parts.query, safe="%&=+"),
    )


def _take_lane(url: urllib.parse.SplitResult) -> _Lane:
    with contextlib.suppress(KeyError, IndexError):
        return _idle[url[:2]].pop()
    return _Lane((_SecureConnection if url.scheme == "https" else _Connection)(url.netloc))


def _return_lane(url: urllib.parse.SplitResult, lane: _Lane) -> None:
    if url[:2] not in _idle and len(_idle) >= _MOST_SERVERS:
        _idle.clear()
    _idle.setdefault(url[:2], []).append(lane)


def _read_reply(response: http.client.HTTPResponse, url: str) -> tuple[Any, Metadata]:
    def read_into(target: memoryview) -> int:
        if not (count := response.readinto(target)) and response.length:
            raise ConnectionError("the reply was cut short")
        return count

    try:
        if response.status >= 300 or "json" in response.getheader("Content-Type", ""):
            text = response.read(_LONGEST_TEXT)
            if response.length and len(text) < _LONGEST_TEXT:
                raise ConnectionError("the reply was cut short")
            if response.status < 300:
                return json.loads(text), {}
            cause = text[:500].decode(errors="replace")
            with contextlib.suppress(KeyError, TypeError, ValueError):
                cause = json.loads(text)["error"]
            raise RemoteError(f"{url} answered {response.status}: {cause}", response.status)
        if response.length == 0 or (response.length is None and not response.peek(1)):
            response.read()
            return None, {}
        return _body.decode(read_into, response.length)
    except ValueError as error:
        raise RemoteError(f"{url} gave a malformed reply: {error}", response.status) from None


@dataclass
class Caller:
    """Who asks, and how patiently."""

    token: str | None
    id: str | None
    timeout: float
    statistics: bool

    def __post_init__(self) -> None:
        check_token(self.token)

    def exchange(
        self,
        url: str,
        tensor: Tensor | None,
        metadata: Metadata | None = None,
        waits: Sequence[float] = (),
    ) -> Any:
        """The reply's value. After a connection error, wait for each of `waits` and try again."""
        parts = parse_url(url)
        lane = _take_lane(parts)
        notes = {
            "id": _process_id() if self.id is None else self.id,
            "request": lane.next_request(),
        }
        notes |= {"statistics": "true"} if self.statistics else {}
        path, query, body = parts.path, parts.query, None
        if tensor is None and metadata is None:
            query = "&".join(filter(None, [query, urllib.parse.urlencode(notes)]))
        else:
            body = _body.encode(tensor, notes | (metadata or {}))
        # A server may have closed a connection that was kept, which shows only when it is used.
        pauses = list(waits or ([0] if lane.connection.sock else []))
        try:
            while True:
                try:
                    value, notes = self._try(lane, url, f"{path}?{query}".rstrip("?"), body)
                    break
                except TimeoutError:
                    raise TimeoutError(f"{url} was silent for {self.timeout:g} s") from None
                except ssl.SSLCertVerificationError:
                    raise
                except (OSError, http.client.HTTPException) as error:
                    if not pauses:
                        raise ConnectionError(f"no answer from {url}: {error!r}") from error
                    time.sleep(pauses.pop(0))
        finally:
            _return_lane(parts, lane)
        if self.statistics and "statistics" in notes:
            with contextlib.suppress(ValueError):  # The call itself has succeeded.
                _figures._take_remote(notes["statistics"])
        return value

    def _try(self, lane: _Lane, url: str, target: str, body: Body | None) -> tuple[Any, Metadata]:
        connection = lane.connection
        try:
            connection.timeout = self.timeout
            if not connection.sock:
                connection.connect()
            elif connection.sock.gettimeout() != self.timeout:
                connection.sock.settimeout(self.timeout)
            connection.putrequest("POST" if body else "GET", target, skip_accept_encoding=True)
            if self.token:
                connection.putheader("Authorization", f"Bearer {self.token}")
            if body:
                connection.putheader("Content-Length", str(body.size))
            # A server that refuses a body may stop reading it, yet has said why.
            with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                connection.after_headers = body.head if body else b""
                connection.endheaders()
                for piece in body.rest() if body else ():
                    connection.send(piece)
            return _read_reply(connection.getresponse(), url)
        except BaseException:
            connection.close()
            raise


class _WithGradient(rl.autograd.Function):
    @staticmethod
    def forward(ctx: Any, sent: Any, anchor: Tensor, reply: list[Tensor], rule: Any) -> Tensor:
        ctx.rule = rule
        return reply.pop()

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *grads: Tensor) -> Any:
        gradient = ctx.rule(grads[0])
        if inspect.iscoroutine(gradient):
            from rushlight.remote._server import run_coroutine

            gradient = run_coroutine(gradient)
        return gradient if ctx.needs_input_grad[0] else None, None, None, None


def new_anchor() -> Tensor:
    """An input that makes backward reach a function even if its others need no gradient."""
    with rl.inference_mode(False):
        return rl.empty(0, device="cpu", requires_grad=True)


def fetch(
    url: str,
    tensor: Tensor | None = None,
    *,
    token: str | None = None,
    id: str | None = None,
    grad_fn: Callable[[Tensor], Any] | None = None,
    statistics: bool = False,
    timeout: float = TIMEOUT,
) -> Any:
    """POST a tensor, or GET without one. Gives the reply: a tensor, JSON's values, or `None`.

    In backward, `grad_fn` gets the gradient of the reply and gives that of `tensor`. `id` names the
    client whose state the server uses; by default, this process.
    """
    wants_gradient = isinstance(tensor, Tensor) and tensor.requires_grad and rl.is_grad_enabled()
    metadata = None if tensor is None else {"requires_grad": str(wants_gradient).lower()}
    reply = Caller(token, id, timeout, statistics).exchange(url, tensor, metadata)
    if not isinstance(reply, Tensor):
        return reply
    reply = reply.to(rl.get_default_device() if tensor is None else tensor.device)
    return _WithGradient.apply(tensor, new_anchor(), [reply], grad_fn) if grad_fn else reply
