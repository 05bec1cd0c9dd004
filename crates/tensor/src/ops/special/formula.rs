//! Arithmetic on tensors with Rust's operators, so that a long formula reads like its definition.

use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::ops::arithmetic::widely;
use crate::prelude::*;

/// A tensor, or the first error on the way to it.
#[derive(Clone)]
pub struct Term(pub Result<Tensor>);

/// A term or a number.
pub trait Factor {
    fn operand(&self) -> Result<Operand<'_>>;
}

impl Factor for f64 {
    fn operand(&self) -> Result<Operand<'_>> {
        Ok((*self).into())
    }
}

impl Factor for Term {
    fn operand(&self) -> Result<Operand<'_>> {
        self.tensor().map(Operand::Tensor)
    }
}

impl Factor for &Term {
    fn operand(&self) -> Result<Operand<'_>> {
        (*self).operand()
    }
}

type Binary = fn(Operand, Operand) -> Result<Tensor>;

fn combine(operation: Binary, a: &dyn Factor, b: &dyn Factor) -> Term {
    Term(a.operand().and_then(|a| operation(a, b.operand()?)))
}

macro_rules! operators {
    ($($operator:ident $method:ident),+) => {$(
        operators!(@one $operator $method [F: Factor] Term, F);
        operators!(@one $operator $method [F: Factor] &Term, F);
        operators!(@one $operator $method [] f64, Term);
        operators!(@one $operator $method [] f64, &Term);
    )+};
    (@one $operator:ident $method:ident [$($generics:tt)*] $left:ty, $right:ty) => {
        impl<$($generics)*> $operator<$right> for $left {
            type Output = Term;

            fn $method(self, other: $right) -> Term {
                combine(crate::ops::binary::$method, &self, &other)
            }
        }
    };
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl Neg for &Term {
    type Output = Term;

    fn neg(self) -> Term {
        self.map(Tensor::neg)
    }
}

impl Neg for Term {
    type Output = Term;

    fn neg(self) -> Term {
        -&self
    }
}

macro_rules! methods {
    ($($unary:ident)+; $($name:ident = $binary:ident)+) => {
        impl Term {
            $(pub fn $unary(&self) -> Term {
                self.map(Tensor::$unary)
            })+
            $(pub fn $name(&self, other: impl Factor) -> Term {
                combine(crate::ops::binary::$binary, self, &other)
            })+
        }
    };
}

methods! {
    abs sqrt rsqrt square exp expm1 log log1p sin cos erfc floor round isinf isnan;
    lt = lt le = le gt = gt ge = ge equals = eq and = logical_and or = logical_or
    min = minimum max = maximum pow = pow copysign = copysign
}

impl Term {
    pub fn of(tensor: &Tensor) -> Self {
        Self(Ok(tensor.clone()))
    }

    pub fn tensor(&self) -> Result<&Tensor> {
        self.0.as_ref().map_err(Error::clone)
    }

    pub fn map(&self, function: impl FnOnce(&Tensor) -> Result<Tensor>) -> Term {
        Term(self.tensor().and_then(function))
    }

    /// Whether this is float64, for which formulas take more terms and steps.
    pub fn is_double(&self) -> bool {
        self.0.as_ref().is_ok_and(|tensor| tensor.dtype() == DType::F64)
    }

    /// A number in this term's dtype.
    pub fn like(&self, value: f64) -> Term {
        self.map(|x| x.constant(value))
    }

    /// The largest element that is not NaN, which is read.
    pub fn largest(&self) -> Result<f64> {
        let numbers = self.unless(&self.isnan(), f64::NEG_INFINITY).0?.all_samples()?;
        if numbers.numel() == 0 || numbers.device() == Device::Meta {
            return Ok(f64::NEG_INFINITY);
        }
        Ok(numbers.detach().max()?.item()?.to_f64())
    }

    /// The same, if no GPU would have to be waited for.
    pub fn largest_on_cpu(&self) -> Option<f64> {
        self.0.as_ref().ok().filter(|x| x.device() == Device::Cpu).and_then(|_| self.largest().ok())
    }

    /// This term, with `value` in its place where `condition` holds.
    pub fn unless(&self, condition: &Term, value: impl Factor) -> Term {
        condition.map(|condition| condition.choose(value.operand()?, self.operand()?))
    }

    /// Whether this is 0, -1, -2 and so on.
    pub fn is_pole(&self) -> Term {
        self.le(0.0).and(self.equals(self.floor()))
    }
}

impl Tensor {
    /// A real function of this tensor, with no derivative.
    pub(super) fn special(&self, op: &str, function: impl Fn(&Term) -> Term) -> Result<Tensor> {
        check_real(op, self.dtype())?;
        self.formula(|x| function(&Term::of(x)).0)
    }

    /// The same, worked in the [`roomy`] dtype.
    pub(super) fn special_roomy(
        &self,
        op: &str,
        function: impl Fn(&Term) -> Term,
    ) -> Result<Tensor> {
        self.special(op, |x| function(&x.roomy()))
    }
}

/// The dtype for a formula that magnifies its roundings: float64 where the device has all of it.
pub fn roomy(dtype: DType, device: Device) -> DType {
    if device == Device::WebGpu { dtype.widened() } else { DType::F64 }
}

impl Term {
    pub fn roomy(&self) -> Term {
        self.map(|x| x.to_dtype(roomy(x.dtype(), x.device())))
    }
}

/// A real function of two operands, which it is given in one shape, with no derivative.
pub fn of_two(
    op: &str,
    operands: [Operand; 2],
    function: impl Fn(&Term, &Term) -> Term,
) -> Result<Tensor> {
    ensure!(operands.iter().any(|x| x.tensor().is_some()), Type, "{op}: needs a tensor");
    let (dtype, shape) = (floating(result_type(&operands)?), operand_shape(op, &operands)?);
    check_real(op, dtype)?;
    let spread = |x: &Tensor| Term(x.expand(&shape));
    untracked(|| widely(op, dtype, operands, |a, b| function(&spread(a), &spread(b)).0))
}
