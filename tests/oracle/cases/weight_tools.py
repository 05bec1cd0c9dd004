"""`nn.utils`, packed sequences and lazy layers."""

RNN = "R = nn.utils.rnn"
PARAMETRIZE = "from importlib import import_module as load\n" + "\n".join(
    f"{short} = load(nn.__name__ + '.utils.{name}')"
    for short, name in (("P", "parametrize"), ("Z", "parametrizations"))
)
CONVERGED = "[m(f(1, 3)) for _ in range(200)]; tolerance(1e-3, 1e-4)"
CASES = [
    f"{RNN}; p = R.pack_sequence([g(1, 2), g(3, 2), g(2, 2)], False); [*p], R.unpack_sequence(p)",
    f"{RNN}; R.pad_sequence([g(1, 2), g(3, 2)], True, 7, 'left')",
    f"""{RNN}; m = seeded(nn.LSTM(2, 2, 2, bidirectional=True))
y, state = m(R.pack_padded_sequence(g(3, 3, 2), [2, 3, 1], True, False), (g(4, 3, 2), g(4, 3, 2)))
R.pad_packed_sequence(y, total_length=4), state""",
    "m = seeded(nn.utils.weight_norm(nn.Linear(3, 2))); m(g(3)), list(m.state_dict())",
    """m = seeded(nn.utils.weight_norm(nn.Conv1d(1, 2, 2), dim=None))
dict(nn.utils.remove_weight_norm(m).state_dict())""",
    f"m = seeded(nn.utils.spectral_norm(nn.Linear(3, 2))); {CONVERGED}; m(f(3)), [*m.state_dict()]",
    f"""{PARAMETRIZE}; m = seeded(Z.spectral_norm(nn.Linear(3, 2))); {CONVERGED}
m(f(3)), list(m.state_dict())""",
    f"""{PARAMETRIZE}; m = seeded(Z.weight_norm(nn.Linear(3, 2)))
m(g(3)), list(m.state_dict()), type(m).__name__""",
    *(
        f"""{PARAMETRIZE}; m = nn.Linear({sides}, False, device); m.weight.data = f(*m.weight.shape)
Z.orthogonal(m, orthogonal_map={kind!r}, use_trivialization={has_base}); tolerance(1e-4, 1e-5)
y = m(f(m.in_features)); y, torch.autograd.grad(y.sum(), [*m.parameters()]), [*m.state_dict()]"""
        for kind in ("matrix_exp", "cayley", "householder")
        for sides, has_base in (("3, 3", True), ("2, 3", False), ("3, 2", False))
    ),
    f"""{PARAMETRIZE}; import copy; m = nn.Linear(2, 2).to(device); m.weight.data = f(2, 2)
for step in (nn.Tanh(), nn.ReLU()): P.register_parametrization(m, 'weight', step)
twin = copy.deepcopy(m).weight; P.remove_parametrizations(m, 'weight', False)
twin, m.weight, type(m).__name__, P.is_parametrized(m)""",
    """c, n = seeded(nn.Conv1d(1, 2, 2)).eval(), seeded(nn.BatchNorm1d(2)); n(f(3, 2))
dict(nn.utils.fuse_conv_bn_eval(c, n.eval()).state_dict())""",
    """m = nn.Sequential(nn.LazyConv1d(2, 2), nn.LazyBatchNorm1d(), nn.LazyLinear(3)).to(device)
o = torch.optim.SGD(m.parameters(), 0.1); m(f(2, 3, 5)).sum().backward(); o.step()
repr(m), [list(p.shape) for p in o.param_groups[0]['params']]""",
    """m = nn.LazyLinear(2, device=device); m.load_state_dict({'weight': f(2, 3), 'bias': f(2)})
m(f(3))""",
    """m = seeded(nn.AdaptiveLogSoftmaxWithLoss(4, 6, [2, 4], 2.0)); x = g(3, 4)
tolerance(1e-4, 1e-4); tuple(m(x, t([0, 5, 2]))), m.log_prob(x), m.predict(x)""",
]
ERRORS = """
nn.utils.rnn.pack_padded_sequence(f(2, 2, 1), [1, 2])
nn.utils.rnn.pack_padded_sequence(f(2, 2, 1), [2, 0])
nn.utils.remove_weight_norm(nn.Linear(1, 1))
nn.LazyLinear(2).weight.shape
"""
