//! Max pooling and its gradient.

use rushlight_ir::{Routine, Window};

use super::conv::{random_window, tapped, window_counts};
use super::{Random, check, for_each_index};

fn check_pooling(
    random: &mut Random,
    window: Window,
    planes: usize,
    input: [usize; 3],
    output: [usize; 3],
) {
    let shape = |volume: [usize; 3]| [2, planes, volume[0], volume[1], volume[2]];
    // Few distinct values make many ties.
    let x = random.dense(&shape(input)).map(|value| match value {
        0.93.. => f64::NAN,
        ..-0.5 => f64::NEG_INFINITY,
        _ => (value * 3.0).round(),
    });
    let (mut y, grad_y) = (random.dense(&shape(output)), random.dense(&shape(output)));
    let (mut indices, mut grad_x) = (y.clone().int64(), x.clone().map(|_| 0.0));
    let mut all_meet_the_input = true;
    for_each_index(shape(output), |index @ [image, plane, place @ ..]| {
        let mut best = None;
        for_each_index(window.size, |tap| {
            let Some([d, h, w]) = tapped(&window, input, place, tap) else { return };
            let value = x.at(&[image, plane, d, h, w]);
            if best.is_none_or(|(best, _)| value > best || value.is_nan()) {
                best = Some((value, [d, h, w]));
            }
        });
        all_meet_the_input &= best.is_some();
        let (value, [d, h, w]) = best.unwrap_or_default();
        *y.at_mut(&index) = value;
        *indices.at_mut(&index) = ((d * input[1] + h) * input[2] + w) as f64;
        *grad_x.at_mut(&[image, plane, d, h, w]) += grad_y.at(&index);
    });
    if all_meet_the_input {
        check(Routine::MaxPool(window), &[&x], &[&y, &indices], 0.0);
        check(Routine::MaxPoolGrad(window), &[&grad_y, &indices], &[&grad_x], 8.0);
    }
}

#[test]
fn any_window_with_ties_and_nans() {
    let mut random = Random(6);
    for _ in 0..600 {
        let (window, input) = random_window(&mut random);
        if let Some(mut output) = window_counts(&window, input) {
            output[2] += random.below(2);
            check_pooling(&mut random, window, 2, input, output);
        }
    }
}

#[test]
fn halving_at_every_width() {
    let mut random = Random(7);
    let window = Window { size: [1, 2, 2], stride: [1, 2, 2], padding: [0; 3], dilation: [1; 3] };
    for width in 2..40 {
        check_pooling(&mut random, window, 40, [1, 7, width], [1, 3, width / 2]);
        check_pooling(&mut random, window, 1, [1, 7, width], [1, 4, width.div_ceil(2)]);
    }
}
