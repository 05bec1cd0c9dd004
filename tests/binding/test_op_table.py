"""The op table is well formed, and what is generated from it is fresh."""

import runpy
from pathlib import Path

from rushlight import _native

ROOT = Path(__file__).parents[2]
NAMESPACES = (
    "torch method property functional linalg fft special scipy_linalg scipy_special init nn_grad "
    "private native"
)
OPTIONS = "alias inplace inplace_argument out factory variadic reads autocast"


def test_every_function_is_documented():
    assert [(f["namespace"], f["name"]) for f in _native.describe() if not f["doc"]] == []


def test_every_flag_is_known():
    used = {flag for f in _native.describe() for o in f["overloads"] for flag, _ in o["flags"]}
    assert used <= {*NAMESPACES.split(), *OPTIONS.split()}


def test_no_overload_is_hidden_by_an_equal_one():
    def has_twins(function):
        signatures = [repr(overload["parameters"]) for overload in function["overloads"]]
        return len(set(signatures)) < len(signatures)

    assert [(f["namespace"], f["name"]) for f in _native.describe() if has_twins(f)] == []


def test_stubs_and_reference_are_fresh():
    files = runpy.run_path(str(ROOT / "scripts/generate_from_table.py"))["generated_files"]()
    stale = [path.name for path, text in files.items() if path.read_text() != text]
    assert not stale, "run `make generate`"
