"""Each function of the Array API standard against `array-api-strict`, and libraries that use it."""

import inspect
import os
import subprocess
import sys
from pathlib import Path

import array_api_strict as strict
import numpy
import pytest

import rushlight.numpy as rnp

VALUES = numpy.random.default_rng(0).uniform(0.1, 0.9, (3, 3))
SAMPLES = {
    "float32": VALUES.astype("f4"),
    "float64": VALUES - 0.3,
    "complex128": VALUES + 1j * VALUES.T,
    "int16": (VALUES * 9).astype("i2"),
    "uint8": (VALUES * 7 + 1).astype("u1"),
    "bool": VALUES > 0.5,
}
NOT_THE_STANDARDS = ("Device", "ArrayAPIStrictFlags", "strict_flags", "__version__")

# How to call each function that does not just take one array, or two. `f` is the function.
CALLS = """
arange: f(1, 7, 2), f(0.5, 3, dtype=xp.float64)
argmax argmin: f(x), f(x, axis=0, keepdims=True)
argsort sort: f(x), f(x, axis=0, descending=True)
all any count_nonzero max mean min prod sum: f(x), f(x, axis=(0,), keepdims=True)
std var: f(x), f(x, axis=1, correction=1)
asarray: f(x, copy=True), f([[1, 2]], dtype=x.dtype), f(True)
astype: f(x, xp.complex128), f(x, x.dtype, copy=False)
broadcast_arrays: f(x, x[:1, :])
broadcast_shapes: f((2, 1), (3,))
broadcast_to: f(x, (2, 3, 3))
can_cast: f(x, x.dtype), f(xp.int16, xp.int8), f(xp.uint8, xp.int16)
clip: f(x), f(x, 1), f(x, min=y, max=3)
concat stack: f([x, y]), f((x, y), axis=1)
cumulative_prod cumulative_sum: f(x, axis=1), f(x[0, :], include_initial=True)
diff: f(x), f(x, axis=0, n=2, prepend=y)
empty: f((2, 0), dtype=x.dtype)
empty_like: f(x[:0, :])
expand_dims: f(x, axis=-1), f(x, 1)
eye: f(2, 3, k=1, dtype=x.dtype)
finfo: [float(getattr(f(x), name)) for name in ("bits", "eps", "max", "min", "smallest_normal")]
iinfo: f(x).bits, f(x.dtype).max, f(x).min
flip: f(x), f(x, axis=1)
from_dlpack: f(x)
full: f((2,), 1, dtype=x.dtype), f(2, 3)
full_like: f(x, 1)
isdtype: [f(x.dtype, kind) for kind in ("bool", "integral", "numeric", ("real floating", xp.uint8))]
isin: f(x, y[0, :]), f(x, y)
linspace: f(0, 1, 4, dtype=xp.float64), f(0, 1, 4, dtype=xp.float32, endpoint=False)
meshgrid: f(x[0, :], y[0, :2]), f(x[0, :], y[0, :2], indexing="ij")
moveaxis: f(x, 0, 1)
ones zeros: f((2, 1), dtype=x.dtype)
permute_dims: f(x, (1, 0))
repeat: f(x, 2), f(x, xp.asarray([1, 0, 2]), axis=1)
reshape: f(x, (9, -1), copy=True)
result_type: f(x, x.dtype) == x.dtype, f(xp.uint8, xp.int8) == xp.int16, f(xp.int8, 1) == xp.int8
roll: f(x, 1), f(x, (1, 2), axis=(0, 1))
searchsorted: f(xp.sort(x[0, :]), y), f(xp.sort(x[0, :]), y, side="right")
squeeze: f(x[:1, :], axis=0)
take: f(x, xp.asarray([2, -1]), axis=1)
take_along_axis: f(x, xp.asarray([[2], [0], [1]]))
tensordot linalg.tensordot: f(x, y), f(x, y, axes=((0,), (1,)))
tile: f(x, (2, 1, 2))
tril triu: f(x, k=1)
unique_values: xp.sort(xp.abs(xp.astype(f(x), xp.complex128)))
unstack: f(x, axis=1)
where: f(x == y, x, y), f(x != y, x, y[0, 0])
fft.fft fft.ifft fft.rfft fft.irfft fft.hfft fft.ihfft: f(x), f(x, n=4, axis=0, norm="ortho")
fft.fftn fft.ifftn fft.rfftn fft.irfftn: f(x), f(x, s=(2, 4), axes=(1, 0), norm="forward")
fft.fftfreq fft.rfftfreq: f(5, d=0.5, dtype=xp.float64)
linalg.cholesky: f(p), f(p, upper=True)
linalg.eigh: f(p).eigenvalues, xp.abs(f(p).eigenvectors)
linalg.eig: xp.sort(xp.abs(f(p).eigenvalues))
linalg.eigvals: xp.sort(xp.abs(f(p)))
linalg.eigvalsh: f(p)
linalg.matrix_norm: f(x), f(x, ord=2, keepdims=True), f(x, ord="nuc")
linalg.matrix_power: f(p, 2), f(p, -1)
linalg.matrix_rank linalg.pinv: f(x), f(x, rtol=0.3)
linalg.outer: f(x[0, :], y[0, :])
linalg.qr: xp.abs(f(x[:, :2]).Q), xp.abs(f(x[:, :2], mode="complete").R)
linalg.svd: f(x).S, xp.abs(f(x[:, :2], full_matrices=False).U), xp.abs(f(x).Vh)
linalg.trace linalg.diagonal: f(x), f(x, offset=1)
linalg.vector_norm: f(x), f(x, axis=0, ord=1, keepdims=True)
"""
CALL_OF = {
    name: line.partition(": ")[2]
    for line in CALLS.strip().splitlines()
    for name in line.partition(": ")[0].split()
}


