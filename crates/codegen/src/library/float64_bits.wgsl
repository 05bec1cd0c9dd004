// What can be done to a float64, held as its bits (low word, high word), on any device.

fn exponent_f64(x: vec2<u32>) -> u32 { return (x.y >> 20u) & 0x7ffu; }
fn mantissa_f64(x: vec2<u32>) -> vec2<u32> { return vec2(x.x, (x.y & 0xfffffu) | select(0x100000u, 0u, exponent_f64(x) == 0u)); }
fn nan_f64() -> vec2<u32> { return vec2(0u, 0x7ff80000u); }
fn is_nan_f64(x: vec2<u32>) -> bool { return lt_u64(vec2(0u, 0x7ff00000u), abs_f64(x)); }
fn is_ordered_f64(a: vec2<u32>, b: vec2<u32>) -> bool { return !(is_nan_f64(a) | is_nan_f64(b)); }
fn nonzero_f64(x: vec2<u32>) -> bool { return nonzero_i64(abs_f64(x)); }

fn neg_f64(x: vec2<u32>) -> vec2<u32> { return vec2(x.x, x.y ^ 0x80000000u); }
fn abs_f64(x: vec2<u32>) -> vec2<u32> { return vec2(x.x, x.y & 0x7fffffffu); }
fn copysign_f64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return abs_f64(a) | vec2(0u, b.y & 0x80000000u); }

// An int64 that orders as the number does.
fn rank_f64(x: vec2<u32>) -> vec2<u32> { return select(x, neg_i64(abs_f64(x)), top_bit(x)); }
fn eq_f64(a: vec2<u32>, b: vec2<u32>) -> bool { return eq_i64(rank_f64(a), rank_f64(b)) & is_ordered_f64(a, b); }
fn lt_f64(a: vec2<u32>, b: vec2<u32>) -> bool { return lt_i64(rank_f64(a), rank_f64(b)) & is_ordered_f64(a, b); }
fn le_f64(a: vec2<u32>, b: vec2<u32>) -> bool { return le_i64(rank_f64(a), rank_f64(b)) & is_ordered_f64(a, b); }
fn max_f64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return select(a, b, is_nan_f64(b) | lt_f64(a, b)); }
fn min_f64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return select(a, b, is_nan_f64(b) | lt_f64(b, a)); }
