"""The GPUs that `"cuda"` names: CUDA cards, or the WebGPU device in their place."""

from typing import TYPE_CHECKING

import rushlight as rl
from rushlight import _legacy, _missing
from rushlight.cuda._devices import *  # noqa: F403
from rushlight.cuda.graphs import CUDAGraph as CUDAGraph
from rushlight.cuda.graphs import graph as graph
from rushlight.cuda.graphs import graph_pool_handle as graph_pool_handle
from rushlight.cuda.graphs import is_current_stream_capturing as is_current_stream_capturing
from rushlight.cuda.graphs import make_graphed_callables as make_graphed_callables
from rushlight.cuda.memory import *  # noqa: F403
from rushlight.cuda.random import *  # noqa: F403
from rushlight.cuda.streams import Event as Event
from rushlight.cuda.streams import Stream as Stream
from rushlight.cuda.streams import StreamContext as StreamContext
from rushlight.cuda.streams import current_stream as current_stream
from rushlight.cuda.streams import default_stream as default_stream
from rushlight.cuda.streams import set_stream as set_stream
from rushlight.cuda.streams import stream as stream

OutOfMemoryError = rl.OutOfMemoryError
BoolTensor, ByteTensor = (
    _legacy.tensor_type(name, "cuda") for name in ("BoolTensor", "ByteTensor")
)
IntTensor, LongTensor = (_legacy.tensor_type(name, "cuda") for name in ("IntTensor", "LongTensor"))
HalfTensor, FloatTensor = (
    _legacy.tensor_type(name, "cuda") for name in ("HalfTensor", "FloatTensor")
)
DoubleTensor, BFloat16Tensor = (
    _legacy.tensor_type(name, "cuda") for name in ("DoubleTensor", "BFloat16Tensor")
)
CharTensor, ShortTensor = (
    _legacy.tensor_type(name, "cuda") for name in ("CharTensor", "ShortTensor")
)


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
