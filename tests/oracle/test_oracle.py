"""Replays the oracle cases on Rushlight, and compares with PyTorch's recorded answers."""

import functools
import json
import math

import oracle_case
import pytest

import rushlight

SINGLE, DOUBLE = (2e-5, 1e-5), (1e-10, 1e-11)
TOLERANCES = {
    "float16": (2e-3, 2e-3),
    "bfloat16": (1.6e-2, 1.6e-2),
    "float32": SINGLE,
    "complex64": SINGLE,
    "float64": DOUBLE,
    "complex128": DOUBLE,
}


@functools.cache
def answers(family):
    return json.loads((oracle_case.ANSWERS / f"{family}.json").read_text(encoding="utf-8"))


def differences(got, want, chosen, usual=SINGLE, at=""):
    """Yield a line for each place where `got` departs from `want`."""
    if isinstance(got, dict) and isinstance(want, dict) and list(got) == list(want):
        for key in want:
            tolerance = TOLERANCES.get(key.partition("[")[0], usual)
            yield from differences(got[key], want[key], chosen, tolerance, f"{at} {key}")
    elif isinstance(got, list) and isinstance(want, list) and len(got) == len(want):
        for place, pair in enumerate(zip(got, want, strict=True)):
            yield from differences(*pair, chosen, usual, f"{at} #{place}")
    else:
        same = type(got) is type(want) and got == want
        if isinstance(got, float) and isinstance(want, float):
            rtol, atol = chosen or usual
            close = math.isfinite(want) and abs(got - want) <= atol + rtol * abs(want)
            same = same or close or (math.isnan(got) and math.isnan(want))
        if not same:
            yield f"{at}: got {got!s:.200}, PyTorch has {want!s:.200}"


@pytest.mark.parametrize(
    ("family", "source"),
    [
        pytest.param(family, source, id=f"{family}: {source[:100]}")
        for family in oracle_case.families()
        for source in oracle_case.programs(family)
    ],
)
def test_agrees_with_pytorch(family, source, device):
    assert source in answers(family), f"no answer yet: run `record.py {family}` under PyTorch"
    want = answers(family)[source]
    if "raises" not in want:
        got, tolerance = oracle_case.run(source, rushlight, device)
        problems = list(differences(got, want, tolerance))
        assert not problems, "\n".join([source, *problems[:6]])
        return
    with pytest.raises(Exception, match=r"\S") as caught:
        oracle_case.run(source, rushlight, device)
    raised = oracle_case.builtin_class(caught.value)
    assert raised == want["raises"], f"{source}\n{raised}: {caught.value}"
