//! Derivatives: a reverse tape whose rules are ordinary tensor operations, and forward mode on the
//! same rules.

mod backward;
mod derivative;
mod forward;
mod function;
mod history;
mod hooks;
mod leaf;
mod mode;
mod nesting;
mod node;
mod packing;
mod pass;
mod schedule;
#[cfg(feature = "sparse")]
mod stated;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use backward::{BackwardOptions, backward, grad};
pub use mode::{is_grad_enabled, no_grad, set_grad_enabled};
#[cfg(feature = "sparse")]
#[doc(hidden)]
pub use stated::{RuleCall, with_rule};
#[doc(hidden)]
pub use {
    backward::{Backward, Call, Step},
    forward::{dual_levels, enter_dual_level, exit_dual_level},
    function::FunctionCall,
    hooks::HostObject,
    mode::{is_inference_mode, set_inference_mode, swap_tangent_ceiling},
    nesting::{graph_mark, is_watched},
    node::Node,
    packing::{take_saved, watch_saved},
};
pub(crate) use {
    derivative::Derivative,
    history::{State, ViewKind},
    mode::untracked,
    pass::{Grads, Pass},
};
pub use {forward::jvp, hooks::HookHandle};

/// No lock here guards an invariant that a panic could break, so poison is ignored.
#[inline]
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
