//! Converts between dictionaries of tensors and the bytes of a safetensors file.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use rushlight::safetensors::{Contents, decode, encode};
use rushlight::{engine, error};

use crate::boundary::{detached, guarded};
use crate::nested::device_of;
use crate::tensor_object::{tensor_of, wrap};

#[pyfunction]
#[pyo3(signature = (tensors, metadata))]
pub fn encode_safetensors<'py>(
    tensors: &Bound<'py, PyDict>,
    metadata: Option<BTreeMap<String, String>>,
) -> PyResult<Bound<'py, PyBytes>> {
    let py = tensors.py();
    guarded(py, || {
        let mut contents = Contents { tensors: Vec::new(), metadata: metadata.unwrap_or_default() };
        for (name, value) in tensors {
            let tensor = tensor_of(value.as_borrowed());
            let tensor = tensor.ok_or_else(|| error!(Type, "save: '{name}' is not a tensor"))?;
            contents.tensors.push((name.extract()?, tensor.clone()));
        }
        Ok(PyBytes::new(py, &detached(py, || engine::block_on(encode(&contents)))?))
    })
}

#[pyfunction]
pub fn decode_safetensors<'py>(
    data: &[u8],
    device: &Bound<'py, PyAny>,
) -> PyResult<(Bound<'py, PyDict>, BTreeMap<String, String>)> {
    let py = device.py();
    guarded(py, || {
        let device = device_of(device)?;
        let (contents, tensors) = (detached(py, || decode(data, device))?, PyDict::new(py));
        for (name, tensor) in contents.tensors {
            tensors.set_item(name, wrap(py, tensor)?)?;
        }
        Ok((tensors, contents.metadata))
    })
}
