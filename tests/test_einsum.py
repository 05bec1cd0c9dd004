"""What `einsum` and `tensordot` compute on any strides, and how little they spend on it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rushlight as rl


def shuffled(rng, shape):
    """Random values whose dimensions lie in memory in a random order."""
    order = rng.permutation(len(shape))
    stored = rng.standard_normal([shape[dim] for dim in order])
    return rl.tensor(stored).permute(np.argsort(order).tolist()).requires_grad_()


@pytest.mark.parametrize("seed", range(4))
def test_random_equations_and_their_gradients_agree_with_numpy(seed):
    rng = np.random.default_rng(seed)
    for _ in range(60):
        sizes = dict(zip("abcdef", rng.permutation([1, 2, 3, 4, 33, 40]), strict=True))
        count = rng.choice([1, 2, 2, 2, 3, 4, 12])
        terms = ["".join(rng.permutation(list(sizes))[: rng.integers(5)]) for _ in range(count)]
        output = "".join(c for c in rng.permutation(sorted(set("".join(terms)))) if rng.integers(3))
        equation = f"{','.join(terms)}->{output}"
        operands = [shuffled(rng, [sizes[c] for c in term]) for term in terms]
        expected = np.einsum(equation, *(x.detach().numpy() for x in operands), optimize="greedy")
        result = rl.einsum(equation, *operands)
        assert_allclose(result.detach().numpy(), expected, rtol=1e-9, atol=1e-9, err_msg=equation)
        # The result is linear in each operand.
        for x, grad in zip(
            operands, rl.autograd.grad(result.square().sum(), operands), strict=True
        ):
            assert (x * grad).sum().item() == pytest.approx(2 * np.square(expected).sum())


def test_a_chain_is_multiplied_from_its_cheap_end(device):
    column, row = rl.ones(2000, 2, device=device), rl.ones(2, 2000, device=device)
    with rl.profiler.counters() as seen:
        assert rl.einsum("ia,aj,jb->ib", column, row, column)[0, 0].item() == 4000
    with rl.profiler.counters() as small:
        (column @ (row @ column))[0, 0].item()
    assert seen.peak_bytes <= small.peak_bytes + 100_000


@pytest.mark.parametrize(
    ("equation", "left", "right"),
    [
        ("bhqd,bhkd->bhqk", (2, 3, 8, 4), (2, 3, 8, 4)),
        ("bqhd,bkhd->bhqk", (2, 8, 3, 4), (2, 8, 3, 4)),
        ("ijk,jl->ikl", (3, 8, 64), (8, 5)),
        ("ji,ijk->k", (4, 3), (3, 4, 64)),
        ("bij,bji->b", (3, 4, 5), (3, 5, 4)),
    ],
)
def test_operands_are_not_copied(equation, left, right):
    rng = np.random.default_rng(0)
    a, b = rng.standard_normal(left), rng.standard_normal(right)
    x, y = rl.tensor(a), rl.tensor(b)
    with rl.profiler.counters() as seen:
        result = rl.einsum(equation, x, y).numpy()
    assert_allclose(result, np.einsum(equation, a, b), atol=1e-12)
    # Only `ji` must be transposed, and it is the smaller operand.
    assert seen.kernels == 1 + equation.startswith("ji")


def test_tensordot_gives_a_contiguous_result_whatever_the_strides():
    a, b = rl.ones(3, 8, 64), rl.ones(5, 8, 64)
    assert rl.tensordot(a, b, ([1], [1])).is_contiguous()
    assert rl.tensordot(a.transpose(0, 2), b, ([1], [1])).is_contiguous()
