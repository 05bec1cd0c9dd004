//! Where the points of a block lie in a buffer.

use rushlight_ir::{Access, Shape, Strides};

use super::tiling::{Block, Tiling, Width};
use crate::isa::Isa;
use crate::loops::copy::{self, CopyFn, Plane};

/// An access, as the values of one width see it.
pub struct Walk {
    pub buffer: usize,
    /// Bytes in one element.
    pub size: usize,
    /// Whether a block's elements lie in memory just as they would in a register.
    pub dense: bool,
    offset: usize,
    strides: Strides,
    /// The axes that a register of this width extends along, the fastest first.
    axes: Shape,
    copy: CopyFn,
}

/// A [`Plane`] from a buffer to a register, with the element where it starts in each.
#[derive(Clone, Copy)]
struct Patch {
    index: usize,
    place: isize,
    plane: Plane,
}

impl Walk {
    pub fn new(access: &Access, tiling: &Tiling, width: Width, isa: Isa) -> Self {
        let wanted = [0, tiling.row_axes, !0][width as usize];
        let axes: Shape = tiling.order.iter().copied().filter(|a| wanted >> a & 1 == 1).collect();
        let (mut dense, mut packed) = (true, Some(1));
        for &axis in &axes {
            dense &= packed == Some(access.strides[axis]);
            let whole = tiling.tile[axis] == tiling.shape[axis];
            packed = packed.filter(|_| whole).map(|stride| stride * tiling.tile[axis] as isize);
        }
        let size = access.dtype.size();
        Self {
            buffer: access.buffer,
            size,
            dense,
            offset: access.offset,
            strides: Strides::from_slice(&access.strides),
            axes,
            copy: copy::plane(isa, size),
        }
    }

    /// The place of the block's first element.
    #[inline]
    pub fn origin(&self, block: &Block) -> isize {
        let moved = block.start.iter().zip(&self.strides);
        moved.fold(self.offset as isize, |place, (&start, &stride)| {
            place.wrapping_add((start as isize).wrapping_mul(stride))
        })
    }

    /// Whether two walks visit the same elements at each point.
    pub fn coincides(&self, other: &Self) -> bool {
        (self.buffer, self.size, self.offset) == (other.buffer, other.size, other.offset)
            && self.strides == other.strides
    }

    /// Visits the block's planes along its two fastest axes.
    #[inline]
    fn patches(&self, block: &Block, mut visit: impl FnMut(Patch)) {
        let along = |place: usize| match self.axes.get(place) {
            Some(&axis) => (block.extent[axis], self.strides[axis]),
            None => (1, 0),
        };
        let ((length, step), (runs, run_stride)) = (along(0), along(1));
        let plane =
            Plane { counts: [length, runs], to: [1, length as isize], from: [step, run_stride] };
        let (origin, (planes, plane_stride)) = (self.origin(block), along(2));
        let (slower, mut index) = (self.axes.get(3..).unwrap_or_default(), 0);
        for number in 0..slower.iter().map(|&axis| block.extent[axis]).product() {
            let (mut place, mut rest) = (origin, number);
            for &axis in slower {
                let moved = ((rest % block.extent[axis]) as isize).wrapping_mul(self.strides[axis]);
                place = place.wrapping_add(moved);
                rest /= block.extent[axis];
            }
            for _ in 0..planes {
                visit(Patch { index, place, plane });
                (index, place) = (index + length * runs, place.wrapping_add(plane_stride));
            }
        }
    }

    /// Copies the block from its buffer to a register.
    ///
    /// # Safety
    /// The access lies within `buffer`, and the register has room for the block.
    pub unsafe fn load(&self, block: &Block, buffer: *const u8, register: *mut u8) {
        self.patches(block, |Patch { index, place, plane }| {
            // SAFETY: as the caller promises.
            unsafe {
                let from = buffer.offset(place * self.size as isize);
                (self.copy)(register.add(index * self.size), from, &plane);
            }
        });
    }

    /// Copies the block from a register to its buffer.
    ///
    /// # Safety
    /// As for [`Self::load`]; no other thread touches these elements.
    pub unsafe fn store(&self, block: &Block, buffer: *mut u8, register: *const u8) {
        self.patches(block, |Patch { index, place, plane }| {
            let plane = Plane { to: plane.from, from: plane.to, ..plane };
            // SAFETY: as the caller promises.
            unsafe {
                let to = buffer.offset(place * self.size as isize);
                (self.copy)(to, register.add(index * self.size), &plane);
            }
        });
    }

    /// Like [`Self::load`], but each run along the fastest axis starts its own shift further on.
    /// A run that would leave the buffer gives zeros.
    ///
    /// # Safety
    /// `buffer` holds `bytes`, the register has room for the block, and `shift` takes each run.
    pub unsafe fn load_shifted_runs(
        &self,
        block: &Block,
        (buffer, bytes): (*const u8, usize),
        register: *mut u8,
        shift: impl Fn(usize) -> isize,
    ) {
        let elements = bytes >> self.size.trailing_zeros();
        let mut number = 0;
        self.patches(block, |Patch { index, place, plane }| {
            let [length, runs] = plane.counts;
            let single = Plane { counts: [length, 1], ..plane };
            for run in 0..runs {
                let first = (place + run as isize * plane.from[1]).wrapping_add(shift(number));
                let last = first.wrapping_add((length as isize - 1) * plane.from[0]);
                number += 1;
                // SAFETY: the run is in the register, and was checked against the buffer.
                unsafe {
                    let to = register.add((index + run * length) * self.size);
                    if (first as usize).max(last as usize) < elements {
                        (self.copy)(to, buffer.add(first as usize * self.size), &single);
                    } else {
                        to.write_bytes(0, length * self.size);
                    }
                }
            }
        });
    }

    /// Writes the place of each element of the block.
    pub fn places(&self, block: &Block, out: &mut [i64]) {
        self.patches(block, |Patch { index, place, plane }| {
            let [length, runs] = plane.counts;
            let [step, run_stride] = plane.from.map(|stride| stride as i64);
            let mut first = place as i64;
            for run in out[index..].chunks_exact_mut(length).take(runs) {
                let mut next = first;
                for place in run {
                    (*place, next) = (next, next.wrapping_add(step));
                }
                first = first.wrapping_add(run_stride);
            }
        });
    }
}
