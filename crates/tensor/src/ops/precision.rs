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
}
