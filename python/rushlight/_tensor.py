"""The `Tensor` class: what it has beyond the op table's methods and the native operators."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Self, TypeVar

from rushlight import _copying, _creation, _device, _dtype, _exchange, _legacy, _native, _redirect
from rushlight._layouts import LayoutMethods, structure_of
from rushlight._ops.method import TensorMethods
from rushlight.autograd import _backward, graph
from rushlight.storage import TypedStorage, UntypedStorage

if TYPE_CHECKING:
    from collections.abc import Sequence

_Subclass = TypeVar("_Subclass", bound="Tensor")


class Tensor(TensorMethods, LayoutMethods):
    """An array of numbers on a device, which can record how it was computed."""

    __array_priority__ = 1000  # NumPy's scalars then leave `number * tensor` to the tensor.
    is_quantized = is_nested = is_mkldnn = False
    is_mps = is_xpu = is_xla = is_mtia = is_ipu = is_maia = is_vulkan = False

    if TYPE_CHECKING:
        requires_grad: builtins.bool
        grad: Tensor | None
        data: Tensor
    else:
        requires_grad = property(_native.requires_grad, TensorMethods.requires_grad_)
        grad = property(_native.grad, _native.set_grad, lambda self: _native.set_grad(self, None))
        data = property(_native.data, _native.set_data)

    def __new__(cls, *args: Any, device: _device.DeviceLike | None = None) -> Self:
        """Take sizes, or data to convert to the default dtype."""
        made = _legacy.construct(args, None, device)
        return _native.alias_as(_supported(cls), made, made.requires_grad)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if Tensor.__module__ == "torch":
            rename_for_torch(cls)
        if _redirect.overrides(cls):
            _redirect.refresh()
            if cls.data is Tensor.data:
                cls.data = property(_overridable_data, _native.set_data)  # type: ignore[assignment]

    @classmethod
    def __torch_function__(
        cls, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        """Run an operation on instances of a subclass, and give its results that class."""
        if not all(issubclass(cls, kind) for kind in types):
            return NotImplemented
        with _redirect.DisableTorchFunctionSubclass():
            result = func(*args, **(kwargs or {}))
            return result if func == TensorMethods._base.__get__ else _convert(result, cls)

    @staticmethod
    @_redirect.unobserved
    def _make_subclass(
        cls: builtins.type[_Subclass], data: Tensor, require_grad: builtins.bool = False
    ) -> _Subclass:
        """A leaf of class `cls` that shares the memory of `data`."""
        if structure_of(data) is not None:
            raise NotImplementedError(f"Rushlight lacks sparse tensors of class {cls.__name__}")
        made = _native.alias_as(_supported(cls), data, False)
        if require_grad:
            made.requires_grad_()
        return made

    def as_subclass(self, cls: builtins.type[_Subclass]) -> _Subclass:
        """A view of this tensor, of class `cls`."""
        return _native.alias_as(_supported(cls), self, True)

    # Autograd

    def backward(
        self,
        gradient: Tensor | None = None,
        retain_graph: builtins.bool | None = None,
        create_graph: builtins.bool = False,
        inputs: Tensor | Sequence[Tensor] | None = None,
    ) -> None:
        """Add the gradient of this tensor to the `grad` of each leaf that it depends on."""
        _backward.backward(self, gradient, retain_graph, create_graph, inputs=inputs)

    @property
    def grad_fn(self) -> graph.Node | None:
        """The node that made this tensor, unless it is a leaf."""
        return graph._node(_native.grad_fn(self))

    def register_hook(self, hook: Callable[[Tensor], Tensor | None]) -> graph.HookHandle:
        """Call `hook` with this tensor's gradient. What it returns replaces the gradient."""
        return graph.HookHandle(_native.add_tensor_hook(self, _native.hold(hook)))

    def register_post_accumulate_grad_hook(
        self, hook: Callable[[Tensor], None]
    ) -> graph.HookHandle:
        """Call `hook` with this leaf each time its `grad` has been updated."""
        return graph.HookHandle(_native.add_accumulated_hook(self, _native.hold(hook)))

    # Devices, dtypes and memory

    @property
    def is_cuda(self) -> builtins.bool:
        return self.device.type == "cuda"

    def get_device(self) -> builtins.int:
        return -1 if self.is_cpu or self.is_meta else self.device.index or 0

    def type(self, dtype: Any = None, non_blocking: builtins.bool = False) -> Any:
        """The name of this tensor's type, or the tensor converted to a dtype or to such a type."""
        return _legacy.type_name(self) if dtype is None else _legacy.convert(self, dtype)

    def new(self, *args: Any, device: _device.DeviceLike | None = None) -> Tensor:
        """A tensor with this one's dtype and device, from sizes or from data."""
        return _legacy.construct(args, self.dtype, self.device if device is None else device)

    def new_tensor(
        self,
        data: Any,
        dtype: _dtype.dtype | None = None,
        device: _device.DeviceLike | None = None,
        requires_grad: builtins.bool = False,
    ) -> Tensor:
        """A copy of `data`, by default with this tensor's dtype and device."""
        device = self.device if device is None else device
        return _creation.tensor(
            data, dtype=dtype or self.dtype, device=device, requires_grad=requires_grad
        )

    def untyped_storage(self) -> UntypedStorage:
        return UntypedStorage._on(_native.storage_bytes(self))

    def storage(self) -> TypedStorage:
        return TypedStorage(wrap_storage=self.untyped_storage(), dtype=self.dtype)

    def is_set_to(self, tensor: Tensor) -> builtins.bool:
        """Whether both tensors show the same elements of one storage."""

        def place(x: Tensor) -> tuple[Any, ...]:
            return _native.storage_id(x), x.storage_offset(), x.shape, x.stride()

        return place(self) == place(tensor)

    def checkpoint(self, path: Any, when: Callable[[int], bool] | None = None) -> Self:
        """As `Module.checkpoint`, for one tensor."""
        from rushlight._files.autosave import follow

        follow(self, path, when)
        return self

    def share_memory_(self) -> Self:
        """Move a CPU tensor to memory that child processes can read and write too."""
        from rushlight import _sharing

        _sharing.share(self)
        return self

    def is_shared(self) -> builtins.bool:
        from rushlight import _sharing

        return _sharing.is_shared(self)

    def record_stream(self, stream: object) -> None:
        """Return at once: all streams are one queue, so no memory is reused too early."""

    def set_(self, *args: Any, **kwargs: Any) -> Tensor:
        """Make this tensor show another's data, or a part of a storage."""
        source = args[0] if args else kwargs.get("source")
        if isinstance(source, TypedStorage):
            if source.dtype is not self.dtype:
                raise RuntimeError(f"set_: a {self.dtype} tensor got a storage of {source.dtype}")
            source = source.untyped()
        if isinstance(source, UntypedStorage):
            kwargs.pop("source", None)
            return super().set_(source._as_tensor(self.dtype, *args[1:], **kwargs))
        return super().set_(*args, **kwargs)

    def apply_(self, function: Callable[[Any], Any]) -> Tensor:
        """Replace each element by `function` of it, in Python."""
        if self.requires_grad:
            raise RuntimeError(
                "Can't call apply_() on a tensor that requires grad; detach it first"
            )
        results = [function(number) for number in self.flatten().tolist()]
        return self.copy_(self.new_tensor(results).view(self.shape))

    def map_(self, tensor: Tensor, callable: Callable[[Any, Any], Any]) -> Tensor:
        """As `apply_`, with each element of `tensor` for a second argument."""
        others = iter(tensor.expand_as(self).flatten().tolist())
        return self.apply_(lambda number: callable(number, next(others)))

    def is_neg(self) -> builtins.bool:
        """No view negates lazily."""
        return False

    def dim_order(self) -> tuple[builtins.int, ...]:
        """The dimensions, from the outermost in memory to the innermost."""
        if self.is_contiguous():
            return tuple(range(self.ndim))
        return tuple(sorted(range(self.ndim), key=lambda dim: (-self.stride(dim), -self.size(dim))))

    def pin_memory(self) -> Tensor:
        """The tensor itself: no device copies faster from pinned memory."""
        if not self.is_cpu:
            raise RuntimeError(
                f"pin_memory: only CPU tensors can be pinned, but this is on {self.device}"
            )
        return self

    def is_pinned(self) -> builtins.bool:
        return False

    # Python's protocols

    def __len__(self) -> builtins.int:
        try:
            return self.size(0)
        except IndexError:
            raise TypeError("len() of a 0-d tensor") from None

    def __iter__(self) -> Iterator[Tensor]:
        if self.ndim == 0:
            raise TypeError("iteration over a 0-d tensor")
        return iter(self.unbind(0))

    def __reversed__(self) -> Tensor:
        return self.flip(0) if self.ndim else self

    def __contains__(self, element: Any) -> builtins.bool:
        if not isinstance(element, Tensor | int | float | complex):
            raise RuntimeError(
                f"Tensor.__contains__ takes a Tensor or a number, not {type(element).__name__}"
            )
        return bool((self == element).any())

    def __bool__(self) -> builtins.bool:
        return self.is_nonzero()

    # Python 2's names, which PyTorch keeps.

    def __div__(self, other: Any) -> Tensor:
        return self / other

    def __rdiv__(self, other: Any) -> Tensor:
        quotient: Tensor = other / self
        return quotient

    def _number(self, real: builtins.bool = True) -> Any:
        if self.numel() != 1:
            raise ValueError("only one element tensors can be converted to Python scalars")
        number = self.item()
        if real and isinstance(number, complex):
            if number.imag:
                raise RuntimeError(f"value cannot be converted to a real number: {number}")
            return number.real
        return number

    def __int__(self) -> builtins.int:
        return int(self._number())

    def __float__(self) -> builtins.float:
        return float(self._number())

    def __complex__(self) -> complex:
        return complex(self._number(real=False))

    def __index__(self) -> builtins.int:
        if self.numel() != 1 or self.is_floating_point() or self.is_complex():
            raise TypeError("only integer tensors of a single element can be converted to an index")
        return int(self.item())

    @_redirect.unobserved
    def __repr__(self) -> str:
        from rushlight._printing import format_tensor

        return format_tensor(self)

    def __format__(self, spec: str) -> str:
        is_number = self.ndim == 0 and type(self) is Tensor
        if (is_number or (spec and self.numel() == 1)) and not self.is_meta:
            return format(self.item(), spec)
        return object.__format__(self, spec)

    @_redirect.unobserved
    def __deepcopy__(self, memo: dict[builtins.int, Any]) -> Self:
        twin: Self = _copying.deep_copy(self, memo)
        return twin

    def __copy__(self) -> Self:
        twin = Tensor._make_subclass(type(self), self, self.requires_grad)
        twin.__dict__.update(self.__dict__)
        return twin

    @_redirect.unobserved
    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return _copying.reduce(self)

    # NumPy and DLPack

    def numpy(self, *, force: builtins.bool = False) -> Any:
        """An array that shares this CPU tensor's memory. `force` detaches and copies as needed."""
        return _exchange.to_numpy(self, force)

    def __array__(self, dtype: Any = None, copy: builtins.bool | None = None) -> Any:
        import numpy

        array = self.numpy()
        converted = array.astype(
            array.dtype if dtype is None else numpy.dtype(dtype), copy=bool(copy)
        )
        if copy is False and converted is not array:
            raise ValueError(f"cannot give a {self.dtype} tensor as {dtype} without a copy")
        return converted

    def __array_wrap__(
        self, array: Any, context: Any = None, return_scalar: builtins.bool = False
    ) -> Tensor:
        return _exchange.from_numpy(array)

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[builtins.int, builtins.int] | None = None,
        dl_device: tuple[builtins.int, builtins.int] | None = None,
        copy: builtins.bool | None = None,
    ) -> Any:
        if stream not in (None, -1):
            raise BufferError(f"__dlpack__: CPU memory has no streams, but got {stream!r}")
        return _exchange.export_dlpack(
            self, max_version is not None and max_version[0] >= 1, dl_device, copy
        )

    def __dlpack_device__(self) -> tuple[builtins.int, builtins.int]:
        return _exchange.dlpack_device(self)


