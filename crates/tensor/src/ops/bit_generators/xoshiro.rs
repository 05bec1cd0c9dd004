//! Blackman and Vigna's xoshiro256**.

type Bits = [u64; 4];

/// The characteristic polynomial of a step, lowest term first, without its `x^256`.
const POLYNOMIAL: Bits =
    [0x9D11_6F2B_B0F0_F001, 0x0280_002B_CEFD_1A5E, 0x04B4_EDCF_2625_9F85, 0x0003_C03C_3F3E_CB19];

#[inline]
pub fn output(state: Bits) -> u64 {
    state[1].wrapping_mul(5).rotate_left(7).wrapping_mul(9)
}

#[inline]
pub fn step([a, b, c, d]: Bits) -> Bits {
    [a ^ b ^ d, a ^ b ^ c, a ^ c ^ b << 17, (b ^ d).rotate_left(45)]
}

fn xor_if(holds: bool, a: Bits, b: Bits) -> Bits {
    std::array::from_fn(|at| if holds { a[at] ^ b[at] } else { a[at] })
}

fn highest_first(bits: Bits) -> impl Iterator<Item = bool> {
    (0..256).rev().map(move |at| bits[at / 64] >> (at % 64) & 1 == 1)
}

fn times_x(p: Bits) -> Bits {
    let shifted = std::array::from_fn(|at| p[at] << 1 | if at > 0 { p[at - 1] >> 63 } else { 0 });
    xor_if(p[3] >> 63 == 1, shifted, POLYNOMIAL)
}

/// A polynomial in the linear `map`, applied to `start`.
fn applied(polynomial: Bits, map: fn(Bits) -> Bits, start: Bits) -> Bits {
    highest_first(polynomial).fold([0; 4], |sum, is_set| xor_if(is_set, map(sum), start))
}

/// The state after `count` steps.
pub fn advanced(state: Bits, count: Bits) -> Bits {
    let power = highest_first(count).fold([1, 0, 0, 0], |power, is_set| {
        let square = applied(power, times_x, power);
        if is_set { times_x(square) } else { square }
    });
    applied(power, step, state)
}
