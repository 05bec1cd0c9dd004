"""What does not depend on the random stream: dtypes, shapes, certain outcomes and errors."""

CASES = """
[(x.dtype, x.shape) for x in (torch.rand(2, 3), torch.randn(()), torch.randint(5, (0, 2)))]
x = torch.randn_like(f(2, 3).t(), dtype=torch.float16); x.dtype, x.stride()
torch.randint(3, 4, (2,), device=device), torch.randint_like(f(2), 1)
torch.randperm(6, device=device).sort().values, torch.randperm(0, device=device)
t([0.0, 1.0], grad=1).bernoulli(), i(2).bernoulli_(1.0), b(2).bernoulli_(t([1.0, 0.0]))
torch.normal(g(2), 0.0), torch.normal(2.0, 0.0, (2,), device=device)
f(2).uniform_(3, 3), f(2).normal_(5, 0), f(2).random_(-2, -1)
t([[0.0, 3.0, 0.0], [1.0, 0.0, 0.0]]).multinomial(1), t([0.0, 0.0, 2.0]).multinomial(3, True)
t([1.0, 0.0, 2.0, 5.0]).multinomial(3).sort().values
"""

ERRORS = """
torch.rand(2, dtype=torch.int64, device=device)
torch.randint(3, 3, (1,), device=device)
torch.randint(0, 300, (1,), dtype=torch.uint8, device=device)
torch.randperm(-1, device=device)
f(2).uniform_(2, 1)
f(2).normal_(0, -1)
torch.normal(f(2), t([1.0, -1.0]))
f(2).exponential_(0)
f(2).bernoulli_(1.5)
t([1.5]).bernoulli()
g(2).normal_()
t([1.0, -1.0]).multinomial(1)
t([0.0, 0.0]).multinomial(1)
t([1.0, nan]).multinomial(1)
t([1.0, 1.0]).multinomial(3)
"""
