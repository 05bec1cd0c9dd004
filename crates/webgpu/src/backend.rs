//! The device as the engine sees it.

use std::any::Any;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use rushlight_codegen::RESERVED_BINDINGS;
use rushlight_ir::{Backend, Buffer, Counters, ErrorKind, Limits, Program, Reading, Result, Step};
use rushlight_ir::{Mark, ensure, error};
use wgpu::BufferUsages;

use crate::context::{Context, lock};
use crate::marks::Moment;
use crate::pool::{Block, Pool, block_size};
use crate::program::GpuProgram;
use crate::readback::{self, Staging};
use crate::stream::{Stream, fault_block};

/// An open GPU.
pub struct WebGpu(Arc<Gpu>);

/// What buffers, programs and reads share. `stream` is never locked while another part is.
pub(crate) struct Gpu {
    pub context: Context,
    pub stream: Mutex<Stream>,
    pub staging: Staging,
    pub fault: Block,
    pool: Mutex<Pool>,
    limits: Limits,
}

/// A block on loan from the pool.
pub(crate) struct Allocation {
    block: Option<Block>,
    gpu: Arc<Gpu>,
}

impl Buffer for Allocation {}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Some(block) = self.block.take() {
            lock(&self.gpu.pool).give_back(block);
        }
    }
}

pub(crate) fn block_of(buffer: &dyn Buffer) -> Result<&Block> {
    let allocation = (buffer as &dyn Any).downcast_ref::<Allocation>();
    let block = allocation.and_then(|allocation| allocation.block.as_ref());
    block.ok_or_else(|| error!(Runtime, "device \"webgpu\": given a buffer of another device"))
}

impl WebGpu {
    pub(crate) fn new(context: Context) -> Result<Self> {
        let largest = context.device.limits().max_buffer_size.min(isize::MAX as u64) as usize;
        let limits = Limits {
            max_buffers: context.target.max_bindings.saturating_sub(RESERVED_BINDINGS),
            max_primitives: 128,
            min_parallel_rows: 512,
            max_serial_row: 16384,
            max_tensor_bytes: largest / 16 * 16,
            runs_beside_host: !context.target.is_software,
        };
        Ok(Self(Arc::new(Gpu {
            stream: Mutex::new(Stream::new(&context)?),
            staging: Staging::default(),
            fault: fault_block(&context)?,
            pool: Mutex::default(),
            limits,
            context,
        })))
    }
}

impl Gpu {
    pub fn allocate(self: &Arc<Self>, bytes: usize) -> Result<Allocation> {
        let largest = self.limits.max_tensor_bytes;
        ensure!(
            bytes <= largest,
            OutOfMemory,
            "device \"webgpu\": cannot allocate {bytes} bytes: a buffer holds at most {largest}"
        );
        let bytes = block_size(bytes).min(largest);
        let pooled = lock(&self.pool).take(bytes);
        let block = pooled.map_or_else(|| self.new_block(bytes), Ok)?;
        Ok(Allocation { block: Some(block), gpu: self.clone() })
    }

    fn new_block(&self, bytes: usize) -> Result<Block> {
        let idle = lock(&self.pool).trim();
        if !idle.is_empty() {
            lock(&self.stream).release(&self.context, idle)?;
        }
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let raw = self.create_buffer(bytes, usage)?;
        Ok(lock(&self.pool).adopt(raw, bytes))
    }

    /// Makes a buffer, giving up all that is pooled if there is no room otherwise.
    pub fn create_buffer(&self, bytes: usize, usage: BufferUsages) -> Result<wgpu::Buffer> {
        self.context.errors.check()?;
        let is_full = |cause: &rushlight_ir::Error| cause.kind() == ErrorKind::OutOfMemory;
        match self.context.create_buffer(bytes, usage) {
            Err(cause) if is_full(&cause) => self.empty_cache()?,
            result => return result,
        }
        self.context.create_buffer(bytes, usage).map_err(|cause| match is_full(&cause) {
            true => {
                let used = lock(&self.pool).reserved_bytes();
                error!(OutOfMemory, "{cause}: cannot allocate {bytes} bytes with {used} in use")
            }
            false => cause,
        })
    }

