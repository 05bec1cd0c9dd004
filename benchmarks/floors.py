"""The least that a step of each large workload must do, counted from its shapes."""

from dataclasses import dataclass


@dataclass
class Floor:
    flops: float
    # Inputs read once, results written once, and what backward needs written and read once.
    bytes: float
    # The arithmetic that PyTorch's defaults allow. WebGPU has no TF32.
    unit: str = "float32"
    # Each is a launch and a wait.
    reads: int = 1

    def milliseconds(self, rates: dict[str, float], device: str) -> tuple[float, str]:
        """The floor, and what sets it."""
        unit = "float32" if (self.unit, device) == ("tf32", "webgpu") else self.unit
        return max(
            (1e3 * self.flops / rates[unit], "arithmetic"),
            (1e3 * self.bytes / rates["bytes"], "memory"),
            (1e3 * self.reads / rates["reads"], "one read"),
        )


def _adam(parameters: int) -> int:
    """A step reads and writes each parameter and its two moments."""
    return 6 * 4 * parameters


def _gpt(width_of_a_value: int, unit: str) -> Floor:
    tokens, weights = 64 * 256, 6 * 12 * 384**2 + 65 * 384
    attention = 6 * 3 * 2 * tokens * 256 * 384  # Half of the scores are masked.
    saved = 6 * 16 * 384 * tokens * width_of_a_value
    return Floor(6 * tokens * weights + attention, 2 * saved + _adam(weights), unit)


_MLP = 784 * 256 + 256 * 128 + 128 * 10
_IMAGES = 256 * (64 * 32**2 + 128 * 16**2 + 256 * 8**2)
_DECODER = 12 * 12 * 768**2 + 50257 * 768

FLOORS = {
    "tiny_ops": Floor(0, 0),
    "mlp": Floor(6 * 128 * _MLP, _adam(_MLP)),
    "cnn": Floor(256 * (4 * 32**2 * 64 * 27 + 12 * 16**2 * 128 * 576), 2 * 4 * _IMAGES, "tf32"),
    "gpt": _gpt(4, "float32"),
    "gpt_bf16": _gpt(2, "bfloat16"),
    "decode": Floor(2 * 39 * _DECODER, 32 * 4 * _DECODER, reads=32),
    "recurrent": Floor(64 * 6 * 128 * 1024 * 2048, _adam(1024 * 2048)),
    "pinn": Floor(12 * 2 * 65536 * 64**2, 2 * 6 * 4 * 65536 * 64),
    "options": Floor(0, 3 * 4 * 2**25),
    "stencil": Floor(0, 10 * 2 * 4 * 4096**2),
    "gated": Floor(0, 4 * 4 * 16384 * 4096),
    "matmul": Floor(2 * 4096**3, 2 * 4 * 4096**2),
    # About 21 n³ for the SVD, 9 n³ for eigenvectors, and nine products.
    "spectral": Floor((21 + 9 + 18) * 1024**3, 2 * 8 * 1088 * 1024, "float64"),
}
