//! Transposes elements of four bytes, a square of vectors at a time.

use super::copy::Plane;

/// The side of a square.
pub const SIDE: usize = 8;

/// Copies a plane whose sides are at least [`SIDE`], and which is contiguous along one of them in
/// `to` and along the other in `from`. The last square of each side overlaps its neighbour.
///
/// # Safety
/// The plane lies in memory on both sides. On x86-64, `WIDE` is set only if the processor has AVX.
#[inline(always)]
pub unsafe fn plane<const WIDE: bool>(to: *mut u32, from: *const u32, plane: &Plane) {
    let (across, along) = if plane.to[0] == 1 { (1, 0) } else { (0, 1) };
    let (to_stride, from_stride) = (plane.to[across], plane.from[along]);
    let starts =
        |count: usize| (0..count.div_ceil(SIDE)).map(move |n| (n * SIDE).min(count - SIDE));
    for first in starts(plane.counts[0]) {
        for second in starts(plane.counts[1]) {
            let place =
                |strides: [isize; 2]| first as isize * strides[0] + second as isize * strides[1];
            // SAFETY: the square is part of the plane.
            unsafe {
                let (to, from) = (to.offset(place(plane.to)), from.offset(place(plane.from)));
                #[cfg(target_arch = "x86_64")]
                if WIDE {
                    avx::square(to, to_stride, from, from_stride);
                    continue;
                }
                square(to, to_stride, from, from_stride);
            }
        }
    }
}

/// # Safety
/// Both squares lie in memory that may be used so, and do not overlap.
#[inline(always)]
unsafe fn square(to: *mut u32, to_stride: isize, from: *const u32, from_stride: isize) {
    // SAFETY: as the caller promises.
    unsafe {
        let line = |index: usize| from.offset(index as isize * from_stride).cast::<[u32; SIDE]>();
        let lines: [_; SIDE] = std::array::from_fn(|index| *line(index));
        for index in 0..SIDE {
            *to.offset(index as isize * to_stride).cast() = lines.map(|line| line[index]);
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx {
    use std::arch::x86_64::*;

    /// # Safety
    /// As for [`super::square`], on a processor with AVX.
    #[inline]
    #[target_feature(enable = "avx")]
    pub unsafe fn square(to: *mut u32, to_stride: isize, from: *const u32, from_stride: isize) {
        let (to, from) = (to.cast::<f32>(), from.cast::<f32>());
        // SAFETY: as the caller promises.
        unsafe {
            for half in [0, 4] {
                // Lines four apart share a vector, whose two parts then transpose alike.
                let at = |line: isize| from.offset(line * from_stride + half);
                let (a, b) = (_mm256_loadu2_m128(at(4), at(0)), _mm256_loadu2_m128(at(5), at(1)));
                let (c, d) = (_mm256_loadu2_m128(at(6), at(2)), _mm256_loadu2_m128(at(7), at(3)));
                let (low_ab, high_ab) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
                let (low_cd, high_cd) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
                let line = |index: isize| to.offset((half + index) * to_stride);
                _mm256_storeu_ps(line(0), _mm256_shuffle_ps::<0x44>(low_ab, low_cd));
                _mm256_storeu_ps(line(1), _mm256_shuffle_ps::<0xEE>(low_ab, low_cd));
                _mm256_storeu_ps(line(2), _mm256_shuffle_ps::<0x44>(high_ab, high_cd));
                _mm256_storeu_ps(line(3), _mm256_shuffle_ps::<0xEE>(high_ab, high_cd));
            }
        }
    }
}
