//! The steps that the optimizers' updates are made of.

use BinaryOp::{Add, Mul, Sub};

use crate::prelude::*;

/// One parameter's update in progress. It queues bare primitives: there is nothing to promote,
/// broadcast or differentiate, and an optimizer queues a dozen for every parameter at every step.
pub(super) struct Update {
    op: &'static str,
    pub parameter: Tensor,
    pub working: DType,
}

/// The real and imaginary parts of a complex number are updated as two numbers.
pub(super) fn as_real(tensor: &Tensor) -> Result<Tensor> {
    if tensor.dtype().is_complex() {
        untracked(|| tensor.resolve_conj()?.view_as_real())
    } else {
        Ok(tensor.clone())
    }
}

impl Update {
    /// Also gives the gradient to descend along.
    pub fn begin(
        op: &'static str,
        parameter: &Tensor,
        grad: &Tensor,
        maximize: bool,
    ) -> Result<(Self, Tensor)> {
        untracked(|| parameter.check_writable(op))?;
        let real = as_real(parameter)?;
        real.check_float(op)?;
        let update = Self { op, working: real.dtype().widened(), parameter: real };
        let grad = update.companion("gradient", grad)?;
        let grad = if maximize { update.binary(Mul, &grad, -1.0)? } else { grad };
        parameter.bump_version();
        Ok((update, grad))
    }

    pub fn companion(&self, name: &str, tensor: &Tensor) -> Result<Tensor> {
        let (op, tensor) = (self.op, as_real(tensor)?);
        same_device(op, [&self.parameter, &tensor])?;
        let (want, got) = (ShapeText(self.parameter.shape()), ShapeText(tensor.shape()));
        ensure!(
            want.0 == got.0,
            Runtime,
            "{op}: a parameter of shape {want} has a {name} of shape {got}"
        );
        Ok(tensor)
    }

    /// A tensor of the optimizer's, which the update will overwrite.
    pub fn state(&self, tensor: &Tensor) -> Result<Tensor> {
        untracked(|| tensor.check_writable(self.op))?;
        tensor.bump_version();
        self.companion("state", tensor)
    }

    pub fn store<'a>(
        &self,
        target: &Tensor,
        op: BinaryOp,
        a: &Tensor,
        b: impl Into<Operand<'a>>,
    ) -> Result<()> {
        target.write(Primitive::Binary(op), self.working, &[a.into(), b.into().into()])
    }

    pub fn binary<'a>(
        &self,
        op: BinaryOp,
        a: &Tensor,
        b: impl Into<Operand<'a>>,
    ) -> Result<Tensor> {
        let out = self.parameter.allocate_like(self.working)?;
        self.store(&out, op, a, b)?;
        Ok(out)
    }

    /// `sqrt(square) + eps`.
    pub fn root(&self, square: &Tensor, eps: f64) -> Result<Tensor> {
        let root = self.parameter.allocate_like(self.working)?;
        root.write(Primitive::Unary(UnaryOp::Sqrt), self.working, &[square.into()])?;
        self.binary(Add, &root, eps)
    }

    /// `state = keep * state + share * fresh`.
    pub fn blend(&self, state: &Tensor, keep: f64, fresh: &Tensor, share: f64) -> Result<()> {
        let fresh = if share == 1.0 { fresh.clone() } else { self.binary(Mul, fresh, share)? };
        self.store(state, Add, &self.binary(Mul, state, keep)?, &fresh)
    }

    /// The gradient plus that of an L2 penalty.
    pub fn decayed(&self, grad: Tensor, weight_decay: f64) -> Result<Tensor> {
        if weight_decay == 0.0 {
            return Ok(grad);
        }
        self.binary(Add, &grad, &self.binary(Mul, &self.parameter, weight_decay)?)
    }

    /// `parameter = shrink * parameter - rate * direction`.
    pub fn descend(&self, shrink: Option<f64>, direction: &Tensor, rate: f64) -> Result<()> {
        let shrunk = shrink.map(|shrink| self.binary(Mul, &self.parameter, shrink)).transpose()?;
        let start = shrunk.as_ref().unwrap_or(&self.parameter);
        self.store(&self.parameter, Sub, start, &self.binary(Mul, direction, rate)?)
    }
}
