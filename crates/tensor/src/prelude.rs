//! What the file of an operation imports.

pub(crate) use rushlight_engine::Primitive;
pub(crate) use rushlight_ir::{
    BinaryOp, Category, CompareOp, DType, Device, Error, Layout, ReduceOp, Result, Scalar, Shape,
    ShapeText, Strides, UnaryOp, bail, broadcast_shapes, ensure, error,
};
pub(crate) use smallvec::{SmallVec, smallvec};

pub(crate) use crate::arguments::*;
pub(crate) use crate::autograd::{Derivative, Grads, Pass, untracked};
pub(crate) use crate::promotion::*;
pub(crate) use crate::queue::*;
pub(crate) use crate::tensor::Tensor;
