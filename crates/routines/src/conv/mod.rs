//! Convolution and its two gradients, as matrix products over patches of the image.

mod correlate;
mod geometry;
mod stage;
mod weight_grad;
mod winograd;

use rushlight_ir::{ConvPass, Result, Window};

use crate::matrix::Matrix;
use crate::operand::Operand;
use crate::real::Real;
use crate::scratch::Scratch;
use crate::simd::Kernels;
use crate::tasks::{self, SCALAR_COST};
use correlate::correlate;
use geometry::{Axis, Geometry};

pub fn conv<T: Real>(
    kernels: &Kernels<T>,
    (pass, window, groups): (ConvPass, &Window, usize),
    inputs: &[Operand<T>],
    out: Operand<T>,
) -> Result<()> {
    let (x, w, y) = match pass {
        ConvPass::Forward => (inputs[0], inputs[1], out),
        ConvPass::InputGrad => (out, inputs[1], inputs[0]),
        ConvPass::WeightGrad => (inputs[1], out, inputs[0]),
    };
    let forward = Geometry {
        images: x.shape()[0],
        groups,
        in_channels: x.shape()[1] / groups,
        out_channels: y.shape()[1] / groups,
        axes: [0, 1, 2]
            .map(|axis| Axis::forward(window, axis, x.shape()[axis + 2], y.shape()[axis + 2])),
    };
    let (x, w, y) = (x.flat(), w.flat(), y.flat());
    match pass {
        ConvPass::Forward => correlate(kernels, &forward, x, w, y),
        ConvPass::InputGrad => input_grad(kernels, &forward, y, w, x),
        ConvPass::WeightGrad => weight_grad::weight_grad(kernels, &forward, x, y, w),
    }
}

/// The elements of `x` whose coordinates agree modulo the strides are reached by the same taps.
/// Each such phase is a correlation of `y`, with a stride of 1, by those taps in reverse.
fn input_grad<T: Real>(
    kernels: &Kernels<T>,
    forward: &Geometry,
    y: Matrix<T>,
    w: Matrix<T>,
    x: Matrix<T>,
) -> Result<()> {
    let [depths, heights, widths] = forward.axes.each_ref().map(Axis::phases);
    if [&depths, &heights, &widths].into_iter().flatten().any(|(_, taps)| taps.is_empty()) {
        x.fill(T::ZERO);
    }
    let [_, tall, wide] = forward.axes.each_ref().map(|axis| axis.taps.len());
    let mut taps = Vec::new();
    for depth in &depths {
        for (height, width) in
            heights.iter().flat_map(|height| widths.iter().map(move |width| (height, width)))
        {
            taps.clear();
            for (d, h) in depth.1.iter().flat_map(|d| height.1.iter().map(move |h| (d, h))) {
                taps.extend(width.1.iter().map(|w| (d * tall + h) * wide + w));
            }
            if taps.is_empty() {
                continue;
            }
            let backward = Geometry {
                in_channels: forward.out_channels,
                out_channels: forward.in_channels,
                axes: [depth.0.clone(), height.0.clone(), width.0.clone()],
                ..*forward
            };
            let mut reversed = Scratch::new(w.cols() / forward.taps() * taps.len())?;
            let reversed = reversed.flat();
            swap_channels(forward, &taps, w, reversed)?;
            correlate(kernels, &backward, y, reversed, x)?;
        }
    }
    Ok(())
}

/// Copies the chosen taps of weights `[group, out, in, tap]` into `[group, in, out, chosen tap]`.
fn swap_channels<T: Real>(
    forward: &Geometry,
    chosen: &[usize],
    from: Matrix<T>,
    to: Matrix<T>,
) -> Result<()> {
    let (ins, outs, taps) = (forward.in_channels, forward.out_channels, forward.taps());
    tasks::share(forward.groups * ins, outs * chosen.len() * SCALAR_COST, &|rows| {
        for row in rows {
            let first = (row / ins * outs * ins + row % ins) * taps;
            let from = from.arrange(first, [outs, taps], [ins * taps, 1]);
            let to = to.arrange(row * outs * chosen.len(), [outs, chosen.len()], [chosen.len(), 1]);
            for out in 0..outs {
                chosen
                    .iter()
                    .enumerate()
                    .for_each(|(at, &tap)| to.set(out, at, from.get(out, tap)));
            }
        }
        Ok(())
    })
}