def _supported(cls: type[_Subclass]) -> type[_Subclass]:
    if hasattr(cls, "__torch_dispatch__"):
        raise NotImplementedError(f"{cls.__name__}: Rushlight lacks __torch_dispatch__")
    return cls


def _convert(result: Any, cls: type[Tensor]) -> Any:
    """A result whose tensors are of class `cls`. Subclasses in libraries import this."""
    if isinstance(result, Tensor):
        return result if isinstance(result, cls) else result.as_subclass(cls)
    if isinstance(result, tuple):
        return tuple.__new__(type(result), [_convert(item, cls) for item in result])
    return [_convert(item, cls) for item in result] if isinstance(result, list) else result


def _rebuild_from_type_v2(*arguments: Any) -> Tensor:
    """Where PyTorch's pickles look for this."""
    from rushlight import _utils

    return _utils._rebuild_from_type_v2(*arguments)


def _overridable_data(tensor: Tensor) -> Any:
    if takers := _redirect.overriding((tensor,)):
        return _redirect.dispatch(vars(Tensor)["data"].__get__, takers, (tensor,), {})
    return _native.data(tensor)


def rename_for_torch(cls: type[Tensor]) -> None:
    """Make a class and its subclasses report a module under `torch`, as libraries expect."""
    if cls is Tensor:
        cls.__module__ = "torch"
    elif cls.__module__.startswith("rushlight."):
        cls.__module__ = cls.__module__.replace("rushlight", "torch", 1)
    for subclass in cls.__subclasses__():
        rename_for_torch(subclass)


def is_tensor(obj: object) -> bool:
    """Whether `obj` is a tensor."""
    return isinstance(obj, Tensor)
