//! Stages the input of a patch, so that what each tap reads is one dense row of pixels.
//!
//! Taps that differ only by whole rows share a copy, at different offsets. So a window of 3 by 3
//! needs three shifted copies of the patch, where `im2col` would make nine.

use std::ops::Range;

use rushlight_ir::Result;

use super::geometry::{Axis, Geometry, Patch};
use crate::matrix::Matrix;
use crate::real::Real;
use crate::scratch::Scratch;
use crate::simd::{Gather, Kernels, ListedRows, RowList};

pub struct Stage<'a, T> {
    kernels: &'a Kernels<T>,
    geometry: &'a Geometry,
    input: Matrix<'a, T>,
    most_channels: usize,
    /// The patch that the fields below describe, moved to the first image.
    planned: Patch,
    lines: Gather<T>,
    /// Where the row of each channel and tap starts in `room`.
    rows: RowList,
    room: Option<Scratch<T>>,
}

impl<'a, T: Real> Stage<'a, T> {
    pub fn new(
        kernels: &'a Kernels<T>,
        geometry: &'a Geometry,
        input: Matrix<'a, T>,
        most_channels: usize,
    ) -> Self {
        let (planned, lines, rows) = (Patch::default(), Gather::new(), RowList::default());
        Self { kernels, geometry, input, most_channels, planned, lines, rows, room: None }
    }

    /// A row of the patch's pixels for each of these channels of a group, and each tap; and
    /// how many bytes they take up.
    pub fn load(
        &mut self,
        patch: &Patch,
        group: usize,
        channels: Range<usize>,
    ) -> Result<(ListedRows<'_, T>, usize)> {
        let shape = Patch { images: 0..patch.images.len(), ..patch.clone() };
        if shape != self.planned {
            self.plan(&shape);
            self.planned = shape;
            self.room = None;
        }
        let room = match &mut self.room {
            Some(room) => room,
            empty => empty.insert(Scratch::new(self.most_channels * self.rows.pitch())?),
        };
        let (geometry, room) = (self.geometry, room.flat());
        let channel =
            (patch.images.start * geometry.groups + group) * geometry.in_channels + channels.start;
        let (to, volume) =
            (room.reshape(channels.len(), self.rows.pitch()), geometry.input_volume());
        self.kernels.gather(&self.lines, to, self.input, channel * volume, volume);
        Ok((
            self.rows.rows(room, channels.len(), patch.pixels()),
            to.rows() * to.cols() * size_of::<T>(),
        ))
    }

    fn plan(&mut self, patch: &Patch) {
        let [depth, height, width] = &self.geometry.axes;
        let image_step =
            self.geometry.groups * self.geometry.in_channels * self.geometry.input_volume();
        let down = Strips::new(height, &patch.rows, true);
        // A patch of a single line can also share its copy among taps that differ by columns.
        let across = Strips::new(width, &patch.cols, patch.pixels() == patch.cols.len());
        let length = across.strips.iter().map(|strip| strip.len).max().unwrap_or(0);
        let strip_rows: usize = down.strips.iter().map(|strip| strip.len).sum();
        let row_len = patch.images.len() * length;

        self.lines.reset(length, width.stride);
        let mut offsets = Vec::with_capacity(self.geometry.taps());
        let windows: Vec<_> =
            across.strips.iter().map(|strip| self.lines.add_window(strip.inside(width))).collect();
        for tap in &depth.taps {
            let layer = (patch.layer * depth.stride) as isize + tap;
            for &(row_strip, row_shift) in &down.places {
                let row = down.strips[..row_strip].iter().map(|strip| strip.len).sum::<usize>()
                    + row_shift;
                let place =
                    |&(strip, shift): &(usize, usize)| (strip * strip_rows + row) * row_len + shift;
                offsets.extend(across.places.iter().map(|tap| self.lines.len() + place(tap)));
            }
            for (cols, &window) in across.strips.iter().zip(&windows) {
                for row in down.strips.iter().flat_map(|strip| strip.coordinates(height)) {
                    let inside = (0..depth.input as isize).contains(&layer)
                        && (0..height.input as isize).contains(&row);
                    let start =
                        (layer * height.input as isize + row) * width.input as isize + cols.start;
                    for image in 0..patch.images.len() {
                        match inside {
                            true => {
                                self.lines.add_line(start + (image * image_step) as isize, window)
                            }
                            false => self.lines.add_zero_line(),
                        }
                    }
                }
            }
        }
        // An odd number of cache lines spreads the channels over all the sets of the cache.
        let line = 64 / size_of::<T>();
        let pitch = ((self.lines.len() + RowList::SLACK).div_ceil(line) | 1) * line;
        self.rows = RowList::new(offsets, self.most_channels, pitch);
    }
}

/// `len` coordinates of the input, one stride apart.
struct Strip {
    start: isize,
    len: usize,
}

impl Strip {
    fn coordinates(&self, axis: &Axis) -> impl Iterator<Item = isize> {
        (0..self.len).map(|at| self.start + (at * axis.stride) as isize)
    }

    /// The part of the strip that is not padding.
    fn inside(&self, axis: &Axis) -> Range<usize> {
        let reach = |bound: isize| {
            ((bound - self.start).max(0) as usize).div_ceil(axis.stride).min(self.len)
        };
        reach(0)..reach(axis.input as isize)
    }
}

/// What some results read along one axis.
struct Strips {
    strips: Vec<Strip>,
    /// For each tap, its strip and how far into it the tap starts.
    places: Vec<(usize, usize)>,
}

impl Strips {
    fn new(axis: &Axis, results: &Range<usize>, share: bool) -> Self {
        let (mut strips, mut places) = (Vec::<Strip>::new(), Vec::new());
        for tap in &axis.taps {
            let start = (results.start * axis.stride) as isize + tap;
            let shift_in = |(index, strip): (usize, &Strip)| {
                let distance = (start - strip.start) as usize;
                let shift = distance / axis.stride;
                (distance.is_multiple_of(axis.stride) && shift <= strip.len)
                    .then_some((index, shift))
            };
            let shared =
                if share { strips.iter().enumerate().rev().find_map(shift_in) } else { None };
            let (index, shift) = shared.unwrap_or_else(|| {
                strips.push(Strip { start, len: 0 });
                (strips.len() - 1, 0)
            });
            strips[index].len = shift + results.len();
            places.push((index, shift));
        }
        Self { strips, places }
    }
}
