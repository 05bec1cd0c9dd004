//! Entering and leaving a batch: a dimension becomes a level, and back. Both are views.

use rushlight_engine::{Level, Stack, Storage};

use super::samples::{Samples, first_sample, in_elements, reach};
use super::{Randomness, enter_level, exit_level, levels_of, open_levels};
use crate::body::Form;
use crate::prelude::*;
use crate::strides::{check_rank, checked_bytes};

/// Applies `function` to every sample at once. The samples lie along the first dimension of each
/// input, and of the result. Tensors that `function` captures are shared by all the samples.
///
/// ```
/// # use rushlight_tensor::{Tensor, batching::{Randomness, vmap}};
/// let rows = Tensor::from_slice(&[1.0f32, 2.0, 3.0, 4.0], [2, 2], Default::default())?;
/// let squares = vmap(|row| row[0].dot(&row[0]), &[rows], Randomness::Error)?;
/// assert_eq!(squares.to_vec::<f32>()?, [5.0, 25.0]);
/// # Ok::<(), rushlight_ir::Error>(())
/// ```
pub fn vmap(
    function: impl FnOnce(&[Tensor]) -> Result<Tensor>,
    inputs: &[Tensor],
    randomness: Randomness,
) -> Result<Tensor> {
    let Some(first) = inputs.first() else { bail!(Value, "vmap: needs at least one input") };
    let level = enter_level(first.size(0)?, randomness);
    let samples = inputs.iter().map(|input| input.batched(0, level)).collect::<Result<Vec<_>>>();
    let versions: Vec<u32> = inputs.iter().map(Tensor::version).collect();
    let result = samples.and_then(|samples| Ok((function(&samples)?, samples)));
    exit_level(level.epoch);
    let (output, samples) = result?;
    for ((input, own), version) in inputs.iter().zip(&samples).zip(versions) {
        if input.version() != version {
            input.follow_samples(own, 0, level)?;
        }
    }
    output.batched_result(0, level)
}

/// A storage that stands for each of the samples that lie `steps` apart in `within`.
fn one_sample(within: Storage, steps: Vec<(Level, isize)>) -> Storage {
    let bytes = within.bytes().saturating_sub(reach(&steps));
    Storage::standing_for(Stack::new(within, steps, false), bytes)
}

impl Tensor {
    /// A view of this tensor as samples of `level`, which lie along `dim`.
    #[doc(hidden)]
    pub fn batched(&self, dim: i64, level: Level) -> Result<Tensor> {
        let size = self.size(dim)?;
        ensure!(
            size == level.size,
            Value,
            "vmap: Expected all tensors to have the same size in the mapped dimension, got sizes \
             {} and {size}",
            level.size
        );
        ensure!(
            !levels_of([self]).contains(&level),
            Runtime,
            "vmap: the tensor is batched already"
        );
        let out = self.as_samples(wrap_dim("vmap", dim, self.rank())?, level);
        Derivative::of("BatchBackward0", [self])
            .crossing(level)
            .linear(&|t| t[0].batched(dim, level))
            .each(out, move |pass, _| {
                ensure!(
                    !open_levels().contains(&level),
                    Runtime,
                    "vmap: a backward pass inside vmap cannot reach the inputs outside it; use \
                     torch.func.grad or torch.func.vjp"
                );
                pass.grad().unbatched(dim, level)
            })
    }

    /// [`Tensor::batched`], without a derivative.
    pub(crate) fn as_samples(&self, dim: usize, level: Level) -> Tensor {
        let (mut layout, width) = (self.layout().clone(), self.dtype().size());
        layout.shape.remove(dim);
        let stride = layout.strides.remove(dim);
        let is_moving = level.size > 1 && self.numel() > 0;
        let steps = vec![(level, if is_moving { stride * width as isize } else { 0 })];
        layout.offset -= first_sample(&steps) / width;
        self.sharing_version(one_sample(self.storage(), steps), Form { layout, ..*self.form() })
    }

    /// A view with the samples of `level` along a new dimension `dim`.
    #[doc(hidden)]
    pub fn unbatched(&self, dim: i64, level: Level) -> Result<Tensor> {
        check_rank(self.rank() + 1)?;
        let axis = wrap_dim("vmap", dim, self.rank() + 1)?;
        let mut layout = self.layout().clone();
        layout.shape.insert(axis, level.size);
        checked_bytes(&layout.shape, DType::Bool)?;
        let Samples { root, mut steps, .. } = self.samples();
        let Some(place) = steps.iter().position(|(own, _)| *own == level) else {
            return self.unsqueeze(dim)?.expand(&layout.shape);
        };
        let own = steps.remove(place);
        layout.strides.insert(axis, in_elements(own.1, self.dtype())?);
        layout.offset += first_sample(&[own]) / self.dtype().size();
        let storage = if steps.is_empty() { root } else { one_sample(root, steps) };
        Derivative::of("UnbatchBackward0", [self])
            .crossing(level)
            .linear(&|t| t[0].unbatched(dim, level))
            .each(self.sharing_version(storage, Form { layout, ..*self.form() }), move |pass, _| {
                pass.grad().batched(dim, level)
            })
    }

    /// [`Tensor::unbatched`], for what a mapped function returned.
    #[doc(hidden)]
    pub fn batched_result(&self, dim: i64, level: Level) -> Result<Tensor> {
        let out = self.unbatched(dim, level)?;
        if out.is_tracked() && self.samples().borrowed.contains(&level) {
            out.mark_alias_of_input();
        }
        Ok(out)
    }

    /// Takes over the history of the writes to `samples`, which [`Tensor::batched`] made of this.
    #[doc(hidden)]
    pub fn follow_samples(&self, samples: &Tensor, dim: i64, level: Level) -> Result<()> {
        let is_recorded = samples.grad_fn().is_some_and(|node| node.name() != "BatchBackward0");
        if !is_recorded && (samples.requires_grad() || !samples.is_tracked()) {
            return Ok(());
        }
        let written = samples.unbatched(dim, level)?;
        ensure!(
            written.shape() == self.shape(),
            Runtime,
            "vmap: the shape of an input that takes part in autograd was changed in place"
        );
        self.check_mutable("vmap")?;
        self.check_recordable("vmap")?;
        self.adopt_history(&written)
    }
}
