//! Lists of freed small blocks, by size. Each tensor takes two such blocks, which `System` is slow
//! to give and take.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};

const STEP: usize = 16;
/// What `System` gives any block, however little it is asked for.
const ALIGNMENT: usize = 8;
const CLASSES: usize = 16;
/// Listed blocks keep their neighbours from merging, so there must not be many.
const MAX_LISTED_BYTES: usize = 1 << 20;

/// The first word of a listed block points to the next. The module has one thread.
static FIRST: [AtomicPtr<u8>; CLASSES] = [const { AtomicPtr::new(null_mut()) }; CLASSES];
static LISTED_BYTES: AtomicUsize = AtomicUsize::new(0);

#[inline]
fn list_for(layout: Layout) -> Option<&'static AtomicPtr<u8>> {
    FIRST.get(layout.size().wrapping_sub(1) / STEP).filter(|_| layout.align() <= ALIGNMENT)
}

/// What `System` is asked for, so that any block of a list serves any layout of that list.
#[inline]
pub fn rounded(layout: Layout) -> Layout {
    match list_for(layout) {
        // SAFETY: the size is small, and the alignment a power of two.
        Some(_) => unsafe {
            Layout::from_size_align_unchecked(layout.size().next_multiple_of(STEP), ALIGNMENT)
        },
        None => layout,
    }
}

#[inline]
pub fn take(layout: Layout) -> Option<*mut u8> {
    let list = list_for(layout)?;
    let block = list.load(Relaxed);
    if block.is_null() {
        return None;
    }
    // SAFETY: `keep` wrote the link.
    list.store(unsafe { block.cast::<*mut u8>().read() }, Relaxed);
    LISTED_BYTES.store(LISTED_BYTES.load(Relaxed) - rounded(layout).size(), Relaxed);
    Some(block)
}

/// Lists a block if it is small and there is room, and says whether it did.
///
/// # Safety
/// The block must be unused, and come from `System` with the [`rounded`] layout.
#[inline]
pub unsafe fn keep(block: *mut u8, layout: Layout) -> bool {
    let listed = LISTED_BYTES.load(Relaxed);
    let Some(list) = list_for(layout).filter(|_| listed < MAX_LISTED_BYTES) else { return false };
    // SAFETY: the block is ours, aligned, and at least `STEP` long.
    unsafe { block.cast::<*mut u8>().write(list.load(Relaxed)) };
    list.store(block, Relaxed);
    LISTED_BYTES.store(listed + rounded(layout).size(), Relaxed);
    true
}

/// Gives all listed blocks back to `System`.
#[cold]
pub fn release_all() {
    let sizes = (1..=CLASSES).map(|class| Layout::from_size_align(class * STEP, ALIGNMENT));
    for layout in sizes.flatten() {
        while let Some(block) = take(layout) {
            // SAFETY: see `keep`.
            unsafe { System.dealloc(block, layout) }
        }
    }
}
