"""Classes, aliases and deep imports that the other families reach only through their functions."""

CASES = """
torch.BoolTensor([1, 0]), torch.DoubleTensor([1, 2]), torch.DoubleTensor(2, 3).shape
torch.bitwise_left_shift(i(4), i(4, high=4)), torch.bitwise_right_shift(i(4, low=-9), 1)
torch.logical_or(b(2, 3), i(3, high=2))
nn.ReLU6()(g(6, high=9)), nn.SiLU()(g(4)), nn.Sigmoid()(g(4))
nn.L1Loss()(g(2, 3), f(2, 3)), nn.SmoothL1Loss(beta=0.5)(g(2, 3), f(2, 3))
nn.NLLLoss()(g(2, 3), t([2, 0])), nn.KLDivLoss(reduction='sum')(g(2, 3), f(2, 3, low=0.1))
seeded(nn.TransformerDecoder(nn.TransformerDecoderLayer(4, 2, 4, 0.0), 2))(g(2, 1, 4), g(3, 1, 4))
torch.backends.mps.is_built(), torch.backends.mps.is_available()
torch.optim.Adam.__module__.endswith("optim.adam"), nn.modules.linear.Linear is nn.Linear
torch.utils.data.dataloader.DataLoader is torch.utils.data.DataLoader
""".strip().splitlines()
CASES += [
    "x, y = f(2).requires_grad_(), f(2).requires_grad_(); o = torch.optim.SGD([x], 0.1); "
    "o.add_param_group({'params': y, 'lr': 0.5}); (x * y).sum().backward(); o.step(); x, y"
]
