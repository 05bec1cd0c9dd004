//! Routines on batched operands. Each is still one launch.

use rushlight_engine::Level;
use rushlight_ir::{ConvPass, Routine};

use super::{Levels, levels_of};
use crate::prelude::*;
use crate::strides::view_strides;

/// Where a routine takes the samples.
enum Placement {
    /// As one more leading dimension of every operand.
    Leading,
    /// Merged with the first dimension of every operand.
    Merged,
}

/// [`run_routine`], where an operand is batched.
#[cold]
pub(crate) fn run_on_all_samples(
    routine: Routine,
    inputs: &[&Tensor],
    outputs: &[&Tensor],
) -> Result<()> {
    let levels = levels_of(inputs.iter().chain(outputs).copied());
    outputs.iter().try_for_each(|output| output.make_room(&levels, false))?;
    if levels.iter().any(|level| level.size == 0) {
        return Ok(());
    }
    let placement = match routine {
        Routine::Matmul(_) => return untracked(|| multiply(routine, inputs, outputs[0], &levels)),
        Routine::Conv { pass, window, groups, precision } => {
            let with_groups =
                |times| Routine::Conv { pass, window, groups: groups * times, precision };
            return untracked(|| convolve(pass, &with_groups, inputs, outputs[0], &levels));
        }
        Routine::Scatter(_) => return untracked(|| scatter(routine, inputs, outputs[0], &levels)),
        Routine::Sparse(_) => bail!(NotImplemented, "vmap: samples must share sparse indices"),
        Routine::Fft(_) | Routine::Scan(_) | Routine::Sort { .. } => Placement::Leading,
        Routine::SemiringMatmul(_)
        | Routine::IntMatmul
        | Routine::ScaledMatmul { .. }
        | Routine::SemiStructuredMatmul { .. } => Placement::Leading,
        Routine::MaxPool(_)
        | Routine::MaxPoolGrad(_)
        | Routine::Linalg(_)
        | Routine::Attention(_)
        | Routine::AttentionGrad(_) => Placement::Merged,
    };
    let merged = levels.len() + usize::from(matches!(placement, Placement::Merged));
    let arrange = |tensors: &[&Tensor]| -> Result<Vec<Arranged>> {
        let arrange = |tensor: &&Tensor| {
            Ok(Arranged::merging(tensor.spread(&levels)?, 0..merged, tensor.is_contiguous()))
        };
        tensors.iter().map(arrange).collect()
    };
    untracked(|| run_arranged(routine, &arrange(inputs)?, &arrange(outputs)?))
}

/// The samples of an operand, and the shape in which the routine is to see them.
struct Arranged {
    samples: Tensor,
    shape: Shape,
    must_be_contiguous: bool,
}

impl Arranged {
    fn merging(samples: Tensor, dims: std::ops::Range<usize>, must_be_contiguous: bool) -> Self {
        let mut shape = Shape::from_slice(samples.shape());
        let size = shape.drain(dims.clone()).product();
        shape.insert(dims.start, size);
        Self { samples, shape, must_be_contiguous }
    }

    /// The operand in the samples' own memory, if their strides allow that.
    fn in_place(&self) -> Option<Tensor> {
        let Self { samples, shape, must_be_contiguous } = self;
        let strides = view_strides(samples.layout(), shape)?;
        let layout = Layout::new(shape, &strides, samples.storage_offset());
        (!must_be_contiguous || layout.is_contiguous()).then(|| samples.with_layout(layout))
    }

    /// The operand in new memory, and that memory in the shape of the samples.
    fn stand_in(&self) -> Result<(Tensor, Tensor)> {
        let operand = Tensor::allocate(&self.shape, self.samples.dtype(), self.samples.device())?;
        let unmerged = operand.with_layout(Layout::contiguous(self.samples.shape()));
        Ok((operand, unmerged))
    }
}

