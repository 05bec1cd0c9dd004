//! A stable sort of rows of any length.
//!
//! An entry is a key with its position, which breaks ties. Workgroups sort blocks of entries with a
//! bitonic network; sorted runs are then merged in pairs, each entry placed by bisection. Where
//! that would take many passes over much memory, [`radix`] sorts the entries instead.

use rushlight_ir::DType;

use super::operand::{Operand, merge};
use super::order::key_functions;
use super::pieces::Cuts;
use super::plan::{Plan, array, offsets, sizes};
use super::radix;
use super::syntax::bits_type;
use super::teams::{THREADS, assign_items, item_entry_point};
use crate::{Dispatch, Template, entry_point};

/// The entries that a workgroup sorts: one block of a long row, or several short rows.
const BLOCK: usize = 1024;

/// With fewer entries, the radix sort's launches take longer than merging does.
const LEAST_FOR_RADIX: usize = 1 << 18;

pub(super) fn lower(plan: &mut Plan, mut operands: Vec<Operand>, descending: bool) -> Option<()> {
    let (dtype, row_dims) = (operands[0].dtype, 0..operands[0].rank() - 1);
    let rank = merge(&mut operands, row_dims);
    let mut entry_shape = operands[0].layout.shape.clone();
    entry_shape.push(2);
    operands.push(Operand::placeholder(dtype, &entry_shape));
    Cuts::leading(rank, 4).each(plan, &operands, &mut |plan, piece, _| {
        let (x, element) = (&piece[0], bits_type(dtype));
        let entries = sorted_entries(plan, x, [rank, 1], descending)?;
        let mut gather = Dispatch::new(Gather { rank, dtype });
        sizes(&mut gather, "row", &x.layout.shape[..rank]);
        gather.u32("length", x.size(rank)).stride("flip", -isize::from(descending));
        plan.bind(&mut gather, array!("entries"), entry_type(dtype), &entries, &[])?;
        plan.bind(&mut gather, array!("x", "row", "step"), element, x, &[rank])?;
        plan.bind(&mut gather, array!(mut "values", "row", "step"), element, &piece[1], &[rank])?;
        plan.bind(
            &mut gather,
            array!(mut "indices", "row", "step"),
            "vec2<u32>",
            &piece[2],
            &[rank],
        )?;
        let groups = assign_items(&mut gather, x.layout.numel());
        plan.run(gather, groups)
    })
}

/// The WGSL type of an entry: its position is `x`, and its key comes next.
pub(super) fn entry_type(dtype: DType) -> &'static str {
    if dtype.size() == 8 { "vec4<u32>" } else { "vec2<u32>" }
}

/// Scratch with the entries of each row in order. `ranks` are those of the rows and of the steps.
pub(super) fn sorted_entries(
    plan: &mut Plan,
    x: &Operand,
    ranks: [usize; 2],
    descending: bool,
) -> Option<Operand> {
    let (dtype, element) = (x.dtype, entry_type(x.dtype));
    let (row_dims, step_dims) = (0..ranks[0], ranks[0]..ranks[0] + ranks[1]);
    let (rows, length) = (x.count(row_dims.clone()), x.count(step_dims.clone()));
    let mut entries = plan.scratch(dtype, &[rows, length, 2]);

    let by_digits = length > BLOCK << (dtype.size() / 2) && rows * length >= LEAST_FOR_RADIX;
    let mut sorted = if by_digits { 1 } else { length.next_power_of_two().min(BLOCK) };
    let mut blocks = Dispatch::new(SortBlocks { dtype, ranks });
    sizes(&mut blocks, "row", &x.layout.shape[row_dims]);
    sizes(&mut blocks, "step", &x.layout.shape[step_dims]);
    blocks.u32("rows", rows).u32("length", length).u32("span", sorted);
    blocks.u32("padded_length", length.next_multiple_of(sorted));
    blocks.stride("flip", -isize::from(descending));
    plan.bind(&mut blocks, array!("x", "row", "step"), bits_type(dtype), x, &ranks)?;
    plan.bind(&mut blocks, array!(mut "entries"), element, &entries, &[])?;
    plan.run(blocks, (rows * length.next_multiple_of(sorted)).div_ceil(BLOCK))?;

    if by_digits {
        return radix::sort(plan, &entries).map(|()| entries);
    }
    let mut spare = None;
    while sorted < length {
        let merged = spare.unwrap_or_else(|| plan.scratch(dtype, &[rows, length, 2]));
        let mut merge = Dispatch::new(MergeRuns(dtype));
        merge.u32("length", length).u32("run", sorted);
        plan.bind(&mut merge, array!("entries"), element, &entries, &[])?;
        plan.bind(&mut merge, array!(mut "merged"), element, &merged, &[])?;
        let groups = assign_items(&mut merge, rows * length);
        plan.run(merge, groups)?;
        spare = Some(std::mem::replace(&mut entries, merged));
        sorted *= 2;
    }
    Some(entries)
}

