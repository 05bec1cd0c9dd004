"""Writes TensorBoard's event files."""

import math
import os
import socket
import time
import urllib.parse
import warnings
from pathlib import Path
from typing import Any, Self

import numpy as np
from google.protobuf import text_format
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.plugins.projector.projector_config_pb2 import ProjectorConfig
from tensorboard.summary.writer.event_file_writer import EventFileWriter

from rushlight.utils.tensorboard import summary

__all__ = ["FileWriter", "SummaryWriter"]

_Step = int | None
_Time = float | None


class FileWriter:
    """The event file of one run."""

    def __init__(
        self, log_dir: Any, max_queue: int = 10, flush_secs: int = 120, filename_suffix: str = ""
    ) -> None:
        self.event_writer = EventFileWriter(str(log_dir), max_queue, flush_secs, filename_suffix)
        self.flush, self.close = self.event_writer.flush, self.event_writer.close
        self.get_logdir = self.event_writer.get_logdir

    def add_event(self, event: Any, step: _Step = None, walltime: _Time = None) -> None:
        event.wall_time = time.time() if walltime is None else walltime
        if step is not None:
            event.step = int(step)
        self.event_writer.add_event(event)

    def add_summary(self, summary: Any, global_step: _Step = None, walltime: _Time = None) -> None:
        self.add_event(Event(summary=summary), global_step, walltime)


def _rendered(figure: Any, close: bool) -> Any:
    from matplotlib import pyplot
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    (canvas := FigureCanvasAgg(figure)).draw()
    pixels = np.array(canvas.buffer_rgba())[..., :3]
    if close:
        pyplot.close(figure)
    return pixels


def _table(rows: Any) -> str:
    cells = (row if isinstance(row, list | tuple) else [row] for row in rows)
    return "".join("\t".join(" ".join(str(x).split()) for x in row) + "\n" for row in cells)


