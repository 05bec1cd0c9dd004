"""Modules as functions of their parameters and buffers."""

from collections.abc import Mapping, Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor

_ABSENT: Any = object()


def _merged(tables: Any) -> dict[str, Tensor]:
    tables = [tables] if isinstance(tables, Mapping) else tables
    if not isinstance(tables, list | tuple) or not all(isinstance(x, Mapping) for x in tables):
        raise ValueError("functional_call: expected a dict of tensors, or a list or tuple of them")
    merged: dict[str, Tensor] = {}
    for table in tables:
        if repeated := merged.keys() & table.keys():
            raise ValueError(
                f"functional_call: {sorted(repeated)} appeared in several dictionaries"
            )
        merged.update(table)
    for name, value in merged.items():
        if value is not None and not isinstance(value, Tensor):
            raise TypeError(f"functional_call: {name!r} is a {type(value).__name__}, not a Tensor")
    return merged


def _with_ties(given: dict[str, Tensor], own: dict[str, Tensor]) -> dict[str, Tensor]:
    """Extend `given` to the other names of each tensor that it replaces."""
    stand_ins: dict[int, Tensor] = {}
    for name in given.keys() & own.keys():
        if stand_ins.setdefault(id(own[name]), given[name]) is not given[name]:
            raise ValueError(
                f"functional_call: got multiple values for {name!r} and the keys that are tied to "
                "it; consider using tie_weights=False"
            )
    return {name: stand_ins[id(x)] for name, x in own.items() if id(x) in stand_ins} | given


def _home(module: Any, name: str) -> tuple[dict[str, Any], str]:
    """The table in which a module keeps, or would keep, the tensor with this dotted name."""
    path, _, key = name.rpartition(".")
    owner = module.get_submodule(path)
    tables = (owner._parameters, owner._buffers)
    return next((table for table in tables if key in table), vars(owner)), key


def functional_call(
    module: Any,
    parameter_and_buffer_dicts: Mapping[str, Tensor] | Sequence[Mapping[str, Tensor]],
    args: Any = None,
    kwargs: dict[str, Any] | None = None,
    *,
    tie_weights: bool = True,
    strict: bool = False,
) -> Any:
    """Call a module with other tensors in place of its named parameters and buffers."""
    given = _merged(parameter_and_buffer_dicts)
    own = dict(module.named_parameters(remove_duplicate=False))
    own.update(module.named_buffers(remove_duplicate=False))
    if tie_weights:
        given = _with_ties(given, own)
    if strict and given.keys() != own.keys():
        raise RuntimeError(
            f"functional_call: Missing key(s): {sorted(own.keys() - given.keys())}. "
            f"Unexpected key(s): {sorted(given.keys() - own.keys())}."
        )
    args = () if args is None else args if isinstance(args, tuple) else (args,)
    replaced = []
    try:
        for name, tensor in given.items():
            table, key = _home(module, name)
            replaced.append((name, table, key, table.get(key, _ABSENT)))
            table[key] = tensor
        return module(*args, **(kwargs or {}))
    finally:
        for name, table, key, original in reversed(replaced):
            latest = table.pop(key, None) if original is _ABSENT else table.get(key)
            if original is not _ABSENT:
                table[key] = original
            # What the module assigned to a buffer reaches the caller's dictionary.
            caller = parameter_and_buffer_dicts
            if latest is not given[name] and isinstance(caller, dict) and name in caller:
                caller[name] = latest


def stack_module_state(models: Sequence[Any]) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The parameters and the buffers of like modules, stacked into new leaves for `vmap`."""
    if not models:
        raise RuntimeError("stack_module_state: Expected at least one model, got 0.")
    if len({(type(model), model.training) for model in models}) > 1:
        raise RuntimeError(
            "stack_module_state: Expected all models to be of the same class, and to have the same "
            "training/eval mode."
        )

    def stacked(tables: list[dict[str, Tensor]]) -> dict[str, Tensor]:
        result = {}
        for name, first in tables[0].items():
            tensors = [table[name] for table in tables]
            if any(tensor.requires_grad != first.requires_grad for tensor in tensors):
                raise RuntimeError(
                    f"stack_module_state: Expected {name} to have the same requires_grad in each"
                )
            result[name] = rl.stack(tensors).detach().requires_grad_(first.requires_grad)
        return result

    parameters = stacked([dict(model.named_parameters()) for model in models])
    return parameters, stacked([dict(model.named_buffers()) for model in models])


def replace_all_batch_norm_modules_(root: Any) -> Any:
    """Stop every batch norm in `root` from keeping running statistics, for `vmap`."""
    from rushlight.nn.modules.batchnorm import _BatchNorm

    for module in root.modules():
        if isinstance(module, _BatchNorm):
            module.running_mean = module.running_var = module.num_batches_tracked = None
            module.track_running_stats = False
    return root
