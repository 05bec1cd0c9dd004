"""Tensor subclasses, `__torch_function__` and its modes."""

import copy
import threading

import pytest

import rushlight as rl


class Plain(rl.Tensor):
    pass


class Child(Plain):
    pass


class Stranger(rl.Tensor):
    pass


class Recorder(rl.overrides.TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.names = []

    def __torch_function__(self, func, types, args=(), kwargs=None):
        self.names.append(func.__name__)
        return func(*args, **(kwargs or {}))


class Diagonal:
    """No tensor, but takes part in two functions."""

    @classmethod
    def __torch_function__(cls, func, types, args=(), kwargs=None):
        return (func, types, len(args), kwargs) if func in (rl.mean, rl.cat) else NotImplemented


def test_results_keep_the_subclass(device):
    t = rl.arange(4.0, device=device)
    x = t.as_subclass(Plain)
    results = [x + 1, 2 - x, t * x, -x, x > 1, x[1:], t[x.long()], x.view(2, 2).T, x.data]
    results += [rl.cat([t, x]), rl.add(t, other=x), x.max(0).values, x.split(2)[1], next(iter(x))]
    results += [rl.nn.functional.relu(x), copy.deepcopy(x), rl.einsum("i->", x)]
    assert [type(result) for result in results] == [Plain] * len(results)
    assert (2 - x).tolist() == [2, 1, 0, -1]
    assert (x.shape, x.dtype, x == "text") == ((4,), rl.float32, False)
    assert repr(x.cpu()) == "Plain([0., 1., 2., 3.])"


def test_in_place_operations_give_back_the_same_object():
    x = same = rl.zeros(2).as_subclass(Plain)
    x += 1
    x[0] = 5
    assert x.mul_(2) is same
    assert same.tolist() == [10, 2]


def test_the_most_derived_class_wins_and_strangers_are_refused():
    plain, child, stranger = (rl.ones(1).as_subclass(kind) for kind in (Plain, Child, Stranger))
    assert type(plain + child) is type(child + plain) is Child
    with pytest.raises(TypeError, match="__torch_function__"):
        rl.add(plain, stranger)


def test_gradients_flow_through_a_subclass_and_it_can_be_a_parameter():
    layer = rl.nn.Linear(2, 1, bias=False)
    layer.weight = rl.nn.Parameter(rl.ones(1, 2).as_subclass(Plain))
    assert type(layer.weight) is Plain and isinstance(layer.weight, rl.nn.Parameter)
    layer(rl.tensor([2.0, 3.0])).sum().backward()
    assert [p.grad.tolist() for p in layer.parameters()] == [[[2, 3]]]
    assert type(rl.nn.Parameter(rl.ones(1)) * 2) is rl.Tensor


def test_a_class_that_is_no_tensor_takes_calls():
    assert rl.mean(Diagonal(), dim=0) == (rl.mean, (Diagonal,), 1, {"dim": 0})
    assert rl.cat([rl.ones(1), Diagonal()])[0] is rl.cat
    with pytest.raises(TypeError, match="__torch_function__"):
        rl.sum(Diagonal())


def test_overrides_can_be_turned_off():
    x = rl.ones(1).as_subclass(Plain)
    assert rl.overrides.has_torch_function((x,))
    assert not rl.overrides.has_torch_function((rl.ones(1), rl.nn.Parameter(rl.ones(1)), 2))
    with rl._C.DisableTorchFunctionSubclass():
        assert type(x + 1) is rl.Tensor
    assert type(x + 1) is Plain


def test_modes_nest_and_see_only_their_thread():
    with Recorder() as outer, Recorder() as inner:
        (rl.ones(2) * 3)[0].item()
        thread = threading.Thread(target=rl.zeros, args=(1,))
        thread.start()
        thread.join()
    rl.ones(1)
    assert outer.names == inner.names == ["ones", "mul", "__getitem__", "item"]
