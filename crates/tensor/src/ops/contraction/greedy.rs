//! Orders that always contract the most promising pair of neighbours next.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::order::{ContractionOrder, Network, Progress};
use crate::prelude::*;

/// How many of a label's holders a tensor is tried with, which bounds the work on batch labels.
const MOST_PARTNERS: usize = 16;

/// From the size of a step's result, the sizes of its operands and its cost; the lowest goes first.
type Score = fn(f64, [f64; 2], f64) -> f64;

/// No one score suits all networks.
const SCORES: [Score; 6] = [
    |size, [a, b], _| size - (a + b),
    |size, [a, b], _| size / (a + b),
    |size, [a, b], _| size - 0.25 * (a + b),
    |size, [a, b], _| size - 4.0 * (a + b),
    |size, [a, b], _| size / (a + b).powf(0.75),
    |size, [a, b], cost| cost * size / (a * b),
];

/// One order for each score. Results exceed `max_size` only where no neighbours are left to try.
pub(super) fn orders(network: &Network, max_size: f64) -> impl Iterator<Item = ContractionOrder> {
    let start = Progress::new(network);
    SCORES.into_iter().map(move |score| order(network, start.clone(), score, max_size))
}

/// An integer that sorts as the number does.
fn sortable(number: f64) -> i64 {
    let bits = number.to_bits() as i64;
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

fn order(network: &Network, mut state: Progress, score: Score, max_size: f64) -> ContractionOrder {
    let mut holders = vec![SmallVec::<[usize; 2]>::new(); network.sizes.len()];
    let mut is_left = Vec::with_capacity(2 * state.legs.len());
    let mut candidates = BinaryHeap::new();
    loop {
        for new in is_left.len()..state.legs.len() {
            is_left.push(true);
            let mut partners = SmallVec::<[usize; 16]>::new();
            for &leg in &state.legs[new] {
                let holders = &mut holders[leg as usize];
                holders.retain(|holder| is_left[*holder]);
                partners.extend(holders.iter().rev().take(MOST_PARTNERS).copied());
                holders.push(new);
            }
            partners.sort_unstable();
            partners.dedup();
            for pair in partners.into_iter().map(|partner| [partner, new]) {
                let (cost, size) = state.price(pair);
                if size <= max_size {
                    let score = score(size, pair.map(|tensor| state.sizes[tensor]), cost);
                    candidates.push(Reverse((sortable(score), sortable(cost), pair)));
                }
            }
        }
        let mut pairs = std::iter::from_fn(|| candidates.pop()).map(|Reverse((.., pair))| pair);
        let Some([a, b]) = pairs.find(|&[a, b]| is_left[a] && is_left[b]) else { break };
        (is_left[a], is_left[b]) = (false, false);
        state.contract([a, b]);
    }

    // What is left is multiplied out, smallest first.
    let by_size =
        |state: &Progress, tensor: usize| Reverse((sortable(state.sizes[tensor]), tensor));
    let left = (0..is_left.len()).filter(|&tensor| is_left[tensor]);
    let mut left = BinaryHeap::from_iter(left.map(|tensor| by_size(&state, tensor)));
    while let Some((Reverse((_, a)), Reverse((_, b)))) = left.pop().zip(left.pop()) {
        state.contract([a.min(b), a.max(b)]);
        left.push(by_size(&state, state.sizes.len() - 1));
    }
    state.order
}
