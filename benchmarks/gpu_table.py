"""Run the large workloads on one NVIDIA card: PyTorch eager and compiled, and both of our devices.

Each of ours runs twice, with an empty kernel cache and then with the one that it left.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path
from typing import Any

from compare import check_agreement, measure
from floors import FLOORS

HERE = Path(__file__).parent
COMPILED = "mlp cnn gpt gpt_bf16 recurrent options stencil gated".split()
ONLY_CUDA = "gpt_bf16", "spectral"


def measure_all(name: str, args: argparse.Namespace) -> dict[str, Any]:
    common = name, "--large", "--seconds", str(args.seconds), "--device"
    runs = {"eager": measure(args.reference, *common, "cuda")}
    if name in COMPILED:
        runs["compiled"] = measure(args.reference, *common, "cuda", "--compile")
    for device in ("cuda",) if name in ONLY_CUDA else ("cuda", "webgpu"):
        with tempfile.TemporaryDirectory() as cache:
            # NVIDIA's Vulkan driver keeps a cache of its own.
            os.environ.update(RUSHLIGHT_KERNEL_CACHE=cache, __GL_SHADER_DISK_CACHE_PATH=cache)
            first, second = (measure(args.product, *common, device) for _ in range(2))
        runs[device] = {**second, "empty_cache_s": first["cold_s"]}
        for run in (first, second):
            check_agreement(name, run, runs["eager"])
    kept = "ms", "cold_s", "empty_cache_s", "device_mib"
    return {
        who: {key: round(run[key], 3) for key in kept if key in run} for who, run in runs.items()
    }


def measure_routines(args: argparse.Namespace) -> dict[str, Any]:
    os.environ["RUSHLIGHT_KERNEL_CACHE"] = "off"
    sides = {
        "cuda": (args.product, "cuda"),
        "webgpu": (args.product, "webgpu"),
        "eager": (args.reference, "cuda"),
    }
    script = str(HERE / "gpu_routines.py")
    return {who: measure(*side, script=script) for who, side in sides.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", required=True, help="a Python that has PyTorch")
    parser.add_argument("--product", default="python -m rushlight")
    parser.add_argument("--seconds", type=float, default=1.0)
    parser.add_argument("--output", type=Path, default=HERE / "gpu_results.json")
    parser.add_argument(
        "--resume", action="store_true", help="keep the workloads that the output already has"
    )
    args = parser.parse_args()

    results = {"rates": measure(args.reference, script=str(HERE / "ceilings.py")), "workloads": {}}
    if args.resume:
        earlier = json.loads(args.output.read_text(encoding="utf-8"))
        if earlier["rates"]["card"] != results["rates"]["card"]:
            parser.error(f"{args.output} is of another card: {earlier['rates']['card']}")
        results = earlier
    for name in [name for name in FLOORS if name not in results["workloads"]]:
        results["workloads"][name] = runs = measure_all(name, args)
        print(
            f"{name:10}", *(f"{who} {run['ms']:.2f} ms " for who, run in runs.items()), flush=True
        )
        args.output.write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")
    results["routines"] = measure_routines(args)
    args.output.write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
