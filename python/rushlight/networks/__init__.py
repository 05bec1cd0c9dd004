"""Tensors with labelled axes, networks of them, and low-rank decompositions.

Everything here runs on every device and is differentiable.
"""

from rushlight.networks._contraction import (
    ContractionSequence,
    contract,
    kron,
    max,
    min,
    norm,
    optimal_contraction_sequence,
)
from rushlight.networks._factors import (
    LU,
    QR,
    SVD,
    Eigen,
    cholesky,
    eigen,
    lu,
    pinv,
    qr,
    solve,
    svd,
)
from rushlight.networks._labels import (
    Index,
    ITensor,
    addtags,
    findind,
    hastags,
    inds,
    noprime,
    permute,
    prime,
    random_itensor,
    removetags,
    replaceind,
)
from rushlight.networks._low_rank import (
    CP,
    Tucker,
    cp_to_tensor,
    fold,
    hosvd,
    mode_dot,
    parafac,
    tensor_train,
    tt_to_tensor,
    tucker,
    tucker_to_tensor,
    unfold,
)

__all__ = [
    "CP", "LU", "QR", "SVD", "ContractionSequence", "Eigen", "ITensor", "Index", "Tucker",
    "addtags", "cholesky", "contract", "cp_to_tensor", "eigen", "findind", "fold", "hastags",
    "hosvd", "inds", "kron", "lu", "max", "min", "mode_dot", "noprime", "norm",
    "optimal_contraction_sequence", "parafac", "permute", "pinv", "prime", "qr", "random_itensor",
    "removetags", "replaceind", "solve", "svd", "tensor_train", "tt_to_tensor", "tucker",
    "tucker_to_tensor", "unfold",
]  # fmt: skip
