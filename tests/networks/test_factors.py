"""Factorisations across groups of indices, against NumPy, SciPy and finite differences."""

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose

import rushlight as rl
from rushlight import networks as tn

i, j, k = tn.Index(2, "i"), tn.Index(3, "j"), tn.Index(4, "k")
both_fields = pytest.mark.parametrize("unit", [0, 1j], ids=["real", "complex"])


def normal(*shape, unit=0):
    real, imaginary = np.random.default_rng(sum(shape)).standard_normal((2, *shape))
    return real + unit * imaginary


def labelled(matrix):
    """A matrix with labels, and its rows."""
    inds = [tn.Index(size) for size in matrix.shape]
    return tn.ITensor(matrix, inds), inds[:1]


def assert_close(x, inds, expected, atol=1e-12):
    actual = x.permute(inds).tensor.detach().resolve_conj().cpu().numpy()
    assert_allclose(actual, np.reshape(expected, actual.shape), rtol=0, atol=atol)


def test_truncation_keeps_the_largest_values(device):
    values = normal(2, 3, 4).astype(np.float32)
    u, s, vh = np.linalg.svd(values.transpose(2, 0, 1).reshape(8, 3), full_matrices=False)
    split = tn.svd(tn.ITensor(rl.tensor(values, device=device), [i, j, k]), [k, i], maxdim=2)
    assert (split.u.inds[:2], split.v.inds[1:], split.kept) == ((k, i), (j,), 2)
    assert split.truncation_error == pytest.approx(s[2] ** 2, rel=1e-4)
    assert_close(split.s, split.s.inds, np.diag(s[:2]), 1e-5)
    assert_close(tn.contract(*split[:3]), [k, i, j], u[:, :2] * s[:2] @ vh[:2], 1e-5)


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({}, 4),
        ({"cutoff": 1}, 3),
        ({"cutoff": 1, "maxdim": 2}, 2),
        ({"cutoff": 9}, 1),
        ({"cutoff": 0, "cutoff_mode": "rel"}, 3),
        ({"cutoff": 0.23, "cutoff_mode": "rel"}, 2),
        ({"cutoff": 0.24, "cutoff_mode": "rel"}, 1),
    ],
)
def test_cutoffs(options, kept):
    split = tn.svd(*labelled(np.diag([1.0, 4.0, 0.0, 2.0])), **options)
    assert (split.kept, split.truncation_error) == (kept, sum([16, 4, 1, 0][kept:]))


@both_fields
@pytest.mark.parametrize("shape", [(5, 3), (3, 5)])
def test_the_gradient_of_a_truncation_agrees_with_finite_differences(shape, unit):
    def truncated(matrix):
        return tn.contract(*tn.svd(*labelled(matrix), maxdim=2)[:3]).tensor

    assert rl.autograd.gradcheck(truncated, rl.tensor(normal(*shape, unit=unit)).requires_grad_())


@pytest.mark.parametrize("spectrum", [[2, 2, 1], [3, 0, 0], [0, 0, 0], [2, 2 + 1e-12, 1e-12]])
def test_degenerate_singular_values_drop_out_of_the_gradient(spectrum):
    basis, other = np.linalg.qr(normal(5, 3))[0], np.linalg.qr(normal(3, 3))[0]
    matrix = rl.tensor(basis * spectrum @ other, requires_grad=True)
    factors = [x.tensor for x in tn.svd(*labelled(matrix))[:3]]
    du, ds, dv = normal(5, 3) + 1, normal(3), normal(3, 3) + 1
    (gradient,) = rl.autograd.grad(factors, matrix, [rl.tensor(x) for x in (du, np.diag(ds), dv.T)])

    u, s, vh = (x.detach().numpy() for x in factors)
    s = np.diag(s)

    def inverse(x):
        return np.divide(1, x, out=np.zeros_like(x), where=np.abs(x) > 1e-10 * (s[0] or 1))

    a, b = u.T @ du - du.T @ u, vh @ dv - dv.T @ vh.T
    inner = ((a + b) * inverse(s - s[:, None]) + (a - b) * inverse(s + s[:, None])) / 2
    expected = (u @ (inner + np.diag(ds)) + (du - u @ u.T @ du) * inverse(s)) @ vh
    assert_allclose(gradient, expected, atol=1e-9, equal_nan=False)


@pytest.mark.parametrize("ishermitian", [True, False])
def test_equal_eigenvalues_drop_out_of_the_gradient(ishermitian):
    matrix = rl.tensor(np.diag([1.0, 1.0, 3.0]), requires_grad=True)
    values, vectors = tn.eigen(*labelled(matrix), ishermitian=ishermitian)
    top = vectors.tensor[:, values.tensor.real.argmax()]
    ((top[0] * top[2].conj()).real + vectors.tensor[:2].abs().square().sum()).backward()
    # To first order, the top vector gains `matrix[0, 2] / (3 - 1)` along the first axis.
    expected = np.outer([1, 0, 0], [0, 0, 0.5])
    assert_allclose(
        matrix.grad, (expected + expected.T) / 2 if ishermitian else expected, atol=1e-14
    )


