//! Finds the driver of a device, opening it on first use.

use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use rushlight_ir::{Backend, Device, Error, Result, bail, ensure, error};

use crate::{block_on, fork};

/// The devices that hold data.
pub(crate) const DEVICES: [Device; 2] = [Device::Cpu, Device::WebGpu];

static CPU: LazyLock<rushlight_cpu::Cpu> = LazyLock::new(rushlight_cpu::Cpu::new);
static GPU: OnceLock<Box<dyn Backend>> = OnceLock::new();
static INFO: OnceLock<Result<GpuInfo>> = OnceLock::new();

/// The position in [`DEVICES`] of a device that holds data.
pub(crate) fn index(device: Device) -> usize {
    usize::from(device == Device::WebGpu)
}

/// The driver of `device`, if it is open and usable.
pub(crate) fn opened(device: Device) -> Option<&'static dyn Backend> {
    match device {
        Device::Cpu => Some(&*CPU),
        Device::WebGpu if !fork::gpu_is_inherited() => GPU.get().map(Box::as_ref),
        _ => None,
    }
}

pub(crate) fn backend(device: Device) -> Result<&'static dyn Backend> {
    static OPENING: Mutex<()> = Mutex::new(());
    loop {
        if let Some(backend) = opened(device) {
            return Ok(backend);
        }
        if device != Device::WebGpu {
            bail!(NotImplemented, "a tensor on device \"{device}\" has no data to read");
        }
        if cfg!(target_arch = "wasm32") {
            return Err(gpu_info().err().unwrap_or_else(not_awaited));
        }
        let _alone = OPENING.lock().unwrap_or_else(PoisonError::into_inner);
        block_on(open_gpu())?;
    }
}

fn start_using_driver() -> Result<()> {
    ensure!(
        !fork::gpu_is_inherited(),
        Runtime,
        "device \"webgpu\": a forked process cannot use its parent's GPU; start it with \"spawn\""
    );
    fork::note_gpu_use();
    Ok(())
}

/// Opens the WebGPU device. Native code does this on first use; a browser must await it first.
pub async fn open_gpu() -> Result<()> {
    start_using_driver()?;
    if GPU.get().is_none() {
        let opened = driver::open().await.map(|backend| _ = GPU.get_or_init(|| backend));
        if cfg!(target_arch = "wasm32") {
            // This is the only place where a browser can wait, so the answer is kept for later.
            let info = match opened.clone() {
                Ok(()) => driver::describe().await,
                Err(cause) => Err(cause),
            };
            INFO.get_or_init(|| info);
        }
        opened?;
    }
    Ok(())
}

fn not_awaited() -> Error {
    error!(Runtime, "device \"webgpu\": in a browser, await `open_gpu` first")
}

/// The adapter behind [`Device::WebGpu`].
#[derive(Clone, Debug)]
pub struct GpuInfo {
    pub name: String,
    pub api: String,
    pub driver: String,
    pub is_software: bool,
    pub features: Vec<&'static str>,
}

/// Describes the adapter that [`Device::WebGpu`] uses, or says why there is none.
pub fn gpu_info() -> Result<GpuInfo> {
    if cfg!(target_arch = "wasm32") {
        return INFO.get().cloned().unwrap_or_else(|| Err(not_awaited()));
    }
    let describe = || start_using_driver().and_then(|()| block_on(driver::describe()));
    INFO.get_or_init(describe).clone()
}

/// A real GPU if there is one, else the CPU, which is faster than a software adapter.
pub fn best_device() -> Device {
    match gpu_info() {
        Ok(info) if !info.is_software && !fork::gpu_is_inherited() => Device::WebGpu,
        _ => Device::Cpu,
    }
}

/// Gives a device's pooled memory back to the system.
pub fn empty_cache(device: Device) {
    if let Some(backend) = opened(device) {
        backend.empty_cache();
    }
}

#[cfg(feature = "webgpu")]
mod driver {
    use super::{Backend, GpuInfo, Result};

    pub async fn open() -> Result<Box<dyn Backend>> {
        Ok(Box::new(rushlight_webgpu::open().await?))
    }

    pub async fn describe() -> Result<GpuInfo> {
        let rushlight_webgpu::GpuInfo { name, api, driver, is_software, features } =
            rushlight_webgpu::describe().await?;
        Ok(GpuInfo { name, api, driver, is_software, features })
    }
}

#[cfg(not(feature = "webgpu"))]
mod driver {
    use super::{Backend, GpuInfo, Result, bail};

    const ABSENT: &str = "device \"webgpu\": this build lacks the Cargo feature `webgpu`";

    pub async fn open() -> Result<Box<dyn Backend>> {
        bail!(Runtime, "{ABSENT}")
    }

    pub async fn describe() -> Result<GpuInfo> {
        bail!(Runtime, "{ABSENT}")
    }
}
