"""Activations, softmax, dropout and attention."""

NAMES = """relu relu6 leaky_relu elu selu celu gelu silu mish softplus logsigmoid hardswish hardtanh
hardshrink softshrink softsign tanhshrink""".split()
EDGES = "t([-30.0, -3.0, -1.0, 0.0, 1.0, 3.0, 6.0, 100.0], grad=1)"
SDPA = "F.scaled_dot_product_attention"
CASES = [
    *(f"F.{name}(gg(6, low=-4, high=4))" for name in NAMES),
    *(f"F.{name}({EDGES})" for name in (*NAMES, "hardsigmoid")),
    "F.gelu(gg(6), approximate='tanh'), F.elu(gg(4), 0.5), F.celu(gg(4), 0.5)",
    "F.softplus(gg(6), 2, 1), F.threshold(g(4), 0.5, 7), F.leaky_relu(g(4), -0.5)",
    "F.prelu(gg(2, 3, 2), gg(3)), F.glu(gg(4, 2), 0)",
    "F.gelu(g(4, dtype=torch.bfloat16)), F.silu(g(4, dtype=torch.float16)), F.relu(i(4, low=-3))",
    "x = g(5) * 2; y = F.relu(x, inplace=True); x, y is x",
    "x = g(5) * 2; F.silu(x, True); F.leaky_relu_(x, 0.2); x",
    *(f"gg(2, 3, 2).{name}({dim})" for name in ("softmax", "log_softmax") for dim in (0, 1, -1)),
    "t([[-inf, 0.0], [-inf, -inf], [1000.0, 0.0], [inf, 0.0]]).softmax(1)",
    "y = f(2, 3).t().softmax(1); y, y.stride(), f(0, 2).softmax(0), f().log_softmax(0)",
    "F.softmax(g(4, dtype=torch.float16), 0), F.softmin(g(4), 0, dtype=torch.float64)",
    "x = g(4); F.dropout(x, 0.5, False) is x, F.dropout(x, 0.0), F.dropout(x, 1.0)",
    f"{SDPA}(g(2, 2, 3, 2), g(2, 2, 4, 2), g(2, 2, 4, 3))",
    f"{SDPA}(g(1, 3, 2), g(1, 4, 2), g(1, 4, 2), is_causal=True, scale=0.3)",
    f"{SDPA}(gg(3, 2), gg(3, 2), gg(3, 1), is_causal=True)",
    f"x = gg(3, 2); {SDPA}(x, x, x, b(3, 3))",
    f"{SDPA}(g(1, 2, 2, 2), g(1, 1, 3, 2), g(1, 2, 2, 3).mT, g(2, 3))",
    f"{SDPA}(g(1, 4, 2, 2), g(1, 2, 3, 2), g(1, 2, 3, 2), f(4, 1, 3), enable_gqa=True)",
    f"{SDPA}(g(2, 1, 2, 2, 2), g(2, 3, 2), g(1, 3, 2))",
    f"{SDPA}(g(1, 2, 2), g(1, 0, 2), g(1, 0, 2))",
    f"x = f(2, 3, 2, 2); [{SDPA}(y, y, y).stride() for y in (x, x.transpose(1, 2))]",
]
ERRORS = f"""
F.gelu(f(2), approximate='fast')
F.gelu(i(2))
F.softmax(f(2), 1)
F.softmax(i(2), 0)
F.glu(f(3))
F.hardtanh(f(2), 1, -1)
F.prelu(f(2, 3), f(2))
F.dropout(f(2), 1.5)
F.relu(g(2), inplace=True)
{SDPA}(f(2, 2), f(2, 3), f(2, 3))
{SDPA}(f(2, 2), f(2, 2), f(2, 2), f(3, 3))
{SDPA}(f(2, 2), f(2, 2), f(2, 2), i(2, 2))
{SDPA}(f(2, 2), f(2, 2).double(), f(2, 2))
"""
