"""Layers that normalise each channel over the batch, and keep running statistics."""

from typing import Any, ClassVar

import rushlight as rl
from rushlight import Tensor
from rushlight.nn import functional as F
from rushlight.nn.modules.module import Module
from rushlight.nn.modules.normalization import _Affine

__all__ = ["BatchNorm1d", "BatchNorm2d", "BatchNorm3d", "SyncBatchNorm"]


class _NormBase(_Affine):
    _version = 2
    _ranks: ClassVar[tuple[int, ...]]

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: Any = None,
        dtype: Any = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.num_features, self.eps, self.momentum = num_features, eps, momentum
        self.affine, self.track_running_stats = affine, track_running_stats
        statistics = (
            ("running_mean", (num_features,), dtype),
            ("running_var", (num_features,), dtype),
            ("num_batches_tracked", (), rl.int64),
        )
        for name, shape, kind in statistics:
            self.register_buffer(
                name, rl.empty(shape, device=device, dtype=kind) if track_running_stats else None
            )
        self._add_affine(num_features, device, dtype, weight=affine, bias=affine and bias)

    def reset_running_stats(self) -> None:
        if self.track_running_stats:
            self.running_mean.zero_()
            self.running_var.fill_(1)
            self.num_batches_tracked.zero_()

    def reset_parameters(self) -> None:
        self.reset_running_stats()
        super().reset_parameters()

    def _check_input_dim(self, input: Tensor) -> None:
        if input.dim() not in self._ranks:
            expected = " or ".join(f"{rank}D" for rank in self._ranks)
            raise ValueError(f"expected {expected} input (got {input.dim()}D input)")

    def _load_from_state_dict(
        self,
        state_dict: dict[str, Any],
        prefix: str,
        local_metadata: dict[str, Any],
        *args: Any,
        **kwargs: Any,
    ) -> None:
        # Checkpoints from before the batch count existed lack it.
        if local_metadata.get("version", 1) < 2 and self.track_running_stats:
            state_dict.setdefault(prefix + "num_batches_tracked", self.num_batches_tracked)
        super()._load_from_state_dict(state_dict, prefix, local_metadata, *args, **kwargs)

    def extra_repr(self) -> str:
        return (
            f"{self.num_features}, eps={self.eps}, momentum={self.momentum}, affine={self.affine}, "
            f"bias={self.bias is not None}, track_running_stats={self.track_running_stats}"
        )


class _BatchNorm(_NormBase):
    def forward(self, input: Tensor) -> Tensor:
        self._check_input_dim(input)
        mean, var, momentum = self.running_mean, self.running_var, self.momentum
        if self.training and not self.track_running_stats:
            mean = var = None
        elif self.training and (count := self.num_batches_tracked) is not None:
            count.add_(1)
            if momentum is None:  # A plain average of all the batches.
                momentum = 1 / float(count)
        return self._normalize(input, mean, var, momentum or 0.0)

    def _normalize(self, input: Tensor, mean: Any, var: Any, momentum: float) -> Tensor:
        use_batch = self.training or mean is None
        return F.batch_norm(input, mean, var, self.weight, self.bias, use_batch, momentum, self.eps)


class BatchNorm1d(_BatchNorm):
    """Batch normalisation of `[batch, channels]` or `[batch, channels, length]`."""

    _ranks = (2, 3)


class BatchNorm2d(_BatchNorm):
    """Batch normalisation of images."""

    _ranks = (4,)


class BatchNorm3d(_BatchNorm):
    """Batch normalisation of volumes."""

    _ranks = (5,)


class SyncBatchNorm(_BatchNorm):
    """Batch normalisation that, in training, takes the batches of all processes as one."""

    _ranks = (2, 3, 4, 5)

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        process_group: Any = None,
        device: Any = None,
        dtype: Any = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(
            num_features, eps, momentum, affine, track_running_stats, device, dtype, bias=bias
        )
        self.process_group = process_group

    def _normalize(self, input: Tensor, mean: Any, var: Any, momentum: float) -> Tensor:
        from rushlight import distributed

        group = self.process_group
        if not (self.training and distributed.is_initialized()):
            return super()._normalize(input, mean, var, momentum)
        from rushlight.distributed.nn import all_gather

        wide = input.to(rl.promote_types(input.dtype, rl.float32))
        dims, count = [0, *range(2, input.dim())], input.numel() // input.size(1)
        shape = [-1] + [1] * (input.dim() - 2)
        own_mean = wide.sum(dims) / max(count, 1)
        own_spread = (wide - own_mean.view(shape)).square().sum(dims)
        own = rl.stack([rl.full_like(own_mean, count), own_mean, own_spread])
        counts, means, spreads = rl.stack(all_gather(own, group), 1)
        total = counts.sum(0)
        centre = (counts * means).sum(0) / total
        spread = (spreads + counts * (means - centre).square()).sum(0)
        if mean is not None:
            with rl.no_grad():
                mean.lerp_(centre.to(mean.dtype), momentum)
                var.lerp_((spread / (total - 1)).to(var.dtype), momentum)
        output = (wide - centre.view(shape)) * (spread / total + self.eps).rsqrt().view(shape)
        output = output if self.weight is None else output * self.weight.view(shape)
        return (output if self.bias is None else output + self.bias.view(shape)).to(input.dtype)

    @classmethod
    def convert_sync_batchnorm(cls, module: Module, process_group: Any = None) -> Module:
        """Replace each batch normalisation in `module` by one of these, with the same tensors."""
        if isinstance(module, _BatchNorm):
            twin = cls(module.num_features, process_group=process_group)
            twin.__dict__.update(module.__dict__)
            return twin
        for name, child in module.named_children():
            module.add_module(name, cls.convert_sync_batchnorm(child, process_group))
        return module
