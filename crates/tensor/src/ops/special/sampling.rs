//! Gamma, Poisson and binomial variates. Rejection takes a fixed number of tries side by side, so
//! that nothing is read: so many that all fail less than once in ten billion times.

use super::formula::Term;
use super::incomplete_gamma::{log_weight, slope_of_variate};
use crate::ops::generator::{Draws, Generator};
use crate::prelude::*;

/// Below this mean, counts are drawn by inversion, among the first `COUNTS` values.
const SMALL_MEAN: f64 = 10.0;
const COUNTS: usize = 48;
const TRIES_FOR_A_COUNT: usize = 20;

/// Draws along a new last dimension, for each element of a parameter.
struct Tries<'a> {
    model: &'a Tensor,
    generator: Option<&'a Generator>,
}

impl Tries<'_> {
    fn shape(&self, count: usize) -> Shape {
        self.model.shape().iter().copied().chain([count]).collect()
    }

    fn uniform(&self, count: usize) -> Term {
        let (shape, device) = (&self.shape(count), self.model.device());
        Term(Draws { shape, device, generator: self.generator }.inner_fractions(self.model.dtype()))
    }

    fn normal(&self, count: usize) -> Result<Term> {
        let noise = Tensor::allocate(&self.shape(count), self.model.dtype(), self.model.device())?;
        noise.normal_(0.0, 1.0, self.generator).map(|()| Term::of(&noise))
    }

    fn counts(&self) -> Term {
        let counts = Tensor::arange_to(COUNTS, self.model.device());
        Term(counts.and_then(|counts| counts.to_dtype(self.model.dtype())))
    }

    /// Draws a count, given the chance of 0 and each next chance over the one before.
    fn by_inversion(&self, first: Term, ratios: Term) -> Term {
        let chances = ratios.unless(&self.counts().equals(0.0), first).map(|x| x.cumprod(-1, None));
        let totals = chances.map(|x| x.cumsum(-1, None));
        // Scaled by the total, so that rounding cannot leave a draw beyond the last count.
        let point = self.uniform(1) * totals.map(|x| x.amax(-1, true));
        totals.lt(point).map(|below| below.sum(-1, true)?.to_dtype(self.model.dtype()))
    }
}

fn column(parameter: &Tensor) -> Term {
    Term(parameter.unsqueeze(-1))
}

fn first_accepted(candidates: &Term, accepted: &Term, otherwise: &Term) -> Term {
    let first = accepted.map(|accepted| accepted.to_dtype(DType::I32)?.argmax(Some(-1), true));
    otherwise.unless(accepted, candidates).map(|all| all.gather(-1, first.tensor()?))
}

fn log_poisson(count: &Term, rate: &Term) -> Term {
    log_weight(&(count + 1.0), rate) - rate.log()
}

/// Hörmann's transformed rejection: the candidates, and the logarithms that their chances must pass.
fn under_hat(tries: &Tries, centre: &Term, [a, b, height]: [Term; 3]) -> (Term, Term) {
    let u = tries.uniform(TRIES_FOR_A_COUNT) - 0.5;
    let edge = 0.5 - u.abs();
    let candidates = ((&a * 2.0 / &edge + &b) * u + centre).floor();
    (candidates, (tries.uniform(TRIES_FOR_A_COUNT) * height / (a / edge.square() + b)).log())
}

