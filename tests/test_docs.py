"""Runs the Python examples of the README and the manual: each page in a process of its own."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```$", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    script = tmp_path / "page.py"
    script.write_text("\n".join(examples(page)), encoding="utf-8")
    command = [sys.executable, "-m", "rushlight", script]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!\w+:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_demo_learns_saves_and_draws(tmp_path):
    demo = ROOT / "examples" / "fashion_mnist.py"
    options = ["--epochs", "2", "--limit", "3000", "--device", "cpu", "--out", tmp_path]
    command = [sys.executable, "-m", "rushlight", demo, *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert float(re.search(r"reloaded model: ([\d.]+)%", done.stdout)[1]) > 75
    assert (tmp_path / "predictions.png").read_bytes().startswith(b"\x89PNG")


def test_the_shortest_example_learns():
    command = [sys.executable, "-m", "rushlight", ROOT / "examples" / "spirals.py"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert float(re.search(r"accuracy ([\d.]+)%", done.stdout)[1]) > 95, done.stderr
