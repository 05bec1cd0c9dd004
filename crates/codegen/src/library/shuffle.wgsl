// The value of the thread whose lane differs in the bits `apart`. Without subgroups it is not run.

fn shuffle_xor(bits: u32, apart: u32) -> u32 { return bits; }
fn shuffle_xor_f32(x: f32, apart: u32) -> f32 { return bitcast<f32>(shuffle_xor(bitcast<u32>(x), apart)); }

fn shuffle_xor_f64(x: f64, apart: u32) -> f64 {
    let words = split_words(bitcast<u64>(x));
    return as_f64(vec2(shuffle_xor(words.x, apart), shuffle_xor(words.y, apart)));
}
