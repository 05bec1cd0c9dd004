"""What libraries ask of `torch` when they are imported and when they load a model."""

import subprocess
import sys
from pathlib import Path

import rushlight as rl

PROGRAM = """
import importlib, importlib.util, sys, torch
for name in sys.argv[1:]:
    assert importlib.import_module("torch." + name) is importlib.import_module("rushlight." + name)

from torch._dynamo._trace_wrapped_higher_order_op import TransformGetItemToIndex
from torch.nn.attention.flex_attention import BlockMask, _DEFAULT_SPARSE_BLOCK_SIZE
from torch.nn.modules.module import _EXTRA_STATE_KEY_SUFFIX

from torch.distributed._composable.fsdp import fully_shard
from torch.distributed.tensor import DTensor, Replicate, Shard
assert torch.distributed.is_available() and Shard(0) == Shard(0) != Replicate()

from torch.distributed import *
from torch.profiler import *
assert init_process_group and is_initialized and profile and record_function

def annotated(a: torch.cuda.Stream | None, b: torch.futures.Future[int], c: torch.types.Device): ...

probes = [
    torch.distributed.is_initialized, torch.compiler.is_compiling, torch.jit.is_tracing,
    torch.jit.is_scripting, torch.onnx.is_in_onnx_export, torch._C._get_tracing_state,
    torch.cuda.is_current_stream_capturing, torch._C._are_functorch_transforms_active,
]
assert not any(probe() for probe in probes)
assert importlib.util.find_spec("torch.distributed.rpc") is None
try:
    import torch.utils._python_dispatch
except ImportError as error:
    assert "Rushlight lacks" in str(error)
else:
    raise AssertionError("a module that is lacking was imported")

with torch.device("meta"):
    model = torch.nn.Sequential(torch.nn.Embedding(4, 2), torch.nn.Linear(2, 4))
model[1].weight = model[0].weight = torch.nn.Parameter(torch.ones(4, 2))
state = model.state_dict()
assert len({state[f"{n}.weight"].untyped_storage().data_ptr() for n in (0, 1)}) == 1
assert torch._C._nn._parse_to("cpu", torch.half)[:2] == (torch.device("cpu"), torch.half)
assert torch.finfo(torch.float8_e4m3fn).max == 448
"""


def test_every_module_imports_under_its_alias_and_probes_answer_no():
    root = Path(rl.__file__).parent
    parts = ["_C", "_dynamo", "amp", "backends", "cuda", "jit", "nn/attention", "onnx", "utils"]
    parts.append("distributed")
    files = [file for part in parts for file in (root / part).rglob("*.py")]
    names = {".".join(file.relative_to(root).with_suffix("").parts) for file in files}
    names = [*sorted(name.removesuffix(".__init__") for name in names), "hub", "multiprocessing"]
    command = [sys.executable, "-m", "rushlight", "-c", PROGRAM, *names]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_every_deferred_name_resolves():
    from rushlight._deferred import _NAMES

    assert [n for names in _NAMES.values() for n in names.split() if not hasattr(rl, n)] == []


def test_streams_and_events_keep_order_on_the_gpu():
    program = """
import torch
stream, x = torch.cuda.Stream(), torch.ones(2, device="cuda")
with torch.cuda.device(0), torch.cuda.stream(stream):
    y = torch.nn.DataParallel(torch.nn.Identity())(torch.ones(2)) + x
torch.cuda.current_stream().wait_event(stream.record_event())
assert y.is_cuda and y.tolist() == [2, 2] and len(torch.cuda.get_rng_state_all()) == 1
"""
    command = [sys.executable, "-m", "rushlight", "--gpu", "webgpu", "-c", program]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
