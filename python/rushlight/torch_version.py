"""Where PyTorch keeps the class of its version. Checkpoints name it here."""

from rushlight.version import TorchVersion as TorchVersion
from rushlight.version import __version__ as __version__
