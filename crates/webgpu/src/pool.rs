//! Keeps freed buffers for reuse, such that a loop gets the same ones at every step and finds its
//! bind groups in the cache.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;

/// What the pool may hold beyond twice the most that was ever in use.
const SPARE_BYTES: usize = 64 << 20;

/// One buffer of the device.
pub(crate) struct Block {
    pub raw: wgpu::Buffer,
    /// Never reused, and above 0.
    pub id: u64,
    pub bytes: usize,
    /// The last batch of the stream that uses it.
    pub batch: AtomicU64,
}

/// The size of the blocks that serve a request: above 1 MiB, at most an eighth larger.
pub(crate) fn block_size(bytes: usize) -> usize {
    match bytes {
        ..=0x10_0000 => bytes.max(256).next_power_of_two(),
        _ => bytes.next_multiple_of(1 << (bytes.ilog2() - 3)),
    }
}

#[derive(Default)]
pub(crate) struct Pool {
    /// By size and id, each with the time at which it was freed.
    free: BTreeMap<(usize, u64), (Block, u64)>,
    clock: u64,
    free_bytes: usize,
    used_bytes: usize,
    peak_bytes: usize,
}

impl Pool {
    pub fn reserved_bytes(&self) -> usize {
        self.free_bytes + self.used_bytes
    }

    /// The oldest free block of this size, whatever the order in which they were freed.
    pub fn take(&mut self, bytes: usize) -> Option<Block> {
        let (&key, _) = self.free.range((bytes, 0)..=(bytes, u64::MAX)).next()?;
        self.free_bytes -= bytes;
        self.count_as_used(bytes);
        self.free.remove(&key).map(|(block, _)| block)
    }

    /// Makes a new buffer a block that is in use.
    pub fn adopt(&mut self, raw: wgpu::Buffer, bytes: usize) -> Block {
        self.clock += 1;
        self.count_as_used(bytes);
        Block { raw, id: self.clock, bytes, batch: AtomicU64::new(0) }
    }

    fn count_as_used(&mut self, bytes: usize) {
        self.used_bytes += bytes;
        self.peak_bytes = self.peak_bytes.max(self.used_bytes);
    }

    pub fn give_back(&mut self, block: Block) {
        self.clock += 1;
        self.used_bytes -= block.bytes;
        self.free_bytes += block.bytes;
        self.free.insert((block.bytes, block.id), (block, self.clock));
    }

    /// Removes the blocks that have been idle longest, if the pool has grown too large.
    pub fn trim(&mut self) -> Vec<Block> {
        let limit = self.peak_bytes.saturating_mul(2).saturating_add(SPARE_BYTES);
        if self.reserved_bytes() <= limit {
            return Vec::new();
        }
        let mut by_age = Vec::from_iter(self.free.iter().map(|(&key, (_, freed))| (*freed, key)));
        by_age.sort_unstable();
        let mut removed = Vec::new();
        for (_, key) in by_age {
            // Somewhat below the limit, so that this is seldom done.
            if self.reserved_bytes() <= limit - SPARE_BYTES / 2 {
                break;
            }
            self.free_bytes -= key.0;
            removed.extend(self.free.remove(&key).map(|(block, _)| block));
        }
        removed
    }

    /// Removes every free block.
    pub fn empty(&mut self) -> Vec<Block> {
        (self.free_bytes, self.peak_bytes) = (0, self.used_bytes);
        std::mem::take(&mut self.free).into_values().map(|(block, _)| block).collect()
    }
}
