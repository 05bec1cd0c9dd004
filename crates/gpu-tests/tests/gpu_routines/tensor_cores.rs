//! The kernels for tensor cores, which no software adapter can run, at least compile.

use naga::valid::{Capabilities, ValidationFlags, Validator};
use rushlight_codegen::{Target, lower};
use rushlight_ir::{Attention, DType, Layout, Precision, Routine, RoutineCall, Step, View};

use crate::harness::cuda::compile;

fn step(routine: Routine, operands: &[(DType, &[usize])], outputs: usize) -> (Step, Vec<usize>) {
    let view = |(buffer, &(dtype, shape)): (usize, &(DType, &[usize]))| View {
        buffer,
        dtype,
        layout: Layout::contiguous(shape),
    };
    let mut inputs = Vec::from_iter(operands.iter().enumerate().map(view));
    let sizes = Vec::from_iter(inputs.iter().map(|view| view.layout.numel() * view.dtype.size()));
    let outputs = inputs.split_off(inputs.len() - outputs);
    (Step::Routine(RoutineCall { routine, inputs, outputs }), sizes)
}

fn shaders(
    capability: u32,
    routine: Routine,
    operands: &[(DType, &[usize])],
    outputs: usize,
) -> String {
    let (step, sizes) = step(routine, operands, outputs);
    compile(&step, &sizes, capability)
}

#[test]
fn attention_on_halves() {
    let options = Attention { causal: true, scale_bits: 1f64.to_bits() };
    for (capability, dtype) in [(80, DType::F16), (90, DType::BF16)] {
        let (rows, lse) = ((dtype, &[1, 2, 70, 32][..]), (DType::F32, &[1, 2, 70][..]));
        let forward =
            shaders(capability, Routine::Attention(options), &[rows, rows, rows, rows, lse], 2);
        let operands = [rows, rows, rows, rows, lse, rows, rows, rows, rows];
        let backward = shaders(capability, Routine::AttentionGrad(options), &operands, 3);
        assert!(forward.contains("pass: Forward") && backward.contains("pass: KeyValueGrad"));
    }
}

#[test]
fn products_take_tensor_cores_only_if_there_are_some_and_it_is_allowed() {
    let uses_them = |capability, precision, dtype| {
        let square = (dtype, &[512, 512][..]);
        shaders(capability, Routine::Matmul(precision), &[square; 3], 1)
            .contains("unit: TensorCores")
    };
    assert!(uses_them(80, Precision::Tf32, DType::F32));
    assert!(uses_them(80, Precision::Full, DType::BF16));
    assert!(!uses_them(90, Precision::Full, DType::F32));
    assert!(!uses_them(75, Precision::Tf32, DType::BF16));
}

#[test]
fn products_on_cooperative_matrices_are_valid() {
    let target = Target {
        cooperative_matrices: true,
        max_workgroup_bytes: 48 << 10,
        ..Target::WEBGPU_DEFAULT
    };
    for [m, k, n] in [[4096, 512, 4096], [64, 20_000, 64], [64, 128, 50_000]] {
        let operands = [[m, k], [k, n], [m, n]];
        let (step, sizes) = step(
            Routine::Matmul(Precision::Float16),
            &operands.each_ref().map(|shape| (DType::F32, &shape[..])),
            1,
        );
        let source = lower(&step, &sizes, &target).unwrap().dispatches[0].shader.source(&target);
        assert!(source.contains("coopMultiplyAdd"));
        let module = naga::front::wgsl::parse_str(&source)
            .unwrap_or_else(|cause| panic!("{}", cause.emit_to_string(&source)));
        let checked = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
        checked.unwrap_or_else(|cause| panic!("{}", cause.emit_to_string(&source)));
    }
}
