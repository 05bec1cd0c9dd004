"""Sums, products, moments, extremes and norms."""

REDUCTIONS = ("sum", "mean", "prod", "var", "std", "amax", "amin", "logsumexp", "nansum")

CASES = [
    *(f"gg(3, 4).{name}(1)" for name in REDUCTIONS),
    *(f"g(2, 3, 2).transpose(0, 1).{name}(0, keepdim=True)" for name in REDUCTIONS),
    *(f"g().{name}(-1)" for name in ("sum", "mean", "prod", "amax", "logsumexp", "max")),
    *(f"f(0, 2).{name}(0)" for name in ("sum", "mean", "prod", "var", "logsumexp", "any", "all")),
    *(f"g(2, 3, dtype=torch.complex64).{name}(1)" for name in ("sum", "mean", "prod", "var")),
    *(f"f(2, 5, dtype=torch.bfloat16).{name}(1)" for name in ("sum", "mean", "std", "max")),
    *(
        f"torch.linalg.vector_norm(gg(2, 3), {order}, dim=1)"
        for order in (1, 2, 3, 0.5, -2, "inf", "-inf")
    ),
    *(f"torch.linalg.matrix_norm(g(2, 2, 3), {order})" for order in ("'fro'", 1, -1, "inf")),
    *"""
    g(2, 3, 2).sum((0, -1)), g(2, 2).sum(), g(2, 3, 2).mean((0, 2), True)
    b(7).sum(), i(3, dtype=torch.int8, low=100, high=120).sum(), i(3).prod()
    f(4).sum(dtype=torch.int32), g(4).sum(dtype=torch.float64), i(4).mean(dtype=torch.float32)
    torch.sum(f(2, 3), axis=0, keepdims=True)
    t([[1.0, nan, 3.0], [nan, 2.0, nan]], grad=1).nanmean(1)
    t([[2.0, 0.0, 3.0], [0.0, 5.0, 0.0]], grad=2).prod(1)
    g(2, 2).prod()
    g(5).var(False), g(5).std(unbiased=False), g(2, 3).var(1, correction=0.5), f(1).var()
    torch.var_mean(g(3, 4), 0), torch.std_mean(g(3, 4), (0, 1), keepdim=True)
    t([2.0, 2.0, 2.0], grad=1).std()
    t([[-inf, -inf], [inf, 1.0], [1000.0, 1000.0]]).logsumexp(1), i(3).logsumexp(0)
    gg(3, 4).max(1), g(3, 4).min(0, keepdim=True)
    t([[1.0, 5.0, 5.0], [2.0, 2.0, 2.0]], grad=1).max(1)
    t([[1.0, 5.0, 5.0], [2.0, 2.0, 2.0]], grad=1).amax(1)
    t([1.0, nan, 5.0, nan], grad=1).max(), t([1.0, nan, 5.0, nan]).min(0)
    torch.max(g(3), g(2, 1)), f(3).min(t(0.0))
    b(2, 3).max(1), i(2, 3, low=-2**60, high=2**60).amin(1), torch.aminmax(f(2, 3), dim=0)
    f(3, 4).t().argmax(), f(3, 4).argmin(keepdim=True), i(3, 6, high=3).argmax(1)
    b(3, 2).all(1), b(3, 2).any(), f(2).all(), i(2, 2, high=2, dtype=torch.uint8).any(0)
    i(2, 2, high=2).all(()), i(3, 4, high=2).count_nonzero(), i(3, 4, high=2).count_nonzero(1)
    g(2, 3).norm(), g(2, 3).norm(1, dim=0), g(2, 3).norm("fro", (0, 1), True), f(3).norm(0)
    t([[0.0, 0.0], [0.0, -2.0]], grad=1).norm(3, 1)
    g(3, dtype=torch.complex64).norm(), g(3, dtype=torch.complex64).norm(3)
    t([300.0, 400.0], torch.float16).norm()
    torch.linalg.norm(g(2, 2, 2)), torch.linalg.norm(g(2, 3), 1), torch.linalg.norm(g(2, 3), 1, 1)
    g(3).dist(g(3)), g(3, 4).trace()
    """.splitlines(),
]

ERRORS = """
f(3).sum(1)
f(3, 2).sum((0, -2))
i(3).mean()
i(3).var()
i(3).norm()
f(0).max()
f(2, 0).max(1)
f(2, 0).amax(1)
f(0).argmax()
b(2).argmax()
f(3).trace()
torch.linalg.vector_norm(f(0), inf)
torch.linalg.matrix_norm(f(3))
torch.linalg.norm(f(2, 2, 2), 1)
"""
