//! The instruction sets that loops are compiled for, and which of them this processor has.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isa {
    /// What the build's target always has: SSE2, NEON, or wasm's SIMD if it was enabled.
    Baseline,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Isa {
    /// The sets that run here, the widest last.
    pub fn available() -> Vec<Self> {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            let wider = rushlight_routines::uses_avx512().then_some(Self::Avx512);
            return [Self::Baseline, Self::Avx2].into_iter().chain(wider).collect();
        }
        vec![Self::Baseline]
    }

    pub fn widest() -> Self {
        Self::available().pop().unwrap_or(Self::Baseline)
    }
}
