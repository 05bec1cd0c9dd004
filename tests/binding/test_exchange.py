"""Memory shared with NumPy, buffers, DLPack and files."""

import ctypes
import gc
import weakref

import numpy as np
import pytest

import rushlight as rl

NAMES = {np.dtype(code).name for code in "?BbHhIiQqefdFD"}


@pytest.mark.parametrize("name", sorted(NAMES))
@pytest.mark.parametrize(
    "there, back", [(rl.from_numpy, np.asarray), (rl.from_dlpack, np.from_dlpack)]
)
def test_round_trip_shares_memory(name, there, back):
    array = np.arange(12).reshape(3, 4).astype(name).T[1:, ::2]
    tensor = there(array)
    assert tensor.dtype is getattr(rl, name) and tensor.tolist() == array.tolist()
    again = back(tensor)
    assert np.shares_memory(again, array) and again.strides == array.strides


def test_writes_cross_in_program_order():
    array = np.ones(3, np.float32)
    tensor = rl.from_numpy(array)
    doubled = tensor * 2
    array[0] = 5
    tensor[1:] += 1
    assert (array.tolist(), tensor.tolist(), doubled.tolist()) == ([5, 2, 2], [5, 2, 2], [2, 2, 2])


def test_numpy_sees_pending_and_later_writes():
    tensor = rl.zeros(2) + 1
    array = tensor.numpy()
    tensor.mul_(3)
    del tensor
    assert array.tolist() == [3, 3]


def test_arrays_without_dimensions():
    array = np.array(2.0)
    copied, shared = rl.tensor(array), rl.from_numpy(array)
    shared += 1
    assert (copied.tolist(), array.tolist(), shared.numpy().shape) == (2, 3, ())


def test_negative_steps():
    array = np.arange(6.0).reshape(2, 3)[::-1, ::-2]
    assert (rl.from_numpy(array) + 0).tolist() == rl.tensor(array).tolist() == array.tolist()


def test_which_constructors_copy():
    array = np.zeros(2)
    copies = [rl.tensor(array), rl.asarray(array, copy=True), rl.as_tensor(array, dtype=rl.float32)]
    shared = [rl.as_tensor(array), rl.asarray(array)]
    array += 1
    assert [t.sum().item() for t in copies + shared] == [0, 0, 0, 2, 2]
    with pytest.raises(ValueError):
        rl.asarray(array, dtype=rl.int64, copy=False)


@pytest.mark.parametrize("share", [rl.from_numpy, rl.from_dlpack])
def test_owner_lives_exactly_as_long_as_the_tensor(share):
    array = np.ones(3)
    seen, tensor = weakref.ref(array), share(array)[1:]
    del array
    gc.collect()
    assert seen() is not None and tensor.tolist() == [1, 1]
    del tensor
    assert seen() is None


def test_frombuffer():
    data = bytearray(np.arange(4, dtype=np.int32).tobytes())
    rl.frombuffer(data, dtype=rl.int32, offset=4, count=2).neg_()
    assert np.frombuffer(data, np.int32).tolist() == [0, -1, -2, 3]
    with pytest.raises(ValueError):
        rl.frombuffer(data, dtype=rl.int32, offset=4, count=4)


def test_read_only_and_misaligned_memory_is_copied():
    frozen = bytes([1, 2])
    assert rl.frombuffer(frozen, dtype=rl.uint8).add_(1).tolist() == [2, 3] and list(frozen) == [
        1,
        2,
    ]
    shifted = bytearray(b"\0" + np.float32([1.5]).tobytes())
    assert rl.frombuffer(shifted, dtype=rl.float32, offset=1).tolist() == [1.5]


def test_a_capsule_is_consumed_once():
    capsule = rl.to_dlpack(rl.ones(2, dtype=rl.bfloat16))
    assert rl.from_dlpack(capsule).dtype is rl.bfloat16
    with pytest.raises(RuntimeError):
        rl.from_dlpack(capsule)


@pytest.mark.parametrize(
    "action, error",
    [
        (lambda: rl.ones(1, requires_grad=True).numpy(), RuntimeError),
        (lambda: rl.ones(1, dtype=rl.bfloat16).numpy(), TypeError),
        (lambda: rl.ones(1, device="meta").numpy(), TypeError),
        (lambda: rl.from_numpy([1]), TypeError),
        (lambda: rl.from_numpy(np.array(["a"])), TypeError),
        (lambda: rl.from_numpy(np.ones(2, ">f4")), ValueError),
        (lambda: np.from_dlpack(rl.ones(1, requires_grad=True)), BufferError),
    ],
)
def test_refusals(action, error):
    with pytest.raises(error):
        action()


def test_data_ptr_is_a_stable_address():
    tensor = rl.arange(4, dtype=rl.int32) * 2
    address = tensor[1:].data_ptr()
    tensor += 1
    assert address == tensor.untyped_storage().data_ptr() + 4
    assert list((ctypes.c_int32 * 3).from_address(address)) == [3, 5, 7]


def test_data_ptr_tells_storages_apart(device):
    a, b = rl.ones(4, device=device), rl.ones(4, device=device)
    assert a.data_ptr() == a.detach().data_ptr() == a[1:].data_ptr() - 4 != b.data_ptr()


def test_a_mapped_file_is_left_alone(tmp_path):
    path, content = tmp_path / "data", np.arange(4, dtype=np.float32).tobytes()
    path.write_bytes(content)
    storage = rl.UntypedStorage.from_file(str(path), shared=False, nbytes=16)
    tensor = rl.asarray(storage[4:12], dtype=rl.uint8).view(rl.float32)
    assert tensor.add_(1).tolist() == [2, 3] and path.read_bytes() == content
