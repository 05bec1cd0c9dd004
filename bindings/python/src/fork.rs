//! Brackets `os.fork` with the engine's fork handlers.
//!
//! Python's own hooks only mark the fork as Python's. The engine's lock is taken in the C library's
//! hooks, where no bytecode runs: otherwise another thread could get the interpreter's lock, wait
//! for the engine's, and stop both. Other forks, such as a GPU driver's, are left alone.

use std::cell::Cell;
use std::panic::catch_unwind;

use pyo3::prelude::*;
use pyo3::types::IntoPyDict;
use rushlight::engine;

thread_local!(static PYTHON_IS_FORKING: Cell<bool> = const { Cell::new(false) });

#[pyfunction]
fn expect_fork() {
    PYTHON_IS_FORKING.set(true);
}

extern "C" fn prepare() {
    if PYTHON_IS_FORKING.get() {
        PYTHON_IS_FORKING.set(catch_unwind(engine::prepare_for_fork).is_ok());
    }
}

extern "C" fn resume<const IN_CHILD: bool>() {
    if PYTHON_IS_FORKING.take() {
        engine::resume_after_fork(IN_CHILD);
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let hooks = [("before", wrap_pyfunction!(expect_fork, module)?)].into_py_dict(module.py())?;
    module.py().import("os")?.call_method("register_at_fork", (), Some(&hooks))?;
    // SAFETY: the handlers are plain functions of a library that Python never unloads.
    match unsafe {
        libc::pthread_atfork(Some(prepare), Some(resume::<false>), Some(resume::<true>))
    } {
        0 => Ok(()),
        code => Err(std::io::Error::from_raw_os_error(code).into()),
    }
}
