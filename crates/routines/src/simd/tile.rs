//! The matrix product of blocks that fit the cache, one tile of registers at a time.
//!
//! Elements of the left operand are broadcast, so it may have any strides. The right operand is
//! loaded in vectors along its rows. Each sum runs in order, whatever the tiling.

use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::null;

use super::vector::{MAX_LANES, Vector, prefetch};
use super::{Kernels, ListedRows, Rows};
use crate::matrix::Matrix;
use crate::real::Real;

/// With 2 vectors to a row this fills 16 registers, and with 4 it nearly fills 32.
pub const TILE_ROWS: usize = 6;
const MAX_VECTORS: usize = 4;

/// A right operand: groups of [`Kernels::panel`] columns, whose rows can be read in whole vectors.
#[derive(Clone, Copy)]
pub struct Panels<'a, T> {
    start: *const T,
    shape: [usize; 2],
    /// From row to row, unless `offsets` lists them.
    pitch: isize,
    offsets: *const usize,
    panel_step: usize,
    memory: PhantomData<&'a T>,
}

impl<T> Panels<'_, T> {
    pub fn without_first_rows(self, rows: usize) -> Self {
        assert!(rows < self.shape[0] && self.offsets.is_null());
        let start = self.start.wrapping_offset(rows as isize * self.pitch);
        Self { start, shape: [self.shape[0] - rows, self.shape[1]], ..self }
    }
}

/// The order in which tiles are visited, which decides what stays in the first-level cache.
#[derive(Clone, Copy, PartialEq)]
pub enum Sweep {
    /// Along the rows: a few rows of the left operand stay.
    Across,
    /// Down the columns: one panel of the right operand stays.
    Down,
}

/// A run of tiles of one shape.
#[derive(Clone, Copy)]
pub struct Run<T> {
    depth: usize,
    left: *const T,
    left_rows: [isize; TILE_ROWS],
    left_step: isize,
    right: *const T,
    right_pitch: isize,
    right_offsets: *const usize,
    out: *mut T,
    out_pitch: isize,
    /// Null if there is none.
    addend: *const T,
    addend_pitch: isize,
    tiles: usize,
    /// From one tile to the next, in `left`, `right`, `out` and `addend`.
    advance: [isize; 4],
}

type Kernel<T> = unsafe fn(&Run<T>);

pub struct Table<T> {
    /// By the number of rows and of vectors, less one.
    tiles: [[Kernel<T>; MAX_VECTORS]; TILE_ROWS],
    /// For one row and for two, which need tiles of several panels to keep eight sums going.
    flat_tiles: [Kernel<T>; 2],
}

pub const fn table<V: Vector>() -> Table<V::Element> {
    const fn widths<V: Vector, const R: usize>() -> [Kernel<V::Element>; MAX_VECTORS] {
        match V::PANEL_VECTORS {
            2 => [run::<V, R, 1>, run::<V, R, 2>, run::<V, R, 2>, run::<V, R, 2>],
            _ => [run::<V, R, 1>, run::<V, R, 2>, run::<V, R, 3>, run::<V, R, 4>],
        }
    }
    Table {
        tiles: [
            widths::<V, 1>(),
            widths::<V, 2>(),
            widths::<V, 3>(),
            widths::<V, 4>(),
            widths::<V, 5>(),
            widths::<V, 6>(),
        ],
        flat_tiles: [run::<V, 1, 8>, run::<V, 2, 4>],
    }
}

