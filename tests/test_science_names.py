"""Each scientific name gives on a GPU what it gives on the CPU, and the page of them is current."""

import runpy
from pathlib import Path

import pytest

import rushlight as rl

SURVEY = runpy.run_path(str(Path(__file__).parent.parent / "scripts" / "survey_science.py"))


@pytest.mark.parametrize("gpu", ["webgpu", "cuda"])
def test_every_name(gpu, request):
    gpu = request.getfixturevalue("cuda") if gpu == "cuda" else gpu
    outcomes = {call: SURVEY["probe"](call, gpu) for call in SURVEY["calls"]()}
    for call, outcome in outcomes.items():
        on_cpu = SURVEY["probe"](call, "cpu")
        close = {"rtol": 1e-3, "atol": 1e-4, "check_dtype": False, "msg": f"{call}: {{}}".format}
        rl.testing.assert_close(outcome[:2], on_cpu[:2], **close)
    if gpu == "webgpu":
        assert SURVEY["page"](outcomes) == SURVEY["PAGE"].read_text(), "run `make generate`"
