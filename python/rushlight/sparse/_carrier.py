"""A tensor that the engine knows only by its stored values. Its structure says where they belong.

So autograd treats it as those values, and every operation comes to `__torch_function__`.
"""

from __future__ import annotations

import abc
import builtins
import copy
import math
from collections.abc import Callable
from typing import Any, ClassVar, NoReturn, Self

import rushlight as rl
from rushlight import Tensor, _layouts, _native, _redirect

Rule = Callable[..., Any]

# These mean the same for the values as for the whole.
_OF_VALUES = frozenset(
    "__get__ detach_ element_size is_complex is_conj is_floating_point is_inference is_signed "
    "new_empty new_full new_ones requires_grad_ retain_grad".split()
)


class Structure(abc.ABC):
    """It never changes, so tensors share it and what has been worked out from it."""

    layout: rl.layout
    shape: rl.Size

    @abc.abstractmethod
    def holding(self, values: Tensor) -> Any:
        """The tensor of these values. It shares their memory and their graph."""

    @abc.abstractmethod
    def dense(self, values: Tensor) -> Tensor: ...

    @abc.abstractmethod
    def sample(self, whole: Tensor) -> Tensor:
        """For each entry, the element there of a tensor of this shape."""

    @abc.abstractmethod
    def to(self, device: rl.device) -> Structure: ...

    def gradient(self, values: Tensor) -> Tensor:
        """The gradient of the whole, from that of the values."""
        whole: Tensor = self.holding(values)
        return whole


def values_of(tensor: Tensor) -> Tensor:
    """The stored values, in the graph."""
    return _native.alias_as(Tensor, tensor, True)


