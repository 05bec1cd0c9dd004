"""What PyTorch's layers keep beyond Rushlight's, and read when they are unpickled or run."""

from collections.abc import Callable
from typing import Any


def _convolution(layer: Any) -> dict[str, Any]:
    # A property and a class attribute here, so neither is in the layer's own state.
    return {
        "_reversed_padding_repeated_twice": layer._reversed_padding_repeated_twice,
        "transposed": layer.transposed,
    }


def _recurrent(layer: Any) -> dict[str, Any]:
    groups, names = layer._weight_names(), layer._flat_weights_names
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
