//! The switches, one set to a thread, that say what operations record.

use std::cell::Cell;

#[derive(Clone, Copy)]
pub(super) struct Mode {
    pub grad: bool,
    pub inference: bool,
    /// Whether views remember their base. Those made inside an operation need not.
    pub views: bool,
    /// Tangents are carried at the levels below this one.
    pub ceiling: u32,
}

thread_local! {
    static MODE: Cell<Mode> = const { Cell::new(Mode::RECORDING) };
}

impl Mode {
    pub const RECORDING: Self =
        Self { grad: true, inference: false, views: true, ceiling: u32::MAX };

    #[inline]
    pub fn current() -> Self {
        MODE.get()
    }

    #[inline]
    pub fn records(self) -> bool {
        self.grad && !self.inference
    }

    /// Runs `work` in this mode.
    #[inline]
    pub fn within<T>(self, work: impl FnOnce() -> T) -> T {
        struct Restore(Mode);
        impl Drop for Restore {
            #[inline]
            fn drop(&mut self) {
                MODE.set(self.0);
            }
        }
        let _restore = Restore(MODE.replace(self));
        work()
    }
}

/// Whether operations on this thread are recorded for backward.
pub fn is_grad_enabled() -> bool {
    Mode::current().grad
}

/// Turns recording for backward on or off for this thread.
pub fn set_grad_enabled(grad: bool) {
    MODE.set(Mode { grad, ..Mode::current() });
}

/// Runs `work` without recording it for backward.
pub fn no_grad<T>(work: impl FnOnce() -> T) -> T {
    Mode { grad: false, ..Mode::current() }.within(work)
}

/// Whether tensors made on this thread are barred from autograd for life.
pub fn is_inference_mode() -> bool {
    Mode::current().inference
}

/// Sets what [`is_inference_mode`] tells. Grad mode is a separate switch.
pub fn set_inference_mode(inference: bool) {
    MODE.set(Mode { inference, ..Mode::current() });
}

/// Carries tangents only at the levels below `ceiling`, and gives the previous setting.
pub fn swap_tangent_ceiling(ceiling: u32) -> u32 {
    MODE.replace(Mode { ceiling, ..Mode::current() }).ceiling
}

/// Runs the value of an operation that states its own derivative: nothing inside is recorded.
#[inline]
pub(crate) fn untracked<T>(work: impl FnOnce() -> T) -> T {
    Mode { grad: false, views: false, ceiling: 0, ..Mode::current() }.within(work)
}
