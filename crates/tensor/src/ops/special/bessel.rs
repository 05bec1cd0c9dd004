//! Bessel functions of orders 0 and 1, and Airy's function.

use std::f64::consts::{FRAC_2_PI, PI, TAU};

use super::coefficients::*;
use super::exact::Exact;
use super::formula::Term;
use crate::prelude::*;

/// A kind of Bessel function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bessel {
    /// The first kind.
    J,
    /// The second kind.
    Y,
    /// Modified, of the first kind.
    I,
    /// `I` times `exp(-|x|)`.
    ScaledI,
    /// Modified, of the second kind.
    K,
    /// `K` times `exp(x)`.
    ScaledK,
}

fn scaled_i(x: &Term, order: usize) -> Term {
    let size = x.abs();
    let far = [I0_FAR, I1_FAR][order].at(&(1.0 / &size)) * size.rsqrt();
    match order {
        0 => I0.at(&size).unless(&size.gt(8.0), far),
        _ => (I1.at(&size) * x / (&size + 1.0)).unless(&size.gt(8.0), far.copysign(x)),
    }
}

fn i(x: &Term, order: usize) -> Term {
    // In two halves, since the exponential alone overflows before the result does.
    let half = (x.abs() * 0.5).exp();
    let infinite = if order == 0 { x.abs() } else { x.clone() };
    (scaled_i(x, order) * &half * &half).unless(&x.isinf(), infinite)
}

fn k(x: &Term, order: usize, scaled: bool) -> Term {
    let singular = (x * 0.5).log() * i(x, order);
    let near = match order {
        0 => K0.at(&x.square()) - singular,
        _ => K1.at(&x.square()) / x + singular,
    };
    let far = [K0_FAR, K1_FAR][order].at(&(1.0 / x)) * x.rsqrt();
    let (near, far) = if scaled { (near * x.exp(), far) } else { (near, far * (-x).exp()) };
    near.unless(&x.gt(2.0), far).unless(&x.equals(0.0), f64::INFINITY)
}

/// `J` or `Y` of `x > 4`. The phase's shift is applied after the sine, where it rounds nothing away.
fn wave(x: &Term, order: usize, is_y: bool) -> Term {
    let (sum, difference) = (x.sin() + x.cos(), x.sin() - x.cos());
    let (cos, sin) = if order == 0 { (sum, difference) } else { (difference, -sum) };
    let inverse = 1.0 / x;
    let (p, q) = ([P0, P1][order].at(&inverse), [Q0, Q1][order].at(&inverse) * inverse);
    let value = if is_y { p * sin + q * cos } else { p * cos - q * sin };
    (value * x.rsqrt() / PI.sqrt()).unless(&x.isinf(), 0.0)
}

fn near_j(x: &Term, order: usize) -> Term {
    if order == 0 { J0.at(&x.square()) } else { J1.at(&x.square()) * x }
}

fn j(x: &Term, order: usize) -> Term {
    let far = wave(&x.abs(), order, false);
    let far = if order == 0 { far } else { far.unless(&x.lt(0.0), -&far) };
    near_j(x, order).unless(&x.abs().gt(4.0), far)
}

fn y(x: &Term, order: usize) -> Term {
    let regular = if order == 0 { Y0.at(&x.square()) } else { Y1.at(&x.square()) / x };
    let near = regular + x.log() * near_j(x, order) * FRAC_2_PI;
    near.unless(&x.gt(4.0), wave(x, order, true)).unless(&x.equals(0.0), f64::NEG_INFINITY)
}

