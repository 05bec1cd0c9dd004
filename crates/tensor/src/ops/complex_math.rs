//! The values of pointwise operations on complex tensors, from their real and imaginary parts.
//! Callers state the derivatives.

use std::f64::consts::LN_2;

use crate::prelude::*;

fn join(real: Result<Tensor>, imaginary: Result<Tensor>) -> Result<Tensor> {
    Tensor::complex(&real?, &imaginary?)
}

/// Both operands as complex tensors on one device.
pub(super) fn promoted(op: &str, dtype: DType, a: Operand, b: Operand) -> Result<(Tensor, Tensor)> {
    operand_shape(op, &[a, b])?;
    let device = operand_device(op, &[a, b])?;
    Ok((a.materialize(dtype, device)?, b.materialize(dtype, device)?))
}

pub(super) fn binary(
    op: &str,
    binary: BinaryOp,
    dtype: DType,
    z: Operand,
    w: Operand,
) -> Result<Tensor> {
    untracked(|| {
        let (z, w) = promoted(op, dtype, z, w)?;
        let ((a, b), (c, d)) = (z.parts()?, w.parts()?);
        match binary {
            BinaryOp::Add => join(a.add(&c), b.add(&d)),
            BinaryOp::Sub => join(a.sub(&c), b.sub(&d)),
            BinaryOp::Mul => join(a.mul(&c)?.sub(&b.mul(&d)?), a.mul(&d)?.add(&b.mul(&c)?)),
            BinaryOp::Div => divide([&a, &b], [&c, &d]),
            BinaryOp::Pow => {
                let vanishes = z.eq(0)?.logical_and(&c.gt(0)?)?;
                w.eq(0)?.choose(1, &vanishes.choose(0, &w.mul(&z.log()?)?.exp()?)?)
            }
            _ => bail!(NotImplemented, "{op}: not implemented for {dtype}"),
        }
    })
}

/// Smith's method: dividing through by the larger part of the divisor avoids overflow.
fn divide([a, b]: [&Tensor; 2], [c, d]: [&Tensor; 2]) -> Result<Tensor> {
    let is_flat = c.abs()?.ge(&d.abs()?)?;
    let (large, small) = (is_flat.choose(c, d)?, is_flat.choose(d, c)?);
    let (first, second) = (is_flat.choose(a, b)?, is_flat.choose(b, a)?);
    let ratio = large.eq(0)?.choose(0, &small.div(&large)?)?;
    let scale = large.add(&small.mul(&ratio)?)?;
    let imaginary = second.sub(&first.mul(&ratio)?)?.div(&scale)?;
    join(
        first.add(&second.mul(&ratio)?)?.div(&scale),
        is_flat.choose(&imaginary, &imaginary.neg()?),
    )
}

pub(super) fn equal(op: &str, dtype: DType, z: Operand, w: Operand) -> Result<Tensor> {
    let (z, w) = promoted(op, dtype, z, w)?;
    z.real()?.eq(&w.real()?)?.logical_and(&z.imag()?.eq(&w.imag()?)?)
}

pub(super) fn select(
    op: &str,
    dtype: DType,
    condition: &Tensor,
    z: Operand,
    w: Operand,
) -> Result<Tensor> {
    let (z, w) = promoted(op, dtype, z, w)?;
    join(condition.choose(&z.real()?, &w.real()?), condition.choose(&z.imag()?, &w.imag()?))
}

/// An angle, with 0 for one that is not finite where the result has a limit whatever the angle.
fn settled(angle: &Tensor, has_limit: &Tensor) -> Result<Tensor> {
    has_limit.logical_and(&angle.isfinite()?.logical_not()?)?.choose(0, angle)
}

