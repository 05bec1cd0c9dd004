//! DLPack's managed tensors of CPU memory, in both directions, with and without a version.

use std::ffi::{CStr, c_void};
use std::mem::ManuallyDrop;
use std::ptr::{NonNull, null_mut};

use rushlight_engine::Export;
use rushlight_ir::{Category, DType, Layout, Result, bail, ensure};
use rushlight_tensor::Tensor;

use crate::foreign::Foreign;

const CPU: i32 = 1;
const READ_ONLY: u64 = 1;

#[repr(C)]
pub struct Description {
    data: *mut c_void,
    device: [i32; 2],
    rank: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

type Deleter<T> = Option<unsafe extern "C" fn(*mut T)>;

#[repr(C)]
pub struct Unversioned {
    description: Description,
    context: *mut c_void,
    deleter: Deleter<Self>,
}

#[repr(C)]
pub struct Versioned {
    version: [u32; 2],
    context: *mut c_void,
    deleter: Deleter<Self>,
    flags: u64,
    description: Description,
}

/// What the two kinds of managed tensor have in common.
pub trait Managed: Sized + 'static {
    /// The capsule's name before a consumer takes it, and after.
    const NAMES: [&CStr; 2];
    fn new(description: Description, deleter: Deleter<Self>) -> Self;
    fn deleter(&self) -> Deleter<Self>;
    /// The description, and whether the memory is writable.
    fn contents(&self) -> Result<(&Description, bool)>;
}

impl Managed for Unversioned {
    const NAMES: [&CStr; 2] = [c"dltensor", c"used_dltensor"];

    fn new(description: Description, deleter: Deleter<Self>) -> Self {
        Self { description, context: null_mut(), deleter }
    }

    fn deleter(&self) -> Deleter<Self> {
        self.deleter
    }

    fn contents(&self) -> Result<(&Description, bool)> {
        Ok((&self.description, true))
    }
}

impl Managed for Versioned {
    const NAMES: [&CStr; 2] = [c"dltensor_versioned", c"used_dltensor_versioned"];

    fn new(description: Description, deleter: Deleter<Self>) -> Self {
        Self { version: [1, 0], context: null_mut(), deleter, flags: 0, description }
    }

    fn deleter(&self) -> Deleter<Self> {
        self.deleter
    }

    fn contents(&self) -> Result<(&Description, bool)> {
        let major = self.version[0];
        ensure!(
            major == 1,
            NotImplemented,
            "from_dlpack: version {major} of DLPack is not supported"
        );
        Ok((&self.description, self.flags & READ_ONLY == 0))
    }
}

fn type_code(dtype: DType) -> u8 {
    match dtype.category() {
        Category::Integer => u8::from(!dtype.is_signed()),
        Category::Float if dtype == DType::BF16 => 4,
        Category::Float if dtype == DType::F8E4M3 => 10,
        Category::Float if dtype == DType::F8E5M2 => 12,
        Category::Float => 2,
        Category::Complex => 5,
        Category::Bool => 6,
    }
}

/// A managed tensor, followed by what it points to.
#[repr(C)]
struct Lent<M> {
    managed: M,
    _sizes: Vec<i64>,
    _export: Export,
}

/// A managed tensor whose deleter runs when this is dropped.
pub struct Owned<M: Managed>(NonNull<M>);

// SAFETY: DLPack lets any thread call the deleter, and the description is only read.
unsafe impl<M: Managed> Send for Owned<M> {}
// SAFETY: as above.
unsafe impl<M: Managed> Sync for Owned<M> {}

impl<M: Managed> Owned<M> {
    /// Shares a CPU tensor's memory.
    pub fn lend(tensor: &Tensor) -> Result<Self> {
        unsafe extern "C" fn free<M>(managed: *mut M) {
            // SAFETY: this deleter is only given to the first field of a boxed `Lent`.
            drop(unsafe { Box::from_raw(managed.cast::<Lent<M>>()) });
        }
        let export = tensor.storage().export()?;
        let (dtype, rank) = (tensor.dtype(), tensor.rank());
        let shape = tensor.shape().iter().map(|&size| size as i64);
        let sizes: Vec<_> = shape.chain(tensor.strides().iter().map(|&step| step as i64)).collect();
        let description = Description {
            data: export
                .address()
                .as_ptr()
                .wrapping_add(tensor.storage_offset() * dtype.size())
                .cast(),
            device: [CPU, 0],
            rank: rank as i32,
            code: type_code(dtype),
            bits: 8 * dtype.size() as u8,
            lanes: 1,
            shape: sizes.as_ptr(),
            strides: sizes[rank..].as_ptr(),
            byte_offset: 0,
        };
        let lent =
            Lent { managed: M::new(description, Some(free::<M>)), _sizes: sizes, _export: export };
        Ok(Self(NonNull::from(Box::leak(Box::new(lent))).cast()))
    }

    /// # Safety
    /// `managed` must be valid, and this becomes its only owner.
    pub unsafe fn from_raw(managed: NonNull<M>) -> Self {
        Self(managed)
    }

    /// Leaves it to the caller to run the deleter.
    pub fn into_raw(self) -> NonNull<M> {
        ManuallyDrop::new(self).0
    }

    /// The memory, which is valid until the deleter runs.
    pub fn foreign(&self) -> Result<Foreign> {
        // SAFETY: the managed tensor is valid.
        unsafe {
            let (description, is_writable) = self.0.as_ref().contents()?;
            description.foreign(is_writable)
        }
    }
}

impl<M: Managed> Drop for Owned<M> {
    fn drop(&mut self) {
        // SAFETY: the managed tensor is valid, and has no other owner.
        unsafe {
            if let Some(deleter) = self.0.as_ref().deleter() {
                deleter(self.0.as_ptr());
            }
        }
    }
}

impl Description {
    /// # Safety
    /// `shape`, and `strides` unless it is null, must point to `rank` numbers.
    unsafe fn foreign(&self, is_writable: bool) -> Result<Foreign> {
        let Self { device: [device, _], code, bits, lanes, .. } = *self;
        ensure!(
            device == CPU,
            NotImplemented,
            "from_dlpack: only CPU memory is supported, not device type {device}"
        );
        let matches =
            |&dtype: &DType| (type_code(dtype), 8 * dtype.size(), 1) == (code, bits.into(), lanes);
        let Some(dtype) = DType::ALL.into_iter().find(matches) else {
            bail!(
                Type,
                "from_dlpack: Rushlight has no dtype with code {code}, {bits} bits and {lanes} lanes"
            );
        };
        let dims = 0..self.rank.max(0) as usize;
        // SAFETY: the caller's promise.
        let read = |numbers: *const i64, dim| unsafe { *numbers.add(dim) };
        let shape: Vec<_> = dims.clone().map(|dim| read(self.shape, dim) as usize).collect();
        let mut layout = Layout::contiguous(&shape);
        if !self.strides.is_null() {
            layout.strides = dims.map(|dim| read(self.strides, dim) as isize).collect();
        }
        let first = self.data.cast::<u8>().wrapping_add(self.byte_offset as usize);
        Ok(Foreign { first, layout, dtype, is_writable })
    }
}
