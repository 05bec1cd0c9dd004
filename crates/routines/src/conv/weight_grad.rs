//! The gradient of a convolution's weights: the staged rows of the input times the output's
//! gradient, summed over the patches.

use std::ops::Range;

use rushlight_ir::Result;

use super::geometry::{Geometry, Patches};
use super::stage::Stage;
use super::winograd::Winograd;
use crate::matmul::add_parts;
use crate::matrix::Matrix;
use crate::real::Real;
use crate::scratch::Scratch;
use crate::simd::{Kernels, Rows, Sweep};
use crate::tasks::{self, SCALAR_COST, chunks, even_size, part};

/// The most staged rows at once.
const STAGED_ROWS: usize = 288;
/// The patches are summed in parts until there are this many tasks. The number of threads has no
/// say, so that it cannot change the result.
const TASKS: usize = 16;

/// The three tensors are contiguous, and each given as one row.
pub fn weight_grad<T: Real>(
    kernels: &Kernels<T>,
    geometry: &Geometry,
    x: Matrix<T>,
    y: Matrix<T>,
    w: Matrix<T>,
) -> Result<()> {
    if let Some(winograd) = Winograd::new(kernels, geometry)
        && winograd.weight_grad(x, y, w, TASKS)?
    {
        return Ok(());
    }
    let Geometry { groups, in_channels, out_channels, .. } = *geometry;
    let (taps, plane) = (geometry.taps(), geometry.plane());
    let depth = in_channels * taps;
    // Tiles need the output's gradient transposed, which few rows or few channels do not repay.
    let dotted = 2 * out_channels <= kernels.lanes || (depth <= 32 && plane >= 32 * kernels.lanes);
    let patches = Patches::new(geometry, if dotted { 1024 } else { 256 }, plane < 64);
    let channel_block = even_size(in_channels, (STAGED_ROWS / taps).max(1), 1);
    let blocks = in_channels.div_ceil(channel_block);
    let patch_cost = (out_channels + 8) * (channel_block * taps + 8) * patches.most_pixels();
    let parts = TASKS.div_ceil(groups * blocks).min(patches.count() * patches.most_pixels() / 512);
    let parts = parts.clamp(1, patches.count());

    // Each part's sums are transposed: a row for each input channel and tap.
    let pitch = if dotted { out_channels } else { kernels.padded(out_channels) };
    let mut scratch = Scratch::new(parts * groups * depth * pitch)?;
    let all_sums = scratch.flat();
    let sums = |part: usize, group: usize, rows: Range<usize>| {
        all_sums.arrange(
            ((part * groups + group) * depth + rows.start) * pitch,
            [rows.len(), out_channels],
            [pitch, 1],
        )
    };
    tasks::share(
        parts * groups * blocks,
        patch_cost * patches.count().div_ceil(parts),
        &|items| {
            let pixels = patches.most_pixels();
            let lens = [out_channels * pixels, kernels.packed_len(pixels, kernels.panel)];
            Scratch::with_rows(lens, |[joined, packed]| {
                let mut stage = Stage::new(kernels, geometry, x, channel_block);
                for item in items {
                    let (index, group, first) = (
                        item / blocks / groups,
                        item / blocks % groups,
                        item % blocks * channel_block,
                    );
                    let channels = first..in_channels.min(first + channel_block);
                    let sums = sums(index, group, channels.start * taps..channels.end * taps);
                    let mut addend = None;
                    for patch in
                        part(patches.count(), parts, index, 1).map(|index| patches.get(index))
                    {
                        let gradient =
                            geometry.dense_output(y, group, &patch).unwrap_or_else(|| {
                                let joined = joined.reshape(out_channels, patch.pixels());
                                geometry.for_each_line(y, group, &patch, |line, pixels| {
                                    kernels.copy(joined.col_block(pixels), line)
                                });
                                joined
                            });
                        let staged = Rows::Listed(stage.load(&patch, group, channels.clone())?.0);
                        let addend = addend.replace(sums);
                        if !dotted {
                            for outs in chunks(0..out_channels, kernels.panel) {
                                let panel = kernels
                                    .pack(gradient.row_block(outs.clone()).transposed(), packed);
                                let sums = sums.col_block(outs);
                                kernels.multiply(
                                    sums,
                                    staged,
                                    panel,
                                    addend.and(Some(sums)),
                                    Sweep::Down,
                                );
                            }
                        } else if out_channels < 4 {
                            kernels.dots(
                                sums.transposed(),
                                Rows::Strided(gradient),
                                staged,
                                addend.map(Matrix::transposed),
                            );
                        } else {
                            kernels.dots(sums, staged, Rows::Strided(gradient), addend);
                        }
                    }
                }
                Ok(())
            })
        },
    )?;

    let runs = depth.div_ceil(32);
    tasks::share(groups * runs, 32 * out_channels * parts * SCALAR_COST / 4, &|items| {
        for item in items {
            let (group, rows) = (item / runs, part(depth, runs, item % runs, 1));
            add_parts(kernels, parts, &|part| sums(part, group, rows.clone()));
            let to = w.arrange(
                group * out_channels * depth + rows.start,
                [out_channels, rows.len()],
                [depth, 1],
            );
            kernels.copy(to, sums(0, group, rows).transposed());
        }
        Ok(())
    })
}
