"""Fixtures that every test shares."""

import pytest


@pytest.fixture(params=["cpu", "webgpu"])
def device(request):
    """Each device in turn. Without an adapter the WebGPU tests fail: they are never skipped."""
    return request.param
