//! The matrix product of blocks that fit the cache, one tile of registers at a time.
//!
//! Elements of the left operand are broadcast, so it may have any strides. The right operand is
//! loaded in vectors along its rows. Each sum runs in order, whatever the tiling.

use std::marker::PhantomData;

use std::ptr::null;

use super::vector::{MAX_LANES, Vector, prefetch};
use super::{Kernels, ListedRows, Rows};
use crate::matrix::Matrix;
use crate::real::Real;

/// With 2 vectors to a row, 6 rows fill 16 registers, and with 4 they nearly fill 32. WebAssembly's
/// compilers keep some for themselves and load early, so there more than 4 rows would spill.
pub const TILE_ROWS: usize = if cfg!(target_arch = "wasm32") { 4 } else { 6 };
/// How many rows ahead the right operand is fetched.
pub const STREAMED_ROWS: usize = 8;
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

/// The operands of a product. What it lacks is null.
#[derive(Clone, Copy)]
struct Product<T> {
    shape: [usize; 2],
    depth: usize,
    left: *const T,
    left_pitch: isize,
    left_step: isize,
    left_offsets: *const usize,
    right: *const T,
    right_pitch: isize,
    right_offsets: *const usize,
    panel_step: usize,
    out: *mut T,
    out_pitch: isize,
    addend: *const T,
    addend_pitch: isize,
}

/// Neighbouring tiles of one shape, from this row and panel on.
#[derive(Clone, Copy)]
struct Run {
    row: usize,
    panel: usize,
    tiles: usize,
    sweep: Sweep,
}

type Kernel<T> = unsafe fn(&Product<T>, &Run);

pub(super) struct Table<T> {
    /// By the number of rows and of vectors, less one.
    tiles: [[Kernel<T>; MAX_VECTORS]; TILE_ROWS],
    /// For one row and for two, which need tiles of several panels to keep eight sums going.
    flat_tiles: [Kernel<T>; 2],
}

pub(super) const fn table<V: Vector>() -> Table<V::Element> {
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
            #[cfg(not(target_arch = "wasm32"))]
            widths::<V, 5>(),
            #[cfg(not(target_arch = "wasm32"))]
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
    #[inline(always)]
    pub fn multiply(
        &self,
        out: Matrix<T>,
        left: Rows<T>,
        right: Panels<T>,
        addend: Option<Matrix<T>>,
        sweep: Sweep,
    ) {
        let [rows, cols] = out.shape();
        assert!(
            left.shape() == [rows, right.shape[0]]
                && cols == right.shape[1]
                && out.has_dense_rows()
        );
        assert!(
            addend.is_none_or(|addend| addend.shape() == out.shape() && addend.has_dense_rows())
        );
        let (left, left_pitch, left_step, left_offsets) = match left {
            Rows::Strided(left) => {
                (left.address(0, 0).cast_const(), left.pitch(), left.step(), null())
            }
            Rows::Listed(left) => (left.start, 0, 1, left.offsets.as_ptr()),
        };
        let product = Product {
            shape: [rows, cols],
            depth: right.shape[0],
            left,
            left_pitch,
            left_step,
            left_offsets,
            right: right.start,
            right_pitch: right.pitch,
            right_offsets: right.offsets,
            panel_step: right.panel_step,
            out: out.address(0, 0),
            out_pitch: out.pitch(),
            addend: addend.map_or(null(), |addend| addend.address(0, 0)),
            addend_pitch: addend.map_or(0, |addend| addend.pitch()),
        };
        // SAFETY: the shapes agree, and `right` can be read in whole vectors.
        unsafe { self.cover(&product, sweep) }
    }

    /// Covers the product with runs of tiles.
    ///
    /// # Safety
    /// Every element that the product describes must be valid.
    unsafe fn cover(&self, product: &Product<T>, sweep: Sweep) {
        let [rows, cols] = product.shape;
        let (whole, rest) = (cols >> self.panel.ilog2(), cols & (self.panel - 1));
        let run = |height: usize, width: usize, run: Run| {
            let kernel = self.tile.tiles[height - 1][(width - 1) >> self.lanes.ilog2()];
            // SAFETY: the loops below keep the tiles within the product.
            unsafe {
                match self.padded(width) == width {
                    true => kernel(product, &run),
                    false => run_ragged(kernel, product, &run, [height, width]),
                }
            }
        };
        if sweep == Sweep::Down || whole <= 1 {
            for panel in 0..whole + usize::from(rest > 0) {
                let (width, mut row) = (if panel < whole { self.panel } else { rest }, 0);
                while row < rows {
                    // The last few rows are left for `tile_height` to share out.
                    let height = tile_height(rows - row);
                    let tiles = if rows - row == 2 * height {
                        2
                    } else {
                        ((rows - row).saturating_sub(TILE_ROWS - 1) / TILE_ROWS).max(1)
                    };
                    run(height, width, Run { row, panel, tiles, sweep: Sweep::Down });
                    row += height * tiles;
                }
            }
            return;
        }
        let mut row = 0;
        while row < rows {
            let (height, mut panel) = (tile_height(rows - row), 0);
            if height <= 2 && product.panel_step == self.panel {
                let joined = 8 * self.lanes / height / self.panel;
                let tiles = whole / joined;
                // SAFETY: these tiles cover whole panels, which follow each other in `right`.
                unsafe {
                    self.tile.flat_tiles[height - 1](product, &Run { row, panel, tiles, sweep })
                };
                panel = tiles * joined;
            }
            if panel < whole {
                run(height, self.panel, Run { row, panel, tiles: whole - panel, sweep });
            }
            if rest > 0 {
                run(height, rest, Run { row, panel: whole, tiles: 1, sweep });
            }
            row += height;
        }
    }
}

