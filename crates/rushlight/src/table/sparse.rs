//! Sparse matrices, for the classes that each host language puts around them.
//!
//! A matrix crosses as two values: a handle to its pattern, and the tensor of its values. See [`csr`].

use std::sync::Arc;

use rushlight_science::sparse::{Csr, Per, coordinates};

use super::prelude::*;

ops! {
    /// A matrix from checked compressed rows.
    sparse_new(shape: &[i64], indptr: &Tensor, indices: &Tensor, values: &Tensor) -> any [private reads]
        => attempt!(Csr::new(matrix_shape(shape)?, indptr.clone(), indices.clone(), values.clone())?);
    /// The pattern of checked compressed rows.
    sparse_pattern(shape: &[i64], indptr: &Tensor, indices: &Tensor) -> any [private reads]
        => attempt!(SparsePattern::new(matrix_shape(shape)?, indptr, indices)? as Opaque);
    /// A canonical matrix from coordinates.
    sparse_from_coo(shape: &[i64], rows: &Tensor, columns: &Tensor, values: &Tensor) -> any [private reads]
        => attempt!(Csr::from_coo(matrix_shape(shape)?, rows, columns, values)?);
    /// The elements that are not zero.
    sparse_from_dense(dense: &Tensor) -> any [private reads] => Csr::from_dense(dense);
    /// A matrix of diagonals.
    sparse_from_diagonals(shape: &[i64], offsets: &[i64], diagonals: &[Tensor]) -> any [private reads]
        => from_diagonals(shape, offsets, diagonals);
    /// A matrix of blocks, whose `corners` list a row and a column for each.
    sparse_from_blocks(shape: &[i64], corners: &[i64], patterns: &Value, values: &[Tensor]) -> any [private reads]
        => from_blocks(shape, corners, patterns, values);
    /// The matrix with all of its zeros.
    sparse_to_dense(pattern: &Opaque, values: &Tensor) [private] => attempt!(csr(pattern, values)?.to_dense()?);
    /// The matrix of a pattern and values, which must go with it.
    sparse_with_values(pattern: &Opaque, values: &Tensor) -> any [private] => csr(pattern, values);
    /// The numbers of rows, columns and entries.
    sparse_sizes(pattern: &Opaque) -> [int] [private] => pattern_of(pattern).map(|x| vec![x.shape()[0], x.shape()[1], x.nnz()]);
    /// A pattern's own row offsets, which must not be written.
    sparse_indptr(pattern: &Opaque) [private] => pattern_of(pattern).map(|x| x.offsets().detach());
    /// A pattern's own columns, which must not be written.
    sparse_indices(pattern: &Opaque) [private] => pattern_of(pattern).map(|x| x.columns().detach());
    /// A pattern's own rows, which must not be written.
    sparse_row_indices(pattern: &Opaque) [private] => attempt!(pattern_of(pattern)?.rows()?.detach());
    /// Whether the rows are sorted, and whether they have no repeats as well.
    sparse_order(pattern: &Opaque) -> any [private reads]
        => pattern_of(pattern).and_then(|x| Ok((x.is_sorted()?, x.is_canonical()?)));
    /// The matrix on a device.
    sparse_to(pattern: &Opaque, values: &Tensor, device: Device) -> any [private reads] => attempt!(csr(pattern, values)?.to(device)?);
    /// With sorted rows, and repeats summed.
    sparse_canonical(pattern: &Opaque, values: &Tensor) -> any [private reads] => attempt!(csr(pattern, values)?.canonical()?);
    /// With sorted rows.
    sparse_sorted(pattern: &Opaque, values: &Tensor) -> any [private reads] => attempt!(csr(pattern, values)?.sorted()?);
    /// The transpose.
    sparse_transpose(pattern: &Opaque, values: &Tensor) -> any [private] => attempt!(csr(pattern, values)?.transpose()?);

    /// The product with a dense vector or matrix.
    sparse_matmul_dense(pattern: &Opaque, values: &Tensor, dense: &Tensor) [private] => attempt!(csr(pattern, values)?.matmul_dense(dense)?);
    /// The product of two sparse matrices.
    sparse_matmul(pattern: &Opaque, values: &Tensor, other: &Opaque, other_values: &Tensor) -> any [private reads]
        => attempt!(csr(pattern, values)?.matmul(&csr(other, other_values)?)?);
    /// The elements of a dense product at the entries.
    sparse_sample_product(pattern: &Opaque, a: &Tensor, b: &Tensor) [private] => attempt!(bare(pattern)?.sample_product(a, b)?.values().clone());
    /// The Kronecker product.
    sparse_kron(pattern: &Opaque, values: &Tensor, other: &Opaque, other_values: &Tensor) -> any [private reads]
        => attempt!(csr(pattern, values)?.kron(&csr(other, other_values)?)?);
    /// The pattern of the entries of either matrix, and the values of each there.
    sparse_align(pattern: &Opaque, values: &Tensor, other: &Opaque, other_values: &Tensor) -> any [private reads]
        => attempt!(csr(pattern, values)?.align(&csr(other, other_values)?)?).map(|[a, b]| (a.pattern().clone() as Opaque, a.values().clone(), b.values().clone()));
    /// The products of the elements that both matrices store.
    sparse_mul(pattern: &Opaque, values: &Tensor, other: &Opaque, other_values: &Tensor) -> any [private reads]
        => attempt!(csr(pattern, values)?.mul(&csr(other, other_values)?)?);
    /// The elements of a dense tensor, broadcast, at the entries.
    sparse_gather(pattern: &Opaque, dense: &Tensor) [private] => attempt!(bare(pattern)?.gather(dense)?);
    /// The entries where `keep` is not zero.
    sparse_filter(pattern: &Opaque, values: &Tensor, keep: &Tensor) -> any [private reads] => attempt!(csr(pattern, values)?.filter(keep)?);

    /// The elements at these rows and columns.
    sparse_get(pattern: &Opaque, values: &Tensor, rows: &Tensor, columns: &Tensor) [private reads] => attempt!(csr(pattern, values)?.get(rows, columns)?);
    /// A copy with new elements at these rows and columns.
    sparse_put(pattern: &Opaque, values: &Tensor, rows: &Tensor, columns: &Tensor, new: &Tensor) -> any [private reads]
        => attempt!(csr(pattern, values)?.put(rows, columns, new)?);
    /// A diagonal.
    sparse_diagonal(pattern: &Opaque, values: &Tensor, offset: i64) [private] => attempt!(csr(pattern, values)?.diagonal_at(offset)?);
    /// The entries between two diagonals.
    sparse_band(pattern: &Opaque, values: &Tensor, lowest: Option<i64>, highest: Option<i64>) -> any [private reads]
        => attempt!(csr(pattern, values)?.band(lowest.unwrap_or(i64::MIN), highest.unwrap_or(i64::MAX))?);
    /// Chosen rows.
    sparse_select_rows(pattern: &Opaque, values: &Tensor, index: &Tensor) -> any [private reads] => attempt!(csr(pattern, values)?.select_rows(index)?);
    /// Chosen columns.
    sparse_select_columns(pattern: &Opaque, values: &Tensor, index: &Tensor) -> any [private reads]
        => attempt!(csr(pattern, values)?.select_columns(index)?);
    /// A run of columns.
    sparse_narrow_columns(pattern: &Opaque, values: &Tensor, start: i64, count: i64) -> any [private reads]
        => attempt!(csr(pattern, values)?.narrow_columns(size(start)?, size(count)?)?);

    /// The sums along an axis.
    sparse_sum(pattern: &Opaque, values: &Tensor, axis: i64) [private] => attempt!(csr(pattern, values)?.sum(per(axis)?)?);
    /// The numbers of entries along an axis.
    sparse_counts(pattern: &Opaque, axis: i64) [private] => attempt!(bare(pattern)?.counts(per(axis)?)?);
    /// The greatest or least elements along an axis.
    sparse_extremes(pattern: &Opaque, values: &Tensor, axis: i64, greatest: bool, stored_only: bool) [private reads]
        => attempt!(csr(pattern, values)?.extremes(per(axis)?, greatest, stored_only)?);
    /// Where those first occur.
    sparse_extreme_places(pattern: &Opaque, values: &Tensor, axis: i64, greatest: bool, stored_only: bool) [private reads]
        => attempt!(csr(pattern, values)?.extreme_places(per(axis)?, greatest, stored_only)?);
    /// The Frobenius norm.
    sparse_norm(pattern: &Opaque, values: &Tensor) [private reads] => attempt!(csr(pattern, values)?.norm()?);
    /// The `p`-norms along an axis.
    sparse_norms(pattern: &Opaque, values: &Tensor, axis: i64, p: f64) [private reads] => attempt!(csr(pattern, values)?.norms(per(axis)?, p)?);
    /// The scaled matrix, and the scales of its rows and columns.
    sparse_equilibrate(pattern: &Opaque, values: &Tensor) -> any [private reads]
        => attempt!(csr(pattern, values)?.equilibrate()?).map(|x| (x.matrix, x.row_scales, x.column_scales));

    /// Checks that one index vector for each dimension names elements of `shape`.
    sparse_check_coordinates(shape: &[i64], indices: &[Tensor]) -> None [private reads]
        => attempt!(SparsePattern::check_coordinates(&sizes(shape)?, &Vec::from_iter(indices))?);
    /// The pattern of checked coordinates, and a handle that puts values in its order.
    sparse_group(shape: &[i64], rows: &Tensor, columns: &Tensor, canonical: bool) -> any [private reads]
        => attempt!(SparsePattern::of_entries(matrix_shape(shape)?, rows, columns, canonical)?).map(|how| (how.pattern.clone() as Opaque, Arc::new(how) as Opaque));
    /// Checked indices of any rank, sorted and without repeats, and a handle that sums values to go with them.
    sparse_coalesce(shape: &[i64], indices: &Tensor) -> any [private reads]
        => attempt!(coordinates::coalesce(indices, &sizes(shape)?)?).map(|(indices, how)| (indices, Arc::new(how) as Opaque));
    /// Applies a handle from `sparse_group` or `sparse_coalesce` to values.
    sparse_regroup(how: &Opaque, values: &Tensor) [private] => attempt!(held::<Regrouping>(how)?.apply(values)?);
    /// The row-major place of each entry.
    sparse_places(shape: &[i64], indices: &Tensor) [private] => attempt!(coordinates::places(indices, &sizes(shape)?)?.0);
    /// Where each of `wanted` is among coalesced indices, or else their number.
    sparse_find(shape: &[i64], indices: &Tensor, wanted: &Tensor) [private] => attempt!(coordinates::find(indices, &sizes(shape)?, wanted)?);
    /// The softmax, or its logarithm, among the values whose indices are equal.
    sparse_softmax(shape: &[i64], indices: &Tensor, values: &Tensor, log: bool) [private reads]
        => attempt!(coordinates::softmax(indices, &sizes(shape)?, values, log)?);
}

