"""Every public function, called with seeded odd arguments, gives a result or an ordinary error.

For a longer run: `python test_odd_arguments.py CALLS SEED`.
"""

import math
import random
import sys
import warnings

import pytest

import rushlight as rl
from rushlight import _native

# These change the process, or have no arguments to get wrong.
LEFT_OUT = {"native", "private", "property"}
SHAPES = [(), (0,), (1,), (3,), (2, 0), (0, 2), (2, 2), (2, 3), (1, 2, 3), (0, 2, 2), (2, 2, 2)]
SHAPES += [(1, 2, 3, 2), (2, 1, 0, 2), (1, 2, 2, 2, 2)]
DTYPES = [rl.float32] * 6 + [rl.int64] * 2 + [rl.bool, rl.uint8, rl.float16, rl.float64, rl.cfloat]
INTS = [0, 1, 2, -1] * 4 + [3, -2, 7, 2**62, -(2**63), 2**63 - 1]
FLOATS = [0.0, 0.5, 1.0, 2.0, -1.0, 1e300, math.inf, -math.inf, math.nan]
WORDS = "mean sum none max nearest bilinear reflect circular same fro ij ij,j floor L ? ".split(" ")


def tensor(draw, model):
    shape, dtype = model if draw.random() < 0.6 else (draw.choice(SHAPES), draw.choice(DTYPES))
    values = [draw.choice([0, 1, 1, 2, -1, 0.5, math.nan]) for _ in range(math.prod(shape))]
    made = rl.tensor(values).view(shape).to(dtype)
    return made.requires_grad_(dtype.is_floating_point and draw.random() < 0.3)


def argument(kind, draw, model):
    def some(kind):
        return [argument(kind, draw, model) for _ in range(draw.choice([0, 1, 1, 2, 2, 3]))]

    match kind:
        case "Tensor":
            return tensor(draw, model)
        case "Int":
            return draw.choice(INTS)
        case "Float":
            return draw.choice(FLOATS)
        case "Bool" | "Truth":
            return draw.random() < 0.5
        case "Text":
            return draw.choice(WORDS)
        case "DType":
            return draw.choice(DTYPES)
        case "Ints" | "Floats" | "Tensors" | "OptionalTensors":
            return some(kind.removeprefix("Optional")[:-1])
        case "Scalar" | "Operand" | "Any":
            kinds = ["Int", "Float", "Tensor", "Ints"][
                : ["Scalar", "Operand", "Any"].index(kind) + 2
            ]
            return argument(draw.choice(kinds), draw, model)
    return None


def crash(function, overload, draw):
    """Make one call, read its results and their gradients, and describe a crash."""
    model, given = (draw.choice(SHAPES), draw.choice(DTYPES)), []
    for place, (name, kind, _, default) in enumerate(overload["parameters"]):
        if not default or draw.random() < 0.3:
            is_next = place == len(given) < overload["positional"] and not any(n for n, _ in given)
            given.append(("" if is_next else name, argument(kind, draw, model)))
    try:
        result = function(*(v for n, v in given if not n), **{n: v for n, v in given if n})
        for part in result if isinstance(result, tuple) else [result]:
            if isinstance(part, rl.Tensor) and part.numel() < 10**6:
                part.detach().flatten().tolist()
                if part.requires_grad:
                    part.backward(rl.ones_like(part), retain_graph=True)
    except (RuntimeError, IndexError, ValueError, TypeError, OverflowError) as error:
        return f"{given}: {error}" if "internal error" in str(error) else None
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # A Rust panic is not an `Exception`.
        return f"{given}: {error!r}"
    return None


def crashes(family, calls, seed, announce=lambda name: None):
    for about in _native.describe():
        is_setting = about["name"].startswith("set_") and about["namespace"] == "torch"
        if about["family"] != family or about["namespace"] in LEFT_OUT or is_setting:
            continue
        name, draw = (
            f"{about['namespace']}.{about['name']}",
            random.Random(f"{about['name']}{seed}"),
        )
        announce(name)
        function = _native.function(about["namespace"], about["name"])
        reports = (crash(function, draw.choice(about["overloads"]), draw) for _ in range(calls))
        if report := next(filter(None, reports), None):
            yield f"{name} {report}"


FAMILIES = sorted({about["family"] for about in _native.describe()})


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("family", FAMILIES)
def test_nothing_panics(family):
    assert list(crashes(family, 40, 0)) == []


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for family in sys.argv[3:] or FAMILIES:
        for report in crashes(
            family, *map(int, sys.argv[1:3]), lambda n: print(n, file=sys.stderr)
        ):
            print(report, flush=True)
