"""What the program writer knows about a tensor: its symbolic shape, dtype and contents."""

from dataclasses import dataclass, replace
from typing import NamedTuple

# In the order of type promotion. Programs spell float32 "single", so that it can be widened.
DTYPES = ("bool", "uint8", "int16", "int32", "int64", "float16", "bfloat16", "single", "float64")
HALVES = ("float16", "bfloat16")


class Size(NamedTuple):
    """`symbol + margin`. Windows of `symbol` elements can start anywhere within the margin."""

    symbol: str
    margin: int = 0

    def __str__(self):
        if not self.symbol:
            return str(self.margin)
        return f"({self.symbol}+{self.margin})" if self.margin else self.symbol


ONE = Size("", 1)


@dataclass(eq=False)
class Memory:
    """What holds for every element of a storage, and so for all of its views."""

    bound: float
    # Whole numbers that no order of summation changes, and so safe to compare or truncate.
    exact: bool = True
    # May carry a gradient.
    tracked: bool = False
    # Must not be written, as backward may need it.
    frozen: bool = False


@dataclass
class Value:
    """An expression of the program."""

    text: str
    shape: tuple[Size, ...]
    dtype: str
    memory: Memory
    writable: bool = True

    @property
    def is_float(self):
        return category(self.dtype) == 2

    def view(self, call, shape, writable=True):
        writable = writable and self.writable
        return Value(self.text + call, tuple(shape), self.dtype, self.memory, writable)

    def named(self, name):
        return replace(self, text=name)


def holds(size, window):
    return size.symbol == window.symbol and size.margin >= window.margin


def category(dtype):
    return 0 if dtype == "bool" else 2 if DTYPES.index(dtype) >= DTYPES.index("float16") else 1


def promoted(a, b):
    """The dtype of `a + b`."""
    if bool(a.shape) != bool(b.shape) and category(a.dtype) == category(b.dtype):
        return a.dtype if a.shape else b.dtype
    if {a.dtype, b.dtype} == set(HALVES):
        return "single"
    return max(a.dtype, b.dtype, key=DTYPES.index)


def spelled(dtype):
    return "single" if dtype == "single" else f"torch.{dtype}"


def shape_text(shape):
    return f"[{', '.join(map(str, shape))}]"


def with_size(shape, dim, *sizes):
    """`shape` with one dimension replaced by any number of others."""
    return (*shape[:dim], *sizes, *shape[dim + 1 :])
