// Real arithmetic in float32.
alias Real = f32;
const EPSILON = Real(1.1920929e-7);
fn ratio(top: Real, bottom: Real) -> Real { return div_f32(top, bottom); }
fn root(square: Real) -> Real { return sqrt_f32(square); }
fn no_number() -> Real { return nan(); }
fn is_no_number(value: Real) -> bool { return is_nan(value); }
fn is_bounded(value: Real) -> bool { return is_finite(value); }
// The power of two at or below a size, and 0 for a subnormal one.
fn power_below(size: Real) -> Real { return from_bits(bitcast<u32>(size) & 0x7f800000u); }
