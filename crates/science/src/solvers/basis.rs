//! Orthonormal vectors, as the rows of one matrix, so that a projection is two matrix products.

use num_complex::Complex64;
use rushlight_ir::{DType, Device, Result};
use rushlight_tensor::Tensor;

use super::operator::Operator;
use super::task::Link;
use super::vectors::{epsilon, read_all, real_dot};

pub struct Basis {
    rows: Tensor,
    /// The matrix of the inner product, if that is not the identity.
    metric: Option<Operator>,
}

/// A vector, split into its parts along a basis and the rest.
pub struct Split {
    pub along: Vec<Complex64>,
    pub rest: Tensor,
    /// The length of the rest; 0 if that is only rounding.
    pub length: f64,
}

impl Basis {
    pub fn new(
        shape: [usize; 2],
        dtype: DType,
        device: Device,
        metric: Option<Operator>,
    ) -> Result<Self> {
        Ok(Self { rows: Tensor::empty(shape, dtype, device)?, metric })
    }

    pub fn rows(&self, first: usize, count: usize) -> Result<Tensor> {
        self.rows.narrow(0, first as i64, count as i64)
    }

    pub fn row(&self, row: usize) -> Result<Tensor> {
        self.rows.select(0, row as i64)
    }

    /// Changes the room to `count` rows, keeping the first `kept`.
    pub fn resize(&mut self, count: usize, kept: usize) -> Result<()> {
        let old = self.rows(0, kept)?;
        self.rows = Tensor::empty([count, old.shape()[1]], old.dtype(), old.device())?;
        self.rows(0, kept)?.copy_(&old)
    }

    pub fn put(&self, row: usize, vector: &Tensor, length: f64) -> Result<()> {
        self.row(row)?.copy_(&vector.mul(length.recip())?)
    }

    /// `x`, ready for a plain inner product.
    pub async fn weighted(&self, link: &Link, x: &Tensor) -> Result<Tensor> {
        match &self.metric {
            Some(metric) => metric.apply(link, x).await,
            None => Ok(x.clone()),
        }
    }

    /// Splits `x` along the first `count` rows, by Gram-Schmidt, which is repeated while it cancels.
    /// The caller may have `removed` a 0-d multiple of the last row already.
    pub async fn split(
        &self,
        link: &Link,
        count: usize,
        mut x: Tensor,
        removed: Option<Tensor>,
    ) -> Result<Split> {
        let (rows, mut along) = (self.rows(0, count)?, vec![Complex64::ZERO; count]);
        let size = |parts: &[Complex64]| parts.iter().map(Complex64::norm_sqr).sum::<f64>().sqrt();
        for pass in 0..3 {
            let parts = rows.matmul(&self.weighted(link, &x).await?.conj()?)?.conj()?;
            x = x.sub(&parts.matmul(&rows)?)?;
            let square = real_dot(&x, &self.weighted(link, &x).await?)?;
            let wanted =
                [&parts, &square].into_iter().chain(removed.as_ref().filter(|_| pass == 0));
            let found = read_all(link, &Vec::from_iter(wanted)).await?;
            along.iter_mut().zip(&found).for_each(|(sum, part)| *sum += part);
            if let Some(part) = found.get(count + 1) {
                along[count - 1] += part;
            }
            let square = found[count].re;
            let length = if square < 0.0 { 0.0 } else { square.sqrt() };
            if length <= epsilon(x.dtype()) * size(&along) && length.is_finite() {
                break;
            }
            if length >= size(&found[..count]) || length.is_nan() {
                return Ok(Split { along, rest: x, length });
            }
        }
        Ok(Split { along, rest: x, length: 0.0 })
    }
}
