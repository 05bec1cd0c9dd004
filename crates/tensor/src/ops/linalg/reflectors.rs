//! Products of Householder reflectors, packed as LAPACK's `geqrf` leaves them.

use super::prelude::*;
use super::triangular::Triangle;
use crate::ops::product::same_dtype;

/// The most reflectors that are applied as one block.
const BLOCK: usize = 64;

/// Reflector `k` is `1 - tau[k] v vᴴ`, where `v` is 1 in row `k` and column `k` of `packed` below.
pub(super) struct Reflectors {
    pub packed: Tensor,
    pub tau: Tensor,
}

impl Reflectors {
    /// Those of the QR factorisation, with `r` above them. They carry no derivative.
    pub fn of(a: &Tensor) -> Result<Self> {
        let [rows, columns] = a.sides();
        let made = [Made::like(a), Made::Vector(rows.min(columns), a.dtype())];
        let [packed, tau] = launch_for(Linalg::Qr, &[a], made)?;
        Ok(Self { packed, tau })
    }

    fn checked(op: &str, packed: &Tensor, tau: &Tensor) -> Result<Self> {
        check_matrices(op, packed)?;
        same_dtype(op, packed, [tau])?;
        same_device(op, [packed, tau])?;
        let [rows, columns] = packed.sides();
        ensure!(
            matches!(tau.shape(), [batch @ .., count] if batch == packed.batch() && *count <= rows.min(columns)),
            Runtime,
            "{op}: tau of shape {} does not fit reflectors of shape {}",
            ShapeText(tau.shape()),
            ShapeText(packed.shape())
        );
        Ok(Self { packed: packed.clone(), tau: tau.clone() })
    }

    /// `q c`, or `qᴴ c`, where `q` is the product of the reflectors.
    pub fn apply(&self, c: &Tensor, adjoint: bool) -> Result<Tensor> {
        // An empty block still broadcasts `c`, and ties the result to the inputs' history.
        let mut starts = Vec::from_iter((0..self.tau.size(-1)?.max(1)).step_by(BLOCK));
        if !adjoint {
            starts.reverse();
        }
        let c = c.expand(batched(self.packed.batch(), &c.sides()))?;
        starts.into_iter().try_fold(c, |c, start| {
            let lower = self.apply_block(start, &c.rows(start, c.sides()[0] - start)?, adjoint)?;
            if start == 0 { Ok(lower) } else { Tensor::cat(&[c.rows(0, start)?, lower], -2) }
        })
    }

    /// A block's product is `1 - v (1 + tau triu(vᴴ v, 1))⁻¹ tau vᴴ`: three products and a solve.
    fn apply_block(&self, start: usize, c: &Tensor, adjoint: bool) -> Result<Tensor> {
        let width = BLOCK.min(self.tau.size(-1)? - start);
        let block = self.packed.rows(start, c.sides()[0])?.columns(start, width)?;
        let vectors = block.diagonal_mask()?.choose(1, &block.tril(-1)?)?;
        let tau = self.tau.columns(start, width)?.unsqueeze(-1)?;
        let tau = if adjoint { tau.conj()? } else { tau };
        let weighted = |other: &Tensor| vectors.adjoint_times(other)?.mul(&tau);
        let triangle = Triangle { upper: !adjoint, unit: true };
        c.sub(&vectors.matmul(&triangle.solve(&weighted(&vectors)?, &weighted(c)?)?)?)
    }

    /// The first columns of `q`.
    pub fn product(&self, columns: usize) -> Result<Tensor> {
        self.apply(&self.packed.identity_matrix([self.packed.sides()[0], columns])?, false)
    }
}

impl Tensor {
    /// The QR factorisation as LAPACK packs it: `r` with the reflectors below it, and their `tau`.
    pub fn geqrf(&self) -> Result<(Tensor, Tensor)> {
        check_matrices("geqrf", self)?;
        let Reflectors { packed, tau } = Reflectors::of(self)?;
        Ok(fixed::<2>(without_derivative("geqrf", &[self], vec![packed, tau])?).into())
    }

    /// The product of these packed reflectors, cut to their shape.
    pub fn householder_product(&self, tau: &Tensor) -> Result<Tensor> {
        let op = "linalg.householder_product";
        let (reflectors, [rows, columns]) = (Reflectors::checked(op, self, tau)?, self.sides());
        ensure!(rows >= columns, Runtime, "{op}: {rows} rows are fewer than {columns} columns");
        reflectors.product(columns)
    }

    /// Multiplies `other`, from the `left` or right, by the product of these packed reflectors or
    /// by its `adjoint`.
    pub fn ormqr(&self, tau: &Tensor, other: &Tensor, left: bool, adjoint: bool) -> Result<Tensor> {
        let reflectors = Reflectors::checked("ormqr", self, tau)?;
        check_companion("ormqr", self, other)?;
        ensure!(
            other.batch() == self.batch() && other.sides()[usize::from(!left)] == self.sides()[0],
            Runtime,
            "ormqr: reflectors of shape {} cannot multiply shape {}",
            ShapeText(self.shape()),
            ShapeText(other.shape())
        );
        let (given, wanted) = (tau.size(-1)?, self.sides()[0].min(self.sides()[1]));
        ensure!(given == wanted, Runtime, "ormqr: tau must have {wanted} elements, not {given}");
        if left {
            return reflectors.apply(other, adjoint);
        }
        reflectors.apply(&other.adjoint()?, !adjoint)?.adjoint()?.resolve_conj()
    }
}
