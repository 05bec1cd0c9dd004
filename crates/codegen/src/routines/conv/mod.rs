//! Convolution and its gradients, as matrix products that gather their operands on the fly, or
//! directly where groups have too few channels for that.

mod direct;
mod gathered;
mod geometry;
mod weight_grad;

use rushlight_ir::{ConvPass, Window};

use self::geometry::Geometry;
use super::operand::Operand;
use super::partial_sums::Output;
use super::pieces::Cuts;
use super::plan::Plan;

/// With no more result channels to a group than this, a tile would be mostly empty.
const FEW_CHANNELS: usize = 4;

/// A thread sums alone if that is soon done, or if there are points enough to fill a GPU.
const SHORT_SUM: usize = 128;
const MANY_POINTS: usize = 1 << 15;

/// Images become `[image, group, channel, point]`, and weights `[group, c_out, c_in, tap]`.
pub(super) fn lower(
    plan: &mut Plan,
    operands: Vec<Operand>,
    pass: ConvPass,
    window: &Window,
    groups: usize,
) -> Option<()> {
    let [mut x, mut w, mut y] = match pass {
        ConvPass::Forward => [0, 1, 2],
        ConvPass::InputGrad => [2, 1, 0],
        ConvPass::WeightGrad => [1, 2, 0],
    }
    .map(|index| operands[index].clone());
    let real = plan.real(x.dtype)?;
    let extent = |image: &Operand| [2, 3, 4].map(|dim| image.size(dim));
    let geometry = Geometry::new(window, extent(&x), extent(&y), pass == ConvPass::InputGrad)?;
    for image in [&mut x, &mut y] {
        image.reshape(&[image.size(0), groups, image.size(1) / groups, image.count(2..5)]);
    }
    w.reshape(&[groups, w.size(0) / groups, w.size(1), w.count(2..5)]);
    let image = vec![Some(0), None, Some(0)];
    let group = vec![Some(1), Some(0), Some(1)];
    let (c_out, c_in) = (vec![None, Some(1), Some(2)], vec![Some(2), Some(2), None]);
    let cuts = Cuts { axes: vec![image, group, c_out, c_in], ordered: 0..0 };
    cuts.each(plan, &[x, w, y], &mut |plan, piece, starts| {
        let [x, mut w, y] = [0, 1, 2].map(|index| piece[index].clone());
        let output = |operand, summed: usize| Output { operand, accumulate: starts[summed] > 0 };
        let (source, out) = match pass {
            ConvPass::Forward => (x, output(y, 3)),
            ConvPass::InputGrad => {
                w.transpose(1, 2);
                (y, output(x, 2))
            }
            ConvPass::WeightGrad => {
                let narrow = w.count(1..3) <= FEW_CHANNELS;
                let lower = if narrow { direct::weight_grad } else { weight_grad::lower };
                return lower(plan, real, &geometry, &y, &x, &output(w, 0));
            }
        };
        let (terms, points) = (w.count(2..4), out.operand.count(0..2) * out.operand.size(3));
        let is_direct = w.size(1) <= FEW_CHANNELS
            && (terms <= SHORT_SUM || points >= MANY_POINTS)
            && plan.allows_loops(2 * terms);
        let lower = if is_direct { direct::convolve } else { gathered::lower };
        lower(plan, real, &geometry, &source, &w, &out)
    })
}
