//! The [Matrix Market](https://math.nist.gov/MatrixMarket/formats.html) format: one matrix, as text.

mod reading;
mod writing;

use std::str::FromStr;

use rushlight_ir::{Error, Result, error};
use rushlight_tensor::Tensor;

pub use reading::{decode, header};
pub use writing::{Style, encode};

/// A matrix on the CPU.
#[derive(Clone)]
pub struct Matrix {
    pub shape: [usize; 2],
    /// The row and the column of each value, from 0. Without them, `values` is the whole matrix.
    pub coordinates: Option<[Tensor; 2]>,
    pub values: Tensor,
}

/// What a file declares.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub shape: [usize; 2],
    /// How many entries a sparse file lists.
    pub entries: Option<usize>,
    pub field: Field,
    pub symmetry: Symmetry,
}

macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $word:literal $(| $other:literal)*),+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($variant),+ }

        impl $name {
            /// As a file spells it.
            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word),+ }
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(word: &str) -> Result<Self> {
                match word.to_ascii_lowercase().as_str() {
                    $($word $(| $other)* => Ok(Self::$variant),)+
                    _ => Err(error!(Value, "Matrix Market: {word:.40} is none of {}", [$($word),+].join(", "))),
                }
            }
        }
    };
}

words! {
    /// The kind of the values. A pattern has none, and reads as ones.
    Field { Real = "real" | "double", Complex = "complex", Integer = "integer", Unsigned = "unsigned-integer", Pattern = "pattern" }
}

words! {
    /// With any but `General`, a file lists only the lower triangle.
    Symmetry { General = "general", Symmetric = "symmetric", Skew = "skew-symmetric", Hermitian = "hermitian" }
}

impl Symmetry {
    /// The values on the other side of the diagonal.
    fn mirrored(self, values: &Tensor) -> Result<Tensor> {
        match self {
            Self::Skew => values.neg(),
            Self::Hermitian => values.conj_physical(),
            _ => Ok(values.clone()),
        }
    }

    /// The first row of a column that a dense file lists.
    fn first_row(self, column: usize) -> usize {
        match self {
            Self::General => 0,
            Self::Skew => column + 1,
            _ => column,
        }
    }
}
