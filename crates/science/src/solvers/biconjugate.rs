//! The short recurrences for a general matrix: BiCG, BiCGSTAB, CGS and QMR.

use num_complex::Complex64;
use rushlight_ir::Result;
use rushlight_tensor::Tensor;

use super::operator::{Kind, Operator};
use super::progress::{End, Progress};
use super::vectors::{epsilon, minus, plus, read, scalar, squared_norm};

/// SciPy's codes for a shadow residual, and for a direction, that has become orthogonal.
const LOST_RESIDUAL: End = End::Breakdown(-10);
const LOST_DIRECTION: End = End::Breakdown(-11);

/// Ends a step with one read, and takes its `x` unless it divided by zero. `rho` is the product of
/// the new residual with the shadow.
async fn finish(
    run: &mut Progress<'_>,
    x: Tensor,
    r: &Tensor,
    rho: &Tensor,
) -> Result<Option<End>> {
    let [square, rho] = read(run.link, [&squared_norm(r)?, rho]).await?;
    if !square.is_finite() {
        return Ok(Some(LOST_DIRECTION));
    }
    run.x = x;
    Ok(run.step(square.re.sqrt()).await?.or((rho.norm() == 0.0).then_some(LOST_RESIDUAL)))
}

async fn adjoint(run: &Progress<'_>, of: Option<&Operator>) -> Result<Operator> {
    run.link.wait(|| of.map_or(Ok(run.a.with(Kind::Identity)), Operator::adjoint)).await
}

pub async fn bicg(run: &mut Progress<'_>, mut r: Tensor) -> Result<End> {
    let a_adjoint = adjoint(run, Some(&run.a)).await?;
    let m_adjoint = adjoint(run, run.preconditioner.as_ref()).await?;
    let mut shadow = r.clone();
    let (mut p, mut shadow_p) = (run.precondition(&r).await?, m_adjoint.apply(run.link, &r).await?);
    let mut rho = shadow.vdot(&p)?;
    loop {
        let q = run.times(&p).await?;
        let alpha = rho.div(&shadow_p.vdot(&q)?)?;
        r = minus(&r, &alpha, &q)?;
        shadow = minus(&shadow, &alpha.conj()?, &a_adjoint.apply(run.link, &shadow_p).await?)?;
        let z = run.precondition(&r).await?;
        let (x, next) = (plus(&run.x, &alpha, &p)?, shadow.vdot(&z)?);
        if let Some(end) = finish(run, x, &r, &next).await? {
            return Ok(end);
        }
        let beta = next.div(&rho)?;
        p = plus(&z, &beta, &p)?;
        shadow_p = plus(&m_adjoint.apply(run.link, &shadow).await?, &beta.conj()?, &shadow_p)?;
        rho = next;
    }
}

pub async fn bicgstab(run: &mut Progress<'_>, mut r: Tensor) -> Result<End> {
    let (shadow, mut p) = (r.clone(), r.clone());
    let mut rho = shadow.vdot(&r)?;
    loop {
        let first = run.precondition(&p).await?;
        let v = run.times(&first).await?;
        let alpha = rho.div(&shadow.vdot(&v)?)?;
        let s = minus(&r, &alpha, &v)?;
        let second = run.precondition(&s).await?;
        let t = run.times(&second).await?;
        // The first half may have solved the system exactly.
        let length = squared_norm(&t)?;
        let omega = t.vdot(&s)?.div(&length.eq(0)?.choose(1, &length)?)?;
        let x = plus(&plus(&run.x, &alpha, &first)?, &omega, &second)?;
        r = minus(&s, &omega, &t)?;
        let next = shadow.vdot(&r)?;
        if let Some(end) = finish(run, x, &r, &next).await? {
            return Ok(end);
        }
        let beta = next.div(&rho)?.mul(&alpha.div(&omega)?)?;
        p = plus(&r, &beta, &minus(&p, &omega, &v)?)?;
        rho = next;
    }
}

