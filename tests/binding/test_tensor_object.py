"""A tensor as a Python object: identity, lifetime, conversion, copying."""

import copy
import gc
import operator
import pickle
import weakref

import numpy as np
import pytest

import rushlight as rl


class Tagged(rl.Tensor):
    pass


def test_one_object_for_each_tensor():
    x = rl.ones(2, requires_grad=True)
    x.sum().backward()
    assert x.grad is x.grad
    assert x.contiguous() is x.to("cpu") is x.float() is x
    assert x.view(2)._base is x
    assert len({x, x, x.detach()}) == 2


def test_attributes_weak_references_and_cycles():
    x = rl.ones(2)
    x.me = x
    seen = weakref.ref(x)
    assert not hasattr(x, "jax")
    del x
    gc.collect()
    assert seen() is None


def test_a_dying_object_is_not_handed_out_again():
    x = rl.ones(2, requires_grad=True)
    x.sum().backward()
    grad, found = x.grad, []
    watch = weakref.ref(grad, lambda _: found.append(x.grad))
    del grad
    assert watch() is None and found[0] is x.grad and found[0].tolist() == [1, 1]


def test_subclass_shares_data():
    data = rl.zeros(2)
    tagged = rl.Tensor._make_subclass(Tagged, data, True)
    data += 1
    assert type(tagged) is Tagged and tagged.is_leaf and tagged.requires_grad
    assert tagged.tolist() == [1, 1]


def test_as_subclass_keeps_the_graph():
    x = rl.ones(2, requires_grad=True)
    tagged = x.as_subclass(Tagged)
    tagged.sum().backward()
    assert type(tagged) is Tagged and x.grad.tolist() == [1, 1]


def test_set_to_part_of_a_storage():
    base = rl.arange(6.0)
    part = rl.empty(0).set_(base.untyped_storage(), 1, (2, 2))
    assert part.apply_(lambda number: -number).tolist() == [[-1, -2], [-3, -4]]
    assert base.tolist() == [0, -1, -2, -3, -4, 5]


def test_data_can_be_replaced():
    x = rl.ones(2, requires_grad=True)
    x.data = rl.zeros(3, dtype=rl.float64)
    (x * 2).sum().backward()
    assert (x.shape, x.grad.dtype, x.grad.tolist()) == ((3,), rl.float64, [2, 2, 2])


def test_size():
    shape = rl.zeros(2, 3, 4).shape
    assert repr(shape) == "torch.Size([2, 3, 4])" and shape.numel() == 24
    assert all(type(made) is rl.Size for made in (shape[1:], shape + (1,), shape * 2))
    assert pickle.loads(pickle.dumps(shape)) == shape and hash(shape) == hash((2, 3, 4))
    assert rl.zeros(2, 3).size(-1) == 3
    with pytest.raises(IndexError):
        rl.zeros(2).size(1)


def test_python_numbers_from_tensors():
    assert [type(rl.tensor(v).item()) for v in (True, 1, 1.0, 1j)] == [bool, int, float, complex]
    assert (int(rl.tensor([2.7])), float(rl.tensor(2)), bool(rl.tensor([0]))) == (2, 2.0, False)
    assert "abc"[rl.tensor(1)] == "b" and f"{rl.tensor(1.256):.2f}" == "1.26"
    assert rl.tensor(2**64 - 1, dtype=rl.uint64).item() == 2**64 - 1
    assert rl.zeros(2, 0).tolist() == [[], []]
    assert [row.tolist() for row in rl.eye(2)] == [[1, 0], [0, 1]] and 1 in rl.eye(2)


@pytest.mark.parametrize(
    "action, error",
    [
        (lambda: len(rl.tensor(1)), TypeError),
        (lambda: iter(rl.tensor(1)), TypeError),
        (lambda: bool(rl.ones(2)), RuntimeError),
        (lambda: rl.ones(2).item(), RuntimeError),
        (lambda: float(rl.ones(2)), ValueError),
        (lambda: operator.index(rl.tensor(1.0)), TypeError),
        (lambda: rl.tensor([[1, 2], [3]]), ValueError),
        (lambda: rl.tensor([[1], 2]), TypeError),
        (lambda: rl.tensor([1, [2]]), TypeError),
        (lambda: rl.tensor("a"), TypeError),
        (lambda: rl.tensor(None), RuntimeError),
        (lambda: rl.tensor([rl.ones(2)]), ValueError),
        (lambda: rl.tensor(300, dtype=rl.uint8), RuntimeError),
        (lambda: rl.tensor([1], requires_grad=True), RuntimeError),
        (lambda: object.__new__(rl.Tensor), TypeError),
    ],
)
def test_mistakes_raise_pytorchs_class(action, error):
    with pytest.raises(error):
        action()


