//! The singular value decomposition, and the norms that it gives.

use super::gaps::{Gaps, check_tolerance};
use super::launch::column_major;
use super::prelude::*;
use super::reflectors::Reflectors;

/// From this many rows, a matrix at least twice as tall as wide is first reduced by QR.
const LEAST_REDUCED_ROWS: usize = 33;

/// `info` and `s`, then `u` with so many columns and `v`, of matrices that are not wide.
fn decompose_tall(a: &Tensor, u_columns: Option<usize>) -> Result<Vec<Tensor>> {
    let ([rows, columns], dtype) = (a.sides(), a.dtype());
    if rows >= LEAST_REDUCED_ROWS.max(2 * columns) || columns == 0 && rows > 0 {
        let reflectors = Reflectors::of(a)?;
        let r = reflectors.packed.rows(0, columns)?.triu(0)?;
        let mut parts = decompose_tall(&r, u_columns.map(|_| columns))?;
        if let Some(width) = u_columns {
            let amounts = [0, (width - columns) as i64, 0, (rows - columns) as i64];
            let beyond = a.identity_matrix([rows - columns, width - columns])?;
            let beyond = beyond.pad_constant(&[columns as i64, 0, columns as i64, 0], 0)?;
            parts[2] =
                reflectors.apply(&parts[2].pad_constant(&amounts, 0)?.add(&beyond)?, false)?;
        }
        return Ok(parts);
    }
    let mut made = vec![Made::Info, Made::Vector(columns, dtype.real())];
    if let Some(width) = u_columns {
        made.extend([Made::Matrix([rows, width], dtype), Made::Matrix([columns; 2], dtype)]);
    }
    launch(Linalg::Svd, &[a], &made)
}

/// As [`decompose_tall`], for any shape, without a derivative. `full` is `None` for no vectors.
fn decompose(a: &Tensor, full: Option<bool>) -> Result<Vec<Tensor>> {
    let [rows, columns] = a.sides();
    let width = full.map(|full| if full { rows.max(columns) } else { rows.min(columns) });
    if rows >= columns {
        return decompose_tall(&a.detach(), width);
    }
    let mut parts = decompose_tall(&a.detach().adjoint()?, width)?;
    parts[2..].reverse();
    Ok(parts)
}

fn gradient(pass: &Pass, tolerance: Option<f64>) -> Result<Tensor> {
    let values = pass.saved(1)?;
    let size = values.size(-1)?;
    let thin = |x: &Tensor| x.columns(0, size);
    let (u, v) = (thin(pass.saved(0)?)?, thin(&pass.saved(2)?.adjoint()?)?);
    let of_values = grad_or_zeros(pass, 1, values)?;
    if pass.grad_of(0).is_none() && pass.grad_of(2).is_none() {
        return u.scale_columns(&of_values)?.times_adjoint(&v);
    }
    let of_u = thin(&grad_or_zeros(pass, 0, pass.saved(0)?)?)?;
    let of_v = thin(&grad_or_zeros(pass, 2, pass.saved(2)?)?.adjoint()?)?;
    let (along_u, along_v) = (u.adjoint_times(&of_u)?, v.adjoint_times(&of_v)?);
    check_phase("linalg.svd", &[&along_u, &along_v])?;
    // Turning both sides together costs a difference of values, and against each other a sum.
    let gaps = Gaps::of(values, tolerance)?;
    let together = gaps.over_differences(&along_u.add(&along_v)?.minus_adjoint()?)?;
    let against = gaps.over_sums(&along_u.sub(&along_v)?.minus_adjoint()?)?;
    let stretch = together.diagonal_mask()?.choose(&of_values.unsqueeze(-2)?, 0)?;
    let core = together.add(&against)?.mul(0.5)?.add(&stretch)?;
    // On the longer side, vectors also turn out of their span.
    let outward = |basis: &Tensor, grad: &Tensor, along: &Tensor| {
        gaps.over_values(&grad.sub(&basis.matmul(along)?)?)
    };
    if v.sides()[0] > size && pass.grad_of(2).is_some() {
        return u.times_adjoint(&v.times_adjoint(&core)?.add(&outward(&v, &of_v, &along_v)?)?);
    }
    let mut left = u.matmul(&core)?;
    if u.sides()[0] > size && pass.grad_of(0).is_some() {
        left = left.add(&outward(&u, &of_u, &along_u)?)?;
    }
    left.times_adjoint(&v)
}

