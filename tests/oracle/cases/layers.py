"""Modules: their results, their state and their printing."""

NET = "m = nn.Sequential(nn.Conv2d(1, 2, 2), nn.BatchNorm2d(2), nn.ReLU(True), nn.Linear(2, 1))"
CAUSAL = "t([[False, True], [False, False]])"
SMALL = "4, 2, dim_feedforward=3, dropout=0.0"
LOOSE = "tolerance(2e-4, 2e-4)"
LAYERS = """Linear(2, 3, bias=False); Conv1d(2, 4, 3, 2, 1, groups=2, padding_mode='reflect')
ConvTranspose2d(1, 2, 2, 2, output_padding=1); MaxPool2d(2); AvgPool1d(2); AdaptiveAvgPool2d(1)
LayerNorm(3); RMSNorm(3); GroupNorm(1, 2); InstanceNorm1d(2); Embedding(4, 2, padding_idx=-1)
Dropout(0.1); GELU(); LeakyReLU(0.2, True); Softmax(1); Flatten(); CrossEntropyLoss(); PReLU()
LSTM(2, 3, 2, bidirectional=True, proj_size=2); GRUCell(2, 3); MultiheadAttention(4, 2, kdim=3)
TransformerDecoderLayer(4, 2, 3); ModuleList([nn.ReLU(), nn.ReLU(), nn.Tanh()]); ZeroPad2d(1)
ModuleDict({'b': nn.Linear(1, 1), 'a': nn.Identity()}); Hardshrink(); Upsample(scale_factor=2)"""
CASES = [
    *(
        f"m = nn.{layer.strip()}; repr(m), [(k, list(v.shape)) for k, v in m.state_dict().items()]"
        for layer in LAYERS.replace("\n", ";").split(";")
    ),
    f"{LOOSE}; {NET}; seeded(m); m(g(2, 1, 3, 3)), m.eval()(g(1, 1, 3, 3)), m.state_dict()",
    f"{NET}; repr(m), list(dict(m.named_modules())), list(dict(m.named_buffers())), repr(m[1:3])",
    f"{NET}; m.double(); [(k, v.dtype) for k, v in m.state_dict().items()]",
    f"{NET}; list(m.load_state_dict({{'0.bias': f(2), '0.x': f(1), 'y': f(1)}}, strict=False))",
    "m = seeded(nn.BatchNorm1d(2, momentum=None)); m(f(3, 2)); m(f(3, 2)); m.state_dict()",
    "seeded(nn.Conv1d(1, 1, 4, padding='same', padding_mode='circular'))(g(1, 1, 5))",
    "seeded(nn.ConvTranspose1d(1, 1, 2, 2))(g(1, 1, 2), output_size=[5])",
    "seeded(nn.InstanceNorm1d(2, affine=True))(g(2, 4))",
    "seeded(nn.Embedding(4, 2, padding_idx=1))(t([[1, 3], [3, 0]]))",
    "seeded(nn.RNN(2, 2, 2, 'relu'))(g(3, 2))",
    "seeded(nn.GRU(2, 2, batch_first=True, bidirectional=True))(g(2, 3, 2), g(2, 2, 2))",
    "seeded(nn.LSTM(2, 3, 2, proj_size=2))(g(2, 2, 2))",
    "seeded(nn.LSTMCell(2, 2))(g(2, 2), (g(2, 2), g(2, 2))), seeded(nn.GRUCell(2, 2, False))(g(2))",
    f"x = g(2, 2, 4); seeded(nn.MultiheadAttention(4, 2))(x, x, x, attn_mask={CAUSAL})",
    "m = seeded(nn.MultiheadAttention(2, 2, 0, True, True, True, 3, 1, True))\n"
    f"m(g(2, 1, 2), g(2, 2, 3), g(2, 2, 1), {CAUSAL}, False)",
    f"{LOOSE}; m = seeded(nn.TransformerEncoderLayer({SMALL}, norm_first=True))\n"
    f"m(g(2, 4), {CAUSAL}, is_causal=True)",
    f"{LOOSE}; m = nn.Transformer({SMALL}, num_encoder_layers=1, num_decoder_layers=1)\n"
    "seeded(m)(g(3, 1, 4), g(2, 1, 4), tgt_mask=m.generate_square_subsequent_mask(2, device))",
    "m, seen = seeded(nn.Linear(2, 1)), []\n"
    "m.register_forward_pre_hook(lambda m, args: args[0] * 2)\n"
    "m.register_forward_hook(lambda m, args, kwargs, out: out + args[0], with_kwargs=True)\n"
    "m.register_forward_hook(lambda m, args, out: out * 3, prepend=True)\n"
    "m.register_forward_hook(lambda m, args, out: out * 5).remove()\n"
    "m(g(2))",
    "m, seen, x = seeded(nn.Linear(2, 1)), [], f(2).requires_grad_()\n"
    "m.register_full_backward_pre_hook(lambda m, out: (out[0] * 2,))\n"
    "m.register_full_backward_hook(lambda m, ins, out: seen.append((ins, out)) or (ins[0] + 1,))\n"
    "m(x).sum().backward(); seen, x.grad",
    "m = nn.ParameterDict({'b': f(1), 'a': f(2)}); n = nn.ParameterList([f(1), 3]).append(f(2))\n"
    "dict(m.named_parameters()), dict(n.named_parameters()), n[1], len(n)",
    "m = nn.Module(); m.a = m.b = nn.Parameter(f(1)); m.c = nn.Buffer(f(1), persistent=False)\n"
    "m.d = f(1); list(dict(m.named_parameters())), list(m.state_dict()), list(m._buffers)",
    "nn.init.eye_(f(2, 3)), nn.init.dirac_(f(4, 2, 3), 2)",
    "nn.init.calculate_gain('leaky_relu', 0.2)",
    *(
        f"m = seeded(nn.Linear(2, 2)); m(f(2)).sum().backward(); size = nn.utils.{clip}\n"
        "size, m.weight.grad, m.bias.grad"
        for clip in (
            "clip_grad_norm_(m.parameters(), 0.5)",
            "clip_grad_norm_(m.parameters(), 9, inf)",
            "clip_grad_value_(m.parameters(), 0.5)",
        )
    ),
]
ERRORS = """
nn.Module()(f(1))
nn.Linear(1, 1).absent
setattr(nn.Linear(1, 1), 'weight', f(1, 1))
nn.Linear(1, 1).register_buffer('bias', f(1))
nn.Linear(1, 1).register_buffer('a.b', f(1))
nn.Linear(1, 1).load_state_dict({})
nn.Linear(1, 1).load_state_dict({'weight': f(1, 2), 'bias': f(1)})
nn.Linear(1, 1).to(torch.int64)
nn.Sequential(nn.ReLU())[1]
nn.Sequential(F.relu)
nn.Conv2d(3, 4, 1, groups=2)
nn.BatchNorm2d(2)(f(2, 2))
nn.Dropout(2)
nn.LSTM(2, 2).to(device)(f(1, 1, 3))
nn.GRU(2, 2).to(device)(f(1, 1, 2), f(1, 2, 2))
"""
