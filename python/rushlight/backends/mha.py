"""PyTorch's switch for its quicker attention layers. Rushlight's always fuse."""

_is_enabled = True


def get_fastpath_enabled() -> bool:
    return _is_enabled


def set_fastpath_enabled(value: bool) -> None:
    global _is_enabled
    _is_enabled = value
