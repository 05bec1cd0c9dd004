"""`assert_close`."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import rushlight as rl
from rushlight import Tensor, _missing

__all__ = ["assert_allclose", "assert_close"]

# The relative and absolute tolerance of each dtype. Others must be equal.
_TOLERANCES = {
    rl.float16: (1e-3, 1e-5),
    rl.bfloat16: (1.6e-2, 1e-5),
    rl.float32: (1.3e-6, 1e-5),
    rl.float64: (1e-7, 1e-7),
}


def _pairs(actual: Any, expected: Any, path: str) -> list[tuple[Any, Any, str]]:
    """The leaves of two nests side by side, each with the way to it."""
    if isinstance(actual, Mapping) and isinstance(expected, Mapping):
        if actual.keys() != expected.keys():
            raise AssertionError(
                f"The keys of the mappings{path} do not match: {set(actual) ^ set(expected)}"
            )
        keys = list(actual)
    elif all(
        isinstance(side, Sequence) and not isinstance(side, str) for side in (actual, expected)
    ):
        if len(actual) != len(expected):
            raise AssertionError(
                f"The length of the sequences{path} mismatch: {len(actual)} != {len(expected)}"
            )
        keys = list(range(len(actual)))
    else:
        return [(actual, expected, path)]
    return [pair for key in keys for pair in _pairs(actual[key], expected[key], f"{path}[{key!r}]")]


def _as_tensors(actual: Any, expected: Any, allow_subclasses: bool) -> tuple[Tensor, Tensor]:
    kinds = type(actual), type(expected)
    if all(issubclass(kind, int | float | complex) for kind in kinds):
        wide = [
            complex if issubclass(k, complex) else float if issubclass(k, float) else None
            for k in kinds
        ]
        return rl.tensor(actual, dtype=wide[0]), rl.tensor(expected, dtype=wide[1])  # type: ignore[arg-type]
    are_related = (
        issubclass(*kinds) or issubclass(*reversed(kinds))
        if allow_subclasses
        else kinds[0] is kinds[1]
    )
    if not (are_related and hasattr(actual, "__array__")):
        raise TypeError(
            f"assert_close: cannot compare {kinds[0].__name__} with {kinds[1].__name__}"
        )
    return rl.as_tensor(actual).detach(), rl.as_tensor(expected).detach()


def _greatest(kind: str, errors: Tensor, allowed: float) -> str:
    place = int(errors.argmax())
    index = tuple(rl.ones_like(errors).nonzero()[place].tolist())
    error = errors[index].item()
    return f"Greatest {kind} difference: {error} at index {index} (up to {allowed} allowed)"


def _mismatch(
    actual: Tensor, expected: Tensor, tolerance: tuple[float, float] | None, equal_nan: bool
) -> str | None:
    defaults = [_TOLERANCES.get(side.dtype.to_real(), (0.0, 0.0)) for side in (actual, expected)]
    rtol, atol = tolerance or (
        max(defaults[0][0], defaults[1][0]),
        max(defaults[0][1], defaults[1][1]),
    )
    common = rl.promote_types(actual.dtype, expected.dtype)
    actual, expected = actual.to("cpu", common), expected.to("cpu", common)
    is_exact = not (rtol or atol or equal_nan)
    close = actual == expected if is_exact else rl.isclose(actual, expected, rtol, atol, equal_nan)
    wrong = int((~close).sum())
    if not wrong:
        return None
    wide = rl.promote_types(common, rl.float64)
    errors = (actual.to(wide) - expected.to(wide)).abs().masked_fill(close, 0)
    relative = (errors / expected.to(wide).abs()).masked_fill(close, 0)
    return (
        f"Tensor-likes are not {'close' if rtol or atol else 'equal'}!\n\n"
        f"Mismatched elements: {wrong} / {close.numel()} ({wrong / close.numel():.1%})\n"
        f"{_greatest('absolute', errors, atol)}\n{_greatest('relative', relative, rtol)}"
    )


def assert_close(
    actual: Any,
    expected: Any,
    *,
    allow_subclasses: bool = True,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = False,
    check_device: bool = True,
    check_dtype: bool = True,
    check_layout: bool = True,
    check_stride: bool = False,
    msg: str | Callable[[str], str] | None = None,
) -> None:
    """Raise `AssertionError` unless tensors, arrays or numbers, or nests of them, agree."""
    if (rtol is None) != (atol is None):
        raise ValueError("Both 'rtol' and 'atol' must be either specified or omitted")
    tolerance = None if rtol is None or atol is None else (rtol, atol)
    for left, right, path in _pairs(actual, expected, ""):
        if left is None and right is None:
            continue
        found, wanted = _as_tensors(left, right, allow_subclasses)
        attributes = {
            "shape": (True, found.shape, wanted.shape),
            "device": (check_device, found.device, wanted.device),
            "dtype": (check_dtype, found.dtype, wanted.dtype),
            "layout": (check_layout, found.layout, wanted.layout),
            "stride()": (check_stride, found.stride(), wanted.stride()),
        }
        problems = [
            f"The values for attribute '{name}' do not match: {mine} != {theirs}."
            for name, (is_checked, mine, theirs) in attributes.items()
            if is_checked and mine != theirs
        ]
        has_values = not (found.is_meta or wanted.is_meta)
        problem = (
            problems[0]
            if problems
            else has_values and _mismatch(found, wanted, tolerance, equal_nan)
        )
        if problem:
            problem += f"\n\nThe failure occurred for item {path}" if path else ""
            raise AssertionError(msg(problem) if callable(msg) else msg or problem)


def assert_allclose(
    actual: Any,
    expected: Any,
    rtol: Any = None,
    atol: Any = None,
    equal_nan: bool = True,
    msg: str = "",
) -> None:
    """The older and looser `assert_close`, which compares no dtypes."""
    actual = rl.as_tensor(actual)
    expected = expected if isinstance(expected, Tensor) else rl.tensor(expected, dtype=actual.dtype)
    if rtol is None and atol is None:
        defaults = {rl.float16: (1e-3, 1e-3), rl.float32: (1e-4, 1e-5), rl.float64: (1e-5, 1e-8)}
        rtol, atol = max(defaults.get(x.dtype, (0.0, 0.0)) for x in (actual, expected))
    options: Any = {"equal_nan": equal_nan, "check_dtype": False, "msg": msg or None}
    assert_close(actual, expected, rtol=rtol, atol=atol, **options)


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
