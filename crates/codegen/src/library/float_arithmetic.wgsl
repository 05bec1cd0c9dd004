// float32 arithmetic that rounds after each operation, as it would in separate kernels.

fn add_f32(a: f32, b: f32) -> f32 { return a + b; }
fn sub_f32(a: f32, b: f32) -> f32 { return a - opaque(b); }
fn mul_f32(a: f32, b: f32) -> f32 { return opaque(a * b); }

fn floor_f32(x: f32) -> f32 { return copysign_f32(floor(x), x); }
fn ceil_f32(x: f32) -> f32 { return copysign_f32(ceil(x), x); }
fn round_f32(x: f32) -> f32 { return copysign_f32(round(x), x); }
fn trunc_f32(x: f32) -> f32 { return copysign_f32(trunc(x), x); }

// Whether a correction step left a smaller residual. An undefined one never does.
fn improves(residual: f32, before: f32) -> bool {
    return magnitude_bits(residual) < min(magnitude_bits(before), 0x7f800000u);
}

// GPUs multiply by a rough reciprocal, which would make 6 / 3 inexact and 1 / 1e38 zero.
fn div_f32(dividend: f32, divisor: f32) -> f32 {
    let scale = select(1.0, 0.25, magnitude_bits(divisor) >= 0x7e800000u);
    let a = opaque(dividend * scale);
    // Hidden in another way, or x / x would become 1 even for zero.
    let b = from_bits(bitcast<u32>(divisor * scale) | p.opaque_zero);
    let rough = opaque(a / b);
    let residual = opaque(fma(-rough, b, a));
    let finer = opaque(rough + residual / b);
    return select(rough, finer, improves(fma(-finer, b, a), residual));
}

fn is_negative_or_nan(x: f32) -> bool { return nonzero_f32(x) & (bitcast<u32>(x) > 0x7f800000u); }

fn sqrt_f32(x: f32) -> f32 {
    let rough = opaque(sqrt(x));
    let residual = opaque(fma(-rough, rough, x));
    let finer = opaque(rough + 0.5 * residual / rough);
    let root = select(rough, finer, improves(fma(-finer, finer, x), residual));
    return select(select(root, x, is_inf(x) | !nonzero_f32(x)), nan(), is_negative_or_nan(x));
}

fn rsqrt_f32(x: f32) -> f32 {
    let root = select(select(inverseSqrt(x), 0.0, is_inf(x)), copysign_f32(inf(), x), !nonzero_f32(x));
    return select(root, nan(), is_negative_or_nan(x));
}

// Long division of the mantissas, eight bits at a time.
fn rem_f32(a: f32, b: f32) -> f32 {
    if !is_finite(a) | is_nan(b) | !nonzero_f32(b) { return nan(); }
    if magnitude_bits(a) < magnitude_bits(b) { return a; }
    let dividend = mantissa_and_exponent(a);
    let divisor = mantissa_and_exponent(b);
    var rest = dividend.x % divisor.x;
    var gap = dividend.y - divisor.y;
    while gap > 0u {
        let bits = min(gap, 8u);
        rest = (rest << bits) % divisor.x;
        gap -= bits;
    }
    return copysign_f32(times_power_of_two(f32(rest), i32(divisor.y) - 150), a);
}
