//! Philox4x64-10 and Threefry4x64-20, from Salmon et al., "Parallel random numbers: as easy as 1,
//! 2, 3". Each turns a counter and a key into four words.

use super::word::Word;
use crate::prelude::*;

pub fn philox<W: Word>(mut x: [W; 4], [mut first, mut second, ..]: [u64; 4]) -> [W; 4] {
    for _ in 0..10 {
        let (high0, low0) = x[0].wide_times(&x[0].like(0xD2E7_470E_E14C_6C93));
        let (high1, low1) = x[2].wide_times(&x[2].like(0xCA5A_8263_9512_1157));
        let (left, right) = (high1.xor(&x[1]), high0.xor(&x[3]));
        x = [left.by(BinaryOp::Xor, first), low1, right.by(BinaryOp::Xor, second), low0];
        first = first.wrapping_add(0x9E37_79B9_7F4A_7C15);
        second = second.wrapping_add(0xBB67_AE85_84CA_A73B);
    }
    x
}

pub fn threefry<W: Word>(mut x: [W; 4], [a, b, c, d]: [u64; 4]) -> [W; 4] {
    const TURNS: [[u32; 2]; 8] =
        [[14, 16], [52, 57], [23, 40], [5, 37], [25, 33], [46, 12], [58, 22], [32, 32]];
    let keys = [a, b, c, d, a ^ b ^ c ^ d ^ 0x1BD1_1BDA_A9FC_1A22];
    let keyed = |x: &[W; 4], count: usize| {
        let key =
            |at: usize| keys[(count + at) % 5].wrapping_add(if at == 3 { count as u64 } else { 0 });
        std::array::from_fn(|at| x[at].by(BinaryOp::Add, key(at)))
    };
    for group in 0..5 {
        x = keyed(&x, group);
        for [first, second] in &TURNS[group % 2 * 4..][..4] {
            let (left, right) = (x[0].plus(&x[1]), x[2].plus(&x[3]));
            let mixed =
                (x[1].rotated_left(*first).xor(&left), x[3].rotated_left(*second).xor(&right));
            x = [left, mixed.1, right, mixed.0];
        }
    }
    keyed(&x, 5)
}

/// The sum of two numbers of 256 bits, lowest word first.
pub fn sum(a: [u64; 4], b: [u64; 4]) -> [u64; 4] {
    let mut carried = 0;
    std::array::from_fn(|at| {
        carried = (carried >> 64) + u128::from(a[at]) + u128::from(b[at]);
        carried as u64
    })
}
