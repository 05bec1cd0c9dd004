//! Seeded random numbers, and launches on buffers that the test owns.

use std::ptr::NonNull;

use rushlight_cpu::{Cpu, host_buffer};
use rushlight_ir::{Access, Backend, Binding, DType, Instr, Kernel, Result, Step, Store, Ty};

/// SplitMix64.
pub struct Rng(pub u64);

impl Rng {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, end: usize) -> usize {
        (self.bits() % end as u64) as usize
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Uniform in `[-1, 1)`.
    pub fn signed_unit(&mut self) -> f64 {
        (self.bits() as i64 >> 11) as f64 / (1u64 << 52) as f64
    }
}

/// The bits of the elements of a buffer.
#[derive(Clone)]
pub struct Array {
    pub dtype: DType,
    pub elements: Vec<u64>,
}

/// Runs a kernel on host memory, and checks that nothing around the buffers changes.
pub fn launch(cpu: &Cpu, kernel: &Kernel, arrays: &mut [Array], scalars: &[u64]) -> Result<()> {
    const GUARD: u8 = 0xA5;
    let sizes: Vec<_> = arrays.iter().map(|a| a.elements.len() * a.dtype.size()).collect();
    let mut memory: Vec<_> = sizes.iter().map(|bytes| vec![GUARD; bytes + 320]).collect();
    let (mut buffers, mut starts) = (Vec::new(), Vec::new());
    for (array, memory) in arrays.iter().zip(&mut memory) {
        let size = array.dtype.size();
        let start = memory.as_ptr().align_offset(16) + size;
        for (bytes, bits) in memory[start..].chunks_exact_mut(size).zip(&array.elements) {
            bytes.copy_from_slice(&bits.to_le_bytes()[..size]);
        }
        // SAFETY: `memory` is aligned from `start` on, and outlives the launch.
        buffers.push(unsafe { host_buffer(NonNull::from(&mut memory[start..]).cast()) });
        starts.push(start);
    }
    let bindings: Vec<_> = buffers
        .iter()
        .zip(&sizes)
        .map(|(buffer, &bytes)| Binding { buffer: &**buffer, bytes })
        .collect();
    let program = cpu.prepare(&Step::Kernel(kernel.clone()), &sizes)?.expect("the CPU runs all");
    program.launch(&bindings, scalars)?;
    for (index, array) in arrays.iter_mut().enumerate() {
        let (before, rest) = memory[index].split_at(starts[index]);
        let (body, after) = rest.split_at(sizes[index]);
        assert!(before.iter().chain(after).all(|&byte| byte == GUARD), "stray write in {kernel}");
        for (bits, bytes) in array.elements.iter_mut().zip(body.chunks_exact(array.dtype.size())) {
            *bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        }
    }
    Ok(())
}

/// Applies one instruction to vectors, which are its values 0, 1 and so on.
pub fn apply(cpu: &Cpu, instr: Instr, inputs: &[Array], result: DType) -> Result<Vec<u64>> {
    let length = inputs[0].elements.len();
    let mut arrays = inputs.to_vec();
    arrays.push(Array { dtype: result, elements: vec![0; length] });
    let mut kernel = Kernel { shape: [length][..].into(), outer_rank: 1, ..Kernel::default() };
    for (buffer, &Array { dtype, .. }) in arrays.iter().enumerate() {
        kernel.accesses.push(Access { buffer, dtype, offset: 0, strides: [1][..].into() });
        let step = if buffer < inputs.len() { Instr::Load { access: buffer } } else { instr };
        kernel.code.push((step, Ty::of(dtype)));
    }
    kernel.stores.push(Store { access: inputs.len(), value: inputs.len() });
    launch(cpu, &kernel, &mut arrays, &[])?;
    Ok(arrays.swap_remove(inputs.len()).elements)
}
