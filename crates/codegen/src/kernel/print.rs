//! Prints the frame of a kernel's shader: which points a thread visits, and how rows are folded.
//!
//! Value `n` of the kernel is `v{n}`, or `v{n}_{k}` if it differs between the points of a pack.

use std::ops::Range;

use rushlight_ir::{Instr, ReduceOp, Schedule, Store, ValueId};

use super::form::Form;
use super::geometry::{Packing, THREADS};
use super::memory::{decode, encode};
use super::values::{combiner, identity, wgsl_type};
use crate::{Template, entry_point};

/// How many values are folded across a workgroup at once: at most 8 KiB of its memory.
const FOLDS_AT_ONCE: usize = 4;

/// Appends a formatted line to a [`Printer`].
macro_rules! emit {
    ($printer:expr, $($text:tt)+) => {{
        let text = format!($($text)+);
        $printer.text.extend([text.as_str(), "\n"]);
    }};
}
pub(super) use emit;

pub(super) struct Printer<'a> {
    pub form: &'a Form,
    pub text: String,
    schedule: Schedule,
    /// Whether each value differs between the points of a pack.
    wide: Vec<bool>,
}

impl Template for Form {
    fn print(&self) -> String {
        let kernel = &self.kernel;
        let mut printer = Printer {
            form: self,
            text: String::new(),
            schedule: kernel.schedule(),
            wide: Vec::new(),
        };
        for (instr, _) in &kernel.code {
            let moves = instr.access().is_some_and(|access| printer.points(access) > 1);
            let wide = moves || instr.inputs().iter().any(|&input| printer.wide[input]);
            printer.wide.push(if printer.is_fold(*instr) {
                self.packing == Packing::Across
            } else {
                wide
            });
        }
        printer.declare_pieces();
        printer.text += &entry_point(THREADS as u32);
        if kernel.outer_rank == kernel.shape.len() {
            printer.pointwise()
        } else {
            printer.rowwise()
        }
        printer.text
    }
}

