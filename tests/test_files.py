"""`save` and `load`, against files from PyTorch, NumPy and the `safetensors` package."""

import copy
import errno
import io
import pickle
import re
import runpy
import signal
import subprocess
import sys
import zipfile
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


def launch(*arguments):
    return subprocess.run(
        [sys.executable, "-B", "-m", "rushlight", *map(str, arguments)],
        capture_output=True,
        text=True,
    )


def reloaded(obj, **options):
    file = io.BytesIO()
    rl.save(obj, file)
    return rl.load(io.BytesIO(file.getvalue()), **options)


def test_pytorchs_legacy_files_whole_models_and_training_states_are_read():
    done = launch(FIXTURES / "exchange.py", "check", FIXTURES / "pytorch_2.14")
    assert done.returncode == 0, done.stderr


def test_the_same_files_are_written_with_the_names_that_pytorch_writes(tmp_path):
    for action in ("write", "check"):
        done = launch(FIXTURES / "exchange.py", action, tmp_path)
        assert done.returncode == 0, done.stderr
    ours, theirs = (
        set(rl.serialization.get_unsafe_globals_in_checkpoint(folder / "models.pt"))
        for folder in (tmp_path, FIXTURES / "pytorch_2.14")
    )
    assert "torch.nn.modules.conv.Conv2d" in ours
    assert ours ^ theirs == {"torch.nn.functional.gelu", "torch._C._nn.gelu"}


def test_a_file_from_cuda_needs_a_gpu_or_a_map_location():
    path = FIXTURES / "pytorch_2.14" / "cuda.pt"
    program = f"import torch; w = torch.load({str(path)!r})['w']; print(w.device, w[0, 1].item())"
    assert re.search(
        "RuntimeError.*cuda:0.*map_location", launch("--gpu", "none", "-c", program).stderr
    )
    device, value = launch("--gpu", "webgpu", "-c", program).stdout.split()
    assert (device, float(value)) == ("cuda:0", pytest.approx(np.sin(0.7)))


def test_tied_weights_are_written_once_and_stay_tied(device):
    weight = rl.arange(10_000.0, device=device)
    file = io.BytesIO()
    rl.save({"a": weight, "b": weight.view(100, 100).t()}, file)
    assert len(file.getvalue()) < 42_000
    loaded = rl.load(io.BytesIO(file.getvalue()), map_location=device)
    loaded["a"][1] = -1
    assert (loaded["b"][1, 0].item(), loaded["b"].stride()) == (-1, (1, 100))


def test_storages_are_aligned_for_readers_that_map_them():
    file = io.BytesIO()
    rl.save([rl.full((count,), 7, dtype=rl.uint8) for count in (33, 35)], file)
    assert [file.getvalue().index(bytes([7] * count)) % 64 for count in (33, 35)] == [0, 0]


def test_negative_strides_are_saved_as_values():
    loaded = reloaded(rl.from_numpy(np.arange(4)[::-1]))
    assert (loaded.tolist(), loaded.stride()) == ([3, 2, 1, 0], (1,))


def test_a_file_of_the_other_byte_order_is_read():
    file, swapped = io.BytesIO(), io.BytesIO()
    rl.save(rl.tensor([1.5, -2.0]), file)
    changes = {"byteorder": b"big", "0": np.array([1.5, -2.0], ">f4").tobytes()}
    with zipfile.ZipFile(file) as old, zipfile.ZipFile(swapped, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, changes.get(name.rpartition("/")[2], old.read(name)))
    assert rl.load(io.BytesIO(swapped.getvalue())).tolist() == [1.5, -2.0]


