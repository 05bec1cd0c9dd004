//! A card's buffers. They are reused at once, since all work is in one stream, and given back to
//! the driver only on request or when it has no more.

use std::any::Any;
use std::sync::{Arc, LazyLock};

use rushlight_ir::{Buffer, ErrorKind, Result, ensure, error};
use rushlight_kernel_cache::lock;

use crate::backend::Card;
use crate::driver::call;
use crate::heap::{Block, Heap};

/// Left to the driver, which needs memory for kernels and graphs after the card has filled up.
const ROOM_FOR_CODE: usize = 96 << 20;

/// Whether each buffer is an allocation of the driver's, so that compute-sanitizer knows its end.
static IS_HEAP_OFF: LazyLock<bool> =
    LazyLock::new(|| std::env::var("RUSHLIGHT_CUDA_HEAP").is_ok_and(|value| value == "off"));

pub(crate) struct Allocation {
    address: u64,
    block: Option<Block>,
    card: Arc<Card>,
}

impl Allocation {
    pub fn address(&self) -> u64 {
        self.address
    }
}

impl Buffer for Allocation {
    fn device_address(&self) -> Option<u64> {
        Some(self.address())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        match self.block {
            Some(block) => lock(&self.card.heap).give_back(block),
            None => _ = self.card.free_segments(&[self.address]),
        }
    }
}

pub(crate) fn address_of(buffer: &dyn Buffer) -> Result<u64> {
    let allocation = (buffer as &dyn Any).downcast_ref::<Allocation>();
    allocation
        .map(Allocation::address)
        .ok_or_else(|| error!(Runtime, "device \"cuda\": given a buffer of another device"))
}

impl Card {
    pub fn allocate(self: &Arc<Self>, bytes: usize) -> Result<Allocation> {
        if *IS_HEAP_OFF {
            let address = self.new_segment(bytes.max(1).next_multiple_of(16))?;
            return Ok(Allocation { address, block: None, card: self.clone() });
        }
        loop {
            if let Some(block) = lock(&self.heap).take(bytes) {
                return Ok(Allocation {
                    address: block.address,
                    block: Some(block),
                    card: self.clone(),
                });
            }
            let size = Heap::segment_bytes(bytes);
            let address = self.with_room(|| self.new_segment(size)).map_err(|cause| {
                if cause.kind() != ErrorKind::OutOfMemory {
                    return cause;
                }
                let (held, total) = (lock(&self.heap).reserved_bytes(), self.info.total_bytes);
                error!(OutOfMemory, "CUDA out of memory: cannot allocate {bytes} bytes, with {held} of the card's {total} in use here")
            })?;
            lock(&self.heap).add_segment(address, size);
        }
    }

    /// Runs `work`, and if the card is full, again after giving back what is idle.
    fn with_room<T>(&self, work: impl Fn() -> Result<T>) -> Result<T> {
        match work() {
            Err(cause) if cause.kind() == ErrorKind::OutOfMemory => {
                self.empty_cache().and_then(|()| work())
            }
            outcome => outcome,
        }
    }

    fn new_segment(&self, bytes: usize) -> Result<u64> {
        let free = self.free_bytes()?;
        ensure!(bytes.saturating_add(ROOM_FOR_CODE) <= free, OutOfMemory, "the card is full");
        let (_entered, mut address) = (self.context.enter()?, 0);
        // SAFETY: the pointer is to a local.
        unsafe { call!(cuMemAlloc_v2(&mut address, bytes)) }.map(|()| address)
    }

    pub fn empty_cache(&self) -> Result<()> {
        let idle = lock(&self.heap).remove_idle_segments();
        self.free_segments(&idle)
    }

    fn free_segments(&self, idle: &[u64]) -> Result<()> {
        let _entered = self.context.enter()?;
        lock(&self.stream).synchronize()?;
        // SAFETY: no block of these segments is in use, and the work launched on them is done.
        idle.iter().try_for_each(|&address| unsafe { call!(cuMemFree_v2(address)) })
    }

    pub fn free_bytes(&self) -> Result<usize> {
        let (_entered, mut free) = (self.context.enter()?, 0);
        // SAFETY: the pointers are to locals.
        unsafe { call!(cuMemGetInfo_v2(&mut free, &mut 0)) }.map(|()| free)
    }
}
