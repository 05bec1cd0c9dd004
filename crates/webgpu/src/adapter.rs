//! Finds the best adapter, and opens it.

use rushlight_codegen::Target;
use rushlight_ir::{Error, Result, error};
use wgpu::{DeviceType, Features};

use crate::WebGpu;
use crate::context::Context;

/// More would not help the fuser, and some drivers claim a million.
const MAX_BINDINGS: u32 = 32;

const COOPERATIVE: Features = Features::SHADER_F16.union(Features::EXPERIMENTAL_COOPERATIVE_MATRIX);

/// The adapter that [`open`] uses.
#[derive(Clone, Debug)]
pub struct GpuInfo {
    pub name: String,
    /// Vulkan, Metal, Direct3D 12 or a browser's WebGPU.
    pub api: String,
    pub driver: String,
    /// Whether it is a program on the CPU.
    pub is_software: bool,
    /// Which of `float16`, `float64`, `int64` and `subgroups` it offers.
    pub features: Vec<&'static str>,
}

fn is_held_to_default_limits() -> bool {
    std::env::var("RUSHLIGHT_LIMITS").is_ok_and(|value| value == "webgpu")
}

fn no_adapter() -> Error {
    let remedy = if cfg!(target_arch = "wasm32") {
        "use a browser that has WebGPU, on a page served over HTTPS or from localhost"
    } else {
        "install your GPU's Vulkan, Metal or Direct3D 12 driver (on Debian, `mesa-vulkan-drivers` \
         also has a software adapter)"
    };
    error!(Runtime, "device \"webgpu\": no GPU adapter was found; {remedy}, or use device \"cpu\"")
}

async fn best_adapter() -> Result<wgpu::Adapter> {
    // Outside a page or a worker, wgpu would panic.
    if cfg!(target_arch = "wasm32") && !wgpu::util::is_browser_webgpu_supported().await {
        return Err(no_adapter());
    }
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::empty();
    // wgpu prefers a discrete GPU, then an integrated one, and software last.
    let power_preference = wgpu::PowerPreference::HighPerformance;
    let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
    let adapter = wgpu::Instance::new(descriptor.with_env()).request_adapter(&options).await;
    adapter.map_err(|_| no_adapter())
}

/// Describes the adapter without the cost of opening it.
pub async fn describe() -> Result<GpuInfo> {
    let adapter = best_adapter().await?;
    let info = adapter.get_info();
    let offered = if is_held_to_default_limits() { Features::empty() } else { adapter.features() };
    let names = [
        (Features::SHADER_F16, "float16"),
        (Features::SHADER_F64, "float64"),
        (Features::SHADER_INT64, "int64"),
        (Features::SUBGROUP, "subgroups"),
    ];
    let features = names.into_iter().filter(|&(feature, _)| offered.contains(feature));
    Ok(GpuInfo {
        api: info.backend.to_string(),
        driver: format!("{} {}", info.driver, info.driver_info).trim().into(),
        is_software: info.device_type == DeviceType::Cpu,
        features: features.map(|(_, name)| name).collect(),
        name: info.name,
    })
}

/// Opens the best adapter with all that it offers, unless `RUSHLIGHT_LIMITS=webgpu` is set.
pub async fn open() -> Result<WebGpu> {
    open_device(is_held_to_default_limits().then(wgpu::Limits::default)).await
}

/// Opens the best adapter with only the limits and features that every browser gives.
pub async fn open_with_default_limits() -> Result<WebGpu> {
    open_device(Some(wgpu::Limits::default())).await
}

/// Like [`open_with_default_limits`], with bindings so short that small tests need windows.
#[doc(hidden)]
pub async fn open_with_binding_limit(bytes: u64) -> Result<WebGpu> {
    open_device(Some(wgpu::Limits { max_storage_buffer_binding_size: bytes, ..Default::default() }))
        .await
}

fn has_cooperative_matrices(adapter: &wgpu::Adapter) -> bool {
    use wgpu::CooperativeScalarType::{F16, F32};
    let info = adapter.get_info();
    let suits = |x: &wgpu::CooperativeMatrixProperties| {
        [x.m_size, x.n_size, x.k_size] == [16; 3] && (x.ab_type, x.cr_type) == (F16, F32)
    };
    adapter.features().contains(COOPERATIVE)
        && [info.subgroup_min_size, info.subgroup_max_size] == [32; 2]
        && adapter.limits().max_compute_workgroup_storage_size >= 36 << 10
        && adapter.cooperative_matrix_properties().iter().any(suits)
}

async fn open_device(held_to: Option<wgpu::Limits>) -> Result<WebGpu> {
    let adapter = best_adapter().await?;
    let info = adapter.get_info();
    let is_software = info.device_type == DeviceType::Cpu;
    let mut useful = Features::SHADER_F64 | Features::SHADER_INT64;
    // A browser's reads cannot be waited for, and its subgroups need another dialect of WGSL.
    if cfg!(not(target_arch = "wasm32")) {
        useful |= Features::TIMESTAMP_QUERY;
        useful.set(Features::SUBGROUP, info.subgroup_min_size == info.subgroup_max_size);
        useful.set(Features::PIPELINE_CACHE, !is_software);
        useful.set(COOPERATIVE, has_cooperative_matrices(&adapter));
    }
    let (features, limits) = match held_to {
        Some(limits) => (Features::empty(), limits),
        None => (adapter.features() & useful, adapter.limits()),
    };
    let descriptor = wgpu::DeviceDescriptor {
        required_features: features,
        required_limits: limits.clone(),
        experimental_features: match features.contains(COOPERATIVE) {
            // SAFETY: the one such feature is used on aligned tiles that are wholly in range.
            true => unsafe { wgpu::ExperimentalFeatures::enabled() },
            false => wgpu::ExperimentalFeatures::disabled(),
        },
        ..Default::default()
    };
    let (device, queue) = adapter.request_device(&descriptor).await.map_err(|cause| {
        error!(Runtime, "device \"webgpu\": cannot open {}: {cause}", info.name)
    })?;
    let target = Target {
        int64: features.contains(Features::SHADER_INT64),
        float64: features.contains(Features::SHADER_INT64 | Features::SHADER_F64),
        is_software,
        subgroup: if features.contains(Features::SUBGROUP) { info.subgroup_min_size } else { 1 },
        cooperative_matrices: features.contains(COOPERATIVE),
        cuda: None,
        max_bindings: limits.max_storage_buffers_per_shader_stage.min(MAX_BINDINGS) as usize,
        max_binding_bytes: limits.max_storage_buffer_binding_size.min(1 << 31) as usize / 16 * 16,
        binding_alignment: limits.min_storage_buffer_offset_alignment.max(16) as usize,
        max_workgroup_bytes: limits.max_compute_workgroup_storage_size as usize,
        max_invocations: limits.max_compute_invocations_per_workgroup,
    };
    WebGpu::new(Context::new(device, queue, target, &info))
}