impl<T: Real> Kernels<T> {
    /// Uses a matrix where it is. Its rows must be dense, and whole vectors long.
    #[inline]
    pub fn in_place<'a>(&self, right: Matrix<'a, T>) -> Panels<'a, T> {
        assert!(right.has_dense_rows() && self.padded(right.cols()) == right.cols());
        let (start, shape, pitch) = (right.address(0, 0), right.shape(), right.pitch());
        Panels { start, shape, pitch, offsets: null(), panel_step: self.panel, memory: PhantomData }
    }

    #[inline]
    pub fn listed<'a>(&self, rows: ListedRows<'a, T>) -> Panels<'a, T> {
        let (shape, offsets) = ([rows.offsets.len(), rows.cols], rows.offsets.as_ptr());
        Panels {
            start: rows.start,
            shape,
            pitch: 0,
            offsets,
            panel_step: self.panel,
            memory: PhantomData,
        }
    }

    /// The room that [`Self::pack`] needs.
    #[inline]
    pub fn packed_len(&self, rows: usize, cols: usize) -> usize {
        // The spare row keeps panels from lying a power of two apart.
        (rows + 1) * cols.next_multiple_of(self.panel)
    }

    /// Copies a matrix into `room`, so that each panel is contiguous.
    pub fn pack<'a>(&self, right: Matrix<'_, T>, room: Matrix<'a, T>) -> Panels<'a, T> {
        let [rows, cols] = right.shape();
        let pitch = self.panel.min(self.padded(cols));
        let panel_step = (rows + 1) * pitch;
        let whole = if right.step() == 1 { cols / self.panel } else { 0 };
        if whole > 0 {
            self.deal(room.reshape(whole, panel_step), right.col_block(0..whole * self.panel));
        }
        for index in whole..cols.div_ceil(self.panel) {
            let source = right.col_block(index * self.panel..cols.min((index + 1) * self.panel));
            let shape = [rows, self.padded(source.cols())];
            self.copy_padded(room.arrange(index * panel_step, shape, [pitch, 1]), source);
        }
        let (start, pitch) = (room.address(0, 0), pitch as isize);
        Panels {
            start,
            shape: [rows, cols],
            pitch,
            offsets: null(),
            panel_step,
            memory: PhantomData,
        }
    }

    /// `out = left @ right + addend`. The addend may be `out` itself; both have dense rows.
    pub fn multiply(
        &self,
        out: Matrix<T>,
        left: Rows<T>,
        right: Panels<T>,
        addend: Option<Matrix<T>>,
        sweep: Sweep,
    ) {
        let [rows, cols] = out.shape();
        assert!(left.shape() == [rows, right.shape[0]] && cols == right.shape[1]);
        assert!(out.has_dense_rows());
        assert!(
            addend.is_none_or(|addend| addend.shape() == out.shape() && addend.has_dense_rows())
        );
        let product = Product { kernels: self, out, left, right, addend };
        let (whole, panels) =
            (cols >> self.panel.ilog2(), (cols + self.panel - 1) >> self.panel.ilog2());
        let mut done = 0;
        if (sweep == Sweep::Across && whole > 1) || matches!(left, Rows::Listed(_)) {
            let mut row = 0;
            while row < rows {
                let height = tile_height(rows - row);
                let joined = if height <= 2 && right.panel_step == self.panel {
                    (8 * self.lanes / self.panel / height).ilog2()
                } else {
                    0
                };
                let first = if joined > 0 { whole >> joined << joined } else { 0 };
                product.run(row..row + height, 0..1 << joined, first >> joined, Sweep::Across);
                product.run(row..row + height, first..first + 1, whole - first, Sweep::Across);
                product.run(row..row + height, whole..whole + 1, panels - whole, Sweep::Across);
                row += height;
            }
            done = panels;
        }
        for panel in done..panels {
            let mut row = 0;
            while row < rows {
                let height = tile_height(rows - row);
                // The last few rows are left for `tile_height` to share out.
                let tiles = ((rows - row).saturating_sub(5) / TILE_ROWS).max(1);
                product.run(row..row + height, panel..panel + 1, tiles, Sweep::Down);
                row += height * tiles;
            }
        }
    }
}

/// Avoids low tiles, which have too few sums to hide the latency of a multiply-add.
#[inline]
fn tile_height(rows_left: usize) -> usize {
    match rows_left {
        7..=10 => rows_left.div_ceil(2),
        _ => rows_left.min(TILE_ROWS),
    }
}

/// Operands whose shapes were checked to agree.
struct Product<'a, T> {
    kernels: &'a Kernels<T>,
    out: Matrix<'a, T>,
    left: Rows<'a, T>,
    right: Panels<'a, T>,
    addend: Option<Matrix<'a, T>>,
}

impl<T: Real> Product<'_, T> {
    /// Computes a run of equal tiles, the first of which covers these rows and panels.
    #[inline(always)]
    fn run(&self, rows: Range<usize>, panels: Range<usize>, tiles: usize, sweep: Sweep) {
        if tiles == 0 {
            return;
        }
        let Self { kernels, out, left, right, addend } = self;
        let col = panels.start * kernels.panel;
        let cols = (panels.len() * kernels.panel).min(out.cols() - col);
        let (start, left_rows, left_pitch, left_step) = match left {
            Rows::Strided(left) => {
                let offsets = std::array::from_fn(|row| row as isize * left.pitch());
                (left.address(rows.start, 0).cast_const(), offsets, left.pitch(), left.step())
            }
            Rows::Listed(left) => {
                let offset =
                    |row: usize| left.offsets[(rows.start + row).min(rows.end - 1)] as isize;
                (left.start, std::array::from_fn(offset), 0, 1)
            }
        };
        let addend_pitch = addend.map_or(0, |addend| addend.pitch());
        let (across, down) = (cols as isize, rows.len() as isize);
        let run = Run {
            depth: right.shape[0],
            left: start,
            left_rows,
            left_step,
            right: right.start.wrapping_add(panels.start * right.panel_step),
            right_pitch: right.pitch,
            right_offsets: right.offsets,
            out: out.address(rows.start, col),
            out_pitch: out.pitch(),
            addend: addend.map_or(null(), |addend| addend.address(rows.start, col)),
            addend_pitch,
            tiles,
            advance: match sweep {
                Sweep::Across => [0, (panels.len() * right.panel_step) as isize, across, across],
                Sweep::Down => [down * left_pitch, 0, down * out.pitch(), down * addend_pitch],
            },
        };
        let kernel = match panels.len() {
            1 => kernels.tile.tiles[rows.len() - 1][(cols - 1) >> kernels.lanes.ilog2()],
            _ => kernels.tile.flat_tiles[rows.len() - 1],
        };
        // SAFETY: the tiles lie within the operands, and `right` can be read in whole vectors.
        unsafe {
            if kernels.padded(cols) == cols {
                kernel(&run)
            } else {
                run_ragged(kernel, &run, rows.len(), cols)
            }
        }
    }
}

