"""Sparse systems and eigenproblems, against dense answers, residuals and SciPy's reports."""

import numpy
import pytest
import scipy.linalg
import scipy.sparse
import scipy.sparse.csgraph
import scipy.sparse.linalg
from numpy.testing import assert_allclose

import rushlight as rl
from rushlight.scipy import sparse
from rushlight.scipy.sparse import csgraph, linalg

HERMITIAN = ["cg", "minres"]
GENERAL = "bicg bicgstab cgs qmr gmres lgmres adaptive_gmres jacobi sor".split()


def poisson(side, dtype=float):
    line = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return scipy.sparse.kronsum(line, line, format="csr").astype(dtype)


def scattered(rows, columns, seed=0, density=0.1, dtype=float):
    random = numpy.random.default_rng(seed)
    options = {"density": density, "rng": random, "dtype": dtype, "format": "csr"}
    return scipy.sparse.random_array((rows, columns), **options)


def system(name, dtype=float, size=40):
    A = scattered(size, size, dtype=dtype)
    A = (A + A.conj().T) / 2 if name in HERMITIAN else A
    b = numpy.random.default_rng(1).normal(size=size)
    return (A + 5 * scipy.sparse.eye_array(size)).astype(dtype).tocsr(), b.astype(dtype)


def dense(x):
    return numpy.asarray(x.toarray() if sparse.issparse(x) else x)


def residual(A, x, b):
    return numpy.linalg.norm(A @ dense(x) - b) / numpy.linalg.norm(b)


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("name", HERMITIAN + GENERAL)
def test_iterative_methods_meet_their_tolerance(name, dtype):
    A, b = system(name, dtype)
    found = getattr(linalg, name)(sparse.csr_array(A), b, rtol=1e-11)
    assert found.info == 0 and found.converged and found.steps > 0
    assert residual(A, found.x, b) <= 1e-11
    assert_allclose(found.residual_norm, residual(A, found.x, b) * numpy.linalg.norm(b), atol=1e-14)


@pytest.mark.parametrize("name", HERMITIAN + GENERAL)
def test_iterative_methods_on_each_device(name, arrays):
    A, b = system(name, numpy.float32)
    with rl.profiler.counters() as seen:
        x, info = getattr(linalg, name)(A, b)
    assert (info, x.dtype, x.device.type) == (0, numpy.float32, arrays)
    assert residual(A, x, b) <= 1.1e-5
    assert seen.fallbacks == 0 or name in ("sor", "adaptive_gmres")


@pytest.mark.parametrize("name", "cg bicg bicgstab cgs qmr gmres minres lgmres".split())
def test_running_out_of_steps_is_reported_as_in_scipy(name):
    A, b = poisson(40), numpy.random.default_rng(0).normal(size=1600)
    x, info = getattr(linalg, name)(A, b, rtol=1e-14, maxiter=2)
    theirs, their_info = getattr(scipy.sparse.linalg, name)(A, b, rtol=1e-14, maxiter=2)
    assert info == their_info == 2
    assert_allclose(x, theirs, 1e-7, 1e-9)


@pytest.mark.parametrize("name", HERMITIAN + GENERAL)
def test_odd_right_sides(name):
    solve, (A, b) = getattr(linalg, name), system(name)
    assert not dense(solve(A, 0 * b).x).any()
    for scale in (1e-200, 1e200):
        assert residual(A, solve(A, b * scale).x / scale, b) <= 1e-5
    if name == "lgmres":
        with pytest.raises(ValueError, match="finite"):
            solve(A, b * numpy.nan)
    else:
        assert solve(A, b * numpy.nan).info != 0
    with pytest.raises(ValueError, match="incompatible"):
        solve(A, b[1:])
    with pytest.raises(ValueError, match="square"):
        solve(A[1:], b)


@pytest.mark.parametrize("name", "cg bicg bicgstab cgs qmr gmres lgmres".split())
def test_a_system_with_no_solution_is_not_called_solved(name):
    A = scipy.sparse.diags_array([1.0, 2.0, 0.0, 3.0]).tocsr()
    assert getattr(linalg, name)(A, numpy.ones(4)).info != 0


