//! Shares a storage with a host whose memory the engine cannot address, as Pyodide's is.
//!
//! The host's bytes are the truth. Calls on shared storages run at once, so it is enough to fetch
//! the bytes that a call touches before it, and to store those that it writes after it.

use std::ops::Range;

use rushlight_ir::{DType, Device, Layout, Result, ensure};

use crate::state::{self, Engine};
use crate::storage::Contents;
use crate::{Export, Input, Region, Storage, readback};

/// What a copy costs beyond its bytes, in bytes.
const COPY_OVERHEAD: usize = 512;

/// A block of the host's memory, as large as its storage.
pub trait HostMemory: Send + Sync {
    /// Where the block is, for the host.
    fn address(&self) -> usize;
    fn fetch(&self, at: usize, into: &mut [u8]);
    fn store(&self, at: usize, from: &[u8]);
}

pub(crate) struct Mirror {
    memory: Box<dyn HostMemory>,
    /// The bytes that the host can see. The rest of its block is unused.
    shared: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Fetch,
    Store,
}

impl Contents {
    /// Copies the part of `bytes` that is mirrored, if any is.
    pub(crate) fn synchronize_mirror(&mut self, direction: Direction, bytes: Range<usize>) {
        let (Some(mirror), Some(allocation)) = (&self.mirror, &self.allocation) else { return };
        let Range { start, end } = mirror.shared;
        let (start, end) = (bytes.start.max(start), bytes.end.min(end));
        let Some(base) = allocation.buffer().host_address().filter(|_| start < end) else { return };
        // SAFETY: the shared range lies within the buffer, and launches lock the contents too.
        let own = unsafe { std::slice::from_raw_parts_mut(base.as_ptr().add(start), end - start) };
        match direction {
            Direction::Fetch => mirror.memory.fetch(start, own),
            Direction::Store if self.poison.is_none() => mirror.memory.store(start, own),
            Direction::Store => {}
        }
    }

    /// Takes the host's last writes, and lets go of its memory.
    pub(crate) fn end_mirror(&mut self) {
        self.synchronize_mirror(Direction::Fetch, 0..usize::MAX);
        self.mirror = None;
    }
}

impl Storage {
    /// A CPU storage on the host's memory, or else with a copy of it.
    pub fn from_host_memory(
        memory: Box<dyn HostMemory>,
        bytes: usize,
        is_shared: bool,
    ) -> Result<Self> {
        let storage = match is_shared {
            true => Self::unallocated(Device::Cpu, bytes, Some(Box::new(()))),
            false => Self::new(Device::Cpu, bytes)?,
        };
        let mut contents = storage.contents();
        storage.writable(&mut contents)?;
        contents.mirror = Some(Box::new(Mirror { memory, shared: 0..bytes }));
        if !is_shared {
            contents.end_mirror();
        }
        drop(contents);
        Ok(storage)
    }

    /// Like [`Self::export`], for some bytes, and gives the address of the host's block. That is
    /// `memory` if the storage has none yet; with neither, nothing happens.
    pub fn export_to_host_memory(
        &self,
        bytes: Range<usize>,
        memory: Option<Box<dyn HostMemory>>,
    ) -> Result<Option<(Export, usize)>> {
        ensure!(bytes.end <= self.bytes(), Runtime, "cannot share bytes outside a storage");
        let export = self.export()?;
        let mut contents = self.contents();
        let fresh = |memory| Box::new(Mirror { memory, shared: bytes.start..bytes.start });
        let Some(mut mirror) = contents.mirror.take().or(memory.map(fresh)) else {
            drop(contents);
            return Ok(None);
        };
        let (old, address) = (mirror.shared.clone(), mirror.memory.address());
        mirror.shared = old.start.min(bytes.start)..old.end.max(bytes.end);
        contents.mirror = Some(mirror);
        contents.synchronize_mirror(Direction::Store, 0..old.start);
        contents.synchronize_mirror(Direction::Store, old.end..usize::MAX);
        Ok(Some((export, address)))
    }

    fn is_mirrored(&self) -> bool {
        self.is_exported() && self.contents().mirror.is_some()
    }
}

/// From the first byte of a region that is not empty to its last.
fn span(region: Region) -> Range<usize> {
    let ((low, high), width) = (region.layout.span(), region.dtype.size());
    low as usize * width..(high as usize + 1) * width
}

/// Copies the span of a region, after the work that was launched so far.
pub(crate) fn synchronize(engine: &mut Engine, direction: Direction, region: Region) {
    if region.storage.is_mirrored() {
        let (storage, bytes) = (region.storage.clone(), span(region));
        engine.jobs.start(async move { storage.contents().synchronize_mirror(direction, bytes) });
    }
}

/// The same for the elements that `shifts` pick beyond a region. A batch that is drawn from a
/// large array then costs only its own rows.
#[inline]
pub(crate) fn synchronize_shifted(direction: Direction, region: Region, shifts: Input) {
    if region.storage.is_mirrored() {
        start_shifted(direction, region, shifts);
    }
}

#[cold]
fn start_shifted(direction: Direction, region: Region, shifts: Input) {
    let (storage, row, width) = (region.storage.clone(), span(region), region.dtype.size());
    let few = match shifts {
        Input::Region(shifts) if shifts.dtype == DType::I64 && !shifts.storage.is_exported() => {
            let moving = shifts.layout.dims().filter(|&(_, stride)| stride != 0);
            let (shape, strides) = moving.unzip();
            let layout = Layout { shape, strides, offset: shifts.layout.offset };
            let cost = layout.numel().saturating_mul(row.len() + COPY_OVERHEAD);
            (cost < storage.bytes()).then(|| (shifts.storage.clone(), layout))
        }
        _ => None,
    };
    let mut engine = few.as_ref().map_or_else(state::lock, |few| readback::lock_settled(&few.0));
    engine.jobs.start(async move {
        let Some(shifts) = few.and_then(|(shifts, layout)| integers(&shifts, &layout)) else {
            return storage.contents().synchronize_mirror(direction, 0..usize::MAX);
        };
        let mut contents = storage.contents();
        for shift in shifts {
            let moved =
                |at: usize| at.wrapping_add_signed((shift as isize).wrapping_mul(width as _));
            contents.synchronize_mirror(direction, moved(row.start)..moved(row.end));
        }
    });
}

fn integers(storage: &Storage, layout: &Layout) -> Option<Vec<i64>> {
    let mut contents = storage.contents();
    let base = storage.readable(&mut contents).ok()?.host_address()?.cast::<i64>();
    let mut found = Vec::with_capacity(layout.numel());
    // SAFETY: the layout is a region of this storage, whose contents are locked.
    layout.for_each_place(|place| found.push(unsafe { base.add(place).read_unaligned() }));
    Some(found)
}
