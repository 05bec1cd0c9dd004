//! Builds kernels, and runs steps on any device.
#![allow(dead_code, reason = "each test file uses a part")]

pub mod cuda;

use std::sync::LazyLock;

use pollster::block_on;
use rushlight_cpu::Cpu;
use rushlight_ir::{
    Access, Backend, Binding, DType, Instr, Kernel, Result, Step, Store, Ty, ValueId,
};
use rushlight_webgpu::WebGpu;

/// The adapter with all that it offers, and held to WebGPU's defaults.
pub fn adapters() -> [&'static WebGpu; 2] {
    static FULL: LazyLock<WebGpu> = LazyLock::new(|| block_on(rushlight_webgpu::open()).unwrap());
    static DEFAULT: LazyLock<WebGpu> =
        LazyLock::new(|| block_on(rushlight_webgpu::open_with_default_limits()).unwrap());
    [&FULL, &DEFAULT]
}

/// Those, and a CUDA card if there is one.
pub fn devices() -> Vec<&'static dyn Backend> {
    adapters().into_iter().map(|adapter| adapter as &dyn Backend).chain(cuda::card()).collect()
}

pub fn cpu() -> &'static Cpu {
    static CPU: LazyLock<Cpu> = LazyLock::new(Cpu::new);
    &CPU
}

/// The buffers after the step, or `None` if the device declines it.
pub fn run(
    device: &dyn Backend,
    step: &Step,
    buffers: &[Vec<u8>],
    scalars: &[u64],
) -> Result<Option<Vec<Vec<u8>>>> {
    let sizes = Vec::from_iter(buffers.iter().map(Vec::len));
    cuda::compile(step, &sizes, 90);
    let Some(program) = device.prepare(step, &sizes)? else { return Ok(None) };
    let mut allocated = Vec::new();
    for data in buffers {
        let buffer = device.allocate(data.len())?;
        device.upload(&*buffer, data)?;
        allocated.push(buffer);
    }
    let bindings =
        allocated.iter().zip(&sizes).map(|(buffer, &bytes)| Binding { buffer: &**buffer, bytes });
    let bindings = Vec::from_iter(bindings);
    program.launch(&bindings, scalars)?;
    let contents =
        bindings.iter().map(|binding| block_on(device.read(binding.buffer, 0..binding.bytes)));
    contents.collect::<Result<_>>().map(Some)
}

/// SplitMix64.
pub struct Rng(pub u64);

impl Rng {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.bits() % bound as u64) as usize
    }

    pub fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.bits() as f64 / u64::MAX as f64)
    }

    pub fn bytes(&mut self, count: usize) -> Vec<u8> {
        let words = Vec::from_iter((0..count.div_ceil(8)).map(|_| self.bits()));
        bytemuck::cast_slice(&words)[..count].to_vec()
    }
}

pub struct Builder(pub Kernel);

impl Builder {
    pub fn new(shape: &[usize], outer_rank: usize) -> Self {
        Self(Kernel { shape: shape.into(), outer_rank, ..Kernel::default() })
    }

    pub fn access(
        &mut self,
        buffer: usize,
        dtype: DType,
        offset: usize,
        strides: &[isize],
    ) -> usize {
        self.0.accesses.push(Access { buffer, dtype, offset, strides: strides.into() });
        self.0.accesses.len() - 1
    }

    pub fn push(&mut self, instr: Instr, ty: Ty) -> ValueId {
        self.0.code.push((instr, ty));
        self.0.code.len() - 1
    }

    pub fn load(
        &mut self,
        buffer: usize,
        dtype: DType,
        offset: usize,
        strides: &[isize],
    ) -> ValueId {
        let access = self.access(buffer, dtype, offset, strides);
        self.push(Instr::Load { access }, Ty::of(dtype))
    }

    /// The next scalar of the launch.
    pub fn scalar(&mut self, ty: Ty) -> ValueId {
        let scalar = self.0.scalars.len();
        self.0.scalars.push(scalar);
        self.push(Instr::Scalar { scalar }, ty)
    }

    pub fn cast(&mut self, value: ValueId, ty: Ty) -> ValueId {
        if self.0.code[value].1 == ty { value } else { self.push(Instr::Cast(value), ty) }
    }

    pub fn store(
        &mut self,
        value: ValueId,
        buffer: usize,
        dtype: DType,
        offset: usize,
        strides: &[isize],
    ) {
        let access = self.access(buffer, dtype, offset, strides);
        self.0.stores.push(Store { access, value });
    }

    pub fn step(self) -> Step {
        Step::Kernel(self.0)
    }
}
