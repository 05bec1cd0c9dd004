"""What the oracle cases cannot show of sparse tensors: files, custom functions and the 2:4 form."""

import io

import numpy
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rushlight as rl
from rushlight.nn import functional as F
from rushlight.utils.checkpoint import checkpoint

LAYOUTS = [rl.sparse_coo, rl.sparse_csr, rl.sparse_csc]


def matrix(rows, columns, device="cpu"):
    values = numpy.random.default_rng(rows).normal(size=(rows, columns)).astype("f")
    return rl.tensor(values * (values > -0.3), device=device)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_checkpoints_keep_sparse_tensors(layout, tmp_path):
    dense, file = matrix(4, 5), io.BytesIO()
    stored = dense.to_sparse(layout=layout)
    rl.save([stored, rl.nn.Parameter(stored)], file)
    plain, parameter = rl.load(io.BytesIO(file.getvalue()))
    assert plain.layout is layout and isinstance(parameter, rl.nn.Parameter)
    assert plain.to_dense().equal(dense) and parameter.to_dense().equal(dense)
    with pytest.raises(ValueError, match="is sparse"):
        rl.save({"a": stored}, tmp_path / "a.safetensors")


class Turned(rl.autograd.Function):
    """Takes, saves and gives sparse tensors, and returns a dense gradient for one."""

    @staticmethod
    def forward(ctx, a):
        ctx.save_for_backward(a.t())
        return (a * a).t().coalesce()

    @staticmethod
    def backward(ctx, grad):
        return (2 * ctx.saved_tensors[0] * grad).t().to_dense()


def test_custom_functions_and_recomputation_take_sparse_tensors():
    dense, x = matrix(4, 5).requires_grad_(), matrix(4, 2)
    (expected,) = rl.autograd.grad((dense.square().t() @ x).sin().sum(), dense)
    for is_reentrant in (False, True):
        a = dense.detach().to_sparse().requires_grad_()
        product = checkpoint(lambda a: Turned.apply(a) @ x, a, use_reentrant=is_reentrant)
        product.sin().sum().backward()
        assert_allclose(a.grad.to_dense(), expected, 1e-5, 1e-6)


@pytest.mark.parametrize("width", [1, 3, 70])
@pytest.mark.parametrize("longest", [0, 6, 300, 20_000])
def test_products_with_rows_of_every_length(longest, width, device):
    random = numpy.random.default_rng(longest)
    lengths = numpy.append(random.integers(0, min(longest, 40) + 1, 50), [longest, 0])
    rows = numpy.repeat(numpy.arange(52), lengths)
    columns, values = random.integers(0, 90, len(rows)), random.normal(size=len(rows))
    x, whole = random.normal(size=(90, width)), numpy.zeros((52, 90))
    numpy.add.at(whole, (rows, columns), values)
    own = [rl.tensor(y, dtype=rl.float32, device=device, requires_grad=True) for y in (values, x)]
    offsets = numpy.append(0, lengths.cumsum())
    with rl.profiler.counters() as seen:
        product = rl.sparse_csr_tensor(offsets, columns, own[0], (52, 90)) @ own[1]
        product.sum().backward()
        found = [y.detach().cpu().numpy() for y in (product, own[0].grad, own[1].grad)]
    assert seen.fallbacks == 0
    wanted = whole @ x, x.sum(1)[columns], numpy.tile(whole.sum(0)[:, None], width)
    for got, want in zip(found, wanted, strict=True):
        assert_allclose(got, want, atol=1e-5 * numpy.abs(want).max(initial=1))


UNEVEN_ROWS = {
    "skewed": lambda random: (3 * random.uniform(1e-4, 1, 9000) ** -0.7).astype(int),
    "one row": lambda random: [0, 0, 100_000, 0, 1],
    "mostly empty": lambda random: numpy.bincount(random.integers(0, 40, 70_000) * 5000),
    "ends on the edges of tiles": lambda random: [2047, 2048, 0, 2046, 4095] * 8 + [1] * 5000,
}


