//! Connectionist temporal classification: the forward recursion, which autograd differentiates.

use super::loss::Reduction;
use crate::prelude::*;

const OP: &str = "ctc_loss";
/// Stands for the logarithm of zero, whose own gradient would be NaN.
const IMPOSSIBLE: f64 = -1e30;

/// The settings of [`Tensor::ctc_loss`].
#[derive(Clone, Copy, Debug)]
pub struct CtcOptions<'a> {
    /// How many frames of each sample count.
    pub input_lengths: &'a [i64],
    pub target_lengths: &'a [i64],
    pub blank: i64,
    /// `Mean` first divides each loss by its target's length.
    pub reduction: Reduction,
    /// Whether a target that cannot be aligned costs zero instead of infinity.
    pub zero_infinity: bool,
}

fn column(values: &[i64], device: Device) -> Result<Tensor> {
    Tensor::from_slice(values, [values.len(), 1], device)
}

/// `[batch, 2 * longest + 1]`: each target with blanks around its labels, and padded with them.
fn with_blanks(targets: &Tensor, lengths: &[i64], blank: i64) -> Result<Tensor> {
    let (longest, total) = (
        lengths.iter().copied().max().unwrap_or(0),
        lengths.iter().fold(0i64, |sum, &n| sum.saturating_add(n)),
    );
    let row = match *targets.shape() {
        [count] if count as i64 == total => None,
        [rows, width] if rows == lengths.len() && width as i64 >= longest => Some(width as i64),
        ref shape => bail!(
            Runtime,
            "{OP}: targets of shape {} do not hold lengths {}",
            ShapeText(shape),
            ShapeText(lengths)
        ),
    };
    // Place 0 of the padded labels is the blank.
    let (mut places, mut start) = (Vec::new(), 1);
    for &length in lengths {
        places.extend(
            (0..=2 * longest).map(|s| if s % 2 == 1 && s / 2 < length { start + s / 2 } else { 0 }),
        );
        start += row.unwrap_or(length);
    }
    let places =
        Tensor::from_slice(&places, [lengths.len(), 2 * longest as usize + 1], targets.device())?;
    targets.to_dtype(DType::I64)?.flatten(0, -1)?.pad_constant(&[1, 0], blank)?.take(&places)
}

impl Tensor {
    /// Minus the log-probability of all alignments of `targets`, padded or end to end, with these
    /// log-probabilities `[time, batch, classes]`.
    pub fn ctc_loss(&self, targets: &Tensor, options: CtcOptions<'_>) -> Result<Tensor> {
        let CtcOptions { input_lengths, target_lengths, blank, reduction, zero_infinity } = options;
        if self.rank() == 2 {
            let losses =
                self.unsqueeze(1)?.ctc_loss(&targets.reshape([1, targets.numel()])?, options)?;
            return losses.reshape(&[] as &[i64]);
        }
        self.check_float(OP)?;
        let &[time, batch, classes] = self.shape() else {
            bail!(
                Runtime,
                "{OP}: expected (time, batch, classes), but got shape {}",
                ShapeText(self.shape())
            )
        };
        ensure!(
            (0..classes as i64).contains(&blank),
            Runtime,
            "{OP}: blank {blank} is not among {classes} classes"
        );
        ensure!(
            targets.dtype().is_integer(),
            Runtime,
            "{OP}: targets must be integers, not {}",
            targets.dtype()
        );
        for (name, lengths, most) in
            [("input", input_lengths, time), ("target", target_lengths, targets.numel())]
        {
            let fits =
                lengths.len() == batch && lengths.iter().all(|n| (0..=most as i64).contains(n));
            ensure!(
                fits,
                Runtime,
                "{OP}: expected {batch} {name}_lengths from 0 to {most}, but got {}",
                ShapeText(lengths)
            );
        }

        let (log_p, device) = (self.widened()?, self.device());
        let labels = with_blanks(targets, target_lengths, blank)?.to_device(device)?;
        let states = labels.shape()[1];
        let emissions =
            log_p.gather(2, &labels.expand([time, batch, states])?)?.clamp_min(IMPOSSIBLE)?;
        let earlier = |x: &Tensor, by: i64, fill: Scalar| {
            x.pad_constant(&[by, 0], fill)?.narrow(1, 0, states as i64)
        };
        let may_skip = labels.ne(&earlier(&labels, 2, blank.into())?)?;
        let frames = Tensor::arange_to(time, device)?
            .view([time, 1, 1])?
            .lt(&column(input_lengths, device)?)?;
        let state = Tensor::arange_to(states, device)?;
        let start = state.eq(0)?.choose(0.0, IMPOSSIBLE)?.to_dtype(log_p.dtype())?;
        let mut alpha = start.expand([batch, states])?;
        for (emission, counts) in emissions.unbind(0)?.iter().zip(frames.unbind(0)?) {
            let skipped = may_skip.choose(&earlier(&alpha, 2, IMPOSSIBLE.into())?, IMPOSSIBLE)?;
            let reached =
                alpha.logaddexp(&earlier(&alpha, 1, IMPOSSIBLE.into())?)?.logaddexp(&skipped)?;
            alpha = counts.choose(&reached.add(emission)?, &alpha)?;
        }
        let lengths = column(target_lengths, device)?;
        let is_final = state.add(1)?.div_trunc(2)?.eq(&lengths)?;
        let losses = is_final.choose(&alpha, IMPOSSIBLE)?.logsumexp(1, false)?.neg()?;

        // PyTorch's gradient is that of the logits: it has the probabilities added.
        let mass = frames.choose(&log_p.exp()?, 0)?.sum([0, 2], false)?;
        let losses = losses.add(&mass.sub(&mass.detach())?)?;
        let failure = if zero_infinity { 0.0 } else { f64::INFINITY };
        let mut losses = losses.masked_fill(&losses.gt(-IMPOSSIBLE / 2.0)?, failure)?;
        if reduction == Reduction::Mean {
            losses = losses.div(&lengths.squeeze(1)?.clamp_min(1)?)?;
        }
        reduction.apply(losses, self.dtype())
    }
}
