// What a float32 is, told from its bits: a shader compiler may assume that floats are finite.

// Through an argument, since a constant expression may not be NaN or infinite.
fn from_bits(bits: u32) -> f32 { return bitcast<f32>(bits); }
fn nan() -> f32 { return from_bits(0x7fc00000u); }
fn inf() -> f32 { return from_bits(0x7f800000u); }
fn neg_inf() -> f32 { return from_bits(0xff800000u); }

// The same number, rounded here: the compiler cannot see through it to fuse, regroup or cancel.
fn opaque(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) ^ p.opaque_zero); }

fn magnitude_bits(x: f32) -> u32 { return bitcast<u32>(x) & 0x7fffffffu; }
fn is_nan(x: f32) -> bool { return magnitude_bits(x) > 0x7f800000u; }
fn is_inf(x: f32) -> bool { return magnitude_bits(x) == 0x7f800000u; }
fn is_finite(x: f32) -> bool { return magnitude_bits(x) < 0x7f800000u; }
fn is_ordered(a: f32, b: f32) -> bool { return max(magnitude_bits(a), magnitude_bits(b)) <= 0x7f800000u; }
fn sign_bit(x: f32) -> bool { return bitcast<i32>(x) < 0; }
fn nonzero_f32(x: f32) -> bool { return magnitude_bits(x) != 0u; }

fn eq_f32(a: f32, b: f32) -> bool { return (a == b) & is_ordered(a, b); }
fn lt_f32(a: f32, b: f32) -> bool { return (a < b) & is_ordered(a, b); }
fn le_f32(a: f32, b: f32) -> bool { return (a <= b) & is_ordered(a, b); }
fn max_f32(a: f32, b: f32) -> f32 { return select(nan(), max(a, b), is_ordered(a, b)); }
fn min_f32(a: f32, b: f32) -> f32 { return select(nan(), min(a, b), is_ordered(a, b)); }

fn neg_f32(x: f32) -> f32 { return from_bits(bitcast<u32>(x) ^ (0x80000000u | p.opaque_zero)); }
fn abs_f32(x: f32) -> f32 { return from_bits(magnitude_bits(x)); }
fn copysign_f32(a: f32, b: f32) -> f32 {
    return from_bits(magnitude_bits(a) | (bitcast<u32>(b) & 0x80000000u));
}

// The leading 12 bits, so that the product of two such numbers is exact.
fn leading_bits(x: f32) -> f32 { return from_bits(bitcast<u32>(x) & 0xfffff000u); }

// x * 2^n, for n in -252..=254.
fn times_power_of_two(x: f32, n: i32) -> f32 {
    let part = n >> 1u;
    return opaque(x * from_bits(u32(part + 127) << 23u)) * from_bits(u32(n - part + 127) << 23u);
}

// A finite magnitude as (mantissa, biased exponent), worth mantissa * 2^(exponent - 150).
fn mantissa_and_exponent(x: f32) -> vec2<u32> {
    let bits = magnitude_bits(x);
    let exponent = max(bits >> 23u, 1u);
    return vec2(bits - ((exponent - 1u) << 23u), exponent);
}
