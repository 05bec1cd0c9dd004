//! Converts a Python object into the op table's value.

use std::borrow::Cow;

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyComplex, PyFloat, PyInt, PyList, PyString, PyTuple};
use pyo3::{Borrowed, intern};
use rushlight::dispatch::{Ints, Value, parse_device};
use rushlight::{DType, Scalar, error};
use smallvec::SmallVec;

use crate::boundary::Outcome;
use crate::handles::Handle;
use crate::registry::{MEMORY_FORMATS, registry};
use crate::tensor_object::tensor_of;

/// No operation takes lists nested more deeply. The bound also stops a list that holds itself.
const MAX_DEPTH: usize = 8;

#[inline]
pub fn to_value<'a>(object: Borrowed<'a, '_, PyAny>) -> Outcome<Value<'a>> {
    convert(object, 0)
}

#[inline]
fn convert<'a>(object: Borrowed<'a, '_, PyAny>, depth: usize) -> Outcome<Value<'a>> {
    if let Some(number) = plain_number(&object)? {
        Ok(Value::Scalar(number))
    } else if let Some(tensor) = tensor_of(object) {
        Ok(Value::Tensor(Cow::Borrowed(tensor)))
    } else if object.is_none() {
        Ok(Value::None)
    } else {
        convert_other(object, depth)
    }
}

/// A `bool`, `int` or `float`, but none of their subclasses.
#[inline]
pub fn plain_number(object: &Bound<'_, PyAny>) -> PyResult<Option<Scalar>> {
    // These tests come before any cast, since a cast that fails builds an error.
    Ok(if object.is_exact_instance_of::<PyFloat>() {
        Some(Scalar::Float(object.extract()?))
    } else if object.is_exact_instance_of::<PyInt>() {
        Some(object.extract().map(Scalar::Int).or_else(|_| object.extract().map(Scalar::UInt))?)
    } else if object.is_exact_instance_of::<PyBool>() {
        Some(Scalar::Bool(object.is_truthy()?))
    } else {
        None
    })
}

pub fn complex_number(object: &Bound<'_, PyAny>) -> Option<Scalar> {
    object.cast_exact::<PyComplex>().ok().map(|z| Scalar::Complex(z.real(), z.imag()))
}

pub fn dtype_of(object: &Bound<'_, PyAny>) -> PyResult<Option<DType>> {
    Ok(registry()?.dtypes.iter().position(|dtype| dtype.is(object)).map(|place| DType::ALL[place]))
}

fn convert_other<'a>(object: Borrowed<'a, '_, PyAny>, depth: usize) -> Outcome<Value<'a>> {
    let (py, registry) = (object.py(), registry()?);
    if depth > MAX_DEPTH {
        return Err(error!(Type, "an argument is nested too deeply").into());
    }
    if let Ok(tuple) = object.cast::<PyTuple>() {
        return convert_items(tuple.iter(), depth);
    } else if let Ok(list) = object.cast::<PyList>() {
        return convert_items(list.iter(), depth);
    } else if object.is_instance_of::<PyString>() {
        return Ok(Value::Text(Cow::Borrowed(object.extract::<&str>()?)));
    } else if let Some(dtype) = dtype_of(&object)? {
        return Ok(Value::DType(dtype));
    } else if object.get_type_ptr().cast() == registry.device.as_ptr() {
        let name = object.getattr(intern!(py, "_name"))?;
        return Ok(Value::Device(parse_device(name.extract()?)?));
    } else if let Some(place) = registry.memory_formats.iter().position(|known| known.is(object)) {
        return Ok(Value::MemoryFormat(MEMORY_FORMATS[place]));
    } else if registry.strided.is(object) {
        return Ok(Value::Strided);
    } else if let Ok(handle) = object.cast_exact::<Handle>() {
        return Ok(Value::Opaque(handle.get().0.clone()));
    } else if let Some(number) = complex_number(&object) {
        return Ok(Value::Scalar(number));
    }
    let plain = registry.plain_argument.bind(py).call1((object,))?;
    if plain.is(py.NotImplemented().into_bound(py)) {
        return Ok(Value::Other(object.get_type().fully_qualified_name()?.to_string()));
    }
    Ok(convert(plain.as_borrowed(), depth + 1)?.into_owned())
}

/// The result borrows nothing, since another thread may change the list while the lock is released.
fn convert_items<'py>(
    items: impl Iterator<Item = Bound<'py, PyAny>>,
    depth: usize,
) -> Outcome<Value<'static>> {
    let (mut ints, mut tensors, mut mixed) = (Ints::new(), SmallVec::new(), Vec::new());
    for item in items {
        match convert(item.as_borrowed(), depth + 1)? {
            Value::Scalar(Scalar::Int(n)) if tensors.is_empty() && mixed.is_empty() => ints.push(n),
            Value::Tensor(t) if ints.is_empty() && mixed.is_empty() => tensors.push(t.into_owned()),
            other => {
                mixed.extend(ints.drain(..).map(|n| Value::Scalar(n.into())));
                mixed.extend(tensors.drain(..).map(Value::from));
                mixed.push(other.into_owned());
            }
        }
    }
    Ok(match (mixed.is_empty(), tensors.is_empty()) {
        (false, _) => Value::List(mixed),
        (_, false) => Value::Tensors(tensors),
        _ => Value::Ints(ints),
    })
}
