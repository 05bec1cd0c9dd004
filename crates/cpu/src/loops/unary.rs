//! Loops for functions of one value.

use rushlight_ir::{Ty, UnaryOp};

use super::Loop;
use crate::isa::Isa;
use crate::math::{circular, error_function, exponential, logarithm};

/// The loop for `op`, if the kernel language defines it on `ty`.
pub fn unary(isa: Isa, op: UnaryOp, ty: Ty) -> Option<Loop> {
    use UnaryOp::*;
    macro_rules! float {
        ($t:ty) => {
            match op {
                Neg => lanes!(isa, |x: $t| -> $t { -x }),
                Abs => lanes!(isa, |x: $t| -> $t { x.abs() }),
                Sqrt => lanes!(isa, |x: $t| -> $t { x.sqrt() }),
                Rsqrt => lanes!(isa, |x: $t| -> $t { 1.0 / x.sqrt() }),
                Floor => lanes!(isa, |x: $t| -> $t { x.floor() }),
                Ceil => lanes!(isa, |x: $t| -> $t { x.ceil() }),
                Round => lanes!(isa, |x: $t| -> $t { x.round_ties_even() }),
                Trunc => lanes!(isa, |x: $t| -> $t { x.trunc() }),
                Exp => lanes!(isa, |x: $t| -> $t { exponential::exp::<$t, FMA>(x) }),
                Exp2 => lanes!(isa, |x: $t| -> $t { exponential::exp2::<$t, FMA>(x) }),
                Expm1 => lanes!(isa, |x: $t| -> $t { exponential::expm1::<$t, FMA>(x) }),
                Tanh => lanes!(isa, |x: $t| -> $t { exponential::tanh::<$t, FMA>(x) }),
                Sigmoid => lanes!(isa, |x: $t| -> $t { exponential::sigmoid::<$t, FMA>(x) }),
                Log => lanes!(isa, |x: $t| -> $t { logarithm::log::<$t, FMA>(x) }
                    unless { logarithm::is_special(x) } then { x.ln() }),
                Log2 => lanes!(isa, |x: $t| -> $t { logarithm::log2::<$t, FMA>(x) }
                    unless { logarithm::is_special(x) } then { x.log2() }),
                Log1p => lanes!(isa, |x: $t| -> $t { logarithm::log1p::<$t, FMA>(x) }
                    unless { logarithm::is_special(x + 1.0) } then { x.ln_1p() }),
                _ => return None,
            }
        };
    }
    Some(match (ty, op) {
        (Ty::F32, Sin) => lanes!(isa, |x: f32| -> f32 { circular::sin::<FMA>(x) }
            unless { x.abs() > circular::LIMIT } then { libm::sinf(x) }),
        (Ty::F32, Cos) => lanes!(isa, |x: f32| -> f32 { circular::cos::<FMA>(x) }
            unless { x.abs() > circular::LIMIT } then { libm::cosf(x) }),
        (Ty::F32, Tan) => lanes!(isa, |x: f32| -> f32 { circular::tan::<FMA>(x) }
            unless { x.abs() > circular::LIMIT } then { libm::tanf(x) }),
        (Ty::F32, Asin) => lanes!(isa, |x: f32| -> f32 { circular::asin::<FMA>(x) }),
        (Ty::F32, Acos) => lanes!(isa, |x: f32| -> f32 { circular::acos::<FMA>(x) }),
        (Ty::F32, Atan) => lanes!(isa, |x: f32| -> f32 { circular::atan::<FMA>(x) }),
        (Ty::F32, Erf) => lanes!(isa, |x: f32| -> f32 { error_function::erf::<FMA>(x) }),
        (Ty::F32, Erfc) => lanes!(isa, |x: f32| -> f32 { error_function::erfc::<FMA>(x) }),
        (Ty::F32, _) => float!(f32),
        (Ty::F64, Sin) => lanes!(isa, |x: f64| -> f64 { circular::sin_f64::<FMA>(x) }
            unless { x.abs() > circular::LIMIT.into() } then { libm::sin(x) }),
        (Ty::F64, Cos) => lanes!(isa, |x: f64| -> f64 { circular::cos_f64::<FMA>(x) }
            unless { x.abs() > circular::LIMIT.into() } then { libm::cos(x) }),
        (Ty::F64, Tan) => each!(|x: f64| -> f64 { libm::tan(x) }),
        (Ty::F64, Asin) => each!(|x: f64| -> f64 { libm::asin(x) }),
        (Ty::F64, Acos) => each!(|x: f64| -> f64 { libm::acos(x) }),
        (Ty::F64, Atan) => each!(|x: f64| -> f64 { libm::atan(x) }),
        (Ty::F64, Erf) => lanes!(isa, |x: f64| -> f64 { error_function::erf_f64::<FMA>(x) }),
        (Ty::F64, Erfc) => lanes!(isa, |x: f64| -> f64 { error_function::erfc_f64::<FMA>(x) }),
        (Ty::F64, _) => float!(f64),
        (Ty::Bool, Not) => lanes!(isa, |x: i32| -> i32 { x ^ 1 }),
        (Ty::I32, Not) => lanes!(isa, |x: i32| -> i32 { !x }),
        (Ty::I32, Neg) => lanes!(isa, |x: i32| -> i32 { x.wrapping_neg() }),
        (Ty::I32, Abs) => lanes!(isa, |x: i32| -> i32 { x.wrapping_abs() }),
        (Ty::I64 | Ty::U64, Not) => lanes!(isa, |x: i64| -> i64 { !x }),
        (Ty::I64 | Ty::U64, Neg) => lanes!(isa, |x: i64| -> i64 { x.wrapping_neg() }),
        (Ty::I64, Abs) => lanes!(isa, |x: i64| -> i64 { x.wrapping_abs() }),
        (Ty::U64, Abs) => each!(|x: u64| -> u64 { x }),
        _ => return None,
    })
}

/// Roughly how many additions `op` is worth.
pub fn cost(op: UnaryOp) -> usize {
    use UnaryOp::*;
    match op {
        Neg | Abs | Not | Floor | Ceil | Round | Trunc => 1,
        Sqrt | Rsqrt => 5,
        _ => 10,
    }
}
