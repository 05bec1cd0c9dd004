//! Max pooling and its gradient.

use rushlight_ir::DType::{self, F32, F64, I64};
use rushlight_ir::{Routine, Window};

use crate::case::Placing::{Contiguous, Shifted};
use crate::case::{Case, On, assert_reached, awkward};
use crate::conv::{random_window, result_of};
use crate::harness::Rng;

fn check(on: On, dtype: DType, planes: [usize; 2], extent: [usize; 3], window: Window) {
    let mut case = Case::new(extent.iter().sum());
    let x_shape = [&planes, &extent[..]].concat();
    let y_shape = [&planes, &result_of(&window, extent, case.rng.one_in(2))[..]].concat();
    let layout = case.layout(&x_shape, Shifted);
    // Wide windows would all hold a NaN otherwise.
    let taps = window.size.iter().product::<usize>();
    let value =
        |rng: &mut Rng| if rng.below(taps) < 20 { awkward(rng) } else { rng.below(9) as f64 };
    let x = case.filled(dtype, layout, &value);
    let [y, indices, grad_y] =
        [dtype, I64, dtype].map(|dtype| case.operand(dtype, &y_shape, Contiguous));
    case.check(on, Routine::MaxPool(window), &[&x], &[&y, &indices]);
    case.check(on, Routine::MaxPoolGrad(window), &[&grad_y, &indices], &[&x]);
}

#[test]
fn any_window() {
    let mut rng = Rng(2);
    for round in 0..60 {
        let (window, extent) = random_window(&mut rng, 1 + round % 3);
        let never_misses =
            |d: usize| 2 * window.padding[d] <= window.size[d] && window.dilation[d] <= extent[d];
        if (0..3).all(never_misses) {
            let dtype = rng.pick(&[F32, F32, F64]);
            check(On::for_dtype(dtype), dtype, [1 + rng.below(3), 3], extent, window);
        }
    }
    assert_reached(&["MaxPool(F32)", "MaxPool(F64)", "MaxPoolGrad"]);
}

#[test]
fn a_window_may_miss_the_input() {
    let window =
        Window { size: [1, 1, 2], stride: [1; 3], padding: [0, 0, 1], dilation: [1, 1, 3] };
    check(On::DefaultLimits, F32, [2, 3], [1, 1, 2], window);
}

#[test]
fn long_operands_are_windowed() {
    let window = Window { size: [1, 2, 2], stride: [1, 2, 2], padding: [0; 3], dilation: [1; 3] };
    check(On::ShortBindings, F32, [7, 5], [1, 21, 20], window);
}

#[test]
fn wide_windows() {
    let window = Window { size: [1, 300, 300], stride: [1; 3], padding: [0; 3], dilation: [1; 3] };
    check(On::DefaultLimits, F32, [2, 3], [1, 300, 300], window);
    let window =
        Window { size: [2, 12, 11], stride: [1, 3, 5], padding: [1, 4, 2], dilation: [1, 2, 1] };
    check(On::DefaultLimits, F32, [1, 3], [3, 30, 31], window);
    check(On::FullLimits, F64, [1, 3], [3, 30, 31], window);
    assert_reached(&["WideMaxPool(F32)", "WideMaxPool(F64)"]);
}