def test_operators_callbacks_and_a_start():
    (A, b), seen = system("cg"), []
    ours = sparse.csr_array(A)
    own = linalg.LinearOperator(A.shape, matvec=lambda v: ours @ v, dtype=float)
    for operator in (own, scipy.sparse.linalg.aslinearoperator(A), A.toarray(), ours.to_tensor()):
        found = linalg.cg(
            operator, b, b, rtol=1e-9, M=sparse.diags(1 / A.diagonal()), callback=seen.append
        )
        assert residual(A, found.x, b) <= 1e-9
    assert len(seen) == 4 * found.steps
    combined = (2 * own + linalg.aslinearoperator(ours).H @ own) ** 2
    assert_allclose(combined @ b, numpy.linalg.matrix_power((2 * A + A.T @ A).toarray(), 2) @ b)
    norms = []
    found = linalg.gmres(A, b, callback=norms.append, callback_type="pr_norm")
    assert_allclose(numpy.array(norms) * numpy.linalg.norm(b), found.history[1:])


def test_preconditioners_save_steps():
    A, b = poisson(40), numpy.ones(1600)

    def steps(M, method=linalg.cg):
        found = method(A, b, rtol=1e-8, M=M)
        assert residual(A, found.x, b) <= 1e-8
        return found.steps

    assert steps(None) > 1.8 * steps(linalg.ichol(A)) > 3 * steps(linalg.ichol(A, drop_tol=1e-3))
    by_level = [steps(linalg.spilu(A, level=k), linalg.bicgstab) for k in (0, 1, 3)]
    assert steps(None, linalg.bicgstab) > by_level[0] > by_level[1] > by_level[2]
    assert steps(linalg.spilu(A), linalg.gmres) < 15


def test_factors_with_no_fill_match_the_matrix_at_its_entries():
    A, mask = poisson(7), poisson(7).toarray() != 0
    root, factors = dense(linalg.ichol(A).L), linalg.spilu(A, level=0, permc_spec="NATURAL")
    assert_allclose((root @ root.T)[mask], A.toarray()[mask], atol=1e-14)
    assert_allclose(dense(factors.L @ factors.U)[mask], A.toarray()[mask], atol=1e-14)
    assert not root[~mask].any()


def test_multigrid_needs_hardly_more_steps_on_a_finer_grid():
    steps = []
    for side in (20, 80, 320):
        A, b = poisson(side), numpy.ones(side**2)
        found = linalg.cg(A, b, rtol=1e-8, M=linalg.amg(A))
        assert residual(A, found.x, b) <= 1e-8
        steps.append(found.steps)
    assert steps[2] <= steps[0] + 3 <= 13


def test_a_multigrid_cycle_stays_on_its_device(arrays):
    A, b = sparse.csr_array(poisson(16, numpy.float32)), numpy.ones(256, numpy.float32)
    cycle = linalg.amg(A)
    with rl.profiler.counters() as seen:
        found = linalg.cg(A, b, M=cycle)
    assert found.converged and found.steps < 8 and seen.fallbacks == 0


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("ordering", [None, "NATURAL", "COLAMD", "MMD_AT_PLUS_A"])
@pytest.mark.parametrize("seed", range(4))
def test_lu(seed, ordering, dtype):
    size, random = 30 + 40 * seed, numpy.random.default_rng(seed)
    # The large entries are off the diagonal in half of these, so rows must change places.
    places = random.permutation(size) if seed % 2 else numpy.arange(size)
    A = scattered(size, size, seed, 0.05, dtype)
    A = (A + A.T if seed == 2 else A) + 2 * scipy.sparse.eye_array(size).tocsr()[places]
    factors, b = linalg.splu(A, ordering), random.normal(size=(size, 3))
    rebuilt = dense(factors.L @ factors.U)[numpy.ix_(dense(factors.perm_r), dense(factors.perm_c))]
    assert_allclose(rebuilt, A.toarray(), atol=1e-11)
    for trans, matrix in (("N", A), ("T", A.T), ("H", A.conj().T)):
        assert residual(matrix, factors.solve(b, trans), b) < 1e-11
    assert residual(3 * A, factors.refactor(3 * A).solve(b[:, 0]), b[:, 0]) < 1e-11


def test_direct_solves(arrays):
    A, b = system("lu", numpy.float32)
    assert linalg.spsolve(A, b).device.type == arrays
    assert residual(A, linalg.spsolve(A, b), b) < 1e-6
    assert residual(A, linalg.factorized(A)(b), b) < 1e-6
    assert_allclose(dense(linalg.inv(A)), numpy.linalg.inv(A.toarray()), atol=1e-6)
    for lower, part in ((True, numpy.tril), (False, numpy.triu)):
        assert residual(part(A.toarray()), linalg.spsolve_triangular(A, b, lower), b) < 1e-6
    tensor = sparse.csr_array(A).to_tensor()
    assert residual(A, rl.sparse.spsolve(tensor, rl.tensor(b, device=arrays)).cpu(), b) < 1e-6


