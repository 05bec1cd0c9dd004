//! The kernel language: what the fuser builds, the CPU interprets and the GPUs get as source.

use std::fmt;

use smallvec::{SmallVec, smallvec};

use crate::{BinaryOp, CompareOp, DType, ReduceOp, Shape, Strides, UnaryOp};

/// The type of a value inside a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Bool,
    I32,
    I64,
    U64,
    F32,
    F64,
}

impl Ty {
    /// The type that holds every value of a real `dtype`.
    pub const fn of(dtype: DType) -> Self {
        match dtype.real() {
            DType::Bool => Self::Bool,
            DType::U8 | DType::I8 | DType::U16 | DType::I16 | DType::I32 => Self::I32,
            DType::U32 | DType::I64 => Self::I64,
            DType::U64 => Self::U64,
            DType::F64 => Self::F64,
            _ => Self::F32,
        }
    }

    /// The dtype that has exactly this type's values.
    pub const fn dtype(self) -> DType {
        match self {
            Self::Bool => DType::Bool,
            Self::I32 => DType::I32,
            Self::I64 => DType::I64,
            Self::U64 => DType::U64,
            Self::F32 => DType::F32,
            Self::F64 => DType::F64,
        }
    }
}

/// The position of an instruction in [`Kernel::code`], naming its result.
pub type ValueId = usize;

/// The element at `offset + Σ i[axis] * strides[axis]` of a buffer, for each point `i`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// An index into the bindings of the launch; unused by `Position` and `Random`.
    pub buffer: usize,
    pub dtype: DType,
    pub offset: usize,
    pub strides: Strides,
}

/// One step of a kernel's arithmetic. It holds no size, stride or number, only indices of
/// [`Kernel::accesses`], [`Kernel::scalars`] and earlier values, so it can key compiled code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Instr {
    /// Has type `Ty::of` the access's dtype.
    Load {
        access: usize,
    },
    /// Like `Load`, `shift` (an `I64`) elements further on. The result stays within the buffer.
    Gather {
        access: usize,
        shift: ValueId,
    },
    /// The place that the access names, as an `I64`, without touching memory.
    Position {
        access: usize,
    },
    /// 32 random bits as an `I32`. With `n` the access's place, they are word `n % 4` of
    /// Philox4x32-10, keyed by the scalar `seed`, at the 64-bit count `counter + n / 4` (words 0
    /// and 1 of the count, low first; words 2 and 3 are zero).
    Random {
        access: usize,
        seed: usize,
        counter: usize,
    },
    /// A parameter, in the form of [`crate::Scalar::to_bits`].
    Scalar {
        scalar: usize,
    },
    /// Converts to this instruction's type. Anything but zero is true; integers wrap; floats are
    /// truncated and saturate, with NaN giving 0 (to `U64`, negative floats go through `I64`).
    Cast(ValueId),
    /// Keeps the type, but rounds (to even) or wraps as a store and load of the dtype would.
    Narrow(DType, ValueId),
    Unary(UnaryOp, ValueId),
    Binary(BinaryOp, ValueId, ValueId),
    Compare(CompareOp, ValueId, ValueId),
    /// `if condition { then } else { otherwise }`.
    Select(ValueId, ValueId, ValueId),
    /// The `I64` index if it is in `0..size`; else [`crate::Fault::FailedCheck`], and 0.
    /// With `wrap`, an index in `-size..0` counts from the end. `size` is positive, and comes
    /// from [`crate::Check::limit`]: its top byte is no part of it.
    CheckIndex {
        index: ValueId,
        size: ValueId,
        wrap: bool,
    },
    /// Folds a value over all the inner axes. The result can be used at every point of its row.
    Reduce(ReduceOp, ValueId),
}

impl Instr {
    /// The values that this instruction reads.
    pub fn inputs(self) -> SmallVec<[ValueId; 3]> {
        match self {
            Self::Load { .. } | Self::Position { .. } => smallvec![],
            Self::Random { .. } | Self::Scalar { .. } => smallvec![],
            Self::Gather { shift: a, .. } | Self::Cast(a) | Self::Narrow(_, a) => smallvec![a],
            Self::Unary(_, a) | Self::Reduce(_, a) => smallvec![a],
            Self::Binary(_, a, b) | Self::Compare(_, a, b) => smallvec![a, b],
            Self::CheckIndex { index, size, .. } => smallvec![index, size],
            Self::Select(a, b, c) => smallvec![a, b, c],
        }
    }

