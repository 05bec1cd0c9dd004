//! MINRES (Paige and Saunders): Lanczos vectors, and a QR factorisation of their tridiagonal matrix.

use rushlight_ir::{Result, ensure};
use rushlight_tensor::{Generator, Tensor};

use super::progress::{End, Progress};
use super::vectors::{epsilon, minus, norm, plus, read, real_dot, squared_norm};

/// Tests the matrix and the preconditioner on two random vectors.
pub async fn check_symmetry(run: &Progress<'_>) -> Result<()> {
    let pair = Tensor::empty([2, run.b.numel()], run.b.dtype().real(), run.b.device())?;
    pair.normal_(0.0, 1.0, Some(&Generator::new(0)))?;
    let pair = pair.to_dtype(run.b.dtype())?;
    let (u, v) = (pair.select(0, 0)?, pair.select(0, 1)?);
    for (name, operator) in
        [("matrix", Some(&run.a)), ("preconditioner", run.preconditioner.as_ref())]
    {
        let Some(operator) = operator else { continue };
        let (of_u, of_v) =
            (operator.apply(run.link, &u).await?, operator.apply(run.link, &v).await?);
        let gap = v.vdot(&of_u)?.sub(&of_v.vdot(&u)?)?;
        let [gap, size] = read(run.link, [&gap, &squared_norm(&of_u)?]).await?;
        let allowed = epsilon(u.dtype()).cbrt() * size.re.sqrt();
        ensure!(gap.norm() <= allowed, Value, "non-symmetric {name}");
    }
    Ok(())
}

pub async fn run(run: &mut Progress<'_>, mut r: Tensor) -> Result<End> {
    let eps = epsilon(r.dtype());
    // `u` is a Lanczos vector times `beta`, and `z` is that preconditioned.
    let (mut u, mut z) = (r.clone(), run.precondition(&r).await?);
    let [square] = read(run.link, [&real_dot(&u, &z)?]).await?;
    ensure!(square.re >= 0.0 || square.is_nan(), Value, "indefinite preconditioner");
    let mut beta = square.re.sqrt();
    let (mut last_u, mut last_beta) = (u.zeros_like()?, 1.0);
    let mut directions = [last_u.clone(), last_u.clone()];
    let (mut cos, mut sin, mut above, mut two_above, mut remainder) = (-1.0, 0.0, 0.0, 0.0, beta);
    let (mut a_norm, singular) = (0f64, (run.aim / run.b_norm).clamp(eps, (100.0 * eps).max(1e-7)));
    loop {
        let v = z.mul(beta.recip())?;
        let next = minus(&run.times(&v).await?, beta / last_beta, &last_u)?;
        let alpha = real_dot(&v, &next)?;
        let next = minus(&next, &alpha.div(beta)?, &u)?;
        (last_u, last_beta, u) = (u, beta, next);
        z = run.precondition(&u).await?;
        let [alpha, square] = read(run.link, [&alpha, &real_dot(&u, &z)?]).await?.map(|x| x.re);
        a_norm = a_norm.max(alpha.hypot(square.abs().sqrt()));
        ensure!(
            square >= -eps * a_norm * a_norm || square.is_nan(),
            Value,
            "indefinite preconditioner"
        );
        beta = square.abs().sqrt();

        let (near, diagonal) = (cos * above + sin * alpha, sin * above - cos * alpha);
        let far = std::mem::replace(&mut two_above, sin * beta);
        above = -cos * beta;
        // This is `|A r| / |r|` for the residual before this step.
        if diagonal.hypot(above) <= singular * a_norm {
            return Ok(End::LeastSquares);
        }
        let pivot = diagonal.hypot(beta);
        (cos, sin) = (diagonal / pivot, beta / pivot);
        let [older, old] = directions;
        let direction = minus(&minus(&v, far, &older)?, near, &old)?.mul(pivot.recip())?;
        run.x = plus(&run.x, cos * remainder, &direction)?;
        directions = [old, direction];
        let mut estimate = remainder * sin;
        if run.preconditioner.is_some() {
            // The remainder is then in another norm than the one that was asked for.
            r = minus(&r.mul(sin * sin)?, remainder * cos / pivot, &u)?;
            estimate = norm(run.link, &r).await?;
        }
        remainder *= sin;
        if let Some(end) = run.step(estimate).await? {
            return Ok(end);
        }
    }
}
