//! The allocator. Fresh memory costs a page fault for each page, so freed memory is kept.
//!
//! Small buffers come from the system's allocator, which is quick at those. Middling ones are cut
//! from shared segments, best fit first, and merge with their neighbours when freed, so that any
//! mix of sizes reuses the same pages. Large ones have a segment each.

use std::alloc::{self, Layout};
use std::collections::{BTreeMap, BTreeSet};
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rushlight_ir::Buffer;

const ALIGNMENT: usize = 64;
const MAX_SMALL: usize = 1024 - ALIGNMENT;
/// Pages of a segment cost nothing until they are touched, except in wasm.
const SEGMENT: usize = if cfg!(target_family = "wasm") { 4 << 20 } else { 64 << 20 };
const MAX_SHARED: usize = SEGMENT / 2;
const PAGE: usize = if cfg!(target_os = "linux") { 2 << 20 } else { 4096 };

#[derive(Default)]
pub struct Pool {
    state: Mutex<State>,
    small_bytes: AtomicUsize,
}

#[derive(Default)]
struct State {
    shared: Vec<Segment>,
    /// The free parts of shared segments, as `address -> bytes` and as `(bytes, address)`.
    holes: BTreeMap<usize, usize>,
    holes_by_size: BTreeSet<(usize, usize)>,
    /// Segments of large buffers that were freed, the oldest first.
    idle: Vec<Segment>,
    large_bytes: usize,
    peak_large_bytes: usize,
}

/// Whole pages from the system.
struct Segment {
    address: usize,
    layout: Layout,
}

impl Segment {
    fn new(bytes: usize) -> Option<Self> {
        let layout = Layout::from_size_align(bytes, PAGE).ok()?.pad_to_align();
        // SAFETY: segments are never empty.
        let start = NonNull::new(unsafe { alloc::alloc(layout) })?.as_ptr();
        // SAFETY: the pages are ours, and this advice does not change their contents.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::madvise(start.cast(), layout.size(), libc::MADV_HUGEPAGE)
        };
        Some(Self { address: start.expose_provenance(), layout })
    }

    fn bytes(&self) -> usize {
        self.layout.size()
    }
}

impl Drop for Segment {
    fn drop(&mut self) {
        // SAFETY: allocated in `new` with this layout.
        unsafe { alloc::dealloc(ptr::with_exposed_provenance_mut(self.address), self.layout) }
    }
}

/// What a shared segment hands out: all but its end, so that holes never merge across segments.
const USABLE: usize = SEGMENT - ALIGNMENT;

impl State {
    fn add_hole(&mut self, address: usize, bytes: usize) {
        self.holes.insert(address, bytes);
        self.holes_by_size.insert((bytes, address));
    }

    fn remove_hole(&mut self, address: usize, bytes: usize) {
        self.holes.remove(&address);
        self.holes_by_size.remove(&(bytes, address));
    }

    fn take_shared(&mut self, bytes: usize) -> Option<usize> {
        let (room, address) = match self.holes_by_size.range((bytes, 0)..).next() {
            Some(&hole) => hole,
            None => {
                let segment = self.new_segment(SEGMENT)?;
                let address = segment.address;
                self.shared.push(segment);
                (USABLE, address)
            }
        };
        self.remove_hole(address, room);
        if room > bytes {
            self.add_hole(address + bytes, room - bytes);
        }
        Some(address)
    }

    fn return_shared(&mut self, mut address: usize, mut bytes: usize) {
        if let Some(&after) = self.holes.get(&(address + bytes)) {
            self.remove_hole(address + bytes, after);
            bytes += after;
        }
        if let Some((&start, &before)) = self.holes.range(..address).next_back()
            && start + before == address
        {
            self.remove_hole(start, before);
            (address, bytes) = (start, bytes + before);
        }
        self.add_hole(address, bytes);
    }

    fn take_large(&mut self, bytes: usize) -> Option<Segment> {
        let close_enough = bytes..=bytes.saturating_add(bytes / 4);
        let fits = (0..self.idle.len()).filter(|&i| close_enough.contains(&self.idle[i].bytes()));
        let segment = match fits.min_by_key(|&i| self.idle[i].bytes()) {
            Some(index) => self.idle.remove(index),
            None => {
                self.release_shared(bytes.div_ceil(SEGMENT));
                self.new_segment(bytes)?
            }
        };
        self.large_bytes += segment.bytes();
        self.peak_large_bytes = self.peak_large_bytes.max(self.large_bytes);
        // Idle segments may add a quarter to the most that was ever in use.
        let allowance = self.peak_large_bytes - self.large_bytes + self.peak_large_bytes / 4;
        while self.idle_bytes() > allowance {
            self.idle.remove(0);
        }
        Some(segment)
    }