pub async fn cgs(run: &mut Progress<'_>, r: Tensor) -> Result<End> {
    let (mut rho, mut u, mut p, shadow) = (r.vdot(&r)?, r.clone(), r.clone(), r.clone());
    let mut r = r;
    loop {
        let v = run.times(&run.precondition(&p).await?).await?;
        let alpha = rho.div(&shadow.vdot(&v)?)?;
        let q = minus(&u, &alpha, &v)?;
        let direction = run.precondition(&u.add(&q)?).await?;
        r = minus(&r, &alpha, &run.times(&direction).await?)?;
        let (x, next) = (plus(&run.x, &alpha, &direction)?, shadow.vdot(&r)?);
        if let Some(end) = finish(run, x, &r, &next).await? {
            return Ok(end);
        }
        let beta = next.div(&rho)?;
        u = plus(&r, &beta, &q)?;
        p = plus(&u, &beta, &plus(&q, &beta, &p)?)?;
        rho = next;
    }
}

/// Without look-ahead, on coupled two-term recurrences (Freund and Nachtigal).
pub async fn qmr(run: &mut Progress<'_>, mut r: Tensor, right: Option<&Operator>) -> Result<End> {
    let (link, tiny) = (run.link, epsilon(r.dtype()).powi(2));
    let right = right.map_or(Ok(run.a.with(Kind::Identity)), |m| m.prepared(r.dtype()))?;
    let a_adjoint = adjoint(run, Some(&run.a)).await?;
    let left_adjoint = adjoint(run, run.preconditioner.as_ref()).await?;
    let right_adjoint = adjoint(run, Some(&right)).await?;

    // The two Lanczos vectors before they are scaled, and each with its preconditioner.
    let (mut v, mut w) = (r.clone(), r.clone());
    let (mut y, mut z) = (run.precondition(&v).await?, right_adjoint.apply(link, &w).await?);
    let [rho, xi, mut overlap] =
        read(link, [&squared_norm(&y)?, &squared_norm(&z)?, &z.vdot(&y)?]).await?;
    let (mut rho, mut xi) = (rho.re.sqrt(), xi.re.sqrt());
    let zero = r.zeros_like()?;
    let (mut p, mut q, mut change, mut change_of_r) =
        (zero.clone(), zero.clone(), zero.clone(), zero);
    let (mut cos, mut tan, mut eta, mut curvature) =
        (1.0, 0.0, Complex64::from(-1.0), Complex64::from(1.0));
    loop {
        let delta = overlap / (rho * xi);
        for (vanishes, code) in [(rho == 0.0, -10), (xi == 0.0, -15), (delta.norm() < tiny, -13)] {
            if vanishes {
                return Ok(End::Breakdown(code));
            }
        }
        let ratio = delta / curvature;
        p = minus(&right.apply(link, &y).await?.mul(rho.recip())?, scalar(ratio * xi), &p)?;
        let towards = left_adjoint.apply(link, &z).await?.mul(xi.recip())?;
        q = minus(&towards, scalar(ratio.conj() * rho), &q)?;
        let product = run.times(&p).await?;
        let on_device = q.vdot(&product)?;
        let beta = on_device.mul(scalar(delta.inv()))?;
        v = minus(&product, &beta.div(rho)?, &v)?;
        w = minus(&a_adjoint.apply(link, &q).await?, &beta.conj()?.div(xi)?, &w)?;
        (y, z) = (run.precondition(&v).await?, right_adjoint.apply(link, &w).await?);
        let found =
            read(link, [&on_device, &squared_norm(&y)?, &squared_norm(&z)?, &z.vdot(&y)?]).await?;
        let last_rho = std::mem::replace(&mut rho, found[1].re.sqrt());
        (curvature, xi, overlap) = (found[0], found[2].re.sqrt(), found[3]);
        if curvature.norm() == 0.0 {
            return Ok(End::Breakdown(-14));
        }

        let (beta, last_cos, last_tan) = (curvature / delta, cos, tan);
        tan = rho / (last_cos * beta.norm());
        cos = tan.hypot(1.0).recip();
        eta *= -last_rho * (cos / last_cos).powi(2) / beta;
        let kept = (last_tan * cos).powi(2);
        change = plus(&change.mul(kept)?, scalar(eta), &p)?;
        change_of_r = plus(&change_of_r.mul(kept)?, scalar(eta), &product)?;
        (run.x, r) = (run.x.add(&change)?, r.sub(&change_of_r)?);
        let [square] = read(link, [&squared_norm(&r)?]).await?;
        if let Some(end) = run.step(square.re.sqrt()).await? {
            return Ok(end);
        }
    }
}
