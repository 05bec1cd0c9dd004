//! Random kernels whose results are exact, whatever the order of their folds.

use rushlight_ir::{
    Access, BinaryOp, CompareOp, DType, Instr, Kernel, ReduceOp, Scalar, Store, Strides, Ty,
    UnaryOp, ValueId,
};

use crate::harness::{Array, Rng};
use crate::reference::{Number, encode};

const TYPES: [Ty; 6] = [Ty::Bool, Ty::I32, Ty::I64, Ty::U64, Ty::F32, Ty::F64];
/// Elements past the end of an access, which gathers may reach.
const GATHER_ROOM: usize = 8;

pub struct Case {
    pub kernel: Kernel,
    pub arrays: Vec<Array>,
    pub scalars: Vec<u64>,
    rng: Rng,
    /// The order in memory that most accesses share, the fastest axis first.
    usual_order: Vec<usize>,
    /// Loads that a store may overwrite.
    overwritable: Vec<usize>,
}

impl Case {
    pub fn new(seed: u64, max_points: usize) -> Self {
        let mut rng = Rng(seed);
        let mut kernel = Kernel::default();
        for _ in 0..rng.pick(&[0, 1, 1, 2, 2, 2, 2, 3, 3, 4, 5]) {
            let size =
                rng.pick(&[2, 3, 5, 8, 10, 32, 33, 64, 100, 256, 300, 1024, 1100, 5000, 70_001]);
            let size = size.min(max_points / kernel.shape.iter().product::<usize>());
            if size > 1 {
                kernel.shape.insert(rng.below(kernel.shape.len() + 1), size);
            }
        }
        let rank = kernel.shape.len();
        kernel.outer_rank = if rng.one_in(3) { rank } else { rng.below(rank + 1) };
        let mut usual_order: Vec<_> = (0..rank).rev().collect();
        if rng.one_in(3) {
            usual_order.rotate_left(rank - kernel.outer_rank);
        }
        let (arrays, scalars, overwritable) = Default::default();
        let mut case = Self { kernel, arrays, scalars, rng, usual_order, overwritable };
        case.load();
        for _ in 0..2 + case.rng.below(20) {
            case.instruction();
        }
        if case.kernel.outer_rank < rank {
            case.reduce();
            case.arithmetic();
        }
        case.store(case.kernel.code.len() - 1);
        for _ in 0..case.rng.below(5) {
            let value = case.any();
            case.store(value);
        }
        case
    }

    fn push(&mut self, instr: Instr, ty: Ty) -> ValueId {
        self.kernel.code.push((instr, ty));
        self.kernel.code.len() - 1
    }

    /// An earlier value, a recent one more often than not.
    fn any(&mut self) -> ValueId {
        let count = self.kernel.code.len();
        let reach = self.rng.pick(&[1, 3, count]).min(count);
        count - 1 - self.rng.below(reach)
    }

    fn any_of(&mut self, ty: Ty) -> ValueId {
        let value = self.any();
        if self.kernel.code[value].1 == ty { value } else { self.push(Instr::Cast(value), ty) }
    }

    fn any_type(&mut self) -> Ty {
        if self.rng.one_in(2) { Ty::F32 } else { self.rng.pick(&TYPES) }
    }

    fn any_dtype(&mut self, ty: Ty) -> DType {
        let real = DType::ALL.into_iter().filter(|dtype| !dtype.is_complex());
        let dtypes: Vec<_> = real.filter(|&dtype| Ty::of(dtype) == ty).collect();
        if self.rng.one_in(2) { ty.dtype() } else { self.rng.pick(&dtypes) }
    }

    fn parameter(&mut self, bits: u64) -> usize {
        self.scalars.extend([0, bits]);
        self.kernel.scalars.push(self.scalars.len() - 1);
        self.kernel.scalars.len() - 1
    }

    fn constant(&mut self, value: i64, ty: Ty) -> ValueId {
        let scalar = self.parameter(Scalar::Int(value).to_bits(ty));
        self.push(Instr::Scalar { scalar }, ty)
    }

    fn with_constant(&mut self, op: BinaryOp, value: ValueId, constant: i64) -> ValueId {
        let ty = self.kernel.code[value].1;
        let constant = self.constant(constant, ty);
        self.push(Instr::Binary(op, value, constant), ty)
    }

    /// An access to a new buffer that moves along the axes in the mask.
    fn access(&mut self, dtype: DType, axes: u64, room: usize) -> usize {
        let rng = &mut self.rng;
        let mut order = self.usual_order.clone();
        if rng.one_in(5) {
            order.sort_by_cached_key(|_| rng.bits());
        }
        let mut strides = Strides::from_elem(0, order.len());
        let (mut offset, mut span) = (rng.pick(&[0, 0, 3]), rng.pick(&[1, 1, 1, 1, 1, 2]));
        let mut length = offset + 1 + room;
        for axis in order.into_iter().filter(|axis| axes >> axis & 1 == 1) {
            let (size, backwards) = (self.kernel.shape[axis], rng.one_in(12));
            strides[axis] = if backwards { -(span as isize) } else { span as isize };
            offset += if backwards { (size - 1) * span } else { 0 };
            length += (size - 1) * span;
            span = span * size + rng.pick(&[0, 0, 0, 0, 2]);
        }
        let wild = rng.one_in(4);
        let elements = (0..length).map(|_| match dtype.is_float() {
            _ if wild => rng.bits() >> (64 - 8 * dtype.size()),
            true => encode(Number::Float(rng.signed_unit() * 9.0), dtype),
            false => encode(Number::Int(rng.below(7) as i128 - 3), dtype),
        });
        self.arrays.push(Array { dtype, elements: elements.collect() });
        self.kernel.accesses.push(Access { buffer: self.arrays.len() - 1, dtype, offset, strides });
        self.kernel.accesses.len() - 1
    }

