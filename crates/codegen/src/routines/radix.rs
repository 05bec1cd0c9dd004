//! Orders the entries of long rows by their keys, a byte at a time from the lowest.
//!
//! A pass counts each tile's digits, scans the counts, and moves the entries to their places. A tile
//! is first put in order within its workgroup, so that neighbouring threads write neighbouring places.

use rushlight_ir::{Combine, DType};

use super::operand::Operand;
use super::plan::{Plan, array};
use super::scan::scan;
use super::sort::entry_type;
use super::syntax::lines;
use super::teams::THREADS;
use crate::{Dispatch, Template, entry_point};

/// One for each thread.
const DIGITS: usize = THREADS;
/// The entries that one thread holds.
const RUN: usize = 8;
const TILE: usize = THREADS * RUN;

/// Sorts contiguous `[rows, length, 2]` entries in place, keeping equal keys in order.
pub(super) fn sort(plan: &mut Plan, entries: &Operand) -> Option<()> {
    let (dtype, element) = (entries.dtype, entry_type(entries.dtype));
    let (rows, length) = (entries.size(0), entries.size(1));
    let tiles = length.div_ceil(TILE);
    let [counts, ends] = [(); 2].map(|()| plan.scratch(DType::I32, &[rows, DIGITS * tiles]));
    let spare = plan.scratch(dtype, &entries.layout.shape);
    let (mut from, mut to) = (entries, &spare);
    for byte in 0..dtype.size() {
        let start = |plan: &Plan, stage| {
            let mut dispatch = Dispatch::new(RadixPass { has_long_keys: dtype.size() == 8, stage });
            dispatch.u32("length", length).u32("tiles", tiles).u32("shift", 8 * byte);
            plan.bind(&mut dispatch, array!("entries"), element, from, &[])?;
            Some(dispatch)
        };
        let mut count = start(plan, Stage::Count)?;
        plan.bind(&mut count, array!(mut "counts"), "u32", &counts, &[])?;
        plan.run(count, rows * tiles)?;
        scan(plan, Combine::Add, &counts, &ends)?;
        let mut place = start(plan, Stage::Place)?;
        plan.bind(&mut place, array!("ends"), "u32", &ends, &[])?;
        plan.bind(&mut place, array!(mut "placed"), element, to, &[])?;
        plan.run(place, rows * tiles)?;
        (from, to) = (to, from);
    }
    Some(())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Stage {
    Count,
    Place,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct RadixPass {
    has_long_keys: bool,
    stage: Stage,
}

impl Template for RadixPass {
    fn print(&self) -> String {
        let word = if self.has_long_keys { "select(e.y, e.z, p.shift >= 32u)" } else { "e.y" };
        let (shared, body) = match self.stage {
            Stage::Count => (String::new(), count()),
            Stage::Place => (format!("var<workgroup> starts: array<u32, {TILE}>;"), place()),
        };
        // A band is 32 threads, one for each bit of a word, and holds consecutive entries.
        let digits = lines(RUN, |i| {
            format!(
                "let slot{i} = band * {}u + {}u + (lane & 31u);
let digit{i} = select(255u, digit_at(first + min(slot{i}, filled - 1u)), slot{i} < filled);",
                32 * RUN,
                32 * i
            )
        });
        let opening = entry_point(THREADS as u32);
        format!(
            "var<workgroup> cells: array<atomic<u32>, {TILE}>;
{shared}
fn digit_at(at: u32) -> u32 {{
    let e = entries[at];
    return ({word} >> (p.shift & 31u)) & 255u;
}}
{opening}let row = group / p.tiles;
let tile = group % p.tiles;
let first = row * p.length + tile * {TILE}u;
let filled = min(p.length - tile * {TILE}u, {TILE}u);
let counter = (row * {DIGITS}u + lane) * p.tiles + tile;
let band = lane / 32u;
{digits}{body}}}
"
        )
    }
}

fn count() -> String {
    let adds =
        lines(RUN, |i| format!("if slot{i} < filled {{ atomicAdd(&cells[digit{i}], 1u); }}"));
    format!(
        "atomicStore(&cells[lane], 0u);
workgroupBarrier();
{adds}workgroupBarrier();
counts[counter] = atomicLoad(&cells[lane]);
"
    )
}

/// For each band and digit, `cells` first marks the threads that hold it in this round, and `starts`
/// counts those of earlier rounds. Slots past the end have the last digit, so they stay at the end.
fn place() -> String {
    let bands = THREADS / 32;
    let clear = lines(bands, |b| {
        format!("atomicStore(&cells[{0}u + lane], 0u); starts[{0}u + lane] = 0u;", b * DIGITS)
    });
    let rounds = lines(RUN, |i| {
        format!(
            "let cell{i} = band * {DIGITS}u + digit{i};
workgroupBarrier();
atomicOr(&cells[cell{i}], bit);
workgroupBarrier();
let peers{i} = atomicLoad(&cells[cell{i}]);
let rank{i} = starts[cell{i}] + countOneBits(peers{i} & (bit - 1u));
workgroupBarrier();
if (peers{i} >> (lane & 31u)) == 1u {{ atomicStore(&cells[cell{i}], 0u); starts[cell{i}] = rank{i} + 1u; }}"
        )
    });
    let totals =
        lines(bands, |b| format!("let below{b} = own; own += starts[{}u + lane];", b * DIGITS));
    let starts = lines(bands, |b| format!("starts[{}u + lane] = start + below{b};", b * DIGITS));
    let order = lines(RUN, |i| format!("atomicStore(&cells[starts[cell{i}] + rank{i}], slot{i});"));
    let moves = lines(RUN, |i| {
        format!(
            "{{ let at = {}u + lane;
let origin = first + min(atomicLoad(&cells[at]), filled - 1u);
let entry = entries[origin];
let goal = starts[digit_at(origin)] + at;
if at < filled {{ placed[goal] = entry; }} }}",
            i * THREADS
        )
    });
    format!(
        "var base = row * p.length;
if lane + tile > 0u {{ base += ends[counter - 1u]; }}
let bit = 1u << (lane & 31u);
{clear}{rounds}workgroupBarrier();
var own = 0u;
{totals}var end = own;
for (var reach = 1u; reach < {DIGITS}u; reach *= 2u) {{
    atomicStore(&cells[lane], end);
    workgroupBarrier();
    if lane >= reach {{ end += atomicLoad(&cells[lane - reach]); }}
    workgroupBarrier();
}}
let start = end - own;
{starts}workgroupBarrier();
{order}workgroupBarrier();
starts[lane] = base - start;
workgroupBarrier();
{moves}"
    )
}
