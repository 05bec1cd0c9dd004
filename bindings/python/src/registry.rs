//! The classes and constants that are written in Python and that conversions need.

use std::sync::OnceLock;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};
use rushlight::MemoryFormat;

pub const MEMORY_FORMATS: [MemoryFormat; 4] = [
    MemoryFormat::Preserve,
    MemoryFormat::Contiguous,
    MemoryFormat::ChannelsLast,
    MemoryFormat::ChannelsLast3d,
];

pub struct Registry {
    pub tensor: Py<PyType>,
    pub size: Py<PyType>,
    pub device: Py<PyType>,
    pub out_of_memory: Py<PyType>,
    pub linalg_error: Py<PyType>,
    /// In the order of `DType::ALL`.
    pub dtypes: Vec<Py<PyAny>>,
    /// In the order of `MEMORY_FORMATS`.
    pub memory_formats: Vec<Py<PyAny>>,
    pub strided: Py<PyAny>,
    /// `cpu`, `meta`, `webgpu` and each `cuda:N`.
    pub devices: Vec<Py<PyAny>>,
    /// Gives a plain value for any other argument, or `NotImplemented`.
    pub plain_argument: Py<PyAny>,
    /// Gives a tensor, or a number and its dtype, for any other element of a list.
    pub plain_element: Py<PyAny>,
    /// Gives the named tuple class for an operation's name and fields.
    pub result_class: Py<PyAny>,
    /// Takes the calls that are intercepted: a namespace, a name, `args` and `kwargs`.
    pub redirect: Py<PyAny>,
    /// The `__torch_function__` of a class that wants no calls.
    pub not_overridden: Py<PyAny>,
    pub not_implemented: Py<PyAny>,
    /// `tuple.__new__`, which makes a subclass's instance without running Python code.
    pub new_tuple: Py<PyAny>,
}

static REGISTRY: OnceLock<Registry> = OnceLock::new();

#[inline]
pub fn registry() -> PyResult<&'static Registry> {
    REGISTRY.get().ok_or_else(|| PyRuntimeError::new_err("rushlight has not finished importing"))
}

/// Takes the registry's fields from the attributes of `source`.
#[pyfunction]
pub fn register(source: &Bound<'_, PyAny>) -> PyResult<()> {
    let class = |name| PyResult::Ok(source.getattr(name)?.cast_into::<PyType>()?.unbind());
    let object = |name| source.getattr(name).map(Bound::unbind);
    let registry = Registry {
        tensor: class("Tensor")?,
        size: class("Size")?,
        device: class("device")?,
        out_of_memory: class("OutOfMemoryError")?,
        linalg_error: class("LinAlgError")?,
        dtypes: source.getattr("DTYPES")?.extract()?,
        memory_formats: source.getattr("MEMORY_FORMATS")?.extract()?,
        strided: object("strided")?,
        devices: source.getattr("DEVICES")?.extract()?,
        plain_argument: object("plain_argument")?,
        plain_element: object("plain_element")?,
        result_class: object("result_class")?,
        redirect: object("redirect")?,
        not_overridden: object("not_overridden")?,
        not_implemented: source.py().NotImplemented(),
        new_tuple: source.py().get_type::<PyTuple>().getattr("__new__")?.unbind(),
    };
    if !registry
        .tensor
        .bind(source.py())
        .is_subclass(crate::tensor_object::base_type(source.py())?)?
    {
        return Err(PyRuntimeError::new_err("Tensor must derive from TensorBase"));
    }
    REGISTRY
        .set(registry)
        .map_err(|_| PyRuntimeError::new_err("rushlight can be imported only once"))
}
