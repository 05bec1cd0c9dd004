"""How calls are matched to the op table, and the forms that are derived from an entry."""

import copy
import pickle

import numpy as np
import pytest

import rushlight as rl
from rushlight.nn import functional as F


def ramp(*shape):
    return rl.arange(float(np.prod(shape))).reshape(shape)


def test_sizes_may_be_loose_or_packed():
    x = ramp(6)
    for view in (x.view(2, 3), x.view((2, 3)), x.view([2, -1]), x.view(rl.Size([2, 3]))):
        assert view.shape == (2, 3)
    assert rl.zeros(2, 3).shape == rl.zeros((2, 3)).shape == rl.zeros(size=[2, 3]).shape == (2, 3)
    assert rl.zeros(4).shape == (4,)
    assert rl.zeros(()).shape == ()


def test_numpy_scalars_and_0d_tensors_count_as_numbers():
    x = ramp(2, 3)
    assert x.view(np.int64(3), rl.tensor(2)).shape == (3, 2)
    assert x.view((rl.tensor(3), 2)).shape == (3, 2)
    assert x.sum(np.int32(1)).tolist() == x.sum(rl.tensor(1)).tolist() == [3, 12]
    assert (x * np.float32(2)).dtype == (np.float64(2) * x).dtype == rl.float32
    assert rl.full((1,), rl.tensor(2.5)).tolist() == [2.5]


def test_a_tensor_prefers_the_overload_that_takes_a_tensor():
    x = rl.tensor([[0, 5], [2, 0]])
    assert rl.max(x, rl.tensor(1)).tolist() == [[1, 5], [2, 1]]
    assert rl.max(x, 1).values.tolist() == [5, 2]


def test_arrays_as_operands():
    x = ramp(3)
    assert (x == np.ones(3)).tolist() == (np.ones(3) == x).tolist() == [False, True, False]
    assert (x * np.full(3, 2.0)).tolist() == [0, 2, 4]


def test_only_functional_flags_may_be_any_truth():
    assert F.relu(rl.tensor([-1.0]), 1).tolist() == [0]
    with pytest.raises(TypeError):
        ramp(2, 2).sum(0, 1)


def test_numpy_spellings_of_keywords():
    assert ramp(2, 3).sum(axis=1, keepdims=True).tolist() == [[3], [12]]


def test_python_types_stand_for_dtypes():
    made = [rl.zeros(1, dtype=kind).dtype for kind in (bool, int, float)]
    assert made == [rl.bool, rl.int64, rl.float64]


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda x: rl.tanh([1.0]), "tanh.*'input' must be Tensor"),
        (lambda x: rl.tanh(), "tanh.*missing.*input"),
        (lambda x: x.tanh(1), "tanh.*takes 0 positional arguments but 1"),
        (lambda x: x.unsqueeze(0.5), "'dim' must be int, not float"),
        (lambda x: x.unsqueeze(0, dim=0), "multiple values.*dim"),
        (lambda x: x.unsqueeze(0, bogus=1), "unexpected keyword.*bogus"),
        (lambda x: x.max("a"), r"max\(\) got \(str\), but takes one of"),
        (lambda x: rl.cat([x, 1]), "sequence of Tensor and int"),
        (lambda x: x.reshape(2, 1.5), "float"),
        (lambda x: rl.Tensor.tanh(3), "must be Tensor"),
        (lambda x: x + "a", "unsupported operand"),
    ],
)
def test_type_errors_name_the_operation_and_the_argument(call, message):
    with pytest.raises(TypeError, match=message):
        call(ramp(2))


def test_a_list_that_holds_itself_is_refused():
    endless = []
    endless.append(endless)
    with pytest.raises(TypeError):
        rl.zeros(endless)
    with pytest.raises(ValueError):
        rl.tensor(endless)


def test_many_loose_arguments():
    assert len(rl.broadcast_tensors(*[ramp(1)] * 300)) == 300


def test_in_place_form_returns_self_and_writes_through_views():
    x = ramp(2, 2)
    row = x[0]
    assert row.exp_() is row
    np.testing.assert_allclose(x.numpy(), [[1, np.e], [2, 3]], rtol=1e-6)
    y = rl.tensor([-1.0, 2.0])
    assert F.relu(y, inplace=True) is y
    assert y.tolist() == [0, 2]


def test_out_is_resized_filled_and_returned():
    out = rl.empty(0)
    assert rl.add(ramp(3), 1, out=out) is out
    assert out.tolist() == [1, 2, 3]
    values, indices = rl.empty(0), rl.empty(0, dtype=rl.int64)
    assert rl.max(ramp(2, 2), 1, out=(values, indices)).indices is indices
    assert (values.tolist(), indices.tolist()) == ([1, 3], [1, 1])


def test_named_results():
    result = ramp(2, 2).max(1)
    assert isinstance(result, tuple) and isinstance(result, rl.return_types.max)
    assert result.values is result[0] and result.indices is result[1]
    assert repr(result).startswith("torch.return_types.max(\nvalues=tensor([1., 3.]),")
    assert pickle.loads(pickle.dumps(result)).indices.tolist() == [1, 1]


def test_functions_behave_as_built_in_ones():
    class Holder:
        activation = rl.relu

    assert Holder().activation(rl.tensor(-1.0)).item() == 0
    assert pickle.loads(pickle.dumps(rl.relu)) is copy.deepcopy(rl.relu) is rl.relu
    assert rl.relu.__name__ == "relu" and "max(x, 0)" in rl.relu.__doc__
    assert rl.sum.__call__(ramp(3), dim=0).item() == 3
    bound = ramp(3).sum
    assert bound().item() == 3


def test_operators_take_a_number_on_either_side():
    x, a = rl.tensor([1, 2, 5]), np.array([1, 2, 5])
    for text in "+ - * / // % ** & | ^ << >> < <= == != > >=".split():
        for form in (f"x {text} 3", f"3 {text} x"):
            np.testing.assert_allclose(
                eval(form).numpy(), eval(form, {"x": a}), rtol=1e-6, err_msg=form
            )
    assert (x == None) is False  # noqa: E711
    assert ((-x).tolist(), (~x).tolist(), abs(-x).tolist()) == (
        [-1, -2, -5],
        [-2, -3, -6],
        [1, 2, 5],
    )


def test_augmented_assignment_is_in_place():
    for text in "+ - * // % ** & | ^ << >>".split():
        x, a = rl.tensor([1, 2, 5]), np.array([1, 2, 5])
        for target in (x, a):
            exec(f"y {text}= 3", {"y": target})
        assert x.tolist() == a.tolist(), text


@pytest.mark.parametrize(
    "key",
    [
        1,
        np.int64(-1),
        (0, None, ..., slice(1, None, 2)),
        slice(-(10**30), 10**30),
        [1, 0, 1],
        [True, False],
        [],
        (slice(None), [2, 0]),
        (np.array([0, 1]), np.array([2, 2], dtype=np.int32)),
        (range(2), (1, 2)),
        np.arange(24).reshape(2, 3, 4) % 5 == 0,
        True,
    ],
)
def test_keys_index_as_numpy_does(key):
    x, a = ramp(2, 3, 4), np.arange(24.0).reshape(2, 3, 4)
    assert x[key].shape == a[key].shape and x[key].tolist() == a[key].tolist()
    x[key] = a[key] = -1
    assert x.tolist() == a.tolist()


@pytest.mark.parametrize("key", [1.5, 7, (0, 0), 2**70])
def test_bad_keys_raise(key):
    with pytest.raises((IndexError, ValueError, OverflowError)):
        ramp(2)[key]
