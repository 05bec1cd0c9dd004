//! Cuts a product that has tiles of its own arithmetic, for the threads and for the caches.

use rushlight_ir::Result;

use crate::matrix::Matrix;
use crate::operand::Operand;
use crate::real::Real;
use crate::scratch::Scratch;
use crate::simd::{Kernels, STRIP_DEPTH, Strip, TILE_ROWS, Tiler};
use crate::tasks::{self, chunks, even_size, part};

/// The vectors in a row of the right operand's packed block, which stays in the second-level cache.
const BLOCK_VECTORS: usize = 32;

pub fn multiply<T: Real>(
    kernels: &Kernels<T>,
    tiler: Tiler<T>,
    [left, right]: [Operand<T>; 2],
    out: Operand<T>,
) -> Result<()> {
    let (batch, [rows, cols], depth) =
        (out.matrix_count(), out.matrix(0).shape(), left.matrix(0).cols());
    let cost = (rows + 2 * TILE_ROWS).saturating_mul(cols + tiler.width).saturating_mul(depth + 16);
    // Columns are shared out first, since each block of rows packs the right operand again.
    let wanted = tasks::count_for(cost.saturating_mul(batch), 2).div_ceil(batch);
    let across = wanted.min(cols.div_ceil(2 * tiler.width));
    let down = wanted.div_ceil(across);
    let blocks = down * across;
    tasks::share(batch * blocks, cost.div_ceil(blocks), &|items| {
        items.into_iter().try_for_each(|item| {
            let (index, rows) =
                (item / blocks, part(rows, down, item % blocks / across, TILE_ROWS));
            let cols = part(cols, across, item % across, tiler.width);
            if rows.is_empty() || cols.is_empty() {
                return Ok(());
            }
            let out = out.matrix(index).block(rows.clone(), cols.clone());
            let factors = [left.matrix(index).row_block(rows), right.matrix(index).col_block(cols)];
            multiply_block(kernels, tiler, factors, out)
        })
    })
}

fn multiply_block<T: Real>(
    kernels: &Kernels<T>,
    tiler: Tiler<T>,
    [left, right]: [Matrix<T>; 2],
    out: Matrix<T>,
) -> Result<()> {
    let Tiler { width, prepare, multiply } = tiler;
    let block = even_size(out.cols(), BLOCK_VECTORS * kernels.lanes.max(4), width);
    let mut panels = Scratch::new(block.next_multiple_of(width) * STRIP_DEPTH.min(left.cols()))?;
    let mut strip = Scratch::new(TILE_ROWS * STRIP_DEPTH)?;
    for cols in chunks(0..out.cols(), block) {
        for terms in chunks(0..left.cols(), STRIP_DEPTH) {
            let (depth, mut packed) = (terms.len(), 0);
            for panel in chunks(cols.clone(), width) {
                let room = panels.flat().arrange(packed, [depth, width], [width, 1]);
                kernels.copy_padded(room, right.block(terms.clone(), panel));
                packed += depth * width;
            }
            let panels = &mut panels.as_slice()[..packed];
            let oddities = prepare(panels);
            for rows in chunks(0..out.rows(), TILE_ROWS) {
                let room = strip.flat().arrange(0, [rows.len(), depth], [STRIP_DEPTH, 1]);
                kernels.copy(room, left.block(rows.clone(), terms.clone()));
                let (out, continues) = (out.block(rows, cols.clone()), terms.start > 0);
                multiply(&Strip {
                    out,
                    continues,
                    depth,
                    left: strip.as_slice(),
                    panels,
                    oddities,
                });
            }
        }
    }
    Ok(())
}
