//! Orthogonal polynomials, by their recurrences.

use super::formula::{Term, of_two};
use crate::prelude::*;

/// Each degree adds steps to the kernel.
const MAX_DEGREE: f64 = 10_000.0;

/// A family of orthogonal polynomials.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Polynomial {
    /// Chebyshev's, of the first to the fourth `kind`; if `shifted`, on `0..1`.
    Chebyshev {
        kind: u8,
        shifted: bool,
    },
    /// The physicists' Hermite polynomials.
    Hermite,
    /// The probabilists' Hermite polynomials.
    HermiteE,
    Laguerre,
    Legendre,
}

impl Polynomial {
    /// `[a, b, c, d]` in `d p(k + 1) = (a x + b) p(k) - c p(k - 1)`.
    fn recurrence(self, k: f64) -> [f64; 4] {
        match self {
            Self::Chebyshev { kind: 1, .. } if k == 0.0 => [1.0, 0.0, 0.0, 1.0],
            Self::Chebyshev { kind: 3, .. } if k == 0.0 => [2.0, -1.0, 0.0, 1.0],
            Self::Chebyshev { kind: 4, .. } if k == 0.0 => [2.0, 1.0, 0.0, 1.0],
            Self::Chebyshev { .. } => [2.0, 0.0, 1.0, 1.0],
            Self::Hermite => [2.0, 0.0, 2.0 * k, 1.0],
            Self::HermiteE => [1.0, 0.0, k, 1.0],
            Self::Laguerre => [-1.0, 2.0 * k + 1.0, k, k + 1.0],
            Self::Legendre => [2.0 * k + 1.0, 0.0, k, k + 1.0],
        }
    }

    /// The polynomial of each `degree`, which is truncated, at `x`; 0 for a negative degree. A
    /// tensor of degrees is read. As in PyTorch, there is no derivative.
    pub fn at(self, x: Operand, degree: Operand) -> Result<Tensor> {
        let highest = match degree {
            Operand::Scalar(degree) => degree.to_f64(),
            Operand::Tensor(degree) if degree.numel() == 0 => 0.0,
            Operand::Tensor(degree) if degree.device() == Device::Meta => 0.0,
            Operand::Tensor(degree) => {
                degree.detach().nan_to_num(None, None, None)?.max()?.item()?.to_f64()
            }
        };
        ensure!(
            highest <= MAX_DEGREE,
            Value,
            "polynomial: the degree may be at most {MAX_DEGREE}, but is {highest}"
        );
        of_two("polynomial", [x, degree], |x, degree| {
            let is_shifted = matches!(self, Self::Chebyshev { shifted: true, .. });
            let x = if is_shifted { x.roomy() * 2.0 - 1.0 } else { x.roomy() };
            let constant = |value: f64| Term(x.tensor().and_then(|x| x.filled_like(value)));
            let (mut before, mut current) = (constant(0.0), constant(1.0));
            let mut value = before.unless(&degree.gt(-1.0), 1.0);
            for k in (0..highest as i32).map(f64::from) {
                let [a, b, c, d] = self.recurrence(k);
                (current, before) = (((&x * a + b) * &current - before * c) / d, current);
                value = value.unless(&degree.ge(k + 1.0), &current);
            }
            value
        })
    }
}
