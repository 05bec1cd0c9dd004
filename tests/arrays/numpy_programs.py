"""Programs that must give NumPy's answer, one to a line. `test_against_numpy.py` names the inputs."""

# ruff: noqa: E501

AGREE = {}

AGREE["creation"] = """
np.array([[1, 2], [3, 4]]), np.array(2.5), np.array([True, 1.5]), np.array([1j]), np.array([]), np.array(range(3))
np.array([v, v]), np.array([[v[0], 1], [2, v[1]]]), np.array(v, ndmin=3), np.array([1.7, -1.7], dtype=int)
np.zeros((2, 3)), np.ones(2, bool), np.full((2, 2), [1, 2]), np.full(2, 0.5), np.empty((0, 2)), np.zeros(())
np.zeros_like(k), np.ones_like(a, dtype="i1"), np.full_like(k, 2.7), np.zeros_like(a, shape=2)
np.zeros((2, 3), "f4", "F").strides, np.array(a.T, order="C").strides, a.T.copy().strides, np.copy(a.T).strides, np.asfortranarray(a).flags.f_contiguous
np.arange(5), np.arange(1, 2, 0.25), np.arange(5, 0, -2), np.arange(3, 1), np.arange(0, 1, 0.1), np.arange(3, dtype="u1"), np.arange(1, 1.3, 0.1)
np.linspace(0, 1, 5), np.linspace(0, 1, 4, endpoint=False, retstep=True), np.linspace(0, 10, 4, dtype=int), np.linspace(2, 3, 1), np.linspace(v, 2, 3, axis=1)
np.logspace(0, 2, 3), np.geomspace(1, 8, 4), np.geomspace(-1, -100, 3), np.linspace(0, 1j, 3)
np.eye(2, 3, 1), np.identity(2, int), np.eye(2, k=5), np.tri(3, 2), np.tril(a, 1), np.triu(v), np.diag(v, 1), np.diag(a, -1), np.diagflat(k), np.vander(v, 3)
np.meshgrid(v, n), np.meshgrid(v, n, indexing="ij", sparse=True), np.indices((2, 3)), np.mgrid[0:2, 0:1:3j], np.ogrid[1:3, :2]
np.fromfunction(lambda i, j: i * 2 + j, (2, 2)), np.fromiter(range(3), "i2"), np.r_[1:3, 0, n], np.c_[v, v]
a.astype("i4"), k.astype(bool), a.astype(complex), v.astype("f2"), k.view("u8"), np.astype(n, np.float32)
"""

