//! Checks of values. The CPU makes them at the call; a GPU makes them as it runs, so that the host
//! need not wait, and fails its next read.

use rushlight_ir::{Check, ErrorKind};

use crate::prelude::*;

impl Tensor {
    /// These indices, checked against `size` when they are computed. With `wrap`, negative ones
    /// count from the end.
    pub(crate) fn checked_below(&self, check: Check, size: usize, wrap: bool) -> Result<Tensor> {
        let operands = [self.into(), check.limit(size).into()];
        Tensor::compute(check.op, Primitive::CheckIndex { wrap }, DType::I64, &operands, DType::I64)
    }

    /// This tensor, provided that all of `valid` is true. Otherwise `problem` is the error.
    pub(crate) fn provided(
        &self,
        op: &'static str,
        valid: &Tensor,
        problem: &'static str,
    ) -> Result<Tensor> {
        let holds = valid.all_samples()?.all(Dims::ALL, false)?;
        if holds.device() == Device::Cpu {
            ensure!(holds.item()?.is_nonzero(), Runtime, "{op}: {problem}");
            return Ok(self.clone());
        }
        // The result depends on the check, or the check would be dropped as work nobody observes.
        let check = Check { op, kind: ErrorKind::Runtime, problem: Some(problem) };
        let zero = holds.logical_not()?.checked_below(check, 1, false)?;
        zero.eq(0)?.to_device(self.device())?.choose(self, false)
    }

    /// Where the elements are in `0..=1`.
    pub(crate) fn is_probability(&self) -> Result<Tensor> {
        self.ge(0.0)?.logical_and(&self.le(1.0)?)
    }
}
