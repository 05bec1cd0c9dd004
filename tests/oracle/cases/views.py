"""Views, copies, and in-place writes, with the gradients that pass through them."""

VIEWS = """
view(4, -1)
transpose(0, 2).reshape(6, 4)
transpose(0, 1).view(3, 2, 2, 2)
flatten(1)
unflatten(2, (-1, 2))
unsqueeze(1).squeeze((1, 2))
permute(2, 0, 1)
movedim((0, 1), (2, 0))
mT
narrow(2, -3, 2)
select(1, -1)
select(1, 1).unsqueeze(1).expand(2, -1, 3, -1)
diagonal(1, 1, 2)
diagonal(-5)
unfold(2, 3, 1)
flatten().unfold(0, 7, 3)
as_strided((3, 3), (2, 1), 5)
as_strided((2, 3), (0, 4))
transpose(0, 2).clone()
transpose(0, 2).contiguous()
unsqueeze(0).contiguous(memory_format=torch.channels_last)
"""

CASES = [
    *(f"y = gg(2, 3, 4).{view}; y * y, y.stride()" for view in VIEWS.strip().splitlines()),
    "g(1, 3).expand(2, 3).as_strided((2,), (1,), 1)",
    "g(2, 3, 4).sum_to_size(3, 1), g().reshape(1, 1), g(0, 3).reshape(3, 0), g().t()",
    "a, b, c = gg(2, 5).split(2, 1); a * a, c",
    "gg(5).split([1, 0, 4])[2] ** 2, g(5).chunk(3), g(0).chunk(2)",
    "a, _, c = gg(3, 2).unbind(); a * c",
    "g(7).tensor_split(3), g(7).tensor_split([5, 2]), g(2, 4).hsplit(2)",
    "torch.broadcast_tensors(g(2, 1), g(3)), torch.atleast_3d(g(2)), torch.atleast_2d(f(), f(2))",
    "f(2, 4).view(torch.int32), i(2, 2).view(torch.int16), "
    "i(2, 4, dtype=torch.int16).view(torch.int64)",
    "list(torch.broadcast_shapes((2, 1), 3, ())), b(2).sum_to_size(2)",
    # In place, without gradients
    "x = f(2, 3); y = x.t(); y += f(2); y.mul_(2).sub_(1, alpha=2).div_(4); x, x._version",
    "x = f(4); x[1:].exp_(); x[:2].clamp_(0, 1); x.detach().neg_(); x.data.abs_(); x, x._version",
    "x = i(3); x.copy_(f(3) * 4); x.lt_(1); x",
    "x = f(1).expand(3); x.fill_(2); x",
    "x = f(2, 3); x.t_().unsqueeze_(0); x, x.stride()",
    "x = f(2, 3); x.resize_(2, 2); y = f(2); y.resize_(3); x, y[:2]",
    "x = f(0); torch.add(f(2, 2), 1, out=x); "
    "y = f(2, dtype=torch.float64); torch.sqrt(f(2).abs(), out=y); x, y",
    # In place, with gradients
    *(f"x = gg(3) * 1; x.{call}; x" for call in ("sin_()", "exp_()", "mul_(gg(3))", "pow_(2)")),
    "x = f(3); x.mul_(g(3)); x",
    "x = g(2, 3) * 1; x.copy_(g(3, dtype=torch.float64)); x",
    "x = g(3) * 1; x.zero_(); x",
    "x = g(3) * 1; x.gt_(0); x",
    "x = g(2, 3) * 1; x.t_(); x",
    "x = gg(3, 4) * 1; x[1].mul_(gg(4)); x * x",
    "x = g(3, 4) * 1; row = x[1]; x.tanh_(); row",
    "x = g(3, 4) * 1; row, column = x[1], x[:, 2]; row.sigmoid_(); column",
    "x = f(3, 4); flat = x.view(-1); x.t()[1:3] = g(3); x.diagonal().add_(g()); flat",
    "x = (g(3, 4) * 1).t().clone(); x[1:, ::2].fill_(g()); x",
    "x = g(4) * 1; wide = x.expand(2, 4); x[1:3] *= g(2); wide",
    "x = g(5) * 1; x[1:] += x[:-1].clone(); x",
]

ERRORS = """
f(2, 3).view(4)
f(2, 3).view(-1, -1)
f(2, 3).t().view(6)
f(2, 3).transpose(0, 2)
f(2, 3).permute(0, 0)
f(2, 3).expand(3, 3)
f(2, 3).select(0, 2)
f(2, 3).narrow(1, 2, 2)
f(2, 3).unsqueeze(4)
f(2, 3, 4).t()
f(4).as_strided((3,), (2,))
f(4).unfold(0, 5, 1)
f(4).split([1, 2])
f(4).chunk(0)
f(3).view(torch.float64)
f(1).expand(2**62, 4)
f(3).add_(f(2, 3))
i(3).add_(0.5)
i(3).div_(2)
i(3).sqrt_()
f(1).expand(3).add_(1)
i(3, dtype=torch.int8).fill_(300)
g(3).add_(1)
g(3)[0].zero_()
(g(4) * 1).chunk(2)[0].mul_(2)
torch.add(g(3), 1, out=f(3))
"""