@pytest.mark.parametrize(
    "data, dtype",
    [
        ([], rl.float32),
        ([True, False], rl.bool),
        ([True, 2], rl.int64),
        ([[1, 2.5]], rl.float32),
        ([1, 2j], rl.complex64),
        (range(3), rl.int64),
        (np.float64(2), rl.float64),
        ([np.int16(1), np.int16(2)], rl.int16),
        ([np.ones(2), np.zeros(2)], rl.float64),
        (np.ones((2, 0), np.float16), rl.float16),
    ],
)
def test_dtype_is_inferred(data, dtype):
    made = rl.tensor(data)
    assert made.dtype is dtype and made.tolist() == np.array(data).tolist()


def test_default_dtype():
    rl.set_default_dtype(rl.float64)
    try:
        assert rl.tensor([1.0]).dtype == rl.ones(1).dtype == rl.Tensor(1).dtype == rl.float64
    finally:
        rl.set_default_dtype(rl.float32)


def test_typed_constructors():
    assert rl.LongTensor([[1, 2]]).dtype is rl.int64 and rl.FloatTensor(2, 3).shape == (2, 3)
    assert rl.Tensor([1, 2]).dtype is rl.float32 and rl.Tensor().shape == (0,)
    assert isinstance(rl.ones(1), rl.FloatTensor) and not isinstance(rl.ones(1), rl.LongTensor)
    assert rl.ones(1).type() == "torch.FloatTensor"
    for target in (rl.int32, rl.IntTensor, "torch.IntTensor"):
        assert rl.ones(1).type(target).dtype is rl.int32
    assert rl.ones(1).double().new_tensor([1]).dtype is rl.float64


@pytest.mark.parametrize("name", ["float16", "float32", "float64", "int8", "uint8", "int64"])
def test_limits_agree_with_numpy(name):
    is_float = "float" in name
    ours, theirs = ((m.finfo if is_float else m.iinfo)(getattr(m, name)) for m in (rl, np))
    for field in ("min", "max", "bits", *(("eps", "tiny") if is_float else ())):
        assert getattr(ours, field) == getattr(theirs, field)


def test_pickle_keeps_values_strides_and_attributes(device):
    x = rl.arange(24.0, device=device).view(2, 3, 4).permute(2, 0, 1).requires_grad_()
    x.note = "kept"
    y = pickle.loads(pickle.dumps(x))
    assert (y.tolist(), y.stride(), y.device) == (x.tolist(), x.stride(), x.device)
    assert y.requires_grad and y.note == "kept"
    for constant in (rl.bfloat16, rl.strided, rl.channels_last, rl.device("cuda:1")):
        assert pickle.loads(pickle.dumps(constant)) == constant


def test_deep_copies_share_among_themselves_only(device):
    base = rl.zeros(4, device=device)
    whole, part = copy.deepcopy([base, base[2:]])
    part += 1
    assert (whole.tolist(), base.tolist()) == ([0, 0, 1, 1], [0, 0, 0, 0])
    with pytest.raises(RuntimeError):
        copy.deepcopy(rl.ones(1, requires_grad=True) * 2)


def test_generators_repeat_and_resume():
    generator = rl.Generator().manual_seed(3)
    first, state = rl.rand(4, generator=generator), generator.get_state()
    twin = copy.deepcopy(generator)
    second = rl.rand(4, generator=generator)
    assert generator.initial_seed() == 3 and not rl.equal(first, second)
    assert rl.equal(rl.rand(4, generator=twin), second)
    assert rl.equal(rl.rand(4, generator=rl.Generator().set_state(state)), second)
    rl.manual_seed(3)
    assert rl.equal(rl.rand(4), first)
