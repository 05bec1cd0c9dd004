"""Matrix products with a sparse factor."""

from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import private as ops
from rushlight.sparse._carrier import Rule, lacks, values_of
from rushlight.sparse._construction import runtime_errors
from rushlight.sparse._conversion import in_layout
from rushlight.sparse._tensor import Compressed, Coordinates, Matrix, SparseTensor

rule = SparseTensor._rule


def _times_dense(matrix: Matrix, dense: Tensor) -> Tensor:
    if dense.ndim <= 2:
        return ops.sparse_matmul_dense(*matrix, dense)
    columns = dense.movedim(-2, 0)
    product = ops.sparse_matmul_dense(*matrix, columns.flatten(1))
    return product.unflatten(1, columns.shape[1:]).movedim(0, -2)


def _product(name: str, a: Tensor, b: Tensor) -> Tensor:
    if a.dtype is not b.dtype and not rl.is_autocast_enabled(a.device.type):
        raise RuntimeError(f"{name}: expected the same dtype, but got {a.dtype} and {b.dtype}")
    left, right = tuple(a.shape), tuple(b.shape)
    if not (left and right) or left[-1] != right[-min(len(right), 2)]:
        raise RuntimeError(f"{name}: cannot multiply {left} by {right}")
    if not isinstance(b, SparseTensor):
        return _times_dense(a._lines(), b) if isinstance(a, SparseTensor) else a @ b
    if not isinstance(a, SparseTensor):
        product = _times_dense(b._lines(True), a if a.ndim == 1 else a.mT)
        return product if a.ndim == 1 else product.mT.contiguous()
    pattern, values = ops.sparse_canonical(*ops.sparse_matmul(*a._lines(), *b._lines()))
    index_dtype = getattr(a._structure, "index_dtype", rl.int64)
    return in_layout(Compressed(pattern, rl.sparse_csr, index_dtype).holding(values), a.layout)


def _check_ranks(name: str, a: Tensor, b: Tensor, ranks: tuple[int, int]) -> None:
    if (a.ndim, b.ndim) != ranks:
        raise RuntimeError(
            f"{name}: expected {ranks[0]}-D and {ranks[1]}-D tensors, but got {tuple(a.shape)} and "
            f"{tuple(b.shape)}"
        )


def mm(mat1: Tensor, mat2: Tensor, reduce: str = "sum") -> Tensor:
    """The product of matrices, sparse or dense. `reduce` may be `mean`, `amax` or `amin` too."""
    _check_ranks("mm", mat1, mat2, (2, 2))
    if reduce == "sum":
        return _product("mm", mat1, mat2)
    if reduce not in ("mean", "amax", "amin", "max", "min"):
        raise RuntimeError(f"sparse.mm: reduce must be sum, mean, amax or amin, not {reduce!r}")
    if not isinstance(mat1, SparseTensor) or isinstance(mat2, SparseTensor):
        raise RuntimeError("sparse.mm: with reduce, expected a sparse and then a dense matrix")
    pattern, values = ops.sparse_canonical(*mat1._lines())
    sums = _product("mm", mat1, mat2)
    if reduce == "mean":
        return sums / ops.sparse_counts(pattern, 1).clamp_min(1).unsqueeze(1)
    terms = mat2.index_select(0, ops.sparse_indices(pattern)) * values.unsqueeze(1)
    rows, how = ops.sparse_row_indices(pattern).long(), f"a{reduce[-3:]}"
    return rl.zeros_like(sums).index_reduce(0, rows, terms, how, include_self=False)


def _plus(input: Tensor, product: Tensor, beta: Any, alpha: Any) -> Tensor:
    product = product if alpha == 1 else product * alpha
    if beta == 0:
        return product if input.layout is product.layout else product.to_dense()
    if not isinstance(input, SparseTensor):
        input = input.expand(product.shape)
    return (input if beta == 1 else input * beta) + product


