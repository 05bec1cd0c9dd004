//! How far a sample is from filling the unit cube evenly, by Hickernell's and Warnock's formulas.

use super::super::special::{Term, roomy};
use crate::prelude::*;

/// The most pairs of points whose terms are held at once.
const PAIRS_AT_ONCE: usize = 1 << 24;

/// A term of the whole cube, and a coordinate's factor for one point and for two.
type Measure = (f64, fn(&Term) -> Term, fn(&Term, &Term) -> Term);

fn off_centre(x: &Term) -> Term {
    (x - 0.5).abs()
}

fn measure(method: &str) -> Result<Measure> {
    Ok(match method {
        "CD" => (
            13.0 / 12.0,
            |x| (off_centre(x) - off_centre(x).square()) * 0.5 + 1.0,
            |x, y| (off_centre(x) + off_centre(y) - (x - y).abs()) * 0.5 + 1.0,
        ),
        "WD" => (-4.0 / 3.0, |x| x * 0.0, |x, y| 1.5 - (x - y).abs() + (x - y).square()),
        "MD" => (
            19.0 / 12.0,
            |x| 5.0 / 3.0 - (off_centre(x) + off_centre(x).square()) * 0.25,
            |x, y| {
                1.875 - (off_centre(x) + off_centre(y) + (x - y).abs() * 3.0) * 0.25
                    + (x - y).square() * 0.5
            },
        ),
        "L2-star" => (1.0 / 3.0, |x| (1.0 - x.square()) * 0.5, |x, y| 1.0 - x.max(y)),
        _ => {
            bail!(Value, "discrepancy: {method:?} is not a valid method; use CD, WD, MD or L2-star")
        }
    })
}

impl Tensor {
    /// The discrepancy of these rows, by the method that SciPy names so: squared, except for
    /// `"L2-star"`. With `iterative`, the sums are scaled as if there were one more point.
    pub fn discrepancy(&self, method: &str, iterative: bool) -> Result<Tensor> {
        let (whole, of_one, of_two) = measure(method)?;
        let &[rows, width] = self.shape() else {
            bail!(Value, "discrepancy: the sample is not a 2D array: {}", ShapeText(self.shape()));
        };
        self.check_float("discrepancy")?;
        // The three terms nearly cancel.
        let x = self.to_dtype(roomy(self.dtype(), self.device()))?;
        let total = |factors: Term| factors.map(|x| x.prod(-1, false)?.sum(Dims::ALL, false));
        let count = (rows + usize::from(iterative)) as f64;
        let mut sum = total(of_one(&Term::of(&x))) * (-2.0 / count);
        for part in x.split((PAIRS_AT_ONCE / rows.max(1)).max(1) as i64, 0)? {
            let pair = Tensor::broadcast_tensors(&[part.unsqueeze(1)?, x.clone()])?;
            sum = sum + total(of_two(&Term::of(&pair[0]), &Term::of(&pair[1]))) / (count * count);
        }
        let squared = sum + whole.abs().powi(width as i32).copysign(whole);
        (if method == "L2-star" { squared.sqrt() } else { squared }).0?.to_dtype(self.dtype())
    }
}
