//! The functions of `scipy.special` that PyTorch lacks. Each is NaN where it would be inaccurate.

mod airy;
mod beta;
mod coefficients;
mod elliptic;
mod fresnel;
mod gamma;
mod hypergeometric;
mod incomplete_beta;
mod legendre;

use std::f64::consts::PI;

use super::exact::Exact;
use super::formula::{Term, roomy};
use crate::prelude::*;

impl Exact {
    /// The sine of pi times this number.
    fn sin_pi(&self) -> Term {
        let whole = self.high.round();
        ((&self.high - &whole + &self.low) * PI).sin() * whole.parity()
    }
}

impl Term {
    fn is_within(&self, low: f64, high: f64) -> Term {
        self.ge(low).and(self.le(high))
    }

    fn not(&self) -> Term {
        self.map(Tensor::logical_not)
    }

    /// -1 to the power of this whole number.
    fn parity(&self) -> Term {
        1.0 - (self - (self * 0.5).floor() * 2.0) * 2.0
    }

    /// The largest relative error of one rounding.
    fn unit(&self) -> f64 {
        0.5 * if self.is_double() { f64::EPSILON } else { f32::EPSILON.into() }
    }

    /// Reads whether any element is true.
    fn holds_anywhere(&self) -> Result<bool> {
        let flags = self.tensor()?.all_samples()?;
        Ok(flags.device() != Device::Meta && flags.any(Dims::ALL, false)?.item()?.is_nonzero())
    }

    /// NaN outside `domain`. As a product, so that the gradient is NaN there too.
    fn only_in(&self, domain: &Term) -> Term {
        self * self.map(|x| x.constant(f64::NAN)).unless(domain, 1.0)
    }
}

/// The arguments in one shape and in the dtype to compute in, and the dtype of the result.
fn terms<const N: usize>(op: &str, arguments: [&Tensor; N]) -> Result<([Term; N], DType)> {
    let operands = arguments.map(Operand::Tensor);
    let (dtype, shape) = (floating(result_type(&operands)?), operand_shape(op, &operands)?);
    check_real(op, dtype)?;
    let device = operand_device(op, &operands)?;
    let spread = |x: &Tensor| x.to_device(device)?.to_dtype(roomy(dtype, device))?.expand(&shape);
    Ok((arguments.map(|x| Term(spread(x))), dtype))
}

/// A real function of several tensors, with no derivative.
fn of_several<const N: usize>(
    op: &str,
    arguments: [&Tensor; N],
    function: impl FnOnce([Term; N]) -> Term,
) -> Result<Tensor> {
    untracked(|| {
        let (terms, dtype) = terms(op, arguments)?;
        function(terms).0?.to_dtype(dtype)
    })
}

/// The polynomial with these coefficients, lowest first.
fn horner(coefficients: &[f64], x: &Term) -> Term {
    coefficients.iter().rev().fold(x.map(|x| x.constant(0.0)), |sum, &next| sum * x + next)
}
