// float64 arithmetic, for devices that have the type. Their exp and log cannot be trusted.

fn as_f64(x: vec2<u32>) -> f64 { return bitcast<f64>(join_words(x)); }
fn bits_of_f64(x: f64) -> vec2<u32> { return split_words(bitcast<u64>(x)) ^ vec2(p.opaque_zero, 0u); }
fn opaque_f64(x: f64) -> f64 { return as_f64(bits_of_f64(x)); }
fn one_f64() -> vec2<u32> { return vec2(0u, 0x3ff00000u); }
fn is_negative_f64(x: vec2<u32>) -> bool { return top_bit(x) & nonzero_f64(x); }

fn add_f64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return bits_of_f64(as_f64(a) + as_f64(b)); }
fn sub_f64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return bits_of_f64(as_f64(a) - opaque_f64(as_f64(b))); }
fn mul_f64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return bits_of_f64(as_f64(a) * as_f64(b)); }
fn div_f64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return bits_of_f64(as_f64(a) / opaque_f64(as_f64(b))); }
fn sqrt_f64(x: vec2<u32>) -> vec2<u32> { return select(bits_of_f64(sqrt(as_f64(x))), nan_f64(), is_negative_f64(x)); }
fn rsqrt_f64(x: vec2<u32>) -> vec2<u32> { return div_f64(one_f64(), sqrt_f64(x)); }
fn floor_f64(x: vec2<u32>) -> vec2<u32> { return copysign_f64(bits_of_f64(floor(as_f64(x))), x); }
fn ceil_f64(x: vec2<u32>) -> vec2<u32> { return copysign_f64(bits_of_f64(ceil(as_f64(x))), x); }
fn trunc_f64(x: vec2<u32>) -> vec2<u32> { return copysign_f64(floor_f64(abs_f64(x)), x); }

// Adding 2^52 leaves no room for a fraction.
fn round_f64(x: vec2<u32>) -> vec2<u32> {
    let large = vec2(0u, 0x43300000u);
    return select(copysign_f64(sub_f64(add_f64(abs_f64(x), large), large), x), x, exponent_f64(x) >= 1075u);
}

fn times_power_of_two_f64(x: f64, n: i32) -> vec2<u32> {
    let part = n >> 1u;
    return mul_f64(mul_f64(bits_of_f64(x), vec2(0u, u32(part + 1023) << 20u)), vec2(0u, u32(n - part + 1023) << 20u));
}

// exp(r) - 1 by its Taylor series, for |r| <= ln(2) / 2.
fn expm1_near_zero_f64(r: f64) -> f64 {
    let late = 1.0lf / 40320.0lf + r * (1.0lf / 362880.0lf + r * (1.0lf / 3628800.0lf
        + r * (1.0lf / 39916800.0lf + r * (1.0lf / 479001600.0lf + r * (1.0lf / 6227020800.0lf)))));
    return r + r * r * (0.5lf + r * (1.0lf / 6.0lf + r * (1.0lf / 24.0lf + r * (1.0lf / 120.0lf
        + r * (1.0lf / 720.0lf + r * (1.0lf / 5040.0lf + r * late))))));
}

// (r, n) with x = r + n * ln(2), for x no lower than `lowest`.
fn reduce_by_ln2_f64(x: vec2<u32>, lowest: f64) -> vec2<f64> {
    let bounded = min(max(as_f64(x), lowest), 711.0lf);
    let n = floor(bounded * 1.4426950408889634lf + 0.5lf);
    return vec2(opaque_f64(bounded - n * 0.6931471803691238lf) - n * 1.9082149292705877e-10lf, n);
}

fn exp_f64(x: vec2<u32>) -> vec2<u32> {
    let parts = reduce_by_ln2_f64(x, -750.0lf);
    return select(times_power_of_two_f64(1.0lf + expm1_near_zero_f64(parts.x), i32(parts.y)), x, is_nan_f64(x));
}

fn exp2_f64(x: vec2<u32>) -> vec2<u32> {
    let bounded = min(max(as_f64(x), -1080.0lf), 1026.0lf);
    let n = floor(bounded + 0.5lf);
    let mantissa = 1.0lf + expm1_near_zero_f64(opaque_f64(bounded - n) * 0.6931471805599453lf);
    return select(times_power_of_two_f64(mantissa, i32(n)), x, is_nan_f64(x));
}

fn expm1_f64(x: vec2<u32>) -> vec2<u32> {
    let parts = reduce_by_ln2_f64(x, -40.0lf);
    let offset = as_f64(sub_f64(one_f64(), times_power_of_two_f64(1.0lf, -i32(parts.y))));
    let result = times_power_of_two_f64(expm1_near_zero_f64(parts.x) + offset, i32(parts.y));
    return select(result, x, is_nan_f64(x) | (exponent_f64(x) < 960u));
}

fn tanh_f64(x: vec2<u32>) -> vec2<u32> {
    let less_one = as_f64(expm1_f64(bits_of_f64(-2.0lf * abs(as_f64(x)))));
    return copysign_f64(bits_of_f64(less_one / (less_one + 2.0lf)), x);
}

fn sigmoid_f64(x: vec2<u32>) -> vec2<u32> { return div_f64(one_f64(), add_f64(one_f64(), exp_f64(neg_f64(x)))); }

// (log(m), e) with |x| = m * 2^e, and m within a factor of sqrt(2) of 1.
fn log_and_exponent_f64(x: vec2<u32>) -> vec2<f64> {
    let normal = f64_from_u64(mantissa_f64(x));
    let high = normal.y + (0x3ff00000u - 0x3fe6a09eu);
    let f = opaque_f64(as_f64(vec2(normal.x, (high & 0xfffffu) + 0x3fe6a09eu)) - 1.0lf);
    let s = f / (2.0lf + f);
    let z = s * s;
    let late = 1.0lf / 13.0lf + z * (1.0lf / 15.0lf + z * (1.0lf / 17.0lf + z * (1.0lf / 19.0lf + z * (1.0lf / 21.0lf))));
    let tail = z * (1.0lf / 3.0lf + z * (0.2lf + z * (1.0lf / 7.0lf + z * (1.0lf / 9.0lf + z * (1.0lf / 11.0lf + z * late)))));
    return vec2(f - s * (f - 2.0lf * tail), f64(i32((high >> 20u) + max(exponent_f64(x), 1u)) - 2098));
}

fn with_limits_of_log_f64(x: vec2<u32>, result: f64) -> vec2<u32> {
    let positive = select(bits_of_f64(result), x, exponent_f64(x) == 2047u);
    return select(select(vec2(0u, 0xfff00000u), positive, nonzero_f64(x)), nan_f64(), is_negative_f64(x));
}

fn log_f64(x: vec2<u32>) -> vec2<u32> {
    let parts = log_and_exponent_f64(x);
    return with_limits_of_log_f64(x, opaque_f64(parts.x + parts.y * 1.9082149292705877e-10lf) + parts.y * 0.6931471803691238lf);
}

fn log2_f64(x: vec2<u32>) -> vec2<u32> {
    let parts = log_and_exponent_f64(x);
    return with_limits_of_log_f64(x, parts.x * 1.4426950408889634lf + parts.y);
}

fn log1p_f64(x: vec2<u32>) -> vec2<u32> {
    let sum = add_f64(one_f64(), x);
    let lost = div_f64(sub_f64(x, sub_f64(sum, one_f64())), sum);
    let needs_lost = nonzero_f64(sum) & (exponent_f64(sum) < 1077u);
    return select(add_f64(log_f64(sum), select(vec2(0u), lost, needs_lost)), x, exponent_f64(x) < 960u);
}
