"""oneDNN, which Rushlight does not use."""

enabled = False


def is_available() -> bool:
    return False
