//! Scans and sorts along rows.

use rushlight_ir::DType::{self, F32, F64, I32, I64};
use rushlight_ir::{Combine, Routine};

use crate::case::Placing::{Contiguous, Strided, Transposed};
use crate::case::{Case, On, Placing, assert_reached, awkward};
use crate::harness::Rng;

const SHAPES: [(&[usize], Placing); 7] = [
    (&[1], Contiguous),
    (&[300, 5], Contiguous),
    (&[3, 1024], Contiguous),
    (&[5, 2049], Strided),
    (&[40, 700], Transposed),
    (&[2, 3, 4, 77], Strided),
    (&[20_011], Strided),
];

/// Values whose combination is exact in any order, and depends on nearly all of them.
pub fn exact_under(combine: Combine, dtype: DType) -> fn(&mut Rng) -> f64 {
    match (combine, dtype.is_float()) {
        (Combine::Add, true) => |rng| rng.below(9) as f64 - 4.0,
        (Combine::Mul, true) => |rng| rng.pick(&[1.0, -1.0]),
        (Combine::Mul, false) => |rng| rng.pick(&[3.0, -1.0, 5.0, -7.0]),
        (_, true) => |rng| if rng.one_in(5000) { f64::NAN } else { rng.between(-9.0, 9.0) },
        (_, false) => |rng| rng.between(-1e12, 1e12),
    }
}

fn scan(on: On, combine: Combine, dtype: DType, shape: &[usize], placing: Placing) {
    let mut case = Case::new(shape.iter().sum());
    let layout = case.layout(shape, placing);
    let x = case.filled(dtype, layout, &exact_under(combine, dtype));
    let y = case.operand(dtype, shape, placing);
    case.check(on, Routine::Scan(combine), &[&x], &[&y]);
}

fn sort(on: On, descending: bool, dtype: DType, shape: &[usize], placing: Placing) {
    let mut case = Case::new(shape.iter().sum());
    let layout = case.layout(shape, placing);
    let x = case.filled(dtype, layout, &awkward);
    let [values, indices] = [dtype, I64].map(|dtype| case.operand(dtype, shape, placing));
    case.check(on, Routine::Sort { descending }, &[&x], &[&values, &indices]);
}

#[test]
fn scans() {
    for (shape, placing) in SHAPES {
        scan(On::DefaultLimits, Combine::Add, F32, shape, placing);
    }
    scan(On::DefaultLimits, Combine::Add, F32, &[17, 16_500], Transposed);
    scan(On::DefaultLimits, Combine::Add, F32, &[2, 8196], Contiguous);
    for combine in [Combine::Add, Combine::Mul, Combine::Max, Combine::Min] {
        for dtype in [F32, F64, I64] {
            scan(On::for_dtype(dtype), combine, dtype, &[3, 2500], Contiguous);
        }
    }
    assert_reached(&["Whole", "Totals", "Onward", "rank: 3", "quads: true", "quads: false"]);
}

#[test]
fn sorts() {
    for dtype in [F32, F64, I32, I64] {
        for (index, (shape, placing)) in SHAPES.into_iter().enumerate() {
            sort(On::DefaultLimits, index % 2 == 1, dtype, shape, placing);
        }
    }
    assert_reached(&["SortBlocks", "MergeRuns(F64)"]);
}

#[test]
fn long_rows_are_sorted_by_digits() {
    sort(On::DefaultLimits, false, F32, &[270_001], Contiguous);
    sort(On::DefaultLimits, true, F32, &[60, 4500], Transposed);
    sort(On::DefaultLimits, true, I32, &[2, 1 << 17], Contiguous);
    sort(On::DefaultLimits, false, F64, &[3, 90_001], Strided);
    sort(On::DefaultLimits, true, I64, &[270_001], Contiguous);
    assert_reached(&["has_long_keys: false", "has_long_keys: true"]);
}

#[test]
fn long_operands_are_windowed() {
    scan(On::ShortBindings, Combine::Add, F32, &[30, 3000], Contiguous);
    sort(On::ShortBindings, false, F32, &[9, 1500], Contiguous);
    sort(On::ShortBindings, true, I64, &[300, 30], Contiguous);
}