    fn empty_cache(&self) -> Result<()> {
        self.staging.empty();
        let idle = lock(&self.pool).empty();
        lock(&self.stream).release(&self.context, idle)?;
        self.context.wait(None)
    }
}

fn reading(started: Result<Reading>) -> Reading {
    started.unwrap_or_else(|cause| Box::pin(std::future::ready(Err(cause))))
}

impl Backend for WebGpu {
    fn limits(&self) -> &Limits {
        &self.0.limits
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Buffer>> {
        Ok(Box::new(self.0.allocate(bytes)?))
    }

    fn upload(&self, buffer: &dyn Buffer, data: &[u8]) -> Result<()> {
        lock(&self.0.stream).upload(&self.0.context, block_of(buffer)?, data)
    }

    fn prepare(&self, step: &Step, buffer_bytes: &[usize]) -> Result<Option<Arc<dyn Program>>> {
        let lowered = rushlight_codegen::lower(step, buffer_bytes, &self.0.context.target);
        let fits = |&bytes: &usize| bytes <= self.0.limits.max_tensor_bytes;
        match lowered.filter(|lowered| lowered.scratch.iter().all(fits)) {
            Some(lowered) => Ok(Some(Arc::new(GpuProgram::new(&self.0, lowered)))),
            None => Ok(None),
        }
    }

    fn submit(&self) -> Result<()> {
        lock(&self.0.stream).submit_if_compiled(&self.0.context)
    }

    fn read(&self, buffer: &dyn Buffer, range: Range<usize>) -> Reading {
        reading(
            block_of(buffer).and_then(|block| readback::start(&self.0, &block.raw, range, true)),
        )
    }

    fn finish(&self) -> Reading {
        reading(readback::start(&self.0, &self.0.fault.raw, 0..0, true))
    }

    fn mark(&self) -> Result<Option<Box<dyn Mark>>> {
        if cfg!(target_arch = "wasm32")
            || !self.0.context.device.features().contains(wgpu::Features::TIMESTAMP_QUERY)
        {
            return Ok(None);
        }
        let (stamps, index) = lock(&self.0.stream).mark(&self.0.context)?;
        Ok(Some(Box::new(Moment { gpu: self.0.clone(), stamps, index })))
    }

    fn empty_cache(&self) {
        if let Err(cause) = self.0.empty_cache() {
            self.0.context.errors.raise(cause);
        }
    }

    fn counters(&self) -> Counters {
        let reserved_bytes = lock(&self.0.pool).reserved_bytes();
        Counters { compiles: self.0.context.pipelines.compiles(), reserved_bytes }
    }
}

#[cfg(test)]
mod tests {
    use pollster::block_on;

    use super::*;

    #[test]
    fn a_validation_error_is_reported_once() {
        let gpu = block_on(crate::open()).unwrap();
        let buffer = gpu.allocate(4).unwrap();
        assert!(gpu.upload(&*buffer, &[0; 4096]).unwrap_err().message().contains("Validation"));
        gpu.upload(&*buffer, &[1, 2]).unwrap();
        assert_eq!(block_on(gpu.read(&*buffer, 0..2)).unwrap(), [1, 2]);
    }

    #[test]
    fn a_lost_device_gives_errors() {
        let gpu = block_on(crate::open()).unwrap();
        let buffer = gpu.allocate(4).unwrap();
        block_on(gpu.read(&*buffer, 0..4)).unwrap();
        gpu.0.context.device.destroy();
        for _ in 0..2 {
            assert!(block_on(gpu.read(&*buffer, 0..4)).is_err());
        }
        gpu.empty_cache();
        assert!(gpu.allocate(1 << 20).err().unwrap().message().contains("lost"));
    }
}