def lookup(xp, name):
    space, _, last = name.rpartition(".")
    return getattr(getattr(xp, space) if space else xp, last)


NAMES = [name for name in strict.__all__ if not name.endswith(NOT_THE_STANDARDS)]
NAMES += [f"{space}.{x}" for space in ("linalg", "fft") for x in getattr(strict, space).__all__]
FUNCTIONS = [x for x in NAMES if inspect.isfunction(lookup(strict, x)) and "info__" not in x]


def call(xp, name, values):
    x, y = xp.asarray(values), xp.asarray(values.T.copy())
    p = xp.asarray((values @ values.conj().T + numpy.eye(3)).astype(values.dtype))
    takes_two = "x2" in inspect.signature(lookup(strict, name)).parameters
    source = CALL_OF.get(name, "f(x, y)" if takes_two else "f(x)")
    with numpy.errstate(all="ignore"):
        return eval(source, dict(f=lookup(xp, name), xp=xp, x=x, y=y, p=p))


def check(found, expected):
    if isinstance(expected, tuple | list):
        assert getattr(found, "_fields", None) == getattr(expected, "_fields", None)
        for pair in zip(found, expected, strict=True):
            check(*pair)
    elif hasattr(expected, "__array_namespace__"):
        assert found.__array_namespace__() is rnp
        actual, wanted = numpy.asarray(found), numpy.from_dlpack(expected)
        is_single = wanted.dtype in ("f4", "c8")
        tolerance = 1e-4 if is_single else 1e-10
        numpy.testing.assert_allclose(actual, wanted, tolerance, tolerance, strict=True)
    else:
        assert found == expected


def test_every_name_is_there():
    assert all(lookup(rnp, name) is lookup(rnp, name) for name in NAMES)
    assert rnp.__array_api_version__ == strict.__array_api_version__
    ours, theirs = rnp.__array_namespace_info__(), strict.__array_namespace_info__()
    assert ours.capabilities() == theirs.capabilities()
    assert ours.dtypes(kind="numeric").keys() == theirs.dtypes(kind="numeric").keys()
    assert ours.default_dtypes()["real floating"] == rnp.float32
    assert rnp.ones(1).device == ours.default_device() in ours.devices()
    members = {name for name in dir(strict.asarray(1)) if name[0] != "_" or name.endswith("__")}
    assert members - set(dir(rnp.asarray(1))) <= {"__dict__", "__annotations__", "__buffer__"}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_function_agrees_for_each_dtype_that_the_standard_allows(name):
    allowed = 0
    for values in SAMPLES.values():
        try:
            expected = call(strict, name, values)
        except (TypeError, ValueError):
            continue
        check(call(rnp, name, values), expected)
        allowed += 1
    assert allowed


def test_scikit_learn_and_scipy_take_our_arrays():
    """SciPy reads its switch when it is imported, so they get a process of their own."""
    script = Path(__file__).with_name("array_api_clients.py")
    environment = os.environ | {"SCIPY_ARRAY_API": "1"}
    done = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout.count("agrees") == 4, done.stdout + done.stderr
