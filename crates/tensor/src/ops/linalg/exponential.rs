//! The matrix exponential, by scaling, a Padé approximant and squaring. It is a composition, so its
//! derivative is that of the same approximant.

use super::prelude::*;
use super::solve::divide;

/// The approximant's degree, and the size up to which it is exact to rounding (Higham, 2005; taken
/// lower, since the denominator cancels near the limit).
fn approximant(dtype: DType) -> (usize, f64) {
    if dtype.real() == DType::F64 { (13, 4.0) } else { (7, 2.0) }
}

/// For each matrix, how often it must be halved. The measure is the growth of the fourth and fifth
/// powers of `|a|`, which for a matrix far from normal is much less than its norm.
fn halvings(a: &Tensor) -> Result<Tensor> {
    let sizes = a.detach().abs()?;
    let mut sums = sizes.sum(-2, true)?;
    let norm = sums.amax(-1, true)?;
    let (sizes, mut growth) = (sizes.div(&norm)?, norm.zeros_like()?);
    sums = sums.div(&norm)?;
    for power in 2..=5 {
        sums = sums.matmul(&sizes)?;
        if power >= 4 {
            let least = if sums.dtype() == DType::F64 { 1e-300 } else { 1e-37 };
            growth =
                growth.maximum(&sums.amax(-1, true)?.clamp_min(least)?.pow(1.0 / power as f64)?)?;
        }
    }
    let count = growth.mul(&norm)?.div(approximant(a.dtype()).1)?.log2()?.ceil()?.clamp_min(0)?;
    count.isfinite()?.choose(&count, 0)
}

fn pade(a: &Tensor) -> Result<Tensor> {
    let degree = approximant(a.dtype()).0;
    let mut coefficients = vec![1.0];
    for k in 1..=degree {
        let ratio = (degree + 1 - k) as f64 / (k * (2 * degree + 1 - k)) as f64;
        coefficients.push(coefficients[k - 1] * ratio);
    }
    let second = a.matmul(a)?;
    let fourth = second.matmul(&second)?;
    let powers = [&second, &fourth, &fourth.matmul(&second)?];
    let combine = |weights: &[f64]| {
        let first = second.mul(weights[0])?;
        (1..3).try_fold(first, |sum, k| sum.add(&powers[k].mul(weights[k])?))
    };
    // The terms of one parity, as a polynomial in the square.
    let half = |parity: usize| {
        let weights = Vec::from_iter(coefficients[parity..].iter().copied().step_by(2));
        let low = combine(&weights[1..])?.add(&a.identity_matrix(a.sides())?.mul(weights[0])?)?;
        if weights.len() == 4 {
            Ok(low)
        } else {
            low.add(&powers[2].matmul(&combine(&weights[4..])?)?)
        }
    };
    let (even, odd) = (half(0)?, a.matmul(&half(1)?)?);
    divide(&even.sub(&odd)?, &even.add(&odd)?)
}

blocking! {
    /// The matrix exponential.
    matrix_exp() -> Tensor = matrix_exp_async;
}

impl Tensor {
    /// [`Tensor::matrix_exp`], for hosts that cannot wait for a GPU.
    pub async fn matrix_exp_async(&self) -> Result<Tensor> {
        check_square_shape("linalg.matrix_exp", self)?;
        let a = self.widened()?;
        check_matrices("linalg.matrix_exp", &a)?;
        if a.numel() == 0 || a.sides()[0] == 1 {
            return self.exp();
        }
        let counts = halvings(&a)?;
        let most = read_largest(&counts).await? as i64;
        let mut result = pade(&a.mul(&counts.neg()?.exp2()?)?)?;
        for done in 0..most {
            // A matrix that is finished is squared as zero, since its square may overflow.
            let is_due = counts.gt(done)?;
            let factor = is_due.choose(&result, 0)?;
            result = is_due.choose(&factor.matmul(&factor)?, &result)?;
        }
        result.to_dtype(self.dtype())
    }
}