    fn outer_axes(&self) -> u64 {
        (1 << self.kernel.outer_rank) - 1
    }

    fn any_axes(&mut self) -> u64 {
        let choices = [!0, !0, self.outer_axes(), self.rng.bits(), self.rng.bits()];
        self.rng.pick(&choices)
    }

    fn load(&mut self) -> ValueId {
        let ty = self.any_type();
        let (dtype, axes) = (self.any_dtype(ty), self.any_axes());
        let access = self.access(dtype, axes, 0);
        if axes == !0 || axes == self.outer_axes() {
            self.overwritable.push(access);
        }
        self.push(Instr::Load { access }, ty)
    }

    fn instruction(&mut self) -> ValueId {
        let (ty, axes) = (self.any_type(), self.any_axes());
        let (x, dtype) = (self.any_of(ty), self.any_dtype(ty));
        match self.rng.below(20) {
            0..=3 => self.load(),
            4 => {
                let index = self.any_of(Ty::I64);
                let index = self.with_constant(BinaryOp::Rem, index, GATHER_ROOM as i64);
                let size = self.constant(GATHER_ROOM as i64, Ty::I64);
                let shift = self.push(Instr::CheckIndex { index, size, wrap: true }, Ty::I64);
                let access = self.access(dtype, axes, GATHER_ROOM);
                self.push(Instr::Gather { access, shift }, ty)
            }
            5 => {
                let access = self.access(DType::I64, axes, 0);
                if self.rng.one_in(2) {
                    return self.push(Instr::Position { access }, Ty::I64);
                }
                let [seed, counter] =
                    [self.rng.bits(), u32::MAX.into()].map(|bits| self.parameter(bits));
                self.push(Instr::Random { access, seed, counter }, Ty::I32)
            }
            6 => self.constant(axes as i64 % 5, ty),
            7 => self.push(Instr::Narrow(dtype, x), ty),
            8 | 9 => {
                use UnaryOp::*;
                let op = match ty {
                    Ty::Bool => Not,
                    Ty::F32 | Ty::F64 => {
                        self.rng.pick(&[Neg, Abs, Sqrt, Floor, Ceil, Round, Trunc])
                    }
                    _ => self.rng.pick(&[Neg, Abs, Not]),
                };
                self.push(Instr::Unary(op, x), ty)
            }
            10 | 11 => {
                let op =
                    self.rng.pick(&[CompareOp::Eq, CompareOp::Ne, CompareOp::Lt, CompareOp::Le]);
                let (y, z) = (self.any_of(ty), self.any_of(ty));
                let condition = self.push(Instr::Compare(op, x, y), Ty::Bool);
                self.push(Instr::Select(condition, z, x), ty)
            }
            12 | 13 if self.kernel.outer_rank < self.kernel.shape.len() => self.reduce(),
            _ => (0..1 + self.rng.below(3)).fold(x, |_, _| self.arithmetic()),
        }
    }

    fn arithmetic(&mut self) -> ValueId {
        use BinaryOp::*;
        let ty = self.any_type();
        let (a, mut b) = (self.any_of(ty), self.any_of(ty));
        let op = match ty {
            Ty::Bool => self.rng.pick(&[And, Or, Xor]),
            Ty::F32 | Ty::F64 => self.rng.pick(&[Add, Add, Sub, Sub, Mul, Mul, Div, Rem, Max, Min]),
            _ => self.rng.pick(&[Add, Sub, Mul, Div, Rem, Pow, Max, Min, And, Or, Xor, Shl, Shr]),
        };
        match op {
            Div | Rem if ty.dtype().is_integer() => b = self.with_constant(Or, b, 1),
            Pow => b = self.with_constant(Rem, b, 9),
            _ => {}
        }
        self.push(Instr::Binary(op, a, b), ty)
    }

    fn reduce(&mut self) -> ValueId {
        use ReduceOp::*;
        let ty = self.any_type();
        let op =
            self.rng.pick(if ty == Ty::Bool { &[Max, Min] } else { &[Max, Min, Sum, Sum, Prod] });
        let value = if !ty.dtype().is_float() {
            self.any_of(ty)
        } else if matches!(op, Max | Min) {
            // Adding zero leaves no negative zero, which could win or lose against the other.
            let value = self.any_of(ty);
            self.with_constant(BinaryOp::Add, value, 0)
        } else {
            // Small integers for a sum, and signs for a product.
            let value = self.any_of(Ty::I32);
            let value = self.with_constant(BinaryOp::And, value, if op == Sum { 7 } else { 2 });
            let value = self.with_constant(BinaryOp::Sub, value, 1);
            self.push(Instr::Cast(value), ty)
        };
        self.push(Instr::Reduce(op, value), ty)
    }

    fn store(&mut self, mut value: ValueId) {
        let (ty, varies) = (self.kernel.code[value].1, self.kernel.schedule().varies[value]);
        let fits = |&access: &usize| !varies || self.kernel.moves_within_row(access);
        let access = match self.overwritable.iter().position(fits) {
            Some(index) if self.rng.one_in(2) => self.overwritable.swap_remove(index),
            _ => {
                let axes = if varies || self.rng.one_in(4) { !0 } else { self.outer_axes() };
                let dtype = self.any_dtype(ty);
                self.access(dtype, axes, 0)
            }
        };
        let stored = Ty::of(self.kernel.accesses[access].dtype);
        if stored != ty {
            value = self.push(Instr::Cast(value), stored);
        }
        self.kernel.stores.push(Store { access, value });
    }
}
