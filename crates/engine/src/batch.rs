//! The structure of a queue: everything a plan depends on, and nothing else. It is the key of the
//! plan cache, so storages appear as slots numbered by first use, and scalars as positions.

use rushlight_ir::{DType, Layout, Routine};

use crate::Primitive;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Work {
    Primitive {
        primitive: Primitive,
        working: DType,
    },
    /// An index into [`Batch::routines`].
    Routine(u32),
}

/// One queued call. Its operands, inputs first, follow those of the call before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Call {
    pub work: Work,
    pub inputs: u8,
    pub outputs: u8,
}

/// An operand. Its layout, if it has one, follows the last in [`Batch::layouts`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    Region {
        slot: u32,
        dtype: DType,
    },
    Positions,
    /// The next of the launch's scalars.
    Scalar,
}

/// What is known of a storage at the flush.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slot {
    pub bytes: usize,
    /// Something outside the queue can read it afterwards.
    pub is_held: bool,
    /// It has memory already.
    pub is_resident: bool,
    /// Other code knows the address of that memory.
    pub is_pinned: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Batch {
    pub calls: Vec<Call>,
    pub operands: Vec<Operand>,
    /// For each layout: rank, offset, then each size and stride.
    pub layouts: Vec<isize>,
    pub routines: Vec<Routine>,
    pub slots: Vec<Slot>,
    pub fuse: bool,
}

impl Batch {
    /// As `==`, whose `memcmp` of the layouts goes byte by byte in wasm.
    pub fn is_same(&self, other: &Self) -> bool {
        let Self { calls, operands, layouts, routines, slots, fuse } = self;
        (calls, operands, routines, slots, fuse)
            == (&other.calls, &other.operands, &other.routines, &other.slots, &other.fuse)
            && layouts.len() == other.layouts.len()
            && layouts.iter().zip(&other.layouts).fold(0, |bits, (a, b)| bits | (a ^ b)) == 0
    }

    #[inline]
    pub fn push_layout(&mut self, layout: &Layout) {
        self.push_layout_at(layout, layout.offset);
    }

    /// Adds a layout with another offset. In wasm, `extend` would be a call for each pair.
    #[inline(always)]
    pub fn push_layout_at(&mut self, layout: &Layout, offset: usize) {
        self.layouts.push(layout.rank() as isize);
        self.layouts.push(offset as isize);
        for (size, stride) in layout.dims() {
            self.layouts.push(size as isize);
            self.layouts.push(stride);
        }
    }

    pub fn decoded_layouts(&self) -> impl Iterator<Item = Layout> {
        let mut rest = self.layouts.as_slice();
        std::iter::from_fn(move || {
            let (&[rank, offset], tail) = rest.split_first_chunk()?;
            let (dims, tail) = tail.split_at(2 * rank as usize);
            rest = tail;
            let (shape, strides) = dims.chunks(2).map(|dim| (dim[0] as usize, dim[1])).unzip();
            Some(Layout { shape, strides, offset: offset as usize })
        })
    }

    /// Empties the batch, keeping its memory for the next.
    pub fn clear(&mut self) {
        self.calls.clear();
        self.operands.clear();
        self.layouts.clear();
        self.routines.clear();
        self.slots.clear();
    }
}
