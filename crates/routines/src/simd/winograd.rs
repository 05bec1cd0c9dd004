//! The transforms of Winograd's F(2×2, 3×3), with a channel in each lane.
//!
//! In one dimension, the two results of a filter `g` on inputs `d` are `m0 + m1 + m2` and
//! `m1 - m2 + m3`, where `m` is the elementwise product of `[d0 - d2, d1 + d2, d2 - d1, d3 - d1]`
//! and `[g0, (g0 + g1 + g2) / 2, (g0 - g1 + g2) / 2, g2]`. Two dimensions nest this, in 16 points.

use super::Kernels;
use super::vector::Vector;
use crate::matrix::Matrix;
use crate::real::Real;

/// The points of a transformed tile.
pub const POINTS: usize = 16;

/// Neighbouring tiles, and the `N` lines of an image that they cover.
#[derive(Clone, Copy)]
pub struct TileRun<'a, T, const N: usize> {
    /// Each is pixels by channels, and they have the same strides.
    pub lines: [Matrix<'a, T>; N],
    /// The first tile's first pixel. Pixels beyond either end of the lines are zero.
    pub first: isize,
    /// A row for each point, which holds each tile's channels in turn.
    pub points: Matrix<'a, T>,
}

pub struct Table<T> {
    spread_inputs: unsafe fn(&TileRun<T, 4>),
    spread_gradients: unsafe fn(&TileRun<T, 2>),
    collect_results: unsafe fn(&TileRun<T, 2>) -> T,
    spread_filters: unsafe fn(Matrix<T>, Matrix<T>),
    collect_filters: unsafe fn(Matrix<T>, Matrix<T>) -> T,
}

pub const fn table<V: Vector>() -> Table<V::Element> {
    Table {
        spread_inputs: spread_inputs::<V>,
        spread_gradients: spread_gradients::<V>,
        collect_results: collect_results::<V>,
        spread_filters: spread_filters::<V>,
        collect_filters: collect_filters::<V>,
    }
}

impl<T: Real> Kernels<T> {
    /// Transforms tiles of 4 by 4 inputs, which overlap by half.
    #[inline]
    pub fn spread_inputs(&self, run: &TileRun<T, 4>) {
        self.check_run(run);
        // SAFETY: the shapes agree, in whole vectors.
        unsafe { (self.winograd.spread_inputs)(run) }
    }

    /// The transpose of [`Self::collect_results`].
    #[inline]
    pub fn spread_gradients(&self, run: &TileRun<T, 2>) {
        self.check_run(run);
        // SAFETY: the shapes agree, in whole vectors.
        unsafe { (self.winograd.spread_gradients)(run) }
    }

    /// Turns products into tiles of 2 by 2 results, and says whether those are all finite.
    #[inline]
    pub fn collect_results(&self, run: &TileRun<T, 2>) -> bool {
        self.check_run(run);
        // SAFETY: the shapes agree, in whole vectors.
        unsafe { (self.winograd.collect_results)(run) == T::ZERO }
    }

    /// Transforms filters. Each has 9 rows of `taps`, and as many columns of `points` as they have.
    pub fn spread_filters(&self, taps: Matrix<T>, points: Matrix<T>) {
        self.check_filters(taps, points);
        // SAFETY: the shapes agree, in whole vectors.
        unsafe { (self.winograd.spread_filters)(taps, points) }
    }

    /// The transpose of [`Self::spread_filters`]. Says whether the taps are all finite.
    pub fn collect_filters(&self, taps: Matrix<T>, points: Matrix<T>) -> bool {
        self.check_filters(taps, points);
        // SAFETY: the shapes agree, in whole vectors.
        unsafe { (self.winograd.collect_filters)(taps, points) == T::ZERO }
    }

    #[inline]
    fn check_run<const N: usize>(&self, TileRun { lines, points, .. }: &TileRun<T, N>) {
        let shape @ [_, channels] = lines[0].shape();
        assert!(lines.iter().all(|line| line.shape() == shape
            && line.pitch() == channels as isize
            && line.step() == 1));
        assert!(self.padded(channels) == channels && points.rows() == POINTS && points.step() == 1);
    }

