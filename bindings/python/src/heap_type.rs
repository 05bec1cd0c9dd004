//! Makes a Python type from its slots. PyO3's classes cannot be called without a tuple of
//! arguments, or find the object that already wraps a value.

use std::ffi::{CStr, c_int, c_ulong, c_void};

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyType;

pub type Slot = (c_int, *const c_void);

/// A type whose instances are laid out as `T`, and that Python cannot instantiate.
///
/// # Safety
/// `T` must be `repr(C)` and start with a `PyObject`. Each slot must hold what its number calls
/// for, and live for ever.
pub unsafe fn new<T>(
    py: Python<'_>,
    name: &'static CStr,
    flags: c_ulong,
    slots: &[Slot],
) -> PyResult<Py<PyType>> {
    let mut slots: Vec<_> = (slots.iter().chain(&[(0, std::ptr::null())]))
        .map(|&(slot, pointer)| ffi::PyType_Slot { slot, pfunc: pointer.cast_mut() })
        .collect();
    let fixed = ffi::Py_TPFLAGS_DISALLOW_INSTANTIATION | ffi::Py_TPFLAGS_IMMUTABLETYPE;
    let mut spec = ffi::PyType_Spec {
        name: name.as_ptr(),
        basicsize: size_of::<T>() as c_int,
        itemsize: 0,
        flags: (ffi::Py_TPFLAGS_DEFAULT | fixed | flags) as _,
        slots: slots.as_mut_ptr(),
    };
    // SAFETY: the slots end with a zero, and the call gives a new reference or null.
    let made = unsafe { Bound::from_owned_ptr_or_err(py, ffi::PyType_FromSpec(&mut spec)) }?;
    Ok(made.cast_into()?.unbind())
}
