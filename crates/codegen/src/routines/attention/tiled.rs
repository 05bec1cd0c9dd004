//! Attention for blocks of queries, with a softmax that is rescaled as keys go by.

use super::arrays::{Form, Heads, K, OUT, Q, V, bases};
use super::blocks::{Blocks, SPARE, TILE};
use crate::Template;
use crate::routines::operand::Operand;
use crate::routines::plan::{Plan, array, offsets};
use crate::routines::syntax::{XYZW, components, lines};

pub(super) fn lower(plan: &mut Plan, heads: &Heads, out: &Operand, lse: &Operand) -> Option<()> {
    let blocks = Blocks::new(out.size(3), plan);
    plan.allows_loops(blocks.turns(heads.k.size(2), heads)).then_some(())?;
    let mut dispatch = heads.dispatch(plan, Tiled(heads.form(), blocks))?;
    heads.bind(plan, &mut dispatch, array!(mut "out", "head", "row"), out)?;
    plan.bind(&mut dispatch, array!(mut "lse", "head"), "f32", lse, &[2])?;
    let groups = blocks.assign(&mut dispatch, heads.queries(), out.size(3));
    plan.run(dispatch, heads.count() * groups)
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Tiled(Form, Blocks);

impl Template for Tiled {
    fn print(&self) -> String {
        let Self(form, blocks) = *self;
        let functions = form.inputs() + &form.store(OUT) + &offsets(&["lse"], "head", 2);
        let opening = blocks.entry_point(true) + &form.input_bases() + &bases(&["out", "lse"]);
        let (sums, each_block) = (blocks.sums("sum"), blocks.each_key_block());
        let scores = blocks.products("s", Q, K)
            + &lines(4, |j| {
                format!("s{j} = scores_of(s{j}, mask_base, own, vec4({}));", Blocks::other(j))
            });
        // The eight threads that share their own rows are two lanes apart.
        let peer = |n: usize| format!("tile[peers + {}u]", 2 * n);
        let peaks = lines(8, |n| format!("peak = max(peak, {});", peer(n)));
        let totals = (0..8).map(peer).collect::<Vec<_>>().join(" + ");
        let each_row =
            |function: &str, of: &str| XYZW.map(|c| format!("{function}({of}.{c})")).join(", ");
        let (shifts, shares) = (each_row("shift_for", "peak"), each_row("share_of", "total"));
        let weights = lines(4, |j| format!("s{j} = exp(s{j} - shift);"));
        let rescale = blocks.each_sum(|i, slice| format!("sum{i}_{slice} *= decay.{};", XYZW[i]));
        let (accumulate, store) =
            (blocks.accumulate("sum", "s", V), blocks.store("sum", OUT, "shares"));
        let logs = components(|c| {
            format!(
                "if own.{c} < p.queries {{
    lse[lse_base + own.{c}] = log_of(peak.{c}, total.{c});
}}"
            )
        });
        format!(
            "{functions}{TILE}{opening}{sums}let peers = {SPARE}u + lane - across * 2u;
var peak = Quad(neg_inf());
var total = Quad();
{each_block}
{scores}tile[{SPARE}u + lane] = max(max(s0, s1), max(s2, s3));
workgroupBarrier();
let old_peak = peak;
{peaks}let shift = Quad({shifts});
let decay = exp(old_peak - shift);
{weights}total = total * decay + ((s0 + s1) + (s2 + s3));
{rescale}{accumulate}}}
workgroupBarrier();
tile[{SPARE}u + lane] = total;
workgroupBarrier();
total = {totals};
let shares = Quad({shares});
{store}if across == 0u && first_column == 0u {{
{logs}}}
}}
"
        )
    }
}