    fn check_filters(&self, taps: Matrix<T>, points: Matrix<T>) {
        assert!(points.shape() == [POINTS, taps.rows() / 9 * taps.cols()]);
        assert!(self.padded(taps.cols()) == taps.cols() && taps.step() == 1 && points.step() == 1);
    }
}

#[inline(always)]
fn spread_input<V: Vector>([a, b, c, d]: [V; 4]) -> [V; 4] {
    [a - c, b + c, c - b, d - b]
}

#[inline(always)]
fn spread_gradient<V: Vector>([a, b]: [V; 2]) -> [V; 4] {
    [a, a + b, a - b, b]
}

#[inline(always)]
fn collect_result<V: Vector>([a, b, c, d]: [V; 4]) -> [V; 2] {
    [a + b + c, b - c + d]
}

#[inline(always)]
fn spread_filter<V: Vector>([a, b, c]: [V; 3]) -> [V; 4] {
    [a, (a + c + b) * V::of(0.5), (a + c - b) * V::of(0.5), c]
}

#[inline(always)]
fn collect_filter<V: Vector>([a, b, c, d]: [V; 4]) -> [V; 3] {
    let mean = (b + c) * V::of(0.5);
    [a + mean, (b - c) * V::of(0.5), mean + d]
}

/// `N` vectors that are `step` apart.
#[inline(always)]
unsafe fn load<V: Vector, const N: usize>(from: *const V::Element, step: isize) -> [V; N] {
    let mut vectors = [V::of(0.0); N];
    for (at, vector) in (0..).zip(&mut vectors) {
        // SAFETY: the caller's promise.
        *vector = unsafe { V::load(from.offset(at * step)) };
    }
    vectors
}

#[inline(always)]
unsafe fn store<V: Vector, const N: usize>(vectors: [V; N], to: *mut V::Element, step: isize) {
    for (at, vector) in (0..).zip(vectors) {
        // SAFETY: the caller's promise.
        unsafe { vector.store(to.offset(at * step)) };
    }
}

impl<T: Real, const N: usize> TileRun<'_, T, N> {
    /// Where a vector of channels of a pixel is in each line, if the pixel exists.
    #[inline(always)]
    fn place(&self, pixel: isize, channel: usize) -> Option<usize> {
        let [pixels, channels] = self.lines[0].shape();
        ((pixel as usize) < pixels).then(|| pixel as usize * channels + channel)
    }

    /// # Safety
    /// The run must have been checked, and the vector of channels must exist.
    #[inline(always)]
    unsafe fn column<V: Vector<Element = T>>(&self, pixel: isize, channel: usize) -> [V; N] {
        let mut column = [V::of(0.0); N];
        if let Some(place) = self.place(pixel, channel) {
            for (vector, line) in column.iter_mut().zip(&self.lines) {
                // SAFETY: the pixel and the channels are in the line.
                *vector = unsafe { V::load(line.address(0, 0).add(place)) };
            }
        }
        column
    }
}

unsafe fn spread_inputs<V: Vector>(run: &TileRun<V::Element, 4>) {
    V::enable(
        #[inline(always)]
        // SAFETY: the run was checked, and only whole tiles of `points` are used.
        || unsafe {
            let run = *run;
            let (channels, pitch) = (run.lines[0].cols(), run.points.pitch());
            let tiles = run.points.cols() / channels;
            for channel in (0..channels).step_by(V::LANES) {
                let mut a = spread_input::<V>(run.column(run.first, channel));
                let mut b = spread_input::<V>(run.column(run.first + 1, channel));
                for tile in 0..tiles {
                    let pixel = run.first + 2 * tile as isize;
                    let c = spread_input::<V>(run.column(pixel + 2, channel));
                    let d = spread_input::<V>(run.column(pixel + 3, channel));
                    let to = run.points.address(0, 0).add(tile * channels + channel);
                    for row in 0..4 {
                        store(
                            spread_input([a[row], b[row], c[row], d[row]]),
                            to.offset(4 * row as isize * pitch),
                            pitch,
                        );
                    }
                    (a, b) = (c, d);
                }
            }
        },
    )
}

