"""Regions in which products run in half precision."""

import functools
import threading
import warnings
from collections.abc import Callable
from typing import Any, Self, TypeVar, cast

import rushlight as rl
from rushlight import Tensor, _native, _tree

_Function = TypeVar("_Function", bound=Callable[..., Any])
# By region, the dtype that this thread set for when autocast is next switched on.
_chosen = threading.local()


def _region(device_type: str) -> str | None:
    """The engine's region for a type of device, if there is such a device. All GPUs share one."""
    if not isinstance(device_type, str):
        raise ValueError(f"expected `device_type` to be a str, not {type(device_type).__name__}")
    kind = device_type if device_type == "webgpu" else rl.device(device_type).type
    if kind == "cuda" and rl.cuda.is_available():
        return "webgpu"
    return kind if kind in ("cpu", "webgpu") else None


def is_autocast_enabled(device_type: str = "cuda") -> bool:
    region = _region(device_type)
    return region is not None and _native.autocast_dtype(region) is not None


def get_autocast_dtype(device_type: str) -> rl.dtype:
    region = _region(device_type)
    usual = vars(_chosen).get(region or "", rl.bfloat16 if region == "cpu" else rl.float16)
    return (region and _native.autocast_dtype(region)) or usual


def set_autocast_enabled(device_type: str | bool, enabled: bool | None = None) -> None:
    """Switch autocast without a block. One argument alone is the switch for `"cuda"`."""
    if isinstance(device_type, bool):
        return set_autocast_enabled("cuda", device_type)
    if region := _region(device_type):
        _native.set_autocast_dtype(region, get_autocast_dtype(device_type) if enabled else None)


def set_autocast_dtype(device_type: str, dtype: rl.dtype) -> None:
    if dtype not in (rl.float16, rl.bfloat16):
        raise NotImplementedError(f"set_autocast_dtype: Rushlight cannot autocast to {dtype}")
    if is_autocast_enabled(device_type):
        _native.set_autocast_dtype(_region(device_type) or "", dtype)
    else:
        vars(_chosen)[_region(device_type) or ""] = dtype


set_autocast_cpu_enabled = functools.partial(set_autocast_enabled, "cpu")
set_autocast_cpu_dtype = functools.partial(set_autocast_dtype, "cpu")
set_autocast_gpu_dtype = functools.partial(set_autocast_dtype, "cuda")


def set_autocast_cache_enabled(enabled: bool) -> None:
    """Return at once: no cast of a weight is kept, which changes no result."""


def is_autocast_available(device_type: str) -> bool:
    return _region(device_type) is not None


class autocast:
    """Inside, products run in `dtype`, and operations that need precision run in float32."""

    def __init__(
        self,
        device_type: str,
        dtype: rl.dtype | None = None,
        enabled: bool = True,
        cache_enabled: bool | None = None,
    ) -> None:
        self._region = _region(device_type)
        self._dtype = (dtype or get_autocast_dtype(device_type)) if enabled else None
        self._outer: list[rl.dtype | None] = []
        if enabled and (self._region is None or self._dtype not in (rl.float16, rl.bfloat16)):
            warnings.warn(
                f"autocast to {self._dtype} on {device_type} is not available, so it is off",
                stacklevel=2,
            )
            self._dtype = None

    def __enter__(self) -> Self:
        if self._region:
            self._outer.append(_native.autocast_dtype(self._region))
            _native.set_autocast_dtype(self._region, self._dtype)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._region:
            _native.set_autocast_dtype(self._region, self._outer.pop())

    def __call__(self, function: _Function) -> _Function:
        @functools.wraps(function)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            with (
                autocast(self._region or "cpu", self._dtype, self._dtype is not None)
                if self._region
                else self
            ):
                return function(*args, **kwargs)

        return cast(_Function, wrapper)


def get_autocast_cpu_dtype() -> rl.dtype:
    return get_autocast_dtype("cpu")


def get_autocast_gpu_dtype() -> rl.dtype:
    return get_autocast_dtype("cuda")


def is_autocast_cpu_enabled() -> bool:
    return is_autocast_enabled("cpu")


def is_autocast_cache_enabled() -> bool:
    return False


def clear_autocast_cache() -> None:
    """Return at once: no cast of a weight is kept."""


def cast_floats(values: Any, device_type: str, dtype: rl.dtype) -> Any:
    """Cast the tensors in a nest that autocast would: floats of that device, other than float64."""

    def cast_one(x: Any) -> Any:
        is_float = isinstance(x, Tensor) and x.is_floating_point() and x.dtype is not rl.float64
        return x.to(dtype) if is_float and _region(x.device.type) == _region(device_type) else x

    return _tree.tree_map(cast_one, values)


def custom_fwd(fwd: Any = None, *, device_type: str, cast_inputs: rl.dtype | None = None) -> Any:
    """Decorate a `Function.forward`. With `cast_inputs`, it gets that dtype and no autocast."""
    if fwd is None:
        return functools.partial(custom_fwd, device_type=device_type, cast_inputs=cast_inputs)

    @functools.wraps(fwd)
    def forward(ctx: Any, *args: Any, **kwargs: Any) -> Any:
        is_enabled = is_autocast_enabled(device_type)
        ctx._dtype = get_autocast_dtype(device_type)
        ctx._fwd_used_autocast = is_enabled and cast_inputs is None
        if not is_enabled or cast_inputs is None:
            return fwd(ctx, *args, **kwargs)
        args, kwargs = cast_floats((args, kwargs), device_type, cast_inputs)
        with autocast(device_type, enabled=False):
            return fwd(ctx, *args, **kwargs)

    return forward


def custom_bwd(bwd: Any = None, *, device_type: str) -> Any:
    """Decorate a `Function.backward`, to run with the autocast that its `custom_fwd` had."""
    if bwd is None:
        return functools.partial(custom_bwd, device_type=device_type)

    @functools.wraps(bwd)
    def backward(ctx: Any, *args: Any, **kwargs: Any) -> Any:
        with autocast(device_type, ctx._dtype, ctx._fwd_used_autocast):
            return bwd(ctx, *args, **kwargs)

    return backward
