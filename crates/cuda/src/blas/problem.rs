//! Restates a matrix product in BLAS's terms, if its strides allow.
//!
//! BLAS's matrices are column-major, so it is given the transposed product: `outᵀ = bᵀ aᵀ`.

use rushlight_ir::{DType, Precision, Routine, RoutineCall, View};

use crate::program::batch_stride;

/// With no more rows or columns than this, our own kernel reads the other matrix as fast.
const FEW: usize = 8;

/// In float32, our own kernels are as fast at fewer multiply-adds than this.
const LEAST_WORK: usize = 1 << 25;

/// A batch of column-major matrices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Matrix {
    /// As it is stored.
    pub rows: usize,
    pub columns: usize,
    pub pitch: usize,
    pub batch_stride: usize,
    pub is_transposed: bool,
    /// What its address is a multiple of.
    pub alignment: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Addend {
    None,
    /// One value for each of the result's columns.
    Bias,
    Whole(Matrix),
}

/// What a product of 8-bit floats is multiplied by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Scales {
    /// One for each row and one for each column, rather than one for each factor.
    pub are_vectors: bool,
    pub rough_sums: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Problem {
    /// Of the result and the addend.
    pub dtype: DType,
    /// Of `left` and `right`.
    pub factors: [DType; 2],
    pub scales: Option<Scales>,
    pub precision: Precision,
    pub batches: usize,
    pub left: Matrix,
    pub right: Matrix,
    pub addend: Addend,
    pub out: Matrix,
}

fn alignment(view: &View) -> usize {
    1 << (view.layout.offset * view.dtype.size()).trailing_zeros().min(8)
}

/// The transpose of `view`'s matrices.
fn matrix(view: &View) -> Option<Matrix> {
    let mut dims = view.layout.dims().rev();
    let (across, down) = (dims.next()?, dims.next()?);
    [(across, down, false), (down, across, true)].into_iter().find_map(
        |((rows, step), (columns, pitch), is_transposed)| {
            let pitch = if columns == 1 { rows } else { pitch.try_into().ok()? };
            let fits = (step == 1 || rows == 1)
                && pitch >= rows
                && pitch.max(columns) <= i32::MAX as usize;
            let (batch_stride, alignment) = (batch_stride(view, 2)?, alignment(view));
            fits.then_some(Matrix { rows, columns, pitch, batch_stride, is_transposed, alignment })
        },
    )
}

/// Whether `view` is one dense, aligned vector along the dimension `back` from its end.
fn is_vector(view: &View, back: usize) -> bool {
    let mut dims = view.layout.dims().rev().enumerate();
    alignment(view) >= 16
        && dims.all(|(dim, (size, stride))| size == 1 || stride == isize::from(dim == back))
}

impl Problem {
    pub fn of(call: &RoutineCall) -> Option<Self> {
        match call.routine {
            Routine::Matmul(precision) => Self::of_floats(call, precision),
            Routine::IntMatmul => Self::of_bytes(call, [DType::I8; 2]),
            Routine::ScaledMatmul { formats, rough_sums } => {
                Self::of_bytes(call, formats)?.scaled(call, rough_sums)
            }
            _ => None,
        }
    }

    /// The library multiplies bytes only where both factors are dense along `k`, so that the left
    /// one is transposed, and where each column of every matrix is aligned to 16 bytes.
    fn of_bytes(call: &RoutineCall, [a, b]: [DType; 2]) -> Option<Self> {
        let in_bytes = |view: &View| {
            let words = matrix(view)?;
            let [rows, pitch, batch_stride] =
                [words.rows, words.pitch, words.batch_stride].map(|x| 4 * x);
            (pitch <= i32::MAX as usize).then_some(Matrix { rows, pitch, batch_stride, ..words })
        };
        let (left, right) = (in_bytes(&call.inputs[1])?, in_bytes(&call.inputs[0])?);
        let (out, dtype) = (matrix(&call.outputs[0])?, call.outputs[0].dtype);
        let is_aligned = |x: Matrix, size: usize| {
            x.alignment >= 16
                && [x.rows, x.pitch, x.batch_stride]
                    .iter()
                    .all(|count| (count * size).is_multiple_of(16))
        };
        let batches = call.outputs[0].layout.numel() / (out.rows * out.columns);
        let suits = [left, right, out].map(|x| x.is_transposed) == [true, false, false]
            && is_aligned(left, 1)
            && is_aligned(right, 1)
            && is_aligned(out, dtype.size())
            && batches <= i32::MAX as usize;
        let (factors, precision, addend) = ([b, a], Precision::Full, Addend::None);
        suits.then_some(Self {
            dtype,
            factors,
            scales: None,
            precision,
            batches,
            left,
            right,
            addend,
            out,
        })
    }

