"""PyTorch's native functions, which are the package's."""

from rushlight.functional import __getattr__ as __getattr__
