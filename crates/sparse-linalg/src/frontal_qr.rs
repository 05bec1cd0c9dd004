//! Householder QR in fronts. A column that has next to nothing left in it gets no pivot (Heath's
//! method), which gives the rank.

use std::sync::Mutex;

use rushlight_ir::{Result, error};

use crate::factors::{Factors, Reflector, Reflectors, Triangle};
use crate::fronts::{Block, Front, Tree};
use crate::lines::{Lines, places};
use crate::number::{Number, inner};

/// So many reflectors are applied to a column while it is in the cache.
const PANEL: usize = 16;

/// A front's part of the factors.
struct Part<T> {
    reflectors: Reflectors<T>,
    /// The places of the columns that got a pivot, and their rows of R from the pivot on.
    live: Vec<u32>,
    upper: Lines<T>,
}

/// A column is dependent if what is left of it is at most `tolerance` times the longest.
pub fn factor<T: Number>(a: &Lines<T>, tree: &Tree, tolerance: f64) -> Result<Factors<T>> {
    // With entries near 1, squares neither overflow nor vanish.
    let largest = a.values.iter().map(|x| x.modulus()).fold(f64::MIN_POSITIVE, f64::max);
    let scale = T::of(largest.log2().floor().exp2());
    let a = a.map(|x| x.over(scale));
    let mut squares = vec![0.0; a.width];
    a.entries().for_each(|(_, column, x)| squares[column] += x.squared_modulus());
    if squares.iter().any(|square| !square.is_finite()) {
        return Err(error!(Value, "spqr: the matrix must not contain infs or NaNs"));
    }
    let least = tolerance * squares.into_iter().fold(0.0, f64::max).sqrt();
    let parts = tree.eliminate(|front, inherited| {
        Ok(Some(reduced(front, tree.stacked(front, &a, inherited)?, least)))
    })?;

    let (mut rows, mut live, mut diagonal) = (Vec::new(), Vec::new(), Vec::new());
    let (mut upper, mut reflectors) = (Lines::new(a.width), Vec::new());
    for part in parts.into_iter().flatten() {
        upper.reserve(part.upper.values.len())?;
        for row in 0..part.live.len() {
            let mut entries = part.upper.line(row).map(|(place, value)| (place, value * scale));
            diagonal.extend(entries.next().map(|(_, pivot)| pivot));
            entries.for_each(|(place, value)| upper.push(place, value));
            upper.end_line();
        }
        rows.extend(&part.reflectors.rows[..part.live.len()]);
        live.extend(part.live);
        reflectors.push(part.reflectors);
    }
    let among_live = places(&live, a.width);
    live.extend((0..a.width as u32).filter(|&at| among_live[at as usize] == crate::NONE));
    upper.renumber(&places(&live, a.width));
    Ok(Factors {
        height: a.count(),
        reflectors,
        lower: Triangle::empty(rows.len()),
        diagonal,
        upper: Triangle { lines: upper, by_rows: true },
        rows,
        columns: live.into_iter().map(|place| tree.order[place as usize]).collect(),
    })
}

/// Sorts the rows by their first entry, and gives for each column the rows that have begun by then.
fn into_staircase<T: Number>(block: &mut Block<T>, width: usize) -> Vec<usize> {
    let height = block.rows.len();
    let mut firsts = vec![width; height];
    for (at, column) in block.values.chunks(height.max(1)).enumerate().rev() {
        let filled = firsts.iter_mut().zip(column).filter(|(_, value)| !value.vanishes());
        filled.for_each(|(first, _)| *first = at);
    }
    let mut order = Vec::from_iter(0..height);
    order.sort_by_key(|&row| firsts[row]);
    block.rows = order.iter().map(|&row| block.rows[row]).collect();
    let mut copy = Vec::new();
    for column in block.values.chunks_mut(height.max(1)) {
        column.clone_into(&mut copy);
        column.iter_mut().zip(&order).for_each(|(value, &row)| *value = copy[row]);
    }
    (0..width).map(|at| order.partition_point(|&row| firsts[row] <= at)).collect()
}

/// Clears `column` below `first` by a reflector; or from `first` on, if that is at most `least` long.
fn cleared<T: Number>(column: &mut [T], first: usize, least: f64) -> Option<Reflector<T>> {
    let tail = column.get_mut(first..)?;
    let mut vector = tail.to_vec();
    tail.fill(T::of(0.0));
    let length = inner(&vector, &vector).re().sqrt();
    if length <= least.max(1e-150) {
        return None;
    }
    let head = vector[0].modulus();
    let phase = if head > 1e-150 { vector[0].over(T::of(head)) } else { T::of(1.0) };
    tail[0] = phase * T::of(-length);
    vector[0] -= tail[0];
    let factor = T::of((length * (length + head)).sqrt().recip());
    vector.iter_mut().for_each(|value| *value *= factor);
    Some(Reflector { first, vector })
}

fn reduced<T: Number>(front: &Front, mut block: Block<T>, least: f64) -> (Part<T>, Block<T>) {
    let (height, width) = (block.rows.len(), front.columns.len());
    let ends = into_staircase(&mut block, width);
    let (mut each, mut live) = (Vec::<Reflector<T>>::new(), Vec::new());
    for first in (0..width).step_by(PANEL).take_while(|_| height > 0) {
        let (start, count) = (each.len(), PANEL.min(width - first));
        let (panel, later) = block.values[first * height..].split_at_mut(count * height);
        for (at, column) in (first..).zip(panel.chunks_mut(height)) {
            each[start..].iter().for_each(|reflector| reflector.apply(column));
            let least = if at < front.pivots { least } else { 0.0 };
            if let Some(reflector) = cleared(&mut column[..ends[at]], each.len(), least) {
                each.push(reflector);
                live.extend((at < front.pivots).then_some(at));
            }
        }
        let share = height * (20_000 / height).max(1);
        let parts = Vec::from_iter(later.chunks_mut(share).map(Mutex::new));
        rushlight_threads::for_each(parts.len(), &|task| {
            let Ok(mut part) = parts[task].lock() else { return };
            for column in part.chunks_mut(height) {
                each[start..].iter().for_each(|reflector| reflector.apply(column));
            }
        });
    }
    let mut upper = Lines::new(0);
    for (row, &pivot) in live.iter().enumerate() {
        let entries = (pivot..width).map(|at| (front.columns[at], block.values[at * height + row]));
        entries.filter(|(_, x)| !x.vanishes()).for_each(|(at, x)| upper.push(at as usize, x));
        upper.end_line();
    }
    let handed = live.len()..each.len();
    let values = (front.pivots..width).flat_map(|at| &block.values[at * height..][handed.clone()]);
    let left = Block { values: values.copied().collect(), rows: block.rows[handed].to_vec() };
    let live = live.into_iter().map(|at| front.columns[at]).collect();
    (Part { reflectors: Reflectors { rows: block.rows, each }, live, upper }, left)
}
