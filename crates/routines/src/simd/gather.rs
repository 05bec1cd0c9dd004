//! Copies lines of an image, which may hang over its edges, with zeros for what is outside.

use std::ops::Range;

use super::Kernels;
use super::vector::{MAX_LANES, Vector};
use crate::matrix::Matrix;
use crate::real::Real;

/// Which lines to copy from each channel. They have one length, and are written end to end.
pub struct Gather<T> {
    length: usize,
    stride: usize,
    /// Where each line starts in a channel, and its window.
    lines: Vec<(isize, usize)>,
    /// The parts of lines that are inside the image. The first is empty.
    windows: Vec<Range<usize>>,
    /// The windows as masks, each [`Self::mask_len`] long.
    masks: Vec<T>,
    /// The lowest and the highest start of a line.
    reach: (isize, isize),
}

impl<T: Real> Gather<T> {
    pub fn new() -> Self {
        Self {
            length: 0,
            stride: 1,
            lines: Vec::new(),
            windows: Vec::new(),
            masks: Vec::new(),
            reach: (0, 0),
        }
    }

    /// Starts again, with lines of `length` elements that are `stride` apart in the image.
    pub fn reset(&mut self, length: usize, stride: usize) {
        (self.length, self.stride, self.reach) = (length, stride, (0, 0));
        self.lines.clear();
        self.windows.clear();
        self.masks.clear();
        self.add_window(0..0);
    }

    /// Returns the number by which lines name this window.
    pub fn add_window(&mut self, inside: Range<usize>) -> usize {
        assert!(inside.start <= inside.end && inside.end <= self.length);
        let start = self.masks.len();
        self.masks.resize(start + self.mask_len(), T::ZERO);
        self.masks[start..][inside.clone()].fill(T::ALL_BITS);
        self.windows.push(inside);
        self.windows.len() - 1
    }

    #[inline]
    pub fn add_line(&mut self, start: isize, window: usize) {
        assert!(window < self.windows.len());
        self.reach = (self.reach.0.min(start), self.reach.1.max(start));
        self.lines.push((start, window));
    }

    #[inline]
    pub fn add_zero_line(&mut self) {
        self.add_line(0, 0);
    }

    /// The number of elements written for each channel.
    pub fn len(&self) -> usize {
        self.lines.len() * self.length
    }

    #[inline]
    fn mask_len(&self) -> usize {
        self.length.next_multiple_of(MAX_LANES)
    }
}

pub type Kernel<T> = unsafe fn(&Gather<T>, Matrix<T>, Matrix<T>, [usize; 2]);

impl<T: Real> Kernels<T> {
    /// Fills row `i` of `to` from the channel at `first + i * pitch` in the single row `images`.
    /// The rows of `to` have a vector to spare, which is cleared.
    pub fn gather(
        &self,
        lines: &Gather<T>,
        to: Matrix<T>,
        images: Matrix<T>,
        first: usize,
        pitch: usize,
    ) {
        assert!(to.step() == 1 && to.cols() >= lines.len() + self.lanes);
        assert!(images.rows() == 1 && images.step() == 1);
        // SAFETY: `to` has room, and both have dense rows.
        unsafe { (self.gather)(lines, to, images, [first, pitch]) }
    }
}

pub unsafe fn gather<V: Vector>(
    plan: &Gather<V::Element>,
    to: Matrix<V::Element>,
    images: Matrix<V::Element>,
    [first, pitch]: [usize; 2],
) {
    V::enable(
        #[inline(always)]
        || {
            let length = plan.length;
            for channel in 0..to.rows() {
                let origin = (first + channel * pitch) as isize;
                let source = images.address(0, 0).wrapping_offset(origin);
                let mut target = to.address(channel, 0);
                let end = origin + plan.reach.1 + (plan.mask_len() * plan.stride) as isize;
                let within = origin + plan.reach.0 >= 0 && end <= images.cols() as isize;
                // SAFETY: loads are checked to be within `images`. A store that runs past its line
                // is overwritten by the next, or falls on the spare vector.
                unsafe {
                    match plan.stride {
                        1 if within => target = masked_lines::<V, 1>(plan, source, target),
                        2 if within => target = masked_lines::<V, 2>(plan, source, target),
                        _ => {
                            for &(start, window) in &plan.lines {
                                for at in (0..length).step_by(V::LANES) {
                                    V::of(0.0).store(target.add(at));
                                }
                                let inside = plan.windows[window].clone();
                                if !inside.is_empty() {
                                    let offset =
                                        origin + start + (inside.start * plan.stride) as isize;
                                    let line = images.arrange(
                                        offset as usize,
                                        [1, inside.len()],
                                        [0, plan.stride],
                                    );
                                    let (target, source) =
                                        (target.add(inside.start), line.address(0, 0));
                                    for at in 0..inside.len() {
                                        *target.add(at) = *source.add(at * plan.stride);
                                    }
                                }
                                target = target.add(length);
                            }
                        }
                    }
                    V::of(0.0).store(target);
                }
            }
        },
    )
}

/// Copies whole vectors and masks off the padding. Returns the end of what it wrote.
#[inline(always)]
unsafe fn masked_lines<V: Vector, const STRIDE: usize>(
    plan: &Gather<V::Element>,
    source: *const V::Element,
    mut target: *mut V::Element,
) -> *mut V::Element {
    let (length, mask_len, masks) = (plan.length, plan.mask_len(), plan.masks.as_ptr());
    for &(start, window) in &plan.lines {
        // SAFETY: the caller promises that the lines can be read and written in whole vectors.
        unsafe {
            let (source, mask, mut at) = (source.offset(start), masks.add(window * mask_len), 0);
            loop {
                let vector = if STRIDE == 1 {
                    V::load(source.add(at))
                } else {
                    V::load_pairs(source.add(2 * at))[0]
                };
                vector.and(V::load(mask.add(at))).store(target.add(at));
                at += V::LANES;
                if at >= length {
                    break;
                }
            }
            target = target.add(length);
        }
    }
    target
}
