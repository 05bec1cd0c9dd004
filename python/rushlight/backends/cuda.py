"""CUDA's switches. They permit less precision, which Rushlight never takes."""

from types import SimpleNamespace

matmul = SimpleNamespace(allow_tf32=False)


def is_built() -> bool:
    return False
