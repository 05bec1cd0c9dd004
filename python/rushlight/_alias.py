"""Makes `import torch` give Rushlight, in this process and in its children."""

import importlib.util
import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

from rushlight import _missing, _native
from rushlight._tensor import Tensor, rename_for_torch

# Holds a `torch` module for child processes, and the metadata that `importlib.metadata` looks for.
_ALIAS_PATH = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_alias_path")


def _real_name(alias: str) -> str:
    return alias.replace("torch", "rushlight", 1)


class _Importer:
    """Resolves `torch.a.b` to the very module `rushlight.a.b`, so that nothing is loaded twice."""

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] != "torch":
            return None
        real = _real_name(name)
        if real in sys.modules or importlib.util.find_spec(real):
            return ModuleSpec(name, cls)  # type: ignore[arg-type]
        # An import can be told why it fails, but a probe with `find_spec` must get `None`.
        if sys._getframe(2).f_code.co_name == "_find_and_load_unlocked":
            raise ModuleNotFoundError(
                f"No module named '{name}': Rushlight lacks {name}", name=name
            )
        return None

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        """Ask for a blank module: Python would overwrite the real one's `__spec__`."""

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        sys.modules[module.__name__] = _missing.import_module(_real_name(module.__name__))


# What `torchrun` would set, and the variables in which Open MPI and MPICH give it.
_FROM_MPIRUN = {
    "RANK": ("OMPI_COMM_WORLD_RANK", "PMI_RANK"),
    "WORLD_SIZE": ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE"),
    "LOCAL_RANK": ("OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID"),
    "LOCAL_WORLD_SIZE": ("OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"),
}


def install(gpu: str | None = None) -> None:
    """From here on, `import torch` gives Rushlight, in child processes too.

    `gpu` chooses what the device `"cuda"` names: `"auto"` (CUDA cards, or else a real GPU
    through WebGPU), `"cuda"`, `"webgpu"` (any adapter) or `"none"`. The default is
    `RUSHLIGHT_GPU`, or else `"auto"`.
    """
    package = sys.modules["rushlight"]
    if sys.modules.get("torch") not in (None, package):
        raise RuntimeError("rushlight.install() must run before PyTorch is imported")
    gpu = gpu or os.environ.get("RUSHLIGHT_GPU") or "auto"
    _native.set_cuda_alias(gpu)
    os.environ["RUSHLIGHT_GPU"] = gpu
    for name, sources in _FROM_MPIRUN.items():
        for value in filter(None, map(os.environ.get, sources)):
            os.environ.setdefault(name, value)

    sys.modules["torch"], package.__name__ = package, "torch"
    rename_for_torch(Tensor)
    package.Size.__module__ = package.dtype.__module__ = package.device.__module__ = "torch"

    if _Importer not in sys.meta_path:
        sys.meta_path.insert(0, _Importer)
    if _ALIAS_PATH not in sys.path:
        sys.path.insert(min(1, len(sys.path)), _ALIAS_PATH)
    inherited = os.environ.get("PYTHONPATH", "")
    if _ALIAS_PATH not in inherited.split(os.pathsep):
        os.environ["PYTHONPATH"] = _ALIAS_PATH + (os.pathsep + inherited if inherited else "")
