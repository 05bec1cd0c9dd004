//! Lowers a fused kernel to dispatches.
//!
//! Most kernels are one dispatch. One that reaches further than a binding is cut into [`tiles`],
//! and one whose rows are too few or too long for a workgroup each is run in [`stages`]. Both give
//! smaller kernels, of which [`form`] makes a shader key and parameters.

mod bindings;
mod form;
mod geometry;
mod memory;
mod print;
mod slice;
mod stages;
mod tiles;
mod values;

use rushlight_ir::Kernel;

use crate::{Lowered, Memory, Target};
use geometry::Geometry;
#[cfg(feature = "special-products")]
pub(crate) use {memory::decode, values::combiner, values::identity};

/// Bindings that a kernel may need besides its buffers: one for faults, one for partial results.
pub const RESERVED_BINDINGS: usize = 2;

/// Adds a kernel to `lowered`, whose scratch buffers it numbers after those of the step.
pub(crate) fn lower(
    kernel: &Kernel,
    buffer_bytes: &[usize],
    target: &Target,
    lowered: Lowered,
) -> Option<Lowered> {
    values::are_supported(kernel, target).then_some(())?;
    let mut lowering = Lowering { target, buffer_bytes, lowered };
    lowering.run(kernel)?;
    Some(lowering.lowered)
}

struct Lowering<'a> {
    target: &'a Target,
    buffer_bytes: &'a [usize],
    lowered: Lowered,
}

impl Lowering<'_> {
    fn run(&mut self, kernel: &Kernel) -> Option<()> {
        let tile = self.tile_shape(kernel)?;
        let outer_rank = kernel.outer_rank;
        if tile[outer_rank..] != kernel.shape[outer_rank..] {
            return self.run_in_stages(kernel);
        }
        let geometry = Geometry::of(kernel);
        if geometry.segments > 1 {
            self.run_in_stages(kernel)
        } else if tile == kernel.shape {
            self.dispatch(kernel, &geometry, None)
        } else {
            let mut parts = tiles::cut(kernel, &tile);
            parts.try_for_each(|(part, _)| self.dispatch(&part, &Geometry::of(&part), None))
        }
    }

    fn add_scratch(&mut self, bytes: usize) -> usize {
        self.lowered.add_scratch(bytes);
        self.buffer_bytes.len() + self.lowered.scratch.len() - 1
    }

    /// What a kernel's buffer is, and its size.
    fn memory(&self, buffer: usize) -> (Memory, usize) {
        match buffer.checked_sub(self.buffer_bytes.len()) {
            None => (Memory::Step(buffer), self.buffer_bytes[buffer]),
            Some(scratch) => (Memory::Scratch(scratch), self.lowered.scratch[scratch]),
        }
    }
}
