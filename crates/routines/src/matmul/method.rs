//! One matrix product on one thread: which loops suit its shape, and how it is cut for the caches.

use std::ops::Range;

use rushlight_ir::Result;

use crate::matrix::Matrix;
use crate::real::Real;
use crate::scratch::Scratch;
use crate::simd::{Kernels, Rows, STREAMED_ROWS, Sweep, TILE_ROWS};
use crate::tasks::{chunks, even_size};

/// The vectors in a packed block of the right operand, which stays in the second-level cache:
/// 256 KiB with AVX2, and twice that on machines with AVX-512, whose caches are larger.
const BLOCK_VECTORS: usize = 8192;
/// The longest sum that a tile makes at once.
const DEPTH: usize = 512;
/// How many rows of a transposed left operand are packed at once: whole tiles and cache lines.
const PACKED_ROWS: usize = 48;

/// `out = left @ right + addend`, where `out` has dense rows.
#[derive(Clone, Copy)]
pub struct Product<'a, T> {
    pub out: Matrix<'a, T>,
    pub left: Matrix<'a, T>,
    pub right: Matrix<'a, T>,
    pub addend: Option<Matrix<'a, T>>,
}

impl<T: Real> Product<'_, T> {
    pub fn transposed(self) -> Self {
        let (left, right) = (self.right.transposed(), self.left.transposed());
        Self {
            out: self.out.transposed(),
            left,
            right,
            addend: self.addend.map(Matrix::transposed),
        }
    }

    pub fn block(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        Self {
            out: self.out.block(rows.clone(), cols.clone()),
            addend: self.addend.map(|addend| addend.block(rows.clone(), cols.clone())),
            left: self.left.row_block(rows),
            right: self.right.col_block(cols),
        }
    }

    /// The multiply-adds, and a few more for each element that is read or written.
    pub fn cost(&self) -> usize {
        let [rows, cols] = self.out.shape();
        (rows + 6).saturating_mul(cols + 6).saturating_mul(self.left.cols() + 6)
    }
}

/// It fixes the order of each sum, so it is chosen for a whole product and used for all its blocks.
#[derive(Clone, Copy)]
pub enum Method {
    /// Plain loops, for products too small to repay any preparation.
    Tiny,
    /// Dot products of a few rows on the left with dense columns on the right.
    FewRows,
    /// Dot products of dense rows on the left with a few columns on the right.
    FewColumns,
    /// Tiles, in sums of at most `depth` terms.
    Tiled { depth: usize },
}

impl Method {
    pub fn choose<T: Real>(kernels: &Kernels<T>, product: &Product<T>) -> Self {
        let Product { out, left, right, .. } = product;
        let ([rows, cols], depth) = (out.shape(), left.cols());
        // Each dot product ends with a sum across its lanes, which a long one repays.
        let few = (depth / (2 * kernels.lanes)).clamp(usize::from(depth >= kernels.lanes), 8);
        if rows * cols <= 16 && depth <= 8 {
            Self::Tiny
        } else if rows <= few && right.pitch() == 1 {
            Self::FewRows
        } else if cols <= few.min(kernels.lanes / 2) && left.step() == 1 {
            Self::FewColumns
        } else if rows <= TILE_ROWS && right.step() == 1 && cols > 4 * kernels.panel {
            // The right operand is read once, where it is: few enough rows at a time to stream.
            Self::Tiled { depth: STREAMED_ROWS }
        } else {
            // Shorter sums make wider blocks, so a transposed left operand is packed less often.
            let limit = if left.step() == 1 { DEPTH } else { DEPTH / 2 };
            Self::Tiled { depth: even_size(depth, limit, 8) }
        }
    }

    pub fn run<T: Real>(self, kernels: &Kernels<T>, product: Product<T>) -> Result<()> {
        match self {
            Self::Tiny => {
                tiny(product);
                Ok(())
            }
            Self::FewRows => dotted(kernels, product),
            Self::FewColumns => dotted(kernels, product.transposed()),
            Self::Tiled { depth } => tiled(kernels, product, depth),
        }
    }
}