pub(super) fn unary(op: &str, unary: UnaryOp, z: &Tensor) -> Result<Tensor> {
    let (x, y) = z.parts()?;
    match unary {
        UnaryOp::Neg => join(x.neg(), y.neg()),
        UnaryOp::Sqrt => {
            let large = z.abs()?.mul(0.5)?.add(&x.abs()?.mul(0.5)?)?.sqrt()?;
            let small = large.eq(0)?.choose(0, &y.abs()?.div(&large.mul(2)?)?)?;
            let is_left = x.lt(0)?;
            join(is_left.choose(&small, &large), is_left.choose(&large, &small)?.copysign(&y))
        }
        UnaryOp::Rsqrt => z.sqrt()?.reciprocal(),
        UnaryOp::Exp => {
            let (size, y) = (x.exp()?, settled(&y, &x.eq(f64::NEG_INFINITY)?)?);
            join(size.mul(&y.cos()?), y.eq(0)?.choose(&y, &size.mul(&y.sin()?)?))
        }
        UnaryOp::Exp2 => join(x.mul(LN_2), y.mul(LN_2))?.exp(),
        UnaryOp::Expm1 => {
            let versine = y.mul(0.5)?.sin()?.square()?.mul(2)?;
            join(x.expm1()?.mul(&y.cos()?)?.sub(&versine), x.exp()?.mul(&y.sin()?))
        }
        UnaryOp::Log => join(z.abs()?.log(), y.atan2(&x)),
        UnaryOp::Log2 => join(z.abs()?.log2(), y.atan2(&x)?.div(LN_2)),
        UnaryOp::Log1p => {
            let near = x.mul(&x.add(2)?)?.add(&y.square()?)?.log1p()?.mul(0.5)?;
            let far = x.add(1)?.hypot(&y)?.log()?;
            join(z.abs()?.lt(0.5)?.choose(&near, &far), y.atan2(&x.add(1)?))
        }
        UnaryOp::Sin => join(x.sin()?.mul(&y.cosh()?), x.cos()?.mul(&y.sinh()?)),
        UnaryOp::Cos => join(x.cos()?.mul(&y.cosh()?), x.sin()?.mul(&y.sinh()?)?.neg()),
        UnaryOp::Tan => rotated(z, Tensor::tanh),
        UnaryOp::Tanh => {
            // The addition formula, with 1 - tanh² taken as sech² so that it does not cancel.
            let (s, t) = (x.tanh()?, settled(&y, &x.isinf()?)?.tan()?);
            let scale = s.mul(&t)?.square()?.add(1)?;
            join(s.mul(&t.square()?.add(1)?)?.div(&scale), t.div(&x.cosh()?.square()?)?.div(&scale))
        }
        UnaryOp::Asin | UnaryOp::Acos => {
            // Kahan's formulas, which keep to the right side of each branch cut.
            let (a, b) = join(x.rsub(1), y.neg())?.sqrt()?.parts()?;
            let (c, d) = join(x.add(1), Ok(y))?.sqrt()?.parts()?;
            let height = a.mul(&d)?.sub(&b.mul(&c)?)?.asinh()?;
            if unary == UnaryOp::Asin {
                join(x.atan2(&a.mul(&c)?.sub(&b.mul(&d)?)?), Ok(height))
            } else {
                join(a.atan2(&c)?.mul(2), height.neg())
            }
        }
        UnaryOp::Atan => rotated(z, atanh),
        UnaryOp::Sigmoid => z.neg()?.exp()?.add(1)?.reciprocal(),
        _ => bail!(NotImplemented, "{op}: not implemented for {}", z.dtype()),
    }
}

pub(super) fn acosh(z: &Tensor) -> Result<Tensor> {
    let (x, y) = z.acos()?.parts()?;
    join(y.abs(), x.copysign(&z.imag()?))
}

pub(super) fn atanh(z: &Tensor) -> Result<Tensor> {
    let (near, angle) = z.log1p()?.sub(&z.neg()?.log1p()?)?.parts()?;
    // Far out, the real parts of the two logarithms cancel.
    let (x, y) = z.parts()?;
    let distance = x.abs()?.sub(1)?.hypot(&y)?;
    let ratio = distance.isinf()?.choose(0, &x.abs()?.div(&distance)?.div(&distance)?)?;
    let far = ratio.mul(4)?.log1p()?.mul(0.25)?.copysign(&x)?;
    join(distance.gt(1)?.choose(&far, &near.mul(0.5)?), angle.mul(0.5))
}

/// `z * i` or `z * -i`, by `sign`; unlike a product it keeps signed zeros and infinities.
pub(super) fn times_i(z: &Tensor, sign: f64) -> Result<Tensor> {
    join(z.imag()?.mul(-sign), z.real()?.mul(sign))
}

/// `-i f(i z)`, which turns a circular function into its hyperbolic twin and back.
pub(super) fn rotated(z: &Tensor, function: fn(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
    times_i(&function(&times_i(z, 1.0)?)?, -1.0)
}
