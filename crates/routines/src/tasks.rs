//! Cutting work into pieces, and sharing them among the threads.
//!
//! Costs count multiply-adds at full SIMD speed: about 50,000 to a microsecond.

use std::ops::Range;
use std::sync::OnceLock;

use rushlight_ir::Result;

/// The least work that repays handing it to another thread.
const LEAST_COST: usize = 120_000;
/// The least work that repays a task which only serves to even out the threads' loads.
const BALANCING_COST: usize = 1_500_000;
/// The cost of one step of a scalar loop.
pub const SCALAR_COST: usize = 32;

/// How many tasks to make of some work, at most `per_thread` for each thread.
pub fn count_for(cost: usize, per_thread: usize) -> usize {
    let threads = rushlight_threads::count().min(cost / LEAST_COST);
    if threads <= 1 { 1 } else { threads * (cost / threads / BALANCING_COST).clamp(1, per_thread) }
}

/// Shares `0..items` among the threads in runs, and returns the first error.
pub fn share(
    items: usize,
    item_cost: usize,
    work: &(dyn Fn(Range<usize>) -> Result<()> + Sync),
) -> Result<()> {
    let tasks = count_for(items.saturating_mul(item_cost), 16).min(items);
    if tasks <= 1 {
        return work(0..items);
    }
    let failure = OnceLock::new();
    rushlight_threads::for_each(tasks, &|task| {
        if let Err(error) = work(part(items, tasks, task, 1)) {
            let _ = failure.set(error);
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}

/// One of `parts` nearly equal runs of `0..len`, which start at multiples of `unit`.
#[inline]
pub fn part(len: usize, parts: usize, index: usize, unit: usize) -> Range<usize> {
    if parts == 1 {
        return 0..len;
    }
    let units = len.div_ceil(unit) as u64;
    let bound = |index: usize| ((units * index as u64 / parts as u64) as usize * unit).min(len);
    bound(index)..bound(index + 1)
}

/// `range` in runs of `size`, the last of which may be shorter.
#[inline]
pub fn chunks(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let mut start = range.start;
    std::iter::from_fn(move || {
        let chunk = start..range.end.min(start + size);
        start = chunk.end;
        (!chunk.is_empty()).then_some(chunk)
    })
}

/// The multiple of `unit` that cuts `len` into the fewest, most even runs of about `limit` at most.
#[inline]
pub fn even_size(len: usize, limit: usize, unit: usize) -> usize {
    if len <= limit { len } else { len.div_ceil(len.div_ceil(limit)).next_multiple_of(unit) }
}
