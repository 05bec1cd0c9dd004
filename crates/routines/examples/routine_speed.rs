//! Times the routines on shapes from common models, to guide tuning. An argument selects the cases
//! whose names contain it, and any second one repeats them for long enough to profile:
//!
//! ```text
//! RUSHLIGHT_NUM_THREADS=1 cargo run --release --example routine_speed conv
//! ```

use std::time::{Duration, Instant};

use rushlight_ir::{Attention, ConvPass, DType, Layout, Routine, RoutineCall, View, Window};

/// `[m, k, n]`, and which of the operands are transposed.
const PRODUCTS: &[([usize; 3], &str)] = &[
    ([1024, 1024, 1024], "NN"),
    ([1024, 1024, 1024], "NT"),
    ([1024, 1024, 1024], "TN"),
    ([128, 784, 256], "NT"),
    ([256, 128, 784], "TN"),
    ([128, 256, 128], "NT"),
    ([128, 128, 10], "NT"),
    ([768, 128, 512], "NT"),
    ([768, 512, 128], "NT"),
    ([768, 128, 128], "NT"),
    ([768, 512, 128], "NN"),
    ([768, 128, 512], "NN"),
    ([512, 768, 128], "TN"),
    ([128, 768, 512], "TN"),
    ([128, 768, 128], "TN"),
    ([768, 128, 65], "NT"),
    ([32, 128, 256], "NT"),
    ([32, 256, 128], "NN"),
    ([256, 32, 128], "TN"),
    ([1024, 64, 64], "NT"),
    ([64, 1024, 64], "TN"),
    ([1024, 1, 64], "NN"),
    ([1024, 64, 1], "NN"),
    ([64, 1024, 1], "TN"),
    ([1, 256, 1024], "NT"),
    ([1, 256, 8192], "NT"),
    ([1, 2048, 2560], "NT"),
    ([1, 2048, 2560], "NN"),
    ([8, 256, 1024], "NT"),
    ([8, 256, 8192], "NT"),
    ([16, 1024, 1024], "NT"),
    ([16, 1024, 1024], "NN"),
    ([64, 1024, 10], "NT"),
];

/// Images, input and output channels, the image's side, the window's side, stride and groups.
const CONVOLUTIONS: &[[usize; 7]] = &[
    [64, 3, 16, 32, 3, 1, 1],
    [64, 16, 32, 16, 3, 1, 1],
    [64, 32, 64, 8, 3, 1, 1],
    [64, 1, 32, 28, 3, 1, 1],
    [64, 32, 64, 14, 3, 1, 1],
    [64, 64, 64, 7, 3, 1, 1],
    [64, 6, 16, 14, 5, 1, 1],
    [8, 64, 64, 56, 3, 1, 1],
    [32, 256, 256, 4, 3, 1, 1],
    [32, 64, 128, 16, 3, 2, 1],
    [16, 128, 64, 14, 1, 1, 1],
    [16, 96, 96, 28, 3, 1, 96],
    [2, 3, 64, 224, 7, 2, 1],
];

/// Batch, heads, queries, keys and the width of a head.
const ATTENTIONS: &[[usize; 5]] =
    &[[12, 4, 64, 64, 32], [1, 4, 1, 32, 64], [1, 4, 1, 1024, 64], [1, 4, 1024, 1024, 64]];

fn main() {
    for &([m, k, n], flips) in PRODUCTS {
        let matrix = |rows: usize, cols: usize, side: usize| match &flips[side..=side] {
            "T" => Layout::new(&[rows, cols], &[1, rows as isize], 0),
            _ => Layout::contiguous(&[rows, cols]),
        };
        let layouts = [&matrix(m, k, 0), &matrix(k, n, 1), &Layout::contiguous(&[m, n])];
        time(
            &format!("matmul {m} {k} {n} {flips}"),
            m * k * n,
            Routine::Matmul(rushlight_ir::Precision::Full),
            &layouts,
            2,
        );
    }
    for case @ &[n, ins, outs, side, size, stride, groups] in CONVOLUTIONS {
        let (window, out) = (square(size, stride, size / 2), side.div_ceil(stride));
        let [x, w, y] =
            &[[n, ins, 1, side, side], [outs, ins / groups, 1, size, size], [n, outs, 1, out, out]]
                .map(|shape| Layout::contiguous(&shape));
        for (pass, layouts) in [
            (ConvPass::Forward, [x, w, y]),
            (ConvPass::InputGrad, [y, w, x]),
            (ConvPass::WeightGrad, [y, x, w]),
        ] {
            time(
                &format!("conv {case:?} {pass:?}"),
                n * out * out * w.numel(),
                Routine::Conv { pass, window, groups, precision: rushlight_ir::Precision::Full },
                &layouts,
                2,
            );
        }
    }
    for case @ &[batch, heads, t, s, d] in ATTENTIONS {
        let [q, k] = &[t, s].map(|length| {
            let strides = [length * heads * d, d, heads * d, 1].map(|stride| stride as isize);
            Layout::new(&[batch, heads, length, d], &strides, 0)
        });
        let (lse, work) = (&Layout::contiguous(&[batch, heads, t]), q.numel() * s);
        let options = Attention { causal: t > 1, scale_bits: 0.125f64.to_bits() };
        time(
            &format!("attention {case:?} Forward"),
            2 * work,
            Routine::Attention(options),
            &[q, k, k, q, lse],
            3,
        );
        time(
            &format!("attention {case:?} Grad"),
            5 * work,
            Routine::AttentionGrad(options),
            &[q, k, k, q, lse, q, q, k, k],
            6,
        );
    }
    for case @ [planes, side, size] in
        [[1024, 32, 2], [2048, 16, 2], [4096, 8, 2], [2048, 28, 2], [4096, 14, 2], [128, 112, 3]]
    {
        let [x, y] = &[side, side / 2].map(|side| Layout::contiguous(&[1, planes, 1, side, side]));
        let window = square(size, 2, size - 2);
        time(&format!("pool {case:?} Forward"), 0, Routine::MaxPool(window), &[x, y, y], 1);
        time(&format!("pool {case:?} Grad"), 0, Routine::MaxPoolGrad(window), &[y, y, x], 2);
    }
}

