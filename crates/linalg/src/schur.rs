//! The Schur form of a matrix, or of a pair, by implicitly shifted QR or QZ steps. faer keeps its
//! Schur form private.
//!
//! Both are one algorithm. It rotates two rows, and then two columns: by the same rotation for one
//! matrix, and for a pair by the one that makes the second matrix triangular again.

use faer::{Mat, c64};

use crate::number::{Double, Number, place_of_largest};
use crate::operands::Item;
use crate::rotation::Rotation;
use crate::spectral::{normalize, rescale};

/// The most steps without an eigenvalue found, and how often one takes an arbitrary shift.
const MOST_STEPS: usize = 300;
const ARBITRARY_SHIFT_PERIOD: usize = 10;

struct Pencil<T> {
    s: Mat<T>,
    q: Mat<T>,
    /// `t` and `z`.
    second: Option<(Mat<T>, Mat<T>)>,
}

pub fn decompose<T: Double>(mut item: Item) {
    let mut s = item.load::<T>(0);
    let identity = Mat::<T>::identity(s.nrows(), s.nrows());
    let mut second = (item.input_count() > 1).then(|| (item.load::<T>(1), identity.clone()));
    let second_scale = second.as_mut().map_or(Some(1.0), |(t, _)| normalize(t));
    let Some((scale, second_scale)) = normalize(&mut s).zip(second_scale) else {
        return item.fail();
    };
    let mut pencil = Pencil { s, q: identity, second };
    pencil.reduce_to_hessenberg();
    if !pencil.iterate() {
        return item.fail();
    }
    pencil.make_diagonal_positive();
    rescale(&mut pencil.s, 1.0 / scale);
    item.put_info(0);
    item.store(&pencil.s);
    item.store(&pencil.q);
    if let Some((mut t, z)) = pencil.second {
        rescale(&mut t, 1.0 / second_scale);
        item.store(&t);
        item.store(&z);
    }
}

pub fn reorder<T: Double>(mut item: Item) {
    let (mut s, q, chosen) = (item.load::<T>(0), item.load::<T>(1), item.load::<T>(2));
    let scale = normalize(&mut s);
    let mut pencil = Pencil { s, q, second: None };
    let count = scale.and_then(|_| pencil.bring_forward(chosen.col_as_slice(0)));
    rescale(&mut pencil.s, 1.0 / scale.unwrap_or(1.0));
    item.put_info(usize::from(count.is_none()));
    item.put_info(count.unwrap_or(0));
    item.store(&pencil.s);
    item.store(&pencil.q);
}

/// Solves a system of at most four equations, whose last column is its right side. A vanishing
/// pivot is raised to rounding's size, since elements are about 1.
fn solve_small<T: Double>(mut system: Mat<T>) -> Vec<T> {
    let size = system.nrows();
    for k in 0..size {
        let pivot = k + place_of_largest((k..size).map(|row| system[(row, k)].size()));
        (0..=size).for_each(|column| system.col_as_slice_mut(column).swap(k, pivot));
        if system[(k, k)].size() < f64::EPSILON.powi(2) {
            system[(k, k)] = T::of(f64::EPSILON.powi(2));
        }
        for row in k + 1..size {
            let factor = system[(row, k)].over(system[(k, k)]);
            for column in k..=size {
                let share = factor * system[(k, column)];
                system[(row, column)] -= share;
            }
        }
    }
    let mut x = system.col_as_slice(size).to_vec();
    for k in (0..size).rev() {
        x[k] =
            (k + 1..size).fold(x[k], |rest, j| rest - system[(k, j)] * x[j]).over(system[(k, k)]);
    }
    x
}

/// `s` and `q` of one matrix whose elements are about 1, or `None` if the iteration fails.
pub fn of_matrix<T: Double>(a: Mat<T>) -> Option<(Mat<T>, Mat<T>)> {
    let mut pencil = Pencil { q: Mat::identity(a.nrows(), a.nrows()), s: a, second: None };
    pencil.reduce_to_hessenberg();
    pencil.iterate().then_some((pencil.s, pencil.q))
}

impl<T: Double> Pencil<T> {
    fn size(&self) -> usize {
        self.s.nrows()
    }

