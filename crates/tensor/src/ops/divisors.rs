//! Greatest common divisors and least common multiples.

use crate::prelude::*;

impl Tensor {
    /// The greatest common divisor, which is 0 for two zeros.
    pub fn gcd(&self, other: &Tensor) -> Result<Tensor> {
        let dtype = result_type(&[self.into(), other.into()])?;
        ensure!(dtype.is_integer(), NotImplemented, "gcd: not implemented for {dtype}");
        let (mut a, mut b) = (self.to_dtype(dtype)?, other.to_dtype(dtype)?);
        // Euclid's algorithm is slowest on Fibonacci's numbers: 1.44 steps for each bit.
        for _ in 0..dtype.size() * 12 + 2 {
            let is_done = b.eq(0)?;
            (a, b) = (is_done.choose(&a, &b)?, a.fmod(&is_done.choose(1, &b)?)?);
        }
        a.abs()
    }

    /// The least common multiple, which is 0 if either is.
    pub fn lcm(&self, other: &Tensor) -> Result<Tensor> {
        let divisor = self.gcd(other)?;
        self.div_trunc(&divisor.eq(0)?.choose(1, &divisor)?)?.mul(other)?.abs()
    }
}
