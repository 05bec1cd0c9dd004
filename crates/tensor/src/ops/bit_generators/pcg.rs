//! O'Neill's PCG XSL RR 128/64: a linear congruential generator with a permuted output.

use super::word::{Word, Words};
use crate::prelude::*;

/// The map from `x` to `factor * x + term`, modulo `2^128`.
#[derive(Clone, Copy)]
pub struct Leap {
    factor: u128,
    term: u128,
}

impl Leap {
    const NONE: Self = Self { factor: 1, term: 0 };

    /// One step of the generator with this increment.
    pub fn step(increment: u128) -> Self {
        Self { factor: 0x2360_ED05_1FC6_5DA4_4385_DF64_9FCC_F645, term: increment }
    }

    pub fn from(self, state: u128) -> u128 {
        self.factor.wrapping_mul(state).wrapping_add(self.term)
    }

    fn then(self, next: Self) -> Self {
        Self { factor: self.factor.wrapping_mul(next.factor), term: next.from(self.term) }
    }

    pub fn repeated(self, count: u128) -> Self {
        (0..128 - count.leading_zeros()).rev().fold(Self::NONE, |so_far, bit| {
            so_far.then(so_far).then(if count >> bit & 1 == 1 { self } else { Self::NONE })
        })
    }

    /// At least `count` outputs after `state`. The device takes each of a few leaps from each of a
    /// few states.
    pub fn outputs(self, state: u128, count: usize, device: Device) -> Result<Tensor> {
        use BinaryOp::{And, Or, Shr, Xor};
        let width = count.isqrt();
        let leaps = Vec::from_iter(
            std::iter::successors(Some(self), |leap| Some(leap.then(self))).take(width),
        );
        let starts =
            std::iter::successors(Some(state), |&state| Some(leaps[width - 1].from(state)));
        let halves =
            |values: Vec<u128>, shape: [i64; 2]| {
                [64, 0].map(|shift| {
                    let words = Vec::from_iter(values.iter().map(|value| (value >> shift) as u64));
                    let table = Tensor::from_slice(&words, [words.len()], device);
                    Words::Each(table.and_then(|table| {
                        table.view(shape)?.expand([count.div_ceil(width), width])
                    }))
                })
            };
        let [high, low] = halves(starts.take(count.div_ceil(width)).collect(), [-1, 1]);
        let factor = halves(leaps.iter().map(|leap| leap.factor).collect(), [1, -1]);
        let term = halves(leaps.iter().map(|leap| leap.term).collect(), [1, -1]);
        let (upper, lower) = low.wide_times(&factor[1]);
        let sum = lower.plus(&term[1]);
        let either = lower.with(Or, &term[1]).with(And, &sum.by(Xor, u64::MAX));
        let carry = lower.with(And, &term[1]).with(Or, &either).by(Shr, 63);
        let upper = upper.plus(&high.times(&factor[1])).plus(&low.times(&factor[0]));
        output(&upper.plus(&term[0]).plus(&carry), &sum).into_tensor()
    }
}

#[inline]
pub fn output<W: Word>(high: &W, low: &W) -> W {
    let (folded, turn) = (high.xor(low), high.by(BinaryOp::Shr, 58));
    let back = turn.by(BinaryOp::Xor, 63).by(BinaryOp::Add, 1);
    folded.with(BinaryOp::Shr, &turn).xor(&folded.with(BinaryOp::Shl, &back))
}
