"""Matrix products, linear layers and contractions."""

SHAPES = [
    ("3", "3"),
    ("2, 3", "3"),
    ("3", "3, 2"),
    ("2, 3", "3, 4"),
    ("2, 2, 3", "3, 2"),
    ("2, 3", "2, 3, 2"),
    ("2, 1, 2, 3", "2, 3, 2"),
    ("3", "2, 3, 2"),
    ("2, 2, 3", "3"),
    ("3, 1", "1, 2"),
    ("2, 0", "0, 3"),
    ("0, 2", "2, 3"),
]
EQUATIONS = [
    "'ij,jk->ik', gg(2, 3), gg(3, 2)",
    "'bhqd,bhkd->bhqk', g(2, 2, 2, 3), g(2, 2, 3, 3)",
    "'ii', g(3, 3)",
    "'ii->i', g(3, 3)",
    "'ji', g(2, 3)",
    "'i,j', g(2), g(3)",
    "'...ij,...jk', g(2, 1, 2, 3), g(2, 3, 2)",
    "'ik,k,kj->ij', g(2, 3), g(3), g(3, 2)",
    "'ij,ij->', g(2, 1), g(2, 3)",
    "'i...->...', g(2, 3)",
    "'ab,cd,bc,d->a', g(2, 3), g(3, 2), g(3, 3), g(2)",
    "'bi,bj,bk,ijk->b', g(2, 3), g(2, 2), g(1, 2), g(3, 2, 2)",
    "'a,b,c->cab', f(2), f(3), i(2)",
    "'bij,bji->b', gg(2, 2, 3), g(2, 3, 2)",
    "g(2, 3), [0, 51], g(2, 3, 2), [..., 51, 2], [2, ..., 0]",
    "f(2, 3), [27, 1]",
    "'ij, jk -> ki', [i(2, 3), i(3, 2)]",
]
CASES = [
    *(f"gg({a}) @ gg({b})" for a, b in SHAPES),
    *(f"torch.einsum({arguments})" for arguments in EQUATIONS),
    *(
        f"f(2, 3, dtype=torch.{name}) @ f(3, 2, dtype=torch.{name})"
        for name in ("float16", "bfloat16")
    ),
    "gg(2, 3, dtype=torch.float64) @ gg(3, 2, dtype=torch.float64)",
    "gg(2, 3, dtype=torch.complex64) @ gg(2, 3, dtype=torch.complex64).mH",
    "i(2, 2, 3, high=2**30) @ i(3, 2, high=2**30)",
    "gg(3, 2).t() @ gg(4, 3).t()",
    "gg(2, 3, 2).mT @ gg(2, 4, 3).mT",
    "F.linear(gg(2, 2, 3), gg(4, 3), gg(4))",
    "F.linear(g(3), g(3, 4).t(), g(4)), F.linear(g(2, 3), g(3))",
    "F.linear(g(3, 2, 2).transpose(0, 2), g(4, 3))",
    "F.bilinear(gg(2, 2), gg(2, 3), gg(2, 2, 3), g(2))",
    "torch.addmm(gg(2), gg(2, 3), gg(3, 2))",
    "torch.addmm(g(2, 1), g(2, 3), g(3, 2), beta=0.5, alpha=-2)",
    "torch.addmm(t([nan, 1.0]), f(2, 3), f(3, 2), beta=0)",
    "torch.baddbmm(g(2, 2), g(2, 2, 3), g(2, 3, 2)), torch.addmv(g(2), g(2, 3), g(3), alpha=3)",
    "g(2).outer(g(3)), g(2, 3).inner(g(2, 3)), g(2, 3).mv(g(3))",
    "torch.vdot(g(3, dtype=torch.complex64), g(3, dtype=torch.complex64))",
    "torch.tensordot(g(2, 3, 2), g(2, 2, 3), ([2, 1], [0, 2]))",
    "torch.tensordot(g(2, 3), g(3, 2), 1)",
    "w = f(3, 2).t().requires_grad_(); F.linear(f(4, 3), w).sum().backward()\n"
    "w.grad, w.grad.stride()",
]
ERRORS = """
f(2, 3) @ f(2, 3)
f(2, 2, 3) @ f(3, 3, 2)
f(2, 3) @ f(3, 2).double()
f() @ f(2)
f(2).dot(f(3))
f(2, 2, 2).mm(f(2, 2))
f(1, 2, 2).bmm(f(2, 2, 2))
F.linear(f(2, 3), f(4, 3), f(3))
torch.einsum('ij,jk', f(2, 3), f(2, 3))
torch.einsum('ij->k', f(2, 3))
torch.einsum('i1', f(2, 3))
torch.einsum(f(2, 3), [0, 52])
torch.einsum('ijk', f(2, 3))
torch.einsum('i,j', f(2))
"""
