//! Each operation of the kernel language: exact ones against the CPU, the others against float64.

mod harness;

use harness::{Builder, Rng, adapters, cpu, cuda, devices, run};
use rushlight_ir::{Backend, BinaryOp, CompareOp, DType, Instr, Scalar, Ty, UnaryOp};

const INTEGERS: [Ty; 3] = [Ty::I32, Ty::I64, Ty::U64];

/// For each operation on the values 0 and 1, its results as bits; `None` if it is declined.
fn apply(
    device: &dyn Backend,
    ty: Ty,
    pairs: &[[u64; 2]],
    operations: &[(Instr, Ty)],
) -> Option<Vec<Vec<u64>>> {
    let per_word = |ty: Ty| 8 / ty.dtype().size();
    let mut kernel = Builder::new(&[pairs.len()], 1);
    for side in 0..2 {
        kernel.load(0, ty.dtype(), side * per_word(ty), &[2 * per_word(ty) as isize]);
    }
    for (index, &(instr, ty)) in operations.iter().enumerate() {
        let value = kernel.push(instr, ty);
        kernel.store(
            value,
            1,
            ty.dtype(),
            index * pairs.len() * per_word(ty),
            &[per_word(ty) as isize],
        );
    }
    let buffers =
        [bytemuck::cast_slice(pairs).to_vec(), vec![0; operations.len() * pairs.len() * 8]];
    let results = run(device, &kernel.step(), &buffers, &[]).unwrap()?.remove(1);
    let words = Vec::from_iter(results.chunks(8).map(bytemuck::pod_read_unaligned::<u64>));
    Some(words.chunks(pairs.len()).map(<[u64]>::to_vec).collect())
}

