//! Turns what wgpu reports through callbacks into errors, where it would otherwise panic.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use rushlight_ir::{Error, Result, error};

use crate::context::lock;

#[derive(Default)]
pub(crate) struct Errors {
    /// Whether there is anything to report, so that launches need no lock.
    raised: AtomicBool,
    lost: OnceLock<Error>,
    unreported: Mutex<Option<Error>>,
}

impl Errors {
    pub fn watch(device: &wgpu::Device) -> Arc<Self> {
        let errors = Arc::new(Self::default());
        let (on_error, on_loss) = (errors.clone(), errors.clone());
        device.on_uncaptured_error(Arc::new(move |cause| on_error.raise(convert(cause))));
        device.set_device_lost_callback(move |_, reason| on_loss.lose(&reason));
        errors
    }

    /// Keeps an error for the next call that can report it.
    pub fn raise(&self, error: Error) {
        lock(&self.unreported).get_or_insert(error);
        self.raised.store(true, Ordering::Release);
    }

    pub fn lose(&self, reason: &str) {
        self.lost.get_or_init(|| {
            error!(Runtime, "device \"webgpu\": the GPU was lost, with its tensors: {reason}")
        });
        self.raised.store(true, Ordering::Release);
    }

    /// Reports an error once, and the loss of the device for ever.
    pub fn check(&self) -> Result<()> {
        if !self.raised.load(Ordering::Acquire) {
            return Ok(());
        }
        self.lost.get().cloned().or_else(|| lock(&self.unreported).take()).map_or(Ok(()), Err)
    }
}

fn convert(cause: wgpu::Error) -> Error {
    match cause {
        wgpu::Error::OutOfMemory { .. } => error!(OutOfMemory, "device \"webgpu\": out of memory"),
        _ => error!(Runtime, "device \"webgpu\": {cause}"),
    }
}

/// Makes an object of the device, with the error that this causes.
#[cfg(not(target_arch = "wasm32"))]
pub(crate) fn checked<T>(device: &wgpu::Device, make: impl FnOnce() -> T) -> Result<T> {
    use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
    let scopes = [Internal, OutOfMemory, Validation].map(|kind| device.push_error_scope(kind));
    let made = make();
    let causes = scopes.into_iter().rev().map(|scope| pollster::block_on(scope.pop()));
    causes.fold(None, Option::or).map_or(Ok(made), |cause| Err(convert(cause)))
}

/// A browser reports errors later, so they are raised by a later call.
#[cfg(target_arch = "wasm32")]
pub(crate) fn checked<T>(_: &wgpu::Device, make: impl FnOnce() -> T) -> Result<T> {
    Ok(make())
}
