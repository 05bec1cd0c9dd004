//! Running sums, products and extremes.
//!
//! A team scans one chunk of a row. Longer rows take the totals of their chunks, scan those, and
//! then scan each chunk onward from the total before it.

use rushlight_ir::{Combine, DType};

use super::operand::{Operand, merge};
use super::pieces::Cuts;
use super::plan::{Plan, array, offsets, sizes};
use super::syntax::{XYZW, combine_function, lines, value_type};
use super::teams::{THREADS, Teams, team_entry_point};
use crate::{Dispatch, Template};

/// The consecutive elements that one thread holds.
const RUN: usize = 8;

pub(super) fn lower(plan: &mut Plan, mut operands: Vec<Operand>, combine: Combine) -> Option<()> {
    (operands[0].dtype != DType::F64 || plan.target.float64).then_some(())?;
    let row_dims = 0..operands[0].rank() - 1;
    let rank = merge(&mut operands, row_dims);
    Cuts::leading(rank, 2)
        .each(plan, &operands, &mut |plan, piece, _| scan(plan, combine, &piece[0], &piece[1]))
}

pub(super) fn scan(plan: &mut Plan, combine: Combine, x: &Operand, y: &Operand) -> Option<()> {
    let (rank, dtype) = (x.rank() - 1, x.dtype);
    let (rows, length) = (x.count(0..rank), x.size(rank));
    let row_stride = (0..rank).rfind(|&dim| x.size(dim) > 1).map(|dim| x.stride(dim));
    let adjacent = row_stride.is_none_or(|row| row == 0 || row.abs() >= x.stride(rank).abs());
    let teams = Teams::new(length.div_ceil(RUN), rows, adjacent);
    let chunks = length.div_ceil(teams.size * RUN);
    let run = |plan: &mut Plan, stage: Stage, out: &Operand, carries: Option<&Operand>| {
        let is_stored = stage != Stage::Totals;
        let quads = dtype.size() == 4
            && x.has_quads_along(rank)
            && (!is_stored || out.has_quads_along(rank));
        let mut dispatch = Dispatch::new(Scan { combine, dtype, rank, stage, quads });
        let element = value_type(dtype);
        let quad = if dtype.is_float() { "vec4<f32>" } else { "vec4<i32>" };
        let [read, written] = [quads, quads && is_stored].map(|x| if x { quad } else { element });
        sizes(&mut dispatch, "row", &x.layout.shape[..rank]);
        dispatch.u32("rows", rows).u32("length", length).u32("chunks", chunks);
        plan.bind(&mut dispatch, array!("x", "row", "step"), read, x, &[rank])?;
        plan.bind(&mut dispatch, array!(mut "y", "row", "step"), written, out, &[rank])?;
        if let Some(carries) = carries {
            plan.bind(&mut dispatch, array!("carries"), element, carries, &[])?;
        }
        let groups = teams.assign(&mut dispatch, rows * chunks);
        plan.run(dispatch, groups)
    };
    if chunks == 1 {
        return run(plan, Stage::Whole, y, None);
    }
    let mut shape = x.layout.shape.clone();
    shape[rank] = chunks;
    let (totals, carries) = (plan.scratch(dtype, &shape), plan.scratch(dtype, &shape));
    run(plan, Stage::Totals, &totals, None)?;
    scan(plan, combine, &totals, &carries)?;
    run(plan, Stage::Onward, y, Some(&carries))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Stage {
    Whole,
    Totals,
    Onward,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Scan {
    combine: Combine,
    dtype: DType,
    rank: usize,
    stage: Stage,
    /// Whether elements are loaded and stored four at a time.
    quads: bool,
}

impl Template for Scan {
    // Places past the end repeat the last elements. Only results that are not stored depend on them,
    // so no identity is needed.
    fn print(&self) -> String {
        let functions =
            combine_function(self.combine, self.dtype) + &offsets(&["x", "y"], "row", self.rank);
        let opening = team_entry_point();
        let loads = lines(RUN, |i| match (self.quads, i % 4) {
            (false, _) => {
                format!("var v{i} = x[x_base + min(first + {i}u, p.length - 1u) * p.x_step];")
            }
            (true, 0) => format!(
                "let quad{i} = x[(x_base + min(first + {i}u, p.length - 4u)) / 4u];
var v{i} = quad{i}.x;"
            ),
            (true, part) => format!("var v{i} = quad{}.{};", i - part, XYZW[part]),
        });
        let within = lines(RUN - 1, |i| format!("v{0} = combine(v{i}, v{0});", i + 1));
        let prepend = |earlier: &str| {
            let each = lines(RUN, |i| format!("v{i} = combine(earlier, v{i});"));
            format!("{{ let earlier = {earlier};\n{each}}}\n")
        };
        let mut finish = format!("if member > 0u {}", prepend("totals[lane - p.gap]"));
        if self.stage == Stage::Onward {
            finish += &format!("if chunk > 0u {}", prepend("carries[row * p.chunks + chunk - 1u]"));
        }
        finish += &lines(RUN, |i| {
            let store = match (self.quads, i % 4) {
                (false, _) => format!("y[y_base + (first + {i}u) * p.y_step] = v{i};"),
                (true, 0) => {
                    let parts = [0, 1, 2, 3].map(|part| format!("v{}", i + part)).join(", ");
                    format!("y[(y_base + first + {i}u) / 4u] = vec4({parts});")
                }
                (true, _) => return String::new(),
            };
            format!("if first + {i}u < p.length {{ {store} }}")
        });
        if self.stage == Stage::Totals {
            finish = "if member == p.team - 1u { y[y_base + chunk] = total; }\n".into();
        }
        format!(
            "{functions}var<workgroup> totals: array<Value, {THREADS}>;
{opening}let row = item % p.rows;
let chunk = item / p.rows;
let first = (chunk * p.team + member) * {RUN}u;
let x_base = p.x_start + x_row(row);
let y_base = p.y_start + y_row(row);
{loads}{within}var total = v{};
totals[lane] = total;
for (var reach = 1u; reach < p.team; reach *= 2u) {{
    workgroupBarrier();
    if member >= reach {{ total = combine(totals[lane - reach * p.gap], total); }}
    workgroupBarrier();
    totals[lane] = total;
}}
workgroupBarrier();
if !busy {{ return; }}
{finish}}}
",
            RUN - 1
        )
    }
}