fn to_float(bits: u64, ty: Ty) -> f64 {
    if ty == Ty::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

/// GPUs may flush subnormal numbers, so there are none here.
fn samples(ty: Ty) -> Vec<[u64; 2]> {
    let mut rng = Rng(7);
    let floats = [
        0.0,
        1.0,
        0.5,
        1.5,
        2.0,
        2.5,
        3.0,
        1e-30,
        1e-5,
        3e-8,
        65519.0,
        65520.0,
        2049.0,
        257.0,
        259.0,
        2147483648.0,
        9.223372036854776e18,
        1.8446744073709552e19,
        3e38,
        1e300,
        f64::INFINITY,
        f64::NAN,
    ];
    let integers = [
        0,
        1,
        2,
        7,
        31,
        32,
        33,
        63,
        64,
        255,
        (1 << 24) + 1,
        1 << 31,
        1 << 32,
        (1 << 53) + 1,
        i64::MAX,
        i64::MIN,
    ];
    let is_float = ty.dtype().is_float();
    let edges: Vec<Scalar> = match is_float {
        true => floats.iter().flat_map(|&x| [x.into(), (-x).into()]).collect(),
        false => integers.iter().flat_map(|&n| [n.into(), n.wrapping_neg().into()]).collect(),
    };
    let mut pairs = Vec::from_iter(edges.iter().flat_map(|&a| edges.iter().map(move |&b| [a, b])));
    for range in [0.3, 2.0, 6.0, 30.0, 100.0] {
        pairs.extend((0..3000).map(|_| {
            [0; 2].map(|_| match is_float {
                true if rng.one_in(3) => {
                    (rng.between(-range, range).exp2() * rng.pick(&[1.0, -1.0])).into()
                }
                true => rng.between(-range, range).into(),
                false => (rng.bits() as i64 >> rng.below(64)).into(),
            })
        }));
    }
    pairs.iter().map(|pair| pair.map(|number| number.to_bits(ty))).collect()
}

fn assert_exact(ty: Ty, pairs: &[[u64; 2]], operations: &[(Instr, Ty)], devices: &[&dyn Backend]) {
    let expected = apply(cpu(), ty, pairs, operations).unwrap();
    for &device in devices {
        let actual = apply(device, ty, pairs, operations).unwrap();
        for ((&(instr, result), actual), expected) in operations.iter().zip(actual).zip(&expected) {
            for ((pair, got), &want) in pairs.iter().zip(actual).zip(expected) {
                let (a, b) = (to_float(got, result), to_float(want, result));
                let either_zero = matches!(instr, Instr::Binary(BinaryOp::Max | BinaryOp::Min, ..));
                let flushed = result == Ty::F32 && a == 0.0 && (b as f32).is_subnormal();
                let alike = (a.is_nan() && b.is_nan()) || (either_zero && a == b) || flushed;
                assert!(
                    got == want || (result.dtype().is_float() && alike),
                    "{instr:?} from {ty:?} to {result:?} on {pair:x?}: {got:x}, not {want:x}"
                );
            }
        }
    }
}

fn operations(ty: Ty, unary: &[UnaryOp], binary: &[BinaryOp]) -> Vec<(Instr, Ty)> {
    let unary = unary.iter().map(|&op| (Instr::Unary(op, 0), ty));
    unary.chain(binary.iter().map(|&op| (Instr::Binary(op, 0, 1), ty))).collect()
}

#[test]
fn integer_arithmetic_is_exact() {
    use BinaryOp::*;
    for ty in INTEGERS {
        let unary = [UnaryOp::Neg, UnaryOp::Abs, UnaryOp::Not];
        let total = operations(ty, &unary, &[Add, Sub, Mul, Pow, Max, Min, And, Or, Xor, Shl, Shr]);
        let mut pairs = samples(ty);
        assert_exact(ty, &pairs, &total, &devices());
        pairs.retain(|pair| pair[1] != 0);
        assert_exact(ty, &pairs, &operations(ty, &[], &[Div, Rem]), &devices());
    }
    let logic = operations(Ty::Bool, &[UnaryOp::Not], &[And, Or, Xor]);
    assert_exact(Ty::Bool, &[[0, 0], [0, 1], [2, 0], [1, 128]], &logic, &devices());
}

#[test]
fn comparisons_casts_and_narrowing_are_exact() {
    let types = [Ty::Bool, Ty::I32, Ty::I64, Ty::U64, Ty::F32, Ty::F64];
    for ty in types {
        let comparisons = [CompareOp::Eq, CompareOp::Ne, CompareOp::Lt, CompareOp::Le];
        let mut all = Vec::from_iter(comparisons.map(|op| (Instr::Compare(op, 0, 1), Ty::Bool)));
        all.push((Instr::Compare(CompareOp::Ne, 0, 0), Ty::Bool));
        all.extend(types.iter().filter(|&&to| to != ty).map(|&to| (Instr::Cast(0), to)));
        let narrower = DType::ALL.iter().filter(|&&d| Ty::of(d) == ty && d.real() != ty.dtype());
        all.extend(narrower.map(|&dtype| (Instr::Narrow(dtype, 0), ty)));
        assert_exact(ty, &samples(ty), &all, &devices());
    }
}

#[test]
fn float_arithmetic_is_exact_and_keeps_nan() {
    use BinaryOp::*;
    use UnaryOp::*;
    for ty in [Ty::F32, Ty::F64] {
        assert_exact(
            ty,
            &samples(ty),
            &operations(ty, &[Neg, Abs], &[Max, Min, CopySign]),
            &devices(),
        );
        let mut all = operations(ty, &[Floor, Ceil, Round, Trunc], &[Add, Sub, Mul]);
        all.extend([Sub, Div].map(|op| (Instr::Binary(op, 0, 0), ty)));
        all.extend((ty == Ty::F32).then_some((Instr::Binary(Rem, 0, 1), ty)));
        let able = devices()
            .into_iter()
            .filter(|&d| ty == Ty::F32 || apply(d, ty, &[[0; 2]; 2], &all).is_some());
        assert_exact(ty, &samples(ty), &all, &Vec::from_iter(able));
    }
}

/// Errors are in units of the type's epsilon, relative to the true result.
fn assert_accurate(instr: Instr, exact: impl Fn(f64, f64) -> f64, allowed: f64) {
    let [full, default] = adapters().map(|adapter| adapter as &dyn Backend);
    let on_card = cuda::card().into_iter().flat_map(|card| [(card, Ty::F32), (card, Ty::F64)]);
    for (device, ty) in [(default, Ty::F32), (full, Ty::F64)].into_iter().chain(on_card) {
        let pairs = samples(ty);
        let Some(results) = apply(device, ty, &pairs, &[(instr, ty)]) else {
            assert_eq!(ty, Ty::F64, "{instr:?} was declined");
            continue;
        };
        let (epsilon, tiny) = match ty {
            Ty::F32 => (f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
            _ => (f64::EPSILON, f64::MIN_POSITIVE),
        };
        for (pair, &got) in pairs.iter().zip(&results[0]) {
            let ([x, y], got) = (pair.map(|bits| to_float(bits, ty)), to_float(got, ty));
            let want = exact(x, y);
            let rounded = to_float(Scalar::Float(want).to_bits(ty), ty);
            let is_close = match want {
                _ if want.is_nan() => got.is_nan(),
                _ if want == 0.0 || rounded.is_infinite() => got.to_bits() == rounded.to_bits(),
                _ => (got - want).abs() <= allowed * epsilon * want.abs() + tiny,
            };
            assert!(is_close, "{instr:?} in {ty:?} of {x:e}, {y:e}: {got:e}, not {want:e}");
        }
    }
}

#[test]
fn functions_of_one_value_are_accurate() {
    use UnaryOp::*;
    type Function = fn(f64) -> f64;
    let functions: [(UnaryOp, Function, f64); 18] = [
        (Sqrt, f64::sqrt, 1.0),
        (Rsqrt, |x| 1.0 / x.sqrt(), 2.0),
        (Exp, f64::exp, 1.5),
        (Exp2, f64::exp2, 1.5),
        (Expm1, f64::exp_m1, 2.5),
        (Log, f64::ln, 1.5),
        (Log2, f64::log2, 2.0),
        (Log1p, f64::ln_1p, 2.0),
        (Sin, f64::sin, 2.0),
        (Cos, f64::cos, 2.0),
        (Tan, f64::tan, 3.0),
        (Asin, f64::asin, 3.0),
        (Acos, f64::acos, 3.0),
        (Atan, f64::atan, 2.0),
        (Tanh, f64::tanh, 2.5),
        (Sigmoid, |x| 1.0 / (1.0 + (-x).exp()), 2.5),
        (Erf, libm::erf, 2.0),
        (Erfc, libm::erfc, 4.0),
    ];
    for (op, exact, allowed) in functions {
        assert_accurate(Instr::Unary(op, 0), |x, _| exact(x), allowed);
    }
}

#[test]
fn functions_of_two_values_are_accurate() {
    assert_accurate(Instr::Binary(BinaryOp::Div, 0, 1), |x, y| x / y, 1.0);
    assert_accurate(Instr::Binary(BinaryOp::Atan2, 0, 1), f64::atan2, 2.5);
    assert_accurate(Instr::Binary(BinaryOp::Pow, 0, 1), f64::powf, 4.0);
}
