//! The weights' gradient as a product of the result's gradient with gathered points.
//!
//! Rows are output channels, columns are pairs of an input channel and a tap, and `k` runs over the
//! result's points in all images. Lines of points are padded, so that no run leaves its line.

use super::geometry::{Form, Geometry};
use crate::Dispatch;
use crate::routines::gemm::{self, Loader, Parts, Product};
use crate::routines::operand::Operand;
use crate::routines::partial_sums::Output;
use crate::routines::plan::{Plan, array, sizes};
use crate::routines::syntax::{Real, XYZW, components, lines};
use crate::routines::tiling::{Extents, STEP, Tile, Tiling};

/// Walks over the points of images without dividing: a cursor's digits are `x, y, z, image`.
pub(super) const CURSORS: &str = "
fn cursor_at(index: u32) -> vec4<u32> {
    return unflatten(index, vec3(p.line_length, result_extent().yz));
}
fn advance(cursor: vec4<u32>) -> vec4<u32> {
    var next = cursor + vec4(p.advance0, p.advance1, p.advance2, p.advance3);
    if next.x >= p.line_length { next.x -= p.line_length; next.y += 1u; }
    if next.y >= result_extent().y { next.y -= result_extent().y; next.z += 1u; }
    if next.z >= result_extent().z { next.z -= result_extent().z; next.w += 1u; }
    return next;
}
";

/// The parameters of [`CURSORS`] that advance by `step` points.
pub(super) fn pass_cursors(
    dispatch: &mut Dispatch,
    [depth, height, width]: [usize; 3],
    step: usize,
) {
    let (lines, planes) = (step / width, step / width / height);
    dispatch.u32("line_length", width);
    sizes(dispatch, "advance", &[step % width, lines % height, planes % depth, planes / depth]);
}

pub(super) fn lower(
    plan: &mut Plan,
    real: Real,
    geometry: &Geometry,
    y: &Operand,
    x: &Operand,
    out: &Output,
) -> Option<()> {
    let (w, [depth, height, width]) = (&out.operand, geometry.result);
    let padded = [depth, height, width.next_multiple_of(4)];
    let k = y.size(0) * padded.iter().product::<usize>();
    let extents = Extents { batches: w.size(0), m: w.size(1), n: w.count(2..4), k };
    let tiling = Tiling::choose(extents, real, out.max_splits(plan), plan.unit(real));
    let vectors = width % 4 == 0 && y.has_quads_along(3);
    let product = WeightGrad { form: geometry.form(), vectors };
    let (mut dispatch, groups) = gemm::dispatch(plan, product, real, extents, tiling)?;
    geometry.pass_to(&mut dispatch);
    pass_cursors(&mut dispatch, padded, STEP);
    let element = real.vector(if vectors { tiling.tile.run(tiling.tile.rows) } else { 1 });
    plan.bind(&mut dispatch, array!("a", "image", "group", "row"), element, y, &[])?;
    plan.bind(&mut dispatch, array!("b", "image", "group", "channel"), real.scalar(), x, &[])?;
    out.run(plan, dispatch, groups, tiling.splits, &|plan, dispatch, operand| {
        plan.bind(dispatch, array!(mut "out", "group", "row"), real.scalar(), operand, &[])
    })
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct WeightGrad {
    form: Form,
    /// Whether the runs of the result's gradient are aligned vectors.
    vectors: bool,
}

impl WeightGrad {
    fn gradients(&self, run: usize) -> Loader {
        let setup = "let a_places = p.a_start + batch * p.a_group + a_rows * p.a_row;
var a_cursor = cursor_at(k_begin + a_k);";
        let loads = if self.vectors {
            lines(4, |i| format!("a{i} = a[at.{} / {run}u];", XYZW[i]))
        } else {
            lines(run, |j| {
                let quad = XYZW.map(|c| format!("a[at.{c} + {j}u]")).join(", ");
                format!("if a_cursor.x + {j}u < result_extent().x {{ a{j} = Quad({quad}); }}")
            })
        };
        let fetch = format!(
            "let at = a_places + (a_cursor.w * p.a_image + flatten(a_cursor.xyz, result_extent()));
{loads}a_cursor = advance(a_cursor);\n"
        );
        Loader { along_rows: false, spread: true, by_row: self.vectors, setup: setup.into(), fetch }
    }

    fn points(&self, run: usize) -> Loader {
        let taps = components(|c| {
            format!(
                "let column_{c} = unflatten(b_rows.{c}, kernel());
let tap_{c} = column_{c}.xyz * reach() + shift();
let b_place_{c} = b_base + column_{c}.w * p.b_channel + flatten(tap_{c}, source_extent());"
            )
        });
        let loads = components(|c| {
            let outer_axes = self.form.axes()[1..].iter();
            let inside = outer_axes.map(|d| format!("origin.{d} + tap_{c}.{d} < bounds.{d}"));
            let loads = lines(run, |j| {
                format!(
                    "\
if (origin.x + tap_{c}.x + {j}u * stride().x < bounds.x) & ({j}u < remaining) {{
    b{j}.{c} = b[b_place_{c} + (offset + {j}u * stride().x)];
}}"
                )
            });
            format!("if ({}) {{\n{loads}}}", inside.collect::<Vec<_>>().join(") & ("))
        });
        let fetch = format!(
            "let bounds = source_extent();
let origin = b_cursor.xyz * stride();
let remaining = result_extent().x - min(b_cursor.x, result_extent().x);
let offset = b_cursor.w * p.b_image + flatten(origin, bounds);
{loads}b_cursor = advance(b_cursor);\n"
        );
        let setup = taps + "var b_cursor = cursor_at(k_begin + b_k);";
        Loader { along_rows: false, spread: true, by_row: false, setup, fetch }
    }
}

impl Product for WeightGrad {
    fn parts(&self, tile: Tile) -> Parts {
        let setup = "let width = p.n; let depth = p.k;
let b_base = p.b_start + batch * p.b_group;
let out_base = p.out_start + batch * p.out_group;";
        Parts {
            functions: self.form.functions() + CURSORS,
            setup: setup.into(),
            a: self.gradients(tile.run(tile.rows)),
            b: self.points(tile.run(tile.columns)),
            addend: None,
            places: "let places = columns;\n".into(),
            stores_quads: false,
        }
    }
}
