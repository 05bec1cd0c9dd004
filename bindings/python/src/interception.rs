//! Hands a call to Python instead of running it, for `__torch_function__`, hooks on saved tensors
//! and the profiler. Until a program uses one, a call that succeeds pays for one flag.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyList, PyTuple};
use pyo3::{Borrowed, intern};

use crate::boundary::Outcome;
use crate::registry::registry;

const NEVER: u8 = 0;
const FOR_OVERRIDES: u8 = 1;
const FOR_PROFILER: u8 = 3;
/// The engine's own functions that run queued work, or queue it.
const PROFILED: [&str; 5] = ["advance_backward", "export", "flush", "synchronize", "to_bytes"];

static IS_USED: AtomicBool = AtomicBool::new(false);
thread_local!(static LEVEL: Cell<u8> = const { Cell::new(FOR_OVERRIDES) });

/// Sets which of this thread's calls go to Python: 0, none; 1, those with an argument that has a
/// `__torch_function__`; 2, all operations; 3, also some of the engine's own functions.
/// Gives the previous level.
#[pyfunction]
pub fn set_interception(level: u8) -> u8 {
    IS_USED.store(true, Relaxed);
    LEVEL.replace(level)
}

/// A call as Python made it. The last of `objects` go with `keywords`.
pub struct Intercepted<'a, 'py> {
    pub namespace: &'static str,
    pub name: &'static str,
    pub objects: &'a [Borrowed<'a, 'py, PyAny>],
    pub keywords: &'a [&'a str],
}

impl<'py> Intercepted<'_, 'py> {
    /// The result of `run`, unless Python wants the call.
    #[inline]
    pub fn or_run(
        &self,
        py: Python<'py>,
        run: impl FnOnce() -> Outcome<Bound<'py, PyAny>>,
    ) -> Outcome<Bound<'py, PyAny>> {
        let has_looked = IS_USED.load(Relaxed);
        if has_looked && self.is_wanted() {
            return self.redirect(py);
        }
        let outcome = run();
        // A class that is no tensor announces its override only by being refused as an argument.
        let is_refused = outcome.as_ref().map_or(true, |result| is_not_implemented(result));
        if is_refused && !has_looked && self.is_wanted() { self.redirect(py) } else { outcome }
    }

    fn is_wanted(&self) -> bool {
        let wanted = match LEVEL.get() {
            NEVER => false,
            FOR_OVERRIDES => self.objects.iter().any(|object| holds_override(object)),
            FOR_PROFILER if PROFILED.contains(&self.name) => return true,
            _ => true,
        };
        wanted && self.namespace != "native"
    }

    #[cold]
    fn redirect(&self, py: Python<'py>) -> Outcome<Bound<'py, PyAny>> {
        let (positional, named) = self.objects.split_at(self.objects.len() - self.keywords.len());
        let kwargs = PyDict::new(py);
        for (keyword, object) in self.keywords.iter().zip(named) {
            kwargs.set_item(keyword, object)?;
        }
        let call = (self.namespace, self.name, PyTuple::new(py, positional)?, kwargs);
        Ok(registry()?.redirect.bind(py).call1(call)?)
    }
}

#[inline]
fn is_not_implemented(result: &Bound<'_, PyAny>) -> bool {
    registry().is_ok_and(|registry| result.is(&registry.not_implemented))
}

#[inline]
fn holds_override(object: &Bound<'_, PyAny>) -> bool {
    if object.is_exact_instance_of::<PyTuple>() || object.is_exact_instance_of::<PyList>() {
        return match object.cast::<PyTuple>() {
            Ok(tuple) => tuple.iter_borrowed().any(|item| has_override(&item)),
            _ => object.cast::<PyList>().is_ok_and(|list| list.iter().any(|x| has_override(&x))),
        };
    }
    has_override(object)
}

#[inline]
fn has_override(object: &Bound<'_, PyAny>) -> bool {
    let Ok(registry) = registry() else { return false };
    if object.get_type_ptr().cast() == registry.tensor.as_ptr()
        || object.is_exact_instance_of::<PyInt>()
        || object.is_exact_instance_of::<PyFloat>()
        || object.is_none()
    {
        return false;
    }
    // Asked of the instance: a miss on a class would build an exception.
    let name = intern!(object.py(), "__torch_function__");
    // SAFETY: both objects are alive, and the call leaves no exception set.
    let has_one = unsafe { pyo3::ffi::PyObject_HasAttr(object.as_ptr(), name.as_ptr()) } == 1;
    has_one
        && object.get_type().getattr(name).is_ok_and(|found| !found.is(&registry.not_overridden))
}