impl Tensor {
    /// The Bessel function of a kind, of order 0 or 1.
    pub fn bessel(&self, kind: Bessel, order: usize) -> Result<Tensor> {
        ensure!(order <= 1, NotImplemented, "bessel: there are orders 0 and 1, but not {order}");
        let out = self.special("bessel", |x| match kind {
            Bessel::J => j(x, order),
            Bessel::Y => y(x, order),
            Bessel::I => i(x, order),
            Bessel::ScaledI => scaled_i(x, order),
            Bessel::K | Bessel::ScaledK => k(x, order, kind == Bessel::ScaledK),
        })?;
        self.by_input("BesselBackward0", out, move |grad, x| x.bessel_slope(kind, order)?.mul(grad))
    }

    fn bessel_slope(&self, kind: Bessel, order: usize) -> Result<Tensor> {
        use Bessel::{I, J, K, ScaledI, ScaledK};
        let (own, other) = (self.bessel(kind, order)?, self.bessel(kind, 1 - order)?);
        let falls = !matches!(kind, I | ScaledI) && (order == 0 || matches!(kind, K | ScaledK));
        let mut slope = if falls { other.neg()? } else { other };
        if order == 1 {
            let at_origin = self.eq(0)?.logical_and(matches!(kind, I | ScaledI | J))?;
            let ratio = own.div(&at_origin.choose(1, self)?)?;
            slope = slope.sub(&at_origin.choose(0.5, &ratio)?)?;
        }
        match kind {
            ScaledI => slope.sub(&own.mul(&self.sign()?)?),
            ScaledK => slope.add(&own),
            _ => Ok(slope),
        }
    }

    /// `sin(self) / self`.
    pub fn spherical_bessel_j0(&self) -> Result<Tensor> {
        check_real("spherical_bessel_j0", self.dtype())?;
        let (is_zero, is_infinite) = (self.eq(0)?, self.isinf()?);
        let x = is_zero.logical_or(&is_infinite)?.choose(1, self)?;
        is_zero.choose(1, &is_infinite.choose(0, &x.sin()?.div(&x)?)?)
    }

    /// Airy's function `Ai`.
    pub fn airy_ai(&self) -> Result<Tensor> {
        self.special_roomy("airy_ai", |x| {
            let Phase { root, inverse, sin, cos, half_decay } = Phase::of(x);
            let decay = AIRY_DECAY.at(&inverse) * &half_decay * half_decay;
            let wave =
                AIRY_P.at(&inverse) * (&sin + &cos) + AIRY_Q.at(&inverse) * inverse * (sin - cos);
            let far = decay.unless(&x.lt(0.0), wave / TAU.sqrt()) * root.rsqrt();
            AIRY.at(x).unless(&x.gt(1.5).or(x.lt(-4.0)), far).unless(&Phase::is_lost(x), f64::NAN)
        })
    }
}

/// Functions of `ζ = 2 |x|^(3/2) / 3`, which is worked out to twice the precision.
pub struct Phase {
    /// Of `|x|`.
    pub root: Term,
    pub inverse: Term,
    pub sin: Term,
    pub cos: Term,
    /// `exp(-ζ / 2)`.
    pub half_decay: Term,
}

impl Phase {
    pub fn of(x: &Term) -> Self {
        let size = x.abs().min(1e12);
        let root = size.sqrt();
        let (square, cube) = (Exact::product(&root, &root), Exact::product(&size, &root));
        let lost = cube.low + (&size - square.high - square.low) * &root * 0.5;
        let zeta = &cube.high / 1.5;
        let lost = (cube.high - &zeta - &zeta * 0.5 + lost) / 1.5;
        let (sin, cos, keep) = (zeta.sin(), zeta.cos(), 1.0 - lost.square() * 0.5);
        Self {
            root,
            inverse: 1.0 / &zeta,
            sin: &sin * &keep + &cos * &lost,
            cos: cos * keep - sin * &lost,
            half_decay: (zeta * -0.5).exp() * (1.0 - lost.min(0.5) * 0.5),
        }
    }

    /// Where even that precision is too little.
    pub fn is_lost(x: &Term) -> Term {
        x.lt(if x.is_double() { -1e7 } else { -1e3 }).or(x.isinf())
    }
}
