//! The small eigenproblem that a Krylov basis projects a large one to. The CPU solves it.

use num_complex::Complex64;
use rushlight_ir::{DType, Device, Result};
use rushlight_tensor::Tensor;

use super::vectors::upload;

/// The eigenvalues of a projected matrix.
pub struct Ritz {
    matrix: Tensor,
    is_hermitian: bool,
    pub values: Vec<Complex64>,
    /// Columns of length 1.
    pub vectors: Tensor,
    /// The size of each one's last element.
    pub tails: Vec<f64>,
}

/// Orthonormal `columns` with `matrix @ columns = columns @ form`, both row by row.
pub struct Subspace {
    pub columns: Vec<Complex64>,
    pub form: Vec<Complex64>,
    pub values: Vec<Complex64>,
}

/// The eigenvalue at each place on the diagonal of a Schur form.
fn diagonal_values(form: &[Complex64], size: usize) -> Vec<Complex64> {
    let at = |row: usize, column: usize| form[row * size + column];
    let mut values = Vec::from_iter((0..size).map(|i| at(i, i)));
    for i in (1..size).filter(|&i| at(i, i - 1) != Complex64::ZERO) {
        let (mean, half_gap) =
            ((at(i - 1, i - 1) + at(i, i)) / 2.0, (at(i - 1, i - 1) - at(i, i)) / 2.0);
        let root = (half_gap * half_gap + at(i, i - 1) * at(i - 1, i)).sqrt();
        (values[i - 1], values[i]) = (mean + root, mean - root);
    }
    values
}

impl Ritz {
    /// Of a Hermitian matrix only the lower triangle is read.
    pub fn new(
        entries: &[Complex64],
        size: usize,
        dtype: DType,
        is_hermitian: bool,
    ) -> Result<Self> {
        let matrix = upload(
            entries,
            &[size, size],
            if is_hermitian { DType::F64 } else { dtype },
            Device::Cpu,
        )?;
        let (values, vectors) = if is_hermitian { matrix.eigh(false)? } else { matrix.eig()? };
        let tails = vectors.select(0, -1)?.abs()?.to_vec()?;
        Ok(Self { matrix, is_hermitian, values: values.to_vec()?, vectors, tails })
    }

    /// The space of the `chosen` eigenvalues, and in a real matrix of their conjugates.
    pub fn subspace(&self, chosen: &[usize]) -> Result<Subspace> {
        let size = self.values.len();
        if self.is_hermitian {
            let (all, count) = (self.vectors.to_vec::<f64>()?, chosen.len());
            let columns = all.chunks(size).flat_map(|row| chosen.iter().map(|&at| row[at].into()));
            let values = Vec::from_iter(chosen.iter().map(|&at| self.values[at]));
            let mut form = vec![Complex64::ZERO; count * count];
            values.iter().enumerate().for_each(|(i, &value)| form[i * (count + 1)] = value);
            return Ok(Subspace { columns: columns.collect(), form, values });
        }
        let (form, vectors) = self.matrix.schur(false)?;
        let (diagonal, mut taken) = (diagonal_values(&form.to_vec()?, size), vec![false; size]);
        for &at in chosen {
            let distance = |&place: &usize| (diagonal[place] - self.values[at]).norm();
            let free = (0..size).filter(|&place| !taken[place]);
            if let Some(nearest) = free.min_by(|a, b| distance(a).total_cmp(&distance(b))) {
                taken[nearest] = true;
            }
        }
        let taken = Tensor::from_slice(&taken, [size], Device::Cpu)?;
        let (form, vectors, count) = form.reorder_schur(&vectors, &taken)?;
        let count = count.item()?.to_i64();
        let form = form.narrow(0, 0, count)?.narrow(1, 0, count)?.to_vec()?;
        let values = diagonal_values(&form, count as usize);
        Ok(Subspace { columns: vectors.narrow(1, 0, count)?.to_vec()?, form, values })
    }
}
