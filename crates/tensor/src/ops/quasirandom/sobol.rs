//! Sobol's sequence, in the order of the Gray code.

use super::super::bit_generators::{Algorithm, BitGenerator};
use super::{below_one, check_dtype};
use crate::host::room_for;
use crate::prelude::*;

/// By Joe and Kuo: see `LICENSE-SOBOL`. `scripts/pack_sobol_directions.py` gives the format.
static PACKED: &[u8] = include_bytes!("sobol_directions.bin");

/// A place in [`PACKED`], in bits.
struct Reader(usize);

impl Reader {
    fn bits(&mut self, count: u32) -> u64 {
        let bit = |at: usize| u64::from(PACKED[at / 8] >> (at % 8) & 1);
        self.0 += count as usize;
        (1..=count as usize).fold(0, |value, back| value << 1 | bit(self.0 - back))
    }

    fn gap(&mut self) -> u64 {
        let mut width = 0;
        while self.bits(1) == 0 {
            width += 1;
        }
        2 * (1 << width | self.bits(width))
    }

    /// The direction numbers of the next dimension, as fractions of `2^64`.
    fn directions(&mut self, polynomial: u64) -> [u64; 64] {
        let (degree, mut numbers) = (polynomial.ilog2() as usize, [0; 64]);
        for k in 0..64 {
            numbers[k] = if k < degree {
                (2 * self.bits(k as u32) + 1) << (63 - k)
            } else {
                let taps = (1..=degree).filter(|back| polynomial >> (degree - back) & 1 == 1);
                taps.fold(numbers[k - degree] >> degree, |sum, back| sum ^ numbers[k - back])
            };
        }
        numbers
    }
}

/// One coordinate of the sequence, in fractions of `2^64`.
#[derive(Clone, Debug)]
struct Axis {
    directions: [u64; 64],
    shift: u64,
}

impl Axis {
    /// Matoušek's scrambling: each digit also flips a random choice of the later ones.
    fn scramble(&mut self, random: &mut BitGenerator) {
        let columns: [u64; 64] =
            std::array::from_fn(|k| (random.next_word() | 1 << 63) >> (63 - k));
        self.directions = self.directions.map(|number| combined(&columns, number));
        self.shift = random.next_word();
    }
}

/// The exclusive or of the numbers that the bits of `choice` pick.
fn combined(numbers: &[u64; 64], mut choice: u64) -> u64 {
    let mut sum = 0;
    while choice != 0 {
        sum ^= numbers[choice.trailing_zeros() as usize];
        choice &= choice - 1;
    }
    sum
}

/// Sobol's sequence, with the direction numbers of Joe and Kuo.
#[derive(Clone, Debug)]
pub struct Sobol {
    axes: Vec<Axis>,
    bits: u32,
}

impl Sobol {
    /// The most dimensions that there are direction numbers for.
    pub const MAX_DIMENSIONS: usize = 21201;

    /// A sequence of `2^bits` points. With a seed, it is scrambled.
    pub fn new(dimensions: usize, bits: u32, seed: Option<u64>) -> Result<Self> {
        let most = Self::MAX_DIMENSIONS;
        ensure!(dimensions <= most, Value, "Sobol: at most {most} dimensions, not {dimensions}");
        ensure!((1..=64).contains(&bits), Value, "Sobol: bits must be from 1 to 64, not {bits}");
        let (mut reader, mut polynomial) = (Reader(0), 1);
        let mut random = seed.map(|seed| BitGenerator::new(Algorithm::Pcg64, seed));
        let axis = |dimension| {
            let directions = if dimension == 0 {
                std::array::from_fn(|k| 1 << (63 - k))
            } else {
                polynomial += reader.gap();
                reader.directions(polynomial)
            };
            let mut axis = Axis { directions, shift: 0 };
            random.iter_mut().for_each(|random| axis.scramble(random));
            axis
        };
        Ok(Self { axes: (0..dimensions).map(axis).collect(), bits })
    }

    /// The points from number `start` on, as the rows of a matrix.
    pub fn points(&self, start: u64, count: usize, dtype: DType, device: Device) -> Result<Tensor> {
        check_dtype("Sobol", dtype)?;
        let (bits, end) = (self.bits, u128::from(start) + count as u128);
        ensure!(
            end <= 1 << bits,
            Value,
            "Sobol: {bits} bits give at most 2**{bits} points, but {end} were asked for in all"
        );
        let (width, blank) =
            (self.axes.len(), Tensor::empty([count, self.axes.len()], dtype, device)?);
        if blank.numel() == 0 {
            return Ok(blank);
        }
        // A point is linear in the bits of its number, so the device joins two short tables.
        let (low_bits, digits) = (count.ilog2() / 2, bits.min(f64::MANTISSA_DIGITS));
        let first = start >> low_bits;
        let blocks = (((end - 1) as u64 >> low_bits) - first) as usize + 1;
        let table = |rows: usize, number: &dyn Fn(u64) -> u64, is_shifted: bool| {
            let mut values = room_for(rows * width)?;
            for number in (0..rows as u64).map(number) {
                values.extend(self.axes.iter().map(|axis| {
                    let shift = if is_shifted { axis.shift } else { 0 };
                    ((combined(&axis.directions, number ^ number >> 1) ^ shift) >> (64 - digits))
                        as i64
                }));
            }
            let integers = if digits < 32 { DType::I32 } else { DType::I64 };
            Tensor::from_slice(&values, [rows, width], Device::Cpu)?
                .to_dtype(integers)?
                .to_device(device)
        };
        let high = table(blocks, &|row| (first + row) << low_bits, true)?;
        let low = table(1 << low_bits, &|row| row, false)?;
        let whole = high.unsqueeze(1)?.bitwise_xor(&low)?.flatten(0, 1)?;
        let wanted = whole.narrow(0, (start - (first << low_bits)) as i64, count as i64)?;
        below_one(&wanted.to_dtype(dtype.widened())?.mul(0.5f64.powi(digits as i32))?, dtype)
    }
}