@both_fields
@pytest.mark.parametrize("ishermitian", [True, False])
def test_eigenvectors_pair_primed_indices_in_any_order(ishermitian, unit):
    matrix = normal(6, 6, unit=unit)
    matrix = matrix + matrix.conj().T if ishermitian else matrix
    x = tn.ITensor(matrix.reshape(2, 3, 2, 3), [i, j, i.prime(), j.prime()])
    shuffled = x.permute(j.prime(), i, i.prime(), j)
    values, vectors = tn.eigen(shuffled, [i, j], ishermitian=ishermitian)
    columns = vectors.tensor.reshape(6, 6).numpy()
    assert vectors.inds == (i, j, *values.inds)
    assert_allclose(matrix @ columns, columns * values.tensor.numpy(), atol=1e-12)
    assert_allclose(np.linalg.norm(columns, axis=0), 1)


@pytest.mark.parametrize("dtype", [rl.float32, rl.float64, rl.complex64])
@pytest.mark.parametrize(
    "matrix", [[[1, 1], [0, 1]], np.eye(3, k=1), 2 * np.eye(4) + np.eye(4, k=-1)]
)
def test_defective_matrices_are_refused(matrix, dtype, device):
    with pytest.raises(rl.linalg.LinAlgError, match="defective.*Use svd"):
        tn.eigen(*labelled(rl.tensor(matrix, dtype=dtype, device=device)), ishermitian=False)


@both_fields
def test_triangular_factors(unit):
    values = normal(2, 3, 4, unit=unit)
    x, matrix = tn.ITensor(values, [i, j, k]), values.transpose(1, 0, 2).reshape(6, 4)
    q, r = tn.qr(x, [j, i])
    assert_close(tn.contract(q, r), x.inds, values)
    assert_close(tn.contract(q.conj(), x), r.inds, np.triu(r.tensor))
    for factor, expected in zip(tn.lu(x, [j, i]), scipy.linalg.lu(matrix), strict=True):
        assert_close(factor, factor.inds, expected)
    assert_close(tn.contract(*tn.lu(x, [j, i])), x.inds, values)
    lower = tn.cholesky(tn.contract(x.conj(), x.prime(k)), [k])
    assert_close(lower, lower.inds, np.linalg.cholesky(matrix.conj().T @ matrix))


@both_fields
def test_solve_and_pinv(unit):
    n = tn.Index(6, "n")
    matrix, right = normal(6, 6, unit=unit), normal(3, 4, 2)
    x = tn.solve(tn.ITensor(matrix.reshape(2, 3, 6), [i, j, n]), tn.ITensor(right, [j, k, i]))
    assert x.inds == (n, k)
    assert_close(x, x.inds, np.linalg.solve(matrix, right.transpose(2, 0, 1).reshape(6, 4)), 1e-10)
    singular = matrix[:, :2] @ matrix[:2, :4]
    inverse = tn.pinv(tn.ITensor(singular.reshape(2, 3, 4), [i, j, k]), [i, j])
    assert inverse.inds == (k, i, j)
    assert_close(inverse, inverse.inds, np.linalg.pinv(singular, 1e-10), 1e-10)


def test_random_tensors_repeat_and_follow_their_distribution(device):
    many = tn.Index(4000)
    first, again, other = (
        tn.random_itensor([many], seed=n, device=device).tensor for n in (1, 1, 2)
    )
    assert first.equal(again) and not first.equal(other) and 0 <= first.min() < first.max() < 1
    assert tn.random_itensor([many], "normal", seed=0).tensor.std().item() == pytest.approx(1, 0.05)
    for inds in ([i, k], [k, i]):
        q = tn.random_itensor(inds, "orthogonal", seed=0, device=device)
        assert_close(tn.contract(q, q.prime(i)), [i, i.prime()], np.eye(2), 1e-6)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize(
    "factorise", [tn.svd, tn.pinv, tn.eigen, lambda *x: tn.eigen(*x, ishermitian=True), tn.cholesky]
)
def test_values_that_are_not_finite_are_refused(factorise, bad, device):
    matrix = rl.tensor([[2, bad, 0], [bad, 2, 0], [0, 0, 1]], device=device)
    with pytest.raises(RuntimeError):
        factorise(*labelled(matrix))


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda x: tn.svd(x, []), ValueError, "some of"),
        (lambda x: tn.qr(x, [i, j]), ValueError, "but not all"),
        (lambda x: tn.lu(x, [k]), ValueError, "k is not in"),
        (lambda x: tn.svd(x, [i], maxdim=0), ValueError, "maxdim"),
        (lambda x: tn.svd(x, [i], cutoff=np.nan), ValueError, "cutoff"),
        (lambda x: tn.svd(x, [i], cutoff_mode="other"), ValueError, "abs or rel"),
        (lambda x: tn.eigen(x, [i]), ValueError, "2 by 3"),
        (lambda x: tn.cholesky(-x * x.prime(j), [j]), RuntimeError, "positive"),
        (lambda x: tn.solve(x * x.prime(j), x), RuntimeError, "singular"),
        (lambda x: tn.random_itensor([i], "orthogonal"), ValueError, "2 indices"),
    ],
)
def test_mistakes_are_named(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake(tn.ITensor(rl.ones(2, 3), [i, j]))
