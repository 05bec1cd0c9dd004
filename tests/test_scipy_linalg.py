"""`rushlight.scipy.linalg` against SciPy, mpmath and finite differences."""

import mpmath
import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose
from test_linalg import adjoint, assert_orthonormal, assert_rounding, hard_matrices, random

import rushlight as rl
import rushlight.numpy as rnp
from rushlight.scipy import linalg

DTYPES = ["float64", "complex128"]


def host(result):
    if isinstance(result, tuple):
        return [host(part) for part in result]
    assert isinstance(result, rnp.ndarray)
    return np.asarray(result)


def assert_same(name, *arguments, **options):
    found = host(getattr(linalg, name)(*arguments, **options))
    expected = getattr(scipy.linalg, name)(*arguments, **options)
    pairs = zip(found, expected, strict=True) if isinstance(found, list) else [(found, expected)]
    for actual, wanted in pairs:
        assert_allclose(actual, wanted, rtol=1e-9, atol=1e-10)


def assert_quasi_triangular(t):
    below = np.diagonal(t, -1, -2, -1) != 0
    assert not np.tril(t, -1 if np.iscomplexobj(t) else -2).any()
    assert not (below[:, 1:] & below[:, :-1]).any()


@pytest.mark.parametrize("dtype", [*DTYPES, "float32"])
@pytest.mark.parametrize("size", [2, 5, 24])
def test_schur_forms_rebuild_hard_matrices(size, dtype):
    a = hard_matrices(size, size, dtype)
    real = host(linalg.schur(a))
    assert real[0].dtype == dtype
    for t, z in (real, host(linalg.rsf2csf(*real)), host(linalg.schur(a, "complex"))):
        assert_quasi_triangular(t)
        assert_rounding(z @ t @ adjoint(z) - a, a)
        assert_orthonormal(z, a)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("sort", ["lhp", "rhp", "iuc", "ouc", lambda x, y=0: abs(x + 1j * y) > 2])
def test_sorted_schur_forms_lead_with_scipys_subspace(sort, dtype):
    for a in random(8, 12, 12, dtype=dtype):
        t, z, count = linalg.schur(a, sort=sort)
        t, z = host((t, z))
        _, wanted, wanted_count = scipy.linalg.schur(a, sort=sort)
        assert count == wanted_count
        assert_quasi_triangular(t[None])
        assert_allclose(z @ t @ adjoint(z), a, atol=1e-12)
        spans = [x[:, :count] @ adjoint(x[:, :count]) for x in (z, wanted)]
        assert_allclose(*spans, atol=1e-10)


@pytest.mark.parametrize("dtype", [*DTYPES, "float32"])
def test_sorted_schur_forms_rebuild_hard_matrices(dtype):
    a = hard_matrices(9, 9, dtype)
    t, z, _ = host(linalg.schur(a, sort="lhp"))
    assert_quasi_triangular(t)
    assert_rounding(z @ t @ adjoint(z) - a, a)
    assert_orthonormal(z, a)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(7, 4), (4, 7), (40, 40), (0, 3)])
def test_pivoted_qr_is_scipys(shape, dtype):
    for mode in ("full", "economic", "r"):
        assert_same("qr", random(*shape, dtype=dtype), mode=mode, pivoting=True)


def test_pivoted_qr_reveals_the_rank():
    a = random(9, 3) @ random(3, 7, seed=1)
    (packed, _), r, order = host(linalg.qr(a, mode="raw", pivoting=True))
    assert (abs(np.diag(r)) > 1e-12).tolist() == [True] * 3 + [False] * 4
    assert_allclose(r.T @ r, a[:, order].T @ a[:, order], atol=1e-12)
    assert packed.shape == a.shape


def test_real_blocks_are_standard_and_split_as_in_scipy():
    a = random(7, 7)
    t, z = host(linalg.schur(a))
    blocks = np.flatnonzero(np.diag(t, -1))
    assert len(blocks) == (np.linalg.eigvals(a).imag > 0).sum() > 0
    assert all(t[k, k] == t[k + 1, k + 1] and t[k, k + 1] * t[k + 1, k] < 0 for k in blocks)
    assert_same("rsf2csf", t, z)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shift", [1, 3, 7])
