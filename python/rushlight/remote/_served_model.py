"""`serve_model`: the routes `forward`, `optimize` and `status`."""

import contextlib
import itertools
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.remote._access import Refusal
from rushlight.remote._graphs import Graphs
from rushlight.remote._listener import Request
from rushlight.remote._server import Handler, Server, Service, check_limits, is_differentiable

_Path = str | os.PathLike[str]
_CHECKPOINT_FORMAT = 1


def save_checkpoint(path: _Path, model: Any, optimizer: Any, updates: int) -> None:
    state = optimizer.state_dict() if hasattr(optimizer, "state_dict") else None
    content = {"model": model.state_dict(), "optimizer": state, "updates": updates}
    rl.save({"format": _CHECKPOINT_FORMAT} | content, path)


def resume(path: _Path, model: Any, optimizer: Any) -> int:
    """Load a checkpoint if there is one. Gives its count of updates."""
    if not isinstance(model, rl.nn.Module):
        raise TypeError("a checkpoint needs a model that is an nn.Module")
    if os.fspath(path).endswith((".safetensors", ".npz", ".npy")):
        raise ValueError(f"the checkpoint {path} must be named as PyTorch's are, such as state.pt")
    if not os.path.exists(path):
        if not os.access(os.path.dirname(os.path.abspath(path)), os.W_OK):
            raise OSError(f"the checkpoint {path} cannot be written: check its folder")
        return 0
    saved = rl.load(path, map_location="cpu")
    if not isinstance(saved, dict) or saved.get("format") != _CHECKPOINT_FORMAT:
        raise ValueError(f"{path} is not a checkpoint of this version's `serve_model` or `train`")
    model.load_state_dict(saved["model"])
    if saved["optimizer"] and hasattr(optimizer, "load_state_dict"):
        optimizer.load_state_dict(saved["optimizer"])
    return int(saved["updates"])


def device_of(model: Any) -> rl.device:
    is_module = isinstance(model, rl.nn.Module)
    tensors = itertools.chain(model.parameters(), model.buffers()) if is_module else ()
    return next((tensor.device for tensor in tensors), rl.device("cpu"))


@dataclass
class _Forward:
    """All that is needed to run a forward pass again. An update drops its `output`."""

    input: Tensor
    is_training: bool
    random_state: Tensor
    updates: int
    output: Tensor | None = None
    form: tuple[rl.Size, rl.dtype] | None = None


@dataclass
class _Sum:
    """The gradients so far of a client's pass that goes through the model several times."""

    grads: list[Tensor | None]
    parts: int
    updates: int
    """The count at its oldest forward pass."""