    fn scaled(self, call: &RoutineCall, rough_sums: bool) -> Option<Self> {
        let (scale_a, scale_b, bias) = (&call.inputs[2], &call.inputs[3], call.inputs.get(4));
        let are_single = is_vector(scale_a, usize::MAX) && is_vector(scale_b, usize::MAX);
        // With a float32 result, the library would read the bias as bfloat16.
        let suits = (are_single || is_vector(scale_a, 1) && is_vector(scale_b, 0))
            && bias.is_none_or(|bias| self.dtype.size() == 2 && is_vector(bias, 0))
            && self.factors != [DType::F8E5M2; 2]
            && self.batches == 1;
        let addend = if bias.is_some() { Addend::Bias } else { Addend::None };
        suits.then_some(Self {
            scales: Some(Scales { are_vectors: !are_single, rough_sums }),
            addend,
            ..self
        })
    }

    fn of_floats(call: &RoutineCall, precision: Precision) -> Option<Self> {
        let (out, dtype) = (matrix(&call.outputs[0])?, call.outputs[0].dtype);
        let batches = call.outputs[0].layout.numel() / (out.rows * out.columns);
        let work = call.inputs[0].layout.numel().saturating_mul(out.rows);
        let is_small = dtype == DType::F32 && work < LEAST_WORK;
        (dtype.size() == 2 || (out.rows.min(out.columns) > FEW && !is_small)).then_some(())?;
        (!out.is_transposed && batches <= i32::MAX as usize).then_some(())?;
        let addend = match call.inputs.get(2) {
            None => Addend::None,
            Some(view) => {
                let mut dims = view.layout.dims().rev();
                let is_dense_row =
                    dims.next().is_some_and(|(size, stride)| size == 1 || stride == 1);
                let is_bias = is_dense_row && dims.all(|(size, stride)| size == 1 || stride == 0);
                match is_bias && alignment(view) >= 16 {
                    true => Addend::Bias,
                    false => Addend::Whole(matrix(view).filter(|whole| !whole.is_transposed)?),
                }
            }
        };
        let (left, right) = (matrix(&call.inputs[1])?, matrix(&call.inputs[0])?);
        Some(Self {
            dtype,
            factors: [dtype; 2],
            scales: None,
            precision,
            batches,
            left,
            right,
            addend,
            out,
        })
    }
}

#[cfg(test)]
mod tests {
    use rushlight_ir::Layout;

    use super::*;

    /// `[32, 64] @ [64, 48]` in bfloat16, with the scales' strides.
    fn scaled(formats: [DType; 2], scale_a: [isize; 2], scale_b: [isize; 2]) -> RoutineCall {
        let view = |dtype, shape: [usize; 2], strides: [isize; 2]| View {
            buffer: 0,
            dtype,
            layout: Layout::new(&shape, &strides, 0),
        };
        let inputs = vec![
            view(DType::I32, [32, 16], [16, 1]),
            view(DType::I32, [16, 48], [1, 16]),
            view(DType::F32, [32, 48], scale_a),
            view(DType::F32, [32, 48], scale_b),
            view(DType::BF16, [32, 48], [0, 1]),
        ];
        let outputs = vec![view(DType::BF16, [32, 48], [48, 1])];
        RoutineCall {
            routine: Routine::ScaledMatmul { formats, rough_sums: false },
            inputs,
            outputs,
        }
    }

    #[test]
    fn bytes_are_given_as_a_transposed_matrix_times_a_plain_one() {
        let problem = Problem::of(&scaled([DType::F8E5M2, DType::F8E4M3], [1, 0], [0, 1])).unwrap();
        let form = |x: Matrix| (x.rows, x.columns, x.pitch, x.is_transposed);
        assert_eq!(form(problem.left), (64, 48, 64, true));
        assert_eq!(form(problem.right), (64, 32, 64, false));
        assert_eq!(form(problem.out), (48, 32, 48, false));
        assert_eq!(problem.factors, [DType::F8E4M3, DType::F8E5M2]);
        assert!(problem.scales.unwrap().are_vectors && problem.addend == Addend::Bias);
    }

    #[test]
    fn what_the_library_lacks_is_not_asked_of_it() {
        let mut call = scaled([DType::F8E4M3; 2], [0, 0], [0, 0]);
        assert!(!Problem::of(&call).unwrap().scales.unwrap().are_vectors);
        call.inputs[0].layout.offset = 1;
        assert!(Problem::of(&call).is_none());
        assert!(Problem::of(&scaled([DType::F8E4M3; 2], [1, 0], [0, 0])).is_none());
        assert!(Problem::of(&scaled([DType::F8E5M2; 2], [0, 0], [0, 0])).is_none());
    }
}
