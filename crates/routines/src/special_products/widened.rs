//! Multiplies one-byte numbers with float32's loops, widening them a block at a time.
//!
//! The factors are words of four such numbers, which travel as float32.

use rushlight_ir::{DType, Result};

use super::share_blocks;
use crate::matmul::{Method, Product};
use crate::matrix::Matrix;
use crate::operand::Operand;
use crate::scratch::Scratch;
use crate::simd::{Kernels, Widen, widener};
use crate::tasks::chunks;

/// The words of a row that are widened at once.
const WORDS: usize = 128;
/// The products of int8 in this many words add up exactly in float32.
const EXACT_WORDS: usize = 256;

/// `inputs` are those of [`rushlight_ir::Routine::ScaledMatmul`].
pub fn scaled_matmul(
    kernels: &Kernels<f32>,
    formats: [DType; 2],
    inputs: &[Operand<f32>],
    out: Operand<f32>,
) -> Result<()> {
    let widen = formats.map(widener);
    share_blocks(out, 4 * inputs[0].matrix(0).cols(), 64, &|index, rows, cols| {
        let block = |x: &Operand<'_, f32>| {
            let x = x.matrix(index).block(rows.clone(), cols.clone());
            Vec::from_iter((0..x.cols()).map(|col| x.get(0, col)))
        };
        let left = inputs[0].matrix(index).row_block(rows.clone());
        let right = inputs[1].matrix(index).col_block(cols.clone());
        let sums = out.matrix(index).block(rows.clone(), cols.clone());
        multiply(kernels, widen, [left, right], sums)?;
        let scales = block(&inputs[3]);
        // Adding a negative zero changes nothing.
        let biases = inputs.get(4).map_or_else(|| vec![-0.0; cols.len()], block);
        for (row, of_whole) in rows.enumerate() {
            let scale = inputs[2].matrix(index).get(of_whole, 0);
            // SAFETY: this is a dense row of this task's block, and has just been written.
            let sums =
                unsafe { std::slice::from_raw_parts_mut(sums.address(row, 0), scales.len()) };
            for ((sum, other_scale), bias) in sums.iter_mut().zip(&scales).zip(&biases) {
                *sum = *sum * scale * other_scale + bias;
            }
        }
        Ok(())
    })
}

pub fn int_matmul(
    kernels: &Kernels<f32>,
    [a, b]: [Operand<f32>; 2],
    out: Operand<i32>,
) -> Result<()> {
    let widen = [widener(DType::I8); 2];
    share_blocks(out, 4 * a.matrix(0).cols(), 64, &|index, rows, cols| {
        let (left, right) =
            (a.matrix(index).row_block(rows.clone()), b.matrix(index).col_block(cols.clone()));
        let out = out.matrix(index).block(rows, cols);
        let mut sums = Scratch::new(out.rows() * out.cols())?;
        out.fill(0);
        for terms in chunks(0..left.cols(), EXACT_WORDS) {
            let factors = [left.col_block(terms.clone()), right.row_block(terms)];
            multiply(kernels, widen, factors, sums.flat().reshape(out.rows(), out.cols()))?;
            for (row, sums) in sums.as_slice().chunks(out.cols()).enumerate() {
                // SAFETY: this is a dense row of this task's block, and has been written.
                let totals =
                    unsafe { std::slice::from_raw_parts_mut(out.address(row, 0), sums.len()) };
                for (total, sum) in totals.iter_mut().zip(sums) {
                    // SAFETY: the sum is a whole number of at most 2^24.
                    *total = total.wrapping_add(unsafe { sum.to_int_unchecked() });
                }
            }
        }
        Ok(())
    })
}

fn multiply(
    kernels: &Kernels<f32>,
    widen: [Widen; 2],
    [left, right]: [Matrix<f32>; 2],
    out: Matrix<f32>,
) -> Result<()> {
    let (sides, words) = ([left, right.transposed()], WORDS.min(left.cols()));
    // The spare elements keep rows from lying a power of two apart.
    let pitch = 4 * words + 16;
    let lens = [out.rows() * pitch, out.cols() * pitch, out.rows().max(out.cols()) * words];
    Scratch::with_rows(lens, |[left_room, right_room, spare]| {
        for terms in chunks(0..left.cols(), words) {
            let [left, right] = [(0, left_room), (1, right_room)].map(|(side, room)| {
                let mut packed = sides[side].col_block(terms.clone());
                if !packed.has_dense_rows() {
                    let dense = spare.reshape(packed.rows(), packed.cols());
                    kernels.copy(dense, packed);
                    packed = dense;
                }
                let len = 4 * packed.cols();
                let wide = room.arrange(0, [packed.rows(), len], [pitch, 1]);
                for row in 0..wide.rows() {
                    // SAFETY: both are dense rows, and the second is this thread's scratch.
                    unsafe {
                        let bytes = std::slice::from_raw_parts(packed.address(row, 0).cast(), len);
                        widen[side](
                            bytes,
                            std::slice::from_raw_parts_mut(wide.address(row, 0), len),
                        );
                    }
                }
                wide
            });
            let addend = (terms.start > 0).then_some(out);
            let product = Product { out, left, right: right.transposed(), addend };
            Method::choose(kernels, &product).run(kernels, product)?;
        }
        Ok(())
    })
}
