//! The contract of the Fourier transform.

use crate::{DType, RoutineCall, View};

/// Which side of a transform is real. The other side then has a Hermitian symmetry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FftKind {
    /// `[.., n, 2] -> [.., n, 2]`.
    Complex,
    /// `[.., n] -> [.., n / 2 + 1, 2]`, or all `n` frequencies.
    FromReal,
    /// `[.., n / 2 + 1, 2] -> [.., n]`. Imaginary parts that the symmetry makes 0 are not used.
    ToReal,
}

/// What the result of a transform of `n` points is divided by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FftDivisor {
    One,
    RootOfLength,
    Length,
}

/// `y[k] = Σ x[j] exp(-2πi jk / n)` along the last dimension, for any `n`. A complex operand has
/// one more dimension, of stride 1, for its parts; its other strides and its offset are even.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fft {
    pub kind: FftKind,
    /// Whether the exponent is positive instead.
    pub inverse: bool,
    pub divisor: FftDivisor,
}

impl Fft {
    /// The input and the output of a call, with each pair of parts as one complex element.
    pub fn operands(self, call: &RoutineCall) -> [View; 2] {
        let joined = |view: &View, is_real: bool| {
            let mut view = view.clone();
            if !is_real {
                view.dtype = if view.dtype == DType::F32 { DType::C64 } else { DType::C128 };
                view.layout.shape.pop();
                view.layout.strides.pop();
                view.layout.strides.iter_mut().for_each(|stride| *stride /= 2);
                view.layout.offset /= 2;
            }
            view
        };
        [
            joined(&call.inputs[0], self.kind == FftKind::FromReal),
            joined(&call.outputs[0], self.kind == FftKind::ToReal),
        ]
    }

    /// The number of points, given [`Fft::operands`].
    pub fn length(self, [x, y]: &[View; 2]) -> usize {
        let whole = if self.kind == FftKind::ToReal { y } else { x };
        whole.layout.shape[whole.layout.rank() - 1]
    }

    /// The factor of the result.
    pub fn scale(self, length: usize) -> f64 {
        match self.divisor {
            FftDivisor::One => 1.0,
            FftDivisor::RootOfLength => (length as f64).sqrt().recip(),
            FftDivisor::Length => (length as f64).recip(),
        }
    }
}
