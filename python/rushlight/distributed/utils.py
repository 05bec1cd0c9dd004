"""What libraries call to make the ranks' copies of a module equal."""

import itertools
from collections.abc import Container
from typing import Any

from rushlight.nn import Module
from rushlight.nn.parallel._reducer import broadcast_all


def _sync_module_states(
    module: Module,
    process_group: Any,
    broadcast_bucket_size: int,
    src: int,
    params_and_buffers_to_ignore: Container[str],
    broadcast_buffers: bool = True,
) -> None:
    buffers = module.named_buffers() if broadcast_buffers else ()
    named = itertools.chain(module.named_parameters(), buffers)
    shared = [tensor for name, tensor in named if name not in params_and_buffers_to_ignore]
    broadcast_all(shared, src, process_group)
