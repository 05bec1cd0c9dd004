//! DLPack's capsules, in both directions, with and without a version.

use std::ffi::CStr;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use rushlight::dlpack::{Managed, Owned, Unversioned, Versioned};
use rushlight::{Tensor, error};

use crate::boundary::{Outcome, detached, guarded};
use crate::handles::Held;
use crate::tensor_object::{tensor_of, wrap};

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
    let managed = detached(py, || Owned::<M>::lend(tensor))?;
    // SAFETY: nothing else owns the managed tensor.
    Ok(unsafe { owning_capsule(py, managed.into_raw().as_ptr()) }?)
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
                drop(Owned::from_raw(NonNull::new_unchecked(managed)));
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
        let foreign =
            ManuallyDrop::new(Owned::from_raw(NonNull::new_unchecked(managed))).foreign()?;
        ffi::PyCapsule_SetName(capsule.as_ptr(), used);
        let owner = Held::new(owning_capsule(capsule.py(), managed)?.unbind());
        Ok(Some(foreign.into_tensor(Some(Box::new(owner)))?))
    }
}
