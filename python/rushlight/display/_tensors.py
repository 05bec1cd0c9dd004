"""Tensors as images and as heat maps."""

import html
import math
from collections.abc import Sequence
from typing import Any

import rushlight as rl
from rushlight.display._picture import LETTER_WIDTH, Picture, bitmap, data_url, drawing, png, text

_MAX_IMAGES, _MAX_SIDE = 256, 512
_ROW_WIDTH, _LEAST_SIDE, _GAP = 640, 72, 6
_RISING = ((20, 20, 70), (95, 45, 140), (200, 70, 110), (245, 150, 60), (252, 240, 170))
_DIVERGING = ((25, 80, 180), (125, 170, 230), (242, 242, 242), (240, 150, 110), (185, 35, 40))
_NOT_FINITE = 128


def images(
    batch: Any, labels: Sequence[object] | None = None, *, columns: int | None = None
) -> Picture:
    """Draw a batch, `(N, H, W)` or `(N, C, H, W)`, or one image. Channels may also come last.

    uint8, and other values from 0 to 1, are drawn as they are. Any other range is stretched.
    """
    pixels = _channels_last(_real("images", batch), None if labels is None else len(labels))
    count = len(pixels)
    if count > _MAX_IMAGES:
        raise ValueError(f"images: {count} are too many; draw at most {_MAX_IMAGES}")
    if labels is not None and len(labels) != count:
        raise ValueError(f"images: there are {count} images, but {len(labels)} labels")
    if columns is not None and columns < 1:
        raise ValueError(f"images: columns must be positive, not {columns}")
    step = math.ceil(max(pixels.shape[1:3]) / _MAX_SIDE)
    pixels = pixels[:, ::step, ::step].cpu()
    if pixels.dtype != rl.uint8:
        low, high = _range(pixels := pixels.double())
        if low < 0 or high > 1:
            pixels = (pixels - low) / (high - low or 1)
        pixels = pixels.nan_to_num(0).clamp(0, 1).mul(255).round().to(rl.uint8)

    zoom = math.ceil(_LEAST_SIDE / max(pixels.shape[1:3]))
    height, width = zoom * pixels.shape[1], zoom * pixels.shape[2]
    columns = min(count, columns or max(1, (_ROW_WIDTH + _GAP) // (width + _GAP)))
    names = labels.tolist() if labels is not None and hasattr(labels, "tolist") else labels
    captions = [str(name).split("\n") for name in names or [""] * count]
    row_height = height + _GAP + (15 * max(map(len, captions)) if names else 0)
    room, parts = int((width + _GAP) / LETTER_WIDTH) + 1, []
    for place, (image, caption) in enumerate(zip(pixels, captions, strict=True)):
        x, y = place % columns * (width + _GAP), place // columns * row_height
        parts.append(bitmap(x, y, width, height, _png(image)))
        for row, line in enumerate(filter(None, caption), 1):
            shown = line if len(line) <= room else line[: room - 1] + "…"
            parts.append(text(x + width / 2, y + height + 15 * row - 2, shown, "middle"))
    size = columns * (width + _GAP) - _GAP, math.ceil(count / columns) * row_height
    return drawing(*size, parts, f"<{count} image{'s' * (count > 1)}>")


def heatmap(matrix: Any, *, title: str = "") -> Picture:
    """Draw a matrix, first row on top, with a scale. Both signs give blue and red about white."""
    values = _real("heatmap", matrix)
    if values.ndim != 2:
        raise ValueError(f"heatmap: expected a matrix, not the shape {tuple(values.shape)}")
    return _heatmap(values, title, 360, 240)


def as_html(tensor: rl.Tensor) -> str | None:
    """A tensor's text, its shape, and a heat map if it is a matrix."""
    if tensor.ndim == 0 or tensor.is_meta:
        return None
    about = f"{' × '.join(map(str, tensor.shape))} · {tensor.dtype} · {tensor.device}"
    page = f'<div style="opacity: 0.6; font-size: 12px; margin-bottom: 4px">{about}</div>'
    if tensor.ndim == 2 and tensor.numel() >= 16 and not tensor.is_complex():
        picture = _heatmap(tensor.detach(), "", 200, 96)
        page += f'<img alt="heat map" src="{data_url(picture.svg.encode(), "svg+xml")}">'
    style = "margin: 0; max-height: 20em; overflow: auto; white-space: pre; font-size: 13px"
    return f'{page}<pre style="{style}">{html.escape(repr(tensor))}</pre>'


def _heatmap(values: rl.Tensor, title: str, max_width: int, max_height: int) -> Picture:
    rows, columns = values.shape
    shown = values[:: math.ceil(rows / _MAX_SIDE), :: math.ceil(columns / _MAX_SIDE)].cpu().double()
    low, high = _range(shown)
    scale = _RISING
    if low < 0 < high:
        scale, high = _DIVERGING, max(-low, high)
        low = -high
    zoom = min(max_width / columns, max_height / rows)
    width, height = max(columns * zoom, 48), max(rows * zoom, 48)
    top = 24 if title else 2
    ramp = rl.linspace(1, 0, 64, dtype=rl.float64, device="cpu")[:, None]
    parts = [
        text(0, 15, title, bold=True),
        bitmap(0, top, width, height, _png(_coloured((shown - low) / (high - low or 1), scale))),
        bitmap(width + 10, top, 10, height, _png(_coloured(ramp, scale))),
        text(width + 25, top + 10, f"{high:.3g}"),
        text(width + 25, top + height, f"{low:.3g}"),
    ]
    size = max(width + 90, 8 * len(title)), top + height + 4
    return drawing(*size, parts, f"<heat map of {title or f'{rows} × {columns} values'}>")


def _real(caller: str, values: Any) -> rl.Tensor:
    is_list = isinstance(values, list | tuple) and values and isinstance(values[0], rl.Tensor)
    tensor: rl.Tensor = (rl.stack(values) if is_list else rl.as_tensor(values)).detach()
    if tensor.is_complex():
        raise TypeError(f"{caller}: cannot draw complex numbers; take `.abs()` or `.real`")
    if tensor.numel() == 0:
        raise ValueError(f"{caller}: there is nothing to draw in the shape {tuple(tensor.shape)}")
    return tensor


def _channels_last(pixels: rl.Tensor, labels: int | None) -> rl.Tensor:
    """As `(N, H, W, C)`. Labels tell three grey images from one in colour."""
    if pixels.ndim == 2:
        return pixels[None, :, :, None]
    if pixels.ndim == 3:
        is_one = labels in (None, 1) and (pixels.shape[0] == 3 or pixels.shape[2] in (3, 4))
        pixels = pixels[None] if is_one else pixels[:, None]
    if pixels.ndim == 4 and pixels.shape[1] in (1, 3, 4):
        return pixels.permute(0, 2, 3, 1)
    if pixels.ndim == 4 and pixels.shape[3] in (1, 3, 4):
        return pixels
    raise ValueError(
        f"images: the shape {tuple(pixels.shape)} is not of images with 1, 3 or 4 channels"
    )


def _range(values: rl.Tensor) -> tuple[float, float]:
    finite = values[values.isfinite()]
    return (float(finite.min()), float(finite.max())) if finite.numel() else (0.0, 0.0)


def _coloured(shares: rl.Tensor, scale: Sequence[Sequence[int]]) -> rl.Tensor:
    stops = rl.tensor(scale, dtype=rl.float64, device="cpu")
    position = shares.nan_to_num(0).clamp(0, 1) * (len(scale) - 1)
    below = position.long().clamp(max=len(scale) - 2)
    colours = stops[below].lerp(stops[below + 1], (position - below)[..., None])
    return colours.masked_fill(~shares.isfinite()[..., None], _NOT_FINITE).round().to(rl.uint8)


def _png(image: rl.Tensor) -> bytes:
    height, width, channels = image.shape
    content = bytearray(image.numel())
    rl.frombuffer(content, dtype=rl.uint8).copy_(image.flatten())
    return png(bytes(content), width, height, channels)
