"""Pruning: a module's `name` becomes the parameter `name_orig` times the buffer `name_mask`."""

import numbers
from collections.abc import Iterable, Iterator
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.nn.modules.module import Module


class BasePruningMethod:
    """Subclasses define `compute_mask`, and `PRUNING_TYPE` to say how it adds to an older mask."""

    PRUNING_TYPE: str
    _tensor_name: str

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} must define compute_mask")

    def apply_mask(self, module: Module) -> Tensor:
        original: Tensor = getattr(module, f"{self._tensor_name}_orig")
        return original * getattr(module, f"{self._tensor_name}_mask").to(original.dtype)

    def __call__(self, module: Module, inputs: Any) -> None:
        setattr(module, self._tensor_name, self.apply_mask(module))

    @classmethod
    def apply(
        cls,
        module: Module,
        name: str,
        *args: Any,
        importance_scores: Tensor | None = None,
        **kwargs: Any,
    ) -> "BasePruningMethod":
        """Prune `module.name` further, and have each forward pass apply the mask."""
        method, current = cls(*args, **kwargs), getattr(module, name)
        method._tensor_name = name
        key, earlier = _find(module, name)
        if earlier is not None:
            method = PruningContainer(*_methods(earlier), method)
        mask = rl.ones_like(current) if earlier is None else getattr(module, f"{name}_mask")
        mask = method.compute_mask(_scores(current, importance_scores), mask.detach().clone())
        if earlier is None:
            module.register_parameter(f"{name}_orig", module._parameters.pop(name))
        else:
            del module._forward_pre_hooks[key]
        module.register_buffer(f"{name}_mask", mask)
        module.register_forward_pre_hook(method)
        method(module, ())
        return method

    def prune(
        self, t: Tensor, default_mask: Tensor | None = None, importance_scores: Tensor | None = None
    ) -> Tensor:
        """A pruned copy of `t`."""
        mask = rl.ones_like(t) if default_mask is None else default_mask
        return t * self.compute_mask(_scores(t, importance_scores), mask)

    def remove(self, module: Module) -> None:
        """Write the mask into the parameter, and give that its own name again."""
        name, pruned = self._tensor_name, self.apply_mask(module).detach()
        parameter = module._parameters.pop(f"{name}_orig")
        parameter.data = pruned
        del module._buffers[f"{name}_mask"]
        setattr(module, name, parameter)


class PruningContainer(BasePruningMethod):
    """Methods that were applied in turn. The last prunes among what the others left."""

    def __init__(self, *args: BasePruningMethod) -> None:
        self._pruning_methods: tuple[BasePruningMethod, ...] = ()
        for method in args:
            self.add_pruning_method(method)

    def add_pruning_method(self, method: BasePruningMethod) -> None:
        if method._tensor_name != vars(self).setdefault("_tensor_name", method._tensor_name):
            raise ValueError(
                f"the methods prune '{self._tensor_name}', not '{method._tensor_name}'"
            )
        self._pruning_methods += (method,)

    def __len__(self) -> int:
        return len(self._pruning_methods)

    def __iter__(self) -> Iterator[BasePruningMethod]:
        return iter(self._pruning_methods)

    def __getitem__(self, idx: int) -> BasePruningMethod:
        return self._pruning_methods[idx]

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        return _prune_remaining(self[-1], t, default_mask)


def _prune_remaining(method: Any, scores: Tensor, mask: Tensor) -> Tensor:
    mask = mask.to(scores.dtype, copy=True)
    remaining: Any = ...
    if method.PRUNING_TYPE == "unstructured":
        remaining = mask == 1
    elif method.PRUNING_TYPE == "structured":
        is_kept = _rows(mask, method.dim).any(1)
        remaining = (*[slice(None)] * (method.dim % mask.dim()), is_kept)
    elif method.PRUNING_TYPE != "global":
        raise ValueError(f"Unrecognized PRUNING_TYPE {method.PRUNING_TYPE}")
    mask[remaining] = method.compute_mask(scores[remaining], mask[remaining]).to(mask.dtype)
    return mask


def _methods(method: BasePruningMethod) -> Iterable[BasePruningMethod]:
    return method if isinstance(method, PruningContainer) else [method]


def _find(module: Module, name: str) -> tuple[int, BasePruningMethod | None]:
    for key, hook in module._forward_pre_hooks.items():
        if isinstance(hook, BasePruningMethod) and hook._tensor_name == name:
            return key, hook
    return -1, None


def _scores(tensor: Tensor, given: Tensor | None) -> Tensor:
    if given is not None and given.shape != tensor.shape:
        raise ValueError(f"importance_scores has shape {given.shape}, not {tensor.shape}")
    return (tensor if given is None else given).detach()


