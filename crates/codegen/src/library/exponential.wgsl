// Exponentials, logarithms and what is built on them, in float32, to a few units in the last place.
// The polynomials are least-squares fits at Chebyshev nodes.

// exp(r) - 1, for |r| <= ln(2) / 2.
fn expm1_near_zero(r: f32) -> f32 {
    return r + r * r * (0.5 + r * (1.6666536e-1 + r * (4.166634e-2 + r * (8.367427e-3 + r * 1.394215e-3))));
}

// (r, n) with x = r + n * ln(2).
fn reduce_by_ln2(x: f32) -> vec2<f32> {
    let bounded = clamp(x, -110.0, 90.0);
    let n = round(bounded * 1.442695041);
    return vec2(opaque(bounded - n * 0.693115234375) - n * 3.1946184945e-5, n);
}

fn exp_f32(x: f32) -> f32 {
    let parts = reduce_by_ln2(x);
    return select(times_power_of_two(1.0 + expm1_near_zero(parts.x), i32(parts.y)), x, is_nan(x));
}

// 2^(high + low), for a sum that need not be representable.
fn exp2_of_sum(high: f32, low: f32) -> f32 {
    let n = round(clamp(high + low, -160.0, 130.0));
    let r = clamp(opaque(high - n) + low, -0.51, 0.51);
    return times_power_of_two(1.0 + expm1_near_zero(r * 0.693147181), i32(n));
}

fn exp2_f32(x: f32) -> f32 { return select(exp2_of_sum(x, 0.0), x, is_nan(x)); }

fn expm1_f32(x: f32) -> f32 {
    let parts = reduce_by_ln2(max(x, -20.0));
    let n = i32(parts.y);
    let offset = opaque(1.0 - times_power_of_two(1.0, -n));
    let result = times_power_of_two(expm1_near_zero(parts.x) + offset, n);
    return select(result, x, is_nan(x) | (magnitude_bits(x) < 0x30000000u));
}

// (m, e) with |x| = m * 2^e, and m within a factor of sqrt(2) of 1. Subnormals too.
fn reduce_to_near_one(x: f32) -> vec2<f32> {
    let parts = mantissa_and_exponent(x);
    let bits = bitcast<u32>(f32(parts.x)) + (0x3f800000u - 0x3f3504f3u);
    return vec2(from_bits((bits & 0x7fffffu) + 0x3f3504f3u), f32(i32(bits >> 23u) + i32(parts.y) - 277));
}

// (atanh(s) - s) / s, for z = s^2 <= 0.03.
fn atanh_tail(z: f32) -> f32 {
    return z * (0.333333333 + z * (0.2 + z * (0.142857143 + z * (0.111111111 + z * 0.0955))));
}

fn log_near_one(m: f32) -> f32 {
    let f = opaque(m - 1.0);
    let s = f / (2.0 + f);
    return f - s * (f - 2.0 * atanh_tail(s * s));
}

fn with_limits_of_log(x: f32, result: f32) -> f32 {
    return select(select(select(result, x, is_inf(x)), neg_inf(), !nonzero_f32(x)), nan(), is_negative_or_nan(x));
}

fn log_f32(x: f32) -> f32 {
    let parts = reduce_to_near_one(x);
    return with_limits_of_log(x, opaque(log_near_one(parts.x) + parts.y * 3.1946184945e-5) + parts.y * 0.693115234375);
}

fn log2_f32(x: f32) -> f32 {
    let parts = reduce_to_near_one(x);
    return with_limits_of_log(x, log_near_one(parts.x) * 1.442695041 + parts.y);
}

fn log1p_f32(x: f32) -> f32 {
    let sum = opaque(1.0 + x);
    let lost = (x - opaque(sum - 1.0)) / sum;
    let needs_lost = !sign_bit(sum) & nonzero_f32(sum) & (magnitude_bits(sum) < 0x4c000000u);
    return select(log_f32(sum) + select(0.0, lost, needs_lost), x, magnitude_bits(x) < 0x30000000u);
}

