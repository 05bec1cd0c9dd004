//! The `L D Lᵀ` factorisation of an indefinite symmetric or Hermitian matrix.

use super::prelude::*;

blocking! {
    /// The packed factors and pivots, as LAPACK's `sytrf` or `hetrf` gives them from the lower
    /// triangle. A singular matrix is an error.
    ldl_factor(hermitian: bool) -> (Tensor, Tensor) = ldl_factor_async;
}

impl Tensor {
    /// [`Tensor::ldl_factor`], for hosts that cannot wait for a GPU.
    pub async fn ldl_factor_async(&self, hermitian: bool) -> Result<(Tensor, Tensor)> {
        let (packed, pivots, info) = self.ldl_factor_ex(hermitian)?;
        check_info("linalg.ldl_factor", &info, Failure::Singular).await?;
        Ok((packed, pivots))
    }

    /// [`Tensor::ldl_factor`] without the check, and the number of each first zero pivot, or 0.
    pub fn ldl_factor_ex(&self, hermitian: bool) -> Result<(Tensor, Tensor, Tensor)> {
        let op = "linalg.ldl_factor";
        check_square(op, self)?;
        let made = [Made::like(self), Made::Vector(self.sides()[0], DType::I32), Made::Info];
        let outputs = launch(Linalg::Ldl { hermitian }, &[self], &made)?;
        Ok(fixed::<3>(without_derivative(op, &[self], outputs)?).into())
    }

    /// Solves `a x = b`, where these are the packed factors of `a`.
    pub fn ldl_solve(&self, pivots: &Tensor, b: &Tensor, hermitian: bool) -> Result<Tensor> {
        let op = "linalg.ldl_solve";
        check_system(op, self, b, true)?;
        let pivots =
            if pivots.dtype().is_integer() { &pivots.to_dtype(DType::I32)? } else { pivots };
        check_pivots(op, self, pivots, true)?;
        let inputs = [self, &pivots.unsqueeze(-1)?, b];
        let outputs = launch(Linalg::LdlSolve { hermitian }, &inputs, &[Made::like(b)])?;
        let [x] = fixed(without_derivative(op, &[self, b], outputs)?);
        Ok(x)
    }
}
