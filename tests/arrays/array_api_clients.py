"""scikit-learn and SciPy, unmodified, on our arrays and on NumPy's. Run with SCIPY_ARRAY_API=1."""

import numpy
import sklearn
from scipy import special, stats
from scipy.cluster import vq
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge

import rushlight.numpy as rnp


def results(x, y, labels):
    for solver in ("full", "covariance_eigh", "randomized"):
        pca = PCA(3, svd_solver=solver, power_iteration_normalizer="QR", random_state=0)
        yield pca.fit_transform(x)
        yield pca.explained_variance_ratio_
        yield pca.inverse_transform(pca.transform(x))
    ridge = Ridge(0.5, solver="svd").fit(x, y)
    yield ridge.coef_
    yield ridge.predict(x)
    lda = LinearDiscriminantAnalysis().fit(x, labels)
    yield lda.predict(x)
    yield lda.predict_proba(x)
    yield lda.transform(x)
    yield special.softmax(x, axis=1)
    yield special.logsumexp(x, axis=0)
    yield stats.zscore(x, ddof=1)
    yield vq.whiten(x)


def main():
    sklearn.set_config(array_api_dispatch=True)
    draw = numpy.random.default_rng(0)
    labels = numpy.arange(60) % 3
    x = draw.normal(size=(60, 5)) * [5, 3, 2, 1, 0.5] + numpy.eye(3, 5)[labels] * 4
    y = x @ draw.normal(size=5)
    for device in ("cpu", "webgpu"):
        for dtype, tolerance in (("f8", 1e-9), ("f4", 1e-3)):
            data = x.astype(dtype), y.astype(dtype), labels
            ours = results(*(rnp.asarray(values, device=device) for values in data))
            for found, expected in zip(ours, results(*data), strict=True):
                assert isinstance(found, rnp.ndarray) and found.device.type == device
                found = numpy.asarray(found)
                numpy.testing.assert_allclose(found, expected, tolerance, tolerance, strict=True)
            print(device, dtype, "agrees")


if __name__ == "__main__":
    main()
