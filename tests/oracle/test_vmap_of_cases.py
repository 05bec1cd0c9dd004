"""Every oracle program, mapped over samples of its inputs, agrees with a loop over them."""

import ast
import math
import re

import numpy as np
import oracle_case
import pytest

import rushlight as rl

SAMPLES = 3
# Those that draw, that step optimizers, or that drive autograd or vmap themselves.
LEFT_OUT = {"autograd", "optimizers", "distributions", "weight_tools", "random", "transforms"}
LEFT_OUT |= {"sparse"}  # Where the entries are would differ from sample to sample.


class Supplied(oracle_case.Inputs):
    """Notes what `f`, `i` and `b` make, or hands out given tensors in its place."""

    def __init__(self, device, given=None):
        super().__init__(rl, device)
        self.made, self.given = [], given and iter(given)

    def shaped(self, values, shape, dtype):
        self.made.append(super().shaped(values, shape, dtype))
        return next(self.given).clone() if self.given else self.made[-1].clone()

    def like(self, tensor):
        return oracle_case.Inputs(rl, self.device).like(tensor)

    def track(self, leaf, order):
        return leaf


def evaluate(source, inputs):
    names = dict(torch=rl, np=np, math=math, nan=math.nan, inf=math.inf, device=inputs.device)
    names.update(nn=rl.nn, F=rl.nn.functional)
    for maker in ("f", "g", "gg", "i", "b", "t", "seeded", "tolerance"):
        names[maker] = getattr(inputs, maker)
    *statements, last = ast.parse(source).body
    exec(compile(ast.Module(statements, []), "<case>", "exec"), names)
    result = eval(compile(ast.Expression(last.value), "<case>", "eval"), names)
    return oracle_case.tensors_in(result, rl)


def gradients(outputs, inputs, source):
    ends = [out for out in outputs if out.requires_grad]
    if not ends:
        return []
    seeds = [rl.arange(x.numel(), device=x.device).view(x.shape).cos().to(x.dtype) for x in ends]
    # A shared input's seeds are summed before they are rounded, so 8-bit floats need exact sums.
    seeds = [seed.sign() for seed in seeds] if "float8" in source else seeds
    return rl.autograd.grad(ends, inputs, seeds, materialize_grads=True)


def compare(source, device, is_mapped):
    first = Supplied(device)
    if not evaluate(source, first) or not any(is_mapped(k) for k in range(len(first.made))):
        return False
    dims = tuple(-1 if is_mapped(k) else None for k in range(len(first.made)))
    inputs = [
        x if dim is None else rl.stack([x.flatten().roll(n).view_as(x) for n in range(SAMPLES)], -1)
        for x, dim in zip(first.made, dims, strict=True)
    ]
    has_gradient = any(maker in source for maker in ("g(", "gg("))
    leaves = [x.requires_grad_() for x in inputs if has_gradient and x.dtype.is_floating_point]

    def function(*given):
        return evaluate(source, Supplied(device, given))

    def sample(n):
        return [x if dim is None else x[..., n] for x, dim in zip(inputs, dims, strict=True)]

    try:
        rows = [function(*sample(n)) for n in range(SAMPLES)]
        expected = [rl.stack(column) for column in zip(*rows, strict=True)]
        expected += gradients(expected, leaves, source)
    except (RuntimeError, IndexError, ValueError):
        return False  # The rolled values, or gradients of every input, do not suit this program.
    try:
        found = rl.vmap(function, dims, randomness="same")(*inputs)
    except RuntimeError as error:
        assert "cannot be read" in str(error) or "in-place operation cannot" in str(error)
        return False
    found += gradients(found, leaves, source)
    for actual, wanted in zip(found, expected, strict=True):
        loose = 2e-2 if "half" in source or "float16" in source else 1e-4
        rl.testing.assert_close(actual, wanted, rtol=loose, atol=loose, equal_nan=True)
    return True


@pytest.mark.parametrize("family", sorted(set(oracle_case.families()) - LEFT_OUT))
def test_mapped_programs_agree_with_loops(family):
    failures, compared = [], 0
    for source, raises in oracle_case.programs(family).items():
        if raises or re.search("empty|rand|ropout|requires_grad|backward", source):
            continue
        for is_mapped in (lambda k: True, lambda k: k % 2 == 0, lambda k: k % 2 == 1):
            try:
                compared += compare(source, "cpu", is_mapped)
            except Exception as error:
                failures.append(f"{source}\n    {type(error).__name__}: {error}")
                break
    assert not failures, "\n".join(failures)
    assert compared > 0
