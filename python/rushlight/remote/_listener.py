"""The HTTP side of a server: connections, their time limits, and bodies in and out."""

import contextlib
import http.server
import io
import json
import socket
import socketserver
import threading
import time
import urllib.parse
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rushlight import Tensor
from rushlight.remote import _body
from rushlight.remote._access import Access, Refusal
from rushlight.remote._body import Body, Metadata

Reply = tuple[int, Body | None]
_LINGER = 2.0


@dataclass
class Request:
    route: str
    tensor: Tensor | None
    metadata: Metadata


def as_json(value: Any) -> Body:
    return Body(json.dumps(value, allow_nan=False).encode(), "application/json")


def refusal(status: int, cause: object) -> Reply:
    return status, as_json({"error": str(cause)})


class _TimedInput(io.RawIOBase):
    """A deadline covers many reads, so that a trickle of bytes cannot hold a connection."""

    def __init__(self, connection: socket.socket, timeout: float) -> None:
        self._connection, self._timeout = connection, timeout
        self.renew()

    def renew(self) -> None:
        self._deadline, self._count = time.monotonic() + self._timeout, 0

    def readable(self) -> bool:
        return True

    def readinto(self, target: Any) -> int:
        self._connection.settimeout(max(self._deadline - time.monotonic(), 1e-6))
        count = self._connection.recv_into(target)
        self._count += count
        if self._count >= _body.PIECE:
            self.renew()
        return count


class _Connection(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: "Listener"

    def setup(self) -> None:
        self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._input = _TimedInput(self.request, self.server.patience)
        self.rfile = io.BufferedReader(self._input, 1 << 16)
        self.wfile = io.BytesIO()  # What the library writes, until `_send`.

    def handle(self) -> None:
        with contextlib.suppress(OSError):
            super().handle()

    def handle_one_request(self) -> None:
        self._input.renew()
        self._origin: str | None = None
        self.server.note(self.request, is_busy=False)
        super().handle_one_request()

    def handle_expect_100(self) -> bool:
        """`_receive` asks for the body, once it has accepted the headers."""
        return True

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        """Refuse a request whose body may be unread."""
        self.close_connection, self.request_version = True, self.protocol_version
        self._send(refusal(code, message or http.HTTPStatus(code).phrase))
        self.server.note(self.request, is_busy=False)
        # Closing with unread bytes would reset the connection, and could lose the answer.
        self.request.shutdown(socket.SHUT_WR)
        self.request.settimeout(_LINGER)
        deadline = time.monotonic() + _LINGER
        while time.monotonic() < deadline and self.request.recv(_body.PIECE):
            pass

    def _send(self, reply: Reply, headers: dict[str, str] | None = None) -> None:
        (status, body), headers = reply, dict(headers or {})
        if self.command == "GET":
            headers["Cache-Control"] = "no-store"
        if body:
            headers |= {"Content-Type": body.type, "Content-Length": str(body.size)}
        if self._origin:
            headers |= {"Access-Control-Allow-Origin": self._origin, "Vary": "Origin"}
        if status == 401:
            headers["WWW-Authenticate"] = "Bearer"
        if self.close_connection:
            headers["Connection"] = "close"
        self.wfile = head = io.BytesIO()
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.request.settimeout(self.server.patience)
        self.request.sendall(head.getvalue() + (body.head if body else b""))
        for piece in body.rest() if body else ():
            self.request.sendall(piece)

    def _length(self) -> int:
        lengths = self.headers.get_all("Content-Length", ["0"])
        if "Transfer-Encoding" in self.headers:
            raise Refusal(411, "send the body whole, with a Content-Length")
        if len(lengths) > 1 or not (text := lengths[0].strip()).isdecimal() or len(text) > 18:
            raise Refusal(400, "the Content-Length is not valid")
        if int(text) > (most := self.server.max_body_bytes):
            raise Refusal(413, f"the body has {int(text)} bytes, and the server takes {most}")
        return int(text)

    def _receive(self) -> Request:
        self.server.access.check_caller(self.headers)
        length, (path, _, query) = self._length(), self.path.partition("?")
        route = urllib.parse.unquote(path.rstrip("/").rpartition("/")[2])
        metadata = dict(urllib.parse.parse_qsl(query)) if query else {}
        self.server.note(self.request, is_busy=True)
        if not length:
            return Request(route, None, metadata)
        if length < 8:
            raise _body.Malformed("it ends too soon")
        if self.headers.get("Expect", "").lower() == "100-continue":
            self.request.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
        self._input.renew()
        tensor, notes = _body.decode(self.rfile.readinto, length)  # type: ignore[attr-defined]
        return Request(route, tensor, metadata | notes)

    def do_POST(self) -> None:
        try:
            self.server.access.check_origin(self.headers)
            self._origin = self.headers["Origin"]
            if self.command == "OPTIONS":
                self.close_connection = self.close_connection or self._length() > 0
                return self._send((204, None), _PREFLIGHT)
            request = self._receive()
        except Refusal as error:
            return self.send_error(error.status, str(error))
        except _body.Malformed as error:
            return self.send_error(400, str(error))
        except TimeoutError:
            return self.send_error(408, f"the body stalled for {self.server.patience:g} s")
        except (MemoryError, RuntimeError) as error:
            return self.send_error(507, str(error))
        reply = self.server.answer(request)
        del request
        self._send(reply)

    do_GET = do_OPTIONS = do_POST


_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
    "Access-Control-Allow-Private-Network": "true",
    "Access-Control-Max-Age": "600",
}


