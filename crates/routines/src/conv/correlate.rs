//! A correlation: each patch of the output is the weights times the staged rows of the input.

use rushlight_ir::Result;

use super::geometry::{Geometry, Patches};
use super::stage::Stage;
use super::winograd::Winograd;
use crate::matrix::Matrix;
use crate::real::Real;
use crate::scratch::Scratch;
use crate::simd::{Kernels, Rows, Sweep, TILE_ROWS};
use crate::tasks::{self, chunks, even_size, part};

/// The most terms in one product, so that a panel of staged rows fits the first-level cache.
const DEPTH: usize = 288;
const FIRST_LEVEL_BYTES: usize = 24 << 10;

/// The three tensors are contiguous, and each given as one row.
pub fn correlate<T: Real>(
    kernels: &Kernels<T>,
    geometry: &Geometry,
    input: Matrix<T>,
    weights: Matrix<T>,
    output: Matrix<T>,
) -> Result<()> {
    if let Some(winograd) = Winograd::new(kernels, geometry)
        && winograd.correlate(input, weights, output)?
    {
        return Ok(());
    }
    let Geometry { groups, in_channels, out_channels, .. } = *geometry;
    let (taps, plane) = (geometry.taps(), geometry.plane());
    let depth = in_channels * taps;
    let weights = weights.reshape(groups * out_channels, depth);
    let channel_block = even_size(in_channels, (DEPTH / taps).max(1), 1);
    // A small image fills its tiles badly, and gives large weights too little use.
    let join_images = plane < 16
        || (plane < 4 * kernels.panel && !plane.is_multiple_of(kernels.panel) && depth >= 64)
        || depth * out_channels > 1 << 16;
    let patches = Patches::new(geometry, if depth <= 64 { 1024 } else { 256 }, join_images);

    let cost = (out_channels + 8) * (depth + 8) * patches.most_pixels();
    let units = patches.count() * groups;
    let threads = tasks::count_for(cost.saturating_mul(units), 1);
    let parts =
        if units < 4 * threads { threads.min(out_channels.div_ceil(4 * TILE_ROWS)) } else { 1 };
    tasks::share(units * parts, cost / parts, &|items| {
        let mut scratch = Scratch::new(out_channels * kernels.padded(patches.most_pixels()))?;
        let mut stage = Stage::new(kernels, geometry, input, channel_block);
        for item in items {
            let (patch, group) = (patches.get(item / parts / groups), item / parts % groups);
            let outs = part(out_channels, parts, item % parts, TILE_ROWS);
            let weights = weights
                .row_block(group * out_channels + outs.start..group * out_channels + outs.end);
            let dense = geometry.dense_output(output, group, &patch);
            let sums = dense.unwrap_or_else(|| {
                scratch.flat().arrange(
                    0,
                    [out_channels, patch.pixels()],
                    [kernels.padded(patch.pixels()), 1],
                )
            });
            let sums = sums.row_block(outs.clone());
            for channels in chunks(0..in_channels, channel_block) {
                let weights =
                    Rows::Strided(weights.col_block(channels.start * taps..channels.end * taps));
                let addend = (channels.start > 0).then_some(sums);
                let (staged, bytes) = stage.load(&patch, group, channels)?;
                let sweep = if bytes <= FIRST_LEVEL_BYTES || outs.len() <= TILE_ROWS {
                    Sweep::Across
                } else {
                    Sweep::Down
                };
                kernels.multiply(sums, weights, kernels.listed(staged), addend, sweep);
            }
            if dense.is_none() {
                geometry.for_each_line(output, group, &patch, |line, pixels| {
                    kernels.copy(line.row_block(outs.clone()), sums.col_block(pixels));
                });
            }
        }
        Ok(())
    })
}
