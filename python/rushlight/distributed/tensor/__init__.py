"""Sharded tensors, of which Rushlight has only the placements."""

from typing import TYPE_CHECKING

from rushlight import _missing
from rushlight.distributed.tensor.placement_types import Partial as Partial
from rushlight.distributed.tensor.placement_types import Placement as Placement
from rushlight.distributed.tensor.placement_types import Replicate as Replicate
from rushlight.distributed.tensor.placement_types import Shard as Shard

if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
