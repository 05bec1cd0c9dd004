"""What PyTorch's layers keep beyond Rushlight's, and read when they are unpickled or run."""

from collections.abc import Callable
from typing import Any

_RECURRENT_WEIGHTS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh", "weight_hr")


def _convolution(layer: Any) -> dict[str, Any]:
    if isinstance(layer.padding, str):
        spans = (d * (k - 1) for d, k in zip(layer.dilation, layer.kernel_size, strict=True))
        sides = [(n // 2, n - n // 2) if layer.padding == "same" else (0, 0) for n in spans]
    else:
        sides = [(n, n) for n in layer.padding]
    return {
        "_reversed_padding_repeated_twice": [n for pair in reversed(sides) for n in pair],
        "transposed": any("ConvTranspose" in kind.__name__ for kind in type(layer).__mro__),
    }


def _recurrent(layer: Any) -> dict[str, Any]:
    directions = ("", "_reverse")[: 1 + layer.bidirectional]
    suffixes = (f"_l{n}{direction}" for n in range(layer.num_layers) for direction in directions)
    groups = [
        [stem + suffix for stem in _RECURRENT_WEIGHTS if hasattr(layer, stem + suffix)]
        for suffix in suffixes
    ]
    names = [name for group in groups for name in group]
    weights = [getattr(layer, name) for name in names]
    return {"_all_weights": groups, "_flat_weights_names": names, "_flat_weights": weights}


_DERIVED: dict[str, Callable[[Any], dict[str, Any]]] = {
    "_ConvNd": _convolution,
    "RNNBase": _recurrent,
    "MultiheadAttention": lambda _: {"bias_k": None, "bias_v": None},
    "ReLU6": lambda _: {"min_val": 0.0, "max_val": 6.0},
    "TransformerEncoder": lambda _: {"use_nested_tensor": False},
    "TransformerEncoderLayer": lambda _: {"activation_relu_or_gelu": 0},
    **{f"ZeroPad{rank}d": lambda _: {"value": 0.0} for rank in (1, 2, 3)},
}


def completed(layer: Any, state: dict[str, Any]) -> dict[str, Any]:
    """A layer's pickled state, with those attributes."""
    for kind in type(layer).__mro__:
        if kind.__name__ in _DERIVED and kind.__module__.startswith("rushlight."):
            derived = _DERIVED[kind.__name__](layer).items()
            state = state | {k: v for k, v in derived if k not in layer._parameters}
    return state
