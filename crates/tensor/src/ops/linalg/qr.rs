//! The QR factorisation.

use super::launch::column_major;
use super::prelude::*;
use super::reflectors::Reflectors;
use super::triangular::Triangle;

/// Which factors [`Tensor::qr`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QrMode {
    /// `q` has no more columns than the matrix.
    Reduced,
    /// `q` is square.
    Complete,
    /// `q` is empty, and `r` is reduced.
    R,
}

fn gradient(pass: &Pass) -> Result<Tensor> {
    let (q, r) = (pass.saved(0)?, pass.saved(1)?);
    let (of_q, of_r) = (grad_or_zeros(pass, 0, q)?, grad_or_zeros(pass, 1, r)?);
    let overlap = of_r.times_adjoint(r)?.sub(&q.adjoint_times(&of_q)?)?;
    let [size, columns] = r.sides();
    let halve_diagonal = |x: Tensor| x.diagonal_mask()?.choose(&x.mul(0.5)?, &x);
    if size == columns {
        let core = halve_diagonal(overlap.triu(0)?.plus_adjoint()?)?;
        return Triangle::UPPER.divide_by_adjoint(r, &q.matmul(&core)?.add(&of_q)?);
    }
    // Only the leading square of a wide matrix decides `q`.
    let core = halve_diagonal(overlap.minus_adjoint()?.tril(0)?)?;
    let leading = Triangle::UPPER.divide_by_adjoint(&r.columns(0, size)?, &q.matmul(&core)?)?;
    q.matmul(&of_r)?.sub(&leading.pad_constant(&[0, (columns - size) as i64], 0)?)
}

impl Tensor {
    /// These matrices with their columns in the order in which [`Tensor::qr`] gives a falling
    /// diagonal, which reveals the rank; and that order.
    pub fn pivot_columns(&self) -> Result<(Tensor, Tensor)> {
        check_matrices("qr", self)?;
        let columns = self.sides()[1];
        let order = if self.numel() == 0 {
            Tensor::arange_to(columns, self.device())?.expand(batched(self.batch(), &[columns]))?
        } else {
            let made = [Made::Vector(columns, DType::I32)];
            let [order] = launch_for(Linalg::ColumnOrder, &[self], made)?;
            order.to_dtype(DType::I64)?
        };
        Ok((self.gather(-1, &order.unsqueeze(-2)?.expand(self.shape())?)?, order))
    }

    /// `(q, r)` with `self = q r`: orthonormal columns, and an upper triangle with a real diagonal.
    pub fn qr(&self, mode: QrMode) -> Result<(Tensor, Tensor)> {
        check_matrices("linalg.qr", self)?;
        let ([rows, columns], reflectors) = (self.sides(), Reflectors::of(self)?);
        let size = if mode == QrMode::Complete { rows } else { rows.min(columns) };
        let r = column_major(&reflectors.packed.rows(0, size)?.triu(0)?, self.batch())?;
        let q = match mode {
            QrMode::R => self.nothing(self.dtype())?,
            _ => column_major(&reflectors.product(size)?, self.batch())?,
        };
        let mut derivative = Derivative::of("LinalgQrBackward0", [self]);
        derivative.save_output_at(0).save_output_at(1);
        let factors = derivative.jointly_many(vec![q, r], move |pass| {
            ensure!(
                mode != QrMode::R && size <= columns,
                Runtime,
                "linalg.qr: there is no derivative without Q, or with more columns in Q than in A; \
                 use mode=\"reduced\""
            );
            Ok(smallvec![Some(gradient(pass)?)])
        })?;
        Ok(fixed::<2>(factors).into())
    }
}
