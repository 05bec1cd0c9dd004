"""Fixtures that every test shares."""

import pytest

import rushlight as rl


@pytest.fixture
def cuda():
    """The CUDA device. Its tests are the only ones that may be skipped."""
    if not rl.cuda.is_available():
        pytest.skip("CUDA tests need an NVIDIA card")
    return "cuda"


@pytest.fixture(params=["cpu", "webgpu", "cuda"])
def device(request):
    """Each device in turn. Without an adapter the WebGPU tests fail: they are never skipped."""
    return request.getfixturevalue("cuda") if request.param == "cuda" else request.param
