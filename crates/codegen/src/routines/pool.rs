//! Max pooling, and its gradient as a gather from the windows that hold each point.
//!
//! A thread works on one point of several planes, which share its index arithmetic.

use rushlight_ir::{DType, Window};

use super::operand::{MAX_COUNT, Operand};
use super::order::key_functions;
use super::pieces::Cuts;
use super::plan::{Plan, array};
use super::syntax::{Real, VOLUMES, bits_type, lines, triple, triple_functions};
use super::teams::{THREADS, Teams, assign_items, item_entry_point, team_entry_point};
use crate::{Dispatch, Template};

const PLANES: usize = 4;

/// A window of this many points is shared by a team.
const WIDE: usize = 256;

const INDEX: &str = "vec2<u32>";
const NAMES: [&str; 6] = ["x_extent", "y_extent", "kernel", "stride", "padding", "dilation"];

pub(super) fn forward(plan: &mut Plan, operands: Vec<Operand>, window: &Window) -> Option<()> {
    let (dtype, taps) = (operands[0].dtype, window.size.iter().product::<usize>());
    each_piece(plan, operands, window, [0, 1], &|plan, values, piece| {
        let mut dispatch = match taps >= WIDE {
            true => describe(WideMaxPool(dtype), values, &piece[0]),
            false => describe(MaxPool(dtype), values, &piece[0]),
        };
        plan.bind(&mut dispatch, array!("x"), bits_type(dtype), &piece[0], &[])?;
        plan.bind(&mut dispatch, array!(mut "y"), bits_type(dtype), &piece[1], &[])?;
        plan.bind(&mut dispatch, array!(mut "indices"), INDEX, &piece[2], &[])?;
        if taps < WIDE {
            return run(plan, dispatch, &piece[1]);
        }
        let windows = piece[1].layout.numel();
        let teams = Teams::new(taps / 8, windows, true);
        plan.allows_loops(taps / teams.size).then_some(())?;
        let groups = teams.assign(&mut dispatch, windows);
        plan.run(dispatch, groups)
    })
}

pub(super) fn backward(plan: &mut Plan, operands: Vec<Operand>, window: &Window) -> Option<()> {
    let real = plan.real(operands[0].dtype)?;
    let overlaps = |d: usize| {
        let span = window.size[d] * window.dilation[d];
        span.div_ceil(window.stride[d]).min(operands[0].size(d + 2))
    };
    plan.allows_loops(3 * (0..3).map(overlaps).product::<usize>()).then_some(())?;
    each_piece(plan, operands, window, [2, 0], &|plan, values, piece| {
        let mut dispatch = describe(MaxPoolGrad(real), values, &piece[0]);
        plan.bind(&mut dispatch, array!("y"), real.scalar(), &piece[0], &[])?;
        plan.bind(&mut dispatch, array!("indices"), INDEX, &piece[1], &[])?;
        plan.bind(&mut dispatch, array!(mut "x"), real.scalar(), &piece[2], &[])?;
        run(plan, dispatch, &piece[2])
    })
}

/// The values of [`NAMES`].
type Geometry = [[usize; 3]; 6];

/// Lowers a piece whose operands are `[plane, point]`.
type LowerPlanes<'a> = dyn Fn(&mut Plan, &Geometry, &[Operand]) -> Option<()> + 'a;

fn each_piece(
    plan: &mut Plan,
    mut operands: Vec<Operand>,
    window: &Window,
    x_and_y: [usize; 2],
    lower: &LowerPlanes,
) -> Option<()> {
    let [x, y] = x_and_y.map(|index| [2, 3, 4].map(|dim| operands[index].size(dim)));
    let Window { size, stride, padding, dilation } = *window;
    (0..3).all(|d| y[d] * stride[d] + size[d] * dilation[d] < MAX_COUNT).then_some(())?;
    for operand in &mut operands {
        operand.reshape(&[operand.count(0..2), operand.count(2..5)]);
    }
    let geometry = [x, y, size, stride, padding, dilation];
    Cuts::leading(1, 3).each(plan, &operands, &mut |plan, piece, _| lower(plan, &geometry, piece))
}

fn describe(template: impl Template, geometry: &Geometry, any_operand: &Operand) -> Dispatch {
    let mut dispatch = Dispatch::new(template);
    for (name, &values) in NAMES.into_iter().zip(geometry) {
        triple(&mut dispatch, name, values);
    }
    dispatch.u32("planes", any_operand.size(0));
    dispatch
}

fn run(plan: &mut Plan, mut dispatch: Dispatch, result: &Operand) -> Option<()> {
    let groups = assign_items(&mut dispatch, result.size(0).div_ceil(PLANES) * result.size(1));
    plan.run(dispatch, groups)
}

/// Declarations and the opening of `main`, which finds a `point` of `extent` and its planes. Those
/// past the last plane repeat it.
fn opening(extent: &str) -> String {
    let planes = lines(PLANES, |n| {
        format!("let plane{n} = min(point.w * {PLANES}u + {n}u, p.planes - 1u);")
    });
    let (functions, opening) = (triple_functions(&NAMES), item_entry_point());
    format!("{functions}{VOLUMES}{opening}let point = unflatten(item, {extent}());\n{planes}")
}

fn negative_infinity(dtype: DType) -> &'static str {
    if dtype == DType::F64 { "vec2(0u, 0xfff00000u)" } else { "0xff800000u" }
}

