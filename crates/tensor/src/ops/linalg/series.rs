//! Polynomials in the classical bases, as coefficients along the first dimension, lowest first.

use super::least_squares::{LeastSquares, LstsqDriver};
use super::prelude::*;
use super::triangular::Triangle;

/// Each degree is a step of a recurrence, and some operations make a square matrix of them.
const MOST_COEFFICIENTS: usize = 10_001;

/// A sequence of polynomials of rising degree, with NumPy's normalisations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Basis {
    Power,
    Chebyshev,
    Legendre,
    Laguerre,
    /// The physicists' Hermite polynomials.
    Hermite,
    /// The probabilists' Hermite polynomials.
    HermiteE,
}

/// The shares of the next, the same and the previous polynomial in the image of one.
type Neighbours = [f64; 3];

fn check_count(op: &str, count: usize) -> Result<usize> {
    let most = MOST_COEFFICIENTS - 1;
    ensure!(count <= MOST_COEFFICIENTS, Value, "{op}: the degree can be at most {most}");
    Ok(count)
}

fn vector_length(op: &str, vector: &Tensor, least: usize) -> Result<usize> {
    ensure!(
        vector.rank() == 1 && vector.numel() >= least,
        Value,
        "{op}: expected a vector of at least {least} numbers, but got shape {}",
        ShapeText(vector.shape())
    );
    Ok(vector.numel())
}

/// Numbers from the host, in the precision and on the device of `like`.
fn constants(values: &[f64], shape: &[usize], like: &Tensor) -> Result<Tensor> {
    let on_host = Tensor::from_slice(values, shape, Device::Cpu)?;
    on_host.to_dtype(floating(like.dtype()))?.to_device(like.device())
}

fn padded(vector: &Tensor, length: usize) -> Result<Tensor> {
    vector.pad_constant(&[0, length as i64 - vector.numel() as i64], 0)
}

/// Applies a map that takes each polynomial to its neighbours. The result is one longer.
fn spread(series: &Tensor, neighbours: impl Fn(f64) -> Neighbours) -> Result<Tensor> {
    let count = series.size(0)?;
    let shares = Vec::from_iter((0..count).flat_map(|n| neighbours(n as f64)));
    let (shares, along_last) = (constants(&shares, &[count, 3], series)?, series.movedim(0, -1)?);
    let moved = |which: i64| {
        along_last.mul(&shares.select(1, which)?)?.pad_constant(&[2 - which, which], 0)
    };
    moved(0)?.add(&moved(1)?)?.add(&moved(2)?)?.narrow(-1, 1, count as i64 + 1)?.movedim(-1, 0)
}

impl Basis {
    /// `x` times polynomial `n`.
    fn recurrence(self, n: f64) -> Neighbours {
        match self {
            Self::Power => [1.0, 0.0, 0.0],
            Self::Chebyshev if n == 0.0 => [1.0, 0.0, 0.0],
            Self::Chebyshev => [0.5, 0.0, 0.5],
            Self::Legendre => [(n + 1.0) / (2.0 * n + 1.0), 0.0, n / (2.0 * n + 1.0)],
            Self::Laguerre => [-(n + 1.0), 2.0 * n + 1.0, -n],
            Self::Hermite => [0.5, 0.0, n],
            Self::HermiteE => [1.0, 0.0, n],
        }
    }

    /// `first` times each of the first `count` polynomials, where `times_x` multiplies by `x`.
    fn multiples(
        self,
        first: Tensor,
        count: usize,
        times_x: impl Fn(&Tensor) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let mut terms = vec![first];
        for n in 0..check_count("polynomial", count)? - 1 {
            let [next, same, previous] = self.recurrence(n as f64);
            let mut term = times_x(&terms[n])?;
            if same != 0.0 {
                term = term.sub(&terms[n].mul(same)?)?;
            }
            if previous != 0.0 {
                term = term.sub(&terms[n - 1].mul(previous)?)?;
            }
            terms.push(if next == 1.0 { term } else { term.div(next)? });
        }
        Tensor::stack(&terms, -1)
    }

    /// `x` times a series whose highest coefficient is 0, with no more coefficients.
    fn shifted(self, series: &Tensor) -> Result<Tensor> {
        spread(series, |n| self.recurrence(n))?.slice(0, None, Some(-1), 1)
    }