/// Avoids low tiles, which have too few sums to hide the latency of a multiply-add.
#[inline]
fn tile_height(rows_left: usize) -> usize {
    match (TILE_ROWS + 1..2 * TILE_ROWS - 1).contains(&rows_left) {
        true => rows_left.div_ceil(2),
        false => rows_left.min(TILE_ROWS),
    }
}

/// Computes tiles that end inside a vector, by way of a buffer. They run down the last panel.
///
/// # Safety
/// As for [`run`], but only `cols` columns of `out` and `addend` need exist.
unsafe fn run_ragged<T: Real>(
    kernel: Kernel<T>,
    product: &Product<T>,
    run: &Run,
    [rows, cols]: [usize; 2],
) {
    const PITCH: usize = MAX_VECTORS * MAX_LANES;
    let mut buffer = std::mem::MaybeUninit::<[T; TILE_ROWS * PITCH]>::uninit();
    let (buffer, col) = (buffer.as_mut_ptr().cast::<T>(), product.shape[1] - cols);
    let mut diverted = Product { out_pitch: PITCH as isize, addend: null(), ..*product };
    for first in (0..run.tiles).map(|tile| run.row + tile * rows) {
        diverted.out = buffer.wrapping_sub(first * PITCH + col);
        // SAFETY: the tile lands on the buffer, which holds any tile, before that is read.
        unsafe {
            kernel(&diverted, &Run { row: first, tiles: 1, ..*run });
            for row in 0..rows {
                let (sums, row) = (buffer.add(row * PITCH), (first + row) as isize);
                let out = product.out.offset(row * product.out_pitch).add(col);
                if product.addend.is_null() {
                    out.copy_from_nonoverlapping(sums, cols);
                } else {
                    let addend = product.addend.offset(row * product.addend_pitch).add(col);
                    (0..cols).for_each(|col| *out.add(col) = *sums.add(col) + *addend.add(col));
                }
            }
        }
    }
}

