"""The example of an inverse problem finds its field."""

import re
import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "conductivity.py"


def test_the_field_is_recovered_and_drawn(tmp_path):
    command = [sys.executable, EXAMPLE, "--side", "20", "--steps", "150", "--out", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert float(re.search(r"conductivity ([\d.]+)%", done.stdout)[1]) < 5
    assert (tmp_path / "recovered.svg").read_text().startswith("<svg")
