//! The larger or smaller of two values, and clamping.

use super::arithmetic::apply;
use super::compare::{eq, ge, gt, le, lt};
use crate::prelude::*;

fn ordered_type(op: &str, operands: &[Operand]) -> Result<DType> {
    let dtype = result_type(operands)?;
    check_real(op, dtype)?;
    Ok(dtype)
}

fn extremum(
    op: &str,
    name: &'static str,
    binary: BinaryOp,
    a: Operand,
    b: Operand,
) -> Result<Tensor> {
    let out = apply(op, binary, ordered_type(op, &[a, b])?, a, b)?;
    Derivative::of(name, [a, b]).save(a).save(b).pointwise().each(out, move |pass, input| {
        let (grad, own, other) = (pass.grad(), pass.operand(input)?, pass.operand(1 - input)?);
        let loses = if binary == BinaryOp::Max { lt(own, other)? } else { gt(own, other)? };
        loses.choose(0, &eq(own, other)?.choose(&grad.mul(0.5)?, grad)?)
    })
}

/// The larger value, or NaN if either is. A tie shares the gradient.
pub fn maximum(a: Operand, b: Operand) -> Result<Tensor> {
    extremum("maximum", "MaximumBackward0", BinaryOp::Max, a, b)
}

/// The smaller value, or NaN if either is. A tie shares the gradient.
pub fn minimum(a: Operand, b: Operand) -> Result<Tensor> {
    extremum("minimum", "MinimumBackward0", BinaryOp::Min, a, b)
}

/// The larger value; NaN only if both are.
pub fn fmax(a: Operand, b: Operand) -> Result<Tensor> {
    ordered_type("fmax", &[a, b])?;
    ge(a, b)?.logical_or(&super::compare::ne(b, b)?)?.choose(a, b)
}

/// The smaller value; NaN only if both are.
pub fn fmin(a: Operand, b: Operand) -> Result<Tensor> {
    ordered_type("fmin", &[a, b])?;
    le(a, b)?.logical_or(&super::compare::ne(b, b)?)?.choose(a, b)
}

binary_methods! {
    /// The larger value, or NaN if either is. A tie shares the gradient.
    maximum,
    /// The smaller value, or NaN if either is. A tie shares the gradient.
    minimum,
    /// The larger value; NaN only if both are.
    fmax,
    /// The smaller value; NaN only if both are.
    fmin,
}

impl Tensor {
    /// Limits each element to `[min, max]`. Where the bounds cross, `max` wins.
    pub fn clamp(&self, min: Option<Operand>, max: Option<Operand>) -> Result<Tensor> {
        let operands: SmallVec<[_; 3]> =
            [Some(self.into()), min, max].into_iter().flatten().collect();
        ensure!(
            operands.len() > 1,
            Runtime,
            "clamp: At least one of 'min' or 'max' must not be None"
        );
        let dtype = ordered_type("clamp", &operands)?;
        let mut out = self.clone();
        for (bound, binary) in [(min, BinaryOp::Max), (max, BinaryOp::Min)] {
            let Some(bound) = bound else { continue };
            if let Operand::Scalar(value) = bound {
                check_fits("clamp", value, dtype)?;
            }
            out = apply("clamp", binary, dtype, (&out).into(), bound)?;
        }
        let (has_min, has_max) = (min.is_some(), max.is_some());
        let mut derivative = Derivative::of("ClampBackward1", [Some(self.into()), min, max]);
        derivative.save(self).save(min).save(max).pointwise().each(out, move |pass, input| {
            let x = pass.operand(0)?;
            let bound = |is_given: bool, slot| is_given.then(|| pass.operand(slot)).transpose();
            let takes = match (input, bound(has_min, 1)?, bound(has_max, 2)?) {
                (0, Some(min), Some(max)) => ge(x, min)?.logical_and(&le(x, max)?)?,
                (0, Some(min), None) => ge(x, min)?,
                (0, None, _) => le(x, pass.operand(2)?)?,
                (1, Some(min), Some(max)) => lt(x, min)?.logical_and(&lt(min, max)?)?,
                (1, ..) => lt(x, pass.operand(1)?)?,
                (_, Some(min), Some(max)) => gt(x, max)?.logical_or(&lt(max, min)?)?,
                _ => gt(x, pass.operand(2)?)?,
            };
            takes.choose(pass.grad(), 0)
        })
    }

    /// Raises each element to at least `min`.
    pub fn clamp_min<'a>(&self, min: impl Into<Operand<'a>>) -> Result<Tensor> {
        self.clamp(Some(min.into()), None)
    }

    /// Lowers each element to at most `max`.
    pub fn clamp_max<'a>(&self, max: impl Into<Operand<'a>>) -> Result<Tensor> {
        self.clamp(None, Some(max.into()))
    }
}
