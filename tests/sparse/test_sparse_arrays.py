"""The same expression gives the same on `rushlight.scipy.sparse` as on SciPy."""

# ruff: noqa: E501  # One program to a line.

import copy
import pickle
import warnings

import numpy
import pytest
import scipy.sparse
import scipy.sparse.linalg
from numpy.testing import assert_allclose

import rushlight as rl
import rushlight.numpy as np
from rushlight.scipy import sparse

# `A` and `B` are 5 by 6, `S` is square; `x` and `y` are vectors, and `D` is dense, of those sizes.
EXPRESSIONS = """
A, A.T, A.tocsr(), A.tocsc(), A.tocoo(), A.tolil(), A.todok(), A.copy(), A.shape, A.ndim
A @ x, y @ A, A @ D.T, D.T @ A, A @ B.T, A.T @ B, A.dot(x), A.T @ y
A + B, A - B, A + D, D - A, A + 0, -A, 2.5 * A, A * 2, A / 4, abs(A), A.power(2)
A.multiply(B), A.multiply(D), A.multiply(x), A.multiply(y[:, None]), A.multiply(B.tocsr()[[1]])
A / B, A / (D + 9), A.maximum(B), A.minimum(B), A.maximum(-1.0), A.minimum(D)
A != B, A > B, A < -0.5, A >= 1, A == 0, A <= B, A > D
A.sum(), A.sum(0), A.sum(axis=1), A.sum(-1), A.mean(), A.mean(0), A.mean(axis=1)
A.max(), A.min(), A.max(0), A.min(axis=1), A.argmax(), A.argmin(axis=0), A.argmax(axis=1)
A.diagonal(), A.diagonal(2), A.diagonal(-1), A.diagonal(9), S.trace(), S.trace(1)
A.count_nonzero(), A.count_nonzero(axis=0), A.tocsr().nonzero(), A.astype(int), A.astype("f")
A.reshape(3, 10), A.reshape((-1, 2), order="F"), A.sin(), A.sign(), A.expm1(), round(A * 3)
(A * 1j + B).conj(), (A * 1j + B).real, (A * 1j + B).imag, (A * 1j) @ (B.T * (1 + 2j))
A.sum_duplicates(); A.astype(int) / 2, A.astype(int) * 0.5, A.astype(int) @ x, (A != 0).sum(), (A != 0) @ (B != 0).T
S * S, S**2, sp.linalg.matrix_power(S, 3), sp.linalg.matrix_power(S, 0).toarray()
sp.tril(A), sp.triu(A, 1, format="csr"), sp.tril(D, -1), sp.find(A.tocsr())
sp.kron(A, S, "csr"), sp.kronsum(S, S.T), sp.hstack([A, B]), sp.vstack([A, B], format="csr")
sp.bmat([[A, None], [None, S]]), sp.block_diag([A, S, D]), sp.block_array([[A], [B]])
[sp.linalg.norm(A, p) for p in (None, 1, -1, numpy.inf, -numpy.inf)]
[sp.linalg.norm(A, p, axis) for p in (None, 0, 1, 3, numpy.inf) for axis in (0, 1)]
pickle.loads(pickle.dumps(A)), copy.deepcopy(A), sp.issparse(A), sp.isspmatrix(A)
""".strip().splitlines()
INDEXING = """
A[1, 2], A[-1, -1], A[1], A[:, 2], A[1:4], A[:, 1:5], A[::-1, ::2], A[3:1], A[..., 1:3], A[:]
A[[3, 0, 3]], A[:, [5, 5, 1]], A[y > 0], A[[0, 2], [1, 5]], A[numpy.ix_([4, 1], [0, 3, 2])]
A[[[0, 1], [2, 3]], [[1, 1], [0, 5]]], A[2, [1, 4]], A[1:3, [2, 0]], A[D > 0], list(A)
A[0, 1] = 7; A[4, 5] += 2; A[4, 5] -= 0.5; A[0, 1] *= 2; A
A[1] = x; A[:, 2] = 3; A[2:4, 1:3] = D[:2, :2]; A[[0, 4], [0, 4]] = [8, 9]; A
A[1:3] = 0; A[3:, 2:] = B[:2, :4]; A[:, [0]] = B[:, [5]]; A
A.setdiag(4); A.setdiag([1, 2], 3); A.setdiag(y, -1); A *= 2; A /= 8; A
A.resize((3, 8)); A
""".strip().splitlines()
ALONE = """
sp.eye(3), sp.eye(3, 5, 1, int), sp.eye_array(4, k=-2, format="csr"), sp.identity(2)
sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(4, 4)), sp.diags(x), sp.diags([x, y], [0, 1])
sp.diags_array([x, x], offsets=[0, 2], shape=(6, 8), format="csc"), sp.diags([1, 2], dtype=int)
sp.spdiags(D[:3], [0, -1, 2], 5, 6), sp.dia_array((D[:2], [1, -9]), shape=(7, 7))
sp.csr_array(D), sp.csc_matrix(D), sp.coo_array([[1, 0], [0, 2]]), sp.csr_matrix(x), sp.lil_array((2, 3))
c = sp.csr_array(([1.0, 2, 3, 4], [2, 0, 2, 1], [0, 3, 3, 4])); c, c.nnz, c.has_sorted_indices, c.T @ c
c = sp.csr_array(([1.0, 2, 3, 0], [2, 0, 2, 1], [0, 3, 3, 4])); c.sum_duplicates(); c.eliminate_zeros(); c.data, c.indices, c.indptr
c = sp.csc_array(([1.0, 2, 3], ([1, 0, 1], [2, 0, 2]))); c.data, c.indices, c.indptr, c.has_canonical_format
c = sp.coo_array(([1.0, 2, 3], ([1, 0, 1], [2, 0, 2]))); c.nnz, c.row, c.col, c.data, c.tocsr().nnz
c = sp.csr_array(D); c @ x; c.data[:] = 2; c.indices[:6] = c.indices[:6][::-1].copy(); c.data[0] = 9; c
c = sp.coo_array(D); c @ x; c.row[:] = 0; c.data = c.data * 2; c, c @ x
v = sp.coo_array(x * (x > 0)); v, v @ x, v @ D.T, v @ sp.csr_array(D).T, sp.csr_array(D) @ v, v + v, v.sum(), v.max()
m = sp.csr_matrix(D); m * x, m.getrow(1), m.getcol(2), m.getnnz(0), m.getnnz(axis=1), m.T * m
e = sp.csr_array((0, 4)); e, e.T @ e, e @ numpy.ones(4), sp.csr_array((3, 3)) @ numpy.ones((3, 2)), e.sum(0)
""".strip().splitlines()
REFUSED = """
sp.csr_array(([1.0], ([3], [0])), shape=(3, 3))
sp.coo_array(([1.0], ([-1], [0])), shape=(3, 3))
sp.coo_array(([1.0, 2.0], ([1], [0])))
sp.coo_array(([], ([], [])))
sp.csr_array(([1.0], [0], [0, 1]), shape=(3, 3))
sp.csr_array(([1.0], [0], [1, 1]))
sp.csr_array(([1.0], [7], [0, 1]), shape=(1, 3)).check_format()
sp.csr_array((-1, 2))
sp.csr_array(D, shape=(2, 2))
A @ y
A @ B
A + S
A + 1
A @ 2
A[5, 0]
A[[0, 9]]
A[0, 0, 0]
A[[0, 1], [0, 1, 2]]
A[0.5]
A.reshape(7, 7)
A.sum(2)
A.power(0)
len(A)
bool(A)
sp.hstack([A, S])
sp.diags([x, x], [0, 0])
sp.diags([x, x[:3]], [0, 1])
sp.linalg.norm(D)
""".strip().splitlines()


