"""Averages of a model's weights over training: equal (SWA) or exponential (EMA)."""

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.nn.modules.batchnorm import _BatchNorm
from rushlight.nn.modules.module import Module
from rushlight.optim.lr_scheduler._base import LRScheduler, for_each_group
from rushlight.optim.optimizer import Optimizer

_Average = Callable[[Tensor, Tensor, Any], Tensor]
_AverageAll = Callable[[Sequence[Tensor], Sequence[Tensor], Any], None]


def get_swa_avg_fn() -> _Average:
    return lambda average, new, count: average + (new - average) / (count + 1)


def get_ema_avg_fn(decay: float = 0.999) -> _Average:
    if not 0 <= decay <= 1:
        raise ValueError(f"decay must be from 0 to 1, but is {decay}")
    return lambda average, new, _: decay * average + (1 - decay) * new


def _in_place(average: _Average) -> _AverageAll:
    @rl.no_grad()
    def update(averages: Sequence[Tensor], news: Sequence[Tensor], count: Any) -> None:
        for old, new in zip(averages, news, strict=True):
            old.copy_(average(old, new, count.to(old.device) if rl.is_tensor(count) else count))

    return update


def get_swa_multi_avg_fn() -> _AverageAll:
    return _in_place(get_swa_avg_fn())


def get_ema_multi_avg_fn(decay: float = 0.999) -> _AverageAll:
    return _in_place(get_ema_avg_fn(decay))


class AveragedModel(Module):
    """A copy of `model` whose parameters average those given to `update_parameters`."""

    n_averaged: Tensor

    def __init__(
        self,
        model: Module,
        device: Any = None,
        avg_fn: _Average | None = None,
        multi_avg_fn: _AverageAll | None = None,
        use_buffers: bool = False,
    ) -> None:
        super().__init__()
        if avg_fn is not None and multi_avg_fn is not None:
            raise AssertionError("Only one of avg_fn and multi_avg_fn should be provided")
        self.module = copy.deepcopy(model) if device is None else copy.deepcopy(model).to(device)
        self.register_buffer("n_averaged", rl.tensor(0, device=device))
        self.avg_fn, self.multi_avg_fn, self.use_buffers = avg_fn, multi_avg_fn, use_buffers

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self.module(*args, **kwargs)

    @rl.no_grad()
    def update_parameters(self, model: Module) -> None:
        """Take in the weights of `model`. Its buffers are copied, unless `use_buffers`."""
        ours, theirs = ([*m.parameters(), *m.buffers()] for m in (self.module, model))
        theirs = [new.detach().to(old.device) for old, new in zip(ours, theirs, strict=True)]
        count = len(ours) if self.use_buffers else len(list(model.parameters()))
        count = count if self.n_averaged else 0
        if count:
            update = self.multi_avg_fn or _in_place(self.avg_fn or get_swa_avg_fn())
            update(ours[:count], theirs[:count], self.n_averaged)
        for old, new in zip(ours[count:], theirs[count:], strict=True):
            old.copy_(new)
        self.n_averaged += 1


@rl.no_grad()
def update_bn(loader: Iterable[Any], model: Module, device: Any = None) -> None:
    """Estimate the statistics of each batch norm afresh, in one pass over `loader`."""
    momenta = {m: m.momentum for m in model.modules() if isinstance(m, _BatchNorm)}
    if not momenta:
        return
    for norm in momenta:
        norm.reset_running_stats()
        norm.momentum = None
    was_training = model.training
    try:
        model.train()
        for batch in loader:
            batch = batch[0] if isinstance(batch, list | tuple) else batch
            model(batch if device is None else batch.to(device))
    finally:
        for norm, momentum in momenta.items():
            norm.momentum = momentum
        model.train(was_training)


class SWALR(LRScheduler):
    """Moves each rate to `swa_lr` over `anneal_epochs` steps, and keeps it there."""

    def __init__(
        self,
        optimizer: Optimizer,
        swa_lr: float | list[float],
        anneal_epochs: int = 10,
        anneal_strategy: str = "cos",
        last_epoch: int = -1,
    ) -> None:
        if anneal_strategy not in ("cos", "linear"):
            raise ValueError(f"anneal_strategy must be 'cos' or 'linear', not {anneal_strategy!r}")
        if not isinstance(anneal_epochs, int) or anneal_epochs < 0:
            raise ValueError(f"anneal_epochs must be a whole number from 0, not {anneal_epochs}")
        targets = for_each_group(optimizer, "swa_lr", swa_lr)
        for group, target in zip(optimizer.param_groups, targets, strict=True):
            group["swa_lr"] = target
        self._anneal_strategy, self.anneal_epochs = anneal_strategy, anneal_epochs
        super().__init__(optimizer, last_epoch)

    def _share_left(self, step: int) -> float:
        done = min(1, max(0, step / self.anneal_epochs)) if self.anneal_epochs else 1
        return (1 + math.cos(math.pi * done)) / 2 if self._anneal_strategy == "cos" else 1 - done

    def get_lr(self) -> list[float]:
        before, now = self._share_left(self._step_count - 2), self._share_left(self._step_count - 1)
        return [
            group["swa_lr"] + (rate - group["swa_lr"]) * (now / before if before else 0)
            for group, rate in zip(self.optimizer.param_groups, self._rates(), strict=True)
        ]
