//! Loops that make random bits with Philox4x32-10.

use crate::isa::Isa;

/// The stream that a [`rushlight_ir::Instr::Random`] reads.
#[derive(Clone, Copy)]
pub struct Stream {
    pub seed: u64,
    pub counter: u64,
}

/// A function of `(out, count, places, stream)`, which touches just `count` values.
pub type RandomFn = unsafe fn(*mut u32, usize, *const u64, Stream);

const BATCH: usize = 16;

/// The four words of each count.
#[inline(always)]
fn philox(counts: [u64; BATCH], seed: u64) -> [[u32; BATCH]; 4] {
    // Words stay in 64-bit lanes, where the widening multiplication wants them.
    const LOW: u64 = u32::MAX as u64;
    let mut words = [[0; BATCH]; 4];
    for lane in 0..BATCH {
        let (mut a, mut b, mut c, mut d) = (counts[lane], counts[lane] >> 32, 0, 0);
        for round in 0..10 {
            let low_key = seed.wrapping_add(round * 0x9E37_79B9);
            let high_key = (seed >> 32) + round * 0xBB67_AE85;
            let (first, second) = ((a & LOW) * 0xD251_1F53, (c & LOW) * 0xCD9E_8D57);
            (a, b, c, d) =
                ((second >> 32) ^ b ^ low_key, second, (first >> 32) ^ d ^ high_key, first);
        }
        (words[0][lane], words[1][lane]) = (a as u32, b as u32);
        (words[2][lane], words[3][lane]) = (c as u32, d as u32);
    }
    words
}

/// The loop for consecutive places, of which it reads only the first. It uses every word.
pub fn consecutive(isa: Isa) -> RandomFn {
    versions!(isa, u32, |out: *mut u32, count: usize, places: *const u64, stream: Stream| {
        let mut done = 0;
        while done < count {
            let place = (*places).wrapping_add(done as u64);
            let mut counts = [stream.counter.wrapping_add(place / 4); BATCH];
            for (lane, count) in counts.iter_mut().enumerate() {
                *count = count.wrapping_add(lane as u64);
            }
            let words = philox(counts, stream.seed);
            let mut ordered = [[0; 4]; BATCH];
            for lane in 0..BATCH {
                ordered[lane] = [words[0][lane], words[1][lane], words[2][lane], words[3][lane]];
            }
            let wanted = &ordered.as_flattened()[(place % 4) as usize..];
            let taken = wanted.len().min(count - done);
            out.add(done).copy_from_nonoverlapping(wanted.as_ptr(), taken);
            done += taken;
        }
    })
}

/// The loop for places in any order.
pub fn scattered(isa: Isa) -> RandomFn {
    versions!(isa, u32, |out: *mut u32, count: usize, places: *const u64, stream: Stream| {
        for (batch, places) in std::slice::from_raw_parts(places, count).chunks(BATCH).enumerate() {
            let mut counts = [0; BATCH];
            for (count, place) in counts.iter_mut().zip(places) {
                *count = stream.counter.wrapping_add(place / 4);
            }
            let words = philox(counts, stream.seed);
            for (lane, place) in places.iter().enumerate() {
                *out.add(batch * BATCH + lane) = words[(place % 4) as usize][lane];
            }
        }
    })
}