AGREE["elementwise"] = """
[f(a / 4) for f in (np.sin, np.cos, np.tan, np.sinh, np.cosh, np.tanh, np.arcsin, np.arccos, np.arctan, np.arcsinh, np.arctanh, np.exp, np.exp2, np.expm1, np.log1p, np.cbrt, np.sinc)]
[f(s) for f in (np.sign, np.abs, np.floor, np.ceil, np.trunc, np.rint, np.sqrt, np.log, np.cbrt, np.isnan, np.isinf, np.isfinite, np.signbit, np.nan_to_num, np.reciprocal, np.isposinf, np.modf, np.angle)]
[f(k) for f in (np.sqrt, np.floor, np.sign, np.negative, np.square, np.invert, np.logical_not, np.conj, np.real, np.imag, np.radians, np.fabs)], np.reciprocal(k | 1)
[f(z) for f in (np.abs, np.exp, np.sqrt, np.conj, np.sign, np.angle, np.real, np.imag, np.round, np.iscomplex, np.log)]
[f(a, a[0] + 0.3) for f in (np.add, np.subtract, np.divide, np.floor_divide, np.mod, np.fmod, np.divmod, np.hypot, np.arctan2, np.copysign, np.logaddexp, np.maximum, np.fmin, np.heaviside, np.less)]
[f(k, k[0] % 3) for f in (np.floor_divide, np.mod, np.fmod, np.power, np.divide, np.bitwise_and, np.bitwise_xor, np.left_shift, np.right_shift, np.minimum, np.float_power, np.ldexp)]
[f(2, v) for f in (np.subtract, np.divide, np.power, np.mod, np.floor_divide, np.maximum, np.arctan2, np.greater, np.logical_and)]
np.gcd(k, 6), np.lcm(k, 4), np.frexp(a), np.nextafter(v, 0) - v, np.i0(v)
a + k, a * 2, k * 0.5, k / k[0], u + 3, u - k, u * u, u + n.astype("i1")[0], m + m, m * 2, m & ~m, z * 2.0, a * 1j, k // 0, k**2, 2**n, -u
a.astype("f4") * np.float64(2), a.astype("f4") + a[0, 0], a.astype("f2") * 0.1, u + np.int8(1), np.sin(u).dtype, k.astype("u8") + k
u < 300, u > -1, u == 1000, k.astype("u8") > k, k <= k.astype("u8"), a == k, m == 1, a == None, 1 < a
np.round(a, 1), np.round(k * 15, -1), a.round(), np.clip(a, -1, 1), np.clip(k, None, 2), np.clip(k, 0.5, 3), a.clip(a[0], None), np.clip(u, -5, 300)
np.where(m, a, 0), np.where(a, 1, 2.5), np.where(m), np.where(m, k, a), np.select([a > 1, a > 0], [a, k], -1)
np.isclose(a, a + 1e-9), np.allclose(a, k), np.array_equal(s, s), np.array_equal(s, s, equal_nan=True), np.array_equal(a, v)
x = np.zeros_like(a); np.add(a, 1, out=x, where=m); np.multiply(k, 2, x[::-1], where=m), x, np.add(u, u, dtype="i8")
x = a.copy(); x += 1; x *= x; x[1:] -= x[:-1]; x //= 2; x **= 2; y = k.copy(); y <<= 1; y %= 5; x, y
np.add.reduce(k), np.maximum.reduce(a, 1), np.bitwise_or.reduce(k, None), np.subtract.reduce(a, 1), np.logaddexp.reduce(a), np.logical_xor.reduce(m, 1)
np.add.accumulate(k, 1), np.minimum.accumulate(a), np.subtract.accumulate(v), np.multiply.outer(v, n), np.add.reduceat(v, [0, 2, 1])
x = a.copy(); np.add.at(x, ([0, 0, 1], [1, 1, 2]), 2); np.maximum.at(x, [2, 2], a[:2]); np.negative.at(x, 0); np.subtract.at(x, [1, 1], 1); x
np.sqrt(2) * v, float(np.exp(1)), np.maximum(1, 2.5), int(np.floor(2.5)), np.isnan(1.0)
"""

AGREE["indexing"] = """
c[1], c[-1, 2, 3], c[..., 1], c[:, None, 1:], c[::-1], c[:, ::-2, 3:0:-1], c[5::-1, -9::-1], c[:, 1:1:-1], c[()], c[0, 0, 0, ...]
c[[1, 0]], c[:, [0, 2], [1, 3]], c[[0, 1], :, [1, 3]], c[0, :, [1, 2]], c[:, 0, [1, 2]], c[[[0], [1]], [0, 2]], c[[]], c[:, [1], ..., [2]], c[:, [1], None, [2]]
a[m], a[m[:, 0]], a[:, m[0]], c[0, m], c[m[:2, 0], :, 1], a[True], a[..., False], a[u[0] % 3], a[::-1, n[:2]], v[n[0]], a[n[1]], c[1, ..., m[0]]
x = c.copy(); x[::-1, 0] = a[:2]; x[0, :, [1, 2]] = [[1], [2]]; x[x > 1] = 0; x[1, m] = v[0]; x[..., -1] = k[:, 0]; x
x = k.copy(); x[0] = 2.9; x[1, ::-1] = a[1]; x[[2, 2], [0, 1]] = [7, 8]; x[m] += 1; x[:] = x[::-1]; x
x = v.copy(); x[0], x[1] = x[1], x[0]; t = x.sum(); r = t; t += 1; w = x[::-1]; w[0] = 9; x, t, r
x = a.copy(); x.flat[::5] = 0; x.T.flat[1] = 7; x.flat[2], x.flat[1:3], list(x[0]), x
x = z.copy(); x.real = 1; x.imag[0] = 5; x
np.take(a, [[0, -1]], 1), np.take(a, 5), np.take(v, [7, -9], mode="wrap"), a.take([20], mode="clip"), np.take_along_axis(a, a.argsort(1), 1), np.take_along_axis(a, k[:1] % 3, 0)
x = a.copy(); np.put(x, [0, 5, 7], [1, 2]); np.put_along_axis(x, a.argmax(1)[:, None], 0, 1); np.fill_diagonal(x, [3, 4]); x
x = a.copy(); np.putmask(x, a > 1, [5, 6]); np.place(x, a < -1, [7, 8]); np.copyto(x, 2, where=m); x
np.nonzero(k), np.flatnonzero(m), np.argwhere(m), np.compress([0, 1, 1], a, 0), np.extract(m, a), np.choose(k % 2, [a, 5]), a[np.ix_([0, 2], m[0])]
np.unravel_index(n, (2, 3)), np.unravel_index(4, (2, 3), "F"), np.ravel_multi_index((n % 2, n % 3), (2, 3)), np.triu_indices(3, 1), np.tril_indices_from(a), np.diag_indices(2), c.diagonal(1, 1, 2)
"""

