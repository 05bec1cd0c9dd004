//! Logical and bitwise operations.

use super::arithmetic::apply;
use crate::prelude::*;

fn logical(op: &str, binary: BinaryOp, a: Operand, b: Operand) -> Result<Tensor> {
    match [a, b].map(|operand| operand.tensor().filter(|tensor| tensor.dtype().is_complex())) {
        [Some(a), _] => logical(op, binary, (&a.to_dtype(DType::Bool)?).into(), b),
        [_, Some(b)] => logical(op, binary, a, (&b.to_dtype(DType::Bool)?).into()),
        _ => apply(op, binary, DType::Bool, a, b),
    }
}

/// Where both are nonzero.
pub fn logical_and(a: Operand, b: Operand) -> Result<Tensor> {
    logical("logical_and", BinaryOp::And, a, b)
}

/// Where either is nonzero.
pub fn logical_or(a: Operand, b: Operand) -> Result<Tensor> {
    logical("logical_or", BinaryOp::Or, a, b)
}

/// Where exactly one is nonzero.
pub fn logical_xor(a: Operand, b: Operand) -> Result<Tensor> {
    logical("logical_xor", BinaryOp::Xor, a, b)
}

fn bitwise(op: &str, binary: BinaryOp, a: Operand, b: Operand) -> Result<Tensor> {
    let dtype = result_type(&[a, b])?;
    let takes_bool = !matches!(binary, BinaryOp::Shl | BinaryOp::Shr);
    ensure!(
        dtype.is_integer() || takes_bool && dtype == DType::Bool,
        NotImplemented,
        "{op}: not implemented for {dtype}"
    );
    apply(op, binary, dtype, a, b)
}

/// `a & b`.
pub fn bitwise_and(a: Operand, b: Operand) -> Result<Tensor> {
    bitwise("bitwise_and", BinaryOp::And, a, b)
}

/// `a | b`.
pub fn bitwise_or(a: Operand, b: Operand) -> Result<Tensor> {
    bitwise("bitwise_or", BinaryOp::Or, a, b)
}

/// `a ^ b`.
pub fn bitwise_xor(a: Operand, b: Operand) -> Result<Tensor> {
    bitwise("bitwise_xor", BinaryOp::Xor, a, b)
}

/// `a << b`.
pub fn bitwise_left_shift(a: Operand, b: Operand) -> Result<Tensor> {
    bitwise("bitwise_left_shift", BinaryOp::Shl, a, b)
}

/// `a >> b`, keeping the sign.
pub fn bitwise_right_shift(a: Operand, b: Operand) -> Result<Tensor> {
    bitwise("bitwise_right_shift", BinaryOp::Shr, a, b)
}

binary_methods! {
    /// Where both are nonzero.
    logical_and,
    /// Where either is nonzero.
    logical_or,
    /// Where exactly one is nonzero.
    logical_xor,
    /// `self & other`.
    bitwise_and,
    /// `self | other`.
    bitwise_or,
    /// `self ^ other`.
    bitwise_xor,
    /// `self << other`.
    bitwise_left_shift,
    /// `self >> other`, keeping the sign.
    bitwise_right_shift,
}

impl Tensor {
    /// Where an element is zero.
    pub fn logical_not(&self) -> Result<Tensor> {
        if self.dtype() == DType::Bool { self.bitwise_not() } else { self.eq(0) }
    }

    /// `~self`.
    pub fn bitwise_not(&self) -> Result<Tensor> {
        let dtype = self.dtype();
        ensure!(
            !is_differentiable(dtype),
            NotImplemented,
            "bitwise_not: not implemented for {dtype}"
        );
        self.map_in("bitwise_not", UnaryOp::Not, dtype)
    }
}
