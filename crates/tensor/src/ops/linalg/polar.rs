//! The polar decomposition, and the square root of a positive matrix. Their derivatives divide only
//! by sums of eigenvalues, so they stay finite where eigenvalues are equal.

use super::prelude::*;
use super::solve::divide;

/// A Hermitian matrix with its eigendecomposition, which carries no derivative.
struct Positive<'a> {
    matrix: &'a Tensor,
    values: &'a Tensor,
    vectors: &'a Tensor,
}

impl<'a> Positive<'a> {
    /// From a rule's first three slots.
    fn saved(pass: &'a Pass) -> Result<Self> {
        Ok(Self { matrix: pass.saved(0)?, values: pass.saved(1)?, vectors: pass.saved(2)? })
    }

    /// Solves `matrix x + x matrix = c`.
    fn solve_lyapunov(&self, c: &Tensor) -> Result<Tensor> {
        let Self { matrix, values, vectors } = *self;
        let sums = values.unsqueeze(-1)?.add(&values.unsqueeze(-2)?)?;
        let x = vectors.around(&vectors.adjoint()?.around(&c.detach())?.div(&sums)?)?;
        let mut derivative = Derivative::of("LyapunovBackward0", [matrix, c]);
        derivative.save(matrix).save(values).save(vectors).save_output().jointly(x, |pass| {
            let (of_c, x) = (Positive::saved(pass)?.solve_lyapunov(pass.grad())?, pass.saved(3)?);
            let of_matrix = || of_c.times_adjoint(x)?.add(&x.adjoint_times(&of_c)?)?.neg();
            Ok(smallvec![pass.needs(0).then(of_matrix).transpose()?, Some(of_c)])
        })
    }
}

/// `vectors diag(values) vectorsᴴ`, exactly Hermitian.
fn assemble(values: &Tensor, vectors: &Tensor) -> Result<Tensor> {
    vectors.scale_columns(values)?.times_adjoint(vectors)?.plus_adjoint()?.mul(0.5)
}

fn polar_gradient(pass: &Pass) -> Result<Tensor> {
    let (positive, u) = (Positive::saved(pass)?, pass.saved(3)?);
    let of_u = grad_or_zeros(pass, 0, u)?;
    let of_h = grad_or_zeros(pass, 1, positive.matrix)?.plus_adjoint()?.mul(0.5)?;
    let torque = u.adjoint_times(&of_u)?.sub(&of_h.matmul(positive.matrix)?)?;
    let within = u.matmul(&positive.solve_lyapunov(&torque.minus_adjoint()?)?.add(&of_h)?)?;
    if u.sides()[0] == u.sides()[1] || pass.grad_of(0).is_none() {
        return Ok(within);
    }
    within.add(&divide(positive.matrix, &u.reject(&of_u)?.adjoint()?)?.adjoint()?)
}

blocking! {
    /// `(u, h)` with `self = u h`: orthonormal columns, and a positive semidefinite matrix. The
    /// matrix must not be wide.
    polar_factors() -> (Tensor, Tensor) = polar_factors_async;
    /// `(u, p)` with `self = u p`, or `self = p u` if `p` is on the `left`, for any shape.
    polar_on_side(left: bool) -> (Tensor, Tensor) = polar_on_side_async;
    /// The positive square root of a positive semidefinite matrix, from its lower triangle.
    matrix_sqrth() -> Tensor = matrix_sqrth_async;
}

impl Tensor {
    /// [`Tensor::polar_factors`], for hosts that cannot wait for a GPU.
    pub async fn polar_factors_async(&self) -> Result<(Tensor, Tensor)> {
        let op = "linalg.polar";
        check_matrices(op, self)?;
        let [rows, columns] = self.sides();
        ensure!(rows >= columns, Runtime, "{op}: {rows} rows are fewer than {columns} columns");
        let (left, values, vh) = self.detach().svd_as(op, false, None).await?;
        let vectors = vh.adjoint()?;
        let factors = vec![left.matmul(&vh)?, assemble(&values, &vectors)?];
        let mut derivative = Derivative::of("LinalgPolarBackward0", [self]);
        derivative.save_output_at(1).save(&values).save(&vectors).save_output_at(0);
        let rule = |pass: &Pass| Ok(smallvec![Some(polar_gradient(pass)?)]);
        Ok(fixed::<2>(derivative.jointly_many(factors, rule)?).into())
    }

    /// [`Tensor::polar_on_side`], for hosts that cannot wait for a GPU.
    pub async fn polar_on_side_async(&self, left: bool) -> Result<(Tensor, Tensor)> {
        check_matrices("polar", self)?;
        let is_wide = self.sides()[0] < self.sides()[1];
        let tall = if is_wide { self.adjoint()? } else { self.clone() };
        let (u, h) = tall.polar_factors_async().await?;
        let p = if left == is_wide { h } else { u.around(&h)?.plus_adjoint()?.mul(0.5)? };
        Ok((if is_wide { u.adjoint()?.resolve_conj()? } else { u }, p))
    }

    /// [`Tensor::matrix_sqrth`], for hosts that cannot wait for a GPU.
    pub async fn matrix_sqrth_async(&self) -> Result<Tensor> {
        let op = "linalg.matrix_sqrth";
        check_square(op, self)?;
        let (values, vectors) = self.detach().eigh_async(false).await?;
        if values.numel() > 0 {
            let rounding = epsilon(self.dtype()) * self.sides()[0] as f64;
            let slack = values.abs()?.amax(-1, true)?.mul(rounding)?;
            let deficit = read_largest(&values.add(&slack)?.neg()?).await?;
            ensure!(deficit <= 0.0, LinAlg, "{op}: the matrix is not positive-definite");
        }
        let roots = values.clamp_min(0)?.sqrt()?;
        let mut derivative = Derivative::of("LinalgMatrixSqrthBackward0", [self]);
        derivative.save_output().save(&roots).save(&vectors);
        derivative.each(assemble(&roots, &vectors)?, |pass, _| {
            Positive::saved(pass)?.solve_lyapunov(&pass.grad().plus_adjoint()?.mul(0.5)?)
        })
    }
}