    /// Rotates rows `k` and `k + 1`, which in `s` are zero before column `from`.
    fn rotate_rows(&mut self, rotation: Rotation<T>, k: usize, from: usize) {
        let size = self.size();
        rotation.rows(&mut self.s, k, from);
        rotation.columns(&mut self.q, k, 0..size);
        if let Some((t, _)) = &mut self.second {
            rotation.rows(t, k, k);
        }
    }

    /// Rotates columns `k` and `k + 1`, which in `s` are zero from row `end`.
    fn rotate_columns(&mut self, rotation: Rotation<T>, k: usize, end: usize) {
        let size = self.size();
        rotation.columns(&mut self.s, k, 0..end.min(size));
        if let Some((t, z)) = &mut self.second {
            rotation.columns(t, k, 0..k + 2);
            rotation.columns(z, k, 0..size);
        }
    }

    /// Rotates rows, and then the columns that keep the form.
    fn turn(&mut self, rotation: Rotation<T>, k: usize, from: usize, end: usize) {
        self.rotate_rows(rotation, k, from);
        let restoring =
            |(t, _): &(Mat<T>, _)| Rotation::clearing_left(t[(k + 1, k)], t[(k + 1, k + 1)]);
        self.rotate_columns(self.second.as_ref().map_or(rotation, restoring), k, end);
        self.clear_in_t(k + 1, k);
    }

    fn clear_in_t(&mut self, row: usize, column: usize) {
        if let Some((t, _)) = &mut self.second {
            t[(row, column)] = T::of(0.0);
        }
    }

    /// Zeroes an element of `s` against the one above it.
    fn clear(&mut self, row: usize, column: usize, end: usize) {
        let (top, bottom) = (self.s[(row - 1, column)], self.s[(row, column)]);
        if !bottom.vanishes() {
            self.turn(Rotation::clearing_bottom(top, bottom), row - 1, column, end);
            self.s[(row, column)] = T::of(0.0);
        }
    }

    fn t(&self, row: usize, column: usize) -> T {
        self.second.as_ref().map_or(T::of(f64::from(row == column)), |(t, _)| t[(row, column)])
    }

    fn reduce_to_hessenberg(&mut self) {
        let size = self.size();
        for column in 0..size {
            for row in (column + 1..size).rev() {
                if let Some((t, _)) =
                    self.second.as_mut().filter(|(t, _)| !t[(row, column)].vanishes())
                {
                    let rotation =
                        Rotation::clearing_bottom(t[(row - 1, column)], t[(row, column)]);
                    rotation.rows(t, row - 1, column);
                    t[(row, column)] = T::of(0.0);
                    rotation.rows(&mut self.s, row - 1, 0);
                    rotation.columns(&mut self.q, row - 1, 0..size);
                }
            }
        }
        for column in 0..size {
            (column + 2..size).rev().for_each(|row| self.clear(row, column, size));
        }
    }

    /// Finds the eigenvalues from the bottom up. Returns whether it converged.
    fn iterate(&mut self) -> bool {
        let (mut end, mut steps) = (self.size(), 0);
        while end > 0 {
            let start = self.split(end, steps);
            let last = end - 1;
            // The largest element of `t` is about 1.
            let infinite = (start..end).rfind(|&k| self.t(k, k).size() <= f64::EPSILON);
            if let Some(k) = infinite {
                self.push_down_infinite(k, start, last);
                (end, steps) = (last, 0);
            } else if start == last || T::IS_REAL && start + 1 == last && self.keeps_block(start) {
                (end, steps) = (start, 0);
            } else if steps == MOST_STEPS {
                return false;
            } else {
                steps += 1;
                self.step(start, last, steps % ARBITRARY_SHIFT_PERIOD == 0);
            }
        }
        true
    }

    /// The first row of the unreduced block that ends before `end`.
    fn split(&mut self, end: usize, steps: usize) -> usize {
        // Judging by the neighbours keeps small eigenvalues accurate; by the norm, it converges.
        let floor = if steps > ARBITRARY_SHIFT_PERIOD { 1.0 } else { 1e-280 };
        let s = &mut self.s;
        let neighbours = |k: usize| (s[(k - 1, k - 1)].size() + s[(k, k)].size()).max(floor);
        let start = (1..end).rfind(|&k| s[(k, k - 1)].size() <= f64::EPSILON * neighbours(k));
        start.inspect(|&k| s[(k, k - 1)] = T::of(0.0)).unwrap_or(0)
    }

