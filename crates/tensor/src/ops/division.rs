//! Division that rounds, and its remainders.

use super::arithmetic::{apply, div, widely};
use crate::prelude::*;

fn numeric_type(op: &str, a: Operand, b: Operand) -> Result<DType> {
    let dtype = result_type(&[a, b])?;
    let is_ordered = matches!(dtype.category(), Category::Integer | Category::Float);
    ensure!(is_ordered, NotImplemented, "{op}: not implemented for {dtype}");
    let divides_by_zero = matches!(b, Operand::Scalar(b) if dtype.is_integer() && !b.is_nonzero());
    ensure!(!divides_by_zero, Runtime, "{op}: ZeroDivisionError: integer division by zero");
    Ok(dtype)
}

/// Where a truncated remainder has the opposite sign to its divisor.
fn opposes(remainder: &Tensor, divisor: Operand) -> Result<Tensor> {
    match divisor {
        // A negative number wraps around beside an unsigned tensor.
        Operand::Scalar(divisor) if divisor.to_f64() < 0.0 && remainder.dtype().is_signed() => {
            remainder.gt(0)
        }
        Operand::Scalar(_) => remainder.lt(0),
        Operand::Tensor(divisor) => {
            remainder.lt(0)?.ne(&divisor.lt(0)?)?.logical_and(&remainder.ne(0)?)
        }
    }
}

/// States that a result is flat wherever it is differentiable.
fn stepped(a: Operand, b: Operand, out: Tensor) -> Result<Tensor> {
    Derivative::of("DivBackward2", [a, b])
        .pointwise()
        .each(out, |pass, _| pass.grad().filled_like(0))
}

/// `a / b`, rounded towards zero.
pub fn div_trunc(a: Operand, b: Operand) -> Result<Tensor> {
    let dtype = numeric_type("div", a, b)?;
    if dtype.is_integer() {
        return apply("div", BinaryOp::Div, dtype, a, b);
    }
    stepped(a, b, untracked(|| div(a, b)?.trunc())?)
}

/// `a / b`, rounded down as Python's `//` is.
pub fn floor_divide(a: Operand, b: Operand) -> Result<Tensor> {
    let op = "floor_divide";
    let dtype = numeric_type(op, a, b)?;
    if dtype.is_integer() {
        let is_too_high = opposes(&apply(op, BinaryOp::Rem, dtype, a, b)?, b)?;
        let quotient = apply(op, BinaryOp::Div, dtype, a, b)?;
        return apply(op, BinaryOp::Sub, dtype, (&quotient).into(), (&is_too_high).into());
    }
    let formula = |a: &Tensor, b: &Tensor| {
        // Taking the exact remainder off first keeps rounding from crossing a whole number.
        let (remainder, plain) = (a.fmod(b)?, a.div(b)?);
        let quotient = a.sub(&remainder)?.div(b)?;
        let quotient = opposes(&remainder, b.into())?.choose(&quotient.sub(1)?, &quotient)?;
        b.eq(0)?.choose(&plain, &quotient.round()?.copysign(&plain)?)
    };
    stepped(a, b, untracked(|| widely(op, dtype, [a, b], formula))?)
}

fn remainder_of(
    name: &'static str,
    [a, b]: [Operand; 2],
    out: Tensor,
    quotient: fn(Operand, Operand) -> Result<Tensor>,
) -> Result<Tensor> {
    let mut derivative = Derivative::of(name, [a, b]);
    derivative.save_for(&[1], a).save_for(&[1], b).pointwise().each(out, move |pass, input| {
        if input == 0 {
            return Ok(pass.grad().clone());
        }
        pass.grad().neg()?.mul(&quotient(pass.operand(0)?, pass.operand(1)?)?)
    })
}

/// The remainder with the sign of `a`, as C's `fmod` gives.
pub fn fmod(a: Operand, b: Operand) -> Result<Tensor> {
    let out = apply("fmod", BinaryOp::Rem, numeric_type("fmod", a, b)?, a, b)?;
    remainder_of("FmodBackward1", [a, b], out, div_trunc)
}

/// The remainder with the sign of `b`, as Python's `%` gives.
pub fn remainder(a: Operand, b: Operand) -> Result<Tensor> {
    let dtype = numeric_type("remainder", a, b)?;
    let out = untracked(|| {
        let rest = apply("remainder", BinaryOp::Rem, dtype, a, b)?;
        let wrapped = apply("remainder", BinaryOp::Add, dtype, (&rest).into(), b)?;
        opposes(&rest, b)?.choose(&wrapped, &rest)
    })?;
    remainder_of("RemainderBackward1", [a, b], out, floor_divide)
}

binary_methods! {
    /// `self / other`, rounded towards zero.
    div_trunc,
    /// `self / other`, rounded down as Python's `//` is.
    floor_divide,
    /// The remainder with the sign of `self`, as C's `fmod` gives.
    fmod,
    /// The remainder with the sign of `other`, as Python's `%` gives.
    remainder,
}
