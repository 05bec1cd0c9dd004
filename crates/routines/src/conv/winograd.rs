//! Windows of 3 by 3 with a stride of 1, by Winograd's F(2×2, 3×3): 16 products for every 36.
//!
//! Its rounding errors are about those of the direct sums, but it would turn an infinity into NaN.
//! So a result that is not finite is given up, for the direct method to compute.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rushlight_ir::Result;

use super::geometry::{Axis, Geometry, Patch, Patches};
use crate::matmul::add_parts;
use crate::matrix::Matrix;
use crate::real::Real;
use crate::scratch::Scratch;
use crate::simd::{Kernels, POINTS, Rows, Sweep, TILE_ROWS, TileRun};
use crate::tasks::{self, chunks, even_size, part};

/// How many tiles are transformed and multiplied at once.
const TILES: usize = 48;
/// The weights' gradient is found in blocks of at most this many channels each way.
const CHANNELS: usize = 64;

pub struct Winograd<'a, T> {
    kernels: &'a Kernels<T>,
    geometry: &'a Geometry,
    /// Tiles across an image.
    across: usize,
    /// Rows of tiles, in one image or several, that are staged together.
    bands: Patches,
}

impl<'a, T: Real> Winograd<'a, T> {
    /// If the method applies, and there are enough channels and tiles to repay its transforms.
    pub fn new(kernels: &'a Kernels<T>, geometry: &'a Geometry) -> Option<Self> {
        let Geometry { images, groups, in_channels, out_channels, axes: [depth, height, width] } =
            geometry;
        let plain = |axis: &Axis| {
            axis.stride == 1
                && axis.spacing == 1
                && matches!(axis.taps[..], [a, _, c] if c - a == 2)
        };
        let flat = depth.input == 1 && depth.output == 1 && depth.taps == [0];
        let [down, across] = [height, width].map(|axis| axis.results.div_ceil(2));
        let repays = *in_channels.min(out_channels) >= 16
            && in_channels * out_channels <= 256 * 256
            && images * down * across >= TILES
            && 5 * down * across <= 2 * geometry.plane();
        (*groups == 1 && flat && plain(height) && plain(width) && repays).then(|| {
            let rows = (2 * TILES / across).max(2);
            Self {
                kernels,
                geometry,
                across,
                bands: Patches::cut([*images, 1, down, 1], rows, true),
            }
        })
    }

    /// Returns whether the output is finite, and so complete.
    pub fn correlate(
        &self,
        input: Matrix<T>,
        weights: Matrix<T>,
        output: Matrix<T>,
    ) -> Result<bool> {
        let Self { kernels, geometry, bands, .. } = self;
        let (ins, outs) = (geometry.in_channels, geometry.out_channels);
        let [in_width, out_width] = [ins, outs].map(|channels| kernels.padded(channels));
        let mut scratch = Scratch::new(POINTS * point_pitch::<T>(ins * out_width))?;
        let filters = points(scratch.flat(), ins * out_width);
        let panel = |cols: &Range<usize>| filters.col_block(cols.start * ins..cols.end * ins);
        self.spread_filters(weights, &panel)?;

        let finite = AtomicBool::new(true);
        tasks::share(bands.count(), self.band_cost(ins, outs), &|indices| {
            Scratch::with_rows(
                self.room_lens(in_width, out_width),
                |[x_room, y_room, spread, products]| {
                    for band in indices.map(|index| bands.get(index)) {
                        let x = self.input_band(input, &band, 0..ins, x_room);
                        let y = self.output_band(output, &band, 0..outs, y_room);
                        x.load(kernels);
                        for tiles in self.tile_chunks(&band) {
                            let count = tiles.len();
                            let (spread, products) = (
                                points(spread, count * in_width),
                                points(products, count * out_width),
                            );
                            x.for_each_run(self.across, &tiles, spread, |run| {
                                kernels.spread_inputs(run)
                            });
                            for point in 0..POINTS {
                                let left = Rows::Strided(spread.row(point).arrange(
                                    0,
                                    [count, ins],
                                    [in_width, 1],
                                ));
                                let sums = products.row(point).reshape(count, out_width);
                                for cols in chunks(0..out_width, kernels.panel) {
                                    let right = kernels
                                        .in_place(panel(&cols).row(point).reshape(ins, cols.len()));
                                    kernels.multiply(
                                        sums.col_block(cols),
                                        left,
                                        right,
                                        None,
                                        Sweep::Down,
                                    );
                                }
                            }
                            y.for_each_run(self.across, &tiles, products, |run| {
                                if !kernels.collect_results(run) {
                                    finite.store(false, Relaxed);
                                }
                            });
                        }
                        y.store(kernels);
                    }
                    Ok(())
                },
            )
        })?;
        Ok(finite.into_inner())
    }

