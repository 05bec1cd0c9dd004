"""The parts of `torch` around the mathematics: operators, trees, the hub and processes."""

import collections
import hashlib
import struct
import sys
import typing

import pytest

import rushlight as rl
from rushlight.utils import _pytree as pytree
from rushlight.utils.flop_counter import FlopCounterMode


def test_a_custom_operator_has_its_own_derivative_and_shape_rule():
    @rl.library.custom_op("tests::weighted", mutates_args=())
    def weighted(parts: list[rl.Tensor], weight: float = 2.0) -> rl.Tensor:
        return rl.from_numpy(sum(part.numpy() for part in parts) * weight)

    x, y = (rl.ones(2, requires_grad=True) for _ in range(2))
    with pytest.raises(RuntimeError, match="no autograd formula"):
        weighted([x, y]).sum().backward()
    rl.library.register_fake("tests::weighted", lambda parts, weight=2.0: rl.empty_like(parts[0]))
    weighted.register_autograd(
        lambda ctx, grad: ([grad * ctx.weight, -grad], None),
        setup_context=lambda ctx, inputs, output: setattr(ctx, "weight", inputs[1]),
    )
    result = rl.ops.tests.weighted.default([x, y])
    result.sum().backward()
    assert (result.tolist(), x.grad.tolist(), y.grad.tolist()) == ([4, 4], [2, 2], [-1, -1])
    assert weighted([rl.empty(5, device="meta")]).shape == (5,)


def test_a_library_defines_an_operator():
    library = rl.library.Library("defined", "DEF")
    library.define("double(Tensor x) -> Tensor")
    library.impl("double", lambda x: x * 2, "CompositeImplicitAutograd")
    x = rl.ones(1, requires_grad=True)
    assert rl.autograd.grad(rl.ops.defined.double(x), x)[0].item() == 2
    assert not hasattr(rl.ops.defined, "triple")


def test_trees_are_taken_apart_and_rebuilt():
    class Box:
        def __init__(self, content):
            self.content = content

    pytree.register_pytree_node(Box, lambda box: ([box.content], None), lambda xs, _: Box(*xs))
    pair = collections.namedtuple("Pair", "a b")
    tree = {"z": [1, (2, None)], "a": pair(3, collections.OrderedDict(k=4))}
    leaves, spec = pytree.tree_flatten(tree)
    assert leaves == [1, 2, None, 3, 4] and pytree.tree_unflatten(leaves, spec) == tree
    paths = [pytree.keystr(path) for path, _ in pytree.tree_flatten_with_path(tree)[0]]
    assert paths[-2:] == ["['a'].a", "['a'].b['k']"]
    assert pytree.tree_map_only(int, lambda n: -n, Box([1, "x"])).content == [-1, "x"]
    assert pytree.tree_map(pow, {"a": 2, "b": 3}, {"b": 2, "a": 3}) == {"a": 8, "b": 9}
    with pytest.raises(ValueError):
        pytree.tree_map(pow, [1, 2], [1])


def test_foreach_operations_take_lists_and_numbers(device):
    xs = [rl.ones(2, device=device), rl.full((1,), 2.0, device=device)]
    rl._foreach_add_(xs, rl._foreach_mul(xs, [2, 3]), alpha=0.5)
    rl._foreach_addcmul_(xs, xs, xs, [1, -1])
    rl._foreach_maximum_(xs, -10)
    assert [x.tolist() for x in xs] == [[6, 6], [-10]]
    assert [norm.item() for norm in rl._foreach_norm(xs, 1)] == [12, 10]
    with pytest.raises(RuntimeError):
        rl._foreach_add(xs, xs[:1])


def test_custom_fwd_casts_inputs_and_custom_bwd_restores_autocast():
    seen = []

    def function(cast_inputs):
        class Product(rl.autograd.Function):
            @staticmethod
            @rl.amp.custom_fwd(device_type="cpu", cast_inputs=cast_inputs)
            def forward(ctx, x):
                return x @ x

            @staticmethod
            @rl.amp.custom_bwd(device_type="cpu")
            def backward(ctx, grad):
                seen.append(rl.is_autocast_enabled("cpu"))
                return grad

        return Product.apply

    x = rl.ones(2, 2, dtype=rl.bfloat16, requires_grad=True)
    for cast_inputs in (rl.float32, None):
        with rl.autocast("cpu"):
            y = function(cast_inputs)(x)
        y.sum().backward()
        seen.append(y.dtype)
    assert seen == [False, rl.float32, True, rl.bfloat16]