    fn idle_bytes(&self) -> usize {
        self.idle.iter().map(Segment::bytes).sum()
    }

    fn new_segment(&mut self, bytes: usize) -> Option<Segment> {
        Segment::new(bytes).or_else(|| {
            self.release_unused();
            Segment::new(bytes)
        })
    }

    fn release_unused(&mut self) {
        self.idle.clear();
        self.peak_large_bytes = self.large_bytes;
        self.release_shared(usize::MAX);
    }

    /// Gives back up to `count` shared segments that hold no buffer.
    fn release_shared(&mut self, mut count: usize) {
        for segment in std::mem::take(&mut self.shared) {
            if count > 0 && self.holes.get(&segment.address) == Some(&USABLE) {
                count -= 1;
                self.remove_hole(segment.address, USABLE);
            } else {
                self.shared.push(segment);
            }
        }
    }
}

impl Pool {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn allocate(self: &Arc<Self>, bytes: usize) -> Option<Pooled> {
        let (address, source) = if bytes <= MAX_SMALL {
            // Asking the system for the alignment would take it off its fast path.
            let layout = Layout::array::<u8>(bytes + ALIGNMENT).ok()?;
            // SAFETY: the layout is not empty.
            let start = NonNull::new(unsafe { alloc::alloc(layout) })?.as_ptr().expose_provenance();
            self.small_bytes.fetch_add(layout.size(), Relaxed);
            (start.next_multiple_of(ALIGNMENT), Source::System { start, layout })
        } else if bytes <= MAX_SHARED {
            // Buffers that are whole pages apart would compete for the same sets of the cache.
            let skew = if bytes >= 64 << 10 { 17 * ALIGNMENT } else { 0 };
            let bytes = bytes.next_multiple_of(ALIGNMENT) + skew;
            (self.state().take_shared(bytes)?, Source::Shared { bytes })
        } else {
            let segment = self.state().take_large(bytes)?;
            (segment.address, Source::Own(Some(segment)))
        };
        Some(Pooled { address, source, pool: Arc::clone(self) })
    }

    /// Gives the segments that hold no buffer back to the system.
    pub fn release_unused(&self) {
        self.state().release_unused();
    }

    pub fn reserved_bytes(&self) -> usize {
        let state = self.state();
        let segments = state.shared.len() * SEGMENT + state.large_bytes + state.idle_bytes();
        segments + self.small_bytes.load(Relaxed)
    }
}

/// Memory that goes back to its pool when dropped.
pub struct Pooled {
    address: usize,
    source: Source,
    pool: Arc<Pool>,
}

enum Source {
    System { start: usize, layout: Layout },
    Shared { bytes: usize },
    Own(Option<Segment>),
}

impl Buffer for Pooled {
    fn host_address(&self) -> Option<NonNull<u8>> {
        NonNull::new(ptr::with_exposed_provenance_mut(self.address))
    }
}

impl Drop for Pooled {
    fn drop(&mut self) {
        match &mut self.source {
            Source::System { start, layout } => {
                self.pool.small_bytes.fetch_sub(layout.size(), Relaxed);
                // SAFETY: allocated in `Pool::allocate` with this layout.
                unsafe { alloc::dealloc(ptr::with_exposed_provenance_mut(*start), *layout) }
            }
            Source::Shared { bytes } => self.pool.state().return_shared(self.address, *bytes),
            Source::Own(segment) => {
                let mut state = self.pool.state();
                state.large_bytes -= segment.as_ref().map_or(0, Segment::bytes);
                state.idle.extend(segment.take());
            }
        }
    }
}

/// The most that one allocation could ever get.
pub fn largest_possible() -> usize {
    #[cfg(target_os = "linux")]
    {
        // SAFETY: `sysinfo` is plain integers, and the call only fills it in.
        let (status, info) = unsafe {
            let mut info: libc::sysinfo = std::mem::zeroed();
            (libc::sysinfo(&mut info), info)
        };
        if status == 0 {
            let units = (info.totalram as usize).saturating_add(info.totalswap as usize);
            return units.saturating_mul(info.mem_unit as usize);
        }
    }
    isize::MAX as usize
}