AGREE["shapes"] = """
c.reshape(4, -1), c.reshape((6, 4), order="F"), c.T, c.mT, c.transpose(1, 0, 2), a.T.ravel(), a.ravel("F"), a.T.ravel("K"), a[::-1].flatten(), np.resize(v, (2, 4))
np.moveaxis(c, 0, -1), np.swapaxes(c, 0, 2), np.rollaxis(c, 2), np.expand_dims(a, (0, -1)), c[:1, :1].squeeze(), np.squeeze(c[:1], 0), np.atleast_2d(v), np.atleast_3d(v, a), np.atleast_1d(1)
np.broadcast_to(v, (2, 5)), np.broadcast_arrays(a, k[0], 1), np.flip(c), np.flip(c, (0, 2)), np.fliplr(a), [np.rot90(c, turns, (1, 2)) for turns in range(-1, 3)]
np.roll(a, 1), np.roll(a, (1, -1), (0, 1)), np.roll(a, 2, (0, 1)), np.repeat(a, 2), np.repeat(a, [1, 0, 2], 0), np.repeat(3, 2), np.tile(v, 2), np.tile(a, (2, 1, 1))
np.concatenate([a, k]), np.concatenate((a, v), None), np.stack([a, a], -1), np.vstack([v, v]), np.hstack([v, 1]), np.dstack([a, k]), np.column_stack([v, v]), np.concatenate(c, 1), np.block([[a, k], [k, a]])
np.split(a, 2, 1), np.array_split(v, 3), np.split(v, [1, 3]), np.hsplit(a, [1]), np.vsplit(a, 3), np.unstack(a, axis=1)
np.append(a, v), np.append(a, a[:1], 0), np.delete(a, 1, 0), np.delete(v, [0, -1]), np.delete(a, np.s_[::2], 1), np.insert(v, 1, [7, 8]), np.insert(a, 1, [1, 2, 3], 1), np.insert(v, [3, 0, 3], [1, 2, 3]), np.insert(a, [1], 0, 0)
[np.pad(a, ((1, 0), (5, 7)), mode) for mode in ("constant", "edge", "wrap", "reflect", "symmetric", "maximum", "mean", "median", "linear_ramp")]
np.pad(k, 1, constant_values=((1, 2), (3, 4))), np.pad(k, (1, 2), "mean", stat_length=2), np.pad(v[:1], 2, "reflect"), np.pad(m, 1, constant_values=1), np.trim_zeros(np.array([0, 1, 0, 2, 0]))
S = np.lib.stride_tricks; S.sliding_window_view(a, (2, 3)), S.sliding_window_view(a, 2, 0), S.as_strided(v, (2, 3), v.strides * 2), np.vectorize(lambda x, y: max(x, y))(a, 0.5)
np.apply_along_axis(np.cumsum, 0, a), np.apply_along_axis(lambda row: row.max(), 1, c), np.shape(a), np.size(c, 1), np.shares_memory(v[::2], v[1::2]), np.shares_memory(a, a.T)
"""

