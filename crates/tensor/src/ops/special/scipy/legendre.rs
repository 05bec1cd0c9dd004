//! Associated Legendre functions and spherical harmonics, of whole orders.

use std::f64::consts::PI;

use super::super::formula::Term;
use super::terms;
use crate::prelude::*;

/// A degree and an order.
struct Mode {
    degree: Term,
    order: Term,
    domain: Term,
    /// The highest degree, which is read.
    steps: u32,
}

impl Mode {
    fn of(degree: Term, order: Term) -> Result<Self> {
        // Beyond this, the recurrence's rounding near the poles passes the stated error.
        let most = if degree.is_double() { 100.0 } else { 16.0 };
        let is_whole = degree.equals(degree.floor()).and(order.equals(order.floor()));
        let domain = is_whole.and(degree.le(most));
        let covered = domain.tensor()?.choose(degree.tensor()?, 0)?.detach();
        let is_unknown = covered.numel() == 0 || covered.device() == Device::Meta;
        let steps = if is_unknown { 0 } else { covered.max()?.item()?.to_f64() as u32 };
        Ok(Self { degree, order, domain, steps })
    }

    /// The function times `sqrt((n - |m|)! / (n + |m|)!)`, which is at most 1.
    fn normalized(&self, cos: &Term, sin: &Term) -> Term {
        let (size, zero) = (self.order.abs(), cos * 0.0);
        let (mut before, mut current, mut last_root) = (zero.clone(), &zero + 1.0, &size * 0.0);
        for n in (1..=self.steps).map(f64::from) {
            let root = (n * n - size.square()).max(0.0).sqrt();
            let raised = (cos * &current * (2.0 * n - 1.0) - before * last_root) / root.max(1.0);
            let next = raised.unless(&size.ge(n), sin * &current * -(1.0 - 0.5 / n).sqrt());
            (current, before, last_root) =
                (current.unless(&self.degree.ge(n), next), current, root);
        }
        let is_odd = (&size * 0.5).floor().lt(&size * 0.5);
        let signed = current.unless(&is_odd.and(self.order.lt(0.0)), -&current);
        signed.unless(&size.gt(&self.degree), zero)
    }
}

/// The function of any degree from -1/2 on, as a hypergeometric one, for the `wanted` elements.
fn of_any_degree([m, n, x]: [&Term; 3], sin: &Term, wanted: &Term) -> Result<Term> {
    let ignored = wanted.not();
    let (size, n, x) =
        (m.abs().unless(&ignored, 0.0), n.unless(&ignored, 0.0), x.unless(&ignored, 0.0));
    let mut scale = x.like(1.0);
    for k in (1..=size.largest()? as u32).map(f64::from) {
        let rising = (-(&n + k) * (&n + (1.0 - k))).unless(&m.lt(0.0), 1.0);
        scale = scale * (rising * sin * (0.5 / k)).unless(&size.lt(k), 1.0);
    }
    let parameters = [(&size - &n).0?, (&size + &n + 1.0).0?, (&size + 1.0).0?];
    let (half, rest) = (((1.0 - &x) * 0.5).0?, ((1.0 + &x) * 0.5).0?);
    Ok(scale * Term(half.hyp2f1_beside(Some(&rest), parameters.each_ref())))
}

impl Tensor {
    /// The associated Legendre function, with the Condon-Shortley phase. The degrees are read.
    pub fn lpmv(&self, order: &Tensor, degree: &Tensor) -> Result<Tensor> {
        check_constant("lpmv", order, degree)?;
        let ([m, n, x], dtype) = terms("lpmv", [order, degree, self])?;
        let n = n.max(-1.0 - &n);
        // Order 0 needs no sine, whose slope at the ends would spoil the gradient.
        let sin = ((1.0 - &x) * (1.0 + &x)).unless(&m.equals(0.0), 1.0).sqrt();
        let mode = Mode::of(n.clone(), m.clone())?;
        let scale = (1..=mode.steps).map(f64::from).fold(&n * 0.0 + 1.0, |scale, k| {
            scale * ((&n + k) * (&n + (1.0 - k))).max(1.0).sqrt().unless(&m.abs().lt(k), 1.0)
        });
        let value = mode.normalized(&x, &sin) * scale.unless(&m.lt(0.0), 1.0 / &scale);
        let is_inside = x.is_within(-1.0, 1.0).and(m.ge(-&n).or(n.gt(n.floor())));
        let is_other = m
            .equals(m.floor())
            .and(m.abs().le(100.0).and(n.le(2000.0)))
            .and(mode.domain.not())
            .and(&is_inside);
        if !is_other.holds_anywhere()? {
            return value.only_in(&is_inside.and(&mode.domain)).0?.to_dtype(dtype);
        }
        let value = value.unless(&is_other, of_any_degree([&m, &n, &x], &sin, &is_other)?);
        value.only_in(&is_inside.and(mode.domain.or(is_other))).0?.to_dtype(dtype)
    }

    /// The spherical harmonic at this polar angle and an azimuth. The degrees are read.
    pub fn sph_harm_y(&self, azimuth: &Tensor, degree: &Tensor, order: &Tensor) -> Result<Tensor> {
        check_constant("sph_harm_y", order, degree)?;
        let ([n, m, polar, azimuth], dtype) = terms("sph_harm_y", [degree, order, self, azimuth])?;
        let (sin, scale) = (polar.sin(), ((n.abs() * 2.0 + 1.0) / (4.0 * PI)).sqrt());
        let sin = sin.unless(&sin.lt(0.0), -&sin);
        // Within one turn first, so that the product's rounding does not grow with the azimuth.
        let within = azimuth.sin().map(|sin| sin.atan2(azimuth.cos().tensor()?));
        let angle = azimuth.unless(&azimuth.abs().gt(2.0 * PI), within) * &m;
        let mode = Mode::of(n, m)?;
        let size = (mode.normalized(&polar.cos(), &sin) * scale).only_in(&mode.domain);
        let part = |wave: Term| (&size * wave).0?.to_dtype(dtype.widened());
        Tensor::complex(&part(angle.cos())?, &part(angle.sin())?)
    }
}

fn check_constant(op: &str, order: &Tensor, degree: &Tensor) -> Result<()> {
    ensure!(
        !order.requires_grad() && !degree.requires_grad(),
        NotImplemented,
        "{op}: there is no derivative in the degree or the order"
    );
    Ok(())
}
