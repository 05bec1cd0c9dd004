//! Attention's forward pass, with a running softmax over blocks of keys.

use std::ops::Range;

use rushlight_ir::{Attention, Result};

use super::{Head, compact};
use crate::matmul::{Method, Product};
use crate::matrix::Matrix;
use crate::operand::Operand;
use crate::real::Real;
use crate::scratch::Scratch;
use crate::simd::{Kernels, Rows, Scores, Sweep};
use crate::tasks::{self, chunks};

/// Both are multiples of any strip.
const QUERY_BLOCK: usize = 128;
const KEY_BLOCK: usize = 64;

pub fn attention<T: Real>(
    kernels: &Kernels<T>,
    options: Attention,
    inputs: &[Operand<T>],
    outputs: &[Operand<T>],
) -> Result<()> {
    let head = |index| Head::new(kernels, options, inputs, inputs.get(3), index);
    let (heads, first) = (inputs[0].matrix_count(), head(0));
    let length = first.queries.rows();
    let lse = outputs[1].flat().reshape(heads, length);
    let blocks = length.div_ceil(QUERY_BLOCK);
    tasks::share(heads * blocks, first.cost(length.min(QUERY_BLOCK)), &|items| {
        items.into_iter().try_for_each(|item| {
            let (index, start) = (item / blocks, item % blocks * QUERY_BLOCK);
            let (head, out, lse) = (head(index), outputs[0].matrix(index), lse.row(index));
            let mut queries = start..length.min(start + QUERY_BLOCK);
            if queries.len() <= (kernels.lanes / 4).max(1) {
                queries.try_for_each(|query| attend_one(&head, query, out, lse))
            } else {
                attend_block(&head, queries, out, lse)
            }
        })
    })
}

fn attend_block<T: Real>(
    head: &Head<T>,
    queries: Range<usize>,
    out: Matrix<T>,
    lse: Matrix<T>,
) -> Result<()> {
    let (kernels, strip) = (head.kernels, head.strip());
    let (key_width, value_width) = (head.keys.cols(), head.values.cols());
    // Each strip keeps its transposed queries, its transposed sums and its softmax's state.
    let height = key_width + value_width + 3;
    let block = KEY_BLOCK * strip;
    let lens = [
        queries.len().next_multiple_of(strip) * height,
        block,
        block,
        KEY_BLOCK * key_width,
        KEY_BLOCK * value_width,
    ];
    Scratch::with_rows(lens, |[strip_room, products, mask_room, key_room, value_room]| {
        let parts = |own: &Range<usize>| {
            let width = kernels.padded(own.len());
            let all = strip_room.arrange(
                (own.start - queries.start) * height,
                [height, width],
                [width, 1],
            );
            (
                all.row_block(0..key_width),
                all.row_block(key_width..height - 3),
                all.row_block(height - 3..height),
            )
        };
        for own in chunks(queries.clone(), strip) {
            let (transposed, _, state) = parts(&own);
            kernels.copy_padded(transposed, head.queries.row_block(own).transposed());
            start_softmax(state);
        }
        for block in chunks(head.seen(0..head.keys.rows(), queries.end), KEY_BLOCK) {
            let keys = compact(kernels, head.keys.row_block(block.clone()), key_room);
            let values = compact(kernels, head.values.row_block(block.clone()), value_room);
            for own in chunks(queries.clone(), strip) {
                let seen = head.seen(block.clone(), own.end).len();
                if seen == 0 {
                    continue;
                }
                let (transposed, sums, state) = parts(&own);
                let weights = products.reshape(seen, sums.cols());
                let scores = head.scores(
                    (keys.row_block(0..seen), block.start),
                    (transposed, own),
                    weights,
                    mask_room,
                );
                kernels.weigh(&scores, state);
                let earlier = (block.start > 0).then_some(sums);
                if earlier.is_some() {
                    kernels.scale_columns(sums, state.row(2));
                }
                let values = Rows::Strided(values.row_block(0..seen).transposed());
                kernels.multiply(sums, values, kernels.in_place(weights), earlier, Sweep::Down);
            }
        }
        for own in chunks(queries.clone(), strip) {
            let (_, sums, state) = parts(&own);
            for (col, query) in own.clone().enumerate() {
                lse.set(0, query, state.get(0, col) + state.get(1, col).ln());
                state.set(2, col, inverse_or_zero(state.get(1, col)));
            }
            kernels.scale_columns(sums, state.row(2));
            kernels.copy(out.row_block(own.clone()), sums.col_block(0..own.len()).transposed());
        }
        Ok(())
    })
}

/// A single query, as in decoding. Its keys are dealt out to the lanes, which are merged at the end.
fn attend_one<T: Real>(head: &Head<T>, query: usize, out: Matrix<T>, lse: Matrix<T>) -> Result<()> {
    let (kernels, lanes) = (head.kernels, head.kernels.lanes);
    let seen = head.seen(0..head.keys.rows(), query + 1);
    let padded = kernels.padded(seen.len());
    Scratch::with_rows([padded, padded, 3 * lanes], |[products, mask, state]| {
        let (weights, state) = (products.col_block(seen.clone()), state.reshape(3, lanes));
        let keys = Rows::Strided(head.keys.row_block(seen.clone()));
        kernels.dots(weights, Rows::Strided(head.queries.row(query)), keys, None);
        products.col_block(seen.end..padded).fill(T::ZERO);
        mask.col_block(seen.end..padded).fill(T::NEG_INFINITY);
        match head.mask {
            Some(given) => kernels
                .copy(mask.col_block(seen.clone()), given.block(query..query + 1, seen.clone())),
            None => mask.col_block(seen.clone()).fill(T::ZERO),
        }
        let [products, mask] = [products, mask].map(|row| row.reshape(padded / lanes, lanes));
        start_softmax(state);
        kernels.weigh(
            &Scores { products, scale: head.scale, mask: Some(mask), last_seen: None },
            state,
        );

        let peaks = (0..lanes).map(|lane| state.get(0, lane));
        let peak = peaks.fold(T::NEG_INFINITY, |peak, next| if next > peak { next } else { peak });
        let shift = if peak == T::NEG_INFINITY { T::ZERO } else { peak };
        (0..lanes).for_each(|lane| state.set(2, lane, (state.get(0, lane) - shift).exp()));
        let total =
            (0..lanes).fold(T::ZERO, |total, lane| total + state.get(1, lane) * state.get(2, lane));
        (0..lanes).for_each(|lane| state.set(2, lane, state.get(2, lane) * inverse_or_zero(total)));
        kernels.scale_columns(products, state.row(2));
        lse.set(0, query, peak + total.ln());

        let product = Product {
            out: out.row(query),
            left: weights,
            right: head.values.row_block(seen),
            addend: None,
        };
        Method::choose(kernels, &product).run(kernels, product)
    })
}

fn start_softmax<T: Real>(state: Matrix<T>) {
    state.row(0).fill(T::NEG_INFINITY);
    state.row(1).fill(T::ZERO);
}

/// A query that sees no key has a total weight of zero, and gives zeros.
fn inverse_or_zero<T: Real>(total: T) -> T {
    if total == T::ZERO { T::ZERO } else { T::ONE / total }
}
