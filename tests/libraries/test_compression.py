"""Pruning and low-rank approximation."""

import numpy as np
import pytest

import rushlight as rl
from rushlight.nn.utils import prune


def layer(rows):
    made = rl.nn.Linear(len(rows[0]), len(rows), bias=False)
    made.weight.data = rl.tensor(rows)
    return made


def test_each_pruning_takes_from_what_is_left_and_can_be_made_permanent():
    model = layer([[1.0, -9.0], [2.0, 3.0], [-8.0, 7.0], [4.0, 5.0]])
    parameter = model.weight
    prune.ln_structured(model, "weight", 1, 2, 0)
    prune.l1_unstructured(model, "weight", amount=0.34)
    assert model.weight.tolist() == [[0, -9], [0, 0], [-8, 7], [0, 5]]
    prune.ln_structured(model, "weight", amount=1, n=1, dim=0)
    assert prune.is_pruned(model) and list(model.state_dict()) == ["weight_orig", "weight_mask"]
    model(rl.ones(2)).sum().backward()
    assert parameter.grad.tolist() == [[0, 1], [0, 0], [1, 1], [0, 0]]
    prune.remove(model, "weight")
    assert model.weight is parameter and not prune.is_pruned(model)
    assert parameter.tolist() == [[0, -9], [0, 0], [-8, 7], [0, 0]]


def test_global_and_random_pruning_remove_the_amount_asked():
    small, large = layer([[1.0, 2.0]]), layer([[3.0, 4.0]])
    places = [(small, "weight"), (large, "weight")]
    prune.global_unstructured(places, prune.L1Unstructured, amount=0.75)
    assert (small.weight.tolist(), large.weight.tolist()) == ([[0, 0]], [[0, 4]])
    model = prune.random_structured(layer([[1.0] * 4] * 3), "weight", 0.5, 1)
    assert sorted(model.weight.sum(0).tolist()) == [0, 0, 3, 3]
    assert prune.random_unstructured(model, "weight", 2).weight.sum().item() == 4
    with pytest.raises(ValueError, match="amount"):
        prune.l1_unstructured(model, "weight", 1.5)


@pytest.mark.parametrize("shape", [(2, 20, 8), (8, 20)])
def test_a_matrix_of_low_rank_is_recovered(shape):
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(*shape[:-1], 3)) @ rng.normal(size=(3, shape[-1]))
    u, s, v = rl.svd_lowrank(rl.tensor(matrix), q=4)
    np.testing.assert_allclose((u * s.unsqueeze(-2)) @ v.mT, matrix, atol=1e-10)
    centred = np.linalg.svd(matrix - matrix.mean(-2, keepdims=True), compute_uv=False)
    np.testing.assert_allclose(rl.pca_lowrank(rl.tensor(matrix))[1], centred[..., :6], atol=1e-10)
