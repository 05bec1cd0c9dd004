"""Under PyTorch: records the first results of the workloads that a browser must reproduce."""

import json
import runpy
from pathlib import Path

HERE = Path(__file__).parent
NAMES = ("mlp", "cnn", "gpt", "recurrent", "pinn")


def results(name, device, steps=3):
    workloads = runpy.run_path(str(HERE.parent.parent / "benchmarks" / "workloads.py"))
    step = workloads["WORKLOADS"][name](workloads["Setup"](device, False, lambda work: work))
    return [step() for _ in range(steps)]


if __name__ == "__main__":
    lines = ",\n".join(f'  "{name}": {json.dumps(results(name, "cpu"))}' for name in NAMES)
    (HERE / "workloads.json").write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")
