//! The stream of random bits: Philox4x32-10, addressed by a seed and a counter.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use crate::batching::levels_that_draw;
use crate::prelude::*;

/// A shared handle to a stream of random numbers. A draw reserves its part of the stream when it
/// is called, so a seed gives the same numbers on every device, in whatever order they are read.
#[derive(Clone, Debug)]
pub struct Generator(Arc<Mutex<Place>>);

#[derive(Clone, Copy, Debug)]
struct Place {
    seed: u64,
    counter: u64,
}

/// Each value of the counter gives this many 32-bit words.
const WORDS_PER_COUNT: usize = 4;

impl Generator {
    /// The start of the stream of `seed`.
    pub fn new(seed: u64) -> Self {
        Self(Arc::new(Mutex::new(Place { seed, counter: 0 })))
    }

    /// The stream that is used when none is given. Until it is seeded, it differs from run to run.
    pub fn global() -> Self {
        static GLOBAL: LazyLock<Generator> =
            LazyLock::new(|| Generator::new(RandomState::new().hash_one(0u8)));
        GLOBAL.clone()
    }

    /// Moves to the start of the stream of `seed`.
    pub fn manual_seed(&self, seed: u64) {
        *self.place() = Place { seed, counter: 0 };
    }

    /// The seed of the current stream.
    pub fn initial_seed(&self) -> u64 {
        self.place().seed
    }

    /// The seed and the place in its stream.
    pub fn state(&self) -> [u8; 16] {
        let Place { seed, counter } = *self.place();
        (u128::from(counter) << 64 | u128::from(seed)).to_le_bytes()
    }

    /// Returns to a [`Generator::state`].
    pub fn set_state(&self, state: &[u8]) -> Result<()> {
        let Ok(both) = state.try_into().map(u128::from_le_bytes) else {
            bail!(Runtime, "set_state: a generator's state has 16 bytes, not {}", state.len());
        };
        *self.place() = Place { seed: both as u64, counter: (both >> 64) as u64 };
        Ok(())
    }

    fn place(&self) -> MutexGuard<'_, Place> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Draws tensors of one shape from a stream.
pub(super) struct Draws<'a> {
    pub shape: &'a [usize],
    pub device: Device,
    pub generator: Option<&'a Generator>,
}

impl Draws<'_> {
    /// 32 random bits for each element, as int32.
    pub fn words(&self) -> Result<Tensor> {
        let levels = levels_that_draw()?;
        let sizes = levels.iter().map(|level| level.size).chain(self.shape.iter().copied());
        let words = self.words_in(&sizes.collect::<Shape>())?;
        Ok(levels.iter().fold(words, |words, &level| words.as_samples(0, level)))
    }

    fn words_in(&self, shape: &[usize]) -> Result<Tensor> {
        let out = Tensor::allocate(shape, DType::I32, self.device)?;
        if self.device == Device::Meta {
            return Ok(out);
        }
        let generator = self.generator.cloned().unwrap_or_else(Generator::global);
        let Place { seed, counter } = {
            let mut place = generator.place();
            let counter = place.counter.wrapping_add(out.numel().div_ceil(WORDS_PER_COUNT) as u64);
            let next = Place { counter, ..*place };
            std::mem::replace(&mut *place, next)
        };
        let number = |bits: u64| Source::Scalar(Scalar::Int(bits as i64));
        let sources = [Source::Positions(out.layout()), number(seed), number(counter)];
        out.write(Primitive::Random, DType::I32, &sources)?;
        Ok(out)
    }

    /// Integers in `0..2^count`: int32 up to 31 bits, else int64. All 64 bits may be asked for.
    pub fn bits(&self, count: u32) -> Result<Tensor> {
        let mask = (u64::MAX >> (64 - count)) as i64;
        let wide = || self.words()?.to_dtype(DType::I64);
        match count {
            ..32 => self.words()?.bitwise_and(mask),
            32 => wide()?.bitwise_and(mask),
            _ => wide()?.bitwise_left_shift(32)?.bitwise_or(&self.bits(32)?)?.bitwise_and(mask),
        }
    }

    /// Evenly spread over [0, 1), exact in the float `dtype`, and given in its widened form.
    pub fn fractions(&self, dtype: DType) -> Result<Tensor> {
        let digits = significant_bits(dtype);
        self.bits(digits)?.to_dtype(dtype.widened())?.mul(0.5f64.powi(digits as i32))
    }

    /// Evenly spread over (0, 1), so that a logarithm is finite and not zero.
    pub fn inner_fractions(&self, dtype: DType) -> Result<Tensor> {
        let digits = significant_bits(dtype.widened());
        let odd = self.bits(digits)?.bitwise_or(1)?;
        odd.to_dtype(dtype.widened())?.mul(0.5f64.powi(digits as i32))
    }
}

/// How many binary digits a float dtype holds.
pub(super) fn significant_bits(dtype: DType) -> u32 {
    match dtype {
        DType::F8E5M2 => 3,
        DType::F8E4M3 => 4,
        DType::BF16 => 8,
        DType::F16 => 11,
        DType::F64 => f64::MANTISSA_DIGITS,
        _ => f32::MANTISSA_DIGITS,
    }
}
