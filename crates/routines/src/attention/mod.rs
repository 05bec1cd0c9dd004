//! Attention, a block of scores at a time, so that memory grows only linearly with the sequence.
//!
//! Scores are held transposed, keys by queries. The queries are transposed once to match, and the
//! keys and values are then used as they lie.

mod backward;
mod forward;

use std::ops::Range;

pub use backward::attention_grad;
pub use forward::attention;
use rushlight_ir::Attention;

use crate::matrix::Matrix;
use crate::operand::Operand;
use crate::real::Real;
use crate::simd::{Kernels, Rows, Scores, Sweep};

/// The inputs of one head.
#[derive(Clone, Copy)]
struct Head<'a, T> {
    kernels: &'a Kernels<T>,
    queries: Matrix<'a, T>,
    keys: Matrix<'a, T>,
    values: Matrix<'a, T>,
    mask: Option<Matrix<'a, T>>,
    causal: bool,
    scale: T,
}

impl<'a, T: Real> Head<'a, T> {
    fn new(
        kernels: &'a Kernels<T>,
        options: Attention,
        inputs: &[Operand<'a, T>],
        mask: Option<&Operand<'a, T>>,
        index: usize,
    ) -> Self {
        Self {
            kernels,
            queries: inputs[0].matrix(index),
            keys: inputs[1].matrix(index),
            values: inputs[2].matrix(index),
            mask: mask.map(|mask| mask.matrix(index)),
            causal: options.causal,
            scale: T::of(f64::from_bits(options.scale_bits)),
        }
    }

    /// How many queries are taken at once. Narrow strips skip more of what causality hides.
    fn strip(&self) -> usize {
        let narrow = self.causal && self.queries.rows() <= 256;
        if narrow { 2 * self.kernels.lanes } else { self.kernels.panel }
    }

    /// The part of `keys` that some query before `end` sees.
    fn seen(&self, keys: Range<usize>, end: usize) -> Range<usize> {
        if self.causal { keys.start..keys.end.min(end) } else { keys }
    }

    /// The cost of the forward pass for this many queries.
    fn cost(&self, queries: usize) -> usize {
        (queries + 8) * (self.keys.rows() + 8) * (self.keys.cols() + self.values.cols() + 16)
    }

    /// Computes a block of scores in `products`, from queries that are transposed and padded.
    /// `first_key` is where `keys` starts, which must not be after the first query.
    fn scores<'b>(
        &self,
        (keys, first_key): (Matrix<T>, usize),
        (transposed, queries): (Matrix<T>, Range<usize>),
        products: Matrix<'b, T>,
        mask_room: Matrix<'b, T>,
    ) -> Scores<'b, T> {
        let kernels = self.kernels;
        kernels.multiply(
            products,
            Rows::Strided(keys),
            kernels.in_place(transposed),
            None,
            Sweep::Down,
        );
        let last_seen = self.causal.then(|| queries.start - first_key);
        let mask = self.mask.map(|mask| {
            let copy = mask_room.reshape(products.rows(), products.cols());
            kernels.copy_padded(
                copy,
                mask.block(queries, first_key..first_key + keys.rows()).transposed(),
            );
            copy
        });
        Scores { products, scale: self.scale, mask, last_seen }
    }
}

/// A block of keys or values. If its rows lie far apart, it is copied so as to stay in the cache.
fn compact<'a, T: Real>(
    kernels: &Kernels<T>,
    block: Matrix<'a, T>,
    room: Matrix<'a, T>,
) -> Matrix<'a, T> {
    if !(block.pitch().unsigned_abs() * size_of::<T>()).is_multiple_of(512) {
        return block;
    }
    let copy = room.reshape(block.rows(), block.cols());
    kernels.copy(copy, block);
    copy
}
