//! Attention's gradients. One pass owns queries and another owns keys, and both compute the scores
//! again, so that no sum is shared between workgroups.

use super::arrays::{Form, Heads, K, Matrix, OUT, Q, SOFTMAX, V, bases};
use super::blocks::{Blocks, OTHER_ROWS, TILE};
use crate::Template;
use crate::routines::operand::Operand;
use crate::routines::plan::{Plan, array, offsets};
use crate::routines::syntax::{Real, XYZW, lines};
use crate::routines::teams::{Teams, team_entry_point, team_sum};

const GRAD_OUT: Matrix = Matrix("grad_out", OUT.1, OUT.2);
const GRAD_Q: Matrix = Matrix("grad_q", Q.1, Q.2);
const GRAD_K: Matrix = Matrix("grad_k", K.1, K.2);
const GRAD_V: Matrix = Matrix("grad_v", V.1, V.2);

pub(super) fn lower(plan: &mut Plan, heads: &Heads, operands: &[Operand]) -> Option<()> {
    let [out, lse, grad_out, grad_q, grad_k, grad_v] = operands else { return None };
    let (form, rows) = (heads.form(), heads.count() * heads.queries());
    let grad_out_names = array!("grad_out", "head", "row");

    let summaries = plan.scratch(out.dtype, &[rows, 2]);
    let mut summarize = heads.sized(Summarize(Form { masked: false, ..form }));
    heads.bind(plan, &mut summarize, array!("out", "head", "row"), out)?;
    heads.bind(plan, &mut summarize, grad_out_names, grad_out)?;
    plan.bind(&mut summarize, array!("lse", "head"), "f32", lse, &[2])?;
    plan.bind(&mut summarize, array!(mut "summaries"), "vec2<f32>", &summaries, &[])?;
    let groups = Teams::new(out.size(3).div_ceil(8), rows, true).assign(&mut summarize, rows);
    plan.run(summarize, groups)?;

    let blocks = Blocks::new(grad_q.size(3), plan);
    let mut of_queries = heads.dispatch(plan, QueryGrad(form, blocks))?;
    heads.bind(plan, &mut of_queries, array!(mut "grad_q", "head", "row"), grad_q)?;
    let query_groups = blocks.assign(&mut of_queries, grad_q.size(2), grad_q.size(3));

    let width = grad_k.size(3).max(grad_v.size(3));
    let blocks = Blocks::new(width, plan);
    plan.allows_loops(blocks.turns(grad_q.size(2).max(grad_k.size(2)), heads)).then_some(())?;
    let mut of_keys = heads.dispatch(plan, KeyValueGrad(form, blocks))?;
    heads.bind(plan, &mut of_keys, array!(mut "grad_k", "head", "row"), grad_k)?;
    heads.bind(plan, &mut of_keys, array!(mut "grad_v", "head", "row"), grad_v)?;
    let key_groups = blocks.assign(&mut of_keys, grad_k.size(2), width);

    for (mut dispatch, groups) in [(of_queries, query_groups), (of_keys, key_groups)] {
        heads.bind(plan, &mut dispatch, grad_out_names, grad_out)?;
        plan.bind(&mut dispatch, array!("summaries"), "vec2<f32>", &summaries, &[])?;
        plan.run(dispatch, heads.count() * groups)?;
    }
    Some(())
}

/// For each query: what to subtract from its scores, and the mean gradient of its weights.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Summarize(Form);

impl Template for Summarize {
    fn print(&self) -> String {
        let functions = self.0.load(OUT) + &self.0.load(GRAD_OUT) + &offsets(&["lse"], "head", 2);
        let (real, sum, opening) = (Real::F32, team_sum(Real::F32, 1), team_entry_point());
        let bases = bases(&["out", "grad_out", "lse"]);
        format!(
            "{real}{functions}{SOFTMAX}{sum}{opening}let head = item / p.queries;
let row = item % p.queries;
{bases}var mean = 0.0f;
for (var column = member * 4u; column < p.value_width; column += p.team * 4u) {{
    mean += dot(load_out(out_base, row, column), load_grad_out(grad_out_base, row, column));
}}
mean = team_sum(lane, member, mean);
if busy && member == 0u {{ summaries[item] = vec2(shift_for(lse[lse_base + row]), mean); }}
}}
"
        )
    }
}

const SUMMARY: &str = "fn summary_of(head: u32, query: u32) -> vec2<f32> {
    return summaries[head * p.queries + min(query, p.queries - 1u)];
}
";

#[derive(Debug, PartialEq, Eq, Hash)]
struct QueryGrad(Form, Blocks);

impl Template for QueryGrad {
    fn print(&self) -> String {
        let Self(form, blocks) = *self;
        let functions = form.inputs() + &form.load(GRAD_OUT) + &form.store(GRAD_Q);
        let opening =
            blocks.entry_point(true) + &form.input_bases() + &bases(&["grad_out", "grad_q"]);
        let part =
            |part: &str| XYZW.map(|c| format!("summary_of(head, own.{c}).{part}")).join(", ");
        let (shifts, means) = (part("x"), part("y"));
        let (sums, each_block) = (blocks.sums("sum"), blocks.each_key_block());
        let products = blocks.products("s", Q, K) + &blocks.products("g", GRAD_OUT, V);
        let grads = lines(4, |j| {
            let scores = format!("scores_of(s{j}, mask_base, own, vec4({}))", Blocks::other(j));
            format!("g{j} = exp({scores} - shifts) * (g{j} - means);")
        });
        let (accumulate, store) =
            (blocks.accumulate("sum", "g", K), blocks.store("sum", GRAD_Q, "scales"));
        format!(
            "{functions}{SUMMARY}{TILE}{opening}let shifts = Quad({shifts});
let means = Quad({means});
{sums}{each_block}
{products}{grads}{accumulate}}}
let scales = Quad(p.scale);
{store}}}
"
        )
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct KeyValueGrad(Form, Blocks);

impl Template for KeyValueGrad {
    fn print(&self) -> String {
        let Self(form, blocks) = *self;
        let functions =
            form.inputs() + &form.load(GRAD_OUT) + &form.store(GRAD_K) + &form.store(GRAD_V);
        let bases = form.input_bases() + &bases(&["grad_out", "grad_k", "grad_v"]);
        let opening = blocks.entry_point(false);
        let sums = blocks.sums("key_sum") + &blocks.sums("value_sum");
        let summaries =
            lines(4, |j| format!("let summary{j} = summary_of(head, {});", Blocks::other(j)));
        let weights = lines(4, |j| {
            let scores = format!("scores_of(s{j}, mask_base, vec4({}), own)", Blocks::other(j));
            format!("s{j} = exp({scores} - summary{j}.x);")
        });
        let grads = lines(4, |j| format!("g{j} = s{j} * (g{j} - summary{j}.y);"));
        let body = [
            summaries,
            blocks.products("s", K, Q),
            weights,
            blocks.accumulate("value_sum", "s", GRAD_OUT),
            blocks.products("g", V, GRAD_OUT),
            grads,
            blocks.accumulate("key_sum", "g", Q),
        ]
        .concat();
        let store =
            blocks.store("key_sum", GRAD_K, "scales") + &blocks.store("value_sum", GRAD_V, "ones");
        format!(
            "{functions}{SUMMARY}{TILE}{opening}{bases}{sums}\
let begin = select(0u, own_first, p.causal != 0u);
for (var other_first = begin; other_first < p.queries; other_first += {OTHER_ROWS}u) {{
{body}}}
let scales = Quad(p.scale);
let ones = Quad(1.0);
{store}}}
"
        )
    }
}
