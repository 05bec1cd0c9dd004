//! The stream of random bits: Philox4x32-10, addressed by a seed and a counter.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

#[cfg(feature = "science")]
use super::bit_generators::BitGenerator;
use crate::batching::levels_that_draw;
use crate::prelude::*;

/// A shared handle to a stream of random numbers. A draw reserves its part of the stream when it
/// is called, so a seed gives the same numbers on every device, in whatever order they are read.
#[derive(Clone, Debug)]
pub struct Generator(Arc<Mutex<Streams>>);

/// The bytes from which a [`Generator`] can be restored.
pub type GeneratorState = SmallVec<[u8; 16]>;

#[derive(Debug, Default)]
struct Streams {
    shared: Place,
    /// By the number of a GPU, the stream of one that was given a seed of its own.
    gpus: Vec<Place>,
    /// If there is one, it takes the place of the others.
    #[cfg(feature = "science")]
    named: Option<BitGenerator>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Place {
    seed: u64,
    counter: u64,
}

/// Each value of the counter gives this many 32-bit words.
const WORDS_PER_COUNT: usize = 4;

impl Streams {
    fn of_gpu(&mut self, number: u8) -> &mut Place {
        let own = self.gpus.get_mut(usize::from(number));
        own.filter(|own| own.seed != self.shared.seed).unwrap_or(&mut self.shared)
    }

    fn of(&mut self, device: Device) -> &mut Place {
        match device {
            Device::Cuda(card) => self.of_gpu(card),
            Device::WebGpu => self.of_gpu(0),
            _ => &mut self.shared,
        }
    }
}

impl Generator {
    /// The start of the stream of `seed`.
    pub fn new(seed: u64) -> Self {
        let shared = Place { seed, counter: 0 };
        Self(Arc::new(Mutex::new(Streams { shared, ..Streams::default() })))
    }

    /// The stream that is used when none is given. Until it is seeded, it differs from run to run.
    pub fn global() -> Self {
        static GLOBAL: LazyLock<Generator> =
            LazyLock::new(|| Generator::new(RandomState::new().hash_one(0u8)));
        GLOBAL.clone()
    }

    /// Moves all devices to the start of the stream of `seed`, which they then share.
    pub fn manual_seed(&self, seed: u64) {
        *self.streams() = Streams { shared: Place { seed, counter: 0 }, ..Streams::default() };
    }

    /// The seed of the current stream.
    pub fn initial_seed(&self) -> u64 {
        self.streams().shared.seed
    }

    /// The seed and the counter that the GPU of this number draws from.
    pub fn gpu_place(&self, number: u8) -> (u64, u64) {
        let Place { seed, counter } = *self.streams().of_gpu(number);
        (seed, counter)
    }

    /// Moves one GPU. With a seed other than the CPU's, it has a stream of its own.
    pub fn set_gpu_place(&self, number: u8, (seed, counter): (u64, u64)) {
        let (mut streams, place) = (self.streams(), Place { seed, counter });
        let (shared, length) = (streams.shared, streams.gpus.len().max(usize::from(number) + 1));
        streams.gpus.resize(length, shared);
        streams.gpus[usize::from(number)] = place;
        *streams.of_gpu(number) = place;
        while streams.gpus.pop_if(|last| last.seed == shared.seed).is_some() {}
    }

    /// The seed and the place in its stream, and then those of any GPUs that have their own.
    pub fn state(&self) -> GeneratorState {
        let streams = self.streams();
        #[cfg(feature = "science")]
        if let Some(named) = &streams.named {
            return named.state().collect();
        }
        let mut state = GeneratorState::new();
        for place in [&streams.shared].into_iter().chain(&streams.gpus) {
            state.extend_from_slice(
                &(u128::from(place.counter) << 64 | u128::from(place.seed)).to_le_bytes(),
            );
        }
        state
    }

