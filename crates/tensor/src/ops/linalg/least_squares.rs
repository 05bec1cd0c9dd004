//! The pseudoinverse, least squares and numerical rank.

use super::prelude::*;
use super::qr::QrMode;
use super::triangular::Triangle;

/// Singular values of at most `max(atol, rtol * largest)` count as zero. A tolerance may be a
/// tensor that broadcasts with the batch. `rtol` defaults to 0 where `atol` is positive, and else
/// to the dtype's epsilon times the longer side.
#[derive(Clone, Copy, Default)]
pub struct Cutoff<'a> {
    pub atol: Option<Operand<'a>>,
    pub rtol: Option<Operand<'a>>,
}

impl Cutoff<'_> {
    /// Which of the singular values, or eigenvalues, of `a` count.
    fn keeps(self, op: &str, a: &Tensor, values: &Tensor) -> Result<Tensor> {
        let sizes = values.detach().abs()?;
        let as_column = |tolerance: Operand| {
            let is_real = tolerance.category() != rushlight_ir::Category::Complex;
            ensure!(is_real, Runtime, "{op}: a tolerance cannot be complex");
            let column = Tensor::allocate(tolerance.shape(), sizes.dtype(), sizes.device())?;
            column.write_copy(tolerance)?;
            column.unsqueeze(-1)
        };
        let atol = as_column(self.atol.unwrap_or(0.0.into()))?;
        let default = epsilon(a.dtype()) * a.sides()[0].max(a.sides()[1]) as f64;
        let rtol = match self.rtol {
            Some(rtol) => as_column(rtol)?,
            None => atol.gt(0)?.choose(0, &as_column(default.into())?)?,
        };
        let largest =
            if sizes.numel() == 0 { sizes.sum(-1, true)? } else { sizes.amax(-1, true)? };
        sizes.gt(&atol.maximum(&rtol.mul(&largest)?)?)
    }
}

/// The LAPACK driver whose results [`Tensor::lstsq`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LstsqDriver {
    /// By QR, for full rank: the solution and the residuals.
    Gels,
    /// The solution and the rank.
    Gelsy,
    /// All four results. `gelss` gives the same.
    Gelsd,
}

/// The results of [`Tensor::lstsq`]. Those that the driver does not give are empty.
pub struct LeastSquares {
    pub solution: Tensor,
    /// The squared length of each column of `a x - b`, if every `a` is tall and has full rank.
    pub residuals: Tensor,
    pub rank: Tensor,
    pub singular_values: Tensor,
}

/// `v diag(1 / values) uᴴ`, over the values that are kept.
struct Inverted {
    u: Tensor,
    values: Tensor,
    kept: Tensor,
    scaled_v: Tensor,
}

impl Inverted {
    async fn of(op: &str, a: &Tensor, cutoff: Cutoff<'_>, hermitian: bool) -> Result<Self> {
        let (u, values, v) = if hermitian {
            let (values, vectors) = a.detach().eigh_async(false).await?;
            (vectors.clone(), values, vectors)
        } else {
            let (u, values, vh) = a.detach().svd_as(op, false, None).await?;
            (u, values, vh.adjoint()?)
        };
        let kept = cutoff.keeps(op, a, &values)?;
        let scaled_v = v.scale_columns(&kept.choose(&values.reciprocal()?, 0)?)?;
        Ok(Self { u, values, kept, scaled_v })
    }

    /// The pseudoinverse, with the derivative that it has while the rank stays the same.
    fn matrix(&self, a: &Tensor) -> Result<Tensor> {
        let inverse = self.scaled_v.times_adjoint(&self.u)?;
        let mut derivative = Derivative::of("LinalgPinvBackward0", [a]);
        derivative.save(a).save_output().each(inverse, |pass, _| {
            let (a, inverse, grad) = (pass.saved(0)?, pass.saved(1)?, pass.grad());
            if a.sides()[0] >= a.sides()[1] {
                return tall_gradient(a, inverse, grad);
            }
            tall_gradient(&a.adjoint()?, &inverse.adjoint()?, &grad.adjoint()?)?.adjoint()
        })
    }

    /// The pseudoinverse times `b`. Applying the factors in turn keeps the residual small.
    fn times(&self, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        let x = self.scaled_v.matmul(&self.u.adjoint_times(&b.detach())?)?;
        if !a.needs_derivative() && !b.needs_derivative() {
            return Ok(x);
        }
        let inverse = self.matrix(a)?;
        let mut derivative = Derivative::of("LinalgLstsqBackward0", [&inverse, b]);
        derivative.save_for(&[0], b).save(&inverse).each(x, |pass, input| match input {
            0 => pass.grad().times_adjoint(pass.saved(0)?),
            _ => pass.saved(1)?.adjoint_times(pass.grad()),
        })
    }
}

