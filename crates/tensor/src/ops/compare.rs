//! Comparisons and other tests, which give bool tensors.

use super::complex_math;
use crate::host::rounded;
use crate::prelude::*;

fn compare(op: &str, relation: CompareOp, a: Operand, b: Operand) -> Result<Tensor> {
    let dtype = result_type(&[a, b])?;
    if dtype.is_complex() && matches!(relation, CompareOp::Eq | CompareOp::Ne) {
        let equal = untracked(|| complex_math::equal(op, dtype, a, b))?;
        return if relation == CompareOp::Eq { Ok(equal) } else { equal.logical_not() };
    }
    // Kernels keep a number in float32 beside halves, and then no half would equal 0.1.
    let operands = [a, b].map(|operand| match operand {
        Operand::Scalar(value) if dtype != dtype.widened() => rounded(value, dtype).into(),
        other => other,
    });
    Tensor::compute(op, Primitive::Compare(relation), dtype, &operands, DType::Bool)
}

/// `a == b`.
pub fn eq(a: Operand, b: Operand) -> Result<Tensor> {
    compare("eq", CompareOp::Eq, a, b)
}

/// `a != b`.
pub fn ne(a: Operand, b: Operand) -> Result<Tensor> {
    compare("ne", CompareOp::Ne, a, b)
}

/// `a < b`.
pub fn lt(a: Operand, b: Operand) -> Result<Tensor> {
    compare("lt", CompareOp::Lt, a, b)
}

/// `a <= b`.
pub fn le(a: Operand, b: Operand) -> Result<Tensor> {
    compare("le", CompareOp::Le, a, b)
}

/// `a > b`.
pub fn gt(a: Operand, b: Operand) -> Result<Tensor> {
    compare("gt", CompareOp::Lt, b, a)
}

/// `a >= b`.
pub fn ge(a: Operand, b: Operand) -> Result<Tensor> {
    compare("ge", CompareOp::Le, b, a)
}

binary_methods! {
    /// Where `self == other`.
    eq,
    /// Where `self != other`.
    ne,
    /// Where `self < other`.
    lt,
    /// Where `self <= other`.
    le,
    /// Where `self > other`.
    gt,
    /// Where `self >= other`.
    ge,
}

impl Tensor {
    /// `test` of a floating-point tensor; for whole numbers the answer is always `otherwise`.
    fn test_floats(&self, otherwise: bool, test: fn(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
        if is_differentiable(self.dtype()) {
            return untracked(|| test(self));
        }
        let out = self.allocate_like(DType::Bool)?;
        out.write_copy(otherwise)?;
        Ok(out)
    }

    /// Where an element is NaN.
    pub fn isnan(&self) -> Result<Tensor> {
        self.ne(self)
    }

    /// Where an element is infinite.
    pub fn isinf(&self) -> Result<Tensor> {
        self.test_floats(false, |x| match x.dtype().is_complex() {
            true => x.stored_part(0).isinf()?.logical_or(&x.stored_part(1).isinf()?),
            false => x.abs()?.eq(f64::INFINITY),
        })
    }

    /// Where an element is neither infinite nor NaN.
    pub fn isfinite(&self) -> Result<Tensor> {
        self.test_floats(true, |x| match x.dtype().is_complex() {
            true => x.stored_part(0).isfinite()?.logical_and(&x.stored_part(1).isfinite()?),
            false => x.abs()?.lt(f64::INFINITY),
        })
    }

    /// Where an element is positive infinity.
    pub fn isposinf(&self) -> Result<Tensor> {
        check_real("isposinf", self.dtype())?;
        self.test_floats(false, |x| x.eq(f64::INFINITY))
    }

    /// Where an element is negative infinity.
    pub fn isneginf(&self) -> Result<Tensor> {
        check_real("isneginf", self.dtype())?;
        self.test_floats(false, |x| x.eq(f64::NEG_INFINITY))
    }

    /// Where an element has no imaginary part.
    pub fn isreal(&self) -> Result<Tensor> {
        if self.dtype().is_complex() {
            return self.stored_part(1).eq(0);
        }
        Tensor::filled(self.shape(), true, DType::Bool, self.device())
    }

    /// Where the sign bit is set, as it is for -0.0.
    pub fn signbit(&self) -> Result<Tensor> {
        check_real("signbit", self.dtype())?;
        if !self.dtype().is_float() {
            return self.lt(0);
        }
        untracked(|| super::unary::copysign(1.into(), self.into())?.lt(0))
    }

    /// Where `|self - other| <= atol + rtol * |other|`, or the two are equal.
    pub fn isclose(&self, other: &Tensor, rtol: f64, atol: f64, equal_nan: bool) -> Result<Tensor> {
        let (dtype, other_dtype) = (self.dtype(), other.dtype());
        ensure!(dtype == other_dtype, Runtime, "isclose: {dtype} did not match {other_dtype}");
        ensure!(
            rtol >= 0.0 && atol >= 0.0,
            Runtime,
            "isclose: rtol and atol must be at least zero, but got {rtol} and {atol}"
        );
        untracked(|| {
            let mut same = self.eq(other)?;
            if equal_nan {
                same = same.logical_or(&self.isnan()?.logical_and(&other.isnan()?)?)?;
            }
            if rtol == 0.0 && atol == 0.0 {
                return Ok(same);
            }
            let (a, b) = (self.to_dtype(floating(dtype))?, other.to_dtype(floating(dtype))?);
            let gap = a.sub(&b)?.abs()?;
            let is_near = gap.le(&b.abs()?.mul(rtol)?.add(atol)?)?;
            same.logical_or(&is_near.logical_and(&gap.isfinite()?)?)
        })
    }

    /// Whether [`Tensor::isclose`] holds everywhere. Waits for the answer.
    pub fn allclose(&self, other: &Tensor, rtol: f64, atol: f64, equal_nan: bool) -> Result<bool> {
        self.isclose(other, rtol, atol, equal_nan)?.holds_everywhere()
    }

    /// Whether both tensors have the same shape and elements. Waits for the answer.
    pub fn equal(&self, other: &Tensor) -> Result<bool> {
        same_device("equal", [self, other])?;
        Ok(self.shape() == other.shape() && self.eq(other)?.holds_everywhere()?)
    }

    fn holds_everywhere(self) -> Result<bool> {
        let all =
            self.fold(ReduceOp::Prod, DimSet::all(self.rank()), false, DType::Bool, DType::Bool)?;
        drop(self);
        Ok(all.item()?.is_nonzero())
    }
}
