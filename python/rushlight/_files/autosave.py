"""Files that follow a module or a tensor through training."""

import itertools
import os
import weakref
from collections.abc import Callable
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.nn._uninitialized import is_lazy
from rushlight.optim.optimizer import register_optimizer_step_post_hook


def _state(owner: Any) -> dict[str, Any]:
    return {"tensor": owner.detach()} if isinstance(owner, Tensor) else owner.state_dict()


def _restore(owner: Any, path: str) -> None:
    saved, state = rl.load(path, map_location="cpu"), _state(owner)
    # Checked first, since `load_state_dict` copies what fits before it raises.
    if not isinstance(saved, dict) or saved.keys() != state.keys():
        raise RuntimeError(f"checkpoint: {path} does not hold exactly the keys {list(state)}")
    for key, value in state.items():
        shape = getattr(saved[key], "shape", None)
        is_sized = isinstance(value, Tensor) and not is_lazy(value)
        if is_sized and shape != value.shape:
            raise RuntimeError(f"checkpoint: '{key}' in {path} has size {shape}, not {value.shape}")
    if isinstance(owner, Tensor):
        state["tensor"].copy_(saved["tensor"])
    else:
        owner.load_state_dict(saved)


def follow(owner: Any, path: str | os.PathLike[str], when: Callable[[int], bool] | None) -> None:
    """Load the file or else write it, and write it again when an optimizer updates `owner`."""
    if when is not None and not callable(when):
        raise TypeError("checkpoint: `when` must be a function of the update count")
    file = os.path.abspath(path)
    if os.path.exists(file):
        _restore(owner, file)
    else:
        rl.save(_state(owner), file)
    reference, updates = weakref.ref(owner), itertools.count(1)

    def after_step(optimizer: Any, *_: Any) -> None:
        if (owner := reference()) is None:
            # A finalizer could remove the hook while the optimizer is walking the table.
            return
        trained = set(map(id, [owner] if isinstance(owner, Tensor) else owner.parameters()))
        groups = optimizer.param_groups
        is_updated = any(id(tensor) in trained for group in groups for tensor in group["params"])
        if is_updated and (when is None or when(next(updates))):
            rl.save(_state(owner), file)

    register_optimizer_step_post_hook(after_step)