fn entry_functions(dtype: DType) -> String {
    let (keys, entry) = (key_functions(dtype), entry_type(dtype));
    let (key, filler) = if dtype.size() == 8 { ("yz", ", 0u") } else { ("y", "") };
    format!(
        "{keys}alias Entry = {entry};
fn entry_of(position: u32, key: Bits) -> Entry {{ return Entry(position, key{filler}); }}
fn key_in(entry: Entry) -> Bits {{ return entry.{key}; }}
fn precedes(a: Entry, b: Entry) -> bool {{
    return select(key_less(a.{key}, b.{key}), (a.x < b.x), keys_equal(a.{key}, b.{key}));
}}
"
    )
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct SortBlocks {
    dtype: DType,
    ranks: [usize; 2],
}

impl Template for SortBlocks {
    fn print(&self) -> String {
        let offsets =
            offsets(&["x"], "row", self.ranks[0]) + &offsets(&["x"], "step", self.ranks[1]);
        let (functions, opening) = (entry_functions(self.dtype), entry_point(THREADS as u32));
        let each_slot = format!(
            "for (var slot = lane; slot < {BLOCK}u; slot += {THREADS}u) {{
    let row = (group * {BLOCK}u + slot) / p.padded_length;
    let position = (group * {BLOCK}u + slot) % p.padded_length;
    let exists = (row < p.rows) && (position < p.length);"
        );
        // Padding has the greatest key and the latest positions, so it stays at the end.
        format!(
            "{functions}{offsets}var<workgroup> block: array<Entry, {BLOCK}>;
{opening}{each_slot}
    var key = ~Bits();
    if exists {{ key = key_of(x[p.x_start + x_row(row) + x_step(position)]) ^ Bits(p.flip); }}
    block[slot] = entry_of(position, key);
}}
for (var size = 2u; size <= p.span; size *= 2u) {{
    for (var gap = size / 2u; gap > 0u; gap /= 2u) {{
        workgroupBarrier();
        for (var pair = lane; pair < {BLOCK}u / 2u; pair += {THREADS}u) {{
            let low = 2u * pair - (pair & (gap - 1u));
            let high = low ^ select(gap, size - 1u, 2u * gap == size);
            let a = block[low];
            let b = block[high];
            if precedes(b, a) {{ block[low] = b; block[high] = a; }}
        }}
    }}
}}
workgroupBarrier();
{each_slot}
    if exists {{ entries[row * p.length + position] = block[slot]; }}
}}
}}
"
        )
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct MergeRuns(DType);

impl Template for MergeRuns {
    fn print(&self) -> String {
        let (functions, opening) = (entry_functions(self.0), item_entry_point());
        format!(
            "{functions}{opening}let position = item % p.length;
let row_start = item - position;
let entry = entries[item];
let other_run = min((position & ~(p.run - 1u)) ^ p.run, p.length);
var low = other_run;
var high = min(other_run + p.run, p.length);
while low < high {{
    let middle = (low + high) / 2u;
    let rival = entries[row_start + middle];
    if precedes(rival, entry) {{ low = middle + 1u; }} else {{ high = middle; }}
}}
merged[row_start + (position & ~p.run) + (low - other_run)] = entry;
}}
"
        )
    }
}

/// Writes the results. Keys lose a zero's sign and a NaN's bits, so those come from the input.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Gather {
    dtype: DType,
    rank: usize,
}

impl Template for Gather {
    fn print(&self) -> String {
        let offsets = offsets(&["x", "values", "indices"], "row", self.rank);
        let (functions, opening) = (entry_functions(self.dtype), item_entry_point());
        format!(
            "{functions}{offsets}{opening}let row = item / p.length;
let position = item % p.length;
let origin = entries[item].x;
let key = key_in(entries[item]) ^ Bits(p.flip);
var value = bits_of(key);
if keys_equal(key, ~Bits()) || keys_equal(key, key_of(Bits())) {{
    value = x[p.x_start + x_row(row) + origin * p.x_step];
}}
values[p.values_start + values_row(row) + position * p.values_step] = value;
indices[p.indices_start + indices_row(row) + position * p.indices_step] = vec2(origin, 0u);
}}
"
        )
    }
}
