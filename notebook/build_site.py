"""Build the notebook as static files. `make site` runs this, after building the npm package."""

import argparse
import hashlib
import json
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import rushlight

HERE = Path(__file__).resolve().parent
PACKAGE = HERE.parent / "js"
PYODIDE = PACKAGE / "node_modules" / "pyodide"
PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip")
KERNEL_WHEELS = "extensions/@jupyterlite/pyodide-kernel-extension/static/pypi"
# JupyterLite ships these for its own development, or for browsers of long ago.
UNUSED = ("rspack.*", "package.json", "build/service-worker.js", "build/fa-*.svg", "build/*.eot")
IMAGES = {"train": 6000, "t10k": 1000}
DATA_CREDIT = """\
fashion-mnist.npz holds the first 6,000 training and 1,000 test images of Fashion-MNIST, by
Han Xiao, Kashif Rasul and Roland Vollgraf. Copyright 2017 Zalando SE, under the MIT licence:
https://github.com/zalandoresearch/fashion-mnist
"""


def fetch_wheels(folder: Path) -> list[Path]:
    wanted, stamp = (HERE / "wheels.txt").read_text(), folder / "wheels.txt"
    if not stamp.exists() or stamp.read_text() != wanted:
        shutil.rmtree(folder, ignore_errors=True)
        pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--only-binary=:all:"]
        target = ["--python-version", "3.14", "--platform", "pyemscripten_2026_0_wasm32"]
        subprocess.run([*pip, *target, "-d", folder, "-r", HERE / "wheels.txt"], check=True)
        stamp.write_text(wanted)
    return sorted(folder.glob("*.whl"))


def write_data(folder: Path) -> None:
    rushlight.install()
    read = runpy.run_path(str(HERE.parent / "examples" / "fashion_mnist.py"))["read_array"]
    arrays = {
        f"{split.replace('t10k', 'test')}_{part}": read(f"{split}-{part}-idx{rank}")[:count]
        for split, count in IMAGES.items()
        for part, rank in (("images", 3), ("labels", 1))
    }
    folder.mkdir(exist_ok=True)
    np.savez_compressed(folder / "fashion-mnist.npz", **arrays)
    (folder / "CREDIT.txt").write_text(DATA_CREDIT)


def build_jupyterlite(work: Path, site: Path, contents: list[Path]) -> None:
    shutil.copy(HERE / "jupyter-lite.json", work)
    for folder in (HERE / "files", *contents):
        shutil.copytree(folder, work / "files", dirs_exist_ok=True)
    write_data(work / "files" / "data")
    command = [sys.executable, "-m", "jupyterlite_core", "build", "--output-dir", str(site)]
    command += ["--apps", "lab", "--no-sourcemaps", "--no-unused-shared-packages"]
    done = subprocess.run(command, cwd=work, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    for pattern in UNUSED:
        for file in site.glob(pattern):
            file.unlink()


def add_pyodide(site: Path, wheels: list[Path], packages_url: str) -> None:
    """Its lock file names the site's own wheels, and for the rest Pyodide's distribution."""
    folder = site / "pyodide"
    folder.mkdir()
    for name in PYODIDE_FILES:
        shutil.copy(PYODIDE / name, folder)
    lock = json.loads((PYODIDE / "pyodide-lock.json").read_text())
    for package in lock["packages"].values():
        package["file_name"] = packages_url + package["file_name"]
    kernel = [file for file in (site / KERNEL_WHEELS).glob("*.whl") if "widgets" not in file.name]
    for wheel in (*wheels, *kernel):
        shutil.copy(wheel, folder)
        module, version = wheel.name.split("-")[:2]
        name = module.lower().replace("_", "-")
        new = dict(name=name, depends=[], imports=[], install_dir="site", package_type="package")
        entry = lock["packages"].setdefault(name, new)
        entry.update(version=version, file_name=wheel.name, sha256=digest(wheel))
    (folder / "pyodide-lock.json").write_text(json.dumps(lock))


def bundle(*arguments: str | Path) -> str:
    command = [PACKAGE / "node_modules" / ".bin" / "bun", "build", "--target=browser", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def add_rushlight(site: Path) -> None:
    # The bundles look for the engine two folders up, as the npm package's modules do.
    entries = [HERE / "src" / f"{name}.ts" for name in ("cell", "home", "kernel", "lab")]
    folder = site / "static" / "rushlight"
    bundle(*entries, "--splitting", "--chunk-naming=[name]-[hash].js", f"--outdir={folder}")
    (site / "wasm").mkdir()
    shutil.copy(PACKAGE / "wasm" / "full_bg.wasm", site / "wasm")
    (site / "cell.js").write_text('export * from "./static/rushlight/cell.js";\n')
    for file in (HERE / "index.html", *HERE.parent.glob("LICENSE-*")):
        shutil.copy(file, site)

    config = json.loads((site / "jupyter-lite.json").read_text())["jupyter-config-data"]
    version = json.dumps(config["appVersion"])
    prepare = f"await (await import('../static/rushlight/lab.js')).prepare({version});\n"
    page = site / "lab" / "index.html"
    text, count = re.subn(r"(?=await import\(\s*'\.\./config-utils)", prepare, page.read_text())
    if count != 1:
        sys.exit("JupyterLite's page has changed: its loader was not found")
    title = 'Rushlight</title><link rel="icon" href="favicon.ico">'
    page.write_text(text.replace("JupyterLite</title>", title))


def add_service_worker(site: Path, packages_url: str) -> None:
    (site / "service-worker.js").rename(site / "jupyterlite-service-worker.js")
    files = {
        file.relative_to(site).as_posix(): digest(file)[:16]
        for file in sorted(site.rglob("*"))
        if file.is_file() and not file.name.startswith(".")
    }
    constants = f"const FILES = {json.dumps(files)}, PACKAGES_URL = {json.dumps(packages_url)};\n"
    script = bundle(HERE / "src" / "service_worker.ts", "--format=iife")
    (site / "service-worker.js").write_text(constants + script)


def digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def main() -> None:
    version = json.loads((PYODIDE / "package.json").read_text())["version"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the site's folder, to replace")
    parser.add_argument("--cache", type=Path, required=True, help="where to keep downloads")
    parser.add_argument(
        "--contents", type=Path, action="append", default=[], help="a folder of files to add"
    )
    parser.add_argument(
        "--packages-url",
        default=f"https://cdn.jsdelivr.net/pyodide/v{version}/full/",
        help="the full distribution of Pyodide, for SciPy, pandas and the like",
    )
    options = parser.parse_args()
    out, packages_url = options.out, options.packages_url.rstrip("/") + "/"
    if out.exists() and any(out.iterdir()) and not (out / "jupyter-lite.json").exists():
        parser.error(f"{out} holds something other than a site, and will not be replaced")
    if missing := [folder for folder in options.contents if not folder.is_dir()]:
        parser.error(f"{missing[0]} is not a folder")

    wheels = fetch_wheels(options.cache / "notebook-wheels")
    with tempfile.TemporaryDirectory() as temporary:
        work, site = Path(temporary), Path(temporary, "_output")
        build_jupyterlite(work, site, options.contents)
        add_pyodide(site, wheels, packages_url)
        add_rushlight(site)
        add_service_worker(site, packages_url)
        (site / ".nojekyll").touch()  # GitHub Pages would hide the files that begin with `_`.
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree(site, out)


if __name__ == "__main__":
    main()
