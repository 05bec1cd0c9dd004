//! Convolution and its input's gradient as a product of packed weights with gathered points.
//!
//! Rows are the result's channels, columns its points in all images, and `k` runs over the source's
//! channels within each tap. So a thread works out a new tap only once in many steps.

use super::geometry::{Form, Geometry};
use crate::routines::gemm::{self, Loader, Parts, Product};
use crate::routines::matmul::Access;
use crate::routines::operand::Operand;
use crate::routines::partial_sums::Output;
use crate::routines::plan::{Plan, array};
use crate::routines::syntax::{Real, XYZW, components, lines};
use crate::routines::teams::{assign_items, item_entry_point};
use crate::routines::tiling::{Extents, Tile, Tiling};
use crate::{Dispatch, Template};

/// `weights` is `[group, result channel, source channel, tap]`.
pub(super) fn lower(
    plan: &mut Plan,
    real: Real,
    geometry: &Geometry,
    source: &Operand,
    weights: &Operand,
    out: &Output,
) -> Option<()> {
    let [groups, m, channels] = [0, 1, 2].map(|dim| weights.size(dim));
    // Padding keeps a thread's run within one tap, and its quads of rows aligned.
    let (padded_m, padded_channels) = (m.next_multiple_of(4), channels.next_multiple_of(4));
    let (batches, k) = (geometry.phases() * groups, geometry.phase_taps() * padded_channels);
    let describe = |dispatch: &mut Dispatch| {
        geometry.pass_to(dispatch);
        dispatch.u32("conv_groups", groups).u32("channels", channels);
        dispatch.u32("padded_channels", padded_channels);
    };

    let packed = plan.scratch(weights.dtype, &[batches, k, padded_m]);
    let mut pack = Dispatch::new(PackWeights(real, geometry.form()));
    describe(&mut pack);
    pack.u32("m", m).u32("padded_m", padded_m).u32("k", k);
    plan.bind(
        &mut pack,
        array!("weights", "group", "row", "channel"),
        real.scalar(),
        weights,
        &[],
    )?;
    plan.bind(&mut pack, array!(mut "packed"), real.scalar(), &packed, &[])?;
    let workgroups = assign_items(&mut pack, packed.layout.numel());
    plan.run(pack, workgroups)?;

    let extents = Extents { batches, m, n: source.size(0) * geometry.phase_points(), k };
    let tiling = Tiling::choose(extents, real, out.max_splits(plan), plan.unit(real));
    let product = Gathered(geometry.form());
    let (mut dispatch, workgroups) = gemm::dispatch(plan, product, real, extents, tiling)?;
    describe(&mut dispatch);
    dispatch.u32("images", source.size(0));
    plan.bind(&mut dispatch, array!("a", "batch", "k", "row"), real.vector(4), &packed, &[])?;
    plan.bind(&mut dispatch, array!("b", "image", "group", "channel"), real.scalar(), source, &[])?;
    out.run(plan, dispatch, workgroups, tiling.splits, &|plan, dispatch, operand| {
        plan.bind(dispatch, array!(mut "out", "image", "group", "row"), real.scalar(), operand, &[])
    })
}

/// Writes the weights as `[phase, group, k, row]`, padded with zeros.
#[derive(Debug, PartialEq, Eq, Hash)]
struct PackWeights(Real, Form);

impl Template for PackWeights {
    fn print(&self) -> String {
        let (real, functions, opening) = (self.0, self.1.functions(), item_entry_point());
        format!(
            "{real}{functions}{opening}let row = item % p.padded_m;
let k = item / p.padded_m % p.k;
let batch = item / (p.padded_m * p.k);
let phase = phase_number(batch / p.conv_groups);
let channel = k % p.padded_channels;
let index = k / p.padded_channels;
var weight = Real();
if row < p.m && channel < p.channels && index < volume(phase.taps) {{
    let tap = phase.first_tap + unflatten(index, phase.taps).xyz * tap_gap();
    let at = batch % p.conv_groups * p.weights_group + row * p.weights_row;
    weight = weights[p.weights_start + at + channel * p.weights_channel + flatten(tap, kernel())];
}}
packed[item] = weight;
}}
"
        )
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Gathered(Form);

impl Gathered {
    fn points(&self, run: usize) -> Loader {
        let axes = self.0.axes();
        let origins = components(|c| {
            format!(
                "let point_{c} = unflatten(b_rows.{c}, phase.points);
let origin_{c} = phase.origin + point_{c}.xyz * stride();
let b_place_{c} = b_base + point_{c}.w * p.b_image + flatten(origin_{c}, source_extent());"
            )
        });
        let loads = components(|c| {
            let inside = axes.iter().map(|d| format!("origin_{c}.{d} + tap.{d} < bounds.{d}"));
            let loads = lines(run, |j| {
                let at = format!("b_place_{c} + (offset + {j}u * p.b_channel)");
                format!("if channel + {j}u < p.channels {{ b{j}.{c} = b[{at}]; }}")
            });
            format!("if ({}) {{\n{loads}}}", inside.collect::<Vec<_>>().join(") & ("))
        });
        let fetch = format!(
            "if k >= tap_end {{
    let index = k / p.padded_channels;
    tap_end = (index + 1u) * p.padded_channels;
    tap = unflatten(index, phase.taps).xyz * tap_reach();
}}
let bounds = source_extent();
let channel = k + p.padded_channels - tap_end;
let offset = flatten(tap, bounds) + channel * p.b_channel;
{loads}"
        );
        let setup = origins + "var tap = vec3(0u); var tap_end = 0u;";
        Loader { along_rows: true, spread: true, by_row: false, setup, fetch }
    }
}

impl Product for Gathered {
    fn parts(&self, tile: Tile) -> Parts {
        let place = "fn result_place(phase: Phase, column: u32) -> u32 {
    let point = unflatten(column, phase.points);
    return point.w * p.out_image + flatten(phase.first + point.xyz * spacing(), result_extent());
}
";
        let setup = "let phase = phase_number(batch / p.conv_groups);
let width = p.images * volume(phase.points);
let depth = volume(phase.taps) * p.padded_channels;
let a_base = batch * p.a_batch;
let b_base = p.b_start + batch % p.conv_groups * p.b_group;
let out_base = p.out_start + batch % p.conv_groups * p.out_group;";
        let places = XYZW.map(|c| format!("result_place(phase, columns.{c})")).join(", ");
        Parts {
            functions: self.0.functions() + place,
            setup: setup.into(),
            a: Access { along_rows: true, vectors: true }.loader("a", tile.run(tile.rows), false),
            b: self.points(tile.run(tile.columns)),
            addend: None,
            places: format!("let places = vec4({places});\n"),
            stores_quads: false,
        }
    }
}
