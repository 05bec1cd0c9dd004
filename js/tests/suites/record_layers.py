"""Records PyTorch's answers to layer_cases.json. Run it with a Python that has PyTorch."""

import json
import math
import re
from pathlib import Path

import torch
from torch import nn

HERE = Path(__file__).parent


def wave(shape, phase):
    return (torch.arange(math.prod(shape)) * 1.7 + phase).sin().reshape(shape)


def given(spec, phase):
    if isinstance(spec, dict):
        ((dtype, values),) = spec.items()
        return torch.tensor(values, dtype=getattr(torch, dtype))
    return wave(spec, phase) if isinstance(spec, list) else spec


def keywords(options):
    return {re.sub("[A-Z]", lambda m: "_" + m[0].lower(), k): v for k, v in options.items()}


def flattened(result):
    return [result] if torch.is_tensor(result) else [x for part in result for x in flattened(part)]


def with_waves(module):
    for phase, parameter in enumerate(module.parameters()):
        parameter.data = wave(parameter.shape, phase) * 0.5
    return module


def layer_answer(case):
    module = getattr(nn, case["class"])(*case["args"], **keywords(case.get("options", {})))
    if "stack" in case:
        module = getattr(nn, case["stack"])(module, 2, enable_nested_tensor=False)
    with_waves(module).train(not case.get("eval"))
    inputs = [given(spec, place + 0.5) for place, spec in enumerate(case["inputs"])]
    call = {name: given(spec, 0) for name, spec in keywords(case.get("call", {})).items()}
    outputs = flattened(module(*inputs, **call))
    if parameters := list(module.parameters()):
        sum((x * wave(x.shape, 0)).sum() for x in outputs).backward()
    return {
        "names": list(module.state_dict()),
        "outputs": [x.tolist() for x in outputs],
        "gradients": [(p.grad * wave(p.shape, 1)).sum().item() for p in parameters],
        "buffers": [x.tolist() for x in module.buffers()],
    }


def optimizer_answer(case):
    model = with_waves(nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 1)))
    groups = [{"params": model[0].parameters()}, {"params": model[2].parameters(), "lr": 0.02}]
    optimizer = getattr(torch.optim, case["class"])(groups, **keywords(case["options"]))
    losses = []
    for _ in range(6):
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(model(wave([5, 3], 0.5)), wave([5, 1], 2))
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 0.5)
        optimizer.step()
        losses.append(loss.item())
    return losses


def schedule_of(case, optimizer):
    make = getattr(torch.optim.lr_scheduler, case["class"])
    inner = [schedule_of(each, optimizer) for each in case.get("inner", [])]
    if case["class"] == "ChainedScheduler":
        return make(inner)
    return make(optimizer, *[inner] * bool(inner), *case["args"], **keywords(case["options"]))


def schedule_answer(case):
    groups = [{"params": [torch.zeros(1)]}, {"params": [torch.zeros(1)], "lr": 0.02}]
    optimizer = torch.optim.SGD(groups, lr=0.1, momentum=0.5)
    schedule, seen = schedule_of(case, optimizer), []
    for step in range(12):
        seen.append([*schedule.get_last_lr(), optimizer.param_groups[0]["momentum"]])
        optimizer.step()
        schedule.step(*[2 + math.sin(step)] * (case["class"] == "ReduceLROnPlateau"))
    return seen


def lines(answers):
    rounded = json.loads(json.dumps(answers), parse_float=lambda text: float(f"{float(text):.7g}"))
    return ",\n".join(json.dumps(answer, separators=(",", ":")) for answer in rounded)


if __name__ == "__main__":
    cases = json.loads((HERE / "layer_cases.json").read_text())
    kinds = {"layers": layer_answer, "optimizers": optimizer_answer, "schedules": schedule_answer}
    parts = [f'"{kind}":[\n{lines(list(map(ask, cases[kind])))}\n]' for kind, ask in kinds.items()]
    (HERE / "layer_answers.json").write_text("{" + ",".join(parts) + "}\n")