/// The matrix that a host passed as a pattern and values. A `Csr` goes back as that pair.
pub(super) fn csr(pattern: &Opaque, values: &Tensor) -> Result<Csr> {
    Csr::from_pattern(pattern_of(pattern)?, values.clone())
}

impl From<Csr> for Output {
    fn from(matrix: Csr) -> Self {
        (matrix.pattern().clone() as Opaque, matrix.values().clone()).into()
    }
}

fn held<T: Send + Sync + 'static>(handle: &Opaque) -> Result<Arc<T>> {
    handle.clone().downcast().map_err(|_| error!(Type, "this handle is not of a sparse matrix"))
}

fn pattern_of(handle: &Opaque) -> Result<Arc<SparsePattern>> {
    held(handle)
}

/// A matrix for work that does not look at its values.
fn bare(pattern: &Opaque) -> Result<Csr> {
    csr(pattern, pattern_of(pattern)?.columns())
}

fn size(size: i64) -> Result<usize> {
    usize::try_from(size).map_err(|_| error!(Value, "a sparse matrix cannot have the size {size}"))
}

fn sizes(shape: &[i64]) -> Result<Vec<usize>> {
    shape.iter().copied().map(size).collect()
}

pub(super) fn matrix_shape(shape: &[i64]) -> Result<[usize; 2]> {
    let rank = shape.len();
    sizes(shape)?.try_into().map_err(|_| error!(Value, "a sparse matrix is 2-D, not {rank}-D"))
}