def test_resumed_training_continues_bit_for_bit(device):
    def start():
        layers = rl.nn.Linear(4, 8), rl.nn.BatchNorm1d(8), rl.nn.Dropout(), rl.nn.Linear(8, 1)
        model = rl.nn.Sequential(*layers).to(device)
        optimizer = rl.optim.AdamW(model.parameters())
        return model, optimizer, rl.optim.lr_scheduler.OneCycleLR(optimizer, 0.1, total_steps=10)

    def train(model, optimizer, schedule):
        for _ in range(3):
            optimizer.zero_grad()
            model(rl.randn(6, 4, device=device)).square().mean().backward()
            optimizer.step()
            schedule.step()
        return plain(model.state_dict())

    rl.manual_seed(0)
    first = start()
    train(*first)
    *states, random_state = reloaded([*(part.state_dict() for part in first), rl.get_rng_state()])
    expected, second = train(*first), start()
    for part, state in zip(second, states, strict=True):
        part.load_state_dict(state)
    rl.set_rng_state(random_state)
    assert train(*second) == expected


class Tagged(rl.Tensor):
    pass


def test_safe_globals_allow_a_class_for_a_block():
    tagged = rl.ones(2).as_subclass(Tagged)
    tagged.unit = "m"
    with rl.serialization.safe_globals([Tagged, rl.nn.Linear]):
        assert rl.serialization.get_safe_globals() == [Tagged, rl.nn.Linear]
        loaded, layer = reloaded((tagged, rl.nn.Linear(2, 3)))
    assert (type(loaded), loaded.unit, layer(rl.ones(2)).shape) == (Tagged, "m", (3,))
    assert copy.deepcopy(loaded).unit == pickle.loads(pickle.dumps(loaded)).unit == "m"
    with pytest.raises(pickle.UnpicklingError, match="Tagged"):
        reloaded(tagged)


def test_the_environment_can_force_or_lift_the_restriction(monkeypatch):
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
    assert reloaded(range(3)) == range(3)
    with pytest.raises(pickle.UnpicklingError):
        reloaded(range(3), weights_only=True)
    monkeypatch.delenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD")
    monkeypatch.setenv("TORCH_FORCE_WEIGHTS_ONLY_LOAD", "1")
    with pytest.raises(pickle.UnpicklingError):
        reloaded(range(3), weights_only=False)


def test_numpys_files_go_both_ways_whatever_their_name(tmp_path, device):
    arrays = {
        "fortran": np.asfortranarray(np.arange(6.0, dtype=np.float32).reshape(2, 3)),
        "swapped": np.arange(3, dtype=">i4"),
        "number": np.array(True),
        "none": np.zeros((0, 2), np.complex64),
    }
    with open(tmp_path / "many.pt", "wb") as many, open(tmp_path / "one.pt", "wb") as one:
        np.savez_compressed(many, **arrays)
        np.save(one, arrays["fortran"])
    loaded = rl.load(tmp_path / "many.pt", map_location=device)
    assert rl.load(tmp_path / "one.pt").tolist() == arrays["fortran"].tolist()
    rl.save(loaded, tmp_path / "ours.npz")
    rl.save(loaded["fortran"], tmp_path / "ours.npy")
    np.testing.assert_equal(dict(np.load(tmp_path / "ours.npz")), arrays)
    np.testing.assert_equal(np.load(tmp_path / "ours.npy"), arrays["fortran"])


@pytest.mark.parametrize("ending", ["full disk", "kill"])
def test_a_save_that_is_cut_short_leaves_the_old_file(tmp_path, ending):
    path = tmp_path / "model.pt"
    rl.save(rl.ones(2), path)
    # Past this limit a write fails, as on a full disk, or else the signal kills the process.
    done = launch(
        "-c",
        "import resource, signal, torch; torch.save\n"
        f"signal.signal(signal.SIGXFSZ, signal.{'SIG_DFL' if ending == 'kill' else 'SIG_IGN'})\n"
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))\n"
        f"torch.save(torch.zeros(100_000), {str(path)!r})",
    )
    if ending == "kill":
        assert done.returncode == -signal.SIGXFSZ
    else:
        assert f"[Errno {errno.EFBIG}]" in done.stderr.splitlines()[-1]
        assert list(tmp_path.iterdir()) == [path]
    assert rl.load(path).tolist() == [1, 1]
