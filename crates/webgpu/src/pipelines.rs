//! Compiles shaders, and remembers them.
//!
//! A plan asks for all its shaders before it launches any. So compiling is put off until the first
//! launch, and then done for all of them at once, on all cores.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{Poll, Waker};

use rushlight_codegen::{Shader, Target};
use rushlight_ir::{Error, Result, error};
use wgpu::BufferBindingType;

use crate::cache::Cache;
use crate::context::{Context, lock};
use crate::errors::checked;

/// Some drivers' compilers recurse deeply.
const COMPILER_STACK_BYTES: usize = 16 << 20;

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

/// A pipeline that has been asked for.
pub(crate) type Requested = Arc<OnceLock<Result<Pipeline>>>;

pub(crate) struct Pipelines {
    cache: Mutex<Cache<Shader, Requested>>,
    /// Stays locked while they are compiled.
    waiting: Mutex<Vec<(Shader, Requested)>>,
    compiles: AtomicU64,
    prints_source: bool,
}

impl Pipelines {
    pub fn new() -> Self {
        Self {
            cache: Mutex::new(Cache::new(2048)),
            waiting: Mutex::default(),
            compiles: AtomicU64::new(0),
            prints_source: std::env::var("RUSHLIGHT_DEBUG").is_ok_and(|v| v.contains("source")),
        }
    }

    pub fn compiles(&self) -> u64 {
        self.compiles.load(Ordering::Relaxed)
    }

    pub fn request(&self, shader: Shader) -> Requested {
        let mut cache = lock(&self.cache);
        cache.get(&shader).unwrap_or_else(|| {
            let requested = Requested::default();
            self.compiles.fetch_add(1, Ordering::Relaxed);
            lock(&self.waiting).push((shader.clone(), requested.clone()));
            cache.insert(shader, requested.clone());
            requested
        })
    }

    pub fn get<'a>(&self, context: &Context, requested: &'a Requested) -> Result<&'a Pipeline> {
        if requested.get().is_none() {
            self.compile_waiting(context);
        }
        let abandoned = || Err(error!(Runtime, "device \"webgpu\": the shader compiler crashed"));
        requested.get_or_init(abandoned).as_ref().map_err(Error::clone)
    }

    fn compile_waiting(&self, context: &Context) {
        let mut waiting = lock(&self.waiting);
        let (jobs, next) = (std::mem::take(&mut *waiting), AtomicUsize::new(0));
        if self.prints_source {
            jobs.iter().for_each(|(shader, _)| eprintln!("{}", shader.source(&context.target)));
        }
        let work = || {
            while let Some((shader, requested)) = jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
                requested.get_or_init(|| compile(context, shader));
            }
        };
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        if cfg!(target_arch = "wasm32") || cores.min(jobs.len()) < 2 {
            return work();
        }
        std::thread::scope(|scope| {
            for _ in 1..cores.min(jobs.len()) {
                // If a thread cannot be started, the others do its share.
                let builder = std::thread::Builder::new().stack_size(COMPILER_STACK_BYTES);
                let _ = builder.spawn_scoped(scope, work);
            }
            work();
        });
    }
}

fn compile(context: &Context, shader: &Shader) -> Result<Pipeline> {
    let mut complaints = String::new();
    let pipeline = checked(&context.device, || {
        let module = parse(&context.device, shader.source(&context.target));
        complaints = complaints_about(&module);
        create_pipeline(&context.device, shader, &module)
    });
    pipeline.map_err(|cause| Error::new(cause.kind(), format!("{cause}{complaints}")))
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
) -> Pipeline {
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
