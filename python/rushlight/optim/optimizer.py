"""`Optimizer`: groups of parameters, their settings, and the state that is kept for each."""

import contextlib
import copy
import functools
import warnings
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor, _capture, _native, _redirect
from rushlight.autograd._backward import zero_without_history
from rushlight.autograd.profiler import record_function
from rushlight.nn.modules._calling import add_hook
from rushlight.utils.hooks import RemovableHandle

__all__ = ["Optimizer"]

Group = dict[str, Any]
Hook = Callable[..., Any]
ParamsT = Iterable[Tensor] | Iterable[Group] | Iterable[tuple[str, Tensor]]

# The default of an option that every group must give.
required = object()

# Like step counts, these stay on the host, where reading them is free.
_SCALAR_STATES = ("eta", "mu", "mu_product")
_HOOK_TABLES = [
    f"_optimizer_{event}_{when}_hooks"
    for event in ("step", "state_dict", "load_state_dict")
    for when in ("pre", "post")
]
_global_pre_hooks: OrderedDict[int, Hook] = OrderedDict()
_global_post_hooks: OrderedDict[int, Hook] = OrderedDict()


def register_optimizer_step_pre_hook(hook: Hook) -> RemovableHandle:
    """Run `hook(optimizer, args, kwargs)` before each step of every optimizer."""
    return add_hook(_global_pre_hooks, hook)


def register_optimizer_step_post_hook(hook: Hook) -> RemovableHandle:
    """Run `hook(optimizer, args, kwargs)` after each step of every optimizer."""
    return add_hook(_global_post_hooks, hook)


def _use_grad_for_differentiable(step: Callable[..., Any]) -> Callable[..., Any]:
    """Libraries' optimizers decorate `step` with this, in place of `no_grad`."""

    @functools.wraps(step)
    def decorated(self: "Optimizer", *args: Any, **kwargs: Any) -> Any:
        with rl.set_grad_enabled(self.defaults["differentiable"]):
            return step(self, *args, **kwargs)

    return decorated


def _get_value(x: Any) -> Any:
    return x.item() if isinstance(x, Tensor) else x


def _with_present_gradients(optimizer: "Optimizer", args: Any, kwargs: Any) -> Callable[[], None]:
    """A function that takes a step along the tensors that are the gradients now."""
    pairs = [(p, p.grad) for group in optimizer.param_groups for p in group["params"]]

    def step() -> None:
        for parameter, grad in pairs:
            parameter.grad = grad
        optimizer.step(*args, **kwargs)

    return step


_UNLABELLED = contextlib.nullcontext()


def _labelled(optimizer: "Optimizer") -> Any:
    return record_function(f"Optimizer.step#{type(optimizer).__name__}.step")


def _with_hooks(step: Callable[..., Any]) -> Callable[..., Any]:
    """Make `step` run the optimizer's hooks, and then start the work that it queued."""

    @functools.wraps(step)
    def hooked_step(self: "Optimizer", *args: Any, **kwargs: Any) -> Any:
        # A subclass's step may call its base's; the hooks belong to the outer call.
        if type(self).step is not hooked_step:
            return step(self, *args, **kwargs)
        if defer := _capture.current.defer:
            # Step counts and rates are on the host, so a graph must call this at each replay.
            return defer(_with_present_gradients(self, args, kwargs))
        own = self.__dict__.get("_optimizer_step_pre_hooks", {})
        for hook in (*_global_pre_hooks.values(), *own.values()):
            if (replaced := hook(self, (self, *args), kwargs)) is not None:
                (_, *args), kwargs = replaced  # type: ignore[assignment]
        with _labelled(self) if _redirect.state.recorder else _UNLABELLED:
            loss = step(self, *args, **kwargs)
            _native.flush()
        own = self.__dict__.get("_optimizer_step_post_hooks", {})
        for hook in (*own.values(), *_global_post_hooks.values()):
            hook(self, (self, *args), kwargs)
        return loss

    return hooked_step


