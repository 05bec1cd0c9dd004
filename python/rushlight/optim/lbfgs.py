"""L-BFGS. It calls the user's closure and branches on each result, so its loop is in Python."""

from collections.abc import Callable
from typing import Any

import rushlight as rl
from rushlight import Tensor, _native
from rushlight.optim._line_search import Trial, strong_wolfe
from rushlight.optim.optimizer import Optimizer, ParamsT

__all__ = ["LBFGS"]

_LEAST_CURVATURE = 1e-10


def _as_real(tensor: Tensor) -> Tensor:
    return rl.view_as_real(tensor) if tensor.is_complex() else tensor


class LBFGS(Optimizer):
    """A quasi-Newton method that remembers `history_size` steps. One `step` makes `max_iter`."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1,
        max_iter: int = 20,
        max_eval: int | None = None,
        tolerance_grad: float = 1e-7,
        tolerance_change: float = 1e-9,
        history_size: int = 100,
        line_search_fn: str | None = None,
        *,
        maximize: bool = False,
    ) -> None:
        if not lr >= 0:
            raise ValueError(f"Invalid learning rate: {lr}")
        defaults = {
            "lr": lr,
            "max_iter": max_iter,
            "max_eval": max_iter * 5 // 4 if max_eval is None else max_eval,
            "tolerance_grad": tolerance_grad,
            "tolerance_change": tolerance_change,
            "history_size": history_size,
            "line_search_fn": line_search_fn,
            "maximize": maximize,
        }
        super().__init__(params, defaults)
        if len(self.param_groups) != 1:
            raise ValueError("LBFGS takes one group of parameters")

    @property
    def _params(self) -> list[Tensor]:
        params: list[Tensor] = self.param_groups[0]["params"]
        return params

    def _evaluate(self, closure: Callable[[], Any]) -> tuple[Any, float, Tensor]:
        """What the closure gives, the loss to lower, and its gradient as one vector."""
        with rl.enable_grad():
            result = closure()
        self.state[self._params[0]]["func_evals"] += 1
        grads = (rl.zeros_like(p) if p.grad is None else p.grad for p in self._params)
        grad = rl.cat([_as_real(grad).reshape(-1) for grad in grads])
        if self.param_groups[0].get("maximize"):
            return result, -float(result), -grad
        return result, float(result), grad

    def _move(self, length: float, direction: Tensor) -> None:
        targets = [_as_real(parameter) for parameter in self._params]
        pieces = direction.split([target.numel() for target in targets])
        for target, piece in zip(targets, pieces, strict=True):
            target.add_(piece.view_as(target), alpha=length)

    def _direction(self, state: dict[str, Any], grad: Tensor) -> Tensor:
        """Remember the last step, and apply the inverse Hessian by the two-loop recursion."""
        history = state["old_dirs"], state["old_stps"], state["ro"]
        change, step = grad - state["prev_flat_grad"], state["d"] * state["t"]
        if (curvature := change.dot(step)) > _LEAST_CURVATURE:
            for kept, entry in zip(history, (change, step, 1 / curvature), strict=True):
                kept.append(entry)
                del kept[: -self.param_groups[0]["history_size"]]
            state["H_diag"] = curvature / change.dot(change)
        direction, weights = -grad, []
        # Each turn runs alone: fused, every length of history would compile kernels of its own.
        for change, step, inverse in reversed(list(zip(*history, strict=True))):
            weights.append(step.dot(direction) * inverse)
            direction = direction - weights[-1] * change
            _native.flush()
        direction = direction * state["H_diag"]
        for change, step, inverse in zip(*history, strict=True):
            direction = direction + (weights.pop() - change.dot(direction) * inverse) * step
            _native.flush()
        return direction

    def _search(
        self,
        closure: Callable[[], Any],
        start: Trial,
        length: float,
        direction: Tensor,
        budget: int,
    ) -> Trial:
        origins = [parameter.clone() for parameter in self._params]

        def attempt(length: float) -> Trial:
            self._move(length, direction)
            _, loss, grad = self._evaluate(closure)
            for parameter, origin in zip(self._params, origins, strict=True):
                parameter.copy_(origin)
            return Trial(length, loss, float(grad.dot(direction)), grad)

        return strong_wolfe(attempt, start, length, 1e-9 / float(direction.abs().max()), budget)

    @rl.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Lower the loss that `closure` computes, and return its first value."""
        group, state = self.param_groups[0], self.state[self._params[0]]
        if closure is None:
            raise TypeError("LBFGS.step needs a closure that computes the loss and its gradients")
        if group["line_search_fn"] not in (None, "strong_wolfe"):
            raise RuntimeError("LBFGS: line_search_fn must be None or 'strong_wolfe'")
        state.setdefault("n_iter", 0)
        last_eval = state.setdefault("func_evals", 0) + group["max_eval"]
        first, loss, grad = self._evaluate(closure)
        least_change = group["tolerance_change"]
        for left in reversed(range(group["max_iter"])):
            if grad.abs().max() <= group["tolerance_grad"]:
                break
            state["n_iter"] += 1
            length = float(group["lr"])
            if state["n_iter"] == 1:
                state.update(old_dirs=[], old_stps=[], ro=[], H_diag=1)
                direction, length = -grad, length * min(1, 1 / float(grad.abs().sum()))
            else:
                direction = self._direction(state, grad)
            state.update(d=direction, t=length, prev_flat_grad=grad, prev_loss=loss)
            if (slope := float(grad.dot(direction))) > -least_change:
                break
            if group["line_search_fn"]:
                start, budget = Trial(0, loss, slope, grad), last_eval - state["func_evals"]
                state["t"], loss, _, grad = self._search(closure, start, length, direction, budget)
            self._move(state["t"], direction)
            if left and not group["line_search_fn"]:
                _, loss, grad = self._evaluate(closure)
            if (
                state["func_evals"] >= last_eval
                or (direction * state["t"]).abs().max() <= least_change
                or abs(loss - state["prev_loss"]) < least_change
            ):
                break
        return first
