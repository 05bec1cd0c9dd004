"""Grad modes, hooks, custom functions, forward mode and function transforms, against calculus."""

import gc
import threading
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rushlight as rl
from rushlight.autograd import Function, forward_ad, functional
from rushlight.autograd.function import once_differentiable

POINT = np.array([0.5, -1.0, 2.0])


def leaf():
    return rl.tensor(POINT, requires_grad=True)


class Cube(Function):
    @staticmethod
    def forward(ctx, x, scale):
        ctx.save_for_backward(x)
        ctx.save_for_forward(x)
        ctx.scale = scale
        return scale * x**3

    @staticmethod
    def backward(ctx, grad):
        return grad * 3 * ctx.scale * ctx.saved_tensors[0] ** 2, None

    @staticmethod
    def jvp(ctx, tangent, _):
        return tangent * 3 * ctx.scale * ctx.saved_tensors[0] ** 2


class Exp(Function):
    @staticmethod
    def forward(x, label="exp"):
        return x.exp(), label

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(output[0])

    @staticmethod
    def backward(ctx, grad, _):
        return grad * ctx.saved_tensors[0], None


def test_modes_as_blocks_and_decorators():
    @rl.no_grad
    def bare():
        return rl.is_grad_enabled()

    @rl.no_grad()
    def steps():
        yield rl.is_grad_enabled()
        yield rl.is_grad_enabled()

    assert (
        not bare() and [(inner, rl.is_grad_enabled()) for inner in steps()] == [(False, True)] * 2
    )
    with rl.set_grad_enabled(False):
        with rl.enable_grad():
            assert (leaf() * 2).requires_grad
        assert not (leaf() * 2).requires_grad
    with rl.inference_mode():
        assert rl.ones(1).is_inference() and not rl.is_grad_enabled()
    assert rl.is_grad_enabled()


def test_grad_mode_belongs_to_a_thread():
    seen = []
    with rl.no_grad():
        thread = threading.Thread(target=lambda: seen.append(rl.is_grad_enabled()))
        thread.start()
        thread.join()
    assert seen == [True]


def test_hooks_run_in_order_and_can_be_removed():
    x, done = leaf(), []
    x.register_hook(lambda grad: grad + 1)
    x.register_hook(lambda grad: grad * 100).remove()
    x.register_hook(lambda grad: grad * 2)
    x.register_post_accumulate_grad_hook(lambda tensor: done.append(tensor is x))
    x.sum().backward()
    assert x.grad.tolist() == [4, 4, 4] and done == [True]