def check_product_with_a_vector(lengths, random, dtype, device):
    rows = numpy.repeat(numpy.arange(len(lengths)), lengths)
    columns, values = random.integers(1, 90, len(rows)), random.integers(-4, 5, len(rows))
    x = random.integers(-4, 5, 90).astype(float)
    # Only the row that holds this column may show it.
    x[0], columns[5000], values[5000] = numpy.inf, 0, 1
    own = [rl.tensor(y, dtype=dtype, device=device) for y in (values, x)]
    a = rl.sparse_csr_tensor(numpy.append(0, lengths.cumsum()), columns, own[0], (len(lengths), 90))
    expected = numpy.bincount(rows, values * x[columns], minlength=len(lengths))
    assert (a @ own[1]).tolist() == expected.tolist()


@pytest.mark.parametrize("dtype", [rl.float32, rl.float64])
@pytest.mark.parametrize("kind", UNEVEN_ROWS)
def test_a_large_uneven_matrix_times_a_vector(kind, dtype, device):
    random = numpy.random.default_rng(0)
    check_product_with_a_vector(numpy.array(UNEVEN_ROWS[kind](random)), random, dtype, device)


@pytest.mark.parametrize("mean", [1, 4, 5, 6, 7, 9, 15, 27])
def test_a_large_even_matrix_times_a_vector(mean, device):
    random = numpy.random.default_rng(mean)
    # With so many rows, their mean length alone decides how a GPU shares each out.
    lengths = random.integers(0, 2 * mean, 140_000)
    check_product_with_a_vector(lengths, random, rl.float32, device)


def test_a_product_with_a_vector_is_one_kernel(device):
    a, x = matrix(30, 20, device).to_sparse_csr(), rl.ones(20, device=device)
    (a @ x).cpu().numpy()
    with rl.profiler.counters() as seen:
        (a @ x).cpu().numpy()
    assert (seen.kernels, seen.compiles) == (1, 0)


def pruned(dense):
    groups = dense.reshape(-1, 4).copy()
    numpy.put_along_axis(groups, numpy.abs(groups).argsort(1)[:, :2], 0, 1)
    return groups.reshape(dense.shape)


@pytest.mark.parametrize("rows", [1, 9])
def test_two_of_four_is_the_masked_dense_matrix(rows, device):
    random = numpy.random.default_rng(0)
    w, x, bias = (random.normal(size=shape).astype("f") for shape in ((6, 20), (rows, 20), 6))
    own_w, own_x, own_bias = (rl.tensor(y, device=device) for y in (w, x, bias))
    assert_array_equal(rl.sparse.prune_2_4(own_w).cpu(), pruned(w))
    compressed = rl.sparse.to_sparse_semi_structured(own_w)
    assert compressed.shape == (6, 20) and compressed.values().shape == (6, 10)
    assert_array_equal(compressed.to_dense().cpu(), pruned(w))
    expected = x @ pruned(w).T
    for found in (own_x @ compressed.t(), rl.mm(compressed, own_x.t()).t()):
        assert_allclose(found.cpu(), expected, 1e-5, 1e-5)
    weight = rl.nn.Parameter(compressed)
    found = F.linear(own_x.requires_grad_(), weight, own_bias)
    assert_allclose(found.detach().cpu(), expected + bias, 1e-5, 1e-5)
    found.sum().backward()
    assert_allclose(weight.grad.to_dense().cpu(), (pruned(w) != 0) * x.sum(0), 1e-5, 1e-5)
    assert_allclose(own_x.grad.cpu(), numpy.tile(pruned(w).sum(0), (rows, 1)), 1e-5, 1e-5)


def test_what_is_lacking_is_named():
    a = matrix(4, 4).to_sparse()
    for use in (
        a.cos,
        lambda: a.view(16),
        lambda: rl.sparse.to_sparse_semi_structured(a.to_dense()) + 1,
    ):
        with pytest.raises(NotImplementedError, match="for sparse tensors"):
            use()
    with pytest.raises(RuntimeError, match="multiple of 4"):
        rl.sparse.prune_2_4(rl.ones(2, 6))
