//! Matrix products.

use rushlight_ir::DType::{self, F32, F64};
use rushlight_ir::Routine;

use crate::case::On::{DefaultLimits, FullLimits, ShortBindings};
use crate::case::Placing::{Contiguous, Shifted, Shuffled, Strided, Transposed};
use crate::case::{Case, On, Placing, assert_reached};

fn check(on: On, dtype: DType, batch: &[usize], [m, k, n]: [usize; 3], placings: &[Placing]) {
    let mut case = Case::new(m * k + n);
    let shapes = [[m, k], [k, n], [m, n]].map(|shape| [batch, &shape].concat());
    let mut inputs = Vec::from_iter(
        shapes.iter().zip(placings).map(|(shape, &placing)| case.operand(dtype, shape, placing)),
    );
    // A contiguous addend stands for a bias, and the first of several batches is broadcast.
    if placings.get(2) == Some(&Contiguous) {
        inputs[2].layout.strides[..=batch.len()].fill(0);
    }
    if batch.len() > 1 {
        inputs[1].layout.strides[0] = 0;
        let low = inputs[1].layout.span().0;
        inputs[1].layout.offset += low.min(0).unsigned_abs();
    }
    let out = case.operand(dtype, &shapes[2], Contiguous);
    case.check(
        on,
        Routine::Matmul(rushlight_ir::Precision::Full),
        &Vec::from_iter(&inputs),
        &[&out],
    );
}

#[test]
fn small_tiles_take_every_layout() {
    for (a, b) in [(Contiguous, Contiguous), (Transposed, Transposed), (Shuffled, Shuffled)] {
        check(FullLimits, F32, &[], [36, 20, 44], &[a, b]);
        check(DefaultLimits, F32, &[3], [37, 21, 43], &[a, b, Contiguous]);
    }
    check(FullLimits, F32, &[], [40, 1, 12], &[Contiguous, Contiguous]);
    check(FullLimits, F32, &[], [40, 23, 12], &[Transposed, Shifted, Transposed]);
    check(DefaultLimits, F32, &[2, 3, 2], [9, 33, 35], &[Strided, Strided, Strided]);
    check(FullLimits, F64, &[2], [36, 20, 44], &[Contiguous, Contiguous, Contiguous]);
    assert_reached(&["rows: 32, columns: 32", "rank: 3", "stores_quads: false"]);
}

#[test]
fn large_tiles_cover_their_edges() {
    check(FullLimits, F32, &[], [1404, 36, 1508], &[Contiguous, Contiguous]);
    check(DefaultLimits, F32, &[], [1403, 35, 1507], &[Transposed, Transposed, Contiguous]);
    check(FullLimits, F32, &[], [60, 36, 16004], &[Transposed, Transposed]);
    check(DefaultLimits, F32, &[], [16004, 36, 60], &[Contiguous, Transposed, Contiguous]);
    check(DefaultLimits, F32, &[130], [60, 36, 52], &[Contiguous, Contiguous]);
    check(FullLimits, F64, &[130], [60, 17, 51], &[Contiguous, Transposed]);
    assert_reached(&[
        "rows: 128, columns: 128",
        "rows: 64, columns: 128",
        "rows: 128, columns: 64",
        "rows: 64, columns: 64",
    ]);
}

#[test]
fn long_sums_are_split() {
    check(FullLimits, F32, &[], [36, 3000, 44], &[Contiguous, Contiguous]);
    check(DefaultLimits, F32, &[3], [37, 1001, 11], &[Contiguous, Contiguous, Contiguous]);
    check(DefaultLimits, F32, &[], [1, 100_003, 1], &[Contiguous, Contiguous, Contiguous]);
    check(DefaultLimits, F32, &[], [40, 5000, 3], &[Transposed, Contiguous, Contiguous]);
    assert_reached(&["AddParts"]);
}

#[test]
fn few_rows_or_columns() {
    for (m, k, n) in
        [(1, 768, 301), (1, 77, 300), (8, 132, 70), (301, 64, 1), (90, 41, 5), (1, 1, 1)]
    {
        check(DefaultLimits, F32, &[], [m, k, n], &[Contiguous, Transposed, Contiguous]);
        check(DefaultLimits, F32, &[2, 3], [m, k, n], &[Strided, Strided, Strided]);
    }
    check(FullLimits, F32, &[1000], [3, 3, 3], &[Contiguous, Contiguous]);
    check(FullLimits, F64, &[], [3, 100, 50], &[Contiguous, Transposed]);
    assert_reached(&["1, quads: true", "1, quads: false", "4, quads: true", "4, quads: false"]);
}

#[test]
fn operands_may_share_a_buffer() {
    let mut case = Case::new(0);
    let mut a = case.operand(F32, &[40, 20], Contiguous);
    a.layout.shape[0] = 20;
    let mut out = a.clone();
    out.layout.offset += 400;
    case.check(FullLimits, Routine::Matmul(rushlight_ir::Precision::Full), &[&a, &a], &[&out]);
}

#[test]
fn long_operands_are_windowed() {
    for (batch, sizes) in
        [(1, [150, 130, 70]), (40, [20, 30, 10]), (1, [1, 300, 90]), (1, [2, 9000, 3])]
    {
        check(ShortBindings, F32, &[batch], sizes, &[Contiguous, Transposed, Contiguous]);
        check(ShortBindings, F32, &[batch], sizes, &[Shifted, Shuffled, Contiguous]);
    }
}
