"""`save` and `load`, against files from PyTorch and from the `safetensors` package."""

import io
import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import rushlight as rl

FIXTURES = Path(__file__).with_name("fixtures")
content = runpy.run_path(str(FIXTURES / "checkpoint_content.py"))["content"]


def plain(value):
    if isinstance(value, rl.Tensor):
        return type(value), value.dtype, value.shape, value.requires_grad, value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return (
        (type(value), [plain(item) for item in value]) if isinstance(value, list | tuple) else value
    )


class MakesFile:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return open, (self.path, "w")


@pytest.mark.parametrize("name", ["from_pytorch_2.14.pt", "from_rushlight_0.1.pt"])
def test_stored_checkpoints_open_whole(name):
    assert plain(rl.load(FIXTURES / name)) == plain(content(rl))


def test_views_in_pytorchs_file_still_share_memory():
    loaded = rl.load(FIXTURES / "from_pytorch_2.14.pt")
    loaded["grid"].zero_()
    assert loaded["column"].tolist() == [0, 0, 0]


def test_checkpoint_round_trip_through_a_file_object(device):
    file = io.BytesIO()
    rl.save([content(rl), rl.arange(3, device=device)], file)
    file.seek(0)
    everything, ramp = rl.load(file, map_location=device)
    assert plain(everything) == plain(content(rl))
    assert (ramp.tolist(), ramp.device.type) == ([0, 1, 2], device)


def test_safetensors_files_go_both_ways(tmp_path, device):
    arrays = {"w": np.arange(6, dtype=np.float32).reshape(2, 3), "n": np.array(4)}
    ours, theirs = tmp_path / "ours.safetensors", tmp_path / "theirs.bin"
    rl.save({"w": rl.tensor(arrays["w"].T, device=device).t(), "n": rl.tensor(4)}, ours)
    safetensors.numpy.save_file(arrays, theirs)
    np.testing.assert_equal(safetensors.numpy.load_file(ours), arrays)
    np.testing.assert_equal({name: t.numpy() for name, t in rl.load(theirs).items()}, arrays)


def test_code_in_a_file_runs_only_when_allowed(tmp_path):
    path, witness = tmp_path / "model.pt", tmp_path / "ran"
    rl.save(MakesFile(witness), path)
    with pytest.raises(pickle.UnpicklingError, match="open"):
        rl.load(path)
    assert not witness.exists()
    rl.load(path, weights_only=False).close()
    assert witness.exists()


@pytest.mark.parametrize("name", ["model.pt", "model.safetensors"])
def test_a_failed_save_keeps_the_old_file_and_a_cut_file_is_refused(tmp_path, name):
    path = tmp_path / name
    rl.save({"w": rl.ones(2)}, path)
    with pytest.raises((ValueError, TypeError)):
        rl.save({"w": (i for i in "no")}, path)
    assert rl.load(path)["w"].tolist() == [1, 1]
    assert list(tmp_path.iterdir()) == [path]
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises((RuntimeError, ValueError)):
        rl.load(path)
