"""Names that libraries import, subclass or put in annotations whether or not they will use them.

Each is a class without instances, and calling it raises. Their modules are made here too.
"""

from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NoReturn

from rushlight import _missing

# By module, under `torch`. A name gives way to a real one.
NAMES = {
    "": "PyTorchFileReader SymBool SymFloat SymInt ScriptModule ScriptFunction",
    "_custom_ops": "get_ctx",
    "_dynamo": "OptimizedModule",
    "_dynamo._trace_wrapped_higher_order_op": "TransformGetItemToIndex",
    "_dynamo.eval_frame": "OptimizedModule",
    "_subclasses": "FakeTensor FakeTensorMode",
    "_subclasses.fake_tensor": "FakeTensor FakeTensorMode",
    "ao": "",
    "ao.quantization": "DeQuantStub QConfig QuantStub",
    "autograd.profiler": "EventList emit_nvtx profile",
    "cuda": "CUDAGraph graph",
    "distributed": "ProcessGroup all_gather all_reduce barrier broadcast destroy_process_group "
    "get_rank get_world_size init_process_group new_group",
    "distributed.device_mesh": "DeviceMesh init_device_mesh",
    "distributed.optim": "ZeroRedundancyOptimizer",
    "distributed.tensor": "DTensor",
    "export": "Dim ExportedProgram export load save",
    "futures": "Future collect_all wait_all",
    "fx": "Graph GraphModule Interpreter Node Proxy Tracer symbolic_trace",
    "fx.graph_module": "GraphModule _CodeOnlyModule _copy_attr",
    "fx.node": "Argument Node Target",
    "fx.proxy": "Proxy",
    "jit": "RecursiveScriptModule ScriptFunction load save",
    "library": "get_ctx opcheck triton_op wrap_triton",
    "nn.attention.flex_attention": "AuxRequest BlockMask create_block_mask flex_attention",
    "nn.parallel": "DistributedDataParallel",
    "nn.parallel.distributed": "DistributedDataParallel",
    "nn.parallel.scatter_gather": "gather scatter",
    "onnx": "export",
    "onnx.symbolic_helper": "",
    "onnx.symbolic_opset11": "",
    "sparse": "DoubleTensor FloatTensor HalfTensor",
    "profiler": "ProfilerAction profile schedule tensorboard_trace_handler",
    "package": "PackageExporter PackageImporter",
}


class _Placeholder(type):
    def __call__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(f"Rushlight lacks {cls._lacking}")

    def __getitem__(cls, parameters: object) -> type:
        return cls

    def __getattr__(cls, name: str) -> Any:
        raise AttributeError(f"no attribute '{name}': Rushlight lacks {cls._lacking}")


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
    if name.partition(".")[2] not in NAMES:
        return None
    return ModuleSpec(name, _Loader, is_package=True)  # type: ignore[arg-type]
