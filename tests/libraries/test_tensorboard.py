"""What `SummaryWriter` logs is read back by TensorBoard's own loaders."""

import io
import wave

import numpy as np
import pytest
from google.protobuf import text_format
from matplotlib.figure import Figure
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams import metadata
from tensorboard.plugins.projector.projector_config_pb2 import ProjectorConfig
from tensorboard.util.tensor_util import make_ndarray

import rushlight as rl
from rushlight.utils.tensorboard import SummaryWriter


def read(folder):
    return EventAccumulator(str(folder)).Reload()


def test_curves(tmp_path, device):
    loss = rl.tensor(4.0, device=device, requires_grad=True)
    with SummaryWriter(tmp_path) as writer:
        for step in range(3):
            writer.add_scalar("loss/train", (loss / 2**step).bfloat16(), step)
        writer.add_scalars("a/b", {"one": 1, "two": np.float32(2)}, 7)
        writer.add_scalar("exact", 0.1, new_style=True, double_precision=True)
        with pytest.raises(ValueError, match="one number"):
            writer.add_scalar("many", rl.ones(2))
    curve = read(tmp_path).Scalars("loss/train")
    assert [(point.step, point.value) for point in curve] == [(0, 4), (1, 2), (2, 1)]
    assert read(tmp_path / "a_b_two").Scalars("a/b")[0].value == 2
    assert make_ndarray(read(tmp_path).Tensors("exact")[0].tensor_proto) == 0.1


def test_pictures_sounds_and_tables(tmp_path):
    images = rl.arange(10 * 6).view(10, 1, 2, 3).byte()
    with SummaryWriter(tmp_path) as writer:
        writer.add_images("grid", images)
        writer.add_image("one", rl.ones(2, 3), dataformats="HW")
        writer.add_figure("plot", Figure((1, 1), 20), close=False)
        writer.add_audio("tone", rl.tensor([[0, 1, -2.0]]), sample_rate=8000)
        writer.add_text("note", "é")
        writer.add_histogram("spread", rl.tensor([0.0, 1, 1, 4]), bins=4)
        writer.add_pr_curve("pr", rl.tensor([0, 1, 1]), rl.tensor([0.6, 0.1, 1.0]), 0, 3)
        with pytest.warns(UserWarning, match="lacks tracing"):
            writer.add_graph(rl.nn.ReLU(), images)
    log = read(tmp_path)
    grid, one, plot = (
        np.array(Image.open(io.BytesIO(log.Images(tag)[0].encoded_image_string)))
        for tag in ("grid", "one", "plot")
    )
    assert grid.shape == (4, 24, 3) and grid[2:, 3:6, 1].tolist() == images[9, 0].tolist()
    assert (one == 255).all() and plot.shape == (20, 20, 3)
    with wave.open(io.BytesIO(log.Audio("tone")[0].encoded_audio_string)) as sound:
        assert np.frombuffer(sound.readframes(9), "<i2").tolist() == [0, 32767, -32767]
    assert log.Tensors("note/text_summary")[0].tensor_proto.string_val == ["é".encode()]
    spread = log.Histograms("spread")[0].histogram_value
    assert (spread.bucket, spread.bucket_limit) == ([0, 1, 2, 0, 1], [0, 1, 2, 3, 4])
    curve = make_ndarray(log.Tensors("pr")[0].tensor_proto)
    assert curve[:2].tolist() == [[2, 1, 1], [1, 1, 0]]


def test_settings_and_embeddings(tmp_path):
    with SummaryWriter(tmp_path) as writer:
        writer.add_hparams({"lr": 0.5, "name": "x", "on": True}, {"score": 3}, run_name="trial")
        writer.add_embedding(rl.eye(3), ["a", "b\tc", "d"], rl.ones(3, 1, 2, 2), 5, "../up")
    trial = read(tmp_path / "trial")
    content = trial.PluginTagToContent("hparams")[metadata.SESSION_START_INFO_TAG]
    settings = metadata.parse_session_start_info_plugin_data(content).hparams
    assert settings["lr"].number_value == 0.5 and settings["on"].bool_value
    assert trial.Scalars("score")[0].value == 3
    config = text_format.Parse((tmp_path / "projector_config.pbtxt").read_text(), ProjectorConfig())
    (about,) = config.embeddings
    assert ".." not in about.tensor_path
    assert (np.loadtxt(tmp_path / about.tensor_path) == np.eye(3)).all()
    assert (tmp_path / about.metadata_path).read_text() == "a\nb c\nd\n"
    assert Image.open(tmp_path / about.sprite.image_path).size == (4, 4)
