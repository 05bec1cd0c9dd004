"""HOSVD, Tucker, CP and tensor trains, against TensorLy."""

import numpy as np
import pytest
import tensorly
import tensorly.decomposition
from numpy.testing import assert_allclose, assert_array_equal

import rushlight as rl
from rushlight import networks as tn

RNG = np.random.default_rng(0)
NOISE = RNG.standard_normal((5, 6, 4, 3))
COMPLEX_NOISE = NOISE + 1j * RNG.standard_normal(NOISE.shape)
FACTORS = [RNG.standard_normal((size, 2)) for size in (5, 6, 4)]
DECOMPOSITIONS = {
    "hosvd": lambda x: tn.tucker_to_tensor(tn.hosvd(x, 2)),
    "tucker": lambda x: tn.tucker_to_tensor(tn.tucker(x, 2)),
    "parafac": lambda x: tn.cp_to_tensor(tn.parafac(x, 2, seed=0)),
    "tensor_train": lambda x: tn.tt_to_tensor(tn.tensor_train(x, 2)),
}
each_decomposition = pytest.mark.parametrize("rebuilt", DECOMPOSITIONS.values(), ids=DECOMPOSITIONS)


def error(approximation, exact):
    return np.linalg.norm(np.asarray(approximation) - exact) / np.linalg.norm(exact)


@pytest.mark.parametrize("mode", [0, 2, -1])
def test_modes_unfold_and_multiply(mode):
    x, matrix = rl.tensor(NOISE), COMPLEX_NOISE[:2, : NOISE.shape[mode], 0, 0]
    assert_array_equal(tn.unfold(x, mode), tensorly.unfold(NOISE, mode))
    assert_array_equal(tn.fold(tn.unfold(x, mode), mode, x.shape), NOISE)
    for factor, transpose in [(matrix, False), (matrix.T, True), (matrix[0], False)]:
        expected = tensorly.tenalg.mode_dot(NOISE, factor, mode % 4, transpose)
        assert_allclose(tn.mode_dot(x, rl.tensor(factor), mode, transpose), expected, atol=1e-12)


@pytest.mark.parametrize("values", [NOISE, COMPLEX_NOISE], ids=["real", "complex"])
def test_tucker_starts_from_hosvd_and_improves_on_it(values):
    x, ranks = rl.tensor(values), [3, 2, 3, 2]
    assert error(tn.tucker_to_tensor(tn.hosvd(x)), values) < 1e-14
    start, fit = tn.hosvd(x, ranks), tn.tucker(x, ranks)
    for mode, factor in enumerate(start.factors):
        expected = np.linalg.svd(tensorly.unfold(values, mode))[0][:, : ranks[mode]]
        assert_allclose(np.abs(expected.conj().T @ factor.numpy()), np.eye(ranks[mode]), atol=1e-10)
    rival = tensorly.tucker_to_tensor(tensorly.decomposition.tucker(values, ranks, tol=1e-6))
    assert fit.core.shape == tuple(ranks)
    assert error(tn.tucker_to_tensor(fit), values) == pytest.approx(error(rival, values), abs=1e-4)
    assert error(tn.tucker_to_tensor(fit), values) < error(tn.tucker_to_tensor(start), values)


def test_a_rank_may_exceed_the_product_of_the_others():
    core, factors = tn.tucker(rl.tensor(NOISE), [4, 1, 1, 9])
    assert core.shape == (4, 1, 1, 3)
    assert_allclose(factors[0].T @ factors[0], np.eye(4), atol=1e-12)


@pytest.mark.parametrize(("phase", "rank"), [(1, 2), (np.array([1j, 1 + 1j]), 2), (1, 30)])
def test_parafac_recovers_a_sum_of_outer_products(phase, rank):
    values = np.einsum("ir,jr,kr->ijk", FACTORS[0] + phase, *FACTORS[1:])
    weights, factors = tn.parafac(rl.tensor(values), rank, seed=1)
    assert_allclose([np.linalg.norm(factor, axis=0) for factor in factors], 1)
    assert (
        error(tensorly.cp_to_tensor((weights.numpy(), [f.numpy() for f in factors])), values) < 1e-5
    )
    assert error(tn.cp_to_tensor((weights, factors)), values) < 1e-5
    assert weights.equal(tn.parafac(rl.tensor(values), rank, seed=1).weights)


@pytest.mark.parametrize("rank", [3, [1, 2, 9, 2, 1]])
def test_a_train_is_cut_to_its_ranks(rank):
    cores, rival = (
        tn.tensor_train(rl.tensor(NOISE), rank),
        tensorly.decomposition.tensor_train(NOISE, rank),
    )
    assert [core.shape for core in cores] == [core.shape for core in rival]
    assert_allclose(tn.tt_to_tensor(cores), tensorly.tt_to_tensor(rival), atol=1e-12)


@pytest.mark.parametrize("tol", [0, 0.3, 0.7])
def test_a_train_keeps_within_its_relative_error(tol):
    cores = tn.tensor_train(rl.tensor(1e6 * COMPLEX_NOISE), tol=tol)
    assert tol / 3 < error(tn.tt_to_tensor(cores), 1e6 * COMPLEX_NOISE) <= tol + 1e-14


@each_decomposition
def test_low_rank_tensors_are_rebuilt_on_the_device(rebuilt, device):
    values = np.einsum("ir,jr,kr->ijk", *FACTORS).astype(np.float32)
    assert error(rebuilt(rl.tensor(values, device=device)).cpu(), values) < 1e-4


@pytest.mark.parametrize("name", ["hosvd", "tensor_train"])
def test_gradients_agree_with_finite_differences(name):
    x = rl.tensor(NOISE[:3, :3, :3, 0], requires_grad=True)
    assert rl.autograd.gradcheck(DECOMPOSITIONS[name], x)


@each_decomposition
def test_awkward_tensors(rebuilt):
    assert_array_equal(rebuilt(rl.zeros(3, 3, 3)), np.zeros((3, 3, 3)))
    for bad in (np.nan, np.inf):
        with pytest.raises(RuntimeError, match="not finite"):
            rebuilt(rl.full((3, 3, 3), bad))
    for shape in [(3, 0, 2), (3,), ()]:
        with pytest.raises(ValueError, match="two or more modes"):
            rebuilt(rl.ones(shape))
    with pytest.raises(TypeError, match="int64"):
        rebuilt(rl.ones(2, 2, dtype=rl.int64))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda x: tn.tucker(x, [1, 2]), "do not fit"),
        (lambda x: tn.parafac(x, 0), "must be positive"),
        (lambda x: tn.tensor_train(x, [2, 2, 2, 2]), "begin and end with 1"),
        (lambda x: tn.fold(x[0], 0, x.shape), "not mode 0"),
        (lambda x: tn.mode_dot(x, x[0], 0), "fits mode 0"),
        (lambda x: tn.tucker_to_tensor((x, [x[0]])), "one matrix for each mode"),
        (lambda x: tn.cp_to_tensor((x[0, 0, :1], [x[0]])), "does not fit"),
        (lambda x: tn.tt_to_tensor([x]), "core 0"),
        (lambda x: tn.tt_to_tensor([]), "ends with"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake(rl.ones(2, 3, 4))
