//! Arithmetic on 64-bit words, so that a generator is written once for the host and the devices.

use crate::prelude::*;

/// Sums and products wrap, and shifts bring in zeros.
pub trait Word: Clone {
    /// A constant that goes with this word.
    fn like(&self, value: u64) -> Self;
    fn with(&self, op: BinaryOp, other: &Self) -> Self;

    fn plus(&self, other: &Self) -> Self {
        self.with(BinaryOp::Add, other)
    }

    fn times(&self, other: &Self) -> Self {
        self.with(BinaryOp::Mul, other)
    }

    fn xor(&self, other: &Self) -> Self {
        self.with(BinaryOp::Xor, other)
    }

    fn by(&self, op: BinaryOp, value: u64) -> Self {
        self.with(op, &self.like(value))
    }

    fn rotated_left(&self, count: u32) -> Self {
        self.by(BinaryOp::Shl, count.into()).xor(&self.by(BinaryOp::Shr, (64 - count).into()))
    }

    /// The high and the low word of the product.
    fn wide_times(&self, other: &Self) -> (Self, Self) {
        let halves = |x: &Self| (x.by(BinaryOp::Shr, 32), x.by(BinaryOp::And, u32::MAX.into()));
        let ((a, b), (c, d)) = (halves(self), halves(other));
        let (upper, lower) = halves(&a.times(&d).plus(&b.times(&d).by(BinaryOp::Shr, 32)));
        let carried = b.times(&c).plus(&lower).by(BinaryOp::Shr, 32);
        (a.times(&c).plus(&upper).plus(&carried), self.times(other))
    }
}

impl Word for u64 {
    #[inline(always)]
    fn like(&self, value: u64) -> Self {
        value
    }

    #[inline(always)]
    fn with(&self, op: BinaryOp, &other: &Self) -> Self {
        match op {
            BinaryOp::Add => self.wrapping_add(other),
            BinaryOp::Mul => self.wrapping_mul(other),
            BinaryOp::And => self & other,
            BinaryOp::Or => self | other,
            BinaryOp::Xor => self ^ other,
            BinaryOp::Shl => self.unbounded_shl(other as u32),
            BinaryOp::Shr => self.unbounded_shr(other as u32),
            _ => unreachable!("no generator uses {op:?}"),
        }
    }

    #[inline(always)]
    fn wide_times(&self, &other: &Self) -> (Self, Self) {
        let product = u128::from(*self) * u128::from(other);
        ((product >> 64) as u64, product as u64)
    }
}

/// A tensor of words, or one word for all its elements.
#[derive(Clone)]
pub enum Words {
    Each(Result<Tensor>),
    Same(u64),
}

impl Words {
    fn operand(&self) -> Result<Operand<'_>> {
        match self {
            Self::Each(words) => words.as_ref().map(Operand::Tensor).map_err(Error::clone),
            Self::Same(word) => Ok(Scalar::from(*word).into()),
        }
    }

    pub fn into_tensor(self) -> Result<Tensor> {
        match self {
            Self::Each(words) => words,
            Self::Same(_) => bail!(Runtime, "a generator's output does not depend on its place"),
        }
    }
}

impl Word for Words {
    fn like(&self, value: u64) -> Self {
        Self::Same(value)
    }

    fn with(&self, op: BinaryOp, other: &Self) -> Self {
        if let (Self::Same(a), Self::Same(b)) = (self, other) {
            return Self::Same(a.with(op, b));
        }
        let compute = || {
            let operands = [self.operand()?, other.operand()?];
            Tensor::compute("random_raw", Primitive::Binary(op), DType::U64, &operands, DType::U64)
        };
        Self::Each(compute())
    }
}
