"""What is left out, and how results that have more than one right answer are compared."""

import re
from typing import Any

import torch

_LEFT_OUT = {
    r"_(?!_).*|torch\..*|.*_backward": "private",
    r"jiterator.*": "jiterator",
    r"sparse\..*|to_sparse|optim\.SparseAdam": "sparse",
    r"masked\..*": "masked prototype",
    r"(new_)?empty.*": "uninitialised result",
    r"rand.*|bernoulli|cauchy|exponential|geometric|(log_)?normal": "random result",
    r"multinomial|uniform|.*_lowrank": "random result",
    r"nn\.functional\.(.*dropout|fractional_max_pool).*": "random result",
}

# The databases put the tensor under test first; these want their first two arguments swapped.
SWAPPED = re.compile(r"einsum|where|(special\.)?polygamma|nn\.functional\.embedding(_bag)?")

# Entries whose tolerance is not that of the sample's dtype. Muon orthogonalises in bfloat16,
# and PyTorch's float64 Airy and Bessel functions are off by up to 1e-6.
PRECISION = {"nextafter": "exact", "bfloat16": "exact", "half": "exact", "optim.Muon": "bfloat16"}
PRECISION |= {
    f"special.{name}": "float32"
    for name in ["airy_ai", "bessel_j0", "bessel_j1", "bessel_y0", "bessel_y1"]
}

# Derivatives that are defined on part of the space only: the first tensor is mapped into that part.
_SYMMETRIC = "cholesky cholesky_ex eigh eigvalsh matrix_sqrth pinv.hermitian"
DOMAINS = {f"linalg.{name}": "(({0} + {0}.mT) / 2)" for name in _SYMMETRIC.split()}
DOMAINS |= dict.fromkeys(["nn.functional.ctc_loss", "nn.CTCLoss"], "{0}.log_softmax(-1)")

# Factorisations are reduced to quantities that do not depend on signs, phases or order.
_SVD = """
u, v = U[..., : S.shape[-1]], V[..., : S.shape[-1]]
rebuilt = (u * S.unsqueeze(-2)) @ v.mH
y = U.shape, V.shape, S, u * u.conj(), v * v.conj(), rebuilt, U.mH @ U, V.mH @ V"""
_SORTED = "L.gather(-1, (L.real + 0.37 * L.imag).argsort(-1))"
_INVARIANTS = {
    "svd": "\nU, S, V = y.U, y.S, y.V" + _SVD,
    "linalg.svd": "\nU, S, V = y.U, y.S, y.Vh.mH" + _SVD,
    "linalg.qr": "\nQ, R = y.Q, y.R"
    "\ny = Q.shape, R * R.conj(), (Q @ R, Q.mH @ Q) if Q.dim() > 1 else None",
    "linalg.eigh": "\nL, V = y.eigenvalues, y.eigenvectors"
    "\ny = L, V * V.conj(), (V * L.unsqueeze(-2)) @ V.mH",
    "linalg.eigvals": f"\nL = y\ny = {_SORTED}",
    "linalg.eig": "\nL, V = y.eigenvalues, y.eigenvectors"
    f"\ny = {_SORTED}, (V * V.conj()).sum(-2), (V * L.unsqueeze(-2)) @ torch.linalg.inv(V)",
}

# Which of two equal elements these pick is unspecified: given ties, the indices do not count.
_TIES = dict.fromkeys(
    ["sort", "topk", "kthvalue", "mode", "median", "nanmedian", "msort"],
    "\ny = (y.values, y.indices * 0) if isinstance(y, tuple) else y",
) | {"argsort": "\ny = y * 0"}


def left_out(name: str) -> str | None:
    return next(
        (reason for pattern, reason in _LEFT_OUT.items() if re.fullmatch(pattern, name)), None
    )


def undefined(name: str, dtype: torch.dtype) -> bool:
    """Whether a float is cut to an integer where C leaves that undefined, or rounding decides."""
    if name == "byte":
        return dtype.is_floating_point or dtype.is_complex
    return name in ("linspace", "logspace") and dtype == torch.int64


def invariants(name: str, sample: Any) -> str:
    """Code that reduces the result `y` to what every right answer shares."""
    return _TIES[name] if _tied(name, sample) else _INVARIANTS.get(name, "")


def has_unique_derivative(op: Any, sample: Any) -> bool:
    overlapping_writes = "max_unpool" in op.name and op.variant_test_name != "grad"
    return not (overlapping_writes or _tied(op.name, sample))


def _tied(name: str, sample: Any) -> bool:
    if name not in _TIES or sample.kwargs.get("stable"):
        return False
    values = sample.input.detach().double().nan_to_num()
    return values.unique().numel() < values.numel()
