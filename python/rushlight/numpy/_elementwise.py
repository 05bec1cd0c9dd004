"""The ufuncs, and the other functions of single elements."""

from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import private
from rushlight.numpy._array import (
    common,
    ndarray,
    operands,
    public,
    public_array,
    to_floats,
    to_tensor,
    together,
)
from rushlight.numpy._dtypes import holds, is_inexact
from rushlight.numpy._indexing import nonzero
from rushlight.numpy._ufunc import ufunc

__all__ = [
    "abs", "absolute", "acos", "acosh", "add", "allclose", "angle", "arccos", "arccosh", "arcsin",
    "arcsinh", "arctan", "arctan2", "arctanh", "around", "array_equal", "asin", "asinh", "atan",
    "atan2", "atanh", "bitwise_and", "bitwise_invert", "bitwise_left_shift", "bitwise_not",
    "bitwise_or", "bitwise_right_shift", "bitwise_xor", "cbrt", "ceil", "clip", "conj", "conjugate",
    "copysign", "cos", "cosh", "deg2rad", "degrees", "divide", "divmod", "equal", "exp", "exp2",
    "expm1", "fabs", "fix", "float_power", "floor", "floor_divide", "fmax", "fmin", "fmod", "frexp",
    "gcd", "greater", "greater_equal", "heaviside", "hypot", "i0", "imag", "invert", "isclose",
    "iscomplex", "isfinite", "isinf", "isnan", "isneginf", "isposinf", "isreal", "lcm", "ldexp",
    "left_shift", "less", "less_equal", "log", "log10", "log1p", "log2", "logaddexp", "logaddexp2",
    "logical_and", "logical_not", "logical_or", "logical_xor", "maximum", "minimum", "mod", "modf",
    "multiply", "nan_to_num", "negative", "nextafter", "not_equal", "positive", "pow", "power",
    "rad2deg", "radians", "real", "reciprocal", "relu", "remainder", "right_shift", "rint", "round",
    "select", "sigmoid", "sign", "signbit", "sin", "sinc", "sinh", "sqrt", "square", "subtract",
    "tan", "tanh", "true_divide", "trunc", "where",
]  # fmt: skip


def _whole_as_is(function: Any) -> Any:
    return lambda x: function(x) if is_inexact(x.dtype) else x.clone()


def _ordering(compare: Any) -> Any:
    """NumPy orders complex numbers by their real parts, and ties by the imaginary ones."""

    def ordered(a: Tensor, b: Any) -> Any:
        if not a.is_complex():
            return compare(a, b)
        b = to_tensor(b, a.dtype, a.device)
        by_parts = compare(a.imag, b.imag).where(a.real == b.real, compare(a.real, b.real))
        return by_parts & ~(a.isnan() | b.isnan())

    return ordered


def _modf(x: Tensor) -> tuple[Tensor, Tensor]:
    return rl.where(x.isinf(), 0.0, x.frac()).copysign(x), x.trunc()


add = ufunc("add", rl.add, "nn")
subtract = ufunc("subtract", rl.sub, "nn")
multiply = ufunc("multiply", rl.mul, "nn")
divide = true_divide = ufunc("divide", rl.div, "nn")
floor_divide = ufunc("floor_divide", private.array_floor_divide, " n")
remainder = mod = ufunc("remainder", private.array_remainder, " n")
fmod = ufunc("fmod", private.array_fmod, " n")
divmod = ufunc(
    "divmod", lambda a, b: (private.array_floor_divide(a, b), private.array_remainder(a, b))
)
power = pow = ufunc("power", private.array_power, " n")
float_power = ufunc("float_power", rl.pow, " n")
negative = ufunc("negative", rl.neg)
positive = ufunc("positive", rl.clone)
absolute = abs = ufunc("absolute", lambda x: x.clone() if x.dtype is rl.bool else x.abs())
fabs = ufunc("fabs", rl.abs)
sign = ufunc("sign", private.array_sign)
conjugate = conj = ufunc("conjugate", lambda x: x.conj().clone())
reciprocal = ufunc("reciprocal", private.array_reciprocal)
square = ufunc("square", rl.square)
sqrt = ufunc("sqrt", rl.sqrt)
cbrt = ufunc("cbrt", private.cbrt)
exp = ufunc("exp", rl.exp)
exp2 = ufunc("exp2", rl.exp2)
expm1 = ufunc("expm1", rl.expm1)
log = ufunc("log", rl.log)
log2 = ufunc("log2", rl.log2)
log10 = ufunc("log10", rl.log10)
log1p = ufunc("log1p", rl.log1p)
logaddexp = ufunc("logaddexp", rl.logaddexp)
logaddexp2 = ufunc("logaddexp2", rl.logaddexp2)
sin = ufunc("sin", rl.sin)
cos = ufunc("cos", rl.cos)
tan = ufunc("tan", rl.tan)
sinh = ufunc("sinh", rl.sinh)
cosh = ufunc("cosh", rl.cosh)
tanh = ufunc("tanh", rl.tanh)
arcsin = asin = ufunc("arcsin", rl.asin)
arccos = acos = ufunc("arccos", rl.acos)
arctan = atan = ufunc("arctan", rl.atan)
arcsinh = asinh = ufunc("arcsinh", rl.asinh)
arccosh = acosh = ufunc("arccosh", rl.acosh)
arctanh = atanh = ufunc("arctanh", rl.atanh)
arctan2 = atan2 = ufunc("arctan2", rl.atan2)
hypot = ufunc("hypot", rl.hypot)
deg2rad = radians = ufunc("deg2rad", rl.deg2rad)
rad2deg = degrees = ufunc("rad2deg", rl.rad2deg)
floor = ufunc("floor", _whole_as_is(rl.floor))
ceil = ufunc("ceil", _whole_as_is(rl.ceil))
trunc = fix = ufunc("trunc", _whole_as_is(rl.trunc))
rint = ufunc("rint", private.array_round)
modf = ufunc("modf", _modf)
frexp = ufunc("frexp", rl.frexp)
ldexp = ufunc("ldexp", lambda x, exponent: rl.ldexp(x, exponent).to(x.dtype))
copysign = ufunc("copysign", rl.copysign)
nextafter = ufunc("nextafter", rl.nextafter)
signbit = ufunc("signbit", rl.signbit)
heaviside = ufunc("heaviside", lambda x, at_zero: rl.where(x.isnan(), x, x.heaviside(at_zero)))
gcd = ufunc("gcd", rl.gcd)
lcm = ufunc("lcm", rl.lcm)
maximum = ufunc("maximum", rl.maximum)
minimum = ufunc("minimum", rl.minimum)
fmax = ufunc("fmax", rl.fmax)
fmin = ufunc("fmin", rl.fmin)
equal = ufunc("equal", rl.eq, " n")
not_equal = ufunc("not_equal", rl.ne, " n")
less = ufunc("less", _ordering(rl.lt), " n")
less_equal = ufunc("less_equal", _ordering(rl.le), " n")
greater = ufunc("greater", _ordering(rl.gt), " n")
greater_equal = ufunc("greater_equal", _ordering(rl.ge), " n")
isnan = ufunc("isnan", rl.isnan)
isinf = ufunc("isinf", rl.isinf)
isfinite = ufunc("isfinite", rl.isfinite)
logical_and = ufunc("logical_and", rl.logical_and)
logical_or = ufunc("logical_or", rl.logical_or)
logical_xor = ufunc("logical_xor", rl.logical_xor)
logical_not = ufunc("logical_not", rl.logical_not)
bitwise_and = ufunc("bitwise_and", rl.bitwise_and)
bitwise_or = ufunc("bitwise_or", rl.bitwise_or)
bitwise_xor = ufunc("bitwise_xor", rl.bitwise_xor)
invert = bitwise_not = bitwise_invert = ufunc("invert", rl.bitwise_not)
left_shift = bitwise_left_shift = ufunc("left_shift", rl.bitwise_left_shift)
right_shift = bitwise_right_shift = ufunc("right_shift", rl.bitwise_right_shift)


