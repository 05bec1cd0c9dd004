//! Loops for functions of several values: arithmetic, comparison, selection and index checks.

use rushlight_ir::{BinaryOp, Check, CompareOp, Fault, Ty};

use super::{Loop, Operands, lane_size};
use crate::isa::Isa;
use crate::math::{circular, logarithm};

/// The greater value, or NaN if either is.
#[inline(always)]
#[allow(clippy::eq_op)]
pub fn max<T: PartialOrd>(a: T, b: T) -> T {
    if (a > b) | (a != a) { a } else { b }
}

/// The lesser value, or NaN if either is.
#[inline(always)]
#[allow(clippy::eq_op)]
pub fn min<T: PartialOrd>(a: T, b: T) -> T {
    if (a < b) | (a != a) { a } else { b }
}

/// The loop for `op`, if the kernel language defines it on `ty`.
pub fn binary(isa: Isa, op: BinaryOp, ty: Ty) -> Option<Loop> {
    use BinaryOp::*;
    macro_rules! float {
        ($t:ty) => {
            match op {
                Add => lanes!(isa, |a: $t, b: $t| -> $t { a + b }),
                Sub => lanes!(isa, |a: $t, b: $t| -> $t { a - b }),
                Mul => lanes!(isa, |a: $t, b: $t| -> $t { a * b }),
                Div => lanes!(isa, |a: $t, b: $t| -> $t { a / b }),
                Max => lanes!(isa, |a: $t, b: $t| -> $t { max(a, b) }),
                Min => lanes!(isa, |a: $t, b: $t| -> $t { min(a, b) }),
                CopySign => lanes!(isa, |a: $t, b: $t| -> $t { a.copysign(b) }),
                _ => return None,
            }
        };
    }
    macro_rules! divide {
        ($t:ty, $method:ident) => {
            each!(fault, |a: $t, b: $t| -> $t {
                if b == 0 {
                    fault.get_or_insert(Fault::ZeroDivision);
                    0
                } else {
                    a.$method(b)
                }
            })
        };
    }
    macro_rules! signed {
        ($t:ty, $unsigned:ty) => {
            match op {
                Add => lanes!(isa, |a: $t, b: $t| -> $t { a.wrapping_add(b) }),
                Sub => lanes!(isa, |a: $t, b: $t| -> $t { a.wrapping_sub(b) }),
                Mul => lanes!(isa, |a: $t, b: $t| -> $t { a.wrapping_mul(b) }),
                Max => lanes!(isa, |a: $t, b: $t| -> $t { a.max(b) }),
                Min => lanes!(isa, |a: $t, b: $t| -> $t { a.min(b) }),
                And => lanes!(isa, |a: $t, b: $t| -> $t { a & b }),
                Or => lanes!(isa, |a: $t, b: $t| -> $t { a | b }),
                Xor => lanes!(isa, |a: $t, b: $t| -> $t { a ^ b }),
                Shl => lanes!(isa, |a: $t, b: $unsigned| -> $t {
                    if b < <$t>::BITS as $unsigned { a << b } else { 0 }
                }),
                Shr => lanes!(isa, |a: $t, b: $unsigned| -> $t {
                    a >> b.min(<$t>::BITS as $unsigned - 1)
                }),
                Div => divide!($t, wrapping_div),
                Rem => divide!($t, wrapping_rem),
                Pow => each!(|a: $t, b: $t| -> $t { signed_power(a as i64, b as i64) as $t }),
                Atan2 | CopySign => return None,
            }
        };
    }
    Some(match (ty, op) {
        (Ty::F32, Pow) => lanes!(isa, |a: f32, b: f32| -> f32 { logarithm::pow::<FMA>(a, b) }),
        (Ty::F32, Atan2) => lanes!(isa, |a: f32, b: f32| -> f32 { circular::atan2::<FMA>(a, b) }),
        (Ty::F32, Rem) => lanes!(isa, |a: f32, b: f32| -> f32 { small_remainder(a, b) }
            unless { !((a.abs() < b.abs() * SMALL_QUOTIENT) & b.is_finite()) } then { a % b }),
        (Ty::F32, _) => float!(f32),
        (Ty::F64, Rem) => each!(|a: f64, b: f64| -> f64 { a % b }),
        (Ty::F64, Pow) => each!(|a: f64, b: f64| -> f64 { a.powf(b) }),
        (Ty::F64, Atan2) => each!(|a: f64, b: f64| -> f64 { libm::atan2(a, b) }),
        (Ty::F64, _) => float!(f64),
        (Ty::U64, Div) => divide!(u64, wrapping_div),
        (Ty::U64, Rem) => divide!(u64, wrapping_rem),
        (Ty::U64, Pow) => each!(|a: u64, b: u64| -> u64 { power(a, b) }),
        (Ty::U64, Max) => each!(|a: u64, b: u64| -> u64 { a.max(b) }),
        (Ty::U64, Min) => each!(|a: u64, b: u64| -> u64 { a.min(b) }),
        (Ty::U64, Shr) => lanes!(isa, |a: u64, b: u64| -> u64 { if b < 64 { a >> b } else { 0 } }),
        (Ty::I64 | Ty::U64, _) => signed!(i64, u64),
        (Ty::I32 | Ty::Bool, _) => signed!(i32, u32),
    })
}

