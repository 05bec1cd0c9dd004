//! Element numbers as operands, which kernels compute without touching memory.

use crate::prelude::*;

/// A layout that numbers the elements of `shape` in row-major order along `dims`, and is constant
/// along the other dimensions.
pub(crate) fn numbering(shape: &[usize], dims: DimSet) -> Layout {
    let mut layout = Layout::new(shape, &Strides::from_elem(0, shape.len()), 0);
    let mut step = 1isize;
    for dim in (0..shape.len()).rev().filter(|&dim| dims.contains(dim)) {
        layout.strides[dim] = step;
        step = step.wrapping_mul(shape[dim] as isize);
    }
    layout
}

/// The cheaper integer dtype that can count to `count`: WebGPU has no native int64.
pub(crate) fn counting_dtype(count: usize) -> DType {
    if i32::try_from(count).is_ok() { DType::I32 } else { DType::I64 }
}

impl Tensor {
    /// A mask of `shape` that is true where the position along `dims` equals `self`, which
    /// broadcasts to `shape` and holds valid positions.
    pub(crate) fn marks_position(&self, shape: &[usize], dims: DimSet) -> Result<Tensor> {
        let mask = Tensor::allocate(shape, DType::Bool, self.device())?;
        let positions = numbering(shape, dims);
        let sources = [Source::Positions(&positions), self.into()];
        mask.write(Primitive::Compare(CompareOp::Eq), counting_dtype(dims.count(shape)), &sources)?;
        Ok(mask)
    }

    /// Notes that these are indices into a dimension of `size`, so that using them needs no read.
    pub(crate) fn known_below(self, size: usize) -> Tensor {
        self.set_value_range(0, size as i64 - 1);
        self
    }
}
