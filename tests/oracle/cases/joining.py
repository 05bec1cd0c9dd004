"""Joining, reversing, repeating and padding."""

CASES = """
torch.cat([g(2, 3), g(1, 3)]), torch.cat((g(2, 1), g(3, 2).t(), g(2, 0)), -1)
torch.cat([i(2), g(1), b(1)]), torch.cat([g(0), g(2, 2)], 1), torch.cat([f(0), f(0)])
torch.concatenate([g(1), g(2, dtype=torch.complex64)], axis=0)
x = gg(2); torch.cat([x, x * x]) ** 2
x = f(1, 2, 2, 2).contiguous(memory_format=torch.channels_last); torch.cat([x, x], 1).stride()
torch.stack([g(2, 3), g(2, 3)], 1), torch.stack([g(), g()]), torch.stack([f(0), f(0)], -1)
torch.hstack([g(2), g()]), torch.hstack([f(2, 1), f(2, 2)]), torch.vstack([g(2), g(2, 2)])
torch.dstack([f(2), f(1, 2)]), torch.column_stack([f(2), f(2, 2)])
g(2, 3).flip(0), g(2, 3, 2).transpose(0, 1).flip((0, -1)), f(2).flip(()), f().flip(0)
f(2, 3).fliplr(), b(3).flipud(), f(3, dtype=torch.complex64).conj().flip(0)
[g(2, 3).rot90(k) for k in (-1, 0, 1, 2)]
g(2, 3).roll(1), g(2, 3).roll((-1, 7), (0, 1)), f(3).roll(0, 0), f(0).roll(2, 0)
g(2, 2).repeat(2, 1, 2), g(2, 3).t().repeat(1, 2), f(2).repeat(0), g(2, 2).tile((2,))
x = f(2); y = x.repeat(1); y += 1; x
g(2, 2).repeat_interleave(2), g(2, 2).repeat_interleave(3, 1)
g(3, 2).repeat_interleave(t([2, 0, 1]), 0), f(2).repeat_interleave(t([2]))
torch.repeat_interleave(t([1, 0, 3]))
F.pad(g(2, 2), (1, 2, 0, 1), value=7), F.pad(g(2, 4), (-1, 2)), F.pad(i(3), (-2, -1))
[F.pad(g(1, 3, 3), (2, 1, 0, 2), mode) for mode in ("reflect", "replicate", "circular")]
[F.pad(g(2, 4), (-1, 2), mode) for mode in ("reflect", "replicate")]
F.pad(g(1, 1, 4), (-1, 2), "circular")
"""

ERRORS = """
torch.cat([])
torch.cat([f(), f()])
torch.cat([f(2, 2), f(3, 3)])
torch.cat([f(2), f(2)], 1)
torch.stack([f(2), f(3)])
f(2).flip(1)
f(2, 2).flip((0, 0))
f(2, 2).roll((1, 1), 0)
f(2, 2).repeat(2)
f(2).repeat(-1)
f(2).repeat_interleave(t([1, -1]))
f(2).repeat_interleave(t([1, 1, 1]))
F.pad(f(2), (1,))
F.pad(f(2), (-3, 0))
F.pad(f(1, 2), (2, 0), "reflect")
F.pad(f(2), (1, 1), "replicate")
"""