def test_qz_rebuilds_pairs_of_hard_matrices(dtype, shift):
    a = hard_matrices(9, 9, dtype)
    b = np.roll(a, shift, 0)
    s, t, q, z = host(linalg.qz(a, b))
    assert_quasi_triangular(s)
    assert not np.tril(t, -1).any()
    assert_rounding(q @ s @ adjoint(z) - a, a)
    assert_rounding(q @ t @ adjoint(z) - b, b)
    assert_orthonormal(np.concatenate([q, z]), np.concatenate([a, b]))


@pytest.mark.parametrize("dtype", DTYPES)
def test_generalized_eigenvalues_are_scipys(dtype):
    a, b = random(2, 6, 6, dtype=dtype)
    w, left, right = host(linalg.eig(a, b, left=True))
    assert np.abs(w[:, None] - scipy.linalg.eigvals(a, b)).min(0).max() < 1e-11
    assert_allclose(a @ right, b @ right * w, atol=1e-11)
    assert_allclose(adjoint(a) @ left, adjoint(b) @ left * w.conj(), atol=1e-11)
    assert_allclose(np.linalg.norm([left, right], axis=1), 1)


def test_singular_pairs_have_infinite_or_undefined_eigenvalues():
    w = host(linalg.eigvals(np.diag([1.0, 2.0, 0.0]), np.diag([2.0, 0.0, 0.0])))
    assert w[0] == 0.5 and np.isinf(w[1]) and np.isnan(w[2])


def test_real_eigenvalues_have_real_vectors():
    a, b = random(2, 4, 4)
    a, b = a + a.T, b @ b.T
    w, v = host(linalg.eig(a, b))
    assert v.dtype == "float64"
    assert_allclose(a @ v, b @ v * w, atol=1e-10)


@pytest.mark.parametrize("dtype", DTYPES)
def test_matrix_functions_are_scipys(dtype):
    for a in (random(6, 6, dtype=dtype), random(5, 5, dtype=dtype) + 4 * np.eye(5)):
        for name in ("expm", "logm", "sqrtm", "signm"):
            assert_same(name, a)
        for power in (0.3, -1.5, 2):
            assert_same("fractional_matrix_power", a, power)
        assert_same("funm", a, np.cos)


def test_roots_are_real_unless_an_eigenvalue_is_negative():
    turn, mirror = np.array([[0.0, -1.0], [1.0, 0.0]]), np.diag([4.0, -9.0])
    assert linalg.sqrtm(turn).dtype == linalg.logm(turn).dtype == np.float64
    assert_allclose(host(linalg.sqrtm(mirror)), np.diag([2, 3j]))


def test_functions_of_a_defective_matrix_are_mpmaths():
    a = np.array([[2.0, 1e3, 0.0], [0.0, 2.0, 1e3], [0.0, 0.0, 2.0]])
    with mpmath.workdps(40):
        for name in ("expm", "logm", "sqrtm"):
            expected = np.array(getattr(mpmath, name)(mpmath.matrix(a)).tolist(), dtype=complex)
            assert_allclose(host(getattr(linalg, name)(a)), expected, rtol=1e-12, atol=1e-20)
    with pytest.warns(linalg.LinAlgWarning, match="eigenvalues are close"):
        linalg.funm(a, np.exp)


@pytest.mark.filterwarnings("ignore")
def test_functions_of_singular_matrices():
    a = np.diag([4.0, 0.0, -1.0])
    for name in ("sqrtm", "logm", "signm"):
        assert_same(name, a)
    assert_same("fractional_matrix_power", a, 0.5)
    with pytest.warns(linalg.LinAlgWarning, match="no root"):
        linalg.sqrtm(np.eye(2, k=1))


