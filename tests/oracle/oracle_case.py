"""Runs one oracle case on PyTorch or Rushlight, and reduces its outcome to plain data."""

import ast
import importlib
import math
import random
import re
import runpy
from pathlib import Path

import numpy as np

CASES = Path(__file__).with_name("cases")
ANSWERS = Path(__file__).with_name("answers")


def families():
    return sorted(path.stem for path in CASES.glob("*.py"))


def programs(family):
    """Map each program of a family to whether it must raise."""
    names = runpy.run_path(str(CASES / f"{family}.py"))
    found = {}
    for group, raises in (("CASES", False), ("ERRORS", True)):
        listed = names.get(group, [])
        for source in listed.splitlines() if isinstance(listed, str) else listed:
            if source.strip() and not source.lstrip().startswith("#"):
                found[source.strip()] = raises
    return found


class Inputs:
    """The makers that a case calls. They draw the same values whatever module runs the case."""

    def __init__(self, torch, device):
        self.torch, self.device = torch, device
        self.random = random.Random(0)
        self.leaves = []
        self.order = 0
        self.chosen_tolerance = None

    def spread(self, count, low, high):
        """One value from each of `count` equal bins, so that rounding decides no comparison."""
        draw = self.random.random
        places = [(k + 0.2 + 0.6 * draw()) / count for k in range(count)]
        return [low + (high - low) * place for place in sorted(places, key=lambda _: draw())]

    def shaped(self, values, shape, dtype):
        if not values:
            return self.torch.zeros(shape, dtype=dtype, device=self.device)
        return self.t(np.array(values).reshape(shape).tolist(), dtype)

    def track(self, leaf, order):
        if order:
            self.leaves.append(leaf.requires_grad_())
            self.order = max(self.order, order)
        return leaf

    def t(self, data, dtype=None, grad=0):
        return self.track(self.torch.tensor(data, dtype=dtype, device=self.device), grad)

    def f(self, *shape, low=-2.0, high=2.0, dtype=None):
        dtype = dtype or self.torch.float32
        values = self.spread(math.prod(shape), low, high)
        if "complex" in str(dtype):
            values = list(map(complex, values, self.spread(len(values), low, high)))
        return self.shaped(values, shape, dtype)

    def g(self, *shape, **options):
        return self.track(self.f(*shape, **options), 1)

    def gg(self, *shape, **options):
        return self.track(self.f(*shape, **options), 2)

    def i(self, *shape, low=0, high=10, dtype=None):
        count = math.prod(shape)
        values = [low + int(self.random.random() * (high - low)) for _ in range(count)]
        return self.shaped(values, shape, dtype or self.torch.int64)

    def b(self, *shape):
        values = [place < 0.5 for place in self.spread(math.prod(shape), 0, 1)]
        return self.shaped(values, shape, self.torch.bool)

    def like(self, tensor):
        return self.f(*tensor.shape, low=-1.0, high=1.5, dtype=tensor.dtype)

    def seeded(self, module):
        module = module.to(self.device)
        for parameter in module.parameters():
            with self.torch.no_grad():
                parameter.copy_(self.like(parameter))
            self.track(parameter, int(parameter.requires_grad))
        return module

    def tolerance(self, rtol, atol):
        self.chosen_tolerance = (rtol, atol)


def tensors_in(value, torch):
    if isinstance(value, torch.Tensor):
        return [value]
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, (list, tuple)):
        return [tensor for item in value for tensor in tensors_in(item, torch)]
    return []


def flattened(values):
    if isinstance(values, list):
        return [number for item in values for number in flattened(item)]
    return [values.real, values.imag] if isinstance(values, complex) else [values]


def plain(value, torch):
    """Return `value` as JSON data. A tensor is `{"float32[2, 3]": its flat values}`."""
    if isinstance(value, torch.Tensor):
        kind = f"{plain(value.dtype, torch)}{list(value.shape)}"
        return {kind + " requires_grad" * value.requires_grad: flattened(value.tolist())}
    if isinstance(value, dict):
        return {str(key): plain(item, torch) for key, item in value.items()}
    if isinstance(value, tuple) and getattr(value, "__match_args__", None):
        return {name: plain(getattr(value, name), torch) for name in value.__match_args__}
    if isinstance(value, (list, tuple)):
        return [plain(item, torch) for item in value]
    if isinstance(value, (np.ndarray, np.generic)):
        return {f"{value.dtype}{list(value.shape)} numpy": flattened(value.tolist())}
    if isinstance(value, complex):
        return flattened(value)
    if isinstance(value, torch.dtype):
        return str(value).rpartition(".")[2]
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    raise NotImplementedError(f"a case cannot return a {type(value).__name__}")


def gradients(outputs, inputs, differentiable):
    """The leaves' gradients under fixed cotangents; zeros for a leaf that was not reached."""
    torch, leaves = inputs.torch, inputs.leaves
    # Drawn for every output, so that the draws do not depend on which ones carry a graph.
    pairs = [
        (out, inputs.like(out)) for out in outputs if re.search("float|complex", str(out.dtype))
    ]
    pairs = [pair for pair in pairs if pair[0].requires_grad]
    found = [None] * len(leaves)
    if pairs:
        outs, cotangents = zip(*pairs, strict=True)
        found = torch.autograd.grad(
            outs, leaves, cotangents, allow_unused=True, create_graph=differentiable
        )
    both = zip(found, leaves, strict=True)
    return [torch.zeros_like(leaf) if grad is None else grad for grad, leaf in both]


def run(source, torch, device):
    """Return the program's outcome, and the tolerance that it chose, if any."""
    inputs = Inputs(torch, device)
    names = {"torch": torch, "np": np, "math": math, "nan": math.nan, "inf": math.inf}
    names["device"] = device
    for maker in ("f", "g", "gg", "i", "b", "t", "seeded", "tolerance"):
        names[maker] = getattr(inputs, maker)
    for name, module in (("nn", "nn"), ("F", "nn.functional")):
        if re.search(rf"\b{name}\b", source):
            names[name] = importlib.import_module(f"{torch.__name__}.{module}")

    *statements, last = ast.parse(source).body
    if not isinstance(last, ast.Expr):
        statements, last = [*statements, last], ast.parse("None").body[0]
    exec(compile(ast.Module(statements, []), "<case>", "exec"), names)
    result = eval(compile(ast.Expression(last.value), "<case>", "eval"), names)

    # Derivatives are queued before anything is read, as in a training step.
    derived, outputs = {}, tensors_in(result, torch)
    for order, name in enumerate(("grad", "grad2")[: inputs.order], start=1):
        outputs = gradients(outputs, inputs, differentiable=order < inputs.order)
        derived[name] = [grad.detach().clone() for grad in outputs]
    return plain({"result": result, **derived}, torch), inputs.chosen_tolerance


def builtin_class(error):
    """Name the nearest built-in class of an exception."""
    return next(kind.__name__ for kind in type(error).__mro__ if kind.__module__ == "builtins")
