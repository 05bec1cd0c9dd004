//! Calls of the op table as arrays of `f64` words, which JavaScript writes without crossing into
//! Rust. The wasm module and the Node module both serve this; `js/src/wire` is the other end.
//!
//! A request is a count and that many handles to free; the function's number; the counts of
//! positional and of keyword arguments; each keyword; then each argument. A reply is a status,
//! flags, and then a value, an error's kind and message, or the handle of a task to [`poll`].
//! A value is a [`tag`] and its payload. A text is its length and its code points.

mod arithmetic;
mod borrowed_cpu;
mod call;
mod capsule;
mod describe;
mod handles;
mod host_memory;
mod indexing;
mod reply;
mod request;
mod services;
mod setting;
mod tag;
mod task;

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rushlight::{Result, engine, ensure, error};

pub use arithmetic::arithmetic;
use call::Progress;
use handles::HANDLES;
pub use handles::{put_bytes, release, with_bytes};
pub use host_memory::reach_host_memory;
use reply::Reply;
use request::Request;
pub use task::poll;

thread_local!(static REPLY: RefCell<Reply> = RefCell::default());

/// Serves the request in `words[..count]`, and gives the length of the reply. That replaces the
/// request if it fits; otherwise [`copy_reply`] fetches it.
pub fn exchange(words: &mut [f64], count: usize) -> usize {
    exchange_if(|| true, words, count)
}

/// Like [`exchange`], but if memory is short even after the request's handles are freed, refuses
/// the calls that could need more.
pub fn exchange_if(has_memory: fn() -> bool, words: &mut [f64], count: usize) -> usize {
    let mut flags = 0;
    let request = words.get(..count).unwrap_or_default();
    let progress = catch_unwind(AssertUnwindSafe(|| serve(request, has_memory, &mut flags)));
    let progress = progress.unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(error!(Runtime, "internal error in Rushlight: {text}"))
    });
    REPLY.with_borrow_mut(|reply| {
        reply.write(progress, flags);
        reply.copy_to(words)
    })
}

/// Fetches a reply that was too long for the request's array.
pub fn copy_reply(words: &mut [f64]) {
    REPLY.with_borrow_mut(|reply| reply.copy_to(words));
}

fn serve(words: &[f64], has_memory: fn() -> bool, flags: &mut u8) -> Result<Progress> {
    let mut request = Request::new(words);
    request.counted()?.iter().for_each(|&handle| release(handle as u32));
    let callee = call::callee(request.count()?)?;
    if !callee.works_without_memory() && !has_memory() {
        engine::empty_cache(rushlight::Device::Cpu);
        ensure!(has_memory(), OutOfMemory, "cpu: out of memory: dispose of some tensors");
    }
    let progress = HANDLES.with_borrow(|handles| {
        request.with_arguments(handles, |arguments| callee.start(arguments, flags))
    })?;
    if engine::flush_is_due() {
        engine::flush()?;
    }
    Ok(progress)
}