AGREE["reductions"] = """
[f(c, axis, keepdims=keep) for f in (np.sum, np.prod, np.max, np.mean, np.std, np.ptp, np.median) for axis, keep in ((None, False), (1, True), ((0, -1), False))]
[f(x) for f in (np.sum, np.prod, np.min, np.mean, np.var, np.any, np.all, np.argmax, np.cumsum, np.count_nonzero) for x in (k, u, m)]
a.sum(()), a[0, 0].max(), u.sum(dtype="u1"), a.sum(initial=2, where=m), a.max(1, initial=0, where=m, keepdims=True), a[:0].sum(0), a[:0].max(initial=1), m.all(0, where=m), z.sum(), z.var(), z.prod()
a.var(0, ddof=1), a.std(where=m), a.mean(1, where=m), a.argmin(0), a.argmax(keepdims=True), s.argmax(), s.max(), k.mean(dtype="f4"), a.cumprod(1), np.cumulative_sum(a, axis=0, include_initial=True)
[f(h, 1) for f in (np.nansum, np.nanprod, np.nanmax, np.nanmin, np.nanmean, np.nanvar, np.nanstd, np.nanmedian, np.nancumsum, np.median)], np.nanargmax(h[:2], 1)
np.average(a), np.average(a, 1, a[0] ** 2, True), np.average(k, weights=a**2), np.median(k), np.percentile(a, [10, 75], 0), np.quantile(k, 0.3, method="lower"), np.nanpercentile(h, 40), np.quantile(c, [[0.5]], (0, 2), keepdims=True)
x = np.empty(4); a.sum(0, out=x), x, np.std(a, 0, None, None, 1, True), np.clip(x, 0, 1, x), np.median([1, np.inf, np.inf])
"""

AGREE["sorting"] = """
np.sort(a), np.sort(k, 0), np.sort(a, None), np.sort(s), np.sort(z), np.argsort(k, kind="stable"), np.sort(m), np.partition(v, 2)[2], np.lexsort((a[0], k[0] % 2))
x = a.copy(); x.sort(0); x
np.searchsorted(np.sort(s), s), np.searchsorted(np.sort(s), s, "right"), np.searchsorted(v, 0.1, sorter=v.argsort()), np.digitize(a, [-1, 0, 1]), np.digitize(k, [3, 1], True)
np.unique(k), np.unique(k, True, True, True), np.unique(k % 2, axis=0, return_counts=True), np.unique(h, True, True, True), np.unique(m), np.unique(z), np.unique(a[:0]), np.unique_counts(k)
np.isin(k, [1, 2]), np.isin(a, a[0], invert=True), np.union1d(k, n), np.intersect1d(k, n, return_indices=True), np.setdiff1d(k, n), np.setxor1d(k, n), np.bincount(n), np.bincount(n, v[:4], 7)
"""

AGREE["products"] = """
a @ a.T, a @ k[0], k.T @ k, m @ m.T, c @ a.T, np.dot(c, c.mT), np.dot(2, v), v.dot(v), np.vdot(z, z), np.inner(a, a), np.outer(v, a), np.vecdot(z, z), np.matvec(c, a[0]), u @ u.T
np.tensordot(c, a), np.tensordot(c, a, (1, 0)), np.tensordot(v, v, 0), np.einsum("ij,kj", a, k), np.einsum("...i->...", c), np.einsum(a, [0, 1], a, [2, 1], [2, 0]), np.trace(c, 0, 1, 2), k.trace()
np.kron(a, k[0]), np.cross(a[:, :3], v[:3]), np.cross(a, a[::-1], axis=0)
"""

AGREE["samples"] = """
np.diff(a), np.diff(k, 2, 0), np.diff(m), np.diff(v, prepend=0, append=[1, 2]), np.ediff1d(a, 1), np.unwrap(v * 5), np.unwrap(k * 3, period=4)
np.gradient(a), np.gradient(k, 0.5, axis=1, edge_order=2), np.gradient(v, np.sort(v)), np.trapezoid(a, dx=0.5), np.trapezoid(v, np.sort(v))
np.interp(a, np.sort(v), v), np.interp(k, [0, 2, 3], [1, 5, 2], -1, 9), np.interp(0.5, [0, 1], [0, 1j]), np.interp(a * 4, [2, 0, 1], v[:3], period=3), np.interp(s, [1, 2], [2, 4])
[f(x, y, mode) for f in (np.convolve, np.correlate) for x, y in ((v, n), (n, v), (z, v[:3]), (n[:2], n)) for mode in ("full", "same", "valid")]
np.histogram(a, 4), np.histogram(c, "auto"), np.histogram(k, [0, 1, 5], density=True), np.histogram(a, 3, (0, 1), weights=a), np.histogram2d(a[0], a[1], (2, 3)), np.histogramdd(a, 2)
np.cov(a), np.cov(v, v**2, bias=True), np.cov(a, rowvar=False, fweights=[1, 2, 1]), np.cov(v), np.corrcoef(a), np.hanning(5), np.hamming(4), np.blackman(3), np.bartlett(1), np.kaiser(4, 2)
"""

