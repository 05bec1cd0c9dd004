//! The named generators of 64-bit words. Those that NumPy has give NumPy's streams.

mod counters;
mod pcg;
mod seeding;
mod word;
mod xoshiro;

use pcg::Leap;
use word::{Word, Words};

use crate::host::room_for;
use crate::prelude::*;

/// A way to make random words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Algorithm {
    /// Philox4x64-10.
    Philox,
    /// Threefry4x64-20.
    ThreeFry,
    /// PCG XSL RR 128/64.
    Pcg64,
    /// xoshiro256**.
    Xoshiro256,
}

impl std::str::FromStr for Algorithm {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name {
            "Philox" => Self::Philox,
            "ThreeFry" => Self::ThreeFry,
            "PCG64" => Self::Pcg64,
            "Xoshiro256" => Self::Xoshiro256,
            _ => bail!(Value, "there is no bit generator {name:?}"),
        })
    }
}

const BLOCK: usize = 4;

/// A place in the stream of a named generator. [`crate::Generator::from_bits`] draws from one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BitGenerator {
    algorithm: Algorithm,
    /// The counter of the latest block, or the state; lowest word first.
    place: [u64; 4],
    /// The key, or PCG's increment.
    key: [u64; 4],
    block: [u64; BLOCK],
    used: usize,
    /// Whether only the low half of the last word that was halved is drawn, and its high half.
    spare: (bool, u32),
}

fn joined(words: [u64; 4]) -> u128 {
    u128::from(words[1]) << 64 | u128::from(words[0])
}

fn split(value: u128) -> [u64; 4] {
    [value as u64, (value >> 64) as u64, 0, 0]
}

impl BitGenerator {
    /// The start of the stream that NumPy gives for this seed.
    pub fn new(algorithm: Algorithm, seed: u64) -> Self {
        Self::from_entropy(algorithm, &[seed as u32, (seed >> 32) as u32])
    }

    /// The same, for a seed of any length, lowest word first.
    pub fn from_entropy(algorithm: Algorithm, entropy: &[u32]) -> Self {
        Self::from_words(algorithm, seeding::seed_words(entropy))
    }

    /// The start of a stream, from the four words that a `SeedSequence` generates.
    pub fn from_words(algorithm: Algorithm, words @ [a, b, c, d]: [u64; 4]) -> Self {
        let (place, key) = match algorithm {
            Algorithm::Philox => ([0; 4], [a, b, 0, 0]),
            Algorithm::ThreeFry => ([0; 4], words),
            Algorithm::Xoshiro256 => (words, [0; 4]),
            Algorithm::Pcg64 => {
                let increment = joined([d, c, 0, 0]) << 1 | 1;
                let start = increment.wrapping_add(joined([b, a, 0, 0]));
                (split(Leap::step(increment).from(start)), split(increment))
            }
        };
        Self { algorithm, place, key, block: [0; BLOCK], used: BLOCK, spare: (false, 0) }
    }

    /// The next word of the stream.
    #[inline]
    pub fn next_word(&mut self) -> u64 {
        match self.algorithm {
            Algorithm::Pcg64 => {
                self.place = split(Leap::step(joined(self.key)).from(joined(self.place)));
                pcg::output(&self.place[1], &self.place[0])
            }
            Algorithm::Xoshiro256 => {
                let next = xoshiro::step(self.place);
                xoshiro::output(std::mem::replace(&mut self.place, next))
            }
            Algorithm::Philox | Algorithm::ThreeFry => {
                if self.used == BLOCK {
                    self.place = counters::sum(self.place, [1, 0, 0, 0]);
                    (self.block, self.used) = (self.block_at(self.place), 0);
                }
                self.used += 1;
                self.block[self.used - 1]
            }
        }
    }

    fn block_at<W: Word>(&self, counter: [W; 4]) -> [W; 4] {
        match self.algorithm {
            Algorithm::Philox => counters::philox(counter, self.key),
            _ => counters::threefry(counter, self.key),
        }
    }

    /// Moves on by so many steps, lowest word first, and forgets what was left over. As in NumPy, a
    /// step of Philox or Threefry is a block of four words.
    pub fn advance(&mut self, steps: [u64; 4]) {
        self.place = match self.algorithm {
            Algorithm::Philox | Algorithm::ThreeFry => counters::sum(self.place, steps),
            Algorithm::Xoshiro256 => xoshiro::advanced(self.place, steps),
            Algorithm::Pcg64 => {
                split(Leap::step(joined(self.key)).repeated(joined(steps)).from(joined(self.place)))
            }
        };
        (self.block, self.used, self.spare) = ([0; BLOCK], BLOCK, (false, 0));
    }

    /// Moves on by `count` times `2^128` steps, or for PCG by that times the golden ratio.
    pub fn jump(&mut self, count: u128) {
        let [low, high, ..] = split(count);
        self.advance(match self.algorithm {
            Algorithm::Pcg64 => {
                split(count.wrapping_mul(0x9E37_79B9_7F4A_7C15_F39C_C060_5CED_C835))
            }
            _ => [0, 0, low, high],
        });
    }

