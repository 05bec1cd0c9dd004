//! A step of the tiled product on cooperative matrices, which is how Vulkan offers tensor cores.
//!
//! The factors are float16 and the sums float32. Where a matrix keeps its elements is unknown, so
//! the sums reach their threads through workgroup memory, 16 rows at a time.

use super::gemm::Share;
use super::syntax::{XYZW, lines};
use super::tiling::{STEP, Tile};

/// naga takes every loop counter to differ between threads, so its check of that is off.
pub(super) const EXTENSIONS: &str =
    "enable f16;\nenable wgpu_cooperative_matrix;\ndiagnostic(off, derivative_uniformity);\n";

/// The elements of a tile for one value of `k`. Padding puts eight such lines in distinct banks.
fn pitch(extent: usize) -> usize {
    extent + 8
}

pub(super) fn memory(side: &str, extent: usize, pages: usize) -> String {
    format!("var<workgroup> {side}_tile: array<f16, {}>;\n", pages * STEP * pitch(extent))
}

/// Puts the thread's quad of a side in its tile.
pub(super) fn stash(side: &str, extent: usize, k: &str, quad: &str) -> String {
    let stores = lines(4, |c| format!("{side}_tile[at + {c}u] = halves.{};", XYZW[c]));
    format!(
        "{{ let at = (page + {k}) * {}u + {side}_quad * 4u; let halves = vec4<f16>({quad});\n{stores}}}",
        pitch(extent)
    )
}

/// A subgroup of 32 has 32 columns, and 32 or 64 rows. Of each 16, a thread ends with 4 by 4.
pub(super) fn share(tile: Tile) -> Share {
    let (height, across) = (tile.rows * tile.columns / tile.threads() / 4, tile.columns / 32);
    let (bands, a_pitch, b_pitch) = (height / 4, pitch(tile.rows), pitch(tile.columns));
    let sums = lines(2 * bands, |n| format!("var sum{}_{}: coop_mat16x16<f32, C>;", n / 2, n % 2));
    let position = format!(
        "let first_row = lane / {}u * {}u;
let first_column = lane / 32u % {across}u * 32u;
let down = first_row / 4u + lane % 32u / 8u;
let across = first_column / 4u + lane % 8u;
{sums}",
        32 * across,
        16 * bands
    );
    let mut multiply = lines(bands, |i| {
        let at = format!("page * {a_pitch}u + first_row + {}u", 16 * i);
        format!("let left{i} = coopLoad<coop_mat16x16<f16, A>>(&a_tile[{at}], {a_pitch}u);")
    });
    multiply += &lines(2, |j| {
        let at = format!("page * {b_pitch}u + first_column + {}u", 16 * j);
        format!("let right{j} = coopLoadT<coop_mat16x16<f16, B>>(&b_tile[{at}], {b_pitch}u);")
    });
    multiply += &lines(2 * bands, |n| {
        let (i, j) = (n / 2, n % 2);
        format!("sum{i}_{j} = coopMultiplyAdd(left{i}, right{j}, sum{i}_{j});")
    });
    let finish = lines(bands, |i| {
        let stores = lines(2, |j| {
            format!("coopStoreT(sum{i}_{j}, &band[lane / 32u * 512u + {}u], 32u);", 16 * j)
        });
        let loads = lines(4, |row| {
            let quad = [0, 1, 2, 3].map(|c| format!("band[at + {}u]", 32 * row + c)).join(", ");
            format!("c{}_0 = Quad({quad});", 4 * i + row)
        });
        format!(
            "{{ workgroupBarrier();\n{stores}workgroupBarrier();\nlet at = lane / 8u * 128u + lane % 8u * 4u;\n{loads}}}"
        )
    });
    let declarations = format!("var<workgroup> band: array<f32, {}>;\n", 16 * tile.threads());
    Share { height, quads: 1, gaps: [4, 1], declarations, position, multiply, finish }
}
