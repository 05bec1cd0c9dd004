//! Cuts a kernel's grid into boxes small enough for the binding limit and for 32-bit indices.

use rushlight_ir::{Kernel, Shape};

use super::Lowering;
use super::bindings::{Usage, by_buffer};

/// The most points in a tile, and the furthest that a counted place moves within one.
const MAX_POINTS: u64 = 1 << 30;
const MAX_TILES: usize = 1 << 14;

impl Lowering<'_> {
    /// A box that can be dispatched wherever in the grid it is put.
    pub(super) fn tile_shape(&self, kernel: &Kernel) -> Option<Shape> {
        let usage = Usage::of(kernel);
        // Each limit bounds the sum over the axes of `(size - 1) * cost`.
        let mut limits: Vec<(Vec<u64>, u64)> = Vec::new();
        let axes = 0..kernel.shape.len();
        let step = |access: usize, axis: usize| {
            kernel.accesses[access].strides[axis].unsigned_abs() as u64
        };
        for (buffer, accesses) in by_buffer(kernel, &usage) {
            if self.memory(buffer).1 > self.target.max_binding_bytes {
                let bytes = |a: usize, axis| step(a, axis) * kernel.accesses[a].dtype.size() as u64;
                let costs = axes.clone().map(|axis| accesses.iter().map(|&a| bytes(a, axis)).sum());
                let slack = accesses.len() * (self.target.binding_alignment + 32);
                let room = self.target.max_binding_bytes.checked_sub(slack)?;
                limits.push((costs.collect(), room as u64));
            }
        }
        for access in (0..usage.len()).filter(|&access| usage[access].counted) {
            limits.push((axes.clone().map(|axis| step(access, axis)).collect(), MAX_POINTS));
        }

        let mut tile = kernel.shape.clone();
        let halve = |size: &mut usize| {
            // Multiples of four keep the tiles aligned for vectors.
            *size = size.div_ceil(2).next_multiple_of(if *size > 8 { 4 } else { 1 });
        };
        for (costs, limit) in limits {
            let share =
                |tile: &Shape, axis: usize| (tile[axis] as u64 - 1).saturating_mul(costs[axis]);
            while axes.clone().map(|axis| share(&tile, axis)).fold(0, u64::saturating_add) > limit {
                let widest = axes.clone().max_by_key(|&axis| share(&tile, axis))?;
                halve(&mut tile[widest]);
            }
        }
        while tile.iter().map(|&size| size as u64).fold(1, u64::saturating_mul) > MAX_POINTS {
            halve(tile.iter_mut().find(|size| **size > 1)?);
        }
        (count(&kernel.shape, &tile) <= MAX_TILES).then_some(tile)
    }
}

/// How many tiles cover a shape.
pub(super) fn count(shape: &[usize], tile: &[usize]) -> usize {
    shape.iter().zip(tile).map(|(size, &side)| size.div_ceil(side)).fold(1, usize::saturating_mul)
}

/// The kernel over each tile, with the tile's row-major number among those that share its rows.
pub(super) fn cut<'a>(
    kernel: &'a Kernel,
    tile: &'a [usize],
) -> impl Iterator<Item = (Kernel, usize)> + 'a {
    let along_row = count(&kernel.shape[kernel.outer_rank..], &tile[kernel.outer_rank..]);
    (0..count(&kernel.shape, tile)).map(move |number| {
        let (mut part, mut rest) = (kernel.clone(), number);
        for (axis, &side) in tile.iter().enumerate().rev() {
            let tiles = kernel.shape[axis].div_ceil(side);
            let start = rest % tiles * side;
            rest /= tiles;
            part.shape[axis] = side.min(kernel.shape[axis] - start);
            for access in &mut part.accesses {
                let moved = access.strides[axis].wrapping_mul(start as isize);
                access.offset = access.offset.wrapping_add_signed(moved);
            }
        }
        (part, number % along_row)
    })
}
