//! `tensor[key]` and `tensor[key] = value`: turns Python's key into a list of indices.

use std::ffi::{c_int, c_void};

use pyo3::Borrowed;
use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::types::{PyEllipsis, PyList, PySlice, PyTuple};
use rushlight::dispatch::Value;
use rushlight::{DType, Device, Index, Scalar, Tensor, error};
use smallvec::SmallVec;

use crate::arguments::{plain_number, to_value};
use crate::boundary::{Outcome, detached, slot};
use crate::heap_type::Slot;
use crate::interception::Intercepted;
use crate::nested::collect;
use crate::tensor_object::{tensor_of, wrap};

type Indices = SmallVec<[Index; 5]>;

pub fn slots() -> [Slot; 2] {
    [(ffi::Py_mp_subscript, get as *const c_void), (ffi::Py_mp_ass_subscript, set as *const c_void)]
}

unsafe extern "C" fn get(tensor: *mut PyObject, key: *mut PyObject) -> *mut PyObject {
    // SAFETY: Python calls this slot attached, with live objects.
    unsafe {
        slot(|py| {
            let objects = &[Borrowed::from_ptr(py, tensor), Borrowed::from_ptr(py, key)];
            Intercepted { namespace: "method", name: "__getitem__", objects, keywords: &[] }
                .or_run(py, || read(objects[0], &objects[1]))
        })
    }
}

unsafe extern "C" fn set(tensor: *mut PyObject, key: *mut PyObject, value: *mut PyObject) -> c_int {
    // SAFETY: Python calls this slot attached, with live objects; `value` is null for `del`.
    unsafe {
        let result =
            slot(|py| {
                let value = Borrowed::from_ptr_or_opt(py, value)
                    .ok_or_else(|| error!(Type, "Tensor does not support deleting items"))?;
                let objects = &[Borrowed::from_ptr(py, tensor), Borrowed::from_ptr(py, key), value];
                Intercepted { namespace: "method", name: "__setitem__", objects, keywords: &[] }
                    .or_run(py, || {
                        write(objects[0], &objects[1], value)?;
                        Ok(py.None().into_bound(py))
                    })
            });
        ffi::Py_XDECREF(result);
        -c_int::from(result.is_null())
    }
}

fn receiver<'a>(object: Borrowed<'a, '_, PyAny>) -> Outcome<&'a Tensor> {
    Ok(tensor_of(object).ok_or_else(|| error!(Type, "only a Tensor can be indexed here"))?)
}

/// Runs `action`, without the interpreter's lock if a mask makes it wait for values.
fn waiting_for_masks<T: Send>(
    py: Python<'_>,
    indices: &[Index],
    action: impl Send + FnOnce() -> T,
) -> T {
    let is_mask = |index: &Index| matches!(index, Index::Tensor(t) if t.dtype().size() == 1);
    if indices.iter().any(is_mask) { detached(py, action) } else { action() }
}

fn read<'py>(
    tensor: Borrowed<'_, 'py, PyAny>,
    key: &Bound<'py, PyAny>,
) -> Outcome<Bound<'py, PyAny>> {
    let (py, tensor, indices) = (key.py(), receiver(tensor)?, parse_key(key)?);
    Ok(wrap(py, waiting_for_masks(py, &indices, || tensor.index(&indices))?)?)
}

fn write(
    tensor: Borrowed<'_, '_, PyAny>,
    key: &Bound<'_, PyAny>,
    value: Borrowed<'_, '_, PyAny>,
) -> Outcome<()> {
    let (tensor, indices, value) = (receiver(tensor)?, parse_key(key)?, to_value(value)?);
    Ok(waiting_for_masks(key.py(), &indices, || match &value {
        Value::Tensor(source) => tensor.assign(&indices, source),
        Value::Scalar(number) => tensor.assign_scalar(&indices, *number),
        other => Err(error!(Type, "can't assign {} to a Tensor", other.type_name())),
    })?)
}

fn parse_key(key: &Bound<'_, PyAny>) -> Outcome<Indices> {
    let mut indices = Indices::new();
    if let Ok(tuple) = key.cast::<PyTuple>() {
        for item in tuple.iter_borrowed() {
            indices.push(parse_index(&item)?);
        }
    } else if let Some(list) = key.cast::<PyList>().ok().filter(|list| stands_for_tuple(list)) {
        for item in list {
            indices.push(parse_index(&item)?);
        }
    } else {
        indices.push(parse_index(key)?);
    }
    Ok(indices)
}

/// PyTorch keeps NumPy's old rule: a short list with anything but numbers in it is read as a tuple.
fn stands_for_tuple(list: &Bound<'_, PyList>) -> bool {
    let is_index_of_its_own = |item: Bound<'_, PyAny>| {
        // SAFETY: `item` is a live object.
        let is_sequence = unsafe { ffi::PySequence_Check(item.as_ptr()) } != 0;
        is_sequence
            || item.is_none()
            || item.is_instance_of::<PySlice>()
            || item.is_instance_of::<PyEllipsis>()
    };
    list.len() < 32 && list.iter().any(is_index_of_its_own)
}

fn parse_index(item: &Bound<'_, PyAny>) -> Outcome<Index> {
    let invalid = || {
        let given = item.get_type().name().map(|name| name.to_string()).unwrap_or_default();
        error!(
            Index,
            "only integers, slices (`:`), ellipsis (`...`), None and integer or bool tensors are \
             valid indices (got {given})"
        )
    };
    if item.is_instance_of::<PySlice>() {
        return parse_slice(item);
    }
    Ok(match plain_number(item)? {
        Some(Scalar::Int(position)) => Index::Int(position),
        Some(Scalar::Bool(flag)) => Index::Bool(flag),
        Some(_) => return Err(invalid().into()),
        None if item.is_none() => Index::NewAxis,
        None if item.is_instance_of::<PyEllipsis>() => Index::Ellipsis,
        None if let Some(tensor) = tensor_of(item.as_borrowed()) => Index::Tensor(tensor.clone()),
        None => {
            let positions = collect(item, None, Device::Cpu).map_err(|_| invalid())?;
            let is_list = item.is_instance_of::<PyList>() || item.is_instance_of::<PyTuple>();
            let is_mask = matches!(positions.dtype(), DType::Bool | DType::U8);
            let widens =
                !is_mask && (is_list || positions.numel() == 0 || positions.dtype().is_integer());
            Index::Tensor(if widens { positions.to_dtype(DType::I64)? } else { positions })
        }
    })
}

fn parse_slice(slice: &Bound<'_, PyAny>) -> Outcome<Index> {
    let (mut start, mut stop, mut step) = (0, 0, 0);
    // SAFETY: `slice` is a slice, and the three places are writable.
    if unsafe { ffi::PySlice_Unpack(slice.as_ptr(), &mut start, &mut stop, &mut step) } < 0 {
        return Err(PyErr::fetch(slice.py()).into());
    }
    Ok(Index::Slice {
        start: (start != 0).then_some(start as i64),
        stop: (stop != isize::MAX).then_some(stop as i64),
        step: step as i64,
    })
}
