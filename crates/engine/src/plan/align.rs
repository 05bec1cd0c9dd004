//! Finds one grid for two groups, on which they meet the same elements at the same points. This is
//! what lets fusion see through reshapes, transposes and broadcasts.

use std::cmp::Reverse;

use rushlight_ir::Strides;
use smallvec::SmallVec;

use super::group::{Axes, Axis, Group, Touch};

/// Where a joint axis lies in one group's grid: a step along it is `steps` along `axis`.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Part {
    axis: usize,
    steps: usize,
}

/// A grid that refines those of two groups, which are sides 0 and 1.
pub(super) struct Alignment {
    pub axes: Axes,
    /// `None` where a side stands still, because it runs once a row.
    parts: SmallVec<[[Option<Part>; 2]; 4]>,
}

/// What is left of an axis while it is being matched.
#[derive(Clone, Copy)]
struct Remainder {
    part: Part,
    size: usize,
    stride: isize,
}

/// The axes along which `anchor` moves, or stands still; the fastest last.
fn remainders(group: &Group, anchor: &Touch, moving: bool) -> SmallVec<[Remainder; 4]> {
    let all = group.axes.iter().zip(&anchor.strides).enumerate();
    let mut chosen: SmallVec<[Remainder; 4]> = all
        .filter(|(_, (_, stride))| (**stride != 0) == moving)
        .map(|(axis, (&Axis { size, .. }, &stride))| Remainder {
            part: Part { axis, steps: 1 },
            size,
            stride,
        })
        .collect();
    chosen.sort_by_key(|rest| Reverse(rest.stride.unsigned_abs()));
    chosen
}

impl Alignment {
    /// The grid on which the two anchors, one of each group, walk alike.
    pub fn find(groups: [&Group; 2], anchors: [&Touch; 2]) -> Option<Self> {
        let mut joint = Self { axes: Axes::new(), parts: SmallVec::new() };
        joint.pair_off(groups, [0, 1].map(|side| remainders(groups[side], anchors[side], true)))?;
        let still = [0, 1].map(|side| remainders(groups[side], anchors[side], false));
        match still.each_ref().map(|axes| axes.is_empty()) {
            [false, true] => joint.add_rows(groups, 0, &still[0])?,
            [true, false] => joint.add_rows(groups, 1, &still[1])?,
            _ => joint.pair_off(groups, still)?,
        }
        // Keep the order of a side that has every axis, so that later matches see memory order.
        let lead = usize::from(joint.is_per_row(0));
        let mut pairs: SmallVec<[_; 4]> = joint.axes.into_iter().zip(joint.parts).collect();
        pairs.sort_by_key(|(_, parts)| parts[lead].map(|part| (part.axis, Reverse(part.steps))));
        let (axes, parts) = pairs.into_iter().unzip();
        Some(Self { axes, parts })
    }

    /// Splits both sides' axes, fastest first, until they match one to one.
    fn pair_off(
        &mut self,
        groups: [&Group; 2],
        mut sides: [SmallVec<[Remainder; 4]>; 2],
    ) -> Option<()> {
        let both_fold = groups[0].folds() && groups[1].folds();
        while let (Some(&a), Some(&b)) = (sides[0].last(), sides[1].last()) {
            let size = a.size.min(b.size);
            let folded =
                [groups[0].axes[a.part.axis].is_folded, groups[1].axes[b.part.axis].is_folded];
            if a.stride != b.stride
                || !a.size.max(b.size).is_multiple_of(size)
                || (both_fold && folded[0] != folded[1])
            {
                return None;
            }
            self.axes.push(Axis { size, is_folded: folded[0] || folded[1] });
            self.parts.push([Some(a.part), Some(b.part)]);
            for side in &mut sides {
                let rest = side.pop()?;
                if rest.size > size {
                    let part = Part { steps: rest.part.steps * size, ..rest.part };
                    side.push(Remainder {
                        part,
                        size: rest.size / size,
                        stride: rest.stride * size as isize,
                    });
                }
            }
        }
        sides.iter().all(|side| side.is_empty()).then_some(())
    }

    /// Adds axes that only side `wide` has. They must be just the ones that it folds.
    fn add_rows(&mut self, groups: [&Group; 2], wide: usize, extra: &[Remainder]) -> Option<()> {
        let are_folded = extra.iter().all(|rest| groups[wide].axes[rest.part.axis].is_folded);
        if !are_folded || self.axes.iter().any(|axis| axis.is_folded) {
            return None;
        }
        for rest in extra {
            self.axes.push(Axis { size: rest.size, is_folded: true });
            self.parts.push([0, 1].map(|side| (side == wide).then_some(rest.part)));
        }
        Some(())
    }

    /// Whether a side runs once a row of the joint grid.
    pub fn is_per_row(&self, side: usize) -> bool {
        self.parts.iter().any(|parts| parts[side].is_none())
    }

    /// Whether the joint grid is a side's own.
    pub fn keeps(&self, side: usize) -> bool {
        let mut parts = self.parts.iter().enumerate();
        parts.all(|(axis, parts)| parts[side] == Some(Part { axis, steps: 1 }))
    }

    /// One side's strides on the joint grid.
    pub fn carry(&self, side: usize, strides: &[isize]) -> Strides {
        let along = |part: Part| strides[part.axis] * part.steps as isize;
        self.parts.iter().map(|parts| parts[side].map_or(0, along)).collect()
    }
}
