//! The shapes of a correlation, and how its output is cut into patches.

use std::ops::Range;

use rushlight_ir::Window;

use crate::matrix::Matrix;
use crate::tasks::even_size;

/// Along one dimension, result `i` reads the input at `i * stride + tap` for each tap.
#[derive(Clone)]
pub struct Axis {
    pub input: usize,
    pub results: usize,
    pub stride: usize,
    /// In rising order.
    pub taps: Vec<isize>,
    /// Result `i` is element `first + i * spacing` of an output of size `output`.
    pub first: usize,
    pub spacing: usize,
    pub output: usize,
}

impl Axis {
    pub fn forward(window: &Window, axis: usize, input: usize, output: usize) -> Self {
        let tap = |tap| (tap * window.dilation[axis]) as isize - window.padding[axis] as isize;
        let taps = (0..window.size[axis]).map(tap).collect();
        Self {
            input,
            results: output,
            stride: window.stride[axis],
            taps,
            first: 0,
            spacing: 1,
            output,
        }
    }

    /// The axes that carry a gradient back to each phase of the input, and the taps that they use.
    pub fn phases(&self) -> Vec<(Self, Vec<usize>)> {
        let stride = self.stride as isize;
        let phase = |first: usize| {
            let distance = |tap: usize| first as isize - self.taps[tap];
            let used: Vec<_> =
                (0..self.taps.len()).rev().filter(|&tap| distance(tap) % stride == 0).collect();
            let axis = Self {
                input: self.output,
                results: (self.input - first).div_ceil(self.stride),
                stride: 1,
                taps: used.iter().map(|&tap| distance(tap) / stride).collect(),
                first,
                spacing: self.stride,
                output: self.input,
            };
            (axis, used)
        };
        (0..self.stride.min(self.input)).map(phase).collect()
    }
}

/// The channel counts are those of one group.
pub struct Geometry {
    pub images: usize,
    pub groups: usize,
    pub in_channels: usize,
    pub out_channels: usize,
    pub axes: [Axis; 3],
}

impl Geometry {
    pub fn taps(&self) -> usize {
        self.axes.iter().map(|axis| axis.taps.len()).product()
    }

    pub fn input_volume(&self) -> usize {
        self.axes.iter().map(|axis| axis.input).product()
    }

    pub fn output_volume(&self) -> usize {
        self.axes.iter().map(|axis| axis.output).product()
    }

    /// The results in one layer of one image.
    pub fn plane(&self) -> usize {
        self.axes[1].results * self.axes[2].results
    }

    /// A patch of one group's output, as channels by pixels, if its pixels follow each other.
    pub fn dense_output<'a, T: Copy>(
        &self,
        output: Matrix<'a, T>,
        group: usize,
        patch: &Patch,
    ) -> Option<Matrix<'a, T>> {
        let dense =
            patch.images.len() == 1 && self.axes[1].spacing == 1 && self.axes[2].spacing == 1;
        dense.then(|| {
            let first = self.output_offset(patch.images.start, group, patch.rows.start, patch);
            output.arrange(first, [self.out_channels, patch.pixels()], [self.output_volume(), 1])
        })
    }

    /// Visits each line of a patch of one group's output, with its place among the patch's pixels.
    pub fn for_each_line<'a, T: Copy>(
        &self,
        output: Matrix<'a, T>,
        group: usize,
        patch: &Patch,
        mut visit: impl FnMut(Matrix<'a, T>, Range<usize>),
    ) {
        let (shape, strides) =
            ([self.out_channels, patch.cols.len()], [self.output_volume(), self.axes[2].spacing]);
        for (image_at, image) in patch.images.clone().enumerate() {
            for (row_at, row) in patch.rows.clone().enumerate() {
                let pixel = (row_at * patch.images.len() + image_at) * shape[1];
                let first = self.output_offset(image, group, row, patch);
                visit(output.arrange(first, shape, strides), pixel..pixel + shape[1]);
            }
        }
    }

    fn output_offset(&self, image: usize, group: usize, row: usize, patch: &Patch) -> usize {
        let channel = (image * self.groups + group) * self.out_channels;
        let places = self.axes.iter().zip([patch.layer, row, patch.cols.start]);
        places.fold(channel, |offset, (axis, at)| {
            offset * axis.output + axis.first + at * axis.spacing
        })
    }
}

/// Results that are computed together. Its pixels are ordered by row, then image, then column, so
/// that a step down is the same shift in all the images.
#[derive(Clone, Default, PartialEq)]
pub struct Patch {
    pub images: Range<usize>,
    pub layer: usize,
    pub rows: Range<usize>,
    pub cols: Range<usize>,
}

impl Patch {
    pub fn pixels(&self) -> usize {
        self.images.len() * self.rows.len() * self.cols.len()
    }
}

/// The patches that cover the output: several small images, a band of rows, or a part of one row.
pub struct Patches {
    /// In images, layers, rows and columns.
    whole: [usize; 4],
    size: [usize; 4],
    counts: [usize; 4],
}

impl Patches {
    /// Patches of about `pixels` at most, which span images only if `join_images`.
    pub fn new(geometry: &Geometry, pixels: usize, join_images: bool) -> Self {
        let [layers, rows, cols] = geometry.axes.each_ref().map(|axis| axis.results);
        // A very large window must not make the staged copies of a patch large too.
        let pixels = pixels.min((1 << 16) / geometry.taps()).max(16);
        Self::cut([geometry.images, layers, rows, cols], pixels, join_images)
    }

    /// Cuts up any numbers of images, layers, rows and columns.
    pub fn cut(
        whole @ [all_images, _, rows, cols]: [usize; 4],
        pixels: usize,
        join_images: bool,
    ) -> Self {
        let images = if join_images { (pixels / (rows * cols)).max(1) } else { 1 };
        let size = [
            even_size(all_images, images, 1),
            1,
            even_size(rows, (pixels / cols).max(1), 1),
            even_size(cols, pixels, 16),
        ];
        Self { whole, size, counts: [0, 1, 2, 3].map(|dim| whole[dim].div_ceil(size[dim])) }
    }

    pub fn count(&self) -> usize {
        self.counts.iter().product()
    }

    pub fn most_pixels(&self) -> usize {
        self.size.iter().product()
    }

    pub fn get(&self, mut index: usize) -> Patch {
        let [cols, rows, layers, images] = [3, 2, 1, 0].map(|dim| {
            let start = index % self.counts[dim] * self.size[dim];
            index /= self.counts[dim];
            start..self.whole[dim].min(start + self.size[dim])
        });
        Patch { images, layer: layers.start, rows, cols }
    }
}
