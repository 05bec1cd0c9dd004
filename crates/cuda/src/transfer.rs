//! Copies between the host and a card, through pinned memory so that the host need not wait.

use std::ops::Range;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

use rushlight_codegen::{FAULT_BYTES, decode_fault};
use rushlight_ir::{Reading, Result, error};
use rushlight_kernel_cache::lock;

use crate::backend::Card;
use crate::driver::{Context, Event, Handle, call};

/// Uploads go round so many pages, which bounds how far the host runs ahead.
const UPLOAD_PAGES: usize = 4;
const UPLOAD_PAGE_BYTES: usize = 8 << 20;
/// A longer read goes straight to its result, and the driver waits for it.
const READ_PAGE_BYTES: usize = 256 << 10;

/// Pinned memory, with the moment after which the card no longer uses it. It is never freed.
struct Page {
    start: Handle<*mut u8>,
    released: Event,
}

impl Page {
    /// The context must be current.
    fn new(context: Context, bytes: usize) -> Result<Self> {
        let (released, mut start) = (Event::new(context, false)?, null_mut());
        // SAFETY: the pointer is to a local.
        unsafe { call!(cuMemHostAlloc(&mut start, bytes, 0)) }?;
        Ok(Self { start: Handle(start.cast()), released })
    }
}

#[derive(Default)]
struct Ring {
    /// The one being filled is last.
    pages: Vec<Page>,
    filled: usize,
}

#[derive(Default)]
pub(crate) struct Staging {
    uploads: Mutex<Ring>,
    idle_for_reads: Mutex<Vec<Page>>,
}

impl Card {
    pub fn upload(&self, address: u64, data: &[u8]) -> Result<()> {
        let _entered = self.context.enter()?;
        let (mut stream, mut ring) = (lock(&self.stream), lock(&self.staging.uploads));
        // What was launched before may need what the memory held.
        stream.submit()?;
        for (index, chunk) in data.chunks(UPLOAD_PAGE_BYTES).enumerate() {
            if ring.pages.is_empty() || ring.filled + chunk.len() > UPLOAD_PAGE_BYTES {
                ring.pages.last().map_or(Ok(()), |full| full.released.record(stream.raw.0))?;
                if ring.pages.len() < UPLOAD_PAGES {
                    ring.pages.push(Page::new(self.context, UPLOAD_PAGE_BYTES)?);
                } else {
                    ring.pages[0].released.wait()?;
                    ring.pages.rotate_left(1);
                }
                ring.filled = 0;
            }
            let to = address + (index * UPLOAD_PAGE_BYTES) as u64;
            // SAFETY: the page has room, the card is not reading that part, and the buffer was
            // allocated for the data.
            unsafe {
                let staged = ring.pages[ring.pages.len() - 1].start.0.add(ring.filled);
                staged.copy_from_nonoverlapping(chunk.as_ptr(), chunk.len());
                call!(cuMemcpyHtoDAsync_v2(to, staged.cast(), chunk.len(), stream.raw.0))?;
            }
            ring.filled += chunk.len().next_multiple_of(256);
        }
        Ok(())
    }

    /// Starts all launched work, and behind it the copy of a range and of any record of a fault.
    pub fn read(self: &Arc<Self>, address: u64, range: Range<usize>) -> Result<Reading> {
        let (length, from, mut bytes) =
            (range.len(), address + range.start as u64, Vec::<u8>::new());
        bytes.try_reserve_exact(length).map_err(|_| {
            error!(OutOfMemory, "device \"cuda\": the host has no room to read {length} bytes")
        })?;
        let _entered = self.context.enter()?;
        let idle = lock(&self.staging.idle_for_reads).pop();
        let page =
            idle.map_or_else(|| Page::new(self.context, FAULT_BYTES + READ_PAGE_BYTES), Ok)?;
        let mut stream = lock(&self.stream);
        stream.submit()?;
        let (has_record, raw) = (std::mem::take(&mut stream.may_have_faulted), stream.raw.0);
        // SAFETY: the range is within its buffer, and both places have room for what they get.
        unsafe {
            if length > READ_PAGE_BYTES {
                // A copy to memory that is not pinned is over when the call returns.
                call!(cuMemcpyDtoHAsync_v2(bytes.as_mut_ptr().cast(), from, length, raw))?;
                call!(cuStreamSynchronize(raw))?;
                bytes.set_len(length);
            } else if length > 0 {
                call!(cuMemcpyDtoHAsync_v2(
                    page.start.0.add(FAULT_BYTES).cast(),
                    from,
                    length,
                    raw
                ))?;
            }
            if has_record {
                call!(cuMemcpyDtoHAsync_v2(page.start.0.cast(), self.fault, FAULT_BYTES, raw))?;
            }
        }
        page.released.record(raw)?;
        let card = self.clone();
        Ok(Box::pin(async move {
            page.released.wait()?;
            let staged = FAULT_BYTES + length - bytes.len();
            // SAFETY: the page is at least so long, and the card has finished writing it.
            let (record, rest) =
                unsafe { std::slice::from_raw_parts(page.start.0, staged) }.split_at(FAULT_BYTES);
            bytes.extend_from_slice(rest);
            let fault = has_record.then(|| decode_fault(record)).flatten();
            lock(&card.staging.idle_for_reads).push(page);
            fault.map_or(Ok(bytes), |fault| card.clear_fault().and(Err(fault.into())))
        }))
    }

    pub fn clear_fault(&self) -> Result<()> {
        self.upload(self.fault, &[0; FAULT_BYTES])
    }
}