/// Computes tiles that end inside a vector, by way of a buffer.
///
/// # Safety
/// As for [`run`], but only `cols` columns of `out` and `addend` need exist.
unsafe fn run_ragged<T: Real>(kernel: Kernel<T>, run: &Run<T>, rows: usize, cols: usize) {
    const PITCH: usize = MAX_VECTORS * MAX_LANES;
    let mut buffer = std::mem::MaybeUninit::<[T; TILE_ROWS * PITCH]>::uninit();
    let buffer = buffer.as_mut_ptr().cast::<T>();
    let mut single =
        Run { out: buffer, out_pitch: PITCH as isize, addend: null(), tiles: 1, ..*run };
    for tile in 0..run.tiles as isize {
        single.left = run.left.wrapping_offset(tile * run.advance[0]);
        // SAFETY: the buffer holds any tile, and the kernel writes what is read from it.
        unsafe {
            kernel(&single);
            for row in 0..rows {
                let sums = buffer.add(row * PITCH);
                let out = run.out.offset(tile * run.advance[2] + row as isize * run.out_pitch);
                if run.addend.is_null() {
                    out.copy_from_nonoverlapping(sums, cols);
                } else {
                    let addend =
                        run.addend.offset(tile * run.advance[3] + row as isize * run.addend_pitch);
                    (0..cols).for_each(|col| *out.add(col) = *sums.add(col) + *addend.add(col));
                }
            }
        }
    }
}

/// Computes tiles of `R` rows by `C` vectors.
///
/// # Safety
/// Every element that the run describes must be valid.
#[allow(clippy::needless_range_loop)]
unsafe fn run<V: Vector, const R: usize, const C: usize>(run: &Run<V::Element>) {
    V::enable(
        #[inline(always)]
        // SAFETY: the caller's promise.
        || unsafe {
            for tile in 0..run.tiles as isize {
                let mut left = run.left.offset(tile * run.advance[0]);
                let mut right = run.right.offset(tile * run.advance[1]);
                let out = run.out.offset(tile * run.advance[2]);
                for row in 0..R {
                    for vector in (0..C).step_by((64 / size_of::<V>()).max(1)) {
                        prefetch(out.offset(row as isize * run.out_pitch).add(vector * V::LANES));
                    }
                }
                let mut sums = [[V::of(0.0); C]; R];
                if run.right_offsets.is_null() {
                    for _ in 0..run.depth {
                        accumulate(&mut sums, left, &run.left_rows, right);
                        left = left.wrapping_offset(run.left_step);
                        right = right.wrapping_offset(run.right_pitch);
                    }
                } else {
                    for &offset in std::slice::from_raw_parts(run.right_offsets, run.depth) {
                        accumulate(&mut sums, left, &run.left_rows, right.add(offset));
                        left = left.wrapping_offset(run.left_step);
                    }
                }
                if !run.addend.is_null() {
                    for row in 0..R {
                        let addend = run
                            .addend
                            .offset(tile * run.advance[3] + row as isize * run.addend_pitch);
                        for vector in 0..C {
                            sums[row][vector] =
                                sums[row][vector] + V::load(addend.add(vector * V::LANES));
                        }
                    }
                }
                let out_pitch = run.out_pitch;
                for row in 0..R {
                    for vector in 0..C {
                        sums[row][vector]
                            .store(out.offset(row as isize * out_pitch).add(vector * V::LANES));
                    }
                }
            }
        },
    )
}

/// Adds the outer product of one column of `left` and one row of `right`.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
unsafe fn accumulate<V: Vector, const R: usize, const C: usize>(
    sums: &mut [[V; C]; R],
    left: *const V::Element,
    left_rows: &[isize; TILE_ROWS],
    right: *const V::Element,
) {
    // SAFETY: the caller's promise.
    unsafe {
        let mut vectors = [V::of(0.0); C];
        for vector in 0..C {
            vectors[vector] = V::load(right.add(vector * V::LANES));
        }
        for row in 0..R {
            let factor = V::splat(*left.wrapping_offset(left_rows[row]));
            for vector in 0..C {
                sums[row][vector] = factor.mul_add(vectors[vector], sums[row][vector]);
            }
        }
    }
}
