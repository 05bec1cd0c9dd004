"""Recurrent layers and their cells."""

import math
from collections.abc import Callable
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops.private import recurrent_run, recurrent_run_packed, recurrent_step
from rushlight.nn import functional as F
from rushlight.nn import init
from rushlight.nn.modules.module import Module
from rushlight.nn.parameter import Parameter
from rushlight.nn.utils.rnn import PackedSequence

__all__ = ["GRU", "LSTM", "RNN", "GRUCell", "LSTMCell", "RNNBase", "RNNCell", "RNNCellBase"]

_GATES = {"RNN_TANH": 1, "RNN_RELU": 1, "GRU": 3, "LSTM": 4}
_WEIGHTS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh", "weight_hr")


def _mode_of(nonlinearity: str) -> str:
    if nonlinearity not in ("tanh", "relu"):
        raise ValueError(f"Unknown nonlinearity '{nonlinearity}'. Select from 'tanh' or 'relu'.")
    return f"RNN_{nonlinearity.upper()}"


def _in_order(state: list[Tensor], order: Tensor | None) -> list[Tensor]:
    return state if order is None else [part.index_select(1, order) for part in state]


def _run_layers(
    run: Callable[..., Any],
    mode: str,
    layers: list[list[Any]],
    dropout: float,
    x: Tensor,
    first: list[Tensor],
    *extra: Any,
) -> tuple[Tensor, list[Tensor]]:
    """`layers` has the weights of each direction of each layer."""
    states = zip(*(part.unbind() for part in first), strict=True)
    finals = []
    for depth, directions in enumerate(layers):
        if depth and dropout:
            x = F.dropout(x, dropout)
        runs = [
            run(mode, x, next(states), weights, bool(reverse), *extra)
            for reverse, weights in enumerate(directions)
        ]
        x = rl.cat([outputs for outputs, _ in runs], -1) if len(runs) > 1 else runs[0][0]
        finals += [final for _, final in runs]
    return x, [rl.stack(parts) for parts in zip(*finals, strict=True)]


class _Recurrent(Module):
    mode: str
    input_size: int
    hidden_size: int
    bias: bool
    proj_size = 0

    def _add_weights(self, suffix: str, inputs: int, gates: int, device: Any, dtype: Any) -> None:
        rows = gates * self.hidden_size
        shapes: dict[str, tuple[int, ...]] = {
            "weight_ih": (rows, inputs),
            "weight_hh": (rows, self.proj_size or self.hidden_size),
        }
        if self.bias:
            shapes.update(bias_ih=(rows,), bias_hh=(rows,))
        if self.proj_size:
            shapes.update(weight_hr=(self.proj_size, self.hidden_size))
        for name, shape in shapes.items():
            self.register_parameter(
                name + suffix, Parameter(rl.empty(shape, device=device, dtype=dtype))
            )

    def _weights(self, suffix: str) -> list[Tensor | None]:
        return [getattr(self, name + suffix, None) for name in _WEIGHTS]

    def reset_parameters(self) -> None:
        bound = 1 / math.sqrt(self.hidden_size) if self.hidden_size else 0
        for parameter in self.parameters():
            init.uniform_(parameter, -bound, bound)

    def _first_state(self, input: Tensor, given: Any, leading: tuple[int, ...]) -> list[Tensor]:
        """The state as a list of tensors `[*leading, features]`: zeros, unless one is given."""
        if input.shape[-1] != self.input_size:
            raise RuntimeError(
                f"{self._get_name()}: expected {self.input_size} features, "
                f"but got shape {tuple(input.shape)}"
            )
        shapes = [(*leading, self.proj_size or self.hidden_size)]
        if self.mode == "LSTM":
            shapes.append((*leading, self.hidden_size))
        if given is None:
            return [input.new_zeros(shape) for shape in shapes]
        state = [given] if isinstance(given, Tensor) else list(given)
        if (found := [tuple(part.shape) for part in state]) != shapes:
            raise RuntimeError(
                f"{self._get_name()}: expected a state of shapes {shapes}, but got {found}"
            )
        return state

    def _describe(self, **usual: Any) -> str:
        changed = (name for name in usual if getattr(self, name, usual[name]) != usual[name])
        return f"{self.input_size}, {self.hidden_size}" + "".join(
            f", {name}={getattr(self, name)}" for name in changed
        )


