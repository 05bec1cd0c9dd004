"""Walks PyTorch's databases of operators, modules and optimizers."""

import inspect
import re
from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any

import rules
import torch
from cases import DTYPES, GROUPS
from compare import Unfair
from programs import Program, Sheet
from torch.testing._internal.common_methods_invocations import op_db
from torch.testing._internal.common_modules import module_db
from torch.testing._internal.common_optimizers import optim_db

_FLOATS = ("float32", "float64")
_OTHER_SPELLINGS = (
    4  # samples per dtype that are also tried as a method, an operator and under each alias
)

_TRAINING = """\
start = {start}
a, b = (torch.nn.Parameter(x.clone()) for x in start)
optimizer = torch.optim.{optimizer}([a, b], {arguments})
def closure():
    optimizer.zero_grad()
    loss = (({x} @ a - {target}) ** 2).mean() + (b**4 + b**2).mean()
    loss.backward()
    return loss
"""
# Magnified, so that tolerances bite on small steps.
_MOVEMENT = "[100 * (a - start[0]), 100 * (b - start[1])]"
_SCHEDULERS = {
    "ConstantLR": "factor=0.5, total_iters=4",
    "CosineAnnealingLR": "T_max=7, eta_min=0.01",
    "CosineAnnealingWarmRestarts": "T_0=3, T_mult=2",
    "CyclicLR": "base_lr=0.01, max_lr=0.2, step_size_up=3, mode='triangular2'",
    "ExponentialLR": "gamma=0.8",
    "LambdaLR": "lambda step: 1 / (1 + step)",
    "LinearLR": "start_factor=0.2, total_iters=6",
    "MultiStepLR": "milestones=[2, 7], gamma=0.5",
    "MultiplicativeLR": "lambda step: 0.9",
    "OneCycleLR": "max_lr=0.2, total_steps=14",
    "PolynomialLR": "total_iters=9, power=2.0",
    "ReduceLROnPlateau": "factor=0.5, patience=1",
    "SequentialLR": "[schedulers.LinearLR(optimizer), schedulers.ExponentialLR(optimizer, 0.8)],"
    " milestones=[4]",
    "StepLR": "step_size=3, gamma=0.5",
}


def entries() -> Iterator[tuple[str, str, str | None, Callable[[Sheet], None]]]:
    """Each entry's name and group, why it is left out (if it is), and what records it."""
    for op in op_db:
        group = next((group for group in GROUPS if op.name.startswith(f"{group}.")), "ops")
        public = callable(_function(op.name)) or hasattr(torch.Tensor, op.name)
        reason = rules.left_out(op.name) or (None if public else "no public name")
        yield op.full_name, group, reason, partial(_op, op)
    for module in module_db:
        yield module.name, "modules", None, partial(_module, module)
    for optimizer in optim_db:
        name = f"optim.{optimizer.name}"
        yield name, "optimizers", rules.left_out(name), partial(_optimizer, optimizer)
    for name in _SCHEDULERS:
        yield f"optim.lr_scheduler.{name}", "optimizers", None, partial(_scheduler, name)


def _function(name: str) -> Any:
    return reduce(lambda owner, part: getattr(owner, part, None), name.split("."), torch)


def _method(program: Program, name: str, sample: Any) -> str:
    if not isinstance(sample.input, torch.Tensor):
        raise Unfair("a method of something other than a tensor")
    member = f"{program.spell(sample.input)}.{name}"
    called = callable(getattr(torch.Tensor, name))
    return f"{member}({program.arguments(sample.args, sample.kwargs)})" if called else member


def _call(program: Program, name: str, sample: Any, **extra: Any) -> str:
    if not callable(_function(name)):
        return _method(program, name, sample)
    args = [sample.input, *sample.args]
    if rules.SWAPPED.fullmatch(name):
        args[:2] = args[1::-1]
    if name == "linalg.pinv" and len(args) == 2:  # the two factors of a singular matrix
        return f"torch.linalg.pinv({program.spell(args[0])} @ {program.spell(args[1])}.mT)"
    if name == "linalg.lstsq" and len(args) == 3:  # the driver, which is keyword-only
        extra["driver"] = args.pop()
    return f"torch.{name}({program.arguments(args, sample.kwargs | extra)})"


def _in_domain(entry: str, call: str, tensor: str) -> str:
    return re.sub(rf"\b{tensor}\b", rules.DOMAINS.get(entry, "{0}").format(tensor), call)


def _samples(op: Any, sheet: Sheet, dtype: torch.dtype, *, differentiable: bool) -> list[Any]:
    attention = (
        op.name == "nn.functional.multi_head_attention_forward"
    )  # its one differentiable sample has dropout
    samples = sheet.pick(op.sample_inputs_func(op, "cpu", dtype, differentiable and not attention))
    if differentiable and (
        attention or op.name == "cov"
    ):  # cov's float32 weights would round a float64 result
        samples = [
            sample.transform(
                lambda t: t.detach().to(dtype).requires_grad_() if t.is_floating_point() else t
            )
            for sample in samples
        ]
    if (
        sheet.reference_inputs and op.reference_inputs_func
    ):  # not all of these can be drawn with gradients
        samples += sheet.pick(op.reference_inputs_func(op, "cpu", dtype, False))
    return samples


