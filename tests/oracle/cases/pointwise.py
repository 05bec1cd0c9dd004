"""Arithmetic, functions, comparisons and type promotion, element by element."""

EVERYWHERE = """neg abs sign square exp exp2 expm1 sigmoid erf erfc sin cos atan sinh cosh tanh
asinh floor ceil round trunc frac sinc deg2rad""".split()
POSITIVE = "sqrt rsqrt reciprocal log log2 log10 log1p".split()
WITHIN_ONE = "asin acos atanh tan erfinv".split()
BINARY = "add sub mul div maximum minimum fmax fmin atan2 hypot copysign logaddexp fmod remainder"
HOLOMORPHIC = """neg square reciprocal sqrt rsqrt exp expm1 log log1p log10 sigmoid sin cos tan sinh
cosh tanh asin acos atan asinh acosh atanh""".split()
EDGES = "t([-inf, -89.0, -1.0, -1e-20, -0.0, 0.0, 1e-20, 1.0, 89.0, 1e30, inf, nan])"
DOUBLE = "dtype=torch.float64"
COMPLEX = "dtype=torch.complex64"

CASES = [
    *(f"gg(2, 3).{name}()" for name in EVERYWHERE),
    *(f"gg(2, 3, low=0.3).{name}()" for name in POSITIVE),
    *(f"gg(2, 3, low=-0.9, high=0.9).{name}()" for name in WITHIN_ONE),
    *(f"torch.{name}(gg(2, 1), gg(3, low=0.3))" for name in BINARY.split()),
    *(f"{EDGES}.{name}()" for name in "sinh cosh asinh acosh atanh erfinv sign log10".split()),
    f"x = {EDGES}; x.isnan(), x.isinf(), x.isfinite(), x.signbit(), x.nan_to_num()",
    "tolerance(1e-14, 0); t([1e-300, 1e-9, 0.09, 0.4, 0.7, 1 - 1e-12], torch.float64).erfinv()",
    f"x = f(4, low=1.1, high=9, {DOUBLE}); x.sinh(), x.cosh(), x.asinh(), x.acosh(), x.log10()",
    "t([1.0, 10.0, 1e3, 1e5, 1e7, 1e9]).log10().floor()",
    "tolerance(1e-6, 0); torch.hypot(t([3e30, 3e-30, inf, 0.0]), t([4e30, 4e-30, nan, 0.0]))",
    "gg(4, low=1.2, high=4).acosh()",
    "gg(5, low=0.05, high=0.95).logit(0.2)",
    "torch.xlogy(gg(3), gg(3, low=0.5)), torch.xlogy(t([0.0, 0.0]), t([0.0, nan]))",
    "f(5).round(decimals=2), (f(5) * 100).round(decimals=-1), t([0.5, 1.5, -2.5]).round()",
    # Numbers on either side
    "x = gg(3, low=0.5); 2 - x, 2 / x, 2**x, 5 % x.detach(), 5 // x.detach()",
    "torch.add(gg(3), gg(2, 3), alpha=0.5), torch.sub(g(3), 2, alpha=3)",
    "x = gg(3); x / x",
    *(f"gg(4, low=0.5) ** {power}" for power in (0, 1, 2, 3, 0.5, -0.5, -1, -2, 2.5)),
    "gg(3, low=0.5) ** gg(2, 3)",
    "t([0.0, 0.0, 2.0], grad=1) ** t([0.0, 2.0, 0.0], grad=1)",
    "i(4) ** 2, i(4) ** i(4, high=4), 2 ** i(4), i(4) ** 0.5",
    "x, y = t([7, -7, 7, -7, 6]), t([2, 2, -2, -2, -3]); x // y, x % y, x.fmod(y), x / y",
    "x, y = t([7.5, -7.5, 1.0, 1.0, 0.0]), t([2.0, 2.0, 0.1, 0.0, -3.0]); x // y, x % y",
    "torch.div(g(4), 0.3, rounding_mode='trunc'), torch.div(g(4), -0.3, rounding_mode='floor')",
    "torch.addcmul(gg(3), gg(2, 1), gg(3), value=2), torch.addcdiv(g(3), g(3), g(3, low=1))",
    "torch.lerp(gg(4), gg(4), gg(4, low=0, high=1)), f(3).lerp(f(3), 0.25), f(3).lerp(f(3), 1)",
    # Ties and bounds
    "torch.maximum(t([1.0, 2.0, nan], grad=1), t([1.0, 3.0, 0.0], grad=1))",
    "torch.fmax(t([1.0, nan, 2.0, nan], grad=1), t([1.0, 3.0, nan, nan], grad=1))",
    "x = t([-1.0, 0.0, 0.5, 1.0, 2.0], grad=1); x.clamp(0, 1), x.clamp(min=0), x.clamp(max=1)",
    "t([0.0, 1, 1, 0, 2, 0, 3], grad=1)"
    ".clamp(t([0.0, 0, 1, 1, 1, 2, 2], grad=1), t([1.0], grad=1))",
    "x, y = t([0.0, 1, 2], grad=1), t([1.0], grad=1); x.clamp(min=y), x.clamp(max=y) * 2",
    "i(5).clamp(2, 6), i(5).clamp(2.5, 6)",
    "x = i(4, dtype=torch.uint8); x // -1, x % -1",
    "torch.where(b(2, 3), gg(3), gg(2, 1)), torch.where(b(3), 1.5, g(3)), torch.where(b(3), 1, 2)",
    "g(2, 3).masked_fill(b(3), -1), g(3).masked_fill(b(3), g()), i(3).masked_fill(b(3), 2.7)",
    # Comparisons and logic
    "x, y = i(6, high=3), f(6).round(); x == y, x != y, x < y, x <= y, x > 1, 1 >= x",
    "t([0.1], torch.float16) == 0.1, t([0.1]) == 0.1, i(3) < 2.5",
    "x, y = i(4, low=-9), i(4, high=5); x & y, x | 3, x ^ y, ~x, x << y, x >> 1",
    "x, y = b(6), f(6).round(); ~x, x.logical_and(y), x.logical_xor(y), y.logical_not(), x + x",
    "x = t([1.0, inf, nan]); x.isclose(x + 1e-6), x.isclose(x, equal_nan=True), x.allclose(x)",
    "x = f(3); x.equal(x.clone()), x.equal(x[:2]), x.equal(x + 1), x[:0].equal(x[:0])",
    # Promotion
    "x = i(2, dtype=torch.int8); x + 1, x + 1.5, x + t(1), x + t([1]), x * t(2.0, torch.float64)",
    "x = f(2, dtype=torch.float16); x * 3.3, x + f(2, dtype=torch.bfloat16), x + t(1.0), x + i(2)",
    "i(2, dtype=torch.uint8) - i(2, dtype=torch.int8), b(2) + 1, b(2) * True, i(2).sqrt()",
    f"g(3) * g(2, 1, {DOUBLE})",
    "g(3) * torch.tensor(2.0), torch.tensor(3) - f(2)",
    "x = f(2, 3, 4).permute(2, 0, 1); (x * 2).stride(), (f(3) + x).stride(), x[::2].exp().stride()",
    "f(3).to(torch.int32), f(3).bool(), g(3).double(), g(3).half(), i(3).to(torch.uint8)",
    # Complex numbers
    *(f"g(4, {COMPLEX}).{name}()" for name in HOLOMORPHIC),
    *(f"gg(3, {COMPLEX}).{name}()" for name in ("abs", "angle", "sgn", "conj_physical")),
    *(f"gg(3, {COMPLEX}) {symbol} gg(2, 1, {COMPLEX})" for symbol in "+-*/"),
    f"g(3, {COMPLEX}) ** g(3, {COMPLEX}), g(3, {COMPLEX}) ** 2, g(3) * 1j, g(3) + g(3, {COMPLEX})",
    f"z = g(3, {COMPLEX}); z.real, z.imag, z.conj() * z, z.conj().imag, torch.view_as_real(z)",
    "torch.complex(g(3), g(2, 1)), torch.polar(g(3, low=0), g(3)), torch.view_as_complex(g(3, 2))",
    f"z = f(3, {COMPLEX}); z == z.conj(), z != z, z.isfinite(), torch.where(b(3), z, 2), z.bool()",
    f"z = g(3, {COMPLEX}) * 1; z.imag.mul_(g(3)); z.conj()[1] = 2j; z",
]

ERRORS = """
f(2) + f(3)
b(2) - b(2)
-b(2)
i(2) ** -1
i(2) // 0
torch.where(b(2), i(2, dtype=torch.int8), 300)
f(2) & f(2)
i(2).add(i(2), alpha=0.5)
f(2).clamp()
torch.div(f(2), 2, rounding_mode='up')
torch.where(f(2), 1, 2)
f(2).masked_fill(i(2), 0)
f(2, dtype=torch.float16).masked_fill(b(2), -1e9)
f(2, dtype=torch.complex64) < 1
f(2).imag
f(2).isclose(i(2))
torch.lerp(f(2), f(2, dtype=torch.float64), 0.5)
"""
