//! `TensorBase`, the Python object that holds a tensor. A tensor has at most one at a time, whose
//! address is kept in the tensor's host slot. Attributes and weak references come from
//! the subclass that is written in Python.

use std::ffi::{c_int, c_void};
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;

use pyo3::exceptions::PyTypeError;
use pyo3::ffi::{self, PyObject, PyTypeObject};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyType;
use rushlight::Tensor;

use crate::boundary::{guarded, is_alone};
use crate::handles::Held;
use crate::registry::registry;
use crate::{handles, heap_type, indexing, operators};

#[repr(C)]
struct TensorObject {
    header: PyObject,
    tensor: ManuallyDrop<Tensor>,
}

static BASE: PyOnceLock<Py<PyType>> = PyOnceLock::new();

pub fn base_type(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    let make = || {
        let mut slots = vec![
            (ffi::Py_tp_dealloc, deallocate as *const c_void),
            (ffi::Py_tp_traverse, traverse as *const c_void),
            (ffi::Py_tp_hash, hash as *const c_void),
        ];
        slots.extend(operators::slots().into_iter().chain(indexing::slots()));
        let name = c"rushlight._native.TensorBase";
        let flags = ffi::Py_TPFLAGS_BASETYPE | ffi::Py_TPFLAGS_HAVE_GC;
        // SAFETY: `TensorObject` starts with the header, and each function suits its slot.
        unsafe { heap_type::new::<TensorObject>(py, name, flags, &slots) }
    };
    Ok(BASE.get_or_try_init(py, make)?.bind(py))
}

/// The tensor inside `object`, if it is one.
#[inline]
pub fn tensor_of<'a>(object: Borrowed<'a, '_, PyAny>) -> Option<&'a Tensor> {
    let base = BASE.get(object.py())?.as_ptr().cast::<PyTypeObject>();
    let class = object.get_type_ptr();
    let is_plain = registry().is_ok_and(|registry| registry.tensor.as_ptr() == class.cast());
    // SAFETY: both are live types. An instance of a subtype of the base starts with a
    // `TensorObject`, whose tensor is set before Python can see it and never replaced.
    unsafe {
        (is_plain || ffi::PyType_IsSubtype(class, base) != 0)
            .then(|| &*(*object.as_ptr().cast::<TensorObject>()).tensor)
    }
}

/// The Python object of a tensor: the one that it has, or else a new `Tensor`.
#[inline]
pub fn wrap(py: Python<'_>, tensor: Tensor) -> PyResult<Bound<'_, PyAny>> {
    let existing =
        std::ptr::with_exposed_provenance_mut::<PyObject>(tensor.host_slot().load(Relaxed));
    // SAFETY: `deallocate` clears the slot before the memory is freed. An object without
    // references is on its way there, running the callbacks of its weak references.
    unsafe {
        if !existing.is_null() && ffi::Py_REFCNT(existing) > 0 {
            return Ok(Bound::from_borrowed_ptr(py, existing));
        }
        allocate(registry()?.tensor.bind(py), tensor)
    }
}

/// An instance of a subclass that shares the data of `tensor`: a view of it, or else a new leaf.
#[pyfunction]
pub fn alias_as<'py>(
    class: &Bound<'py, PyType>,
    tensor: &Bound<'py, PyAny>,
    keep_history: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let is_subclass = class.is_subclass(base_type(class.py())?)?;
    let Some(tensor) = tensor_of(tensor.as_borrowed()).filter(|_| is_subclass) else {
        return Err(PyTypeError::new_err("expected a subclass of Tensor, and a Tensor"));
    };
    guarded(class.py(), || {
        let alias = if keep_history { tensor.alias()? } else { tensor.detach() };
        // SAFETY: `class` derives from the base.
        Ok(unsafe { allocate(class, alias) }?)
    })
}

/// # Safety
/// `class` must derive from `TensorBase`.
#[inline]
unsafe fn allocate<'py>(class: &Bound<'py, PyType>, tensor: Tensor) -> PyResult<Bound<'py, PyAny>> {
    // SAFETY: the new object has room for a `TensorObject`, and nothing runs before it is filled.
    unsafe {
        let object = ffi::PyType_GenericAlloc(class.as_type_ptr(), 0);
        let bound = Bound::from_owned_ptr_or_err(class.py(), object)?;
        tensor.host_slot().store(object.expose_provenance(), Relaxed);
        (&raw mut (*object.cast::<TensorObject>()).tensor).write(ManuallyDrop::new(tensor));
        Ok(bound)
    }
}

unsafe extern "C" fn deallocate(object: *mut PyObject) {
    // SAFETY: Python calls this once, attached, on an object that `allocate` filled. An instance
    // owns a reference to its heap type, and is freed by that type's `tp_free`.
    unsafe {
        ffi::PyObject_GC_UnTrack(object.cast());
        let tensor = ManuallyDrop::take(&mut (*object.cast::<TensorObject>()).tensor);
        if tensor.host_slot().load(Relaxed) == object.addr() {
            tensor.host_slot().store(0, Relaxed);
        }
        let class = ffi::Py_TYPE(object);
        let free: ffi::freefunc = std::mem::transmute(ffi::PyType_GetSlot(class, ffi::Py_tp_free));
        free(object.cast());
        ffi::Py_DECREF(class.cast());
        // There is nobody to raise to; the panic has already printed its message.
        let _ = catch_unwind(AssertUnwindSafe(|| drop(tensor)));
        handles::release_dropped(Python::assume_attached());
    }
}

/// Shows the collector the hooks that only this object keeps alive, since they often refer back to it.
unsafe extern "C" fn traverse(
    object: *mut PyObject,
    visit: ffi::visitproc,
    state: *mut c_void,
) -> c_int {
    // SAFETY: Python passes a filled object, and `visit` takes any object that this one keeps alive.
    unsafe {
        let mut status = visit(ffi::Py_TYPE(object).cast(), state);
        // The collector looks twice, and another thread must not change the answer in between.
        if is_alone() {
            (*object.cast::<TensorObject>()).tensor.for_each_private_hook(&mut |hook| {
                if let Some(hook) =
                    hook.downcast_ref().and_then(Held::object).filter(|_| status == 0)
                {
                    status = visit(hook.as_ptr(), state);
                }
            });
        }
        status
    }
}

extern "C" fn hash(object: *mut PyObject) -> ffi::Py_hash_t {
    object.addr() as ffi::Py_hash_t
}