class Listener(socketserver.ThreadingTCPServer):
    """A thread for each connection. When they are all taken, the longest idle one makes room."""

    allow_reuse_address = daemon_threads = True
    request_queue_size = 1024

    def __init__(
        self,
        address: tuple[str, int],
        access: Access,
        limits: tuple[int, int, float],
        answer: Callable[[Request], Reply],
        tidy: Callable[[], None],
    ) -> None:
        self.address_family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        self.access, self.answer, self._tidy = access, answer, tidy
        self.max_body_bytes, self._max_connections, self.patience = limits
        # Whether each connection is in a request; of the idle ones, the longest idle is first.
        self._connections: dict[socket.socket, bool] = {}
        self._lock = threading.Lock()
        super().__init__(address, _Connection)

    def service_actions(self) -> None:
        self._tidy()

    def note(self, connection: socket.socket, is_busy: bool) -> None:
        with self._lock:
            if self._connections.pop(connection, None) is None:
                raise ConnectionAbortedError
            self._connections[connection] = is_busy

    def _hang_up(self, connection: socket.socket) -> None:
        del self._connections[connection]
        with contextlib.suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        with self._lock:
            if len(self._connections) >= self._max_connections:
                if idle := next((x for x, busy in self._connections.items() if not busy), None):
                    self._hang_up(idle)
            if len(self._connections) < self._max_connections:
                self._connections[request] = False
                return True
        text = as_json({"error": f"all {self._max_connections} connections are busy"}).head
        head = "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nContent-Length: %d\r\n\r\n"
        with contextlib.suppress(OSError):
            request.setblocking(False)
            request.sendall(head.encode() % len(text) + text)
            request.recv(_body.PIECE)
        return False

    def shutdown_request(self, request: Any) -> None:
        with self._lock:
            self._connections.pop(request, None)
        super().shutdown_request(request)

    def stop(self) -> None:
        """Take no more requests, and give those that have begun a moment to finish."""
        self.shutdown()
        self.server_close()
        deadline = time.monotonic() + min(self.patience, 5)
        while self._connections:
            with self._lock:
                for connection, is_busy in list(self._connections.items()):
                    if not is_busy or time.monotonic() > deadline:
                        self._hang_up(connection)
            time.sleep(0.01)
