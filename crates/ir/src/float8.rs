//! The 8-bit floats, and their conversions to and from float32.

/// A format of one sign bit, and seven bits of exponent and fraction. Codes above `overflow` are NaN.
#[derive(Clone, Copy)]
pub struct Float8 {
    fraction_bits: u32,
    /// The code of a magnitude that is too large.
    overflow: u32,
    /// The least code that is not a finite number.
    first_special: u32,
}

impl Float8 {
    /// It has no infinity, and saturates at 448, as in PyTorch since 2.12.
    pub const E4M3: Self = Self { fraction_bits: 3, overflow: 0x7E, first_special: 0x7F };
    /// The upper half of a float16.
    pub const E5M2: Self = Self { fraction_bits: 2, overflow: 0x7C, first_special: 0x7C };

    /// The difference of float32's exponent bias and this format's, in place.
    #[inline(always)]
    const fn rebias(self) -> u32 {
        (128 - (64 >> self.fraction_bits)) << 23
    }

    /// The least normal number, times `2^shift`.
    #[inline(always)]
    const fn least_normal(self, shift: i32) -> f32 {
        f32::from_bits(self.rebias().wrapping_add_signed((1 + shift) << 23))
    }

    #[inline(always)]
    pub fn decode(self, code: u8) -> f32 {
        let (sign, size) = (u32::from(code) & 0x80, u32::from(code) & 0x7F);
        let normal = (size << (23 - self.fraction_bits)) + self.rebias();
        let subnormal = size as i32 as f32 * self.least_normal(-(self.fraction_bits as i32));
        let number = if size < 1 << self.fraction_bits { subnormal.to_bits() } else { normal };
        let special = if size >= self.first_special { 0x7F80_0000 } else { 0 };
        let quiet = if size > self.overflow { 0x0040_0000 } else { 0 };
        f32::from_bits(sign << 24 | number | special | quiet)
    }

    /// Halves go to the even neighbour.
    #[inline(always)]
    pub fn encode(self, x: f32) -> u8 {
        let (size, dropped) = (x.abs().to_bits(), 23 - self.fraction_bits);
        let nudge = (1 << (dropped - 1)) - 1 + (size >> dropped & 1);
        let normal = size.wrapping_sub(self.rebias()).wrapping_add(nudge) >> dropped;
        // Beside this number, the last place of float32 is worth the format's least subnormal.
        let rounder = self.least_normal(dropped as i32);
        let subnormal = (x.abs() + rounder).to_bits().wrapping_sub(rounder.to_bits());
        let is_subnormal = x.abs() < self.least_normal(0);
        let number = if is_subnormal { subnormal } else { normal.min(self.overflow) };
        (x.to_bits() >> 24 & 0x80 | if x.is_nan() { 0x7F } else { number }) as u8
    }
}
