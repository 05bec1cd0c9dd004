// Trigonometry in float32, with a small relative error at every argument. WGSL's own functions
// promise only a large absolute error, and only near zero.

// Word n of the binary expansion of 2 / pi, after one word of zeros.
fn two_over_pi_word(n: u32) -> u32 {
    let odd = (n & 1u) != 0u;
    let upper = (n & 2u) != 0u;
    let early = select(select(0u, 0xa2f9836eu, odd), select(0x4e441529u, 0xfc2757d1u, odd), upper);
    let late = select(select(0xf534ddc0u, 0xdb629599u, odd), select(0x3c439041u, 0xfe5163abu, odd), upper);
    return select(early, late, n >= 4u);
}

fn two_over_pi_bits(start: u32) -> u32 {
    return shl_bits(vec2(two_over_pi_word(start / 32u + 1u), two_over_pi_word(start / 32u)), start % 32u).y;
}

// (r, n) with |x| = r + n * pi / 2, modulo a whole turn.
fn reduce_by_quarter_turns(x: f32) -> vec2<f32> {
    if magnitude_bits(x) < 0x45800000u {
        let n = round(abs(x) * 0.636619772);
        let r = opaque(opaque(abs(x) - n * 1.5703125) - n * 4.837512969970703e-4);
        return vec2(opaque(r - n * 7.549533620476723e-8) - n * 2.563344151594519e-12, n);
    }
    // Payne and Hanek: only those bits of 2 / pi matter that do not give whole turns.
    let parts = mantissa_and_exponent(x);
    let start = parts.y - 120u;
    let ends = vec2(mul_wide(parts.x, two_over_pi_bits(start + 64u)).y, parts.x * two_over_pi_bits(start));
    let turns = add_i64(ends, mul_wide(parts.x, two_over_pi_bits(start + 32u)));
    let r = f32_from_i64(shl_bits(turns, 2u)) * 8.515303950216386e-20;
    return vec2(r, f32((turns.y + 0x20000000u) >> 30u));
}

// sin(r + n * pi / 2), for |r| <= pi / 4.
fn sine_in_quadrant(r: f32, n: u32) -> f32 {
    let z = r * r;
    let sine = r + r * z * (-1.6666654e-1 + z * (8.332116e-3 - z * 1.9509072e-4));
    let cosine = 1.0 + z * (-0.5 + z * (4.1666646e-2 + z * (-1.3887276e-3 + z * 2.4428144e-5)));
    return from_bits(bitcast<u32>(select(sine, cosine, (n & 1u) != 0u)) ^ ((n & 2u) << 30u));
}

// An odd function of x, from its value at |x|; NaN unless x is finite.
fn oddly_extended(x: f32, value: f32) -> f32 {
    return select(nan(), from_bits(bitcast<u32>(value) ^ (bitcast<u32>(x) & 0x80000000u)), is_finite(x));
}

fn sin_f32(x: f32) -> f32 {
    let parts = reduce_by_quarter_turns(x);
    return oddly_extended(x, sine_in_quadrant(parts.x, u32(parts.y)));
}

fn cos_f32(x: f32) -> f32 {
    let parts = reduce_by_quarter_turns(x);
    return select(nan(), sine_in_quadrant(parts.x, u32(parts.y) + 1u), is_finite(x));
}

fn tan_f32(x: f32) -> f32 {
    let parts = reduce_by_quarter_turns(x);
    return oddly_extended(x, sine_in_quadrant(parts.x, u32(parts.y)) / sine_in_quadrant(parts.x, u32(parts.y) + 1u));
}

fn atan2_f32(y: f32, x: f32) -> f32 {
    let small = from_bits(min(magnitude_bits(x), magnitude_bits(y)));
    let large = from_bits(max(magnitude_bits(x), magnitude_bits(y)));
    let t = select(select(div_f32(small, large), 1.0, is_inf(small)), 0.0, !nonzero_f32(small));
    let z = t * t;
    var angle = t + t * z * (-3.3333296e-1 + z * (1.999849e-1 + z * (-1.4263646e-1 + z * (1.09491825e-1
        + z * (-8.394931e-2 + z * (5.781536e-2 + z * (-3.1039158e-2 + z * (1.0841544e-2 - z * 1.7775588e-3))))))));
    if magnitude_bits(y) > magnitude_bits(x) { angle = 1.570796327 - angle; }
    if sign_bit(x) { angle = 3.141592654 - angle; }
    return select(nan(), copysign_f32(angle, y), is_ordered(x, y));
}

fn other_leg(x: f32) -> f32 { return sqrt_f32(opaque(1.0 - x) * opaque(1.0 + x)); }
fn atan_f32(x: f32) -> f32 { return atan2_f32(x, 1.0); }
fn asin_f32(x: f32) -> f32 { return atan2_f32(x, other_leg(x)); }
fn acos_f32(x: f32) -> f32 { return atan2_f32(other_leg(x), x); }