def test_singular_systems_are_reported_as_in_scipy():
    A, b = scipy.sparse.csc_array([[1.0, 2, 0], [2, 4, 0], [0, 0, 1]]), numpy.ones(3)
    for module in (scipy.sparse.linalg, linalg):
        for singular in (A, scipy.sparse.csc_array((3, 3))):
            with pytest.warns(module.MatrixRankWarning):
                assert numpy.isnan(dense(module.spsolve(singular, b))).all()
            with pytest.raises(RuntimeError, match="singular"):
                module.splu(singular)
        with pytest.raises(numpy.linalg.LinAlgError, match="singular"):
            module.spsolve_triangular(scipy.sparse.tril(A, -1, "csr"), b)
        with pytest.raises(ValueError, match="square"):
            module.splu(A[:2])


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("shape", [(60, 25), (25, 25), (20, 45)])
def test_qr_finds_the_rank_and_least_squares(shape, dtype):
    A = scattered(*shape, density=0.2, dtype=dtype)
    A = scipy.sparse.hstack([A, A[:, [0]] + 2 * A[:, [3]]]).tocsr()
    factors, b = linalg.spqr(A), numpy.random.default_rng(2).normal(size=shape[0])
    assert factors.rank == numpy.linalg.matrix_rank(A.toarray())
    best = numpy.linalg.lstsq(A.toarray(), b)[0]
    assert_allclose(A @ dense(factors.solve(b)), A @ best, atol=1e-10)
    R, ordered = dense(factors.R), A.toarray()[:, dense(factors.columns)]
    assert_allclose(R.conj().T @ R, ordered.conj().T @ ordered, atol=1e-11)
    assert not numpy.tril(R, -1).any()


def test_colamd_saves_fill():
    A = poisson(30)
    order = dense(linalg.colamd(A))
    assert sorted(order) == list(range(900))
    fill = [scipy.sparse.linalg.splu(x.tocsc(), "NATURAL").nnz for x in (A[order][:, order], A)]
    assert fill[0] < 0.8 * fill[1]


@pytest.mark.parametrize("seed", range(6))
def test_matchings_are_as_large_as_scipys(seed):
    A = scattered(40, 25 + 6 * seed, seed, 0.05)
    rank = scipy.sparse.csgraph.structural_rank(A)
    columns = dense(csgraph.maximum_bipartite_matching(A, "column"))
    (rows,) = numpy.nonzero(columns >= 0)
    assert csgraph.structural_rank(A) == len(set(columns[rows])) == len(rows) == rank
    assert A.toarray()[rows, columns[rows]].all()


@pytest.mark.parametrize(
    "options",
    [{"which": x} for x in ("LM", "SM", "LA", "SA", "BE")]
    + [{"sigma": 0.3}, {"sigma": 0.3, "which": "SA"}, {"M": system("cg", size=80)[0]}]
    + [{"M": system("cg", size=80)[0], "sigma": 0.1, "mode": x} for x in ("normal", "cayley")],
    ids=lambda options: " ".join(f"{x!s:.8}" for x in (*options, *options.values())),
)
def test_eigsh(options):
    A = scattered(80, 80, 3)
    A, M = A + A.T, options.get("M", scipy.sparse.eye_array(80))
    values, vectors = map(dense, linalg.eigsh(A, 4, **options))
    theirs = scipy.sparse.linalg.eigsh(A, 4, ncv=60, **options)[0]
    assert_allclose(values, numpy.sort(theirs), atol=1e-10)
    assert_allclose(A @ vectors, M @ vectors * values, atol=1e-9)
    assert_allclose(vectors.T @ M @ vectors, numpy.eye(4), atol=1e-10)


def test_eigsh_finds_each_copy_of_a_repeated_eigenvalue(arrays):
    A = poisson(8, numpy.float32)
    values = linalg.eigsh(A, 6, which="LA", return_eigenvectors=False)
    assert_allclose(values, numpy.linalg.eigvalsh(A.toarray())[-6:], 1e-5)


