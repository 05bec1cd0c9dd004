"""Layers that learn the size of their input from the first one."""

import inspect
from collections.abc import Callable
from typing import Any, ClassVar, Self

from rushlight import Tensor
from rushlight.nn._uninitialized import UninitializedBuffer, UninitializedParameter, is_lazy
from rushlight.nn.modules import batchnorm, conv, instancenorm
from rushlight.nn.modules.linear import Linear
from rushlight.nn.modules.module import Module

__all__ = [
    "LazyBatchNorm1d",
    "LazyBatchNorm2d",
    "LazyBatchNorm3d",
    "LazyConv1d",
    "LazyConv2d",
    "LazyConv3d",
    "LazyConvTranspose1d",
    "LazyConvTranspose2d",
    "LazyConvTranspose3d",
    "LazyInstanceNorm1d",
    "LazyInstanceNorm2d",
    "LazyInstanceNorm3d",
    "LazyLinear",
    "LazyModuleMixin",
]


class LazyModuleMixin(Module):
    """A module with uninitialised members, which its first input or a loaded state gives shapes.

    A subclass defines `initialize_parameters`, with the arguments of `forward`.
    """

    cls_to_become: ClassVar[type | None] = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._load_hook = self._register_load_state_dict_pre_hook(self._lazy_load_hook)
        self._initialize_hook = self.register_forward_pre_hook(
            self._infer_parameters, with_kwargs=True
        )

    def _members(self) -> dict[str, Any]:
        return self._parameters | self._buffers

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        waiting = {name: buffer for name, buffer in self._buffers.items() if is_lazy(buffer)}
        super()._apply(fn, recurse)
        for name, buffer in waiting.items():
            buffer.data, self._buffers[name] = self._buffers[name], buffer
        return self

    def has_uninitialized_params(self) -> bool:
        return any(map(is_lazy, self._members().values()))

    def initialize_parameters(self, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedError(f"{self._get_name()} does not define initialize_parameters")

    def _save_to_state_dict(
        self, destination: dict[str, Any], prefix: str, keep_vars: bool
    ) -> None:
        super()._save_to_state_dict(destination, prefix, keep_vars)
        destination.update({prefix + k: v for k, v in self._members().items() if is_lazy(v)})

    def _lazy_load_hook(self, state_dict: dict[str, Any], prefix: str, *rest: Any) -> None:
        for name, member in self._members().items():
            saved = state_dict.get(prefix + name)
            if is_lazy(member) and saved is not None and not is_lazy(saved):
                member.materialize(saved.shape)

    def _infer_parameters(self, module: Module, args: Any, kwargs: Any) -> None:
        self.initialize_parameters(*args, **kwargs)
        if self.has_uninitialized_params():
            raise RuntimeError(f"{self._get_name()} has not been fully initialized")
        self._initialize_hook.remove()
        self._load_hook.remove()
        del self._initialize_hook, self._load_hook
        if self.cls_to_become is not None:
            self.__class__ = self.cls_to_become


class _LazyLayer(LazyModuleMixin):
    """A standard layer, first built for no input features, without its first argument."""

    _size_name: ClassVar[str]
    _lazy_names: ClassVar[tuple[str, ...]] = ("weight", "bias")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        bound = inspect.signature(self._eager()).bind(0, *args, **kwargs)
        self.__dict__["_settings"] = dict(list(bound.arguments.items())[1:])
        super().__init__(**bound.arguments)
        for name, member in self._members().items():
            if member is not None and name in self._lazy_names:
                kind = UninitializedParameter if name in self._parameters else UninitializedBuffer
                setattr(self, name, kind(device=member.device, dtype=member.dtype))

    def _eager(self) -> Any:
        return self.cls_to_become

    def _input_size(self, input: Tensor) -> int:
        raise NotImplementedError

    def initialize_parameters(self, input: Tensor, *args: Any, **kwargs: Any) -> None:
        size = self._input_size(input)
        model = self._eager()(size, **self._settings | {"device": "meta"})
        if self.has_uninitialized_params():
            for name, member in self._members().items():
                if is_lazy(member):
                    member.materialize(getattr(model, name).shape)
            self.reset_parameters()
        setattr(self, self._size_name, size)


class LazyLinear(_LazyLayer, Linear):
    """`Linear`, without `in_features`."""

    cls_to_become, _size_name = Linear, "in_features"

    def _input_size(self, input: Tensor) -> int:
        return input.shape[-1]


class _LazyConv(_LazyLayer):
    _size_name = "in_channels"

    def _input_size(self, input: Tensor) -> int:
        return input.size(-len(self.kernel_size) - 1)


class _LazyBatchNorm(_LazyLayer):
    _size_name, _lazy_names = "num_features", ("weight", "bias", "running_mean", "running_var")

    def _input_size(self, input: Tensor) -> int:
        return input.size(1)


class _LazyInstanceNorm(_LazyBatchNorm):
    def __init__(
        self,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(eps, momentum, affine, track_running_stats, *args, **kwargs)

    def _input_size(self, input: Tensor) -> int:
        return input.size(-self._ranks[0])


class LazyConv1d(_LazyConv, conv.Conv1d):
    """`Conv1d`, without `in_channels`."""

    cls_to_become = conv.Conv1d


class LazyConv2d(_LazyConv, conv.Conv2d):
    """`Conv2d`, without `in_channels`."""

    cls_to_become = conv.Conv2d


class LazyConv3d(_LazyConv, conv.Conv3d):
    """`Conv3d`, without `in_channels`."""

    cls_to_become = conv.Conv3d


class LazyConvTranspose1d(_LazyConv, conv.ConvTranspose1d):
    """`ConvTranspose1d`, without `in_channels`."""

    cls_to_become = conv.ConvTranspose1d


class LazyConvTranspose2d(_LazyConv, conv.ConvTranspose2d):
    """`ConvTranspose2d`, without `in_channels`."""

    cls_to_become = conv.ConvTranspose2d


class LazyConvTranspose3d(_LazyConv, conv.ConvTranspose3d):
    """`ConvTranspose3d`, without `in_channels`."""

    cls_to_become = conv.ConvTranspose3d


class LazyBatchNorm1d(_LazyBatchNorm, batchnorm.BatchNorm1d):
    """`BatchNorm1d`, without `num_features`."""

    cls_to_become = batchnorm.BatchNorm1d


class LazyBatchNorm2d(_LazyBatchNorm, batchnorm.BatchNorm2d):
    """`BatchNorm2d`, without `num_features`."""

    cls_to_become = batchnorm.BatchNorm2d


class LazyBatchNorm3d(_LazyBatchNorm, batchnorm.BatchNorm3d):
    """`BatchNorm3d`, without `num_features`."""

    cls_to_become = batchnorm.BatchNorm3d


class LazyInstanceNorm1d(_LazyInstanceNorm, instancenorm.InstanceNorm1d):
    """`InstanceNorm1d`, without `num_features`."""

    cls_to_become = instancenorm.InstanceNorm1d


class LazyInstanceNorm2d(_LazyInstanceNorm, instancenorm.InstanceNorm2d):
    """`InstanceNorm2d`, without `num_features`."""

    cls_to_become = instancenorm.InstanceNorm2d


class LazyInstanceNorm3d(_LazyInstanceNorm, instancenorm.InstanceNorm3d):
    """`InstanceNorm3d`, without `num_features`."""

    cls_to_become = instancenorm.InstanceNorm3d
