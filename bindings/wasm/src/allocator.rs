//! Keeps some memory in reserve. A tensor's buffer can be refused with an error, but Rust traps when
//! a small allocation fails; so those get the reserve, and calls are refused until it is back.

use std::alloc::{GlobalAlloc, Layout, System};
use std::arch::wasm32::memory_size;
use std::hint::black_box;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering::Relaxed};

use crate::small_blocks::{self, rounded};

/// In pieces, so that it can be found again in a heap whose free space is scattered.
const PIECE: Layout = Layout::new::<[u8; 2 << 20]>();

static RESERVE: [AtomicPtr<u8>; 8] = [const { AtomicPtr::new(null_mut()) }; 8];
static IS_WHOLE: AtomicBool = AtomicBool::new(false);
static HAS_JUST_FAILED: AtomicBool = AtomicBool::new(false);
static KNOWN_PAGES: AtomicUsize = AtomicUsize::new(0);

struct WithReserve;

#[global_allocator]
static ALLOCATOR: WithReserve = WithReserve;

/// Whether the reserve is there, after trying to get it back.
#[inline]
pub fn has_reserve() -> bool {
    (IS_WHOLE.load(Relaxed) && memory_size::<0>() == KNOWN_PAGES.load(Relaxed)) || restore_reserve()
}

#[cold]
fn restore_reserve() -> bool {
    grow_ahead();
    if !IS_WHOLE.load(Relaxed) {
        small_blocks::release_all();
        for piece in &RESERVE {
            // SAFETY: the layout is not empty.
            piece.store(unsafe { System.alloc(PIECE) }, Relaxed);
        }
        IS_WHOLE.store(true, Relaxed);
        if RESERVE.iter().any(|piece| piece.load(Relaxed).is_null()) {
            spend_reserve();
        }
    }
    IS_WHOLE.load(Relaxed)
}

/// Each growth of the memory can cost JavaScript a garbage collection, and `System` grows it by
/// 64 KiB at a time. So after a growth, this makes it take more.
fn grow_ahead() {
    static MAX_STEP: AtomicUsize = AtomicUsize::new(1024);
    let pages = memory_size::<0>();
    if pages != KNOWN_PAGES.load(Relaxed) {
        let mut room = Vec::<u8>::new();
        let step = MAX_STEP.load(Relaxed).min((pages / 8).max(64));
        if room.try_reserve_exact(step << 16).is_err() {
            MAX_STEP.store(step / 2, Relaxed);
        }
        black_box(room);
        KNOWN_PAGES.store(memory_size::<0>(), Relaxed);
    }
}

pub fn has_just_failed() -> bool {
    HAS_JUST_FAILED.load(Relaxed)
}

fn spend_reserve() {
    IS_WHOLE.store(false, Relaxed);
    for piece in RESERVE.iter().map(|piece| piece.swap(null_mut(), Relaxed)) {
        if !piece.is_null() {
            // SAFETY: `has_reserve` allocated it with this layout.
            unsafe { System.dealloc(piece, PIECE) }
        }
    }
}

#[inline(never)]
fn with_reserve(bytes: usize, allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let mut memory = allocate();
    if memory.is_null() {
        small_blocks::release_all();
        memory = allocate();
    }
    if memory.is_null() && bytes <= PIECE.size() {
        spend_reserve();
        memory = allocate();
    }
    HAS_JUST_FAILED.store(memory.is_null(), Relaxed);
    memory
}

// SAFETY: `System` sees each block with one layout, the rounded one, which is at least as large and
// as aligned as that asked for. A call that fails changes nothing, and is repeated.
unsafe impl GlobalAlloc for WithReserve {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        small_blocks::take(layout).unwrap_or_else(|| {
            // SAFETY: the caller's promise.
            with_reserve(layout.size(), || unsafe { System.alloc(rounded(layout)) })
        })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe {
            let wanted = rounded(Layout::from_size_align_unchecked(bytes, layout.align()));
            with_reserve(bytes, || System.realloc(memory, rounded(layout), wanted.size()))
        }
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe {
            if !small_blocks::keep(memory, layout) {
                System.dealloc(memory, rounded(layout));
            }
        }
    }
}
