// Counter-based random numbers.

fn philox_round(state: vec4<u32>, key: vec2<u32>) -> vec4<u32> {
    let first = mul_wide(0xd2511f53u, state.x);
    let second = mul_wide(0xcd9e8d57u, state.z);
    return vec4(second.y ^ state.y ^ key.x, second.x, first.y ^ state.w ^ key.y, first.x);
}

// The four words of Philox4x32-10 among which word `place` of the stream lies.
fn philox(seed: vec2<u32>, counter: vec2<u32>, place: vec2<u32>) -> vec4<u32> {
    var state = vec4(add_i64(counter, shr_bits(place, 2u)), 0u, 0u);
    var key = seed;
    for (var n = 0; n < 10; n++) {
        state = philox_round(state, key);
        key += vec2(0x9e3779b9u, 0xbb67ae85u);
    }
    return state;
}

fn random_word(seed: vec2<u32>, counter: vec2<u32>, place: vec2<u32>) -> u32 {
    let words = philox(seed, counter, place);
    let pair = select(words.xy, words.zw, (place.x & 2u) != 0u);
    return select(pair.x, pair.y, (place.x & 1u) != 0u);
}
