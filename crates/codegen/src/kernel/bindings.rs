//! Decides through which windows, and as arrays of what, a kernel sees its buffers.

use std::ops::Range;

use rushlight_ir::{Access, Instr, Kernel};

use super::Lowering;
use crate::Window;

/// What a kernel does with one of its accesses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Usage {
    pub loaded: bool,
    pub gathered: bool,
    pub stored: bool,
    /// Its place is used as a number.
    pub counted: bool,
}

impl Usage {
    pub fn of(kernel: &Kernel) -> Vec<Self> {
        let mut usage = vec![Self::default(); kernel.accesses.len()];
        for &(instr, _) in &kernel.code {
            match instr {
                Instr::Load { access } => usage[access].loaded = true,
                Instr::Gather { access, .. } => usage[access].gathered = true,
                Instr::Position { access } | Instr::Random { access, .. } => {
                    usage[access].counted = true;
                }
                _ => {}
            }
        }
        kernel.stores.iter().for_each(|store| usage[store.access].stored = true);
        usage
    }

    pub fn touches_memory(self) -> bool {
        self.loaded || self.gathered || self.stored
    }
}

/// What a binding is an array of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Element {
    Word,
    /// Words of which a store changes only a part.
    Atomic,
    /// Values of 1 or 2 bytes, which only CUDA can address.
    Narrow(usize),
    /// The two words of a 64-bit value.
    Pair,
    /// Four neighbouring values of this many bytes; two, if that is 8.
    Pack(usize),
    /// Words of a buffer that is gathered from and too large for one binding: this binding and
    /// those after it, `count` in all, hold `1 << shift` each.
    Pieces {
        count: usize,
        shift: u32,
    },
}

impl Element {
    pub fn wgsl(self) -> &'static str {
        match self {
            Self::Word | Self::Pieces { .. } | Self::Pack(1) => "u32",
            Self::Atomic => "atomic<u32>",
            Self::Narrow(1) => "Byte",
            Self::Narrow(_) => "Short",
            Self::Pair | Self::Pack(2) => "vec2<u32>",
            Self::Pack(_) => "vec4<u32>",
        }
    }
}

#[derive(Default)]
pub(super) struct Bindings {
    /// `(window, element, writable)`.
    pub arrays: Vec<(Window, Element, bool)>,
    /// For each access that touches memory, its index in `arrays`.
    pub of_access: Vec<usize>,
}

/// The bytes that an access reaches, not counting the shift of a gather.
fn reach(shape: &[usize], access: &Access) -> Range<usize> {
    let (mut low, mut high) = (access.offset, access.offset + 1);
    for (&size, &stride) in shape.iter().zip(&access.strides) {
        let distance = (size - 1) * stride.unsigned_abs();
        if stride < 0 { low -= distance } else { high += distance }
    }
    low * access.dtype.size()..high * access.dtype.size()
}

/// The accesses that touch memory, grouped by buffer.
pub(super) fn by_buffer(kernel: &Kernel, usage: &[Usage]) -> Vec<(usize, Vec<usize>)> {
    let mut groups: Vec<(usize, Vec<usize>)> = Vec::new();
    for (index, access) in kernel.accesses.iter().enumerate() {
        if usage[index].touches_memory() {
            match groups.iter_mut().find(|(buffer, _)| *buffer == access.buffer) {
                Some((_, accesses)) => accesses.push(index),
                None => groups.push((access.buffer, vec![index])),
            }
        }
    }
    groups
}

impl Lowering<'_> {
    /// `packed` tells which accesses move four aligned neighbours at a time.
    pub(super) fn bind(
        &self,
        kernel: &Kernel,
        usage: &[Usage],
        packed: &[bool],
    ) -> Option<Bindings> {
        let mut bindings = Bindings { arrays: Vec::new(), of_access: vec![0; usage.len()] };
        for (buffer, accesses) in by_buffer(kernel, usage) {
            let size = |access: usize| kernel.accesses[access].dtype.size();
            let is_of_one_size = accesses.iter().all(|&access| size(access) == size(accesses[0]));
            let element = if packed[accesses[0]] {
                Element::Pack(size(accesses[0]))
            } else if self.target.is_cuda() && is_of_one_size && size(accesses[0]) < 4 {
                Element::Narrow(size(accesses[0]))
            } else if accesses.iter().any(|&access| usage[access].stored && size(access) < 4) {
                Element::Atomic
            } else if accesses.iter().all(|&access| size(access) == 8) {
                Element::Pair
            } else {
                Element::Word
            };
            let writable = accesses.iter().any(|&access| usage[access].stored);
            let (memory, total) = self.memory(buffer);
            let whole = self.target.window(memory, total, 0..total);
            if whole.is_none() && !accesses.iter().any(|&access| usage[access].gathered) {
                for (range, members) in self.clusters(kernel, &accesses) {
                    members.iter().for_each(|&a| bindings.of_access[a] = bindings.arrays.len());
                    let window = self.target.window(memory, total, range)?;
                    bindings.arrays.push((window, element, writable));
                }
                continue;
            }
            accesses.iter().for_each(|&a| bindings.of_access[a] = bindings.arrays.len());
            if let Some(whole) = whole {
                bindings.arrays.push((whole, element, writable));
                continue;
            }
            let countable = accesses.iter().all(|&a| total / size(a).min(4) <= u32::MAX as usize);
            (countable && !writable).then_some(())?;
            let piece = 1usize << self.target.max_binding_bytes.ilog2();
            let element =
                Element::Pieces { count: total.div_ceil(piece), shift: piece.ilog2() - 2 };
            for start in (0..total).step_by(piece) {
                let window = self.target.window(memory, total, start..total.min(start + piece))?;
                bindings.arrays.push((window, element, false));
            }
        }
        Some(bindings)
    }

    /// Groups accesses of one buffer into few ranges of bytes that do not overlap.
    fn clusters(&self, kernel: &Kernel, accesses: &[usize]) -> Vec<(Range<usize>, Vec<usize>)> {
        let alignment = self.target.binding_alignment;
        let aligned = accesses.iter().map(|&access| {
            let Range { start, end } = reach(&kernel.shape, &kernel.accesses[access]);
            (start - start % alignment..end.next_multiple_of(16), vec![access])
        });
        let mut clusters = Vec::from_iter(aligned);
        clusters.sort_by_key(|(range, _)| range.start);
        // First those that must share a window, then those that can.
        for span in [0, self.target.max_binding_bytes] {
            clusters.dedup_by(|(next, joining), (range, members)| {
                let joins = next.start < range.end || next.end - range.start <= span;
                if joins {
                    range.end = range.end.max(next.end);
                    members.append(joining);
                }
                joins
            });
        }
        clusters
    }
}
