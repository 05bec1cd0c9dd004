//! Products over semirings, and of int8 and 8-bit floats.

use rushlight_ir::DType::{self, BF16, F8E4M3, F8E5M2, F32, F64, I32, I64};
use rushlight_ir::Semiring::{MaxMin, MaxPlus, MinMax, MinPlus, PlusMax};
use rushlight_ir::{Routine, RoutineCall, Step, View};

use crate::case::On::{DefaultLimits, ShortBindings};
use crate::case::Placing::{Contiguous, Strided, Transposed};
use crate::case::{Case, On, Placing, assert_reached, awkward};
use crate::harness::{Rng, cuda};

/// The factors and the result.
fn operands(
    case: &mut Case,
    dtypes: [DType; 2],
    [batch, m, k, n]: [usize; 4],
    placings: [Placing; 2],
    value: &dyn Fn(&mut Rng) -> f64,
) -> [View; 3] {
    let [a, b] =
        [([batch, m, k], placings[0]), ([batch, k, n], placings[1])].map(|(shape, placing)| {
            let layout = case.layout(&shape, placing);
            case.filled(dtypes[0], layout, value)
        });
    [a, b, case.operand(dtypes[1], &[batch, m, n], Contiguous)]
}

#[test]
fn semirings_take_every_dtype_and_layout() {
    let whole = |rng: &mut Rng| rng.below(2001) as f64 - 1000.0;
    for (on, ring, dtype, sizes, placings) in [
        (DefaultLimits, MinPlus, F32, [2, 70, 37, 67], [Contiguous, Contiguous]),
        (DefaultLimits, MaxPlus, I32, [3, 5, 20, 90], [Transposed, Transposed]),
        (DefaultLimits, MaxMin, I64, [1, 65, 16, 33], [Strided, Strided]),
        (On::for_dtype(F64), MinPlus, F64, [1, 40, 3, 7], [Contiguous, Transposed]),
        (DefaultLimits, MaxPlus, F32, [1, 40, 3, 7], [Transposed, Contiguous]),
        (ShortBindings, MinMax, F32, [1, 150, 130, 70], [Contiguous, Transposed]),
        (ShortBindings, PlusMax, F32, [1, 2, 9000, 3], [Contiguous, Contiguous]),
        (DefaultLimits, PlusMax, I32, [1, 2, 70_000, 2], [Contiguous, Contiguous]),
    ] {
        let mut case = Case::new(sizes[2]);
        let [a, b, out] = operands(&mut case, [dtype; 2], sizes, placings, &whole);
        case.check(on, Routine::SemiringMatmul(ring), &[&a, &b], &[&out]);
    }
    assert_reached(&["shares: [4, 4]", "shares: [1, 4]", "shares: [4, 1]", "shares: [1, 1]"]);
}

#[test]
fn semirings_keep_nan_and_infinities() {
    for ring in [MinPlus, MaxMin] {
        let mut case = Case::new(0);
        let [a, b, out] = operands(&mut case, [F32; 2], [1, 70, 5, 67], [Contiguous; 2], &awkward);
        case.check(DefaultLimits, Routine::SemiringMatmul(ring), &[&a, &b], &[&out]);
    }
}

/// On a card, cuBLASLt takes the first of these, and declines the others.
const BYTE_CASES: [(On, [usize; 4], [Placing; 2]); 4] = [
    (DefaultLimits, [1, 80, 64, 48], [Contiguous, Transposed]),
    (DefaultLimits, [2, 37, 9, 43], [Strided, Strided]),
    (DefaultLimits, [1, 1, 700, 5], [Contiguous, Contiguous]),
    (ShortBindings, [1, 150, 130, 70], [Contiguous, Transposed]),
];

#[test]
fn int8_products_are_exact() {
    for (on, sizes, placings) in BYTE_CASES {
        let mut case = Case::new(sizes[2]);
        let [a, b, out] =
            operands(&mut case, [I32; 2], sizes, placings, &|rng| f64::from(rng.bits() as i32));
        case.check(on, Routine::IntMatmul, &[&a, &b], &[&out]);
    }
    assert_reached(&["semiring: None"]);
}

/// Two scales and a bias, with powers of two for values.
fn scales(case: &mut Case, out: &View, are_vectors: bool) -> [View; 3] {
    [[0, are_vectors.into(), 0], [0, 0, are_vectors.into()], [0, 0, 1]].map(|strides| {
        let layout = case.layout(&out.layout.shape, Contiguous);
        let mut view = case.filled(F32, layout, &|rng| rng.pick(&[0.25, -1.0, 2.0]));
        view.layout.strides.copy_from_slice(&strides);
        view
    })
}

/// A word of 8-bit floats whose products add up exactly, even on tensor cores.
fn simple_floats(rng: &mut Rng) -> f64 {
    i32::from_le_bytes([(); 4].map(|()| rng.pick(&[0x00, 0x38, 0xB8, 0x40, 0xC0, 0x3C, 0xBC])))
        .into()
}

#[test]
fn float8_products_take_scales_and_a_bias() {
    let formats = [[F8E4M3, F8E4M3], [F8E5M2, F8E4M3], [F8E4M3, F8E5M2]];
    let large = (DefaultLimits, [1, 1404, 9, 1508], [Contiguous, Transposed]);
    for (turn, (on, sizes, placings)) in
        [BYTE_CASES[0], large].into_iter().chain(BYTE_CASES).enumerate()
    {
        let mut case = Case::new(turn);
        let [a, b, out] = operands(&mut case, [I32, F32], sizes, placings, &simple_floats);
        let [scale_a, scale_b, bias] = scales(&mut case, &out, turn > 0);
        let inputs = [&a, &b, &scale_a, &scale_b, &bias];
        let routine = Routine::ScaledMatmul { formats: formats[turn % 3], rough_sums: false };
        case.check(on, routine, &inputs[..4 + turn % 2], &[&out]);
    }
    assert_reached(&["Float8s", "rows: 128", "rows: 32", "AddParts"]);
}

#[test]
fn float8_products_that_cublas_declines_still_use_tensor_cores() {
    let mut case = Case::new(0);
    let [a, b, out] = operands(
        &mut case,
        [I32, BF16],
        [1, 515, 128, 515],
        [Contiguous, Transposed],
        &simple_floats,
    );
    let [scale_a, scale_b, _] = scales(&mut case, &out, true);
    let routine = Routine::ScaledMatmul { formats: [F8E5M2; 2], rough_sums: false };
    let step = Step::Routine(RoutineCall {
        routine,
        inputs: vec![a, b, scale_a, scale_b],
        outputs: vec![out],
    });
    let sizes = Vec::from_iter(case.buffers.iter().map(Vec::len));
    assert!(cuda::compile(&step, &sizes, 80).contains("TensorCores"));
}
