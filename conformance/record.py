"""Records what PyTorch answers on its own test databases. Runs under PyTorch."""

import argparse
import json
import random
import warnings
import zlib
from collections import Counter
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import databases
import numpy as np
import torch
from cases import ARCHIVE, CHECKS, DTYPES, INDEX, Case, save
from programs import Sheet


def _simplest_first(case: Case) -> tuple[int, bool, int]:
    size = sum(len(array.data) for array in case.tensors.values())
    return DTYPES.index(case.dtype), size == 0, size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument(
        "--max-samples", type=int, default=24, metavar="N", help="per entry and dtype (default 24)"
    )
    parser.add_argument(
        "--reference-inputs", action="store_true", help="add PyTorch's larger, harsher samples"
    )
    parser.add_argument("--dtypes", nargs="+", choices=DTYPES, default=DTYPES, help="those to keep")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)

    entries: dict[str, Any] = {}
    left_out: dict[str, list[str]] = {}
    dropped: Counter[str] = Counter()
    args.out.mkdir(parents=True, exist_ok=True)
    (args.out / INDEX).unlink(missing_ok=True)
    with ZipFile(args.out / ARCHIVE, "w", ZIP_DEFLATED, compresslevel=3) as archive:
        for name, group, reason, record in databases.entries():
            sheet = Sheet(args.max_samples, args.reference_inputs)
            if not reason:
                for seed in (random.seed, np.random.seed, torch.manual_seed):
                    seed(zlib.crc32(f"{args.seed} {name}".encode()))
                record(sheet)
            if not any(case.check == "forward" for case in sheet.cases):
                left_out.setdefault(
                    reason or ", ".join(sheet.dropped) or "no CPU samples", []
                ).append(name)
                continue
            sheet.cases = [case for case in sheet.cases if case.dtype in args.dtypes]
            dropped += sheet.dropped
            entries[name] = {"group": group, "cases": {}, "dropped": sheet.dropped}
            for check in CHECKS:
                if cases := sorted(
                    (case for case in sheet.cases if case.check == check), key=_simplest_first
                ):
                    save(archive, name, check, cases)
                    entries[name]["cases"][check] = Counter(case.dtype for case in cases)
    settings = {key: value for key, value in vars(args).items() if key != "out"} | {
        "torch": torch.__version__
    }
    (args.out / INDEX).write_text(
        json.dumps({**settings, "left_out": left_out, "entries": entries}, indent=1)
    )

    for reason, names in left_out.items():
        print(f"left out ({reason}): {' '.join(names)}")
    for reason, count in dropped.most_common():
        print(f"dropped {count} cases: {reason}")
    total = sum(counts.total() for entry in entries.values() for counts in entry["cases"].values())
    print(f"{len(entries)} entries, {total} cases")


if __name__ == "__main__":
    main()