fn square(size: usize, stride: usize, padding: usize) -> Window {
    Window {
        size: [1, size, size],
        stride: [1, stride, stride],
        padding: [0, padding, padding],
        dilation: [1; 3],
    }
}

/// Prints the least time of many calls. A shared machine changes speed by the second, so each call
/// is also compared with a product that runs just before it, on one thread, from the nearest cache.
fn time(name: &str, multiply_adds: usize, routine: Routine, layouts: &[&Layout], inputs: usize) {
    if std::env::args().nth(1).is_some_and(|wanted| !name.contains(&wanted)) {
        return;
    }
    let [a, b, c] = &[[24, 64], [64, 64], [24, 64]].map(|shape| Layout::contiguous(&shape));
    let (mut reference, mut case) = (
        timer(Routine::Matmul(rushlight_ir::Precision::Full), &[a, b, c], 2),
        timer(routine, layouts, inputs),
    );
    if std::env::args().nth(2).is_some() {
        let mut seconds = 0.0;
        while seconds < 0.4 {
            seconds += case();
        }
    }
    let (start, mut least, mut ratios) = (Instant::now(), f64::INFINITY, Vec::new());
    while ratios.len() < 9 || start.elapsed() < Duration::from_millis(60) {
        let unit = (0..8).map(|_| reference()).skip(1).sum::<f64>() / (7.0 * 24.0 * 64.0 * 64.0);
        let seconds = case();
        least = least.min(seconds);
        ratios.push(100.0 * unit * multiply_adds as f64 / seconds);
    }
    ratios.sort_by(f64::total_cmp);
    let (rate, ratio) = (2e-9 * multiply_adds as f64 / least, ratios[ratios.len() * 2 / 3]);
    println!("{name:52} {:9.1} µs {rate:6.1} GFLOP/s {ratio:4.0} %", least * 1e6);
}

/// A function that runs a routine, whose first operands are the inputs, and returns the seconds.
fn timer(routine: Routine, layouts: &[&Layout], inputs: usize) -> impl FnMut() -> f64 + use<> {
    let is_index = |buffer| {
        matches!((routine, buffer), (Routine::MaxPool(_), 2) | (Routine::MaxPoolGrad(_), 1))
    };
    let view = |buffer| View {
        buffer,
        dtype: if is_index(buffer) { DType::I64 } else { DType::F32 },
        layout: layouts[buffer].clone(),
    };
    let call = RoutineCall {
        routine,
        inputs: (0..inputs).map(view).collect(),
        outputs: (inputs..layouts.len()).map(view).collect(),
    };
    let contents = |buffer: usize| -> Vec<u32> {
        // Pooling indices are pairs of words, and there are 64 bytes to spare for alignment.
        match is_index(buffer) {
            true => (0..2 * layouts[buffer].numel() as u32 + 16)
                .map(|at| (1 - at % 2) * (at % 64))
                .collect(),
            false => (0..layouts[buffer].numel() + 16)
                .map(|at| ((at * 7919 % 1009) as f32 / 1009.0 - 0.5).to_bits())
                .collect(),
        }
    };
    let mut buffers: Vec<_> = (0..layouts.len()).map(contents).collect();
    let align =
        |words: &mut Vec<u32>| words.as_mut_ptr().map_addr(|at| at.next_multiple_of(64)).cast();
    move || {
        let addresses: Vec<*mut u8> = buffers.iter_mut().map(align).collect();
        let start = Instant::now();
        // SAFETY: each view has a buffer of its own, and the shapes suit the routine.
        unsafe { rushlight_routines::run(&call, &addresses) }.expect("the routine failed");
        start.elapsed().as_secs_f64()
    }
}
