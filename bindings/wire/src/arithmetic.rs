//! The four operations without a request, whose writing and matching would cost more than they do.

use rushlight::{Operand, binary, engine};

use crate::handles::HANDLES;

/// In `operation`, above its place among add, sub, mul and div: `number` is an integer.
const IS_INTEGER: u32 = 4;

/// The handle of `left` combined with the tensor `right`, or with `number` if that is 0. Gives 0
/// if the call must be made as a request, which can report an error, wait or flush.
#[inline]
pub fn arithmetic(operation: u32, left: u32, right: u32, number: f64) -> u32 {
    if engine::flush_is_due() {
        return 0;
    }
    let handle = HANDLES.with_borrow_mut(|handles| {
        let left = Operand::Tensor(handles.tensor(left).ok()?);
        let right = match right {
            0 if operation & IS_INTEGER != 0 => (number as i64).into(),
            0 => number.into(),
            _ => Operand::Tensor(handles.tensor(right).ok()?),
        };
        let result = match operation & !IS_INTEGER {
            0 => binary::add(left, right),
            1 => binary::sub(left, right),
            2 => binary::mul(left, right),
            _ => binary::div(left, right),
        };
        Some(handles.add_tensor(result.ok()?))
    });
    handle.unwrap_or(0)
}