def _op(op: Any, sheet: Sheet) -> None:
    for name in DTYPES:
        dtype = getattr(torch, name)
        if dtype not in op.supported_dtypes("cpu") or rules.undefined(op.name, dtype):
            continue
        differentiable = name in _FLOATS and op.supports_autograd
        for i, sample in enumerate(_samples(op, sheet, dtype, differentiable=differentiable)):
            program = Program(sheet, name, rules.PRECISION.get(op.name))
            with sheet.attempt():
                call, invariants = (
                    _call(program, op.name, sample),
                    rules.invariants(op.name, sample),
                )
                program.forward(f"y = {call}{invariants}")
                _variants(program, op, sample, invariants, every_spelling=i < _OTHER_SPELLINGS)
                if differentiable and rules.has_unique_derivative(op, sample):
                    body = f"y = {_in_domain(op.full_name, call, 't0')}{invariants}"
                    wide = name == "float64"
                    program.derivatives(
                        body,
                        second=wide and op.supports_gradgrad,
                        jvp=wide and op.supports_forward_ad,
                    )
    for error in op.error_inputs_func(op, "cpu") if op.error_inputs_func else ():
        with sheet.attempt():
            name = str(getattr(error.sample_input.input, "dtype", "")).removeprefix("torch.")
            program = Program(sheet, name if name in DTYPES else "float32")
            program.add("errors", f"out = {_call(program, op.name, error.sample_input)}")


def _variants(
    program: Program, op: Any, sample: Any, invariants: str, *, every_spelling: bool
) -> None:
    """The in-place forms of a call, and its other spellings."""
    function, target = _function(op.name), program.spell(sample.input)
    operands = program.arguments([sample.input, *sample.args])
    if isinstance(sample.input, torch.Tensor) and not sample.broadcasts_input:
        if op.inplace_variant and hasattr(torch.Tensor, f"{op.name}_"):
            program.in_place(_method(program, f"{op.name}_", sample), target)
        if inspect.isfunction(function) and "inplace" in inspect.signature(function).parameters:
            program.in_place(_call(program, op.name, sample, inplace=True), target)
        if every_spelling and op.inplace_operator_variant and not sample.kwargs:
            program.in_place(f"operator.{op.inplace_operator_variant.__name__}({operands})", target)
    if every_spelling:
        calls = [_call(program, alias.name, sample) for alias in op.aliases]
        if (
            callable(function)
            and hasattr(torch.Tensor, op.name)
            and isinstance(sample.input, torch.Tensor)
        ):
            calls.append(_method(program, op.name, sample))
        if op.operator_variant and not sample.kwargs:
            calls.append(f"operator.{op.operator_variant.__name__}({operands})")
        for call in calls:
            with program.sheet.attempt():
                program.forward(f"y = {call}{invariants}")


def _module(info: Any, sheet: Sheet) -> None:
    for dtype in _FLOATS:
        for training in (False, True):
            options = {
                "device": "cpu",
                "dtype": getattr(torch, dtype),
                "requires_grad": True,
                "training": training,
            }
            for sample in sheet.pick(info.module_inputs_func(info, **options)):
                with sheet.attempt():
                    _module_sample(Program(sheet, dtype), info.name, sample, training=training)


def _module_sample(program: Program, name: str, sample: Any, *, training: bool) -> None:
    call = f"m({program.arguments(sample.forward_input.args, sample.forward_input.kwargs)})"
    inputs = list(program.differentiable)
    arguments = program.arguments(sample.constructor_input.args, sample.constructor_input.kwargs)
    program.differentiable = inputs
    create = f"m = torch.{name}({arguments}).to(device, torch.{program.dtype})\n"
    # One call gives lazy parameters a shape and running statistics a value.
    # Noise keeps weights off 0 and 1.
    program.setup = f"{create}{call}\n"
    module = program.probe("")["m"]
    for parameter in module.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    state = program.spell(dict(module.state_dict()))
    program.setup = f"{create}m.load_state_dict({state})\nm.{'train' if training else 'eval'}()\n"
    program.forward(
        f"y = {call}", *(f"m.state_dict()[{key!r}]" for key, _ in module.named_buffers())
    )
    parameters = [
        f"p[{key!r}]" for key, parameter in module.named_parameters() if parameter.requires_grad
    ]
    body = f"y = {_in_domain(name, call, 't0')}" + "\np = dict(m.named_parameters())" * bool(
        parameters
    )
    program.derivatives(body, parameters, second=False, jvp=False)


def _training(sheet: Sheet, dtype: str, optimizer: str, kwargs: dict[str, Any]) -> Program:
    program = Program(sheet, dtype, rules.PRECISION.get(f"optim.{optimizer}"))
    a, b, x, target = (
        torch.randn(shape, dtype=getattr(torch, dtype))
        for shape in [(4, 3), (2, 5), (16, 4), (16, 3)]
    )
    values = {
        "start": program.spell([a, b]),
        "x": program.spell(x),
        "target": program.spell(target),
    }
    program.setup = _TRAINING.format(
        optimizer=optimizer, arguments=program.arguments((), kwargs), **values
    )
    return program


def _optimizer(info: Any, sheet: Sheet) -> None:
    for dtype in _FLOATS:
        for configuration in info.optim_inputs_func(device="cpu"):
            program = _training(sheet, dtype, info.name, configuration.kwargs)
            program.add(
                "forward", f"for _ in range(10):\n    optimizer.step(closure)\nout = {_MOVEMENT}"
            )


def _scheduler(name: str, sheet: Sheet) -> None:
    metric = "max(5.0 - step, 1.0)" if name == "ReduceLROnPlateau" else ""
    code = f"""\
schedulers = torch.optim.lr_scheduler
scheduler, rates = schedulers.{name}(optimizer, {_SCHEDULERS[name]}), []
for step in range(12):
    optimizer.step(closure)
    scheduler.step({metric})
    rates.append(float(scheduler.get_last_lr()[0]))
out = rates, {_MOVEMENT}"""
    for dtype in _FLOATS:
        _training(sheet, dtype, "SGD", {"lr": 0.05, "momentum": 0.5}).add("forward", code)
