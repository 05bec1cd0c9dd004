//! The LU factorisation, and solves with its factors.

use super::prelude::*;
use super::triangular::Triangle;

/// `P L U`, as LAPACK packs it.
pub(super) struct Lu {
    pub packed: Tensor,
    pub pivots: Tensor,
}

impl Lu {
    /// The factors, which carry no derivative, and `info`.
    pub fn of(a: &Tensor, pivoting: bool) -> Result<(Self, Tensor)> {
        let [rows, columns] = a.sides();
        let made = [Made::like(a), Made::Vector(rows.min(columns), DType::I32), Made::Info];
        let [packed, pivots, info] = launch_for(Linalg::Lu { pivoting }, &[a], made)?;
        Ok((Self { packed, pivots }, info))
    }

    /// The factors in a rule's slots `first` and `first + 1`.
    pub fn saved(pass: &Pass, first: usize) -> Result<Self> {
        Ok(Self { packed: pass.saved(first)?.clone(), pivots: pass.saved(first + 1)?.clone() })
    }

    /// Solves with the factored matrix, or with its adjoint.
    pub fn solve(&self, b: &Tensor, adjoint: bool) -> Result<Tensor> {
        let Self { packed, pivots } = self;
        if adjoint {
            let halfway = Triangle::UPPER.solve_adjoint(packed, b)?;
            return swap_rows(pivots, &Triangle::UNIT_LOWER.solve_adjoint(packed, &halfway)?, true);
        }
        let halfway = Triangle::UNIT_LOWER.solve(packed, &swap_rows(pivots, b, false)?)?;
        Triangle::UPPER.solve(packed, &halfway)
    }

    fn triangles(&self) -> Result<(Tensor, Tensor)> {
        let [rows, columns] = self.packed.sides();
        let left = self.packed.columns(0, rows.min(columns))?;
        let lower = left.diagonal_mask()?.choose(1, &left.tril(-1)?)?;
        Ok((lower, self.packed.rows(0, rows.min(columns))?.triu(0)?))
    }

    fn permutation(&self) -> Result<Tensor> {
        let identity = self.packed.identity_matrix([self.packed.sides()[0]; 2])?;
        let shape = batched(self.packed.batch(), identity.shape());
        swap_rows(&self.pivots, &identity.expand(&shape)?, true)?.contiguous()
    }

    /// The gradient of the factored matrix from that of `packed`. What lies beyond the leading
    /// square is a triangular solve with one factor, and so adds to that factor's gradient.
    fn gradient(&self, grad: &Tensor) -> Result<Tensor> {
        let ([rows, columns], (lower, upper)) = (self.packed.sides(), self.triangles()?);
        let size = rows.min(columns);
        let square = |x: &Tensor| x.rows(0, size)?.columns(0, size);
        let (head, factors) = (square(grad)?, square(&self.packed)?);
        let (below, beside) =
            (|x: &Tensor| x.rows(size, rows - size), |x: &Tensor| x.columns(size, columns - size));
        let mut of_lower = square(&lower)?.adjoint_times(&head.tril(-1)?)?;
        let mut of_upper = head.triu(0)?.times_adjoint(&square(&upper)?)?;
        if rows > columns {
            of_upper = of_upper.sub(&below(&lower)?.adjoint_times(&below(grad)?)?)?;
        } else if columns > rows {
            of_lower = of_lower.sub(&beside(grad)?.times_adjoint(&beside(&upper)?)?)?;
        }
        let core = of_lower.tril(-1)?.add(&of_upper.triu(0)?)?;
        let by_lower = |x: &Tensor| Triangle::UNIT_LOWER.solve_adjoint(&factors, x);
        let by_upper = |x: &Tensor| Triangle::UPPER.divide_by_adjoint(&factors, x);
        let whole = match rows >= columns {
            true => by_upper(&Tensor::cat(&[by_lower(&core)?, below(grad)?], -2)?)?,
            false => by_lower(&Tensor::cat(&[by_upper(&core)?, beside(grad)?], -1)?)?,
        };
        swap_rows(&self.pivots, &whole, true)
    }
}