    /// Returns to a [`Generator::state`].
    pub fn set_state(&self, state: &[u8]) -> Result<()> {
        let mut streams = self.streams();
        #[cfg(feature = "science")]
        if let Some(named) = &mut streams.named {
            return named.set_state(state);
        }
        let ([shared, gpus @ ..], []) = state.as_chunks::<16>() else {
            bail!(
                Runtime,
                "set_state: a generator's state has 16 bytes a stream, not {}",
                state.len()
            );
        };
        let place = |bytes: &[u8; 16]| {
            let both = u128::from_le_bytes(*bytes);
            Place { seed: both as u64, counter: (both >> 64) as u64 }
        };
        (streams.shared, streams.gpus) = (place(shared), gpus.iter().map(place).collect());
        Ok(())
    }

    fn streams(&self) -> MutexGuard<'_, Streams> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(feature = "science")]
impl Generator {
    /// A stream whose bits come from a named generator.
    pub fn from_bits(bits: BitGenerator) -> Self {
        Self(Arc::new(Mutex::new(Streams { named: Some(bits), ..Streams::default() })))
    }

    /// Works on the named generator behind this stream.
    pub fn with_bits<T>(&self, work: impl FnOnce(&mut BitGenerator) -> T) -> Result<T> {
        let done = self.streams().named.as_mut().map(work);
        done.ok_or_else(|| error!(Runtime, "this generator has no named bit generator"))
    }

    /// The next words of the named generator, as uint64.
    pub fn random_raw(&self, sizes: impl Into<Sizes>, device: Device) -> Result<Tensor> {
        let blank = Tensor::empty(sizes, DType::U64, Device::Meta)?;
        self.with_bits(|bits| bits.words(blank.numel(), device))??.0.view(blank.shape())
    }
}

/// Draws tensors of one shape from a stream.
pub(super) struct Draws<'a> {
    pub shape: &'a [usize],
    pub device: Device,
    pub generator: Option<&'a Generator>,
}

impl Draws<'_> {
    /// Draws for each sample of the `vmap`s that ask for that.
    fn for_samples(&self, draw: &dyn Fn(&[usize]) -> Result<Tensor>) -> Result<Tensor> {
        let levels = levels_that_draw()?;
        let sizes = levels.iter().map(|level| level.size).chain(self.shape.iter().copied());
        let drawn = draw(&sizes.collect::<Shape>())?;
        Ok(levels.iter().fold(drawn, |drawn, &level| drawn.as_samples(0, level)))
    }

    /// 32 random bits for each element, as int32.
    fn words(&self) -> Result<Tensor> {
        self.for_samples(&|shape| self.words_in(shape))
    }

    fn words_in(&self, shape: &[usize]) -> Result<Tensor> {
        let out = Tensor::allocate(shape, DType::I32, self.device)?;
        if self.device == Device::Meta {
            return Ok(out);
        }
        let generator = self.generator.cloned().unwrap_or_else(Generator::global);
        let Place { seed, counter } = {
            let mut streams = generator.streams();
            let place = streams.of(self.device);
            let counter = place.counter.wrapping_add(out.numel().div_ceil(WORDS_PER_COUNT) as u64);
            let next = Place { counter, ..*place };
            std::mem::replace(place, next)
        };
        let number = |bits: u64| Source::Scalar(Scalar::Int(bits as i64));
        let sources = [Source::Positions(out.layout()), number(seed), number(counter)];
        out.write(Primitive::Random, DType::I32, &sources)?;
        Ok(out)
    }

    /// Integers in `0..2^count`: int32 up to 31 bits, else int64. All 64 bits may be asked for.
    pub fn bits(&self, count: u32) -> Result<Tensor> {
        let mask = (u64::MAX >> (64 - count)) as i64;
        #[cfg(feature = "science")]
        if let Some(generator) = self.generator.filter(|given| given.streams().named.is_some()) {
            // As in NumPy, these are the highest bits of a word, or of half a word.
            return self.for_samples(&|shape| {
                let size = Tensor::allocate(shape, DType::U64, Device::Meta)?.numel();
                let drawn = match count {
                    ..=32 => generator.with_bits(|bits| bits.halves(size, self.device))??,
                    _ => generator.random_raw(size, self.device)?,
                };
                let unwanted = i64::from(count.next_multiple_of(32) - count);
                let drawn = drawn.to_dtype(if count < 32 { DType::I32 } else { DType::I64 })?;
                drawn.view(shape)?.bitwise_right_shift(unwanted)?.bitwise_and(mask)
            });
        }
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
