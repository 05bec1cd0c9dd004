//! A large sparse matrix times a vector, in equal shares of work whatever the lengths of its rows.
//!
//! Think of one list, with each row's entries and then a mark for its end. A workgroup takes a tile
//! of that list, multiplies its entries, and sums the rows that end there. What it has of the next
//! row is its carry, which is added afterwards.

use rushlight_ir::DType;

use super::operand::Operand;
use super::plan::{Plan, array};
use super::syntax::{Real, lines};
use super::teams::{THREADS, Teams, assign_items, item_entry_point, team_entry_point, team_sum};
use crate::{Dispatch, Template, entry_point};

/// So many neighbouring terms are summed beforehand, for the rows that hold them all.
const GROUP: usize = 16;

const SEARCH_WAYS: usize = 8;

fn tile_length(real: Real) -> usize {
    if real == Real::F32 { 8 * THREADS } else { 4 * THREADS }
}

pub(super) fn product(plan: &mut Plan, real: Real, operands: &[Operand; 5]) -> Option<()> {
    let [values, offsets, columns, dense, out] = operands;
    let (rows, entries, scalar) = (out.size(0), values.size(0), real.scalar());
    let tiles = (rows + entries).div_ceil(tile_length(real));
    let first_rows = plan.scratch(DType::I32, &[tiles + 1]);
    let carries = plan.scratch(values.dtype, &[tiles]);
    let start = |plan: &Plan, stage| {
        let mut dispatch = Dispatch::new(TiledProduct { real, stage });
        dispatch.u32("entries", entries).u32("rows", rows);
        plan.bind(&mut dispatch, array!("offsets"), "u32", offsets, &[])?;
        plan.bind(&mut dispatch, array!(mut "first_rows"), "u32", &first_rows, &[])?;
        if stage != Stage::Cut {
            plan.bind(&mut dispatch, array!(mut "carries"), scalar, &carries, &[])?;
            plan.bind(&mut dispatch, array!(mut "out"), scalar, out, &[])?;
        }
        Some(dispatch)
    };

    let mut cut = start(plan, Stage::Cut)?;
    let groups = assign_items(&mut cut, tiles + 1);
    plan.run(cut, groups)?;

    let mut sum = start(plan, Stage::Sum)?;
    sum.u32("last", dense.size(0) - 1);
    plan.bind(&mut sum, array!("values"), scalar, values, &[])?;
    plan.bind(&mut sum, array!("columns"), "u32", columns, &[])?;
    plan.bind(&mut sum, array!("dense"), scalar, dense, &[])?;
    plan.run(sum, tiles)?;

    let mut carry = start(plan, Stage::Carry)?;
    let groups = Teams::new(16, tiles, true).assign(&mut carry, tiles);
    plan.run(carry, groups)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Stage {
    /// Counts the rows that end before each tile.
    Cut,
    Sum,
    /// Completes each tile's first row with the carries of the tiles that it began in.
    Carry,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct TiledProduct {
    real: Real,
    stage: Stage,
}

impl Template for TiledProduct {
    fn print(&self) -> String {
        let (real, scalar) = (self.real, self.real.scalar());
        let main = match self.stage {
            Stage::Cut => cut(),
            Stage::Sum => sum(real),
            Stage::Carry => format!(
                "{}{}let row = first_rows[item];
let has_ended = row < first_rows[item + 1u];
let begun = select(item, (offset(row) + row) / TILE, has_ended);
var sum = {scalar}();
for (var tile = begun + member; tile < item; tile += p.team) {{ sum += carries[tile]; }}
let total = team_sum(lane, member, sum);
if busy && member == 0u && begun < item {{ out[p.out_start + row] += total; }}",
                team_sum(real, 1),
                team_entry_point()
            ),
        };
        format!(
            "{real}const TILE = {}u;
fn offset(row: u32) -> u32 {{ return min(offsets[p.offsets_start + min(row, p.rows)], p.entries); }}
{main}
}}
",
            tile_length(real)
        )
    }
}

/// A search that tries several rows at once, since each round waits for memory.
fn cut() -> String {
    let probes = lines(SEARCH_WAYS - 1, |i| {
        format!("passed += ends_before(low + {}u * stride, high, item * TILE);", i + 1)
    });
    format!(
        "fn ends_before(rows: u32, most: u32, place: u32) -> u32 {{
    let end = offset(rows) + rows;
    return select(0u, 1u, rows <= most && end <= place);
}}
{}var low = 0u;
var high = p.rows;
while low < high {{
    let stride = (high - low) / {SEARCH_WAYS}u + 1u;
    var passed = 0u;
    {probes}low += passed * stride;
    high = min(high, low + stride - 1u);
}}
first_rows[item] = low;",
        item_entry_point()
    )
}

fn sum(real: Real) -> String {
    let (tile, scalar, opening) = (tile_length(real), real.scalar(), entry_point(THREADS as u32));
    let loads = lines(tile / THREADS, |i| {
        format!(
            "let at{i} = min(first + min({}u + lane, count), p.entries - 1u);
let column{i} = min(columns[p.columns_start + at{i}], p.last);
let value{i} = values[p.values_start + at{i}];",
            i * THREADS
        )
    });
    let products = lines(tile / THREADS, |i| {
        format!("terms[{}u + lane] = value{i} * dense[p.dense_start + column{i}];", i * THREADS)
    });
    // Threads begin at different places in their groups, to read different banks.
    let group_terms =
        lines(GROUP, |i| format!("sum += terms[lane * {GROUP}u + (lane / 2u + {i}u) % {GROUP}u];"));
    format!(
        "var<workgroup> terms: array<{scalar}, {}>;
{opening}let first_row = first_rows[group];
let open_row = first_rows[group + 1u];
let first = min(group * TILE - first_row, p.entries);
let count = min((group + 1u) * TILE - open_row, p.entries) - first;
// Asked for early, so that they have come by the time they are needed.
var row_start = offset(first_row + lane);
var row_end = offset(first_row + lane + 1u);
{loads}{products}workgroupBarrier();
if lane < TILE / {GROUP}u {{
    var sum = {scalar}();
    {group_terms}terms[TILE + lane] = sum;
}}
workgroupBarrier();
for (var row = first_row + lane; row <= open_row; row += {THREADS}u) {{
    var at = max(row_start, first) - first;
    let end = min(max(row_end, first) - first, count);
    var sum = {scalar}();
    while at < end {{
        let is_whole = at % {GROUP}u == 0u && at + {GROUP}u <= end;
        sum += terms[select(at, TILE + at / {GROUP}u, is_whole)];
        at += select(1u, {GROUP}u, is_whole);
    }}
    if row < open_row {{ out[p.out_start + row] = sum; }} else {{ carries[group] = sum; }}
    if row + {THREADS}u <= open_row {{
        row_start = offset(row + {THREADS}u);
        row_end = offset(row + {THREADS}u + 1u);
    }}
}}",
        tile + tile / GROUP
    )
}
