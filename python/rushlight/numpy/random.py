"""Random arrays, drawn on the device. Without a bit generator, the stream is not NumPy's."""

import math
import operator
import secrets
from typing import Any

import numpy
from numpy.random import SeedSequence as SeedSequence

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import private
from rushlight.numpy._array import (
    along,
    common,
    ndarray,
    operands,
    placement,
    public,
    shape_of,
    to_floats,
    to_tensor,
)
from rushlight.numpy._bit_generators import PCG64 as PCG64
from rushlight.numpy._bit_generators import BitGenerator as BitGenerator
from rushlight.numpy._bit_generators import Philox as Philox
from rushlight.numpy._bit_generators import ThreeFry as ThreeFry
from rushlight.numpy._bit_generators import Xoshiro256 as Xoshiro256
from rushlight.numpy._bit_generators import adopted as _adopted
from rushlight.numpy._dtypes import default_float, engine_dtype


def _seed_bits(seed: Any) -> int:
    if seed is None:
        return secrets.randbits(64)
    sequence = seed if isinstance(seed, SeedSequence) else SeedSequence(seed)
    return int(sequence.generate_state(1, numpy.uint64)[0])


def _require(holds: Any, problem: str) -> None:
    if not bool(holds.all() if isinstance(holds, Tensor) else holds):
        raise ValueError(problem)


