//! Loops that move elements without looking at them: strided copies, gathers and broadcasts.

use super::{LANES, Loop, Operands, interleave, transpose};
use crate::isa::Isa;

/// Runs of elements: how many in a run and how many runs, with the strides of each on both sides.
#[derive(Clone, Copy)]
pub struct Plane {
    pub counts: [usize; 2],
    pub to: [isize; 2],
    pub from: [isize; 2],
}

/// A function of `(to, from, plane)`, which touches just the plane's elements.
pub type CopyFn = unsafe fn(*mut u8, *const u8, &Plane);

/// Evaluates `$body` with `$t` as the unsigned type of `$size` bytes.
macro_rules! sized {
    ($size:expr, $t:ident => $body:expr) => {
        match $size {
            1 => {
                type $t = u8;
                $body
            }
            2 => {
                type $t = u16;
                $body
            }
            4 => {
                type $t = u32;
                $body
            }
            _ => {
                type $t = u64;
                $body
            }
        }
    };
}

/// The loop that copies a plane of elements of `size` bytes.
pub fn plane(isa: Isa, size: usize) -> CopyFn {
    sized!(size, T => versions!(isa, T, |to: *mut u8, from: *const u8, plane: &Plane| {
        let (to, from, [length, runs]) = (to.cast::<T>(), from.cast::<T>(), plane.counts);
        // The baseline has too few shuffles to repay the code, which a browser must download.
        if FMA && interleave::try_copy(to, from, plane) {
            return;
        }
        match (plane.to, plane.from) {
            ([1, _], [0 | 1, _]) if length >= 32 => copy_runs::<T, 32>(to, from, plane),
            ([1, _], [0 | 1, _]) if length >= 8 => copy_runs::<T, 8>(to, from, plane),
            ([1, _], [0 | 1, _]) if length >= 2 => copy_runs::<T, 2>(to, from, plane),
            ([1, _], [_, 1]) | ([_, 1], [1, _])
                if size_of::<T>() == 4 && length.min(runs) >= transpose::SIDE =>
            {
                transpose::plane::<FMA>(to.cast(), from.cast(), plane)
            }
            ([1, _], [2, _]) if length >= 16 => interleave::pick::<T, 2>(to, from, plane),
            _ => copy_elements(to, from, plane),
        }
    }))
}

/// Copies or fills contiguous runs of at least `W` elements; the last vector of each overlaps.
#[inline(always)]
unsafe fn copy_runs<T: Copy, const W: usize>(to: *mut T, from: *const T, plane: &Plane) {
    let Plane { counts: [length, runs], to: [_, to_stride], from: [step, from_stride] } = *plane;
    let last = length - W;
    for run in 0..runs as isize {
        // SAFETY: each vector starts at most `length - W` into a run of the caller's plane.
        unsafe {
            let (to, from) = (to.offset(run * to_stride), from.offset(run * from_stride));
            if step == 0 {
                let lanes = [*from; W];
                for vector in 0..length.div_ceil(W) {
                    to.add(last.min(vector * W)).cast::<[T; W]>().write_unaligned(lanes);
                }
            } else {
                for vector in 0..length.div_ceil(W) {
                    let at = last.min(vector * W);
                    let lanes = from.add(at).cast::<[T; W]>().read_unaligned();
                    to.add(at).cast::<[T; W]>().write_unaligned(lanes);
                }
            }
        }
    }
}

#[inline(never)]
unsafe fn copy_elements<T: Copy>(to: *mut T, from: *const T, plane: &Plane) {
    let Plane { counts, to: to_strides, from: from_strides } = *plane;
    let (inner, outer) = if counts[0] < 8 && counts[1] > counts[0] { (1, 0) } else { (0, 1) };
    for run in 0..counts[outer] as isize {
        // SAFETY: these are the elements of the caller's plane.
        unsafe {
            let to = to.offset(run * to_strides[outer]);
            let from = from.offset(run * from_strides[outer]);
            for index in 0..counts[inner] as isize {
                *to.offset(index * to_strides[inner]) = *from.offset(index * from_strides[inner]);
            }
        }
    }
}

/// The loop that repeats the first element of its operand.
pub fn splat(isa: Isa, size: usize) -> Loop {
    Loop::Lanes(sized!(size, T => {
        versions!(isa, T, |out: *mut u8, _first: usize, count: usize, operands: Operands| {
            let [value] = { operands }.next::<T>(0, 1).read();
            for vector in 0..count.div_ceil(LANES) {
                out.cast::<[T; LANES]>().add(vector).write_unaligned([value; LANES]);
            }
        })
    }))
}

/// Copies the elements at `places` of a buffer. A place outside it gives its last element.
///
/// # Safety
/// `out` has room for the elements, and `buffer` holds `bytes`, at least `size`.
pub unsafe fn gather(out: *mut u8, buffer: *const u8, bytes: usize, size: usize, places: &[u64]) {
    sized!(size, T => {
        let last = (bytes / size_of::<T>() - 1) as u64;
        for (index, &place) in places.iter().enumerate() {
            // SAFETY: the place is clamped to the buffer.
            unsafe { *out.cast::<T>().add(index) = *buffer.cast::<T>().add(place.min(last) as usize) };
        }
    })
}
