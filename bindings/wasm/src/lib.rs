//! The wire, as a WebAssembly module. JavaScript reads and writes its memory at the addresses that
//! these functions give; an address of 0 says that there is no room.
#![cfg(target_arch = "wasm32")]

mod allocator;
mod small_blocks;

use std::cell::RefCell;
use std::sync::Arc;
use std::task::{Wake, Waker};

use rushlight_wire as wire;
use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen]
extern "C" {
    /// The port that started this module.
    pub type Host;

    /// Says that polling again may get further.
    #[wasm_bindgen(method)]
    fn wake(this: &Host);

    /// Random bits, which wasm has no other source of.
    #[wasm_bindgen(method)]
    fn entropy(this: &Host) -> u64;
}

thread_local! {
    static HOST: RefCell<Option<Host>> = const { RefCell::new(None) };
    static WORDS: RefCell<Vec<f64>> = const { RefCell::new(Vec::new()) };
    static HOST_MEMORY: RefCell<Option<HostMemory>> = const { RefCell::new(None) };
    static PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Opens the GPU, since later calls cannot wait for that. Using a missing one says why it is.
#[wasm_bindgen]
pub async fn start(host: Host) {
    rushlight::Generator::global().manual_seed(host.entropy() >> 1);
    HOST.set(Some(host));
    std::panic::set_hook(Box::new(|panic| PANIC.set(panic.to_string())));
    allocator::has_reserve();
    let _ = rushlight::engine::open_gpu().await;
}

/// Replaces the array that holds requests and replies.
#[wasm_bindgen]
pub fn resize_words(count: usize) -> usize {
    zeroed(count).map_or(0, |words| {
        WORDS.set(words);
        WORDS.with_borrow_mut(|words| words.as_mut_ptr().expose_provenance())
    })
}

#[wasm_bindgen]
pub fn exchange(count: usize) -> usize {
    WORDS.with_borrow_mut(|words| wire::exchange_if(allocator::has_reserve, words, count))
}

#[wasm_bindgen]
pub fn arithmetic(operation: u32, left: u32, right: u32, number: f64) -> u32 {
    if allocator::has_reserve() { wire::arithmetic(operation, left, right, number) } else { 0 }
}

#[wasm_bindgen]
pub fn copy_reply() {
    WORDS.with_borrow_mut(|words| wire::copy_reply(words));
}

/// The handle of `count` bytes for JavaScript to fill, or 0.
#[wasm_bindgen]
pub fn new_bytes(count: usize) -> u32 {
    zeroed(count).map_or(0, wire::put_bytes)
}

#[wasm_bindgen]
pub fn byte_address(handle: u32) -> usize {
    wire::with_bytes(handle, |bytes| bytes.as_ptr().expose_provenance())
}

#[wasm_bindgen]
pub fn byte_count(handle: u32) -> usize {
    wire::with_bytes(handle, <[u8]>::len)
}

#[wasm_bindgen]
pub fn release(handle: u32) {
    wire::release(handle);
}

/// Whether a task has finished. JavaScript polls, and not a Rust executor, so that it sees a trap.
#[wasm_bindgen]
pub fn poll(task: u32) -> bool {
    wire::poll(task, &Waker::from(Arc::new(WakesHost)))
}

struct WakesHost;

impl Wake for WakesHost {
    fn wake(self: Arc<Self>) {
        HOST.with_borrow(|host| host.iter().for_each(Host::wake));
    }
}

#[wasm_bindgen]
extern "C" {
    /// The memory of another wasm module, which Python's arrays live in.
    #[wasm_bindgen(
        typescript_type = "{ copy(host: number, own: number, count: number, toHost: boolean): void }"
    )]
    pub type HostMemory;

    #[wasm_bindgen(method)]
    fn copy(this: &HostMemory, host: usize, own: usize, count: usize, to_host: bool);
}

#[wasm_bindgen]
pub fn reach_host_memory(memory: HostMemory) {
    HOST_MEMORY.set(Some(memory));
    wire::reach_host_memory(|host, own, count, to_host| {
        HOST_MEMORY.with_borrow(|memory| {
            memory.iter().for_each(|memory| memory.copy(host, own, count, to_host));
        });
    });
}

/// After a trap: the message of the panic behind it, if there was one.
#[wasm_bindgen]
pub fn panic_message() -> String {
    PANIC.take()
}

/// After a trap: whether the last allocation had failed.
#[wasm_bindgen]
pub fn ran_out_of_memory() -> bool {
    allocator::has_just_failed()
}

fn zeroed<T: Default + Clone>(count: usize) -> Option<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(count).ok()?;
    items.resize(count, T::default());
    Some(items)
}
