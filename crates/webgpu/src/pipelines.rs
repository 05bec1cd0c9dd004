//! Compiles shaders, and remembers them.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use rushlight_codegen::{Shader, Target};
use rushlight_ir::{Error, Result};
use wgpu::BufferBindingType;

use crate::cache::Cache;
use crate::context::{Context, lock};
use crate::errors::checked;

/// The bindings of a shader. Shaders with equal signatures can share bind groups.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    count: u32,
    /// One bit for each storage binding.
    writable: u32,
}

pub(crate) struct Pipeline {
    pub raw: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
    pub signature: Signature,
}

pub(crate) struct Pipelines {
    cache: Mutex<Cache<Shader, Arc<Pipeline>>>,
    compiles: AtomicU64,
    prints_source: bool,
}

impl Pipelines {
    pub fn new() -> Self {
        let prints_source = std::env::var("RUSHLIGHT_DEBUG").is_ok_and(|v| v.contains("source"));
        Self { cache: Mutex::new(Cache::new(2048)), compiles: AtomicU64::new(0), prints_source }
    }

    pub fn compiles(&self) -> u64 {
        self.compiles.load(Ordering::Relaxed)
    }

    pub fn get(&self, context: &Context, shader: Shader) -> Result<Arc<Pipeline>> {
        if let Some(pipeline) = lock(&self.cache).get(&shader) {
            return Ok(pipeline);
        }
        let source = shader.source(&context.target);
        if self.prints_source {
            eprintln!("{source}");
        }
        self.compiles.fetch_add(1, Ordering::Relaxed);
        let device = &context.device;
        let mut complaints = String::new();
        let pipeline = checked(device, || {
            let module = parse(device, source);
            complaints = complaints_about(&module);
            compile(device, &shader, &module)
        });
        let pipeline = Arc::new(
            pipeline.map_err(|cause| Error::new(cause.kind(), format!("{cause}{complaints}")))?,
        );
        lock(&self.cache).insert(shader, pipeline.clone());
        Ok(pipeline)
    }
}

fn parse(device: &wgpu::Device, source: String) -> wgpu::ShaderModule {
    let descriptor = wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(source.into()),
    };
    // SAFETY: the source is ours. Its loops are bounded, it tests integer divisors, and it indexes
    // only within layouts that the engine has checked against their buffers, or by checked indices.
    unsafe {
        device.create_shader_module_trusted(descriptor, wgpu::ShaderRuntimeChecks::unchecked())
    }
}

/// What the compiler has to say, where that is known without waiting.
fn complaints_about(module: &wgpu::ShaderModule) -> String {
    let info = std::pin::pin!(module.get_compilation_info());
    match info.poll(&mut std::task::Context::from_waker(Waker::noop())) {
        Poll::Ready(info) => info.messages.into_iter().map(|entry| entry.message).collect(),
        Poll::Pending => String::new(),
    }
}

fn compile(device: &wgpu::Device, shader: &Shader, module: &wgpu::ShaderModule) -> Pipeline {
    let parameters = wgpu::BindingType::Buffer {
        ty: BufferBindingType::Uniform,
        has_dynamic_offset: true,
        min_binding_size: wgpu::BufferSize::new(Target::MAX_PARAMETER_BYTES as u64),
    };
    let arrays = shader.writable().map(|writable| wgpu::BindingType::Buffer {
        ty: BufferBindingType::Storage { read_only: !writable },
        has_dynamic_offset: false,
        min_binding_size: None,
    });
    let entries = (0..).zip([parameters].into_iter().chain(arrays)).map(|(binding, ty)| {
        wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty,
            count: None,
        }
    });
    let entries = &Vec::from_iter(entries);
    let layout =
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
    let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: &[Some(&layout)],
        ..Default::default()
    });

    let raw = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: Some(&pipeline_layout),
        module,
        entry_point: Some("main"),
        compilation_options: wgpu::PipelineCompilationOptions {
            constants: &[],
            zero_initialize_workgroup_memory: false,
        },
        cache: None,
    });
    let writable = shader.writable().fold(0, |bits, writable| bits << 1 | u32::from(writable));
    Pipeline { raw, layout, signature: Signature { count: entries.len() as u32, writable } }
}
