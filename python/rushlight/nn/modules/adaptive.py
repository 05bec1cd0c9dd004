"""A softmax over many classes that spends little on the rare ones."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import rushlight as rl
from rushlight import Tensor
from rushlight.nn.modules.container import ModuleList, Sequential
from rushlight.nn.modules.linear import Linear
from rushlight.nn.modules.module import Module

__all__ = ["AdaptiveLogSoftmaxWithLoss"]


class _ASMoutput(NamedTuple):
    output: Tensor
    loss: Tensor


class AdaptiveLogSoftmaxWithLoss(Module):
    """Classes from each of `cutoffs` on form a cluster, with `div_value` times fewer features."""

    def __init__(
        self,
        in_features: int,
        n_classes: int,
        cutoffs: Sequence[int],
        div_value: float = 4.0,
        head_bias: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.cutoffs = [*cutoffs, n_classes]
        if not cutoffs or any(a >= b for a, b in itertools.pairwise([0, *self.cutoffs])):
            raise ValueError(f"cutoffs must rise between 0 and {n_classes}, but are {cutoffs}")
        self.in_features, self.n_classes = in_features, n_classes
        self.div_value, self.head_bias = div_value, head_bias
        self.shortlist_size, self.n_clusters = cutoffs[0], len(cutoffs)
        self.head_size = self.shortlist_size + self.n_clusters
        self.head = Linear(in_features, self.head_size, head_bias, device, dtype)
        self.tail = ModuleList()
        for depth, (start, end) in enumerate(itertools.pairwise(self.cutoffs), 1):
            sizes = in_features, int(in_features // div_value**depth), end - start
            layers = (Linear(a, b, False, device, dtype) for a, b in itertools.pairwise(sizes))
            self.tail.append(Sequential(*layers))

    def reset_parameters(self) -> None:
        for layer in self.modules():
            if isinstance(layer, Linear):
                layer.reset_parameters()

    def forward(self, input_: Tensor, target_: Tensor) -> _ASMoutput:
        """Give each target's log-probability, and minus their mean."""
        if target_.dim() > 1 or input_.shape[:-1] != target_.shape:
            raise RuntimeError(f"an input of {input_.shape} cannot have targets of {target_.shape}")
        input, target = input_.reshape(-1, self.in_features), target_.reshape(-1)
        if ((target < 0) | (target >= self.n_classes)).any():
            raise RuntimeError(f"targets must be from 0 to {self.n_classes - 1}")
        output, in_head = input.new_zeros(len(input)), target
        for cluster, (start, end) in enumerate(itertools.pairwise(self.cutoffs)):
            belongs = (target >= start) & (target < end)
            in_head = in_head.masked_fill(belongs, self.shortlist_size + cluster)
            if len(rows := belongs.nonzero()[:, 0]):
                within = self.tail[cluster](input[rows]).log_softmax(1)
                output = output.index_add(
                    0, rows, within.gather(1, target[rows, None] - start)[:, 0]
                )
        output = output + self.head(input).log_softmax(1).gather(1, in_head[:, None])[:, 0]
        return _ASMoutput(output.view(target_.shape), -output.mean())

    def log_prob(self, input: Tensor) -> Tensor:
        """The log-probability of every class."""
        common, clusters = (
            self.head(input).log_softmax(1).split([self.shortlist_size, self.n_clusters], 1)
        )
        rare = (
            tail(input).log_softmax(1) + clusters[:, i, None] for i, tail in enumerate(self.tail)
        )
        return rl.cat([common, *rare], 1)

    def predict(self, input: Tensor) -> Tensor:
        return self.log_prob(input).argmax(1)
