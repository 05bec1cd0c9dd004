"""The conformance page is fresh, and where Rushlight departs from PyTorch's numbers it is right."""

import importlib.util
from pathlib import Path

import mpmath
import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose

import rushlight as rl


def load_report():
    path = Path(__file__).parent.parent / "conformance" / "report.py"
    spec = importlib.util.spec_from_file_location("conformance_report", path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def draw(*shape):
    return rl.tensor(np.random.default_rng(sum(shape)).normal(size=shape), requires_grad=True)


def test_the_page_is_fresh():
    report = load_report()
    assert report.PAGE.read_text(encoding="utf-8") == report.page(), "run conformance/report.py"


def test_a_failure_needs_a_cause():
    with pytest.raises(ValueError, match="add on webgpu"):
        load_report()._failures({"webgpu": {"failed": {"add": "forward"}}}, [])


@pytest.mark.parametrize(
    "function",
    [
        lambda a: rl.cholesky_inverse(a.tril() + 3 * rl.eye(4)),
        lambda a: rl.triangular_solve(a[:, :2], a + 3 * rl.eye(4)).solution,
        lambda a: rl.as_strided_scatter(a, a[0, :3] * 2, (3,), (2,), 1),
        lambda a: rl.linalg.svd(a[:, :2], full_matrices=True).U[:, :2].square(),
    ],
)
def test_disputed_derivatives_agree_with_finite_differences(function):
    assert rl.autograd.gradcheck(function, draw(4, 4), check_forward_ad=True)
    assert rl.autograd.gradgradcheck(function, draw(4, 4))


def test_the_tangent_of_logcumsumexp_is_mpmaths():
    x, tangent = draw(12).detach() * 9, draw(1, 12).detach()[0]
    _, found = rl.func.jvp(lambda x: x.logcumsumexp(0), (x,), (tangent,))
    with mpmath.workdps(40):
        weights = np.array([mpmath.exp(value) for value in x.tolist()])
        expected = (weights * tangent.tolist()).cumsum() / weights.cumsum()
    assert_allclose(found, expected.astype(float), rtol=1e-13)


def test_complex_logcumsumexp_is_a_logarithm_of_the_sums():
    z = rl.view_as_complex(draw(12, 2).detach() * 5)
    assert_allclose(z.logcumsumexp(0).exp(), np.exp(z.numpy()).cumsum(), rtol=1e-12)


def test_the_exponential_of_a_large_bfloat16_matrix_is_scipys():
    a = (draw(5, 5).detach() * 5).bfloat16()
    assert_allclose(rl.matrix_exp(a).double(), scipy.linalg.expm(a.double().numpy()), rtol=1e-2)
