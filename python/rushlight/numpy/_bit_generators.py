"""The named generators of random words. Seeds are hashed by NumPy's own `SeedSequence`."""

import operator
import struct
from typing import Any, Self

import numpy
from numpy.random import SeedSequence

import rushlight as rl
from rushlight import _native
from rushlight._ops import private
from rushlight.numpy._array import placement, public, shape_of

# The engine's state, as 64-bit words.
_LAYOUT = struct.Struct("<15Q")
_PLACE, _KEY, _BLOCK, _USED, _SPARE = slice(0, 4), slice(4, 8), slice(8, 12), 12, slice(13, 15)


def _digits(number: Any, bits: int, count: int) -> list[int]:
    return [operator.index(number) >> bits * place & (1 << bits) - 1 for place in range(count)]


def _words(value: Any, count: int, name: str) -> list[int]:
    """Four words, from `count` of them or from one number of that length."""
    given = numpy.asarray(value, dtype=object)
    if given.shape not in ((), (count,)):
        raise ValueError(f"{name} must have {count} elements when using array form")
    numbers = [int(number) for number in given.flat]
    bits = 64 * count // len(numbers)
    if not all(0 <= number < 1 << bits for number in numbers):
        raise ValueError(f"{name} must be positive and less than 2**{bits}")
    return (numbers if given.ndim else _digits(numbers[0], 64, count)) + [0] * (4 - count)


def _array(words: list[int]) -> Any:
    return numpy.array(words, numpy.uint64)


class BitGenerator:
    """A stream of 64-bit words, for a `Generator` to draw from."""

    _algorithm = ""

    def __init__(self, seed: Any = None) -> None:
        if not self._algorithm:
            raise NotImplementedError("BitGenerator is a base class and cannot be used by itself")
        self.seed_seq = seed if isinstance(seed, SeedSequence) else SeedSequence(seed)
        halves = self.seed_seq.generate_state(8).tolist()
        self._handle = private.bit_generator(self._algorithm, halves, True)

    def _read(self) -> list[int]:
        return list(_LAYOUT.unpack(bytes(_native.generator_state(self._handle).tolist())))

    def _write(self, words: list[int]) -> None:
        state = rl.tensor(list(_LAYOUT.pack(*words)), dtype=rl.uint8, device="cpu")
        _native.set_generator_state(self._handle, state)

    def _fields(self, words: list[int]) -> dict[str, Any]:
        raise NotImplementedError

    def _fill(self, words: list[int], state: dict[str, Any]) -> None:
        raise NotImplementedError

    @property
    def state(self) -> dict[str, Any]:
        """The place in the stream, in the form that NumPy has for it."""
        words = self._read()
        spare = dict(zip(("has_uint32", "uinteger"), words[_SPARE], strict=True))
        return {"bit_generator": self._algorithm, **self._fields(words), **spare}

    @state.setter
    def state(self, state: dict[str, Any]) -> None:
        if not isinstance(state, dict):
            raise TypeError("state must be a dict")
        if state.get("bit_generator") != self._algorithm:
            raise ValueError(f"state must be for a {self._algorithm} generator")
        words = self._read()
        self._fill(words, state)
        words[_SPARE] = int(state["has_uint32"]), int(state["uinteger"])
        self._write(words)

    @public
    def random_raw(self, size: Any = None, output: bool = True) -> Any:
        """The next words as a uint64 array, or the next one as an integer."""
        if size is None:
            word = private.random_raw(self._handle, (), "cpu").item()
            return word if output else None
        words = private.random_raw(self._handle, shape_of(size), placement())
        return words if output else None

    def advance(self, delta: int) -> Self:
        """Move on by `delta` words, or for `Philox` and `ThreeFry` by so many blocks of four."""
        private.advance_bits(self._handle, _digits(delta, 32, 8))
        return self

    def jumped(self, jumps: int = 1) -> Self:
        """A copy that is far ahead: by `jumps` times `2**128` steps, or for `PCG64` as in NumPy."""
        other = type(self)()
        other.state = self.state
        private.jump_bits(other._handle, _digits(jumps, 32, 4))
        return other

    def spawn(self, n_children: int) -> list[Self]:
        """Independent generators, which the seed decides."""
        return [type(self)(child) for child in self.seed_seq.spawn(n_children)]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.seed_seq,), self.state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.state = state


class _Counting(BitGenerator):
    _key_words = 4

    def __init__(self, seed: Any = None, counter: Any = None, key: Any = None) -> None:
        if seed is not None and key is not None:
            raise ValueError("seed and key cannot be both used")
        super().__init__(seed)
        words = self._read()
        words[_PLACE] = _words(0 if counter is None else counter, 4, "counter")
        words[_KEY] = words[_KEY] if key is None else _words(key, self._key_words, "key")
        self._write(words)

    def _fields(self, words: list[int]) -> dict[str, Any]:
        inner = {"counter": _array(words[_PLACE]), "key": _array(words[_KEY][: self._key_words])}
        return {"state": inner, "buffer": _array(words[_BLOCK]), "buffer_pos": words[_USED]}

    def _fill(self, words: list[int], state: dict[str, Any]) -> None:
        words[_PLACE] = _words(state["state"]["counter"], 4, "counter")
        words[_KEY] = _words(state["state"]["key"], self._key_words, "key")
        words[_BLOCK], words[_USED] = _words(state["buffer"], 4, "buffer"), int(state["buffer_pos"])


class Philox(_Counting):
    """Philox4x64-10, with NumPy's stream."""

    _algorithm, _key_words = "Philox", 2


class ThreeFry(_Counting):
    """Threefry4x64-20, seeded and counted as `Philox` is."""

    _algorithm = "ThreeFry"


class PCG64(BitGenerator):
    """PCG XSL RR 128/64, with NumPy's stream."""

    _algorithm = "PCG64"

    def _fields(self, words: list[int]) -> dict[str, Any]:
        state, increment = (words[part][1] << 64 | words[part][0] for part in (_PLACE, _KEY))
        return {"state": {"state": state, "inc": increment}}

    def _fill(self, words: list[int], state: dict[str, Any]) -> None:
        words[_PLACE], words[_KEY] = (_words(state["state"][x], 2, x) for x in ("state", "inc"))


class Xoshiro256(BitGenerator):
    """xoshiro256**. Its words follow from one another, so the CPU makes them for a GPU too."""

    _algorithm = "Xoshiro256"

    def _fields(self, words: list[int]) -> dict[str, Any]:
        return {"s": _array(words[_PLACE])}

    def _fill(self, words: list[int], state: dict[str, Any]) -> None:
        words[_PLACE] = _words(state["s"], 4, "s")


def adopted(source: Any) -> BitGenerator:
    """The generator itself, or one in the state of NumPy's."""
    if isinstance(source, BitGenerator):
        return source
    kind = {"Philox": Philox, "PCG64": PCG64}.get(type(source).__name__)
    if kind is None:
        raise NotImplementedError(f"Rushlight lacks numpy.random.{type(source).__name__}")
    own = kind(source.seed_seq)
    own.state = source.state
    return own
