//! Which bytes of a buffer a view touches, and whether two views can share one.

use smallvec::SmallVec;

use crate::{DType, Layout};

/// Elements of one of a step's buffers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct View {
    /// An index into the bindings of the launch.
    pub buffer: usize,
    pub dtype: DType,
    pub layout: Layout,
}

/// The set of bytes that a layout touches, in a form that does not depend on the order, the
/// splitting or the direction of its dimensions. Equal footprints are equal sets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Footprint {
    start: usize,
    end: usize,
    /// `(stride in bytes, count)`, by rising stride. The first is a run of single bytes.
    steps: SmallVec<[(usize, usize); 3]>,
}

impl Footprint {
    /// The footprint of a layout that is not empty.
    pub fn of(layout: &Layout, dtype: DType) -> Self {
        let width = dtype.size();
        let moving = layout.dims().filter(|&(size, stride)| size > 1 && stride != 0);
        let mut dims: SmallVec<[_; 5]> =
            moving.map(|(size, stride)| (stride.unsigned_abs() * width, size)).collect();
        dims.sort_unstable();
        let mut steps = SmallVec::from_slice(&[(1, width)]);
        for (stride, size) in dims {
            match steps.last_mut() {
                Some((inner, count)) if *inner * *count == stride => *count *= size,
                _ => steps.push((stride, size)),
            }
        }
        let (low, high) = layout.span();
        Self { start: low as usize * width, end: (high as usize + 1) * width, steps }
    }

    /// Every byte of a buffer.
    pub fn whole(bytes: usize) -> Self {
        Self { start: 0, end: bytes, steps: SmallVec::from_slice(&[(1, bytes)]) }
    }

    /// True only if every byte of `other` is also in `self`.
    pub fn covers(&self, other: &Self) -> bool {
        let is_range = self.steps.len() == 1;
        (is_range && self.start <= other.start && other.end <= self.end) || self == other
    }

    /// False only if the two share no byte.
    pub fn may_overlap(&self, other: &Self) -> bool {
        if self.end <= other.start || other.end <= self.start {
            return false;
        }
        // Column blocks and interleaved parts lie in separate bands of a common period.
        let mut periods = self.steps[1..].iter().chain(&other.steps[1..]);
        !periods.any(|&(period, _)| {
            let gap = (other.start % period + period - self.start % period) % period;
            self.band(period) <= gap && gap + other.band(period) <= period
        })
    }

    /// How many bytes the footprint spans once multiples of `period` are ignored.
    fn band(&self, period: usize) -> usize {
        let within = self.steps.iter().filter(|(stride, _)| !stride.is_multiple_of(period));
        1 + within.map(|(stride, count)| stride * (count - 1)).sum::<usize>()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn small_layouts() -> Vec<(Footprint, HashSet<usize>)> {
        let mut layouts = Vec::new();
        for code in 0..3 * 3 * 5 * 4 * 4 {
            let shape = [1 + code % 3, 1 + code / 3 % 3];
            let strides = [[-4, 0, 3, 4, 6][code / 9 % 5], [-1, 1, 2, 3][code / 45 % 4]];
            let layout = Layout::new(&shape, &strides, 12 + code / 180);
            let mut places = HashSet::new();
            layout.for_each_place(|place| places.extend([place]));
            layouts.push((Footprint::of(&layout, DType::F32), places));
        }
        layouts
    }

    #[test]
    fn claims_agree_with_listing_every_place() {
        let layouts = small_layouts();
        for (a, a_places) in &layouts {
            for (b, b_places) in &layouts {
                assert!(a.may_overlap(b) || a_places.is_disjoint(b_places), "{a:?} {b:?}");
                assert!(!a.covers(b) || a_places.is_superset(b_places), "{a:?} {b:?}");
            }
        }
    }

    #[test]
    fn column_blocks_and_interleaved_parts_are_disjoint() {
        let of = |shape: &[usize], strides: &[isize], offset| {
            Footprint::of(&Layout::new(shape, strides, offset), DType::F32)
        };
        assert!(!of(&[8, 4], &[12, 1], 0).may_overlap(&of(&[8, 4], &[12, 1], 4)));
        assert!(!of(&[50], &[2], 1).may_overlap(&of(&[50], &[2], 0)));
    }
}
