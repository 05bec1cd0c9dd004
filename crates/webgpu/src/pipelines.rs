//! Compiles a shader to a pipeline.

use std::task::{Poll, Waker};

use rushlight_codegen::{Shader, Target};
use rushlight_ir::{Error, Result};
use rushlight_kernel_cache::prints_source;
use wgpu::{BufferBindingType, ComputePipeline as Pipeline};

use crate::context::Context;
use crate::errors::checked;

/// The bindings of a shader. Shaders with equal signatures can share bind groups.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    /// Of the storage bindings.
    count: u32,
    /// One bit for each, the last lowest.
    writable: u32,
}

impl Signature {
    pub fn of(shader: &Shader) -> Self {
        let writable = shader.writable().fold(0, |bits, writable| bits << 1 | u32::from(writable));
        Self { count: shader.writable().count() as u32, writable }
    }

    /// wgpu makes equal layouts interchangeable.
    pub fn layout(self, device: &wgpu::Device) -> wgpu::BindGroupLayout {
        let parameters = wgpu::BindingType::Buffer {
            ty: BufferBindingType::Uniform,
            has_dynamic_offset: true,
            min_binding_size: wgpu::BufferSize::new(Target::MAX_PARAMETER_BYTES as u64),
        };
        let arrays = (0..self.count).rev().map(|bit| wgpu::BindingType::Buffer {
            ty: BufferBindingType::Storage { read_only: self.writable >> bit & 1 == 0 },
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
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries })
    }
}

pub(crate) fn compile(context: &Context, shader: &Shader) -> Result<Pipeline> {
    let (source, mut complaints) = (shader.source(&context.target), String::new());
    if prints_source() {
        eprintln!("{source}");
    }
    let pipeline = checked(&context.device, || {
        let module = parse(&context.device, source.clone());
        complaints = complaints_about(&module);
        through_disk(context, &source, |cache| {
            create_pipeline(&context.device, shader, &module, cache)
        })
    });
    pipeline.map_err(|cause| Error::new(cause.kind(), format!("{cause}{complaints}")))
}

/// Gives each pipeline a cache of its own, so that a new one does not rewrite the others.
fn through_disk(
    context: &Context,
    source: &str,
    create: impl Fn(Option<&wgpu::PipelineCache>) -> Pipeline,
) -> Pipeline {
    let Some((disk, adapter)) = context.disk.as_ref().filter(|_| cfg!(not(target_arch = "wasm32")))
    else {
        return create(None);
    };
    let key = format!("{adapter}\n{source}");
    let kept = disk.load(&key);
    let descriptor =
        wgpu::PipelineCacheDescriptor { label: None, data: kept.as_deref(), fallback: true };
    // SAFETY: the data came from `get_data` on such an adapter, and its checksum holds.
    let cache = unsafe { context.device.create_pipeline_cache(&descriptor) };
    let pipeline = create(Some(&cache));
    if kept.is_none() {
        cache.get_data().inspect(|data| disk.store(&key, data));
    }
    pipeline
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

fn create_pipeline(
    device: &wgpu::Device,
    shader: &Shader,
    module: &wgpu::ShaderModule,
    cache: Option<&wgpu::PipelineCache>,
) -> Pipeline {
    let layout = Signature::of(shader).layout(device);
    let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: &[Some(&layout)],
        ..Default::default()
    });

    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: Some(&pipeline_layout),
        module,
        entry_point: Some("main"),
        compilation_options: wgpu::PipelineCompilationOptions {
            constants: &[],
            zero_initialize_workgroup_memory: false,
        },
        cache,
    })
}
