"""Approximate singular value decompositions, from a random sample of a matrix's range."""

import rushlight as rl
from rushlight import Tensor


def svd_lowrank(
    A: Tensor, q: int | None = 6, niter: int | None = 2, M: Tensor | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """`U`, `S` and `V` of rank `q`, such that `A - M` is near `U @ diag(S) @ V.mH`."""
    matrix = A if M is None else A - M
    if matrix.size(-2) < matrix.size(-1):
        right, values, left = svd_lowrank(matrix.mH, q, niter)
        return left, values, right
    shape = matrix.size(-1), 6 if q is None else q
    basis = rl.linalg.qr(matrix @ rl.randn(shape, dtype=matrix.dtype, device=matrix.device)).Q
    for _ in range(2 if niter is None else niter):
        basis = rl.linalg.qr(matrix @ rl.linalg.qr(matrix.mH @ basis).Q).Q
    left, values, right = rl.linalg.svd(basis.mH @ matrix, full_matrices=False)
    return basis @ left, values, right.mH


def pca_lowrank(
    A: Tensor, q: int | None = None, center: bool = True, niter: int = 2
) -> tuple[Tensor, Tensor, Tensor]:
    """As `svd_lowrank`, of samples in rows. The columns of `V` are the principal directions."""
    most = min(A.shape[-2:])
    q = min(6, most) if q is None else q
    if not 0 <= q <= most or niter < 0:
        raise ValueError(f"pca_lowrank: needs 0 <= q <= {most} and niter >= 0, got {q} and {niter}")
    return svd_lowrank(A, q, niter, A.mean(-2, keepdim=True) if center else None)