/// Computes tiles of `R` rows by `C` vectors.
///
/// # Safety
/// The tiles must lie within the product, and every element that it describes must be valid.
unsafe fn run<V: Vector, const R: usize, const C: usize>(product: &Product<V::Element>, run: &Run) {
    V::enable(
        #[inline(always)]
        || {
            let (mut row, mut panel) = (run.row, run.panel);
            // Going across, each tile fetches a stretch of the rows that the next run will need.
            let fetches = R == TILE_ROWS
                && run.sweep == Sweep::Across
                && product.left_step == 1
                && product.depth >= 64;
            let line = 64 / size_of::<V::Element>();
            let stretch = if fetches { product.depth.div_ceil(line * run.tiles) } else { 0 };
            let mut coming = product.left.wrapping_offset((row + R) as isize * product.left_pitch);
            for _ in 0..run.tiles {
                for _ in 0..stretch {
                    for row in 0..R as isize {
                        prefetch(coming.wrapping_offset(row * product.left_pitch));
                    }
                    coming = coming.wrapping_add(line);
                }
                // SAFETY: the caller's promise.
                unsafe { tile::<V, R, C>(product, row, panel) };
                match run.sweep {
                    Sweep::Across => panel += C.div_ceil(V::PANEL_VECTORS),
                    Sweep::Down => row += R,
                }
            }
        },
    )
}

#[inline(always)]
#[allow(clippy::needless_range_loop)]
unsafe fn tile<V: Vector, const R: usize, const C: usize>(
    product: &Product<V::Element>,
    first: usize,
    panel: usize,
) {
    let col = (panel * V::PANEL_VECTORS * V::LANES) as isize;
    let out_pitch = product.out_pitch;
    let out = product.out.wrapping_offset(first as isize * out_pitch + col);
    for row in 0..R {
        for vector in (0..C).step_by((64 / size_of::<V>()).max(1)) {
            prefetch(out.wrapping_offset(row as isize * out_pitch).wrapping_add(vector * V::LANES));
        }
    }
    // SAFETY: the caller's promise.
    unsafe {
        let (mut left, mut rows) = (product.left, [0; R]);
        for row in 0..R {
            rows[row] = match product.left_offsets.is_null() {
                true => (first + row) as isize * product.left_pitch,
                false => *product.left_offsets.add(first + row) as isize,
            };
        }
        let mut right = product.right.add(panel * product.panel_step);
        let mut sums = [[V::of(0.0); C]; R];
        if product.right_offsets.is_null() {
            for _ in 0..product.depth {
                // Low tiles, and vectors as wide as a cache line, outrun the hardware's prefetching.
                if R <= 4 || size_of::<V>() == 64 {
                    let coming =
                        right.wrapping_offset(STREAMED_ROWS as isize * product.right_pitch);
                    for vector in (0..C).step_by((64 / size_of::<V>()).max(1)) {
                        prefetch(coming.wrapping_add(vector * V::LANES));
                    }
                }
                accumulate(&mut sums, left, &rows, right);
                left = left.wrapping_offset(product.left_step);
                right = right.wrapping_offset(product.right_pitch);
            }
        } else {
            for &offset in std::slice::from_raw_parts(product.right_offsets, product.depth) {
                accumulate(&mut sums, left, &rows, right.add(offset));
                left = left.wrapping_offset(product.left_step);
            }
        }
        if !product.addend.is_null() {
            for row in 0..R {
                let addend =
                    product.addend.offset((first + row) as isize * product.addend_pitch + col);
                for vector in 0..C {
                    sums[row][vector] = sums[row][vector] + V::load(addend.add(vector * V::LANES));
                }
            }
        }
        for row in 0..R {
            for vector in 0..C {
                sums[row][vector]
                    .store(out.offset(row as isize * out_pitch).add(vector * V::LANES));
            }
        }
    }
}

/// Adds the outer product of one column of `left` and one row of `right`.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
unsafe fn accumulate<V: Vector, const R: usize, const C: usize>(
    sums: &mut [[V; C]; R],
    left: *const V::Element,
    rows: &[isize; R],
    right: *const V::Element,
) {
    // SAFETY: the caller's promise.
    unsafe {
        let mut vectors = [V::of(0.0); C];
        for vector in 0..C {
            vectors[vector] = V::load(right.add(vector * V::LANES));
        }
        for row in 0..R {
            let factor = V::splat(*left.wrapping_offset(rows[row]));
            for vector in 0..C {
                sums[row][vector] = factor.mul_add(vectors[vector], sums[row][vector]);
            }
        }
    }
}
