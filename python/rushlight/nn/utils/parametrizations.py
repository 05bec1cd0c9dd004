"""Ready-made parametrisations of weights."""

from typing import TYPE_CHECKING, Any

import rushlight as rl
from rushlight import Tensor, _missing
from rushlight.nn import functional as F
from rushlight.nn.init import _orthonormal
from rushlight.nn.modules.module import Module
from rushlight.nn.utils import _norms
from rushlight.nn.utils.parametrize import register_parametrization

__all__ = ["orthogonal", "spectral_norm", "weight_norm"]


class _Orthogonal(Module):
    """Maps the lower triangle of a tall matrix to orthonormal columns, which `base` then turns."""

    base: Tensor | None

    def __init__(self, weight: Tensor, orthogonal_map: str, use_trivialization: bool) -> None:
        super().__init__()
        if orthogonal_map not in ("matrix_exp", "cayley", "householder"):
            raise ValueError(f"orthogonal: there is no orthogonal_map {orthogonal_map!r}")
        if orthogonal_map == "householder" and weight.is_complex():
            raise ValueError("orthogonal: the householder map is for real weights")
        self.shape, self.orthogonal_map = weight.shape, orthogonal_map
        if use_trivialization:
            self.register_buffer("base", None)

    def _upright(self, x: Tensor) -> Tensor:
        return x.mT if self.shape[-2] < self.shape[-1] else x

    def forward(self, X: Tensor) -> Tensor:
        tall = self._upright(X)
        rows, columns = tall.shape[-2:]
        if self.orthogonal_map == "householder":
            vectors, signs = tall.tril(-1), tall.diagonal(0, -2, -1).int()[..., None, :]
            basis = rl.linalg.householder_product(vectors, 2 / (1 + vectors.square().sum(-2)))
            basis = basis * signs
        else:
            lower = F.pad(tall.tril(), (0, rows - columns))
            skew, one = lower - lower.mH, rl.eye(rows, dtype=X.dtype, device=X.device)
            if self.orthogonal_map == "cayley":
                basis = rl.linalg.solve_ex(one - skew / 2, (one + skew / 2)[..., :columns]).result
            else:
                basis = rl.linalg.matrix_exp(skew)[..., :columns]
        base = getattr(self, "base", None)
        return self._upright(basis if base is None else base @ basis)

    @rl.no_grad()
    def right_inverse(self, Q: Tensor) -> Tensor:
        if Q.shape != self.shape:
            raise ValueError(f"orthogonal: expected shape {self.shape}, but got {Q.shape}")
        tall = self._upright(Q)
        rows, columns = tall.shape[-2:]
        if hasattr(self, "base"):
            rest = tall.new_empty(*tall.shape[:-1], rows - columns).normal_()
            self.base = _orthonormal(rl.cat([tall, rest], -1))
            # Householder's map takes this to the identity, and the others ignore its diagonal.
            return rl.zeros_like(Q) - rl.eye(*Q.shape[-2:], dtype=Q.dtype, device=Q.device)
        if self.orthogonal_map != "householder":
            raise NotImplementedError(f"{self.orthogonal_map} has no inverse without a base")
        packed, scales = rl.geqrf(tall)
        # LAPACK skips a reflector that `forward` applies, so its sign changes.
        signs = packed.diagonal(0, -2, -1).sign() * rl.where(scales == 0, -1, 1)
        return self._upright(packed.diagonal_scatter(signs, 0, -2, -1))


def orthogonal(
    module: Any,
    name: str = "weight",
    orthogonal_map: str | None = None,
    *,
    use_trivialization: bool = True,
) -> Any:
    """Keep the columns of a weight orthonormal, or the rows of a wide one."""
    weight = getattr(module, name, None)
    if not isinstance(weight, Tensor) or weight.dim() < 2:
        raise ValueError(f"orthogonal: {type(module).__name__} has no matrix named {name!r}")
    if orthogonal_map is None:
        is_exponential = weight.shape[-2] == weight.shape[-1] or weight.is_complex()
        orthogonal_map = "matrix_exp" if is_exponential else "householder"
    constraint = _Orthogonal(weight, orthogonal_map, use_trivialization)
    return register_parametrization(module, name, constraint, unsafe=True)


class _WeightNorm(Module):
    def __init__(self, dim: int | None = 0) -> None:
        super().__init__()
        self.dim = dim

    def forward(self, weight_g: Tensor, weight_v: Tensor) -> Tensor:
        return _norms.with_lengths(weight_v, weight_g, self.dim)

    def right_inverse(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        return _norms.lengths(weight, self.dim), weight


def weight_norm(module: Any, name: str = "weight", dim: int | None = 0) -> Any:
    """Learn a weight as a direction, and the lengths of its slices along `dim`."""

    def accept_hook_layout(state: dict[str, Any], prefix: str, *rest: Any) -> None:
        for index, part in enumerate("gv"):
            if (old := f"{prefix}{name}_{part}") in state:
                state[f"{prefix}parametrizations.{name}.original{index}"] = state.pop(old)

    module._register_load_state_dict_pre_hook(accept_hook_layout)
    return register_parametrization(module, name, _WeightNorm(dim), unsafe=True)


class _SpectralNorm(Module):
    def __init__(self, weight: Tensor, n_power_iterations: int, dim: int, eps: float) -> None:
        super().__init__()
        if n_power_iterations <= 0:
            raise ValueError(f"n_power_iterations must be positive, but is {n_power_iterations}")
        self.n_power_iterations, self.dim, self.eps = n_power_iterations, dim, eps
        if weight.dim() > 1:
            matrix = _norms.as_matrix(weight.detach(), dim)
            for name, vector in zip(
                ("_u", "_v"), _norms.random_directions(matrix, eps), strict=True
            ):
                self.register_buffer(name, vector)
            self._refine(matrix, 15)

    def _refine(self, matrix: Tensor, steps: int) -> None:
        for _ in range(steps):
            _norms.power_step(matrix, self._v, self._u, self.eps)
            _norms.power_step(matrix.mH, self._u, self._v, self.eps)

    def forward(self, weight: Tensor) -> Tensor:
        if weight.dim() == 1:
            return F.normalize(weight, dim=0, eps=self.eps)
        matrix = _norms.as_matrix(weight, self.dim)
        self._refine(matrix, self.n_power_iterations if self.training else 0)
        return weight / _norms.largest_singular_value(matrix, self._u, self._v)

    def right_inverse(self, value: Tensor) -> Tensor:
        return value


def spectral_norm(
    module: Any,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> Any:
    """Divide a weight by its largest singular value, as a matrix whose rows are along `dim`."""
    norm = _SpectralNorm(
        getattr(module, name), n_power_iterations, _norms.output_dim(module, dim), eps
    )
    return register_parametrization(module, name, norm)


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
