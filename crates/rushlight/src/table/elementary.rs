//! Exponential, trigonometric and complex functions, element by element.

use super::prelude::*;

ops! {
    /// `e` to the power of `input`.
    exp(input: &Tensor) [torch method inplace out autocast(float32)] => input.exp();
    /// 2 to the power of `input`.
    exp2(input: &Tensor) [torch method inplace out special] => input.exp2();
    /// `exp(input) - 1`, accurate near 0.
    expm1(input: &Tensor) [torch method inplace out special autocast(float32)] => input.expm1();
    /// The natural logarithm.
    log(input: &Tensor) [torch method inplace out autocast(float32)] => input.log();
    /// The logarithm to base 2.
    log2(input: &Tensor) [torch method inplace out autocast(float32)] => input.log2();
    /// The logarithm to base 10.
    log10(input: &Tensor) [torch method inplace out autocast(float32)] => input.log10();
    /// `log(1 + input)`, accurate near 0.
    log1p(input: &Tensor) [torch method inplace out special autocast(float32)] => input.log1p();
    /// `input * log(other)`, and 0 where `input` is 0.
    xlogy(input: &Tensor, other: Operand) [torch method inplace out special] => input.xlogy(other);
    xlogy(input: Scalar, other: &Tensor) [torch out special] => binary::xlogy(input.into(), other.into());
    /// `log(exp(input) + exp(other))`, without overflow.
    logaddexp(input: &Tensor, other: &Tensor) [torch method out] => input.logaddexp(other);
    /// `log2(2 ** input + 2 ** other)`, without overflow.
    logaddexp2(input: &Tensor, other: &Tensor) [torch method out] => input.logaddexp2(other);
    /// `1 / (1 + exp(-input))`.
    sigmoid(input: &Tensor) [torch method inplace out functional special(expit)] => input.sigmoid();
    /// The inverse of `sigmoid`; with `eps`, of `input` clamped to `[eps, 1 - eps]`.
    logit(input: &Tensor, eps: Option<f64> = None) [torch method special inplace out] => input.logit(eps);
    /// The error function.
    erf(input: &Tensor) [torch method inplace out special] => input.erf();
    /// `1 - erf(input)`, accurate for large values.
    erfc(input: &Tensor) [torch method inplace out special] => input.erfc();
    /// The inverse of `erf`.
    erfinv(input: &Tensor) [torch method inplace out special autocast(float32)] => input.erfinv();
    /// The sine.
    sin(input: &Tensor) [torch method inplace out] => input.sin();
    /// The inverse sine.
    asin(input: &Tensor) [torch method inplace out autocast(float32) alias(arcsin)] => input.asin();
    /// The hyperbolic sine.
    sinh(input: &Tensor) [torch method inplace out autocast(float32)] => input.sinh();
    /// The inverse hyperbolic sine.
    asinh(input: &Tensor) [torch method inplace out alias(arcsinh)] => input.asinh();
    /// The cosine.
    cos(input: &Tensor) [torch method inplace out] => input.cos();
    /// The inverse cosine.
    acos(input: &Tensor) [torch method inplace out autocast(float32) alias(arccos)] => input.acos();
    /// The hyperbolic cosine.
    cosh(input: &Tensor) [torch method inplace out autocast(float32)] => input.cosh();
    /// The inverse hyperbolic cosine.
    acosh(input: &Tensor) [torch method inplace out alias(arccosh)] => input.acosh();
    /// The tangent.
    tan(input: &Tensor) [torch method inplace out autocast(float32)] => input.tan();
    /// The inverse tangent.
    atan(input: &Tensor) [torch method inplace out alias(arctan)] => input.atan();
    /// The hyperbolic tangent.
    tanh(input: &Tensor) [torch method inplace out functional] => input.tanh();
    /// The inverse hyperbolic tangent.
    atanh(input: &Tensor) [torch method inplace out alias(arctanh)] => input.atanh();
    /// The angle of the point `(other, input)`.
    atan2(input: &Tensor, other: &Tensor) [torch method inplace out autocast(widest) alias(arctan2)] => input.atan2(other);
    /// `sin(π input) / (π input)`, and 1 at 0.
    sinc(input: &Tensor) [torch method inplace out special] => input.sinc();
    /// Degrees as radians.
    deg2rad(input: &Tensor) [torch method inplace out] => input.deg2rad();
    /// Radians as degrees.
    rad2deg(input: &Tensor) [torch method inplace out] => input.rad2deg();
    /// `real + imag * i`.
    complex(real: &Tensor, imag: &Tensor) [torch out(exact)] => Tensor::complex(real, imag);
    /// `abs * exp(angle * i)`.
    polar(abs: &Tensor, angle: &Tensor) [torch out] => Tensor::polar(abs, angle);
    /// The argument, from -π to π.
    angle(input: &Tensor) [torch method out] => input.angle();
    /// A view of the real parts.
    real(input: &Tensor) [torch property] => input.real();
    /// A view of the imaginary parts.
    imag(input: &Tensor) [torch property] => input.imag();
    /// A view of the complex conjugates.
    conj(input: &Tensor) [torch method] => input.conj();
    /// The complex conjugates, in new memory.
    conj_physical(input: &Tensor) [torch method inplace out] => input.conj_physical();
    /// The tensor itself, or a plain copy of a conjugate view.
    resolve_conj(input: &Tensor) [torch method] => input.resolve_conj();
    /// The tensor itself: no view negates what it reads.
    resolve_neg(input: &Tensor) [torch method] => Ok(input.clone());
    /// A real view with a last dimension for the two parts.
    view_as_real(input: &Tensor) [torch] => input.view_as_real();
    /// A complex view of a tensor whose last dimension holds the two parts.
    view_as_complex(input: &Tensor) [torch] => input.view_as_complex();
}
