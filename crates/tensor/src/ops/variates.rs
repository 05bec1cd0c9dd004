//! Variates that are made of uniform, normal and gamma ones. There is one for each element, row or
//! matrix of the parameters, and except for counts they can be differentiated in those.

use super::generator::{Draws, Generator, significant_bits};
use super::product::same_dtype;
use crate::prelude::*;

/// The least positive number of a dtype that has all its digits.
fn tiny(dtype: DType) -> f64 {
    match dtype {
        DType::F64 => f64::MIN_POSITIVE,
        DType::F16 => 0.5f64.powi(14),
        _ => f32::MIN_POSITIVE.into(),
    }
}

fn pair(op: &str, a: &Tensor, b: &Tensor) -> Result<Vec<Tensor>> {
    a.check_float(op)?;
    same_dtype(op, a, [b])?;
    Tensor::broadcast_tensors(&[a.clone(), b.clone()])
}

impl Tensor {
    fn open_unit(&self, generator: Option<&Generator>) -> Result<Tensor> {
        Draws { shape: self.shape(), device: self.device(), generator }
            .inner_fractions(self.dtype())
    }

    fn noise(&self, shape: &[usize], generator: Option<&Generator>) -> Result<Tensor> {
        let noise = Tensor::allocate(shape, self.dtype(), self.device())?;
        noise.normal_(0.0, 1.0, generator).map(|()| noise)
    }

    /// Shares that add up to 1 along the last dimension, with these concentrations.
    pub fn sample_dirichlet(&self, generator: Option<&Generator>) -> Result<Tensor> {
        self.check_float("dirichlet")?;
        let (a, dtype) = (self.widened()?, self.dtype());
        // In logarithms, since the variates of small concentrations underflow.
        let logs = a
            .add(1)?
            .standard_gamma(generator)?
            .log()?
            .add(&a.open_unit(generator)?.log()?.div(&a)?)?;
        let most = 1.0 - 0.5f64.powi(significant_bits(dtype) as i32);
        let shares = logs.softmax(-1)?.clamp_min(tiny(dtype))?.clamp_max(most)?;
        shares.masked_fill(&a.lt(0)?, f64::NAN)?.to_dtype(dtype)
    }

    /// Beta variates, with these concentrations at 1 and `other` at 0.
    pub fn sample_beta(&self, other: &Tensor, generator: Option<&Generator>) -> Result<Tensor> {
        Tensor::stack(&pair("beta", self, other)?, -1)?
            .sample_dirichlet(generator)?
            .select(-1, 0)?
            .contiguous()
    }

    /// Chi-squared variates with these degrees of freedom.
    pub fn sample_chi2(&self, generator: Option<&Generator>) -> Result<Tensor> {
        self.mul(0.5)?.standard_gamma(generator)?.mul(2)
    }

    /// Student's t variates with these degrees of freedom.
    pub fn sample_student_t(&self, generator: Option<&Generator>) -> Result<Tensor> {
        let scale = self.sample_chi2(generator)?.div(self)?.rsqrt()?;
        scale.mul(&scale.noise(scale.shape(), generator)?)
    }

    /// F variates, with these degrees of freedom above and `other` below.
    pub fn sample_fisher_snedecor(
        &self,
        other: &Tensor,
        generator: Option<&Generator>,
    ) -> Result<Tensor> {
        let freedoms = pair("fisher_snedecor", self, other)?;
        let mean_square =
            |df: &Tensor| df.sample_chi2(generator)?.div(df)?.clamp_min(tiny(df.dtype()));
        mean_square(&freedoms[0])?.div(&mean_square(&freedoms[1])?)?.clamp_min(tiny(self.dtype()))
    }

    /// Laplace variates about these centres.
    pub fn sample_laplace(&self, scale: &Tensor, generator: Option<&Generator>) -> Result<Tensor> {
        let centred = pair("laplace", self, scale)?[0].open_unit(generator)?.sub(0.5)?;
        let standard = centred.abs()?.mul(-2)?.log1p()?.copysign(&centred)?;
        standard.to_dtype(self.dtype())?.mul(scale)?.add(self)
    }

    /// Normal vectors with these means, whose covariance is `factor` times its transpose.
    pub fn sample_multivariate_normal(
        &self,
        factor: &Tensor,
        generator: Option<&Generator>,
    ) -> Result<Tensor> {
        let (op, means, factors) =
            ("multivariate_normal", ShapeText(self.shape()), ShapeText(factor.shape()));
        self.check_float(op)?;
        let fits = self.rank() >= 1
            && factor.rank() >= 2
            && factor.shape()[factor.rank() - 2..] == [self.size(-1)?; 2];
        ensure!(
            fits,
            Runtime,
            "{op}: means of shape {means} do not go with factors of shape {factors}"
        );
        let shape = broadcast(op, self.shape(), &factor.shape()[..factor.rank() - 1])?;
        self.noise(&shape, generator)?
            .unsqueeze(-2)?
            .matmul(&factor.mt()?)?
            .select(-2, 0)?
            .add(self)
    }

    /// Wishart matrices with these degrees of freedom, whose scale is `factor` times its transpose.
    pub fn sample_wishart(&self, factor: &Tensor, generator: Option<&Generator>) -> Result<Tensor> {
        self.check_float("wishart")?;
        let is_square = factor.rank() >= 2 && factor.size(-1)? == factor.size(-2)?;
        ensure!(
            is_square,
            Runtime,
            "wishart: needs square factors, not shape {}",
            ShapeText(factor.shape())
        );
        let shape =
            broadcast("wishart", self.unsqueeze(-1)?.unsqueeze(-1)?.shape(), factor.shape())?;
        // Bartlett's decomposition.
        let lost = Tensor::arange_to(factor.size(-1)?, self.device())?.to_dtype(self.dtype())?;
        let freedoms = self.unsqueeze(-1)?.sub(&lost)?.expand(&shape[..shape.len() - 1])?;
        let diagonal = freedoms.sample_chi2(generator)?.sqrt()?.diag_embed(0, -2, -1)?;
        let root = factor.matmul(&self.noise(&shape, generator)?.tril(-1)?.add(&diagonal)?)?;
        root.matmul(&root.mt()?)
    }

    /// How often each category comes up in so many trials, by the weights along the last dimension.
    pub fn sample_multinomial(&self, trials: i64, generator: Option<&Generator>) -> Result<Tensor> {
        let (op, shape) = ("multinomial", ShapeText(self.shape()));
        ensure!(
            self.rank() >= 1 && trials >= 0,
            Runtime,
            "{op}: cannot make {trials} trials with weights of shape {shape}"
        );
        let counts = Tensor::zeros(self.shape(), DType::I64, self.device())?;
        if trials == 0 || self.numel() == 0 {
            return Ok(counts);
        }
        let rows = self.reshape([-1, self.size(-1)? as i64])?;
        let drawn = rows.multinomial(trials, true, generator)?;
        counts.view(rows.shape())?.scatter_add(1, &drawn, &drawn.ones_like()?)?.view(self.shape())
    }
}
