//! The operations, one file to a family.
//!
//! # Writing an operation
//!
//! Start a file with `use crate::prelude::*` and add methods to `Tensor`. Check the arguments
//! first, naming the operation in each error. A composition of other operations is then done: it
//! runs on every device and has derivatives of every order, in both modes.
//!
//! To queue a primitive or a routine, see `queue.rs`. What is queued there has no derivative, and
//! neither has what runs inside `untracked`; state one with `Derivative`:
//!
//! ```text
//! let out = untracked(|| ...)?;
//! Derivative::of("MulBackward0", [a, b])
//!     .save_for(&[0], b) // slot 0, kept only if input 0 needs a gradient
//!     .save_for(&[1], a) // slot 1
//!     .pointwise()
//!     .each(out, |pass, input| pass.grad().mul(pass.operand(input)?))
//! ```
//!
//! - Save tensors, never capture them: saved ones are checked for writes and freed in time. A
//!   tensor that is alive at a flush has to be stored, so save as little as the rule needs.
//! - Backward sums and casts each gradient to its input's shape and dtype.
//! - A rule made of ordinary operations can be differentiated again. One that calls a routine asks
//!   `Pass::is_differentiated`, and if so goes `Pass::through` a decomposition.
//! - Forward mode transposes the rule; `pointwise` and `linear` name cheaper ways.
//! - In-place and `out=` forms come from `Tensor::update` and `Tensor::assign_out`.

/// Makes methods of the free functions of two operands that have these names.
macro_rules! binary_methods {
    ($($(#[$doc:meta])* $name:ident,)+) => {
        impl Tensor {$(
            $(#[$doc])*
            #[inline]
            pub fn $name<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Tensor> {
                $name(self.into(), other.into())
            }
        )+}
    };
}

mod activation;
mod arithmetic;
mod array_rules;
mod attention;
#[cfg(feature = "science")]
mod bit_generators;
#[cfg(feature = "special-products")]
mod byte_products;
mod calculus;
mod checks;
mod choose;
mod class_loss;
mod compare;
mod complex;
mod complex_math;
mod contraction;
mod convolution;
mod copy;
mod covariance;
mod creation;
mod ctc_loss;
mod cumulative;
mod diagonals;
mod distance;
mod division;
mod divisors;
mod dropout;
mod einsum;
mod embedding;
mod embedding_bag;
mod enumeration;
mod exponential;
mod extrema;
mod flip_roll;
mod float_bits;
#[cfg(feature = "fft")]
mod fourier;
mod gather;
mod generator;
mod grid_sample;
mod histogram;
mod in_place;
mod indexing;
mod joining;
#[cfg(feature = "linalg")]
mod linalg;
mod logic;
mod loss;
mod margin_loss;
mod matmul;
mod max_min;
mod nonzero;
mod normalization;
pub mod optim;
mod pad;
mod patches;
mod pooling;
mod pooling_variants;
mod positions;
mod power;
mod precision;
mod product;
#[cfg(feature = "science")]
mod quasirandom;
mod random;
mod recurrent;
mod repeat;
mod resampling;
mod reshape;
mod restride;
mod sampled;
#[cfg(feature = "science")]
mod samples;
mod scatter;
mod searching;
mod selection;
#[cfg(feature = "special-products")]
mod semi_structured;
#[cfg(feature = "special-products")]
mod semiring;
#[cfg(feature = "fft")]
mod short_time;
mod softmax;
mod sort;
#[cfg(feature = "sparse")]
mod sparse;
mod special;
mod split;
mod sums;
mod tapers;
mod trigonometric;
mod unary;
mod unique;
mod variance;
#[cfg(feature = "science")]
mod variates;
mod vector_norms;
mod view;
mod window;

pub use activation::Gate;
pub use attention::AttentionOptions;
#[cfg(feature = "science")]
pub use bit_generators::{Algorithm, BitGenerator};
#[cfg(feature = "special-products")]
pub use byte_products::ScaledMmOptions;
pub use calculus::Spacing;
pub use class_loss::ClassOptions;
pub use contraction::{ContractionOrder, OrderSearch};
#[doc(hidden)]
pub use contraction::{Label, Network, Term};
pub use convolution::{ConvOptions, Padding};
pub use ctc_loss::CtcOptions;
pub use embedding_bag::Bags;
#[cfg(feature = "fft")]
pub use fourier::{FftNorm, Fourier};
pub use generator::{Generator, GeneratorState};
pub use grid_sample::Outside;
pub use histogram::Bins;
pub use indexing::Index;
#[cfg(feature = "linalg")]
pub use linalg::{Basis, Cutoff, GeneralizedEigen, LeastSquares, LstsqDriver, QrMode};
pub use loss::Reduction;
pub use margin_loss::TripletOptions;
pub use normalization::{Affine, RunningStats};
pub use pad::PadMode;
pub use patches::Patches;
pub use pooling::PoolOptions;
pub use precision::Tf32;
#[cfg(feature = "science")]
pub use quasirandom::{Halton, LatinHypercube, Sobol};
pub use recurrent::{Cell, Recurrence};
pub use resampling::{Resampling, Resize};
pub use scatter::ScatterReduction;
#[cfg(feature = "special-products")]
pub use semi_structured::SemiStructured;
#[cfg(feature = "special-products")]
pub use semiring::Semiring;
#[cfg(feature = "fft")]
pub use short_time::Frames;
pub use sort::Interpolation;
#[cfg(feature = "sparse")]
#[doc(hidden)]
pub use sparse::{Regrouping, SparsePattern};
pub use special::{Bessel, Polynomial};
pub use tapers::Taper;
pub use unique::Unique;

/// The operations on two operands as functions, so that either may be a number.
pub mod binary {
    pub use super::arithmetic::{add, add_scaled, div, mul, sub, sub_scaled};
    pub use super::compare::{eq, ge, gt, le, lt, ne};
    pub use super::division::{div_trunc, floor_divide, fmod, remainder};
    pub use super::exponential::{logaddexp, logaddexp2, xlogy};
    pub use super::extrema::{fmax, fmin, maximum, minimum};
    pub use super::logic::{
        bitwise_and, bitwise_left_shift, bitwise_or, bitwise_right_shift, bitwise_xor, logical_and,
        logical_or, logical_xor,
    };
    pub use super::power::{float_power, ldexp, pow};
    pub use super::special::{gammainc, gammaincc, xlog1py, zeta};
    pub use super::trigonometric::atan2;
    pub use super::unary::{copysign, hypot};
}