def _rows(tensor: Tensor, dim: int) -> Tensor:
    if tensor.dim() < 2:
        raise ValueError(f"structured pruning needs two or more dimensions, not {tensor.shape}")
    return tensor.movedim(dim, 0).flatten(1)


def _kept(importance: Tensor, amount: float) -> Tensor:
    """Which of a vector's items stay when a number, or a fraction, of the least important go."""
    size = importance.numel()
    is_count = isinstance(amount, numbers.Integral)
    if not 0 <= amount <= (size if is_count else 1):
        raise ValueError(f"amount={amount} should be a count up to {size}, or a fraction up to 1")
    least = importance.topk(int(amount) if is_count else round(amount * size), largest=False)
    return rl.ones_like(importance, dtype=rl.bool).index_fill_(0, least.indices, False)


class Identity(BasePruningMethod):
    PRUNING_TYPE = "unstructured"

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        return default_mask


class L1Unstructured(BasePruningMethod):
    """Prunes the elements of least magnitude."""

    PRUNING_TYPE = "unstructured"

    def __init__(self, amount: float) -> None:
        self.amount = amount

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        return default_mask * _kept(t.abs().flatten(), self.amount).view(t.shape)


class RandomUnstructured(L1Unstructured):
    """Prunes elements at random."""

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        return super().compute_mask(rl.rand_like(t), default_mask)


class LnStructured(BasePruningMethod):
    """Prunes the slices along `dim` that have the least `n`-norm."""

    PRUNING_TYPE = "structured"

    def __init__(self, amount: float, n: Any, dim: int = -1) -> None:
        self.amount, self.n, self.dim = amount, n, dim

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        kept = _kept(rl.norm(_rows(t, self.dim), self.n, 1), self.amount)
        return (default_mask.movedim(self.dim, -1) * kept).movedim(-1, self.dim)


class RandomStructured(LnStructured):
    """Prunes slices along `dim` at random."""

    def __init__(self, amount: float, dim: int = -1) -> None:
        super().__init__(amount, 1, dim)

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        return super().compute_mask(rl.rand_like(t), default_mask)


class CustomFromMask(BasePruningMethod):
    PRUNING_TYPE = "global"

    def __init__(self, mask: Tensor) -> None:
        self.mask = mask

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        if self.mask.shape != default_mask.shape:
            raise ValueError(f"the mask has shape {self.mask.shape}, not {default_mask.shape}")
        return default_mask * self.mask.to(default_mask.dtype)


def _as_function(method: type[BasePruningMethod], settings: int) -> Any:
    """A method's `apply`, giving the module. `importance_scores` may follow its `settings`."""

    def prune(module: Module, name: str, *args: Any, **kwargs: Any) -> Module:
        if len(args) == settings + 1:
            kwargs["importance_scores"], args = args[-1], args[:-1]
        method.apply(module, name, *args, **kwargs)
        return module

    prune.__doc__ = method.__doc__
    return prune


identity, custom_from_mask = _as_function(Identity, 0), _as_function(CustomFromMask, 1)
l1_unstructured = _as_function(L1Unstructured, 1)
random_unstructured = _as_function(RandomUnstructured, 1)
ln_structured, random_structured = _as_function(LnStructured, 3), _as_function(RandomStructured, 2)


def global_unstructured(
    parameters: Iterable[tuple[Module, str]],
    pruning_method: type[BasePruningMethod],
    importance_scores: dict[tuple[Module, str], Tensor] | None = None,
    **kwargs: Any,
) -> None:
    """Prune the named parameters of several modules as if they were one vector."""
    places, method = list(parameters), pruning_method(**kwargs)
    if method.PRUNING_TYPE != "unstructured":
        raise TypeError(f"global_unstructured: {pruning_method.__name__} is not unstructured")
    given = importance_scores or {}
    scores = [_scores(getattr(*place), given.get(place)) for place in places]
    masks = [
        getattr(module, f"{name}_mask", rl.ones_like(score))
        for (module, name), score in zip(places, scores, strict=True)
    ]
    joined = (rl.cat([part.flatten() for part in parts]) for parts in (scores, masks))
    parts = _prune_remaining(method, *joined).split([score.numel() for score in scores])
    for place, part, score in zip(places, parts, scores, strict=True):
        custom_from_mask(*place, part.view(score.shape))


def remove(module: Module, name: str) -> Module:
    """Make the pruning of `name` permanent."""
    key, method = _find(module, name)
    if method is None:
        raise ValueError(f"Parameter '{name}' has to be pruned before pruning can be removed")
    method.remove(module)
    del module._forward_pre_hooks[key]
    return module


def is_pruned(module: Module) -> bool:
    hooks = (hook for part in module.modules() for hook in part._forward_pre_hooks.values())
    return any(isinstance(hook, BasePruningMethod) for hook in hooks)
