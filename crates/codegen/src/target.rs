//! What a GPU can do, as far as the printers need to know.

use std::ops::Range;

use crate::{Memory, Window};

/// The features and limits of one device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// Whether `i64` and `u64` exist. Without them, 64-bit integers are still exact.
    pub int64: bool,
    /// Whether `f64` exists, and `u64` with it.
    pub float64: bool,
    /// Whether the "GPU" is a program on the CPU.
    pub is_software: bool,
    /// The most storage bindings of one dispatch.
    pub max_bindings: usize,
    /// The longest [`Window`], in bytes; a multiple of 16, at most 2 GiB.
    pub max_binding_bytes: usize,
    /// What the start of a [`Window`] is a multiple of; at least 16.
    pub binding_alignment: usize,
    pub max_workgroup_bytes: usize,
    /// The most threads in a workgroup; at least 256.
    pub max_invocations: u32,
    /// How many neighbouring threads can exchange values directly; 1 unless that is fixed.
    pub subgroup: u32,
    /// Whether subgroups of 32 multiply 16 by 16 matrices of float16 into float32.
    pub cooperative_matrices: bool,
    /// The compute capability, as in `sm_90`, if shaders are to be printed as CUDA C++.
    pub cuda: Option<u32>,
}

impl Target {
    /// The most workgroups along one dimension of a dispatch.
    pub const MAX_GROUPS: usize = 65535;

    /// The most bytes of parameters of one dispatch.
    pub const MAX_PARAMETER_BYTES: usize = 8192;

    /// What every WebGPU implementation gives.
    pub const WEBGPU_DEFAULT: Self = Self {
        int64: false,
        float64: false,
        is_software: false,
        max_bindings: 8,
        max_binding_bytes: 128 << 20,
        binding_alignment: 256,
        max_workgroup_bytes: 16384,
        max_invocations: 256,
        subgroup: 1,
        cooperative_matrices: false,
        cuda: None,
    };

    /// A CUDA card of this compute capability. Windows keep indices within 32 bits.
    pub const fn of_cuda(capability: u32) -> Self {
        Self {
            int64: true,
            float64: true,
            is_software: false,
            max_bindings: 64,
            max_binding_bytes: 1 << 31,
            binding_alignment: 256,
            max_workgroup_bytes: 48 << 10,
            max_invocations: 1024,
            subgroup: 32,
            cooperative_matrices: false,
            cuda: Some(capability),
        }
    }

    pub(crate) fn is_cuda(&self) -> bool {
        cfg!(feature = "cuda") && self.cuda.is_some()
    }

    /// Whether it multiplies TF32, float16 and bfloat16 by `mma.sync`.
    pub(crate) fn has_tensor_cores(&self) -> bool {
        self.is_cuda() && self.cuda >= Some(80)
    }

    /// A window that holds the `needed` bytes of a memory of `total` bytes: all of it if that can
    /// be bound, since bind groups are then reused more often. `None` if too much is needed.
    pub fn window(&self, memory: Memory, total: usize, needed: Range<usize>) -> Option<Window> {
        let needed = if total <= self.max_binding_bytes { 0..total } else { needed };
        let start = needed.start - needed.start % self.binding_alignment;
        let end = needed.end.next_multiple_of(16);
        (end - start <= self.max_binding_bytes).then_some(Window { memory, start, end })
    }
}