class Optimizer:
    """The base of all optimizers. A subclass passes its defaults here, and defines `step`."""

    def __init__(self, params: ParamsT, defaults: Group) -> None:
        if isinstance(params, Tensor):
            raise TypeError("params should be an iterable of Tensors or dicts, but got a Tensor")
        self.__dict__.update(defaults=defaults, state=defaultdict(dict), param_groups=[])
        self._add_hook_tables()
        groups: list[Any] = list(params)
        if not groups:
            raise ValueError("optimizer got an empty parameter list")
        for group in groups if isinstance(groups[0], dict) else [{"params": groups}]:
            self.add_param_group(group)

    defaults: Group
    state: defaultdict[Any, Any]
    param_groups: list[Group]

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "step" in vars(cls):
            cls.step = _with_hooks(cls.step)  # type: ignore[method-assign]

    def _add_hook_tables(self) -> None:
        for table in _HOOK_TABLES:
            self.__dict__.setdefault(table, OrderedDict())

    def _add_hook(self, event: str, hook: Hook, prepend: bool = False) -> RemovableHandle:
        table = self.__dict__[f"_optimizer_{event}_hooks"]
        handle = RemovableHandle(table)
        table[handle.id] = hook
        table.move_to_end(handle.id, last=not prepend)
        return handle

    def _run_hooks(self, event: str, *subject: Any) -> Any:
        """Run an event's hooks. Each may return a replacement for its subject."""
        for hook in self.__dict__.get(f"_optimizer_{event}_hooks", {}).values():
            if (replaced := hook(self, *subject)) is not None and subject:
                subject = (replaced,)
        return subject[0] if subject else None

    def __getstate__(self) -> dict[str, Any]:
        return {"defaults": self.defaults, "state": self.state, "param_groups": self.param_groups}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._add_hook_tables()

    def __repr__(self) -> str:
        groups = (
            f"\nParameter Group {number}\n"
            + "".join(f"    {key}: {group[key]}\n" for key in sorted(group) if key != "params")
            for number, group in enumerate(self.param_groups)
        )
        return f"{type(self).__name__} ({''.join(groups)})"

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Update the parameters. `closure`, if given, computes the loss and its gradients first."""
        raise NotImplementedError(f"{type(self).__name__} does not define step")

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Drop the gradients, or fill them with zeros."""
        for group in self.param_groups:
            for parameter in group["params"]:
                if set_to_none:
                    parameter.grad = None
                elif parameter.grad is not None:
                    zero_without_history(parameter.grad)

    def register_step_pre_hook(self, hook: Hook) -> RemovableHandle:
        """Run `hook(optimizer, args, kwargs)` before each step; it may return new arguments."""
        return self._add_hook("step_pre", hook)

    def register_step_post_hook(self, hook: Hook) -> RemovableHandle:
        """Run `hook(optimizer, args, kwargs)` after each step."""
        return self._add_hook("step_post", hook)

    def register_state_dict_pre_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Run `hook(optimizer)` before `state_dict`."""
        return self._add_hook("state_dict_pre", hook, prepend)

    def register_state_dict_post_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Run `hook(optimizer, state_dict)` after `state_dict`; it may return another."""
        return self._add_hook("state_dict_post", hook, prepend)

    def register_load_state_dict_pre_hook(
        self, hook: Hook, prepend: bool = False
    ) -> RemovableHandle:
        """Run `hook(optimizer, state_dict)` before loading; it may return another."""
        return self._add_hook("load_state_dict_pre", hook, prepend)

    def register_load_state_dict_post_hook(
        self, hook: Hook, prepend: bool = False
    ) -> RemovableHandle:
        """Run `hook(optimizer)` after loading."""
        return self._add_hook("load_state_dict_post", hook, prepend)

    def add_param_group(self, param_group: Group) -> None:
        """Add `{"params": ..., option: value, ...}`; the other options take their defaults."""
        if not isinstance(param_group, dict):
            raise TypeError(f"param_group must be a dict, but got {type(param_group)}")
        given = param_group["params"]
        if isinstance(given, set):
            raise TypeError("optimizer parameters need to be in an ordered collection, not a set")
        entries: list[Any] = [given] if isinstance(given, Tensor) else list(given)
        params = [entry[1] if isinstance(entry, tuple) else entry for entry in entries]
        if names := [entry[0] for entry in entries if isinstance(entry, tuple)]:
            if len(names) != len(params):
                raise ValueError("either all the optimizer's parameters have names, or none has")
            param_group["param_names"] = names
        param_group["params"] = params
        for parameter in params:
            if not isinstance(parameter, Tensor):
                raise TypeError(
                    "optimizer can only optimize Tensors, "
                    f"but one of the params is {type(parameter).__name__}"
                )
            if not (parameter.is_leaf or parameter.retains_grad):
                raise ValueError("can't optimize a non-leaf Tensor")
        for name, default in self.defaults.items():
            if param_group.setdefault(name, default) is required:
                raise ValueError(f"parameter group didn't specify the required option {name}")
        identities = set(map(id, params))
        if len(identities) != len(params):
            warnings.warn(
                "optimizer contains a parameter group with duplicate parameters", stacklevel=3
            )
        if any(id(other) in identities for group in self.param_groups for other in group["params"]):
            raise ValueError("some parameters appear in more than one parameter group")
        self.param_groups.append(param_group)

    def state_dict(self) -> dict[str, Any]:
        """The state and the groups, with each parameter replaced by its number."""
        self._run_hooks("state_dict_pre")
        numbers: dict[int, int] = {}
        groups = [
            {key: value for key, value in group.items() if key != "params"}
            | {"params": [numbers.setdefault(id(p), len(numbers)) for p in group["params"]]}
            for group in self.param_groups
        ]
        state = {
            numbers[id(key)] if isinstance(key, Tensor) else key: value
            for key, value in self.state.items()
        }
        packed: dict[str, Any] = self._run_hooks(
            "state_dict_post", {"state": state, "param_groups": groups}
        )
        return packed

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Adopt what `state_dict` gave, moving each tensor to its parameter's device and dtype."""
        state_dict = self._run_hooks("load_state_dict_pre", dict(state_dict))
        groups = copy.deepcopy(state_dict["param_groups"])
        saved, own = (
            [len(group["params"]) for group in side] for side in (groups, self.param_groups)
        )
        if saved != own:
            raise ValueError(
                f"loaded state dict has parameter groups of sizes {saved}, "
                f"but the optimizer's are {own}"
            )
        parameters: dict[int, Tensor] = {}
        for group, current in zip(groups, self.param_groups, strict=True):
            parameters.update(zip(group["params"], current["params"], strict=True))
            group.update(
                {
                    key: value
                    for key, value in current.items()
                    if key in (*self.defaults, "param_names") and key not in group
                }
            )
            group["params"] = current["params"]
        state: defaultdict[Any, Any] = defaultdict(dict)
        for key, value in state_dict["state"].items():
            if key in parameters:
                state[parameters[key]] = _placed_like(parameters[key], value)
            else:
                state[key] = value
        self.__setstate__({"state": state, "param_groups": groups})
        self._run_hooks("load_state_dict_post")


