//! Loops that convert between the types of registers, and to and from the dtypes of memory.

use rushlight_ir::{DType, Float8, Ty};

use super::Loop;
use crate::isa::Isa;
use crate::math::halves;

/// The loop for [`rushlight_ir::Instr::Cast`]; `None` where the bits stay as they are.
pub fn cast(isa: Isa, from: Ty, to: Ty) -> Option<Loop> {
    use Ty::*;
    Some(match (from, to) {
        (Bool, Bool) | (Bool | I32, I32) | (I64 | U64, I64 | U64) | (F32, F32) | (F64, F64) => {
            return None;
        }
        (I32, Bool) => lanes!(isa, |x: i32| -> i32 { i32::from(x != 0) }),
        (I64 | U64, Bool) => lanes!(isa, |x: i64| -> i32 { i32::from(x != 0) }),
        (F32, Bool) => lanes!(isa, |x: f32| -> i32 { i32::from(x != 0.0) }),
        (F64, Bool) => lanes!(isa, |x: f64| -> i32 { i32::from(x != 0.0) }),
        (I64 | U64, I32) => lanes!(isa, |x: i64| -> i32 { x as i32 }),
        (F32, I32) => lanes!(isa, |x: f32| -> i32 { truncate_small(x) }
            unless { x.abs() >= SMALL } then { x as i32 }),
        (F64, I32) => each!(|x: f64| -> i32 { x as i32 }),
        (Bool | I32, I64 | U64) => lanes!(isa, |x: i32| -> i64 { i64::from(x) }),
        (F32, I64) => lanes!(isa, |x: f32| -> i64 { i64::from(truncate_small(x)) }
            unless { x.abs() >= SMALL } then { x as i64 }),
        (F64, I64) => each!(|x: f64| -> i64 { x as i64 }),
        (F32, U64) => each!(|x: f32| -> u64 { if x < 0.0 { x as i64 as u64 } else { x as u64 } }),
        (F64, U64) => each!(|x: f64| -> u64 { if x < 0.0 { x as i64 as u64 } else { x as u64 } }),
        (Bool | I32, F32) => lanes!(isa, |x: i32| -> f32 { x as f32 }),
        (I64, F32) => lanes!(isa, |x: i64| -> f32 { x as i32 as f32 }
            unless { i64::from(x as i32) != x } then { x as f32 }),
        (U64, F32) => each!(|x: u64| -> f32 { x as f32 }),
        (F64, F32) => lanes!(isa, |x: f64| -> f32 { x as f32 }),
        (Bool | I32, F64) => lanes!(isa, |x: i32| -> f64 { f64::from(x) }),
        (I64, F64) => lanes!(isa, |x: i64| -> f64 { x as f64 }),
        (U64, F64) => each!(|x: u64| -> f64 { x as f64 }),
        (F32, F64) => lanes!(isa, |x: f32| -> f64 { f64::from(x) }),
    })
}

const SMALL: f32 = (1u32 << 31) as f32;

/// `x as i32` below [`SMALL`], and 0 elsewhere. The saturating cast is not vectorised.
#[inline(always)]
fn truncate_small(x: f32) -> i32 {
    let x = if x.abs() < SMALL { x } else { 0.0 };
    // SAFETY: `x` is finite and within the range of `i32`.
    unsafe { x.to_int_unchecked() }
}

/// Turns elements of `dtype` into values of `Ty::of(dtype)`; `None` where they are the same.
pub fn widen(isa: Isa, dtype: DType) -> Option<Loop> {
    Some(match dtype {
        DType::Bool => lanes!(isa, |x: u8| -> i32 { i32::from(x != 0) }),
        DType::U8 => lanes!(isa, |x: u8| -> i32 { i32::from(x) }),
        DType::I8 => lanes!(isa, |x: i8| -> i32 { i32::from(x) }),
        DType::U16 => lanes!(isa, |x: u16| -> i32 { i32::from(x) }),
        DType::I16 => lanes!(isa, |x: i16| -> i32 { i32::from(x) }),
        DType::U32 => lanes!(isa, |x: u32| -> i64 { i64::from(x) }),
        DType::F16 => lanes!(isa, |x: u16| -> f32 { halves::from_f16(x) }),
        DType::BF16 => lanes!(isa, |x: u16| -> f32 { halves::from_bf16(x) }),
        DType::F8E4M3 => lanes!(isa, |x: u8| -> f32 { Float8::E4M3.decode(x) }),
        DType::F8E5M2 => lanes!(isa, |x: u8| -> f32 { Float8::E5M2.decode(x) }),
        _ => return None,
    })
}

/// The way back from [`widen`], rounding or wrapping.
pub fn shrink(isa: Isa, dtype: DType) -> Option<Loop> {
    Some(match dtype {
        DType::Bool | DType::U8 | DType::I8 => lanes!(isa, |x: i32| -> u8 { x as u8 }),
        DType::U16 | DType::I16 => lanes!(isa, |x: i32| -> u16 { x as u16 }),
        DType::U32 => return cast(isa, Ty::I64, Ty::I32),
        DType::F16 => lanes!(isa, |x: f32| -> u16 { halves::to_f16(x) }),
        DType::BF16 => lanes!(isa, |x: f32| -> u16 { halves::to_bf16(x) }),
        DType::F8E4M3 => lanes!(isa, |x: f32| -> u8 { Float8::E4M3.encode(x) }),
        DType::F8E5M2 => lanes!(isa, |x: f32| -> u8 { Float8::E5M2.encode(x) }),
        _ => return None,
    })
}
