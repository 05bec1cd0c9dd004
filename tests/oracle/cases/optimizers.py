"""Optimizers and schedules."""

OPTIMIZERS = """
SGD(ps, 0.1)
SGD(ps, 0.1, momentum=0.9, dampening=0.2, weight_decay=0.1)
SGD(ps, 0.1, momentum=0.9, nesterov=True, maximize=True)
Adam(ps, 0.1, weight_decay=0.1)
Adam(ps, 0.1, betas=(0.5, 0.3), eps=0.1, amsgrad=True, maximize=True)
AdamW([{'params': ps[0], 'lr': 0.3}, {'params': ps[1:]}], 0.1, weight_decay=0.2)
RMSprop(ps, 0.1)
RMSprop(ps, 0.1, 0.5, momentum=0.5, centered=True, weight_decay=0.1)
Adagrad(ps, 0.1, 0.1, 0.1, 0.5)
Adadelta(ps, 2.0, 0.5, 0.01, 0.1)
Adafactor(ps, 0.7, weight_decay=0.1)
Adamax(ps, 0.1, (0.5, 0.6), weight_decay=0.1, maximize=True)
ASGD(ps, 0.1, 0.2, t0=0, weight_decay=0.1)
NAdam(ps, 0.1, weight_decay=0.1, momentum_decay=0.5, decoupled_weight_decay=True)
RAdam(ps, 0.1, weight_decay=0.1)
Rprop(ps, 0.9, step_sizes=(0.3, 1))
"""
SCHEDULES = """
StepLR(o, 2, 0.5)
MultiStepLR(o, [1, 3, 3])
ExponentialLR(o, 0.9)
ConstantLR(o, 0.5, 2)
LinearLR(o, 0.1, 0.8, 3)
PolynomialLR(o, 4, 2.0)
LambdaLR(o, lambda step: 1 / (step + 1))
MultiplicativeLR(o, lambda step: 1 / (step + 1))
CosineAnnealingLR(o, 3, 0.01)
CosineAnnealingWarmRestarts(o, 2, 2)
OneCycleLR(o, 1.0, 8)
CyclicLR(o, 0.1, 0.5, 1, 2, 'triangular2')
CyclicLR(o, 0.1, 0.5, 2, mode='exp_range', gamma=0.9)
OneCycleLR(o, 1.0, epochs=2, steps_per_epoch=5, anneal_strategy='linear', three_phase=True)
SequentialLR(o, [S.LinearLR(o, 0.1, 1.0, 2), S.CosineAnnealingLR(o, 5)], [2])
ChainedScheduler([S.ConstantLR(o, 0.5, 2), S.ExponentialLR(o, 0.9)])
"""


def train(optimizer, parameters="f(3), f(2, 2).t(), f(1)"):
    """Three steps; the last parameter gets no gradient."""
    return f"""ps = [p.requires_grad_() for p in ({parameters})]; o = torch.optim.{optimizer}
for _ in range(3): o.zero_grad(); sum(p.sin().abs().sum() for p in ps[:-1]).backward(); o.step()
ps, o.state_dict()"""


def descend(options):
    """L-BFGS down Rosenbrock's valley."""
    return f"""p = t([-1.2, 1.0], torch.float64).requires_grad_()
o, seen = torch.optim.LBFGS([p], {options}), []
def closure():
    o.zero_grad(); loss = 100 * (p[1] - p[0] ** 2) ** 2 + (1 - p[0]) ** 2; loss.backward()
    seen.append(loss.item()); return loss
o.step(closure); o.step(closure); tolerance(1e-6, 1e-9); p.detach(), seen"""


def follow(schedule, metric=""):
    return f"""S = torch.optim.lr_scheduler; o = torch.optim.SGD([f(1)], 0.1, 0.9); s = S.{schedule}
seen = []
for n in range(8): seen += [*s.get_last_lr(), o.param_groups[0]['momentum']]; s.step({metric})
tolerance(1e-12, 1e-15); seen"""


CASES = [
    *(train(optimizer) for optimizer in OPTIMIZERS.strip().splitlines()),
    train("Adam(ps, 0.1)", "f(2, dtype=torch.complex64), f(1)"),
    train("RAdam(ps, 0.1, (0.9, 0.99))").replace("range(3)", "range(8)"),
    "tolerance(2e-2, 2e-2)\n" + train("Muon(ps, 0.1)", "f(3, 2), f(2, 2)"),
    descend("0.5, 4, history_size=2"),
    descend("max_iter=8, line_search_fn='strong_wolfe'"),
    *(follow(schedule) for schedule in SCHEDULES.strip().splitlines()),
    follow("ReduceLROnPlateau(o, patience=1, cooldown=1, min_lr=0.005)", "max(3 - n, 1)"),
    follow("CosineAnnealingWarmRestarts(o, 2, 2)", "n * 1.5"),
    "repr(torch.optim.AdamW([('w', f(1))]))",
]
ERRORS = """
torch.optim.SGD([], 0.1)
torch.optim.SGD(f(2), 0.1)
torch.optim.SGD([1.0], 0.1)
torch.optim.SGD([g(2) * 2], 0.1)
torch.optim.SGD([f(2)], -1)
torch.optim.SGD([f(2)], nesterov=True)
torch.optim.Adam([f(2)], betas=(1.0, 0.9))
p = f(1); torch.optim.Adam([{'params': p}, {'params': p}])
torch.optim.Adam([f(1)]).load_state_dict(torch.optim.Adam([f(1), f(1)]).state_dict())
"""