/// Runs a routine, through copies of the operands whose strides do not suit it.
fn run_arranged(routine: Routine, inputs: &[Arranged], outputs: &[Arranged]) -> Result<()> {
    let (mut operands, mut copies_back) = (Vec::new(), Vec::new());
    for (place, operand) in inputs.iter().chain(outputs).enumerate() {
        if let Some(view) = operand.in_place() {
            operands.push(view);
            continue;
        }
        let (stand_in, unmerged) = operand.stand_in()?;
        operands.push(stand_in);
        if place < inputs.len() {
            unmerged.write_copy(&operand.samples)?;
        } else {
            copies_back.push((&operand.samples, unmerged));
        }
    }
    let operands: Vec<&Tensor> = operands.iter().collect();
    run_routine(routine, &operands[..inputs.len()], &operands[inputs.len()..])?;
    copies_back.iter().try_for_each(|(samples, result)| samples.write_copy(result))
}

/// Samples that share the right matrix become more rows of the left one.
fn multiply(routine: Routine, inputs: &[&Tensor], out: &Tensor, levels: &[Level]) -> Result<()> {
    let (a, b, addend) = (inputs[0], inputs[1], inputs.get(2));
    if matches!(out.shape(), [_, 1]) && !a.is_batched() && b.is_batched() {
        // One matrix times many vectors is their rows times its transpose.
        let swapped: Vec<_> = [b, a].iter().chain(addend).map(|x| x.t()).collect::<Result<_>>()?;
        return multiply(routine, &swapped.iter().collect::<Vec<_>>(), &out.t()?, levels);
    }
    let of_b = levels_of([b]);
    let shared = levels.iter().rev().take_while(|level| out.rank() == 2 && !of_b.contains(level));
    let apart = levels.len() - shared.count();
    let by_rows = |tensor: &Tensor, is_output| -> Result<Arranged> {
        Ok(Arranged::merging(tensor.spread(levels)?, apart..levels.len() + 1, is_output))
    };
    let mut inputs = vec![by_rows(a, false)?];
    inputs.push(Arranged::merging(b.spread(&levels[..apart])?, 0..1, false));
    inputs.extend(addend.map(|addend| by_rows(addend, false)).transpose()?);
    run_arranged(routine, &inputs, &[by_rows(out, true)?])
}

/// Samples that share the weight become more images, and the others more groups of channels.
fn convolve(
    pass: ConvPass,
    with_groups: &dyn Fn(usize) -> Routine,
    inputs: &[&Tensor],
    out: &Tensor,
    levels: &[Level],
) -> Result<()> {
    let grouped = levels_of([if pass == ConvPass::WeightGrad { out } else { inputs[1] }]);
    let mut order: Levels = levels.iter().filter(|at| !grouped.contains(at)).copied().collect();
    let shared = order.len();
    order.extend_from_slice(&grouped);
    let images = |tensor: &Tensor| -> Result<Arranged> {
        let samples = tensor.spread(&order)?.movedim([order.len() as i64], [shared as i64])?;
        let mut arranged = Arranged::merging(samples, shared + 1..order.len() + 2, true);
        let count = arranged.shape.drain(..=shared).product();
        arranged.shape.insert(0, count);
        Ok(arranged)
    };
    let weights = |tensor: &Tensor| -> Result<Arranged> {
        Ok(Arranged::merging(tensor.spread(&grouped)?, 0..grouped.len() + 1, true))
    };
    let (second, out) = match pass {
        ConvPass::WeightGrad => (images(inputs[1])?, weights(out)?),
        ConvPass::Forward | ConvPass::InputGrad => (weights(inputs[1])?, images(out)?),
    };
    let routine = with_groups(grouped.iter().map(|level| level.size).product());
    run_arranged(routine, &[images(inputs[0])?, second], &[out])
}

/// The target is read too, and its shifts count in its own memory, so it takes no stand-in.
fn scatter(routine: Routine, inputs: &[&Tensor], target: &Tensor, levels: &[Level]) -> Result<()> {
    let (mut source, target) = (inputs[0].spread(levels)?, target.spread(levels)?);
    if source.shares_storage(&target) {
        source = source.copy()?;
    }
    run_routine(routine, &[&source, &inputs[1].spread(levels)?], &[&target])
}
