"""Puts new arrays on the CPU, unless a test asks for another device."""

import pytest

import rushlight.numpy as np


@pytest.fixture(autouse=True)
def _arrays_on_the_cpu():
    np.set_default_device("cpu")
    yield
    np.set_default_device(None)


@pytest.fixture
def arrays(device):
    """Each device in turn."""
    np.set_default_device(device)
    return device


@pytest.fixture(params=["webgpu", "cuda"])
def gpu_arrays(request):
    np.set_default_device(request.getfixturevalue("cuda") if request.param == "cuda" else "webgpu")
