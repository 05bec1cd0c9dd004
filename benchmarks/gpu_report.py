"""Write what `gpu_table.py` measured into docs/benchmarks.md, with a chart."""

import json
import re
import statistics
from pathlib import Path
from typing import Any

import matplotlib
from floors import FLOORS
from matplotlib.figure import Figure

HERE = Path(__file__).parent
DOCS = HERE.parent / "docs"
RATIOS = {
    "CUDA over eager": ("cuda", "eager"),
    "CUDA over compiled": ("cuda", "compiled"),
    "WebGPU over eager": ("webgpu", "eager"),
}
Workloads = dict[str, dict[str, dict[str, float]]]


def ratios(workloads: Workloads, ours: str, theirs: str) -> dict[str, float]:
    both = {name: runs for name, runs in workloads.items() if ours in runs and theirs in runs}
    return {name: runs[theirs]["ms"] / runs[ours]["ms"] for name, runs in both.items()}


def table(heads: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [heads, ["---"] * len(heads), *rows])


def speed_table(workloads: Workloads) -> str:
    columns = [ratios(workloads, *sides) for sides in RATIOS.values()]
    rows = [
        [
            f"`{name}`",
            *(f"{column[name]:.2f}x" if name in column else "" for column in columns),
            *(
                f"{runs[who]['ms']:.3g}" if who in runs else ""
                for who in ("cuda", "webgpu", "eager", "compiled")
            ),
        ]
        for name, runs in workloads.items()
    ]
    means = [f"**{statistics.geometric_mean(column.values()):.2f}x**" for column in columns]
    heads = ["Workload", *RATIOS, "CUDA, ms", "WebGPU, ms", "Eager, ms", "Compiled, ms"]
    return table(heads, [*rows, ["Geometric mean", *means, *[""] * 4]])


def floor_table(workloads: Workloads, rates: dict[str, float]) -> str:
    def row(name: str, runs: dict[str, dict[str, float]]) -> list[str]:
        floor, cause = FLOORS[name].milliseconds(rates, "cuda")
        gaps, starts = ["", ""], ["", ""]
        for place, device in enumerate(who for who in ("cuda", "webgpu") if who in runs):
            run = runs[device]
            gaps[place] = f"{run['ms'] / FLOORS[name].milliseconds(rates, device)[0]:.1f}x"
            starts[place] = f"{run['empty_cache_s']:.1f} / {run['cold_s']:.1f}"
        memory = f"{runs['cuda']['device_mib']:.0f} / {runs['eager']['device_mib']:.0f}"
        return [f"`{name}`", f"{floor:.3g}", cause, *gaps, *starts, memory]

    heads = ["Workload", "Floor, ms", "Set by", "CUDA over it", "WebGPU over it"]
    heads += ["CUDA's start, s", "WebGPU's start, s", "Peak MiB"]
    return table(heads, [row(*workload) for workload in workloads.items()])


def routine_table(times: dict[str, dict[str, float]]) -> str:
    rows = [
        [name, *(f"{times[who][name]:.3g}" for who in ("cuda", "webgpu", "eager"))]
        for name in times["eager"]
    ]
    return table(["Milliseconds for", "CUDA", "WebGPU", "PyTorch eager"], rows)


def conditions(rates: dict[str, Any]) -> str:
    units = ", ".join(
        f"{rates[unit] / 1e12:.0f} in {unit}" for unit in ("float32", "tf32", "bfloat16", "float64")
    )
    return (
        f"One {rates['card']}, against PyTorch {rates['torch']}. In the same run it copied "
        f"{rates['bytes'] / 1e12:.1f} TB/s,\nlaunched a kernel and read its result in "
        f"{1e6 / rates['reads']:.0f} µs, and reached these TFLOP/s:\n{units}.\n"
    )


def draw(workloads: Workloads, card: str) -> None:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    axes = figure.add_subplot(title=f"Rushlight's speed over PyTorch's, on one {card}")
    places = {name: place for place, name in enumerate(workloads)}
    for shift, (label, sides) in zip((-0.27, 0, 0.27), RATIOS.items(), strict=True):
        bars = ratios(workloads, *sides)
        axes.bar([places[name] + shift for name in bars], list(bars.values()), 0.27, label=label)
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set_xticks(list(places.values()), list(places), fontsize=8)
    axes.yaxis.set_major_formatter("{x:g}x")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "rushlight"}):
        figure.savefig(DOCS / "gpu-speed.svg", metadata={"Date": None, "Creator": None})


def main() -> None:
    results = json.loads((HERE / "gpu_results.json").read_text(encoding="utf-8"))
    rates, workloads = results["rates"], results["workloads"]
    parts = {
        "speed": f"{conditions(rates)}\n{speed_table(workloads)}",
        "floors": floor_table(workloads, rates),
        "routines": routine_table(results["routines"]),
    }
    page = (DOCS / "benchmarks.md").read_text(encoding="utf-8")
    for name, text in parts.items():
        page = re.sub(rf"(?s)(<!-- {name} -->\n).*?(<!-- end -->)", rf"\g<1>{text}\g<2>", page)
    (DOCS / "benchmarks.md").write_text(page, encoding="utf-8")
    draw(workloads, rates["card"])


if __name__ == "__main__":
    main()
