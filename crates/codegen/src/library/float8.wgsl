// The 8-bit floats, as `Float8` of the IR defines them.

fn float8_bits(x: f32, fraction_bits: u32, overflow: u32) -> u32 {
    let parts = mantissa_and_exponent(x);
    let least = 129u - (64u >> fraction_bits);
    let exponent = max(parts.y, least);
    let rounded = ((exponent - least) << fraction_bits) + shift_to_even(parts.x, min(23u - fraction_bits + exponent - parts.y, 31u));
    return select(min(rounded, overflow), 0x7fu, is_nan(x)) | ((bitcast<u32>(x) >> 24u) & 0x80u);
}

fn from_e4m3_bits(bits: u32) -> f32 {
    let magnitude = bits & 0x7fu;
    let normal = select((magnitude << 20u) + 0x3c000000u, 0x7ff00000u, magnitude == 0x7fu);
    return from_bits(select(normal, bitcast<u32>(f32(magnitude) * 0.001953125), magnitude < 8u) | ((bits & 0x80u) << 24u));
}

fn from_e5m2_bits(bits: u32) -> f32 {
    // CUDA's conversion drops the sign of a NaN.
    return from_bits(bitcast<u32>(from_f16_bits((bits & 0x7fu) << 8u)) | ((bits & 0x80u) << 24u));
}
