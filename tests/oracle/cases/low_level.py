"""The functions under the layers, and other spellings that libraries use."""

CELLS = {"gru": 3, "rnn_tanh": 1, "rnn_relu": 1}
STACK = "w = [g(*p.shape) for p in nn.{}(2, 3, 2, bidirectional=True, {}).parameters()]"
CASES = [
    "torch.lstm_cell(g(2, 3), (g(2, 2), g(2, 2)), g(8, 3), g(8, 2), g(8), g(8))",
    *(
        f"torch._VF.{name}_cell(g(2, 3), g(2, 2), g({2 * gates}, 3), g({2 * gates}, 2))"
        for name, gates in CELLS.items()
    ),
    STACK.format("LSTM", "bias=False, proj_size=1") + "; tolerance(1e-4, 1e-4)\n"
    "torch.lstm(g(2, 3, 2), (f(4, 2, 1), f(4, 2, 3)), w, False, 2, 0.0, True, True, True)",
    STACK.format("RNN", "bias=True") + "; tolerance(1e-4, 1e-4)\n"
    "torch.rnn_tanh(g(3, 2), torch.tensor([2, 1]), f(4, 2, 3), w, True, 2, 0.5, False, True)",
    "torch.native_layer_norm(g(2, 3), [3], g(3), None, 1e-3)",
    "torch.native_batch_norm(g(4, 2), g(2), g(2), None, None, True, 0.1, 1e-3)",
    "torch.native_group_norm(f(2, 4, 3), None, f(4), 2, 4, 3, 2, 1e-3)",
    "torch.instance_norm(g(2, 2, 3), g(2), None, None, None, True, 0.1, 1e-3, False)",
    "F.rms_norm(f(2, 3, dtype=torch.complex64), [3], f(3, dtype=torch.complex64))",
    "torch.convolution(g(1, 2, 4), g(2, 3, 2), g(3), [2], [1], [1], True, [1], 1)",
    "F.conv_tbc(g(4, 2, 3), g(2, 3, 2), g(2), 1)",
    "torch.hash_tensor(i(3, 5, low=-9), 1), torch.hash_tensor(b(7))",
    "x = g(2, 3); torch._weight_norm(x, g(2, 1)), torch.norm_except_dim(x, 1, 1)",
    "torch.frobenius_norm(g(2, 3), [0, 1]), torch.nuclear_norm(g(2, 3))",
    "torch.adaptive_max_pool1d(g(1, 5), 2), F.adaptive_max_pool2d_with_indices(g(1, 3, 3), 2)",
    "torch.feature_dropout(g(2, 3), 1.0, True), torch.native_dropout(g(3), 0.5, False)",
    "f(2, 3, 4).permute(2, 0, 1).dim_order(), g(2).__rdiv__(3), f(3).narrow(0, t(1), 2)",
    "from importlib import import_module as load; B = load(nn.__name__ + '.attention.bias')\n"
    "q, k = g(1, 2, 4), g(1, 3, 4); attend = F.scaled_dot_product_attention\n"
    "attend(q, k, k, B.causal_lower_right(2, 3)), attend(q, k, k, B.causal_upper_left(2, 3))",
    "F._in_projection_packed(g(1, 2), g(3, 2), g(3, 2), g(6, 2), g(6))",
    "F._canonical_mask(b(3), 'mask', None, '', torch.float32), F._Reduction.legacy_get_enum(0, 1)",
    "s = nn.ModuleDict({'module': nn.Linear(1, 1)}).state_dict()\n"
    "nn.modules.utils.consume_prefix_in_state_dict_if_present(s, 'module.'); [*s], [*s._metadata]",
    *(
        "a, c, seen = f(2).requires_grad_(), f(2).requires_grad_(), []\n"
        f"h = torch.autograd.graph.register_multi_grad_hook((a, c), seen.append, mode={mode!r})\n"
        "(a + c).sum().backward(); c.sum().backward(); h.remove(); a.sum().backward(); seen"
        for mode in ("all", "any")
    ),
    "a, seen = f(2).requires_grad_(), []; engine = torch.autograd.Variable._execution_engine\n"
    "a.register_hook(lambda _: engine.queue_callback(lambda: seen.append(a.grad)))\n"
    "a.sum().backward(); seen",
    "m = nn.Linear(2, 1, device=device); flat = f(3); m.weight.grad = flat[None, :2]\n"
    "m.bias.grad = flat[2:]; m.zero_grad(False); torch.optim.SGD(m.parameters()).zero_grad(False)\n"
    "flat",
    "torch.functional.F.relu(torch.functional.einsum('ij->j', f(2, 3)))",
    "D = torch.distributions; m = D.biject_to(D.constraints.corr_cholesky); x = g(2, 6) / 2\n"
    "tolerance(1e-4, 1e-4); y = m(x)\n"
    "y.detach(), m.inv(y), m.log_abs_det_jacobian(x, m(x)), list(m.forward_shape(x.shape))",
    "a = f(7, 2) @ f(2, 5); u, s, v = torch.svd_lowrank(a, 2); tolerance(1e-4, 1e-4); u * s @ v.T",
    "tolerance(1e-4, 1e-4); torch.pca_lowrank(g(3, 6), 2)[1]",
    "torch.binary_cross_entropy_with_logits(g(4), f(4, low=0, high=1), f(4), f(4), 0)",
    "y = t([1.0, -1.0]); torch.cosine_embedding_loss(g(2, 3), g(2, 3), y, 0.1, 2), "
    "torch.hinge_embedding_loss(g(2), y), torch.margin_ranking_loss(g(2), g(2), y, 3.0, 0)",
    "torch.kl_div(g(4), f(4), 2, log_target=True), torch.triplet_margin_loss(*g(3, 2, 4), 5.0)",
]
ERRORS = """
x = f(4); torch.cat([x, x], out=x)
torch.gather(f(4), 0, i(2, high=4), out=i(2))
F.group_norm(f(2, 2, 0), 1)
f(3).narrow(0, t([0, 1]), 1)
torch.pca_lowrank(f(3, 2), 3)
"""
