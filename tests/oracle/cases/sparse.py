"""Sparse tensors. `s` and `r` are matrices of each layout in turn, and `u` has unsorted repeats."""

# ruff: noqa: E501  # One program to a line.

LAYOUTS = ("torch.sparse_coo", "torch.sparse_csr", "torch.sparse_csc")
MATRICES = "s, r = ((f(4, 5) * b(4, 5)).to_sparse(layout=L) for _ in 'sr'); "
OF_EACH = """
s.to_dense(), s.values(), s._nnz(), s.shape, str(s.layout), s.is_sparse, s.numel(), s.dim(), len(s)
s.to_sparse_coo().coalesce().indices(), s.to_sparse_csr().crow_indices(), s.to_sparse_csc().row_indices()
s @ g(5, 3), torch.mm(s, f(5, 2)), torch.sparse.mm(s, g(5, 1)), f(2, 4) @ s
(s * 2.5).to_dense(), (-s).to_dense(), s.abs().sqrt().to_dense(), s.sin().values(), s.relu().values()
s.t().to_dense(), str(s.t().layout), s.transpose(0, 1).to_dense(), s.double().values(), s.clone().values()
torch.addmm(f(4, 3), s, f(5, 3), beta=0.5, alpha=2), torch.sparse.addmm(g(3), s, g(5, 3))
f(4, 5) + s, torch.add(f(4, 5), s, alpha=-2), f(4, 5).add_(s)
s.sum(), torch.zeros_like(s).to_dense(), s.isnan().values()
repr(s.cpu()), repr(s.cpu().double()), repr(torch.zeros(2, 2).to_sparse(layout=L))
s.mul_(2); s.neg_(); s.to_dense()
(s @ r.t().to_sparse(layout=L)).to_dense()
import pickle; pickle.loads(pickle.dumps(s)).to_dense()
"""
OF_ROWS = """
s @ f(5), s.mv(f(5)), (s + r).to_dense(), (s * r).to_dense(), (s * f(4, 5)).to_dense()
s.sum(0, keepdim=True).to_dense(), s.sum(1, keepdim=True).to_dense()
f(4, 5).sparse_mask(s).to_dense(), s.select(0, 1).to_dense(), s[2, 3]
x = g(4, 5); (x * b(4, 5)).to_sparse(layout=L).to_dense()
"""
REPEATS = "I = t([[2, 0, 2, 1, 0, 2], [1, 3, 1, 0, 3, 2]]); u = torch.sparse_coo_tensor(I, g(6), (3, 4)); "
OF_REPEATS = """
u.to_dense(), u.is_coalesced(), u.coalesce().indices(), u.coalesce().values(), u._indices()
torch.sparse.mm(u, g(4, 2)), torch.sparse.mm(u, u.t()).to_dense()
torch.sparse.sum(u), torch.sparse.sum(u, 0).to_dense(), torch.sparse.sum(u, (0, 1))
torch.sparse.softmax(u, 1).to_dense(), torch.sparse.log_softmax(u, 0).to_dense()
u = u.detach(); (u / 2).to_dense(), (u**2).to_dense(), (u - u.tanh()).to_dense(), (u * f(4)).to_dense()
u = u.detach(); torch.cat([u, u], 1).to_dense(), torch.stack([u, -u]).to_dense(), u.unsqueeze(1).shape
u = u.detach(); u.index_select(1, t([3, 1, 3])).to_dense(), u.narrow_copy(0, 1, 2).to_dense(), u[2].to_dense()
u = u.detach(); torch.bmm(torch.stack([u, u * 2]), f(2, 4, 3)), torch.hspmm(u, f(4, 2)).to_dense()
u = u.detach(); u.norm(), u.any(), u.sum(1).to_dense(), u.to_sparse_csr().values(), repr(u.cpu())
u = u.detach(); F.linear(u, g(2, 4), g(2)), F.linear(f(2, 4), u), torch.spmm(u, f(4, 2))
import copy; copy.deepcopy(u.detach()).to_dense(), g(3, 4).sparse_mask(u.detach().coalesce()).to_dense()
u = u.detach(); u += u.sin(); u.div_(4); u.to_dense(), u.zero_().to_dense()
p = nn.Parameter(u.detach().coalesce()); torch.sparse.mm(p, f(4, 2)).square().sum().backward(); p.grad.to_dense(), p.is_leaf
p = u.detach().requires_grad_(); torch.autograd.grad(torch.sparse.mm(p, f(4, 2)).sin().sum(), p)[0].to_dense()
p = nn.Parameter(u.detach().coalesce()); o = torch.optim.SGD([p], 0.1, 0.9); [(o.zero_grad(), torch.sparse.mm(p, f(4, 2)).square().sum().backward(), o.step()) for _ in 'abc']; p.detach().to_dense()
m = nn.Module(); m.register_buffer("a", u.detach()); m.double(); m.load_state_dict({"a": m.a * 2}); m.a.to_dense()
"""
COMPRESSED = "c = torch.sparse_csr_tensor(t([0, 2, 2, 5]), t([0, 3, 0, 1, 2]), g(5), (3, 4)); "
HYBRID = "h = torch.sparse_coo_tensor(t([[2, 0, 2], [1, 0, 1]]), f(3, 2), (3, 2, 2)); "

