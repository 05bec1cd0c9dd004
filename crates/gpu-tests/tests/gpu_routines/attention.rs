//! Attention and its gradients.

use rushlight_ir::DType::F32;
use rushlight_ir::{Attention, Routine};

use crate::case::On::{DefaultLimits, FullLimits, ShortBindings};
use crate::case::Placing::{Contiguous, Shifted, Shuffled, Strided};
use crate::case::{Case, On, Placing, SHORT, assert_reached};

#[derive(Clone, Copy, PartialEq)]
enum Hiding {
    Nothing,
    Causal,
    /// A mask that hides some keys from each query, and all from the first.
    Masked,
}
use Hiding::{Causal, Masked, Nothing};

fn check(on: On, [b, h, t, s, d, e]: [usize; 6], placing: Placing, hiding: Hiding) {
    let mut case = Case::new(t * s + d);
    case.tolerance = 2e-5;
    let sizes = [[t, d], [s, d], [s, e], [t, e], [t, e], [t, d], [s, d], [s, e]];
    let [q, k, v, out, grad_out, grad_q, grad_k, grad_v] = sizes.map(|[rows, width]| {
        let layout = case.layout(&[b, h, rows, width], placing);
        case.filled(F32, layout, &|rng| rng.between(-1.5, 1.5))
    });
    let lse = case.operand(F32, &[b, h, t], Contiguous);
    let mask = (hiding == Masked).then(|| {
        let layout =
            case.layout(&[1, h, t, s], if on == ShortBindings { Shifted } else { Strided });
        let mut mask = case.filled(F32, layout, &|rng| rng.pick(&[0.0, 1.5, f64::NEG_INFINITY]));
        let mut first_row = mask.layout.clone();
        first_row.shape[..3].fill(1);
        first_row.for_each_place(|place| {
            case.buffers[mask.buffer][4 * place..][..4]
                .copy_from_slice(&f32::NEG_INFINITY.to_le_bytes());
        });
        (mask.layout.shape[0], mask.layout.strides[0]) = (b, 0);
        mask
    });
    let scale_bits = (1.0 / (d as f64).sqrt()).to_bits();
    let options = Attention { causal: hiding == Causal, scale_bits };
    let inputs = Vec::from_iter([&q, &k, &v].into_iter().chain(&mask));
    case.check(on, Routine::Attention(options), &inputs, &[&out, &lse]);
    if on == ShortBindings && hiding == Masked && 4 * t * s > SHORT {
        return; // The gradient needs a head's whole mask.
    }
    let inputs = Vec::from_iter([&q, &k, &v, &out, &lse, &grad_out].into_iter().chain(&mask));
    case.check(on, Routine::AttentionGrad(options), &inputs, &[&grad_q, &grad_k, &grad_v]);
}

#[test]
fn blocks_of_queries() {
    for (t, s) in [(130, 130), (70, 150), (150, 33), (5, 1)] {
        check(DefaultLimits, [2, 2, t, s, 64, 64], Shuffled, Causal);
        check(DefaultLimits, [1, 2, t, s, 40, 52], Contiguous, Nothing);
        check(DefaultLimits, [2, 2, t, s, 7, 19], Shifted, Masked);
    }
    check(FullLimits, [1, 2, 67, 45, 132, 160], Contiguous, Causal);
    assert_reached(&["slices: 1", "slices: 2", "slices: 4", "quads: false, masked: true"]);
}

#[test]
fn few_queries() {
    for (t, s) in [(1, 1), (1, 39), (3, 200), (2, 1100)] {
        check(DefaultLimits, [1, 3, t, s, 64, 64], Shuffled, Nothing);
        check(DefaultLimits, [1, 3, t, s, 64, 64], Shuffled, Causal);
        check(DefaultLimits, [2, 2, t, s, 7, 19], Shifted, Masked);
    }
    check(FullLimits, [1, 2, 1, 600, 132, 160], Contiguous, Nothing);
    assert_reached(&["Decode", "MergeSplits"]);
}

#[test]
fn long_operands_are_windowed() {
    check(ShortBindings, [3, 5, 40, 50, 16, 20], Contiguous, Masked);
    check(ShortBindings, [1, 2, 150, 90, 16, 20], Contiguous, Masked);
}
