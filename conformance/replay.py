"""Scores Rushlight, or any drop-in for PyTorch, against a record. Needs only NumPy besides."""

import argparse
import json
import re
import sys
from collections.abc import Iterable
from multiprocessing.pool import ThreadPool
from pathlib import Path
from textwrap import indent
from typing import Any

from cases import CHECKS, DTYPES, GROUPS, INDEX
from worker import Outcome, Settings, Worker

Results = dict[str, dict[str, Outcome]]  # By entry, then by check.


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("record", type=Path, metavar="DIR")
    add("--module", default="rushlight")
    add("--device", default="cpu")
    add("--only", default="", metavar="REGEX", help="entries whose name contains a match")
    add("--dtypes", nargs="+", choices=DTYPES, default=DTYPES)
    add("--checks", nargs="+", choices=CHECKS, default=CHECKS)
    add("--most-cases", type=int, metavar="N", help="of each check of each entry")
    add("--jobs", type=int, default=1, metavar="N")
    add("--timeout", type=float, default=300, metavar="SECONDS", help="for one check of one entry")
    add("--score", type=Path, metavar="FILE", help="write the score to FILE")
    add("--hardware", default="", metavar="TEXT", help="what the score says that it ran on")
    add("--hold", type=Path, metavar="FILE", help="exit 1 on anything worse than this score")
    add("-v", "--verbose", action="count", default=0, help="print failing cases; twice for all")
    return parser


def _select(entries: dict[str, Any], args: argparse.Namespace) -> dict[str, list[str]]:
    """The checks to run, by entry."""
    plan = {}
    for name in filter(re.compile(args.only).search, entries):
        recorded = entries[name]["cases"]
        wanted = [check for check in recorded if recorded[check].keys() & args.dtypes]
        if checks := [check for check in wanted if check in args.checks]:
            plan[name] = checks
    if not plan:
        raise ValueError("no entry is selected")
    return plan


def _run(plan: dict[str, list[str]], workers: list[Worker]) -> Results:
    results: Results = {name: {} for name in plan}
    # Modules and optimizers come last and take longest, so they start first.
    pending = reversed(plan.items())

    def drain(worker: Worker) -> None:
        for name, checks in pending:
            results[name] = worker.run(name, checks)
        worker.stop()

    with ThreadPool(len(workers)) as threads:
        threads.map(drain, workers, chunksize=1)
    return results


def _failed_checks(checks: dict[str, Outcome]) -> list[str]:
    return [check for check, outcome in checks.items() if outcome.failures]


def _print_failures(results: Results, settings: Settings, every: bool) -> None:
    for entry, checks in results.items():
        for check in _failed_checks(checks):
            failures, cases = checks[check].failures, settings.cases(entry, check)
            print(f"# FAIL {entry}: {len(failures)} of {len(cases)} cases of {check}")
            for failure in failures if every else failures[:1]:
                print(indent(failure.message, "# "))
                if failure.case is not None:
                    print(cases[failure.case].script(settings.module, settings.device), end="\n\n")


def _print_table(results: Results, entries: dict[str, Any]) -> None:
    def share(failures: Iterable[object]) -> str:
        passes = [not failure for failure in failures]
        return f"{sum(passes)}/{len(passes)}" if passes else "-"

    print(f"{'':14}" + "".join(f"{title:>10}" for title in (*CHECKS, "entries")))
    for group in (*GROUPS, "all"):
        rows = [row for name, row in results.items() if group in (entries[name]["group"], "all")]
        if rows:
            cells = [share(row[check].failures for row in rows if check in row) for check in CHECKS]
            cells.append(share(map(_failed_checks, rows)))
            print(f"{group:14}" + "".join(f"{cell:>10}" for cell in cells))


def _score(results: Results, index: dict[str, Any], args: argparse.Namespace) -> dict[str, Any]:
    failed = {name: " ".join(_failed_checks(checks)) for name, checks in results.items()}
    groups = {}
    for group in GROUPS:
        names = [name for name in results if index["entries"][name]["group"] == group]
        groups[group] = {"passed": sum(not failed[name] for name in names), "of": len(names)}
    return {
        "torch": index["torch"],
        "hardware": args.hardware,
        "dtypes": list(args.dtypes),
        "groups": groups,
        "failed": {name: failed[name] for name in sorted(failed) if failed[name]},
        "borrows": sorted(
            name for name, checks in results.items() if any(x.fallbacks for x in checks.values())
        ),
    }


def regressions(score: dict[str, Any], held: dict[str, Any]) -> list[str]:
    """What is worse in `score` than in `held`."""
    worse = [
        f"{name} now fails {check}"
        for name, checks in score["failed"].items()
        for check in checks.split()
        if check not in held["failed"].get(name, "").split()
    ]
    borrowers = (name for name in score["borrows"] if name not in held["borrows"])
    return worse + [f"{name} now borrows the CPU" for name in borrowers]


def main() -> int:
    parser = _parser()
    args = parser.parse_args()
    if args.jobs < 1 or (args.most_cases is not None and args.most_cases < 1):
        parser.error("--jobs and --most-cases must be at least 1")
    try:
        index = json.loads((args.record / INDEX).read_text())
        held = json.loads(args.hold.read_text()) if args.hold else None
        plan = _select(index["entries"], args)
    except (OSError, ValueError, re.error) as error:
        parser.error(str(error))
    settings = Settings(
        args.record, args.module, args.device, args.dtypes, args.timeout, args.most_cases
    )
    workers = [Worker(settings) for _ in range(args.jobs)]
    results = _run(plan, workers)
    if any(worker.import_failure for worker in workers):
        return 1
    score = _score(results, index, args)
    if args.score:
        args.score.write_text(json.dumps(score, indent=1) + "\n")
    if args.verbose:
        _print_failures(results, settings, every=args.verbose > 1)
    _print_table(results, index["entries"])
    compiles = sum(outcome.compiles for checks in results.values() for outcome in checks.values())
    print(f"{compiles} kernels compiled; {len(score['borrows'])} entries borrowed the CPU")
    print(f"{len(plan) - len(score['failed'])} passed, {len(score['failed'])} failed")
    worse = regressions(score, held) if held else []
    for line in worse:
        print(line, file=sys.stderr)
    return int(bool(worse))


if __name__ == "__main__":
    sys.exit(main())
