"""Checks that random programs give the same results fused and unfused, or on PyTorch.

    python fuzz.py --count 100000 [--seed 0] [--device webgpu]
    python fuzz.py --count 100000 --late-handles               # as in JavaScript, with recipes
    TORCH_PYTHON fuzz.py --count 1000 --record answers.json    # PyTorch's results...
    python fuzz.py --count 1000 --against answers.json         # ...in place of the unfused ones

Each program runs several times, with other sizes, offsets, scalars and held results, so that
cached plans are tested too. A failing one is shrunk, and printed as a script for this folder.
"""

import argparse
import importlib
import json
import re
import sys
from dataclasses import replace
from pathlib import Path

import fuzz_late_handles
import fuzz_runtime
import numpy as np
from fuzz_programs import Program, program

TOLERANCE = 2e-5
# Where terms cancel, float32 strays from float64; results may differ by this many times as much.
ROUNDING_ALLOWANCE = 16


def results(code, parameters, device, fused, wide=False):
    rushlight = importlib.import_module("rushlight")
    native = importlib.import_module("rushlight._native")
    before = native.fusion()
    native.set_fusion(fused)
    try:
        return fuzz_runtime.run(code, parameters, rushlight, device, wide and rushlight.float64)
    finally:
        native.set_fusion(before)


def distance(got, want):
    got, want = np.array(got, np.float64), np.array(want, np.float64)
    same = (got == want) | (np.isnan(got) & np.isnan(want))
    return np.nan_to_num(np.abs(got - want)[~same], nan=np.inf).max(initial=0)


def disagreement(got, want, widened):
    """Describe the first read that differs by more than rounding explains, if any does."""
    for place, (ours, theirs) in enumerate(zip(got, want, strict=True)):
        (dtype, shape, values), expected = ours, theirs[2]
        if (dtype, list(shape)) != (theirs[0], list(theirs[1])):
            return f"read {place} is {dtype} {shape}, not {theirs[0]} {theirs[1]}"
        if values == expected if isinstance(values, list) else np.array_equal(values, expected):
            continue
        gap = distance(values, expected)
        if dtype in ("float32", "float64"):
            if gap <= TOLERANCE * max(1, np.abs(np.nan_to_num(expected)).max()):
                continue
            if gap <= ROUNDING_ALLOWANCE * distance(expected, widened()[place][2]):
                continue
        return f"read {place} differs by {gap:g}: {values!s:.200}, not {expected!s:.200}"
    return None


def check(case, device, answers=None):
    """Return what is wrong with the program's results, or None."""
    source = "\n".join(case.lines)
    code = compile(fuzz_late_handles.rewrite(source) if case.late else source, "<program>", "exec")
    for place, parameters in enumerate(case.runs):
        stage = "unfused"
        try:
            want = answers[place] if answers else results(code, parameters, device, fused=False)
            stage = "fused"
            with fuzz_late_handles.recipes(case.late):
                got = results(code, parameters, device, fused=True)
            problem = disagreement(
                got, want, lambda p=parameters: results(code, p, "cpu", fused=False, wide=True)
            )
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # A Rust panic is not an `Exception`.
            return f"{stage}, raised {type(error).__name__}: {error}"
        if problem:
            return f"run {place}, {problem}"
    return None


def shrunk(case, device, problem):
    """Drop the runs and the statements that the failure does not need."""

    def kind(text):
        return text and ("differs" if text.startswith("run") else re.sub(r"\d+", "", text)[:50])

    for field in ("runs", "lines", "lines"):
        for place in reversed(range(len(getattr(case, field)))):
            items = getattr(case, field)
            smaller = replace(case, **{field: items[:place] + items[place + 1 :]})
            if kind(check(smaller, device)) == kind(problem):
                case = smaller
    return case


def report(seed, case, device, problem):
    """A script that repeats the failure."""
    lines = "".join(f"    {line!r},\n" for line in case.lines)
    runs = "".join(f"    {parameters},\n" for parameters in case.runs)
    return (
        f"# seed {seed}: {' '.join(problem.splitlines())}\nfrom fuzz import Program, check\n"
        f"lines = [\n{lines}]\nruns = [\n{runs}]\n"
        f"print(check(Program(lines, runs, late={case.late}), {device!r}))\n"
    )


def failure(seed, device, answers=None, late=False):
    """Run the program of a seed, and return a report if it fails."""
    case: Program = replace(program(seed), late=late)
    problem = check(case, device, answers)
    if problem and not answers:
        case = shrunk(case, device, problem)
        problem = check(case, device) or problem
    return problem and report(seed, case, device, problem)


def record(seeds, path):
    """Store PyTorch's results for the programs that draw no random numbers."""
    torch, answers = importlib.import_module("torch"), {}
    for seed in seeds:
        if not (case := program(seed)).uses_random_numbers:
            code = compile("\n".join(case.lines), f"<program {seed}>", "exec")
            try:
                answers[seed] = [fuzz_runtime.run(code, run, torch, "cpu") for run in case.runs]
            except RuntimeError as error:
                print(f"seed {seed} is left out, as PyTorch refuses it: {error}")
    text = json.dumps(answers, separators=(",", ":"), default=np.ndarray.tolist)
    path.write_text(text, encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0, help="of the first program")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--record", type=Path, help="under PyTorch: write its results here")
    parser.add_argument("--against", type=Path, help="compare with results from --record")
    parser.add_argument("--late-handles", action="store_true", help="hold every intermediate")
    parser.add_argument("--max-failures", type=int, default=5)
    args = parser.parse_args()

    seeds, answers = range(args.seed, args.seed + args.count), {}
    if args.record:
        record(seeds, args.record)
        return 0
    if args.against:
        answers = json.loads(args.against.read_text(encoding="utf-8"))
        seeds = [seed for seed in seeds if str(seed) in answers]
    passed = failed = 0
    for seed in seeds:
        if found := failure(seed, args.device, answers.get(str(seed)), args.late_handles):
            print(found, flush=True)
        passed, failed = passed + (not found), failed + bool(found)
        if (passed + failed) % 1000 == 0:
            print(f"up to seed {seed}: {failed} failed", file=sys.stderr)
        if failed >= args.max_failures:
            break
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0 or passed == 0)


if __name__ == "__main__":
    sys.exit(main())
