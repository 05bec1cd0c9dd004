//! Whole kernels: against the reference, on any number of threads, and with faults.

use rushlight_cpu::Cpu;
use rushlight_ir::{Access, BinaryOp, DType, ErrorKind, Instr, Kernel, ReduceOp, Store, Ty};

use crate::generator::Case;
use crate::harness::{Array, Rng, apply, launch};
use crate::reference::{Number, decode, evaluate, philox};

fn check_random_kernels(seeds: std::ops::Range<u64>, max_points: usize) {
    let devices = Cpu::for_each_instruction_set();
    for seed in seeds {
        let Case { kernel, arrays, scalars, .. } = Case::new(seed, max_points);
        let mut expected = arrays.clone();
        evaluate(&kernel, &mut expected, &scalars);
        for cpu in &devices {
            let mut actual = arrays.clone();
            launch(cpu, &kernel, &mut actual, &scalars).unwrap();
            for (buffer, (actual, expected)) in actual.iter().zip(&expected).enumerate() {
                let is_nan =
                    |bits| matches!(decode(bits, actual.dtype), Number::Float(x) if x.is_nan());
                for (index, (&a, &e)) in actual.elements.iter().zip(&expected.elements).enumerate()
                {
                    assert!(
                        a == e || (is_nan(a) && is_nan(e)),
                        "seed {seed}: b{buffer}[{index}] is {a:#x}, not {e:#x}, in {kernel}"
                    );
                }
            }
        }
    }
}

#[test]
fn small_random_kernels_match_the_reference() {
    check_random_kernels(0..1500, 3000);
}

#[test]
fn large_random_kernels_match_the_reference() {
    check_random_kernels(10_000..10_080, 80_000);
}

#[test]
fn the_reference_philox_gives_the_published_answer() {
    assert_eq!(philox(0, 0), [0x6627_E8D5, 0xE169_C58D, 0xBC57_AC4C, 0x9B00_DBD8]);
}

/// The sums of `data` as rows of a matrix with these strides.
fn row_sums(shape: [usize; 2], strides: [isize; 2], data: &[f32]) -> Vec<f32> {
    let access = |buffer, strides: &[isize]| Access {
        buffer,
        dtype: DType::F32,
        offset: 0,
        strides: strides.into(),
    };
    let kernel = Kernel {
        shape: shape[..].into(),
        outer_rank: 1,
        accesses: vec![access(0, &strides), access(1, &[1, 0])],
        code: vec![
            (Instr::Load { access: 0 }, Ty::F32),
            (Instr::Reduce(ReduceOp::Sum, 0), Ty::F32),
        ],
        stores: vec![Store { access: 1, value: 1 }],
        scalars: Vec::new(),
    };
    let elements = [data.iter().map(|x| x.to_bits().into()).collect(), vec![0; shape[0]]];
    let mut arrays = elements.map(|elements| Array { dtype: DType::F32, elements });
    launch(&Cpu::new(), &kernel, &mut arrays, &[]).unwrap();
    arrays[1].elements.iter().map(|&bits| f32::from_bits(bits as u32)).collect()
}

#[test]
fn long_sums_are_accurate_and_the_same_on_any_number_of_threads() {
    let mut rng = Rng(1);
    let data: Vec<f32> = (0..2_000_000).map(|_| (1.1 + 0.01 * rng.signed_unit()) as f32).collect();
    for (shape, strides) in [([2, 1_000_000], [1_000_000, 1]), ([40, 50_000], [1, 40])] {
        let [one, two, five] = [1, 2, 5].map(|threads| {
            rushlight_threads::set_count(threads);
            row_sums(shape, strides, &data)
        });
        assert_eq!((&one, &one), (&two, &five));
        for (row, &sum) in one.iter().enumerate() {
            let terms = data[row * strides[0] as usize..].iter().step_by(strides[1] as usize);
            let exact: f64 = terms.take(shape[1]).map(|&x| f64::from(x)).sum();
            assert!((f64::from(sum) / exact - 1.0).abs() < 3e-7, "{sum} for {exact}");
        }
    }
}

fn integers(length: usize, value: impl Fn(usize) -> i64) -> Array {
    Array { dtype: DType::I64, elements: (0..length).map(|index| value(index) as u64).collect() }
}

#[test]
fn the_first_bad_index_is_reported() {
    let index = integers(300_000, |place| if place % 100_000 == 77 { -(place as i64) } else { -3 });
    let inputs = [index, integers(300_000, |_| 5)];
    for (wrap, culprit) in [(true, "index -77 "), (false, "index -3 ")] {
        let instr = Instr::CheckIndex { index: 0, size: 1, wrap };
        let error = apply(&Cpu::new(), instr, &inputs, DType::I64).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Index);
        assert!(error.message().contains(culprit) && error.message().contains("size 5"), "{error}");
    }
}

#[test]
fn integer_division_faults_only_on_a_zero_divisor() {
    let divide = |divisor: Array| {
        let inputs = [integers(3, |_| i64::MIN), divisor];
        apply(&Cpu::new(), Instr::Binary(BinaryOp::Div, 0, 1), &inputs, DType::I64)
    };
    assert_eq!(divide(integers(3, |_| -1)).unwrap(), [i64::MIN as u64; 3]);
    let error = divide(integers(3, |place| place as i64 - 2)).unwrap_err();
    assert!(error.message().contains("ZeroDivisionError"), "{error}");
}
