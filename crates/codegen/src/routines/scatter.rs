//! Scatter, in parallel and in a fixed order.
//!
//! Points can meet only along `step`. The other dimensions are the `column`s, which share their
//! shifts, and the `row`s. A thread takes few steps one after another. Many steps are first sorted
//! by shift; the thread at the head of each run of equal shifts then combines that run, skipping
//! through a long one with partial results that were made for aligned blocks of it.

use rushlight_ir::{Combine, DType};

use super::operand::{Operand, merge};
use super::pieces::Cuts;
use super::plan::{Plan, array, offsets, sizes, strides};
use super::sort::{entry_type, sorted_entries};
use super::syntax::{combine_function, value_type};
use super::teams::{BUSY_THREADS, assign_items, item_entry_point};
use crate::{Dispatch, Template, Window};

/// The steps that a thread takes in turn: always, and if there are threads enough.
const FEW_STEPS: usize = 32;
const FEW_STEPS_WHEN_BUSY: usize = 512;

/// How many elements, or partial results, make a partial result of the next level.
const RADIX: usize = 32;

pub(super) fn lower(plan: &mut Plan, mut operands: Vec<Operand>, combine: Combine) -> Option<()> {
    let [source, shifts, target] = &operands[..] else { return None };
    // Replacing only moves bits.
    let dtype = match source.dtype.size() {
        1 => DType::U8,
        2 => DType::U16,
        4 if combine == Combine::Replace => DType::I32,
        8 if combine == Combine::Replace => DType::I64,
        _ => source.dtype,
    };
    (dtype != DType::F64 || plan.target.float64).then_some(())?;
    let target_bytes = target.bytes;
    u32::try_from(target_bytes / dtype.size()).ok()?;

    let kind_of = |dim| match (target.stride(dim), shifts.stride(dim)) {
        (0, _) => 1,
        (_, 0) => 2,
        _ => 0,
    };
    let mut order: Vec<usize> = (0..source.rank()).collect();
    order.sort_by_key(|&dim| kind_of(dim));
    let counts = [0, 1, 2].map(|kind| order.iter().filter(|&&dim| kind_of(dim) == kind).count());
    operands.iter_mut().for_each(|operand| operand.permute(&order));
    let mut rank = 0;
    let ranks = counts.map(|count| {
        let merged = merge(&mut operands, rank..rank + count);
        rank += merged;
        merged
    });

    // Only the shifts' low words matter, since places wrap at 32 bits.
    let shifts = &mut operands[1];
    shifts.dtype = DType::I32;
    shifts.layout.offset *= 2;
    shifts.layout.strides.iter_mut().for_each(|stride| *stride *= 2);
    // Shifts may lead anywhere in the target's buffer, so it takes no part in the cutting.
    operands[2].bytes = 0;
    let (shape, sorted_rank) = (operands[0].layout.shape.clone(), ranks[0] + ranks[1]);
    // A byte for each point bounds the number of threads, and the partial results.
    operands.push(Operand::placeholder(DType::U8, &shape));
    operands.push(Operand::placeholder(DType::I64, &shape[..sorted_rank]));
    let mut cuts = Cuts { ordered: ranks[0]..sorted_rank, ..Cuts::leading(rank, 5) };
    cuts.axes[sorted_rank..].iter_mut().for_each(|axis| axis[4] = None);
    cuts.each(plan, &operands, &mut |plan, piece, _| {
        let target = Operand { bytes: target_bytes, ..piece[2].clone() };
        let form = Form { combine, dtype, ranks };
        Scatter { form, source: &piece[0], shifts: &piece[1], target }.lower(plan)
    })
}

struct Scatter<'a> {
    form: Form,
    source: &'a Operand,
    shifts: &'a Operand,
    target: Operand,
}

const DIMS: [&str; 3] = ["row", "step", "column"];

