//! Cuts the driver's allocations into blocks, and joins them again. The same requests from the same
//! state get the same addresses, so a loop's graphs need no new arguments.

use std::collections::{BTreeMap, BTreeSet};

/// What blocks are aligned to, and their sizes rounded to.
const GRAIN: usize = 512;
/// Blocks up to this size have segments of their own, which they would otherwise keep from joining.
const SMALL: usize = 1 << 20;
const SMALL_SEGMENT: usize = 2 << 20;
const LARGE_SEGMENT: usize = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Block {
    pub address: u64,
    bytes: usize,
    /// The address of its segment.
    segment: u64,
}

#[derive(Default)]
pub(crate) struct Heap {
    /// The size of each segment, by address.
    segments: BTreeMap<u64, usize>,
    free: BTreeMap<u64, Block>,
    /// The same, as `(is in a small segment, bytes, address)`.
    by_size: BTreeSet<(bool, usize, u64)>,
    reserved_bytes: usize,
}

fn rounded(bytes: usize) -> usize {
    bytes.max(1).next_multiple_of(GRAIN)
}

impl Heap {
    pub fn reserved_bytes(&self) -> usize {
        self.reserved_bytes
    }

    /// The size of a new segment for a block that nothing fits.
    pub fn segment_bytes(bytes: usize) -> usize {
        match rounded(bytes) {
            ..=SMALL => SMALL_SEGMENT,
            bytes if bytes <= LARGE_SEGMENT / 4 => LARGE_SEGMENT,
            bytes => bytes.next_multiple_of(SMALL_SEGMENT).max(2 * SMALL_SEGMENT),
        }
    }

    pub fn add_segment(&mut self, address: u64, bytes: usize) {
        self.segments.insert(address, bytes);
        self.reserved_bytes += bytes;
        self.insert(Block { address, bytes, segment: address });
    }

    /// The start of the smallest free block that fits.
    pub fn take(&mut self, bytes: usize) -> Option<Block> {
        let bytes = rounded(bytes);
        let is_small = bytes <= SMALL;
        let fitting = self.by_size.range((is_small, bytes, 0)..=(is_small, usize::MAX, u64::MAX));
        let address = fitting.map(|&(.., address)| address).next()?;
        let whole = self.remove(address)?;
        if whole.bytes > bytes {
            self.insert(Block {
                address: address + bytes as u64,
                bytes: whole.bytes - bytes,
                ..whole
            });
        }
        Some(Block { bytes, ..whole })
    }

    pub fn give_back(&mut self, mut block: Block) {
        let touch = |a: &Block, b: &Block| {
            a.segment == b.segment && a.address + a.bytes as u64 == b.address
        };
        let before = self.free.range(..block.address).next_back().map(|(_, &before)| before);
        let after = self.free.get(&(block.address + block.bytes as u64)).copied();
        let neighbours = [before.filter(|x| touch(x, &block)), after.filter(|x| touch(&block, x))];
        for neighbour in neighbours.into_iter().flatten() {
            self.remove(neighbour.address);
            block.address = block.address.min(neighbour.address);
            block.bytes += neighbour.bytes;
        }
        self.insert(block);
    }

    /// Removes the segments that are wholly free, and gives their addresses.
    pub fn remove_idle_segments(&mut self) -> Vec<u64> {
        let is_whole = |block: &&Block| self.segments.get(&block.address) == Some(&block.bytes);
        let idle = Vec::from_iter(self.free.values().filter(is_whole).map(|block| block.address));
        for &address in &idle {
            self.remove(address);
            self.reserved_bytes -= self.segments.remove(&address).unwrap_or(0);
        }
        idle
    }

    fn rank(&self, block: Block) -> (bool, usize, u64) {
        (self.segments.get(&block.segment) == Some(&SMALL_SEGMENT), block.bytes, block.address)
    }

    fn insert(&mut self, block: Block) {
        self.free.insert(block.address, block);
        self.by_size.insert(self.rank(block));
    }

    fn remove(&mut self, address: u64) -> Option<Block> {
        let block = self.free.remove(&address)?;
        self.by_size.remove(&self.rank(block));
        Some(block)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Segments follow each other without a gap, as the driver's often do.
    fn take(heap: &mut Heap, bytes: usize) -> Block {
        heap.take(bytes).unwrap_or_else(|| {
            heap.add_segment(4096 + heap.reserved_bytes() as u64, Heap::segment_bytes(bytes));
            heap.take(bytes).unwrap()
        })
    }

    #[test]
    fn blocks_never_overlap_and_all_join_again() {
        let (mut heap, mut live, mut seed) = (Heap::default(), Vec::<Block>::new(), 1u64);
        for _ in 0..20_000 {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            if seed >> 57 < live.len() as u64 {
                heap.give_back(live.swap_remove((seed >> 57) as usize));
                continue;
            }
            let bytes = (seed >> 8) as usize % (4 << ((seed >> 40) % 25));
            let new = take(&mut heap, bytes);
            let end = |block: &Block| block.address + block.bytes as u64;
            assert!(new.bytes >= bytes && new.address.is_multiple_of(256));
            assert!(end(&new) <= new.segment + heap.segments[&new.segment] as u64);
            assert!(live.iter().all(|old| end(old) <= new.address || end(&new) <= old.address));
            live.push(new);
        }
        live.into_iter().for_each(|block| heap.give_back(block));
        heap.remove_idle_segments();
        assert_eq!(heap.reserved_bytes(), 0);
    }

    #[test]
    fn a_loop_gets_the_same_addresses() {
        let mut heap = Heap::default();
        let mut step = || {
            let blocks =
                [100, 3 << 20, 40 << 20, 70_000, 9 << 20].map(|bytes| take(&mut heap, bytes));
            blocks.into_iter().for_each(|block| heap.give_back(block));
            blocks
        };
        step();
        assert_eq!(step(), step());
    }
}
