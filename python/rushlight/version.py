"""The version of PyTorch that Rushlight follows, and Rushlight's own."""

from typing import Any

from rushlight import _native


class TorchVersion(str):
    """A string that compares as a release number, with strings and with tuples."""

    __slots__ = ()
    __module__ = "rushlight.torch_version"

    def _order(self, other: Any) -> int:
        """Negative, zero or positive as this release is before, the same as or after `other`."""
        mine, theirs = _release(self), _release(other)
        return (mine > theirs) - (mine < theirs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str | tuple) and self._order(other) == 0

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __lt__(self, other: Any) -> bool:
        return self._order(other) < 0

    def __le__(self, other: Any) -> bool:
        return self._order(other) <= 0

    def __gt__(self, other: Any) -> bool:
        return self._order(other) > 0

    def __ge__(self, other: Any) -> bool:
        return self._order(other) >= 0

    __hash__ = str.__hash__


def _release(version: Any) -> list[int]:
    """The leading numbers of a version, without trailing zeros."""
    text = ".".join(map(str, version)) if isinstance(version, tuple) else str(version)
    leading = text[: len(text) - len(text.lstrip("0123456789."))]
    numbers = [int(part) for part in leading.split(".") if part]
    while numbers and numbers[-1] == 0:
        numbers.pop()
    return numbers


rushlight = _native.__version__
__version__ = TorchVersion("2.14.1+rushlight")
cuda: str | None = None
hip: str | None = None
xpu: str | None = None
debug = False
