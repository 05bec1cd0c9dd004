//! Max pooling and its gradient.

use std::ops::Range;

use rushlight_ir::{Result, Window};

use crate::matrix::Matrix;
use crate::operand::Operand;
use crate::real::Real;
use crate::simd::{Kernels, PoolRow};
use crate::tasks::{self, SCALAR_COST};

const HALVING: Window =
    Window { size: [1, 2, 2], stride: [1, 2, 2], padding: [0; 3], dilation: [1; 3] };

pub fn max_pool<T: Real>(
    kernels: &Kernels<T>,
    window: &Window,
    x: Operand<T>,
    y: Operand<T>,
    indices: Operand<i64>,
) -> Result<()> {
    let [input, output] = [x, y].map(|operand| [2, 3, 4].map(|dim| operand.shape()[dim]));
    let axes = [0, 1, 2].map(|axis| Axis::new(window, axis, input[axis], output[axis]));
    let (x, y, indices) = (volumes(x), volumes(y), volumes(indices));
    let halving = *window == HALVING
        && input[0] == 1
        && u32::try_from(x.cols()).is_ok()
        && (1..3).all(|axis| 2 * output[axis] <= input[axis]);
    let cost = y.cols() * window.size.iter().product::<usize>() * SCALAR_COST / 2;
    tasks::share(x.rows(), cost, &|volumes| {
        for volume in volumes {
            let (x, y, indices) = (x.row(volume), y.row(volume), indices.row(volume));
            if halving {
                let [_, rows, cols] = output;
                kernels.halve(
                    x.reshape(input[1], input[2]),
                    y.reshape(rows, cols),
                    indices.reshape(rows, cols),
                );
            } else {
                pool_volume(kernels, &axes, x, y, indices);
            }
        }
        Ok(())
    })
}

pub fn max_pool_grad<T: Real>(
    grad_y: Operand<T>,
    indices: Operand<i64>,
    grad_x: Operand<T>,
) -> Result<()> {
    let (grad_y, indices, grad_x) = (volumes(grad_y), volumes(indices), volumes(grad_x));
    tasks::share(grad_x.rows(), grad_y.cols() * SCALAR_COST + grad_x.cols() * 4, &|volumes| {
        for volume in volumes {
            let (grad_y, indices) = (
                grad_y.row(volume).reshape(1, grad_y.cols()),
                indices.row(volume).reshape(1, grad_y.cols()),
            );
            let grad_x = grad_x.row(volume).reshape(1, grad_x.cols());
            grad_x.fill(T::ZERO);
            for at in 0..grad_y.cols() {
                // A dilated window can miss the input altogether, and then point outside it.
                let index = indices.get(0, at) as usize;
                if index < grad_x.cols() {
                    grad_x.set(0, index, grad_x.get(0, index) + grad_y.get(0, at));
                }
            }
        }
        Ok(())
    })
}

/// A row for each image and channel.
fn volumes<T: Copy>(operand: Operand<T>) -> Matrix<T> {
    let (outer, inner) = operand.shape().split_at(2);
    operand.flat().reshape(outer.iter().product(), inner.iter().product())
}

/// How windows meet the input along one dimension.
struct Axis {
    input: usize,
    stride: usize,
    dilation: usize,
    /// For each window, its first coordinate that is not padding, and how many are in the input.
    windows: Vec<(usize, usize)>,
    /// For each place in a window, the windows that have it in the input, and its coordinate in
    /// the first of them.
    taps: Vec<(Range<usize>, usize)>,
}

impl Axis {
    fn new(window: &Window, axis: usize, input: usize, output: usize) -> Self {
        let (size, padding) = (window.size[axis], window.padding[axis]);
        let (stride, dilation) = (window.stride[axis], window.dilation[axis]);
        // Which of `count` steps from `start`, in padded coordinates, are in the input.
        let inside = |start: usize, step: usize, count: usize| {
            let reach = |bound: usize| bound.saturating_sub(start).div_ceil(step);
            let first = reach(padding);
            (first..reach(padding + input).min(count), start + first * step - padding)
        };
        let windows = (0..output).map(|at| inside(at * stride, dilation, size));
        let taps = (0..size).map(|tap| inside(tap * dilation, stride, output));
        Self {
            input,
            stride,
            dilation,
            windows: windows.map(|(taps, first)| (first, taps.len())).collect(),
            taps: taps.filter(|(windows, _)| !windows.is_empty()).collect(),
        }
    }

    fn coordinates(&self, (first, count): (usize, usize)) -> impl Iterator<Item = usize> {
        (0..count).map(move |tap| first + tap * self.dilation)
    }
}

fn pool_volume<T: Real>(
    kernels: &Kernels<T>,
    [depth, height, width]: &[Axis; 3],
    x: Matrix<T>,
    y: Matrix<T>,
    indices: Matrix<i64>,
) {
    let (rows, cols) = (depth.windows.len() * height.windows.len(), width.windows.len());
    let (y, indices) = (y.reshape(rows, cols), indices.reshape(rows, cols));
    let line_start = |layer: usize, row: usize| (layer * height.input + row) * width.input;
    let windows = depth
        .windows
        .iter()
        .flat_map(|&layers| height.windows.iter().map(move |&rows| (layers, rows)));
    for (at, (layers, rows)) in windows.enumerate() {
        let (best, best_indices) = (y.row(at), indices.row(at));
        best.fill(T::NEG_INFINITY);
        for (col, &(first, _)) in width.windows.iter().enumerate() {
            best_indices.set(0, col, (line_start(layers.0, rows.0) + first) as i64);
        }
        for layer in depth.coordinates(layers) {
            for row in height.coordinates(rows) {
                if cols < width.taps.len() {
                    challenge_by_window(width, x, line_start(layer, row), best, best_indices);
                    continue;
                }
                for (windows, first) in &width.taps {
                    let index = line_start(layer, row) + first;
                    kernels.challenge(&PoolRow {
                        best: best.col_block(windows.clone()),
                        best_indices: best_indices.col_block(windows.clone()),
                        candidates: x.arrange(index, [1, windows.len()], [0, width.stride]),
                        index,
                    });
                }
            }
        }
    }
}

/// Offers one line of the input to a few wide windows.
fn challenge_by_window<T: Real>(
    width: &Axis,
    x: Matrix<T>,
    line_start: usize,
    best: Matrix<T>,
    indices: Matrix<i64>,
) {
    for (col, &window) in width.windows.iter().enumerate() {
        let mut winner = (best.get(0, col), indices.get(0, col));
        for index in width.coordinates(window).map(|at| line_start + at) {
            let candidate = x.get(0, index);
            if candidate > winner.0 || candidate.is_nan() {
                winner = (candidate, index as i64);
            }
        }
        best.set(0, col, winner.0);
        indices.set(0, col, winner.1);
    }
}
