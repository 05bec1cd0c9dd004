//! Moves matrices between tensors and the host's algorithms.

use rushlight_ir::{DType, Device, Result, ensure};
use rushlight_sparse_linalg::{Lines, Matrix, Pattern};
use rushlight_tensor::Tensor;

use crate::sparse::Csr;

/// Counts a fallback if a GPU's work is about to be done by the CPU.
pub fn borrow_cpu(device: Device) {
    if device != Device::Cpu {
        rushlight_engine::count_fallback();
    }
}

fn lines<T>(a: &Csr, values: Vec<T>) -> Result<Lines<T>> {
    let [rows, width] = a.shape();
    let fits = rows.max(width) <= i32::MAX as usize;
    ensure!(fits, Value, "a matrix of shape ({rows}, {width}) is too large for 32-bit indices");
    let indices = bytemuck::cast_vec(a.indices().to_vec::<i32>()?);
    let starts = a.indptr().to_vec::<i64>()?.into_iter().map(|start| start as usize).collect();
    borrow_cpu(a.device());
    Ok(Lines { width, starts, indices, values })
}

/// In double precision, with sorted rows and no repeats.
pub fn matrix(a: &Csr) -> Result<Matrix> {
    let values = a.values().detach();
    let matrix = match a.dtype().is_complex() {
        true => Matrix::Complex(lines(a, values.to_vec()?)?),
        false => Matrix::Real(lines(a, values.to_vec()?)?),
    };
    Ok(matrix.canonical())
}

/// As it is stored.
pub fn pattern(a: &Csr) -> Result<Pattern> {
    lines(a, vec![(); a.nnz()])
}

/// As int32, with -1 for none.
pub fn index_tensor(indices: &[u32], device: Device) -> Result<Tensor> {
    Tensor::from_slice::<i32>(bytemuck::cast_slice(indices), [indices.len()], device)
}

pub fn csr(matrix: &Matrix, dtype: DType, device: Device) -> Result<Csr> {
    let (width, starts, indices, values) = match matrix {
        Matrix::Real(a) => (
            a.width,
            &a.starts,
            &a.indices,
            Tensor::from_slice(&a.values, [a.values.len()], Device::Cpu)?,
        ),
        Matrix::Complex(a) => (
            a.width,
            &a.starts,
            &a.indices,
            Tensor::from_slice(&a.values, [a.values.len()], Device::Cpu)?,
        ),
    };
    let starts = Vec::from_iter(starts.iter().map(|&start| start as i64));
    let indptr = Tensor::from_slice(&starts, [starts.len()], Device::Cpu)?;
    let indices = index_tensor(indices, Device::Cpu)?;
    Csr::new([starts.len() - 1, width], indptr, indices, values.to_dtype(dtype)?)?.to(device)
}
