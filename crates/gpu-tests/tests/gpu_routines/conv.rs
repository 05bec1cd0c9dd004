//! Convolution and its gradients.

use std::array::from_fn;

use rushlight_ir::DType::{self, F32, F64};
use rushlight_ir::{ConvPass, Routine, Window};

use crate::case::On::{DefaultLimits, FullLimits, ShortBindings};
use crate::case::Placing::Contiguous;
use crate::case::{Case, On, assert_reached};
use crate::harness::Rng;

pub const SAME: Window =
    Window { size: [1, 3, 3], stride: [1; 3], padding: [0, 1, 1], dilation: [1; 3] };

/// The extent of the result; with `ceil`, the last window may reach past the padding.
pub fn result_of(window: &Window, extent: [usize; 3], ceil: bool) -> [usize; 3] {
    from_fn(|d| {
        let room =
            extent[d] + 2 * window.padding[d] - window.dilation[d] * (window.size[d] - 1) - 1;
        let count = room / window.stride[d] + 1;
        let starts_inside = count * window.stride[d] < extent[d] + window.padding[d];
        count + usize::from(ceil && starts_inside && !room.is_multiple_of(window.stride[d]))
    })
}

/// A window over the last `rank` dimensions, and an extent that it fits.
pub fn random_window(rng: &mut Rng, rank: usize) -> (Window, [usize; 3]) {
    let mut draw = |least: usize, choices: usize| -> [usize; 3] {
        from_fn(|d| least + if d + rank < 3 { 0 } else { rng.below(choices) })
    };
    let window =
        Window { size: draw(1, 4), stride: draw(1, 4), padding: draw(0, 3), dilation: draw(1, 3) };
    let slack = draw(0, [0, 60, 12, 5][rank]);
    let span = |d: usize| window.dilation[d] * (window.size[d] - 1) + 1;
    (window, from_fn(|d| span(d).saturating_sub(2 * window.padding[d]).max(1) + slack[d]))
}

/// All three passes. The channels are those of one group.
fn check(
    on: On,
    dtype: DType,
    [n, groups, c_in, c_out]: [usize; 4],
    extent: [usize; 3],
    window: Window,
) {
    let mut case = Case::new(n + c_in * c_out);
    let shapes = [
        [&[n, groups * c_in], &extent[..]].concat(),
        [&[groups * c_out, c_in], &window.size[..]].concat(),
        [&[n, groups * c_out], &result_of(&window, extent, false)[..]].concat(),
    ];
    let [x, w, y] = shapes.map(|shape| case.operand(dtype, &shape, Contiguous));
    let passes = [
        (ConvPass::Forward, [&x, &w], &y),
        (ConvPass::InputGrad, [&y, &w], &x),
        (ConvPass::WeightGrad, [&y, &x], &w),
    ];
    let contents = case.buffers.clone();
    for (pass, inputs, output) in passes {
        case.buffers.clone_from(&contents);
        case.check(
            on,
            Routine::Conv { pass, window, groups, precision: rushlight_ir::Precision::Full },
            &inputs,
            &[output],
        );
    }
}

#[test]
fn any_window() {
    let mut rng = Rng(1);
    for round in 0..36 {
        let (window, extent) = random_window(&mut rng, 1 + round % 3);
        let (c_in, c_out) = rng.pick(&[(1, 1), (2, 2), (5, 9), (8, 6), (3, 7)]);
        let counts = [rng.pick(&[1, 2, 5]), rng.pick(&[1, 3]), c_in, c_out];
        check(DefaultLimits, F32, counts, extent, window);
    }
    assert_reached(&[
        "Gathered(Form { phased: true, deep: true",
        "Gathered(Form { phased: false, deep: false",
        "Convolve(F32, Form { phased: true",
        "SumOverPoints",
        "vectors: true",
        "vectors: false",
    ]);
}

#[test]
fn large_tiles_and_long_sums() {
    check(FullLimits, F32, [16, 1, 5, 60], [1, 31, 32], SAME);
    check(FullLimits, F32, [15, 1, 13, 120], [1, 32, 32], SAME);
    check(DefaultLimits, F32, [1, 1, 150, 20], [1, 5, 5], SAME);
    check(DefaultLimits, F32, [9, 2, 1, 1], [1, 50, 50], SAME);
    assert_reached(&["rows: 128, columns: 128", "rows: 64, columns: 128", "AddParts"]);
}

#[test]
fn few_results_of_long_sums() {
    let whole = Window { size: [1, 4, 4], padding: [0; 3], ..SAME };
    check(DefaultLimits, F32, [3, 1, 5000, 1], [1, 4, 4], whole);
}

#[test]
fn doubles() {
    check(FullLimits, F64, [2, 1, 6, 7], [1, 9, 8], SAME);
    check(FullLimits, F64, [2, 3, 1, 2], [1, 9, 8], SAME);
}

#[test]
fn long_operands_are_windowed() {
    check(ShortBindings, F32, [9, 1, 6, 7], [1, 12, 12], SAME);
    check(ShortBindings, F32, [2, 1, 14, 12], [1, 24, 23], SAME);
    check(ShortBindings, F32, [2, 20, 1, 1], [1, 24, 23], SAME);
}
