"""PyTorch's home of `get_worker_info`."""

from rushlight.utils.data._workers import WorkerInfo, get_worker_info

__all__ = ["WorkerInfo", "get_worker_info"]