fn per(axis: i64) -> Result<Per> {
    match axis {
        0 | -2 => Ok(Per::Column),
        1 | -1 => Ok(Per::Row),
        _ => bail!(Value, "axis {axis} is out of range for a matrix"),
    }
}

fn from_diagonals(shape: &[i64], offsets: &[i64], diagonals: &[Tensor]) -> Result<Csr> {
    ensure!(offsets.len() == diagonals.len(), Value, "Different number of diagonals and offsets.");
    let diagonals = Vec::from_iter(offsets.iter().copied().zip(diagonals.iter().cloned()));
    Csr::from_diagonals(matrix_shape(shape)?, &diagonals)
}

fn from_blocks(shape: &[i64], corners: &[i64], patterns: &Value, values: &[Tensor]) -> Result<Csr> {
    let mut blocks = Vec::new();
    let patterns = patterns.items().unwrap_or_default();
    for ((corner, pattern), values) in corners.chunks(2).zip(&patterns).zip(values) {
        let Value::Opaque(pattern) = pattern else {
            bail!(Type, "expected a sparse matrix, but got {}", pattern.type_name());
        };
        blocks.push((matrix_shape(corner)?, csr(pattern, values)?));
    }
    Csr::from_blocks(matrix_shape(shape)?, &blocks)
}
