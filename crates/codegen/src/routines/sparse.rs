//! A sparse matrix times a dense one, and chosen elements of a dense product.
//!
//! A team, sized by the mean length of the rows, computes one element or quad of the result. So
//! that a long row does not hold it up, aligned blocks of entries that lie within one row are summed
//! beforehand, then blocks of those sums, and so on. A row takes its middle from the next level.
//! A large matrix with uneven rows, times a vector, goes to [`sparse_tiles`] instead.

use rushlight_ir::{DType, Sparse};

use super::operand::{MAX_COUNT, Operand};
use super::plan::{Plan, array};
use super::sparse_tiles;
use super::syntax::{Real, lines};
use super::teams::{BUSY_THREADS, Teams, team_entry_point, team_sum};
use crate::{Dispatch, Template};

/// The loads that a thread usually has in flight at once.
const UNROLL: usize = 4;

/// The terms that each member of a row's team would add in one block.
const BLOCK_PER_MEMBER: usize = 64;

/// With fewer entries, the launches of [`sparse_tiles`] cost more than its balance saves.
const LEAST_FOR_TILES: usize = 1 << 16;

pub(super) fn lower(plan: &mut Plan, operands: Vec<Operand>, routine: Sparse) -> Option<()> {
    let real = plan.real(operands[0].dtype)?;
    let operands = <[Operand; 5]>::try_from(operands).ok()?;
    operands.iter().all(|x| x.layout.numel() <= MAX_COUNT).then_some(())?;
    match routine {
        Sparse::Product { longest } => product(plan, real, &operands, longest),
        Sparse::Sampled => sampled(plan, real, &operands),
        _ => None,
    }
}

