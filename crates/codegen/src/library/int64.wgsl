// Arithmetic on 64-bit integers, held as (low word, high word), which is also how GPUs hold them.

fn mul_wide(a: u32, b: u32) -> vec2<u32> {
    let middle = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
    let other = (a & 0xffffu) * (b >> 16u) + (middle & 0xffffu);
    return vec2(a * b, (a >> 16u) * (b >> 16u) + (middle >> 16u) + (other >> 16u));
}

// The shifts take any count.
fn shl_bits(a: vec2<u32>, count: u32) -> vec2<u32> {
    let n = count & 31u;
    let near = vec2(a.x << n, (a.y << n) | ((a.x >> 1u) >> (31u - n)));
    return select(select(vec2(0u), vec2(0u, near.x), count < 64u), near, count < 32u);
}

fn shr_bits(a: vec2<u32>, count: u32) -> vec2<u32> {
    let n = count & 31u;
    let near = vec2((a.x >> n) | ((a.y << 1u) << (31u - n)), a.y >> n);
    return select(select(vec2(0u), vec2(near.y, 0u), count < 64u), near, count < 32u);
}

fn shift_count(a: vec2<u32>) -> u32 { return select(64u, a.x, a.y == 0u); }
fn leading_zeros(a: vec2<u32>) -> u32 { return select(countLeadingZeros(a.y), 32u + countLeadingZeros(a.x), a.y == 0u); }
fn top_bit(a: vec2<u32>) -> bool { return a.y >= 0x80000000u; }

// The quotient by a divisor that is not zero.
fn long_division(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    if (a.y | b.y) == 0u { return vec2(a.x / b.x, 0u); }
    var quotient = vec2(0u);
    var rest = a;
    for (var bit = i32(leading_zeros(b)) - i32(leading_zeros(a)); bit >= 0; bit--) {
        let part = shl_bits(b, u32(bit));
        quotient = shl_bits(quotient, 1u);
        if le_u64(part, rest) { rest = sub_i64(rest, part); quotient.x |= 1u; }
    }
    return quotient;
}

fn nonzero_i64(a: vec2<u32>) -> bool { return (a.x | a.y) != 0u; }
fn neg_i64(a: vec2<u32>) -> vec2<u32> { return sub_i64(vec2(0u), a); }
fn abs_i64(a: vec2<u32>) -> vec2<u32> { return select(a, neg_i64(a), top_bit(a)); }
fn not_i64(a: vec2<u32>) -> vec2<u32> { return ~a; }
fn add_i64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return vec2(a.x + b.x, a.y + b.y + u32(a.x + b.x < a.x)); }
fn sub_i64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return vec2(a.x - b.x, a.y - b.y - u32(a.x < b.x)); }
fn mul_i64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return mul_wide(a.x, b.x) + vec2(0u, a.x * b.y + a.y * b.x); }
fn max_i64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return select(a, b, lt_i64(a, b)); }
fn min_i64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return select(b, a, lt_i64(a, b)); }
fn and_i64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return a & b; }
fn or_i64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return a | b; }
fn xor_i64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return a ^ b; }
fn shl_i64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return shl_bits(a, shift_count(b)); }
fn shr_i64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return select(shr_u64(a, b), ~shr_u64(~a, b), top_bit(a)); }
fn eq_i64(a: vec2<u32>, b: vec2<u32>) -> bool { return all(a == b); }
fn lt_i64(a: vec2<u32>, b: vec2<u32>) -> bool { return select(i32(a.y) < i32(b.y), a.x < b.x, a.y == b.y); }
fn le_i64(a: vec2<u32>, b: vec2<u32>) -> bool { return !lt_i64(b, a); }

fn div_i64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    let quotient = div_u64(abs_i64(a), abs_i64(b));
    return select(quotient, neg_i64(quotient), top_bit(a ^ b));
}

fn rem_i64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return select(vec2(0u), sub_i64(a, mul_i64(div_i64(a, b), b)), nonzero_i64(b)); }
fn pow_i64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return select(pow_u64(a, b), vec2(0u), top_bit(b) & any(abs_i64(a) != vec2(1u, 0u))); }

fn nonzero_u64(a: vec2<u32>) -> bool { return nonzero_i64(a); }
fn neg_u64(a: vec2<u32>) -> vec2<u32> { return neg_i64(a); }
fn abs_u64(a: vec2<u32>) -> vec2<u32> { return a; }
fn not_u64(a: vec2<u32>) -> vec2<u32> { return ~a; }
fn add_u64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return add_i64(a, b); }
fn sub_u64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return sub_i64(a, b); }
fn mul_u64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return mul_i64(a, b); }
fn max_u64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return select(a, b, lt_u64(a, b)); }
fn min_u64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return select(b, a, lt_u64(a, b)); }
fn and_u64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return a & b; }
fn or_u64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return a | b; }
fn xor_u64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return a ^ b; }
fn shl_u64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return shl_i64(a, b); }
fn shr_u64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return shr_bits(a, shift_count(b)); }
fn eq_u64(a: vec2<u32>, b: vec2<u32>) -> bool { return all(a == b); }
fn lt_u64(a: vec2<u32>, b: vec2<u32>) -> bool { return select(a.y < b.y, a.x < b.x, a.y == b.y); }
fn le_u64(a: vec2<u32>, b: vec2<u32>) -> bool { return !lt_u64(b, a); }

fn div_u64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    if !nonzero_i64(b) { report_zero_division(); return vec2(0u); }
    return long_division(a, b);
}

fn rem_u64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return select(vec2(0u), sub_i64(a, mul_i64(div_u64(a, b), b)), nonzero_i64(b)); }

fn pow_u64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    var result = vec2(1u, 0u);
    var square = a;
    for (var rest = b; nonzero_i64(rest); rest = shr_bits(rest, 1u)) {
        if (rest.x & 1u) != 0u { result = mul_i64(result, square); }
        square = mul_i64(square, square);
    }
    return result;
}
