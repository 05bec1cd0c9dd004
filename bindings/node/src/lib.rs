//! The wire, as a Node-API module. Reads block here, so no call is ever pending.

use napi_derive::napi;
use rushlight_wire as wire;

/// A typed array. `#[napi]` takes a parameter that is spelled `&mut` for an instance of a class.
type Writable<'a, T> = &'a mut [T];

#[napi]
pub fn exchange(words: Writable<f64>, count: u32) -> u32 {
    wire::exchange(words, count as usize) as u32
}

/// After a panic this gives 0, and the request that follows reports it.
#[napi]
pub fn arithmetic(operation: u32, left: u32, right: u32, number: f64) -> u32 {
    std::panic::catch_unwind(|| wire::arithmetic(operation, left, right, number)).unwrap_or(0)
}

#[napi]
pub fn copy_reply(words: Writable<f64>) {
    wire::copy_reply(words);
}

/// Gives 0 if there is no room for a copy.
#[napi]
pub fn put_bytes(bytes: &[u8]) -> u32 {
    let mut copy = Vec::new();
    if copy.try_reserve_exact(bytes.len()).is_err() {
        return 0;
    }
    copy.extend_from_slice(bytes);
    wire::put_bytes(copy)
}

#[napi]
pub fn byte_count(handle: u32) -> f64 {
    wire::with_bytes(handle, <[u8]>::len) as f64
}

/// Fills an array of `byte_count` bytes.
#[napi]
pub fn copy_bytes(handle: u32, target: Writable<u8>) {
    wire::with_bytes(handle, |bytes| {
        target.iter_mut().zip(bytes).for_each(|(to, from)| *to = *from)
    });
}

#[napi]
pub fn release(handle: u32) {
    wire::release(handle);
}