unsafe fn spread_gradients<V: Vector>(run: &TileRun<V::Element, 2>) {
    V::enable(
        #[inline(always)]
        // SAFETY: the run was checked, and only whole tiles of `points` are used.
        || unsafe {
            let run = *run;
            let (channels, pitch) = (run.lines[0].cols(), run.points.pitch());
            for tile in 0..run.points.cols() / channels {
                let pixel = run.first + 2 * tile as isize;
                for channel in (0..channels).step_by(V::LANES) {
                    let a = spread_gradient::<V>(run.column(pixel, channel));
                    let b = spread_gradient::<V>(run.column(pixel + 1, channel));
                    let to = run.points.address(0, 0).add(tile * channels + channel);
                    for row in 0..4 {
                        store(
                            spread_gradient([a[row], b[row]]),
                            to.offset(4 * row as isize * pitch),
                            pitch,
                        );
                    }
                }
            }
        },
    )
}

/// Returns zero times the results: NaN unless they are finite.
#[allow(clippy::needless_range_loop)]
unsafe fn collect_results<V: Vector>(run: &TileRun<V::Element, 2>) -> V::Element {
    V::enable(
        #[inline(always)]
        // SAFETY: the run was checked, and only whole tiles of `points` are used.
        || unsafe {
            let (run, mut probe) = (*run, V::of(0.0));
            let (channels, pitch) = (run.lines[0].cols(), run.points.pitch());
            for tile in 0..run.points.cols() / channels {
                for channel in (0..channels).step_by(V::LANES) {
                    let from = run.points.address(0, 0).add(tile * channels + channel);
                    let mut rows = [[V::of(0.0); 2]; 4];
                    for (at, row) in (0..).zip(&mut rows) {
                        *row = collect_result(load(from.offset(4 * at * pitch), pitch));
                    }
                    for col in 0..2 {
                        if let Some(place) =
                            run.place(run.first + (2 * tile + col) as isize, channel)
                        {
                            let [top, bottom] = collect_result([
                                rows[0][col],
                                rows[1][col],
                                rows[2][col],
                                rows[3][col],
                            ]);
                            top.store(run.lines[0].address(0, 0).add(place));
                            bottom.store(run.lines[1].address(0, 0).add(place));
                            probe = (top + bottom).mul_add(V::of(0.0), probe);
                        }
                    }
                }
            }
            probe.sum()
        },
    )
}

#[allow(clippy::needless_range_loop)]
unsafe fn spread_filters<V: Vector>(taps: Matrix<V::Element>, points: Matrix<V::Element>) {
    V::enable(
        #[inline(always)]
        // SAFETY: the shapes were checked.
        move || unsafe {
            for filter in 0..taps.rows() / 9 {
                for col in (0..taps.cols()).step_by(V::LANES) {
                    let mut rows = [[V::of(0.0); 4]; 3];
                    for (at, row) in rows.iter_mut().enumerate() {
                        *row = spread_filter(load(
                            taps.address(9 * filter + 3 * at, col),
                            taps.pitch(),
                        ));
                    }
                    for at in 0..4 {
                        let column = spread_filter([rows[0][at], rows[1][at], rows[2][at]]);
                        store(
                            column,
                            points.address(at, filter * taps.cols() + col),
                            4 * points.pitch(),
                        );
                    }
                }
            }
        },
    )
}

/// Returns zero times the taps: NaN unless they are finite.
#[allow(clippy::needless_range_loop)]
unsafe fn collect_filters<V: Vector>(
    taps: Matrix<V::Element>,
    points: Matrix<V::Element>,
) -> V::Element {
    V::enable(
        #[inline(always)]
        // SAFETY: the shapes were checked.
        move || unsafe {
            let mut probe = V::of(0.0);
            for filter in 0..taps.rows() / 9 {
                for col in (0..taps.cols()).step_by(V::LANES) {
                    let mut rows = [[V::of(0.0); 3]; 4];
                    for (at, row) in rows.iter_mut().enumerate() {
                        *row = collect_filter(load(
                            points.address(4 * at, filter * taps.cols() + col),
                            points.pitch(),
                        ));
                    }
                    for at in 0..3 {
                        let column =
                            collect_filter([rows[0][at], rows[1][at], rows[2][at], rows[3][at]]);
                        store(column, taps.address(9 * filter + at, col), 3 * taps.pitch());
                        probe = (column[0] + column[1] + column[2]).mul_add(V::of(0.0), probe);
                    }
                }
            }
            probe.sum()
        },
    )
}
