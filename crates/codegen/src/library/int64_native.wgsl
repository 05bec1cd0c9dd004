// What a device with 64-bit integers does better than the two-word code.

fn join_words(a: vec2<u32>) -> u64 { return (u64(a.y) << 32u) | u64(a.x); }
fn split_words(a: u64) -> vec2<u32> { return vec2(u32(a), u32(a >> 32u)); }
fn mul_wide(a: u32, b: u32) -> vec2<u32> { return split_words(u64(a) * u64(b)); }
fn long_division(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return split_words(join_words(a) / join_words(b)); }
