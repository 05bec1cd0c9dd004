//! Converts the op table's results into Python objects.

use std::sync::{Mutex, PoisonError};

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyComplex, PyList, PyTuple};
use rushlight::dispatch::{Entry, Output, cuda_names_webgpu};
use rushlight::{Device, Scalar};

use crate::handles::{Handle, Held};
use crate::registry::registry;
use crate::tensor_object::wrap;

/// Whether `returns` lists so many parts. `torch.lu` gives fewer, as a plain tuple, unless asked.
fn names_all(returns: &str, count: usize) -> bool {
    returns.starts_with('(') && returns.matches(',').count() + 1 == count
}

/// The result of an entry: a named tuple if the table names its parts.
#[inline]
pub fn entry_result<'py>(
    py: Python<'py>,
    entry: &Entry,
    output: Output,
) -> PyResult<Bound<'py, PyAny>> {
    match output {
        Output::Tensor(tensor) => wrap(py, tensor),
        Output::Tuple(ref parts) if names_all(entry.returns, parts.len()) => {
            let (parts, class) = (to_object(py, output)?, result_class(py, entry)?);
            registry()?.new_tuple.bind(py).call1((class, parts))
        }
        other => to_object(py, other),
    }
}

fn result_class<'py>(py: Python<'py>, entry: &Entry) -> PyResult<Bound<'py, PyAny>> {
    static CLASSES: Mutex<Vec<(usize, Py<PyAny>)>> = Mutex::new(Vec::new());
    let classes = || CLASSES.lock().unwrap_or_else(PoisonError::into_inner);
    let key = std::ptr::from_ref(entry).addr();
    if let Some((_, class)) = classes().iter().find(|(known, _)| *known == key) {
        return Ok(class.bind(py).clone());
    }
    let fields = PyTuple::new(py, entry.fields())?;
    let class = registry()?.result_class.bind(py).call1((entry.name, fields))?;
    classes().push((key, class.clone().unbind()));
    Ok(class)
}

pub fn to_object(py: Python<'_>, output: Output) -> PyResult<Bound<'_, PyAny>> {
    let registry = registry()?;
    match output {
        Output::None => Ok(py.None().into_bound(py)),
        Output::Tensor(tensor) => wrap(py, tensor),
        Output::Scalar(scalar) => number(py, scalar),
        Output::Text(text) => text.into_bound_py_any(py),
        Output::Bytes(bytes) => Ok(PyBytes::new(py, &bytes).into_any()),
        Output::DType(dtype) => Ok(registry.dtypes[dtype as usize].bind(py).clone()),
        Output::Device(device) => {
            let place = match device {
                Device::Cpu => 0,
                Device::Meta => 1,
                Device::Cuda(card) => 3 + usize::from(card),
                _ => 2 + usize::from(cuda_names_webgpu()),
            };
            Ok(registry.devices[place].bind(py).clone())
        }
        Output::Size(shape) => {
            registry.new_tuple.bind(py).call1((&registry.size, PyTuple::new(py, shape.iter())?))
        }
        Output::Tuple(items) => {
            let objects = items.into_iter().map(|item| to_object(py, item));
            Ok(PyTuple::new(py, objects.collect::<PyResult<Vec<_>>>()?)?.into_any())
        }
        Output::Nested(nested) => nested_lists(py, &nested.0, &nested.1),
        Output::Opaque(object) => match object.downcast_ref().and_then(Held::object) {
            Some(held) => Ok(held.bind(py).clone()),
            None => Handle(object).into_bound_py_any(py),
        },
    }
}

fn number(py: Python<'_>, scalar: Scalar) -> PyResult<Bound<'_, PyAny>> {
    match scalar {
        Scalar::Bool(flag) => flag.into_bound_py_any(py),
        Scalar::Int(int) => int.into_bound_py_any(py),
        Scalar::UInt(int) => int.into_bound_py_any(py),
        Scalar::Float(float) => float.into_bound_py_any(py),
        Scalar::Complex(real, imaginary) => {
            Ok(PyComplex::from_doubles(py, real, imaginary).into_any())
        }
    }
}

fn nested_lists<'py>(
    py: Python<'py>,
    shape: &[usize],
    all: &[Scalar],
) -> PyResult<Bound<'py, PyAny>> {
    let Some((&length, inner)) = shape.split_first() else {
        return number(py, all[0]);
    };
    let each = all.len().checked_div(length).unwrap_or(0);
    let list = PyList::empty(py);
    for row in 0..length {
        list.append(nested_lists(py, inner, &all[row * each..][..each])?)?;
    }
    Ok(list.into_any())
}