class Carrier(Tensor):
    _rules: ClassVar[dict[str, Rule]]

    @classmethod
    def _of(cls, structure: Structure, values: Tensor) -> Self:
        # Even where nothing is recorded, a view of what requires a gradient would require one too.
        made = _native.alias_as(cls, values, rl.is_grad_enabled() or not values.requires_grad)
        made._structure = structure
        return made

    @classmethod
    def _rule(cls, names: str) -> Callable[[Rule], Rule]:
        """Have a function, which gets the operation and then its arguments, serve these names."""

        def register(rule: Rule) -> Rule:
            cls._rules.update(dict.fromkeys(names.split(), rule))
            return rule

        return register

    @classmethod
    def __torch_function__(
        cls, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name, kwargs = getattr(func, "__name__", str(func)), dict(kwargs or {})
        if name in _OF_VALUES:
            with _redirect.DisableTorchFunctionSubclass():
                return func(*args, **kwargs)
        if (rule := cls._rules.get(name)) is None:
            lacks(name)
        if not args and "input" in kwargs:
            args = (kwargs.pop("input"),)
        out = kwargs.pop("out", None)
        result = rule(func, *args, **kwargs)
        return result if out is None else _written(out, result)

    def _become(self, other: Tensor) -> Self:
        """Take the entries of another sparse tensor, in place."""
        values, structure = values_of(other), other._structure
        if structure is self._structure:
            with _redirect.DisableTorchFunctionSubclass():
                self.copy_(values)
            return self
        if rl.is_grad_enabled() and (self.requires_grad or other.requires_grad):
            raise RuntimeError(
                "an in-place operation cannot move the entries of a sparse tensor that autograd "
                "records; use the out-of-place one, or torch.no_grad()"
            )
        self.data = structure.holding(values.to(self.dtype, copy=True))
        return self

    @property
    def dtype(self) -> rl.dtype:  # type: ignore[override]
        # Every operation asks, and the way through `__torch_function__` is slow.
        return _native.alias_as(Tensor, self, False).dtype

    # Sizes

    @property
    def shape(self) -> rl.Size:
        shape: rl.Size = self._structure.shape
        return shape

    @property
    def layout(self) -> rl.layout:  # type: ignore[override]
        layout: rl.layout = self._structure.layout
        return layout

    @property
    def ndim(self) -> builtins.int:
        return len(self.shape)

    def dim(self) -> builtins.int:
        return len(self.shape)

    def size(self, dim: builtins.int | None = None) -> Any:
        return self.shape if dim is None else self.shape[wrapped_dim(dim, self.ndim)]

    def numel(self) -> builtins.int:
        return math.prod(self.shape)

    ndimension, nelement = dim, numel

    @property
    def T(self) -> Tensor:
        return self.permute(tuple(reversed(range(self.ndim))))

    @property
    def mT(self) -> Tensor:
        return self.transpose(-2, -1)

    @property
    def H(self) -> Tensor:
        return self.t().conj()

    @property
    def mH(self) -> Tensor:
        return self.mT.conj()

    @property
    def real(self) -> Tensor:
        return rl.real(self)

    @property
    def imag(self) -> Tensor:
        return rl.imag(self)

    @property
    def _base(self) -> None:
        return None

    # Autograd

    @property
    def grad(self) -> Tensor | None:
        grad: Tensor | None = _layouts.as_shown(self._structure, _native.grad(self))
        return grad

    @grad.setter
    def grad(self, grad: Tensor | None) -> None:
        _native.set_grad(self, _layouts.as_stored(self._structure, grad))

    @property
    def data(self) -> Tensor:
        return self._of(self._structure, _native.data(self))

    @data.setter
    def data(self, other: Tensor) -> None:
        if type(other) is not type(self) or other.layout is not self.layout:
            raise RuntimeError(f"cannot give a {self.layout} tensor the data of another layout")
        grad, self.grad = self.grad, None
        _native.set_data(self, other)
        self._structure = other._structure
        if grad is not None and grad.shape == self.shape:
            self.grad = grad.to(self.device, self.dtype)

    def register_hook(self, hook: Callable[[Tensor], Tensor | None]) -> Any:
        structure = self._structure

        def on_values(grad: Tensor) -> Tensor | None:
            replaced = hook(structure.gradient(grad))
            return None if replaced is None else structure.sample(replaced)

        return super().register_hook(on_values)

    # Copies

    def to_dense(
        self, dtype: rl.dtype | None = None, *, masked_grad: builtins.bool | None = None
    ) -> Tensor:
        if masked_grad is False and self.requires_grad:
            lacks("to_dense(masked_grad=False)")
        dense: Tensor = self._structure.dense(values_of(self))
        return dense.to_dense(dtype)

    def _with_state(self, values: Tensor, state: dict[str, Any]) -> Self:
        twin = self._of(self._structure, values)
        vars(twin).update(state)
        twin.requires_grad_(self.requires_grad)
        return twin

    def _attributes(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_structure"}

    def __copy__(self) -> Self:
        return self._with_state(values_of(self).detach(), self._attributes())

    def __deepcopy__(self, memo: dict[builtins.int, Any]) -> Self:
        if not self.is_leaf:
            raise RuntimeError("only leaves of the graph support the deepcopy protocol")
        values = values_of(self).detach().clone()
        twin = memo[id(self)] = self._with_state(values, copy.deepcopy(self._attributes(), memo))
        twin.grad = copy.deepcopy(self.grad, memo)
        return twin

    def _lacks_memory(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError(f"a sparse {self.layout} tensor has no dense memory; use to_dense() first")

    numpy = __dlpack__ = untyped_storage = share_memory_ = as_subclass = _lacks_memory


def lacks(name: str) -> NoReturn:
    raise NotImplementedError(f"Rushlight lacks {name} for sparse tensors; use to_dense() first")


def wrapped_dim(dim: int, rank: int) -> int:
    if not -max(rank, 1) <= dim < max(rank, 1):
        raise IndexError(f"Dimension out of range: {dim}, for a tensor of {rank} dimensions")
    return dim % max(rank, 1)


def _written(out: Tensor, result: Tensor) -> Tensor:
    if out.layout is not result.layout:
        raise RuntimeError(f"out has the layout {out.layout}, and the result {result.layout}")
    if isinstance(out, Carrier):
        return out._become(result)
    return (out if out.shape == result.shape else out.resize_(result.shape)).copy_(result)


def _moved(func: Rule, tensor: Tensor, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(tensor, Carrier):  # As in `dense.to(sparse)`.
        with _redirect.DisableTorchFunctionSubclass():
            return func(tensor, *args, **kwargs)
    values = values_of(tensor)
    new = func(values, *(values_of(x) if isinstance(x, Carrier) else x for x in args), **kwargs)
    if new is values:
        return tensor
    structure = tensor._structure
    return (structure if new.device == values.device else structure.to(new.device)).holding(new)


def common_rules() -> dict[str, Rule]:
    """Those that are the same for every structure."""
    on_values = (
        "bfloat16 bool byte cdouble cfloat char clone conj contiguous cpu cuda detach double float "
        "half imag int long neg negative positive real resolve_conj short to type_as"
    )
    return dict.fromkeys(on_values.split(), _moved) | {"numel": lambda _, x: x.numel()}
