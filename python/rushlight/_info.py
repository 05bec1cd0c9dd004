"""`rushlight info`: versions, devices, and why a device is missing."""

import importlib.metadata
import os
import platform

import rushlight as rl
from rushlight import _native


def _webgpu() -> str:
    try:
        name, api, driver, is_software, features = _native.gpu_info()
    except RuntimeError as error:
        return f"not available: {error}"
    kind = "software" if is_software else "hardware"
    return f"{name} ({kind}, {api}, driver {driver}); features: {', '.join(features) or 'none'}"


def _cuda() -> str:
    if _native.cuda_names_webgpu():
        return "names the webgpu device"
    try:
        names = [rl.cuda.get_device_name(card) for card in range(_native.cuda_cards())]
    except RuntimeError as error:
        return f"not available: {error}"
    libraries = ", ".join(" ".join(library) for library in _native.cuda_libraries())
    return f"{', '.join(names)} ({libraries})"


def _numpy() -> str:
    try:
        return importlib.metadata.version("numpy")
    except importlib.metadata.PackageNotFoundError:
        return "not installed"


def report() -> str:
    switches = [
        f"{name}={value}"
        for name, value in sorted(os.environ.items())
        if name.startswith("RUSHLIGHT_")
    ]
    rows = {
        "rushlight": f"{rl.version.rushlight} (follows PyTorch {rl.__version__.partition('+')[0]})",
        "python": f"{platform.python_version()} on {platform.system()} {platform.machine()}",
        "numpy": _numpy(),
        "cpu": f"{rl.get_num_threads()} threads",
        "webgpu": _webgpu(),
        "cuda": _cuda(),
        "auto": str(rl.device("auto")),
        "switches": " ".join(switches),
    }
    return "\n".join(f"{name:<10} {text}" for name, text in rows.items())
