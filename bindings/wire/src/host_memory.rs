//! Tensors on the memory of a host that is a WebAssembly module of its own, as Pyodide is.

use std::sync::{Arc, OnceLock};

use rushlight::dispatch::Opaque;
use rushlight::engine::{HostMemory, Storage};
use rushlight::{DType, Device, Layout, Result, Scalar, Tensor, ensure, error};

/// Copies `count` bytes between the host's memory and this module's, to the host or from it.
pub type CopyBytes = fn(host: usize, own: usize, count: usize, to_host: bool);

static COPY: OnceLock<CopyBytes> = OnceLock::new();

pub fn reach_host_memory(copy: CopyBytes) {
    COPY.get_or_init(|| copy);
}

struct Block {
    address: usize,
    copy: CopyBytes,
    _owner: Opaque,
}

impl HostMemory for Block {
    fn address(&self) -> usize {
        self.address
    }

    fn fetch(&self, at: usize, into: &mut [u8]) {
        (self.copy)(self.address + at, into.as_mut_ptr().expose_provenance(), into.len(), false);
    }

    fn store(&self, at: usize, from: &[u8]) {
        (self.copy)(self.address + at, from.as_ptr().expose_provenance(), from.len(), true);
    }
}

fn block(owner: &Opaque, address: i64) -> Result<Box<dyn HostMemory>> {
    let copy = *COPY.get().ok_or_else(|| error!(Runtime, "this host has no memory to share"))?;
    Ok(Box::new(Block { address: address as usize, copy, _owner: Arc::clone(owner) }))
}

/// A tensor on memory that `owner` keeps, or on a copy. `first` is the address of its first element.
pub fn from_host(
    owner: &Opaque,
    first: Scalar,
    [shape, strides]: [&[i64]; 2],
    dtype: DType,
    is_shared: bool,
) -> Result<Tensor> {
    ensure!(shape.len() == strides.len(), Value, "a buffer's shape and strides differ in length");
    if shape.contains(&0) {
        return Tensor::from_bytes(&[], shape, dtype, Device::Cpu);
    }
    let mut layout = Layout {
        shape: shape.iter().map(|&size| size as usize).collect(),
        strides: strides.iter().map(|&step| step as isize).collect(),
        offset: 0,
    };
    let (size, (low, high)) = (dtype.size(), layout.span());
    layout.offset = low.unsigned_abs();
    let memory = block(owner, first.to_i64() - (layout.offset * size) as i64)?;
    let storage = Storage::from_host_memory(memory, (high - low + 1) as usize * size, is_shared)?;
    Tensor::from_storage(storage, layout, dtype)
}

/// Shares a tensor while the handle lives, or its whole storage for life. Gives the handle and the
/// first element's address; or nothing, if it needs `room` of the storage's size and has none.
pub fn share(
    tensor: &Tensor,
    for_life: bool,
    room: Option<(&Opaque, Scalar)>,
) -> Result<Option<(Opaque, usize)>> {
    let (storage, size) = (tensor.storage(), tensor.dtype().size());
    let bytes = if for_life || tensor.numel() == 0 {
        0..storage.bytes()
    } else {
        let (low, high) = tensor.layout().span();
        low as usize * size..(high as usize + 1) * size
    };
    let memory = room.map(|(owner, address)| block(owner, address.to_i64())).transpose()?;
    let Some((export, address)) = storage.export_to_host_memory(bytes, memory)? else {
        return Ok(None);
    };
    if for_life {
        storage.pin()?;
    }
    Ok(Some((Arc::new(export), address + tensor.storage_offset() * size)))
}
