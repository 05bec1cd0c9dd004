//! Makes a tensor from a number or from nested sequences.

use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use rushlight::dispatch::{Value, default_device, from_numbers};
use rushlight::{DType, Device, Scalar, Tensor, default_dtype, error, promote_types};

use crate::arguments::{complex_number, dtype_of, plain_number, to_value};
use crate::boundary::{Outcome, detached, guarded};
use crate::registry::registry;
use crate::tensor_object::{tensor_of, wrap};

const MAX_RANK: usize = 64;

/// `dtype` is inferred if it is `None`. `device` is a `device` object, or `None` for the default.
#[pyfunction]
pub fn from_nested<'py>(
    data: &Bound<'py, PyAny>,
    dtype: &Bound<'py, PyAny>,
    device: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    guarded(data.py(), || {
        Ok(wrap(data.py(), collect(data, dtype_of(dtype)?, device_of(device)?)?)?)
    })
}

pub fn device_of(object: &Bound<'_, PyAny>) -> Outcome<Device> {
    Ok(match to_value(object.as_borrowed())? {
        Value::None => default_device(),
        Value::Device(device) => device,
        Value::Text(name) => rushlight::dispatch::parse_device(&name)?,
        other => return Err(error!(Type, "expected a device, not {}", other.type_name()).into()),
    })
}

pub fn collect(data: &Bound<'_, PyAny>, dtype: Option<DType>, device: Device) -> Outcome<Tensor> {
    let mut found = Elements::default();
    found.visit(data, 0)?;
    let dtype = dtype.or(found.dtype).unwrap_or_else(default_dtype);
    Ok(from_numbers(&found.numbers, &found.shape[..], dtype, device)?)
}

#[derive(Default)]
struct Elements {
    shape: Vec<usize>,
    numbers: Vec<Scalar>,
    dtype: Option<DType>,
}

impl Elements {
    fn visit(&mut self, item: &Bound<'_, PyAny>, depth: usize) -> Outcome<()> {
        if let Some(number) = plain_number(item)?.or_else(|| complex_number(item)) {
            let dtype = match number {
                Scalar::Bool(_) => DType::Bool,
                Scalar::Int(_) | Scalar::UInt(_) => DType::I64,
                Scalar::Float(_) => default_dtype(),
                Scalar::Complex(..) if default_dtype() == DType::F64 => DType::C128,
                Scalar::Complex(..) => DType::C64,
            };
            self.add(&[number], dtype, depth)
        } else if let Ok(list) = item.cast::<PyList>() {
            self.visit_all(&list.to_tuple(), depth)
        } else if let Ok(tuple) = item.cast::<PyTuple>() {
            self.visit_all(tuple, depth)
        } else if let Some(tensor) = tensor_of(item.as_borrowed()) {
            if tensor.numel() != 1 {
                let count = tensor.numel();
                let problem = "only one element tensors can be converted to Python scalars";
                return Err(
                    error!(Value, "tensor: {problem}, but one has {count}; use stack").into()
                );
            }
            self.add(&[detached(item.py(), || tensor.item())?], tensor.dtype(), depth)
        } else {
            self.visit_foreign(item, depth)
        }
    }

    fn visit_all(&mut self, items: &Bound<'_, PyTuple>, depth: usize) -> Outcome<()> {
        self.expect_length(items.len(), depth)?;
        items.iter_borrowed().try_for_each(|item| self.visit(&item, depth + 1))
    }

    /// Python gives a list for another kind of sequence, a tensor for an array, and a pair of a
    /// number and its dtype for another kind of number.
    fn visit_foreign(&mut self, item: &Bound<'_, PyAny>, depth: usize) -> Outcome<()> {
        let plain = registry()?.plain_element.bind(item.py()).call1((item,))?;
        if let Some(array) = tensor_of(plain.as_borrowed()) {
            for (dim, &length) in array.shape().iter().enumerate() {
                self.expect_length(length, depth + dim)?;
            }
            return self.add(&array.to_scalars()?, array.dtype(), depth + array.rank());
        }
        if let Ok((number, dtype)) = plain
            .cast::<PyTuple>()
            .map_err(PyErr::from)
            .and_then(|pair| pair.extract::<(Bound<'_, PyAny>, Bound<'_, PyAny>)>())
            && let Some(number) = plain_number(&number)?.or_else(|| complex_number(&number))
            && let Some(dtype) = dtype_of(&dtype)?
        {
            return self.add(&[number], dtype, depth);
        }
        self.visit(&plain, depth)
    }

    fn expect_length(&mut self, length: usize, depth: usize) -> Outcome<()> {
        let is_first = self.numbers.is_empty() && !self.shape.contains(&0);
        let problem = match self.shape.get(depth) {
            Some(&expected) if expected == length => return Ok(()),
            Some(expected) => error!(
                Value,
                "tensor: expected sequence of length {expected} at dim {depth} (got {length})"
            ),
            None if depth >= MAX_RANK => error!(Value, "tensor: too many dimensions"),
            None if is_first => {
                self.shape.push(length);
                return Ok(());
            }
            None => error!(Type, "tensor: expected a number at dim {depth}, but got a sequence"),
        };
        Err(problem.into())
    }

    fn add(&mut self, numbers: &[Scalar], dtype: DType, depth: usize) -> Outcome<()> {
        if depth != self.shape.len() {
            return Err(error!(
                Type,
                "tensor: expected a sequence at dim {depth}, but got a number"
            )
            .into());
        }
        if self.dtype != Some(dtype) {
            self.dtype = Some(promote_types(self.dtype.unwrap_or(dtype), dtype)?);
        }
        self.numbers.extend_from_slice(numbers);
        Ok(())
    }
}
