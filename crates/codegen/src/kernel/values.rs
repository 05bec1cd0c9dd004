//! Prints a kernel's instructions as calls of the library.

use std::fmt::Debug;

use rushlight_ir::{BinaryOp, CompareOp, Instr, Kernel, ReduceOp, Scalar, Ty, ValueId};

use super::memory::{decode, encode};
use super::print::{Printer, emit};
use crate::{Target, library};

pub(super) fn wgsl_type(ty: Ty) -> &'static str {
    match ty {
        Ty::Bool => "bool",
        Ty::I32 => "i32",
        Ty::F32 => "f32",
        Ty::I64 | Ty::U64 | Ty::F64 => "vec2<u32>",
    }
}

fn function(op: impl Debug, ty: Ty) -> String {
    format!("{op:?}_{ty:?}").to_lowercase()
}

/// The function that folds two values into one.
pub(crate) fn combiner(op: ReduceOp, ty: Ty) -> String {
    let op = match op {
        ReduceOp::Sum => BinaryOp::Add,
        ReduceOp::Prod => BinaryOp::Mul,
        ReduceOp::Max => BinaryOp::Max,
        ReduceOp::Min => BinaryOp::Min,
    };
    function(op, ty)
}

fn constant(value: Scalar, ty: Ty) -> String {
    let bits = value.to_bits(ty);
    match ty {
        Ty::Bool => (bits != 0).to_string(),
        Ty::I32 => format!("i32({})", bits as i32),
        Ty::F32 => format!("from_bits({bits:#x}u)"),
        _ => format!("vec2({:#x}u, {:#x}u)", bits as u32, bits >> 32),
    }
}

/// The result of folding nothing.
pub(crate) fn identity(op: ReduceOp, ty: Ty) -> String {
    let (lowest, highest): (Scalar, Scalar) = match ty {
        Ty::Bool => (false.into(), true.into()),
        Ty::I32 => (i32::MIN.into(), i32::MAX.into()),
        Ty::I64 => (i64::MIN.into(), i64::MAX.into()),
        Ty::U64 => (0.into(), u64::MAX.into()),
        Ty::F32 | Ty::F64 => (f64::NEG_INFINITY.into(), f64::INFINITY.into()),
    };
    let value = match op {
        ReduceOp::Sum => 0.into(),
        ReduceOp::Prod => 1.into(),
        ReduceOp::Max => lowest,
        ReduceOp::Min => highest,
    };
    constant(value, ty)
}

fn cast(value: &str, from: Ty, to: Ty) -> String {
    match (from, to) {
        _ if from == to => value.into(),
        (Ty::Bool, _) => {
            format!("select({}, {}, {value})", constant(0.into(), to), constant(1.into(), to))
        }
        (_, Ty::Bool) => format!("nonzero_{from:?}({value})").to_lowercase(),
        _ => format!("{to:?}_from_{from:?}({value})").to_lowercase(),
    }
}

/// Whether the library has all that a kernel needs; only float64 arithmetic can be missing.
pub(super) fn are_supported(kernel: &Kernel, target: &Target) -> bool {
    kernel.code.iter().filter(|(_, ty)| *ty == Ty::F64).all(|&(instr, ty)| match instr {
        Instr::Unary(op, _) => library::has(&function(op, ty), target),
        Instr::Binary(op, ..) => library::has(&function(op, ty), target),
        Instr::Reduce(op, _) => library::has(&combiner(op, ty), target),
        _ => true,
    })
}

pub(super) fn can_fault(kernel: &Kernel) -> bool {
    kernel.code.iter().any(|(instr, ty)| match instr {
        Instr::Binary(BinaryOp::Div | BinaryOp::Rem, ..) => !ty.dtype().is_float(),
        _ => matches!(instr, Instr::CheckIndex { .. }),
    })
}

fn scalar_pair(scalar: usize) -> String {
    format!("vec2(p.low{scalar}, p.high{scalar})")
}

impl Printer<'_> {
    /// Defines a value at every point of the pack.
    pub fn define(&mut self, id: ValueId) {
        let whole = format!("v{id}_pack");
        let expressions = match self.form.kernel.code[id].0 {
            Instr::Load { access } if self.form.packed[access] => {
                self.load_pack(access, &whole).into()
            }
            Instr::Random { access, seed, counter } if self.form.packed[access] => {
                let (seed, counter) = (scalar_pair(seed), scalar_pair(counter));
                emit!(
                    self,
                    "let {whole} = philox({seed}, {counter}, {});",
                    self.position(access, 0)
                );
                Vec::from_iter((0..4).map(|point| format!("i32({whole}[{point}])")))
            }
            _ => Vec::from_iter((0..self.copies(id)).map(|point| self.expression(id, point))),
        };
        for (point, expression) in expressions.iter().enumerate() {
            emit!(self, "let {} = {expression};", self.name(id, point));
        }
    }

    fn expression(&self, id: ValueId, point: usize) -> String {
        let code = &self.form.kernel.code;
        let (instr, ty) = code[id];
        let name = |value| self.name(value, point);
        match instr {
            Instr::Load { access } => self.load(access, &self.index(access, point)),
            Instr::Gather { access, shift } => {
                self.load(access, &format!("({} + {}.x)", self.index(access, point), name(shift)))
            }
            Instr::Position { access } => self.position(access, point),
            Instr::Random { access, seed, counter } => {
                let (seed, counter) = (scalar_pair(seed), scalar_pair(counter));
                format!("i32(random_word({seed}, {counter}, {}))", self.position(access, point))
            }
            Instr::Scalar { scalar } if ty.dtype().size() == 8 => scalar_pair(scalar),
            Instr::Scalar { scalar } => decode(ty.dtype(), &format!("p.low{scalar}")),
            Instr::Cast(a) => cast(&name(a), code[a].1, ty),
            Instr::Narrow(dtype, a) => {
                let stored = encode(dtype, &cast(&name(a), ty, Ty::of(dtype)));
                cast(&decode(dtype, &stored), Ty::of(dtype), ty)
            }
            Instr::Unary(op, a) => format!("{}({})", function(op, ty), name(a)),
            Instr::Binary(op, a, b) => format!("{}({}, {})", function(op, ty), name(a), name(b)),
            Instr::Compare(op, a, b) => {
                let (not, op) = if op == CompareOp::Ne { ("!", CompareOp::Eq) } else { ("", op) };
                format!("{not}{}({}, {})", function(op, code[a].1), name(a), name(b))
            }
            Instr::Select(condition, then, otherwise) => {
                format!("select({}, {}, {})", name(otherwise), name(then), name(condition))
            }
            Instr::CheckIndex { index, size, wrap } => {
                format!("check_index({}, {}, {wrap})", name(index), name(size))
            }
            Instr::Reduce(_, a) => name(a),
        }
    }
}
