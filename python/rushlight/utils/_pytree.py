"""Takes nested containers apart and builds them again, for any class that is registered."""

from __future__ import annotations

import functools
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from rushlight import _missing

Context: TypeAlias = Any
PyTree: TypeAlias = Any
FlattenFunc: TypeAlias = Callable[[PyTree], tuple[list[Any], Context]]
UnflattenFunc: TypeAlias = Callable[[Iterable[Any], Context], PyTree]
KeyPath: TypeAlias = tuple[Any, ...]
_IsLeaf: TypeAlias = Callable[[PyTree], bool] | None


@dataclass(frozen=True)
class SequenceKey:
    idx: int

    def __str__(self) -> str:
        return f"[{self.idx!r}]"

    def get(self, sequence: Any) -> Any:
        return sequence[self.idx]


@dataclass(frozen=True)
class MappingKey:
    key: Any

    def __str__(self) -> str:
        return f"[{self.key!r}]"

    def get(self, mapping: Any) -> Any:
        return mapping[self.key]


@dataclass(frozen=True)
class GetAttrKey:
    name: str

    def __str__(self) -> str:
        return f".{self.name}"

    def get(self, obj: Any) -> Any:
        return getattr(obj, self.name)


class NodeDef(NamedTuple):
    type: Any
    flatten_fn: FlattenFunc
    unflatten_fn: UnflattenFunc
    flatten_with_keys_fn: FlattenFunc | None


SUPPORTED_NODES: dict[Any, NodeDef] = {}


def register_pytree_node(
    cls: Any,
    flatten_fn: FlattenFunc,
    unflatten_fn: UnflattenFunc,
    *,
    flatten_with_keys_fn: FlattenFunc | None = None,
    **serialization: Any,
) -> None:
    """Treat instances of exactly this class as containers."""
    if cls in SUPPORTED_NODES:
        raise ValueError(f"{cls} is already registered as pytree node.")
    SUPPORTED_NODES[cls] = NodeDef(cls, flatten_fn, unflatten_fn, flatten_with_keys_fn)


_register_pytree_node = register_pytree_node


def _dict_flatten(mapping: dict[Any, Any]) -> tuple[list[Any], Context]:
    return list(mapping.values()), list(mapping.keys())


def _dict_flatten_with_keys(mapping: dict[Any, Any]) -> tuple[list[Any], Context]:
    return [(MappingKey(key), value) for key, value in mapping.items()], list(mapping.keys())


def _dict_unflatten(values: Iterable[Any], context: Context) -> dict[Any, Any]:
    return dict(zip(context, values, strict=True))


def _register(
    cls: Any,
    describe: Callable[[Any], Context],
    build: UnflattenFunc,
    keys: Callable[[Any], Iterable[Any]] = lambda node: map(SequenceKey, range(len(node))),
) -> None:
    def flatten(node: Any) -> tuple[list[Any], Context]:
        return list(node.values() if isinstance(node, dict) else node), describe(node)

    def with_keys(node: Any) -> tuple[list[Any], Context]:
        return list(zip(keys(node), flatten(node)[0], strict=True)), describe(node)

    register_pytree_node(cls, flatten, build, flatten_with_keys_fn=with_keys)


_mapping_keys = functools.partial(map, MappingKey)
_register(tuple, lambda _: None, lambda items, _: tuple(items))
_register(list, lambda _: None, lambda items, _: list(items))
_register(deque, lambda node: node.maxlen, deque)
_register(dict, list, _dict_unflatten, _mapping_keys)
_register(OrderedDict, list, lambda *given: OrderedDict(_dict_unflatten(*given)), _mapping_keys)
_register(
    defaultdict,
    lambda node: [node.default_factory, list(node)],
    lambda items, context: defaultdict(context[0], _dict_unflatten(items, context[1])),
    _mapping_keys,
)
_register(NamedTuple, type, lambda items, cls: cls(*items), lambda x: map(GetAttrKey, x._fields))


def _get_node_type(tree: PyTree) -> Any:
    is_named = isinstance(tree, tuple) and hasattr(tree, "_fields")
    return NamedTuple if is_named and type(tree) not in SUPPORTED_NODES else type(tree)


def tree_is_leaf(tree: PyTree, is_leaf: _IsLeaf = None) -> bool:
    return bool(is_leaf and is_leaf(tree)) or _get_node_type(tree) not in SUPPORTED_NODES


_is_leaf = tree_is_leaf