impl Scatter<'_> {
    /// The sizes of the parts of one of [`DIMS`].
    fn parts(&self, dim: usize) -> &[usize] {
        let ranks = self.form.ranks;
        &self.source.layout.shape[ranks[..dim].iter().sum()..][..ranks[dim]]
    }

    fn counts(&self) -> [usize; 3] {
        [0, 1, 2].map(|dim| self.parts(dim).iter().product())
    }

    fn dispatch(&self, plan: &Plan, stage: Stage) -> Option<Dispatch> {
        let mut dispatch = Dispatch::new(Shader(self.form, stage));
        for (dim, name) in DIMS.into_iter().enumerate() {
            sizes(&mut dispatch, name, self.parts(dim));
        }
        let [_, steps, columns] = self.counts();
        dispatch.u32("steps", steps).u32("columns", columns);
        let (names, element) =
            (array!("source", "row", "step", "column"), value_type(self.form.dtype));
        plan.bind(&mut dispatch, names, element, self.source, &self.form.ranks)?;
        Some(dispatch)
    }

    fn lower(&self, plan: &mut Plan) -> Option<()> {
        let (Form { combine, dtype, ranks }, [rows, steps, columns]) = (self.form, self.counts());
        let busy = 4 * rows * columns >= BUSY_THREADS;
        if steps <= if busy { FEW_STEPS_WHEN_BUSY } else { FEW_STEPS } {
            let mut dispatch = self.dispatch(plan, Stage::InTurn)?;
            plan.bind(
                &mut dispatch,
                array!("shifts", "row", "step"),
                "u32",
                self.shifts,
                &ranks[..2],
            )?;
            return self.write_target(plan, dispatch, rows * columns);
        }

        let entries = sorted_entries(plan, self.shifts, [ranks[0], ranks[1]], false)?;
        let sorted = |plan: &Plan, stage| {
            let mut dispatch = self.dispatch(plan, stage)?;
            plan.bind(&mut dispatch, array!("entries"), entry_type(DType::I32), &entries, &[])?;
            Some(dispatch)
        };
        if combine == Combine::Replace {
            let dispatch = sorted(plan, Stage::LastOfRuns)?;
            return self.write_target(plan, dispatch, rows * steps * columns);
        }

        let blocks_above = |&count: &usize| (count > 2 * RADIX).then(|| count.div_ceil(RADIX));
        let levels: Vec<usize> = std::iter::successors(Some(steps), blocks_above).skip(1).collect();
        let slots = levels.iter().sum::<usize>().max(1);
        let partials = plan.scratch(dtype, &[rows, slots, columns]);
        let (mut unit, mut below, mut start) = (1, 0, 0);
        for &blocks in &levels {
            let mut dispatch = sorted(plan, Stage::Partials)?;
            plan.bind(&mut dispatch, array!(mut "partials"), value_type(dtype), &partials, &[])?;
            dispatch.u32("slots", slots).u32("blocks", blocks).u32("unit", unit);
            dispatch.u32("level_below", below).u32("level", start);
            let groups = assign_items(&mut dispatch, rows * blocks * columns);
            plan.run(dispatch, groups)?;
            (unit, below, start) = (unit * RADIX, start, start + blocks);
        }
        let mut dispatch = sorted(plan, Stage::Runs)?;
        plan.bind(&mut dispatch, array!("partials"), value_type(dtype), &partials, &[])?;
        dispatch.u32("slots", slots).u32("top_unit", unit);
        self.write_target(plan, dispatch, rows * steps * columns)
    }

    /// Runs the last stage once for each window of the target's buffer.
    fn write_target(&self, plan: &mut Plan, mut dispatch: Dispatch, threads: usize) -> Option<()> {
        let (Form { dtype, ranks, .. }, target) = (self.form, &self.target);
        strides(&mut dispatch, array!("out", "row", "step", "column"), target, &ranks);
        let groups = assign_items(&mut dispatch, threads);
        let element = if dtype.size() < 4 { "atomic<u32>" } else { value_type(dtype) };
        let most = plan.target.max_binding_bytes;
        let length = most - most % plan.target.binding_alignment;
        for start in (0..target.bytes).step_by(length) {
            let bytes = length.min(target.bytes - start);
            let window =
                Window { memory: target.memory, start, end: start + bytes.next_multiple_of(16) };
            let mut dispatch = dispatch.clone();
            dispatch.write("out", element, window).u32("out_length", bytes / dtype.size());
            dispatch.u32("out_start", target.layout.offset.wrapping_sub(start / dtype.size()));
            plan.run(dispatch, groups)?;
        }
        Some(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Form {
    combine: Combine,
    dtype: DType,
    /// Of [`DIMS`].
    ranks: [usize; 3],
}

impl Form {
    /// `fn source_at(place)`. A narrow element is the low bits of a word.
    fn load(self) -> String {
        let value = match self.dtype.size() as u32 {
            size @ (1 | 2) => {
                let (count, bits) = (4 / size, 8 * size);
                format!("extractBits(source[at / {count}u], at % {count}u * {bits}u, {bits}u)")
            }
            _ => "source[at]".into(),
        };
        format!("fn source_at(at: u32) -> Value {{ return {value}; }}\n")
    }

    /// `fn put(row, column, shift, value)`, which drops what is outside the bound window.
    fn put(self) -> String {
        let write = match self.dtype.size() as u32 {
            // Other threads own the rest of the word.
            size @ (1 | 2) => {
                let (count, bits, ones) = (4 / size, 8 * size, (1 << (8 * size)) - 1);
                format!(
                    "let bit = at % {count}u * {bits}u;
    atomicAnd(&out[at / {count}u], ~({ones}u << bit));
    atomicOr(&out[at / {count}u], value << bit);"
                )
            }
            _ => "out[at] = combine(out[at], value);".into(),
        };
        let offsets =
            offsets(&["out"], "row", self.ranks[0]) + &offsets(&["out"], "column", self.ranks[2]);
        format!(
            "{offsets}fn put(row: u32, column: u32, shift: u32, value: Value) {{
    let at = p.out_start + out_row(row) + out_column(column) + shift;
    if at >= p.out_length {{ return; }}
    {write}
}}
"
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Stage {
    InTurn,
    LastOfRuns,
    /// For each block of a level, combines the run that its first entry belongs to, up to its end.
    Partials,
    Runs,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Shader(Form, Stage);

const SORTED: &str = "
fn shift_at(row: u32, position: u32) -> u32 {
    return entries[row * p.steps + position].y ^ 0x80000000u;
}
fn sorted_value(row: u32, position: u32, base: u32) -> Value {
    return source_at(base + source_step(entries[row * p.steps + position].x));
}
fn continues(row: u32, position: u32, shift: u32) -> bool {
    return position < p.steps && shift_at(row, position) == shift;
}
";

const PARTIAL_AT: &str = "
fn partial_at(row: u32, slot: u32, column: u32) -> u32 {
    return (row * p.slots + slot) * p.columns + column;
}
";

impl Template for Shader {
    fn print(&self) -> String {
        let Self(form, stage) = *self;
        let mut functions = combine_function(form.combine, form.dtype) + &form.load();
        for (dim, rank) in DIMS.into_iter().zip(form.ranks) {
            functions += &offsets(&["source"], dim, rank);
        }
        functions += &match stage {
            Stage::InTurn => {
                let rows = offsets(&["shifts"], "row", form.ranks[0]);
                form.put() + &rows + &offsets(&["shifts"], "step", form.ranks[1])
            }
            Stage::LastOfRuns => form.put() + SORTED,
            Stage::Partials => [SORTED, PARTIAL_AT].concat(),
            Stage::Runs => form.put() + SORTED + PARTIAL_AT,
        };
        let (positions, body) = match stage {
            Stage::InTurn => ("1u", IN_TURN),
            Stage::LastOfRuns => ("p.steps", LAST_OF_RUNS),
            Stage::Partials => ("p.blocks", PARTIALS),
            Stage::Runs => ("p.steps", RUNS),
        };
        let opening = item_entry_point();
        format!(
            "const RADIX = {RADIX}u;
{functions}{opening}let column = item % p.columns;
let position = item / p.columns % {positions};
let row = item / p.columns / {positions};
let base = p.source_start + source_row(row) + source_column(column);
{body}}}
"
        )
    }
}

const IN_TURN: &str = "let shifts_base = p.shifts_start + shifts_row(row);
for (var index = 0u; index < p.steps; index++) {
    let shift = shifts[shifts_base + shifts_step(index)];
    put(row, column, shift, source_at(base + source_step(index)));
}
";

const LAST_OF_RUNS: &str = "let shift = shift_at(row, position);
if !continues(row, position + 1u, shift) {
    put(row, column, shift, sorted_value(row, position, base));
}
";

const PARTIALS: &str = "let first = position * RADIX;
let shift = shift_at(row, first * p.unit);
var total = Value();
for (var part = first; part < first + RADIX && continues(row, part * p.unit, shift); part++) {
    var value = Value();
    if p.unit == 1u {
        value = sorted_value(row, part, base);
    } else {
        value = partials[partial_at(row, p.level_below + part, column)];
    }
    total = select(combine(total, value), value, part == first);
}
partials[partial_at(row, p.level + position, column)] = total;
";

/// At each level but the top, the walk stops at the first boundary of the level above.
const RUNS: &str = "let shift = shift_at(row, position);
if position > 0u && shift_at(row, position - 1u) == shift { return; }
var total = sorted_value(row, position, base);
var next = position + 1u;
while (p.top_unit == 1u || next % RADIX != 0u) && continues(row, next, shift) {
    total = combine(total, sorted_value(row, next, base));
    next++;
}
var level = 0u;
for (var unit = RADIX; unit <= p.top_unit; unit *= RADIX) {
    while (unit == p.top_unit || next / unit % RADIX != 0u) && continues(row, next, shift) {
        total = combine(total, partials[partial_at(row, level + next / unit, column)]);
        next += unit;
    }
    level += (p.steps + unit - 1u) / unit;
}
put(row, column, shift, total);
";
