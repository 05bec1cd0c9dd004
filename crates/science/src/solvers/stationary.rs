//! Jacobi's method and SOR: each step adds the preconditioned residual.

use rushlight_ir::{Result, ensure, error};
use rushlight_tensor::Tensor;

use super::factors::Factors;
use super::operator::Kind;
use super::progress::{End, Progress};
use super::system::Method;
use super::vectors::norm;
use crate::sparse::Csr;

pub fn entries(op: &str, run: &Progress<'_>) -> Result<Csr> {
    run.a.matrix()?.ok_or_else(|| error!(Type, "{op} needs a matrix, not an operator"))
}

pub async fn prepare(method: &Method, run: &mut Progress<'_>) -> Result<()> {
    let splitting = || match *method {
        Method::Jacobi { weight } => {
            let diagonal = entries("jacobi", run)?.diagonal()?;
            let is_regular = diagonal.ne(0)?.all(0, false)?.item()?.is_nonzero();
            ensure!(is_regular, LinAlg, "jacobi: the matrix has a zero on its diagonal");
            Ok(Some(run.a.with(Kind::Diagonal(diagonal.reciprocal()?.mul(weight)?))))
        }
        Method::Sor { weight } => Ok(Some(
            Factors::of_triangle(&entries("sor", run)?, true, Some(weight.recip()))?.into(),
        )),
        _ => Ok(None),
    };
    run.preconditioner = run.link.wait(splitting).await?;
    Ok(())
}

pub async fn run(run: &mut Progress<'_>, mut r: Tensor) -> Result<End> {
    loop {
        run.x = run.x.add(&run.precondition(&r).await?)?;
        r = run.residual().await?;
        let r_norm = norm(run.link, &r).await?;
        if let Some(end) = run.step(r_norm).await? {
            return Ok(end);
        }
    }
}
