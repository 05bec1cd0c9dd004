// Arithmetic on bool and int32.

fn not_bool(a: bool) -> bool { return !a; }
fn and_bool(a: bool, b: bool) -> bool { return a & b; }
fn or_bool(a: bool, b: bool) -> bool { return a | b; }
fn xor_bool(a: bool, b: bool) -> bool { return a != b; }
fn max_bool(a: bool, b: bool) -> bool { return a | b; }
fn min_bool(a: bool, b: bool) -> bool { return a & b; }
fn eq_bool(a: bool, b: bool) -> bool { return a == b; }
fn lt_bool(a: bool, b: bool) -> bool { return !a & b; }
fn le_bool(a: bool, b: bool) -> bool { return !a | b; }

fn nonzero_i32(a: i32) -> bool { return a != 0; }
fn neg_i32(a: i32) -> i32 { return -a; }
fn abs_i32(a: i32) -> i32 { return abs(a); }
fn not_i32(a: i32) -> i32 { return ~a; }
fn add_i32(a: i32, b: i32) -> i32 { return a + b; }
fn sub_i32(a: i32, b: i32) -> i32 { return a - b; }
fn mul_i32(a: i32, b: i32) -> i32 { return a * b; }
fn max_i32(a: i32, b: i32) -> i32 { return max(a, b); }
fn min_i32(a: i32, b: i32) -> i32 { return min(a, b); }
fn and_i32(a: i32, b: i32) -> i32 { return a & b; }
fn or_i32(a: i32, b: i32) -> i32 { return a | b; }
fn xor_i32(a: i32, b: i32) -> i32 { return a ^ b; }
fn shl_i32(a: i32, b: i32) -> i32 { return select(0, a << (u32(b) & 31u), u32(b) < 32u); }
fn shr_i32(a: i32, b: i32) -> i32 { return a >> min(u32(b), 31u); }
fn eq_i32(a: i32, b: i32) -> bool { return a == b; }
fn lt_i32(a: i32, b: i32) -> bool { return a < b; }
fn le_i32(a: i32, b: i32) -> bool { return a <= b; }

fn div_i32(a: i32, b: i32) -> i32 {
    if b == 0 { report_zero_division(); return 0; }
    let quotient = i32(u32(abs(a)) / u32(abs(b)));
    return select(quotient, -quotient, (a ^ b) < 0);
}

fn rem_i32(a: i32, b: i32) -> i32 { return select(a - div_i32(a, b) * b, 0, b == 0); }

fn pow_i32(a: i32, b: i32) -> i32 {
    var result = 1;
    var square = a;
    for (var rest = u32(b); rest != 0u; rest >>= 1u) {
        if (rest & 1u) != 0u { result *= square; }
        square *= square;
    }
    return select(result, 0, (b < 0) & (abs(a) != 1));
}
