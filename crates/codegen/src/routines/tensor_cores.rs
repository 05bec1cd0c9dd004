//! A step of the tiled product on CUDA's tensor cores, in TF32.
//!
//! `mma` multiplies 16 rows by 8 columns over 8 values of `k`. Lane `4g + t` gives rows `g` and
//! `g + 8` and column `g` at `k = t` and `t + 4`, and gets those rows at columns `2t` and `2t + 1`.
//! Which of the tile's rows these stand for is free, so a lane loads whole quads: one of `a` feeds
//! two `mma`s, and one of `b` four.

use super::gemm::Share;
use super::syntax::{XYZW, lines};
use super::tiling::{STEP, Tile};

/// Puts the two quads that eight lanes load at four values of `k` in distinct banks.
pub(super) fn swizzled(quad: &str, k: &str) -> String {
    format!("({quad} ^ (({k} & 3u) * 2u))")
}

/// A warp has 32 columns, and 32 or 64 rows.
pub(super) fn share(tile: Tile) -> Share {
    let (height, warps_across) = (tile.rows * tile.columns / tile.threads() / 8, tile.columns / 32);
    let (a_first, b_first) = (swizzled("down", "lane"), swizzled("own_column", "lane"));
    let (a_quads, b_quads) = (tile.rows / 4, tile.columns / 4);
    let position = format!(
        "let down = lane / {}u * {}u + lane % 32u / 4u;
let across = lane / 32u % {warps_across}u * 8u + lane % 4u * 2u;
let own_column = lane / 32u % {warps_across}u * 8u + lane % 32u / 4u;
",
        32 * warps_across,
        2 * height
    );
    let eight_deep = |k: usize| {
        let loads = lines(2, |half| {
            let k = k + 4 * half;
            let left =
                |i| format!("let left{i}_{half} = a_tile[a_read + {}u];", k * a_quads + 8 * i);
            lines(height / 4, left)
                + &format!("let right{half} = b_tile[b_read + {}u];", k * b_quads)
        });
        let products = lines(2 * height, |n| {
            let (row, c) = (n / 4 * 2, XYZW[n % 4]);
            let (left, pair, next) = (row / 4, ["xy", "zw"][row % 4 / 2], row + 1);
            let sums =
                [(row, 0), (row, 1), (next, 0), (next, 1)].map(|(i, j)| format!("c{i}_{j}.{c}"));
            format!(
                "{{ let sum = mma_tf32(Quad(left{left}_0.{pair}, left{left}_1.{pair}), \
                 vec2(right0.{c}, right1.{c}), Quad({}));\n{}}}",
                sums.join(", "),
                lines(4, |index| format!("{} = sum.{};", sums[index], XYZW[index]))
            )
        });
        format!("{{\n{loads}{products}}}")
    };
    let multiply = format!(
        "let a_read = (page + lane % 4u) * {a_quads}u + {a_first};
let b_read = (page + lane % 4u) * {b_quads}u + {b_first};
{}",
        lines(STEP / 8, |half| eight_deep(8 * half))
    );
    Share {
        height,
        quads: 2,
        gaps: [8, 1],
        declarations: String::new(),
        position,
        multiply,
        finish: String::new(),
    }
}