AGREE["polynomials"] = """
np.polyval(v, a), np.polyval([1, 2], 3), np.polyadd(v, n), np.polysub(n, v), np.polymul(v, n), np.polyder(v, 2), np.polyder(n), np.polyint(v, 2, [1, 2]), np.poly(v), np.poly([1j, -1j])
P = np.polynomial.polynomial; P.polyval(a, v), P.polyval(v, a), P.polymul(v, n), P.polyadd(v, -v), P.polyfromroots(v), P.polyder(v), P.polyint(v), P.polyvander(a, 2)
P = np.polynomial.polynomial; np.sort(np.roots([0, 1, -3, 2, 0])), np.sort(np.roots([1, 0, 4]).imag), P.polyroots([6, -5, 1]), np.polyfit(v, v**3, 2), P.polyfit(a[:, 0], a, 1, w=[1, 2, 3])
np.polydiv(v, n), np.polydiv(n, v), np.polyfit(v, np.sin(v), 2, cov=True), np.polyfit(v, np.sin(v), 1, full=True)[:4], np.polyfit(a[0], a.T, 1, w=n + 1, cov="unscaled")
p = np.poly1d([0, 1, -3, 2]); q = p * p - 2 * p + [1, 5]; p(a), q.c, q.order, (q / p)[1].c, (p / 2).c, p(q).c, (p**3).c, q.deriv(2).c, p.integ(2, 3).c, p[2], p[7], str(q), repr(p), np.sort(p.r), np.poly1d(v, True).c
"""
AGREE["conveniences"] = """
np.piecewise(a, [a < 0, a > 1], [lambda x: -x, 7, np.exp]), np.piecewise(v, v > 0, [1]), np.piecewise(v[0], [v[0] > 9], [1, 2]), np.spacing(s) * 1e9, np.real_if_close(z * 1e-20 + 1), np.real_if_close(z), np.sort_complex(z)
z * z.conj() > 4, z <= z[::-1], 1j < z.real * 0 + z.imag * 1j, z >= np.nan
np.packbits(m), np.packbits(k, 0, "little"), np.unpackbits(u, 1, 11), np.unpackbits(u, count=-3, bitorder="little"), np.apply_over_axes(np.sum, c, [0, 2]), np.array_equiv(n, [n, n]), np.array_equiv(n, v), list(np.ndenumerate(m)), np.array2string(k)
"""
_BASES = (
    "polynomial poly, chebyshev cheb, legendre leg, laguerre lag, hermite herm, hermite_e herme"
)
_OF_A_BASIS = """
M.@val(a, v), M.@val2d(v, v, a), M.@grid2d(v, n, a), M.@mul(v, n), M.@mulx(v), M.@div(v, n[:3]), M.@div(n, v), M.@div(v, 2), M.@pow(v, 3), M.@vander(a, 3), M.@vander2d(v, -v, [1, 2]), M.@trim(v, 1)
M.@der(v, 2, 3), M.@der(a, axis=1), M.@der(v, 9), M.@int(v, 2, [1, 2], 0.5, 2), M.@int(a, axis=-1), M.@int([0], k=3), M.@roots(M.@fromroots(v)), M.@fit(v, np.sin(v), [0, 2, 3]), M.@fit(v, v**3, 2, full=True)[1][:3]
p = K(n, [0, 3]); q = K.fit(v, np.sin(v), 3); q(a), q.domain, q.convert().coef, q.deriv().coef, q.integ(1, 2, 1).coef, (2 - p * p).coef, (p**2 % K(v[:3], [0, 3])).coef, (p / 2).coef, p(p).coef, str(p), p == p.copy(), q.linspace(3)
K.fromroots(v[:3], None).roots(), K.identity([1, 4]).coef, K.basis(2).coef, np.polynomial.Legendre.cast(K(v), [0, 2]).coef, K(v).convert(kind=np.polynomial.Polynomial).cutdeg(2).coef
"""
_CLASSES = "Polynomial Chebyshev Legendre Laguerre Hermite HermiteE".split()
AGREE["bases"] = "\n".join(
    f"M, K = np.polynomial.{module}, np.polynomial.{kind}; {line.replace('@', prefix)}"
    for (module, prefix), kind in zip(map(str.split, _BASES.split(",")), _CLASSES, strict=True)
    for line in _OF_A_BASIS.strip().splitlines()
)
AGREE["bases"] += """
P = np.polynomial; P.legendre.leggauss(4), P.chebyshev.cheb2poly(v), P.hermite.poly2herm(v), P.Chebyshev.interpolate(np.exp, 4, [0, 2]).coef
"""

