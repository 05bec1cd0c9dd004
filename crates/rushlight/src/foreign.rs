//! Tensors on memory that another library owns.

use std::any::Any;
use std::ptr::NonNull;

use rushlight_engine::Storage;
use rushlight_ir::{DType, Device, Layout, Result, bail};
use rushlight_tensor::Tensor;

/// Elements in foreign memory. `first` is the address of the one whose indices are all zero.
pub struct Foreign {
    pub first: *mut u8,
    pub layout: Layout,
    pub dtype: DType,
    pub is_writable: bool,
}

impl Foreign {
    /// A tensor on this memory, which keeps `owner`. Without an owner, or if the memory is
    /// read-only or misaligned, a tensor on a copy.
    ///
    /// # Safety
    /// The memory from the lowest element to the highest must be valid now, and for as long as
    /// `owner` lives.
    pub unsafe fn into_tensor(
        mut self,
        owner: Option<Box<dyn Any + Send + Sync>>,
    ) -> Result<Tensor> {
        if self.layout.numel() == 0 {
            return Tensor::from_bytes(&[], &self.layout.shape[..], self.dtype, Device::Cpu);
        }
        let (size, (low, high)) = (self.dtype.size(), self.layout.span());
        let Some(start) = NonNull::new(self.first.wrapping_offset(low * size as isize)) else {
            bail!(Value, "cannot make a tensor from a null pointer");
        };
        let bytes = (high - low + 1) as usize * size;
        self.layout.offset = low.unsigned_abs();
        let can_share =
            self.is_writable && start.addr().get().is_multiple_of(self.dtype.real().size());
        // SAFETY: the caller's promise covers these bytes, and shared ones are aligned.
        let storage = unsafe {
            match owner {
                Some(owner) if can_share => Storage::from_host(start, bytes, owner),
                _ => Storage::from_bytes(
                    Device::Cpu,
                    std::slice::from_raw_parts(start.as_ptr(), bytes),
                )?,
            }
        };
        Tensor::from_storage(storage, self.layout, self.dtype)
    }
}
