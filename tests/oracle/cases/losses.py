"""Loss functions."""

REDUCTIONS = ("none", "mean", "sum")
SIGNS = "t([1.0, -1.0, -1.0])"
UNIT = "low=0.05, high=0.95"
FRAMES = "g(5, 2, 3).log_softmax(2)"
CASES = [
    *(f"F.mse_loss(gg(2, 3), gg(2, 3), reduction='{name}')" for name in REDUCTIONS),
    *(
        f"F.{loss}(gg(4, 3), t([2, 0, 1, 2]), f(3, low=0.5), ignore_index=1, reduction='{name}')"
        for loss in ("nll_loss", "cross_entropy")
        for name in REDUCTIONS
    ),
    "F.cross_entropy(gg(3, 4), t([3, -100, 0]))",
    "F.cross_entropy(g(2, 3), t([-100, -100]))",
    "F.cross_entropy(gg(2, 3, 2), i(2, 2, high=3), f(3, low=0.5), label_smoothing=0.2)",
    "F.cross_entropy(gg(2, 3), g(2, 3, low=0), f(3, low=0.5), label_smoothing=0.2)",
    "F.cross_entropy(g(3), t(1)), F.nll_loss(g(3), t(2), reduction='none')",
    "F.cross_entropy(t([[1000.0, 0.0, -inf], [0.0, 1.0, -inf]], grad=1), t([1, 0]))",
    "F.cross_entropy(g(0, 3), i(0), reduction='sum')",
    "F.cross_entropy(g(2, 3, dtype=torch.bfloat16), t([1, 2]))",
    "x = g(2, 3) * 1; loss = F.cross_entropy(x, t([1, 2])); x.zero_(); loss",
    "F.l1_loss(g(4), g(4), size_average=False), F.mse_loss(g(3), g(3), weight=f(3, low=0.5))",
    "F.smooth_l1_loss(gg(6), gg(6), beta=1.5), F.smooth_l1_loss(g(3), g(3), beta=0)",
    "F.huber_loss(gg(6), gg(6), 'none', 1.5)",
    f"F.binary_cross_entropy(gg(4, {UNIT}), g(4, {UNIT}), f(4))",
    "F.binary_cross_entropy(t([0.0, 1.0, 0.0], grad=1), t([1.0, 0.0, 0.0]), reduction='none')",
    f"F.binary_cross_entropy_with_logits(gg(2, 3), gg(2, 3, {UNIT}), f(3), pos_weight=f(3, low=0))",
    "F.binary_cross_entropy_with_logits(t([-200.0, 0.0, 200.0], grad=1), t([1.0, 1.0, 0.0]))",
    "F.kl_div(gg(2, 3), gg(2, 3, low=0.1), reduction='batchmean')",
    "F.kl_div(g(3), g(3), reduction='sum', log_target=True), F.kl_div(g(2), t([0.0, 1.0]))",
    "F.poisson_nll_loss(g(4), f(4, low=0, high=4), full=True)",
    "F.poisson_nll_loss(g(4, low=0.1), f(4, low=0), log_input=False)",
    f"F.soft_margin_loss(gg(3), {SIGNS}), F.hinge_embedding_loss(g(3), {SIGNS}, 0.5)",
    f"F.margin_ranking_loss(g(3), g(3), {SIGNS}, 0.5)",
    f"F.cosine_embedding_loss(g(3, 2), g(3, 2), {SIGNS}, -0.5)",
    "F.triplet_margin_loss(g(3, 2), g(3, 2), g(3, 2), swap=True)",
    "F.multi_margin_loss(g(2, 4), t([3, 0]), 2, 0.5, f(4)), F.multi_margin_loss(g(3), t(1))",
    f"F.ctc_loss({FRAMES}, t([[1, 1], [2, 0]]), [5, 4], [2, 1])",
    f"F.ctc_loss({FRAMES}, t([1, 1, 1]), t([3, 2]), t([3, 0]), 2, 'none', True)",
    "F.ctc_loss(g(3, 3), t([1, 2]), t(3), t(2), reduction='sum')",
]
ERRORS = """
F.cross_entropy(f(2, 3), t([0, 3]))
F.cross_entropy(f(2, 3), t([0, -1]))
F.nll_loss(f(2, 3), t([0, 2**32]))
F.cross_entropy(f(2, 3), t([0, 1, 2]))
F.cross_entropy(f(2, 3), f(2))
F.cross_entropy(f(2, 3), t([0, 1]), f(2))
F.cross_entropy(f(2, 3), t([0, 1]), label_smoothing=2)
F.mse_loss(f(2), f(3))
F.mse_loss(f(2), f(2), reduction='all')
F.binary_cross_entropy(f(2, low=0, high=1), f(2, 1, low=0, high=1))
F.binary_cross_entropy_with_logits(f(2), f(2, 1))
F.huber_loss(f(2), f(2), delta=0)
F.ctc_loss(f(2, 1, 3), t([[1]]), [3], [1])
"""
