//! The names, bytes and arithmetic of calls and launches.

use rushlight_ir::{ConvPass, DType, Instr, Kernel, Layout, Routine, ShapeText, Step};

use super::Span;
use crate::Region;
use crate::batch::{Batch, Work};

/// Such as `Matmul` or `Conv.InputGrad`.
pub(super) fn name(routine: Routine) -> String {
    let first_word = |text: String| text.split(['(', ' ']).next().unwrap_or_default().to_owned();
    match routine {
        Routine::Conv { pass, .. } => format!("Conv.{pass:?}"),
        Routine::Linalg(linalg) => first_word(format!("{linalg:?}")),
        other => first_word(format!("{other:?}")),
    }
}

/// What a device was asked for.
pub(super) fn describe(step: &Step) -> String {
    let (what, shape, dtypes): (_, _, Vec<DType>) = match step {
        Step::Kernel(kernel) => {
            let dtypes = kernel.code.iter().map(|(_, ty)| ty.dtype());
            ("a kernel".to_owned(), &kernel.shape, dtypes.collect())
        }
        Step::Routine(call) => {
            let dtypes = call.inputs.iter().map(|view| view.dtype);
            (name(call.routine), &call.inputs[0].layout.shape, dtypes.collect())
        }
    };
    let mut names = Vec::from_iter(dtypes.iter().map(DType::to_string));
    names.sort();
    names.dedup();
    format!("{what} of shape {} in {}", ShapeText(shape), names.join(" and "))
}

/// An element that is visited many times counts once.
fn elements(shape: &[usize], strides: &[isize]) -> u64 {
    shape.iter().zip(strides).filter(|(_, stride)| **stride != 0).map(|(&n, _)| n as u64).product()
}

fn bytes(layout: &Layout, dtype: DType) -> u64 {
    elements(&layout.shape, &layout.strides) * dtype.size() as u64
}

/// Twice the multiply-adds of a product, convolution or attention. `operands` end with the outputs.
fn product_flops(routine: Routine, operands: &[&Layout]) -> Option<u64> {
    let count = |place: usize| operands[place].numel() as u64;
    let size =
        |place: usize, back: usize| operands[place].shape[operands[place].rank() - back] as u64;
    let convolution = |y: usize, w: usize| count(y) * count(w) / operands[w].shape[0] as u64;
    let scores = || count(0) / size(0, 1) * size(1, 2);
    let multiply_adds = match routine {
        Routine::Conv { pass: ConvPass::Forward, .. } => convolution(2, 1),
        Routine::Conv { pass: ConvPass::InputGrad, .. } => convolution(0, 1),
        Routine::Conv { pass: ConvPass::WeightGrad, .. } => convolution(0, 2),
        Routine::Attention(_) => scores() * (size(0, 1) + size(2, 1)),
        Routine::AttentionGrad(_) => scores() * (3 * size(0, 1) + 2 * size(2, 1)),
        Routine::Matmul(_) => count(0) * size(1, 1),
        Routine::IntMatmul | Routine::ScaledMatmul { .. } => 4 * count(0) * size(1, 1),
        _ => return None,
    };
    Some(2 * multiply_adds)
}

/// Adds the last call of `batch` to the span that queued it.
pub(super) fn add_call(span: &mut Span, batch: &Batch, inputs: &[Region], outputs: &[Region]) {
    let operands = inputs.iter().chain(outputs);
    for region in operands.clone() {
        span.bytes += bytes(region.layout, region.dtype);
        span.largest = span.largest.max(region.layout.numel() as u64);
    }
    if let Some(Work::Routine(index)) = batch.calls.last().map(|call| call.work) {
        let layouts = Vec::from_iter(operands.map(|region| region.layout));
        span.product_flops += product_flops(batch.routines[index as usize], &layouts).unwrap_or(0);
    }
}

fn of_kernel(kernel: &Kernel) -> (u64, u64) {
    let (rows, varies) = (kernel.rows() as u64, kernel.schedule().varies);
    let points = rows * kernel.row_length() as u64;
    let moved = |access: usize| {
        let access = &kernel.accesses[access];
        elements(&kernel.shape, &access.strides) * access.dtype.size() as u64
    };
    let (mut bytes, mut flops) =
        (kernel.stores.iter().map(|store| moved(store.access)).sum::<u64>(), 0);
    for (&(instr, _), varies) in kernel.code.iter().zip(varies) {
        let runs = if varies { points } else { rows };
        match instr {
            Instr::Load { access } => bytes += moved(access),
            Instr::Gather { access, .. } => {
                bytes += runs * kernel.accesses[access].dtype.size() as u64
            }
            Instr::Unary(..) | Instr::Binary(..) | Instr::Compare(..) => flops += runs,
            Instr::Reduce(..) => flops += points,
            _ => {}
        }
    }
    (bytes, flops)
}

/// The bytes that a launch reads and writes, and its arithmetic operations.
pub(super) fn of_step(step: &Step) -> (u64, u64) {
    let call = match step {
        Step::Kernel(kernel) => return of_kernel(kernel),
        Step::Routine(call) => call,
    };
    let views = call.inputs.iter().chain(&call.outputs);
    let layouts = Vec::from_iter(views.clone().map(|view| &view.layout));
    let largest = layouts.iter().map(|layout| layout.numel() as u64).max().unwrap_or(0);
    let flops = product_flops(call.routine, &layouts).unwrap_or(largest);
    (views.map(|view| bytes(&view.layout, view.dtype)).sum(), flops)
}
