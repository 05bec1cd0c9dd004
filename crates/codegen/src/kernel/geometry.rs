//! Shares a kernel's points among threads. Only the packing shows in the shader; the rest is
//! parameters, so that sizes can change without compiling.

use rushlight_ir::{Access, Kernel};

use super::bindings::{Usage, by_buffer};

pub(super) const THREADS: usize = 256;

/// About as many threads as keep the memory of a large GPU busy.
const ENOUGH_THREADS: usize = 1 << 17;

/// Smaller kernels take a point to a thread: they are bound by latency, not by bandwidth.
const MIN_PACKED_POINTS: usize = 1 << 16;

/// Longer code is not repeated for each point of a pack.
const MAX_PACKED_CODE: usize = 160;

/// The most packs that a thread folds one after another, which bounds the rounding error.
const MAX_SERIAL: usize = 128;

/// Which points of the last axis a thread handles at a time, with their loads in flight together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Packing {
    Single,
    /// Four neighbours, moved as vectors where that is possible.
    Adjacent,
    /// Four points a quarter of the axis apart, so that neighbouring threads still touch
    /// neighbouring memory, at any size and alignment. The last ones may be missing.
    Spread,
    /// Not of the last axis, but one point of four neighbouring rows, moved as vectors.
    Across,
}

impl Packing {
    pub fn width(self) -> usize {
        if self == Self::Single { 1 } else { 4 }
    }

    /// The axis along which a pack lies, if the kernel has any.
    pub fn axis(self, kernel: &Kernel) -> Option<usize> {
        if self == Self::Across { kernel.outer_rank } else { kernel.shape.len() }.checked_sub(1)
    }
}

pub(super) struct Geometry {
    pub packing: Packing,
    /// Whether each access moves four aligned neighbours at a time.
    pub packed: Vec<bool>,
    /// The packs in a row.
    pub packs: usize,
    /// The threads of a workgroup that share a row: a power of two.
    pub parts: usize,
    /// Whether neighbouring threads take neighbouring rows, rather than parts of one row.
    pub columns: bool,
    /// The workgroups that should share a row.
    pub segments: usize,
}

impl Geometry {
    pub fn of(kernel: &Kernel) -> Self {
        let columns = folds_columns(kernel);
        let (packing, packed) = choose_packing(kernel, columns);
        let inner = &kernel.shape[kernel.outer_rank..];
        let Some((last, leading)) = inner.split_last() else {
            return Self { packing, packed, packs: 1, parts: 1, columns, segments: 1 };
        };
        let (packs, rows) = match packing {
            Packing::Across => (kernel.row_length(), kernel.rows() / 4),
            _ => {
                (leading.iter().product::<usize>() * last.div_ceil(packing.width()), kernel.rows())
            }
        };

        // A run of 32 threads should touch one stretch of memory. What fits the cache can do with
        // 8, which leaves more threads for each row and may save a second dispatch.
        let run = if rows.saturating_mul(packs) < 2 * ENOUGH_THREADS { 8 } else { 32 };
        let across = if columns { rows.min(run).next_power_of_two() } else { 1 };
        let most = packs.min(THREADS / across).next_power_of_two();
        let least = if columns || packs <= 4 { packs / 64 } else { (packs / 4).max(8) };
        let parts = least.max(ENOUGH_THREADS.div_ceil(rows)).min(most).next_power_of_two();

        let serial = packs.div_ceil(parts);
        let wanted = (2 * ENOUGH_THREADS).div_ceil(rows.saturating_mul(parts));
        // Each pass of a shared row costs further dispatches.
        let worthwhile = wanted > 2 && serial > 16 * kernel.schedule().passes;
        let segments = if worthwhile || serial > MAX_SERIAL {
            wanted.min(serial / 4).max(serial.div_ceil(MAX_SERIAL / 2))
        } else {
            1
        };
        Self { packing, packed, packs, parts, columns, segments }
    }
}

/// Whether most of what a row folds lies closer to the next row's points than to its own.
pub(super) fn folds_columns(kernel: &Kernel) -> bool {
    if kernel.outer_rank == 0 || kernel.outer_rank == kernel.shape.len() {
        return false;
    }
    let votes = kernel.accesses.iter().zip(Usage::of(kernel)).map(|(access, usage)| {
        let across = access.strides[kernel.outer_rank - 1].abs();
        let along = access.strides[kernel.shape.len() - 1].abs();
        let counts = usage.touches_memory() && across != 0 && along != 0;
        if counts { (along - across).signum() * access.dtype.size() as isize } else { 0 }
    });
    votes.sum::<isize>() > 0
}

fn choose_packing(kernel: &Kernel, columns: bool) -> (Packing, Vec<bool>) {
    let unpacked = vec![false; kernel.accesses.len()];
    let points = kernel.rows().saturating_mul(kernel.row_length());
    let Some(&last) = kernel.shape.last() else { return (Packing::Single, unpacked) };
    if points < MIN_PACKED_POINTS || kernel.code.len() > MAX_PACKED_CODE {
        return (Packing::Single, unpacked);
    }
    let vectors = if columns { Packing::Across } else { Packing::Adjacent };
    if let Some(axis) = vectors.axis(kernel).filter(|&axis| kernel.shape[axis].is_multiple_of(4)) {
        let usage = Usage::of(kernel);
        let mut packed =
            Vec::from_iter(kernel.accesses.iter().map(|access| is_aligned(access, axis)));
        // A binding has one element type.
        for (_, accesses) in by_buffer(kernel, &usage) {
            let size = |access: usize| kernel.accesses[access].dtype.size();
            let fits = |&a: &usize| packed[a] && !usage[a].gathered && size(a) == size(accesses[0]);
            let all_fit = accesses.iter().all(fits);
            accesses.iter().for_each(|&access| packed[access] = all_fit);
        }
        let moves = |access: usize| kernel.accesses[access].strides.last() != Some(&0);
        let stores_fit =
            kernel.stores.iter().all(|store| packed[store.access] || !moves(store.access));
        if stores_fit && packed.contains(&true) {
            return (vectors, packed);
        }
    }
    let least = if columns { 16 } else { 32 };
    (if last >= least { Packing::Spread } else { Packing::Single }, unpacked)
}

fn is_aligned(access: &Access, axis: usize) -> bool {
    let suits = |(other, &stride): (usize, &isize)| {
        if other == axis { stride == 1 } else { stride % 4 == 0 }
    };
    access.offset.is_multiple_of(4) && access.strides.iter().enumerate().all(suits)
}
