"""Differentiate the free energy of the 2-D Ising model through a tensor renormalisation.

The derivative passes through every truncated SVD, and gives the internal energy, which Onsager
found in closed form. Needs `scipy` and `matplotlib`.
"""

import argparse
from pathlib import Path

import numpy as np
import scipy.special
from matplotlib.figure import Figure

import rushlight as rl
from rushlight import networks as tn


def onsager_energy(beta: np.ndarray | float) -> np.ndarray:
    modulus = 2 * np.sinh(2 * beta) / np.cosh(2 * beta) ** 2
    integral = scipy.special.ellipk(modulus**2)
    return -(1 + 2 / np.pi * (2 * np.tanh(2 * beta) ** 2 - 1) * integral) / np.tanh(2 * beta)


def site_tensor(beta: rl.Tensor) -> tn.ITensor:
    """One spin, with half of each of its bonds: left, up, right and down."""
    even, odd = beta.cosh().sqrt(), beta.sinh().sqrt()
    half_bond = rl.stack([rl.stack([even, odd]), rl.stack([even, -odd])])
    across, along = tn.Index(2, "x"), tn.Index(2, "y")
    values = rl.einsum("sl,su,sr,sd->lurd", *[half_bond] * 4)
    return tn.ITensor(values, [across, along, across.prime(), along.prime()])


def split(x: tn.ITensor, rows: list[tn.Index], maxdim: int) -> tuple[tn.ITensor, tn.ITensor]:
    """Two halves of `x`, which end in a new index and in its primed form."""
    u, s, v, _, _ = tn.svd(x, rows, maxdim=maxdim, cutoff=1e-9)
    root = s.tensor.diagonal().sqrt().diag()
    link, (first, second) = tn.Index(len(root), "link"), s.inds
    return u * tn.ITensor(root, [first, link]), v * tn.ITensor(root, [second, link.prime()])


def coarsened(site: tn.ITensor, maxdim: int) -> tn.ITensor:
    """One step of Levin and Nave's method, which halves the number of tensors."""
    left, up, right, down = site.inds
    upper_left, lower_right = split(site, [left, up], maxdim)
    lower_left, upper_right = split(site, [left, down], maxdim)
    top, bottom, west, east = left.prime(2), left.prime(3), up.prime(2), up.prime(3)
    # Going round a square of the lattice, each corner gives the half that faces inward.
    return tn.contract(
        lower_right.replaceind([right, down], [top, west]),
        lower_left.replaceind([left, down], [top, east]),
        upper_left.replaceind([left, up], [bottom, east]),
        upper_right.replaceind([right, up], [bottom, west]),
    )


def log_partition(beta: rl.Tensor, maxdim: int, steps: int) -> rl.Tensor:
    """`log Z` for each spin, on a torus of `2 ** steps` spins."""
    site, total = site_tensor(beta), rl.zeros_like(beta)
    for step in range(steps):
        # Any scale cancels from the result, so it needs no gradient.
        scale = tn.norm(site.detach()).tensor
        total = total + scale.log() / 2**step
        site = coarsened(site / scale, maxdim)
    return total + rl.einsum("abab", site.tensor).log() / 2**steps


def internal_energy(beta: float, maxdim: int, steps: int) -> float:
    parameter = rl.tensor(beta, dtype=rl.float64, requires_grad=True)
    return -rl.autograd.grad(log_partition(parameter, maxdim, steps), parameter)[0].item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beta", type=float, nargs="+", default=[0.2, 0.3, 0.4, 0.5, 0.6, 0.7])
    parser.add_argument("--maxdim", type=int, default=16, help="singular values to keep")
    parser.add_argument("--steps", type=int, default=12, help="halvings of the lattice")
    parser.add_argument("--out", type=Path, default=Path("ising_trg.png"))
    options = parser.parse_args()
    if min(options.beta) <= 0:
        parser.error("--beta must be positive")

    energies = []
    for beta in options.beta:
        energies.append(internal_energy(beta, options.maxdim, options.steps))
        exact = onsager_energy(beta)
        error = abs(energies[-1] - exact)
        print(f"beta {beta}: energy {energies[-1]:.6f}, Onsager {exact:.6f}, error {error:.1e}")

    figure = Figure(figsize=(5.5, 4), layout="constrained")
    axes, curve = figure.subplots(), np.linspace(0.1, 0.8, 200)
    axes.plot(curve, onsager_energy(curve), label="Onsager")
    axes.plot(options.beta, energies, "o", label=f"autograd, {options.maxdim} singular values")
    axes.set(xlabel="inverse temperature β", ylabel="energy per spin", title="The 2-D Ising model")
    axes.legend()
    figure.savefig(options.out)
    print(f"plot: {options.out}")


if __name__ == "__main__":
    main()
