"""`rushlight.display`: its SVG is parsed, and its bitmaps are read back by Matplotlib."""

import base64
import io
import math
import re
import sys
import types
from xml.etree import ElementTree

import matplotlib.image
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rushlight as rl
from rushlight import display
from rushlight.display import _screen, _tensors


def elements(picture, tag):
    return ElementTree.fromstring(picture.svg).findall(f"{{*}}{tag}")


def words(picture):
    return [element.text for element in elements(picture, "text") if element.text]


def content(url):
    return base64.b64decode(url.partition(",")[2])


def bitmaps(picture):
    files = (io.BytesIO(content(image.get("href"))) for image in elements(picture, "image"))
    return [np.round(255 * matplotlib.image.imread(file)) for file in files]


def line(picture):
    path = elements(picture, "path")[-1].get("d")
    return np.array(re.findall(r"[ML](\S+) ([\d.]+)", path), float), path.count("M")


@pytest.fixture
def page(monkeypatch):
    drawn = []
    host = types.SimpleNamespace(draw=lambda *picture: drawn.append(picture))
    monkeypatch.setitem(sys.modules, "_rushlight_host", host)
    return drawn


@pytest.mark.parametrize("log, values", [(False, [0, 10, 5, 20]), (True, [1, 100, 10, 10000])])
def test_points_lie_at_their_ticks(device, log, values):
    picture = display.plot(rl.tensor(values, device=device), [3, 4, 5, 7], log=log)
    points, _ = line(picture)
    assert_allclose((points[:, 0] - points[0, 0]) / np.ptp(points[:, 0]), [0, 0.25, 0.5, 1])
    ticks = {
        float(text.text): float(text.get("y")) - 4
        for text in elements(picture, "text")
        if text.get("text-anchor") == "end"
    }
    assert_allclose(points[:, 1], [ticks[value] for value in values], atol=0.1)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize(
    "values",
    [[], [0], [5, 5], [math.nan], [1, math.inf], [1e-320, 2e-320], [-1e308, 1e308], [1, 1 + 1e-15]],
)
def test_awkward_values_give_a_sound_drawing(values, log):
    picture = display.plot(values, log=log)
    assert not re.search("nan|inf", picture.svg)
    assert len(words(picture)) >= 2


def test_gaps_and_spikes_are_kept():
    assert line(display.plot([1, 2, math.nan, 3, 4]))[1] == 2
    long = np.zeros(100_000)
    long[54_321] = 7
    picture = display.plot(long)
    assert len(set(line(picture)[0][:, 1])) == 2 and len(picture.svg) < 50_000


def test_labels_stay_text():
    label = '</text><script>alert("&")</script>\x00'
    picture = display.plot({label: [1, 2]}, title=label, xlabel=label)
    assert words(picture).count(label.replace("\x00", "\ufffd")) == 3
    assert not elements(picture, "script")


@pytest.mark.parametrize(
    "shape, as_batch",
    [
        ((5, 6), lambda x: x[None]),
        ((2, 5, 6), lambda x: x),
        ((2, 1, 5, 6), lambda x: x[:, 0]),
        ((3, 5, 6), lambda x: x.transpose(1, 2, 0)[None]),
        ((5, 6, 4), lambda x: x[None]),
        ((2, 3, 5, 6), lambda x: x.transpose(0, 2, 3, 1)),
    ],
)
def test_images_keep_their_pixels(device, shape, as_batch):
    pixels = np.random.default_rng(0).integers(256, size=shape, dtype="u1")
    tensor = rl.tensor(pixels, device=device)
    for given in (pixels, tensor, (tensor / 255).requires_grad_()):
        assert_array_equal(bitmaps(display.images(given)), as_batch(pixels))


def test_images_are_stretched_and_labelled():
    assert_array_equal(bitmaps(display.images([[-1.0, 0.0, 4.0]])), [[[0, 51, 255]]])
    assert words(display.images(rl.zeros(3, 5, 5), rl.arange(3))) == ["0", "1", "2"]


def test_a_heat_map_is_white_at_zero_and_grey_at_nan():
    picture = display.heatmap(rl.tensor([[-1, 0], [4, math.nan]]))
    (below, zero), (above, missing) = bitmaps(picture)[0]
    assert below[2] > below[0] and above[0] > above[2]
    assert zero.tolist() == [242] * 3 and missing.tolist() == [128] * 3
    assert words(picture) == ["4", "-4"]


def test_a_tensor_shows_its_text_shape_and_map():
    page = _tensors.as_html(rl.eye(4, requires_grad=True) * 2)
    assert "grad_fn=&lt;" in page and "4 × 4" in page and "<img" in page


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: display.plot(rl.ones(2, 2)), r"not the shape \(2, 2\)"),
        (lambda: display.plot([1, 2], [1]), "x has 1 values"),
        (lambda: display.plot([1], points=["a"]), "no series named 'a'"),
        (lambda: display.images(rl.ones(2, 2, 5, 5)), "1, 3 or 4 channels"),
        (lambda: display.images(rl.ones(2, 5, 5), "abc"), "2 images, but 3 labels"),
        (lambda: display.images(rl.ones(300, 5, 5)), "at most 256"),
        (lambda: display.heatmap(rl.ones(3)), "expected a matrix"),
        (lambda: display.heatmap(rl.ones(0, 3)), "nothing to draw"),
        (lambda: display.plot([1]).save("plot.png"), "must end in .svg"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_curves_are_redrawn_seldom_and_end_whole(page):
    curves = display.Curves()
    for step in range(2000):
        curves.add(loss=rl.tensor(float(step), requires_grad=True))
    _screen.redraw_stale()
    assert curves.history["loss"] == (list(range(2000)), list(range(2000)))
    assert len(page) < 100 and len({name for name, _, _ in page}) == 1
    assert "loss: 1999" in page[-1][2]


def test_progress_counts_and_stops_in_time(page):
    assert list(display.progress("abc", "letters")) == ["a", "b", "c"]
    assert page[-1][2].startswith("letters · 3 of 3")
    assert list(display.progress(range(9), max_seconds=0)) == [0]
    assert page[-1][2].startswith("1 of 9") and page[-1][2].endswith("max_seconds")


def test_matplotlib_shows_its_figures_in_the_page(page):
    from matplotlib import pyplot

    pyplot.switch_backend("module://rushlight.display._matplotlib")
    try:
        pyplot.plot([1, 2])
        pyplot.show()
        assert not pyplot.get_fignums()
    finally:
        pyplot.switch_backend("agg")
    [(_, url, _)] = page
    assert matplotlib.image.imread(io.BytesIO(content(url))).shape[0] > 100
