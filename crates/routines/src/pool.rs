//! Max pooling and its gradient.

use std::ops::Range;

use rushlight_ir::{Result, Window};

use crate::matrix::Matrix;
use crate::operand::Operand;
use crate::real::Real;
use crate::scratch::Scratch;
use crate::simd::{Challenge, EXACT_COUNT, Kernels};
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
        && x.cols() <= EXACT_COUNT
        && (1..3).all(|axis| 2 * output[axis] <= input[axis]);
    let taps: usize = window.size.iter().product();
    let by_tap = output[2] >= window.size[2] && taps < EXACT_COUNT;
    let cost = y.cols().saturating_mul(taps).saturating_mul(SCALAR_COST / 2);
    tasks::share(x.rows(), cost, &|volumes| {
        let mut labels = Scratch::new(if by_tap && !halving { y.cols() } else { 0 })?;
        for volume in volumes {
            let (x, y, indices) = (x.row(volume), y.row(volume), indices.row(volume));
            if halving {
                let [_, rows, cols] = output;
                kernels.halve(
                    x.reshape(input[1], input[2]),
                    y.reshape(rows, cols),
                    indices.reshape(rows, cols),
                );
            } else if by_tap {
                pool_by_tap(kernels, &axes, x, [y, labels.flat()], indices);
            } else {
                pool_by_window(&axes, x, y, indices);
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

/// Offers each place of the window to all the windows at once, a row of them at a time.
fn pool_by_tap<T: Real>(
    kernels: &Kernels<T>,
    axes: &[Axis; 3],
    x: Matrix<T>,
    results: [Matrix<T>; 2],
    indices: Matrix<i64>,
) {
    let [depth, height, width] = axes;
    let (rows, cols) = (depth.windows.len() * height.windows.len(), width.windows.len());
    let [best, labels] = results.map(|all| all.reshape(rows, cols));
    best.fill(T::NEG_INFINITY);
    labels.fill(T::of(-1.0));
    // For each label, how far its candidate is from the window's unpadded corner.
    let mut shifts = Vec::new();
    let corner = |layer: usize, row: usize, col: usize| {
        ((layer * depth.stride * height.input + row * height.stride) * width.input
            + col * width.stride) as i64
    };
    for (layers, first_layer) in &depth.taps {
        for (rows, first_row) in &height.taps {
            for (cols, first_col) in &width.taps {
                let first =
                    ((first_layer * height.input + first_row) * width.input + first_col) as i64;
                let (shift, label) = (
                    first - corner(layers.start, rows.start, cols.start),
                    T::of(shifts.len() as f64),
                );
                shifts.push(shift);
                for (layer, row) in
                    layers.clone().flat_map(|layer| rows.clone().map(move |row| (layer, row)))
                {
                    let at = layer * height.windows.len() + row;
                    let [best, labels] =
                        [best, labels].map(|all| all.block(at..at + 1, cols.clone()));
                    let candidates =
                        x.col_block((corner(layer, row, cols.start) + shift) as usize..x.cols());
                    kernels.challenge(&Challenge {
                        best,
                        labels,
                        candidates,
                        stride: width.stride,
                        label,
                    });
                }
            }
        }
    }
    let indices = indices.reshape(rows, cols);
    for at in 0..rows {
        let (layer, row) = (at / height.windows.len(), at % height.windows.len());
        let first_line =
            (depth.windows[layer].0 * height.input + height.windows[row].0) * width.input;
        for (col, &(first, _)) in width.windows.iter().enumerate() {
            // A window that holds only -inf points at its first element.
            let shift = shifts.get(labels.get(at, col).to_i32() as usize);
            indices.set(
                at,
                col,
                shift.map_or((first_line + first) as i64, |shift| corner(layer, row, col) + shift),
            );
        }
    }
}

/// Searches one window after another, which suits a few wide ones.
fn pool_by_window<T: Real>(
    [depth, height, width]: &[Axis; 3],
    x: Matrix<T>,
    y: Matrix<T>,
    indices: Matrix<i64>,
) {
    let line_start = |layer: usize, row: usize| (layer * height.input + row) * width.input;
    let lines = depth
        .windows
        .iter()
        .flat_map(|&layers| height.windows.iter().map(move |&rows| (layers, rows)));
    let windows = lines
        .flat_map(|(layers, rows)| width.windows.iter().map(move |&cols| (layers, rows, cols)));
    for (at, (layers, rows, cols)) in windows.enumerate() {
        let mut winner = (T::NEG_INFINITY, line_start(layers.0, rows.0) + cols.0);
        for layer in depth.coordinates(layers) {
            for row in height.coordinates(rows) {
                for index in width.coordinates(cols).map(|col| line_start(layer, row) + col) {
                    let candidate = x.get(0, index);
                    if candidate > winner.0 || candidate.is_nan() {
                        winner = (candidate, index);
                    }
                }
            }
        }
        y.set(0, at, winner.0);
        indices.set(0, at, winner.1 as i64);
    }
}
