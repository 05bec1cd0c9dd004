//! Softmax and its logarithm. Each is one row-wise kernel, and so is its gradient.

use crate::prelude::*;

/// The pieces of a softmax, none of which records a derivative.
pub(crate) struct Exponentials {
    /// The maximum of each row.
    pub peak: Tensor,
    /// `x - peak`.
    pub shifted: Tensor,
    /// `exp(shifted)`.
    pub terms: Tensor,
    /// The sum of each row of `terms`.
    pub total: Tensor,
}

impl Exponentials {
    /// Call under `untracked`, on an input that is not empty along `dims`.
    pub fn of(input: &Tensor, dims: DimSet) -> Result<Self> {
        let (x, dtype) = (input.widened()?, input.dtype().widened());
        let peak = x.fold(ReduceOp::Max, dims, true, dtype, dtype)?;
        let shifted = x.sub(&peak)?;
        let terms = shifted.exp()?;
        let total = terms.fold(ReduceOp::Sum, dims, true, dtype, dtype)?;
        Ok(Self { peak, shifted, terms, total })
    }
}

/// The gradient of `log_softmax`, from that of its `output`.
pub(crate) fn log_softmax_backward(grad: &Tensor, output: &Tensor, dims: DimSet) -> Result<Tensor> {
    let grad = grad.widened()?;
    grad.sub(&output.widened()?.exp()?.mul(&grad.sum(dims, true)?)?)
}

impl Tensor {
    /// Exponentials that sum to 1 along `dim`.
    pub fn softmax(&self, dim: i64) -> Result<Tensor> {
        let dims = Dims::from(dim).resolve("softmax", self.rank())?;
        let out =
            self.normalise_rows("softmax", dims, |row| row.terms.mul(&row.total.reciprocal()?))?;
        Derivative::of("SoftmaxBackward0", [self]).save_output().each(out, move |pass, _| {
            let (grad, y) = (pass.grad().widened()?, pass.saved(0)?.widened()?);
            grad.sub(&grad.mul(&y)?.sum(dims, true)?)?.mul(&y)
        })
    }

    /// `log(softmax(x))`, without underflow.
    pub fn log_softmax(&self, dim: i64) -> Result<Tensor> {
        let dims = Dims::from(dim).resolve("log_softmax", self.rank())?;
        let out =
            self.normalise_rows("log_softmax", dims, |row| row.shifted.sub(&row.total.log()?))?;
        Derivative::of("LogSoftmaxBackward0", [self])
            .save_output()
            .each(out, move |pass, _| log_softmax_backward(pass.grad(), pass.saved(0)?, dims))
    }

    fn normalise_rows(
        &self,
        op: &str,
        dims: DimSet,
        finish: fn(&Exponentials) -> Result<Tensor>,
    ) -> Result<Tensor> {
        if self.numel() == 0 {
            return Tensor::allocate(self.shape(), self.dtype(), self.device());
        }
        self.check_float(op)?;
        untracked(|| finish(&Exponentials::of(self, dims)?)?.to_dtype(self.dtype())?.contiguous())
    }

    /// A differentiable sample from these logits. A `hard` one is one-hot, with the soft gradient.
    pub fn gumbel_softmax(&self, tau: Operand, hard: bool, dim: i64) -> Result<Tensor> {
        self.check_float("gumbel_softmax")?;
        let waits = self.allocate_like(self.dtype().widened())?;
        waits.exponential_(1.0, None)?;
        let soft = self.sub(&waits.log()?)?.div(tau)?.softmax(dim)?.to_dtype(self.dtype())?;
        if !hard {
            return Ok(soft);
        }
        let winners = soft.zeros_like()?.scatter(dim, &soft.argmax(Some(dim), true)?, 1)?;
        winners.add(&soft.sub(&soft.detach())?)
    }
}
