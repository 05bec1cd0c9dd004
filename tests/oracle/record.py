"""Records PyTorch's answers to the oracle cases: `TORCH_PYTHON record.py [FAMILY...]`."""

import json
import sys
import warnings

import oracle_case
import torch

DIGITS = {"float16": 4, "bfloat16": 4, "float32": 7, "complex64": 7}


def shortened(data, digits=17):
    """Drop the digits that the dtype does not hold."""
    if isinstance(data, dict):
        return {k: shortened(v, DIGITS.get(k.partition("[")[0], 17)) for k, v in data.items()}
    if isinstance(data, list):
        return [shortened(item, digits) for item in data]
    return float(f"{data:.{digits}g}") if isinstance(data, float) else data


def answer(source, raises):
    try:
        outcome, tolerance = oracle_case.run(source, torch, "cpu")
    except (NameError, SyntaxError):
        raise
    except Exception as error:
        if not raises:
            raise
        return {"raises": oracle_case.builtin_class(error)}
    if raises:
        raise AssertionError("it is listed in ERRORS, but raised nothing")
    if outcome == {"result": None}:
        raise AssertionError("it does not end with a result")
    return outcome if tolerance else shortened(outcome)


def record(family):
    """Write the family's answers, one to a line, and return how many cases are faulty."""
    lines, faulty = [], 0
    for source, raises in oracle_case.programs(family).items():
        try:
            data = json.dumps(answer(source, raises), separators=(",", ":"))
            lines.append(f"{json.dumps(source)}: {data}")
        except Exception as error:
            print(f"{family}: {source}\n    {type(error).__name__}: {error}")
            faulty += 1
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    (oracle_case.ANSWERS / f"{family}.json").write_text(text, encoding="utf-8")
    print(f"{family}: {len(lines)} recorded, {faulty} faulty")
    return faulty


if __name__ == "__main__":
    if torch.__name__ != "torch":
        sys.exit("answers must be recorded from PyTorch itself")
    warnings.simplefilter("ignore")
    sys.exit(sum(record(family) for family in sys.argv[1:] or oracle_case.families()) > 0)