    /// The same instruction on other values and accesses, with its scalars `scalar_shift` further on.
    pub fn renumbered(
        self,
        value: impl Fn(ValueId) -> ValueId,
        new_access: impl FnOnce(usize) -> usize,
        scalar_shift: usize,
    ) -> Self {
        use Instr::*;
        match self {
            Load { access } => Load { access: new_access(access) },
            Gather { access, shift } => Gather { access: new_access(access), shift: value(shift) },
            Position { access } => Position { access: new_access(access) },
            Random { access, seed, counter } => Random {
                access: new_access(access),
                seed: seed + scalar_shift,
                counter: counter + scalar_shift,
            },
            Scalar { scalar } => Scalar { scalar: scalar + scalar_shift },
            Cast(a) => Cast(value(a)),
            Narrow(dtype, a) => Narrow(dtype, value(a)),
            Unary(op, a) => Unary(op, value(a)),
            Binary(op, a, b) => Binary(op, value(a), value(b)),
            Compare(op, a, b) => Compare(op, value(a), value(b)),
            Select(a, b, c) => Select(value(a), value(b), value(c)),
            CheckIndex { index, size, wrap } => {
                CheckIndex { index: value(index), size: value(size), wrap }
            }
            Reduce(op, a) => Reduce(op, value(a)),
        }
    }

    pub fn access(self) -> Option<usize> {
        match self {
            Self::Load { access } | Self::Gather { access, .. } => Some(access),
            Self::Position { access } | Self::Random { access, .. } => Some(access),
            _ => None,
        }
    }
}

/// Writes a value of type `Ty::of` the access's dtype, rounding or wrapping it as `Narrow` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Store {
    pub access: usize,
    pub value: ValueId,
}

/// A program run at every point of a grid.
///
/// The grid's first `outer_rank` axes pick a *row*; `Reduce` folds over the others, the *inner*
/// axes. Without a `Reduce`, every axis is outer. No axis has size 0 or 1 (so one point has no
/// axes), neighbours that every access walks as one are merged, and within each of the two parts
/// the last axis is the one that moves least in memory.
///
/// Every load sees its buffer as it was before the launch. Stores overlap neither each other nor
/// any load, except a load through an equal access. A store either moves along every axis, or
/// along just the outer ones, and is then made once a row. A buffer may be accessed as several
/// dtypes, and other bytes of a stored buffer must be left as they are.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Kernel {
    pub shape: Shape,
    pub outer_rank: usize,
    pub accesses: Vec<Access>,
    pub code: Vec<(Instr, Ty)>,
    pub stores: Vec<Store>,
    /// For each of this kernel's scalars, its index among the scalars of the launch.
    pub scalars: Vec<usize>,
}

/// When each value of a kernel can be computed. A row takes `passes` sweeps over its inner axes,
/// and stores belong in or after the last, since earlier sweeps must load unchanged data.
#[derive(Clone, Debug)]
pub struct Schedule {
    /// Whether the value changes along the inner axes. The others are computed once a row.
    pub varies: Vec<bool>,
    /// How many sweeps must be over before the value is known. A `Reduce` folds its input during
    /// sweep `ready - 1`.
    pub ready: Vec<usize>,
    /// 0 for a kernel without inner axes.
    pub passes: usize,
}

impl Kernel {
    pub fn rows(&self) -> usize {
        self.shape[..self.outer_rank].iter().product()
    }

    /// The number of points in a row.
    pub fn row_length(&self) -> usize {
        self.shape[self.outer_rank..].iter().product()
    }

    /// The accesses that touch memory, as opposed to those that only name positions.
    pub fn accesses_in_memory(&self) -> impl Iterator<Item = usize> {
        let loads = self.code.iter().filter_map(|&(instr, _)| match instr {
            Instr::Load { access } | Instr::Gather { access, .. } => Some(access),
            _ => None,
        });
        loads.chain(self.stores.iter().map(|store| store.access))
    }

    /// Whether an access moves along an inner axis.
    pub fn moves_within_row(&self, access: usize) -> bool {
        self.accesses[access].strides[self.outer_rank..].iter().any(|&stride| stride != 0)
    }

    pub fn schedule(&self) -> Schedule {
        let (mut varies, mut ready) = (Vec::new(), Vec::<usize>::new());
        let mut passes = 0;
        for &(instr, _) in &self.code {
            let inputs = instr.inputs();
            let after = inputs.iter().map(|&input| ready[input]).max().unwrap_or(0);
            if let Instr::Reduce(..) = instr {
                varies.push(false);
                ready.push(after + 1);
                passes = passes.max(after + 1);
            } else {
                let moves = instr.access().is_some_and(|access| self.moves_within_row(access));
                varies.push(moves || inputs.iter().any(|&input| varies[input]));
                ready.push(after);
            }
        }
        for store in self.stores.iter().filter(|store| self.moves_within_row(store.access)) {
            passes = passes.max(ready[store.value] + 1);
        }
        Schedule { varies, ready, passes }
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (outer, inner) = self.shape.split_at(self.outer_rank);
        writeln!(f, "kernel over {outer:?}, folding {inner:?}")?;
        let place = |access: usize| {
            let Access { buffer, dtype, offset, strides } = &self.accesses[access];
            format!("b{buffer}:{dtype}[{offset} + {strides:?}]")
        };
        for (id, (instr, ty)) in self.code.iter().enumerate() {
            let at = instr.access().map(place).unwrap_or_default();
            writeln!(f, "  {id}: {ty:?} = {instr:?} {at}")?;
        }
        self.stores.iter().try_for_each(|s| writeln!(f, "  {} <- {}", place(s.access), s.value))
    }
}
