"""`serve`: functions of tensors, as routes."""

import functools
import inspect
import logging
import threading
from collections import OrderedDict
from collections.abc import Callable, Coroutine, Iterable, Mapping
from typing import Any, Self

from rushlight import Tensor
from rushlight.profiler import _figures
from rushlight.remote import _body
from rushlight.remote._access import Access, Refusal
from rushlight.remote._listener import Listener, Reply, Request, as_json, refusal
from rushlight.remote._replies import Replies

Handler = Callable[[dict[str, Any], Any], Any]
Route = Callable[[Request], Any]
_LONGEST_ID = 200
_log = logging.getLogger("rushlight.remote")
_loop_lock = threading.Lock()


@functools.cache
def _event_loop() -> Any:
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="remote coroutines", daemon=True).start()
    return loop


def run_coroutine(coroutine: Coroutine[Any, Any, Any]) -> Any:
    """Wait for a coroutine. All run on one loop, so they can share its locks and queues."""
    import asyncio

    with _loop_lock:
        loop = _event_loop()
    return asyncio.run_coroutine_threadsafe(coroutine, loop).result()


def check_limits(**limits: float) -> None:
    for name, limit in limits.items():
        if not (isinstance(limit, int | float) and 0 < limit < float("inf")):
            raise ValueError(f"serve: {name} must be a positive number, not {limit!r}")


def is_differentiable(tensor: Tensor) -> bool:
    return tensor.is_floating_point() or tensor.is_complex()


class Service:
    """Routes that see the whole request, and what must be done for them besides."""

    routes: Mapping[str, Route] = {}

    def tidy(self) -> None:
        """Called several times a second."""

    def close(self) -> None:
        """Called after the last request."""


class Server:
    """Answers at `url`, on threads of its own, until it is closed."""

    def __init__(
        self,
        routes: Mapping[str, Handler],
        service: Service,
        *,
        port: int = 3000,
        hostname: str = "127.0.0.1",
        token: str | None = None,
        origins: Iterable[str] = (),
        on_error: Callable[[Exception], Any] | None = None,
        max_body_bytes: int = 256 << 20,
        max_connections: int = 256,
        max_clients: int = 10_000,
        timeout: float = 30,
    ) -> None:
        check_limits(max_body_bytes=max_body_bytes, max_connections=max_connections)
        check_limits(max_clients=max_clients, timeout=timeout)
        self._routes = dict(service.routes)
        for name, handler in routes.items():
            if (name := name.strip("/")) in self._routes or "/" in name or not callable(handler):
                raise ValueError(f"serve: {name!r} must be a free path segment, with a function")
            self._routes[name] = functools.partial(self._call_handler, handler)
        self._service, self._on_error, self._max_clients = service, on_error, max_clients
        self._states: OrderedDict[str, dict[str, Any]] = OrderedDict()
        self._replies, self._lock = Replies(), threading.Lock()
        self._closing, self._closed = threading.Lock(), threading.Event()
        access, limits = (
            Access(hostname, token, origins),
            (max_body_bytes, max_connections, timeout),
        )
        self._listener = Listener((hostname, port), access, limits, self._answer, self._tidy)
        self.port: int = self._listener.server_address[1]
        host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(hostname, hostname)
        self.url = f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"
        threading.Thread(target=self._listener.serve_forever, args=(0.1,), daemon=True).start()

    def wait(self, timeout: float | None = None) -> bool:
        """Wait until the server is closed, and tell whether it is."""
        return self._closed.wait(timeout)

    def close(self) -> None:
        with self._closing:
            if not self._closed.is_set():
                try:
                    self._listener.stop()
                    self._service.close()
                finally:
                    self._closed.set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _tidy(self) -> None:
        self._replies.tidy()
        self._service.tidy()

    def _call_handler(self, handler: Handler, request: Request) -> Any:
        client, tensor = request.metadata.get("id", ""), request.tensor
        with self._lock:
            state = self._states.setdefault(client, {"id": client})
            self._states.move_to_end(client)
            if len(self._states) > self._max_clients:
                self._states.popitem(last=False)
        if request.metadata.get("requires_grad") == "true" and tensor is not None:
            tensor.requires_grad_(is_differentiable(tensor))
        return handler(state, tensor)

    def _answer(self, request: Request) -> Reply:
        route = self._routes.get(request.route) or self._routes.get("default")
        if not route:
            return refusal(404, f"there is no route {request.route[:100]!r}")
        if any(len(request.metadata.get(key, "")) > _LONGEST_ID for key in ("id", "graph", "sum")):
            return refusal(400, f"an id may have at most {_LONGEST_ID} characters")
        if "request" not in request.metadata:
            return self._carry_out(route, request)
        try:
            name = request.metadata["request"]
            return self._replies.once(name, lambda: self._carry_out(route, request))
        except Refusal as error:
            return refusal(error.status, error)

    def _carry_out(self, route: Route, request: Request) -> Reply:
        is_asked = request.metadata.get("statistics") == "true"
        try:
            try:
                with _figures._measuring_request(is_asked) as figures:
                    value = _awaited(route(request))
                return _as_reply(value, {"statistics": figures.to_json()} if is_asked else {})
            except Exception as error:
                if isinstance(error, Refusal) or not self._on_error:
                    raise
                return _as_reply(_awaited(self._on_error(error)), {})
        except Refusal as error:
            return refusal(error.status, error)
        except Exception as error:
            _log.exception("the route %r failed", request.route)
            return refusal(500, f"{type(error).__name__}: {error}")


def _awaited(value: Any) -> Any:
    return run_coroutine(value) if inspect.iscoroutine(value) else value


def _as_reply(value: Any, metadata: _body.Metadata) -> Reply:
    if isinstance(value, Tensor) or (value is None and metadata):
        return 200, _body.encode(value, metadata, copy=True)
    return (204, None) if value is None else (200, as_json(value))


def serve(routes: Mapping[str, Handler], **options: Any) -> Server:
    """Answer with the handler that the path's last segment names, or else with `"default"`.

    `handler(state, tensor)` gets a dict that is kept for its client, and a CPU tensor or `None`. It
    gives a tensor, a value for JSON, or `None`. The options are those of `Server`.
    """
    return Server(routes, Service(), **options)
