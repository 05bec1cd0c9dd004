//! The open device: making buffers, and waiting for its work.

use std::sync::Arc;

use rushlight_codegen::{Shader, Target};
use rushlight_ir::Result;
pub(crate) use rushlight_kernel_cache::lock;
use rushlight_kernel_cache::{Compiler, Disk};
use wgpu::{BufferUsages, SubmissionIndex};

use crate::errors::{Errors, checked};

pub(crate) struct Context {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub target: Target,
    pub errors: Arc<Errors>,
    pub pipelines: Compiler<Shader, wgpu::ComputePipeline>,
    /// Where compiled pipelines are kept, and what tells this adapter's from others.
    pub disk: Option<(Disk, String)>,
}

impl Context {
    pub fn new(
        device: wgpu::Device,
        queue: wgpu::Queue,
        target: Target,
        info: &wgpu::AdapterInfo,
    ) -> Self {
        let can_keep = cfg!(not(target_arch = "wasm32"))
            && device.features().contains(wgpu::Features::PIPELINE_CACHE);
        let disk = can_keep.then(|| {
            let adapter = format!("{} {}", wgpu::util::pipeline_cache_key(info)?, info.driver_info);
            Some((Disk::of_user()?, adapter))
        });
        Self {
            errors: Errors::watch(&device),
            pipelines: Compiler::default(),
            disk: disk.flatten(),
            device,
            queue,
            target,
        }
    }

    pub fn create_buffer(&self, bytes: usize, usage: BufferUsages) -> Result<wgpu::Buffer> {
        let descriptor = wgpu::BufferDescriptor {
            label: None,
            size: bytes as u64,
            usage,
            mapped_at_creation: false,
        };
        checked(&self.device, || self.device.create_buffer(&descriptor))
    }

    /// Blocks until a submission, or else all of them, is done and its callbacks have been called.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn wait(&self, submission_index: Option<SubmissionIndex>) -> Result<()> {
        self.poll(wgpu::PollType::Wait { submission_index, timeout: None })
    }

    /// Waits a short while without sleeping, since waking up takes longer than a small step does.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn spin(&self, is_done: impl Fn() -> bool) -> Result<()> {
        let start = std::time::Instant::now();
        // A software adapter needs the core for itself.
        while !self.target.is_software && !is_done() && start.elapsed().as_millis() < 2 {
            self.poll(wgpu::PollType::Poll)?;
        }
        Ok(())
    }

    #[cfg(not(target_arch = "wasm32"))]
    fn poll(&self, how: wgpu::PollType) -> Result<()> {
        self.errors.check()?;
        // wgpu panics if the device is lost while it waits.
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.device.poll(how))) {
            Ok(Ok(_)) => {}
            Ok(Err(cause)) => self.errors.lose(&cause.to_string()),
            Err(_) => self.errors.lose("the driver failed during a wait"),
        }
        self.errors.check()
    }

    /// A browser cannot block, and calls the callbacks itself.
    #[cfg(target_arch = "wasm32")]
    pub fn wait(&self, _: Option<SubmissionIndex>) -> Result<()> {
        self.errors.check()
    }

    #[cfg(target_arch = "wasm32")]
    pub fn spin(&self, _: impl Fn() -> bool) -> Result<()> {
        Ok(())
    }
}
