"""Training on several processes: MPI, with NCCL between NVIDIA cards. Both load on first use."""

import importlib
import os
import sys
from typing import TYPE_CHECKING

from rushlight import _missing

# Libraries import this module whether or not they will use it, so it starts nearly empty.
_NAMES = {
    "_collectives": "ReduceOp all_gather all_gather_into_tensor all_gather_single all_reduce "
    "all_to_all all_to_all_single barrier broadcast gather monitored_barrier reduce reduce_scatter "
    "reduce_scatter_single reduce_scatter_tensor scatter",
    "_errors": "DistBackendError DistError DistNetworkError",
    "_groups": "Backend GroupMember ProcessGroup default_pg_timeout destroy_process_group "
    "get_backend get_global_rank get_group_rank get_process_group_ranks get_rank get_world_size "
    "group init_process_group new_group new_subgroups",
    "_messages": "P2POp batch_isend_irecv irecv isend recv send",
    "_objects": "all_gather_object broadcast_object_list gather_object recv_object_list "
    "scatter_object_list send_object_list",
    "_work": "Work",
}


def is_available() -> bool:
    return sys.platform not in ("emscripten", "win32")


is_gloo_available = is_available


def is_initialized() -> bool:
    groups = sys.modules.get(f"{__name__}._groups")
    return bool(getattr(groups, "_living", None))


def is_mpi_available() -> bool:
    return is_available() and bool(importlib.import_module(f"{__name__}._libmpi").find_launcher())


def is_nccl_available() -> bool:
    return is_available() and bool(importlib.import_module(f"{__name__}._nccl").library())


def is_backend_available(backend: str) -> bool:
    checks = {"gloo": is_gloo_available, "mpi": is_mpi_available, "nccl": is_nccl_available}
    return checks.get(backend.lower(), bool)()


def is_torchelastic_launched() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ


def get_default_backend_for_device(device: object) -> str:
    return "nccl" if str(device).startswith("cuda") else "gloo"


def get_node_local_rank(fallback_rank: int | None = None) -> int:
    if (rank := os.environ.get("LOCAL_RANK", fallback_rank)) is None:
        raise RuntimeError("get_node_local_rank: LOCAL_RANK is not set, and there is no fallback")
    return int(rank)


if TYPE_CHECKING:
    from rushlight.distributed._collectives import *  # noqa: F403
    from rushlight.distributed._errors import *  # noqa: F403
    from rushlight.distributed._groups import *  # noqa: F403
    from rushlight.distributed._messages import *  # noqa: F403
    from rushlight.distributed._objects import *  # noqa: F403
    from rushlight.distributed._work import Work as Work
else:
    __all__ = [name for name in globals() if name.startswith(("is_", "get_"))]
    __all__ += " ".join(_NAMES.values()).split()
    __getattr__ = _missing.module_getattr(
        __name__,
        {name: f"{__name__}.{part}" for part, names in _NAMES.items() for name in names.split()}
        | {"GradBucket": "rushlight.nn.parallel._reducer"},
    )
