"""Turns tensors, arrays and text into TensorBoard's messages."""

import io
import wave
from typing import Any

import numpy as np
from tensorboard.compat.proto import summary_pb2
from tensorboard.plugins.hparams import api_pb2, metadata, plugin_data_pb2
from tensorboard.util.tensor_util import make_tensor_proto

from rushlight import Tensor

Summary: Any = summary_pb2.Summary


def as_array(value: Any) -> Any:
    if not isinstance(value, Tensor):
        return np.asarray(value)
    is_half = value.is_floating_point() and value.element_size() < 4
    return (value.float() if is_half else value).numpy(force=True)


def _one(tag: str, **content: Any) -> Any:
    return Summary(value=[Summary.Value(tag=tag, **content)])


def _for_plugin(tag: str, plugin: str, value: Any, content: bytes = b"") -> Any:
    about = summary_pb2.SummaryMetadata(plugin_data={"plugin_name": plugin, "content": content})
    return _one(tag, tensor=make_tensor_proto(value), metadata=about)


def scalar(tag: str, value: Any, new_style: bool = False, double_precision: bool = False) -> Any:
    number = as_array(value)
    if number.size != 1:
        raise ValueError(f"add_scalar: {tag!r} needs one number, but got shape {number.shape}")
    if not new_style:
        return _one(tag, simple_value=float(number.item()))
    return _for_plugin(
        tag, "scalars", number.astype("f8" if double_precision else "f4").reshape(())
    )


def text(tag: str, content: str) -> Any:
    return _for_plugin(f"{tag}/text_summary", "text", [content.encode()])


def histogram(tag: str, values: Any, bins: Any, max_bins: int | None = None) -> Any:
    values = as_array(values).astype(float).ravel()
    if values.size == 0:
        raise ValueError(f"add_histogram: {tag!r} has no elements")
    if isinstance(bins, str) and bins == "tensorflow":
        rising = 1e-12 * 1.1 ** np.arange(774)
        bins = np.concatenate([-rising[::-1], [0], rising])
    counts, edges = np.histogram(values, bins)
    if max_bins is not None and (merged := len(counts) // max_bins) > 1:
        starts = np.arange(0, len(counts), merged)
        counts, edges = np.add.reduceat(counts, starts), np.append(edges[starts], edges[-1])
    if not counts.any():
        raise ValueError(f"add_histogram: no element of {tag!r} is within the bins")
    first, last = np.flatnonzero(counts)[[0, -1]]
    # Only right edges are stored, so an empty bin comes first to carry the left one.
    shape = {
        "bucket": [0, *counts[first : last + 1].tolist()],
        "bucket_limit": edges[first : last + 2].tolist(),
    }
    moments = {"num": values.size, "sum": values.sum(), "sum_squares": values @ values}
    return _one(tag, histo={"min": values.min(), "max": values.max(), **moments, **shape})


def tiled(images: Any, columns: int) -> Any:
    """`[count, height, width, channels]` as one image."""
    count, height, width, channels = images.shape
    columns = min(columns, count)
    filled = np.pad(images, [(0, -count % columns), (0, 0), (0, 0), (0, 0)])
    grid = filled.reshape(-1, columns, height, width, channels).swapaxes(1, 2)
    return grid.reshape(-1, columns * width, channels)


def as_bytes(images: Any, dataformats: str) -> Any:
    """Pixels from 0 to 255, as `[count, height, width, 3 or 4]`."""
    pixels, order = as_array(images), dataformats.upper()
    if len(order) != pixels.ndim or not {*"HW"} <= {*order} <= {*"NHWC"}:
        raise ValueError(f"an image of shape {pixels.shape} is not in the format {dataformats!r}")
    order += "".join(axis for axis in "NC" if axis not in order)
    pixels = pixels.reshape(pixels.shape + (1,) * (4 - pixels.ndim))
    pixels = pixels.transpose([order.index(axis) for axis in "NHWC"])
    if pixels.dtype != np.uint8:
        pixels = (pixels.astype("f4") * 255).clip(0, 255).astype(np.uint8)
    return pixels.repeat(3, -1) if pixels.shape[-1] == 1 else pixels


def png(pixels: Any) -> bytes:
    from PIL import Image

    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def image(tag: str, images: Any, dataformats: str = "CHW") -> Any:
    pixels = tiled(as_bytes(images, dataformats), 8)
    sizes = dict(zip(("height", "width", "colorspace"), pixels.shape, strict=True))
    return _one(tag, image={**sizes, "encoded_image_string": png(pixels)})


def audio(tag: str, samples: Any, sample_rate: int) -> Any:
    levels = as_array(samples).squeeze()
    if levels.ndim != 1:
        raise ValueError(f"add_audio: {tag!r} needs one channel, but got shape {levels.shape}")
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, sample_rate, 0, "NONE", ""))
        sound.writeframes((levels.clip(-1, 1) * 32767).astype("<i2").tobytes())
    about = {"sample_rate": sample_rate, "num_channels": 1, "length_frames": len(levels)}
    content = {"encoded_audio_string": file.getvalue(), "content_type": "audio/wav"}
    return _one(tag, audio=about | content)


