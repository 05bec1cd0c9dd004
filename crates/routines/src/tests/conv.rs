//! Convolution and its gradients.

use rushlight_ir::{ConvPass, Routine, Window};

use super::{Array, Random, check, for_each_index};

/// The number of windows along each axis, if they fit.
pub fn window_counts(window: &Window, input: [usize; 3]) -> Option<[usize; 3]> {
    let count = |axis: usize| {
        let span = window.dilation[axis] * (window.size[axis] - 1) + 1;
        Some((input[axis] + 2 * window.padding[axis]).checked_sub(span)? / window.stride[axis] + 1)
    };
    Some([count(0)?, count(1)?, count(2)?])
}

/// The coordinates that a tap of a window reads, unless they are padding.
pub fn tapped(
    window: &Window,
    input: [usize; 3],
    place: [usize; 3],
    tap: [usize; 3],
) -> Option<[usize; 3]> {
    let coordinate = |axis: usize| {
        let padded = place[axis] * window.stride[axis] + tap[axis] * window.dilation[axis];
        padded.checked_sub(window.padding[axis]).filter(|&at| at < input[axis])
    };
    Some([coordinate(0)?, coordinate(1)?, coordinate(2)?])
}

/// A window of one, two or three dimensions, and the size of an input.
pub fn random_window(random: &mut Random) -> (Window, [usize; 3]) {
    let rank = random.pick(&[1, 2, 2, 3]);
    let mut draw = |choices: &[usize], unused| {
        [3, 2, 1].map(|from_end| if from_end > rank { unused } else { random.pick(choices) })
    };
    let input = draw(if rank == 3 { &[1, 3, 4, 6] } else { &[1, 2, 5, 7, 8, 12, 19] }, 1);
    let (size, stride) = (draw(&[1, 2, 3, 3, 4], 1), draw(&[1, 1, 2, 3], 1));
    (
        Window {
            size,
            stride,
            padding: draw(&[0, 1, 1, 3], 0),
            dilation: draw(&[1, 1, 1, 2, 5], 1),
        },
        input,
    )
}

/// The channels are those of one group.
fn check_passes(
    random: &mut Random,
    window: Window,
    [n, groups, ins, outs]: [usize; 4],
    input: [usize; 3],
) {
    let Some(output) = window_counts(&window, input) else { return };
    let mut dense =
        |outer: [usize; 2], inner: [usize; 3]| random.dense(&[&outer[..], &inner].concat());
    let (x, w, y) = (
        dense([n, groups * ins], input),
        dense([groups * outs, ins], window.size),
        dense([n, groups * outs], output),
    );
    check_arrays(window, groups, [&x, &w, &y]);
}

fn check_arrays(window: Window, groups: usize, [x, w, y]: [&Array; 3]) {
    let [input, output] = [x, y].map(|array| [2, 3, 4].map(|dim| array.layout.shape[dim]));
    let [n, ins, outs] = [x.layout.shape[0], w.layout.shape[1], w.layout.shape[0] / groups];
    let [mut of_x, mut of_w, mut forward] = [x, w, y].map(|array| array.clone().map(|_| 0.0));
    for_each_index(output, |place| {
        for_each_index(window.size, |tap| {
            let Some(read) = tapped(&window, input, place, tap) else { return };
            for_each_index([n, groups, outs], |[image, group, out]| {
                let y_at = y.place(&[image, group * outs + out, place[0], place[1], place[2]]);
                for channel in 0..ins {
                    let x_at = x.place(&[image, group * ins + channel, read[0], read[1], read[2]]);
                    let w_at = w.place(&[group * outs + out, channel, tap[0], tap[1], tap[2]]);
                    forward.storage[y_at] += x.storage[x_at] * w.storage[w_at];
                    of_x.storage[x_at] += y.storage[y_at] * w.storage[w_at];
                    of_w.storage[w_at] += y.storage[y_at] * x.storage[x_at];
                }
            });
        });
    });
    let taps: usize = window.size.iter().product();
    let passes = [
        (ConvPass::Forward, [x, w], &forward, ins * taps),
        (ConvPass::InputGrad, [y, w], &of_x, outs * taps),
        (ConvPass::WeightGrad, [y, x], &of_w, n * output.iter().product::<usize>()),
    ];
    for (pass, inputs, expected, terms) in passes {
        check(
            Routine::Conv { pass, window, groups, precision: rushlight_ir::Precision::Full },
            &inputs,
            &[expected],
            4.0 + terms as f64 / 2.0,
        );
    }
}

#[test]
fn any_stride_padding_dilation_and_groups() {
    let mut random = Random(4);
    for _ in 0..500 {
        let (window, input) = random_window(&mut random);
        let sizes = [&[1, 2, 5][..], &[1, 1, 3], &[1, 2, 5], &[1, 3, 7, 18]]
            .map(|choices| random.pick(choices));
        check_passes(&mut random, window, sizes, input);
    }
}

#[test]
fn layers_that_need_several_patches_and_channel_blocks() {
    let mut random = Random(5);
    let square = |size, stride, padding| Window {
        size: [1, size, size],
        stride: [1, stride, stride],
        padding: [0, padding, padding],
        dilation: [1; 3],
    };
    let line =
        Window { size: [1, 1, 9], stride: [1, 1, 2], padding: [0, 0, 4], dilation: [1, 1, 3] };
    let layers = [
        (square(3, 1, 1), [3, 1, 3, 16], [1, 40, 32]),
        (square(3, 1, 1), [3, 1, 16, 32], [1, 16, 16]),
        (square(3, 1, 1), [9, 1, 35, 20], [1, 7, 7]),
        (square(3, 1, 0), [2, 2, 17, 19], [1, 23, 14]),
        (square(3, 1, 2), [1, 1, 18, 33], [1, 4, 70]),
        (square(3, 1, 1), [1, 1, 100, 80], [1, 4, 4]),
        (square(3, 1, 1), [4, 12, 1, 1], [1, 28, 28]),
        (square(5, 1, 2), [3, 1, 1, 6], [1, 28, 28]),
        (square(3, 2, 1), [2, 1, 6, 9], [1, 45, 45]),
        (square(1, 1, 0), [2, 1, 300, 20], [1, 9, 9]),
        (square(8, 8, 0), [2, 1, 3, 10], [1, 32, 35]),
        (square(3, 1, 3), [1, 1, 16, 16], [1, 9, 101]),
        (square(3, 1, 1), [5, 1, 70, 67], [1, 6, 8]),
        (square(3, 1, 1), [13, 1, 17, 16], [1, 13, 13]),
        (square(3, 1, 9), [1, 1, 16, 16], [1, 2, 80]),
        (square(3, 2, 1), [3, 1, 40, 30], [1, 12, 12]),
        (line, [2, 1, 8, 5], [1, 1, 2500]),
    ];
    for (window, sizes, input) in layers {
        check_passes(&mut random, window, sizes, input);
    }
}

#[test]
fn an_infinity_stays_an_infinity_in_a_wide_layer() {
    let mut random = Random(14);
    let window = Window { size: [1, 3, 3], stride: [1; 3], padding: [0, 1, 1], dilation: [1; 3] };
    let [mut x, w, mut y] = [[2, 16, 1, 12, 12], [16, 16, 1, 3, 3], [2, 16, 1, 12, 12]]
        .map(|shape| random.dense(&shape));
    *x.at_mut(&[0, 3, 0, 5, 6]) = f64::INFINITY;
    *y.at_mut(&[1, 9, 0, 2, 7]) = f64::NEG_INFINITY;
    check_arrays(window, 1, [&x, &w, &y]);
}
