"""Names that libraries import, subclass or put in annotations whether or not they will use them.

Each is a class without instances, and calling it raises. Their modules are made here too.
Those listed always exist. Any other is made only for a library that could not be imported without.
"""

import functools
import sys
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType
from typing import Any, NoReturn

from rushlight import _import_site, _missing

# By module, under `torch`. A name gives way to a real one.
NAMES = {
    "": "PyTorchFileReader SymBool SymFloat SymInt ScriptModule ScriptFunction",
    "_C._distributed_c10d": "Reducer",
    "_custom_ops": "get_ctx",
    "_dynamo": "OptimizedModule",
    "_dynamo._trace_wrapped_higher_order_op": "TransformGetItemToIndex",
    "_dynamo.eval_frame": "OptimizedModule",
    "_subclasses": "FakeTensor FakeTensorMode",
    "_subclasses.fake_tensor": "FakeTensor FakeTensorMode",
    "ao": "",
    "ao.quantization": "DeQuantStub QConfig QuantStub",
    "autograd.profiler": "emit_nvtx",
    "distributed": "FileStore HashStore PrefixStore Store TCPStore",
    "distributed._composable": "",
    "distributed._composable.fsdp": "fully_shard",
    "distributed._functional_collectives": "AsyncCollectiveTensor all_to_all_single_autograd "
    "wait_tensor",
    "distributed._tensor": "DTensor",
    "distributed.algorithms.ddp_comm_hooks.post_localSGD_hook": "PostLocalSGDState "
    "post_localSGD_hook",
    "distributed.algorithms.ddp_comm_hooks.powerSGD_hook": "PowerSGDState batched_powerSGD_hook "
    "powerSGD_hook",
    "distributed.algorithms.ddp_comm_hooks.default_hooks": "bf16_compress_wrapper "
    "fp16_compress_wrapper",
    "distributed.checkpoint": "FileSystemReader FileSystemWriter load save",
    "distributed.device_mesh": "DeviceMesh init_device_mesh",
    "distributed.fsdp": "CPUOffload CPUOffloadPolicy FSDPModule FullyShardedDataParallel "
    "MixedPrecision MixedPrecisionPolicy ShardingStrategy fully_shard",
    "distributed.fsdp.fully_sharded_data_parallel": "FullyShardedDataParallel",
    "distributed.fsdp.wrap": "size_based_auto_wrap_policy transformer_auto_wrap_policy",
    "distributed.optim": "DistributedOptimizer PostLocalSGDOptimizer ZeroRedundancyOptimizer",
    "distributed.tensor": "DTensor DeviceMesh distribute_module distribute_tensor",
    "distributed.tensor._utils": "compute_local_shape_and_global_offset",
    "distributed.tensor.parallel": "ColwiseParallel RowwiseParallel parallelize_module",
    "export": "Dim ExportedProgram export load save",
    "fx": "Graph GraphModule Interpreter Node Proxy Tracer symbolic_trace",
    "fx.graph_module": "GraphModule _CodeOnlyModule _copy_attr",
    "fx.node": "Argument Node Target",
    "fx.proxy": "Proxy",
    "jit": "RecursiveScriptModule ScriptFunction load save",
    "library": "get_ctx opcheck triton_op wrap_triton",
    "nn.attention.flex_attention": "AuxRequest BlockMask create_block_mask flex_attention",
    "nn.parallel.scatter_gather": "gather scatter",
    "optim": "SparseAdam",
    "utils.data": "IterDataPipe MapDataPipe",
    "onnx": "export",
    "onnx.symbolic_helper": "",
    "onnx.symbolic_opset11": "",
    "package": "PackageExporter PackageImporter",
}


class _Placeholder(type):
    def __call__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(f"Rushlight lacks {cls._lacking}")

    def __getitem__(cls, parameters: object) -> type:
        return cls

    def __getattr__(cls, name: str) -> Any:
        if not name.startswith("__"):
            if (inner := for_importer(cls._lacking, name, sys._getframe(1))) is not None:
                return inner
        raise AttributeError(f"no attribute '{name}': Rushlight lacks {cls._lacking}")


class _Unlisted(_Placeholder):
    """It may stand for a flag or a table, so those uses raise as a call does."""

    __bool__ = __iter__ = __contains__ = _Placeholder.__call__


@functools.cache
def _unlisted(owner: str, name: str) -> type:
    return _Unlisted(name, (), {"_lacking": f"{owner}.{name}", "__module__": owner})


def for_importer(owner: str, name: str, frame: FrameType) -> type | None:
    """A stand-in for any name, if the code in `frame` needs one to be imported."""
    return _unlisted(owner, name) if _import_site.needs_attribute(frame, name) else None


def placeholder(module: str, name: str) -> type | None:
    """The stand-in for a name of one of Rushlight's modules, if it has one."""
    if name not in NAMES.get(module.partition(".")[2], "").split():
        return None
    public = module.replace("rushlight", "torch", 1)
    return _Placeholder(name, (), {"_lacking": f"{public}.{name}", "__module__": public})


class _Loader:
    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        """Ask for a blank module."""

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        vars(module)["__getattr__"] = _missing.module_getattr(module.__name__)


def find_spec(name: str) -> ModuleSpec | None:
    """How to make a module that holds nothing but placeholders."""
    path = name.partition(".")[2]
    if path not in NAMES and not _import_site.needs_module(f"torch.{path}"):
        return None
    return ModuleSpec(name, _Loader, is_package=True)  # type: ignore[arg-type]