/// Golub and Pereyra's three terms, grouped so that no product is square in the longer side.
fn tall_gradient(a: &Tensor, inverse: &Tensor, grad: &Tensor) -> Result<Tensor> {
    let overlap = inverse.times_adjoint(grad)?;
    let within = overlap.matmul(inverse)?.adjoint()?;
    let left = grad.adjoint_times(&inverse.times_adjoint(inverse)?)?;
    let right = inverse.adjoint_times(&overlap)?;
    let left = left.sub(&a.matmul(&inverse.matmul(&left)?)?)?;
    let right = right.sub(&right.matmul(&inverse.matmul(a)?)?)?;
    left.add(&right)?.sub(&within)
}

async fn solve_by_qr(op: &str, a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let is_tall = a.sides()[0] >= a.sides()[1];
    let (q, r) = if is_tall { a.clone() } else { a.adjoint()? }.qr(QrMode::Reduced)?;
    check_diagonal(op, &r).await?;
    if is_tall {
        return Triangle::UPPER.solve(&r, &q.adjoint_times(b)?);
    }
    q.matmul(&Triangle::UPPER.solve_adjoint(&r, b)?)
}

blocking! {
    /// The Moore-Penrose pseudoinverse. If `hermitian`, only the lower triangle is read.
    pinv(cutoff: Cutoff<'_>, hermitian: bool) -> Tensor = pinv_async;
    /// The number of singular values above the cutoff.
    matrix_rank(cutoff: Cutoff<'_>, hermitian: bool) -> Tensor = matrix_rank_async;
    /// The shortest `x` that makes `self x - b` shortest. Singular values of at most `rcond` times
    /// the largest count as zero.
    lstsq(b: &Tensor, rcond: Option<f64>, driver: LstsqDriver) -> LeastSquares = lstsq_async;
}

impl Tensor {
    /// [`Tensor::pinv`], for hosts that cannot wait for a GPU.
    pub async fn pinv_async(&self, cutoff: Cutoff<'_>, hermitian: bool) -> Result<Tensor> {
        check_matrices("linalg.pinv", self)?;
        Inverted::of("linalg.pinv", self, cutoff, hermitian).await?.matrix(self)
    }

    /// [`Tensor::matrix_rank`], for hosts that cannot wait for a GPU.
    pub async fn matrix_rank_async(&self, cutoff: Cutoff<'_>, hermitian: bool) -> Result<Tensor> {
        let (op, a) = ("linalg.matrix_rank", self.detach());
        check_matrices(op, &a)?;
        let values =
            if hermitian { a.eigvalsh_async(false).await? } else { a.svdvals_async().await? };
        cutoff.keeps(op, &a, &values)?.sum(-1, false)
    }

    /// [`Tensor::lstsq`], for hosts that cannot wait for a GPU.
    pub async fn lstsq_async(
        &self,
        b: &Tensor,
        rcond: Option<f64>,
        driver: LstsqDriver,
    ) -> Result<LeastSquares> {
        let op = "linalg.lstsq";
        check_matrices(op, self)?;
        let ([rows, columns], real) = (self.sides(), self.dtype().real());
        let (a_shape, b_shape) = (ShapeText(self.shape()), ShapeText(b.shape()));
        let is_vector = is_vector_side(self, b);
        let fits_rank =
            b.rank() > 0 && self.rank().checked_sub(b.rank()).is_some_and(|more| more <= 1);
        ensure!(
            fits_rank,
            Runtime,
            "{op}: B {b_shape} needs the dimensions of A {a_shape}, or one less"
        );
        let b = if is_vector { b.unsqueeze(-1)? } else { b.clone() };
        check_companion(op, self, &b)?;
        ensure!(b.sides()[0] == rows, Runtime, "{op}: A {a_shape} and B {b_shape} differ in rows");

        let (mut rank, mut singular_values) = (self.nothing(DType::I64)?, self.nothing(real)?);
        let mut has_residuals = rows > columns && driver != LstsqDriver::Gelsy;
        let solution = if driver == LstsqDriver::Gels {
            solve_by_qr(op, self, &b).await?
        } else {
            let rcond = rcond.map(|rcond| if rcond < 0.0 { epsilon(real) } else { rcond });
            let cutoff = Cutoff { atol: None, rtol: rcond.map(Operand::from) };
            let inverted = Inverted::of(op, self, cutoff, false).await?;
            let solution = inverted.times(self, &b)?;
            let shape = batched(solution.batch(), &[rows.min(columns)]);
            rank = inverted.kept.expand(&shape)?.sum(-1, false)?;
            if driver == LstsqDriver::Gelsd {
                singular_values = inverted.values.expand(&shape)?.contiguous()?;
            }
            has_residuals =
                has_residuals && read_largest(&rank.rsub(columns as i64)?).await? == 0.0;
            solution
        };
        let residuals = match has_residuals {
            true => self.matmul(&solution)?.sub(&b)?.squared_magnitude()?.sum(-2, false)?,
            // Empty, but with a history, as in PyTorch.
            false => solution.real()?.rows(0, 0)?.flatten(0, -1)?.copy()?,
        };
        let solution = if is_vector { solution.squeeze(-1)? } else { solution };
        Ok(LeastSquares { solution, residuals, rank, singular_values })
    }
}
