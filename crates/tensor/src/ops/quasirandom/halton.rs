//! Halton's sequence: the digits of a point's number, mirrored, in one prime base for each axis.

use super::super::bit_generators::{Algorithm, BitGenerator};
use super::super::positions::counting_dtype;
use super::{below_one, check_dtype, is_prime};
use crate::prelude::*;

/// So many digits fill a float64 in every base.
const PLACES: usize = f64::MANTISSA_DIGITS as usize;

/// Halton's sequence.
#[derive(Clone, Debug)]
pub struct Halton {
    bases: Vec<i64>,
    /// For each place and axis, the factor and the term that a scrambled digit gets, modulo its base.
    scrambles: Option<[Vec<i64>; 2]>,
}

impl Halton {
    /// The most dimensions.
    pub const MAX_DIMENSIONS: usize = 100_000;

    /// With a seed, the sequence is scrambled.
    pub fn new(dimensions: usize, seed: Option<u64>) -> Result<Self> {
        let most = Self::MAX_DIMENSIONS;
        ensure!(dimensions <= most, Value, "Halton: at most {most} dimensions, not {dimensions}");
        let bases =
            Vec::from_iter((2..).filter(|&n| is_prime(n)).take(dimensions).map(|n| n as i64));
        let scrambles = seed.map(|seed| {
            let mut random = BitGenerator::new(Algorithm::Pcg64, seed);
            [1, 0].map(|least| {
                let digit =
                    |&base: &i64| least + (random.next_word() % (base - least) as u64) as i64;
                bases.iter().cycle().take(PLACES * dimensions).map(digit).collect()
            })
        });
        Ok(Self { bases, scrambles })
    }

    /// The points from number `start` on, as the rows of a matrix.
    pub fn points(&self, start: u64, count: usize, dtype: DType, device: Device) -> Result<Tensor> {
        check_dtype("Halton", dtype)?;
        let (width, end) = (self.bases.len(), start.saturating_add(count as u64));
        ensure!(end <= 1 << PLACES, Value, "Halton: there are at most 2**{PLACES} points");
        let blank = Tensor::empty([count, width], dtype, device)?;
        let Some(&largest) = self.bases.last().filter(|_| count > 0) else { return Ok(blank) };
        let reach = end.max((largest * largest) as u64);
        let integers = counting_dtype(usize::try_from(reach).unwrap_or(usize::MAX));
        let floats = dtype.widened();
        let rows = |table: Result<Tensor>, dtype| table?.to_dtype(dtype)?.to_device(device);
        let integer_rows = |values: &[i64]| {
            rows(Tensor::from_slice(values, [values.len() / width, width], Device::Cpu), integers)
        };

        let mut weights = Vec::from_iter(self.bases.iter().map(|&base| 1.0 / base as f64));
        for at in 0..(PLACES - 1) * width {
            weights.push(weights[at] / self.bases[at % width] as f64);
        }
        // Beyond these places every digit is zero, and scrambles to a constant.
        let places = (end - 1).max(1).ilog2() as usize + 1;
        let mut beyond = vec![0.0; width];
        if let Some([_, terms]) = &self.scrambles {
            (places * width..terms.len())
                .for_each(|at| beyond[at % width] += terms[at] as f64 * weights[at]);
        }
        weights.splice(places * width.., beyond);
        let weights = rows(Tensor::from_slice(&weights, [places + 1, width], Device::Cpu), floats)?;
        let scrambles = match &self.scrambles {
            Some([factors, terms]) => Some([integer_rows(factors)?, integer_rows(terms)?]),
            None => None,
        };

        let bases = integer_rows(&self.bases)?;
        let numbers = Tensor::arange_to(count, device)?.add(start as i64)?.to_dtype(integers)?;
        let (mut rest, mut sum) = (numbers.unsqueeze(1)?, weights.select(0, places as i64)?);
        for place in 0..places as i64 {
            let quotient = rest.div_trunc(&bases)?;
            let mut digit = rest.sub(&quotient.mul(&bases)?)?;
            if let Some([factors, terms]) = &scrambles {
                digit = digit
                    .mul(&factors.select(0, place)?)?
                    .add(&terms.select(0, place)?)?
                    .fmod(&bases)?;
            }
            sum = digit.to_dtype(floats)?.mul(&weights.select(0, place)?)?.add(&sum)?;
            rest = quotient;
        }
        below_one(&sum, dtype)
    }
}
