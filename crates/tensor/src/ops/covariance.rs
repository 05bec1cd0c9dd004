//! Covariances and correlations of variables, which are the rows of a matrix.

use crate::prelude::*;

fn checked_weights(name: &str, weights: &Tensor, count: usize, integers: bool) -> Result<Tensor> {
    let (dtype, shape) = (weights.dtype(), ShapeText(weights.shape()));
    let kind = if integers { "integers" } else { "floats" };
    ensure!(
        weights.rank() <= 1
            && weights.numel() == count
            && if integers { dtype.is_integer() } else { dtype.is_float() },
        Runtime,
        "cov: {name} must be {count} {kind}, not {dtype} of shape {shape}"
    );
    weights.provided("cov", &weights.lt(0)?.logical_not()?, "weights must not be negative")
}

impl Tensor {
    /// The covariance matrix. `frequencies` repeat observations, and `reliabilities` weigh them.
    pub fn cov(
        &self,
        correction: i64,
        frequencies: Option<&Tensor>,
        reliabilities: Option<&Tensor>,
    ) -> Result<Tensor> {
        let shape = ShapeText(self.shape());
        ensure!(self.rank() <= 2, Runtime, "cov: needs at most two dimensions, not {shape}");
        self.check_not_bool("cov")?;
        let rows = if self.rank() == 2 { self.clone() } else { self.reshape([1, self.numel()])? };
        let dtype = floating(promote_types(
            self.dtype(),
            reliabilities.map_or(self.dtype(), Tensor::dtype),
        )?);
        let (x, count) = (rows.to_dtype(dtype)?, rows.shape()[1]);
        let real = x.dtype().real();
        let mut weights = Tensor::filled(&[count], 1, real, x.device())?;
        if let Some(frequencies) = frequencies {
            weights = weights.mul(&checked_weights("fweights", frequencies, count, true)?)?;
        }
        let reliabilities = reliabilities.map(|w| checked_weights("aweights", w, count, false));
        let reliabilities = reliabilities.transpose()?;
        if let Some(reliabilities) = &reliabilities {
            weights = weights.mul(reliabilities)?.to_dtype(real)?;
        }
        let total = weights.sum(Dims::ALL, false)?;
        let lost = match &reliabilities {
            Some(reliabilities) => {
                weights.mul(reliabilities)?.sum(Dims::ALL, false)?.div(&total)?
            }
            None => total.constant(1)?,
        };
        let freedom = total.sub(&lost.mul(correction)?)?.clamp_min(0)?;
        let centred = x.sub(&x.mul(&weights)?.sum(1, true)?.div(&total)?)?;
        let products = centred.matmul(&centred.mul(&weights)?.adjoint()?)?;
        let out = products.div(&freedom)?.squeeze(Dims::ALL)?;
        if frequencies.is_none() && reliabilities.is_none() {
            return Ok(out);
        }
        out.provided("cov", &total.ne(0)?, "the weights sum to zero")
    }

    /// The matrix of Pearson's correlation coefficients.
    pub fn corrcoef(&self) -> Result<Tensor> {
        let covariance = self.cov(1, None, None)?;
        if covariance.rank() == 0 {
            return covariance.div(&covariance);
        }
        let spread = covariance.diagonal(0, 0, 1)?.real()?.sqrt()?;
        let ratios = covariance.div(&spread.unsqueeze(1)?)?.div(&spread)?;
        let held = |part: &Tensor| part.clamp(Some((-1).into()), Some(1.into()));
        match ratios.dtype().is_complex() {
            true => Tensor::complex(&held(&ratios.real()?)?, &held(&ratios.imag()?)?),
            false => held(&ratios),
        }
    }
}
