//! Attention for a few queries, as in decoding, which takes as long as reading keys and values.
//!
//! A workgroup has one query. Long caches are split among workgroups, whose results are merged.

use super::arrays::{Form, Heads, OUT, SOFTMAX, bases};
use crate::routines::operand::Operand;
use crate::routines::plan::{Plan, array, offsets};
use crate::routines::syntax::{Real, XYZW, lines};
use crate::routines::teams::{assign_items, item_entry_point};
use crate::routines::tiling::PROCESSORS;
use crate::{Template, entry_point};

/// The keys of one step, and the result's columns for one workgroup.
const STEP: usize = 64;
const BAND: usize = 64;

/// Fewer keys than this are not worth a second dispatch.
const MIN_CHUNK: usize = 4 * STEP;
const MAX_SPLITS: usize = 64;

pub(super) fn lower(plan: &mut Plan, heads: &Heads, out: &Operand, lse: &Operand) -> Option<()> {
    let (keys, bands) = (heads.k.size(2), out.size(3).div_ceil(BAND));
    let groups = heads.count() * heads.queries() * bands;
    let wanted = (4 * PROCESSORS / groups).min(keys / MIN_CHUNK).clamp(1, MAX_SPLITS);
    let chunk = keys.div_ceil(wanted).next_multiple_of(STEP);
    let splits = keys.div_ceil(chunk);
    // The first part of scratch that is bound whole.
    let [out_parts, lse_parts] = [out, lse].map(|whole| {
        if splits == 1 {
            return whole.clone();
        }
        let mut parts = plan.scratch(whole.dtype, &[splits, whole.layout.numel()]);
        parts.reshape(&whole.layout.shape);
        parts
    });

    let mut attend = heads.dispatch(plan, Decode(heads.form()))?;
    heads.bind(plan, &mut attend, array!(mut "out", "head", "row"), &out_parts)?;
    plan.bind(&mut attend, array!(mut "lse", "head"), "f32", &lse_parts, &[2])?;
    attend.u32("bands", bands).u32("splits", splits).u32("chunk", chunk);
    attend.u32("rows", lse.layout.numel());
    plan.run(attend, groups * splits)?;
    if splits == 1 {
        return Some(());
    }

    let mut merge = heads.sized(MergeSplits);
    plan.bind(&mut merge, array!("out_parts"), "f32", &out_parts, &[])?;
    plan.bind(&mut merge, array!("lse_parts"), "f32", &lse_parts, &[])?;
    plan.bind(&mut merge, array!(mut "out", "head", "row"), "f32", out, &[2])?;
    plan.bind(&mut merge, array!(mut "lse", "head"), "f32", lse, &[2])?;
    merge.u32("splits", splits).u32("rows", lse.layout.numel());
    let groups = assign_items(&mut merge, out.layout.numel());
    plan.run(merge, groups)
}

/// Four lanes share each key's dot product. Then each of 16 slots of 16 lanes takes four of the
/// keys into a softmax of its own, a lane to a quad of columns. The slots are merged at the end.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Decode(Form);

impl Template for Decode {
    fn print(&self) -> String {
        let functions = self.0.inputs() + &self.0.store(OUT) + &offsets(&["lse"], "head", 2);
        let (opening, bases) = (entry_point(256), self.0.input_bases() + &bases(&["out", "lse"]));
        let values = lines(4, |j| format!("let v{j} = load_v(v_base, keys.{}, column);", XYZW[j]));
        format!(
            "{functions}var<workgroup> terms: array<f32, 256>;
var<workgroup> sums: array<Quad, 256>;
var<workgroup> peaks: array<f32, 16>;
var<workgroup> totals: array<f32, 16>;
fn product_at(at: u32) -> f32 {{
    return (terms[at] + terms[at + 1u]) + (terms[at + 2u] + terms[at + 3u]);
}}
{opening}let column = group % p.bands * {BAND}u + lane % 16u * 4u;
let query = group / p.bands % p.queries;
let split = group / (p.bands * p.queries) % p.splits;
let head = group / (p.bands * p.queries * p.splits);
{bases}let slot = lane / 16u;
var peak = neg_inf();
var total = 0.0f;
var sum = Quad();
let end = min((split + 1u) * p.chunk, p.keys);
for (var first = split * p.chunk; first < end; first += {STEP}u) {{
    let keys = first + slot * 4u + vec4(0u, 1u, 2u, 3u);
    {values}var term = 0.0f;
    for (var at = lane % 4u * 4u; at < p.key_width; at += 32u) {{
        let key = first + lane / 4u;
        term += dot(load_q(q_base, query, at), load_k(k_base, key, at));
        term += dot(load_q(q_base, query, at + 16u), load_k(k_base, key, at + 16u));
    }}
    workgroupBarrier();
    terms[lane] = term;
    workgroupBarrier();
    let at = slot * 16u + vec4(0u, 4u, 8u, 12u);
    let products = Quad(product_at(at.x), product_at(at.y), product_at(at.z), product_at(at.w));
    let scores = scores_of(products, mask_base, vec4(query), keys);
    let old_peak = peak;
    peak = max(peak, max(max(scores.x, scores.y), max(scores.z, scores.w)));
    let decay = exp(old_peak - shift_for(peak));
    let weights = exp(scores - shift_for(peak));
    total = total * decay + ((weights.x + weights.y) + (weights.z + weights.w));
    sum = sum * decay + weights.x * v0 + weights.y * v1 + weights.z * v2 + weights.w * v3;
}}
sums[lane] = sum;
if lane % 16u == 0u {{ peaks[slot] = peak; totals[slot] = total; }}
workgroupBarrier();
if slot > 0u {{ return; }}
for (var other = 1u; other < 16u; other++) {{ peak = max(peak, peaks[other]); }}
total = 0.0;
sum = Quad();
for (var other = 0u; other < 16u; other++) {{
    let decay = exp(peaks[other] - shift_for(peak));
    total += totals[other] * decay;
    sum += sums[other * 16u + lane] * decay;
}}
store_out(out_base + split * p.rows * p.value_width, query, column, sum * share_of(total));
if column == 0u {{ lse[lse_base + split * p.rows + query] = log_of(peak, total); }}
}}
"
        )
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct MergeSplits;

impl Template for MergeSplits {
    fn print(&self) -> String {
        let (real, offsets) = (Real::F32, offsets(&["out", "lse"], "head", 2));
        let (opening, bases) = (item_entry_point(), bases(&["out", "lse"]));
        format!(
            "{real}{offsets}{SOFTMAX}{opening}let column = item % p.value_width;
let row = item / p.value_width;
let query = row % p.queries;
let head = row / p.queries;
{bases}var peak = neg_inf();
for (var split = 0u; split < p.splits; split++) {{
    peak = max(peak, lse_parts[split * p.rows + row]);
}}
var total = 0.0f;
var sum = 0.0f;
for (var split = 0u; split < p.splits; split++) {{
    let weight = exp(lse_parts[split * p.rows + row] - shift_for(peak));
    total += weight;
    sum += weight * out_parts[split * p.items + item];
}}
out[out_base + query * p.out_row + column] = sum * share_of(total);
if column == 0u {{ lse[lse_base + query] = log_of(peak, total); }}
}}
"
        )
    }
}
