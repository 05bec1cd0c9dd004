"""`load` on files that are cut, corrupt or hostile: a quick error, and no memory taken on trust."""

import collections
import contextlib
import io
import os
import pickle
import random
import struct
import tracemalloc
import zipfile

import numpy as np
import pytest
import safetensors.numpy

import rushlight as rl

REFUSALS = RuntimeError, pickle.UnpicklingError, EOFError
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 400))


def written(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def sound_file(kind):
    grid = rl.arange(12.0).view(3, 4)
    state = collections.OrderedDict(a=grid, b=rl.nn.Parameter(grid.t()[1]), c=[{1}, b"x", rl.int8])
    arrays = {"a": grid.numpy(), "b": np.arange(3)}
    return written(
        {
            "zip": lambda file: rl.save(state, file),
            "legacy": lambda file: rl.save(state, file, _use_new_zipfile_serialization=False),
            "npy": lambda file: np.save(file, arrays["a"]),
            "npz": lambda file: np.savez_compressed(file, **arrays),
            "safetensors": lambda file: file.write(safetensors.numpy.save(arrays)),
        }[kind]
    )


def with_pickle(change):
    """A sound archive, checksums and all, around another pickle."""

    def save(file):
        with (
            zipfile.ZipFile(io.BytesIO(sound_file("zip"))) as old,
            zipfile.ZipFile(file, "w") as new,
        ):
            for name in old.namelist():
                new.writestr(name, change(old.read(name)) if ".pkl" in name else old.read(name))

    return written(save)


@contextlib.contextmanager
def little_memory():
    tracemalloc.start()
    try:
        with rl.profiler.counters() as seen:
            before = rl._native.peak_bytes()
            yield
        assert tracemalloc.get_traced_memory()[1] + seen.peak_bytes - before < 20e6
    finally:
        tracemalloc.stop()


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at, other = rng.randrange(len(data)), rng.randrange(len(data))
        patch = rng.choice(
            [
                rng.randbytes(1),
                b"\xff" * 4,
                b"\xff\xff\xff\x7f",
                bytes(2),
                b"99999",
                data[other:][:9],
            ]
        )
        data[at : at + rng.choice([len(patch), len(patch), 0, 3])] = patch
    return bytes(data)


KINDS = ["zip", "legacy", "npy", "npz", "safetensors"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_cut_anywhere_is_refused(kind):
    data = sound_file(kind)
    for length in range(len(data)):
        with pytest.raises(REFUSALS, match="load: "):
            rl.load(io.BytesIO(data[:length]))


@pytest.mark.parametrize("kind", [*KINDS, "pickle"])
def test_mutated_files_load_or_are_refused(kind):
    rng, data, refused = random.Random(kind), sound_file("zip" if kind == "pickle" else kind), 0
    files = [
        with_pickle(lambda old: mutated(old, rng)) if kind == "pickle" else mutated(data, rng)
        for _ in range(ROUNDS)
    ]
    with little_memory():
        for file in files:
            try:
                rl.load(io.BytesIO(file))
            except REFUSALS as error:
                refused += 1
                assert "internal error" not in str(error) and "MemoryError" not in str(error)
    assert refused > ROUNDS // 3


def test_a_flipped_bit_in_a_tensor_is_noticed():
    data = sound_file("zip").replace(struct.pack("<f", 11.0), struct.pack("<f", -11.0))
    with pytest.raises(RuntimeError, match="CRC"):
        rl.load(io.BytesIO(data))


HUGE = struct.pack("<Q", 2**40)
COUNT = b"\x8a\x08" + HUGE
PICKLES = {
    "more bytes are needed": b"\x80\x05\x96" + HUGE,
    "only 0 are left": b"\x80\x04\x8e" + HUGE,
    "bytearray cannot be made from int": b"c__builtin__\nbytearray\n" + COUNT + b"\x85R.",
    "nested 201 deep": b"})" + b"\x85" * 100_000 + b"Ns.",
    "items in all": b"})" + b"2\x86" * 100 + b"Ns.",
    "calls FloatStorage": b"ctorch\nFloatStorage\n" + COUNT + b"\x85R.",
    "calls Tensor": b"ctorch\nTensor\n" + COUNT + b"\x85\x81.",
    "sets the state of a .*dtype": b"ctorch\nint8\nN}Vitemsize\nK\x09s\x86b.",
    "sets the state of a builtins.type": b"ctorch\ndevice\nN}Vtype\nNs\x86b.",
    "names posix.getpid": b"cposix\ngetpid\n)R.",
    "part of the pickle format": b"(iposix\ngetpid\n.",
    "lacks quantized": b"ctorch._utils\n_rebuild_qtensor\n.",
}


@pytest.mark.parametrize("problem", PICKLES)
def test_a_hostile_pickle_is_refused(problem):
    file = io.BytesIO(with_pickle(lambda _: PICKLES[problem]))
    with little_memory(), pytest.raises(REFUSALS, match=problem):
        rl.load(file)


def test_a_large_memo_index_costs_nothing():
    with little_memory():
        assert rl.load(io.BytesIO(with_pickle(lambda _: b"K\x07r\xff\xff\xff\x7f."))) == 7


def claiming_too_much(kind):
    data = sound_file(kind.partition(" ")[0])
    if kind == "zip directory":
        at = data.index(b"PK\x01\x02") + 20
        return data[:at] + b"\xf0\xff\xff\xff" * 2 + data[at + 8 :]
    if kind == "zip shape":
        return with_pickle(lambda old: old.replace(b"K\x03K\x04\x86", COUNT + b"K\x04\x86"))
    if kind == "zip":
        return with_pickle(lambda old: old.replace(b"K\x0ct", COUNT + b"t"))
    if kind == "legacy":
        return data.replace(b"K\x0cNt", COUNT + b"Nt")
    if kind == "npy":
        return data.replace(b"(3, 4), }" + b" " * 11, b"(3, 400000000000), }")
    return struct.pack("<Q", 2**31) + data[8:]


@pytest.mark.parametrize(
    "kind", ["zip", "zip directory", "zip shape", "legacy", "npy", "safetensors"]
)
def test_a_header_that_claims_too_much_is_refused(kind):
    file = io.BytesIO(claiming_too_much(kind))
    with little_memory(), pytest.raises(RuntimeError, match="damaged or incomplete"):
        rl.load(file)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "git lfs pull"),
        (b"\n<!DOCTYPE html><title>Sign in</title>", "web page"),
        (pickle.dumps([1]), "bare pickle"),
        (written(lambda file: np.save(file, np.array([{}]))), "holds object"),
        (b"", "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_something_else_in_place_of_the_weights_is_named(content, cause):
    with pytest.raises(REFUSALS, match=cause):
        rl.load(io.BytesIO(content))
