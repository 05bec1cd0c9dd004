"""Subscripts, gathers, scatters and masks."""

READS = """
1 | -1, 2 | :, 1:3 | ..., ::2 | None, 0, ..., None | 5:, -9:2 | () | t(1) | True | False, 0
t([1, 0, 1]) | [1, -2] | :, t([[0, 2], [2, 2]]) | t([0, 1]), :, t([[1], [0]]) | 0, :, [1, 1]
:, [0, 2], [1, 0] | ..., t([1], torch.int32) | [0], None, [2] | [] | b(2) | b(2, 3) | :, b(3, 2)
b(2, 3, 2) | t([True, True]), [0, 2] | np.array([1, 0]) | torch.tensor([1, 1])
"""
WRITES = """
0] = 5 | :, 1] = g(2, 2) | ..., 0] = g(1, 1, 3) | [1, 0]] = g(3, 2) | :, [2, 0], 1] = g(2)
b(2, 3)] = 0.5 | b(2, 3, 2)] = g() | t([False, True])] = g(1, 3, 2) | [0, 1], :, [1, 0]] = 7
[0, 0], 1] += 1 | None, 1] = t([1, 2]) | True] = 3 | False] = 3 | 1:, :2] *= g(2)
"""


def items(text):
    return [item for line in text.strip().splitlines() for item in line.split(" | ")]


CASES = [
    *(f"g(2, 3, 2)[{item}]" for item in items(READS)),
    *(f"x = g(2, 3, 2) * 1; x[{item}; x" for item in items(WRITES)),
    *(
        f"g(3, 2).scatter_reduce(0, i(4, 2, high=2), g(4, 2), '{how}', include_self={own})"
        for how in ("sum", "prod", "mean", "amax", "amin")
        for own in (True, False)
    ),
    *"""
    x = f(3, 2); y = x.t(); y[[1, 0], [2, 0]] = f(2); y[b(2, 3)] = 9; x
    x = f(4); x[t([1, 0])] = x[2:].clone(); x
    x = i(4); x[x > 4] = -1; x[[0]] = 2.7; x
    x = f(3); y = x[t(1)]; y += 1; x
    x = g(3, dtype=torch.complex64); x[[2, 2, 0]], x.conj()[[1]]
    x = f(3, dtype=torch.complex64); x[[2, 0]] = 1j; x.conj()[[1]] = 2 + 1j; x
    (gg(3)[[0, 0, 2]] ** 2)
    g(3, 4).gather(1, i(2, 5, high=4)), g(3, 4).t().gather(0, i(2, 3, high=4))
    g().gather(0, t([0, 0])), f(2).gather(0, t(1)), f(2, 2).gather(0, i(0))
    g(2, 3).take_along_dim(t([[2, 0]]), 1), g(2, 3).take_along_dim(t([5, 0]))
    g(3, 2).index_select(0, t([2, 2, 0])), g(2, 3).index_select(-1, t(1))
    f().index_select(0, t([0]))
    g(2, 3).t().take(t([[0, -1], [3, 3]]))
    g(2, 4).scatter(1, t([[3, 0], [1, 2]]), f(2, 3)), g(3).scatter(0, t([2, 0]), g(2))
    g(3).scatter(0, t([1]), 2.5)
    f(3).scatter(0, t([1, 1, 1]), f(3)), b(3).scatter(0, t([0, 2]), True)
    f(3).scatter(0, t([1, 1]), 2.0, reduce="multiply")
    f(3).scatter_(0, t([1, 1]), f(2), reduce="add")
    gg(2, 3).scatter_add(1, i(2, 4, high=3), gg(2, 4)) ** 2
    x = f(2, 3); x.t().scatter_add_(0, i(4, 2, high=3), f(4, 2)); x
    f(2, dtype=torch.bfloat16).scatter_add(0, t([0, 0, 1]), f(3, dtype=torch.bfloat16))
    i(2, dtype=torch.uint8).scatter_add(0, t([0, 0]), t([200, 200], torch.uint8))
    t([2.0, 3.0], grad=1).scatter_reduce(0, t([0, 0, 1, 1]), t([0.0, 4, 0, 0], grad=1), "prod")
    gg(2).scatter_reduce(0, t([0, 0, 1, 1]), t([0.0, 4.0, 2.0, 3.0], grad=2), "prod")
    t([2.0, 3.0], grad=1).scatter_reduce(0, t([0, 0, 1]), t([2.0, 2.0, 1.0], grad=1), "amax")
    i(2, low=-9).scatter_reduce(0, t([0, 0]), t([-4, -3]), "mean")
    g(3, 2).index_add(0, t([2, 2]), g(2, 2), alpha=-2), g(2, 3).index_copy(1, t([2, 0]), g(2, 2))
    g(3, 2).index_fill(0, t([-1, 0]), 4), g(3).index_fill(0, t([1, 1]), g())
    g(3, 2).index_reduce(0, t([1, 1]), g(2, 2), "amax", include_self=False)
    x = g(3) * 1; x.index_add_(0, t([1, 1]), g(2)); x.index_copy_(0, t([0]), g(1)); x
    g(2, 3).index_put((t([0, 0, 1]), t([1, 1, 2])), g(3), accumulate=True)
    g(2, 3).t().put(t([0, -1]), g(2)), f(3).put_(t([1, 1]), f(2), accumulate=True)
    g(2, 3).masked_select(b(3)), g(2, 3).masked_scatter(b(2, 3), g(2, 2))
    i(2, 3, high=2).nonzero(), b(2, 3).nonzero(as_tuple=True), t(1.0).nonzero(), f(0, 2).argwhere()
    torch.where(b(2, 3))
    g(3, 4).slice_scatter(g(3, 2), 1, 1, None, 2), g(2, 2).select_scatter(g(2), 0, 1)
    g(3, 3).diagonal_scatter(g(2), 1)
    F.embedding(t([[1, 3], [1, 0]]), g(4, 2)), F.embedding(t(2), g(4, 2))
    F.embedding(t([1, 3, 1]), g(4, 2), padding_idx=-1, scale_grad_by_freq=True)
    w = f(4, 3); F.embedding(t([1, 3, 1]), w, max_norm=1.0), w
    """.splitlines(),
]