impl Tensor {
    /// Gamma variates of scale 1 with these shapes, by Marsaglia and Tsang's method. They can be
    /// differentiated once in the shapes.
    pub fn standard_gamma(&self, generator: Option<&Generator>) -> Result<Tensor> {
        const TRIES: usize = 8;
        self.check_float("standard_gamma")?;
        let out = self.formula(|shapes| {
            let (tries, a) = (Tries { model: shapes, generator }, column(shapes));
            let (is_small, x) = (a.lt(1.0), tries.normal(TRIES)?);
            let d = a.unless(&is_small, &a + 1.0) - 1.0 / 3.0;
            let log_v = (&x * (&d * 9.0).rsqrt()).log1p() * 3.0;
            let bound = x.square() * 0.5 - &d * (log_v.expm1() - &log_v);
            let accepted = tries.uniform(TRIES).log().lt(bound);
            let value = first_accepted(&(&d * log_v.exp()), &accepted, &d);
            let value = value.unless(&is_small, &value * (tries.uniform(1).log() / &a).exp());
            let tiny = if a.is_double() { f64::MIN_POSITIVE } else { f32::MIN_POSITIVE.into() };
            value.max(tiny).unless(&a.lt(0.0), f64::NAN).0?.squeeze(-1)
        })?;
        let mut derivative = Derivative::of("StandardGammaBackward0", [self]);
        derivative.save(self).save_output().pointwise().each(out, |pass, _| {
            let (a, x) = (pass.saved(0)?, pass.saved(1)?);
            let wide = |x: &Tensor| Term(x.widened());
            let slope = untracked(|| slope_of_variate(&wide(a), &wide(x)).0)?;
            let slope = Derivative::of("StandardGammaGradBackward0", [a]).each(slope, |_, _| {
                bail!(NotImplemented, "standard_gamma: there is no second derivative")
            })?;
            slope.mul(pass.grad())
        })
    }

    /// Poisson counts with these rates.
    pub fn poisson(&self, generator: Option<&Generator>) -> Result<Tensor> {
        self.check_float("poisson")?;
        let out = self.formula(|rates| {
            let (tries, rate) = (Tries { model: rates, generator }, column(rates));
            let few = tries.by_inversion((-&rate).exp(), &rate / tries.counts());
            let b = rate.sqrt() * 2.53 + 0.931;
            let hat = [&b * 0.02483 - 0.059, b.clone(), 1.1328 / (b - 3.4) + 1.1239];
            let (k, least) = under_hat(&tries, &(&rate + 0.43), hat);
            let accepted = k.ge(0.0).and(least.le(log_poisson(&k, &rate)));
            let many = first_accepted(&k, &accepted, &rate.round());
            many.unless(&rate.lt(SMALL_MEAN), few).0?.squeeze(-1)
        })?;
        let out = out.provided("poisson", &self.ge(0)?, "the rate must not be negative")?;
        self.flat("PoissonBackward0", out)
    }

    /// The successes in so many trials, each with a chance of `probability`.
    pub fn binomial(&self, probability: &Tensor, generator: Option<&Generator>) -> Result<Tensor> {
        self.check_float("binomial")?;
        crate::ops::product::same_dtype("binomial", self, [probability])?;
        let pair = Tensor::broadcast_tensors(&[self.detach(), probability.detach()])?;
        pair[0].formula(|trials| {
            let tries = Tries { model: trials, generator };
            let (n, given) = (column(trials).max(0.0), column(&pair[1].widened()?));
            let p = given.min(1.0 - &given).max(0.0);
            let (mean, misses, counts) = (&n * &p, &n * (1.0 - &p), tries.counts());
            let ratios = (&n + 1.0 - &counts).max(0.0) / counts * (&p / (1.0 - &p));
            let few = tries.by_inversion((&n * (-&p).log1p()).exp(), ratios);

            let spread = (&misses * &p).sqrt();
            let b = &spread * 2.53 + 1.15;
            let hat = [&b * 0.0248 - 0.0873 + &p * 0.01, b.clone(), (5.1 / b + 2.83) * spread];
            let (k, least) = under_hat(&tries, &(&mean + 0.5), hat);
            let log_chance = |k: &Term| log_poisson(k, &mean) + log_poisson(&(&n - k), &misses);
            let mode = ((&n + 1.0) * &p).floor();
            let accepted =
                k.ge(0.0).and(k.le(&n)).and(least.le(log_chance(&k) - log_chance(&mode)));
            let value = first_accepted(&k, &accepted, &mode).unless(&mean.lt(SMALL_MEAN), few);
            value.unless(&given.gt(0.5), &n - &value).0?.squeeze(-1)
        })
    }
}
