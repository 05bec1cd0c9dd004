"""Tensors print as PyTorch prints them."""

import json
from pathlib import Path

import pytest

import rushlight as rl

EXPECTED = json.loads(Path(__file__).with_name("expected.json").read_text())


@pytest.mark.parametrize("sample", EXPECTED)
def test_text_is_pytorchs(sample):
    assert repr(eval(sample, {"torch": rl})) == EXPECTED[sample]


def test_options_and_device_show():
    rl.set_printoptions(precision=1)
    try:
        assert str(rl.tensor([0.31], device="webgpu")).startswith("tensor([0.3], device='webgpu")
    finally:
        rl.set_printoptions(profile="default")
