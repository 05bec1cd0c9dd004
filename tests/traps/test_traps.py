"""Runs each trap in a process of its own, on every device, against PyTorch's recorded answer."""

import json
import runpy
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RUNNER = runpy.run_path(str(HERE / "run.py"))
EXPECTED = json.loads((HERE / "expected.json").read_text(encoding="utf-8"))
SECONDS_ALLOWED = 120


@pytest.mark.parametrize("name", RUNNER["case_names"](HERE / "cases.py"))
@pytest.mark.parametrize("target", ["cpu", "webgpu", "webgpu_default_limits", "cuda"])
def test_trap(target, name, monkeypatch, request):
    if target == "cuda":
        request.getfixturevalue("cuda")
    device, _, limited = target.partition("_")
    if limited:
        monkeypatch.setenv("RUSHLIGHT_LIMITS", "webgpu")
    else:
        monkeypatch.delenv("RUSHLIGHT_LIMITS", raising=False)
    run_case = RUNNER["run_case"]
    got, rtol, atol = run_case(HERE / "cases.py", name, "rushlight", device, SECONDS_ALLOWED)
    assert list(RUNNER["differences"](got, EXPECTED[name], rtol, atol)) == []
