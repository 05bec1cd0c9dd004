//! The engine's services, from which a host's package builds devices, storages, generators and the
//! profiler.

use std::any::Any;
use std::sync::Arc;

use rushlight_engine as engine;
use rushlight_ir::Layout;

use super::prelude::*;
use crate::dispatch::{self, CudaAlias};

ops! {
    /// Runs what this thread has queued.
    flush() -> None [native reads] => engine::flush();
    /// Waits until a device has finished its work.
    synchronize(device: Device) -> None [native reads] => engine::block_on(engine::synchronize(device));
    /// Frees the buffers that a device keeps for reuse.
    empty_cache(device: Device) -> None [native reads] => { engine::empty_cache(device); Ok(()) };
    /// Whether operations are fused.
    fusion() -> bool [native] => Ok(engine::fusion());
    /// Turns fusion on or off.
    set_fusion(on: bool) -> None [native] => { engine::set_fusion(on); Ok(()) };
    /// Says whether handles may outlive their last use. Held temporaries then still fuse.
    set_recipes(on: bool) -> None [native] => { engine::set_recipes(on); Ok(()) };
    /// The number of threads that the CPU device uses.
    get_num_threads() -> int [torch] => Ok(engine::num_threads());
    /// Sets the number of threads that the CPU device uses.
    set_num_threads(count: i64) -> None [torch] => set_num_threads(count);
    /// Kernels, compiles, fallbacks, flushes and plans so far.
    totals() -> [int] [native] => Ok(engine::totals()).map(|t| (t.kernels, t.compiles, t.fallbacks, t.flushes, t.plans));
    /// The live, peak, reserved and peak reserved bytes of a device.
    memory(device: Device) -> [int] [native]
        => Ok(engine::memory(device)).map(|m| (m.live_bytes, m.peak_bytes, m.reserved_bytes, m.peak_reserved_bytes));
    /// The most bytes that all devices have held at once.
    peak_bytes() -> int [native] => Ok(engine::totals().peak_bytes);
    /// Restarts the record of peak memory.
    reset_peak_bytes() -> None [native] => { engine::reset_peak_bytes(); Ok(()) };
    /// The adapter's name, API, driver, whether it is software, and its features.
    gpu_info() -> any [native reads]
        => engine::gpu_info().map(|gpu| (gpu.name, gpu.api, gpu.driver, gpu.is_software, gpu.features));

    /// The device that a name stands for; the default device if there is no name.
    resolve_device(device: Device = None) -> device [native] => Ok(device);
    /// Sets this thread's default device.
    set_default_device(device: Device) -> None [native] => { dispatch::set_default_device(device); Ok(()) };
    /// Chooses what `"cuda"` names: `"auto"`, `"cuda"`, `"webgpu"` or `"none"`.
    set_cuda_alias(choice: &str) -> None [native] => cuda_alias(choice).map(dispatch::set_cuda_alias);
    /// Whether `"cuda"` names the WebGPU device.
    cuda_names_webgpu() -> bool [native] => Ok(dispatch::cuda_names_webgpu());
    /// The dtype of the enclosing autocast region.
    autocast_dtype(device: Device) -> (dtype?) [native] => Ok(dispatch::autocast_dtype(device));
    /// Turns autocast on or off.
    set_autocast_dtype(device: Device, dtype: Option<DType>) -> None [native]
        => { dispatch::set_autocast_dtype(device, dtype); Ok(()) };

    /// A number that no other living storage has.
    storage_id(input: &Tensor) -> int [native] => Ok(input.storage().id());
    /// How many tensors show a tensor's storage, itself included.
    storage_users(input: &Tensor) -> int [native] => Ok(input.storage().handles() - 1);
    /// A tensor's whole storage, as a vector of bytes.
    storage_bytes(input: &Tensor) [native] => {
        let storage = input.storage();
        let layout = Layout::contiguous(&[storage.bytes()]);
        Tensor::from_storage(storage, layout, DType::U8)
    };
    /// A new tensor on the storage of `input`, outside the graph.
    on_storage(input: &Tensor, dtype: DType, size: &[i64], stride: &[i64], offset: i64) [native]
        => on_storage(input, dtype, size, stride, offset);
    /// Shares a CPU storage for as long as the handle lives. Gives the handle and the first element's address.
    export(input: &Tensor) -> any [native reads] => export(input).map(|(export, address)| (hold(export), address));
    /// The address of the first element. On the CPU it is pinned from now on; on WebGPU it is only a token.
    data_ptr(input: &Tensor) -> int [method reads] => data_ptr(input);

    /// A new generator, or the global one if there is no seed.
    generator(seed: Option<Scalar>) -> any [native]
        => Ok(hold(seed.map_or_else(Generator::global, |seed| Generator::new(seed.to_i64() as u64))));
    /// Restarts a generator.
    seed_generator(generator: &Generator, seed: Scalar) -> None [native] => { generator.manual_seed(seed.to_i64() as u64); Ok(()) };
    /// The seed that a generator started from.
    initial_seed(generator: &Generator) -> int [native] => Ok(generator.initial_seed());
    /// A generator's state, as a vector of bytes.
    generator_state(generator: &Generator) [native] => {
        let state = generator.state();
        Tensor::from_bytes(&state, [state.len()], DType::U8, Device::Cpu)
    };
    /// Restores a generator's state.
    set_generator_state(generator: &Generator, state: &Tensor) -> None [native]
        => state.to_bytes().and_then(|bytes| generator.set_state(&bytes));
}

