"""What is particular to the binding under Pyodide. js/tests/python_torch.test.js runs this."""

import gc
import pickle
import weakref

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from pyodide.code import run_js

from rushlight import _native


def live_bytes(device):
    _native.flush()
    return _native.memory(device)[0]


def test_cuda_names_the_gpu():
    x = torch.arange(4.0).cuda()
    assert torch.cuda.is_available() and x.device == torch.device("cuda:0")
    assert (x @ x).item() == 14 and x[x > 1].cpu().numpy().tolist() == [2, 3]


def test_hooks_and_functions_read_the_gpu_inside_backward():
    class Clipped(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return x * 1

        @staticmethod
        def backward(ctx, grad):
            return grad / grad.max().item()

    x, seen = torch.tensor([1.0, 2.0], device="cuda", requires_grad=True), []
    x.register_hook(lambda grad: seen.append(grad.cpu().numpy().tolist()))
    Clipped.apply(x).square().sum().backward()
    assert seen == [[0.5, 1.0]] == [x.grad.tolist()]


def test_gradients_cross_between_devices():
    x = torch.tensor([1.0, 2.0], requires_grad=True)
    (x.cuda() * 3).cpu()[torch.tensor([1, 1])].cuda().sum().backward()
    assert x.grad.tolist() == [0, 6]


def test_a_copy_from_the_gpu_reaches_a_shared_array_at_the_call():
    array = np.zeros(3, np.float32)
    torch.from_numpy(array).copy_(torch.ones(3, device="cuda") * 2)
    assert array.tolist() == [2, 2, 2]


def test_a_function_that_javascript_calls_cannot_wait():
    x = torch.ones(1, device="cuda")
    with pytest.raises(RuntimeError, match="cannot wait for the GPU"):
        run_js("(read) => read()")(lambda: (x + 1).item())
    assert (x + 2).item() == 3


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_memory_comes_back_without_the_collector(device):
    gc.collect()
    before = live_bytes(device)
    for _ in range(20):
        weight = torch.ones(1000, device=device, requires_grad=True)
        weight.register_hook(torch.ones(1000, device=device).mul)
        weight.exp().sum().item()
        del weight
    gc.collect()
    assert live_bytes(device) == before


def test_a_finalizer_in_a_cycle_can_still_use_its_tensors():
    seen = []

    class Owner:
        def __del__(self):
            torch.zeros(1)
            seen.append((self.tensor + 1).tolist())

    owner = Owner()
    owner.tensor, owner.itself = torch.tensor([4]), owner
    del owner
    gc.collect()
    assert seen == [[5]]


def test_a_handle_that_comes_back_before_it_is_freed_stays_valid():
    x = torch.ones(2, requires_grad=True)
    x.sum().backward()
    for _ in range(3):
        grad = x.grad
        assert x.grad is grad and (grad + 1).tolist() == [2, 2]
        del grad


def test_an_array_is_released_with_its_last_tensor():
    array = np.ones(3)
    seen, tensor = weakref.ref(array), torch.from_numpy(array)[1:]
    del array
    assert tensor.tolist() == [1, 1] and seen() is not None
    del tensor
    torch.zeros(1)
    assert seen() is None


def test_a_long_chain_of_functions_is_freed_by_the_next_call():
    class Same(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.input = x
            return x * 1

    x = torch.ones(1, requires_grad=True) * 1
    seen = weakref.ref(x)
    for _ in range(3000):
        x = Same.apply(x)
    assert seen() is not None
    del x
    torch.zeros(1)
    assert seen() is None


@pytest.mark.parametrize("seed", range(10))
def test_shared_memory_acts_as_one_under_random_writes_from_both_sides(seed):
    random = np.random.default_rng(seed)
    model = random.integers(0, 99, (400, 300)).astype(np.int32)
    tensor = torch.from_numpy(model.copy()) if seed % 2 else torch.tensor(model) + 0
    windows = []
    for step in range(40):
        first = int(random.integers(0, 390))
        rows = slice(first, first + 10), slice(None, None, int(random.integers(1, 4)))
        picked = random.permutation(400)[:5]
        match random.integers(6):
            case 0:
                windows.append((rows, tensor[rows].numpy()))
            case 1 if windows:
                rows, array = windows[random.integers(len(windows))]
                array += step
                model[rows] += step
            case 2:
                tensor[rows] *= -1
                model[rows] *= -1
            case 3:
                tensor.index_add_(0, torch.tensor(picked).long(), tensor.new_ones(5, 300))
                model[picked] += 1
            case 4:
                windows = windows[2:]
                array = None
        assert tensor[picked].tolist() == model[picked].tolist()
        for rows, array in windows:
            assert_array_equal(array, model[rows])
    assert torch.equal(tensor.t().cuda().cpu(), torch.tensor(model.T))


def test_a_batch_from_a_large_shared_array_does_not_copy_all_of_it():
    counter = run_js("""(() => {
        const set = Uint8Array.prototype.set;
        const counter = { bytes: 0, stop() { delete Uint8Array.prototype.set; } };
        Uint8Array.prototype.set = function (source) {
            counter.bytes += source.length;
            return set.apply(this, arguments);
        };
        return counter;
    })()""")
    try:
        data = torch.from_numpy(np.ones((10_000, 100), np.float32))
        total = data[torch.tensor([5, 9_000])].sum() + data[7].sum() + data[9].numpy().sum()
        assert total.item() == 400
    finally:
        counter.stop()
    assert 0 < counter.bytes < 10_000


def test_large_lists_cross_both_ways():
    numbers = [[row * 2**40 - column for column in range(300)] for row in range(0, 10_000, 500)]
    assert torch.tensor(numbers).tolist() == numbers
    assert torch.tensor([0.5] * 5000, device="cuda").tolist() == [0.5] * 5000


def test_a_loader_with_workers_runs_without_them():
    loader = torch.utils.data.DataLoader(range(4), batch_size=2, num_workers=2)
    with pytest.warns(UserWarning, match="num_workers"):
        assert [batch.tolist() for batch in loader] == [[0, 1], [2, 3]]


def test_checkpoints_and_functions_are_saved(tmp_path):
    state = {"weight": torch.arange(3.0, device="cuda")}
    for name in ("model.pt", "model.safetensors"):
        torch.save(state, tmp_path / name)
        assert torch.load(tmp_path / name)["weight"].tolist() == [0, 1, 2]
    assert pickle.loads(pickle.dumps(torch.relu)) is torch.relu


def test_exhausted_memory_is_an_error_that_passes():
    kept = []
    with pytest.raises(torch.OutOfMemoryError):
        for _ in range(9):
            kept.append(torch.empty(2**27))
            kept[-1][0].item()
    kept.clear()
    assert torch.ones(3).sum().item() == 3


def test_a_checkpoint_holds_values_and_no_handles(tmp_path):
    saved = {"plain": torch.ones(2, device="cuda"), "weight": torch.nn.Parameter(torch.ones(2))}
    saved["weight"].note = "kept"
    torch.save(saved, tmp_path / "saved.pt")
    assert b"_wire_number" not in (tmp_path / "saved.pt").read_bytes()
    for tensor in saved.values():
        tensor.data.zero_()
    loaded = torch.load(tmp_path / "saved.pt")
    assert [tensor.tolist() for tensor in loaded.values()] == [[1, 1], [1, 1]]
    assert loaded["weight"].note == "kept"
