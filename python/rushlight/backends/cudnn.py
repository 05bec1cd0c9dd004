"""cuDNN's switches. Programs may set them; results are deterministic and float32 either way."""

enabled, benchmark, deterministic, allow_tf32 = True, False, False, True


def is_available() -> bool:
    return False


def version() -> int | None:
    return None