def test_an_error_in_a_hook_propagates_and_restores_the_mode():
    x = leaf()
    x.register_hook(lambda grad: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        x.sum().backward()
    assert rl.is_grad_enabled()


def test_a_hook_that_holds_its_own_leaf_is_collected():
    def make():
        x = leaf()
        x.register_hook(lambda grad: grad * x)
        x.sum().backward()
        return weakref.ref(x)

    seen = make()
    gc.collect()
    assert seen() is None


def test_a_hook_outlives_its_object_while_the_graph_does():
    def make(calls):
        x = leaf()
        x.register_hook(lambda grad: calls.append(x.tolist()))
        return (x + 1).sum()

    calls = []
    total = make(calls)
    gc.collect()
    total.backward()
    assert calls == [POINT.tolist()]


def test_nodes():
    x = leaf()
    y = x * 2
    assert y.grad_fn is y.grad_fn and type(y.grad_fn).__name__ == y.grad_fn.name() == "MulBackward0"
    assert y.grad_fn.next_functions[0][0].variable is x and x.grad_fn is None
    y.grad_fn.register_prehook(lambda grads: (grads[0] * 5,))
    y.sum().backward()
    assert x.grad.tolist() == [10, 10, 10]


def test_grad_of_unused_inputs():
    x, unused = leaf(), leaf()
    with pytest.raises(RuntimeError):
        rl.autograd.grad(x.sum(), unused)
    assert rl.autograd.grad(x.sum(), [x, unused], allow_unused=True)[1] is None
    assert rl.autograd.grad(x.sum(), unused, materialize_grads=True)[0].tolist() == [0, 0, 0]
    assert x.grad is None


def test_functions_in_both_styles_have_second_derivatives():
    x = leaf()
    y, label = Exp.apply(x)
    (slope,) = rl.autograd.grad((Cube.apply(x, 2) + y).sum(), x, create_graph=True)
    slope.sum().backward()
    assert label == "exp" and y.grad_fn.name() == "ExpBackward"
    assert_allclose(slope.detach(), 6 * POINT**2 + np.exp(POINT))
    assert_allclose(x.grad, 12 * POINT + np.exp(POINT))


def test_function_context_is_freed_with_its_graph():
    marker = np.ones(())[...]
    seen = weakref.ref(marker)
    y = Cube.apply(leaf(), 1)
    y.grad_fn.register_hook(lambda *_, held=marker: None)
    del marker, y
    assert seen() is None


def test_a_long_chain_of_functions_is_freed_without_recursion():
    class Same(Function):
        forward = staticmethod(lambda ctx, x: (setattr(ctx, "held", x), x.clone())[1])

    y = first = leaf() * 1
    seen = weakref.ref(first)
    for _ in range(5000):
        y = Same.apply(y)
    del y, first
    assert seen() is None


def test_function_that_writes_in_place():
    class Double(Function):
        @staticmethod
        def forward(ctx, x):
            ctx.mark_dirty(x)
            return x.mul_(2)

        backward = staticmethod(lambda ctx, grad: grad * 2)

    x = leaf()
    y = x + 0
    assert Double.apply(y) is y
    y.sum().backward()
    assert x.grad.tolist() == [2, 2, 2]


def test_function_mistakes():
    class TooFew(Cube):
        backward = staticmethod(lambda ctx, grad: grad)

    class Once(Cube):
        backward = staticmethod(once_differentiable(Cube.backward))

    with pytest.raises(RuntimeError, match="incorrect number"):
        TooFew.apply(leaf(), 1).sum().backward()
    x = leaf()
    (slope,) = rl.autograd.grad(Once.apply(x, 1).square().sum(), x, create_graph=True)
    with pytest.raises(RuntimeError, match="twice"):
        slope.sum().backward()


def test_forward_mode_through_a_function():
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(rl.tensor(POINT), rl.ones(3, dtype=rl.float64))
        tangent = forward_ad.unpack_dual(Cube.apply(dual, 2).sin()).tangent
    assert_allclose(tangent, np.cos(2 * POINT**3) * 6 * POINT**2)


def energy(x):
    return (x**3).sum() + x[0] * x[1]


GRADIENT = 3 * POINT**2 + [POINT[1], POINT[0], 0]
HESSIAN = np.diag(6 * POINT) + [[0, 1, 0], [1, 0, 0], [0, 0, 0]]


@pytest.mark.parametrize("outer", ["jacfwd", "jacrev"])
@pytest.mark.parametrize("inner", ["jacfwd", "jacrev", "grad"])
def test_transforms_nest(outer, inner):
    first = getattr(rl.func, inner)(energy)
    assert_allclose(first(rl.tensor(POINT)), GRADIENT)
    assert_allclose(getattr(rl.func, outer)(first)(rl.tensor(POINT)), HESSIAN)


def test_transforms_take_nests_and_reach_captured_tensors():
    weight, x = leaf(), rl.tensor(POINT)
    grads, value = rl.func.grad_and_value(lambda p: (p["a"] * p["b"] * weight).sum())(
        {"a": x, "b": x}
    )
    grads["a"].sum().backward()
    assert_allclose(weight.grad, POINT)
    assert_allclose(value.item(), (POINT**3).sum())


@pytest.mark.parametrize("mode", [rl.no_grad, rl.inference_mode])
def test_transforms_ignore_the_outer_mode(mode):
    with mode():
        assert_allclose(rl.func.grad(energy)(rl.tensor(POINT)), GRADIENT)


def test_functional_products():
    x, v = rl.tensor(POINT), rl.tensor([1.0, 2.0, 3.0], dtype=rl.float64)
    assert_allclose(functional.hvp(energy, x, v)[1], HESSIAN @ v.numpy())
    assert_allclose(functional.vhp(energy, x, v)[1], v.numpy() @ HESSIAN)
    assert_allclose(functional.hessian(energy, x), HESSIAN)
    assert_allclose(functional.jvp(energy, x, v)[1], GRADIENT @ v.numpy())
    assert_allclose(functional.vjp(energy, x)[1], GRADIENT)
    assert_allclose(functional.jacobian(rl.mul, (x, v))[1], np.diag(POINT))


def test_functional_call_restores_the_module():
    layer = rl.nn.Linear(2, 1, bias=False)
    original = layer.weight
    assert (
        rl.func.functional_call(layer, {"weight": rl.ones(1, 2)}, rl.tensor([2.0, 3.0])).item() == 5
    )
    assert layer.weight is original


def test_gradcheck_tells_right_from_wrong():
    class Wrong(Cube):
        backward = staticmethod(lambda ctx, grad: (grad, None))

    assert rl.autograd.gradcheck(Cube.apply, (leaf(), 2))
    assert rl.autograd.gradgradcheck(Cube.apply, (leaf(), 2))
    assert not rl.autograd.gradcheck(Wrong.apply, (leaf(), 2), raise_exception=False)