// log2(|x|) as a sum of two floats, of which the first has 12 bits.
fn log2_in_two_parts(x: f32) -> vec2<f32> {
    let parts = reduce_to_near_one(x);
    let above = opaque(parts.x - 1.0);
    let below = parts.x + 1.0;
    let s = above / below;
    let s_high = leading_bits(s);
    let below_high = leading_bits(below);
    let below_low = opaque(parts.x - opaque(below_high - 1.0));
    let s_low = (opaque(above - s_high * below_high) - s_high * below_low) / below;
    let exact = opaque(2.884765625 * s_high);
    let rest = opaque(6.244567779e-4 * s_high + 2.885390082 * (s_low + s * atanh_tail(s * s)));
    let high = leading_bits(parts.y + exact + rest);
    return vec2(high, rest - opaque(opaque(high - parts.y) - exact));
}

fn pow_f32(x: f32, y: f32) -> f32 {
    let whole = is_finite(y) & (trunc(y) == y);
    let odd = whole & (trunc(y * 0.5) != y * 0.5);
    let power = clamp(y, -4e9, 4e9);
    let power_high = leading_bits(power);
    let logarithm = log2_in_two_parts(x);
    let low = opaque(power - power_high) * logarithm.x + power * logarithm.y;
    var result = exp2_of_sum(opaque(power_high * logarithm.x), opaque(low));
    if whole & !sign_bit(y) & (trunc(x) == x) & (magnitude_bits(result) < 0x4a000000u) { result = round(result); }
    if is_inf(x) | !nonzero_f32(x) { result = select(0.0, inf(), is_inf(x) != sign_bit(y)); }
    if odd { result = copysign_f32(result, x); }
    if !is_ordered(x, y) | (is_negative_or_nan(x) & is_finite(x) & is_finite(y) & !whole) { result = nan(); }
    return select(result, 1.0, !nonzero_f32(y) | (bitcast<u32>(x) == 0x3f800000u));
}

fn tanh_f32(x: f32) -> f32 {
    let z = x * x;
    let tail = -3.333328e-1 + z * (1.3331431e-1 + z * (-5.3739157e-2 + z * (2.0637862e-2 - z * 5.7040425e-3)));
    let far = 1.0 - 2.0 / (exp_f32(min(2.0 * abs(x), 20.0)) + 1.0);
    return select(copysign_f32(select(far, x + x * z * tail, abs(x) < 0.625), x), x, is_nan(x));
}

fn sigmoid_f32(x: f32) -> f32 {
    let small = exp_f32(-abs(x));
    return select(select(1.0, small, sign_bit(x)) / (1.0 + small), x, is_nan(x));
}

fn erf_f32(x: f32) -> f32 {
    let z = x * x;
    let near = 1.1283791 + z * (-3.7612626e-1 + z * (1.1283597e-1 + z * (-2.6854329e-2
        + z * (5.189312e-3 + z * (-8.018855e-4 + z * 7.8824974e-5)))));
    let t = min(abs(x), 4.0) - 1.0;
    let log_erfc = -1.8496056 + t * (-2.6389627 + t * (-8.4316945e-1 + t * (-4.1295804e-2
        + t * (9.555311e-3 + t * (-1.5962052e-3 + t * 1.3195934e-4)))));
    return select(copysign_f32(select(1.0 - exp(log_erfc), x * near, t < 0.0), x), x, is_nan(x));
}

fn erfc_f32(x: f32) -> f32 {
    let a = min(abs(x), 10.1);
    let t = (a - 2.0) / (a + 2.0);
    let scaled = 1.2769784 + t * (-9.276399e-2 + t * (-1.6603108e-1 + t * (1.6405559e-1 + t * (-5.4207686e-2
        + t * (-8.061873e-3 + t * (8.642424e-3 + t * (1.320734e-3 + t * (-1.2407702e-3 - t * 4.0918178e-4))))))));
    // The square is taken in two parts, since exp would magnify its rounding error.
    let high = leading_bits(a);
    let correction = 1.0 + expm1_near_zero(opaque(high - a) * (high + a));
    let tail = scaled / (1.0 + 2.0 * a) * correction * exp_f32(-high * high);
    return select(select(select(tail, 2.0 - tail, sign_bit(x)), 1.0, !nonzero_f32(x)), x, is_nan(x));
}
