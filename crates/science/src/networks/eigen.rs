//! Eigendecomposition, which refuses defective matrices.

use std::slice;

use rushlight_ir::ErrorKind;

use super::prelude::*;
use super::svd::check_tolerance;

/// Eigenvectors whose matrix has a greater condition number count as dependent.
const WORST_CONDITION: f64 = 1e14;

/// The eigenvalues of a matrix, and its right eigenvectors, of length 1.
#[derive(Clone, Debug)]
pub struct Eigen {
    /// Over a link. Real and rising if the matrix is Hermitian, and otherwise complex.
    pub values: ITensor,
    /// The rows, then that link.
    pub vectors: ITensor,
}

impl ITensor {
    /// The eigendecomposition of the square matrix between `rows` and the other indices. Gradients
    /// leave out pairs of values whose gap is at most `degeneracy_tol` times the largest modulus.
    pub fn eigen(&self, rows: &[Index], is_hermitian: bool, degeneracy_tol: f64) -> Result<Eigen> {
        check_tolerance("eigen", "degeneracy_tol", degeneracy_tol)?;
        let matrix = self.operator("eigen", rows)?;
        let (values, vectors) = match is_hermitian {
            true => matrix.values.eigh_masked(degeneracy_tol)?,
            false => diagonalise(&matrix.values, degeneracy_tol)?,
        };
        let link = Index::link(values.numel(), "eigen")?;
        let vectors = Self::reshaped(&vectors, &[&matrix.rows, slice::from_ref(&link)])?;
        Ok(Eigen { values: Self::new(values, vec![link])?, vectors })
    }
}

fn diagonalise(matrix: &Tensor, degeneracy_tol: f64) -> Result<(Tensor, Tensor)> {
    // Single precision would round the condition number of a defective matrix down to about 1e7.
    let (wide, complex) = match matrix.dtype() {
        DType::F32 => (DType::F64, DType::C64),
        DType::C64 => (DType::C128, DType::C64),
        other => (other, DType::C128),
    };
    let (values, vectors) = matrix.to_dtype(wide)?.eig_masked(degeneracy_tol)?;
    let condition = condition_number(&vectors.detach())?;
    ensure!(
        condition <= WORST_CONDITION,
        LinAlg,
        "eigen: the matrix is defective: its eigenvectors have the condition number \
         {condition:.1e}. Use svd, or a Schur decomposition, or perturb the matrix slightly"
    );
    Ok((values.to_dtype(complex)?, vectors.to_dtype(complex)?))
}

/// In the infinity norm; infinite for a singular matrix.
fn condition_number(matrix: &Tensor) -> Result<f64> {
    let norm = |matrix: &Tensor| matrix.abs()?.sum(1, false)?.max();
    match matrix.inv().and_then(|inverse| norm(matrix)?.mul(&norm(&inverse)?)?.item()) {
        Err(error) if error.kind() == ErrorKind::LinAlg => Ok(f64::INFINITY),
        product => Ok(product?.to_f64()),
    }
}