AGREE["fft"] = """
[getattr(np.fft, name)(a) for name in "fft ifft rfft irfft hfft ihfft fft2 ifft2 rfft2 irfft2 fftn rfftn irfftn fftshift ifftshift".split()]
np.fft.fft(z, 7, norm="ortho"), np.fft.ifft(k, axis=0), np.fft.rfftn(c, (3, 5), (0, 2)), np.fft.fftfreq(5, 0.1), np.fft.rfftfreq(4), np.fft.fftshift(a, 1), np.fft.fft(v[::-1])
"""

AGREE["linalg"] = """
L = np.linalg; L.inv(p), L.det(p), L.slogdet(-p), L.cholesky(p), L.solve(p, v[:3]), L.solve(np.stack([p, p * 2, p * 3]), p), L.matrix_power(p, -2), L.matrix_power(k[:, :3], 3), L.det(k[:, :3])
L = np.linalg; L.eigvalsh(p), abs(L.eigh(p).eigenvectors), np.sort(L.eigvals(p)), np.sort(L.eig(a[:, :3]).eigenvalues), L.svd(a).S, L.svd(a)[2].shape, L.svd(a, compute_uv=False), abs(L.qr(a.T).Q), abs(L.qr(a, "r"))
L = np.linalg; L.pinv(a), L.matrix_rank(a), L.matrix_rank(p, 2.0), L.lstsq(a.T, v[:4]), L.lstsq(a, p), L.cond(p), L.multi_dot([p, a, a.T]), L.tensorsolve(p, v[:3]), L.tensorinv(p, 1)
L = np.linalg; L.norm(c), L.norm(k, axis=0), [L.norm(v, order) for order in (0, 1, 3, np.inf)], [L.norm(a, order) for order in ("fro", "nuc", 1, 2, -np.inf)], L.norm(c, 1, (0, 2), True), L.vector_norm(c, axis=(0, 1)), L.matrix_norm(c)
"""

# Each must raise the class of exception that NumPy does.
FAIL = """
a + v
a @ a
a.reshape(5)
a.sum(2)
a.sum((0, 0))
a[3]
a[0, 0, 0]
a[..., ...]
a[[5]]
a[v]
a[0.5]
a[m[0]]
v[::0]
k[0].__setitem__(slice(None), [1, 2])
k.__iadd__(0.5)
u + 300
u.__setitem__(0, -1)
m - m
k ** -1
k ** (k - 9)
a & a
bool(a)
len(a[0, 0, ...])
float(a)
a[:0].max()
a[:0].argmin()
a.squeeze(0)
np.concatenate([a, v])
np.concatenate([])
np.stack([a, a.T])
np.split(v, 2)
np.array([[1], [2, 3]])
np.array([v, n])
np.zeros(-1)
np.take(v, 9)
np.pad(v, -1)
np.pad(v, 1, "sideways")
np.quantile(v, 2)
np.histogram(s)
np.bincount(-n)
np.nanargmax(h, 1)
np.broadcast_to(v, (2, 5)).__setitem__(..., a[0, 0] + np.zeros((2, 5)))
np.linalg.inv(np.zeros((2, 2)))
np.linalg.cholesky(-p)
np.linalg.det(a)
np.linalg.eig(p * np.nan)
np.fft.fft(v, 0)
"""
