//! Plans of `rustfft` and `realfft`, and a cache of them. Internal: use the `rushlight` crate.
//!
//! Their generic code is slow to compile, so it is instantiated here, where little changes.

use std::sync::{Arc, Mutex, PoisonError};

use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::{Fft, FftDirection, FftNum, FftPlanner};

pub use rustfft::num_complex::Complex;

const MOST_PLANS: usize = 32;
/// A plan's tables are about as long as its lines. The latest plan is kept however long it is.
const MOST_POINTS: usize = 1 << 23;

/// The plans of one kind by `(length, inverse)`, the most recently used last.
struct Cache<P>(Mutex<Vec<((usize, bool), P)>>);

impl<P: Clone> Cache<P> {
    const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    fn get(&self, key: (usize, bool), make: impl FnOnce() -> P) -> P {
        let mut plans = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let place = plans.iter().rposition(|(known, _)| *known == key);
        let plan = place.map_or_else(make, |place| plans.remove(place).1);
        let mut points = key.0 + plans.iter().map(|((length, _), _)| length).sum::<usize>();
        while !plans.is_empty() && (plans.len() >= MOST_PLANS || points > MOST_POINTS) {
            points -= plans.remove(0).0.0;
        }
        plans.push((key, plan.clone()));
        plan
    }
}

/// `f32` or `f64`. No plan scales its result.
pub trait Precision: FftNum {
    fn plan_complex(length: usize, inverse: bool) -> Arc<dyn Fft<Self>>;
    /// With a negative exponent.
    fn plan_from_real(length: usize) -> Arc<dyn RealToComplex<Self>>;
    /// With a positive exponent.
    fn plan_to_real(length: usize) -> Arc<dyn ComplexToReal<Self>>;
}

// Each plan gets a planner of its own, since a planner keeps all that it ever made.
macro_rules! precision {
    ($real:ty) => {
        impl Precision for $real {
            #[inline(never)]
            fn plan_complex(length: usize, inverse: bool) -> Arc<dyn Fft<Self>> {
                static PLANS: Cache<Arc<dyn Fft<$real>>> = Cache::new();
                let direction = if inverse { FftDirection::Inverse } else { FftDirection::Forward };
                PLANS.get((length, inverse), || FftPlanner::new().plan_fft(length, direction))
            }

            #[inline(never)]
            fn plan_from_real(length: usize) -> Arc<dyn RealToComplex<Self>> {
                static PLANS: Cache<Arc<dyn RealToComplex<$real>>> = Cache::new();
                PLANS.get((length, false), || RealFftPlanner::new().plan_fft_forward(length))
            }

            #[inline(never)]
            fn plan_to_real(length: usize) -> Arc<dyn ComplexToReal<Self>> {
                static PLANS: Cache<Arc<dyn ComplexToReal<$real>>> = Cache::new();
                PLANS.get((length, true), || RealFftPlanner::new().plan_fft_inverse(length))
            }
        }
    };
}

precision!(f32);
precision!(f64);
