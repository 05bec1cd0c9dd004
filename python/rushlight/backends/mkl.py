"""Intel's MKL, which Rushlight does not use."""


def is_available() -> bool:
    return False
