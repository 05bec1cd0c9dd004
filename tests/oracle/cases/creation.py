"""Constants, ranges, and diagonal and triangular matrices."""

CASES = """
torch.zeros(2, 3, device=device), torch.ones((2,), dtype=torch.int8, device=device)
torch.zeros((), device=device), torch.ones(0, 3, device=device)
[torch.full((2,), value, device=device) for value in (True, 3, 2.5, 1 - 2j)]
torch.ones(2, requires_grad=True, device=device)
torch.scalar_tensor(3, device=device)
torch.empty(2, 3, 4, 5, memory_format=torch.channels_last, device=device).stride()
torch.empty_strided((2, 3), (1, 4), device=device).stride()
x = torch.zeros_like(f(2, 3).t()); x, x.stride()
torch.ones_like(f(2, 3).t(), memory_format=torch.contiguous_format).stride()
torch.full_like(i(2), 2.9), torch.ones_like(b(2), dtype=torch.float16)
x = i(1); x.new_zeros(2, 1), x.new_ones((1,), dtype=torch.float64), x.new_full((2,), 7)
torch.arange(5, device=device), torch.arange(2.0, 5, device=device)
torch.arange(10, -3, -4, device=device), torch.arange(3, 3, device=device)
torch.arange(-1, 1, 0.3, device=device)
torch.arange(0, 1, 0.1, dtype=torch.float64, device=device)
torch.arange(2**60, 2**60 + 7, 3, device=device)
torch.arange(4, dtype=torch.bfloat16, device=device)
torch.arange(t(3), device=device)
torch.linspace(-1, 2, 7, device=device)
[torch.linspace(3, 5, steps, device=device) for steps in (0, 1, 2)]
torch.linspace(0, 10, 4, dtype=torch.int64, device=device)
torch.linspace(1j, 2, 3, device=device)
torch.logspace(-1, 2, 4, device=device), torch.logspace(0, 3, 4, base=2, device=device)
torch.meshgrid(g(2), g(3), indexing="ij")
torch.meshgrid([i(2), i(3), i()], indexing="xy")
torch.cartesian_prod(i(2), i(3))
torch.eye(3, device=device), torch.eye(2, 3, dtype=torch.bool, device=device)
g(3, 4).tril(), g(2, 3, 3).triu(1)
[b(3, 3).tril(k) for k in (-5, -1, 1, 2**40)]
x = i(3, 2); x.triu_(-1); x
t([[nan, inf], [1.0, 2.0]]).tril(-1)
torch.tril_indices(3, 4, 1, device=device), torch.triu_indices(3, 2, -1, device=device)
g(2).diag(1), g(3, 4).diag(-1), torch.diagflat(i(2, 1))
g(2, 3).diag_embed(-1, 2, 0)
torch.block_diag(g(2, 1), g(2), g())
F.one_hot(i(2, 3, high=4), 5), F.one_hot(t([2, 0]))
"""

ERRORS = """
torch.zeros(2, -1, device=device)
torch.zeros(2**40, 2**40, device=device)
torch.full((1,), 300, dtype=torch.int8, device=device)
torch.ones(2, dtype=torch.int64, requires_grad=True, device=device)
torch.arange(0, 3, 0, device=device)
torch.arange(0, -3, device=device)
torch.arange(0, inf, device=device)
torch.linspace(0, 1, -1, device=device)
torch.eye(-1, device=device)
f(3).tril()
f(2, 2, 2).diag()
torch.meshgrid(f(2), i(2), indexing="ij")
F.one_hot(t([3]), 3)
F.one_hot(t([-1]), 3)
F.one_hot(f(2), 3)
"""
