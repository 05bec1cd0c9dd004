//! The tiled product for other arithmetic than a float's: the semirings, and packed int8.

use rushlight_ir::{DType, ReduceOp, Semiring, Ty};

use super::matmul::{Access, batch_code, cuts};
use super::operand::{Operand, merge};
use super::plan::{Plan, array, sizes};
use super::syntax::{lines, value_type};
use crate::kernel::{combiner, identity};
use crate::{Dispatch, Template, entry_point};

/// A workgroup is a square of threads with this side, and goes as far along `k` between barriers.
const SIDE: usize = 16;
/// The terms of one dispatch, where loops must be short.
const SHORT_DEPTH: usize = 1 << 15;

/// With no semiring, this is [`rushlight_ir::Routine::IntMatmul`].
pub(super) fn lower(
    plan: &mut Plan,
    mut operands: Vec<Operand>,
    semiring: Option<Semiring>,
) -> Option<()> {
    let dtype = operands[0].dtype;
    (dtype != DType::F64 || plan.target.float64).then_some(())?;
    let batch_dims = 0..operands[0].rank() - 2;
    let rank = merge(&mut operands, batch_dims);
    operands[1].transpose(rank, rank + 1);
    cuts(rank, 3).each(plan, &operands, &mut |plan, piece, starts| {
        let (m, n, k) = (piece[0].size(rank), piece[1].size(rank), piece[0].size(rank + 1));
        let shares = [m, n].map(|size| if size <= 2 * SIDE { 1 } else { 4 });
        let (down, across) = (m.div_ceil(shares[0] * SIDE), n.div_ceil(shares[1] * SIDE));
        let depth = if plan.allows_loops(k + k / 4) { k } else { SHORT_DEPTH };
        for first in (0..k).step_by(depth) {
            let [mut a, mut b] = [piece[0].clone(), piece[1].clone()];
            for factor in [&mut a, &mut b] {
                factor.narrow(rank + 1, first..k.min(first + depth));
            }
            let along_rows = [&a, &b].map(|factor| Access::of(factor, rank).along_rows);
            let mut dispatch = Dispatch::new(Tiled { semiring, dtype, rank, shares, along_rows });
            dispatch.u32("m", m).u32("n", n).u32("k", a.size(rank + 1));
            dispatch.u32("tiles_down", down).u32("tiles_across", across);
            dispatch.u32("continues", usize::from(starts[rank + 2] + first > 0));
            sizes(&mut dispatch, "batch", &a.layout.shape[..rank]);
            for (names, operand) in [
                (array!("a", "batch", "row", "k"), &a),
                (array!("b", "batch", "row", "k"), &b),
                (array!(mut "out", "batch", "row", "column"), &piece[2]),
            ] {
                plan.bind(&mut dispatch, names, value_type(dtype), operand, &[rank])?;
            }
            plan.run(dispatch, a.count(0..rank) * down * across)?;
        }
        Some(())
    })
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Tiled {
    semiring: Option<Semiring>,
    dtype: DType,
    rank: usize,
    /// The rows and columns of the result that one thread has, [`SIDE`] apart.
    shares: [usize; 2],
    /// For each factor, whether neighbouring threads load neighbouring rows.
    along_rows: [bool; 2],
}

impl Tiled {
    /// The operation that folds, and the expression of `x` and `y` that makes a term.
    fn arithmetic(&self) -> (ReduceOp, String) {
        use ReduceOp::{Max, Min, Sum};
        let (fold, term) = match self.semiring {
            None => return (Sum, "dot4I8Packed(bitcast<u32>(x), bitcast<u32>(y))".into()),
            Some(Semiring::MinPlus) => (Min, Sum),
            Some(Semiring::MaxPlus) => (Max, Sum),
            Some(Semiring::MaxMin) => (Max, Min),
            Some(Semiring::MinMax) => (Min, Max),
            Some(Semiring::PlusMax) => (Sum, Max),
        };
        (fold, format!("{}(x, y)", combiner(term, Ty::of(self.dtype))))
    }

    /// Copies a step of one factor to its tile. Past an edge, the last element is repeated. Each
    /// `k` shuffles the rows in its own way, so that neighbouring threads use distinct banks.
    fn stash(&self, side: usize) -> String {
        let (s, count) = [("a", "p.m"), ("b", "p.n")][side];
        let (row, k) = if self.along_rows[side] { ("across", "down") } else { ("down", "across") };
        let extent = self.shares[side] * SIDE;
        lines(self.shares[side], |share| {
            let further = share * SIDE;
            format!(
                "{s}_tile[{k} * {extent}u + ({row} ^ {k}) + {further}u] = {s}[{s}_base \
+ min({s}_first + {row} + {further}u, {count} - 1u) * p.{s}_row + min(k_step + {k}, p.k - 1u) * p.{s}_k];"
            )
        })
    }
}

impl Template for Tiled {
    fn print(&self) -> String {
        let (ty, value, [height, width]) =
            (Ty::of(self.dtype), value_type(self.dtype), self.shares);
        let (fold, term) = self.arithmetic();
        let (start, fold) = (identity(fold, ty), combiner(fold, ty));
        let (offsets, bases) = batch_code(self.rank, false);
        let (rows, columns, opening) =
            (height * SIDE, width * SIDE, entry_point((SIDE * SIDE) as u32));
        let each = |line: &dyn Fn(usize, usize) -> String| {
            lines(height * width, |n| line(n / width, n % width))
        };
        let sums = each(&|i, j| format!("var c{i}_{j} = {start};"));
        let stash = self.stash(0) + &self.stash(1);
        let lefts = lines(height, |i| {
            format!("let x{i} = a_tile[kk * {rows}u + (down ^ kk) + {}u];", i * SIDE)
        });
        let rights = lines(width, |j| {
            format!("let y{j} = b_tile[kk * {columns}u + (across ^ kk) + {}u];", j * SIDE)
        });
        let steps = each(&|i, j| format!("c{i}_{j} = {fold}(c{i}_{j}, term(x{i}, y{j}));"));
        let stores = each(&|i, j| {
            format!(
                "store(out_base, a_first + down + {}u, b_first + across + {}u, c{i}_{j});",
                i * SIDE,
                j * SIDE
            )
        });
        format!(
            "var<workgroup> a_tile: array<{value}, {rows} * {SIDE}>;
var<workgroup> b_tile: array<{value}, {columns} * {SIDE}>;
{offsets}fn term(x: {value}, y: {value}) -> {value} {{ return {term}; }}
fn store(base: u32, row: u32, column: u32, result: {value}) {{
    if row >= p.m || column >= p.n {{ return; }}
    let at = base + row * p.out_row + column * p.out_column;
    if p.continues != 0u {{ out[at] = {fold}(out[at], result); }} else {{ out[at] = result; }}
}}
{opening}let a_first = group / p.tiles_across % p.tiles_down * {rows}u;
let b_first = group % p.tiles_across * {columns}u;
let batch = group / (p.tiles_across * p.tiles_down);
let down = lane / {SIDE}u;
let across = lane % {SIDE}u;
{bases}{sums}for (var k_step = 0u; k_step < p.k; k_step += {SIDE}u) {{
{stash}workgroupBarrier();
for (var kk = 0u; kk < min({SIDE}u, p.k - k_step); kk++) {{
{lefts}{rights}{steps}}}
workgroupBarrier();
}}
{stores}}}
"
        )
    }
}