@pytest.mark.parametrize("dtype", DTYPES)
def test_other_routines_are_scipys(dtype):
    a, b, tall = random(4, 4, dtype=dtype), random(4, 2, seed=1), random(5, 3, dtype=dtype)
    positive = a @ adjoint(a) + np.eye(4)
    for side in ("left", "right"):
        assert_same("polar", tall, side)
        assert_same("polar", tall.T, side)
    for bands in ((1, 2), (3, 0), (0, 3)):
        assert_same("solve_banded", bands, random(4, 9, dtype=dtype), random(9, 2))
    assert_same("solve_banded", (2, 2), random(5, 2, dtype=dtype), random(2))
    assert_same("khatri_rao", tall, a[:, :3])
    for structure in (None, "sym", "upper triangular", "tridiagonal"):
        assert_same("solve", a, b, assume_a=structure)
    for trans in range(3):
        assert_same("solve_triangular", a, b[:, 0], trans, lower=True)
        assert_same("lu_solve", scipy.linalg.lu_factor(a), b, trans)
    for name in ("lu", "lu_factor", "qr", "svdvals", "pinv"):
        assert_same(name, tall)
    for name in ("inv", "det", "cholesky"):
        assert_same(name, positive)
    assert_same("lu", a, p_indices=True)
    assert_same("qr", tall, mode="r")
    assert_same("pinv", tall, atol=1.0, rtol=0.2, return_rank=True)
    assert_same("cho_solve", scipy.linalg.cho_factor(positive), b)
    assert_same("eigvalsh", a + adjoint(a), positive, subset_by_index=(1, 2))
    for kind in (2, 3):
        pairs = (m.eigh(a + adjoint(a), positive, type=kind) for m in (linalg, scipy.linalg))
        for found, wanted in zip(*pairs, strict=True):
            assert_allclose(abs(np.asarray(found)), abs(wanted), rtol=1e-9)
    w, v = host(linalg.eigh(a + adjoint(a), positive, lower=False))
    assert_allclose((a + adjoint(a)) @ v, positive @ v * w, atol=1e-12)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    "function",
    [
        linalg.sqrtm,
        linalg.logm,
        lambda a: linalg.signm(a - 3 * np.eye(3)),
        lambda a: linalg.fractional_matrix_power(a, 1.3),
        lambda a: linalg.qr(a, pivoting=True)[1],
        lambda a: linalg.solve_banded((0, 1), a[:2], a),
    ],
)
def test_derivatives_agree_with_finite_differences(function, dtype):
    def on_tensor(a):
        return rl.as_tensor(function(rnp.asarray(a)))

    a = rl.tensor(random(3, 3, dtype=dtype, seed=2) + 3 * np.eye(3), requires_grad=True)
    assert rl.autograd.gradcheck(on_tensor, a, check_forward_ad=True, fast_mode=True)
    assert rl.autograd.gradgradcheck(on_tensor, a, fast_mode=True)


def test_a_gpu_array_stays_there():
    a = random(3, 3, dtype="float32") + 3 * np.eye(3, dtype="float32")
    root = rl.as_tensor(linalg.sqrtm(rnp.asarray(rl.tensor(a, device="webgpu"))))
    assert root.device.type == "webgpu"
    assert_allclose((root @ root).cpu().numpy(), a, atol=1e-5)


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="infs or NaNs"):
        linalg.logm([[np.nan]])
    with pytest.raises(linalg.LinAlgError, match="infs or NaNs"):
        linalg.schur([[np.inf]], check_finite=False)
    with pytest.raises(ValueError, match="square"):
        linalg.sqrtm(np.ones((2, 3)))
    with pytest.raises(linalg.LinAlgError, match="singular"):
        linalg.solve_banded((0, 0), np.zeros((1, 2)), np.ones(2))
    with pytest.raises(ValueError, match="do not make"):
        linalg.solve_banded((1, 1), np.ones((2, 2)), np.ones(2))
    with pytest.raises(ValueError, match="sort"):
        linalg.schur(np.eye(2), sort="left")
    for name in ("expm", "logm", "sqrtm", "signm", "inv"):
        assert getattr(linalg, name)(np.zeros((0, 0))).shape == (0, 0)