CASES = [
    *(f"L = {x}; {MATRICES}{line}" for x in LAYOUTS for line in OF_EACH.strip().splitlines()),
    *(f"L = {x}; {MATRICES}{line}" for x in LAYOUTS[:2] for line in OF_ROWS.strip().splitlines()),
    *(REPEATS + line for line in OF_REPEATS.strip().splitlines()),
    *(COMPRESSED + f"torch.sparse.mm(c, g(4, 2), {how!r})" for how in ("sum", "mean", "amax")),
    COMPRESSED + "torch.sparse.sampled_addmm(c.detach(), g(3, 2), g(2, 4), beta=2).values()",
    HYBRID + "h.to_dense(), h.sparse_dim(), h.dense_dim(), h.coalesce().values(), repr(h.cpu())",
    HYBRID + "torch.sparse.sum(h, 2).to_dense(), torch.sparse.sum(h, (0, 1)), h[2].to_dense()",
    HYBRID + "torch.sparse.softmax(h, 2).to_dense(), torch.cat([h, h], 2).to_dense()",
    HYBRID + "h.transpose(0, 1).to_dense(), (h * f(3, 2, 2)).to_dense(), f(3, 2, 2) - h",
    "x = (f(3, 4, 2) * b(3, 1, 1)).to_sparse(1); x.indices(), x.values()",
    "x = torch.sparse_coo_tensor([[0, 2]], [3, 4], device=device); x.shape, x.to_dense()",
    "torch.sparse_coo_tensor(size=(2, 3), device=device).to_dense()",
    "torch.sparse_coo_tensor(t([[1, 1]]), t([True, True]), (3,)).coalesce().values()",
    "x = torch.sparse_csc_tensor(t([0, 1, 3]).int(), t([1, 0, 2]).int(), f(3)); x.shape, x.ccol_indices()",
    "(f(3, 4, dtype=torch.complex64) * b(3, 4)).to_sparse_csr() @ f(4, 2, dtype=torch.complex64)",
    "(i(3, 4) * b(3, 4)).to_sparse() @ i(4, 2)",
    "torch.sparse.spdiags(f(3, 4), t([0, -1, 2]), (4, 5)).to_dense()",
    "torch.sparse.FloatTensor(t([[0], [1]]).cpu(), f(1).cpu(), torch.Size([2, 2])).to_dense()",
    "x = f(2, 3); x.sparse_dim(), x.dense_dim(), x.to_dense()",
]
ERRORS = [
    *(REPEATS + x for x in ("u.values()", "u.indices()", "u @ f(3, 2)", "u + 1", "u / f(3, 4)")),
    *(REPEATS + x for x in ("u.detach().numpy()", "u.crow_indices()", "u @ f(4, 2).double()")),
    REPEATS + "u + u.t()",
    REPEATS + "u.exp()",
    "torch.sparse_coo_tensor(t([[0, 3]]), f(2), (3,), check_invariants=True)",
    "torch.sparse_coo_tensor(t([[0, -1]]), f(2), (3,), check_invariants=True)",
    "torch.sparse_coo_tensor(t([[0, 1]]), f(3), (3,))",
    "torch.sparse_coo_tensor(t([[0, 1]]), f(2), (3, 3))",
    "torch.sparse_csr_tensor(t([0, 2, 1]), t([0]), f(1), (2, 2), check_invariants=True)",
    "torch.sparse_csr_tensor(t([0, 1]), t([5]), f(1), (1, 2), check_invariants=True)",
    "f(2).values()",
    "f(2).coalesce()",
]
