//! The factors that every method here gives, and solving with them.

use std::sync::Mutex;

use crate::lines::{Lines, Matrix, with_rows};
use crate::number::{Number, inner, subtract_multiple};

/// `a[rows][:, columns] = lower @ upper`, where QR reflects the rows of `a` first.
pub trait Factorization: Send + Sync {
    /// Solves with the matrix or its adjoint, for each of `count` vectors that follow one another.
    /// Complex numbers are pairs.
    fn solve(&self, b: &[f64], count: usize, adjoint: bool) -> Vec<f64>;
    /// With its diagonal of ones.
    fn lower(&self) -> Matrix;
    fn upper(&self) -> Matrix;
    /// There are as many as the rank.
    fn rows(&self) -> &[u32];
    fn columns(&self) -> &[u32];
    /// The entries of both triangles.
    fn stored(&self) -> usize;
}

/// The entries on one side of the diagonal.
pub struct Triangle<T> {
    pub lines: Lines<T>,
    pub by_rows: bool,
}

/// `I - v vᴴ`, acting on the rows from `first` on.
pub struct Reflector<T> {
    pub first: usize,
    pub vector: Vec<T>,
}

/// Reflectors of these rows of the matrix, in turn.
pub struct Reflectors<T> {
    pub rows: Vec<u32>,
    pub each: Vec<Reflector<T>>,
}

pub struct Factors<T> {
    pub height: usize,
    pub reflectors: Vec<Reflectors<T>>,
    pub lower: Triangle<T>,
    pub diagonal: Vec<T>,
    pub upper: Triangle<T>,
    pub rows: Vec<u32>,
    pub columns: Vec<u32>,
}

impl<T: Number> Reflector<T> {
    #[inline]
    pub fn apply(&self, x: &mut [T]) {
        let x = &mut x[self.first..][..self.vector.len()];
        let factor = inner(&self.vector, x);
        subtract_multiple(x, &self.vector, factor);
    }
}

impl<T: Number> Reflectors<T> {
    fn apply(&self, x: &mut [T], backwards: bool) {
        let mut part = Vec::from_iter(self.rows.iter().map(|&row| x[row as usize]));
        match backwards {
            true => self.each.iter().rev().for_each(|reflector| reflector.apply(&mut part)),
            false => self.each.iter().for_each(|reflector| reflector.apply(&mut part)),
        }
        self.rows.iter().zip(part).for_each(|(&row, value)| x[row as usize] = value);
    }
}

impl<T: Number> Triangle<T> {
    pub fn empty(size: usize) -> Self {
        Self { lines: Lines { starts: vec![0; size + 1], ..Lines::new(size) }, by_rows: true }
    }

    /// Substitutes in the order of `steps`. `finish` divides by the diagonal.
    #[inline]
    fn substitute(
        &self,
        x: &mut [T],
        transposed: bool,
        steps: impl Iterator<Item = usize>,
        finish: impl Fn(usize, T) -> T,
    ) {
        if self.by_rows != transposed {
            for i in steps {
                x[i] = finish(i, self.lines.line(i).fold(x[i], |sum, (j, a)| sum - a * x[j]));
            }
            return;
        }
        for i in steps {
            let known = finish(i, x[i]);
            x[i] = known;
            self.lines.line(i).for_each(|(j, a)| x[j] -= a * known);
        }
    }

    /// Sorted rows, with a diagonal.
    fn whole(&self, diagonal: &[T], width: usize) -> Matrix {
        let flipped = |(i, j, x)| if self.by_rows { (j, i, x) } else { (i, j, x) };
        let on_diagonal = diagonal.iter().enumerate().map(|(i, &x)| (i, i, x));
        let entries = self.lines.entries().map(flipped).chain(on_diagonal);
        T::matrix(Lines::grouped([width, diagonal.len()], entries).transposed())
    }
}

impl<T: Number> Factors<T> {
    pub fn boxed(self) -> Box<dyn Factorization> {
        Box::new(self)
    }

