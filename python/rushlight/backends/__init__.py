"""What programs ask about PyTorch's back ends, and their switches."""

from typing import TYPE_CHECKING

from rushlight import _missing
from rushlight.backends import _tf32
from rushlight.backends import cuda as cuda
from rushlight.backends import cudnn as cudnn
from rushlight.backends import mps as mps

_tf32.add_switches(__name__, _tf32.Backends)

if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
