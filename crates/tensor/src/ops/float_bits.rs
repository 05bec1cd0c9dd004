//! Operations on the representation of floats.

use super::generator::significant_bits;
use crate::prelude::*;

fn integer_as_wide(dtype: DType) -> DType {
    match dtype.size() {
        1 => DType::I8,
        2 => DType::I16,
        4 => DType::I32,
        _ => DType::I64,
    }
}

impl Tensor {
    /// The exclusive or over `dims` of the elements' bits as float64 or int64, in uint64.
    pub fn xor_of_bits(&self, dims: impl Into<Dims>, keepdim: bool) -> Result<Tensor> {
        let (op, dtype) = ("hash_tensor", self.dtype());
        let set = dims.into().resolve(op, self.rank())?;
        ensure!(!dtype.is_complex(), NotImplemented, "{op}: not implemented for {dtype}");
        ensure!(set.count(self.shape()) > 0, Runtime, "{op}: cannot reduce a dimension of size 0");
        let wide = if dtype.is_float() { DType::F64 } else { DType::I64 };
        let mut bits = self.detach().to_dtype(wide)?.view_dtype(DType::I64)?;
        for dim in set.iter().map(|dim| dim as i64) {
            bits = bits.movedim(dim, -1)?;
            while let count @ 2.. = bits.size(-1)? as i64 {
                let pairs = bits.pad_constant(&[0, count % 2], 0)?.unflatten(-1, [2, -1])?;
                bits = pairs.select(-2, 0)?.bitwise_xor(&pairs.select(-2, 1)?)?;
            }
            bits = bits.movedim(-1, dim)?;
        }
        bits.drop_reduced(set, keepdim)?.to_dtype(DType::U64)
    }

    /// The next float after each element, in the direction of `other`.
    pub fn nextafter(&self, other: &Tensor) -> Result<Tensor> {
        let dtype = result_type(&[self.into(), other.into()])?;
        ensure!(dtype.is_float(), NotImplemented, "nextafter: not implemented for {dtype}");
        let out = untracked(|| {
            let (x, target) = (self.to_dtype(dtype)?, other.to_dtype(dtype)?);
            let is_zero = x.eq(0)?;
            // From zero, the step is away from the zero on the target's side.
            let start = is_zero.choose(&x.copysign(&target)?, &x)?;
            let shrinks = target.gt(&x)?.ne(&x.gt(0)?)?.logical_and(&is_zero.logical_not()?)?;
            let bits = start.view_dtype(integer_as_wide(dtype))?;
            let next = shrinks.choose(&bits.sub(1)?, &bits.add(1)?)?.view_dtype(dtype)?;
            x.isnan()?
                .choose(&x, &x.eq(&target)?.logical_or(&target.isnan()?)?.choose(&target, &next)?)
        })?;
        let mut derivative = Derivative::of("NextafterBackward0", [self, other]);
        derivative.save(self).save(other).pointwise().each(out, |pass, input| match input {
            0 => pass.saved(0)?.ne(pass.saved(1)?)?.choose(pass.grad(), 0),
            _ => pass.grad().filled_like(0),
        })
    }

    /// A mantissa of magnitude in `0.5..1`, and the int32 power of two that restores the element.
    pub fn frexp(&self) -> Result<(Tensor, Tensor)> {
        let dtype = self.dtype();
        ensure!(dtype.is_float(), Runtime, "frexp: needs a floating-point dtype, not {dtype}");
        let (mantissa, exponent) = untracked(|| -> Result<_> {
            let (x, wide) = (self.widened()?, dtype.widened());
            let digits = i64::from(significant_bits(wide)) - 1;
            let field = (1i64 << (8 * wide.size() as i64 - 1 - digits)) - 1;
            let half = field / 2 - 1;
            // Scaling up gives a subnormal number its leading one.
            let is_small = x.abs()?.lt(1)?;
            let scaled = is_small.choose(&x.mul(2f64.powi(64))?, &x)?;
            let bits = scaled.view_dtype(integer_as_wide(wide))?;
            let exponent = bits.bitwise_right_shift(digits)?.bitwise_and(field)?.sub(half)?;
            let exponent = is_small.choose(&exponent.sub(64)?, &exponent)?;
            let mantissa = bits.bitwise_and(!(field << digits))?.bitwise_or(half << digits)?;
            let is_ordinary = x.isfinite()?.logical_and(&x.ne(0)?)?;
            Ok((
                is_ordinary.choose(&mantissa.view_dtype(wide)?, &x)?.to_dtype(dtype)?,
                is_ordinary.choose(&exponent, 0)?.to_dtype(DType::I32)?,
            ))
        })?;
        let mut derivative = Derivative::of("FrexpBackward0", [self]);
        let mantissa = derivative.save(&exponent).pointwise().each(mantissa, |pass, _| {
            pass.grad().div(&pass.saved(0)?.to_dtype(pass.grad().dtype())?.exp2()?)
        })?;
        Ok((mantissa, exponent))
    }
}