class SummaryWriter:
    """Logs values by tag and step into `log_dir`, which by default is a new folder in `runs`."""

    def __init__(
        self,
        log_dir: Any = None,
        comment: str = "",
        purge_step: _Step = None,
        max_queue: int = 10,
        flush_secs: int = 120,
        filename_suffix: str = "",
    ) -> None:
        name = f"{time.strftime('%b%d_%H-%M-%S')}_{socket.gethostname()}{comment}"
        self.log_dir = log_dir or os.path.join("runs", name)
        self._options = max_queue, flush_secs, filename_suffix
        self._writers: dict[str, FileWriter] = {}
        self._projector = ProjectorConfig()
        main = self._get_file_writer()
        if purge_step is not None:
            main.add_event(Event(file_version="brain.Event:2"), purge_step)
            main.add_event(Event(session_log=SessionLog(status=SessionLog.START)), purge_step)

    def _get_file_writer(self, run: str = "") -> FileWriter:
        if run not in self._writers:
            folder = os.path.join(self.log_dir, run) if run else self.log_dir
            self._writers[run] = FileWriter(folder, *self._options)
        return self._writers[run]

    @property
    def file_writer(self) -> FileWriter:
        return self._get_file_writer()

    def get_logdir(self) -> Any:
        return self.log_dir

    def add_scalar(
        self,
        tag: str,
        scalar_value: Any,
        global_step: _Step = None,
        walltime: _Time = None,
        new_style: bool = False,
        double_precision: bool = False,
    ) -> None:
        message = summary.scalar(tag, scalar_value, new_style, double_precision)
        self.file_writer.add_summary(message, global_step, walltime)

    def add_scalars(
        self, main_tag: str, tag_scalar_dict: Any, global_step: _Step = None, walltime: _Time = None
    ) -> None:
        """Several curves in one chart: each is a run of its own."""
        for tag, value in tag_scalar_dict.items():
            writer = self._get_file_writer(f"{main_tag.replace('/', '_')}_{tag}")
            writer.add_summary(summary.scalar(main_tag, value), global_step, walltime)

    def add_text(
        self, tag: str, text_string: str, global_step: _Step = None, walltime: _Time = None
    ) -> None:
        self.file_writer.add_summary(summary.text(tag, text_string), global_step, walltime)

    def add_histogram(
        self,
        tag: str,
        values: Any,
        global_step: _Step = None,
        bins: Any = "tensorflow",
        walltime: _Time = None,
        max_bins: int | None = None,
    ) -> None:
        message = summary.histogram(tag, values, bins, max_bins)
        self.file_writer.add_summary(message, global_step, walltime)

    def add_image(
        self,
        tag: str,
        img_tensor: Any,
        global_step: _Step = None,
        walltime: _Time = None,
        dataformats: str = "CHW",
    ) -> None:
        message = summary.image(tag, img_tensor, dataformats)
        self.file_writer.add_summary(message, global_step, walltime)

    def add_images(
        self,
        tag: str,
        img_tensor: Any,
        global_step: _Step = None,
        walltime: _Time = None,
        dataformats: str = "NCHW",
    ) -> None:
        self.add_image(tag, img_tensor, global_step, walltime, dataformats)

    def add_figure(
        self,
        tag: str,
        figure: Any,
        global_step: _Step = None,
        close: bool = True,
        walltime: _Time = None,
    ) -> None:
        images = [_rendered(x, close) for x in (figure if isinstance(figure, list) else [figure])]
        self.add_image(tag, np.stack(images), global_step, walltime, "NHWC")

    def add_audio(
        self,
        tag: str,
        snd_tensor: Any,
        global_step: _Step = None,
        sample_rate: int = 44100,
        walltime: _Time = None,
    ) -> None:
        message = summary.audio(tag, snd_tensor, sample_rate)
        self.file_writer.add_summary(message, global_step, walltime)

    def add_pr_curve(
        self,
        tag: str,
        labels: Any,
        predictions: Any,
        global_step: _Step = None,
        num_thresholds: int = 127,
        weights: Any = None,
        walltime: _Time = None,
    ) -> None:
        message = summary.pr_curve(tag, labels, predictions, num_thresholds, weights)
        self.file_writer.add_summary(message, global_step, walltime)

    def add_hparams(
        self,
        hparam_dict: dict[str, Any],
        metric_dict: dict[str, Any],
        hparam_domain_discrete: Any = None,
        run_name: str | None = None,
        global_step: _Step = None,
    ) -> None:
        messages = summary.hparams(hparam_dict, metric_dict, hparam_domain_discrete)
        with SummaryWriter(os.path.join(self.log_dir, run_name or str(time.time()))) as run:
            for message in messages:
                run.file_writer.add_summary(message, global_step)
            for tag, value in metric_dict.items():
                run.add_scalar(tag, value, global_step)

    def add_embedding(
        self,
        mat: Any,
        metadata: Any = None,
        label_img: Any = None,
        global_step: _Step = None,
        tag: str = "default",
        metadata_header: Any = None,
    ) -> None:
        points, step = summary.as_array(mat), f"{global_step or 0:05}"
        if points.ndim != 2 or any(
            len(x) != len(mat) for x in (metadata, label_img) if x is not None
        ):
            raise ValueError("add_embedding: needs a matrix, with a label or an image for each row")
        about = self._projector.embeddings.add(tensor_name=f"{tag}:{step}")
        folder = Path(step, urllib.parse.quote(tag, " ").replace("..", "%2E%2E"))
        (self.log_dir / folder).mkdir(parents=True, exist_ok=True)

        def written(name: str, content: bytes) -> str:
            (self.log_dir / folder / name).write_bytes(content)
            return (folder / name).as_posix()

        about.tensor_path = written("tensors.tsv", _table(points.tolist()).encode())
        if metadata is not None:
            labels = metadata.tolist() if hasattr(metadata, "tolist") else metadata
            rows = [metadata_header, *labels] if metadata_header else labels
            about.metadata_path = written("metadata.tsv", _table(rows).encode())
        if label_img is not None:
            images, side = summary.as_bytes(label_img, "NCHW"), math.isqrt(len(points) - 1) + 1
            square = np.pad(images, [(0, side * side - len(images)), (0, 0), (0, 0), (0, 0)])
            about.sprite.image_path = written(
                "sprite.png", summary.png(summary.tiled(square, side))
            )
            about.sprite.single_image_dim.extend(images.shape[2:0:-1])
        config = text_format.MessageToString(self._projector)
        Path(self.log_dir, "projector_config.pbtxt").write_text(config, encoding="utf-8")

    def add_graph(self, model: Any, input_to_model: Any = None, *options: Any, **more: Any) -> None:
        """Warn and go on: a picture is no reason to stop a training run."""
        warnings.warn("add_graph: Rushlight lacks tracing, so no graph is logged", stacklevel=2)

    def flush(self) -> None:
        for writer in self._writers.values():
            writer.flush()

    def close(self) -> None:
        while self._writers:
            self._writers.popitem()[1].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
