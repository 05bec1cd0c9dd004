//! What follows from the places of a matrix's entries, stored zeros included. The CPU does the work.

use rushlight_ir::Result;
use rushlight_sparse_linalg::{self as host, NONE};
use rushlight_tensor::Tensor;

use super::on_host::{self, index_tensor};
use crate::sparse::Csr;

/// An order of the columns in which LU and QR make little fill, as int32.
pub fn colamd(a: &Csr) -> Result<Tensor> {
    index_tensor(&host::colamd(&on_host::matrix(a)?.pattern())?, a.device())
}

/// As many entries as can be chosen with no two in a row or column: the column of each row, and the
/// row of each column, as int32. -1 stands for none.
pub fn maximum_matching(a: &Csr) -> Result<(Tensor, Tensor)> {
    let [columns, rows] = host::maximum_matching(&on_host::pattern(a)?);
    Ok((index_tensor(&columns, a.device())?, index_tensor(&rows, a.device())?))
}

/// The greatest rank that any values at these entries could give.
pub fn structural_rank(a: &Csr) -> Result<usize> {
    let [columns, _] = host::maximum_matching(&on_host::pattern(a)?);
    Ok(columns.into_iter().filter(|&column| column != NONE).count())
}