class Generator:
    """Draws from a bit generator, in float64, or from a seed's stream in the default precision."""

    def __init__(self, bit_generator: Any = None) -> None:
        is_named = isinstance(bit_generator, BitGenerator | numpy.random.BitGenerator)
        self._bits = _adopted(bit_generator) if is_named else None
        self._own = rl.Generator().manual_seed(0 if is_named else _seed_bits(bit_generator))

    @property
    def _stream(self) -> Any:
        return self._own if self._bits is None else self._bits._handle

    @property
    def bit_generator(self) -> BitGenerator:
        if self._bits is None:
            raise AttributeError("this Generator has no bit_generator; use Generator(PCG64(seed))")
        return self._bits

    def _blank(self, size: Any, *parameters: Any, dtype: Any = None) -> tuple[Any, ...]:
        """A tensor to draw into, and the parameters as Python numbers or as tensors like it."""
        found = operands(parameters)
        tensors = [x for x in found if isinstance(x, Tensor)]
        given = rl.broadcast_shapes(*(x.shape for x in tensors))
        shape = given if size is None else shape_of(size)
        if rl.broadcast_shapes(shape, given) != tuple(shape):
            raise ValueError(f"shape mismatch: parameters of shape {tuple(given)} and size {size}")
        dtype = engine_dtype(dtype) or (None if self._bits is None else rl.float64)
        dtype = dtype or (common(*tensors, inexact=True)[0].dtype if tensors else default_float())
        blank = rl.empty(shape, dtype=dtype, device=tensors[0].device if tensors else placement())
        return blank, *(x.to(dtype) if isinstance(x, Tensor) else x for x in found)

    @public
    def random(self, size: Any = None, dtype: Any = None) -> Any:
        return self._blank(size, dtype=dtype)[0].uniform_(generator=self._stream)

    @public
    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        blank, low, high = self._blank(size, low, high)
        if isinstance(low, Tensor) or isinstance(high, Tensor) or low > high:
            return blank.uniform_(generator=self._stream) * (high - low) + low
        return blank.uniform_(low, high, generator=self._stream)

    @public
    def standard_normal(self, size: Any = None, dtype: Any = None) -> Any:
        return self._blank(size, dtype=dtype)[0].normal_(generator=self._stream)

    @public
    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        blank, loc, scale = self._blank(size, loc, scale)
        _require(scale >= 0, "scale < 0")
        return blank.normal_(generator=self._stream) * scale + loc

    @public
    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
        return to_tensor(self.normal(mean, sigma, size)).exp()

    @public
    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        blank, scale = self._blank(size, scale)
        _require(scale >= 0, "scale < 0")
        return blank.exponential_(generator=self._stream) * scale

    @public
    def standard_exponential(self, size: Any = None, dtype: Any = None) -> Any:
        return self._blank(size, dtype=dtype)[0].exponential_(generator=self._stream)

    @public
    def laplace(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        blank, loc, scale = self._blank(size, loc, scale)
        first, second = (to_tensor(self.exponential(blank.zero_() + scale)) for _ in range(2))
        return first - second + loc

    def _waits(self, size: Any, *parameters: Any) -> tuple[Any, ...]:
        """Standard exponential draws above zero, and the parameters; the last is a size."""
        blank, *found = self._blank(size, *parameters)
        _require(found[-1] >= 0, "a scale or a shape is negative")
        waits = blank.exponential_(generator=self._stream)
        return waits.clamp_min(rl.finfo(waits.dtype).tiny), *found

    @public
    def gumbel(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        waits, loc, scale = self._waits(size, loc, scale)
        return loc - scale * waits.log()

    @public
    def logistic(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        waits, loc, scale = self._waits(size, loc, scale)
        return loc + scale * waits.expm1().log()

    @public
    def rayleigh(self, scale: Any = 1.0, size: Any = None) -> Any:
        waits, scale = self._waits(size, scale)
        return scale * (2 * waits).sqrt()

    @public
    def weibull(self, a: Any, size: Any = None) -> Any:
        waits, a = self._waits(size, a)
        return (waits.log() / a).exp() * (a != 0)

    @public
    def pareto(self, a: Any, size: Any = None) -> Any:
        waits, a = self._waits(size, a)
        return (waits / a).expm1()

    @public
    def power(self, a: Any, size: Any = None) -> Any:
        waits, a = self._waits(size, a)
        return (-waits / a).exp()

    @public
    def triangular(self, left: Any, mode: Any, right: Any, size: Any = None) -> Any:
        blank, left, mode, right = self._blank(size, left, mode, right)
        _require((left <= mode) & (mode <= right) & (left < right), "needs left <= mode <= right")
        share, width = blank.uniform_(generator=self._stream), right - left
        rising = left + (share * width * (mode - left)).sqrt()
        falling = right - ((1 - share) * width * (right - mode)).sqrt()
        return rising.where(share * width <= mode - left, falling)

    @public
    def f(self, dfnum: Any, dfden: Any, size: Any = None) -> Any:
        blank, *freedoms = self._blank(size, dfnum, dfden)
        above, below = (to_tensor(self.chisquare(df, blank.shape)) / df for df in freedoms)
        return above / below

    @public
    def negative_binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        blank, n, p = self._blank(size, n, p)
        _require((n > 0) & (p > 0) & (p <= 1), "n <= 0, or p is not in (0, 1]")
        return self.poisson(self.gamma(n, (1 - p) / p, blank.shape))

    @public
    def standard_cauchy(self, size: Any = None) -> Any:
        return self._blank(size)[0].cauchy_(generator=self._stream)

    @public
    def geometric(self, p: float, size: Any = None) -> Any:
        blank = self._blank(size, dtype=rl.int64)[0]
        return blank.fill_(1) if p == 1 else blank.geometric_(p, generator=self._stream)

    @public
    def gamma(self, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
        blank, shape, scale = self._blank(size, shape, scale)
        _require((shape >= 0) & (scale >= 0), "shape < 0 or scale < 0")
        return private.standard_gamma(blank.zero_() + shape, generator=self._stream) * scale

    def standard_gamma(self, shape: Any, size: Any = None) -> Any:
        return self.gamma(shape, 1.0, size)

    @public
    def chisquare(self, df: Any, size: Any = None) -> Any:
        blank, df = self._blank(size, df)
        return self.gamma(df / 2, 2.0, blank.shape)

    @public
    def standard_t(self, df: Any, size: Any = None) -> Any:
        blank, df = self._blank(size, df)
        spread = to_tensor(self.chisquare(df, blank.shape)) / df
        return blank.normal_(generator=self._stream) / spread.sqrt()

    @public
    def dirichlet(self, alpha: Any, size: Any = None) -> Any:
        weights = to_floats(alpha)
        blank, weights = self._blank(
            (*shape_of(() if size is None else size), len(weights)), weights
        )
        _require(weights >= 0, "alpha < 0")
        return private.sample_dirichlet(weights.expand(blank.shape), self._stream)

    @public
    def beta(self, a: Any, b: Any, size: Any = None) -> Any:
        blank, a, b = self._blank(size, a, b)
        _require((a > 0) & (b > 0), "a <= 0 or b <= 0")
        return private.sample_beta(blank.zero_() + a, blank + b, self._stream)

    @public
    def poisson(self, lam: Any = 1.0, size: Any = None) -> Any:
        blank, lam = self._blank(size, lam)
        _require(lam >= 0, "lam < 0 or lam is NaN")
        return rl.poisson(blank.zero_() + lam, generator=self._stream).to(rl.int64)

    @public
    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        blank, n, p = self._blank(size, n, p)
        _require((n >= 0) & (p >= 0) & (p <= 1), "n < 0, or p is not in [0, 1]")
        return rl.binomial(blank.zero_() + n, blank + p, generator=self._stream).to(rl.int64)

    @public
    def multinomial(self, n: int, pvals: Any, size: Any = None) -> Any:
        weights, shape = to_floats(pvals), shape_of(() if size is None else size)
        return private.sample_multinomial(weights.expand(*shape, len(weights)), n, self._stream)

    @public
    def multivariate_normal(self, mean: Any, cov: Any, size: Any = None) -> Any:
        centre, matrix = common(mean, cov, inexact=True)
        values, vectors = rl.linalg.eigh(matrix)
        noise = centre.new_empty((*shape_of(() if size is None else size), len(centre)))
        return (
            centre
            + (noise.normal_(generator=self._stream) * values.clamp_min(0).sqrt()) @ vectors.mT
        )

    @public
    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = int, endpoint: bool = False
    ) -> Any:
        blank, low, high = self._blank(
            size, *((0, low) if high is None else (low, high)), dtype=dtype
        )
        high = high + 1 if endpoint else high
        _require(low < high, "low >= high")
        if isinstance(low, Tensor) or isinstance(high, Tensor):
            bits = rl.empty_like(blank, dtype=rl.int64).random_(generator=self._stream)
            return (bits % (high - low) + low).to(blank.dtype)
        return blank.random_(int(low), int(high), generator=self._stream)

    @public
    def permutation(self, x: Any, axis: int = 0) -> Any:
        tensor = to_tensor(x)
        if tensor.ndim == 0:
            return rl.randperm(operator.index(x), generator=self._stream, device=tensor.device)
        tensor, axis = along(tensor, axis)
        order = rl.randperm(tensor.shape[axis], generator=self._stream, device=tensor.device)
        return tensor.index_select(axis, order)

    @public
    def permuted(self, x: Any, *, axis: Any = None) -> Any:
        tensor, axis = along(x, axis)
        keys = rl.empty_like(tensor, dtype=rl.int64).random_(generator=self._stream)
        return tensor.gather(axis, keys.argsort(axis)).view(to_tensor(x).shape)

    def spawn(self, n_children: int) -> list["Generator"]:
        """Independent streams, which this one's seed decides."""
        if self._bits is not None:
            return [Generator(child) for child in self._bits.spawn(n_children)]
        return [Generator(words) for words in self.integers(2**32, size=(n_children, 4)).tolist()]

    def shuffle(self, x: Any, axis: int = 0) -> None:
        if isinstance(x, ndarray | Tensor):
            to_tensor(x).copy_(to_tensor(self.permutation(x, axis)))
        elif isinstance(x, numpy.ndarray):
            x[...] = x.take(self.permutation(x.shape[axis]).to_numpy(), axis)
        else:
            x[:] = [x[place] for place in self.permutation(len(x)).tolist()]

    @public
    def choice(
        self, a: Any, size: Any = None, replace: bool = True, p: Any = None, axis: int = 0
    ) -> Any:
        pool, shape = to_tensor(a), shape_of(() if size is None else size)
        count, wanted = pool.shape[axis] if pool.ndim else operator.index(a), math.prod(shape)
        _require(
            wanted <= count or (replace and count > 0),
            "Cannot take a larger sample than the population",
        )
        if p is not None and wanted:
            weights = to_floats(p).to(pool.device)
            _require(weights.shape == (count,), "a and p must have same size")
            _require((weights.sum() - 1).abs() < 1e-3, "probabilities do not sum to 1")
            _require(
                replace or weights.count_nonzero() >= wanted,
                "Fewer non-zero entries in p than size",
            )
            places = weights.multinomial(wanted, replace, generator=self._stream)
        elif replace:
            places = rl.randint(
                max(count, 1), (wanted,), generator=self._stream, device=pool.device
            )
        else:
            places = rl.randperm(count, generator=self._stream, device=pool.device)[:wanted]
        if pool.ndim == 0:
            return places.view(shape)
        pool, axis = along(pool, axis)
        return pool.index_select(axis, places).view(
            (*pool.shape[:axis], *shape, *pool.shape[axis + 1 :])
        )


class RandomState(Generator):
    """A stream with the older names, which the functions of this module draw from."""

    def __init__(self, seed: Any = None) -> None:
        super().__init__(seed)

    def seed(self, seed: Any = None) -> None:
        super().__init__(seed)

    def get_state(self) -> Any:
        return self._own.get_state() if self._bits is None else self._bits.state

    def set_state(self, state: Any) -> None:
        if self._bits is None:
            self._own.set_state(state)
        else:
            self._bits.state = state

    def rand(self, *shape: int) -> Any:
        return self.random(shape)

    def randn(self, *shape: int) -> Any:
        return self.standard_normal(shape)

    def randint(self, low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
        return self.integers(low, high, size, dtype)

    random_sample = Generator.random


def default_rng(seed: Any = None) -> Generator:
    return seed if isinstance(seed, Generator) else Generator(seed)


_global = RandomState()
seed, get_state, set_state = _global.seed, _global.get_state, _global.set_state
rand, randn, randint = _global.rand, _global.randn, _global.randint
random = random_sample = sample = ranf = _global.random
uniform, normal, lognormal = _global.uniform, _global.normal, _global.lognormal
standard_normal, standard_cauchy = _global.standard_normal, _global.standard_cauchy
exponential, standard_exponential = _global.exponential, _global.standard_exponential
gamma, standard_gamma, standard_t = _global.gamma, _global.standard_gamma, _global.standard_t
beta, chisquare, dirichlet = _global.beta, _global.chisquare, _global.dirichlet
laplace, geometric, poisson = _global.laplace, _global.geometric, _global.poisson
binomial, multinomial = _global.binomial, _global.multinomial
gumbel, logistic, rayleigh = _global.gumbel, _global.logistic, _global.rayleigh
weibull, pareto, power = _global.weibull, _global.pareto, _global.power
triangular, f, negative_binomial = _global.triangular, _global.f, _global.negative_binomial
multivariate_normal = _global.multivariate_normal
choice, permutation, shuffle = _global.choice, _global.permutation, _global.shuffle