    /// Transforms the weights into a block of points for each panel of output channels.
    fn spread_filters<'b>(
        &self,
        weights: Matrix<T>,
        panel: &(dyn Fn(&Range<usize>) -> Matrix<'b, T> + Sync),
    ) -> Result<()> {
        let Self { kernels, geometry, .. } = self;
        let (depth, outs) = (9 * geometry.in_channels, geometry.out_channels);
        tasks::share(outs.div_ceil(kernels.panel), depth * kernels.panel * 16, &|panels| {
            let mut scratch = Scratch::new(depth * kernels.panel)?;
            for rows in chunks(
                panels.start * kernels.panel..outs.min(panels.end * kernels.panel),
                kernels.panel,
            ) {
                let taps = scratch.flat().reshape(depth, kernels.padded(rows.len()));
                kernels.copy_padded(
                    taps,
                    weights.reshape(outs, depth).row_block(rows.clone()).transposed(),
                );
                kernels.spread_filters(taps, panel(&(rows.start..rows.start + taps.cols())));
            }
            Ok(())
        })
    }

    /// Returns whether the gradient is finite, and so complete. It is summed in parts, enough to
    /// make `tasks` tasks.
    pub fn weight_grad(
        &self,
        x: Matrix<T>,
        y: Matrix<T>,
        w: Matrix<T>,
        tasks: usize,
    ) -> Result<bool> {
        let Self { kernels, geometry, bands, .. } = self;
        let (ins, outs) = (geometry.in_channels, geometry.out_channels);
        let [in_block, out_block] = [ins, outs].map(|channels| even_size(channels, CHANNELS, 16));
        let blocks: Vec<_> = chunks(0..ins, in_block)
            .flat_map(|ins| chunks(0..outs, out_block).map(move |outs| (ins.clone(), outs)))
            .collect();
        let parts = tasks
            .div_ceil(blocks.len())
            .min(bands.count() * self.most_tiles() / (4 * TILES))
            .clamp(1, bands.count());
        let block_len = POINTS * point_pitch::<T>(in_block * kernels.padded(out_block));
        let mut scratch = Scratch::new(parts * blocks.len() * block_len)?;
        let all_sums = scratch.flat().reshape(parts * blocks.len(), block_len);
        let sums = |part: usize, block: usize| {
            let (ins, outs) = &blocks[block];
            points(
                all_sums.row(part * blocks.len() + block),
                ins.len() * kernels.padded(outs.len()),
            )
        };

        let cost = self.band_cost(in_block, out_block) * bands.count().div_ceil(parts);
        tasks::share(parts * blocks.len(), cost, &|items| {
            items.map(|item| (item / blocks.len(), item % blocks.len())).try_for_each(
                |(index, block)| {
                    self.sum_products(
                        (x, y),
                        part(bands.count(), parts, index, 1),
                        &blocks[block],
                        sums(index, block),
                    )
                },
            )
        })?;

        let finite = AtomicBool::new(true);
        tasks::share(blocks.len(), (parts + 4) * block_len * 4, &|indices| {
            let mut scratch = Scratch::new(9 * in_block * kernels.padded(out_block))?;
            for block in indices {
                let (own_ins, own_outs) = blocks[block].clone();
                let taps =
                    scratch.flat().reshape(9 * own_ins.len(), kernels.padded(own_outs.len()));
                add_parts(kernels, parts, &|part| sums(part, block));
                finite.fetch_and(kernels.collect_filters(taps, sums(0, block)), Relaxed);
                let to =
                    w.reshape(outs, 9 * ins).block(own_outs, 9 * own_ins.start..9 * own_ins.end);
                kernels.copy(to, taps.col_block(0..to.rows()).transposed());
            }
            Ok(())
        })?;
        Ok(finite.into_inner())
    }

