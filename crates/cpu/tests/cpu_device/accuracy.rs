//! The elementary functions against libm in float64, and the halves against the `half` crate.

use std::f64::consts::FRAC_PI_2;

use rushlight_cpu::Cpu;
use rushlight_ir::{BinaryOp, DType, Instr, UnaryOp};

use crate::harness::{Array, Rng, apply};
use crate::reference::{Number, decode, encode};

const SPECIAL: [f64; 16] = [
    0.0,
    0.5,
    1.0,
    2.0,
    3.0,
    2.5,
    1e-45,
    1e-40,
    5e-324,
    88.7,
    103.0,
    709.7,
    744.0,
    3e38,
    f64::INFINITY,
    f64::NAN,
];

fn special_values() -> impl Iterator<Item = f64> + Clone {
    SPECIAL.into_iter().flat_map(|x| [x, -x])
}

fn array(values: impl Iterator<Item = f64>, dtype: DType) -> Array {
    Array { dtype, elements: values.map(|x| encode(Number::Float(x), dtype)).collect() }
}

/// Numbers of every magnitude, and more of those that programs meet.
fn samples(dtype: DType, seed: u64) -> impl Iterator<Item = f64> {
    let mut rng = Rng(seed);
    (0..60_000).map(move |_| match rng.below(5) {
        0 => float(rng.bits(), dtype),
        // The zeros of the sine and cosine, integers, and halves.
        1 => (rng.signed_unit() * rng.pick(&[20.0, 6e5])).round() * rng.pick(&[FRAC_PI_2, 0.5]),
        _ => rng.signed_unit() * rng.pick(&[1e-3, 0.3, 1.0, 2.0, 5.0, 12.0, 110.0, 760.0, 2e6]),
    })
}

fn float(bits: u64, dtype: DType) -> f64 {
    let Number::Float(value) = decode(bits, dtype) else { panic!("{dtype} is no float") };
    value
}

/// The error in units of the last place; infinite where a zero, infinity or NaN is wrong.
fn error(actual: f64, exact: f64, dtype: DType) -> f64 {
    let bits = encode(Number::Float(exact), dtype);
    let rounded = float(bits, dtype);
    if exact == 0.0 || !rounded.is_finite() || !actual.is_finite() {
        let same = actual.to_bits() == rounded.to_bits() || (actual.is_nan() && exact.is_nan());
        return if same { 0.0 } else { f64::INFINITY };
    }
    (actual - exact).abs() / (float(bits ^ 1, dtype) - rounded).abs()
}

fn worst_error(instr: Instr, inputs: &[Array], exact: impl Fn(&[f64]) -> f64) -> (f64, Vec<f64>) {
    let (dtype, mut worst) = (inputs[0].dtype, (0.0, Vec::new()));
    for cpu in Cpu::for_each_instruction_set() {
        for (index, bits) in apply(&cpu, instr, inputs, dtype).unwrap().into_iter().enumerate() {
            let at: Vec<_> =
                inputs.iter().map(|input| float(input.elements[index], dtype)).collect();
            let error = error(float(bits, dtype), exact(&at), dtype);
            if error > worst.0 {
                worst = (error, at);
            }
        }
    }
    worst
}

/// As PyTorch has it: zero once `exp` overflows.
fn sigmoid(x: f64, dtype: DType) -> f64 {
    let overflows = float(encode(Number::Float(libm::exp(-x)), dtype), dtype).is_infinite();
    if overflows { 0.0 } else { 1.0 / (1.0 + libm::exp(-x)) }
}

#[test]
fn functions_of_one_value_are_within_a_few_ulp() {
    use UnaryOp::*;
    let mut failures = Vec::new();
    for dtype in [DType::F32, DType::F64] {
        let inputs = [array(special_values().chain(samples(dtype, 1)), dtype)];
        let mut check = |op, limit: f64, exact: &dyn Fn(f64) -> f64| {
            let (error, at) = worst_error(Instr::Unary(op, 0), &inputs, |x| exact(x[0]));
            println!("{op:?} in {dtype}: {error:.2} ulp at {at:?}");
            failures.extend((error > limit).then_some((op, dtype)));
        };
        check(Rsqrt, 1.5, &|x| 1.0 / x.sqrt());
        check(Exp, 1.5, &libm::exp);
        check(Exp2, 1.5, &libm::exp2);
        check(Expm1, 2.5, &libm::expm1);
        check(Log, 1.5, &libm::log);
        check(Log2, 2.5, &libm::log2);
        check(Log1p, 2.0, &libm::log1p);
        check(Sin, 2.5, &libm::sin);
        check(Cos, 2.5, &libm::cos);
        check(Tan, 4.0, &libm::tan);
        check(Asin, 2.5, &libm::asin);
        check(Acos, 2.0, &libm::acos);
        check(Atan, 2.0, &libm::atan);
        check(Tanh, 3.0, &libm::tanh);
        check(Sigmoid, 3.0, &|x| sigmoid(x, dtype));
        check(Erf, 3.0, &libm::erf);
        check(Erfc, 6.0, &libm::erfc);
    }
    assert_eq!(failures, []);
}

#[test]
fn functions_of_two_values_are_within_a_few_ulp() {
    for dtype in [DType::F32, DType::F64] {
        let pairs = special_values().flat_map(|a| special_values().map(move |b| (a, b)));
        let inputs = [
            array(pairs.clone().map(|pair| pair.0).chain(samples(dtype, 2)), dtype),
            array(pairs.map(|pair| pair.1).chain(samples(dtype, 3)), dtype),
        ];
        let check = |op, limit: f64, exact: fn(f64, f64) -> f64| {
            let (error, at) = worst_error(Instr::Binary(op, 0, 1), &inputs, |x| exact(x[0], x[1]));
            assert!(error <= limit, "{op:?} in {dtype}: {error:.2} ulp at {at:?}");
        };
        check(BinaryOp::Pow, if dtype == DType::F32 { 0.501 } else { 1.0 }, libm::pow);
        check(BinaryOp::Atan2, 2.5, libm::atan2);
        check(BinaryOp::Rem, 0.0, libm::fmod);
        check(BinaryOp::CopySign, 0.0, libm::copysign);
    }
}

#[test]
fn every_half_widens_exactly_and_its_neighbourhood_rounds_to_even() {
    for dtype in [DType::F16, DType::BF16] {
        let halves = [Array { dtype, elements: (0..1 << 16).collect() }];
        let midpoints =
            (0..1 << 16).map(|bits| (float(bits, dtype) + float(bits + 1, dtype)) / 2.0);
        let around = midpoints.map(|x| x as f32).flat_map(|x| [x.next_down(), x, x.next_up()]);
        let edges = [65519.0, 65520.0].into_iter().chain(special_values());
        let floats = [array(around.map(f64::from).chain(edges), DType::F32)];
        for cpu in Cpu::for_each_instruction_set() {
            for (input, to) in [(&halves, DType::F32), (&floats, dtype)] {
                let results = apply(&cpu, Instr::Cast(0), input, to).unwrap();
                for (&before, after) in input[0].elements.iter().zip(results) {
                    let before = float(before, input[0].dtype);
                    let expected = float(encode(Number::Float(before), to), to);
                    assert_eq!(error(float(after, to), expected, to), 0.0, "{before:e} to {to}");
                }
            }
        }
    }
}
