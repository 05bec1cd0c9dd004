//! A sparse matrix as its rows, or as its columns.

use faer::c64;
use rushlight_ir::Result;

use crate::number::{Number, reserve};

/// The index of nothing.
pub const NONE: u32 = u32::MAX;

/// Line `i` has the entries `starts[i]..starts[i + 1]`, whose indices are below `width`.
#[derive(Clone, PartialEq)]
pub struct Lines<T> {
    pub width: usize,
    pub starts: Vec<usize>,
    pub indices: Vec<u32>,
    pub values: Vec<T>,
}

/// Where a matrix has entries.
pub type Pattern = Lines<()>;

/// The rows of a matrix. Those given to this crate are sorted, and repeat no index.
pub enum Matrix {
    Real(Lines<f64>),
    Complex(Lines<c64>),
}

/// Evaluates `$body` with the rows of a [`Matrix`], whatever their type.
macro_rules! with_rows {
    ($matrix:expr, $rows:ident => $body:expr) => {
        match $matrix {
            $crate::Matrix::Real($rows) => $body,
            $crate::Matrix::Complex($rows) => $body,
        }
    };
}
pub(crate) use with_rows;

impl Matrix {
    /// Sorts each row, and sums its repeats.
    pub fn canonical(self) -> Self {
        with_rows!(self, rows => Number::matrix(rows.canonical()))
    }

    pub fn pattern(&self) -> Pattern {
        with_rows!(self, rows => rows.map(|_| ()))
    }

    pub(crate) fn has_pattern(&self, pattern: &Pattern) -> bool {
        with_rows!(self, rows => {
            (rows.width, &rows.starts, &rows.indices)
                == (pattern.width, &pattern.starts, &pattern.indices)
        })
    }

    /// Whether it equals its adjoint, to this share of each row's largest entry.
    pub fn is_hermitian(&self, tolerance: f64) -> bool {
        with_rows!(self, rows => rows.is_hermitian(tolerance))
    }
}

impl<T: Copy> Lines<T> {
    pub(crate) fn new(width: usize) -> Self {
        Self { width, starts: vec![0], indices: Vec::new(), values: Vec::new() }
    }

    /// Sorts entries `(line, index, value)` into lines, keeping their order within each.
    pub(crate) fn grouped(
        [count, width]: [usize; 2],
        entries: impl Iterator<Item = (usize, usize, T)> + Clone,
    ) -> Self {
        let mut starts = vec![0; count + 1];
        entries.clone().for_each(|(line, ..)| starts[line + 1] += 1);
        (0..count).for_each(|line| starts[line + 1] += starts[line]);
        let (mut next, mut indices) = (starts.clone(), vec![0; starts[count]]);
        let mut values = entries.clone().next().map_or(Vec::new(), |x| vec![x.2; starts[count]]);
        entries.for_each(|(line, index, value)| {
            (indices[next[line]], values[next[line]]) = (index as u32, value);
            next[line] += 1;
        });
        Self { width, starts, indices, values }
    }

    /// The number of lines.
    pub(crate) fn count(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub(crate) fn indices_of(&self, line: usize) -> &[u32] {
        &self.indices[self.starts[line]..self.starts[line + 1]]
    }

    #[inline]
    pub(crate) fn line(&self, line: usize) -> impl Iterator<Item = (usize, T)> + Clone {
        let range = self.starts[line]..self.starts[line + 1];
        let entries = self.indices[range.clone()].iter().zip(&self.values[range]);
        entries.map(|(&index, &value)| (index as usize, value))
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (usize, usize, T)> + Clone {
        (0..self.count()).flat_map(|line| self.line(line).map(move |(at, x)| (line, at, x)))
    }

    /// An entry of a sorted line.
    pub(crate) fn get(&self, line: usize, index: usize) -> Option<T> {
        let place = self.indices_of(line).binary_search(&(index as u32)).ok()?;
        Some(self.values[self.starts[line] + place])
    }

    pub(crate) fn reserve(&mut self, more: usize) -> Result<()> {
        reserve(&mut self.indices, more).and_then(|()| reserve(&mut self.values, more))
    }

    #[inline]
    pub(crate) fn push(&mut self, index: usize, value: T) {
        self.indices.push(index as u32);
        self.values.push(value);
    }

    pub(crate) fn end_line(&mut self) {
        self.starts.push(self.indices.len());
    }

    pub(crate) fn map<U>(&self, change: impl Fn(T) -> U) -> Lines<U> {
        let values = self.values.iter().map(|&value| change(value)).collect();
        Lines {
            width: self.width,
            starts: self.starts.clone(),
            indices: self.indices.clone(),
            values,
        }
    }

    /// The lines the other way. They come out sorted.
    pub(crate) fn transposed(&self) -> Self {
        Self::grouped([self.width, self.count()], self.entries().map(|(i, j, x)| (j, i, x)))
    }

    pub(crate) fn renumber(&mut self, new: &[u32]) {
        self.indices.iter_mut().for_each(|index| *index = new[*index as usize]);
    }
}

impl<T: Number> Lines<T> {
    fn canonical(self) -> Self {
        if (0..self.count()).all(|line| self.indices_of(line).is_sorted_by(|a, b| a < b)) {
            return self;
        }
        let (mut sorted, mut entries) = (Self::new(self.width), Vec::new());
        for line in 0..self.count() {
            entries.clear();
            entries.extend(self.line(line));
            entries.sort_by_key(|&(index, _)| index);
            for repeats in entries.chunk_by(|a, b| a.0 == b.0) {
                sorted.push(repeats[0].0, repeats.iter().fold(T::of(0.0), |sum, x| sum + x.1));
            }
            sorted.end_line();
        }
        sorted
    }

    pub(crate) fn diagonal(&self) -> Vec<T> {
        (0..self.count()).map(|i| self.get(i, i).unwrap_or(T::of(0.0))).collect()
    }

    pub(crate) fn largest_of(&self, line: usize) -> f64 {
        self.line(line).map(|(_, value)| value.modulus()).fold(0.0, f64::max)
    }

    fn is_hermitian(&self, tolerance: f64) -> bool {
        (0..self.count()).all(|i| {
            let allowed = tolerance * self.largest_of(i);
            let mirrored = |j| self.get(j, i).unwrap_or(T::of(0.0)).conjugate();
            self.line(i).all(|(j, value)| (value - mirrored(j)).modulus() <= allowed)
        })
    }
}

/// Where each of `count` items is in `order`, or [`NONE`].
pub fn places(order: &[u32], count: usize) -> Vec<u32> {
    let mut places = vec![NONE; count];
    order.iter().enumerate().for_each(|(place, &item)| places[item as usize] = place as u32);
    places
}
