// What a float32 is, told from its bits: a shader compiler may assume that floats are finite.

// Through an argument, since a constant expression may not be NaN or infinite.
fn from_bits(bits: u32) -> f32 { return bitcast<f32>(bits); }

fn nan() -> f32 { return from_bits(0x7fc00000u); }

fn inf() -> f32 { return from_bits(0x7f800000u); }

fn neg_inf() -> f32 { return from_bits(0xff800000u); }

fn magnitude_bits(x: f32) -> u32 { return bitcast<u32>(x) & 0x7fffffffu; }

fn is_nan(x: f32) -> bool { return magnitude_bits(x) > 0x7f800000u; }

fn is_finite(x: f32) -> bool { return magnitude_bits(x) < 0x7f800000u; }

fn sign_bit(x: f32) -> bool { return bitcast<i32>(x) < 0; }

fn max_f32(a: f32, b: f32) -> f32 { return select(max(a, b), nan(), is_nan(a) | is_nan(b)); }

fn min_f32(a: f32, b: f32) -> f32 { return select(min(a, b), nan(), is_nan(a) | is_nan(b)); }
