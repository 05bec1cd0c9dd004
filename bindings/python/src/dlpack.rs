//! DLPack capsules of CPU memory, in both directions, with and without a version.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use rushlight::engine::Export;
use rushlight::{Category, DType, Layout, Result, Tensor, bail, ensure, error};

use crate::boundary::{Outcome, detached, guarded};
use crate::buffers::Foreign;
use crate::handles::Held;
use crate::tensor_object::{tensor_of, wrap};

const CPU: i32 = 1;
const READ_ONLY: u64 = 1;

#[repr(C)]
struct Description {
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
struct Unversioned {
    description: Description,
    context: *mut c_void,
    deleter: Deleter<Self>,
}

#[repr(C)]
struct Versioned {
    version: [u32; 2],
    context: *mut c_void,
    deleter: Deleter<Self>,
    flags: u64,
    description: Description,
}

/// What the two kinds of managed tensor have in common.
trait Managed: Sized {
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

/// A capsule that shares a CPU tensor's memory.
#[pyfunction]
pub fn to_dlpack<'py>(tensor: &Bound<'py, PyAny>, versioned: bool) -> PyResult<Bound<'py, PyAny>> {
    let py = tensor.py();
    guarded(py, || {
        let tensor = tensor_of(tensor.as_borrowed())
            .ok_or_else(|| error!(Type, "to_dlpack: expected a Tensor"))?;
        if versioned { lend::<Versioned>(py, tensor) } else { lend::<Unversioned>(py, tensor) }
    })
}

fn lend<'py, M: Managed>(py: Python<'py>, tensor: &Tensor) -> Outcome<Bound<'py, PyAny>> {
    unsafe extern "C" fn free<M>(managed: *mut M) {
        // SAFETY: this deleter is only given to the first field of a boxed `Lent`.
        drop(unsafe { Box::from_raw(managed.cast::<Lent<M>>()) });
    }
    let export = detached(py, || tensor.storage().export())?;
    let (dtype, rank) = (tensor.dtype(), tensor.rank());
    let shape = tensor.shape().iter().map(|&size| size as i64);
    let sizes: Vec<_> = shape.chain(tensor.strides().iter().map(|&step| step as i64)).collect();
    let description = Description {
        data: export.address().as_ptr().wrapping_add(tensor.storage_offset() * dtype.size()).cast(),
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
    // SAFETY: the pointer is a managed tensor of kind `M` that nothing else owns.
    Ok(unsafe { owning_capsule::<M>(py, Box::into_raw(Box::new(lent)).cast()) }?)
}

/// A capsule that calls the deleter of `managed` unless a consumer renames it first.
///
/// # Safety
/// `managed` must be valid, and the capsule becomes its only owner.
unsafe fn owning_capsule<M: Managed>(
    py: Python<'_>,
    managed: *mut M,
) -> PyResult<Bound<'_, PyAny>> {
    unsafe extern "C" fn destroy<M: Managed>(capsule: *mut PyObject) {
        // SAFETY: a capsule that still has its first name owns a managed tensor of kind `M`.
        unsafe {
            if ffi::PyCapsule_IsValid(capsule, M::NAMES[0].as_ptr()) != 0 {
                let managed = ffi::PyCapsule_GetPointer(capsule, M::NAMES[0].as_ptr()).cast::<M>();
                if let Some(deleter) = (*managed).deleter() {
                    deleter(managed);
                }
            }
        }
    }
    // SAFETY: the name is static, and the call gives a new reference or null.
    unsafe {
        let capsule = ffi::PyCapsule_New(managed.cast(), M::NAMES[0].as_ptr(), Some(destroy::<M>));
        Bound::from_owned_ptr_or_err(py, capsule)
    }
}

/// A tensor on the memory of a capsule, which this consumes.
#[pyfunction]
pub fn from_dlpack<'py>(capsule: &Bound<'py, PyCapsule>) -> PyResult<Bound<'py, PyAny>> {
    guarded(capsule.py(), || {
        let tensor = match take::<Versioned>(capsule)? {
            Some(tensor) => Some(tensor),
            None => take::<Unversioned>(capsule)?,
        };
        let used = || {
            error!(Runtime, "from_dlpack: this capsule holds no tensor, or was already consumed")
        };
        Ok(wrap(capsule.py(), tensor.ok_or_else(used)?)?)
    })
}

fn take<M: Managed>(capsule: &Bound<'_, PyCapsule>) -> Outcome<Option<Tensor>> {
    let [fresh, used] = M::NAMES.map(CStr::as_ptr);
    // SAFETY: by DLPack's contract, a capsule of this name owns a valid managed tensor, and
    // renaming it passes that to us. A capsule of our own then runs the deleter under Python's lock.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule.as_ptr(), fresh) == 0 {
            return Ok(None);
        }
        let managed = ffi::PyCapsule_GetPointer(capsule.as_ptr(), fresh).cast::<M>();
        let (description, is_writable) = (*managed).contents()?;
        let foreign = description.foreign(is_writable)?;
        ffi::PyCapsule_SetName(capsule.as_ptr(), used);
        let owner = Held::new(owning_capsule(capsule.py(), managed)?.unbind());
        Ok(Some(foreign.into_tensor(Some(Box::new(owner)))?))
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
