//! The short way through a binary operation, for its commonest operands: they need no promotion,
//! no broadcasting and no choice of strides.

use std::sync::OnceLock;

use rushlight_engine::{self as engine, Input, Stack};

use crate::autograd::State;
use crate::body::Form;
use crate::prelude::*;

/// The most dimensions that a [`Shape`] holds without allocating.
const SHORT: usize = 5;

/// `a binary b` with no derivative, if `a` is a row-major tensor of floats, `b` is a real number or
/// a tensor just like it, and the engine has nothing to do first.
// Plain loops and fixed arrays, since wasm is built for size, and there a `memcpy` is a slow call.
pub(crate) fn binary_of_alike(binary: BinaryOp, a: &Operand, b: &Operand) -> Option<Tensor> {
    if Stack::any_exists() {
        return None;
    }
    let (a, pinned) = (a.tensor()?.pin(), b.tensor().map(Tensor::pin));
    let Form { ref layout, dtype, device, .. } = *a.form;
    let (b, other) = match (&pinned, b) {
        (Some(b), _) if b.form.dtype == dtype && b.form.device == device => {
            (Input::Region(b.region()), &b.form.layout)
        }
        (_, &Operand::Scalar(b @ (Scalar::Int(_) | Scalar::Float(_)))) => {
            (Input::Scalar(b), layout)
        }
        _ => return None,
    };
    let (sizes, steps) = (&layout.shape[..], &layout.strides[..]);
    let (other_sizes, other_steps, rank) = (&other.shape[..], &other.strides[..], sizes.len());
    if !dtype.is_float() || dtype.is_float8() || rank > SHORT || rank != other_sizes.len() {
        return None;
    }
    let (mut shape, mut strides, mut numel) = ([0; SHORT], [0; SHORT], 1);
    for dim in (0..rank).rev() {
        let (size, step) = (sizes[dim], numel as isize);
        if steps[dim] != step || other_steps[dim] != step || other_sizes[dim] != size {
            return None;
        }
        (shape[dim], strides[dim], numel) = (size, step, numel * size);
    }
    let storage = engine::push_alike(binary, a.region(), &b, numel)?;
    let layout = Layout {
        shape: Shape::from_buf_and_len(shape, rank),
        strides: Strides::from_buf_and_len(strides, rank),
        offset: 0,
    };
    Some(Tensor::assemble(
        storage,
        Form { layout, dtype, device, conj: false },
        OnceLock::new(),
        State::fresh(),
    ))
}