    /// The values of a series at `x`, by Clenshaw's rule. Each coefficient broadcasts with `x`.
    pub fn value(self, series: &Tensor, x: &Tensor) -> Result<Tensor> {
        let coefficients = series.unbind(0)?;
        let Some((highest, rest)) = coefficients.split_last() else { return x.zeros_like() };
        let (mut sum, mut later) = (highest.add(&x.zeros_like()?)?, None::<Tensor>);
        for (n, coefficient) in rest.iter().enumerate().rev() {
            if self == Self::Power {
                sum = sum.mul(x)?.add(coefficient)?;
                continue;
            }
            let ([next, same, _], [after, _, previous]) =
                (self.recurrence(n as f64), self.recurrence(n as f64 + 1.0));
            let mut fresh = x.sub(same)?.div(next)?.mul(&sum)?.add(coefficient)?;
            if let Some(later) = &later {
                fresh = fresh.sub(&later.mul(previous / after)?)?;
            }
            later = Some(std::mem::replace(&mut sum, fresh));
        }
        Ok(sum)
    }

    /// The polynomials up to `degree` at `x`, along a new last dimension.
    pub fn vandermonde(self, x: &Tensor, degree: i64) -> Result<Tensor> {
        ensure!(degree >= 0, Value, "vander: the degree must not be negative, but is {degree}");
        self.multiples(x.filled_like(1)?, degree as usize + 1, |term| term.mul(x))
    }

    /// The product of two series.
    pub fn product(self, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        let length = vector_length("polymul", a, 1)? + vector_length("polymul", b, 1)? - 1;
        if self == Self::Power {
            return a.convolve(b, 0, length as i64);
        }
        let (long, short) = if a.numel() >= b.numel() { (a, b) } else { (b, a) };
        self.multiples(padded(long, length)?, short.numel(), |x| self.shifted(x))?.matmul(short)
    }

    /// The quotient and the remainder of `a` over `b`, which is no longer and ends in no zero.
    pub fn divide(self, a: &Tensor, b: &Tensor) -> Result<(Tensor, Tensor)> {
        let degree = vector_length("polydiv", b, 1)? - 1;
        let length = vector_length("polydiv", a, degree + 1)?;
        let (count, a) = (length - degree, a.unsqueeze(-1)?);
        let multiples = self.multiples(padded(b, length)?, count, |x| self.shifted(x))?;
        check_system("polydiv", &multiples.rows(degree, count)?, &a.rows(degree, count)?, true)?;
        let quotient =
            Triangle::UPPER.solve(&multiples.rows(degree, count)?, &a.rows(degree, count)?)?;
        let remainder = a.sub(&multiples.matmul(&quotient)?)?.rows(0, degree)?;
        Ok((quotient.squeeze(-1)?, remainder.squeeze(-1)?))
    }

    /// The series at `offset + scale x`, as one of `x` in the basis `target`.
    pub fn convert(
        self,
        series: &Tensor,
        offset: &Tensor,
        scale: &Tensor,
        target: Self,
    ) -> Result<Tensor> {
        let count = vector_length("convert", series, 1)?;
        let one = padded(&series.narrow(0, 0, 1)?.filled_like(1)?, count)?;
        let times_line = |x: &Tensor| target.shifted(x)?.mul(scale)?.add(&x.mul(offset)?);
        self.multiples(one, count, times_line)?.matmul(series)
    }

    /// The product of `x - root` over the roots.
    pub fn with_roots(self, roots: &Tensor) -> Result<Tensor> {
        let count = check_count("polyfromroots", vector_length("polyfromroots", roots, 0)? + 1)?;
        let one = padded(&Tensor::filled(&[1], 1, roots.dtype(), roots.device())?, count)?;
        roots.unbind(0)?.iter().try_fold(one, |x, root| self.shifted(&x)?.sub(&x.mul(root)?))
    }

    /// A matrix whose eigenvalues are the roots. The highest coefficient must not be zero.
    pub fn companion(self, series: &Tensor) -> Result<Tensor> {
        let degree = check_count("companion", vector_length("companion", series, 2)?)? - 1;
        // Multiplying by `x`, modulo the series.
        let images = spread(&series.identity_matrix([degree; 2])?, |n| self.recurrence(n))?;
        let reduced = series.narrow(0, 0, degree as i64)?.div(&series.select(0, -1)?)?;
        let overflow = reduced.unsqueeze(-1)?.mul(&images.rows(degree, 1)?)?;
        images.rows(0, degree)?.sub(&overflow)?.flip([0, 1])?.t()
    }

