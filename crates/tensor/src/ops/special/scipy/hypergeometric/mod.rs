//! Kummer's and Gauss's hypergeometric functions. Methods are tried in turn on the elements that
//! are still in doubt, which is read; what none of them settles is NaN.

mod confluent;
mod equation;
mod gauss;

use std::f64::consts::PI;

use super::super::exact::Exact;
use super::super::formula::Term;
use super::super::gamma::lgamma_right;
use super::terms;
use crate::prelude::*;

/// A value, and an estimate of its relative error.
struct Estimate {
    value: Term,
    doubt: Term,
}

/// Where a method may serve, and the method.
type Method<const N: usize> = (fn(&[Term; N]) -> Term, fn(&[Term; N]) -> Result<Estimate>);

impl Exact {
    fn is_pole(&self) -> Term {
        self.high.is_pole().and(self.low.equals(0.0))
    }

    fn of(value: &Term) -> Self {
        Self { high: value.clone(), low: value.like(0.0) }
    }

    fn unless(&self, condition: &Term, other: &Self) -> Self {
        Self {
            high: self.high.unless(condition, &other.high),
            low: self.low.unless(condition, &other.low),
        }
    }

    /// The logarithm of the gamma function's magnitude, and its sign.
    fn log_gamma(&self) -> (Term, Term) {
        let (is_left, sine) = (self.high.le(0.0), self.sin_pi());
        let right = lgamma_right(&self.high.unless(&is_left, 1.0 - &self.high));
        let left = PI.ln() - sine.abs().log() - &right;
        (right.unless(&is_left, left), sine.like(1.0).copysign(sine.unless(&is_left.not(), 1.0)))
    }
}

/// The best that the methods find, except where `known` holds. Below some `c`, terms could
/// underflow and then matter again.
fn settle<const N: usize>(
    arguments: &[Term; N],
    (known, c): (&Term, &Term),
    dtype: DType,
    methods: &[Method<N>],
) -> Result<Term> {
    let model = arguments[0].tensor()?;
    if model.numel() == 0 || model.device() == Device::Meta {
        return Ok(arguments[0].clone());
    }
    let allowed = if dtype == DType::F64 { 1e-12 } else { 5e-6 };
    let enough = if c.is_double() { allowed / 10.0 } else { allowed / 2.0 };
    let flat = |term: &Term| term.map(|x| x.expand(model.shape())?.reshape([-1]));
    let is_finite = arguments.iter().fold(known.not(), |all, x| all.and(x.map(Tensor::isfinite)));
    let is_wanted = flat(&is_finite.and(c.gt(if c.is_double() { -500.0 } else { -50.0 })));
    let all = arguments.each_ref().map(flat);
    let mut value = all[0].like(f64::NAN).unless(&is_wanted, f64::NAN);
    let mut doubt = value.like(0.0).unless(&is_wanted, f64::INFINITY);
    for (serves, method) in methods {
        if !doubt.gt(enough).holds_anywhere()? {
            break;
        }
        let is_open = doubt.gt(enough).and(serves(&all));
        // Under `vmap` the samples differ in what is open, so all elements are worked on.
        let places = match is_open.tensor()? {
            mask if mask.is_batched() => None,
            mask => Some(mask.nonzero()?.view([-1])?),
        };
        if places.as_ref().is_some_and(|places| places.numel() == 0) || !is_open.holds_anywhere()? {
            continue;
        }
        let places = places.filter(|places| places.numel() < model.numel());
        let open =
            |x: &Term| places.as_ref().map_or(x.clone(), |at| x.map(|x| x.index_select(0, at)));
        let found = method(&all.each_ref().map(open))?;
        let is_better = found.doubt.lt(open(&doubt)).and(open(&is_open));
        let merged = |old: &Term, new: &Term| {
            let new = open(old).unless(&is_better, new);
            places
                .as_ref()
                .map_or(new.clone(), |at| old.map(|old| old.index_copy(0, at, new.tensor()?)))
        };
        (value, doubt) = (merged(&value, &found.value), merged(&doubt, &found.doubt));
    }
    Ok(value.unless(&doubt.gt(allowed), f64::NAN).map(|value| value.view(model.shape())))
}