/// Roughly how many additions `op` is worth.
pub fn cost(op: BinaryOp) -> usize {
    match op {
        BinaryOp::Div => 3,
        BinaryOp::Rem | BinaryOp::Pow | BinaryOp::Atan2 => 40,
        _ => 1,
    }
}

const SMALL_QUOTIENT: f32 = (1 << 24) as f32;

/// `a % b` for a quotient below [`SMALL_QUOTIENT`], where float64 makes every step exact.
#[inline(always)]
fn small_remainder(a: f32, b: f32) -> f32 {
    let (dividend, divisor) = (f64::from(a), f64::from(b));
    ((dividend - (dividend / divisor).trunc() * divisor) as f32).copysign(a)
}

fn power(mut base: u64, mut exponent: u64) -> u64 {
    let mut result = 1u64;
    while exponent != 0 {
        if exponent & 1 == 1 {
            result = result.wrapping_mul(base);
        }
        base = base.wrapping_mul(base);
        exponent >>= 1;
    }
    result
}

fn signed_power(base: i64, exponent: i64) -> i64 {
    if exponent < 0 && base.unsigned_abs() != 1 {
        return 0;
    }
    power(base as u64, exponent.unsigned_abs()) as i64
}

/// The loop that compares two values of type `ty`.
pub fn compare(isa: Isa, op: CompareOp, ty: Ty) -> Loop {
    macro_rules! of {
        ($t:ty) => {
            match op {
                CompareOp::Eq => lanes!(isa, |a: $t, b: $t| -> i32 { i32::from(a == b) }),
                CompareOp::Ne => lanes!(isa, |a: $t, b: $t| -> i32 { i32::from(a != b) }),
                CompareOp::Lt => lanes!(isa, |a: $t, b: $t| -> i32 { i32::from(a < b) }),
                CompareOp::Le => lanes!(isa, |a: $t, b: $t| -> i32 { i32::from(a <= b) }),
            }
        };
    }
    match (ty, op) {
        (Ty::F32, _) => of!(f32),
        (Ty::F64, _) => of!(f64),
        (Ty::I32 | Ty::Bool, _) => of!(i32),
        (Ty::U64, CompareOp::Lt) => each!(|a: u64, b: u64| -> i32 { i32::from(a < b) }),
        (Ty::U64, CompareOp::Le) => each!(|a: u64, b: u64| -> i32 { i32::from(a <= b) }),
        (Ty::I64 | Ty::U64, _) => of!(i64),
    }
}

/// The loop that picks one of two values of type `ty`.
pub fn select(isa: Isa, ty: Ty) -> Loop {
    // Masks, because the compiler turns a choice between two loads into a load from either place.
    if lane_size(ty) == 4 {
        lanes!(isa, |condition: i32, a: i32, b: i32| -> i32 {
            b ^ ((a ^ b) & condition.wrapping_neg())
        })
    } else {
        lanes!(isa, |condition: i32, a: i64, b: i64| -> i64 {
            b ^ ((a ^ b) & i64::from(condition.wrapping_neg()))
        })
    }
}

/// The loop for [`rushlight_ir::Instr::CheckIndex`].
pub fn check_index(isa: Isa, wrap: bool) -> Loop {
    macro_rules! checking {
        ($wraps:expr) => {
            versions!(isa, i64, |out: *mut u8,
                                 count: usize,
                                 operands: Operands,
                                 fault: &mut Option<Fault>| {
                let mut operands = operands;
                let (mut indices, mut limits) = (operands.next(0, W), operands.next(0, W));
                for first in (0..count).step_by(W) {
                    let (index, limit): ([i64; W], [i64; W]) = (indices.read(), limits.read());
                    let (mut places, mut is_stray) = ([0; W], [false; W]);
                    for lane in 0..W {
                        let size = limit[lane] & Check::SIZE_MASK;
                        let shift = if $wraps && index[lane] < 0 { size } else { 0 };
                        let place = index[lane].wrapping_add(shift);
                        is_stray[lane] = place as u64 >= size as u64;
                        places[lane] = if is_stray[lane] { 0 } else { place };
                    }
                    if is_stray != [false; W]
                        && let Some(lane) = (0..W.min(count - first)).find(|&lane| is_stray[lane])
                    {
                        let (index, limit) = (index[lane], limit[lane]);
                        fault.get_or_insert(Fault::FailedCheck { index, limit });
                    }
                    out.cast::<i64>().add(first).cast::<[i64; W]>().write_unaligned(places);
                }
            })
        };
    }
    Loop::Exact(if wrap { checking!(true) } else { checking!(false) })
}