fn tiny<T: Real>(Product { out, left, right, addend }: Product<T>) {
    for row in 0..out.rows() {
        for col in 0..out.cols() {
            let terms = (0..left.cols()).map(|at| left.get(row, at) * right.get(at, col));
            let sum = terms.fold(T::ZERO, |sum, term| sum + term);
            out.set(row, col, addend.map_or(sum, |addend| sum + addend.get(row, col)));
        }
    }
}

fn dotted<T: Real>(kernels: &Kernels<T>, product: Product<T>) -> Result<()> {
    let Product { out, left, right, mut addend } = product;
    let depth = even_size(left.cols(), 4096, 16);
    let mut scratch =
        (!left.has_dense_rows()).then(|| Scratch::new(left.rows() * depth)).transpose()?;
    for terms in chunks(0..left.cols(), depth) {
        let mut few = left.col_block(terms.clone());
        if let Some(scratch) = &mut scratch {
            let dense = scratch.flat().reshape(few.rows(), few.cols());
            kernels.copy(dense, few);
            few = dense;
        }
        let many = right.row_block(terms).transposed();
        kernels.dots(out, Rows::Strided(few), Rows::Strided(many), addend.replace(out));
    }
    Ok(())
}

fn tiled<T: Real>(kernels: &Kernels<T>, mut product: Product<T>, depth: usize) -> Result<()> {
    if let Some(addend) = product.addend.filter(|addend| !addend.has_dense_rows()) {
        kernels.copy(product.out, addend);
        product.addend = Some(product.out);
    }
    let Product { out, left, right, .. } = product;
    let ([rows, cols], depth) = (out.shape(), depth.min(left.cols()));
    let footprint = |stride: isize| depth * stride.unsigned_abs() * size_of::<T>();
    let width =
        even_size(cols, (BLOCK_VECTORS * kernels.lanes.max(4) / depth).min(2048), kernels.panel);

    // Packing repays itself only if the operand is used often, and is spread too wide to be cached.
    let spread = match rows {
        ..=12 => false,
        // A panel this narrow uses only a part of each cache line where it is.
        _ if kernels.panel * size_of::<T>() < 64 => footprint(right.pitch()) > 16 << 10,
        13..=128 => footprint(right.pitch()) > (32 << 10).max(512 * depth),
        _ => footprint(right.pitch()) > 32 << 10,
    };
    let pack_right = right.step() != 1 || spread;
    let pack_left =
        left.step() != 1 && width > kernels.panel.max(32) && footprint(left.step()) > 64 << 10;
    let in_place = if pack_right { 0 } else { cols - cols % kernels.lanes };
    let left_pitch = (depth + 16).next_multiple_of(16);
    let lens = [
        kernels.packed_len(depth, width.min(cols - in_place)),
        if pack_left { PACKED_ROWS * left_pitch } else { 0 },
    ];
    Scratch::with_rows(lens, |[right_room, left_room]| {
        for cols in chunks(0..in_place, width).chain(chunks(in_place..cols, width)) {
            let Product { out, right, mut addend, .. } = product.block(0..rows, cols.clone());
            for terms in chunks(0..left.cols(), depth) {
                let (left, right) = (left.col_block(terms.clone()), right.row_block(terms));
                let panels = match cols.start < in_place {
                    true => kernels.in_place(right),
                    false => kernels.pack(right, right_room),
                };
                let addend = addend.replace(out);
                if !pack_left {
                    kernels.multiply(out, Rows::Strided(left), panels, addend, Sweep::Across);
                    continue;
                }
                for rows in chunks(0..rows, PACKED_ROWS) {
                    let packed = left_room.arrange(0, [rows.len(), left.cols()], [left_pitch, 1]);
                    kernels.copy(packed, left.row_block(rows.clone()));
                    let addend = addend.map(|addend| addend.row_block(rows.clone()));
                    kernels.multiply(
                        out.row_block(rows),
                        Rows::Strided(packed),
                        panels,
                        addend,
                        Sweep::Across,
                    );
                }
            }
        }
        Ok(())
    })
}
