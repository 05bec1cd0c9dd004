//! The op table as plain data, from which the stubs and the reference page are generated.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use rushlight::dispatch::{self, Overload};

/// One dictionary for each function.
#[pyfunction]
pub fn describe(py: Python<'_>) -> PyResult<Vec<Bound<'_, PyDict>>> {
    let describe_function = |function: &dispatch::Function| {
        let overloads = function.overloads().iter().map(|overload| describe_overload(py, overload));
        let about = PyDict::new(py);
        about.set_item("namespace", function.namespace)?;
        about.set_item("name", &function.name)?;
        about.set_item("family", function.family())?;
        about.set_item("doc", function.doc())?;
        about.set_item("overloads", overloads.collect::<PyResult<Vec<_>>>()?)?;
        Ok(about)
    };
    dispatch::functions().iter().map(describe_function).collect()
}

fn describe_overload<'py>(py: Python<'py>, overload: &Overload) -> PyResult<Bound<'py, PyDict>> {
    let parameters = overload.signature_order();
    let parameters =
        parameters.map(|p| (p.name, format!("{:?}", p.kind), p.optional, p.default_text));
    let about = PyDict::new(py);
    about.set_item("entry", overload.entry.name)?;
    about.set_item("parameters", parameters.collect::<Vec<_>>())?;
    about.set_item("positional", overload.positions.len())?;
    about.set_item("loose", overload.loose)?;
    about.set_item("returns", overload.entry.returns)?;
    about.set_item("fields", overload.entry.fields())?;
    about.set_item("flags", overload.entry.flags().collect::<Vec<_>>())?;
    Ok(about)
}