def addmm(mat: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    """`beta * mat + alpha * (mat1 @ mat2)`."""
    return _plus(mat, mm(mat1, mat2), beta, alpha)


def sampled_addmm(
    input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Any = 1, alpha: Any = 1
) -> Tensor:
    """`beta * input + alpha * (mat1 @ mat2)`, only where the CSR matrix `input` has entries."""
    if not isinstance(input, SparseTensor) or not input.is_sparse_csr:
        raise RuntimeError(f"sampled_addmm: expected a CSR matrix, but got {input.layout}")
    input = input._merged()
    with runtime_errors("sampled_addmm"):
        products = ops.sparse_sample_product(input._structure.pattern, mat1, mat2)
    result: Tensor = input._structure.holding(_plus(values_of(input), products, beta, alpha))
    return result


def hspmm(mat1: Tensor, mat2: Tensor) -> Tensor:
    """A sparse matrix times a dense one, as a sparse tensor of the rows that have entries."""
    if not isinstance(mat1, SparseTensor):
        raise RuntimeError(f"hspmm: expected a sparse matrix, but got {mat1.layout}")
    rows = mat1._structure.coo.indices[0].unique()
    kept = Coordinates(rows.unsqueeze(0), (len(mat1), mat2.shape[-1]), True)
    return kept.holding(mm(mat1.index_select(0, rows), mat2))


def smm(input: Tensor, mat: Tensor) -> Tensor:
    """A sparse matrix times a dense one, as a sparse matrix."""
    return mm(input, mat.to_sparse())


def spsolve(input: Tensor, other: Tensor, *, left: bool = True) -> Tensor:
    """Solve `input @ x = other`, or without `left`, `x @ input = other`, by sparse LU."""
    if not isinstance(input, SparseTensor):
        raise RuntimeError(f"spsolve: expected a sparse matrix, but got {input.layout}")
    with runtime_errors("spsolve"):
        factors, *_ = ops.solver_lu(*input._lines(), "auto", None)
        if left:
            return ops.solver_substitute(factors, other, "N")
        return ops.solver_substitute(factors, other.t(), "T").t()


@rule("mm")
def _mm(func: Rule, input: Tensor, mat2: Tensor) -> Tensor:
    return mm(input, mat2)


@rule("mv")
def _mv(func: Rule, input: Tensor, vec: Tensor) -> Tensor:
    _check_ranks("mv", input, vec, (2, 1))
    return _product("mv", input, vec)


@rule("matmul")
def _matmul(func: Rule, input: Tensor, other: Tensor) -> Tensor:
    if isinstance(input, SparseTensor) and input.ndim == 3:
        return input.bmm(other)
    return _product("matmul", input, other)


@rule("bmm")
def _bmm(func: Rule, input: Tensor, mat2: Tensor) -> Tensor:
    _check_ranks("bmm", input, mat2, (3, 3))
    if input.sparse_dim() != 3 or isinstance(mat2, SparseTensor):
        lacks("bmm other than of a sparse tensor and a dense one")
    count, height, width = input.shape
    if mat2.shape[:2] != (count, width):
        raise RuntimeError(f"bmm: cannot multiply {tuple(input.shape)} by {tuple(mat2.shape)}")
    batches, rows, columns = input._structure.indices
    indices = rl.stack([batches * height + rows, batches * width + columns])
    blocks = Coordinates(indices, (count * height, count * width)).holding(values_of(input))
    return _product("bmm", blocks, mat2.flatten(0, 1)).view(count, height, mat2.shape[2])


@rule("addmm")
def _addmm(func: Rule, input: Tensor, mat1: Tensor, mat2: Tensor, **scales: Any) -> Tensor:
    return addmm(input, mat1, mat2, **scales)


@rule("addmv")
def _addmv(
    func: Rule, input: Tensor, mat: Tensor, vec: Tensor, *, beta: Any = 1, alpha: Any = 1
) -> Tensor:
    return _plus(input, mat.mv(vec), beta, alpha)


@rule("linear")
def _linear(func: Rule, input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if isinstance(weight, SparseTensor) and not isinstance(input, SparseTensor):
        product = _product("linear", weight, input.reshape(-1, input.shape[-1]).t())
        product = product.t().reshape(*input.shape[:-1], len(weight))
    else:
        product = _product("linear", input, weight.t())
    return product if bias is None else product.to_dense() + bias
