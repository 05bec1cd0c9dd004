//! Schur forms of a matrix and of a pair, and the generalised eigenproblem.

use super::prelude::*;

/// The solutions of `beta a v = alpha b v`, from [`Tensor::generalized_eig`].
pub struct GeneralizedEigen {
    pub alpha: Tensor,
    /// Real and not negative, though of a complex dtype; 0 for an infinite eigenvalue.
    pub beta: Tensor,
    /// Columns of length 1, with `beta wᴴ a = alpha wᴴ b`.
    pub left: Tensor,
    /// Columns of length 1.
    pub right: Tensor,
}

/// `s` and `q`, then for a pair `t` and `z`, without a derivative.
async fn decompose(op: &str, matrices: &[&Tensor]) -> Result<Vec<Tensor>> {
    let a = matrices[0];
    check_square(op, a)?;
    if let Some(b) = matrices.get(1) {
        check_system(op, a, b, true)?;
        check_square(op, b)?;
    }
    let mut made = vec![Made::Info];
    made.resize(1 + 2 * matrices.len(), Made::like(a));
    let mut parts = launch(Linalg::Schur, matrices, &made)?;
    check_info(op, &parts.remove(0), Failure::NotConverged).await.map(|()| parts)
}

/// A complex upper triangular `t` and a unitary `z` with `a = z t zᴴ`, without a derivative. A real
/// matrix goes through its real form, so that its real eigenvalues stay exactly real.
pub(super) async fn triangularize(op: &str, a: &Tensor) -> Result<(Tensor, Tensor)> {
    let [t, z] = fixed(decompose(op, &[a]).await?);
    if a.dtype().is_complex() { Ok((t, z)) } else { t.rsf2csf(&z) }
}

/// `z` times the eigenvectors of a triangular pair, scaled to length 1.
fn eigenvectors(s: &Tensor, t: &Tensor, z: &Tensor) -> Result<Tensor> {
    let [vectors] = launch_for(Linalg::TriangularEigenvectors, &[s, t], [Made::like(s)])?;
    z.matmul(&vectors)
}

blocking! {
    /// `(t, z)` with `self = z t zᴴ`, for a unitary `z` and an upper triangular `t`. Unless
    /// `complex`, a real matrix has a real `t`, with a 2 by 2 block for each complex pair.
    schur(complex: bool) -> (Tensor, Tensor) = schur_async;
    /// This Schur form and its vectors `z`, with the eigenvalues at the `chosen` places of the
    /// diagonal first, and their number. Choosing one of a real block's pair chooses both.
    reorder_schur(z: &Tensor, chosen: &Tensor) -> (Tensor, Tensor, Tensor) = reorder_schur_async;
    /// `(s, t, q, z)` with `self = q s zᴴ` and `b = q t zᴴ`; `s` is as in [`Tensor::schur`].
    qz(b: &Tensor, complex: bool) -> (Tensor, Tensor, Tensor, Tensor) = qz_async;
    /// The eigenvalues and eigenvectors of the pair of this matrix and `b`, which may be singular.
    generalized_eig(b: &Tensor) -> GeneralizedEigen = generalized_eig_async;
}

impl Tensor {
    /// [`Tensor::schur`], for hosts that cannot wait for a GPU.
    pub async fn schur_async(&self, complex: bool) -> Result<(Tensor, Tensor)> {
        check_square("schur", self)?;
        let parts =
            decompose("schur", &[&if complex { self.to_complex()? } else { self.clone() }]).await?;
        Ok(fixed::<2>(without_derivative("schur", &[self], parts)?).into())
    }

    /// [`Tensor::reorder_schur`], for hosts that cannot wait for a GPU.
    pub async fn reorder_schur_async(
        &self,
        z: &Tensor,
        chosen: &Tensor,
    ) -> Result<(Tensor, Tensor, Tensor)> {
        let op = "reorder_schur";
        check_system(op, self, z, true)?;
        check_square(op, z)?;
        ensure!(
            chosen.dtype() == DType::Bool && chosen.shape() == &self.shape()[..self.rank() - 1],
            Value,
            "{op}: needs a bool for each eigenvalue, but got {} of shape {}",
            chosen.dtype(),
            ShapeText(chosen.shape())
        );
        let form = self.detach().triu(if self.dtype().is_complex() { 0 } else { -1 })?;
        let inputs = [&form, z, &chosen.to_dtype(self.dtype())?.unsqueeze(-1)?];
        let made = [Made::Info, Made::Info, Made::like(self), Made::like(self)];
        let [info, count, t, vectors] = launch_for(Linalg::ReorderSchur, &inputs, made)?;
        ensure!(
            read_largest(&info).await? == 0.0,
            LinAlg,
            "{op}: the eigenvalues are too close to be reordered, or not finite"
        );
        let [t, vectors] = fixed(without_derivative("schur", &[self, z], vec![t, vectors])?);
        Ok((t, vectors, count.to_dtype(DType::I64)?))
    }

