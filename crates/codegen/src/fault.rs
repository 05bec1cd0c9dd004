//! The record in which shaders report a mistake in the data; `library/faults.wgsl` writes it.

use rushlight_ir::Fault;

/// The size of [`crate::Memory::Fault`], which is all zeros while there is no fault.
pub const FAULT_BYTES: usize = 32;

/// The fault that a record holds.
pub fn decode_fault(record: &[u8]) -> Option<Fault> {
    let number = |at: usize| Some(i64::from_le_bytes(*record.get(at..)?.first_chunk()?));
    match number(0)? >> 32 {
        1 => Some(Fault::FailedCheck { index: number(8)?, limit: number(16)? }),
        2 => Some(Fault::ZeroDivision),
        _ => None,
    }
}
