"""What programs ask about PyTorch's back ends, none of which Rushlight uses."""

from typing import TYPE_CHECKING

from rushlight import _missing
from rushlight.backends import cuda as cuda
from rushlight.backends import cudnn as cudnn
from rushlight.backends import mps as mps

fp32_precision = "none"

if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
