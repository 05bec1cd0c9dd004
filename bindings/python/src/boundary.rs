//! What happens each time Python calls in: errors and panics become exceptions, and the engine
//! runs its queue if that is due.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pyo3::exceptions::{
    PyIndexError, PyNotImplementedError, PyOSError, PyRuntimeError, PyTypeError, PyValueError,
};
use pyo3::ffi::PyObject;
use pyo3::prelude::*;
use rushlight::{Error, ErrorKind, engine};

use crate::handles;
use crate::registry::registry;

/// Either side's error, so that `?` works on both.
pub enum Failure {
    Engine(Error),
    Python(Box<PyErr>),
}

pub type Outcome<T> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Engine(error)
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(Box::new(error))
    }
}

impl Failure {
    #[cold]
    fn into_exception(self, py: Python<'_>) -> PyErr {
        let error = match self {
            Self::Python(error) => return *error,
            Self::Engine(error) => error,
        };
        let message = error.message().to_owned();
        match (error.kind(), registry()) {
            (ErrorKind::Index, _) => PyIndexError::new_err(message),
            (ErrorKind::Value, _) => PyValueError::new_err(message),
            (ErrorKind::Type, _) => PyTypeError::new_err(message),
            (ErrorKind::NotImplemented, _) => PyNotImplementedError::new_err(message),
            (ErrorKind::Io, _) => PyOSError::new_err(message),
            (ErrorKind::OutOfMemory, Ok(registry)) => {
                PyErr::from_type(registry.out_of_memory.bind(py).clone(), message)
            }
            (ErrorKind::LinAlg, Ok(registry)) => {
                PyErr::from_type(registry.linalg_error.bind(py).clone(), message)
            }
            _ => PyRuntimeError::new_err(message),
        }
    }
}

#[cold]
fn panic_exception(payload: Box<dyn Any + Send>) -> PyErr {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
    PyRuntimeError::new_err(format!("internal error in Rushlight: {text}"))
}

/// Changes only under the interpreter's lock.
static DETACHED_THREADS: AtomicUsize = AtomicUsize::new(0);

/// Runs `work` without the interpreter's lock.
pub fn detached<T: Send>(py: Python<'_>, work: impl Send + FnOnce() -> T) -> T {
    DETACHED_THREADS.fetch_add(1, Relaxed);
    let result = py.detach(|| catch_unwind(AssertUnwindSafe(work)));
    DETACHED_THREADS.fetch_sub(1, Relaxed);
    result.unwrap_or_else(|payload| resume_unwind(payload))
}

/// Whether only the holder of the interpreter's lock can be working on tensors.
pub fn is_alone() -> bool {
    DETACHED_THREADS.load(Relaxed) == 0
}

/// Runs the body of a function that Python called.
#[inline]
pub fn guarded<T>(py: Python<'_>, body: impl FnOnce() -> Outcome<T>) -> PyResult<T> {
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        let result = body()?;
        if engine::flush_is_due() {
            detached(py, engine::flush)?;
        }
        Ok(result)
    }));
    handles::release_dropped(py);
    outcome.map_err(panic_exception)?.map_err(|failure: Failure| failure.into_exception(py))
}

/// Runs the body of a type's slot, and gives a new reference, or null with an exception set.
///
/// # Safety
/// The thread must be attached to the interpreter.
#[inline]
pub unsafe fn slot<'py>(
    body: impl FnOnce(Python<'py>) -> Outcome<Bound<'py, PyAny>>,
) -> *mut PyObject {
    // SAFETY: the caller's promise.
    let py = unsafe { Python::assume_attached() };
    guarded(py, || body(py)).map_or_else(
        |error| {
            // Attaching tells PyO3 that what the error holds may be released now.
            Python::attach(|py| error.restore(py));
            std::ptr::null_mut()
        },
        Bound::into_ptr,
    )
}
