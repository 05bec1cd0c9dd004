"""PyTorch's switches for precision, determinism and threads."""

from rushlight import _native

__all__ = [
    "are_deterministic_algorithms_enabled",
    "get_float32_matmul_precision",
    "get_deterministic_debug_mode",
    "get_num_interop_threads",
    "is_deterministic_algorithms_warn_only_enabled",
    "set_deterministic_debug_mode",
    "set_float32_matmul_precision",
    "set_flush_denormal",
    "set_num_interop_threads",
    "use_deterministic_algorithms",
]

_deterministic, _matmul_precision, _interop_threads = False, "highest", 1
_only_warns = False


def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    """Record the demand. A run repeats bit for bit on one device in any case."""
    global _deterministic, _only_warns
    _deterministic, _only_warns = mode, warn_only


def is_deterministic_algorithms_warn_only_enabled() -> bool:
    return _only_warns


def set_deterministic_debug_mode(debug_mode: int | str) -> None:
    level = {"default": 0, "warn": 1, "error": 2}.get(str(debug_mode), debug_mode)
    if level not in (0, 1, 2):
        raise RuntimeError(f"expected default, warn or error, or 0 to 2, not {debug_mode!r}")
    use_deterministic_algorithms(level != 0, warn_only=level == 1)


def get_deterministic_debug_mode() -> int:
    return 0 if not _deterministic else 1 if _only_warns else 2


def are_deterministic_algorithms_enabled() -> bool:
    return _deterministic


def set_float32_matmul_precision(precision: str) -> None:
    """Say how little precision float32 products may have. Below "highest", CUDA uses TF32."""
    from rushlight.backends.cuda import matmul

    global _matmul_precision
    if precision not in ("highest", "high", "medium"):
        raise ValueError(
            f"set_float32_matmul_precision: expected highest, high or medium, not {precision!r}"
        )
    _matmul_precision, matmul.allow_tf32 = precision, precision != "highest"


def get_float32_matmul_precision() -> str:
    if not _native.allows_tf32(False):
        return "highest"
    return "medium" if _matmul_precision == "medium" else "high"


def set_num_interop_threads(count: int) -> None:
    """Record the most threads that may run separate operations. Rushlight uses the caller's."""
    global _interop_threads
    if count < 1:
        raise RuntimeError(f"set_num_interop_threads: expected a positive number, but got {count}")
    _interop_threads = count


def get_num_interop_threads() -> int:
    return _interop_threads


def set_flush_denormal(mode: bool) -> bool:
    """Answer that this is not supported, as PyTorch does on some processors."""
    return False
