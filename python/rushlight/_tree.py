"""Takes nests of tuples, lists and dictionaries apart, and builds them again."""

from collections.abc import Callable, Iterable
from typing import Any


def tree_map(function: Callable[[Any], Any], tree: Any) -> Any:
    if isinstance(tree, dict):
        return {key: tree_map(function, value) for key, value in tree.items()}
    if isinstance(tree, tuple | list):
        items = [tree_map(function, item) for item in tree]
        kind: Any = type(tree)
        return kind(*items) if hasattr(tree, "_fields") else kind(items)
    return function(tree)


def leaves(tree: Any) -> list[Any]:
    found: list[Any] = []
    tree_map(found.append, tree)
    return found


def shaped_like(tree: Any, items: Iterable[Any]) -> Any:
    """A nest like `tree` whose leaves are `items`."""
    remaining = iter(items)
    return tree_map(lambda _: next(remaining), tree)


def leaves_along(tree: Any, other: Any) -> list[Any]:
    """The leaves of `other`, in the order of those of `tree`, whose structure it must have."""
    if isinstance(tree, dict) and isinstance(other, dict) and tree.keys() == other.keys():
        return [leaf for key in tree for leaf in leaves_along(tree[key], other[key])]
    if (
        isinstance(tree, tuple | list)
        and isinstance(other, tuple | list)
        and len(tree) == len(other)
    ):
        return [leaf for pair in zip(tree, other, strict=True) for leaf in leaves_along(*pair)]
    if isinstance(tree, dict | tuple | list) or isinstance(other, dict | tuple | list):
        raise RuntimeError("expected two nests of tensors to have the same structure")
    return [other]
