//! Objects that one language holds for the other without looking inside.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use rushlight::dispatch::Opaque;

/// A Rust object in Python's hands.
#[pyclass(frozen, module = "rushlight._native")]
pub struct Handle(pub Opaque);

/// Wraps an object so that the engine can keep it. The engine hands back the object itself.
#[pyfunction]
pub fn hold(object: Py<PyAny>) -> Handle {
    Handle(Arc::new(Held::new(object)))
}

/// A Python object in Rust's hands. Dropping one runs no Python code, so it is safe on any thread
/// and under any lock: the reference is released when a call from Python next ends.
pub struct Held(Option<Py<PyAny>>);

static DROPPED: Mutex<Vec<Py<PyAny>>> = Mutex::new(Vec::new());
static ANY_DROPPED: AtomicBool = AtomicBool::new(false);

impl Held {
    pub fn new(object: Py<PyAny>) -> Self {
        Self(Some(object))
    }

    pub fn object(&self) -> Option<&Py<PyAny>> {
        self.0.as_ref()
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        DROPPED.lock().unwrap_or_else(PoisonError::into_inner).extend(self.0.take());
        ANY_DROPPED.store(true, Relaxed);
    }
}

#[inline]
pub fn release_dropped(py: Python<'_>) {
    if ANY_DROPPED.load(Relaxed) {
        release_all(py);
    }
}

/// Releases in a loop, never recursively: each object may free a graph that holds the next.
#[cold]
fn release_all(py: Python<'_>) {
    thread_local!(static RELEASING: Cell<bool> = const { Cell::new(false) });
    if RELEASING.replace(true) {
        return;
    }
    while ANY_DROPPED.swap(false, Relaxed) {
        let dropped = std::mem::take(&mut *DROPPED.lock().unwrap_or_else(PoisonError::into_inner));
        dropped.into_iter().for_each(|object| object.drop_ref(py));
    }
    RELEASING.set(false);
}
