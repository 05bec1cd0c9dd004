//! Runs a kernel whose rows are shared by several workgroups, which cannot wait for each other.
//!
//! Each pass becomes two kernels: one folds segments of the rows into partial results, the other
//! folds those. Stores come late enough for every stage to load unchanged data.

use rushlight_ir::{Access, DType, Instr, Kernel, Layout, Strides, ValueId};

use super::geometry::{Geometry, folds_columns};
use super::slice::{Source, slice};
use super::{Lowering, tiles};

impl Lowering<'_> {
    pub(super) fn run_in_stages(&mut self, kernel: &Kernel) -> Option<()> {
        let schedule = kernel.schedule();
        let folds =
            (0..kernel.code.len()).filter(|&id| matches!(kernel.code[id].0, Instr::Reduce(..)));
        let folds = Vec::from_iter(folds);
        let (mut along_rows, once_a_row): (Vec<_>, Vec<_>) = (kernel.stores.iter())
            .map(|store| (kernel.accesses[store.access].clone(), store.value))
            .partition(|(access, _)| access.strides[kernel.outer_rank..].iter().any(|&s| s != 0));

        let mut sources = Vec::new();
        let mut totals = None;
        let last = folds.iter().map(|&id| schedule.ready[id]).max().unwrap_or(0);
        // What needs no total of the last pass is stored by it, and so computed only once, unless
        // the stages after it load from there.
        let waiting = along_rows.iter().filter(|(_, value)| schedule.ready[*value] == last);
        let known = Vec::from_iter(
            folds
                .iter()
                .map(|&id| (id, Source::Total(per_row(kernel, usize::MAX, 0, DType::F32, 1)))),
        );
        let later = slice(kernel, &Vec::from_iter(waiting.chain(&once_a_row).cloned()), &known);
        let can_store_early = along_rows.iter().all(|(store, _)| !loads_from(&later, store.buffer));
        for pass in 1..=last {
            let values =
                Vec::from_iter(folds.iter().copied().filter(|&id| schedule.ready[id] == pass));
            let is_early = |(_, value): &mut (Access, ValueId)| {
                pass == last && schedule.ready[*value] < last && can_store_early
            };
            let early = Vec::from_iter(along_rows.extract_if(.., is_early));
            let (partials, count) = self.fold_segments(kernel, &values, &early, &sources)?;
            if pass == last && along_rows.is_empty() {
                sources.extend(partials);
                return self
                    .run(&with_row_length(slice(kernel, &once_a_row, &sources), Some(count)));
            }
            let buffer =
                *totals.get_or_insert_with(|| self.add_scratch(folds.len() * kernel.rows() * 8));
            let stores = (sources.len()..).zip(values).map(|(slot, id)| {
                (per_row(kernel, buffer, slot, kernel.code[id].1.dtype(), 1), id)
            });
            let stores = Vec::from_iter(stores);
            self.run(&with_row_length(slice(kernel, &stores, &partials), Some(count)))?;
            sources.extend(stores.into_iter().map(|(access, id)| (id, Source::Total(access))));
        }
        // In this order, since the first may load what the second overwrites.
        if !along_rows.is_empty() {
            self.run(&without_rows(slice(kernel, &along_rows, &sources)))?;
        }
        if !once_a_row.is_empty() {
            self.run(&with_row_length(slice(kernel, &once_a_row, &sources), None))?;
        }
        Some(())
    }

    /// Writes partial results of `values`, and makes `others`. Returns where the results are, and
    /// how many each row has.
    fn fold_segments(
        &mut self,
        kernel: &Kernel,
        values: &[ValueId],
        others: &[(Access, ValueId)],
        sources: &[(ValueId, Source)],
    ) -> Option<(Vec<(ValueId, Source)>, usize)> {
        let stores = |buffer, count| {
            let place =
                |slot, id: ValueId| per_row(kernel, buffer, slot, kernel.code[id].1.dtype(), count);
            Vec::from_iter(values.iter().enumerate().map(|(slot, &id)| (place(slot, id), id)))
        };
        // The number of partial results follows from a draft, which in turn sizes their buffer.
        let buffer = self.add_scratch(0);
        let draft = slice(kernel, &[&stores(buffer, 1), others].concat(), sources);
        let mut tile = self.tile_shape(&draft)?;
        let segments = Geometry::of(&Kernel { shape: tile.clone(), ..draft }).segments;
        let outer_rank = kernel.outer_rank;
        let count = segments * tiles::count(&kernel.shape[outer_rank..], &tile[outer_rank..]);
        *self.lowered.scratch.last_mut()? =
            (values.len() * 8 * count).checked_mul(kernel.rows())?;

        let stores = stores(buffer, count);
        let folding = slice(kernel, &[&stores, others].concat(), sources);
        let with_stores = self.tile_shape(&folding)?;
        tile.iter_mut()
            .zip(with_stores)
            .take(outer_rank)
            .for_each(|(side, other)| *side = other.min(*side));
        for (mut part, number) in tiles::cut(&folding, &tile) {
            let geometry = Geometry::of(&part);
            part.shape.insert(0, segments);
            part.outer_rank += 1;
            part.accesses.iter_mut().for_each(|access| access.strides.insert(0, 0));
            for store in &part.stores[..values.len()] {
                part.accesses[store.access].strides[0] = 1;
                part.accesses[store.access].offset += number * segments;
            }
            self.dispatch(&part, &geometry, Some(segments))?;
        }
        let partials = stores.into_iter().map(|(mut access, id)| {
            access.strides[outer_rank] = 1;
            (id, Source::Partials(access))
        });
        Some((partials.collect(), count))
    }
}

fn loads_from(kernel: &Kernel, buffer: usize) -> bool {
    kernel.code.iter().any(|&(instr, _)| {
        matches!(instr, Instr::Load { access } | Instr::Gather { access, .. } if kernel.accesses[access].buffer == buffer)
    })
}

/// The first of each row's `count` values, in a scratch buffer with slots of 8 bytes a value.
fn per_row(kernel: &Kernel, buffer: usize, slot: usize, dtype: DType, count: usize) -> Access {
    let rows = Layout::contiguous(&kernel.shape[..kernel.outer_rank]);
    let mut strides = Strides::from_iter(rows.strides.iter().map(|stride| stride * count as isize));
    strides.resize(kernel.shape.len(), 0);
    Access { buffer, dtype, offset: slot * kernel.rows() * count * 8 / dtype.size(), strides }
}

/// Keeps only the first inner axis, at another size, or none. Nothing may move along the others.
fn with_row_length(mut kernel: Kernel, length: Option<usize>) -> Kernel {
    kernel.shape.truncate(kernel.outer_rank);
    kernel.shape.extend(length);
    kernel.accesses.iter_mut().for_each(|access| access.strides.truncate(kernel.shape.len()));
    kernel
}

/// Makes every axis of a kernel without a `Reduce` outer, with the one that moves least last.
fn without_rows(mut kernel: Kernel) -> Kernel {
    if folds_columns(&kernel) {
        kernel.shape.rotate_left(kernel.outer_rank);
        kernel.accesses.iter_mut().for_each(|access| access.strides.rotate_left(kernel.outer_rank));
    }
    kernel.outer_rank = kernel.shape.len();
    kernel
}
