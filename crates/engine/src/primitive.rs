//! The primitives that can be queued, and their operands.

use rushlight_ir::{BinaryOp, CompareOp, DType, Layout, ReduceOp, Scalar, UnaryOp};

use crate::Storage;

/// Elements of a storage, seen as a real dtype.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    pub storage: &'a Storage,
    pub dtype: DType,
    pub layout: &'a Layout,
}

/// An operand of a [`Primitive`].
#[derive(Clone, Copy)]
pub enum Input<'a> {
    /// Broadcast to the shape of the output (for `Reduce`, the other way round).
    Region(Region<'a>),
    /// A run-time parameter: a new value causes no new plan or kernel.
    Scalar(Scalar),
    /// The places that a layout names, as int64 numbers; broadcast like a region.
    Positions(&'a Layout),
}

/// What the fuser builds kernels from. Each has a *working dtype*: inputs are converted to it,
/// and the result is rounded to it and then converted to the output's dtype. With a half as the
/// working dtype, arithmetic is done in float32, and scalars keep float32's precision.
///
/// On `Bool`, `Add`, `Max` and `Sum` mean "or", and `Mul`, `Min` and `Prod` mean "and". Other
/// types that an operation does not list are the caller's to refuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    /// `[x]`: a copy, a cast, a fill or a ramp.
    Copy,
    /// `[x]`.
    Unary(UnaryOp),
    /// `[a, b]`.
    Binary(BinaryOp),
    /// `[a, b]`, compared in the working dtype; the result is `Bool`.
    Compare(CompareOp),
    /// `[condition, then, otherwise]`; the condition is converted to `Bool`.
    Select,
    /// `[index, size]`, working in int64: see [`rushlight_ir::Instr::CheckIndex`].
    CheckIndex { wrap: bool },
    /// `[source, shifts]`: the element `shifts[i]` (int64, in range) further on in the storage
    /// than `source[i]`.
    Gather,
    /// `[positions, seed, counter]`, working in int32: see [`rushlight_ir::Instr::Random`].
    Random,
    /// `[x]`, a region of the output's rank, folded along each dimension where the output has size
    /// 1. With nothing to fold, `Sum` gives 0, `Prod` gives 1, and the others must not be asked.
    Reduce(ReduceOp),
}

impl Primitive {
    /// The dtype to which the input at `position` is converted.
    #[inline]
    pub(crate) fn input_dtype(self, position: usize, working: DType) -> DType {
        match (self, position) {
            (Self::Select, 0) => DType::Bool,
            (Self::Gather, 1) | (Self::CheckIndex { .. } | Self::Random, _) => DType::I64,
            _ => working,
        }
    }
}