def evaluate(source, module, kind, dtype=numpy.float64):
    random = numpy.random.default_rng(0)

    def matrix(*shape):
        # Some are repeats, and no row is in order.
        places = [random.integers(size, size=14) for size in shape]
        values = random.uniform(-2, 2, 14).astype(dtype)
        return getattr(module, kind)(module.coo_array((values, tuple(places)), shape=shape))

    names = {"sp": module, "numpy": numpy, "pickle": pickle, "copy": copy}
    names |= {"A": matrix(5, 6), "B": matrix(5, 6), "S": matrix(4, 4)}
    for name, shape in {"x": 6, "y": 5, "D": (5, 6)}.items():
        names[name] = random.normal(size=shape).astype(dtype)
    statements, _, last = source.rpartition("; ")
    with warnings.catch_warnings(), numpy.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        exec(statements, names)
        return eval(last, names)


def assert_same(got, want, at=""):
    if isinstance(want, tuple | list):
        assert len(got) == len(want), at
        for place, pair in enumerate(zip(got, want, strict=True)):
            assert_same(*pair, f"{at} #{place}")
        return
    assert sparse.issparse(got) == scipy.sparse.issparse(want), at
    if scipy.sparse.issparse(want):
        assert sparse.isspmatrix(got) == scipy.sparse.isspmatrix(want), at
        assert_same(got.to_scipy().toarray(), want.toarray(), at)
        got, want = got.toarray(), want.toarray()
    got, want = numpy.asarray(got), numpy.asarray(want)
    assert got.shape == want.shape, at
    # Some releases of SciPy widen a float32 matrix that is divided by a number.
    is_widened = "/" in at and (got.dtype.char, want.dtype.char) == ("f", "d")
    assert got.dtype == want.dtype or got.dtype.kind == want.dtype.kind == "i" or is_widened, at
    tolerance = 1e-5 if got.dtype.char in "fF" else 1e-12
    assert_allclose(got, want, tolerance, tolerance, err_msg=at)


