"""Running sums, products and extremes, and differences."""

CASES = """
gg(3, 4).cumsum(0)
g(2, 3, 4).transpose(0, 2).cumsum(-1)
g().cumsum(0)
f(0, 3).cumsum(1)
b(2, 5).cumsum(1)
i(7, dtype=torch.int8, high=100).cumsum(0, dtype=torch.int8)
f(6, dtype=torch.float16).cumsum(0)
g(4, dtype=torch.complex64).cumsum(0)
x = f(2, 3); x.cumsum_(1); x
gg(2, 4).cumprod(1)
t([[2.0, 0.0, 3.0, 4.0], [0.0, 5.0, 0.0, 2.0]], grad=2).cumprod(1)
i(5, low=1).cumprod(0)
g(3, 5).cummax(1)
t([1.0, 1.0, 0.0, nan, 3.0, nan]).cummin(0)
i(2, 6, high=3).cummax(-1)
gg(2, 5).logcumsumexp(1)
t([-inf, -inf, -200.0, 1.0, 300.0, inf, 2.0]).logcumsumexp(0)
g(3, 5).diff()
torch.diff(g(3, 2), n=2, dim=0, prepend=g(1, 2), append=g(2, 2))
b(6).diff()
"""

ERRORS = """
f(3).cumsum(1)
f().diff()
f(3).diff(n=-1)
"""