@pytest.mark.parametrize("which", ["LA", "SA", "LM", "BE"])
@pytest.mark.parametrize("gap", [0, 1e-11, 1e-3])
def test_eigsh_misses_no_copy_in_a_large_matrix(which, gap):
    ends = [1.05, 1.1, 1.2 - 2 * gap, 1.2 - gap, 1.2, 1.3]
    spectrum = numpy.sort([*numpy.linspace(-1, 1, 2000), *ends, *(-1.001 * x for x in ends)])
    values = linalg.eigsh(sparse.diags_array(spectrum), 5, which=which, return_eigenvectors=False)
    want = {
        "LA": spectrum[-5:],
        "SA": spectrum[:5],
        "LM": sorted(sorted(spectrum, key=abs)[-5:]),
        "BE": [*spectrum[:2], *spectrum[-3:]],
    }
    assert_allclose(numpy.sort(dense(values)), want[which], 1e-12)


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize(
    ("options", "score"),
    [({"which": "LM"}, abs), ({"which": "LR"}, numpy.real), ({"which": "SR"}, lambda w: -w.real),
     ({"sigma": 0.2}, lambda w: -abs(w - 0.2))],
)  # fmt: skip
def test_eigs(options, score, dtype):
    A = scattered(70, 70, 5, dtype=dtype)
    values, vectors = map(dense, linalg.eigs(A, 3, **options))
    best = numpy.sort(score(numpy.linalg.eigvals(A.toarray())))[-3:]
    assert_allclose(numpy.sort(score(values)), best, atol=1e-9)
    assert_allclose(A @ vectors, vectors * values, atol=1e-9)


@pytest.mark.parametrize("shape", [(50, 30), (30, 50)])
@pytest.mark.parametrize("which", ["LM", "SM"])
def test_svds(shape, which):
    A = scattered(*shape, density=0.3)
    u, s, vh = map(dense, linalg.svds(A, 3, which=which))
    exact = scipy.linalg.svdvals(A.toarray())[::-1]
    assert_allclose(s, exact[-3:] if which == "LM" else exact[:3], 1e-9)
    assert_allclose(A @ vh.T, u * s, atol=1e-9)
    assert_allclose(linalg.norm(A, 2), exact[-1])


def test_eigs_and_svds_on_each_device(arrays):
    A = scattered(30, 30, density=0.3, dtype=numpy.float32)
    assert_allclose(abs(linalg.eigs(A, 1)[0]), abs(numpy.linalg.eigvals(A.toarray())).max(), 1e-5)
    assert_allclose(linalg.svds(A, 2)[1], scipy.linalg.svdvals(A.toarray())[1::-1], 1e-5)


def test_eigensolvers_report_as_scipys_do():
    for module in (scipy.sparse.linalg, linalg):
        with pytest.raises(module.ArpackNoConvergence) as caught:
            module.eigsh(poisson(30), 4, which="SA", maxiter=1)
        assert len(caught.value.eigenvalues) < 4
        for options in ({"k": 0}, {"which": "XX"}):
            with pytest.raises(ValueError, match="k must|which"):
                module.eigsh(poisson(4), **options)


SOLVES = {
    **{x: lambda A, b, x=x: getattr(linalg, x)(A, b, rtol=1e-13).x for x in HERMITIAN + GENERAL},
    "amg": lambda A, b: linalg.cg(A, b, rtol=1e-13, M=linalg.amg(A, max_coarse=2)).x,
    "spsolve": linalg.spsolve,
    "triangular": linalg.spsolve_triangular,
    "qr": lambda A, b: linalg.spqr(A[:, 1:]).solve(b),
    "operator": lambda A, b: linalg.gmres(1 * linalg.aslinearoperator(A), b, rtol=1e-13).x,
    "eigsh": lambda A, b: linalg.eigsh((A + A.T) / 2, 2)[0],
    "svds": lambda A, b: linalg.svds(A, 2)[1],
}


@pytest.mark.parametrize("name", SOLVES)
def test_gradients_match_finite_differences(name):
    is_symmetric = name in (*HERMITIAN, "amg")
    entries = (scattered(6, 6, density=0.4) + 3 * scipy.sparse.eye_array(6)).tocoo()
    inputs = [rl.tensor(x, requires_grad=True) for x in (entries.data, numpy.arange(6.0))]

    def solve(values, b):
        A = sparse.csr_array((values, entries.coords))
        return rl.as_tensor(SOLVES[name](A + A.T if is_symmetric else A, b))

    assert rl.autograd.gradcheck(solve, inputs)
    if name in ("cg", "spsolve", "qr"):
        assert rl.autograd.gradgradcheck(solve, inputs)


def test_the_gradient_of_a_solve_on_each_device(arrays):
    A, b = system("gmres", numpy.float32, 12)
    values = rl.tensor(A.data, device=arrays, requires_grad=True)
    x, _ = linalg.bicgstab(sparse.csr_array((values, A.indices, A.indptr)), b, rtol=1e-6)
    rl.as_tensor(x).sum().backward()
    inverse = numpy.linalg.inv(A.toarray())
    assert_allclose(
        values.grad.cpu(), -numpy.outer(inverse.sum(0), inverse @ b)[A.nonzero()], atol=1e-5
    )
