//! Products with a sparse matrix. The operands are promoted to one dtype.

use rushlight_ir::{Result, ShapeText, ensure};
use rushlight_tensor::Tensor;

use super::Csr;

fn check_inner(left: &[usize], right: &[usize]) -> Result<()> {
    let are_flat = [left, right].iter().all(|shape| matches!(shape.len(), 1 | 2));
    let (a, b) = (ShapeText(left), ShapeText(right));
    let fits = are_flat && left.last() == right.first();
    ensure!(fits, Value, "matmul: dimension mismatch: cannot multiply {a} by {b}");
    Ok(())
}

impl Csr {
    /// The product with a dense vector or matrix.
    pub fn matmul_dense(&self, dense: &Tensor) -> Result<Tensor> {
        check_inner(&self.shape(), dense.shape())?;
        match dense.rank() {
            1 => self.pattern.product(&self.values, &dense.unsqueeze(1)?)?.squeeze(1),
            _ => self.pattern.product(&self.values, dense),
        }
    }

    /// The product with a sparse matrix. It has no repeats, but its rows may be unsorted, and it
    /// keeps the sums that came to zero.
    pub fn matmul(&self, other: &Csr) -> Result<Csr> {
        check_inner(&self.shape(), &other.shape())?;
        let (pattern, values) = self.pattern.chain(&self.values, &other.pattern, &other.values)?;
        Ok(Csr { pattern, values })
    }

    /// The elements of the dense product `a b`, only where this matrix has entries.
    pub fn sample_product(&self, a: &Tensor, b: &Tensor) -> Result<Csr> {
        check_inner(a.shape(), b.shape())?;
        let shape = self.shape();
        ensure!(
            a.rank() == 2 && b.rank() == 2 && shape == [a.shape()[0], b.shape()[1]],
            Value,
            "sampled matmul: {} times {} does not give {}",
            ShapeText(a.shape()),
            ShapeText(b.shape()),
            ShapeText(&shape)
        );
        self.with_values(self.pattern.sampled(a, &b.t()?)?)
    }
}
