"""Recovers the conductivity inside a plate from temperatures, by gradient descent through a solve.

Heat is put in at a few places, one at a time, while the rim is kept cold. The steady temperature
solves a sparse system whose entries depend on the conductivity, so the misfit has a gradient.
"""

import argparse
from pathlib import Path
from typing import Any

import rushlight as rl
import rushlight.numpy as np
from rushlight import Tensor, display
from rushlight.scipy import sparse
from rushlight.scipy.sparse.linalg import spsolve


def differences(side: int) -> Any:
    """The matrix from cells to the drop in temperature over each face, the rim's included."""
    line = sparse.diags_array([1.0, -1.0], offsets=[0, -1], shape=(side + 1, side))
    same = sparse.eye_array(side)
    return sparse.vstack([sparse.kron(line, same), sparse.kron(same, line)], format="csr")


def temperatures(drops: Any, log_conductivity: Tensor, heat: Tensor) -> Tensor:
    touching = abs(drops)
    on_faces = rl.as_tensor(touching @ log_conductivity.flatten() / touching.sum(1)).exp()
    return rl.as_tensor(spsolve(drops.T @ drops.multiply(on_faces[:, None]), heat))


def bump(side: int, row: float, column: float, width: float) -> Tensor:
    places = (rl.arange(side) + 0.5) / side
    return (-((places[:, None] - row) ** 2 + (places - column) ** 2) / width**2).exp()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=48)
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--out", type=Path, default=Path("conductivity"))
    options = parser.parse_args()
    side = options.side
    rl.set_default_dtype(rl.float64)
    np.set_default_device("cpu")  # The matrices must be where the tensors are.

    truth = 1.2 * bump(side, 0.35, 0.3, 0.17) - bump(side, 0.65, 0.7, 0.14)
    spots = [(row, column) for row in (0.2, 0.5, 0.8) for column in (0.2, 0.5, 0.8)]
    heat = rl.stack([bump(side, *spot, 0.1).flatten() for spot in spots], 1)
    drops = differences(side)
    measured = temperatures(drops, truth, heat)

    guess = rl.zeros(side, side, requires_grad=True)
    optimizer = rl.optim.Adam([guess], lr=0.05)
    schedule = rl.optim.lr_scheduler.CosineAnnealingLR(optimizer, options.steps)
    misfits = []
    for _ in range(options.steps):
        misfit = (temperatures(drops, guess, heat) - measured).square().sum() / measured.norm() ** 2
        roughness = guess.diff(dim=0).square().mean() + guess.diff(dim=1).square().mean()
        optimizer.zero_grad()
        (misfit + 1e-3 * roughness).backward()
        optimizer.step()
        schedule.step()
        misfits.append(misfit.item())

    found, true = guess.detach().exp(), truth.exp()
    print(f"misfit from {misfits[0]:.1e} to {misfits[-1]:.1e}")
    print(f"error of the conductivity {(found - true).norm() / true.norm():.2%}")
    options.out.mkdir(parents=True, exist_ok=True)
    display.heatmap(true, title="True conductivity").save(options.out / "true.svg")
    display.heatmap(found, title="Recovered conductivity").save(options.out / "recovered.svg")
    display.plot(misfits, title="Misfit", xlabel="step", log=True).save(options.out / "misfit.svg")
    print(f"pictures are in {options.out}")


if __name__ == "__main__":
    main()
