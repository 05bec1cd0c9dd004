"""The 8-bit floats, and products of one-byte numbers."""

FORMATS = ("torch.float8_e4m3fn", "torch.float8_e5m2")
EDGES = (
    "0.0, -0.0, 1e-45, 2.0**-17, 7.63e-6, 2.0**-10, 9.77e-4, 448.0, 464.0, 465.0, 480.0, -1e3, "
    "57344.0, 61439.0, 61440.0, 1e9, -3e38, inf, -inf, nan"
)
# In these, `D` is each format, and `x` and `y` are matrices of it.
OF_EACH = f"""
torch.arange(256, device=device).to(torch.uint8).view(D).float()
t([{EDGES}]).to(D).view(torch.uint8)
torch.tensor([{EDGES}], dtype=D, device=device).view(torch.uint8)
t([{EDGES}]).half().to(D).view(torch.uint8)
t([1.0625 + 1e-12, 1.125 + 1e-12, 1e300], torch.float64).to(D).view(torch.uint8)
i(20, low=-300, high=300).to(D).float(), b(3).to(D).float()
x.int(), x.bool(), x.half(), x.bfloat16(), x.to(torch.float8_e5m2).float()
x.tolist(), x[1, 2].item(), repr(x.cpu()), x.cpu().type(), x.element_size(), x.is_floating_point()
x.t().contiguous().float(), x[1:, ::2].clone().float(), torch.cat([x, y], 1).float()
x[t([2, 0])].float(), x.index_select(1, t([3])).float(), torch.where(b(3, 4), x, y).float()
x[1] = y[0]; x[0, 1] = 2.3; x[2].zero_(); x.float()
x == y, x != x, x == x[0, 0].item(), x.isnan(), (x * y).float(), x.abs().float()
x.sum(dtype=torch.float32), (x @ y.t()).float(), f(4) * x[0, 0]
torch.full((2,), 3.3, dtype=D, device=device).float(), torch.eye(2, dtype=D, device=device).float()
g(5).to(D).float()
"""
REFUSED_OF_EACH = """
x + y
x - y
x / y
x.sum()
x.exp()
x * f(3, 4)
x * i(3, 4)
x == f(3, 4)
torch.cat([x, f(3, 4)])
torch.promote_types(D, torch.bfloat16)
torch.full((2,), 1e6, dtype=D, device=device)
x.cpu().numpy()
"""
FACTORS = (
    "x = i(5, 18, low=-4, high=5).to(torch.float8_e4m3fn); s = t(0.5); "
    "w = i(7, 18, low=-4, high=5).to(torch.float8_e4m3fn).t(); "
)
SCALED = """
x, w, s, t([3.0]), out_dtype=torch.float32
x.float().to(torch.float8_e5m2), w, s, s, f(7), out_dtype=torch.float32
x, w.float().to(torch.float8_e5m2).contiguous(), s, s, out_dtype=torch.float16
x, w, f(5, 1), f(1, 7), f(7).bfloat16(), out_dtype=torch.bfloat16, use_fast_accum=True
x, w, s, s, None, t(4.0), torch.float32
x[:, :0], w[:0], s, s, f(7), out_dtype=torch.float32
"""
REFUSED_SCALED = """
x, w.t(), s, s
x.float(), w, s, s
x, w, s.double(), s
x, w, f(5), f(7)
x, w, s, s, f(3)
x, w, 1.0, 1.0
"""


def for_each_format(programs):
    start = "D = {}; x = f(3, 4).to(D); y = f(3, 4, low=-9).to(D); "
    return [start.format(name) + line for name in FORMATS for line in programs.strip().split("\n")]


def scaled(calls):
    return [f"{FACTORS}torch._scaled_mm({call})" for call in calls.strip().split("\n")]


def signed(*shape):
    return f"i(*{shape}, low=-128, high=128, dtype=torch.int8)"


CASES = [
    *for_each_format(OF_EACH),
    *scaled(SCALED),
    FACTORS + "y = torch._scaled_mm(x, w, t(16.0), s); str(y.dtype), y.float()",
    f"torch._int_mm({signed(3, 8)}, {signed(8, 5)})",
    f"torch._int_mm({signed(7, 3)}.t(), {signed(2, 7)}.t())",
    f"torch._int_mm(i(3, 9, high=256, dtype=torch.uint8), {signed(9, 2)})",
    f"torch._int_mm({signed(3, 0)}, {signed(0, 2)})",
]
ERRORS = [
    *for_each_format(REFUSED_OF_EACH),
    *scaled(REFUSED_SCALED),
    f"torch._int_mm({signed(3, 8)}, {signed(3, 8)})",
    f"torch._int_mm({signed(3)}, {signed(3, 2)})",
    f"torch._int_mm(i(2, 3), {signed(3, 2)})",
    f"torch._int_mm({signed(2, 3)}, {signed(3, 2)}, out=f(2, 2))",
]
