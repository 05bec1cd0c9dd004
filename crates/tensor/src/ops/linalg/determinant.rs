//! Determinants and their logarithms.

use super::lu::Lu;
use super::prelude::*;
use super::solve::solve_with;

/// The determinant of the permutation.
fn parity(factors: &Lu) -> Result<Tensor> {
    let Lu { packed, pivots } = factors;
    let rows = Tensor::arange_to(packed.sides()[0], packed.device())?.add(1)?;
    let exchanges = pivots.ne(&rows.to_dtype(DType::I32)?)?.sum(-1, false)?;
    exchanges.bitwise_and(1)?.mul(-2)?.add(1)?.to_dtype(packed.dtype().real())
}

fn inverse_adjoint(a: &Tensor, factors: &Lu) -> Result<Tensor> {
    solve_with(a, factors, &a.identity_matrix(a.sides())?, true)
}

fn determinant(a: &Tensor, factors: &Lu) -> Result<Tensor> {
    let value = factors.packed.main_diagonal()?.prod(-1, false)?.mul(&parity(factors)?)?;
    let mut derivative = Derivative::of("LinalgDetBackward0", [a]);
    derivative.save(a).save(&factors.packed).save(&factors.pivots).save_output().each(
        value,
        |pass, _| {
            // The gradient is the adjugate, which is continuous, so a zero pivot is nudged. PyTorch's
            // plain backward pass multiplies by the determinant itself, and so gives 0 there.
            let (a, mut factors) = (pass.saved(0)?, Lu::saved(pass, 1)?);
            if a.numel() == 0 {
                return a.zeros_like();
            }
            let diagonal = factors.packed.main_diagonal()?;
            let largest = diagonal.abs()?.amax(-1, true)?;
            let nudge = largest.masked_fill(&largest.eq(0)?, 1)?.mul(epsilon(a.dtype()))?;
            factors.packed =
                factors.packed.with_diagonal(&diagonal.eq(0)?.choose(&nudge, &diagonal)?)?;
            let value =
                if pass.is_differentiated() { &determinant(a, &factors)? } else { pass.saved(3)? };
            let scale = pass.grad().mul(&value.conj()?)?;
            inverse_adjoint(a, &factors)?.scale_matrices(&scale)
        },
    )
}

impl Tensor {
    /// The determinant.
    pub fn det(&self) -> Result<Tensor> {
        check_square("linalg.det", self)?;
        if self.sides() == [1, 1] {
            return self.squeeze([-2, -1])?.copy();
        }
        determinant(self, &Lu::of(self, true)?.0)
    }

    /// The sign of the determinant, and the logarithm of its absolute value.
    pub fn slogdet(&self) -> Result<(Tensor, Tensor)> {
        check_square("linalg.slogdet", self)?;
        let (factors, _) = Lu::of(self, true)?;
        let diagonal = factors.packed.main_diagonal()?;
        let sign = diagonal.sgn()?.prod(-1, false)?.mul(&parity(&factors)?)?;
        let logarithm = diagonal.abs()?.log()?.sum(-1, false)?;
        let mut derivative = Derivative::of("LinalgSlogdetBackward0", [self]);
        derivative.save(self).save(&factors.packed).save(&factors.pivots).save_output_at(0);
        let [sign, logarithm] = fixed(derivative.jointly_many(vec![sign, logarithm], |pass| {
            let (a, sign) = (pass.saved(0)?, pass.saved(3)?);
            let mut scale = grad_or_zeros(pass, 1, &sign.real()?)?;
            if let Some(grad) = pass.grad_of(0).filter(|_| a.dtype().is_complex()) {
                scale = Tensor::complex(&scale, &grad.mul(&sign.conj()?)?.imag()?)?;
            }
            Ok(smallvec![Some(inverse_adjoint(a, &Lu::saved(pass, 1)?)?.scale_matrices(&scale)?)])
        })?);
        Ok((sign, logarithm))
    }

    /// The logarithm of the determinant; NaN where a real one is negative.
    pub fn logdet(&self) -> Result<Tensor> {
        check_square("logdet", self)?;
        let (sign, logarithm) = self.slogdet()?;
        if self.dtype().is_complex() {
            return sign.log()?.add(&logarithm);
        }
        logarithm.masked_fill(&sign.lt(0)?, f64::NAN)
    }
}