def test_scripted_traced_and_parallel_modules_compute_the_same():
    layer = rl.nn.Linear(2, 2)
    parallel = rl.nn.DataParallel(layer)  # This moves it to a GPU, if there is one.
    x = rl.ones(1, 2, device=layer.weight.device)
    for wrapped in (rl.jit.script(layer), rl.jit.trace(layer, x), parallel):
        assert rl.equal(wrapped(x), layer(x))
    assert list(parallel.state_dict()) == ["module.weight", "module.bias"]
    assert rl.jit.isinstance({"a": [x, None]}, dict[str, list[typing.Optional[rl.Tensor]]])  # noqa: UP045
    assert not rl.jit.isinstance([x, 1], list[rl.Tensor])


def test_the_hub_checks_and_caches_a_download(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "home"))
    source = tmp_path / "weights-00000000.pth"
    rl.save({"w": rl.ones(2)}, source)
    with pytest.raises(RuntimeError, match="invalid hash"):
        rl.hub.load_state_dict_from_url(source.as_uri(), check_hash=True)
    assert not list((tmp_path / "home/hub/checkpoints").iterdir())
    digest = hashlib.sha256(source.read_bytes()).hexdigest()
    source = source.rename(tmp_path / f"weights-{digest[:8]}.pth")
    for _ in range(2):
        loaded = rl.hub.load_state_dict_from_url(source.as_uri(), check_hash=True)
        assert loaded["w"].tolist() == [1, 1]
        source.unlink(missing_ok=True)


def test_the_hub_builds_from_a_local_folder(tmp_path):
    (tmp_path / "hubconf.py").write_text("def twice(n):\n    return 2 * n\n")
    assert rl.hub.load(str(tmp_path), "twice", 4, source="local") == 8


def add_index(index, shared):
    shared[index] += index + 1


def fail(index):
    raise KeyError("from the child")


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_children_write_to_a_shared_tensor(method):
    shared = rl.zeros(4).view(2, 2).share_memory_()
    rl.multiprocessing.start_processes(add_index, (shared,), 2, start_method=method)
    assert shared.is_shared() and shared.tolist() == [[1, 1], [2, 2]]


def test_a_childs_error_reaches_the_parent():
    with pytest.raises(rl.multiprocessing.ProcessRaisedException, match="from the child"):
        rl.multiprocessing.start_processes(fail, start_method="fork")
    with pytest.raises(rl.multiprocessing.ProcessExitedException, match="exit code 3"):
        rl.multiprocessing.start_processes(lambda _: sys.exit(3), start_method="fork")


def test_sharing_never_parts_a_tensor_from_its_views():
    layer = rl.nn.Linear(2, 2).share_memory()
    assert all(parameter.is_shared() for parameter in layer.parameters())
    whole = rl.zeros(4)
    with pytest.raises(NotImplementedError, match="other tensors use this memory"):
        whole.detach().share_memory_()


def test_ranks_split_a_dataset_between_them():
    def parts(**options):
        return [list(rl.utils.data.DistributedSampler(range(5), 2, r, **options)) for r in (0, 1)]

    assert parts(shuffle=False) == [[0, 2, 4], [1, 3, 0]]
    assert parts(shuffle=False, drop_last=True) == [[0, 2], [1, 3]]
    assert set(sum(parts(seed=3), [])) == set(range(5))


def test_typed_storages_show_a_tensors_elements():
    x = rl.arange(4)
    x.storage()[1] = 7
    assert (x.tolist(), len(x.storage()), x.storage().data_ptr()) == ([0, 7, 2, 3], 4, x.data_ptr())
    assert rl.ByteTensor(rl.ByteStorage.from_buffer(b"ab")).tolist() == [97, 98]
    assert rl.ShortStorage.from_buffer(b"\x01\x02", "big").tolist() == [258]
    assert rl.tensor([]).set_(rl.FloatStorage([1, 2, 3]), 1, (2,), (1,)).tolist() == [2, 3]


def test_flops_are_counted_by_module_forward_and_backward():
    model = rl.nn.Sequential(rl.nn.Conv2d(2, 3, 3), rl.nn.Flatten(), rl.nn.Linear(12, 5))
    convolution, product = 2 * 12 * 18, 2 * 12 * 5
    with FlopCounterMode(display=False) as counter:
        loss = model(rl.ones(1, 2, 4, 4)).sum()
        assert sum(counter.get_flop_counts()["Sequential.2"].values()) == product
        loss.backward()
    assert counter.get_total_flops() == 2 * convolution + 3 * product


def test_weights_at_odd_offsets_of_a_mapped_file_are_read_and_fuse(tmp_path):
    path, content = tmp_path / "weights", b"odd" + struct.pack("<2f", 1, 2)
    path.write_bytes(content)
    mapped = rl.UntypedStorage.from_file(str(path), shared=False, nbytes=11)
    weight = rl.asarray(mapped[3:11], dtype=rl.uint8).view(rl.float32)
    with rl.profiler.counters() as seen:
        total = (weight * 2 + weight).sum().item()
    assert (total, seen.kernels) == (9, 1)
    assert weight.zero_().tolist() == [0, 0] and path.read_bytes() == content
