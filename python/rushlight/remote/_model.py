"""`Model`: a served model as a local, differentiable layer."""

import json
import uuid
import weakref
from collections.abc import Callable
from typing import Any, Self

import rushlight as rl
from rushlight import Tensor
from rushlight.autograd._backward import after_pass
from rushlight.autograd.function import once_differentiable
from rushlight.remote._body import Metadata
from rushlight.remote._client import TIMEOUT, Caller, RemoteError, new_anchor, parse_url

_WAITS = [2**power / 1000 for power in range(1, 10)]


def _routes(url: str) -> tuple[str, str]:
    parts = parse_url(url)
    base = parts.path.rstrip("/").removesuffix("/forward")
    return (
        parts._replace(path=f"{base}/forward").geturl(),
        parts._replace(path=f"{base}/optimize").geturl(),
    )


class Model(rl.nn.Module):
    """Runs the model at `url`. Each backward pass that goes through it makes one update there.

    Only connection errors are retried. If a call fails, what `on_error(error)` gives stands in for
    the output or the gradient; without `on_error`, the error is raised.
    """

    def __init__(
        self,
        url: str,
        backward_url: str | None = None,
        on_error: Callable[[Exception], Any] | None = None,
        *,
        token: str | None = None,
        id: str | None = None,
        statistics: bool = False,
        timeout: float = TIMEOUT,
    ) -> None:
        super().__init__()
        self.url, optimize = _routes(url)
        self.backward_url, self.on_error = backward_url or optimize, on_error
        self._caller = Caller(token, id, timeout, statistics)
        self._anchor = new_anchor()  # It stands for the weights on the server.
        # The graphs that the server keeps for this client: those in use, and those given up.
        self._wanted: set[str] = set()
        self._abandoned: list[str] = []

    def extra_repr(self) -> str:
        return self.url

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Say whether backward passes from here update the weights."""
        self._anchor.requires_grad_(requires_grad)
        return self

    def forward(self, input: Tensor) -> Any:
        if not isinstance(input, Tensor):
            raise TypeError(f"remote.Model takes one tensor, but got {type(input).__name__}")
        records = rl.is_grad_enabled() and (input.requires_grad or self._anchor.requires_grad)
        graph, abandoned, self._abandoned = uuid.uuid4().hex, self._abandoned, []
        metadata = {
            "graph": graph if records else "none",
            "requires_grad": json.dumps(records and input.requires_grad),
            "training": json.dumps(self.training),
            "release": " ".join(abandoned[-1000:]),
        }
        try:
            output = self._send(self.url, input, metadata)
            if output is None:
                raise RemoteError(f"{self.url} answered with no tensor")
        except (OSError, RemoteError) as error:
            return self._handle(error)
        output = output.to(input.device)
        return _Call.apply(input, self._anchor, self, graph, [output]) if records else output

    def _send(self, url: str, tensor: Tensor | None, metadata: Metadata) -> Tensor | None:
        reply = self._caller.exchange(url, tensor, metadata, _WAITS)
        if not isinstance(reply, Tensor | None):
            raise RemoteError(f"{url} answered with JSON, and not with a tensor")
        return reply

    def _handle(self, error: Exception) -> Any:
        if not self.on_error:
            raise error
        return self.on_error(error)

    def _optimize(self, gradient: Tensor | None, metadata: Metadata) -> Any:
        try:
            return self._send(self.backward_url, gradient, metadata)
        except OSError as error:
            error.add_note("The server may or may not have applied this update.")
            return self._handle(error)
        except RemoteError as error:
            return self._handle(error)

    def _abandon(self, graph: str) -> None:
        if graph in self._wanted:
            self._wanted.discard(graph)
            self._abandoned.append(graph)


class _Update:
    """The one update of a pass that may go through a model several times."""

    def __init__(self, model: Model) -> None:
        self._model, self.name, self.parts = model, uuid.uuid4().hex, 0

    def __call__(self) -> None:
        if self.parts:
            self._model._optimize(None, {"sum": self.name, "parts": str(self.parts)})


class _Call(rl.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, input: Tensor, anchor: Tensor, model: Model, graph: str, output: list[Tensor]
    ) -> Tensor:
        ctx.model, ctx.graph, ctx.device = model, graph, input.device
        model._wanted.add(graph)
        weakref.finalize(ctx, model._abandon, graph).atexit = False
        return output.pop()

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *grads: Tensor) -> Any:
        model, metadata = ctx.model, {"graph": ctx.graph}
        model._wanted.discard(ctx.graph)
        update = after_pass(model, _Update(model))
        if not ctx._wanted_by_pass[1]:
            metadata["update"] = "false"
        elif model._wanted or update.parts:
            metadata["sum"] = update.name
            update.parts += 1
        gradient = model._optimize(grads[0], metadata)
        is_due = gradient is not None and ctx.needs_input_grad[0]
        return gradient.to(ctx.device) if is_due else None, None, None, None, None
