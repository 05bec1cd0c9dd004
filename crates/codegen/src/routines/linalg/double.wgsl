// Real arithmetic in float64.
alias Real = f64;
const EPSILON = Real(2.220446049250313e-16);
fn ratio(top: Real, bottom: Real) -> Real {
    return as_f64(div_f64(bits_of_f64(top), bits_of_f64(bottom)));
}
fn root(square: Real) -> Real { return as_f64(sqrt_f64(bits_of_f64(square))); }
fn no_number() -> Real { return as_f64(nan_f64() | vec2(p.opaque_zero)); }
fn is_no_number(value: Real) -> bool { return is_nan_f64(bits_of_f64(value)); }
fn is_bounded(value: Real) -> bool { return (bits_of_f64(value).y & 0x7ff00000u) != 0x7ff00000u; }
// The power of two at or below a size, and 0 for a subnormal one.
fn power_below(size: Real) -> Real { return as_f64(vec2(0u, bits_of_f64(size).y & 0x7ff00000u)); }
