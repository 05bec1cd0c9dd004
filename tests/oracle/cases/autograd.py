"""What backward and forward mode promise, whatever the operations."""

LEAF = "x = f(3).requires_grad_(); "
JVP = "torch.func.jvp"

CASES = [
    LEAF + "y = (x * x).sum(); y.backward(retain_graph=True); y.backward(); x.grad",
    LEAF + "y = (x + 1).sum(); y.backward(); y.backward(); x.grad",
    LEAF + "x.sum().backward(); first = x.grad; (x * x).sum().backward(); x.grad is first, first",
    LEAF + "(x**3).sum().backward(create_graph=True); x.grad, x.grad.grad_fn is None",
    LEAF + "v = f(3); (x + 0).backward(v); x.grad.zero_(); v",
    LEAF + "y = f(3).requires_grad_(); (x + y).backward(f(3)); x.grad.zero_(); y.grad",
    "x = f(2, 3).t().requires_grad_(); (x * f(3, 2)).sum().backward(); x.grad, x.grad.stride()",
    LEAF + "y = x * 2; y.retain_grad(); y.mul_(3); (y * y).sum().backward(); y.grad, x.grad",
    LEAF + "y = x * 2; y.register_hook(lambda d: d * 5); y.add_(x); y.sum().backward(); x.grad",
    LEAF + "w = f(3).requires_grad_(); (x * w).sum().backward(inputs=[w]); x.grad, w.grad",
    LEAF + "y = x.exp(); torch.autograd.grad((y * x).sum(), [y, x, y]), x.grad",
    LEAF + "torch.autograd.grad(x.sum(), [x, f(2).requires_grad_()], allow_unused=True)",
    LEAF + "torch.autograd.grad([x, x * 2], x, [f(3), f(3)])",
    LEAF + "y = x * x; x.data.add_(1); y.sum().backward(); x.grad",
    LEAF + "(x * 2).sum().backward(); x.grad = None; x.data = f(2, 2, dtype=torch.float64)"
    "; (x * x).sum().backward(); x.grad",
    LEAF + "y = x * 2; y.detach_(); y.requires_grad, y.is_leaf, x[0].is_leaf, x[0]._base is x",
    LEAF + "node = (x * 2 + x).grad_fn; [type(n).__name__ for n, _ in node.next_functions]",
    LEAF + "\nwith torch.no_grad(): x.mul_(2); y = x * 2\nx, y",
    LEAF
    + "\nwith torch.inference_mode(): y = x * 2\ny, y.is_inference(), y.clone().is_inference()",
    "x = torch.tensor(2.0, requires_grad=True); (f(3) * x).sum().backward(); x.grad, x.grad.is_cpu",
    # Forward mode: pointwise, linear, and transposed rules, then writes and nesting
    f"{JVP}(lambda a, b: (a * b).tanh() / b, (f(2, 3), f(3, low=1)), (f(2, 3), f(3)))",
    f"{JVP}(lambda a: a.t()[1:].reshape(-1).double() + f(2, 1), (f(2, 3),), (f(2, 3),))",
    f"{JVP}(lambda a: a.chunk(2)[1].prod(), (f(4),), (f(4),))",
    f"z = f(3, dtype=torch.complex64); {JVP}(lambda a: (a * a.conj().exp()).abs(), (z,), (z * z,))",
    "def work(a):\n y = a * 2; row = y[0]; y[:, 1].sin_(); y[1] = 3; return y, row\n"
    f"{JVP}(work, (f(2, 3),), (f(2, 3),))",
    f"v = f(3); {JVP}(lambda a: {JVP}(lambda c: (c * a).exp(), (a,), (v,))[1], (f(3),), (f(3),))",
    f"{JVP}(torch.func.grad(lambda a: a.tanh().exp().sum()), (f(3),), (f(3),))",
    f"{JVP}(lambda a: a.exp().cumsum(0), (g(3),), (g(3),))",
]

ERRORS = [
    "f(1).backward()",
    "g(3).backward()",
    "g(3).backward(f(2))",
    "i(3).requires_grad_()",
    "(g(3) * 2).requires_grad_(False)",
    "y = g(3).exp().sum(); y.backward(); y.backward()",
    "y = g(3).exp(); y.add_(1); y.sum().backward()",
    "y = g(3) * 1; y.exp_(); y.add_(1); y.sum().backward()",
    "w = f(3); y = g(3) * w; w[0].detach().zero_(); y.sum().backward()",
    "torch.autograd.grad(g(3).sum(), g(3))",
    "torch.autograd.grad(g(3).sum(), f(3))",
    "x = g(3); x.grad = f(2)",
    "x = g(3); x.register_hook(lambda d: d[:2]); x.sum().backward()",
    "y = g(3) * 1\nwith torch.no_grad(): v = y[:2]\nv.mul_(2)",
    "with torch.inference_mode(): y = f(3)\ng(3) * y",
    "with torch.inference_mode(): y = f(3)\ny.add_(1)",
    "class Same(torch.autograd.Function):\n forward = staticmethod(lambda ctx, x: x.view(-1))\n"
    "Same.apply(g(3) * 1).mul_(2)",
]
