//! The debugging switches, which start from the environment.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static FUSION: LazyLock<AtomicBool> = LazyLock::new(|| {
    AtomicBool::new(!std::env::var("RUSHLIGHT_FUSION").is_ok_and(|value| value == "off"))
});

pub(crate) static PRINT_PLANS: LazyLock<bool> = LazyLock::new(|| is_debugged("plan"));
pub(crate) static PRINT_TIMES: LazyLock<bool> = LazyLock::new(|| is_debugged("time"));

fn is_debugged(topic: &str) -> bool {
    std::env::var("RUSHLIGHT_DEBUG").is_ok_and(|topics| topics.split(',').any(|t| t == topic))
}

/// Whether queues are fused. Without fusion, each primitive runs alone and none is dropped.
pub fn fusion() -> bool {
    FUSION.load(Relaxed)
}

/// Turns fusion on or off for every later flush.
pub fn set_fusion(on: bool) {
    FUSION.store(on, Relaxed);
}
