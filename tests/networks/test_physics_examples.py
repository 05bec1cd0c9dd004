"""The two physics examples reach the known answers, and draw their plots."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def energies(script, plot, *options):
    command = [sys.executable, EXAMPLES / script, "--out", plot, *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert plot.read_bytes().startswith(b"\x89PNG")
    return [float(number) for number in re.findall(r"energy (\S+?),?\s", done.stdout)]


def test_dmrg_agrees_with_exact_diagonalisation(tmp_path):
    *_, found, exact = energies("heisenberg_dmrg.py", tmp_path / "plot.png")
    assert exact == pytest.approx(-6.9117371456, abs=1e-9)
    assert found == pytest.approx(exact, abs=1e-6)


def test_the_renormalised_gradient_is_onsagers_energy(tmp_path):
    found = energies("ising_trg.py", tmp_path / "plot.png", "--beta", "0.3", "0.5")
    assert found == pytest.approx([-0.704499, -1.745565], abs=1e-3)