impl Printer<'_> {
    /// Without inner axes, a `Reduce` is just its input.
    fn is_fold(&self, instr: Instr) -> bool {
        matches!(instr, Instr::Reduce(..))
            && self.form.kernel.outer_rank < self.form.kernel.shape.len()
    }

    pub fn pack_axis(&self) -> Option<usize> {
        self.form.packing.axis(&self.form.kernel)
    }

    /// At how many points of a pack an access names different places.
    pub fn points(&self, access: usize) -> usize {
        let moves = self
            .pack_axis()
            .is_some_and(|axis| self.form.kernel.accesses[access].strides[axis] != 0);
        if moves { self.form.packing.width() } else { 1 }
    }

    /// How many copies of a value a pack has.
    pub fn copies(&self, value: ValueId) -> usize {
        if self.wide[value] { self.form.packing.width() } else { 1 }
    }

    /// The name of a value at a point of the pack.
    pub fn name(&self, value: ValueId, point: usize) -> String {
        if self.wide[value] { format!("v{value}_{point}") } else { format!("v{value}") }
    }

    /// Opens a block that runs only if the pack has this point.
    pub fn if_present(&self, point: usize) -> String {
        let may_lack = self.form.packing == Packing::Spread && point > 0;
        if may_lack { format!("if apart{point} != 0u {{") } else { "{".into() }
    }

    fn pointwise(&mut self) {
        let kernel = &self.form.kernel;
        emit!(self, "let row = group * {THREADS}u + lane;\nif row >= p.rows {{ return; }}");
        self.coordinates("row", 0..kernel.shape.len());
        (0..kernel.code.len()).for_each(|id| self.define(id));
        kernel.stores.iter().for_each(|&store| self.store(store));
        emit!(self, "}}");
    }

    /// Splits a row-major number into the indices `i{axis}` of some axes.
    fn coordinates(&mut self, number: &str, axes: Range<usize>) {
        let mut rest = number.to_string();
        for axis in axes.clone().rev() {
            let mut index = rest.clone();
            if axis > axes.start {
                emit!(self, "let rest{axis} = {rest} / p.size{axis};");
                index = format!("{rest} - rest{axis} * p.size{axis}");
                rest = format!("rest{axis}");
            }
            let packing =
                if Some(axis) == self.pack_axis() { self.form.packing } else { Packing::Single };
            match packing {
                Packing::Adjacent | Packing::Across => emit!(self, "let i{axis} = ({index}) * 4u;"),
                _ => emit!(self, "let i{axis} = {index};"),
            }
            if packing == Packing::Spread {
                // A missing point repeats the first, which no other thread writes.
                for k in 1..4 {
                    let apart = format!("{k}u * p.size{axis}");
                    emit!(
                        self,
                        "let apart{k} = select(0u, {apart}, i{axis} + {apart} < p.last_size);"
                    );
                }
            }
        }
    }

    /// Threads past the last row must reach the barriers too. They sweep nothing and store nothing,
    /// but follow the last row, so that whatever they index with is in range.
    fn rowwise(&mut self) {
        let kernel = &self.form.kernel;
        emit!(self, "let part = (lane >> p.part_shift) & (p.parts - 1u);");
        emit!(self, "let first_row = group * p.group_rows;");
        emit!(self, "let own_row = first_row + ((lane >> p.row_shift) & (p.group_rows - 1u));");
        emit!(self, "let row = min(own_row, p.rows - 1u);");
        emit!(self, "let leader = (row - first_row) << p.row_shift;");
        self.coordinates("row", 0..kernel.outer_rank);
        if self.form.segmented {
            emit!(self, "let begin = i0 * p.segment_packs;");
            emit!(
                self,
                "let end = select(0u, min(begin + p.segment_packs, p.packs), row == own_row);"
            );
        } else {
            emit!(self, "let begin = 0u;\nlet end = select(0u, p.packs, row == own_row);");
        }

        let (along_row, once): (Vec<Store>, Vec<Store>) =
            kernel.stores.iter().partition(|store| kernel.moves_within_row(store.access));
        let mut folded_words = 0;
        for pass in 0..=self.schedule.passes {
            let mut folds = Vec::new();
            for (id, &(instr, _)) in kernel.code.iter().enumerate() {
                match instr {
                    Instr::Reduce(op, input) if self.schedule.ready[id] == pass + 1 => {
                        folds.push((id, op, input))
                    }
                    Instr::Reduce(..) => {}
                    _ if self.schedule.ready[id] == pass && !self.schedule.varies[id] => {
                        self.define(id)
                    }
                    _ => {}
                }
            }
            if pass < self.schedule.passes {
                self.sweep(&folds, if pass + 1 == self.schedule.passes { &along_row } else { &[] });
            }
            let results = folds
                .iter()
                .flat_map(|&(id, op, _)| (0..self.copies(id)).map(move |point| (id, op, point)));
            for batch in Vec::from_iter(results).chunks(FOLDS_AT_ONCE) {
                if folded_words > 0 {
                    emit!(self, "workgroupBarrier();");
                }
                folded_words = self.fold_across_threads(batch).max(folded_words);
            }
        }

        // The row's other threads may not yet have loaded what its leader is about to overwrite.
        let binding = |access: usize| kernel.accesses[access].buffer;
        let mut loads = (0..kernel.accesses.len()).filter(|&access| self.form.usage[access].loaded);
        if loads.any(|load| once.iter().any(|store| binding(store.access) == binding(load))) {
            emit!(self, "storageBarrier();");
        }
        emit!(self, "if part == 0u && row == own_row {{");
        once.into_iter().for_each(|store| self.store(store));
        emit!(self, "}}\n}}");
        emit!(self, "var<workgroup> folded: array<u32, {}>;", folded_words.max(1) * THREADS);
    }

    /// One walk over the thread's share of the row, which leaves its results in `fold{id}_{k}`.
    fn sweep(&mut self, folds: &[(ValueId, ReduceOp, ValueId)], stores: &[Store]) {
        let kernel = &self.form.kernel;
        let width = self.form.packing.width();
        let mut needed = vec![false; kernel.code.len()];
        stores.iter().for_each(|store| needed[store.value] = true);
        for &(id, op, input) in folds {
            needed[input] = true;
            let ty = kernel.code[id].1;
            (0..width).for_each(|k| {
                emit!(self, "var fold{id}_{k}: {} = {};", wgsl_type(ty), identity(op, ty))
            });
        }
        for (id, (instr, _)) in kernel.code.iter().enumerate().rev() {
            needed[id] &= self.schedule.varies[id];
            if needed[id] {
                instr.inputs().into_iter().for_each(|input| needed[input] = true);
            }
        }

        emit!(self, "for (var pack = begin + part; pack < end; pack += p.parts) {{");
        self.coordinates("pack", kernel.outer_rank..kernel.shape.len());
        (0..kernel.code.len()).filter(|&id| needed[id]).for_each(|id| self.define(id));
        for &(id, op, input) in folds {
            let combine = combiner(op, kernel.code[id].1);
            for k in 0..width {
                let (open, value) = (self.if_present(k), self.name(input, k));
                emit!(self, "{open} fold{id}_{k} = {combine}(fold{id}_{k}, {value}); }}");
            }
        }
        stores.iter().for_each(|&store| self.store(store));
        emit!(self, "}}");
        for &(id, op, _) in
            folds.iter().filter(|_| width == 4 && self.form.packing != Packing::Across)
        {
            let (f, combine) = (format!("fold{id}"), combiner(op, kernel.code[id].1));
            emit!(self, "{f}_0 = {combine}({combine}({f}_0, {f}_1), {combine}({f}_2, {f}_3));");
        }
    }

    /// Folds the threads' results as a tree, and tells all of them: through the workgroup's memory,
    /// and by shuffles within a subgroup. Threads past the last row need the memory to follow that
    /// row. Returns the words that each takes of that memory.
    fn fold_across_threads(&mut self, folds: &[(ValueId, ReduceOp, usize)]) -> usize {
        let [mut share, mut merge, mut shuffle, mut take, mut name] = [const { String::new() }; 5];
        let mut words = 0;
        for &(id, op, point) in folds {
            let ty = self.form.kernel.code[id].1;
            let (dtype, own, combine) = (ty.dtype(), format!("fold{id}_{point}"), combiner(op, ty));
            let own_words = match dtype.size() {
                8 => vec![format!("{own}.x"), format!("{own}.y")],
                _ => vec![encode(dtype, &own)],
            };
            let value = |word: &dyn Fn(usize) -> String| match dtype.size() {
                8 => format!("vec2({}, {})", word(0), word(1)),
                _ => decode(dtype, &word(0)),
            };
            let slot =
                |word: usize, at: &str| format!("folded[{}u + {at}]", (words + word) * THREADS);
            for (word, bits) in own_words.iter().enumerate() {
                share += &format!("{} = {bits};\n", slot(word, "lane"));
            }
            merge += &format!("{own} = {combine}({own}, {});\n", value(&|w| slot(w, "other")));
            let neighbour = value(&|word| format!("shuffle_xor({}, apart)", own_words[word]));
            shuffle += &format!("{own} = {combine}({own}, {neighbour});\n");
            take += &format!("{own} = {};\n", value(&|word| slot(word, "leader")));
            name += &format!("let {} = {own};\n", self.name(id, point));
            words += own_words.len();
        }
        emit!(
            self,
            "{{ var gap = p.parts >> 1u;
let is_wide = (gap << p.part_shift) >= SUBGROUP || first_row + p.group_rows > p.rows;
if is_wide {{
{share}}}
for (; (gap << p.part_shift) >= SUBGROUP; gap >>= 1u) {{
workgroupBarrier();
if part < gap {{
let other = lane + (gap << p.part_shift);
{merge}{share}}}
}}
for (; SUBGROUP > 1u && gap > 0u; gap >>= 1u) {{
let apart = gap << p.part_shift;
{shuffle}}}
if is_wide {{
if SUBGROUP > 1u && part == 0u {{
{share}}}
workgroupBarrier();
{take}}} }}
{}",
            name.trim_end()
        );
        words
    }
}