/// What `evaluate` gives. WebGPU has no float64, so where float32 leaves gaps, the CPU does the work.
fn mended<const N: usize>(
    arguments: [&Tensor; N],
    evaluate: impl Fn([&Tensor; N]) -> Result<Tensor>,
) -> Result<Tensor> {
    let value = evaluate(arguments)?;
    if value.device() != Device::WebGpu || !Term(value.isnan()).holds_anywhere()? {
        return Ok(value);
    }
    rushlight_engine::count_fallback();
    let on_host = arguments.iter().map(|x| x.to_device(Device::Cpu)).collect::<Result<Vec<_>>>()?;
    evaluate(std::array::from_fn(|at| &on_host[at]))?.to_device(value.device())
}

/// Whether the series reaches a zero of its denominator before one of `top`.
fn is_endless(top: &Term, c: &Term) -> Term {
    c.is_pole().and(top.is_pole().and(top.ge(c)).not())
}

/// `factor * shifted`, where a zero factor wins: the function is then constant.
fn slope(factor: &Tensor, c: &Tensor, shifted: &Tensor) -> Result<Tensor> {
    let is_constant = factor.eq(0)?;
    is_constant.choose(0, &is_constant.choose(0, &factor.div(c)?)?.mul(shifted)?)
}

impl Tensor {
    /// Kummer's confluent hypergeometric function at this point.
    pub fn hyp1f1(&self, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        let evaluate = |arguments: [&Tensor; 3]| {
            let (arguments, dtype) = terms("hyp1f1", arguments)?;
            let [a, c, x] = &arguments;
            let is_infinite = is_endless(a, c).and(x.equals(x)).and(a.equals(a));
            let value = settle(&arguments, (&is_infinite, c), dtype, confluent::METHODS)?;
            value.unless(&is_infinite, f64::INFINITY).0?.to_dtype(dtype)
        };
        let out = untracked(|| mended([a, b, self], evaluate))?;
        let mut derivative = Derivative::of("Hyp1F1Backward0", [a, b, self]);
        derivative.save(a).save(b).save(self).pointwise().each(out, |pass, input| {
            ensure!(input == 2, NotImplemented, "hyp1f1: there is no derivative in a or b");
            let (a, b) = (pass.saved(0)?, pass.saved(1)?);
            slope(a, b, &pass.saved(2)?.hyp1f1(&a.add(1)?, &b.add(1)?)?)?.mul(pass.grad())
        })
    }

    /// Gauss's hypergeometric function at this point.
    pub fn hyp2f1(&self, a: &Tensor, b: &Tensor, c: &Tensor) -> Result<Tensor> {
        self.hyp2f1_beside(None, [a, b, c])
    }

    /// The same, given `1 - self` with more digits than the subtraction would leave.
    pub(super) fn hyp2f1_beside(
        &self,
        rest: Option<&Tensor>,
        [a, b, c]: [&Tensor; 3],
    ) -> Result<Tensor> {
        let evaluate = |[a, b, c, x, y]: [&Tensor; 5]| {
            let ([a, b, c, x], dtype) = terms("hyp2f1", [a, b, c, x])?;
            let y = if rest.is_some() { Term(y.expand(x.tensor()?.shape())) } else { 1.0 - &x };
            gauss::value([a, b, c, x, y], dtype)?.0?.to_dtype(dtype)
        };
        let out = untracked(|| mended([a, b, c, self, rest.unwrap_or(self)], evaluate))?;
        let (mut derivative, has_rest) =
            (Derivative::of("Hyp2F1Backward0", [a, b, c, self]), rest.is_some());
        let rest = rest.unwrap_or(self).detach();
        derivative.save(a).save(b).save(c).save(self).save(&rest).pointwise().each(
            out,
            move |pass, input| {
                ensure!(input == 3, NotImplemented, "hyp2f1: there is no derivative in a, b or c");
                let (a, b, c) = (pass.saved(0)?, pass.saved(1)?, pass.saved(2)?);
                let rest = Some(pass.saved(4)?).filter(|_| has_rest);
                let shifted =
                    pass.saved(3)?.hyp2f1_beside(rest, [&a.add(1)?, &b.add(1)?, &c.add(1)?])?;
                slope(&a.mul(b)?, c, &shifted)?.mul(pass.grad())
            },
        )
    }
}
