//! Attention's gradients. Each block of probabilities is computed again from the `logsumexp`.

use std::ops::Range;

use rushlight_ir::{Attention, Result};

use super::{Head, compact};
use crate::matrix::Matrix;
use crate::operand::Operand;
use crate::real::Real;
use crate::scratch::Scratch;
use crate::simd::{Kernels, Rows, Sweep};
use crate::tasks::{self, chunks};

/// The queries and the keys in a block: a multiple of any strip.
const BLOCK: usize = 64;

/// What the backward pass of one head reads and writes, besides the forward pass's inputs.
struct Gradients<'a, T> {
    out: Matrix<'a, T>,
    lse: Matrix<'a, T>,
    of_out: Matrix<'a, T>,
    of_queries: Matrix<'a, T>,
    of_keys: Matrix<'a, T>,
    of_values: Matrix<'a, T>,
}

pub fn attention_grad<T: Real>(
    kernels: &Kernels<T>,
    options: Attention,
    inputs: &[Operand<T>],
    outputs: &[Operand<T>],
) -> Result<()> {
    let head = |index| Head::new(kernels, options, inputs, inputs.get(6), index);
    let (heads, first) = (inputs[0].matrix_count(), head(0));
    let length = first.queries.rows();
    let lse = inputs[4].flat().reshape(heads, length);
    tasks::share(heads, first.cost(length).saturating_mul(2), &|indices| {
        for index in indices {
            let head = head(index);
            let gradients = Gradients {
                out: inputs[3].matrix(index),
                lse: lse.row(index),
                of_out: inputs[5].matrix(index),
                of_queries: outputs[0].matrix(index),
                of_keys: outputs[1].matrix(index),
                of_values: outputs[2].matrix(index),
            };
            let unseen = head.seen(0..head.keys.rows(), length).end..head.keys.rows();
            gradients.of_keys.row_block(unseen.clone()).fill(T::ZERO);
            gradients.of_values.row_block(unseen).fill(T::ZERO);
            chunks(0..length, BLOCK)
                .try_for_each(|queries| add_block(&head, &gradients, queries))?;
        }
        Ok(())
    })
}

/// Writes the gradient of these queries, and adds their share to those of the keys and values.
fn add_block<T: Real>(
    head: &Head<T>,
    gradients: &Gradients<T>,
    queries: Range<usize>,
) -> Result<()> {
    let (kernels, strip) = (head.kernels, head.strip());
    let (key_width, value_width) = (head.keys.cols(), head.values.cols());
    let (count, width) = (queries.len(), kernels.padded(queries.len()));
    let [keyed, valued] = [key_width, value_width].map(|width| kernels.packed_len(BLOCK, width));
    let square = BLOCK * width;
    let lens =
        [keyed, keyed, keyed, keyed, valued, valued, valued, square, square, square, 2 * width];
    Scratch::with_rows(lens, |rooms| {
        let [
            transposed,
            of_queries,
            query_room,
            key_room,
            of_out,
            out_room,
            value_room,
            products,
            of_products,
            mask_room,
            state,
        ] = rooms;
        let (own_queries, own_of_out) =
            (head.queries.row_block(queries.clone()), gradients.of_out.row_block(queries.clone()));
        let [transposed, of_queries] =
            [transposed, of_queries].map(|room| room.reshape(key_width, width));
        let [products, of_products] =
            [products, of_products].map(|room| room.reshape(BLOCK, width));
        let (of_out, state) = (of_out.reshape(value_width, width), state.reshape(2, width));
        kernels.copy_padded(transposed, own_queries.transposed());
        kernels.copy_padded(of_out, own_of_out.transposed());
        let (query_panels, out_panels) =
            (kernels.pack(own_queries, query_room), kernels.pack(own_of_out, out_room));

        // An infinite `logsumexp` gives probabilities of zero: for padding, and rows that see no key.
        state.row(0).fill(T::INFINITY);
        state.row(1).fill(T::ZERO);
        for (col, query) in queries.clone().enumerate() {
            if gradients.lse.get(0, query) != T::NEG_INFINITY {
                state.set(0, col, gradients.lse.get(0, query));
            }
        }
        kernels.row_dots(state.row(1), gradients.out.row_block(queries.clone()), own_of_out);

        for block in chunks(head.seen(0..head.keys.rows(), queries.end), BLOCK) {
            let keys = compact(kernels, head.keys.row_block(block.clone()), key_room);
            let values = compact(kernels, head.values.row_block(block.clone()), value_room);
            for cols in chunks(0..width, strip) {
                let own = queries.start + cols.start..queries.end.min(queries.start + cols.end);
                let seen = 0..head.seen(block.clone(), own.end).len();
                let [products, of_products] =
                    [products, of_products].map(|all| all.block(seen.clone(), cols.clone()));
                let [transposed, of_out, of_queries, state] =
                    [transposed, of_out, of_queries, state].map(|all| all.col_block(cols.clone()));
                let (keys, values) = (keys.row_block(seen.clone()), values.row_block(seen));
                let scores =
                    head.scores((keys, block.start), (transposed, own), products, mask_room);
                kernels.multiply(
                    of_products,
                    Rows::Strided(values),
                    kernels.in_place(of_out),
                    None,
                    Sweep::Down,
                );
                kernels.differentiate(&scores, of_products, state);
                let earlier = (block.start > 0).then_some(of_queries);
                kernels.multiply(
                    of_queries,
                    Rows::Strided(keys.transposed()),
                    kernels.in_place(of_products),
                    earlier,
                    Sweep::Down,
                );
            }

            // On the diagonal, a strip of keys is seen by its own strip of queries and later ones.
            let diagonal = head.causal && block.start == queries.start;
            for rows in chunks(0..block.len(), if diagonal { strip } else { BLOCK }) {
                let seeing = rows.start..count;
                let sides = [
                    (gradients.of_values, products, out_panels),
                    (gradients.of_keys, of_products, query_panels),
                ];
                for (gradient, factors, panels) in sides {
                    let sums = gradient.row_block(block.start + rows.start..block.start + rows.end);
                    let earlier = (queries.start > 0 && !diagonal).then_some(sums);
                    let factors = Rows::Strided(factors.block(rows.clone(), seeing.clone()));
                    kernels.multiply(
                        sums,
                        factors,
                        panels.without_first_rows(rows.start),
                        earlier,
                        Sweep::Down,
                    );
                }
            }
        }
        kernels.copy(
            gradients.of_queries.row_block(queries.clone()),
            of_queries.col_block(0..count).transposed(),
        );
        Ok(())
    })
}