/// `Pᵀ b`, or `P b` to `undo` that.
fn swap_rows(pivots: &Tensor, b: &Tensor, undo: bool) -> Result<Tensor> {
    if pivots.size(-1)? == 0 && b.sides()[0] > 0 {
        return b.copy();
    }
    let [x] = launch_for(Linalg::SwapRows { undo }, &[&pivots.unsqueeze(-1)?, b], [Made::like(b)])?;
    Derivative::of("SwapRowsBackward0", [b])
        .save(pivots)
        .each(x, move |pass, _| swap_rows(pass.saved(0)?, pass.grad(), !undo))
}

blocking! {
    /// The packed LU factors and the pivots, which count from 1. A singular matrix is an error.
    lu_factor(pivoting: bool) -> (Tensor, Tensor) = lu_factor_async;
}

impl Tensor {
    /// [`Tensor::lu_factor`], for hosts that cannot wait for a GPU.
    pub async fn lu_factor_async(&self, pivoting: bool) -> Result<(Tensor, Tensor)> {
        let (packed, pivots, info) = self.lu_factor_ex(pivoting)?;
        check_info("linalg.lu_factor", &info, Failure::Singular).await?;
        Ok((packed, pivots))
    }

    /// [`Tensor::lu_factor`] without the check, and the number of each first zero pivot, or 0.
    pub fn lu_factor_ex(&self, pivoting: bool) -> Result<(Tensor, Tensor, Tensor)> {
        check_matrices("linalg.lu_factor", self)?;
        let (Lu { packed, pivots }, info) = Lu::of(self, pivoting)?;
        let packed = Derivative::of("LinalgLuFactorExBackward0", [self])
            .save_output()
            .save(&pivots)
            .each(packed, |pass, _| Lu::saved(pass, 0)?.gradient(pass.grad()))?;
        Ok((packed, pivots, info))
    }

    /// `(P, L, U)` with `self = P L U`. Without `pivoting`, `P` is empty.
    pub fn lu(&self, pivoting: bool) -> Result<(Tensor, Tensor, Tensor)> {
        check_matrices("linalg.lu", self)?;
        let (packed, pivots, _) = self.lu_factor_ex(pivoting)?;
        let factors = Lu { packed, pivots };
        let (lower, upper) = factors.triangles()?;
        Ok((
            if pivoting { factors.permutation()? } else { self.nothing(self.dtype())? },
            lower,
            upper,
        ))
    }

    /// `(P, L, U)` from packed factors. What is not asked for is empty.
    pub fn lu_unpack(
        &self,
        pivots: &Tensor,
        triangles: bool,
        permutation: bool,
    ) -> Result<(Tensor, Tensor, Tensor)> {
        check_matrices("lu_unpack", self)?;
        if permutation {
            check_pivots("lu_unpack", self, pivots, false)?;
        }
        let factors = Lu { packed: self.clone(), pivots: pivots.clone() };
        let nothing = || self.nothing(self.dtype());
        let (lower, upper) =
            if triangles { factors.triangles()? } else { (nothing()?, nothing()?) };
        Ok((if permutation { factors.permutation()? } else { nothing()? }, lower, upper))
    }

    /// Solves `a x = b` if `left`, else `x a = b`, where these are the packed factors of `a`, or of
    /// its `adjoint`.
    pub fn lu_solve(
        &self,
        pivots: &Tensor,
        b: &Tensor,
        left: bool,
        adjoint: bool,
    ) -> Result<Tensor> {
        check_system("linalg.lu_solve", self, b, left)?;
        check_pivots("linalg.lu_solve", self, pivots, false)?;
        let factors = Lu { packed: self.clone(), pivots: pivots.clone() };
        if left {
            return factors.solve(b, adjoint);
        }
        factors.solve(&b.adjoint()?, !adjoint)?.adjoint()?.resolve_conj()
    }
}