    /// The gradient of the transformed weights between some channels, from some of the bands.
    fn sum_products(
        &self,
        (x, y): (Matrix<T>, Matrix<T>),
        bands: Range<usize>,
        (ins, outs): &(Range<usize>, Range<usize>),
        sums: Matrix<T>,
    ) -> Result<()> {
        let kernels = self.kernels;
        let [in_width, out_width] = [ins, outs].map(|channels| kernels.padded(channels.len()));
        Scratch::with_rows(
            self.room_lens(in_width, out_width),
            |[x_room, y_room, inputs, gradients]| {
                let mut started = false;
                for band in bands.map(|index| self.bands.get(index)) {
                    let x = self.input_band(x, &band, ins.clone(), x_room);
                    let y = self.output_band(y, &band, outs.clone(), y_room);
                    x.load(kernels);
                    y.load(kernels);
                    for tiles in self.tile_chunks(&band) {
                        let count = tiles.len();
                        let (inputs, gradients) = (
                            points(inputs, count * in_width),
                            points(gradients, count * out_width),
                        );
                        x.for_each_run(self.across, &tiles, inputs, |run| {
                            kernels.spread_inputs(run)
                        });
                        y.for_each_run(self.across, &tiles, gradients, |run| {
                            kernels.spread_gradients(run)
                        });
                        for point in 0..POINTS {
                            let left = Rows::Strided(inputs.row(point).arrange(
                                0,
                                [ins.len(), count],
                                [1, in_width],
                            ));
                            let right =
                                kernels.in_place(gradients.row(point).reshape(count, out_width));
                            let sums = sums.row(point).reshape(ins.len(), out_width);
                            kernels.multiply(
                                sums,
                                left,
                                right,
                                started.then_some(sums),
                                Sweep::Across,
                            );
                        }
                        started = true;
                    }
                }
                Ok(())
            },
        )
    }

    fn most_tiles(&self) -> usize {
        self.bands.most_pixels() * self.across
    }

    fn band_cost(&self, ins: usize, outs: usize) -> usize {
        self.most_tiles() * POINTS * (ins + 8) * (outs + 8)
    }

    fn tile_chunks(&self, band: &Patch) -> impl Iterator<Item = Range<usize>> {
        let tiles = band.pixels() * self.across;
        chunks(0..tiles, even_size(tiles, TILES, TILE_ROWS))
    }

    /// The room for a band of the input and of the output, and for a chunk of each one's points.
    fn room_lens(&self, in_width: usize, out_width: usize) -> [usize; 4] {
        let (band, width) = (self.bands.get(0), &self.geometry.axes[2]);
        let lines = band.images.len() * (2 * band.rows.len() + 2) + 1;
        let [inputs, outputs] =
            [in_width, out_width].map(|channels| POINTS * point_pitch::<T>(TILES * channels));
        [lines * width.input * in_width, lines * width.output * out_width, inputs, outputs]
    }

    fn input_band<'b>(
        &self,
        all: Matrix<'b, T>,
        patch: &Patch,
        channels: Range<usize>,
        room: Matrix<'b, T>,
    ) -> Band<'b, T, 4> {
        let [_, height, width] = &self.geometry.axes;
        let shape = [self.geometry.in_channels, height.input, width.input];
        Band::new(
            self.kernels,
            (all, shape),
            [height.taps[0], width.taps[0]],
            patch,
            channels,
            room,
        )
    }

    fn output_band<'b>(
        &self,
        all: Matrix<'b, T>,
        patch: &Patch,
        channels: Range<usize>,
        room: Matrix<'b, T>,
    ) -> Band<'b, T, 2> {
        let [_, height, width] = &self.geometry.axes;
        let shape = [self.geometry.out_channels, height.output, width.output];
        Band::new(self.kernels, (all, shape), [0, 0], patch, channels, room)
    }
}

/// An odd number of cache lines, which keeps the points of a tile in different sets of the cache.
fn point_pitch<T>(len: usize) -> usize {
    let line = 64 / size_of::<T>();
    (len.div_ceil(line) | 1) * line
}

