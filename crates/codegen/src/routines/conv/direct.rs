//! Depthwise and other narrow convolutions, as plain sums over taps or points.

use super::geometry::{Form, Geometry};
use super::weight_grad::{CURSORS, pass_cursors};
use crate::routines::operand::Operand;
use crate::routines::partial_sums::{Output, store_function};
use crate::routines::plan::{Plan, array};
use crate::routines::syntax::{Real, components};
use crate::routines::teams::{
    BUSY_THREADS, Teams, assign_items, item_entry_point, team_entry_point, team_sum,
};
use crate::{Dispatch, Template};

/// The points that a thread should sum, at least, for its setup to pay.
const POINTS_PER_THREAD: usize = 16;

/// `weights` is `[group, result channel, source channel, tap]`.
pub(super) fn convolve(
    plan: &mut Plan,
    real: Real,
    geometry: &Geometry,
    source: &Operand,
    weights: &Operand,
    out: &Output,
) -> Option<()> {
    let mut dispatch = Dispatch::new(Convolve(real, geometry.form()));
    geometry.pass_to(&mut dispatch);
    dispatch.u32("images", source.size(0)).u32("conv_groups", weights.size(0));
    dispatch.u32("rows", weights.size(1)).u32("channels", weights.size(2));
    let element = real.scalar();
    plan.bind(&mut dispatch, array!("source", "image", "group", "channel"), element, source, &[])?;
    plan.bind(&mut dispatch, array!("weights", "group", "row", "channel"), element, weights, &[])?;
    let groups = assign_items(&mut dispatch, source.size(0).div_ceil(4) * out.operand.count(1..4));
    out.run(plan, dispatch, groups, 1, &|plan, dispatch, operand| {
        plan.bind(dispatch, array!(mut "out", "image", "group", "row"), element, operand, &[])
    })
}

/// A thread computes one point in four images, which share its weights and its arithmetic.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Convolve(Real, Form);

impl Template for Convolve {
    fn print(&self) -> String {
        let (real, functions, opening) = (self.0, self.1.functions(), item_entry_point());
        let store = store_function("Real");
        let stores = components(|c| {
            format!("if images.{c} < p.images {{ store(at + images.{c} * p.out_image, sum.{c}); }}")
        });
        format!(
            "{real}{functions}{store}{opening}let point = unflatten(item, result_extent());
let row = point.w % p.rows;
let conv_group = point.w / p.rows % p.conv_groups;
let images = point.w / (p.rows * p.conv_groups) * 4u + vec4(0u, 1u, 2u, 3u);
let phase = phase_at(point.xyz % spacing());
let origin = phase.origin + point.xyz / spacing() * stride();
let clamped = min(images, vec4(p.images - 1u));
let planes = p.source_start + conv_group * p.source_group + clamped * p.source_image;
let kernels = p.weights_start + conv_group * p.weights_group + row * p.weights_row;
let gap = tap_gap();
let jump = tap_reach();
var sum = Quad();
for (var z = 0u; z < phase.taps.z; z++) {{
for (var y = 0u; y < phase.taps.y; y++) {{
for (var x = 0u; x < phase.taps.x; x++) {{
    let seen = origin + vec3(x, y, z) * jump;
    if any(seen >= source_extent()) {{ continue; }}
    let tap = kernels + flatten(phase.first_tap + vec3(x, y, z) * gap, kernel());
    for (var channel = 0u; channel < p.channels; channel++) {{
        let at = planes + (channel * p.source_channel + flatten(seen, source_extent()));
        let values = Quad(source[at.x], source[at.y], source[at.z], source[at.w]);
        sum = fma(values, Quad(weights[tap + channel * p.weights_channel]), sum);
    }}
}} }} }}
let plane = p.out_start + conv_group * p.out_group + row * p.out_row;
let at = plane + flatten(point.xyz, result_extent());
{stores}}}
"
        )
    }
}

pub(super) fn weight_grad(
    plan: &mut Plan,
    real: Real,
    geometry: &Geometry,
    y: &Operand,
    x: &Operand,
    out: &Output,
) -> Option<()> {
    let (w, points) = (&out.operand, y.size(0) * y.size(3));
    let (weights, threads) = (w.layout.numel(), points.div_ceil(POINTS_PER_THREAD));
    let teams = Teams::new(threads, weights, true);
    let wanted = threads.min(4 * BUSY_THREADS / weights) / teams.size;
    let chunk = points.div_ceil(wanted.clamp(1, out.max_splits(plan)));
    let splits = points.div_ceil(chunk);
    plan.allows_loops(chunk / teams.size).then_some(())?;
    let mut dispatch = Dispatch::new(SumOverPoints(real, geometry.form()));
    geometry.pass_to(&mut dispatch);
    pass_cursors(&mut dispatch, geometry.result, teams.size);
    dispatch.u32("points", points).u32("chunk", chunk);
    dispatch.u32("rows", w.size(1)).u32("channels", w.size(2));
    let element = real.scalar();
    plan.bind(&mut dispatch, array!("grad", "image", "group", "row"), element, y, &[])?;
    plan.bind(&mut dispatch, array!("source", "image", "group", "channel"), element, x, &[])?;
    let groups = teams.assign(&mut dispatch, weights * splits);
    out.run(plan, dispatch, groups, splits, &|plan, dispatch, operand| {
        plan.bind(dispatch, array!(mut "out", "group", "row", "channel"), element, operand, &[])
    })
}

/// A team sums one weight's gradient over a chunk of points. The teams of a kernel's taps are
/// neighbours, so that all but one of them find the chunk in the cache.
#[derive(Debug, PartialEq, Eq, Hash)]
struct SumOverPoints(Real, Form);

impl Template for SumOverPoints {
    fn print(&self) -> String {
        let (real, functions, opening) = (self.0, self.1.functions(), team_entry_point());
        let (sum, store) = (team_sum(self.0, 1), store_function("Real"));
        format!(
            "{real}{functions}{CURSORS}{sum}{store}{opening}let tap = unflatten(item, kernel());
let channel = tap.w % p.channels;
let row = tap.w / p.channels % p.rows;
let split = tap.w / (p.channels * p.rows) % p.splits;
let conv_group = tap.w / (p.channels * p.rows * p.splits);
let grads = p.grad_start + conv_group * p.grad_group + row * p.grad_row;
let sources = p.source_start + conv_group * p.source_group + channel * p.source_channel;
let end = min((split + 1u) * p.chunk, p.points);
var cursor = cursor_at(split * p.chunk + member);
var total = Real();
for (var index = split * p.chunk + member; index < end; index += p.team) {{
    let seen = cursor.xyz * stride() + tap.xyz * reach() + shift();
    if all(seen < source_extent()) {{
        let value = source[sources + cursor.w * p.source_image + flatten(seen, source_extent())];
        let at = grads + cursor.w * p.grad_image + flatten(cursor.xyz, result_extent());
        total = fma(grad[at], value, total);
    }}
    cursor = advance(cursor);
}}
total = team_sum(lane, member, total);
if busy && member == 0u {{
    let at = p.out_start + conv_group * p.out_group + row * p.out_row + channel * p.out_channel;
    store(at + split * p.out_split + flatten(tap.xyz, kernel()), total);
}}
}}
"
        )
    }
}
