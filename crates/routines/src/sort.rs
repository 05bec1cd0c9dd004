//! A stable sort along the last dimension. Each element becomes one integer, its rank above its
//! index, so that a fast sort of distinct integers does the work.

use rushlight_ir::Result;

use crate::matrix::Matrix;
use crate::operand::Operand;
use crate::scratch::Scratch;
use crate::tasks::{self, SCALAR_COST};

/// Lines from this length on are sorted by digits, without comparisons.
const RADIX_LENGTH: usize = 384;
/// From this length on, wider digits repay their larger table of counts.
const WIDE_DIGIT_LENGTH: usize = 4096;
const WIDE_DIGIT_BITS: u32 = 11;
/// A key holds no more of a rank than this. The few elements that then tie are sorted again.
const MOST_RANK_BITS: u32 = 3 * WIDE_DIGIT_BITS;

pub trait Ranked: Copy + Send + Sync {
    /// An integer that orders as the number does.
    fn rank(self) -> u64;
}

const SIGN: u64 = 1 << 63;

impl Ranked for i64 {
    fn rank(self) -> u64 {
        self as u64 ^ SIGN
    }
}

impl Ranked for i32 {
    fn rank(self) -> u64 {
        i64::from(self).rank()
    }
}

// Adding zero turns -0 into +0.
impl Ranked for f64 {
    fn rank(self) -> u64 {
        if self.is_nan() { u64::MAX } else { rank_float((self + 0.0).to_bits()) }
    }
}

impl Ranked for f32 {
    fn rank(self) -> u64 {
        let bits = u64::from((self + 0.0).to_bits()) << 32;
        (if self.is_nan() { u64::MAX } else { rank_float(bits) }) >> 32
    }
}

fn rank_float(bits: u64) -> u64 {
    bits ^ ((bits as i64 >> 63) as u64 | SIGN)
}

pub fn sort<T: Ranked>(
    descending: bool,
    x: Operand<T>,
    values: Operand<T>,
    indices: Operand<i64>,
) -> Result<()> {
    let length = x.lines(None, 0).cols();
    let flip = if descending { u64::MAX } else { 0 };
    let cost = length.saturating_mul((length.ilog2() as usize + 2) * SCALAR_COST);
    tasks::share(x.layout().numel() / length, cost, &|lines| {
        let (mut order, mut spare) = (Scratch::new(length)?, Scratch::new(length)?);
        let (order, spare) = (order.as_slice(), spare.as_slice());
        for line in lines {
            let x: Matrix<T> = x.lines(None, line);
            let rank_at = |at: usize| x.get(0, at).rank() ^ flip;
            order.iter_mut().enumerate().for_each(|(at, rank)| *rank = rank_at(at));
            let index_mask = sort_ranks(order, spare, &rank_at);
            let (values, indices) = (values.lines(None, line), indices.lines(None, line));
            for (at, &key) in order.iter().enumerate() {
                values.set(0, at, x.get(0, (key & index_mask) as usize));
                indices.set(0, at, (key & index_mask) as i64);
            }
        }
        Ok(())
    })
}

/// Turns ranks into keys in sorted order, and gives the mask of the index within a key.
fn sort_ranks(keys: &mut [u64], spare: &mut [u64], rank_at: &dyn Fn(usize) -> u64) -> u64 {
    let bits_of = |number: u64| u64::BITS - number.leading_zeros();
    let (least, most) = keys.iter().fold((u64::MAX, 0), |(a, b), &rank| (rank.min(a), rank.max(b)));
    let index_bits = bits_of(keys.len() as u64);
    let rank_bits = bits_of(most - least).min(MOST_RANK_BITS).min(u64::BITS - index_bits);
    let (dropped, index_mask) = (bits_of(most - least) - rank_bits, (1 << index_bits) - 1);
    for (at, key) in keys.iter_mut().enumerate() {
        *key = (*key - least) >> dropped << index_bits | at as u64;
    }
    if keys.len() < RADIX_LENGTH {
        keys.sort_unstable();
    } else if !keys.is_sorted() {
        sort_by_digits(keys, spare, index_bits, rank_bits);
    }
    if dropped > 0 {
        let ties = keys.chunk_by_mut(|a, b| a >> index_bits == b >> index_bits);
        for tied in ties.filter(|tied| tied.len() > 1) {
            // Their ranks differ only in the dropped bits, so the recursion is shallow.
            let places: Vec<u64> = tied.iter().map(|key| key & index_mask).collect();
            let rank_of = |at: usize| rank_at(places[at] as usize);
            tied.iter_mut().enumerate().for_each(|(at, rank)| *rank = rank_of(at));
            let mask = sort_ranks(tied, &mut spare[..places.len()], &rank_of);
            tied.iter_mut().for_each(|key| *key = places[(*key & mask) as usize]);
        }
    }
    index_mask
}

/// Sorts stably by the `bits` bits from `lowest` up, the least significant digit first.
fn sort_by_digits<'a>(mut keys: &'a mut [u64], mut spare: &'a mut [u64], lowest: u32, bits: u32) {
    let passes = bits.div_ceil(if keys.len() < WIDE_DIGIT_LENGTH { 8 } else { WIDE_DIGIT_BITS });
    let width = bits.div_ceil(passes.max(1));
    let mut starts = vec![0; 1 << width];
    if passes % 2 == 1 {
        spare.copy_from_slice(keys);
        std::mem::swap(&mut keys, &mut spare);
    }
    for pass in 0..passes {
        let digit = |key: u64| (key >> (lowest + pass * width)) as usize & ((1 << width) - 1);
        starts.fill(0usize);
        keys.iter().for_each(|&key| starts[digit(key)] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += std::mem::replace(start, total);
        }
        for &key in keys.iter() {
            let next = &mut starts[digit(key)];
            spare[*next] = key;
            *next += 1;
        }
        std::mem::swap(&mut keys, &mut spare);
    }
}
