"""The base of layers whose `repr` just lists their settings."""

from typing import ClassVar

from rushlight.nn.modules.module import Module


class Settings(Module):
    """Shows the attributes named in `_shown`, and `inplace` where it is set."""

    _shown: ClassVar[tuple[str, ...]] = ()

    def extra_repr(self) -> str:
        parts = [f"{name}={getattr(self, name)!r}" for name in self._shown]
        if "inplace" not in self._shown and getattr(self, "inplace", False):
            parts.append("inplace=True")
        return ", ".join(parts)