fn product(plan: &mut Plan, real: Real, operands: &[Operand; 5], longest: usize) -> Option<()> {
    let [values, offsets, columns, dense, out] = operands;
    let lanes = if dense.has_quads_along(1) && out.has_quads_along(1) { 4 } else { 1 };
    let (rows, entries, width) = (out.size(0), values.size(0), out.size(1) / lanes);
    let (mean, element) = (entries.div_ceil(rows), real.vector(lanes));
    let is_uneven = longest > 4 * mean.max(UNROLL);
    if out.size(1) == 1 && entries >= LEAST_FOR_TILES && is_uneven {
        return sparse_tiles::product(plan, real, operands);
    }
    let teams_for = |items: usize, terms: usize| {
        let to_fill = BUSY_THREADS.div_ceil(items).min(terms.div_ceil(UNROLL));
        let to_coalesce = if width == 1 { 1 << (terms / UNROLL).clamp(1, 32).ilog2() } else { 1 };
        Teams::new(to_fill.max(to_coalesce), items, width == 1)
    };
    let teams = teams_for(rows * width, mean);
    // A vector's product waits for memory, so a member asks for all its share of a mean row at once.
    let share = mean.div_ceil(teams.size).clamp(UNROLL - 1, 2 * UNROLL);
    let block = BLOCK_PER_MEMBER * teams.size;

    // How many sums each level has.
    let (mut levels, mut span, mut count) = (Vec::new(), longest.min(entries), entries);
    while span > 2 * block {
        (span, count) = (span / block, count / block);
        levels.push(count);
    }
    let stored = levels.iter().sum::<usize>() * out.size(1);
    (stored <= MAX_COUNT).then_some(())?;
    let dtype = if real == Real::F32 { DType::F32 } else { DType::F64 };
    let sums = (stored > 0).then(|| plan.scratch(dtype, &[stored]));

    let start = |plan: &Plan, stage| {
        let unroll = if stage == Stage::Rows && width == 1 { share } else { UNROLL };
        let mut dispatch = Dispatch::new(Product { real, lanes, unroll, stage });
        dispatch.u32("width", width).u32("block_bits", block.ilog2() as usize);
        if stage != Stage::Sums {
            dispatch.u32("entries", entries).u32("rows", rows).u32("last", dense.size(0) - 1);
            plan.bind(&mut dispatch, array!("values"), real.scalar(), values, &[])?;
            plan.bind(&mut dispatch, array!("offsets"), "u32", offsets, &[])?;
            plan.bind(&mut dispatch, array!("columns"), "u32", columns, &[])?;
            plan.bind(&mut dispatch, array!("dense"), element, dense, &[])?;
        }
        Some(dispatch)
    };
    let (mut below, mut first) = (0, 0);
    for (level, &count) in levels.iter().enumerate() {
        let mut dispatch = start(plan, if level == 0 { Stage::Blocks } else { Stage::Sums })?;
        plan.bind(&mut dispatch, array!(mut "sums"), element, sums.as_ref()?, &[])?;
        dispatch.u32("below", below).u32("first", first);
        let groups = teams_for(count * width, block).assign(&mut dispatch, count * width);
        plan.run(dispatch, groups)?;
        (below, first) = (first, first + count);
    }
    let mut dispatch = start(plan, if sums.is_some() { Stage::LongRows } else { Stage::Rows })?;
    if let Some(sums) = &sums {
        plan.bind(&mut dispatch, array!("sums"), element, sums, &[])?;
        dispatch.u32("levels", levels.len());
    }
    plan.bind(&mut dispatch, array!(mut "out"), element, out, &[])?;
    let groups = teams.assign(&mut dispatch, rows * width);
    plan.run(dispatch, groups)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Stage {
    /// Sums the blocks of entries that lie within one row. The others give zero.
    Blocks,
    /// Sums blocks of the level below.
    Sums,
    Rows,
    /// As `Rows`, with the help of the levels.
    LongRows,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Product {
    real: Real,
    /// 1 or 4.
    lanes: usize,
    unroll: usize,
    stage: Stage,
}

/// `fn NAME(low, high, member, column)`: a member's share of the sum of `term` for `at` in a range.
fn range_sum(name: &str, term: &str, unroll: usize) -> String {
    let loads = lines(unroll, |u| {
        format!("let term{u} = {name}_term(min(at + {u}u * p.team, high - 1u), column);")
    });
    let adds =
        lines(unroll, |u| format!("sum += select(Element(), term{u}, at + {u}u * p.team < high);"));
    format!(
        "fn {name}_term(at: u32, column: u32) -> Element {{ return {term}; }}
fn {name}(low: u32, high: u32, member: u32, column: u32) -> Element {{
var sum = Element();
for (var at = low + member; at < high; at += {unroll}u * p.team) {{
{loads}{adds}}}
return sum;
}}
"
    )
}

impl Template for Product {
    fn print(&self) -> String {
        let Self { real, lanes, unroll, stage } = *self;
        let mut code = format!("{real}alias Element = {};\n", real.vector(lanes));
        if stage != Stage::Sums {
            let row = "min(columns[p.columns_start + at], p.last)";
            let factor = format!("dense[p.dense_start / {lanes}u + {row} * p.width + column]");
            let term = format!("values[p.values_start + at] * {factor}");
            code += &range_sum("of_entries", &term, unroll);
            code += "fn offset(row: u32) -> u32 {
    return min(offsets[p.offsets_start + row], p.entries);
}\n";
        }
        if matches!(stage, Stage::Sums | Stage::LongRows) {
            code += &range_sum("of_sums", "sums[at * p.width + column]", unroll);
        }
        let body = match stage {
            Stage::Blocks => {
                "let low = line << p.block_bits;
var row = 0u;
var after = p.rows;
while row + 1u < after {
    let middle = (row + after) / 2u;
    if offset(middle) <= low { row = middle; } else { after = middle; }
}
let high = select(low, low + block, low + block <= offset(row + 1u));
let sum = of_entries(low, high, member, column);"
            }
            Stage::Sums => {
                "let low = p.below + (line << p.block_bits);
let sum = of_sums(low, low + block, member, column);"
            }
            Stage::Rows => "let sum = of_entries(offset(line), offset(line + 1u), member, column);",
            Stage::LongRows => {
                "var low = offset(line);
var high = max(low, offset(line + 1u));
var sum = Element();
var first = 0u;
var count = p.entries;
for (var level = 0u; low < high; level++) {
    let climbs = level < p.levels && high - low > 2u * block;
    let head = select(high, (low + block - 1u) & ~(block - 1u), climbs);
    let tail = select(high, high & ~(block - 1u), climbs);
    if level == 0u {
        sum += of_entries(low, head, member, column) + of_entries(tail, high, member, column);
    } else {
        sum += of_sums(first + low, first + head, member, column);
        sum += of_sums(first + tail, first + high, member, column);
        first += count;
    }
    low = head >> p.block_bits;
    high = tail >> p.block_bits;
    count = count >> p.block_bits;
}"
            }
        };
        let place = match stage {
            Stage::Blocks | Stage::Sums => "sums[p.first * p.width + item]".into(),
            Stage::Rows | Stage::LongRows => format!("out[p.out_start / {lanes}u + item]"),
        };
        let (team_sum, opening) = (team_sum(real, lanes), team_entry_point());
        format!(
            "{code}{team_sum}{opening}let block = 1u << p.block_bits;
var line = item;
var column = 0u;
if p.width > 1u {{ line = item / p.width; column = item % p.width; }}
{body}
let total = team_sum(lane, member, sum);
if busy && member == 0u {{ {place} = total; }}
}}
"
        )
    }
}