    /// Fifteen little-endian words: the place, the key, the block, how much of that is used,
    /// whether half a word is left, and that half.
    pub(super) fn state(&self) -> impl Iterator<Item = u8> {
        let rest = [self.used as u64, self.spare.0.into(), self.spare.1.into()];
        [self.place, self.key, self.block]
            .into_iter()
            .flatten()
            .chain(rest)
            .flat_map(u64::to_le_bytes)
    }

    pub(super) fn set_state(&mut self, state: &[u8]) -> Result<()> {
        let length = state.len();
        ensure!(length == 120, Value, "a bit generator's state has 120 bytes, not {length}");
        let words: [u64; 15] = bytemuck::pod_read_unaligned(state);
        let [place, key, block] =
            [0, 4, 8].map(|first| std::array::from_fn(|at| words[first + at]));
        ensure!(
            words[12] <= BLOCK as u64,
            Value,
            "a bit generator's buffer_pos is at most {BLOCK}"
        );
        let is_stuck = self.algorithm == Algorithm::Xoshiro256 && place == [0; 4];
        ensure!(!is_stuck, Value, "the state of Xoshiro256 must not be all zeros");
        let (used, spare) = (words[12] as usize, (words[13] != 0, words[14] as u32));
        *self = Self { algorithm: self.algorithm, place, key, block, used, spare };
        Ok(())
    }

    /// The next `count` words as a uint64 vector, and the last of them.
    pub(super) fn words(&mut self, count: usize, device: Device) -> Result<(Tensor, u64)> {
        let blank = Tensor::allocate(&[count], DType::U64, device)?;
        if count == 0 || device == Device::Meta {
            return Ok((blank, 0));
        }
        if device != Device::Cpu {
            if let Some(words) = self.words_on_gpu(count, device)? {
                return Ok((words, self.last_of(count)));
            }
            rushlight_engine::count_fallback();
        }
        let mut words = room_for(count)?;
        words.extend((0..count).map(|_| self.next_word()));
        Ok((Tensor::from_slice(&words, [count], device)?, words[count - 1]))
    }

    /// Draws `count` words, and skips the work of all but the last.
    fn last_of(&mut self, count: usize) -> u64 {
        let (left, spare) = (BLOCK - self.used, self.spare);
        let (steps, rest) = match self.algorithm {
            Algorithm::Philox | Algorithm::ThreeFry if count <= left => (None, count),
            Algorithm::Philox | Algorithm::ThreeFry => {
                (Some((count - left - 1) / BLOCK), (count - left - 1) % BLOCK + 1)
            }
            _ => (Some(count - 1), 1),
        };
        steps.into_iter().for_each(|steps| self.advance([steps as u64, 0, 0, 0]));
        self.spare = spare;
        (0..rest).fold(0, |_, _| self.next_word())
    }

    /// `None` where the words cannot be made side by side.
    fn words_on_gpu(&self, count: usize, device: Device) -> Result<Option<Tensor>> {
        let (blocks, left) = (count.div_ceil(BLOCK), &self.block[self.used..]);
        let all = match self.algorithm {
            Algorithm::Xoshiro256 => return Ok(None),
            Algorithm::Pcg64 => {
                Leap::step(joined(self.key)).outputs(joined(self.place), count, device)?
            }
            _ if self.place[0].checked_add(blocks as u64).is_none() => return Ok(None),
            _ => {
                let mut counter = self.place.map(Words::Same);
                let numbers = Words::Each(Tensor::arange_to(blocks, device));
                counter[0] = numbers.by(BinaryOp::Add, self.place[0] + 1);
                let columns: Result<Vec<_>> =
                    self.block_at(counter).map(Words::into_tensor).into_iter().collect();
                let fresh = Tensor::stack(&columns?, 1)?.view([-1])?;
                if left.is_empty() {
                    fresh
                } else {
                    Tensor::cat(&[Tensor::from_slice(left, [left.len()], device)?, fresh], 0)?
                }
            }
        };
        all.reshape([-1])?.narrow(0, 0, count as i64).map(Some)
    }

    /// The next `count` halves of words, the low one first, as an int32 vector.
    pub(super) fn halves(&mut self, count: usize, device: Device) -> Result<Tensor> {
        if count == 0 || device == Device::Meta {
            return Tensor::allocate(&[count], DType::I32, device);
        }
        let spare = std::mem::take(&mut self.spare.0).then_some(self.spare.1);
        let wanted = count - usize::from(spare.is_some());
        let (words, last) = self.words(wanted.div_ceil(2), device)?;
        if wanted > 0 {
            self.spare = (wanted % 2 == 1, (last >> 32) as u32);
        }
        let fresh = words.view_dtype(DType::I32)?.narrow(0, 0, wanted as i64)?;
        match spare {
            Some(spare) => {
                Tensor::cat(&[Tensor::from_slice(&[spare as i32], [1], device)?, fresh], 0)
            }
            None => Ok(fresh),
        }
    }
}
