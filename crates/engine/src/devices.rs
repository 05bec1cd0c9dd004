//! Finds the driver of a device, opening it on first use.

use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use rushlight_ir::{Backend, Device, Error, Result, bail, ensure, error};

use crate::{block_on, cuda, fork};

/// The devices that can hold data.
pub(crate) const DEVICES: [Device; 2 + cuda::MAX_CARDS] = {
    let mut devices = [Device::Cpu; _];
    devices[1] = Device::WebGpu;
    let mut card = 0;
    while card < cuda::MAX_CARDS {
        devices[2 + card] = Device::Cuda(card as u8);
        card += 1;
    }
    devices
};

static CPU: LazyLock<rushlight_cpu::Cpu> = LazyLock::new(rushlight_cpu::Cpu::new);
static GPU: OnceLock<Box<dyn Backend>> = OnceLock::new();
static INFO: OnceLock<Result<GpuInfo>> = OnceLock::new();

/// The position in [`DEVICES`] of a device that holds data.
pub(crate) fn index(device: Device) -> usize {
    match device {
        Device::Cuda(card) => 2 + usize::from(card),
        _ => usize::from(device == Device::WebGpu),
    }
}

/// The driver of `device`, if it is open and usable.
pub(crate) fn opened(device: Device) -> Option<&'static dyn Backend> {
    match device {
        Device::Cpu => Some(&*CPU),
        _ if fork::gpu_is_inherited() => None,
        Device::WebGpu => GPU.get().map(Box::as_ref),
        Device::Cuda(card) => cuda::opened(card),
        _ => None,
    }
}

pub(crate) fn all_opened() -> impl Iterator<Item = (Device, &'static dyn Backend)> {
    DEVICES.into_iter().filter_map(|device| Some((device, opened(device)?)))
}

pub(crate) fn backend(device: Device) -> Result<&'static dyn Backend> {
    static OPENING: Mutex<()> = Mutex::new(());
    loop {
        if let Some(backend) = opened(device) {
            return Ok(backend);
        }
        let _alone = OPENING.lock().unwrap_or_else(PoisonError::into_inner);
        match device {
            Device::Cuda(card) => cuda::open(card)?,
            Device::WebGpu if cfg!(target_arch = "wasm32") => {
                return Err(gpu_info().err().unwrap_or_else(not_awaited));
            }
            Device::WebGpu => block_on(open_gpu())?,
            _ => bail!(NotImplemented, "a tensor on device \"{device}\" has no data to read"),
        }
    }
}

pub(crate) fn start_using_driver(name: &str) -> Result<()> {
    ensure!(
        !fork::gpu_is_inherited(),
        Runtime,
        "device \"{name}\": a forked process cannot use its parent's GPU; start it with \"spawn\""
    );
    fork::note_gpu_use();
    Ok(())
}

/// Opens the WebGPU device. Native code does this on first use; a browser must await it first.
pub async fn open_gpu() -> Result<()> {
    start_using_driver("webgpu")?;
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
    let describe = || start_using_driver("webgpu").and_then(|()| block_on(driver::describe()));
    INFO.get_or_init(describe).clone()
}

/// Whether a GPU has been opened. Asking starts no driver.
pub fn has_open_gpu() -> bool {
    all_opened().any(|(device, _)| device != Device::Cpu)
}

/// Whether [`Device::WebGpu`] can be used, and is no program on the CPU.
pub fn has_real_adapter() -> bool {
    !fork::gpu_is_inherited() && gpu_info().is_ok_and(|info| !info.is_software)
}

/// A real GPU if there is one, else the CPU, which is faster than a software adapter.
pub fn best_device() -> Device {
    if cuda::count().is_ok() && !fork::gpu_is_inherited() {
        Device::Cuda(0)
    } else if has_real_adapter() {
        Device::WebGpu
    } else {
        Device::Cpu
    }
}

/// Gives a device's pooled memory back to the system.
pub fn empty_cache(device: Device) {
    if let Some(backend) = opened(device) {
        // This notes the peak.
        crate::memory(device);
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
