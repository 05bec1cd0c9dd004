"""A quick sample of random programs, which must agree fused and unfused."""

import fuzz
import pytest

BATCHES = 5
PROGRAMS_IN_A_BATCH = {"cpu": 300, "webgpu": 6, "cuda": 30}


@pytest.mark.parametrize("batch", range(BATCHES))
def test_fused_agrees_with_unfused(device, batch):
    count = PROGRAMS_IN_A_BATCH[device]
    for seed in range(batch * count, (batch + 1) * count):
        report = fuzz.failure(seed, device)
        assert not report, report


def test_one_wrong_element_is_noticed():
    want = [("float32", (3,), [1.0, 2.0, 500.0])]
    assert fuzz.disagreement([("float32", (3,), [1.0, 3.0, 500.0])], want, lambda: want)
    assert not fuzz.disagreement([("float32", (3,), [1.0, 2.000001, 500.0])], want, lambda: want)