@public
def relu(x: Any) -> Any:
    return to_tensor(x).relu()


@public
def sigmoid(x: Any) -> Any:
    return to_floats(x).sigmoid()


@public
def sinc(x: Any) -> Any:
    return to_floats(x).sinc()


@public
def i0(x: Any) -> Any:
    return rl.i0(to_floats(x))


@public
def round(a: Any, decimals: int = 0) -> Any:
    return private.array_round(to_tensor(a), decimals)


around = round


@public
def clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    if (a_min is not None and min is not None) or (a_max is not None and max is not None):
        raise ValueError("clip: a bound was given twice")
    tensor = to_tensor(a)
    low, high = (a_min if min is None else min), (a_max if max is None else max)
    # A Python int beyond the dtype's range bounds nothing.
    bounds = [
        None if not holds(tensor.dtype, bound) and (bound > 0) == is_high else bound
        for bound, is_high in ((low, False), (high, True))
    ]
    if bounds[0] is None and bounds[1] is None:
        return tensor.clone()
    tensor, *given = common(tensor, *(bound for bound in bounds if bound is not None))
    return tensor.clamp(*(None if bound is None else given.pop(0) for bound in bounds))


@public_array
def where(condition: Any, *choices: Any) -> Any:
    if not choices:
        return nonzero(condition)
    if len(choices) != 2:
        raise ValueError("either both or neither of x and y should be given")
    mask, *options = operands((condition, *choices))
    device = next((x.device for x in (*options, mask) if isinstance(x, Tensor)), None)
    x, y = common(*options, device=device)
    return rl.where(to_tensor(mask, rl.bool, x.device), x, y)


def select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    if len(condlist) != len(choicelist) or not len(condlist):
        raise ValueError("select: needs as many choices as conditions, and at least one")
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        default = where(condition, choice, default)
    return default


@public_array
def real(val: Any) -> Any:
    return to_tensor(val).real


@public_array
def imag(val: Any) -> Any:
    tensor = to_tensor(val)
    return tensor.imag if tensor.is_complex() else rl.zeros_like(tensor)


@public
def angle(z: Any, deg: bool = False) -> Any:
    tensor = to_floats(z)
    angles = tensor.angle() if tensor.is_complex() else rl.zeros_like(tensor).atan2(tensor)
    return angles.rad2deg() if deg else angles


@public
def isreal(x: Any) -> Any:
    return to_tensor(x).isreal()


@public
def iscomplex(x: Any) -> Any:
    return ~to_tensor(x).isreal()


@public
def isposinf(x: Any) -> Any:
    return to_tensor(x).isposinf()


@public
def isneginf(x: Any) -> Any:
    return to_tensor(x).isneginf()


@public
def nan_to_num(
    x: Any, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    tensor = to_tensor(x)
    cleaned = tensor.nan_to_num(nan, posinf, neginf)
    return cleaned if copy or not isinstance(x, ndarray) else tensor.copy_(cleaned)


@public
def isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Any:
    first, second = common(a, b)
    return first.isclose(second, rtol, atol, equal_nan)


def allclose(
    a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> bool:
    a, b = together(a1, a2)
    if a.shape != b.shape:
        return False
    same = to_tensor(equal(a, b))
    return bool((same | a.isnan() & b.isnan() if equal_nan else same).all())
