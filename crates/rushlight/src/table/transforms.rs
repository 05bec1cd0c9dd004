//! The steps from which a host language builds `vmap`, and reverse-mode transforms that nest.
//!
//! `vmap` is: `enter_batch_level`, `batch` each input, call the function, `exit_batch_level` (also
//! on an error), `follow_samples` for each input whose version has changed, `unbatch` each output.

use rushlight_tensor::autograd;
use rushlight_tensor::batching::{self, Level};

use super::prelude::*;

ops! {
    /// Opens a level of `vmap`, and gives its number.
    enter_batch_level(size: i64, randomness: &str) -> int [native] => enter(size, randomness);
    /// Closes a level of `vmap`.
    exit_batch_level(level: i64) -> None [native] => { batching::exit_level(level as u64); Ok(()) };
    /// A view of a tensor as the samples of a level, which lie along `dim`.
    batch(input: &Tensor, dim: i64, level: i64, size: i64) [native]
        => named(level, size).and_then(|level| input.batched(dim, level));
    /// A view with the samples of a level along a new dimension `dim`.
    unbatch(input: &Tensor, dim: i64, level: i64, size: i64) [native]
        => named(level, size).and_then(|level| input.batched_result(dim, level));
    /// Gives an input of `vmap` the history of the in-place writes to its samples.
    follow_samples(input: &Tensor, samples: &Tensor, dim: i64, level: i64, size: i64) -> None [native]
        => named(level, size).and_then(|level| input.follow_samples(samples, dim, level));
    /// The number and size of each level at which a tensor is batched, outermost first.
    batch_levels(input: &Tensor) -> any [native]
        => Ok(input.batch_levels().into_iter().map(|level| (level.epoch, level.size)).collect::<Vec<_>>());

    /// A point in time, before which nodes belong to the world outside a transform.
    graph_mark() -> int [native] => Ok(autograd::graph_mark());
    /// An alias that a transform can differentiate with respect to.
    transform_input(input: &Tensor) [native] => input.transform_input();
    /// Whether a gradient could flow from these tensors to a leaf, or to a node from before `mark`.
    is_watched(tensors: &[Tensor], mark: i64) -> bool [native] => Ok(autograd::is_watched(tensors, mark as u64));
    /// An alias outside the graph that keeps its tangents.
    without_history(input: &Tensor) [native] => input.without_history();
    /// Carries tangents only at the levels below `ceiling`, and gives the previous setting.
    swap_tangent_ceiling(ceiling: i64) -> int [native]
        => Ok(i64::from(autograd::swap_tangent_ceiling(ceiling.clamp(0, u32::MAX.into()) as u32)));
}

fn named(level: i64, size: i64) -> Result<Level> {
    ensure!(level >= 0 && size >= 0, Value, "vmap: there is no level {level} of size {size}");
    Ok(Level { epoch: level as u64, size: size as usize })
}

fn enter(size: i64, randomness: &str) -> Result<u64> {
    Ok(batching::enter_level(named(0, size)?.size, randomness.parse()?).epoch)
}