fn sampled(plan: &mut Plan, real: Real, operands: &[Operand; 5]) -> Option<()> {
    let [a, b, rows, columns, out] = operands;
    let lanes = if a.has_quads_along(1) && b.has_quads_along(1) { 4 } else { 1 };
    let (entries, width) = (out.size(0), a.size(1) / lanes);
    let to_fill = BUSY_THREADS.div_ceil(entries).min(width.div_ceil(UNROLL));
    let teams = Teams::new(to_fill.max(width.div_ceil(2).min(32)), entries, true);
    plan.allows_loops(width / teams.size).then_some(())?;

    let mut dispatch = Dispatch::new(Sampled { real, lanes });
    dispatch.u32("width", width).u32("a_last", a.size(0) - 1).u32("b_last", b.size(0) - 1);
    plan.bind(&mut dispatch, array!("a"), real.vector(lanes), a, &[])?;
    plan.bind(&mut dispatch, array!("b"), real.vector(lanes), b, &[])?;
    plan.bind(&mut dispatch, array!("rows"), "u32", rows, &[])?;
    plan.bind(&mut dispatch, array!("columns"), "u32", columns, &[])?;
    plan.bind(&mut dispatch, array!(mut "out"), real.scalar(), out, &[])?;
    let groups = teams.assign(&mut dispatch, entries);
    plan.run(dispatch, groups)
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Sampled {
    real: Real,
    /// 1 or 4.
    lanes: usize,
}

impl Template for Sampled {
    fn print(&self) -> String {
        let Self { real, lanes } = *self;
        let folded = if lanes == 4 { "(sum.x + sum.y) + (sum.z + sum.w)" } else { "sum" };
        let (element, team_sum, opening) =
            (real.vector(lanes), team_sum(real, 1), team_entry_point());
        format!(
            "{real}{team_sum}{opening}\
let left = p.a_start / {lanes}u + min(rows[p.rows_start + item], p.a_last) * p.width;
let right = p.b_start / {lanes}u + min(columns[p.columns_start + item], p.b_last) * p.width;
var sum = {element}();
for (var at = member; at < p.width; at += p.team) {{ sum += a[left + at] * b[right + at]; }}
let total = team_sum(lane, member, {folded});
if busy && member == 0u {{ out[p.out_start + item] = total; }}
}}
"
        )
    }
}
