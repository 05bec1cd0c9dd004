//! Operations in which NumPy's rule differs from PyTorch's, or that only NumPy has.

use super::selection::Selection;
use super::{division, power};
use crate::prelude::*;

type Division = fn(Operand, Operand) -> Result<Tensor>;

/// `divide(a, b)`, in which a whole number divided by zero gives zero.
fn forgiving(divide: Division, a: &Tensor, b: Operand) -> Result<Tensor> {
    if !a.dtype().is_integer() {
        return divide(a.into(), b);
    }
    match b {
        Operand::Scalar(number) if number.is_nonzero() => divide(a.into(), b),
        Operand::Scalar(_) => a.zeros_like(),
        Operand::Tensor(b) => {
            let is_zero = b.eq(0)?;
            is_zero.choose(0, &divide(a.into(), (&b.masked_fill(&is_zero, 1)?).into())?)
        }
    }
}

#[doc(hidden)]
impl Tensor {
    /// `floor_divide`, giving 0 for a whole number divided by zero.
    pub fn array_floor_divide(&self, other: Operand) -> Result<Tensor> {
        forgiving(division::floor_divide, self, other)
    }

    /// `remainder`, giving 0 for a whole number divided by zero.
    pub fn array_remainder(&self, other: Operand) -> Result<Tensor> {
        forgiving(division::remainder, self, other)
    }

    /// `fmod`, giving 0 for a whole number divided by zero.
    pub fn array_fmod(&self, other: Operand) -> Result<Tensor> {
        forgiving(division::fmod, self, other)
    }

    /// `pow`, which refuses negative powers of whole numbers in a tensor of exponents too.
    pub fn array_power(&self, exponent: Operand) -> Result<Tensor> {
        match exponent {
            Operand::Tensor(exponent) if self.dtype().is_integer() => {
                let problem = "Integers to negative integer powers are not allowed";
                self.pow(&exponent.provided("power", &exponent.ge(0)?, problem)?)
            }
            _ => power::pow(self.into(), exponent),
        }
    }

    /// `1 / self`, truncated for whole numbers.
    pub fn array_reciprocal(&self) -> Result<Tensor> {
        if !self.dtype().is_integer() {
            return self.reciprocal();
        }
        forgiving(division::div_trunc, &self.ones_like()?, self.into())
    }

    /// `sgn`, which keeps NaN.
    pub fn array_sign(&self) -> Result<Tensor> {
        if self.dtype().is_float() { self.isnan()?.choose(self, &self.sign()?) } else { self.sgn() }
    }

    /// Rounds to `decimals` places, halves to even, also complex and whole numbers.
    pub fn array_round(&self, decimals: i64) -> Result<Tensor> {
        match self.dtype().category() {
            Category::Complex => {
                let (real, imaginary) = self.parts()?;
                Tensor::complex(&real.array_round(decimals)?, &imaginary.array_round(decimals)?)
            }
            Category::Float if decimals == 0 => self.round(),
            Category::Float => self.round_to(decimals),
            _ if decimals >= 0 => self.copy(),
            _ => self.to_dtype(DType::F64)?.round_to(decimals)?.to_dtype(self.dtype()),
        }
    }

    /// [`Tensor::searchsorted`] in a vector, in which NaN comes after every number.
    pub fn array_searchsorted(&self, values: &Tensor, right: bool) -> Result<Tensor> {
        if !self.dtype().is_float() {
            return self.searchsorted(values, right);
        }
        let is_nan = self.isnan()?;
        let numbers = is_nan.logical_not()?.sum(Dims::ALL, false)?;
        let places = self.masked_fill(&is_nan, f64::INFINITY)?.searchsorted(values, right)?;
        let of_nan = if right { self.numel().into() } else { Operand::from(&numbers) };
        Ok(values
            .isnan()?
            .choose(of_nan, &places.minimum(&numbers)?)?
            .known_below(self.numel() + 1))
    }

    /// The order along `dim` that sorts by the last key, then by the one before it, and so on.
    pub fn lexsort(keys: &[Tensor], dim: i64) -> Result<Tensor> {
        let Some((first, rest)) = keys.split_first() else {
            bail!(Type, "lexsort: needs at least one key");
        };
        ensure!(
            first.rank() > 0 && rest.iter().all(|key| key.shape() == first.shape()),
            Value,
            "lexsort: all keys need to be the same shape, of at least one dimension"
        );
        let axis = wrap_dim("lexsort", dim, first.rank())?;
        rest.iter().try_fold(first.argsort(dim, false)?, |order, key| {
            let within = Selection::along(axis, &order).fetch(key)?.argsort(dim, false)?;
            Selection::along(axis, &within).fetch(&order)
        })
    }
}

impl Tensor {
    /// The real cube root.
    pub fn cbrt(&self) -> Result<Tensor> {
        check_real("cbrt", self.dtype())?;
        let x = self.to_dtype(floating(self.dtype()))?;
        let out = untracked(|| {
            let wide = x.widened()?;
            let guess = wide.abs()?.pow(1.0 / 3.0)?.copysign(&wide)?;
            // A third is not exact, so one step of Newton's method follows.
            let better = guess.sub(&guess.sub(&wide.div(&guess)?.div(&guess)?)?.div(3.0)?)?;
            better.isfinite()?.choose(&better, &guess)?.to_dtype(x.dtype())
        })?;
        Derivative::of("CbrtBackward0", [&x])
            .save_output()
            .pointwise()
            .each(out, |pass, _| pass.grad().div(&pass.saved(0)?.square()?.mul(3.0)?))
    }
}
