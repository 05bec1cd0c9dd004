//! Makes a tensor from memory that another library owns, sharing it where that is safe.

use pyo3::buffer::PyUntypedBuffer;
use pyo3::prelude::*;
use pyo3::types::PyMemoryView;
use rushlight::foreign::Foreign;
use rushlight::{DType, Layout, Result, ensure, error};

use crate::arguments::dtype_of;
use crate::boundary::guarded;
use crate::handles::Held;
use crate::tensor_object::wrap;

/// A CPU tensor with the shape and strides of a buffer. A buffer of bytes, if it is a contiguous
/// vector, may be read as any dtype.
#[pyfunction]
pub fn from_buffer<'py>(
    source: &Bound<'py, PyAny>,
    dtype: &Bound<'py, PyAny>,
    share: bool,
) -> PyResult<Bound<'py, PyAny>> {
    guarded(source.py(), || {
        let dtype =
            dtype_of(dtype)?.ok_or_else(|| error!(Type, "expected a dtype, not {dtype}"))?;
        // The view keeps the exporter from moving its memory for as long as the tensor holds it.
        let view = PyMemoryView::from(source)?;
        let foreign = {
            let buffer = PyUntypedBuffer::get(&view)?;
            let (first, is_writable) = (buffer.buf_ptr().cast(), !buffer.readonly());
            Foreign { first, layout: layout_of(&buffer, dtype)?, dtype, is_writable }
        };
        let owner = share.then(|| Box::new(Held::new(view.clone().into_any().unbind())) as _);
        // SAFETY: the layout is the buffer's own, and `view` holds the buffer.
        Ok(wrap(source.py(), unsafe { foreign.into_tensor(owner) }?)?)
    })
}

fn layout_of(buffer: &PyUntypedBuffer, dtype: DType) -> Result<Layout> {
    let size = dtype.size();
    ensure!(buffer.suboffsets().is_none(), Value, "cannot make a tensor from an indirect buffer");
    if buffer.item_size() != size {
        ensure!(
            buffer.item_size() == 1
                && buffer.is_c_contiguous()
                && buffer.len_bytes().is_multiple_of(size),
            Value,
            "a buffer of {} bytes cannot be read as {dtype}",
            buffer.len_bytes()
        );
        return Ok(Layout::contiguous(&[buffer.len_bytes() / size]));
    }
    let strides = buffer.strides();
    ensure!(
        strides.iter().all(|stride| stride % size as isize == 0),
        Value,
        "the array's strides {strides:?} are not multiples of its element size, {size}; copy it first"
    );
    let strides: Vec<_> = strides.iter().map(|stride| stride / size as isize).collect();
    Ok(Layout::new(buffer.shape(), &strides, 0))
}
