//! The loops of max pooling, with a window in each lane. Rows of windows are often short, so each
//! uses the widest vectors that fit, and its last vector steps back to overlap the one before.

use super::Kernels;
use super::vector::{MAX_LANES, Narrower, Vector};
use crate::matrix::Matrix;
use crate::real::Real;

/// Whole numbers below this are exact in any lane.
pub const EXACT_COUNT: usize = 1 << 24;

/// Neighbouring windows, and one element of each that may beat its maximum. Each is one row.
pub struct Challenge<'a, T> {
    pub best: Matrix<'a, T>,
    /// The label of the challenge that each maximum came from.
    pub labels: Matrix<'a, T>,
    /// From the first window's candidate to the end of its buffer.
    pub candidates: Matrix<'a, T>,
    pub stride: usize,
    pub label: T,
}

pub struct Table<T> {
    challenge: unsafe fn(&Challenge<T>),
    halve: unsafe fn(Matrix<T>, Matrix<T>, Matrix<i64>),
}

pub const fn table<V: Vector>() -> Table<V::Element> {
    Table { challenge: challenge::<V>, halve: halve::<V> }
}

impl<T: Real> Kernels<T> {
    /// Lets each candidate that is greater, or NaN, replace its window's maximum.
    #[inline]
    pub fn challenge(&self, challenge: &Challenge<T>) {
        let Challenge { best, labels, candidates, stride, .. } = challenge;
        assert!([best, labels, candidates].iter().all(|row| row.rows() == 1 && row.step() == 1));
        assert!(labels.cols() == best.cols() && (best.cols() - 1) * stride < candidates.cols());
        // SAFETY: each window has a maximum, a label and a candidate, in dense rows.
        unsafe { (self.maximum.challenge)(challenge) }
    }

    /// Pools a row-major image with windows of 2 by 2 that do not overlap.
    #[inline]
    pub fn halve(&self, image: Matrix<T>, best: Matrix<T>, indices: Matrix<i64>) {
        assert!(best.shape() == indices.shape() && image.pitch() == image.cols() as isize);
        assert!(2 * best.rows() <= image.rows() && 2 * best.cols() <= image.cols());
        assert!(image.step() == 1 && best.step() == 1 && indices.step() == 1);
        assert!(image.rows() * image.cols() <= EXACT_COUNT);
        // SAFETY: every window lies within the image, and the rows are dense.
        unsafe { (self.maximum.halve)(image, best, indices) }
    }
}

/// The maximum and its label after a challenge.
#[inline(always)]
fn winner<V: Vector>([best, label]: [V; 2], [candidate, own_label]: [V; 2]) -> [V; 2] {
    [candidate.if_beats(best, candidate, best), candidate.if_beats(best, own_label, label)]
}

/// Calls a function with the widest vector that has at most `$len` lanes.
macro_rules! with_fitting_vector {
    ($len:expr, $function:ident $arguments:tt) => {
        if $len >= V::LANES {
            $function::<V> $arguments
        } else if $len >= Narrower::<V>::LANES {
            $function::<Narrower<V>> $arguments
        } else if $len >= Narrower::<Narrower<V>>::LANES {
            $function::<Narrower<Narrower<V>>> $arguments
        } else {
            $function::<<V::Element as Real>::Vector<pulp::Scalar>> $arguments
        }
    };
}

unsafe fn challenge<V: Vector>(challenge: &Challenge<V::Element>) {
    V::enable(
        #[inline(always)]
        // SAFETY: the caller checked the shapes, and the vectors fit.
        || unsafe { with_fitting_vector!(challenge.best.cols(), challenge_with(challenge)) },
    )
}

#[inline(always)]
unsafe fn challenge_with<V: Vector>(challenge: &Challenge<V::Element>) {
    let Challenge { best, labels, candidates, stride, label } = *challenge;
    let mut next = 0;
    while next < best.cols() {
        let at = next.min(best.cols() - V::LANES);
        // SAFETY: these windows exist, and a pair of vectors is read only where there is one.
        unsafe {
            let from = candidates.address(0, 0).add(at * stride);
            let candidate = match stride {
                1 => V::load(from),
                2 if 2 * (at + V::LANES) <= candidates.cols() => V::load_pairs(from)[0],
                _ => {
                    let mut lanes = [V::Element::ZERO; MAX_LANES];
                    for (lane, value) in lanes[..V::LANES].iter_mut().enumerate() {
                        *value = *from.add(lane * stride);
                    }
                    V::load(lanes.as_ptr())
                }
            };
            let places = [best.address(0, 0).add(at), labels.address(0, 0).add(at)];
            let [peak, label] =
                winner([V::load(places[0]), V::load(places[1])], [candidate, V::splat(label)]);
            peak.store(places[0]);
            label.store(places[1]);
        }
        next += V::LANES;
    }
}

unsafe fn halve<V: Vector>(
    image: Matrix<V::Element>,
    best: Matrix<V::Element>,
    indices: Matrix<i64>,
) {
    V::enable(
        #[inline(always)]
        // SAFETY: the caller checked the shapes, and the vectors fit.
        move || unsafe { with_fitting_vector!(best.cols(), halve_with(image, best, indices)) },
    )
}

#[inline(always)]
unsafe fn halve_with<V: Vector>(
    image: Matrix<V::Element>,
    best: Matrix<V::Element>,
    indices: Matrix<i64>,
) {
    let width = image.cols();
    let top_left = V::lane_numbers() * V::of(2.0);
    let (top_right, down) = (top_left + V::of(1.0), V::of(width as f64));
    let mut next = 0;
    while next < best.cols() {
        let col = next.min(best.cols() - V::LANES);
        let mut corner = V::of(2.0 * col as f64);
        for row in 0..best.rows() {
            let mut places = [V::Element::ZERO; MAX_LANES];
            // SAFETY: these windows and their results exist, and the places are small whole numbers.
            unsafe {
                let [a, b] = V::load_pairs(image.address(2 * row, 2 * col));
                let [c, d] = V::load_pairs(image.address(2 * row + 1, 2 * col));
                let top = winner([a, top_left], [b, top_right]);
                let [peak, place] =
                    winner(winner(top, [c, top_left + down]), [d, top_right + down]);
                peak.store(best.address(row, col));
                (place + corner).store(places.as_mut_ptr());
                for (lane, place) in places[..V::LANES].iter().enumerate() {
                    *indices.address(row, col).add(lane) = place.to_i32_unchecked().into();
                }
            }
            corner = corner + (down + down);
        }
        next += V::LANES;
    }
}
