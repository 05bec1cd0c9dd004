"""Element types and their limits, and the constants for layouts and memory formats."""

import builtins
from typing import Any

from rushlight._ops import torch as ops

__all__ = [
    "dtype", "finfo", "iinfo", "layout", "memory_format", "strided",
    "bool", "uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64",
    "float16", "bfloat16", "float32", "float64", "complex64", "complex128",
    "short", "int", "long", "half", "float", "double", "cfloat", "cdouble",
    "preserve_format", "contiguous_format", "channels_last", "channels_last_3d",
    "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "float8_e8m0fnu",
    "complex32", "chalf", "qint8", "quint8", "qint32",
    "sparse_coo", "sparse_csr", "sparse_csc", "sparse_bsr", "sparse_bsc", "jagged",
]  # fmt: skip


class Constant:
    """One of a fixed set of objects, each an attribute of `torch`."""

    __slots__ = ("_name",)
    _name: str

    def __init__(self, *args: object) -> None:
        raise TypeError(f"cannot create 'torch.{type(self).__name__}' instances")

    def __repr__(self) -> str:
        return f"torch.{self._name}"

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self._name,)


class dtype(Constant):
    """The type of a tensor's elements."""

    __slots__ = ("is_complex", "is_floating_point", "is_signed", "itemsize")
    itemsize: builtins.int
    is_signed: builtins.bool
    is_floating_point: builtins.bool
    is_complex: builtins.bool

    def to_real(self) -> "dtype":
        return {complex32: float16, complex64: float32, complex128: float64}.get(self, self)

    def to_complex(self) -> "dtype":
        if self is float16:
            return complex32
        if not (self.is_floating_point or self.is_complex):
            raise RuntimeError(f"to_complex: {self} has no complex counterpart")
        return complex128 if self.to_real() is float64 else complex64


class layout(Constant):
    """How a tensor is stored. Rushlight has only `strided`."""

    __slots__ = ()


class memory_format(Constant):
    """An order of dimensions in memory."""

    __slots__ = ()


_CONSTANTS: dict[str, Any] = {}


def _named(name: str) -> Any:
    return _CONSTANTS[name]


def _constant(kind: type[Constant], name: str) -> Any:
    made = _CONSTANTS[name] = object.__new__(kind)
    made._name = name
    return made


def _dtype(name: str, itemsize: builtins.int) -> dtype:
    made: dtype = _constant(dtype, name)
    made.itemsize = itemsize
    made.is_signed = not name.startswith(("uint", "bool"))
    made.is_floating_point = "float" in name
    made.is_complex = "complex" in name
    return made


bool: dtype = _dtype("bool", 1)
uint8: dtype = _dtype("uint8", 1)
int8: dtype = _dtype("int8", 1)
uint16: dtype = _dtype("uint16", 2)
int16: dtype = _dtype("int16", 2)
uint32: dtype = _dtype("uint32", 4)
int32: dtype = _dtype("int32", 4)
uint64: dtype = _dtype("uint64", 8)
int64: dtype = _dtype("int64", 8)
float16: dtype = _dtype("float16", 2)
bfloat16: dtype = _dtype("bfloat16", 2)
float32: dtype = _dtype("float32", 4)
float64: dtype = _dtype("float64", 8)
complex64: dtype = _dtype("complex64", 8)
complex128: dtype = _dtype("complex128", 16)
float8_e4m3fn: dtype = _dtype("float8_e4m3fn", 1)
float8_e5m2: dtype = _dtype("float8_e5m2", 1)
# In the order of the engine's `DType::ALL`.
DTYPES: tuple[dtype, ...] = tuple(_CONSTANTS.values())

_USABLE = frozenset(DTYPES)
# How the older class names, such as `FloatTensor` and `LongStorage`, spell each dtype.
_STEMS = (
    "Bool Byte Char UInt16 Short UInt32 Int UInt64 Long "
    "Half BFloat16 Float Double ComplexFloat ComplexDouble Float8_e4m3fn Float8_e5m2"
)
STEMS = dict(zip(DTYPES, _STEMS.split(), strict=True))

# NumPy and JavaScript have no arrays of these.
UNCOMMON_FLOATS: tuple[dtype, ...] = (bfloat16, float8_e4m3fn, float8_e5m2)

short, int, long = int16, int32, int64
half, float, double = float16, float32, float64
cfloat, cdouble = complex64, complex128