    fn solve_plain(&self, b: &[T], x: &mut [T]) {
        let mut reflected = Vec::new();
        if !self.reflectors.is_empty() {
            reflected.extend_from_slice(b);
            self.reflectors.iter().for_each(|block| block.apply(&mut reflected, false));
        }
        let b = if self.reflectors.is_empty() { b } else { &reflected };
        let mut y = Vec::from_iter(self.rows.iter().map(|&row| b[row as usize]));
        let steps = 0..y.len();
        y.resize(self.columns.len(), T::of(0.0));
        self.lower.substitute(&mut y, false, steps.clone(), |_, value| value);
        self.upper.substitute(&mut y, false, steps.rev(), |i, value| value.over(self.diagonal[i]));
        self.columns.iter().zip(y).for_each(|(&column, value)| x[column as usize] = value);
    }

    fn solve_adjoint(&self, b: &[T], x: &mut [T]) {
        let mut y = Vec::from_iter(self.columns.iter().map(|&at| b[at as usize].conjugate()));
        let steps = 0..self.rows.len();
        self.upper.substitute(&mut y, true, steps.clone(), |i, value| value.over(self.diagonal[i]));
        self.lower.substitute(&mut y, true, steps.rev(), |_, value| value);
        self.rows.iter().zip(y).for_each(|(&row, value)| x[row as usize] = value.conjugate());
        self.reflectors.iter().rev().for_each(|block| block.apply(x, true));
    }
}

impl<T: Number> Factorization for Factors<T> {
    fn solve(&self, b: &[f64], count: usize, adjoint: bool) -> Vec<f64> {
        let (height, width) = (self.height, self.columns.len());
        let (given, found) = if adjoint { (width, height) } else { (height, width) };
        let b: &[T] = bytemuck::cast_slice(b);
        let mut x = vec![0.0; found * count * size_of::<T>() / 8];
        let targets = bytemuck::cast_slice_mut::<f64, T>(&mut x).chunks_mut(found.max(1));
        let targets = Vec::from_iter(targets.map(Mutex::new));
        rushlight_threads::for_each(targets.len(), &|task| {
            let Ok(mut x) = targets[task].lock() else { return };
            let b = &b[task * given..][..given];
            if adjoint { self.solve_adjoint(b, &mut x) } else { self.solve_plain(b, &mut x) }
        });
        x
    }

    fn lower(&self) -> Matrix {
        self.lower.whole(&vec![T::of(1.0); self.rows.len()], self.rows.len())
    }

    fn upper(&self) -> Matrix {
        self.upper.whole(&self.diagonal, self.columns.len())
    }

    fn rows(&self) -> &[u32] {
        &self.rows
    }

    fn columns(&self) -> &[u32] {
        &self.columns
    }

    fn stored(&self) -> usize {
        self.lower.lines.indices.len() + self.upper.lines.indices.len() + 2 * self.rows.len()
    }
}

/// One triangle of a square matrix, whose diagonal is multiplied by `weight`, or else is taken to
/// be ones. `None` if that has a zero.
pub fn triangular(a: &Matrix, lower: bool, weight: Option<f64>) -> Option<Box<dyn Factorization>> {
    with_rows!(a, rows => one_triangle(rows, lower, weight).map(Factors::boxed))
}

fn one_triangle<T: Number>(a: &Lines<T>, lower: bool, weight: Option<f64>) -> Option<Factors<T>> {
    let size = a.count();
    let diagonal = match weight {
        Some(weight) => a.diagonal().into_iter().map(|x| x * T::of(weight)).collect(),
        None => vec![T::of(1.0); size],
    };
    if diagonal.iter().any(|x| x.vanishes()) {
        return None;
    }
    let inside = a.entries().filter(|&(i, j, _)| if lower { j < i } else { j > i });
    let scaled = inside.map(|(i, j, x)| (i, j, if lower { x.over(diagonal[j]) } else { x }));
    let full = Triangle { lines: Lines::grouped([size, size], scaled), by_rows: true };
    let empty = Triangle::empty(size);
    let (lower, upper) = if lower { (full, empty) } else { (empty, full) };
    let rows = Vec::from_iter(0..size as u32);
    let columns = rows.clone();
    Some(Factors { height: size, reflectors: Vec::new(), lower, diagonal, upper, rows, columns })
}
