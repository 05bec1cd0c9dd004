"""Rushlight runs PyTorch programs on the CPU and on any GPU, fusing operations as it goes."""

import typing as _typing
from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi

from rushlight import _deferred, _device, _einsum, _missing, _registry
from rushlight import autograd as autograd
from rushlight import random as random
from rushlight import version as version
from rushlight._alias import install as install
from rushlight._creation import as_tensor as as_tensor
from rushlight._creation import asarray as asarray
from rushlight._creation import frombuffer as frombuffer
from rushlight._creation import tensor as tensor
from rushlight._device import device as device
from rushlight._device import get_default_device as get_default_device
from rushlight._device import set_default_device as set_default_device
from rushlight._dtype import *  # noqa: F403
from rushlight._exchange import from_dlpack as from_dlpack
from rushlight._exchange import from_numpy as from_numpy
from rushlight._exchange import to_dlpack as to_dlpack
from rushlight._legacy import *  # noqa: F403
from rushlight._ops.torch import *  # noqa: F403
from rushlight._ops.torch import _int_mm as _int_mm
from rushlight._ops.torch import _scaled_mm as _scaled_mm
from rushlight._settings import *  # noqa: F403
from rushlight._size import Size as Size
from rushlight._size import broadcast_shapes as broadcast_shapes
from rushlight._tensor import Tensor as Tensor
from rushlight._tensor import is_tensor as is_tensor
from rushlight.autograd.grad_mode import *  # noqa: F403
from rushlight.random import *  # noqa: F403
from rushlight.storage import UntypedStorage as UntypedStorage

einsum = _einsum.einsum  # type: ignore[assignment]  # The table's, and the form with sublists.
__version__ = version.__version__
OutOfMemoryError = _registry.OutOfMemoryError
newaxis = None

_device.add_library_folders()
random._start_default_generator()
_missing.mark_lacking_methods(Tensor)

# Everything else is imported on first use.
if _typing.TYPE_CHECKING:
    from rushlight import accelerator as accelerator
    from rushlight import amp as amp
    from rushlight import backends as backends
    from rushlight import compiler as compiler
    from rushlight import cuda as cuda
    from rushlight import fft as fft
    from rushlight import func as func
    from rushlight import linalg as linalg
    from rushlight import networks as networks
    from rushlight import nn as nn
    from rushlight import optim as optim
    from rushlight import profiler as profiler
    from rushlight import quasirandom as quasirandom
    from rushlight import remote as remote
    from rushlight import sparse as sparse
    from rushlight import special as special
    from rushlight import testing as testing
    from rushlight import utils as utils
    from rushlight._printing import set_printoptions as set_printoptions
    from rushlight.amp import GradScaler as GradScaler
    from rushlight.amp import autocast as autocast
    from rushlight.amp import get_autocast_dtype as get_autocast_dtype
    from rushlight.amp import is_autocast_enabled as is_autocast_enabled
    from rushlight.compiler import compile as compile
    from rushlight.func import vmap as vmap
    from rushlight.serialization import load as load
    from rushlight.serialization import save as save
    from rushlight.sparse._construction import sparse_compressed_tensor as sparse_compressed_tensor
    from rushlight.sparse._construction import sparse_coo_tensor as sparse_coo_tensor
    from rushlight.sparse._construction import sparse_csc_tensor as sparse_csc_tensor
    from rushlight.sparse._construction import sparse_csr_tensor as sparse_csr_tensor
else:
    __getattr__ = _deferred.find
