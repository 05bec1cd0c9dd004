//! Comparing, testing and choosing, element by element.

use super::prelude::*;

ops! {
    /// Where `input == other`.
    eq(input: &Tensor, other: Operand) [torch method inplace out] => input.eq(other);
    /// Where `input != other`.
    ne(input: &Tensor, other: Operand) [torch method inplace out alias(not_equal)] => input.ne(other);
    /// Where `input < other`.
    lt(input: &Tensor, other: Operand) [torch method inplace out alias(less)] => input.lt(other);
    /// Where `input <= other`.
    le(input: &Tensor, other: Operand) [torch method inplace out alias(less_equal)] => input.le(other);
    /// Where `input > other`.
    gt(input: &Tensor, other: Operand) [torch method inplace out alias(greater)] => input.gt(other);
    /// Where `input >= other`.
    ge(input: &Tensor, other: Operand) [torch method inplace out alias(greater_equal)] => input.ge(other);
    /// Where an element is NaN.
    isnan(input: &Tensor) [torch method] => input.isnan();
    /// Where an element is infinite.
    isinf(input: &Tensor) [torch method] => input.isinf();
    /// Where an element is neither infinite nor NaN.
    isfinite(input: &Tensor) [torch method] => input.isfinite();
    /// Where an element is positive infinity.
    isposinf(input: &Tensor) [torch method out] => input.isposinf();
    /// Where an element is negative infinity.
    isneginf(input: &Tensor) [torch method out] => input.isneginf();
    /// Where an element has no imaginary part.
    isreal(input: &Tensor) [torch method] => input.isreal();
    /// Where an element has its sign bit set.
    signbit(input: &Tensor) [torch method out] => input.signbit();
    /// Where `|input - other| <= atol + rtol * |other|`.
    isclose(input: &Tensor, other: &Tensor, rtol: f64 = 1e-5, atol: f64 = 1e-8, equal_nan: bool = false) [torch method]
        => input.isclose(other, rtol, atol, equal_nan);
    /// Whether `isclose` holds everywhere.
    allclose(input: &Tensor, other: &Tensor, rtol: f64 = 1e-5, atol: f64 = 1e-8, equal_nan: bool = false) -> bool [torch method reads]
        => input.allclose(other, rtol, atol, equal_nan);
    /// Whether two tensors have the same shape and elements.
    equal(input: &Tensor, other: &Tensor) -> bool [torch method reads] => input.equal(other);
    /// Where both are nonzero.
    logical_and(input: &Tensor, other: &Tensor) [torch method inplace out] => input.logical_and(other);
    /// Where either is nonzero.
    logical_or(input: &Tensor, other: &Tensor) [torch method inplace out] => input.logical_or(other);
    /// Where exactly one is nonzero.
    logical_xor(input: &Tensor, other: &Tensor) [torch method inplace out] => input.logical_xor(other);
    /// Where an element is zero.
    logical_not(input: &Tensor) [torch method inplace out] => input.logical_not();
    /// `input & other`.
    bitwise_and(input: &Tensor, other: Operand) [torch method inplace out] => input.bitwise_and(other);
    bitwise_and(input: Scalar, other: &Tensor) [torch out] => binary::bitwise_and(input.into(), other.into());
    /// `input | other`.
    bitwise_or(input: &Tensor, other: Operand) [torch method inplace out] => input.bitwise_or(other);
    bitwise_or(input: Scalar, other: &Tensor) [torch out] => binary::bitwise_or(input.into(), other.into());
    /// `input ^ other`.
    bitwise_xor(input: &Tensor, other: Operand) [torch method inplace out] => input.bitwise_xor(other);
    bitwise_xor(input: Scalar, other: &Tensor) [torch out] => binary::bitwise_xor(input.into(), other.into());
    /// `input << other`.
    bitwise_left_shift(input: &Tensor, other: Operand) [torch method inplace out] => input.bitwise_left_shift(other);
    bitwise_left_shift(input: Scalar, other: &Tensor) [torch out] => binary::bitwise_left_shift(input.into(), other.into());
    /// `input >> other`.
    bitwise_right_shift(input: &Tensor, other: Operand) [torch method inplace out] => input.bitwise_right_shift(other);
    bitwise_right_shift(input: Scalar, other: &Tensor) [torch out] => binary::bitwise_right_shift(input.into(), other.into());
    /// `~input`.
    bitwise_not(input: &Tensor) [torch method inplace out] => input.bitwise_not();
    /// `input` where `condition` is true and `other` elsewhere; alone, the indices where it is true.
    r#where(condition: &Tensor, input: Operand, other: Operand) [torch method out] => condition.choose(input, other);
    r#where(condition: &Tensor) -> [Tensor] [torch reads] => condition.nonzero_by_dim();
    /// `input` with `value` where `mask` is true.
    masked_fill(input: &Tensor, mask: &Tensor, value: Operand) [torch method inplace] => input.masked_fill(mask, value);
    /// Replaces NaN and the infinities; by default with 0 and the dtype's extremes.
    nan_to_num(input: &Tensor, nan: Option<f64> = None, posinf: Option<f64> = None, neginf: Option<f64> = None) [torch method inplace out]
        => input.nan_to_num(nan, posinf, neginf);
    /// 0 below zero, 1 above it, and `values` at zero.
    heaviside(input: &Tensor, values: &Tensor) [torch method inplace out] => input.heaviside(values);
}
