//! Attention's softmax and its gradient. Keys run down the rows and queries across the columns,
//! so each lane serves one query and nothing is reduced across a vector.

use super::Kernels;
use super::vector::Vector;
use crate::matrix::Matrix;
use crate::real::Real;

/// A block of scores, `scale * products + mask`.
#[derive(Clone, Copy)]
pub struct Scores<'a, T> {
    pub products: Matrix<'a, T>,
    pub scale: T,
    pub mask: Option<Matrix<'a, T>>,
    /// If causal, the last row that the first column sees. Each next column sees one more.
    pub last_seen: Option<usize>,
}

pub struct Table<T> {
    weigh: unsafe fn(&Scores<T>, Matrix<T>),
    differentiate: unsafe fn(&Scores<T>, Matrix<T>, Matrix<T>),
    scale_columns: unsafe fn(Matrix<T>, Matrix<T>),
}

pub const fn table<V: Vector>() -> Table<V::Element> {
    Table {
        weigh: weigh::<V>,
        differentiate: differentiate::<V>,
        scale_columns: scale_columns::<V>,
    }
}

impl<T: Real> Kernels<T> {
    /// One step of a running softmax. `state` has three rows: the greatest score so far, the sum of
    /// the weights so far, and the factor by which this step shrank the earlier weights. The
    /// products become `exp(score - greatest)`.
    pub fn weigh(&self, scores: &Scores<T>, state: Matrix<T>) {
        self.check_scores(scores);
        self.check_vectors(state, [3, scores.products.cols()]);
        // SAFETY: the shapes agree, in whole vectors.
        unsafe { (self.softmax.weigh)(scores, state) }
    }

    /// Turns the products into probabilities, and the probabilities' gradient into the products'.
    /// `state` has two rows: the `logsumexp`, and the dot product of the output and its gradient.
    pub fn differentiate(&self, scores: &Scores<T>, gradient: Matrix<T>, state: Matrix<T>) {
        self.check_scores(scores);
        self.check_vectors(gradient, scores.products.shape());
        self.check_vectors(state, [2, gradient.cols()]);
        // SAFETY: the shapes agree, in whole vectors.
        unsafe { (self.softmax.differentiate)(scores, gradient, state) }
    }

    /// Multiplies each row of `matrix` by the row `factors`.
    pub fn scale_columns(&self, matrix: Matrix<T>, factors: Matrix<T>) {
        self.check_vectors(matrix, matrix.shape());
        self.check_vectors(factors, [1, matrix.cols()]);
        // SAFETY: the shapes agree, in whole vectors.
        unsafe { (self.softmax.scale_columns)(matrix, factors) }
    }

    fn check_scores(&self, scores: &Scores<T>) {
        for matrix in [scores.products].into_iter().chain(scores.mask) {
            self.check_vectors(matrix, scores.products.shape());
        }
    }

    fn check_vectors(&self, matrix: Matrix<T>, shape: [usize; 2]) {
        assert!(matrix.shape() == shape && matrix.step() == 1 && self.padded(shape[1]) == shape[1]);
    }
}

/// The scores of the vector at this place, with `-inf` for hidden keys.
#[inline(always)]
unsafe fn score<V: Vector>(scores: &Scores<V::Element>, row: usize, col: usize) -> V {
    // SAFETY: the caller promises that the vector lies within the scores.
    unsafe {
        let mut score = V::load(scores.products.address(row, col)) * V::splat(scores.scale);
        if let Some(mask) = &scores.mask {
            score = score + V::load(mask.address(row, col));
        }
        match scores.last_seen {
            Some(last) if row > last + col => {
                let blind = V::of((row - last - col) as i32 as f64);
                V::lane_numbers().if_below(blind, V::of(f64::NEG_INFINITY), score)
            }
            _ => score,
        }
    }
}

unsafe fn weigh<V: Vector>(scores: &Scores<V::Element>, state: Matrix<V::Element>) {
    V::enable(
        #[inline(always)]
        // SAFETY: the caller checked the shapes.
        || unsafe {
            let scores = *scores;
            let products = scores.products;
            for col in (0..products.cols()).step_by(V::LANES) {
                let earlier_peak = V::load(state.address(0, col));
                let mut peak = earlier_peak;
                for row in 0..products.rows() {
                    let score = score::<V>(&scores, row, col);
                    score.store(products.address(row, col));
                    peak = peak.max(score);
                }
                // While all scores are -inf, shifting by zero gives weights of 0 rather than NaN.
                let lowest = if size_of::<V::Element>() == 4 { f32::MIN.into() } else { f64::MIN };
                let shift = peak.if_below(V::of(lowest), V::of(0.0), peak);
                let mut total = V::of(0.0);
                for row in 0..products.rows() {
                    let weight = (V::load(products.address(row, col)) - shift).exp();
                    weight.store(products.address(row, col));
                    total = total + weight;
                }
                let shrink = (earlier_peak - shift).exp();
                peak.store(state.address(0, col));
                V::load(state.address(1, col)).mul_add(shrink, total).store(state.address(1, col));
                shrink.store(state.address(2, col));
            }
        },
    )
}

unsafe fn differentiate<V: Vector>(
    scores: &Scores<V::Element>,
    gradient: Matrix<V::Element>,
    state: Matrix<V::Element>,
) {
    V::enable(
        #[inline(always)]
        // SAFETY: the caller checked the shapes.
        || unsafe {
            let (scores, gradient) = (*scores, gradient);
            for col in (0..gradient.cols()).step_by(V::LANES) {
                let (lse, mean) = (V::load(state.address(0, col)), V::load(state.address(1, col)));
                for row in 0..gradient.rows() {
                    let probability = (score::<V>(&scores, row, col) - lse).exp();
                    probability.store(scores.products.address(row, col));
                    let excess =
                        (V::load(gradient.address(row, col)) - mean) * V::splat(scores.scale);
                    (probability * excess).store(gradient.address(row, col));
                }
            }
        },
    )
}

unsafe fn scale_columns<V: Vector>(matrix: Matrix<V::Element>, factors: Matrix<V::Element>) {
    V::enable(
        #[inline(always)]
        // SAFETY: the caller checked the shapes.
        move || unsafe {
            for col in (0..matrix.cols()).step_by(V::LANES) {
                let factor = V::load(factors.address(0, col));
                for row in 0..matrix.rows() {
                    (V::load(matrix.address(row, col)) * factor).store(matrix.address(row, col));
                }
            }
        },
    )
}
