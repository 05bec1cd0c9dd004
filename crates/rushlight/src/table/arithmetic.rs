//! Arithmetic, powers, rounding and clamping, element by element.

use super::prelude::*;

ops! {
    /// `input + alpha * other`.
    add(input: Operand, other: Operand; alpha: Scalar = 1) [torch method out] => binary::add_scaled(input, other, alpha);
    /// `input += alpha * other`.
    add_(input: &Tensor, other: Operand; alpha: Scalar = 1) [method]
        => if alpha == Scalar::Int(1) { input.add_(other) } else { input.update("add_", |x| x.add_scaled(other, alpha)) };
    /// `input - alpha * other`.
    sub(input: Operand, other: Operand; alpha: Scalar = 1) [torch method out alias(subtract)] => binary::sub_scaled(input, other, alpha);
    /// `input -= alpha * other`.
    sub_(input: &Tensor, other: Operand; alpha: Scalar = 1) [method alias(subtract_)]
        => if alpha == Scalar::Int(1) { input.sub_(other) } else { input.update("sub_", |x| x.sub_scaled(other, alpha)) };
    /// `other - alpha * input`.
    rsub(input: &Tensor, other: Operand; alpha: Scalar = 1) [torch] => binary::sub_scaled(other, input.into(), alpha);
    /// `input * other`.
    mul(input: Operand, other: Operand) [torch method out alias(multiply)] => binary::mul(input, other);
    /// `input *= other`.
    mul_(input: &Tensor, other: Operand) [method alias(multiply_)] => input.mul_(other);
    /// `input / other`, in floating point unless `rounding_mode` is `"trunc"` or `"floor"`.
    div(input: Operand, other: Operand; rounding_mode: Option<&str> = None) [torch method out alias(divide)]
        => divide(input, other, rounding_mode);
    /// `input /= other`.
    div_(input: &Tensor, other: Operand; rounding_mode: Option<&str> = None) [method alias(divide_)] => match rounding_mode {
        None => input.div_(other),
        mode => input.update("div_", |x| divide(x.into(), other, mode)),
    };
    /// `input / other`, in floating point.
    true_divide(input: Operand, other: Operand) [torch method inplace out] => binary::div(input, other);
    /// `input / other`, rounded down as Python's `//` is.
    floor_divide(input: Operand, other: Operand) [torch method inplace out] => binary::floor_divide(input, other);
    /// The remainder with the sign of `other`, as Python's `%` gives.
    remainder(input: &Tensor, other: Operand) [torch method inplace out] => input.remainder(other);
    remainder(input: Scalar, other: &Tensor) [torch out] => binary::remainder(input.into(), other.into());
    /// The remainder with the sign of `input`, as C's `fmod` gives.
    fmod(input: &Tensor, other: Operand) [torch method inplace out] => input.fmod(other);
    /// `input` to the power of `exponent`.
    pow(input: &Tensor, exponent: Operand) [torch method inplace out autocast(float32)] => input.pow(exponent);
    pow(input: Scalar, exponent: &Tensor) [torch out autocast(float32)] => binary::pow(input.into(), exponent.into());
    /// `pow` in double precision.
    float_power(input: &Tensor, exponent: Operand) [torch method inplace out] => input.float_power(exponent);
    float_power(input: Scalar, exponent: &Tensor) [torch out] => binary::float_power(input.into(), exponent.into());
    /// `input * 2 ** other`.
    ldexp(input: &Tensor, other: &Tensor) [torch method inplace out] => input.ldexp(other);
    /// `input + value * tensor1 * tensor2`.
    addcmul(input: &Tensor, tensor1: &Tensor, tensor2: &Tensor; value: Scalar = 1) [torch method inplace out autocast(widest)]
        => input.addcmul(tensor1, tensor2, value);
    /// `input + value * tensor1 / tensor2`.
    addcdiv(input: &Tensor, tensor1: &Tensor, tensor2: &Tensor; value: Scalar = 1) [torch method inplace out autocast(widest)]
        => input.addcdiv(tensor1, tensor2, value);
    /// `input + weight * (end - input)`.
    lerp(input: &Tensor, end: &Tensor, weight: Operand) [torch method inplace out] => input.lerp(end, weight);
    /// The tensor itself.
    positive(input: &Tensor) [torch method] => match input.dtype() {
        DType::Bool => Err(error!(Runtime, "positive: the `+` operator is not supported on a bool tensor")),
        _ => Ok(input.clone()),
    };
    /// `-input`.
    neg(input: &Tensor) [torch method inplace out alias(negative)] => input.neg();
    /// The absolute value.
    abs(input: &Tensor) [torch method inplace out alias(absolute)] => input.abs();
    /// -1, 0 or 1.
    sign(input: &Tensor) [torch method inplace out] => input.sign();
    /// `input / abs(input)`, and 0 at 0.
    sgn(input: &Tensor) [torch method inplace out] => input.sgn();
    /// The magnitude of `input` with the sign of `other`.
    copysign(input: &Tensor, other: Operand) [torch method inplace out] => input.copysign(other);
    /// `input * input`.
    square(input: &Tensor) [torch method inplace out] => input.square();
    /// `1 / input`.
    reciprocal(input: &Tensor) [torch method inplace out autocast(float32)] => input.reciprocal();
    /// The square root.
    sqrt(input: &Tensor) [torch method inplace out] => input.sqrt();
    /// `1 / sqrt(input)`.
    rsqrt(input: &Tensor) [torch method inplace out autocast(float32)] => input.rsqrt();
    /// `sqrt(input² + other²)`, without overflow.
    hypot(input: &Tensor, other: &Tensor) [torch method inplace out] => input.hypot(other);
    /// Rounds down.
    floor(input: &Tensor) [torch method inplace out] => input.floor();
    /// Rounds up.
    ceil(input: &Tensor) [torch method inplace out] => input.ceil();
    /// Rounds towards zero.
    trunc(input: &Tensor) [torch method inplace out alias(fix)] => input.trunc();
    /// What is left after `trunc`.
    frac(input: &Tensor) [torch method inplace out] => input.frac();
    /// Rounds to `decimals` places; halves go to the even neighbour.
    round(input: &Tensor; decimals: i64 = 0) [torch method special inplace out] => input.round_to(decimals);
    /// The larger value, or NaN if either is.
    maximum(input: &Tensor, other: &Tensor) [torch method out] => input.maximum(other);
    /// The smaller value, or NaN if either is.
    minimum(input: &Tensor, other: &Tensor) [torch method out] => input.minimum(other);
    /// The larger value; NaN only if both are.
    fmax(input: &Tensor, other: &Tensor) [torch method out] => input.fmax(other);
    /// The smaller value; NaN only if both are.
    fmin(input: &Tensor, other: &Tensor) [torch method out] => input.fmin(other);
    /// Limits each element to `[min, max]`.
    clamp(input: &Tensor, min: Option<Operand> = None, max: Option<Operand> = None) [torch method inplace out alias(clip)]
        => input.clamp(min, max);
    /// Raises each element to at least `min`.
    clamp_min(input: &Tensor, min: Operand) [torch method inplace out] => input.clamp_min(min);
    /// Lowers each element to at most `max`.
    clamp_max(input: &Tensor, max: Operand) [torch method inplace out] => input.clamp_max(max);
    /// The greatest common divisor.
    gcd(input: &Tensor, other: &Tensor) [torch method inplace out] => input.gcd(other);
    /// The least common multiple.
    lcm(input: &Tensor, other: &Tensor) [torch method inplace out] => input.lcm(other);
    /// The next float after `input`, towards `other`.
    nextafter(input: &Tensor, other: &Tensor) [torch method inplace out] => input.nextafter(other);
    /// A mantissa of magnitude in [0.5, 1), and its power of two.
    frexp(input: &Tensor) -> (mantissa, exponent) [torch method out] => input.frexp();
}

fn divide(a: Operand, b: Operand, rounding_mode: Option<&str>) -> Result<Tensor> {
    match rounding_mode {
        None => binary::div(a, b),
        Some("trunc") => binary::div_trunc(a, b),
        Some("floor") => binary::floor_divide(a, b),
        Some(other) => {
            bail!(Runtime, "div: rounding_mode must be None, 'trunc' or 'floor', not '{other}'")
        }
    }
}
