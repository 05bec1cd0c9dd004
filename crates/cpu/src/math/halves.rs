//! Conversions between float32 and the bits of float16 and bfloat16, rounding to even.

/// The difference of the two formats' exponent biases, in place.
const REBIAS: u32 = (127 - 15) << 23;
const LEAST_NORMAL_F16: f32 = 1.0 / 16384.0;

#[inline(always)]
pub fn from_f16(half: u16) -> f32 {
    let (sign, size) = (u32::from(half) & 0x8000, u32::from(half) & 0x7FFF);
    let normal = (size << 13) + if size >= 0x7C00 { 2 * REBIAS } else { REBIAS };
    let denormal = size as i32 as f32 * (LEAST_NORMAL_F16 / 1024.0);
    f32::from_bits(sign << 16 | if size < 0x400 { denormal.to_bits() } else { normal })
}

#[inline(always)]
pub fn to_f16(x: f32) -> u16 {
    let size = x.abs().to_bits();
    let normal =
        (size.wrapping_sub(REBIAS).wrapping_add(0xFFF + (size >> 13 & 1)) >> 13).min(0x7C00);
    // Beside a half, the last place of float32 is worth the least denormal of float16.
    let denormal = (x.abs() + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
    let number = if x.abs() < LEAST_NORMAL_F16 { denormal } else { normal };
    (x.to_bits() >> 16 & 0x8000 | if x.is_nan() { 0x7E00 } else { number }) as u16
}

#[inline(always)]
pub fn from_bf16(half: u16) -> f32 {
    f32::from_bits(u32::from(half) << 16)
}

#[inline(always)]
pub fn to_bf16(x: f32) -> u16 {
    let rounded = x.to_bits().wrapping_add(0x7FFF + (x.to_bits() >> 16 & 1)) >> 16;
    (if x.is_nan() { 0x7FC0 } else { rounded }) as u16
}
