//! LU one column at a time, which touches only the entries that it keeps: for incomplete factors,
//! and for matrices whose dense rows would make every front wide.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rushlight_ir::Result;

use crate::factors::{Factors, Triangle};
use crate::lines::{Lines, NONE};
use crate::number::Number;

/// Which entries of the factors are kept.
#[derive(Clone, Copy)]
pub enum Keep {
    All,
    /// Those of the matrix have level 0, and fill is one above the sum of the two that made it.
    Level(u32),
    /// Those of at least `tolerance` times their column's largest, once rows are scaled; and of
    /// them the largest, so that the factors have at most `fill` times the matrix's entries.
    Large {
        tolerance: f64,
        fill: f64,
    },
    /// Those of at least this share of the geometric mean of their two diagonal entries.
    Symmetric(f64),
}

/// The column that is being eliminated, scattered by row.
struct Column<T> {
    values: Vec<T>,
    levels: Vec<u32>,
    /// The step at which each row last had an entry.
    steps: Vec<u32>,
    /// The place of each row that has been a pivot.
    places: Vec<u32>,
    above: BinaryHeap<Reverse<u32>>,
    below: Vec<usize>,
}

impl<T: Number> Column<T> {
    #[inline]
    fn entry(&mut self, row: usize, step: usize) -> &mut T {
        if self.steps[row] != step as u32 {
            (self.steps[row], self.values[row], self.levels[row]) = (step as u32, T::of(0.0), NONE);
            match self.places[row] {
                NONE => self.below.push(row),
                place => self.above.push(Reverse(place)),
            }
        }
        &mut self.values[row]
    }
}

/// The factors of `a` with its columns in `order`. The diagonal entry is the pivot if it is at least
/// `threshold` times the largest; with no threshold, always. `None` if a pivot is zero.
pub fn factor<T: Number>(
    a: &Lines<T>,
    order: Vec<u32>,
    threshold: Option<f64>,
    keep: Keep,
) -> Result<Option<Factors<T>>> {
    let (size, columns) = (a.count(), a.transposed());
    let row_scales: Vec<f64> = match keep {
        Keep::Large { .. } => (0..size).map(|row| a.largest_of(row)).collect(),
        Keep::Symmetric(_) => a.diagonal().into_iter().map(|x| x.modulus().sqrt()).collect(),
        _ => vec![1.0; size],
    };
    if row_scales.contains(&0.0) {
        return Ok(None);
    }
    let mut work = Column {
        values: vec![T::of(0.0); size],
        levels: vec![0; size],
        steps: vec![NONE; size],
        places: vec![NONE; size],
        above: BinaryHeap::new(),
        below: Vec::new(),
    };
    let (mut lower, mut upper) = (Lines::<T>::new(size), Lines::new(size));
    let (mut rows, mut diagonal, mut lower_levels) = (Vec::<u32>::new(), Vec::new(), Vec::new());
    let (mut kept, mut given, mut first_free, mut has_dropped) = (Vec::new(), 0, 0, false);
    for (step, own) in order.iter().map(|&column| column as usize).enumerate() {
        for (row, value) in columns.line(own) {
            *work.entry(row, step) = value;
            work.levels[row] = 0;
            given += 1;
        }
        let weight = |work: &Column<T>, row: usize| work.values[row].modulus() / row_scales[row];
        let largest = columns.line(own).map(|(row, _)| weight(&work, row)).fold(0.0, f64::max);
        let is_dropped = |work: &Column<T>, row: usize| match keep {
            Keep::All => false,
            Keep::Level(most) => work.levels[row] > most,
            Keep::Large { tolerance, .. } => weight(work, row) < tolerance * largest,
            Keep::Symmetric(tolerance) => weight(work, row) < tolerance * row_scales[own],
        };

        kept.clear();
        while let Some(Reverse(place)) = work.above.pop() {
            let (place, row) = (place as usize, rows[place as usize] as usize);
            if is_dropped(&work, row) {
                has_dropped = true;
                continue;
            }
            kept.push(row);
            let (factor, level) = (work.values[row], work.levels[row]);
            lower.line(place).for_each(|(other, value)| *work.entry(other, step) -= value * factor);
            if let Keep::Level(_) = keep {
                let levels = lower.line(place).zip(&lower_levels[lower.starts[place]..]);
                for ((other, _), &other_level) in levels {
                    work.levels[other] = work.levels[other].min(level + other_level + 1);
                }
            }
        }

        let is_own_free = work.places[own] == NONE;
        let own_weight =
            (is_own_free && work.steps[own] == step as u32).then(|| weight(&work, own));
        let heavier = |a: &&usize, b: &&usize| weight(&work, **a).total_cmp(&weight(&work, **b));
        let heaviest = work.below.iter().max_by(heavier).copied();
        let most = heaviest.map_or(0.0, |row| weight(&work, row));
        let pivot_row = match (own_weight, heaviest, keep) {
            (Some(weight), ..) if weight > 0.0 && weight >= threshold.unwrap_or(0.0) * most => own,
            (_, Some(row), _) if threshold.is_some() && most > 0.0 => row,
            // Dropping has emptied the column. A small pivot still makes a preconditioner.
            (.., Keep::Large { tolerance, .. }) if has_dropped && largest > 0.0 => {
                first_free +=
                    work.places[first_free..].iter().take_while(|&&at| at != NONE).count();
                let row = if is_own_free { own } else { first_free };
                *work.entry(row, step) =
                    T::of(tolerance.max(1e-8).sqrt() * largest * row_scales[row]);
                row
            }
            _ => return Ok(None),
        };

        let candidates = kept.len() + work.below.len() - 1;
        kept.extend(work.below.iter().filter(|&&row| row != pivot_row && !is_dropped(&work, row)));
        if let Keep::Large { fill, .. } = keep {
            let stored = lower.values.len() + upper.values.len() + step + 1;
            let room = ((fill * given as f64) as usize).saturating_sub(stored);
            if room < kept.len() {
                kept.select_nth_unstable_by(room, |&a, &b| {
                    weight(&work, b).total_cmp(&weight(&work, a))
                });
                kept.truncate(room);
            }
        }
        has_dropped |= kept.len() < candidates;
        let pivot = work.values[pivot_row];
        lower.reserve(kept.len()).and_then(|()| upper.reserve(kept.len()))?;
        for &row in &kept {
            if work.places[row] != NONE {
                upper.push(work.places[row] as usize, work.values[row]);
                continue;
            }
            lower.push(row, work.values[row].over(pivot));
            lower_levels.extend(matches!(keep, Keep::Level(_)).then_some(work.levels[row]));
        }
        lower.end_line();
        upper.end_line();
        work.below.clear();
        work.places[pivot_row] = step as u32;
        rows.push(pivot_row as u32);
        diagonal.push(pivot);
    }
    lower.renumber(&work.places);
    let [lower, upper] = [lower, upper].map(|lines| Triangle { lines, by_rows: false });
    let reflectors = Vec::new();
    Ok(Some(Factors { height: size, reflectors, lower, diagonal, upper, rows, columns: order }))
}