@dataclass(eq=False)
class TreeSpec:
    """The structure of a tree, without its leaves."""

    type: Any
    context: Context
    children_specs: list[TreeSpec]
    num_leaves: int = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self.num_leaves = sum(child.num_leaves for child in self.children_specs) + self.is_leaf()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TreeSpec) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.type, *self.children_specs))

    def is_leaf(self) -> bool:
        return self.type is None

    def children(self) -> list[TreeSpec]:
        return list(self.children_specs)

    @property
    def num_children(self) -> int:
        return len(self.children_specs)

    def unflatten(self, leaves: Iterable[Any]) -> PyTree:
        leaves = list(leaves)
        if len(leaves) != self.num_leaves:
            raise ValueError(f"got {len(leaves)} leaves for a tree that has {self.num_leaves}")
        return self._build(iter(leaves))

    def _build(self, leaves: Iterator[Any]) -> PyTree:
        if self.is_leaf():
            return next(leaves)
        children = [child._build(leaves) for child in self.children_specs]
        return SUPPORTED_NODES[self.type].unflatten_fn(children, self.context)

    def flatten_up_to(self, tree: PyTree) -> list[PyTree]:
        """The parts of `tree` that stand where this structure has its leaves."""
        if self.is_leaf():
            return [tree]
        kinds = {self.type, _get_node_type(tree)}
        if kinds <= {dict, OrderedDict, defaultdict}:
            keys = self.context[1] if self.type is defaultdict else self.context
            children, matches = [tree.get(key) for key in keys], set(keys) == set(tree)
        elif len(kinds) == 1:
            children, context = SUPPORTED_NODES[self.type].flatten_fn(tree)
            matches = context == self.context and len(children) == self.num_children
        else:
            matches = False
        if not matches:
            raise ValueError(f"a {type(tree).__name__} does not have the structure {self}")
        pairs = zip(self.children_specs, children, strict=True)
        return [part for spec, child in pairs for part in spec.flatten_up_to(child)]


class LeafSpec(TreeSpec):
    def __init__(self) -> None:
        super().__init__(None, None, [])


def _take_apart(node: PyTree, is_leaf: _IsLeaf, leaves: list[Any]) -> TreeSpec:
    if tree_is_leaf(node, is_leaf):
        leaves.append(node)
        return LeafSpec()
    kind = _get_node_type(node)
    children, context = SUPPORTED_NODES[kind].flatten_fn(node)
    return TreeSpec(kind, context, [_take_apart(child, is_leaf, leaves) for child in children])


def tree_flatten(tree: PyTree, is_leaf: _IsLeaf = None) -> tuple[list[Any], TreeSpec]:
    leaves: list[Any] = []
    return leaves, _take_apart(tree, is_leaf, leaves)


def tree_unflatten(leaves: Iterable[Any], treespec: TreeSpec) -> PyTree:
    return treespec.unflatten(leaves)


def tree_leaves(tree: PyTree, is_leaf: _IsLeaf = None) -> list[Any]:
    return tree_flatten(tree, is_leaf)[0]


def tree_structure(tree: PyTree, is_leaf: _IsLeaf = None) -> TreeSpec:
    return tree_flatten(tree, is_leaf)[1]


def tree_map(func: Any, tree: PyTree, *rests: PyTree, is_leaf: _IsLeaf = None) -> PyTree:
    leaves, spec = tree_flatten(tree, is_leaf)
    return spec.unflatten(map(func, leaves, *map(spec.flatten_up_to, rests)))


def tree_map_(func: Any, tree: PyTree, *rests: PyTree, is_leaf: _IsLeaf = None) -> PyTree:
    tree_map(func, tree, *rests, is_leaf=is_leaf)
    return tree


def tree_map_only(kinds: Any, /, func: Any, tree: PyTree, is_leaf: _IsLeaf = None) -> PyTree:
    """Map the leaves that are of these types, or that a predicate picks."""
    is_predicate = callable(kinds) and not isinstance(kinds, type)
    is_wanted = kinds if is_predicate else lambda leaf: isinstance(leaf, kinds)
    return tree_map(lambda leaf: func(leaf) if is_wanted(leaf) else leaf, tree, is_leaf=is_leaf)


def tree_all(pred: Any, tree: PyTree, is_leaf: _IsLeaf = None) -> bool:
    return all(map(pred, tree_leaves(tree, is_leaf)))


def tree_any(pred: Any, tree: PyTree, is_leaf: _IsLeaf = None) -> bool:
    return any(map(pred, tree_leaves(tree, is_leaf)))


def tree_leaves_with_path(tree: PyTree, is_leaf: _IsLeaf = None) -> list[tuple[KeyPath, Any]]:
    if tree_is_leaf(tree, is_leaf):
        return [((), tree)]
    with_keys = SUPPORTED_NODES[_get_node_type(tree)].flatten_with_keys_fn
    if with_keys is None:
        raise ValueError(f"{type(tree)} was registered without a flatten_with_keys_fn")
    return [
        ((key, *path), leaf)
        for key, child in with_keys(tree)[0]
        for path, leaf in tree_leaves_with_path(child, is_leaf)
    ]


def tree_flatten_with_path(
    tree: PyTree, is_leaf: _IsLeaf = None
) -> tuple[list[tuple[KeyPath, Any]], TreeSpec]:
    return tree_leaves_with_path(tree, is_leaf), tree_structure(tree, is_leaf)


def tree_map_with_path(func: Any, tree: PyTree, *rests: PyTree, is_leaf: _IsLeaf = None) -> PyTree:
    paths = (path for path, _ in tree_leaves_with_path(tree, is_leaf))
    return tree_map(lambda *leaves: func(next(paths), *leaves), tree, *rests, is_leaf=is_leaf)


def keystr(kp: KeyPath) -> str:
    return "".join(map(str, kp))


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
