//! Running totals of work and memory, for the profiler and for tests that pin speed.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use rushlight_ir::Device;

use crate::devices::{self, DEVICES};

pub(crate) static KERNELS: AtomicU64 = AtomicU64::new(0);
pub(crate) static FALLBACKS: AtomicU64 = AtomicU64::new(0);
pub(crate) static FLUSHES: AtomicU64 = AtomicU64::new(0);
pub(crate) static PLANS: AtomicU64 = AtomicU64::new(0);

struct Gauge {
    live: AtomicUsize,
    peak: AtomicUsize,
    peak_reserved: AtomicUsize,
}

impl Gauge {
    const fn new() -> Self {
        Self {
            live: AtomicUsize::new(0),
            peak: AtomicUsize::new(0),
            peak_reserved: AtomicUsize::new(0),
        }
    }

    fn add(&self, bytes: usize) {
        let live = self.live.fetch_add(bytes, Relaxed) + bytes;
        if live > self.peak.load(Relaxed) {
            self.peak.fetch_max(live, Relaxed);
        }
    }
}

static BY_DEVICE: [Gauge; DEVICES.len()] = [const { Gauge::new() }; DEVICES.len()];

pub(crate) fn record_allocation(device: Device, bytes: usize) {
    BY_DEVICE[devices::index(device)].add(bytes);
}

pub(crate) fn record_release(device: Device, bytes: usize) {
    BY_DEVICE[devices::index(device)].live.fetch_sub(bytes, Relaxed);
}

/// For a binding that has a GPU borrow the CPU for a whole call.
pub fn count_fallback() {
    FALLBACKS.fetch_add(1, Relaxed);
}

pub(crate) fn live_bytes(device: Device) -> usize {
    BY_DEVICE[devices::index(device)].live.load(Relaxed)
}

/// What all devices have done since the process began.
#[derive(Clone, Copy, Debug)]
pub struct Totals {
    /// Kernels and routines launched.
    pub kernels: u64,
    pub compiles: u64,
    /// Steps for which a GPU borrowed the CPU.
    pub fallbacks: u64,
    pub flushes: u64,
    /// Flushes that missed the plan cache.
    pub plans: u64,
    pub live_bytes: usize,
    /// The sum of each device's peak since [`reset_peak_bytes`].
    pub peak_bytes: usize,
}

/// The memory of one device.
#[derive(Clone, Copy, Debug, Default)]
pub struct Memory {
    pub live_bytes: usize,
    pub peak_bytes: usize,
    /// Live and pooled bytes together.
    pub reserved_bytes: usize,
    /// The most that `reserved_bytes` was when it was asked for, or the pool was emptied.
    pub peak_reserved_bytes: usize,
}

pub fn totals() -> Totals {
    Totals {
        kernels: KERNELS.load(Relaxed),
        compiles: devices::all_opened().map(|(_, backend)| backend.counters().compiles).sum(),
        fallbacks: FALLBACKS.load(Relaxed),
        flushes: FLUSHES.load(Relaxed),
        plans: PLANS.load(Relaxed),
        live_bytes: BY_DEVICE.iter().map(|gauge| gauge.live.load(Relaxed)).sum(),
        peak_bytes: BY_DEVICE.iter().map(|gauge| gauge.peak.load(Relaxed)).sum(),
    }
}

pub fn memory(device: Device) -> Memory {
    let Some(backend) = devices::opened(device) else { return Memory::default() };
    let (gauge, reserved_bytes) =
        (&BY_DEVICE[devices::index(device)], backend.counters().reserved_bytes);
    Memory {
        live_bytes: gauge.live.load(Relaxed),
        peak_bytes: gauge.peak.load(Relaxed),
        reserved_bytes,
        peak_reserved_bytes: gauge
            .peak_reserved
            .fetch_max(reserved_bytes, Relaxed)
            .max(reserved_bytes),
    }
}

pub fn reset_peak_bytes() {
    for gauge in &BY_DEVICE {
        gauge.peak.store(gauge.live.load(Relaxed), Relaxed);
        gauge.peak_reserved.store(0, Relaxed);
    }
}
