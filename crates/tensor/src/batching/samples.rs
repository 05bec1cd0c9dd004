//! Where the samples of a batched tensor really are, and making room for more.

use rushlight_engine::{Level, Stack, Storage};

use super::levels_of;
use crate::body::Form;
use crate::prelude::*;
use crate::strides::{check_rank, checked_bytes};

/// A chain of stacks, followed to the storage that has the bytes.
pub(super) struct Samples {
    pub root: Storage,
    /// How many bytes apart the samples of each level are.
    pub steps: Vec<(Level, isize)>,
    /// The levels whose samples lie in memory that was not made for them: the inputs of `vmap`.
    pub borrowed: SmallVec<[Level; 2]>,
}

/// How many bytes lie between the lowest and the highest sample.
pub(super) fn reach<'a>(steps: impl IntoIterator<Item = &'a (Level, isize)>) -> usize {
    steps.into_iter().map(|(level, step)| level.size.saturating_sub(1) * step.unsigned_abs()).sum()
}

/// The byte at which the first sample starts, which is not the lowest if a step is negative.
pub(super) fn first_sample(steps: &[(Level, isize)]) -> usize {
    reach(steps.iter().filter(|(_, step)| *step < 0))
}

/// A distance between samples, counted in elements of `dtype`.
pub(super) fn in_elements(bytes: isize, dtype: DType) -> Result<isize> {
    ensure!(
        bytes % dtype.size() as isize == 0,
        Runtime,
        "vmap: samples that are {bytes} bytes apart cannot be seen as {dtype}; make the input \
         contiguous"
    );
    Ok(bytes / dtype.size() as isize)
}

impl Tensor {
    /// Whether this tensor stands for each sample of a `vmap`.
    #[doc(hidden)]
    #[inline]
    pub fn is_batched(&self) -> bool {
        Stack::any_exists() && self.pin().storage().stack().is_some()
    }

    /// The levels at which this tensor is batched, outermost first.
    #[doc(hidden)]
    pub fn batch_levels(&self) -> Vec<Level> {
        levels_of([self]).into_vec()
    }

    pub(super) fn samples(&self) -> Samples {
        let (mut root, mut steps, mut borrowed) = (self.storage(), Vec::new(), SmallVec::new());
        while let Some(stack) = root.stack() {
            steps.extend(&stack.steps);
            borrowed.extend(stack.steps.iter().filter(|_| !stack.is_own).map(|&(level, _)| level));
            root = stack.within.clone();
        }
        Samples { root, steps, borrowed }
    }

    /// An unbatched alias, with no history, that has a leading dimension for each of this tensor's
    /// levels. A check of values reads this, so that it covers every sample.
    #[doc(hidden)]
    pub fn all_samples(&self) -> Result<Tensor> {
        if self.is_batched() { self.spread(&levels_of([self])) } else { Ok(self.clone()) }
    }

    /// As [`Tensor::all_samples`], for `levels` in this order, which include the tensor's own. It is
    /// repeated along the others.
    pub(super) fn spread(&self, levels: &[Level]) -> Result<Tensor> {
        check_rank(levels.len() + self.rank())?;
        let (Samples { root, steps, .. }, dtype) = (self.samples(), self.dtype());
        let mut layout = self.layout().clone();
        layout.offset += in_elements(first_sample(&steps) as isize, dtype)? as usize;
        for (dim, level) in levels.iter().enumerate() {
            let step = steps.iter().find(|(own, _)| own == level).map_or(0, |&(_, step)| step);
            layout.shape.insert(dim, level.size);
            layout.strides.insert(dim, in_elements(step, dtype)?);
        }
        checked_bytes(&layout.shape, DType::Bool)?;
        Ok(Tensor::fresh(root, Form { layout, ..*self.form() }))
    }

    /// The storage whose known range of values covers every sample, and whether it holds nothing else.
    pub(crate) fn storage_of_all_samples(&self) -> (Storage, bool) {
        let Samples { root, borrowed, .. } = self.samples();
        (root, borrowed.is_empty())
    }

    /// Keeps `vmap` from making room for its samples in this tensor, as if it were older.
    #[doc(hidden)]
    #[inline]
    pub fn keep_unbatched(&self) {
        if Stack::any_exists() {
            self.pin().storage().set_epoch(0);
        }
    }

    /// Prepares this tensor to take a value for each sample of `levels`. The samples start as
    /// copies of the old value, unless that is about to be `replaced` whole.
    pub(super) fn make_room(&self, levels: &[Level], replaced: bool) -> Result<()> {
        let Samples { root, steps, .. } = self.samples();
        ensure!(
            steps.iter().all(|&(level, step)| step != 0 || level.size < 2) || self.numel() == 0,
            Runtime,
            "vmap: the samples of the written-to tensor share their memory; clone the input first"
        );
        let is_new = |level: &&Level| steps.iter().all(|(own, _)| own != *level);
        let added: SmallVec<[Level; 2]> = levels.iter().filter(is_new).copied().collect();
        let Some(newest) = added.iter().max() else { return Ok(()) };
        ensure!(
            root.epoch() >= newest.epoch && !root.is_exported(),
            Runtime,
            "vmap: an in-place operation cannot write a value for each sample into a tensor that \
             is not mapped over. Use the out-of-place operation, or make the tensor with \
             `new_zeros` or `zeros_like` of a mapped one. For batch norm, set \
             track_running_stats=False or use eval mode"
        );
        let real = self.dtype().real();
        let dtype = if root.bytes().is_multiple_of(real.size()) { real } else { DType::U8 };
        let mut shape: Shape = added.iter().map(|level| level.size).collect();
        shape.push(root.bytes() / dtype.size());
        let stack = Tensor::allocate(&shape, dtype, root.device())?;
        if root.was_written() && !(replaced && steps.is_empty()) {
            let layout = Layout::contiguous(&shape[added.len()..]);
            stack.write_copy(&Tensor::from_storage(root.clone(), layout, dtype)?)?;
        }
        let (within, width) = (stack.storage(), dtype.size() as isize);
        within.set_epoch(root.epoch());
        let steps = added.iter().zip(stack.strides()).map(|(&level, step)| (level, step * width));
        root.become_stack(Stack::new(within, steps.collect(), true))
    }
}