def check(source, kind, dtype=numpy.float64):
    got, want = (evaluate(source, module, kind, dtype) for module in (sparse, scipy.sparse))
    assert_same(got, want, source)


@pytest.mark.parametrize(
    "kind", ["csr_array", "csc_array", "coo_array", "csr_matrix", "csc_matrix"]
)
@pytest.mark.parametrize("source", EXPRESSIONS)
def test_operations(source, kind):
    check(source, kind)


@pytest.mark.parametrize(
    "kind", ["csr_array", "csc_array", "lil_array", "csr_matrix", "lil_matrix"]
)
@pytest.mark.parametrize("source", INDEXING)
def test_indexing(source, kind):
    check(source, kind)


@pytest.mark.parametrize("source", ALONE)
def test_construction(source):
    check(source, "csr_array")


@pytest.mark.parametrize("source", [*EXPRESSIONS[:10], EXPRESSIONS[15], *INDEXING[:2], INDEXING[4]])
def test_on_a_gpu_without_the_cpu(source, gpu_arrays):
    with rl.profiler.counters() as seen:
        check(source, "csr_array", numpy.float32)
    assert seen.fallbacks == 0


@pytest.mark.parametrize("source", REFUSED)
def test_refusals_are_scipys(source):
    with pytest.raises(Exception, match=r"\S") as theirs:
        evaluate(source, scipy.sparse, "csr_array")
    with pytest.raises(theirs.type):
        evaluate(source, sparse, "csr_array")


def test_scipys_arrays_and_sparse_tensors_come_in_and_go_out():
    for format in ("csr", "csc", "coo", "lil", "dok", "dia", "bsr"):
        theirs = scipy.sparse.random_array((6, 4), density=0.4, format=format, rng=1)
        ours = sparse.csc_array(theirs)
        assert_same(ours.T @ theirs, theirs.T @ theirs)
        for kind in (sparse.coo_array, sparse.csr_array, sparse.csc_array):
            tensor = kind(ours).to_tensor()
            assert_allclose(tensor.to_dense(), theirs.toarray())
            assert_same(sparse.csr_array(tensor), theirs)


def test_random_arrays_have_distinct_entries_and_never_list_every_place():
    huge = sparse.random_array((10**6, 10**6), density=1e-9, rng=numpy.random.RandomState(0))
    assert huge.tocsr().nnz == 1000
    assert sparse.random(4, 5, 1.0, "csr", rng=0).count_nonzero() == 20


def test_equilibrate_brings_rows_and_columns_to_one():
    dense = numpy.diag([1e-8, 1.0, 1e6]) @ numpy.random.default_rng(0).normal(size=(3, 3))
    scaled, rows, columns = sparse.linalg.equilibrate(sparse.csr_array(dense))
    assert_allclose(scaled.toarray(), numpy.diag(rows) @ dense @ numpy.diag(columns))
    assert_allclose([abs(scaled).max(axis).toarray() for axis in (0, 1)], 1)


@pytest.mark.parametrize(
    "function",
    [
        lambda A, x: A @ x,
        lambda A, x: x.T @ A.tocsc(),
        lambda A, x: (A @ A.T + A.multiply(A) - A).toarray(),
        lambda A, x: sparse.kron(A[1:, [2, 0]], A).sum(0),
        lambda A, x: sparse.linalg.norm(A, axis=1) + A.diagonal() + A.max(1).toarray(),
    ],
)
def test_two_derivatives_match_finite_differences(function):
    rl.manual_seed(0)
    inputs = [rl.rand(*x, dtype=rl.float64).add(0.5).requires_grad_() for x in ([6], [3, 2])]

    def whole(values, x):
        A = sparse.csr_array((values, ([2, 0, 2, 1, 0, 2], [1, 2, 1, 0, 0, 2])))
        return rl.as_tensor(function(A, np.asarray(x)))

    assert rl.autograd.gradcheck(whole, inputs)
    assert rl.autograd.gradgradcheck(whole, inputs)


def test_memory_follows_the_entries_and_not_the_shape():
    size, count = 200_000, 50_000
    A = sparse.random_array((size, size), density=count / size**2, format="csr", rng=0)
    x, tensor = np.ones(size, dtype=float), A.to_tensor().to_sparse()
    with rl.profiler.counters() as seen:
        results = [
            A @ x,
            A @ A.T,
            A + A.T,
            A.multiply(x),
            A[::2, 5:],
            A.max(0),
            A.reshape(-1, 2 * size),
        ]
        results += [A > 0.5, sparse.triu(A), A.argmin(1), A.max(), sparse.linalg.norm(A, 1)]
        results += [tensor @ tensor, tensor * tensor, rl.sparse.softmax(tensor, 0), tensor.sum(1)]
        rl.cpu.synchronize()
    assert seen.peak_bytes < 400 * (size + count)
