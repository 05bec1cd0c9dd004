"""Factorisations of hard matrices, their derivatives, and where they run."""

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose

import rushlight as rl
from rushlight import linalg


def random(*shape, dtype="float64", seed=0):
    parts = np.random.default_rng(seed).normal(size=(2, *shape))
    return (parts[0] + 1j * parts[1] if "complex" in dtype else parts[0]).astype(dtype)


def adjoint(x):
    return x.conj().swapaxes(-1, -2)


def hard_matrices(rows, columns, dtype):
    """A stack of singular, clustered, graded, defective, huge and tiny matrices."""
    size, dense = min(rows, columns), random(rows, columns, dtype=dtype)
    u, _, vh = np.linalg.svd(dense, full_matrices=False)
    spectra = [np.logspace(0, -25, size), np.arange(size) // 2 % 2, np.ones(size)]
    eye = np.eye(rows, columns)
    plain = [dense, 0 * eye, 1 + 0 * eye, eye + np.eye(rows, columns, 1), np.roll(eye, 1, 0)]
    sparse = [np.round(random(rows, columns, seed=seed) * 0.21) for seed in range(6)]
    extreme = [dense * 1e30, dense * 1e-30]
    return np.stack([*plain, *sparse, *extreme, *((u * s) @ vh for s in spectra)]).astype(dtype)


def arrays(*tensors):
    return [x.detach().cpu().resolve_conj().numpy().astype(complex) for x in tensors]


def assert_rounding(error, a, relative=True):
    """An error of a few roundings for each row, against the norm of each matrix of `a` or 1."""
    norms = np.linalg.norm(a.astype(complex), 2, axis=(-2, -1)) if relative else 1
    worst = np.abs(error).reshape(len(a), -1).max(-1)
    assert (worst <= 8 * (max(a.shape[-2:]) + 4) * np.finfo(a.dtype).eps * norms).all(), worst


def assert_orthonormal(q, a):
    assert_rounding(adjoint(q) @ q - np.eye(q.shape[-1]), a, relative=False)


# On a GPU these reach a lone thread, a small and a large workgroup, and scratch memory.
SIZES = [
    ("cpu", 130, 130, "float64"), ("cpu", 40, 40, "complex64"), ("cpu", 150, 70, "complex128"),
    ("cpu", 3, 3, "float32"), ("cpu", 9, 40, "float32"), ("cpu", 1, 1, "complex128"),
    ("webgpu", 3, 3, "float32"), ("webgpu", 7, 12, "complex64"), ("webgpu", 25, 25, "float64"),
    ("webgpu", 33, 33, "complex128"),
]  # fmt: skip


@pytest.mark.parametrize(("device", "rows", "columns", "dtype"), SIZES)
def test_factors_of_hard_matrices_rebuild_them_without_a_fallback(device, rows, columns, dtype):
    a, size = hard_matrices(rows, columns, dtype), min(rows, columns)
    x = rl.tensor(a, device=device)
    with rl.profiler.counters() as seen:
        u, s, vh = arrays(*linalg.svd(x))
        q, r = arrays(*linalg.qr(x, "complete"))
        p, lower, upper = arrays(*linalg.lu(x))
    assert seen.fallbacks == 0
    assert_rounding((u[..., :size] * s[:, None]) @ vh[:, :size] - a, a)
    assert_rounding(s - np.linalg.svd(a.astype(complex), compute_uv=False), a)
    assert_rounding(q @ r - a, a)
    assert_rounding(p @ lower @ upper - a, a)
    for basis in (u, vh, q):
        assert_orthonormal(basis, a)


@pytest.mark.parametrize(("device", "size", "_", "dtype"), SIZES)
def test_hermitian_problems_are_solved_without_a_fallback(device, size, _, dtype):
    a = hard_matrices(size, size, dtype)
    a = a + adjoint(a)
    dense = random(2, size, size, dtype=dtype)
    positive = dense @ adjoint(dense) / size + np.eye(size, dtype=dtype)
    with rl.profiler.counters() as seen:
        w, v = arrays(*linalg.eigh(rl.tensor(np.tril(a), device=device)))
        x = rl.tensor(positive, device=device)
        factor, inverse = arrays(linalg.cholesky(x), linalg.inv(x))
    assert seen.fallbacks == 0
    assert_rounding(a @ v - v * w[:, None], a)
    assert_rounding(w - np.linalg.eigvalsh(a.astype(complex)), a)
    assert_orthonormal(v, a)
    assert_rounding(factor @ adjoint(factor) - positive, positive)
    assert_rounding(inverse @ positive - np.eye(size), positive)


@pytest.mark.parametrize(("size", "dtype"), [(2, "float32"), (40, "float64"), (40, "complex128")])
def test_general_eigenvectors_of_hard_matrices_are_finite_and_right(size, dtype):
    a = hard_matrices(size, size, dtype)
    w, v = arrays(*linalg.eig(rl.tensor(a)))
    assert_rounding((a @ v - v * w[:, None]) / 8, a)
    assert_allclose(np.linalg.norm(v, axis=-2), 1, rtol=1e-6)


def test_balancing_keeps_the_eigenvalues_of_a_badly_scaled_matrix():
    a, weights = random(6, 6), 10.0 ** (5 * np.arange(6))
    found = linalg.eigvals(rl.tensor(a * weights / weights[:, None])).numpy()
    assert_allclose(np.sort_complex(found), np.sort_complex(np.linalg.eigvals(a)), rtol=1e-12)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_blocked_factors_are_lapacks(dtype):
    a = random(150, 140, dtype=dtype)
    packed, pivots = linalg.lu_factor(rl.tensor(a))
    expected = scipy.linalg.lu_factor(a)
    assert_allclose(packed.numpy(), expected[0], atol=1e-11)
    assert pivots.tolist() == list(expected[1] + 1)
    raw, _ = scipy.linalg.qr(a, mode="raw")
    for found, wanted in zip(rl.geqrf(rl.tensor(a)), raw, strict=True):
        assert_allclose(found.numpy(), wanted, atol=1e-11)


def test_a_large_matrix_borrows_the_cpu_visibly():
    a = random(130, 130, dtype="float32")
    with rl.profiler.counters() as seen:
        values = linalg.svdvals(rl.tensor(a, device="webgpu")).cpu().numpy()
    assert seen.fallbacks == 1
    assert_allclose(values, np.linalg.svd(a, compute_uv=False), atol=1e-4)


def test_a_batch_takes_as_many_kernels_as_one_matrix_and_no_new_compile():
    def count(batch):
        a = rl.tensor(random(batch, 4, 4, dtype="float32"), device="webgpu")
        with rl.profiler.counters() as seen:
            x = linalg.solve(a, a).cpu().numpy()
        assert_allclose(x, np.broadcast_to(np.eye(4), x.shape), atol=2e-3)
        return seen

    few, many = count(2), count(300)
    assert (many.kernels, many.compiles, many.fallbacks) == (few.kernels, 0, 0)


def test_results_do_not_depend_on_the_number_of_threads():
    a, threads, results = rl.tensor(random(300, 300)), rl.get_num_threads(), []
    try:
        for count in (1, 3):
            rl.set_num_threads(count)
            results.append(rl.stack([a.inverse(), a.geqrf()[0]]).numpy())
    finally:
        rl.set_num_threads(threads)
    assert np.array_equal(*results)


def positive(a):
    return a @ a.mH + rl.eye(a.shape[-2])


def eigenprojector(a):
    values, vectors = linalg.eig(a)
    return (vectors * values.exp()) @ vectors.inverse()


FUNCTIONS = {
    "svd": lambda a: [x.abs() for x in linalg.svd(a, full_matrices=False)],
    "qr": linalg.qr,
    "lu": lambda a: linalg.lu(a)[1:],
    "pinv": linalg.pinv,
    "polar": lambda a: linalg.polar(a if len(a) > 2 else a.mT),
    "eigh": lambda a: [x.abs() for x in linalg.eigh(positive(a[:2]))],
    "eig": lambda a: eigenprojector(a[:2, :2]),
    "cholesky": lambda a: linalg.cholesky(positive(a)).cholesky_inverse(),
    "sqrth": lambda a: linalg.matrix_sqrth(positive(a)),
    "solve": lambda a: linalg.solve(a[:2, :2], a[:2]),
    "determinants": lambda a: (a[:2, :2].det(), *a[-2:, -2:].slogdet()),
    "exp": lambda a: (3 * a[:2, :2]).matrix_exp(),
}


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize(("shape", "dtype"), [((3, 2), "complex128"), ((2, 3), "float64")])
def test_both_modes_and_orders_agree_with_finite_differences(name, shape, dtype):
    def flat(a):
        results = FUNCTIONS[name](a)
        return rl.cat([x.flatten() for x in ([results] if rl.is_tensor(results) else results)])

    a = rl.tensor(random(*shape, dtype=dtype), requires_grad=True)
    assert rl.autograd.gradcheck(flat, a, check_forward_ad=True)
    assert rl.autograd.gradgradcheck(flat, a)


def test_polar_factors_have_a_gradient_at_equal_singular_values():
    a = rl.eye(3, dtype=rl.float64, requires_grad=True)
    assert rl.autograd.gradcheck(lambda a: linalg.polar(a).U, a)


def test_a_loss_that_depends_on_a_phase_is_refused():
    a = rl.tensor(random(2, 2, dtype="complex128"), requires_grad=True)
    with pytest.raises(RuntimeError, match="phase"):
        linalg.svd(a).U.imag.sum().backward()


REFUSING = ["svd", "svdvals", "eigh", "eigvalsh", "eig", "pinv", "polar", "matrix_rank", "cholesky"]


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("size", [3, 40])
def test_non_finite_matrices_give_an_error_or_nan(device, size, bad):
    a = np.stack([np.eye(size, dtype="float32")] * 2)
    a[1, 2, 1] = bad
    x = rl.tensor(a, device=device)
    for name in REFUSING:
        with pytest.raises(linalg.LinAlgError, match="Batch element 1"):
            getattr(linalg, name)(x)
    for result in (x.det(), linalg.qr(x).R, linalg.inv_ex(x).inverse, x.matrix_exp()):
        assert result.isfinite().cpu().reshape(2, -1).all(1).tolist() == [True, False]


def test_pivots_that_name_no_row_are_an_error_or_nan():
    factors, pivots = rl.eye(2), rl.tensor([1, 7], dtype=rl.int32)
    with pytest.raises(RuntimeError, match="from 1 to 2, but one is 7"):
        linalg.lu_solve(factors, pivots, factors)
    factors, pivots = factors.to("webgpu"), pivots.to("webgpu")
    assert linalg.lu_solve(factors, pivots, factors).isnan().all()


def test_the_meta_device_gives_shapes():
    a = rl.empty(5, 4, 3, device="meta")
    results = [*linalg.svd(a), linalg.pinv(a), linalg.matrix_exp(a.mT @ a), linalg.inv(a.mT @ a)]
    assert [x.shape[1:] for x in results] == [(4, 4), (3,), (3, 3), (3, 4), (3, 3), (3, 3)]