# Libraries keep these in tables and compare with them. An operation that is given one raises.
float8_e4m3fnuz, float8_e5m2fnuz = _dtype("float8_e4m3fnuz", 1), _dtype("float8_e5m2fnuz", 1)
float8_e8m0fnu = _dtype("float8_e8m0fnu", 1)
complex32 = chalf = _dtype("complex32", 4)
qint8, quint8, qint32 = _dtype("qint8", 1), _dtype("quint8", 1), _dtype("qint32", 4)
sparse_coo, sparse_csr, sparse_csc, sparse_bsr, sparse_bsc = (
    _constant(layout, f"sparse_{name}") for name in ("coo", "csr", "csc", "bsr", "bsc")
)
jagged: layout = _constant(layout, "jagged")

strided: layout = _constant(layout, "strided")
preserve_format: memory_format = _constant(memory_format, "preserve_format")
contiguous_format: memory_format = _constant(memory_format, "contiguous_format")
channels_last: memory_format = _constant(memory_format, "channels_last")
channels_last_3d: memory_format = _constant(memory_format, "channels_last_3d")
MEMORY_FORMATS = (preserve_format, contiguous_format, channels_last, channels_last_3d)

# What Python's own types mean where a dtype is expected.
PYTHON_TYPES = {
    builtins.bool: bool,
    builtins.int: int64,
    builtins.float: float64,
    complex: complex128,
}


def as_dtype(op: str, given: Any) -> dtype | None:
    if given is None or given.__class__ is dtype and given in _USABLE:
        return given  # type: ignore[no-any-return]
    if isinstance(given, dtype):
        raise NotImplementedError(f"{op}: Rushlight lacks {given}")
    if isinstance(given, type) and given in PYTHON_TYPES:
        return PYTHON_TYPES[given]
    raise TypeError(f"{op}() argument 'dtype' must be dtype, not {type(given).__name__}")


class _Limits:
    def __eq__(self, other: object) -> builtins.bool:
        return type(other) is type(self) and vars(self) == vars(other)


class finfo(_Limits):
    """The limits of a floating-point dtype; of its parts, for a complex one."""

    def __init__(self, type: Any = None) -> None:
        given = type if isinstance(type, dtype) else as_dtype("finfo", type)
        real = (given or ops.get_default_dtype()).to_real()
        if not real.is_floating_point:
            raise TypeError(f"finfo() requires a floating point input type; use iinfo for {real}")
        # The bits of the fraction, the least exponent, the largest value and the decimal digits.
        formats = {
            float16: (10, -14, 65504.0, 3),
            bfloat16: (7, -126, (2 - 2**-7) * 2**127, 2),
            float32: (23, -126, (2 - 2**-23) * 2**127, 6),
            float64: (52, -1022, (2 - 2**-52) * 2**1023, 15),
            float8_e4m3fn: (3, -6, 448.0, 0),
            float8_e4m3fnuz: (3, -7, 240.0, 0),
            float8_e5m2: (2, -14, 57344.0, 0),
            float8_e5m2fnuz: (3, -15, 57344.0, 0),
            float8_e8m0fnu: (0, -127, 2.0**127, 0),
        }
        fraction_bits, min_exponent, self.max, digits = formats[real]
        self.dtype, self.bits = real._name, 8 * real.itemsize
        self.eps = 2.0**-fraction_bits
        self.tiny = self.smallest_normal = 2.0**min_exponent
        self.min = self.tiny if real is float8_e8m0fnu else -self.max
        self.resolution = 10.0**-digits

    def __repr__(self) -> str:
        names = ("resolution", "min", "max", "eps", "smallest_normal", "tiny")
        limits = ", ".join(f"{name}={getattr(self, name):g}" for name in names)
        return f"finfo({limits}, dtype={self.dtype})"


class iinfo(_Limits):
    """The limits of an integer dtype."""

    def __init__(self, type: Any) -> None:
        given = as_dtype("iinfo", type)
        if given is None or "int" not in given._name:
            raise TypeError(f"iinfo() requires an integer input type, not {given}")
        self.dtype, self.bits = given._name, 8 * given.itemsize
        self.min = -(1 << self.bits - 1) if given.is_signed else 0
        self.max = self.min + (1 << self.bits) - 1

    def __repr__(self) -> str:
        return f"iinfo(min={self.min:g}, max={self.max:g}, dtype={self.dtype})"