class _ServedModel(Service):
    def __init__(
        self,
        model: Any,
        optimizer: Any,
        graphs: Graphs,
        max_staleness: int | None,
        checkpoint: _Path | None,
        checkpoint_every: int,
    ) -> None:
        self.routes = {"forward": self._forward, "optimize": self._optimize, "status": self._status}
        self._model, self._optimizer, self._graphs = model, optimizer, graphs
        self._module = model if isinstance(model, rl.nn.Module) else rl.nn.Module()
        self._max_staleness, self._checkpoint = max_staleness, checkpoint
        self._checkpoint_every, self._late = checkpoint_every, 0
        self._updates = self._saved = resume(checkpoint, model, optimizer) if checkpoint else 0
        self._lock = threading.Lock()

    def tidy(self) -> None:
        if self._lock.acquire(blocking=False):
            self._graphs.expire()
            self._lock.release()

    def close(self) -> None:
        with self._lock:
            self._save(every=1)

    def _status(self, request: Request) -> dict[str, int]:
        return {"updates": self._updates, "late": self._late, "graphs": len(self._graphs)}

    def _run(self, input: Tensor, is_training: bool) -> Tensor:
        switched = [] if is_training else [x for x in self._module.modules() if x.training]
        try:
            for module in switched:
                module.training = False
            output = self._model(input.clone())  # The model may write to its input.
        finally:
            for module in switched:
                module.training = True
        if not isinstance(output, Tensor):
            raise TypeError(f"a served model must give one tensor, not {type(output).__name__}")
        return output

    def _forward(self, request: Request) -> Tensor:
        if request.tensor is None:
            raise Refusal(400, "forward needs a tensor")
        notes, input = request.metadata, request.tensor.to(device_of(self._model))
        client, name = notes.get("id", ""), notes.get("graph", "")
        input.requires_grad_(is_differentiable(input) and notes.get("requires_grad") != "false")
        with self._lock, rl.set_grad_enabled(name != "none"):
            for abandoned in notes.get("release", "").split():
                self._graphs.discard(client, abandoned)
            kept = _Forward(
                input, notes.get("training") != "false", rl.get_rng_state(), self._updates
            )
            kept.output = output = self._run(input, kept.is_training)
            kept.form = output.shape, output.dtype
            if name != "none":
                self._graphs.put(client, name, kept)
            return output.detach().to("cpu", copy=True)

    @contextlib.contextmanager
    def _output_of(self, kept: _Forward) -> Iterator[Tensor]:
        """A late gradient meets the present weights, the old random numbers, and spare buffers."""
        if kept.output is not None:
            yield kept.output
            return
        self._late += 1
        random_state = rl.get_rng_state()
        buffers = [(buffer, buffer.detach().clone()) for buffer in self._module.buffers()]
        try:
            rl.set_rng_state(kept.random_state)
            yield self._run(kept.input, kept.is_training)
        finally:
            rl.set_rng_state(random_state)
            for buffer, before in buffers:
                buffer.data.copy_(before)

    def _parameters(self) -> list[Tensor]:
        groups = getattr(self._optimizer, "param_groups", ())
        trained = (parameter for group in groups for parameter in group["params"])
        return list(dict.fromkeys([*self._module.parameters(), *trained]))

    def _take(self, client: str, name: str, gradient: Tensor) -> _Forward:
        kept = self._graphs.find(client, name)
        if not isinstance(kept, _Forward):
            raise self._graphs.gone()
        if (form := (gradient.shape, gradient.dtype)) != kept.form:
            raise Refusal(400, f"the gradient is {form}, but the output was {kept.form}")
        self._graphs.discard(client, name)
        return kept

    def _check_staleness(self, updates_then: int) -> None:
        staleness = self._updates - updates_then
        if self._max_staleness is not None and staleness > self._max_staleness:
            raise Refusal(
                409,
                f"the weights have had {staleness} updates since that forward pass, and the server "
                f"allows {self._max_staleness}; run forward again",
            )

    def _optimize(self, request: Request) -> Tensor | None:
        notes, gradient = request.metadata, request.tensor
        client, total = notes.get("id", ""), notes.get("sum")
        if gradient is None and total is None:
            raise Refusal(400, "optimize needs the gradient of an output")
        with self._lock:
            parameters = self._parameters() if self._optimizer else []
            so_far = total and self._graphs.find(client, total)
            so_far = so_far or _Sum([None] * len(parameters), 0, self._updates)
            kept = (
                None if gradient is None else self._take(client, notes.get("graph", ""), gradient)
            )
            if not isinstance(so_far, _Sum) or not (
                kept or notes.get("parts") == str(so_far.parts)
            ):
                raise self._graphs.gone()
            if total:
                self._graphs.discard(client, total)
            self._check_staleness(oldest := min(so_far.updates, (kept or so_far).updates))
            for parameter, grad in zip(parameters, so_far.grads, strict=True):
                parameter.grad = grad
            try:
                updates = notes.get("update") != "false"
                found = self._backward(kept, gradient, updates) if kept else None
                if kept and total:
                    grads = [parameter.grad for parameter in parameters]
                    self._graphs.put(client, total, _Sum(grads, so_far.parts + 1, oldest))
                elif updates and self._optimizer:
                    self._update()
            finally:
                for parameter in parameters:
                    parameter.grad = None
            return found

    def _backward(self, kept: _Forward, gradient: Any, reaches_weights: bool) -> Tensor | None:
        input = kept.input
        with self._output_of(kept) as output:
            if output.requires_grad and (reaches_weights or input.requires_grad):
                inputs = None if reaches_weights else [input]
                output.backward(gradient.to(output.device), inputs=inputs)
        return rl.zeros_like(input) if input.requires_grad and input.grad is None else input.grad

    def _update(self) -> None:
        for kept in self._graphs:
            if isinstance(kept, _Forward):
                kept.output = None
        with rl.no_grad():
            getattr(self._optimizer, "step", self._optimizer)()
        self._updates += 1
        try:
            self._save(self._checkpoint_every)
        except (OSError, RuntimeError) as error:
            raise Refusal(500, f"the update was applied, but not saved: {error}") from error

    def _save(self, every: int) -> None:
        if self._checkpoint and self._updates - self._saved >= every:
            save_checkpoint(self._checkpoint, self._model, self._optimizer, self._updates)
            self._saved = self._updates


def serve_model(
    model: Callable[[Tensor], Tensor],
    optimizer: Any = None,
    *,
    routes: Mapping[str, Handler] | None = None,
    checkpoint: _Path | None = None,
    checkpoint_every: int = 1,
    max_graphs: int = 256,
    max_graph_age: float = 300,
    max_staleness: int | None = None,
    **options: Any,
) -> Server:
    """Serve a model to `remote.Model`. `optimizer` is one, or a function that updates the weights.

    A gradient that arrives after other updates is taken at the present weights, by running its
    forward pass again; past `max_staleness` updates it is refused. The other options are `serve`'s.
    """
    if not callable(model):
        raise TypeError(f"serve_model: expected a module or a function, not {type(model).__name__}")
    if not (optimizer is None or callable(getattr(optimizer, "step", optimizer))):
        raise TypeError("serve_model: optimizer must be an optimizer or a function")
    if callable(optimizer) and not isinstance(model, rl.nn.Module):
        raise TypeError("serve_model: with a function as optimizer, the model must be an nn.Module")
    check_limits(
        checkpoint_every=checkpoint_every, max_graphs=max_graphs, max_graph_age=max_graph_age
    )
    if max_staleness is not None and not max_staleness >= 0:
        raise ValueError(f"serve_model: max_staleness cannot be {max_staleness}")
    graphs = Graphs(max_graphs, max_graph_age)
    service = _ServedModel(model, optimizer, graphs, max_staleness, checkpoint, checkpoint_every)
    return Server(routes or {}, service, **options)
