//! Eigenvalues and eigenvectors, of Hermitian and of general matrices.

use super::gaps::{Gaps, check_tolerance};
use super::prelude::*;
use super::solve::divide;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Hermitian { upper: bool },
    General,
}

impl Kind {
    fn name(self) -> &'static str {
        if self == Self::General { "linalg.eig" } else { "linalg.eigh" }
    }

    /// The values, and the vectors if they are wanted, without a derivative.
    async fn decompose(self, a: &Tensor, wants_vectors: bool) -> Result<Vec<Tensor>> {
        check_square(self.name(), a)?;
        let (a, real) = (a.detach(), a.dtype().real());
        let (method, values, vectors) = match self {
            Self::General => (Linalg::Eig, complex_dtype(real), complex_dtype(real)),
            Self::Hermitian { .. } => (Linalg::Eigh, real, a.dtype()),
        };
        let a = if self == (Self::Hermitian { upper: true }) { a.adjoint()? } else { a };
        let made =
            [Made::Info, Made::Vector(a.sides()[0], values), Made::Matrix(a.sides(), vectors)];
        let mut parts = launch(method, &[&a], &made[..2 + usize::from(wants_vectors)])?;
        check_info(self.name(), &parts.remove(0), Failure::NotConverged).await.map(|()| parts)
    }

    async fn pairs(self, a: &Tensor, tolerance: Option<f64>) -> Result<(Tensor, Tensor)> {
        tolerance.map_or(Ok(()), |tolerance| check_tolerance(self.name(), tolerance))?;
        let parts = self.decompose(a, true).await?;
        let name = if self == Self::General { "LinalgEigBackward0" } else { "LinalgEighBackward0" };
        let mut derivative = Derivative::of(name, [a]);
        derivative.save_output_at(0).save_output_at(1);
        let rule = move |pass: &Pass| Ok(smallvec![Some(self.gradient(pass, tolerance)?)]);
        Ok(fixed::<2>(derivative.jointly_many(parts, rule)?).into())
    }

    async fn values(self, a: &Tensor) -> Result<Tensor> {
        if a.needs_derivative() {
            return Ok(self.pairs(a, None).await?.0);
        }
        Ok(self.decompose(a, false).await?.remove(0))
    }

    fn gradient(self, pass: &Pass, tolerance: Option<f64>) -> Result<Tensor> {
        let (values, vectors) = (pass.saved(0)?, pass.saved(1)?);
        let of_values = grad_or_zeros(pass, 0, values)?;
        // The gradient in the basis of the vectors, times their adjoint.
        let right = match pass.grad_of(1) {
            None => vectors.adjoint()?.mul(&of_values.unsqueeze(-1)?)?,
            Some(of_vectors) => {
                let along = vectors.adjoint_times(of_vectors)?;
                check_phase(self.name(), &[&along])?;
                let turning = if self == Self::General {
                    // The vectors keep their length, so the part that would stretch them is lost.
                    let stretch = vectors.scale_columns(&along.main_diagonal()?.real()?)?;
                    along.sub(&vectors.adjoint_times(&stretch)?)?
                } else {
                    along.minus_adjoint()?.mul(0.5)?
                };
                let core = Gaps::of(&values.conj()?, tolerance)?.over_differences(&turning)?;
                core.with_diagonal(&of_values)?.times_adjoint(vectors)?
            }
        };
        if self != Self::General {
            return vectors.matmul(&right);
        }
        let grad = divide(&vectors.adjoint()?, &right)?;
        if pass.input_dtype(0).is_complex() { Ok(grad) } else { grad.real() }
    }
}

blocking! {
    /// The rising eigenvalues and orthonormal eigenvectors of a symmetric or Hermitian matrix, of
    /// which only the lower or the `upper` triangle is read.
    eigh(upper: bool) -> (Tensor, Tensor) = eigh_async;
    /// [`Tensor::eigh`] of the lower triangle, with a gradient that drops the pairs whose gap is
    /// at most `tolerance` times the largest absolute eigenvalue.
    eigh_masked(tolerance: f64) -> (Tensor, Tensor) = eigh_masked_async;
    /// The eigenvalues of [`Tensor::eigh`].
    eigvalsh(upper: bool) -> Tensor = eigvalsh_async;
    /// The complex eigenvalues, and right eigenvectors of length 1.
    eig() -> (Tensor, Tensor) = eig_async;
    /// [`Tensor::eig`], with the gradient of [`Tensor::eigh_masked`].
    eig_masked(tolerance: f64) -> (Tensor, Tensor) = eig_masked_async;
    /// The eigenvalues of [`Tensor::eig`].
    eigvals() -> Tensor = eigvals_async;
}

impl Tensor {
    /// [`Tensor::eigh`], for hosts that cannot wait for a GPU.
    pub async fn eigh_async(&self, upper: bool) -> Result<(Tensor, Tensor)> {
        Kind::Hermitian { upper }.pairs(self, None).await
    }

    /// [`Tensor::eigh_masked`], for hosts that cannot wait for a GPU.
    pub async fn eigh_masked_async(&self, tolerance: f64) -> Result<(Tensor, Tensor)> {
        Kind::Hermitian { upper: false }.pairs(self, Some(tolerance)).await
    }

    /// [`Tensor::eigvalsh`], for hosts that cannot wait for a GPU.
    pub async fn eigvalsh_async(&self, upper: bool) -> Result<Tensor> {
        Kind::Hermitian { upper }.values(self).await
    }

    /// [`Tensor::eig`], for hosts that cannot wait for a GPU.
    pub async fn eig_async(&self) -> Result<(Tensor, Tensor)> {
        Kind::General.pairs(self, None).await
    }

    /// [`Tensor::eig_masked`], for hosts that cannot wait for a GPU.
    pub async fn eig_masked_async(&self, tolerance: f64) -> Result<(Tensor, Tensor)> {
        Kind::General.pairs(self, Some(tolerance)).await
    }

    /// [`Tensor::eigvals`], for hosts that cannot wait for a GPU.
    pub async fn eigvals_async(&self) -> Result<Tensor> {
        Kind::General.values(self).await
    }
}