pub(super) fn hold(object: impl Any + Send + Sync) -> Opaque {
    Arc::new(object)
}

pub(super) fn held<T: Any>(handle: &Opaque) -> Result<&T> {
    handle.downcast_ref().ok_or_else(|| error!(Type, "this handle is of another kind"))
}

fn set_num_threads(count: i64) -> Result<()> {
    ensure!(count > 0, Runtime, "set_num_threads: expected a positive number, but got {count}");
    engine::set_num_threads(count as usize);
    Ok(())
}

fn cuda_alias(choice: &str) -> Result<CudaAlias> {
    Ok(match choice {
        "auto" => CudaAlias::RealGpu,
        "webgpu" => CudaAlias::WebGpu,
        "none" => CudaAlias::Nothing,
        "cuda" => engine::cuda::count().map(|_| CudaAlias::Cards)?,
        _ => bail!(Value, "gpu \"{choice}\": expected \"auto\", \"cuda\", \"webgpu\" or \"none\""),
    })
}

fn on_storage(
    source: &Tensor,
    dtype: DType,
    size: &[i64],
    stride: &[i64],
    offset: i64,
) -> Result<Tensor> {
    ensure!(size.len() == stride.len(), Runtime, "set_: {size:?} and {stride:?} differ in length");
    let is_negative = offset < 0 || size.iter().any(|&size| size < 0);
    ensure!(!is_negative, Runtime, "set_: the sizes {size:?} or the offset {offset} are negative");
    let shape = size.iter().map(|&size| size as usize).collect();
    let strides = stride.iter().map(|&step| step as isize).collect();
    Tensor::from_storage(
        source.storage(),
        Layout { shape, strides, offset: offset as usize },
        dtype,
    )
}

fn byte_offset(tensor: &Tensor) -> usize {
    tensor.storage_offset() * tensor.dtype().size()
}

fn export(tensor: &Tensor) -> Result<(engine::Export, usize)> {
    let export = tensor.storage().export()?;
    let address = export.address().as_ptr().expose_provenance() + byte_offset(tensor);
    Ok((export, address))
}

fn data_ptr(tensor: &Tensor) -> Result<usize> {
    Ok(match tensor.device() {
        _ if tensor.numel() == 0 => 0,
        Device::Meta => 0,
        Device::Cpu => tensor.storage().pin()?.as_ptr().expose_provenance() + byte_offset(tensor),
        Device::Cuda(_) => tensor.storage().device_address()? as usize + byte_offset(tensor),
        // Spread out, so that the ranges of two storages do not seem to overlap.
        _ => {
            (tensor.storage().id().wrapping_mul(0x9e37_79b9_7f4a_7c15_u64 as usize) >> 10 << 8)
                + byte_offset(tensor)
        }
    })
}
