//! A step that is ready to be launched on any buffers of the same sizes.

use std::sync::Arc;

use rushlight_codegen::{Lowered, Memory, Window};
use rushlight_ir::{Binding, Program, Result};
use rushlight_kernel_cache::Requested;
use smallvec::SmallVec;

use crate::backend::{Allocation, Gpu, block_of};
use crate::context::lock;
use crate::pipelines::Signature;
use crate::stream::Bound;

/// A [`rushlight_codegen::Dispatch`] with a pipeline in place of its shader.
struct Compiled {
    pipeline: Requested<wgpu::ComputePipeline>,
    signature: Signature,
    windows: Vec<Window>,
    words: Vec<u32>,
    scalars: Vec<(usize, usize)>,
    groups: [u32; 3],
}

pub(crate) struct GpuProgram {
    gpu: Arc<Gpu>,
    dispatches: Vec<Compiled>,
    scratch: Vec<usize>,
    can_fault: bool,
}

impl GpuProgram {
    pub fn new(gpu: &Arc<Gpu>, lowered: Lowered) -> Self {
        let mut windows = lowered.dispatches.iter().flat_map(|dispatch| &dispatch.windows);
        let can_fault = windows.any(|window| window.memory == Memory::Fault);
        let dispatches = lowered.dispatches.into_iter().map(|dispatch| {
            let rushlight_codegen::Dispatch { shader, windows, words, scalars, groups } = dispatch;
            let signature = Signature::of(&shader);
            Compiled {
                pipeline: gpu.context.pipelines.request(shader),
                signature,
                windows,
                words,
                scalars,
                groups,
            }
        });
        Self {
            gpu: gpu.clone(),
            dispatches: dispatches.collect(),
            scratch: lowered.scratch,
            can_fault,
        }
    }

    fn resolve<'a>(
        &'a self,
        window: Window,
        bindings: &[Binding<'a>],
        scratch: &'a [Allocation],
    ) -> Result<Bound<'a>> {
        let (block, bytes) = match window.memory {
            Memory::Step(index) => (block_of(bindings[index].buffer)?, bindings[index].bytes),
            Memory::Scratch(index) => (block_of(&scratch[index])?, self.scratch[index]),
            Memory::Fault => (&self.gpu.fault, window.end),
        };
        // Binding all of a block lets tensors of different sizes share a bind group.
        let is_whole = window.start == 0 && window.end >= bytes;
        let end = if is_whole {
            block.bytes.min(self.gpu.context.target.max_binding_bytes)
        } else {
            window.end
        };
        Ok((block, window.start, end - window.start))
    }
}

impl Program for GpuProgram {
    fn launch(&self, bindings: &[Binding<'_>], scalars: &[u64]) -> Result<()> {
        // Freed on return: whatever reuses it is behind these dispatches in the queue.
        let scratch = self.scratch.iter().map(|&bytes| self.gpu.allocate(bytes));
        let scratch = scratch.collect::<Result<SmallVec<[_; 2]>>>()?;
        let mut stream = lock(&self.gpu.stream);
        stream.may_have_faulted |= self.can_fault;
        for Compiled { pipeline, signature, windows, words, scalars: slots, groups } in
            &self.dispatches
        {
            let mut arrays = SmallVec::<[_; 8]>::new();
            for &window in windows {
                arrays.push(self.resolve(window, bindings, &scratch)?);
            }
            let words = stream.dispatch(
                &self.gpu.context,
                pipeline,
                *signature,
                &arrays,
                words,
                *groups,
            )?;
            rushlight_codegen::Dispatch::fill_in(slots, scalars, words);
        }
        Ok(())
    }
}
