"""The same programs on NumPy and on `rushlight.numpy`."""

import ast
import warnings

import numpy
import pytest
from numpy_programs import AGREE, FAIL

import rushlight as rl
import rushlight.numpy as rnp


def inputs(real):
    draw = numpy.random.default_rng(0)
    a, c, v = (draw.uniform(-2, 2, shape).astype(real) for shape in ((3, 4), (2, 3, 4), 5))
    nan, inf = numpy.nan, numpy.inf
    return {
        "a": a,
        "c": c,
        "v": v,
        "p": a @ a.T + numpy.eye(3, dtype=real),
        "z": v + 1j * v[::-1],
        "s": numpy.array([1.5, -0.0, nan, inf, -8, -inf, 2.5, nan], real),
        "h": numpy.array([[1, nan, 3], [4, 5, 1], [nan, nan, nan]], real),
        "k": numpy.array([[3, -1, 4, 2], [5, 0, -2, 6], [5, 3, 1, -4]]),
        "n": numpy.array([2, 0, 5, 2]),
        "u": numpy.array([[250, 1, 7, 2], [3, 100, 0, 9], [4, 4, 8, 1]], "u1"),
        "m": numpy.array([[1, 0, 1, 1], [0, 0, 1, 0], [1, 1, 0, 0]], bool),
    }


def run(source, module, real):
    names = {name: module.asarray(value) for name, value in inputs(real).items()} | {"np": module}
    *statements, last = ast.parse(source).body
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exec(compile(ast.Module(statements, []), "<program>", "exec"), names)
        return eval(compile(ast.Expression(last.value), "<program>", "eval"), names)


def check(found, expected, is_exact, place="result"):
    if isinstance(expected, tuple | list):
        assert isinstance(found, tuple | list) and len(found) == len(expected), place
        for index, pair in enumerate(zip(found, expected, strict=True)):
            check(*pair, is_exact, f"{place}[{index}]")
    elif isinstance(expected, numpy.ndarray | numpy.generic):
        found, expected = numpy.asarray(found), numpy.asarray(expected)
        assert found.shape == expected.shape, place
        assert found.dtype == expected.dtype or not is_exact, place
        assert found.dtype.kind == expected.dtype.kind, place
        digits = min(
            numpy.finfo(x.dtype).precision if x.dtype.kind in "fc" else 99
            for x in (found, expected)
        )
        tolerance = 10.0 ** -(min(digits, 15 if is_exact else 6) * 2 / 3)
        numpy.testing.assert_allclose(found, expected, tolerance, tolerance, err_msg=place)
    else:
        assert found == expected, place


@pytest.fixture
def double_by_default():
    rl.set_default_dtype(rl.float64)
    rnp.set_default_device("cpu")
    yield
    rl.set_default_dtype(rl.float32)
    rnp.set_default_device(None)


def cases(every=1):
    return [
        pytest.param(source, id=f"{family}-{number}")
        for family, text in AGREE.items()
        for number, source in list(enumerate(text.strip().splitlines()))[::every]
    ]


@pytest.mark.parametrize("source", cases())
def test_values_shapes_and_dtypes_are_numpys(source, double_by_default):
    check(run(source, rnp, "f8"), run(source, numpy, "f8"), is_exact=True)


@pytest.mark.parametrize("source", cases(every=4))
def test_single_precision_on_webgpu(source):
    rnp.set_default_device("webgpu")
    try:
        check(run(source, rnp, "f4"), run(source, numpy, "f4"), is_exact=False)
    finally:
        rnp.set_default_device(None)


@pytest.mark.parametrize("source", FAIL.strip().splitlines())
def test_errors_are_numpys(source, double_by_default):
    with pytest.raises(Exception) as expected:
        run(source, numpy, "f8")
    public = next(
        kind for kind in expected.type.__mro__ if not kind.__name__.startswith(("_", "UFunc"))
    )
    with pytest.raises(public):
        run(source, rnp, "f8")