    /// Moves a zero on the diagonal of `t` from `place` to `last`, and splits it off.
    fn push_down_infinite(&mut self, place: usize, start: usize, last: usize) {
        self.clear_in_t(place, place);
        for k in place..=last {
            if k < last {
                let rotation = Rotation::clearing_bottom(self.t(k, k + 1), self.t(k + 1, k + 1));
                self.rotate_rows(rotation, k, k.saturating_sub(1));
                self.clear_in_t(k + 1, k + 1);
            }
            if k > start {
                let row = last.min(k + 1);
                let rotation = Rotation::clearing_left(self.s[(row, k - 1)], self.s[(row, k)]);
                self.rotate_columns(rotation, k - 1, row + 1);
                self.s[(row, k - 1)] = T::of(0.0);
            }
        }
    }

    /// The 2 by 2 diagonal block of `s` at `k`, times the inverse of that of `t`.
    fn quotient_block(&self, k: usize) -> [[c64; 2]; 2] {
        [k, k + 1].map(|row| {
            let left = self.s[(row, k)].over(self.t(k, k));
            let right = (self.s[(row, k + 1)] - left * self.t(k, k + 1)).over(self.t(k + 1, k + 1));
            [left.widened(), right.widened()]
        })
    }

    /// The eigenvalue of the block at `k` that is nearer to its last element; of a conjugate pair,
    /// the one below the real axis.
    fn nearer_eigenvalue(&self, k: usize) -> c64 {
        let [[a, b], [c, d]] = self.quotient_block(k);
        let scale = (a - d).size().max(b.size().sqrt() * c.size().sqrt()).max(f64::MIN_POSITIVE);
        let (half_gap, coupling) = ((a - d) / scale / 2.0, (b / scale) * (c / scale));
        let root = (half_gap * half_gap + coupling).sqrt();
        let agreement = (half_gap.conj() * root).re;
        let is_tie = agreement.abs() <= 1e-9 * half_gap.size() * root.size();
        let flips = if is_tie && root.im != 0.0 { root.im < 0.0 } else { agreement < 0.0 };
        let larger = if flips { half_gap - root } else { half_gap + root };
        if larger.vanishes() { d } else { d - coupling.over(larger) * scale }
    }

    /// Brings a real 2 by 2 block into standard form, and says whether its eigenvalues are complex.
    fn keeps_block(&mut self, k: usize) -> bool {
        if self.nearer_eigenvalue(k).im == 0.0 {
            return false;
        }
        if self.second.is_some() {
            // The rows of the block of `t` are made orthogonal, so it ends up diagonal.
            let [a, b, d] = [(k, k), (k, k + 1), (k + 1, k + 1)].map(|(i, j)| self.t(i, j).re());
            let angle = (2.0 * b * d).atan2(a * a + b * b - d * d) / 2.0;
            self.rotate_rows(Rotation::by_angle(angle), k, k);
            self.rotate_columns(
                Rotation::clearing_bottom(self.t(k, k), self.t(k, k + 1)),
                k,
                k + 2,
            );
            self.clear_in_t(k, k + 1);
            self.clear_in_t(k + 1, k);
        } else {
            let [[a, b], [c, d]] = self.quotient_block(k).map(|row| row.map(|x| x.re));
            if a != d {
                self.turn(Rotation::by_angle(((d - a) / (b + c)).atan() / 2.0), k, k, k + 2);
            }
            let mean = (self.s[(k, k)] + self.s[(k + 1, k + 1)]).scaled(0.5);
            (self.s[(k, k)], self.s[(k + 1, k + 1)]) = (mean, mean);
        }
        self.nearer_eigenvalue(k).im != 0.0
    }

