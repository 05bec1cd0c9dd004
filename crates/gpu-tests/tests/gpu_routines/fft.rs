//! Fourier transforms: one pass, several, and Bluestein's method.

use rushlight_ir::DType::{self, F32, F64};
use rushlight_ir::FftKind::{self, Complex, FromReal, ToReal};
use rushlight_ir::{Fft, FftDivisor, Routine};

use crate::case::Placing::{Contiguous, Strided, Transposed};
use crate::case::{Case, On, Placing};

fn fft(on: On, kind: FftKind, dtype: DType, shape: &[usize], placing: Placing) {
    let mut case = Case::new(shape.iter().sum());
    case.tolerance = if dtype == F32 { 4e-6 } else { 1e-14 };
    let inverse = case.rng.one_in(2);
    let mut operand = |is_real: bool, is_half: bool| {
        let mut shape = shape.to_vec();
        let length = shape.last_mut().unwrap();
        *length = if is_half { *length / 2 + 1 } else { *length };
        let mut layout = case.layout(&shape, placing);
        if !is_real {
            layout.strides.iter_mut().for_each(|stride| *stride *= 2);
            layout.offset *= 2;
            layout.shape.push(2);
            layout.strides.push(1);
        }
        case.filled(dtype, layout, &|rng| rng.between(-1.0, 1.0))
    };
    let x = operand(kind == FromReal, kind == ToReal);
    let y = operand(kind == ToReal, kind == FromReal);
    let options = Fft { kind, inverse, divisor: FftDivisor::RootOfLength };
    case.check(on, Routine::Fft(options), &[&x], &[&y]);
}

#[test]
fn each_butterfly_and_number_of_passes_agrees_with_the_cpu() {
    let cases: [(FftKind, &[usize], Placing); 9] = [
        (Complex, &[3, 1], Contiguous),
        (FromReal, &[2, 3, 4, 2 * 3 * 5], Strided),
        (ToReal, &[5, 7 * 11 * 13], Contiguous),
        (Complex, &[3, 2048], Contiguous),
        (FromReal, &[3, 4096], Strided),
        (ToReal, &[9, 1536], Transposed),
        (Complex, &[1 << 18], Contiguous),
        (FromReal, &[300, 17], Transposed),
        (ToReal, &[2, 2 * 1009], Strided),
    ];
    for (kind, shape, placing) in cases {
        fft(On::DefaultLimits, kind, F32, shape, placing);
    }
}

#[test]
fn a_chirp_keeps_its_phase_where_squares_overflow() {
    fft(On::DefaultLimits, Complex, F32, &[70_001], Contiguous);
}

#[test]
fn float64_keeps_its_precision() {
    fft(On::FullLimits, Complex, F64, &[4, 360], Strided);
    fft(On::FullLimits, FromReal, F64, &[2, 19], Contiguous);
}

#[test]
fn many_lines_are_cut_to_fit_the_bindings() {
    fft(On::ShortBindings, FromReal, F32, &[300, 17], Contiguous);
}
