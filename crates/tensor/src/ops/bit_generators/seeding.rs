//! O'Neill's hash from a seed of any length to a generator's words, as in NumPy's `SeedSequence`.

/// A hash whose multiplier changes with each use.
fn hasher(mut multiplier: u32, growth: u32) -> impl FnMut(u32) -> u32 {
    move |value| {
        let value = value ^ multiplier;
        multiplier = multiplier.wrapping_mul(growth);
        folded(value.wrapping_mul(multiplier))
    }
}

fn folded(value: u32) -> u32 {
    value ^ value >> 16
}

fn mix(a: u32, b: u32) -> u32 {
    folded(a.wrapping_mul(0xCA01_F9DD).wrapping_sub(b.wrapping_mul(0x4973_F715)))
}

pub fn seed_words(entropy: &[u32]) -> [u64; 4] {
    let mut hash = hasher(0x43B0_D7E5, 0x931E_8875);
    let mut pool: [u32; 4] = std::array::from_fn(|at| hash(entropy.get(at).copied().unwrap_or(0)));
    for source in 0..entropy.len().max(4) {
        for target in (0..4).filter(|&target| target != source) {
            let value = if source < 4 { pool[source] } else { entropy[source] };
            pool[target] = mix(pool[target], hash(value));
        }
    }
    let mut hash = hasher(0x8B51_F9DD, 0x58F3_8DED);
    let halves: [u32; 8] = std::array::from_fn(|at| hash(pool[at % 4]));
    std::array::from_fn(|at| u64::from(halves[2 * at + 1]) << 32 | u64::from(halves[2 * at]))
}
