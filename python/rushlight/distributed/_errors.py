"""PyTorch's classes for what can go wrong between processes."""


class DistError(RuntimeError):
    pass


class DistBackendError(DistError):
    """MPI or NCCL failed, or another rank did not do its part."""


class DistNetworkError(DistError):
    """The ranks could not find each other."""
