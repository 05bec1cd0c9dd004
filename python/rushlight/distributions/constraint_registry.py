"""Maps from all real numbers into a constraint's set."""

from collections.abc import Callable
from typing import Any

from rushlight.distributions import constraints as sets
from rushlight.distributions import transforms as maps

__all__ = ["ConstraintRegistry", "biject_to", "transform_to"]


class ConstraintRegistry:
    """Called with a constraint, gives a transform into it."""

    def __init__(self) -> None:
        self._registry: dict[type, Callable[[Any], maps.Transform]] = {}

    def register(self, constraint: Any, factory: Callable[[Any], Any] | None = None) -> Any:
        """Name the factory for a class of constraints; without one, act as a decorator."""
        if factory is None:
            return lambda factory: self.register(constraint, factory)
        self._registry[constraint if isinstance(constraint, type) else type(constraint)] = factory
        return factory

    def __call__(self, constraint: Any) -> maps.Transform:
        if type(constraint) not in self._registry:
            raise NotImplementedError(f"no transform is known into {type(constraint).__name__}")
        return self._registry[type(constraint)](constraint)


def _scaled(first: maps.Transform, loc: Any, scale: Any) -> maps.Transform:
    if (type(loc), type(scale), loc, scale) == (float, float, 0.0, 1.0):
        return first
    return maps.ComposeTransform([first, maps.AffineTransform(loc, scale)])


def _with_common_sets() -> ConstraintRegistry:
    into = ConstraintRegistry()
    into.register(sets.real, lambda _: maps.identity_transform)
    for above in (sets.greater_than, sets.greater_than_eq):
        into.register(above, lambda c: _scaled(maps.ExpTransform(), c.lower_bound, 1.0))
    into.register(sets.less_than, lambda c: _scaled(maps.ExpTransform(), c.upper_bound, -1.0))
    for between in (sets.interval, sets.half_open_interval):
        into.register(
            between,
            lambda c: _scaled(
                maps.SigmoidTransform(), c.lower_bound, c.upper_bound - c.lower_bound
            ),
        )
    into.register(
        sets.independent,
        lambda c: maps.IndependentTransform(into(c.base_constraint), c.reinterpreted_batch_ndims),
    )
    into.register(sets.corr_cholesky, lambda _: maps.CorrCholeskyTransform())
    into.register(sets.cat, lambda c: maps.CatTransform([*map(into, c.cseq)], c.dim, c.lengths))
    into.register(sets.stack, lambda c: maps.StackTransform([*map(into, c.cseq)], c.dim))
    return into


biject_to, transform_to = _with_common_sets(), _with_common_sets()
biject_to.register(sets.simplex, lambda _: maps.StickBreakingTransform())
transform_to.register(sets.simplex, lambda _: maps.SoftmaxTransform())
transform_to.register(sets.lower_cholesky, lambda _: maps.LowerCholeskyTransform())
transform_to.register(sets.positive_definite, lambda _: maps.PositiveDefiniteTransform())
transform_to.register(sets.positive_semidefinite, lambda _: maps.PositiveDefiniteTransform())