def _placed_like(parameter: Tensor, value: Any, key: object = None) -> Any:
    if isinstance(value, Tensor):
        if key == "step" or (key in _SCALAR_STATES and value.dim() == 0):
            return value.to("cpu", copy=True)
        return value.to(
            parameter.device, parameter.dtype if parameter.is_floating_point() else value.dtype
        )
    if isinstance(value, dict):
        return {name: _placed_like(parameter, item, name) for name, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_placed_like(parameter, item) for item in value)
    return value


def _check_betas(betas: Iterable[float]) -> None:
    for index, beta in enumerate(betas):
        if not 0 <= beta < 1:
            raise ValueError(f"Invalid beta parameter at index {index}: {beta}")


def _filled(parameter: Tensor, value: float) -> Tensor:
    """The two parts of a complex parameter are updated as two numbers."""
    return rl.full_like(parameter, complex(value, value) if parameter.is_complex() else value)


class _NativeOptimizer(Optimizer):
    """An optimizer whose update of a group is one native call.

    `foreach`, `fused` and `capturable` choose among PyTorch's implementations of the same
    update, and have no effect here.
    """

    def __init__(self, params: ParamsT, defaults: Group, *non_negative: str) -> None:
        for name in ("lr", "weight_decay", *non_negative):
            if not defaults.get(name, 0) >= 0:
                raise ValueError(f"Invalid {name} value: {defaults[name]}")
        if defaults.get("differentiable"):
            raise NotImplementedError(
                f"{type(self).__name__}: differentiable=True is not implemented"
            )
        super().__init__(params, defaults)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = None
        if closure is not None:
            with rl.enable_grad():
                loss = closure()
        for group in self.param_groups:
            params, grads = [], []
            for parameter in group["params"]:
                if (grad := parameter.grad) is not None:
                    params.append(parameter)
                    grads.append(grad)
            if params:
                self._update(group, params, grads)
        return loss

    def _update(self, group: Group, params: list[Tensor], grads: list[Tensor]) -> None:
        raise NotImplementedError

    def _initial(self, name: str, parameter: Tensor, group: Group) -> Tensor:
        return rl.zeros_like(parameter)

    def _states(self, group: Group, params: list[Tensor], names: Sequence[str]) -> list[Tensor]:
        """The step count and the named tensors of each parameter in turn, made if absent."""
        tensors = []
        for parameter in params:
            state = self.state[parameter]
            if not isinstance(count := state.get("step", 0), Tensor):
                count = state["step"] = rl.tensor(float(count), dtype=rl.float32, device="cpu")
            tensors.append(count)
            for name in names:
                if name not in state:
                    state[name] = self._initial(name, parameter, group)
                tensors.append(state[name])
        return tensors
