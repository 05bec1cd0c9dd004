//! Compositions that must round once: they compute halves in float32, as PyTorch's kernels do.

use crate::prelude::*;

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
