"""The workloads and the traps under Pyodide. js/tests/python_torch.test.js runs this."""

import json
import runpy
from pathlib import Path

import pytest
import torch
from record_workloads import NAMES, results

HERE = Path(__file__).parent
TRAPS = HERE.parent / "traps"
RUNNER = runpy.run_path(str(TRAPS / "run.py"))
CASES = runpy.run_path(str(TRAPS / "cases.py"))
# These need threads, `fork` or `resource`.
IMPOSSIBLE = {
    "case_dropping_deep_unread_chain",
    "case_forked_child_computes_on_cpu",
    "case_forward_without_backward_frees_its_graph",
    "case_threads_run_backward_on_shared_leaf",
    "case_unread_running_total_stays_small",
    "case_unread_tensor_crosses_threads",
}

both_devices = pytest.mark.parametrize("device", ["cpu", "cuda"])


def recorded(path):
    return json.loads(path.read_text(encoding="utf-8"))


@both_devices
@pytest.mark.parametrize("name", NAMES)
def test_workload(name, device):
    with torch.profiler.counters() as seen:
        got = results(name, device)
    assert got == pytest.approx(recorded(HERE / "workloads.json")[name], rel=1e-4)
    assert seen.fallbacks == 0


@both_devices
@pytest.mark.parametrize(
    "name", [name for name in RUNNER["case_names"](TRAPS / "cases.py") if name not in IMPOSSIBLE]
)
def test_trap(name, device):
    case, want = CASES[name], recorded(TRAPS / "expected.json")[name]
    tolerance = getattr(case, "tolerance", (RUNNER["RTOL"], RUNNER["ATOL"]))
    got = RUNNER["plain"](case(torch, device))
    assert list(RUNNER["differences"](got, want, *tolerance)) == []