def pr_curve(tag: str, labels: Any, predictions: Any, num_thresholds: int, weights: Any) -> Any:
    from tensorboard.plugins.pr_curve.plugin_data_pb2 import PrCurvePluginData

    count, labels = min(num_thresholds, 127), as_array(labels).astype(float)
    places = np.floor(as_array(predictions) * (count - 1))
    weights = 1.0 if weights is None else as_array(weights)
    hits, alarms = (
        np.histogram(places, count, (0, count - 1), weights=share * weights)[0][::-1].cumsum()[::-1]
        for share in (labels, 1 - labels)
    )
    precision, recall = hits / np.maximum(hits + alarms, 1e-7), hits / max(hits[0], 1e-7)
    table = np.stack([hits, alarms, alarms[0] - alarms, hits[0] - hits, precision, recall])
    content = PrCurvePluginData(num_thresholds=count).SerializeToString()
    return _for_plugin(tag, "pr_curves", table.astype("f4"), content)


def hparams(
    hparam_dict: dict[str, Any], metric_dict: dict[str, Any], hparam_domain_discrete: Any = None
) -> tuple[Any, ...]:
    """The experiment, the start of its session, and the end."""
    experiment = api_pb2.Experiment(metric_infos=[{"name": {"tag": tag}} for tag in metric_dict])
    start = plugin_data_pb2.SessionStartInfo()
    for name, value in hparam_dict.items():
        value = value.item() if isinstance(value, Tensor | np.generic) else value
        if isinstance(value, bool):
            kind, start.hparams[name].bool_value = api_pb2.DATA_TYPE_BOOL, value
        elif isinstance(value, int | float):
            kind, start.hparams[name].number_value = api_pb2.DATA_TYPE_FLOAT64, value
        elif isinstance(value, str):
            kind, start.hparams[name].string_value = api_pb2.DATA_TYPE_STRING, value
        elif value is None:
            continue
        else:
            raise ValueError(f"add_hparams: {name!r} is no number, string or tensor: {value!r}")
        about = experiment.hparam_infos.add(name=name, type=kind)
        if choices := (hparam_domain_discrete or {}).get(name):
            about.domain_discrete.extend(choices)
    parts = {
        metadata.EXPERIMENT_TAG: {"experiment": experiment},
        metadata.SESSION_START_INFO_TAG: {"session_start_info": start},
        metadata.SESSION_END_INFO_TAG: {"session_end_info": {"status": api_pb2.STATUS_SUCCESS}},
    }
    return tuple(
        _one(tag, metadata=metadata.create_summary_metadata(plugin_data_pb2.HParamsPluginData(**x)))
        for tag, x in parts.items()
    )
