//! The four operations, with broadcasting and type promotion.

use super::complex_math;
use crate::alike::binary_of_alike;
use crate::prelude::*;

/// One binary primitive in `dtype`, with no derivative.
#[inline]
pub(super) fn apply(
    op: &str,
    binary: BinaryOp,
    dtype: DType,
    a: Operand,
    b: Operand,
) -> Result<Tensor> {
    if dtype.is_complex() {
        return complex_math::binary(op, binary, dtype, a, b);
    }
    Tensor::compute(op, Primitive::Binary(binary), dtype, &[a, b], dtype)
}

/// `formula` of two real operands, worked in at least float32 and rounded to `dtype` once.
pub(super) fn widely(
    op: &str,
    dtype: DType,
    operands: [Operand; 2],
    formula: impl FnOnce(&Tensor, &Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    check_real(op, dtype)?;
    operand_shape(op, &operands)?;
    let device = operand_device(op, &operands)?;
    let [a, b] = operands.map(|operand| operand.materialize(dtype.widened(), device));
    formula(&a?, &b?)?.to_dtype(dtype)
}

/// One of the four operations in the dtype that its operands give, with no derivative.
#[inline(always)]
fn promoted(op: &str, binary: BinaryOp, a: &Operand, b: &Operand) -> Result<Tensor> {
    #[inline(never)]
    fn of_any(op: &str, binary: BinaryOp, &a: &Operand, &b: &Operand) -> Result<Tensor> {
        let dtype = result_type(&[a, b])?;
        apply(op, binary, if binary == BinaryOp::Div { floating(dtype) } else { dtype }, a, b)
    }
    binary_of_alike(binary, a, b).map_or_else(|| of_any(op, binary, a, b), Ok)
}

/// `a + b`.
pub fn add(a: Operand, b: Operand) -> Result<Tensor> {
    let out = promoted("add", BinaryOp::Add, &a, &b)?;
    if !Derivative::is_needed(&a, &b) {
        return Ok(out);
    }
    Derivative::of("AddBackward0", [a, b]).pointwise().each(out, |pass, _| Ok(pass.grad().clone()))
}

fn check_subtractable(a: Operand, b: Operand) -> Result<()> {
    ensure!(
        a.category() != Category::Bool && b.category() != Category::Bool,
        NotImplemented,
        "sub: Subtraction, the `-` operator, with a bool tensor is not supported; use `^`, `~` or \
         logical_not"
    );
    Ok(())
}

/// `a - b`.
pub fn sub(a: Operand, b: Operand) -> Result<Tensor> {
    check_subtractable(a, b)?;
    let out = promoted("sub", BinaryOp::Sub, &a, &b)?;
    if !Derivative::is_needed(&a, &b) {
        return Ok(out);
    }
    Derivative::of("SubBackward0", [a, b]).pointwise().each(out, |pass, input| {
        if input == 0 { Ok(pass.grad().clone()) } else { pass.grad().neg() }
    })
}

/// `a * b`.
pub fn mul(a: Operand, b: Operand) -> Result<Tensor> {
    let out = promoted("mul", BinaryOp::Mul, &a, &b)?;
    if !Derivative::is_needed(&a, &b) {
        return Ok(out);
    }
    Derivative::of("MulBackward0", [a, b])
        .save_for(&[0], b)
        .save_for(&[1], a)
        .pointwise()
        .each(out, |pass, input| pass.grad().mul(pass.operand(input)?))
}

/// `a / b`, in floating point even for integers.
pub fn div(a: Operand, b: Operand) -> Result<Tensor> {
    let out = promoted("div", BinaryOp::Div, &a, &b)?;
    if !Derivative::is_needed(&a, &b) {
        return Ok(out);
    }
    let mut derivative = Derivative::of("DivBackward0", [a, b]);
    derivative.save_for(&[1], a).save(b).pointwise().each(out, |pass, input| {
        let (grad, b) = (pass.grad(), pass.operand(1)?);
        if input == 0 { grad.div(b) } else { grad.neg()?.mul(&div(pass.operand(0)?, b)?.div(b)?) }
    })
}

/// `a + alpha * b`.
pub fn add_scaled(a: Operand, b: Operand, alpha: Scalar) -> Result<Tensor> {
    if alpha == Scalar::Int(1) { add(a, b) } else { scaled("add", BinaryOp::Add, a, b, alpha) }
}

/// `a - alpha * b`.
pub fn sub_scaled(a: Operand, b: Operand, alpha: Scalar) -> Result<Tensor> {
    check_subtractable(a, b)?;
    if alpha == Scalar::Int(1) { sub(a, b) } else { scaled("sub", BinaryOp::Sub, a, b, alpha) }
}

fn scaled(op: &str, binary: BinaryOp, a: Operand, b: Operand, alpha: Scalar) -> Result<Tensor> {
    let dtype = result_type(&[a, b])?;
    let is_allowed = match alpha.category() {
        Category::Bool => dtype == DType::Bool,
        category => category <= dtype.category().max(Category::Integer),
    };
    ensure!(is_allowed, Runtime, "{op}: alpha cannot be {alpha} for a result of type {dtype}");
    let out = match b {
        Operand::Scalar(b) if dtype.is_float() => {
            apply(op, binary, dtype, a, (b.to_f64() * alpha.to_f64()).into())?
        }
        _ => {
            let term = apply(op, BinaryOp::Mul, dtype.widened(), b, alpha.into())?;
            let sum = apply(op, binary, dtype.widened(), a, (&term).into())?;
            sum.to_dtype(dtype)?
        }
    };
    let is_sum = binary == BinaryOp::Add;
    let name = if is_sum { "AddBackward0" } else { "SubBackward0" };
    Derivative::of(name, [a, b]).pointwise().each(out, move |pass, input| match input {
        0 => Ok(pass.grad().clone()),
        _ if is_sum => pass.grad().mul(alpha),
        _ => pass.grad().mul(alpha)?.neg(),
    })
}

binary_methods! {
    /// `self + other`.
    add,
    /// `self - other`.
    sub,
    /// `self * other`.
    mul,
    /// `self / other`, in floating point even for integers.
    div,
}

impl Tensor {
    /// `other - self`.
    pub fn rsub<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Tensor> {
        sub(other.into(), self.into())
    }

    /// `other / self`.
    pub fn rdiv<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Tensor> {
        div(other.into(), self.into())
    }

    /// `self + alpha * other`.
    pub fn add_scaled<'a>(
        &self,
        other: impl Into<Operand<'a>>,
        alpha: impl Into<Scalar>,
    ) -> Result<Tensor> {
        add_scaled(self.into(), other.into(), alpha.into())
    }

    /// `self - alpha * other`.
    pub fn sub_scaled<'a>(
        &self,
        other: impl Into<Operand<'a>>,
        alpha: impl Into<Scalar>,
    ) -> Result<Tensor> {
        sub_scaled(self.into(), other.into(), alpha.into())
    }

    /// `self + value * a * b`.
    pub fn addcmul(&self, a: &Tensor, b: &Tensor, value: impl Into<Scalar>) -> Result<Tensor> {
        self.add_term("addcmul", a, b, value.into(), mul)
    }

    /// `self + value * a / b`.
    pub fn addcdiv(&self, a: &Tensor, b: &Tensor, value: impl Into<Scalar>) -> Result<Tensor> {
        ensure!(
            is_differentiable(a.dtype()) || is_differentiable(b.dtype()),
            Runtime,
            "addcdiv: Integer division is not supported; cast {} or {} to floating point",
            a.dtype(),
            b.dtype()
        );
        self.add_term("addcdiv", a, b, value.into(), div)
    }

    fn add_term(
        &self,
        op: &str,
        a: &Tensor,
        b: &Tensor,
        value: Scalar,
        combine: fn(Operand, Operand) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let operands = [self.into(), a.into(), b.into()];
        let dtype = result_type(&operands)?;
        ensure!(dtype != DType::Bool, NotImplemented, "{op}: not implemented for {dtype}");
        operand_shape(op, &operands)?;
        operand_device(op, &operands)?;
        check_fits(op, value, dtype.widened())?;
        let value = if dtype.is_integer() { Scalar::Int(value.to_i64()) } else { value };
        let a = a.to_dtype(dtype.widened())?;
        let a = if value == Scalar::Int(1) { a } else { a.mul(value)? };
        self.add(&combine((&a).into(), b.into())?)?.to_dtype(dtype)
    }

    /// `self + weight * (end - self)`, exact at both ends.
    pub fn lerp<'a>(&self, end: &Tensor, weight: impl Into<Operand<'a>>) -> Result<Tensor> {
        self.between(end, weight.into())
    }

    fn between(&self, end: &Tensor, weight: Operand) -> Result<Tensor> {
        let dtype = self.dtype();
        let others = [Some(end), weight.tensor().filter(|weight| weight.rank() > 0)];
        if let Some(other) = others.into_iter().flatten().find(|other| other.dtype() != dtype) {
            bail!(
                Runtime,
                "lerp: expected dtype {dtype} for all tensors, but got {}",
                other.dtype()
            );
        }
        ensure!(is_differentiable(dtype), NotImplemented, "lerp: not implemented for {dtype}");
        operand_shape("lerp", &[self.into(), end.into(), weight])?;
        let device = operand_device("lerp", &[self.into(), end.into(), weight])?;
        let (start, end) = (self.to_dtype(dtype.widened())?, end.to_dtype(dtype.widened())?);
        let gap = end.sub(&start)?;
        let out = match weight {
            Operand::Scalar(weight) if weight.category() != Category::Complex => {
                match weight.to_f64() {
                    weight if weight.abs() < 0.5 => start.add(&gap.mul(weight)?)?,
                    weight => end.add(&gap.mul(weight - 1.0)?)?,
                }
            }
            _ => {
                let weight = weight.materialize(dtype.widened(), device)?;
                let is_near_start = untracked(|| weight.abs()?.lt(0.5))?;
                let factor = is_near_start.choose(&weight, &weight.sub(1)?)?;
                is_near_start.choose(&start, &end)?.add(&gap.mul(&factor)?)?
            }
        };
        out.to_dtype(dtype)
    }
}
