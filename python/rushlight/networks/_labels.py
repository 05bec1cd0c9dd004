"""`Index` and `ITensor`: plain data around the op table's `network_` entries."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Number
from typing import Any, Self, TypeAlias, TypeVar

from rushlight._creation import as_tensor
from rushlight._device import DeviceLike
from rushlight._dtype import dtype as _dtype
from rushlight._ops import private as _table
from rushlight._size import Size
from rushlight._tensor import Tensor

Tags: TypeAlias = str | Iterable[str]


def listed(indices: Indices) -> tuple[Index, ...]:
    many = hasattr(indices, "__iter__") and not isinstance(indices, (str, Tensor))
    items: tuple[Any, ...] = tuple(indices) if many else (indices,)  # type: ignore[arg-type]
    for item in items:
        if not isinstance(item, Index):
            raise TypeError(f"networks: expected an Index, but got {type(item).__name__}")
    return items


def plain_indices(indices: Indices | None) -> list[Any] | None:
    return None if indices is None else [index._plain for index in listed(indices)]


def plain(x: ITensor) -> Any:
    if not isinstance(x, ITensor):
        raise TypeError(
            f"networks: expected an ITensor, but got a {type(x).__name__}, which has no labels"
        )
    return x._plain


def _plain_tags(tags: Tags) -> str | list[str]:
    return tags if isinstance(tags, str) else list(tags)


class _Labelled:
    """What an index and a labelled tensor share. `inds` chooses among a tensor's indices."""

    __slots__ = ("_plain",)
    _plain: Any

    @classmethod
    def _of(cls, data: Any) -> Self:
        new = object.__new__(cls)
        new._plain = data
        return new

    def prime(self, levels: int | Indices = 1, inds: Indices | None = None) -> Self:
        """Add `levels` primes. `prime(i)` is short for `prime(1, i)`."""
        if isinstance(levels, Index | Iterable):
            if inds is not None:
                raise TypeError("prime: got two choices of indices")
            return self.prime(1, levels)
        return self._of(_table.network_prime(self._plain, levels, plain_indices(inds)))

    def noprime(self, inds: Indices | None = None) -> Self:
        """Remove all primes."""
        return self._of(_table.network_noprime(self._plain, plain_indices(inds)))

    def addtags(self, tags: Tags, inds: Indices | None = None) -> Self:
        """Add tags: a list of them, or one string with commas between."""
        return self._of(_table.network_addtags(self._plain, _plain_tags(tags), plain_indices(inds)))

    def removetags(self, tags: Tags, inds: Indices | None = None) -> Self:
        """Remove tags."""
        tags = _plain_tags(tags)
        return self._of(_table.network_removetags(self._plain, tags, plain_indices(inds)))


class Index(_Labelled):
    """An immutable label for an axis of size `dim`.

    Two are equal if they come from one call of `Index` and have the same prime level. Names and
    tags do not count.
    """

    __slots__ = ()

    def __init__(self, dim: int, name: str | None = None, tags: Tags = (), plev: int = 0) -> None:
        self._plain = _table.network_index(dim, name or "", _plain_tags(tags), plev)

    @property
    def id(self) -> int:
        """What the primed and tagged forms of one index share."""
        return self._plain[0]

    @property
    def dim(self) -> int:
        return self._plain[1]

    size = dim

    @property
    def plev(self) -> int:
        """The number of primes."""
        return self._plain[2]

    @property
    def name(self) -> str | None:
        return self._plain[3] or None

    @property
    def tags(self) -> frozenset[str]:
        return frozenset(self._plain[4])

    def hastags(self, tags: Tags) -> bool:
        """Whether this index has all of `tags`."""
        return _table.network_hastags(self._plain, _plain_tags(tags))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Index):
            return NotImplemented
        return (self.id, self.plev) == (other.id, other.plev)

    def __hash__(self) -> int:
        return hash((self.id, self.plev))

    def __repr__(self) -> str:
        _, dim, plev, name, tags = self._plain
        parts = [str(dim), repr(name) if name else f"id={self.id % 1000:03}"]
        parts += [f"tags={','.join(tags)!r}"] * bool(tags) + [f"plev={plev}"] * bool(plev)
        return f"Index({', '.join(parts)})"


Indices: TypeAlias = Index | Iterable[Index]


