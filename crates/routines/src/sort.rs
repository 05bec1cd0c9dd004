//! A stable sort along the last dimension. Each element becomes one integer, its rank above its
//! index, so that a fast unstable sort of distinct integers does the work.

use bytemuck::Pod;
use rushlight_ir::Result;

use crate::operand::Operand;
use crate::scratch::Scratch;
use crate::tasks::{self, SCALAR_COST};

pub trait Ranked: Copy + Send + Sync {
    /// An integer that orders as the number does, in the highest `size_of::<Self>()` bytes.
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
        (i64::from(self) << 32).rank()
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
        if self.is_nan() { u64::MAX } else { rank_float(u64::from((self + 0.0).to_bits()) << 32) }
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
    let length = x.shape().last().copied().unwrap_or(1);
    if size_of::<T>() == 4 && u32::try_from(length).is_ok() {
        let key = |rank: u64, index: usize| rank >> 32 << 32 | index as u64;
        sort_by_keys(descending, (x, values, indices), key, |key| key as u32 as usize)
    } else {
        let key = |rank: u64, index: usize| u128::from(rank) << 64 | index as u128;
        sort_by_keys(descending, (x, values, indices), key, |key| key as usize)
    }
}

fn sort_by_keys<T: Ranked, Key: Pod + Ord>(
    descending: bool,
    (x, values, indices): (Operand<T>, Operand<T>, Operand<i64>),
    key_of: impl Fn(u64, usize) -> Key + Sync,
    index_of: impl Fn(Key) -> usize + Sync,
) -> Result<()> {
    let length = x.lines(None, 0).cols();
    let flip = if descending { u64::MAX } else { 0 };
    let cost = length.saturating_mul((length.ilog2() as usize + 2) * SCALAR_COST);
    tasks::share(x.layout().numel() / length, cost, &|lines| {
        let mut scratch = Scratch::new(length)?;
        let keys = scratch.as_slice();
        for line in lines {
            let (x, values, indices) =
                (x.lines(None, line), values.lines(None, line), indices.lines(None, line));
            for (at, key) in keys.iter_mut().enumerate() {
                *key = key_of(x.get(0, at).rank() ^ flip, at);
            }
            keys.sort_unstable();
            for (at, &key) in keys.iter().enumerate() {
                values.set(0, at, x.get(0, index_of(key)));
                indices.set(0, at, index_of(key) as i64);
            }
        }
        Ok(())
    })
}
