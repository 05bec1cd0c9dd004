//! A few singular triplets, from the eigenvectors of `AᴴA` or `AAᴴ`, whichever is smaller.

use rushlight_ir::{Result, ensure};
use rushlight_tensor::Tensor;

use super::adjoint::{with_first_derivative, without_derivative};
use super::krylov_schur::{self, Search, Spectrum, Which};
use super::operator::Operator;
use super::task::{Link, Task};
use super::vectors::{real_dot, working_dtype};

/// `a @ vh.adjoint() = u * s`, with rising `s`.
#[non_exhaustive]
pub struct Triplets {
    pub u: Tensor,
    pub s: Tensor,
    pub vh: Tensor,
    /// If not, the restarts ran out, and these are the triplets that had converged.
    pub converged: bool,
}

/// The singular values of the largest or smallest magnitude, which have first derivatives, and their
/// vectors. A start has the size of the shorter side.
pub fn svds(a: Operator, mut search: Search) -> Result<Task<Triplets>> {
    let [rows, columns] = a.shape();
    search.check(rows.min(columns))?;
    search.which = match search.which {
        Which::LargestMagnitude => Which::LargestReal,
        Which::SmallestMagnitude => Which::SmallestReal,
        other => {
            ensure!(
                matches!(other, Which::LargestReal | Which::SmallestReal),
                Value,
                "svds: which must be LM or SM"
            );
            other
        }
    };
    search.tol *= search.tol;
    Ok(Task::new(|link| async move { triplets(&link, &a, &search).await }))
}

async fn triplets(link: &Link, a: &Operator, search: &Search) -> Result<Triplets> {
    let (dtype, is_wide) = (working_dtype(&[a.dtype()], a.device())?, a.shape()[0] < a.shape()[1]);
    let adjoint = link.wait(|| a.adjoint()).await?;
    let (tall, wide) = if is_wide { (&adjoint, a) } else { (a, &adjoint) };
    let operator = wide.prepared(dtype)?.times(&tall.prepared(dtype)?);
    let spectrum =
        Spectrum { operator, dtype, is_hermitian: true, metric: None, is_inverted: false };
    let found = krylov_schur::find(link, &spectrum, search).await?;
    let image = match found.values.len() {
        0 => Tensor::empty([tall.shape()[0], 0], dtype, a.device())?,
        _ => tall.apply(link, &found.vectors).await?,
    };
    // This is as accurate as the matrix, where the eigenvalues are only as accurate as its square.
    let (long, s, mixing) = link.wait(|| image.detach().svd(false)).await?;
    let (long, s, mixing) = (long.flip(1)?, s.flip(0)?, mixing.flip(0)?.adjoint()?);
    let (short, model) =
        (found.vectors.matmul(&mixing)?, real_dot(&long, &image.matmul(&mixing)?)?);
    let (u, v) = if is_wide { (short, long) } else { (long, short) };
    let refusing = |x| without_derivative("svds's vectors", x, &[&model]);
    Ok(Triplets {
        u: refusing(u)?,
        s: with_first_derivative("svds", s, &model)?,
        vh: refusing(v.adjoint()?.resolve_conj()?)?,
        converged: found.is_complete,
    })
}
