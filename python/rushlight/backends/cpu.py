"""Which of PyTorch's CPU kernels are there."""


def get_cpu_capability() -> str:
    """None of the specialised ones. Rushlight picks its own SIMD width."""
    return "DEFAULT"
