//! What a host's device names mean, and the device that factories use when given none.

use std::cell::Cell;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use rushlight_engine as engine;
use rushlight_ir::{Device, Result, bail, ensure};

/// What the name `"cuda"` stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CudaAlias {
    Nothing,
    /// The CUDA cards.
    Cards,
    /// Those, or else the WebGPU device if it is a real GPU.
    RealGpu,
    WebGpu,
}

static CUDA_ALIAS: AtomicU8 = AtomicU8::new(CudaAlias::Cards as u8);

thread_local! {
    static DEFAULT_DEVICE: Cell<Device> = const { Cell::new(Device::Cpu) };
    static CURRENT_CARD: Cell<u8> = const { Cell::new(0) };
}

pub fn set_cuda_alias(alias: CudaAlias) {
    CUDA_ALIAS.store(alias as u8, Relaxed);
}

/// Whether `"cuda"` names the WebGPU device. Under [`CudaAlias::RealGpu`] the first call looks for
/// a GPU.
pub fn cuda_names_webgpu() -> bool {
    if CUDA_ALIAS.load(Relaxed) == CudaAlias::RealGpu as u8 {
        let stands_in = engine::cuda::count().is_err() && engine::has_real_adapter();
        set_cuda_alias(if stands_in { CudaAlias::WebGpu } else { CudaAlias::Cards });
    }
    CUDA_ALIAS.load(Relaxed) == CudaAlias::WebGpu as u8
}

/// How many CUDA cards `"cuda"` names, or why it names none.
pub fn cuda_cards() -> Result<usize> {
    ensure!(!cuda_names_webgpu(), Runtime, "device \"cuda\" names the WebGPU device");
    let is_off = CUDA_ALIAS.load(Relaxed) == CudaAlias::Nothing as u8;
    ensure!(!is_off, Runtime, "device \"cuda\" is turned off by `--gpu none`");
    engine::cuda::count()
}

/// Makes `"cuda"` without a number name this card, in this thread.
pub fn set_current_card(card: u8) {
    CURRENT_CARD.set(card);
}

/// The card that `"cuda"` names in this thread.
pub fn current_card() -> u8 {
    CURRENT_CARD.get()
}

/// The device that a name such as `"cpu"`, `"cuda:0"` or `"auto"` stands for.
pub fn parse_device(name: &str) -> Result<Device> {
    let (kind, digits) = name.split_once(':').map_or((name, None), |(kind, at)| (kind, Some(at)));
    let Ok(index) = digits.map(str::parse::<usize>).transpose() else {
        bail!(Runtime, "device \"{name}\": the index must be a number that is not negative");
    };
    let (device, count) = match kind {
        "cpu" => return Ok(Device::Cpu),
        "meta" => return Ok(Device::Meta),
        "auto" if cuda_cards().is_ok() => (Device::Cuda(CURRENT_CARD.get()), 1),
        "auto" if engine::has_real_adapter() => (Device::WebGpu, 1),
        "auto" => (Device::Cpu, 1),
        "webgpu" => (Device::WebGpu, 1),
        "cuda" if cuda_names_webgpu() => (Device::WebGpu, 1),
        "cuda" => (Device::Cuda(index.map_or(CURRENT_CARD.get(), |at| at as u8)), cuda_cards()?),
        _ => bail!(Runtime, "device \"{name}\": Rushlight has cpu, webgpu, cuda, meta and auto"),
    };
    ensure!(
        index.unwrap_or(0) < count,
        Runtime,
        "device \"{name}\": invalid device ordinal; the last is {kind}:{}",
        count - 1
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