class ITensor(_Labelled):
    """A tensor with a different `Index` for each axis. It shares the tensor's memory and history.

    `a * b` contracts the shared indices, if there are any. `a + b` and `a - b` match axes by label.
    """

    __slots__ = ()
    __array_ufunc__ = None  # So that `numpy_number * x` reaches `__rmul__`.

    def __init__(self, tensor: Any, inds: Indices) -> None:
        values = tensor if isinstance(tensor, Tensor) else as_tensor(tensor)
        self._plain = (values, plain_indices(inds))
        _table.network_check(self._plain)

    @property
    def tensor(self) -> Tensor:
        """The plain tensor."""
        return self._plain[0]

    @property
    def inds(self) -> tuple[Index, ...]:
        """The labels, in the order of the tensor's axes."""
        return tuple(map(Index._of, self._plain[1]))

    @property
    def shape(self) -> Size:
        return self.tensor.shape

    @property
    def ndim(self) -> int:
        return self.tensor.ndim

    @property
    def grad(self) -> ITensor | None:
        """The tensor's gradient, with the same labels."""
        grad = self.tensor.grad
        return None if grad is None else self._holding(grad)

    def _holding(self, tensor: Tensor) -> ITensor:
        return ITensor._of((tensor, self._plain[1]))

    def findind(self, index: Index) -> int | None:
        """The axis that has this label, or `None`."""
        (index,) = listed(index)
        return _table.network_findind(self._plain, index._plain)

    def replaceind(self, old: Indices, new: Indices) -> ITensor:
        """Swap a label, or each of several, for another of the same size."""
        olds, news = plain_indices(old), plain_indices(new)
        return ITensor._of(_table.network_replaceinds(self._plain, olds, news))

    def permute(self, *inds: Indices) -> ITensor:
        """A view whose axes are in this order."""
        order = [index._plain for group in inds for index in listed(group)]
        return ITensor._of(_table.network_permute(self._plain, order))

    def conj(self) -> ITensor:
        return self._holding(self.tensor.conj())

    def detach(self) -> ITensor:
        return self._holding(self.tensor.detach())

    def to(self, *args: Any, **kwargs: Any) -> ITensor:
        """On another device or in another dtype, as `Tensor.to` makes it."""
        return self._holding(self.tensor.to(*args, **kwargs))

    def item(self) -> Any:
        return self.tensor.item()

    def __add__(self, other: ITensor) -> ITensor:
        return ITensor._of(_table.network_add(self._plain, plain(other), False))

    def __sub__(self, other: ITensor) -> ITensor:
        return ITensor._of(_table.network_add(self._plain, plain(other), True))

    def __neg__(self) -> ITensor:
        return self._holding(-self.tensor)

    def __mul__(self, other: ITensor | Tensor | complex) -> ITensor:
        if isinstance(other, ITensor):
            pair = (self._plain, other._plain)
            return ITensor._of(_table.network_contract(pair, "auto", None, True))
        return self._holding(self.tensor * _number(other))

    __rmul__ = __mul__

    def __truediv__(self, other: ITensor | Tensor | complex) -> ITensor:
        return self._holding(self.tensor / _number(other))

    def __repr__(self) -> str:
        return f"ITensor({self.tensor!r}, {list(self.inds)!r})"


def _number(factor: Any) -> Any:
    value = factor.tensor if isinstance(factor, ITensor) else factor
    if isinstance(value, Number) or (isinstance(value, Tensor) and value.ndim == 0):
        return value
    raise TypeError("networks: an ITensor is scaled by a number, or by a tensor with no axes")


Labelled = TypeVar("Labelled", Index, ITensor)


def _checked(x: Labelled) -> Labelled:
    if not isinstance(x, Index):
        plain(x)
    return x


def prime(x: Labelled, levels: int | Indices = 1, inds: Indices | None = None) -> Labelled:
    """Add primes to an index, or to a tensor's `inds` (by default, all)."""
    return _checked(x).prime(levels, inds)


def noprime(x: Labelled, inds: Indices | None = None) -> Labelled:
    """Remove all primes from an index, or from a tensor's `inds` (by default, all)."""
    return _checked(x).noprime(inds)


def addtags(x: Labelled, tags: Tags, inds: Indices | None = None) -> Labelled:
    """Add tags to an index, or to a tensor's `inds` (by default, all)."""
    return _checked(x).addtags(tags, inds)


def removetags(x: Labelled, tags: Tags, inds: Indices | None = None) -> Labelled:
    """Remove tags from an index, or from a tensor's `inds` (by default, all)."""
    return _checked(x).removetags(tags, inds)


hastags = Index.hastags
findind = ITensor.findind
replaceind = ITensor.replaceind
permute = ITensor.permute


def inds(x: ITensor) -> tuple[Index, ...]:
    """The labels of a tensor, in the order of its axes."""
    return tuple(map(Index._of, plain(x)[1]))


def random_itensor(
    inds: Indices,
    distribution: str = "uniform",
    *,
    seed: int | None = None,
    dtype: _dtype | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> ITensor:
    """Draw `"uniform"` elements on [0, 1), `"normal"` ones, or an `"orthogonal"` matrix.

    Without a `seed`, the draw comes from the stream that `manual_seed` sets.
    """
    x = ITensor._of(_table.network_random(plain_indices(inds), distribution, seed, dtype, device))  # type: ignore[arg-type]
    x.tensor.requires_grad_(requires_grad)
    return x
