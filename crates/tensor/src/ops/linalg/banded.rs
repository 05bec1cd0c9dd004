//! Systems with a band matrix.

use super::prelude::*;

/// Moves columns `shift` places to the right, filling with zeros.
fn shifted(x: &Tensor, shift: i64) -> Result<Tensor> {
    let width = x.size(-1)?;
    let (before, after) = (shift.max(0).min(width as i64), (-shift).max(0).min(width as i64));
    x.pad_constant(&[before, after], 0)?.columns(after as usize, width)
}

/// The solution and `info`. `bands[above + i - j, j]` is element `[i, j]`.
fn solve(bands: &Tensor, above: usize, b: &Tensor) -> Result<(Tensor, Tensor)> {
    let made = [Made::like(b), Made::Info];
    let [x, info] = launch_for(Linalg::SolveBanded { above }, &[bands, b], made)?;
    let mut derivative = Derivative::of("SolveBandedBackward0", [bands, b]);
    let x = derivative.save(bands).save_output().jointly(x, move |pass| {
        let (bands, x) = (pass.saved(0)?, pass.saved(1)?.adjoint()?);
        let count = bands.sides()[0];
        // How far each band lies below the diagonal.
        let depths = || (0..count).map(|band| (band, band as i64 - above as i64));
        let mirrored =
            depths().rev().map(|(band, depth)| shifted(&bands.rows(band, 1)?.conj()?, depth));
        let adjoint = Tensor::cat(&mirrored.collect::<Result<Vec<_>>>()?, -2)?;
        let of_b = solve(&adjoint, count - 1 - above, pass.grad())?.0;
        let of_band =
            |(_, depth): (usize, i64)| shifted(&of_b.mt()?, -depth)?.mul(&x)?.sum(-2, true);
        let of_bands =
            || Tensor::cat(&depths().map(of_band).collect::<Result<Vec<_>>>()?, -2)?.neg();
        Ok(smallvec![pass.needs(0).then(of_bands).transpose()?, Some(of_b)])
    })?;
    Ok((x, info))
}

blocking! {
    /// Solves `a x = b`, where this holds the diagonals of `a`: `self[above + i - j, j] = a[i, j]`.
    /// A singular matrix is an error.
    solve_banded(below: i64, above: i64, b: &Tensor) -> Tensor = solve_banded_async;
}

impl Tensor {
    /// [`Tensor::solve_banded`], for hosts that cannot wait for a GPU.
    pub async fn solve_banded_async(&self, below: i64, above: i64, b: &Tensor) -> Result<Tensor> {
        let op = "solve_banded";
        check_matrices(op, self)?;
        let [count, size] = self.sides();
        ensure!(
            below >= 0 && above >= 0 && below.checked_add(above) == Some(count as i64 - 1),
            Value,
            "{op}: {below} diagonals below and {above} above do not make the {count} rows given"
        );
        let columns = if b.rank() == 1 { b.unsqueeze(-1)? } else { b.clone() };
        check_companion(op, self, &columns)?;
        let rows = columns.sides()[0];
        ensure!(rows == size, Value, "{op}: the matrix has {size} columns, but b has {rows} rows");
        let (x, info) = solve(self, above as usize, &columns)?;
        check_info(op, &info, Failure::Singular).await?;
        if b.rank() == 1 { x.squeeze(-1) } else { Ok(x) }
    }
}