blocking! {
    /// `(u, s, vh)` with `self = u diag(s) vh` and falling `s`. If `full`, `u` and `vh` are square.
    svd(full: bool) -> (Tensor, Tensor, Tensor) = svd_async;
    /// The thin SVD, with a gradient that stays finite at equal or zero singular values: it drops
    /// each term that divides by a difference, a sum or a value of at most `tolerance * s[0]`.
    svd_masked(tolerance: f64) -> (Tensor, Tensor, Tensor) = svd_masked_async;
    /// The singular values, falling.
    svdvals() -> Tensor = svdvals_async;
    /// The largest (`order` 2) or smallest (-2) singular value over two dimensions, or their sum
    /// (`None`).
    singular_norm(order: Option<f64>, dims: [i64; 2], keepdim: bool) -> Tensor = singular_norm_async;
}

impl Tensor {
    /// [`Tensor::svd`], for hosts that cannot wait for a GPU.
    pub async fn svd_async(&self, full: bool) -> Result<(Tensor, Tensor, Tensor)> {
        self.svd_as("linalg.svd", full, None).await
    }

    /// [`Tensor::svd_masked`], for hosts that cannot wait for a GPU.
    pub async fn svd_masked_async(&self, tolerance: f64) -> Result<(Tensor, Tensor, Tensor)> {
        check_tolerance("svd", tolerance)?;
        self.svd_as("svd", false, Some(tolerance)).await
    }

    pub(super) async fn svd_as(
        &self,
        op: &str,
        full: bool,
        tolerance: Option<f64>,
    ) -> Result<(Tensor, Tensor, Tensor)> {
        check_matrices(op, self)?;
        let [info, values, u, v] = fixed(decompose(self, Some(full))?);
        let (u, vh) = (column_major(&u, self.batch())?, column_major(&v.adjoint()?, self.batch())?);
        check_info(op, &info, Failure::NotConverged).await?;
        let mut derivative = Derivative::of("LinalgSvdBackward0", [self]);
        derivative.save_output_at(0).save_output_at(1).save_output_at(2);
        let rule = move |pass: &Pass| Ok(smallvec![Some(gradient(pass, tolerance)?)]);
        Ok(fixed::<3>(derivative.jointly_many(vec![u, values, vh], rule)?).into())
    }

    /// [`Tensor::svdvals`], for hosts that cannot wait for a GPU.
    pub async fn svdvals_async(&self) -> Result<Tensor> {
        let op = "linalg.svdvals";
        if self.needs_derivative() {
            return Ok(self.svd_as(op, false, None).await?.1);
        }
        check_matrices(op, self)?;
        let [info, values] = fixed(decompose(self, None)?);
        check_info(op, &info, Failure::NotConverged).await.map(|()| values)
    }

    /// [`Tensor::singular_norm`], for hosts that cannot wait for a GPU.
    pub async fn singular_norm_async(
        &self,
        order: Option<f64>,
        dims: [i64; 2],
        keepdim: bool,
    ) -> Result<Tensor> {
        check_matrices("matrix_norm", self)?;
        let set = Dims::from(dims).resolve("matrix_norm", self.rank())?;
        let values = self.movedim(dims, [-2, -1])?.svdvals_async().await?;
        let norm = match order {
            Some(-2.0) => values.amin(-1, false)?,
            Some(2.0) if values.size(-1)? > 0 => values.amax(-1, false)?,
            Some(2.0) | None => values.sum(-1, false)?,
            Some(order) => {
                bail!(Value, "matrix_norm: singular values give no norm of order {order}")
            }
        };
        if keepdim { norm.reshape(set.kept_shape(self.shape())) } else { Ok(norm) }
    }
}