class RNNBase(_Recurrent):
    """A stack of recurrent layers over `[time, batch, features]`."""

    def __init__(
        self,
        mode: str,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        if mode not in _GATES:
            raise ValueError(f"Unrecognized RNN mode: {mode}")
        if not 0 <= dropout <= 1:
            raise ValueError(f"dropout should be a probability, but got {dropout}")
        if hidden_size <= 0 or num_layers <= 0:
            raise ValueError(
                "hidden_size and num_layers must be positive, "
                f"but got {hidden_size} and {num_layers}"
            )
        if not 0 <= proj_size < hidden_size or (proj_size and mode != "LSTM"):
            raise ValueError(
                f"proj_size is only for LSTM, and must be below hidden_size, but got {proj_size}"
            )
        self.mode, self.input_size, self.hidden_size = mode, input_size, hidden_size
        self.num_layers, self.bias, self.batch_first = num_layers, bias, batch_first
        self.dropout, self.bidirectional, self.proj_size = float(dropout), bidirectional, proj_size
        for layer in range(num_layers):
            inputs = (proj_size or hidden_size) * (1 + bidirectional) if layer else input_size
            for suffix in self._suffixes(layer):
                self._add_weights(suffix, inputs, _GATES[mode], device, dtype)
        self.reset_parameters()

    def _suffixes(self, layer: int) -> list[str]:
        return [f"_l{layer}", f"_l{layer}_reverse"][: 1 + self.bidirectional]

    def _each_suffix(self) -> list[str]:
        return [suffix for layer in range(self.num_layers) for suffix in self._suffixes(layer)]

    def _weight_names(self) -> list[list[str]]:
        return [[w + s for w in _WEIGHTS if hasattr(self, w + s)] for s in self._each_suffix()]

    @property
    def all_weights(self) -> list[list[Tensor]]:
        return [[w for w in self._weights(s) if w is not None] for s in self._each_suffix()]

    @property
    def _flat_weights_names(self) -> list[str]:
        return [name for group in self._weight_names() for name in group]

    @property
    def _flat_weights(self) -> list[Tensor]:
        return [weight for group in self.all_weights for weight in group]

    def flatten_parameters(self) -> None:
        """Do nothing: no device needs the weights side by side."""

    def _run_layers(
        self, run: Callable[..., Any], x: Tensor, first: list[Tensor], *extra: Any
    ) -> tuple[Tensor, list[Tensor]]:
        layers = [[*map(self._weights, self._suffixes(k))] for k in range(self.num_layers)]
        return _run_layers(run, self.mode, layers, self.dropout * self.training, x, first, *extra)

    def forward(self, input: Tensor | PackedSequence, hx: Any = None) -> tuple[Any, Any]:
        depth = self.num_layers * (1 + self.bidirectional)
        output: Any
        if isinstance(input, PackedSequence):
            sizes = input.batch_sizes.tolist()
            first = _in_order(
                self._first_state(input.data, hx, (depth, sizes[0])), input.sorted_indices
            )
            data, last = self._run_layers(recurrent_run_packed, input.data, first, sizes)
            output, last = input._replace(data=data), _in_order(last, input.unsorted_indices)
        elif input.dim() in (2, 3):
            swaps = self.batch_first and input.dim() == 3
            x = input.transpose(0, 1) if swaps else input
            x, last = self._run_layers(
                recurrent_run, x, self._first_state(x, hx, (depth, *x.shape[1:-1]))
            )
            output = x.transpose(0, 1) if swaps else x
        else:
            raise ValueError(
                f"{self._get_name()}: Expected input to be 2D or 3D, got {input.dim()}D instead"
            )
        return output, tuple(last) if self.mode == "LSTM" else last[0]

    def extra_repr(self) -> str:
        return self._describe(
            proj_size=0, num_layers=1, bias=True, batch_first=False, dropout=0, bidirectional=False
        )


class RNN(RNNBase):
    """Elman's network; after `nonlinearity`, the arguments are those of `RNNBase`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            _mode_of(nonlinearity), input_size, hidden_size, num_layers, *args, **kwargs
        )
        self.nonlinearity = nonlinearity


class GRU(RNNBase):
    """Gated recurrent units; the arguments are those of `RNNBase` after its mode."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("GRU", *args, **kwargs)


class LSTM(RNNBase):
    """Long short-term memory, whose state is a pair; the arguments are as for `GRU`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("LSTM", *args, **kwargs)


class RNNCellBase(_Recurrent):
    """One step of a recurrent layer."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool,
        num_chunks: int,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.input_size, self.hidden_size, self.bias = input_size, hidden_size, bias
        self._add_weights("", input_size, num_chunks, device, dtype)
        for name in () if bias else ("bias_ih", "bias_hh"):
            self.register_parameter(name, None)
        self.reset_parameters()

    def forward(self, input: Tensor, hx: Any = None) -> Any:
        if input.dim() not in (1, 2):
            raise ValueError(
                f"{self._get_name()}: Expected input to be 1D or 2D, got {input.dim()}D instead"
            )
        state = self._first_state(input, hx, tuple(input.shape[:-1]))
        weights = [self.weight_ih, self.weight_hh, self.bias_ih, self.bias_hh, None]
        after = recurrent_step(self.mode, input, state, weights)
        return after if self.mode == "LSTM" else after[0]

    def extra_repr(self) -> str:
        return self._describe(bias=True, nonlinearity="tanh")


class RNNCell(RNNCellBase):
    """One step of `RNN`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str = "tanh",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 1, device, dtype)
        self.nonlinearity = nonlinearity
        _mode_of(nonlinearity)

    @property
    def mode(self) -> str:  # type: ignore[override]
        return _mode_of(self.nonlinearity)


class GRUCell(RNNCellBase):
    """One step of `GRU`."""

    mode = "GRU"

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 3, device, dtype)


class LSTMCell(RNNCellBase):
    """One step of `LSTM`."""

    mode = "LSTM"

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 4, device, dtype)
