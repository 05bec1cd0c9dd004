"""Fourier transforms against NumPy's, at sizes that recorded answers cannot hold."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rushlight as rl


def signal(*shape):
    return np.random.default_rng(sum(shape)).standard_normal(shape).astype(np.float32)


def assert_close(actual, expected):
    assert_allclose(actual.cpu().numpy(), expected, rtol=0, atol=2e-6 * np.abs(expected).max())


@pytest.mark.parametrize("shape", [(40, 1000), (3, 1021), (1 << 18,), (2, 3 * 5 << 14)])
def test_long_lines_run_on_the_device(device, shape):
    x = signal(*shape)
    with rl.profiler.counters() as seen:
        half = rl.fft.rfft(rl.tensor(x, device=device))
        whole = rl.fft.fft(rl.tensor(x + 1j * x[..., ::-1], device=device))
        assert_close(half, np.fft.rfft(x.astype(float)))
        assert_close(whole, np.fft.fft(x.astype(float) + 1j * x[..., ::-1]))
        assert_close(rl.fft.irfft(half, shape[-1]), x)
    assert seen.fallbacks == 0


@pytest.mark.parametrize("length", [*range(1, 20), 97, 1 << 18, 9 << 15, 2 * 3**11, 3**11])
def test_every_kind_of_length_in_float64(length):
    x, y = signal(2, length).astype(float)
    for name, line in [("fft", x), ("ifft", x + 1j * y), ("ihfft", x), ("hfft", x + 1j * y)]:
        expected = getattr(np.fft, name)(line, length, norm="ortho")
        actual = getattr(rl.fft, name)(rl.tensor(line), length, norm="ortho")
        assert_allclose(actual.numpy(), expected, rtol=0, atol=1e-13)


def test_an_image_takes_one_launch_for_each_axis(device):
    image = signal(3, 96, 100)
    x = rl.tensor(image, device=device)
    with rl.profiler.counters() as seen:
        spectrum = rl.fft.rfft2(x, norm="ortho")
        assert_close(spectrum, np.fft.rfft2(image.astype(float), norm="ortho"))
    assert seen.kernels == 2
    assert_close(rl.fft.irfft2(spectrum, norm="ortho"), image)


def test_results_do_not_depend_on_the_threads():
    results, before = [], rl.get_num_threads()
    try:
        for threads in (1, 3):
            rl.set_num_threads(threads)
            results.append(rl.fft.fftn(rl.tensor(signal(3, 1 << 18))).numpy())
    finally:
        rl.set_num_threads(before)
    assert np.array_equal(*results)


def test_forward_mode_applies_the_same_transform():
    x, direction = rl.tensor(signal(2, 4, 6))
    _, tangent = rl.func.jvp(lambda x: rl.fft.irfft2(rl.fft.rfft2(x) * 1j), (x,), (direction,))
    assert_close(tangent, np.fft.irfft2(np.fft.rfft2(direction.numpy()) * 1j))


def test_istft_undoes_stft(device):
    x = signal(2, 4000)
    window = rl.hann_window(200, device=device)
    spectra = rl.stft(rl.tensor(x, device=device), 256, 60, 200, window, return_complex=True)
    assert_close(rl.istft(spectra, 256, 60, 200, window, length=4000), x)


def test_an_empty_batch_gives_an_empty_result(device):
    assert rl.fft.rfft(rl.zeros(0, 8, device=device)).shape == (0, 5)