/// A row of `len` elements for each point.
fn points<T: Real>(room: Matrix<T>, len: usize) -> Matrix<T> {
    room.arrange(0, [POINTS, len], [point_pitch::<T>(len), 1])
}

/// The lines of some images that rows of tiles of side `N` cover, and a copy with channels last.
struct Band<'a, T, const N: usize> {
    /// From the first image's first channel and line on.
    tensor: Matrix<'a, T>,
    /// From image to image, and from channel to channel.
    steps: [usize; 2],
    channels: usize,
    images: usize,
    tile_rows: usize,
    /// Where the first tile starts, relative to the first line.
    corner: [isize; 2],
    /// The lines of each image that exist, and their length.
    size: [usize; 2],
    /// Pixels by channels: each image's lines, then a spare one that stands for all outside.
    copy: Matrix<'a, T>,
}

impl<'a, T: Real, const N: usize> Band<'a, T, N> {
    fn new(
        kernels: &Kernels<T>,
        (all, [all_channels, height, width]): (Matrix<'a, T>, [usize; 3]),
        origin: [isize; 2],
        patch: &Patch,
        channels: Range<usize>,
        room: Matrix<'a, T>,
    ) -> Self {
        let top = origin[0] + 2 * patch.rows.start as isize;
        let bottom = top + (2 * patch.rows.len() + N - 2) as isize;
        let [first, end] = [top, bottom].map(|line| line.clamp(0, height as isize) as usize);
        let start = ((patch.images.start * all_channels + channels.start) * height + first) * width;
        let pixels = (patch.images.len() * (end - first) + 1) * width;
        Self {
            tensor: all.col_block(start..all.cols()),
            steps: [all_channels * height * width, height * width],
            channels: channels.len(),
            images: patch.images.len(),
            tile_rows: patch.rows.len(),
            corner: [top - first as isize, origin[1]],
            size: [end - first, width],
            copy: room.reshape(pixels, kernels.padded(channels.len())),
        }
    }

    /// Each image's part of the tensor and of the copy, both as pixels by channels.
    fn images(&self) -> impl Iterator<Item = (Matrix<'a, T>, Matrix<'a, T>)> {
        let pixels = self.size[0] * self.size[1];
        (0..self.images).filter(move |_| pixels > 0).map(move |image| {
            let own = self.tensor.arrange(
                image * self.steps[0],
                [pixels, self.channels],
                [1, self.steps[1]],
            );
            (own, self.copy.row_block(image * pixels..(image + 1) * pixels))
        })
    }

    fn load(&self, kernels: &Kernels<T>) {
        self.images().for_each(|(own, copy)| kernels.copy_padded(copy, own));
        self.line(self.images * self.size[0]).fill(T::ZERO);
    }

    fn store(&self, kernels: &Kernels<T>) {
        self.images().for_each(|(own, copy)| kernels.copy(own, copy.col_block(0..self.channels)));
    }

    #[inline]
    fn line(&self, index: usize) -> Matrix<'a, T> {
        self.copy.row_block(index * self.size[1]..(index + 1) * self.size[1])
    }

    /// Visits some of the band's tiles, as runs within a row of `across`, each with its `points`.
    fn for_each_run(
        &self,
        across: usize,
        tiles: &Range<usize>,
        points: Matrix<T>,
        visit: impl Fn(&TileRun<T, N>),
    ) {
        for row in tiles.start / across..tiles.end.div_ceil(across) {
            let own = tiles.start.max(row * across)..tiles.end.min((row + 1) * across);
            let (image, top) =
                (row / self.tile_rows, self.corner[0] + 2 * (row % self.tile_rows) as isize);
            let lines = std::array::from_fn(|at| {
                let line = (top + at as isize) as usize;
                self.line(if line < self.size[0] {
                    image * self.size[0] + line
                } else {
                    self.images * self.size[0]
                })
            });
            let [start, end] =
                [own.start, own.end].map(|tile| (tile - tiles.start) * self.copy.cols());
            let first = self.corner[1] + 2 * (own.start - row * across) as isize;
            visit(&TileRun { lines, first, points: points.col_block(start..end) });
        }
    }
}