ERRORS = """
f(3)[3]
f(3)[0, 0]
f()[0]
f(3)[::-1]
f(3)[[3]]
f(3)[t([-4])]
f(0)[[0]]
f(3)[f(2)]
f(3)[b(2)]
f(3, 3)[[0, 1], [0, 1, 2]]
x = f(3); x[[0, 1]] = f(3); x
x = f(3); x[[0, 1]] = i(2); x
x = f(3); x[[3]] = 1; x
x = g(3); x[[0]] = 1; x
x = g(3); index = t([0]); y = x[index]; index += 1; y.sum().backward()
f(3).gather(0, t([3]))
f(3).gather(0, t([-1]))
f(3).gather(0, f(1))
f(2, 2).gather(0, i(1, 3, high=2))
f(3).index_select(0, t([3]))
f(3).index_select(0, t([[0]]))
f(3).take(t([3]))
f(3).scatter(0, t([3]), 1.0)
f(3).scatter(0, t([0, 1]), f(1))
f(3).scatter_add(0, t([0]), i(1))
f(3).index_add(0, t([3]), f(1))
f(3).index_add(0, t([0, 1]), f(3))
f(3).index_copy(0, t([3]), f(1))
f(3).index_fill(0, t([3]), 1)
f(3).masked_select(i(3))
f(3).masked_scatter(t([True, True, True]), f(2))
f(3).slice_scatter(f(1))
F.embedding(t([4]), f(4, 2))
F.embedding(f(1), f(4, 2))
"""
