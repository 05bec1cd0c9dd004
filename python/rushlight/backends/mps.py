"""Apple's back end. Rushlight reaches those GPUs as `"webgpu"` or `"cuda"` instead."""


def is_available() -> bool:
    return False


def is_built() -> bool:
    return False
