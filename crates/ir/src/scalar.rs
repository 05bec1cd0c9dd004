//! A number of the host language, before it has a dtype.

use std::fmt;

use crate::{Category, Ty};

/// A number given as an argument, or read from a tensor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Bool(bool),
    Int(i64),
    /// Only for values above `i64::MAX`.
    UInt(u64),
    Float(f64),
    Complex(f64, f64),
}

impl Scalar {
    pub fn category(self) -> Category {
        match self {
            Self::Bool(_) => Category::Bool,
            Self::Int(_) | Self::UInt(_) => Category::Integer,
            Self::Float(_) => Category::Float,
            Self::Complex(..) => Category::Complex,
        }
    }

    /// The real part.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Bool(value) => f64::from(value),
            Self::Int(value) => value as f64,
            Self::UInt(value) => value as f64,
            Self::Float(value) | Self::Complex(value, _) => value,
        }
    }

    /// The real part, truncated towards zero.
    pub fn to_i64(self) -> i64 {
        match self {
            Self::Bool(value) => i64::from(value),
            Self::Int(value) => value,
            Self::UInt(value) => value as i64,
            Self::Float(value) | Self::Complex(value, _) => value as i64,
        }
    }

    pub fn is_nonzero(self) -> bool {
        self.to_f64() != 0.0 || matches!(self, Self::Complex(_, imaginary) if imaginary != 0.0)
    }

    /// This number as a kernel parameter: the bits of a `ty`, in the low end of the word.
    pub fn to_bits(self, ty: Ty) -> u64 {
        match (ty, self) {
            (Ty::Bool, _) => u64::from(self.is_nonzero()),
            (Ty::I32, _) => u64::from(self.to_i64() as u32),
            (Ty::U64, Self::Float(value)) if value > 0.0 => value as u64,
            (Ty::I64 | Ty::U64, _) => self.to_i64() as u64,
            (Ty::F32, Self::Int(value)) => u64::from((value as f32).to_bits()),
            (Ty::F32, _) => u64::from((self.to_f64() as f32).to_bits()),
            (Ty::F64, _) => self.to_f64().to_bits(),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value}"),
            Self::UInt(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Complex(real, imaginary) => write!(f, "({real:?}{imaginary:+?}j)"),
        }
    }
}

macro_rules! scalar_from {
    ($variant:ident($wide:ty): $($number:ty),+) => {$(
        impl From<$number> for Scalar {
            fn from(value: $number) -> Self {
                Self::$variant(<$wide>::from(value))
            }
        }
    )+};
}

scalar_from!(Bool(bool): bool);
scalar_from!(Int(i64): i8, i16, i32, i64, u8, u16, u32);
scalar_from!(Float(f64): f32, f64);

impl From<u64> for Scalar {
    fn from(value: u64) -> Self {
        i64::try_from(value).map_or(Self::UInt(value), Self::Int)
    }
}

impl From<usize> for Scalar {
    fn from(value: usize) -> Self {
        Self::from(value as u64)
    }
}
