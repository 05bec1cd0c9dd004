"""Find the ground state of the spin-1/2 Heisenberg chain by two-site DMRG, and plot it.

The check is an exact diagonalisation by SciPy. Needs `scipy` and `matplotlib`.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import scipy.sparse
import scipy.sparse.linalg
from matplotlib.figure import Figure

import rushlight as rl
from rushlight import networks as tn

IDENTITY, RAISE, SPIN_Z = np.eye(2), np.array([[0.0, 1.0], [0.0, 0.0]]), np.diag([0.5, -0.5])
LOWER = RAISE.T
# S·S for two neighbours, as a sum of products.
BOND = [(0.5 * RAISE, LOWER), (0.5 * LOWER, RAISE), (SPIN_Z, SPIN_Z)]


def exact_energy(length: int) -> float:
    bond = sum(np.kron(left, right) for left, right in BOND)
    eye, kron = scipy.sparse.identity, scipy.sparse.kron
    terms = (
        kron(eye(2**site), kron(bond, eye(2 ** (length - 2 - site)), "csr"), "csr")
        for site in range(length - 1)
    )
    start = np.random.default_rng(0).standard_normal(2**length)
    return scipy.sparse.linalg.eigsh(sum(terms), k=1, which="SA", v0=start)[0][0]


def hamiltonian(sites: list[tn.Index], links: list[tn.Index]) -> list[tn.ITensor]:
    """One tensor for each site. A link is 0 before a bond's term, 4 after it, and 1 to 3 within."""
    block = np.zeros((5, 5, 2, 2))
    block[0, 0] = block[4, 4] = IDENTITY
    for state, (left, right) in enumerate(BOND, 1):
        block[0, state], block[state, 4] = left, right
    return [tn.ITensor(block, [links[n], links[n + 1], s.prime(), s]) for n, s in enumerate(sites)]


def lowest_state(
    apply: Callable[[tn.ITensor], tn.ITensor], start: tn.ITensor, steps: int = 8
) -> tuple[float, tn.ITensor]:
    """Minimise the energy over a few Krylov vectors."""
    basis, images = [start / tn.norm(start)], []
    for _ in range(steps):
        images.append(apply(basis[-1]).permute(start.inds))
        rest = images[-1]
        for vector in basis * 2:  # The second round removes what rounding left.
            rest = rest - vector * tn.contract(vector, rest)
        if len(basis) == steps or tn.norm(rest).item() < 1e-10:
            break
        basis.append(rest / tn.norm(rest))
    row = tn.Index(len(basis), "krylov")
    vectors = tn.ITensor(rl.stack([x.tensor for x in basis]), [row, *start.inds])
    mapped = tn.ITensor(rl.stack([x.tensor for x in images]), [row.prime(), *start.inds])
    values, mixtures = tn.eigen(tn.contract(vectors, mapped), [row], ishermitian=True)
    best = tn.contract(tn.ITensor(mixtures.tensor[:, 0], [row]), vectors)
    return values.tensor[0].item(), best


class Chain:
    """A matrix product state, and the Hamiltonian as seen from each of its bonds."""

    def __init__(self, length: int) -> None:
        self.sites = [tn.Index(2, f"s{n}") for n in range(length)]
        links = [tn.Index(5, f"w{n}") for n in range(length + 1)]
        bonds = [tn.Index(1, f"b{n}") for n in range(length + 1)]
        self.operators = hamiltonian(self.sites, links)
        # Spins up and down in turn.
        self.state = [
            tn.ITensor(IDENTITY[n % 2].reshape(1, 2, 1), [bonds[n], site, bonds[n + 1]])
            for n, site in enumerate(self.sites)
        ]
        # `left[n]` and `right[n]` hold all the sites to that side of site `n`.
        first, last = np.eye(5)[[0, 4]].reshape(2, 1, 5, 1)
        self.left = {0: tn.ITensor(first, [bonds[0].prime(), links[0], bonds[0]])}
        self.right = {length - 1: tn.ITensor(last, [bonds[-1].prime(), links[-1], bonds[-1]])}
        for n in range(length - 1, 0, -1):
            self.right[n - 1] = self.extended(self.right[n], n)

    def extended(self, side: tn.ITensor, n: int) -> tn.ITensor:
        return tn.contract(side, self.state[n], self.operators[n], self.state[n].prime())

    def improve(self, n: int, rightward: bool, maxdim: int) -> tuple[float, float]:
        """Optimise sites `n` and `n + 1`. Give the energy, and the entropy across their bond."""
        around = [self.left[n], *self.operators[n : n + 2], self.right[n + 1]]
        pair = tn.contract(self.state[n], self.state[n + 1])
        energy, pair = lowest_state(lambda x: tn.contract(x, *around).noprime(), pair)
        rows = [index for index in self.state[n].inds if index in pair.inds]
        u, s, v, _, _ = tn.svd(pair, rows, maxdim=maxdim, cutoff=1e-8)
        if rightward:
            self.state[n : n + 2] = u, tn.contract(s, v)
            self.left[n + 1] = self.extended(self.left[n], n)
        else:
            self.state[n : n + 2] = tn.contract(u, s), v
            self.right[n] = self.extended(self.right[n + 1], n + 1)
        weights = s.tensor.diagonal().square()
        return energy, -(weights * weights.log()).sum().item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=16, choices=range(2, 23), metavar="2..22")
    parser.add_argument("--out", type=Path, default=Path("heisenberg_dmrg.png"))
    options = parser.parse_args()

    chain, exact, errors = Chain(options.sites), exact_energy(options.sites), []
    bonds = range(options.sites - 1)
    for maxdim in (8, 16, 32, 64):
        steps = [chain.improve(n, True, maxdim) for n in bonds]
        steps += [chain.improve(n, False, maxdim) for n in reversed(bonds)]
        energies, entropies = zip(*steps, strict=True)
        errors += [abs(energy - exact) for energy in energies]
        print(f"bond dimension {maxdim:2}: energy {energies[-1]:.10f}")
    print(f"exact diagonalisation: energy {exact:.10f}, error {errors[-1]:.1e}")

    figure = Figure(figsize=(9, 3.5), layout="constrained")
    convergence, profile = figure.subplots(1, 2)
    convergence.semilogy(errors)
    convergence.set(xlabel="two-site update", ylabel="error of the energy")
    profile.plot(bonds, entropies[: -len(bonds) - 1 : -1], "o-")
    profile.set(xlabel="bond", ylabel="entanglement entropy")
    figure.suptitle(f"DMRG for a Heisenberg chain of {options.sites} sites")
    figure.savefig(options.out)
    print(f"plot: {options.out}")


if __name__ == "__main__":
    main()
