//! Square systems and inverses.

use super::lu::Lu;
use super::prelude::*;

/// `a⁻¹ b`, or `a⁻ᴴ b`, from the factors of `a`, which derivatives of every order use again.
pub(super) fn solve_with(a: &Tensor, factors: &Lu, b: &Tensor, adjoint: bool) -> Result<Tensor> {
    let x = untracked(|| factors.solve(b, adjoint))?;
    let mut derivative = Derivative::of("LinalgSolveExBackward0", [a, b]);
    derivative.save(a).save(&factors.packed).save(&factors.pivots).save_output();
    derivative.jointly(x, move |pass| {
        let of_b = solve_with(pass.saved(0)?, &Lu::saved(pass, 1)?, pass.grad(), !adjoint)?;
        let x = pass.saved(3)?;
        let of_a = || if adjoint { x.times_adjoint(&of_b) } else { of_b.times_adjoint(x) }?.neg();
        Ok(smallvec![pass.needs(0).then(of_a).transpose()?, Some(of_b)])
    })
}

/// `a⁻¹ b`, unchecked.
pub(super) fn divide(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    solve_with(a, &Lu::of(a, true)?.0, b, false)
}

blocking! {
    /// Solves `self x = b` if `left`, else `x self = b`. On the left, `b` may be a vector, or one
    /// for each matrix. A singular matrix is an error.
    solve(b: &Tensor, left: bool) -> Tensor = solve_async;
    /// The inverse. A singular matrix is an error.
    inv() -> Tensor = inv_async;
    /// The inverse under `tensordot` over the first `count` dimensions.
    tensorinv(count: i64) -> Tensor = tensorinv_async;
    /// Solves `tensordot(self, x, x.rank()) = b`, after moving `dims` of `self` to the end.
    tensorsolve(b: &Tensor, dims: &[i64]) -> Tensor = tensorsolve_async;
}

impl Tensor {
    /// [`Tensor::solve`], for hosts that cannot wait for a GPU.
    pub async fn solve_async(&self, b: &Tensor, left: bool) -> Result<Tensor> {
        let (x, info) = self.solve_ex(b, left)?;
        check_info("linalg.solve", &info, Failure::Singular).await.map(|()| x)
    }

    /// [`Tensor::solve`] without the check, and the number of each first zero pivot, or 0.
    pub fn solve_ex(&self, b: &Tensor, left: bool) -> Result<(Tensor, Tensor)> {
        let op = "linalg.solve";
        check_square(op, self)?;
        let is_vector = is_vector_side(self, b);
        ensure!(left || !is_vector, Runtime, "{op}: with left=False, B cannot be a vector");
        let b = if is_vector { b.unsqueeze(-1)? } else { b.clone() };
        check_system(op, self, &b, left)?;
        let (factors, info) = Lu::of(self, true)?;
        let x = match left {
            true => solve_with(self, &factors, &b, false)?,
            false => solve_with(self, &factors, &b.adjoint()?, true)?.adjoint()?.resolve_conj()?,
        };
        Ok((if is_vector { x.squeeze(-1)? } else { x }, info))
    }

    /// [`Tensor::inv`], for hosts that cannot wait for a GPU.
    pub async fn inv_async(&self) -> Result<Tensor> {
        let (inverse, info) = self.inv_ex()?;
        check_info("linalg.inv", &info, Failure::Singular).await.map(|()| inverse)
    }

    /// [`Tensor::inv`] without the check, and the number of each first zero pivot, or 0.
    pub fn inv_ex(&self) -> Result<(Tensor, Tensor)> {
        check_square("linalg.inv", self)?;
        let (factors, info) = Lu::of(self, true)?;
        let inverse = factors.solve(&self.identity_matrix(self.sides())?, false)?;
        let mut derivative = Derivative::of("LinalgInvExBackward0", [self]);
        let inverse = derivative.save_output().each(inverse, |pass, _| {
            let inverse = pass.saved(0)?;
            inverse.adjoint_times(pass.grad())?.times_adjoint(inverse)?.neg()
        })?;
        Ok((inverse, info))
    }

    /// [`Tensor::tensorinv`], for hosts that cannot wait for a GPU.
    pub async fn tensorinv_async(&self, count: i64) -> Result<Tensor> {
        ensure!(count > 0, Runtime, "linalg.tensorinv: ind must be positive, but got {count}");
        let (front, back) = self.shape().split_at((count as usize).min(self.rank()));
        let inverse = self.as_square("linalg.tensorinv", front, back)?.inv_async().await?;
        inverse.reshape(batched(back, front))
    }

    /// [`Tensor::tensorsolve`], for hosts that cannot wait for a GPU.
    pub async fn tensorsolve_async(&self, b: &Tensor, dims: &[i64]) -> Result<Tensor> {
        let a = self.movedim(dims, Vec::from_iter(-(dims.len() as i64)..0))?;
        let (front, back) = a.shape().split_at(b.rank().min(a.rank()));
        let matrix = a.as_square("linalg.tensorsolve", front, back)?;
        matrix.solve_async(&b.flatten(0, -1)?, true).await?.reshape(back)
    }

    fn as_square(&self, op: &str, front: &[usize], back: &[usize]) -> Result<Tensor> {
        let sides = [front, back].map(|sizes| sizes.iter().product::<usize>());
        let (front, back) = (ShapeText(front), ShapeText(back));
        ensure!(
            sides[0] == sides[1],
            Runtime,
            "{op}: sizes {front} and {back} make no square matrix"
        );
        self.reshape(sides)
    }
}
