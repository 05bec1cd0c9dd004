//! The precision of arithmetic. Compositions that must round once compute halves in float32, as
//! PyTorch's kernels do, and products take less than float32 only where that is allowed.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rushlight_ir::Precision;

use crate::prelude::*;

/// A permission, for all threads, to round float32 factors to TF32 on CUDA's tensor cores. As in
/// PyTorch, convolutions have it from the start and matrix products do not.
#[derive(Clone, Copy, Debug)]
pub enum Tf32 {
    Matmul,
    Convolution,
}

static IS_ALLOWED: [AtomicBool; 2] = [AtomicBool::new(false), AtomicBool::new(true)];

impl Tf32 {
    pub fn is_allowed(self) -> bool {
        IS_ALLOWED[self as usize].load(Relaxed)
    }

    pub fn allow(self, is_allowed: bool) {
        IS_ALLOWED[self as usize].store(is_allowed, Relaxed);
    }

    pub(crate) fn precision(self, operand: &Tensor) -> Precision {
        let applies = operand.device().is_cuda() && operand.dtype() == DType::F32;
        if applies && self.is_allowed() { Precision::Tf32 } else { Precision::Full }
    }
}

impl Tensor {
    /// This tensor as float32 if it is a half, and otherwise itself.
    pub(crate) fn widened(&self) -> Result<Tensor> {
        self.to_dtype(self.dtype().widened())
    }

    /// Refuses every dtype but the real floating-point ones.
    pub(crate) fn check_float(&self, op: &str) -> Result<()> {
        let dtype = self.dtype();
        ensure!(dtype.is_float(), NotImplemented, "{op}: not implemented for {dtype}");
        Ok(())
    }

    /// These integers as float64, for routines that have no integer form. `most` bounds the
    /// magnitude of what will be computed from them, in float64.
    pub(crate) fn exactly_as_float64(&self, op: &'static str, most: &Tensor) -> Result<Tensor> {
        let problem = "the integers are too large to be computed exactly";
        self.to_dtype(DType::F64)?.provided(op, &most.lt(2f64.powi(53))?, problem)
    }
}

/// For a product of halves that have been widened. TF32 holds every half exactly.
pub(super) fn precision_of_widened(dtype: DType) -> Option<Precision> {
    match dtype {
        DType::F16 => Some(Precision::Float16),
        DType::BF16 => Some(Precision::Tf32),
        _ => None,
    }
}
