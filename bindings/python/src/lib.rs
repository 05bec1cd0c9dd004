//! `rushlight._native`: converts Python's values for the op table, and ties objects' lifetimes to
//! the engine's. It holds no mathematics, and whatever is not hot is written in Python.

mod arguments;
mod boundary;
mod buffers;
mod describe;
mod dlpack;
#[cfg(unix)]
mod fork;
mod function_object;
mod handles;
mod heap_type;
mod indexing;
mod interception;
mod nested;
mod operators;
mod registry;
mod results;
mod safetensors;
mod tensor_object;

use pyo3::prelude::*;

#[pymodule(gil_used = true)]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let py = module.py();
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("TensorBase", tensor_object::base_type(py)?)?;
    module.add_class::<handles::Handle>()?;
    module.add_function(wrap_pyfunction!(registry::register, module)?)?;
    module.add_function(wrap_pyfunction!(function_object::function, module)?)?;
    module.add_function(wrap_pyfunction!(function_object::functions, module)?)?;
    module.add_function(wrap_pyfunction!(describe::describe, module)?)?;
    module.add_function(wrap_pyfunction!(handles::hold, module)?)?;
    module.add_function(wrap_pyfunction!(tensor_object::alias_as, module)?)?;
    module.add_function(wrap_pyfunction!(interception::set_interception, module)?)?;
    module.add_function(wrap_pyfunction!(nested::from_nested, module)?)?;
    module.add_function(wrap_pyfunction!(buffers::from_buffer, module)?)?;
    module.add_function(wrap_pyfunction!(dlpack::from_dlpack, module)?)?;
    module.add_function(wrap_pyfunction!(dlpack::to_dlpack, module)?)?;
    module.add_function(wrap_pyfunction!(safetensors::encode_safetensors, module)?)?;
    module.add_function(wrap_pyfunction!(safetensors::decode_safetensors, module)?)?;
    for (name, service) in function_object::functions(py, "native")? {
        module.add(name.cast_into()?, service)?;
    }
    #[cfg(unix)]
    fork::register(module)?;
    Ok(())
}