    /// [`Tensor::qz`], for hosts that cannot wait for a GPU.
    pub async fn qz_async(
        &self,
        b: &Tensor,
        complex: bool,
    ) -> Result<(Tensor, Tensor, Tensor, Tensor)> {
        check_system("qz", self, b, true)?;
        let cast = |x: &Tensor| if complex { x.to_complex() } else { Ok(x.clone()) };
        let parts = decompose("qz", &[&cast(self)?, &cast(b)?]).await?;
        let [s, q, t, z] = fixed(without_derivative("qz", &[self, b], parts)?);
        Ok((s, t, q, z))
    }

    /// The complex Schur form from this real one and its vectors `z`.
    pub fn rsf2csf(&self, z: &Tensor) -> Result<(Tensor, Tensor)> {
        check_system("rsf2csf", self, z, true)?;
        check_square("rsf2csf", z)?;
        let (t, z, size) = (self.to_complex()?, z.to_complex()?, self.sides()[0]);
        if size < 2 {
            return Ok((t, z));
        }
        // Each block is turned by the rotation that its upper eigenvector gives; all at once.
        let (diagonal, below) = (t.main_diagonal()?, t.diagonal(-1, -2, -1)?);
        let (first, second) = (diagonal.columns(0, size - 1)?, diagonal.columns(1, size - 1)?);
        let noise = first.abs()?.add(&second.abs()?)?.mul(epsilon(t.dtype()))?;
        let is_block = below.abs()?.gt(&noise)?;
        let (half_gap, below) = (first.sub(&second)?.mul(0.5)?, is_block.choose(&below, 1)?);
        let above = t.diagonal(1, -2, -1)?;
        let scale = half_gap.abs()?.add(&below.abs()?)?.add(&above.abs()?)?.detach();
        let (half_gap, below) = (half_gap.div(&scale)?, below.div(&scale)?);
        let square = half_gap.mul(&half_gap)?.add(&above.div(&scale)?.mul(&below)?)?;
        let i = Scalar::Complex(0.0, 1.0);
        let shift = half_gap.add(&is_block.choose(&square.neg()?, 1)?.sqrt()?.mul(i)?)?;
        let length = shift.abs()?.hypot(&below.abs()?)?;
        let (cos, sin) =
            (is_block.choose(&shift.div(&length)?, 1)?, is_block.choose(&below.div(&length)?, 0)?);
        let both = cos.pad_constant(&[0, 1], 1)?.mul(&cos.conj()?.pad_constant(&[1, 0], 1)?)?;
        let turn = sin.diag_embed(-1, -2, -1)?.minus_adjoint()?.with_diagonal(&both)?;
        Ok((turn.adjoint()?.around(&t)?.triu(0)?, z.matmul(&turn)?))
    }

    /// [`Tensor::generalized_eig`], for hosts that cannot wait for a GPU.
    pub async fn generalized_eig_async(&self, b: &Tensor) -> Result<GeneralizedEigen> {
        let [mut s, mut q, mut t, mut z] = fixed(decompose("eig", &[self, b]).await?);
        if !self.dtype().is_complex() {
            let [split_s, turn_q, split_t, turn_z] =
                fixed(decompose("eig", &[&s.to_complex()?, &t.to_complex()?]).await?);
            (q, z) = (q.to_complex()?.matmul(&turn_q)?, z.to_complex()?.matmul(&turn_z)?);
            (s, t) = (split_s, split_t);
        }
        // Left vectors are the right ones of the adjoints, which are upper triangular backwards.
        let mirrored = |x: &Tensor| x.adjoint()?.flip([-2, -1]);
        let left = eigenvectors(&mirrored(&s)?, &mirrored(&t)?, &q.flip(-1)?)?.flip(-1)?;
        let right = eigenvectors(&s, &t, &z)?;
        let parts = vec![s.main_diagonal()?.copy()?, t.main_diagonal()?.copy()?, left, right];
        let [alpha, beta, left, right] = fixed(without_derivative("eig", &[self, b], parts)?);
        Ok(GeneralizedEigen { alpha, beta, left, right })
    }
}
