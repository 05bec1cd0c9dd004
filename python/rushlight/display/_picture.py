"""A drawing as SVG, and the pieces that drawings are made of."""

import base64
import html
import os
import re
import struct
import zlib
from pathlib import Path

# An image cannot see the page's theme, so these must read on white and on black.
INK = "#7d8590"
COLOURS = ("#2f81f7", "#e8710a", "#2da44e", "#d6409f", "#8b6cef", "#12a5b0", "#b58900", "#e5484d")
LETTER_WIDTH = 6.8
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Picture:
    """Shown when it is a cell's last value, or by `show`."""

    def __init__(self, svg: str, description: str) -> None:
        self.svg = svg
        self._description = description

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an SVG file."""
        if Path(path).suffix.lower() != ".svg":
            raise ValueError(f"a picture is saved as SVG, so {str(path)!r} must end in .svg")
        Path(path).write_text(self.svg, encoding="utf-8")

    def __repr__(self) -> str:
        return self._description

    def _repr_svg_(self) -> str:
        return self.svg


def drawing(width: float, height: float, parts: list[str], description: str) -> Picture:
    return Picture(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
        f'viewBox="0 0 {width:.0f} {height:.0f}" font-family="system-ui, sans-serif" '
        f'font-size="12" fill="{INK}">{"".join(parts)}</svg>',
        description,
    )


def text(x: float, y: float, content: object, anchor: str = "start", bold: bool = False) -> str:
    weight = ' font-weight="600" font-size="13"' if bold else ""
    words = html.escape(_NOT_IN_XML.sub("\ufffd", str(content)))
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{weight}>{words}</text>'


def data_url(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def png(pixels: bytes, width: int, height: int, channels: int) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    row = width * channels
    rows = b"".join(b"\0" + pixels[at : at + row] for at in range(0, len(pixels), row))
    header = struct.pack(">IIBBBBB", width, height, 8, {1: 0, 3: 2, 4: 6}[channels], 0, 0, 0)
    bodies = (b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, bodies))


def bitmap(x: float, y: float, width: float, height: float, file: bytes) -> str:
    return (
        f'<image x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height:.0f}" '
        f'preserveAspectRatio="none" image-rendering="pixelated" href="{data_url(file, "png")}"/>'
    )
