//! How many dispatches calls of real models' sizes take. Nothing is run.

use rushlight_codegen::{Target, lower};
use rushlight_ir::DType::{self, F32, I32, I64};
use rushlight_ir::{
    Attention, Combine, ConvPass, Layout, Routine, RoutineCall, Sparse, Step, View,
};

use crate::conv::SAME;

const LARGE_BINDINGS: Target = Target { max_binding_bytes: 1 << 31, ..Target::WEBGPU_DEFAULT };

/// With large bindings and with the default ones. The last buffer holds `room` elements more.
fn dispatches(
    routine: Routine,
    operands: &[(DType, Layout)],
    outputs: usize,
    room: usize,
) -> [usize; 2] {
    let views = operands.iter().cloned().enumerate();
    let mut inputs =
        Vec::from_iter(views.map(|(buffer, (dtype, layout))| View { buffer, dtype, layout }));
    let bytes = |view: &View| (view.layout.span().1 as usize + 1) * view.dtype.size();
    let mut sizes = Vec::from_iter(inputs.iter().map(bytes));
    sizes[inputs.len() - 1] += 4 * room;
    let outputs = inputs.split_off(inputs.len() - outputs);
    let step = Step::Routine(RoutineCall { routine, inputs, outputs });
    [LARGE_BINDINGS, Target::WEBGPU_DEFAULT]
        .map(|target| lower(&step, &sizes, &target).unwrap().dispatches.len())
}

fn floats(shape: &[usize]) -> (DType, Layout) {
    (F32, Layout::contiguous(shape))
}

#[test]
fn products() {
    let square = floats(&[4096, 4096]);
    assert_eq!(
        dispatches(
            Routine::Matmul(rushlight_ir::Precision::Full),
            &[square.clone(), square.clone(), square],
            1,
            0
        ),
        [1, 1]
    );
    let vocabulary = (F32, Layout::new(&[768, 50257], &[1, 768], 0));
    let operands = [floats(&[1, 768]), vocabulary, floats(&[1, 50257])];
    assert_eq!(dispatches(Routine::Matmul(rushlight_ir::Precision::Full), &operands, 1, 0), [1, 2]);
}

#[test]
fn convolutions() {
    let [x, w, y] =
        [[256, 64, 1, 16, 16], [128, 64, 1, 3, 3], [256, 128, 1, 16, 16]].map(|s| floats(&s));
    for (pass, operands) in [
        (ConvPass::Forward, [&x, &w, &y]),
        (ConvPass::InputGrad, [&y, &w, &x]),
        (ConvPass::WeightGrad, [&y, &x, &w]),
    ] {
        let routine = Routine::Conv {
            pass,
            window: SAME,
            groups: 1,
            precision: rushlight_ir::Precision::Full,
        };
        assert_eq!(dispatches(routine, &operands.map(Clone::clone), 1, 0), [2, 2]);
    }
}

#[test]
fn attention() {
    let routine = Routine::Attention(Attention { causal: false, scale_bits: 1f64.to_bits() });
    for (t, s, expected) in [(256, 256, 1), (1, 40, 1), (1, 8192, 2)] {
        let [q, k] = [t, s].map(|rows| floats(&[1, 12, rows, 64]));
        let operands = [q.clone(), k.clone(), k, q, floats(&[1, 12, t])];
        assert_eq!(dispatches(routine, &operands, 2, 0), [expected; 2]);
    }
}

#[test]
fn a_sparse_matrix_times_a_vector() {
    let places = |count| (I32, Layout::contiguous(&[count]));
    let (rows, entries) = (1 << 20, 1 << 24);
    let vector = floats(&[rows, 1]);
    let operands = [floats(&[entries]), places(rows + 1), places(entries), vector.clone(), vector];
    for (longest, expected) in [(20, 1), (500, 3), (rows, 3)] {
        let routine = Routine::Sparse(Sparse::Product { longest });
        assert_eq!(dispatches(routine, &operands, 1, 0), [expected; 2]);
    }
}

#[test]
fn an_embedding_gradient() {
    let shape = [16384, 768];
    let (shifts, table) = (Layout::new(&shape, &[1, 0], 0), Layout::new(&shape, &[0, 1], 0));
    let operands = [floats(&shape), (I64, shifts), (F32, table)];
    assert_eq!(dispatches(Routine::Scatter(Combine::Add), &operands, 1, 50256 * 768), [8, 9]);
}
