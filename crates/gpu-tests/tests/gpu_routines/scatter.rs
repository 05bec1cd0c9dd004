//! Scatter.

use rushlight_ir::DType::{self, BF16, Bool, F32, F64, I32, I64, U8};
use rushlight_ir::{Combine, Layout, Routine};

use crate::case::Placing::{Contiguous, Shifted, Strided};
use crate::case::{Case, On, SHORT, assert_reached};
use crate::harness::Rng;
use crate::rows::exact_under;

/// What the points along a dimension are.
#[derive(Clone, Copy, PartialEq)]
enum Dim {
    /// In different places of the target, each with its own shifts.
    Apart(usize),
    /// Free to meet.
    Meeting(usize),
    /// In different places of the target, with the same shifts.
    Alike(usize),
}
use Dim::{Alike, Apart, Meeting};

/// Scatters into one of `choices` copies of the other dimensions; a third goes to the middle one.
fn check(on: On, combine: Combine, dtype: DType, dims: &[Dim], choices: usize) {
    let shape =
        Vec::from_iter(dims.iter().map(|&(Apart(size) | Meeting(size) | Alike(size))| size));
    let mut case = Case::new(choices + shape[0]);
    let values = if dtype == Bool {
        |rng: &mut Rng| rng.below(2) as f64
    } else {
        exact_under(combine, dtype)
    };
    let broadcast = |case: &mut Case, placing, is_flat: fn(&Dim) -> bool| {
        let own = dims.iter().zip(&shape).map(|(dim, &size)| if is_flat(dim) { 1 } else { size });
        let mut layout = case.layout(&Vec::from_iter(own), placing);
        for dim in (0..dims.len()).filter(|&dim| is_flat(&dims[dim])) {
            (layout.shape[dim], layout.strides[dim]) = (shape[dim], 0);
        }
        layout
    };
    let layout = case.layout(&shape, if on == On::ShortBindings { Shifted } else { Strided });
    let source = case.filled(dtype, layout, &values);

    let mut layout = broadcast(&mut case, Contiguous, |dim| matches!(dim, Meeting(_)));
    let (copy, middle) = (layout.span().1 as usize - 3, choices / 2);
    let mut target = case.filled(dtype, Layout::contiguous(&[4 + choices * copy]), &values);
    layout.offset += middle * copy;
    target.layout = layout;

    let layout = broadcast(&mut case, Shifted, |dim| matches!(dim, Alike(_)));
    let shifts = case.filled(I64, layout, &|rng| {
        let choice = if rng.one_in(3) { middle } else { rng.below(choices) };
        (choice as f64 - middle as f64) * copy as f64
    });
    case.check(on, Routine::Scatter(combine), &[&source, &shifts], &[&target]);
}

#[test]
fn any_arrangement() {
    let arrangements: [(&[Dim], usize); 8] = [
        (&[Apart(300), Meeting(1)], 10),
        (&[Meeting(20), Alike(7)], 4),
        (&[Meeting(60), Apart(3)], 2),
        (&[Meeting(3000), Alike(12)], 65),
        (&[Meeting(8), Meeting(100), Alike(5)], 5000),
        (&[Alike(2), Meeting(9), Apart(3), Meeting(30), Alike(3)], 7),
        (&[Meeting(100_000)], 1),
        (&[Meeting(70_001)], 300),
    ];
    for (dims, choices) in arrangements {
        check(On::DefaultLimits, Combine::Add, F32, dims, choices);
        check(On::DefaultLimits, Combine::Replace, F32, dims, choices);
    }
    assert_reached(&["InTurn", "LastOfRuns", "Partials", ", Runs"]);
}

#[test]
fn every_combination_and_dtype() {
    for dims in [[Meeting(20), Alike(3)], [Meeting(500), Alike(3)]] {
        for combine in [Combine::Add, Combine::Mul, Combine::Max, Combine::Min] {
            for dtype in [F32, F64, I32, I64] {
                check(On::for_dtype(dtype), combine, dtype, &dims, 9);
            }
        }
        for dtype in [Bool, U8, BF16, I64, F64] {
            check(On::DefaultLimits, Combine::Replace, dtype, &dims, 90);
        }
    }
    assert_reached(&["dtype: U8", "dtype: U16"]);
}

#[test]
fn long_operands_are_windowed() {
    for (combine, dtype) in [(Combine::Add, F32), (Combine::Replace, U8)] {
        check(On::ShortBindings, combine, dtype, &[Meeting(700), Alike(32)], SHORT / 10);
        check(On::ShortBindings, combine, dtype, &[Meeting(3), Apart(2), Meeting(3000)], 50);
    }
}