    /// One step on the block `start..=last`. In real arithmetic it takes a shift and its conjugate.
    fn step(&mut self, start: usize, last: usize, is_arbitrary: bool) {
        let is_double = T::IS_REAL && start + 1 < last;
        let mut shift = self.nearer_eigenvalue(last - 1);
        if is_arbitrary {
            let [_, [below, corner]] = self.quotient_block(last - 1);
            shift = corner + c64::new(0.75, 0.66) * below.size();
        }
        let [[a, b], [c, d]] = self.quotient_block(start);
        let (from, end) = (start, start + 4);
        let (top, next) = if is_double {
            let scale = (a - shift).size() + c.size();
            let third = self.s[(start + 2, start + 1)].over(self.t(start + 1, start + 1)).widened();
            let (gap, c) = (a - shift, c / scale);
            let top = T::narrowed(gap.conj() * (gap / scale) + b * c);
            let (middle, bottom) =
                (T::narrowed(c * (a + d - 2.0 * shift.re)), T::narrowed(c * third));
            let rotation = Rotation::clearing_bottom(middle, bottom);
            self.turn(rotation, start + 1, from, end);
            (top, rotation.top_of(middle, bottom))
        } else {
            (T::narrowed(a - shift), T::narrowed(c))
        };
        self.turn(Rotation::clearing_bottom(top, next), start, from, end);
        for column in start..last - 1 {
            if is_double && column + 3 <= last {
                self.clear(column + 3, column, column + 5);
            }
            self.clear(column + 2, column, column + 5);
        }
    }

    /// Moves the chosen diagonal blocks to the top, in their order, and counts their eigenvalues.
    fn bring_forward(&mut self, chosen: &[T]) -> Option<usize> {
        let (mut count, mut passed, mut start) = (0, Vec::new(), 0);
        while start < self.size() {
            let is_pair = start + 1 < self.size() && !self.s[(start + 1, start)].vanishes();
            let width = 1 + usize::from(is_pair);
            if chosen[start..start + width].iter().all(|x| x.vanishes()) {
                passed.push(width);
            } else {
                passed.iter().rev().try_fold(start, |place, &above| {
                    self.swap_blocks(place - above, above, width).then_some(place - above)
                })?;
                count += width;
            }
            start += width;
        }
        // This brings the moved blocks back into standard form.
        self.iterate().then_some(count)
    }

    /// Exchanges neighbouring diagonal blocks `a` and `b`, unless their eigenvalues are too close.
    /// With `c` above `b` and `a x - x b = c`, the columns of `[-x; 1]` span the vectors of `b`.
    fn swap_blocks(&mut self, k: usize, upper: usize, lower: usize) -> bool {
        let (s, middle, whole, zero) = (&self.s, k + upper, upper + lower, T::of(0.0));
        let x = solve_small(Mat::from_fn(upper * lower, upper * lower + 1, |equation, unknown| {
            let ((i, j), (p, q)) =
                ((equation % upper, equation / upper), (unknown % upper, unknown / upper));
            if q == lower {
                return s[(k + i, middle + j)];
            }
            let of_a = if q == j { s[(k + i, k + p)] } else { zero };
            of_a - if p == i { s[(middle + q, middle + j)] } else { zero }
        }));
        let mut span = Mat::from_fn(whole, lower, |row, column| match row.checked_sub(upper) {
            None => -x[row + column * upper],
            Some(row) => T::of(f64::from(row == column)),
        });
        for column in 0..lower {
            for row in (column..whole - 1).rev() {
                let turn = Rotation::clearing_bottom(span[(row, column)], span[(row + 1, column)]);
                turn.rows(&mut span, row, column);
                self.turn(turn, k + row, k, k + whole);
            }
        }
        let mut is_accurate = true;
        for column in k..k + lower {
            let below = &mut self.s.col_as_slice_mut(column)[k + lower..k + whole];
            is_accurate &= below.iter().all(|x| x.size() <= 1e3 * f64::EPSILON);
            below.fill(zero);
        }
        is_accurate
    }

    /// Makes the diagonal of `t` real and not negative, as LAPACK leaves it.
    fn make_diagonal_positive(&mut self) {
        let Some((t, z)) = &mut self.second else { return };
        for k in 0..t.ncols() {
            let modulus = T::of(t[(k, k)].modulus());
            if !modulus.vanishes() {
                let phase = t[(k, k)].conjugate().over(modulus);
                for matrix in [&mut self.s, &mut *t, &mut *z] {
                    matrix.col_as_slice_mut(k).iter_mut().for_each(|x| *x *= phase);
                }
                t[(k, k)] = modulus;
            }
        }
    }
}
