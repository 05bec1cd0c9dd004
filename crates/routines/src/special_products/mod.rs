//! Matrix products over semirings, of int8 and 8-bit floats, and by 2:4 matrices.

mod semi_structured;
pub(crate) mod tiled;
pub(crate) mod widened;

use std::ops::Range;

use rushlight_ir::{DType, Result, Routine, Semiring};

use crate::Call;
use crate::operand::Operand;
use crate::simd::{Element, Kernels, TILE_ROWS, int8_tilers, semiring_tilers};
use crate::tasks::{self, even_size};

impl Call<'_> {
    pub(crate) fn special_product(
        &self,
        single: &Kernels<f32>,
        double: &Kernels<f64>,
    ) -> Result<()> {
        match (self.call.routine, self.call.inputs[0].dtype) {
            (Routine::SemiringMatmul(ring), DType::F32) => self.semiring::<f32>(single, ring),
            (Routine::SemiringMatmul(ring), DType::F64) => self.semiring::<f64>(double, ring),
            (Routine::SemiringMatmul(ring), DType::I32) => self.semiring::<i32>(single, ring),
            (Routine::SemiringMatmul(ring), DType::I64) => self.semiring::<i64>(double, ring),
            (Routine::IntMatmul, _) => {
                let factors = [self.input(0), self.input(1)];
                match int8_tilers().next() {
                    Some(tiler) => tiled::multiply(single, tiler, factors, self.output(0)),
                    None => widened::int_matmul(single, factors, self.output(0)),
                }
            }
            (Routine::ScaledMatmul { formats, .. }, _)
                if self.call.outputs[0].dtype == DType::F32 =>
            {
                let inputs = Vec::from_iter(self.call.inputs.iter().map(|view| self.operand(view)));
                widened::scaled_matmul(single, formats, &inputs, self.output(0))
            }
            (Routine::SemiStructuredMatmul { transposed }, DType::F32) => {
                let factors = [self.input(0), self.input(1)];
                semi_structured::multiply(
                    single,
                    factors,
                    self.input(2),
                    transposed,
                    self.output(0),
                )
            }
            _ => self.refuse(),
        }
    }

    fn semiring<E: Element>(&self, kernels: &Kernels<E::Carrier>, ring: Semiring) -> Result<()> {
        let Some(tiler) = semiring_tilers::<E>(ring).next() else { return self.refuse() };
        tiled::multiply(kernels, tiler, [self.input(0), self.input(1)], self.output(0))
    }
}

/// Computes some rows and columns of one matrix of the result.
type Block<'a> = dyn Fn(usize, Range<usize>, Range<usize>) -> Result<()> + Sync + 'a;

/// The shapes alone decide the blocks, and with them the order of each sum. Their first columns are
/// multiples of 16.
fn share_blocks<T: Copy>(
    out: Operand<T>,
    depth: usize,
    least_width: usize,
    compute: &Block,
) -> Result<()> {
    let [rows, cols] = out.matrix(0).shape();
    let height = even_size(rows, 512, TILE_ROWS);
    // Few rows soon finish with each column that is prepared, which should still be in the cache.
    let width =
        even_size(cols, (height / 2).next_multiple_of(16).max(least_width), least_width.min(64));
    let (down, across) = (rows.div_ceil(height), cols.div_ceil(width));
    let cost = ((height + 16) * (width + 16)).saturating_mul(depth);
    tasks::share(out.matrix_count() * down * across, cost, &|items| {
        items.into_iter().try_for_each(|item| {
            let (row, col) = (item / across % down * height, item % across * width);
            compute(item / (across * down), row..rows.min(row + height), col..cols.min(col + width))
        })
    })
}
