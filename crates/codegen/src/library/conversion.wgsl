// Conversions between types. They work on bits, so they round alike on every device and need no
// support for 16 or 64 bits.

// value / 2^count, with halves going to the even neighbour. The count is in 1..=31.
fn shift_to_even(value: u32, count: u32) -> u32 {
    return (value + (1u << (count - 1u)) - 1u + ((value >> count) & 1u)) >> count;
}

fn bf16_bits(x: f32) -> u32 { return select(shift_to_even(bitcast<u32>(x), 16u), 0x7fc0u, is_nan(x)); }

fn f16_bits(x: f32) -> u32 {
    let parts = mantissa_and_exponent(x);
    let exponent = max(parts.y, 113u);
    let rounded = ((exponent - 113u) << 10u) + shift_to_even(parts.x, min(13u + exponent - parts.y, 31u));
    return select(min(rounded, 0x7c00u), 0x7e00u, is_nan(x)) | ((bitcast<u32>(x) >> 16u) & 0x8000u);
}

fn from_f16_bits(bits: u32) -> f32 {
    let magnitude = bits & 0x7fffu;
    let normal = (magnitude << 13u) + select(0x38000000u, 0x70000000u, magnitude >= 0x7c00u);
    let subnormal = bitcast<u32>(f32(magnitude) * 5.9604644775390625e-8);
    return from_bits(select(normal, subnormal, magnitude < 0x400u) | ((bits & 0x8000u) << 16u));
}

fn i64_from_i32(a: i32) -> vec2<u32> { return vec2(u32(a), u32(a >> 31u)); }
fn u64_from_i32(a: i32) -> vec2<u32> { return i64_from_i32(a); }
fn f32_from_i32(a: i32) -> f32 { return f32(a); }
fn f64_from_i32(a: i32) -> vec2<u32> { return f64_from_i64(i64_from_i32(a)); }

fn i32_from_i64(a: vec2<u32>) -> i32 { return i32(a.x); }
fn u64_from_i64(a: vec2<u32>) -> vec2<u32> { return a; }
fn f32_from_i64(a: vec2<u32>) -> f32 { return copysign_f32(f32_from_u64(abs_i64(a)), from_bits(a.y)); }
fn f64_from_i64(a: vec2<u32>) -> vec2<u32> { return copysign_f64(f64_from_u64(abs_i64(a)), a); }

fn i32_from_u64(a: vec2<u32>) -> i32 { return i32(a.x); }
fn i64_from_u64(a: vec2<u32>) -> vec2<u32> { return a; }

fn f32_from_u64(a: vec2<u32>) -> f32 {
    let zeros = leading_zeros(a);
    let top = shl_bits(a, zeros);
    let mantissa = shift_to_even((top.y >> 1u) | u32((top.x | (top.y & 1u)) != 0u), 7u);
    return from_bits(select(0u, ((189u - zeros) << 23u) + mantissa, nonzero_i64(a)));
}

fn f64_from_u64(a: vec2<u32>) -> vec2<u32> {
    let zeros = leading_zeros(a);
    let top = shl_bits(a, zeros);
    let up = ((top.x & 0x7ffu) + ((top.x >> 11u) & 1u)) > 0x400u;
    return select(vec2(0u), add_i64(shr_bits(top, 11u), vec2(u32(up), (1085u - zeros) << 20u)), nonzero_i64(a));
}

fn i32_from_f32(x: f32) -> i32 {
    let limit = select(0x7fffffffu, 0x80000000u, sign_bit(x));
    return select(select(i32(limit), i32(x), magnitude_bits(x) < 0x4f000000u), 0, is_nan(x));
}

fn i64_from_f32(x: f32) -> vec2<u32> { return i64_from_f64(f64_from_f32(x)); }
fn u64_from_f32(x: f32) -> vec2<u32> { return u64_from_f64(f64_from_f32(x)); }

fn f64_from_f32(x: f32) -> vec2<u32> {
    let parts = mantissa_and_exponent(x);
    let zeros = countLeadingZeros(parts.x);
    let exponent = select(2046u, parts.y + 903u - zeros, is_finite(x));
    let bits = shl_bits(vec2(parts.x, 0u), zeros + 21u) + vec2(0u, exponent << 20u);
    return select(vec2(0u), bits, nonzero_f32(x)) | vec2(0u, bitcast<u32>(x) & 0x80000000u);
}

fn f32_from_f64(x: vec2<u32>) -> f32 {
    let exponent = exponent_f64(x);
    let mantissa = shr_bits(mantissa_f64(x), 24u).x | u32((x.x & 0xffffffu) != 0u);
    let kept = clamp(exponent, 897u, 1151u);
    let bits = ((kept - 897u) << 23u) + shift_to_even(mantissa, min(5u + kept - min(exponent, kept), 31u));
    return from_bits(select(min(bits, 0x7f800000u), 0x7fc00000u, is_nan_f64(x)) | (x.y & 0x80000000u));
}

// The whole part of |x|, at most `limit`; zero for NaN.
fn whole_magnitude(x: vec2<u32>, limit: vec2<u32>) -> vec2<u32> {
    let exponent = exponent_f64(x);
    let whole = min_u64(shr_bits(shl_bits(mantissa_f64(x), 11u), 1086u - exponent), limit);
    return select(select(whole, limit, exponent > 1086u), vec2(0u), is_nan_f64(x));
}

fn i32_from_f64(x: vec2<u32>) -> i32 {
    let whole = i32(whole_magnitude(x, vec2(0x7fffffffu + u32(top_bit(x)), 0u)).x);
    return select(whole, -whole, top_bit(x));
}

fn i64_from_f64(x: vec2<u32>) -> vec2<u32> {
    let whole = whole_magnitude(x, select(vec2(0xffffffffu, 0x7fffffffu), vec2(0u, 0x80000000u), top_bit(x)));
    return select(whole, neg_i64(whole), top_bit(x));
}

fn u64_from_f64(x: vec2<u32>) -> vec2<u32> { return select(whole_magnitude(x, vec2(0xffffffffu)), i64_from_f64(x), top_bit(x)); }
