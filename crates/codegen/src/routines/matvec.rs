//! Products with few rows, which take as long as reading the other matrix once.
//!
//! A team computes one column of the result, for one row or for a quad of rows.

use super::matmul::{Access, Matmul, batch_code};
use super::partial_sums::store_function;
use super::plan::Plan;
use super::syntax::{Real, XYZW, lines};
use super::teams::{BUSY_THREADS, Teams, team_entry_point, team_sum};
use super::tiling::Extents;
use crate::{Dispatch, Template};

/// The loads that a thread has in flight at once.
const UNROLL: usize = 4;

/// A second dispatch pays only where each thread would otherwise load more than this.
const LONG_LOOP: usize = 64;

pub(super) fn lower(plan: &mut Plan, product: &Matmul) -> Option<()> {
    let Matmul { real, rank, .. } = *product;
    let Extents { batches, m, n, k } = product.extents();
    let adjacent = n == 1 || !Access::of(&product.b, rank).along_rows;
    let quads = product.a.has_quads_along(rank + 1) && product.b.has_quads_along(rank + 1);
    let (width, rows) = (if quads { 4 } else { 1 }, if m == 1 { 1 } else { 4 });
    let (loads, outputs) = (k / width, batches * m.div_ceil(rows) * n);

    let to_fill = BUSY_THREADS.div_ceil(outputs).min(loads.div_ceil(UNROLL));
    let to_coalesce = if adjacent { (loads / 2).min(32) } else { 1 };
    let teams = Teams::new(to_fill.max(to_coalesce), outputs, adjacent);
    let wanted = if loads > LONG_LOOP * teams.size { to_fill / teams.size } else { 1 };
    let chunk = loads.div_ceil(wanted.clamp(1, product.out.max_splits(plan)));
    let splits = loads.div_ceil(chunk);
    plan.allows_loops(chunk / teams.size / UNROLL).then_some(())?;

    let addend = product.addend.is_some();
    let mut dispatch = Dispatch::new(Matvec { real, rank, rows, quads, addend });
    dispatch.u32("m", m).u32("n", n).u32("loads", loads).u32("chunk", chunk);
    dispatch.u32("row_groups", m.div_ceil(rows));
    let groups = teams.assign(&mut dispatch, outputs * splits);
    product.run(plan, dispatch, [width, width, 1], groups, splits)
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Matvec {
    real: Real,
    rank: usize,
    /// 1 or 4.
    rows: usize,
    /// Whether both matrices are read as quads along `k`.
    quads: bool,
    addend: bool,
}

impl Template for Matvec {
    fn print(&self) -> String {
        let Self { real, rows, .. } = *self;
        let (offsets, bases) = batch_code(self.rank, self.addend);
        let (element, width, a_k, b_k) =
            if self.quads { ("Quad", 4, "1u", "1u") } else { ("Real", 1, "p.a_k", "p.b_k") };
        let setup = lines(rows, |i| {
            let row = format!("min(first_row + {i}u, p.m - 1u)");
            format!("let a{i} = (a_base + {row} * p.a_row) / {width}u; var sum{i} = {element}();")
        });
        let add = |k: &str| {
            let sums =
                lines(rows, |i| format!("sum{i} = fma(a[a{i} + at * {a_k}], right, sum{i});"));
            format!("{{ let at = {k}; let right = b[b0 + at * {b_k}];\n{sums}}}")
        };
        let (add_many, add_one) = (lines(UNROLL, |u| add(&format!("k + {u}u * p.team"))), add("k"));
        let folded = (0..rows).map(|i| match self.quads {
            true => format!("(sum{i}.x + sum{i}.y) + (sum{i}.z + sum{i}.w)"),
            false => format!("sum{i}"),
        });
        let (folded, totals) = (folded.collect::<Vec<_>>().join(", "), real.vector(rows));
        let addend = match self.addend {
            true => {
                "if split == 0u {
    value += addend[addend_base + row * p.addend_row + column * p.addend_column];
}"
            }
            false => "",
        };
        let stores = lines(rows, |i| {
            let value = if rows == 1 { "totals".into() } else { format!("totals.{}", XYZW[i]) };
            format!(
                "if first_row + {i}u < p.m {{ let row = first_row + {i}u; var value = {value};
{addend}
store(out_base + split * p.out_split + row * p.out_row + column * p.out_column, value); }}"
            )
        });
        let (sum, store, opening) =
            (team_sum(real, rows), store_function("Real"), team_entry_point());
        format!(
            "{real}{offsets}{sum}{store}{opening}let column = item % p.n;
let first_row = item / p.n % p.row_groups * {rows}u;
let split = item / (p.n * p.row_groups) % p.splits;
let batch = item / (p.n * p.row_groups * p.splits);
{bases}let b0 = (b_base + column * p.b_row) / {width}u;
{setup}let end = min((split + 1u) * p.chunk, p.loads);
var k = split * p.chunk + member;
for (; k + ({UNROLL}u - 1u) * p.team < end; k += {UNROLL}u * p.team) {{
{add_many}}}
for (; k < end; k += p.team) {add_one}
let totals = team_sum(lane, member, {totals}({folded}));
if busy && member == 0u {{
{stores}}}
}}
"
        )
    }
}
