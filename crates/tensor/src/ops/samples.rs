//! SciPy's measures of samples: distances between observations, and the shape of a distribution.

use super::distance::{facing, places_above_diagonal};
use crate::prelude::*;

impl Tensor {
    /// The distances between the rows of two matrices, by the metric that SciPy names so.
    pub fn distances(&self, other: &Tensor, metric: &str, p: f64, dtype: DType) -> Result<Tensor> {
        let (left, right) = (ShapeText(self.shape()), ShapeText(other.shape()));
        ensure!(
            self.rank() == 2 && other.rank() == 2 && left.0[1] == right.0[1],
            Value,
            "distances need 2-dimensional arrays with the same number of columns, not {left} and {right}"
        );
        check_real("cdist", result_type(&[self.into(), other.into()])?)?;
        let wide = dtype.widened();
        let (a, b) = (self.to_dtype(wide)?, other.to_dtype(wide)?);
        let unit = |x: &Tensor| x.div(&x.vector_norm(2.0, -1, true)?);
        let cosine = |a: &Tensor, b: &Tensor| {
            unit(a)?.matmul(&unit(b)?.mt()?)?.rsub(1)?.clamp_min(0)?.clamp_max(2)
        };
        let centred = |x: &Tensor| x.sub(&x.mean(-1, true)?);
        let found = match metric {
            "euclidean" => a.cdist(&b, 2.0, false),
            "sqeuclidean" => {
                facing(&a, &b).and_then(|(a, b, dim)| a.sub(&b)?.square()?.sum(dim, false))
            }
            "cityblock" => a.cdist(&b, 1.0, false),
            "chebyshev" => a.cdist(&b, f64::INFINITY, false),
            "minkowski" => {
                ensure!(p > 0.0, Value, "minkowski: p must be greater than 0, but is {p}");
                a.cdist(&b, p, false)
            }
            "cosine" => cosine(&a, &b),
            "correlation" => cosine(&centred(&a)?, &centred(&b)?),
            "hamming" => facing(self, other)
                .and_then(|(a, b, dim)| a.ne(&b)?.to_dtype(wide)?.mean(dim, false)),
            "jaccard" => {
                let (a, b) = (a.ne(0)?.to_dtype(wide)?, b.ne(0)?.to_dtype(wide)?);
                let both = a.matmul(&b.t()?)?;
                let either = a.sum(-1, true)?.add(&b.sum(-1, false)?)?.sub(&both)?;
                either.sub(&both)?.div(&either.clamp_min(1)?)
            }
            _ => bail!(Value, "Rushlight has no distance metric {metric:?}"),
        };
        found?.to_dtype(dtype)
    }

    /// The same between each pair of rows, in the order of a matrix's upper triangle.
    pub fn pair_distances(&self, metric: &str, p: f64, dtype: DType) -> Result<Tensor> {
        let shape = ShapeText(self.shape());
        ensure!(self.rank() == 2, Value, "pdist needs a 2-dimensional array, not shape {shape}");
        self.between_pairs(&|first, later| first.distances(later, metric, p, dtype))
    }

    /// The elements above a square matrix's diagonal, or the symmetric matrix of such a vector.
    pub fn squareform(&self) -> Result<Tensor> {
        match *self.shape() {
            [rows, columns] if rows == columns => {
                self.take(&places_above_diagonal(rows, rows, self.device())?)
            }
            [count] => {
                let rows = (2 * count).isqrt() + 1;
                ensure!(
                    rows * (rows - 1) == 2 * count,
                    Value,
                    "squareform: {count} is not the number of pairs of any number of points"
                );
                let empty = Tensor::filled(&[rows, rows], 0, self.dtype(), self.device())?;
                let places = places_above_diagonal(rows, rows, self.device())?;
                empty.put(&places, self, false)?.t()?.put(&places, self, false)?.contiguous()
            }
            _ => {
                let shape = ShapeText(self.shape());
                bail!(Value, "squareform: needs a vector or a square matrix, not shape {shape}")
            }
        }
    }

    /// The skewness (`order` 3) or Pearson's kurtosis (4) along the last dimension. It is NaN where
    /// the spread is lost in rounding.
    pub fn standardized_moment(&self, order: i64, bias: bool, omit_nan: bool) -> Result<Tensor> {
        ensure!(matches!(order, 3 | 4), Value, "the moment's order must be 3 or 4, not {order}");
        self.check_float("standardized_moment")?;
        let x = self.widened()?;
        let is_omitted = x.isnan()?.logical_and(omit_nan)?;
        let n = is_omitted.logical_not()?.to_dtype(x.dtype())?.sum(-1, true)?;
        let average = |x: &Tensor| is_omitted.choose(0, x)?.sum(-1, true)?.div(&n);
        let mean = average(&x)?;
        // A second pass takes out the rounding of the mean.
        let gaps = is_omitted.choose(0, &x.sub(&mean)?)?;
        let gaps = gaps.sub(&average(&gaps)?)?;
        let spread = average(&gaps.square()?)?.sqrt()?;
        let mut moment = average(&gaps.div(&spread)?.pow(order)?)?;
        if !bias {
            let is_enough = n.ge(order)?;
            let n = n.clamp_min(order)?;
            let (less_one, less_two) = (n.sub(1)?, n.sub(2)?);
            let corrected = if order == 3 {
                moment.mul(&n.mul(&less_one)?.sqrt()?)?.div(&less_two)?
            } else {
                let excess = moment.sub(3)?.mul(&n.add(1)?)?.add(6)?;
                excess.mul(&less_one)?.div(&less_two.mul(&n.sub(3)?)?)?.add(3)?
            };
            moment = is_enough.choose(&corrected, &moment)?;
        }
        let epsilon = if x.dtype() == DType::F64 { f64::EPSILON } else { f32::EPSILON.into() };
        let is_flat = spread.le(&mean.abs()?.mul(epsilon)?)?;
        is_flat.choose(f64::NAN, &moment)?.select(-1, 0)?.to_dtype(self.dtype())
    }
}
