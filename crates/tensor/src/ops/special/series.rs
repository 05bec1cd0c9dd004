//! Chebyshev series, and Gauss-Legendre quadrature.

use super::formula::Term;

/// A sum of Chebyshev polynomials over `low..=high`.
pub struct Series {
    pub low: f64,
    pub high: f64,
    pub terms: &'static [f64],
}

impl Series {
    /// The sum at `x`, by Clenshaw's recurrence, with as many terms as the dtype can tell apart.
    pub fn at(&self, x: &Term) -> Term {
        let largest = self.terms.iter().fold(0.0, |most, term| term.abs().max(most));
        let least = if x.is_double() { 0.0 } else { largest * 5e-9 };
        let last = self.terms.iter().rposition(|term| term.abs() >= least).unwrap_or(0).max(2);
        let twice = (x - (self.low + self.high) / 2.0) * (4.0 / (self.high - self.low));
        let mut older = &twice * self.terms[last] + self.terms[last - 1];
        let mut newer = &twice * &older + (self.terms[last - 2] - self.terms[last]);
        for &term in self.terms[..last - 2].iter().rev() {
            (newer, older) = (&twice * &newer - older + term, newer);
        }
        newer - twice * 0.5 * older
    }
}

/// The nodes and weights of the rule with `count` points on `0..1`.
pub fn gauss_legendre(count: usize) -> (Vec<f64>, Vec<f64>) {
    let n = count as f64;
    let node = |index: usize| {
        let mut x = (std::f64::consts::PI * (index as f64 + 0.75) / (n + 0.5)).cos();
        let mut slope = 0.0;
        for _ in 0..6 {
            let (mut before, mut value) = (1.0, x);
            for k in (2..=count).map(|k| k as f64) {
                (before, value) = (value, ((2.0 * k - 1.0) * x * value - (k - 1.0) * before) / k);
            }
            slope = n * (x * value - before) / (x * x - 1.0);
            x -= value / slope;
        }
        ((1.0 - x) / 2.0, 1.0 / ((1.0 - x * x) * slope * slope))
    };
    (0..count).map(node).unzip()
}
