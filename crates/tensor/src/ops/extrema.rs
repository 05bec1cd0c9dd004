//! The larger or smaller of two values, and clamping.

use super::arithmetic::apply;
use super::compare::{eq, ge, gt, le, lt, ne};
use crate::prelude::*;

fn ordered_type(op: &str, operands: &[Operand]) -> Result<DType> {
    let dtype = result_type(operands)?;
    check_real(op, dtype)?;
    Ok(dtype)
}

fn extremum(op: &str, binary: BinaryOp, skips_nan: bool, a: Operand, b: Operand) -> Result<Tensor> {
    let dtype = ordered_type(op, &[a, b])?;
    let mut out = apply(op, binary, dtype, a, b)?;
    if skips_nan && dtype.is_float() {
        out = untracked(|| ne(a, a)?.choose(b, &ne(b, b)?.choose(a, &out)?))?;
    }
    let name = if binary == BinaryOp::Max { "MaximumBackward0" } else { "MinimumBackward0" };
    Derivative::of(name, [a, b]).save(a).save(b).pointwise().each(out, move |pass, input| {
        let (grad, own, other) = (pass.grad(), pass.operand(input)?, pass.operand(1 - input)?);
        let loses = if binary == BinaryOp::Max { lt(own, other)? } else { gt(own, other)? };
        loses.choose(0, &eq(own, other)?.choose(&grad.mul(0.5)?, grad)?)
    })
}

/// The larger value, or NaN if either is. A tie shares the gradient.
pub fn maximum(a: Operand, b: Operand) -> Result<Tensor> {
    extremum("maximum", BinaryOp::Max, false, a, b)
}

/// The smaller value, or NaN if either is. A tie shares the gradient.
pub fn minimum(a: Operand, b: Operand) -> Result<Tensor> {
    extremum("minimum", BinaryOp::Min, false, a, b)
}

/// The larger value; NaN only if both are.
pub fn fmax(a: Operand, b: Operand) -> Result<Tensor> {
    extremum("fmax", BinaryOp::Max, true, a, b)
}

/// The smaller value; NaN only if both are.
pub fn fmin(a: Operand, b: Operand) -> Result<Tensor> {
    extremum("fmin", BinaryOp::Min, true, a, b)
}

/// On a bound, the gradient is shared if the bound is a tensor and lost if it is a number.
fn clamp_rule(pass: &Pass, input: usize) -> Result<Tensor> {
    let (grad, x) = (pass.grad(), pass.operand(0)?);
    let (min, max) = (pass.optional_operand(1), pass.optional_operand(2));
    let has_tensor_bound = pass.optional(1).or(pass.optional(2)).is_some();
    let (takes, is_shared) = match (min, max) {
        (Some(min), Some(max)) if has_tensor_bound => {
            let (on_min, on_max, has_room) = (eq(x, min)?, eq(x, max)?, lt(min, max)?);
            let takes = match input {
                0 => ge(x, min)?.logical_and(&le(x, max)?)?,
                1 => has_room.choose(&le(x, min)?, &lt(x, min)?.logical_and(&eq(min, max)?)?)?,
                _ => has_room.choose(&ge(x, max)?, &gt(x, max)?.logical_or(&lt(max, min)?)?)?,
            };
            (takes, on_min.logical_or(&on_max)?.logical_and(&has_room)?)
        }
        (Some(min), Some(max)) => return gt(x, min)?.logical_and(&lt(x, max)?)?.choose(grad, 0),
        _ => {
            let (low, high) =
                min.map_or_else(|| pass.operand(2).map(|max| (x, max)), |min| Ok((min, x)))?;
            if !has_tensor_bound {
                return lt(low, high)?.choose(grad, 0);
            }
            (if input == 0 { le(low, high)? } else { ge(low, high)? }, eq(low, high)?)
        }
    };
    takes.choose(&is_shared.choose(&grad.mul(0.5)?, grad)?, 0)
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
        let mut derivative = Derivative::of("ClampBackward1", [Some(self.into()), min, max]);
        derivative.save(self).save(min).save(max).pointwise().each(out, clamp_rule)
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
