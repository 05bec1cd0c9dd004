//! The Cholesky factorisation, and solves with its factor.

use super::prelude::*;
use super::triangular::Triangle;

fn as_lower(factor: &Tensor, upper: bool) -> Result<Tensor> {
    if upper { factor.adjoint() } else { Ok(factor.clone()) }
}

/// `(l lᴴ)⁻¹ b`. As in PyTorch, the gradient of `l` is that of a full matrix.
fn solve(lower: &Tensor, b: &Tensor) -> Result<Tensor> {
    let x = untracked(|| Triangle::LOWER.solve_adjoint(lower, &Triangle::LOWER.solve(lower, b)?))?;
    let mut derivative = Derivative::of("CholeskySolveBackward0", [lower, b]);
    derivative.save(lower).save_output().jointly(x, |pass| {
        let lower = pass.saved(0)?;
        let of_b = solve(lower, pass.grad())?;
        let of_lower = || of_b.times_adjoint(pass.saved(1)?)?.plus_adjoint()?.matmul(lower)?.neg();
        Ok(smallvec![pass.needs(0).then(of_lower).transpose()?, Some(of_b)])
    })
}

blocking! {
    /// The lower `l` with `self = l lᴴ`, or if `upper` its adjoint. Only that triangle is read. A
    /// matrix that is not positive definite is an error.
    cholesky(upper: bool) -> Tensor = cholesky_async;
    /// The inverse of the matrix whose Cholesky factor this is.
    cholesky_inverse(upper: bool) -> Tensor = cholesky_inverse_async;
}

impl Tensor {
    /// [`Tensor::cholesky`], for hosts that cannot wait for a GPU.
    pub async fn cholesky_async(&self, upper: bool) -> Result<Tensor> {
        let (factor, info) = self.cholesky_ex(upper)?;
        check_info("linalg.cholesky", &info, Failure::NotPositive).await.map(|()| factor)
    }

    /// [`Tensor::cholesky`] without the check, and the order of each first minor that is not
    /// positive, or 0.
    pub fn cholesky_ex(&self, upper: bool) -> Result<(Tensor, Tensor)> {
        check_square("linalg.cholesky", self)?;
        let a = if upper { self.adjoint()? } else { self.clone() };
        let [lower, info] = launch_for(Linalg::Cholesky, &[&a], [Made::like(&a), Made::Info])?;
        let mut derivative = Derivative::of("LinalgCholeskyExBackward0", [&a]);
        let lower = derivative.save_output().each(lower, |pass, _| {
            let lower = pass.saved(0)?;
            let overlap = lower.adjoint_times(pass.grad())?;
            let core = overlap.tril(0)?.add(&overlap.tril(-1)?.adjoint()?)?.mul(0.5)?;
            let halfway = Triangle::LOWER.solve_adjoint(lower, &core)?;
            Triangle::LOWER.solve_adjoint(lower, &halfway.adjoint()?)?.adjoint()
        })?;
        // Either factor is column-major, as in PyTorch.
        Ok((
            if upper { lower.conj()?.copy_in(MemoryFormat::Contiguous)?.mt()? } else { lower },
            info,
        ))
    }

    /// Solves `a x = b`, where this is the Cholesky factor of `a`.
    pub fn cholesky_solve(&self, b: &Tensor, upper: bool) -> Result<Tensor> {
        check_system("cholesky_solve", self, b, true)?;
        solve(&as_lower(self, upper)?, b)
    }

    /// [`Tensor::cholesky_inverse`], for hosts that cannot wait for a GPU.
    pub async fn cholesky_inverse_async(&self, upper: bool) -> Result<Tensor> {
        check_square("cholesky_inverse", self)?;
        check_diagonal("cholesky_inverse", self).await?;
        let inverse = solve(&as_lower(self, upper)?, &self.identity_matrix(self.sides())?)?;
        inverse.plus_adjoint()?.mul(0.5)
    }
}
