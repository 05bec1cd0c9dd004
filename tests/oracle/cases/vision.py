"""Patches, sampling at coordinates, and the rarer pools and layers."""

CASES = [
    *(
        f"F.grid_sample(g(1, 2, 3, 4), g(1, 2, 3, 2), '{mode}', '{outside}', {corners})"
        for mode, outside, corners in (
            ("bilinear", "zeros", False),
            ("bilinear", "border", True),
            ("nearest", "reflection", False),
            ("bicubic", "reflection", True),
        )
    ),
    *"""
F.grid_sample(g(1, 1, 2, 3, 2), F.affine_grid(g(1, 3, 4, low=-1, high=1), (1, 1, 2, 1, 2)))
F.affine_grid(g(2, 2, 3), (2, 1, 2, 3), align_corners=True)
nn.Unfold((2, 1), (2, 1), 1, (1, 2))(g(1, 2, 3, 3)), nn.Fold((3, 4), 2, padding=(0, 1))(g(8, 10))
F.interpolate(g(1, 1, 7, 3), (2, 5), mode='bilinear', antialias=True)
F.interpolate(g(1, 1, 9, 4), (3, 3), mode='bicubic', antialias=True, align_corners=True)
y, k = F.max_pool2d(g(1, 4, 5), 2, return_indices=True); nn.MaxUnpool2d(2)(y, k, (4, 5))
nn.LPPool2d(2, 2)(g(1, 3, 4)), nn.LocalResponseNorm(2, 0.5)(g(1, 3, 2))
F.fractional_max_pool2d(g(1, 2, 5, 7), 2, (3, 4), None, True, f(1, 2, 2, low=0, high=0.9))
nn.ChannelShuffle(2)(g(1, 4, 2)), nn.Softmax2d()(g(2, 1, 2)), nn.RReLU().eval()(g(3))
seeded(nn.EmbeddingBag(4, 2, padding_idx=0))(t([1, 0, 3, 3, 2]), t([0, 3, 3]))
F.embedding_bag(i(2, 3, high=4), g(4, 2), mode='sum', per_sample_weights=g(2, 3))
F.embedding_bag(t([1, 0, 3]), g(4, 2), t([0, 2, 3]), mode='max', include_last_offset=True)
nn.GaussianNLLLoss(full=True, eps=0.7)(g(2, 3), f(2, 3), g(2, low=0.1))
F.multilabel_margin_loss(g(2, 3), t([[2, -1, 0], [0, 1, -1]]))
nn.MultiLabelSoftMarginLoss(f(3))(g(2, 3), b(2, 3).float())
nn.TripletMarginWithDistanceLoss(swap=True)(g(3, 2), g(3, 2), g(3, 2))
seeded(nn.LinearCrossEntropyLoss(2, 3, bias=True))(g(4, 2), i(4, high=3))
""".strip().splitlines(),
]
ERRORS = """
F.grid_sample(f(1, 1, 2, 2), f(1, 2, 2, 3))
F.grid_sample(f(1, 1, 2, 2), f(1, 2, 2, 2), 'cubic')
F.fold(f(1, 4, 3), (3, 3), 2)
F.interpolate(f(1, 1, 2, 2), 3, antialias=True)
F.embedding_bag(i(3, high=2), f(2, 2))
F.embedding_bag(i(3, high=2), f(2, 2), t([1]))
"""