/// A dilated window that misses the input points to its first place past the padding.
const INDEX_OF_NOTHING: &str = "fn index_of_nothing(point: vec3<u32>) -> u32 {
    let skipped = (padding() - min(point * stride(), padding()) + dilation() - 1u) / dilation();
    return flatten(point * stride() - padding() + skipped * dilation(), x_extent());
}
";

#[derive(Debug, PartialEq, Eq, Hash)]
struct MaxPool(DType);

impl Template for MaxPool {
    fn print(&self) -> String {
        let (keys, opening) = (key_functions(self.0), opening("y_extent"));
        let lowest = negative_infinity(self.0);
        let setup = lines(PLANES, |n| {
            format!("var best{n} = {lowest}; var key{n} = Bits(); var index{n} = 0u;")
        });
        let loads = lines(PLANES, |n| {
            format!("let value{n} = x[p.x_start + plane{n} * volume(x_extent()) + index];")
        });
        let missed = lines(PLANES, |n| format!("index{n} = index;"));
        let compare = lines(PLANES, |n| {
            format!(
                "{{ let key = key_of(value{n});
if key_less(key{n}, key) | keys_equal(key, ~Bits()) {{
    best{n} = value{n}; key{n} = key; index{n} = index;
}} }}"
            )
        });
        let stores = lines(PLANES, |n| {
            format!(
                "if point.w * {PLANES}u + {n}u < p.planes {{
    let at = plane{n} * volume(y_extent()) + flatten(point.xyz, y_extent());
    y[p.y_start + at] = best{n};
    indices[p.indices_start + at] = vec2(index{n}, 0u);
}}"
            )
        });
        format!(
            "{keys}{INDEX_OF_NOTHING}{opening}{setup}let origin = point.xyz * stride() - padding();
for (var d = 0u; d < kernel().z; d++) {{
for (var h = 0u; h < kernel().y; h++) {{
for (var w = 0u; w < kernel().x; w++) {{
    let seen = origin + vec3(w, h, d) * dilation();
    if any(seen >= x_extent()) {{ continue; }}
    let index = flatten(seen, x_extent());
{loads}{compare}}} }} }}
if keys_equal(key0, Bits()) {{
    let index = index_of_nothing(point.xyz);
{missed}}}
{stores}}}
"
        )
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct WideMaxPool(DType);

impl Template for WideMaxPool {
    fn print(&self) -> String {
        let functions = key_functions(self.0) + &triple_functions(&NAMES);
        let (opening, lowest) = (team_entry_point(), negative_infinity(self.0));
        format!(
            "{functions}{VOLUMES}{INDEX_OF_NOTHING}struct Candidate {{ key: Bits, index: u32 }}
var<workgroup> leaders: array<Candidate, {THREADS}>;
fn winner(a: Candidate, b: Candidate) -> Candidate {{
    let wins_tie = (b.index < a.index) != keys_equal(a.key, ~Bits());
    if select(key_less(a.key, b.key), wins_tie, keys_equal(a.key, b.key)) {{ return b; }}
    return a;
}}
{opening}let point = unflatten(item, y_extent());
let plane = p.x_start + point.w * volume(x_extent());
var best = Candidate(Bits(), index_of_nothing(point.xyz));
for (var tap = member; tap < volume(kernel()); tap += p.team) {{
    let seen = point.xyz * stride() - padding() + unflatten(tap, kernel()).xyz * dilation();
    if all(seen < x_extent()) {{
        let index = flatten(seen, x_extent());
        best = winner(best, Candidate(key_of(x[plane + index]), index));
    }}
}}
leaders[lane] = best;
for (var reach = p.team / 2u; reach > 0u; reach /= 2u) {{
    workgroupBarrier();
    if member < reach {{ best = winner(best, leaders[lane + reach]); leaders[lane] = best; }}
}}
if busy && member == 0u {{
    var value = {lowest};
    if !keys_equal(best.key, Bits()) {{ value = x[plane + best.index]; }}
    y[p.y_start + item] = value;
    indices[p.indices_start + item] = vec2(best.index, 0u);
}}
}}
"
        )
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct MaxPoolGrad(Real);

impl Template for MaxPoolGrad {
    fn print(&self) -> String {
        let (real, opening) = (self.0, opening("x_extent"));
        let setup = lines(PLANES, |n| format!("var sum{n} = Real();"));
        // Loading the gradient whether or not it is wanted keeps the two loads from queueing.
        let add = lines(PLANES, |n| {
            format!(
                "{{ let at = plane{n} * volume(y_extent()) + pooled;
sum{n} += select(Real(), y[p.y_start + at], indices[p.indices_start + at].x == index); }}"
            )
        });
        let stores = lines(PLANES, |n| {
            format!(
                "if point.w * {PLANES}u + {n}u < p.planes {{
    x[p.x_start + plane{n} * volume(x_extent()) + index] = sum{n};
}}"
            )
        });
        format!(
            "{real}{opening}{setup}let index = flatten(point.xyz, x_extent());
let padded = point.xyz + padding();
let span = (kernel() - 1u) * dilation();
let begin = (max(padded, span) - span + stride() - 1u) / stride();
let end = min(padded / stride() + 1u, y_extent());
for (var d = begin.z; d < end.z; d++) {{
for (var h = begin.y; h < end.y; h++) {{
for (var w = begin.x; w < end.x; w++) {{
    let pooled = flatten(vec3(w, h, d), y_extent());
{add}}} }} }}
{stores}}}
"
        )
    }
}
