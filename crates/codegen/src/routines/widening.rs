//! Runs a routine that was given halves on float32 copies of them.

use std::cmp::Reverse;

use rushlight_ir::{Access, DType, Instr, Kernel, Layout, Store, Ty};

use super::operand::Operand;
use super::plan::Plan;
use crate::{Memory, kernel};

/// The first `inputs` of the operands are read, and the others written.
pub(super) fn lower(
    plan: &mut Plan,
    buffer_bytes: &[usize],
    operands: &[Operand],
    inputs: usize,
    run: impl Fn(&mut Plan, Vec<Operand>) -> Option<()>,
) -> Option<()> {
    let wide = Vec::from_iter(operands.iter().map(|x| stand_in(plan, x)));
    let halves = || operands.iter().zip(&wide).enumerate().filter(|(_, (x, y))| x.dtype != y.dtype);
    for (_, (half, wide)) in halves().filter(|&(place, _)| place < inputs) {
        copy(plan, buffer_bytes, half, wide)?;
    }
    run(plan, wide.clone())?;
    for (_, (half, wide)) in halves().filter(|&(place, _)| place >= inputs) {
        copy(plan, buffer_bytes, wide, half)?;
    }
    Some(())
}

/// The dimensions along which an operand moves, the slowest first.
pub(super) fn moving_dims(x: &Operand) -> Vec<usize> {
    let mut dims =
        Vec::from_iter((0..x.rank()).filter(|&dim| x.size(dim) > 1 && x.stride(dim) != 0));
    dims.sort_by_key(|&dim| Reverse(x.stride(dim).unsigned_abs()));
    dims
}

/// For a half, dense scratch in the same order, which repeats where the half does.
fn stand_in(plan: &mut Plan, x: &Operand) -> Operand {
    if x.dtype.widened() == x.dtype {
        return x.clone();
    }
    let dims = moving_dims(x);
    let mut wide = plan.scratch(DType::F32, &Vec::from_iter(dims.iter().map(|&dim| x.size(dim))));
    let mut layout = Layout { offset: 0, ..x.layout.clone() };
    dims.iter().zip(&wide.layout.strides).for_each(|(&dim, &stride)| layout.strides[dim] = stride);
    wide.layout = layout;
    wide
}

/// An operand as a kernel over `dims` sees it.
pub(super) fn access(x: &Operand, dims: &[usize], buffer_bytes: &[usize]) -> Option<Access> {
    let buffer = match x.memory {
        Memory::Step(buffer) => buffer,
        Memory::Scratch(scratch) => buffer_bytes.len() + scratch,
        Memory::Fault => return None,
    };
    let strides = dims.iter().map(|&dim| x.stride(dim)).collect();
    Some(Access { buffer, dtype: x.dtype, offset: x.layout.offset, strides })
}

fn copy(plan: &mut Plan, buffer_bytes: &[usize], from: &Operand, to: &Operand) -> Option<()> {
    let dims = moving_dims(to);
    let access = |x: &Operand| access(x, &dims, buffer_bytes);
    let copy = Kernel {
        shape: dims.iter().map(|&dim| to.size(dim)).collect(),
        outer_rank: dims.len(),
        accesses: vec![access(from)?, access(to)?],
        code: vec![(Instr::Load { access: 0 }, Ty::F32)],
        stores: vec![Store { access: 1, value: 0 }],
        scalars: Vec::new(),
    };
    let so_far = std::mem::take(&mut plan.lowered);
    plan.lowered = kernel::lower(&copy, buffer_bytes, plan.target, so_far)?;
    Some(())
}