    /// The derivative, which has one coefficient less.
    pub fn derivative(self, series: &Tensor) -> Result<Tensor> {
        let (count, along_last) = (series.size(0)?, series.movedim(0, -1)?);
        let width = match self {
            Self::Power | Self::Hermite | Self::HermiteE => {
                let scale = if self == Self::Hermite { 2 } else { 1 };
                let factors = Tensor::arange_to(count, series.device())?.mul(scale)?;
                return along_last.mul(&factors)?.slice(-1, Some(1), None, 1)?.movedim(-1, 0);
            }
            _ => check_count("polyder", count)?.saturating_sub(1),
        };
        let share = |from: usize, to: usize| match self {
            _ if to >= from => 0.0,
            Self::Laguerre => -1.0,
            _ if (from - to).is_multiple_of(2) => 0.0,
            Self::Legendre => (2 * to + 1) as f64,
            _ => (if to == 0 { from } else { 2 * from }) as f64,
        };
        let shares = Vec::from_iter((0..count * width).map(|k| share(k / width, k % width)));
        along_last.matmul(&constants(&shares, &[count, width], series)?)?.movedim(-1, 0)
    }

    /// One of the integrals.
    pub fn integral(self, series: &Tensor) -> Result<Tensor> {
        spread(series, |n| match self {
            Self::Power | Self::HermiteE => [1.0 / (n + 1.0), 0.0, 0.0],
            Self::Chebyshev if n == 0.0 => [1.0, 0.0, 0.0],
            Self::Chebyshev if n > 1.0 => [0.5 / (n + 1.0), 0.0, -0.5 / (n - 1.0)],
            Self::Chebyshev | Self::Hermite => [0.5 / (n + 1.0), 0.0, 0.0],
            Self::Legendre => [1.0 / (2.0 * n + 1.0), 0.0, -1.0 / (2.0 * n + 1.0)],
            Self::Laguerre => [-1.0, 1.0, 0.0],
        })
    }
}

impl Tensor {
    /// Part of the convolution of two vectors: `count` elements from `start` on.
    pub fn convolve(&self, other: &Tensor, start: i64, count: i64) -> Result<Tensor> {
        let is_longer = vector_length("convolve", self, 1)? >= vector_length("convolve", other, 1)?;
        let (long, short) = if is_longer { (self, other) } else { (other, self) };
        let (size, dtype) = (short.numel() as i64, promote_types(self.dtype(), other.dtype())?);
        let padded = long.pad_constant(&[size - 1, size - 1], 0)?;
        let windows = padded.unfold(0, size, 1)?.narrow(0, start, count)?;
        windows.mul(&short.flip(0)?)?.sum_as(&Dims::from(1), false, Some(dtype))
    }

    /// Fits the columns of `values` by those of this matrix, with a weight for each row. If wanted,
    /// it also gives the covariance of the solution for errors of one over the weights.
    pub fn fit_columns(
        &self,
        values: &Tensor,
        weights: Option<&Tensor>,
        rcond: f64,
        covariance: bool,
    ) -> Result<(LeastSquares, Option<Tensor>)> {
        check_matrices("polyfit", self)?;
        let weighted = |x: &Tensor| weights.map_or(Ok(x.clone()), |w| x.mul(&w.unsqueeze(-1)?));
        // Columns of equal length keep the problem well conditioned.
        let matrix = weighted(self)?;
        let lengths = matrix.detach().squared_magnitude()?.sum(-2, true)?.sqrt()?;
        let lengths = lengths.masked_fill(&lengths.eq(0)?, 1)?;
        let matrix = matrix.div(&lengths)?;
        let mut fit = matrix.lstsq(&weighted(values)?, Some(rcond), LstsqDriver::Gelsd)?;
        fit.solution = fit.solution.div(&lengths.mt()?)?;
        let invert = || matrix.adjoint_times(&matrix)?.inv()?.div(&lengths)?.div(&lengths.mt()?);
        Ok((fit, covariance.then(invert).transpose()?))
    }
}
