//! Conjugate gradients. Its scalars stay on the device, and each step makes one read.

use rushlight_ir::Result;
use rushlight_tensor::Tensor;

use super::progress::{End, Progress};
use super::vectors::{minus, plus, read, real_dot, squared_norm};

pub async fn run(run: &mut Progress<'_>, mut r: Tensor) -> Result<End> {
    let mut p = run.precondition(&r).await?;
    let mut rho = real_dot(&r, &p)?;
    loop {
        let q = run.times(&p).await?;
        let alpha = rho.div(&real_dot(&p, &q)?)?;
        run.x = plus(&run.x, &alpha, &p)?;
        r = minus(&r, &alpha, &q)?;
        drop(q);
        let squared = squared_norm(&r)?;
        let [norm] = read(run.link, [&squared]).await?;
        if let Some(end) = run.step(norm.re.sqrt()).await? {
            return Ok(end);
        }
        let z = run.precondition(&r).await?;
        let next = if run.preconditioner.is_some() { real_dot(&r, &z)? } else { squared };
        p = plus(&z, &next.div(&rho)?, &p)?;
        rho = next;
    }
}
