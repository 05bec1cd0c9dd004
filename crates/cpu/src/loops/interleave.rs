//! Copies with a small, fixed stride on one side. Only then can the compiler turn them into shuffles.

use super::copy::Plane;

/// Copies the plane if it is of such a kind, and says whether it did.
///
/// # Safety
/// The plane lies in memory on both sides, which do not overlap.
#[inline(always)]
pub unsafe fn try_copy<T: Copy>(to: *mut T, from: *const T, plane: &Plane) -> bool {
    // SAFETY: as the caller promises.
    unsafe {
        match (plane.counts, plane.to, plane.from) {
            ([(16..), _], [1, _], [-1, _]) => pick::<T, -1>(to, from, plane),
            ([(16..), _], [1, _], [3, _]) => pick::<T, 3>(to, from, plane),
            ([(16..), _], [1, _], [4, _]) => pick::<T, 4>(to, from, plane),
            ([2, runs], [1, 2], [gap, 1]) => zip::<T, 2>(to, from, gap, runs),
            ([3, runs], [1, 3], [gap, 1]) => zip::<T, 3>(to, from, gap, runs),
            ([4, runs], [1, 4], [gap, 1]) => zip::<T, 4>(to, from, gap, runs),
            _ => return false,
        }
    }
    true
}

/// Copies runs whose elements lie `STEP` apart into dense ones.
///
/// # Safety
/// As for [`try_copy`].
#[inline(always)]
pub unsafe fn pick<T: Copy, const STEP: isize>(to: *mut T, from: *const T, plane: &Plane) {
    for run in 0..plane.counts[1] as isize {
        // SAFETY: these are the elements of the caller's plane.
        unsafe {
            let (to, from) = (to.offset(run * plane.to[1]), from.offset(run * plane.from[1]));
            for index in 0..plane.counts[0] as isize {
                *to.offset(index) = *from.offset(STEP * index);
            }
        }
    }
}

/// Takes in turn from `LINES` dense lines that start `gap` apart. With no gap, it repeats one line.
#[inline(always)]
unsafe fn zip<T: Copy, const LINES: usize>(to: *mut T, from: *const T, gap: isize, length: usize) {
    for index in 0..length {
        // SAFETY: these are the elements of the caller's plane.
        unsafe {
            let group = std::array::from_fn(|line| *from.offset(line as isize * gap).add(index));
            to.cast::<[T; LINES]>().add(index).write(group);
        }
    }
}
