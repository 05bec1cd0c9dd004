//! What a host's device names mean, and the device that factories use when given none.

use std::cell::Cell;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use rushlight_engine as engine;
use rushlight_ir::{Device, Result, bail, ensure};

/// What the name `"cuda"` stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CudaAlias {
    Nothing,
    /// The WebGPU device, if it is a real GPU.
    RealGpu,
    WebGpu,
}

static CUDA_ALIAS: AtomicU8 = AtomicU8::new(CudaAlias::Nothing as u8);

thread_local!(static DEFAULT_DEVICE: Cell<Device> = const { Cell::new(Device::Cpu) });

pub fn set_cuda_alias(alias: CudaAlias) {
    CUDA_ALIAS.store(alias as u8, Relaxed);
}

/// Whether `"cuda"` names the WebGPU device. Under [`CudaAlias::RealGpu`] the first call looks for
/// an adapter.
pub fn cuda_names_webgpu() -> bool {
    if CUDA_ALIAS.load(Relaxed) == CudaAlias::RealGpu as u8 {
        let found = engine::best_device() == Device::WebGpu;
        set_cuda_alias(if found { CudaAlias::WebGpu } else { CudaAlias::Nothing });
    }
    CUDA_ALIAS.load(Relaxed) == CudaAlias::WebGpu as u8
}

/// The device that a name such as `"cpu"`, `"cuda:0"` or `"auto"` stands for.
pub fn parse_device(name: &str) -> Result<Device> {
    let (kind, index) = name.split_once(':').unwrap_or((name, "0"));
    let Ok(index) = index.parse::<u32>() else {
        bail!(Runtime, "device \"{name}\": the index must be a number that is not negative");
    };
    let device = match kind {
        "cpu" => return Ok(Device::Cpu),
        "meta" => return Ok(Device::Meta),
        "auto" => engine::best_device(),
        "webgpu" => Device::WebGpu,
        "cuda" if cuda_names_webgpu() => Device::WebGpu,
        "cuda" => bail!(
            Runtime,
            "device \"{name}\" names no GPU here; use device \"webgpu\" or \"auto\", or run \
             `python -m rushlight --gpu webgpu`"
        ),
        _ => bail!(Runtime, "device \"{name}\": Rushlight has cpu, webgpu, cuda, meta and auto"),
    };
    ensure!(
        index == 0,
        Runtime,
        "device \"{name}\": invalid device ordinal; there is only {kind}:0"
    );
    Ok(device)
}

pub fn default_device() -> Device {
    DEFAULT_DEVICE.get()
}

/// Sets the default device of this thread.
pub fn set_default_device(device: Device) {
    DEFAULT_DEVICE.set(device);
}
