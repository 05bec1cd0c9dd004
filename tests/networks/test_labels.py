"""Indices, labelled tensors, and their contraction and extremes."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rushlight as rl
from rushlight import networks as tn

i, j, k, m = tn.Index(2, "i"), tn.Index(3, "j"), tn.Index(4, "k"), tn.Index(3, "m")


def ones(*inds):
    return tn.ITensor(rl.ones([index.dim for index in inds]), inds)


def test_only_identity_and_primes_decide_a_match():
    assert i != tn.Index(2, "i") and i != tn.prime(i)
    assert i == tn.addtags(i, "Site") == tn.noprime(tn.prime(i, 5)) == i.prime(2).prime(-2)
    assert len({i, i.addtags("a"), i.prime(), pickle.loads(pickle.dumps(i))}) == 2
    with pytest.raises(AttributeError):
        i.dim = 3


def test_tags_form_a_set():
    tagged = tn.Index(2, tags="Site, n=1").addtags(["Spin", "Site"])
    assert (tagged.name, tagged.tags) == (None, {"Site", "n=1", "Spin"})
    assert tn.hastags(tagged, "Spin,Site") and not tn.removetags(tagged, "Site").hastags("Site")


def test_relabelling_keeps_the_tensor():
    x = ones(i, j)
    assert tn.prime(x).inds == (i.prime(), j.prime()) and x.prime(j).inds == (i, j.prime())
    assert x.prime().noprime(i.prime()).inds == (i, j.prime())
    assert [index.hastags("t") for index in x.addtags("t", [j]).inds] == [False, True]
    assert tn.inds(tn.replaceind(x, j, m)) == (i, m) and x.replaceind(j, m).tensor is x.tensor
    assert ones(j, m).replaceind([j, m], [m, j]).inds == (m, j)
    assert (tn.findind(x, j), x.findind(j.prime())) == (1, None)
    assert tn.permute(x, [j, i]).shape == x.permute(j, i).shape == (3, 2)


def test_contraction_orders_results_and_gradients_by_label(device):
    rng = np.random.default_rng(0)
    left, right = (rng.standard_normal(shape, np.float32) for shape in [(3, 2, 3), (3, 4, 3)])
    a = tn.ITensor(rl.tensor(left, device=device, requires_grad=True), [j, i, m])
    b = tn.ITensor(rl.tensor(right, device=device, requires_grad=True), [m, k, j])
    c, expected = tn.contract(a, b), np.einsum("jim,mkj->ik", left, right)
    c.tensor.square().sum().backward()
    assert (c.inds, tn.contract(b, a).inds, b.grad.inds) == ((i, k), (k, i), (m, k, j))
    assert_allclose(c.tensor.detach().cpu(), expected, atol=1e-5)
    assert_allclose(a.grad.tensor.cpu(), np.einsum("ik,mkj->jim", 2 * expected, right), atol=1e-4)
    assert_allclose(b.grad.tensor.cpu(), np.einsum("ik,jim->mkj", 2 * expected, left), atol=1e-4)


@pytest.mark.parametrize("algorithm", ["auto", "exact", "greedy"])
def test_a_ring_with_more_indices_than_letters(algorithm):
    bonds = [tn.Index(3) for _ in range(20 if algorithm == "exact" else 70)]
    rng = np.random.default_rng(1)
    matrices = rng.standard_normal((len(bonds), 3, 3)) + 1j
    ring = [tn.ITensor(x, [bonds[n - 1], bonds[n]]) for n, x in enumerate(matrices)]
    rng.shuffle(ring)
    expected = np.trace(np.linalg.multi_dot(matrices))
    assert tn.contract(ring, algorithm=algorithm).item() == pytest.approx(expected, rel=1e-10)


def test_arithmetic_matches_axes_by_label():
    values = np.arange(9.0).reshape(3, 3)
    a, b = tn.ITensor(values, [j, m]), tn.ITensor(values * 1j, [m, j])
    assert_array_equal((np.float64(2) * a - b / 4 + -a).tensor, values - values.T * 0.25j)
    assert (a * b).item() == 1j * np.trace(values @ values)
    assert (ones(i) * ones(j)).inds == (i, j)
    assert_array_equal(tn.kron(a, b).tensor, np.kron(values, values * 1j))


@pytest.mark.parametrize("dims", [None, (2, 0), (1,), (-1, 1)])
@pytest.mark.parametrize(
    ("reduce", "key"),
    [(tn.max, np.positive), (tn.min, np.negative), (lambda x, d: tn.norm(x, np.inf, d), np.abs)],
)
def test_the_first_of_a_tie_takes_the_whole_gradient(reduce, key, dims):
    values = np.random.default_rng(2).choice([-2.0, 1.0, 2.0], (2, 3, 4))
    axes = sorted(d % 3 for d in dims or range(3))
    moved = np.moveaxis(key(values), axes, range(-len(axes), 0))
    lines = moved.reshape(*moved.shape[: -len(axes)], -1)
    winners = np.eye(lines.shape[-1])[lines.argmax(-1)].reshape(moved.shape)
    expected = np.moveaxis(winners, range(-len(axes), 0), axes)

    x = rl.tensor(values, requires_grad=True)
    plain, labelled = reduce(x, dims), reduce(tn.ITensor(x, [i, j, k]), dims)
    assert_array_equal(key(plain.detach().numpy()), lines.max(-1))
    assert labelled.inds == tuple(index for d, index in enumerate([i, j, k]) if d not in axes)
    for result in (plain, labelled.tensor):
        signs = np.sign(values) if key is np.abs else 1
        assert_array_equal(rl.autograd.grad(result.sum(), x)[0], expected * signs)


def test_other_norms_and_kept_axes():
    x = rl.tensor([[3.0, -4.0], [0.0, 12.0]])
    assert (tn.norm(x).item(), tn.norm(x, 1, 0).tolist()) == (13, [3, 16])
    assert tn.max(x, 1, keepdim=True).tolist() == [[3], [12]]


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: tn.Index(0), ValueError, "must be positive"),
        (lambda: i.prime(-1), ValueError, "prime level -1"),
        (lambda: tn.ITensor(rl.ones(2, 3), [i]), ValueError, "needs 2 indices"),
        (lambda: tn.ITensor(rl.ones(2, 3), [i, k]), ValueError, "k has size 4"),
        (lambda: tn.ITensor(rl.ones(2), ["i"]), TypeError, "expected an Index"),
        (lambda: ones(i, i), ValueError, "i appears twice"),
        (lambda: ones(i, i.prime()).noprime(), ValueError, "i appears twice"),
        (lambda: ones(i, j).permute(i, k), ValueError, "k is not in"),
        (lambda: ones(i, j).permute(i), ValueError, "j is missing"),
        (lambda: ones(i).replaceind(i, j), ValueError, "i has size 2, but j has 3"),
        (lambda: ones(j) + ones(m), ValueError, "j is not in"),
        (lambda: ones(i) * rl.ones(2), TypeError, "scaled by a number"),
        (lambda: tn.contract(), ValueError, "at least one"),
        (lambda: tn.contract(ones(i), rl.ones(2)), TypeError, "no labels"),
        (lambda: tn.contract(ones(j), ones(m)), ValueError, "no shared index"),
        (lambda: tn.contract(ones(i), ones(i), ones(i)), ValueError, "more than two"),
        (lambda: tn.contract(ones(i, j), ones(j, k), max_size=7), ValueError, "within 7"),
        (lambda: tn.contract(ones(i), algorithm="best"), ValueError, "exact or greedy"),
        (lambda: tn.kron(ones(i), ones(i, j)), ValueError, "differ in rank"),
        (lambda: tn.max(rl.ones(2, 2), (0, -2)), ValueError, "repeats"),
        (lambda: tn.max(rl.ones(2, 0)), IndexError, "max"),
    ],
)
def test_mistakes_are_named(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()
