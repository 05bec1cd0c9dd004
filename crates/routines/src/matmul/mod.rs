//! Batched matrix products: how they are shared among the threads.

mod method;

use rushlight_ir::Result;

use crate::matrix::Matrix;
use crate::operand::Operand;
use crate::real::Real;
use crate::scratch::Scratch;
use crate::simd::{Kernels, TILE_ROWS};
use crate::tasks::{self, part};
pub use method::{Method, Product};

/// Blocks are cut smaller than this only to give each thread one, since each packs its operands.
const ROOMY_SIDE: usize = 256;

pub fn matmul<T: Real>(kernels: &Kernels<T>, inputs: &[Operand<T>], out: Operand<T>) -> Result<()> {
    let product = |index| {
        let addend = inputs.get(2).map(|addend| addend.matrix(index));
        let (left, right) = (inputs[0].matrix(index), inputs[1].matrix(index));
        let product = Product { out: out.matrix(index), left, right, addend };
        // A single column would fill one lane of each vector.
        if right.cols() == 1 { product.transposed() } else { product }
    };
    let (batch, first) = (out.matrix_count(), product(0));
    let method = Method::choose(kernels, &first);
    match depth_parts(batch, &first) {
        1 => share(kernels, method, batch, &product),
        parts => {
            (0..batch).try_for_each(|index| split_depth(kernels, method, product(index), parts))
        }
    }
}

/// Into how many shorter sums to cut a long one that has few results. The shapes alone decide, so
/// that the result does not depend on the number of threads.
fn depth_parts<T: Real>(batch: usize, product: &Product<T>) -> usize {
    let ([rows, cols], depth) = (product.out.shape(), product.left.cols());
    let tall = batch < 8 && rows * cols <= 96 * 96 && depth >= 8 * rows.max(cols);
    let parts = (depth / 256).min(product.cost() / 250_000).min(64);
    if tall && parts > 1 { 1 << parts.ilog2() } else { 1 }
}

fn split_depth<T: Real>(
    kernels: &Kernels<T>,
    method: Method,
    whole: Product<T>,
    parts: usize,
) -> Result<()> {
    let [rows, cols] = whole.out.shape();
    let mut scratch = Scratch::new(parts * rows * cols)?;
    let sums = scratch.flat().reshape(parts * rows, cols);
    let sum = |index: usize| sums.row_block(index * rows..(index + 1) * rows);
    share(kernels, method, parts, &|index| {
        let depth = part(whole.left.cols(), parts, index, 16);
        let (left, right) = (whole.left.col_block(depth.clone()), whole.right.row_block(depth));
        Product { out: sum(index), left, right, addend: whole.addend.filter(|_| index == 0) }
    })?;
    add_parts(kernels, parts, &sum);
    kernels.copy(whole.out, sum(0));
    Ok(())
}

/// Adds matrices pairwise into the first.
pub fn add_parts<'a, T: Real>(
    kernels: &Kernels<T>,
    mut parts: usize,
    part: &dyn Fn(usize) -> Matrix<'a, T>,
) {
    while parts > 1 {
        let kept = parts.div_ceil(2);
        (kept..parts).for_each(|index| kernels.add(part(index - kept), part(index)));
        parts = kept;
    }
}

/// Computes products of about one shape, cut into blocks if there are too few for the threads.
fn share<'a, T: Real>(
    kernels: &Kernels<T>,
    method: Method,
    batch: usize,
    product: &(dyn Fn(usize) -> Product<'a, T> + Sync),
) -> Result<()> {
    let first = product(0);
    let ([rows, cols], cost) = (first.out.shape(), first.cost());
    let threads = tasks::count_for(cost.saturating_mul(batch), 1);
    let [down, across] = match threads == 1 || batch >= 4 * threads {
        true => [1, 1],
        false => grid([rows, cols], threads / gcd(threads, batch)),
    };
    let blocks = down * across;
    tasks::share(batch * blocks, cost.div_ceil(blocks), &|items| {
        items.into_iter().try_for_each(|item| {
            if blocks == 1 {
                return method.run(kernels, product(item));
            }
            let rows = part(rows, down, item % blocks / across, TILE_ROWS);
            let cols = part(cols, across, item % across, kernels.panel.min(16));
            if rows.is_empty() || cols.is_empty() {
                return Ok(());
            }
            method.run(kernels, product(item / blocks).block(rows, cols))
        })
    })
}

/// How many blocks to make down and across: a multiple of `blocks` in all, each nearly square.
fn grid(shape: [usize; 2], blocks: usize) -> [usize; 2] {
    let mut grid = [1, 1];
    let longer = |grid: [usize; 2]| usize::from(shape[1] / grid[1] > shape[0] / grid[0]);
    let mut left = blocks;
    for factor in 2..=blocks {
        while left.is_multiple_of(factor) {
            grid[longer(grid)] *= factor;
            left /= factor;
        }
    }
    // Spare blocks let a thread that is ahead help one that is behind.
    for _ in 0..2 {
        let side = longer(grid);
        if shape[side] / grid[side] >= 2 * ROOMY_SIDE {
            grid[side] *= 2;
        }
    }
    grid
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}
