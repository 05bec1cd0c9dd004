"""What a job of one rank shows: the order of events in backward, and the checks of arguments."""

import gc

import pytest

import rushlight as rl
from rushlight import distributed as dist
from rushlight.nn.parallel import DistributedDataParallel


@pytest.fixture(autouse=True)
def world():
    dist.init_process_group("gloo", rank=0, world_size=1)
    yield
    dist.destroy_process_group()


def test_a_bucket_starts_before_backward_reaches_the_layers_below():
    layers, events = [rl.nn.Linear(4, 4, bias=False) for _ in range(3)], []
    model = DistributedDataParallel(rl.nn.Sequential(*layers), bucket_cap_mb=1e-6)

    def note(_, bucket):
        events.append([layer.weight.grad is not None for layer in layers])
        (future := rl.futures.Future()).set_result(bucket.buffer() * 0 + bucket.index())
        return future

    model.register_comm_hook(None, note)
    model(rl.ones(4)).sum().backward()
    assert events == [[False, False, True], [False, True, True], [True, True, True]]
    assert [layer.weight.grad.unique().tolist() for layer in layers] == [[2], [1], [0]]


def test_a_steady_step_plans_nothing(device):
    model = DistributedDataParallel(rl.nn.Linear(8, 8).to(device))
    optimizer, x = rl.optim.Adam(model.parameters()), rl.ones(8, device=device)
    for _ in range(4):
        with rl.profiler.counters() as seen:
            optimizer.zero_grad()
            model(x).square().sum().backward()
            optimizer.step()
    assert (seen.plans, seen.compiles) == (0, 0)


def test_a_dropped_wrapper_leaves_its_module_alone():
    layer = rl.nn.Linear(2, 1)
    DistributedDataParallel(layer)(rl.ones(2))
    gc.collect()
    layer(rl.ones(2)).backward()
    assert layer.weight.grad.untyped_storage().nbytes() == 8


def test_strided_tensors_are_written_in_place():
    target = rl.zeros(2, 3)
    dist.all_gather([target.T], rl.arange(6.0).view(3, 2))
    assert target.tolist() == [[0, 2, 4], [1, 3, 5]]


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: dist.all_gather([], rl.ones(2)), "expected 1 tensors"),
        (lambda: dist.all_gather([rl.ones(2).int()], rl.ones(2)), "both torch.float32 and"),
        (lambda: dist.all_gather_into_tensor(rl.ones(3), rl.ones(2)), "expected 2 elements"),
        (lambda: dist.all_to_all([rl.ones(3)], [rl.ones(2)]), "sizes do not match"),
        (lambda: dist.all_reduce(rl.ones(2), dist.ReduceOp.BOR), "not defined for"),
        (lambda: dist.broadcast(rl.ones(2), 1), "rank 1 is not part of"),
        (lambda: dist.send(rl.ones(2), 0), "with itself"),
        (lambda: dist.new_group([0, 0]), "not distinct"),
        (lambda: dist.new_group(backend="ucc"), "no backend"),
        (lambda: dist.init_process_group(), "twice"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()
