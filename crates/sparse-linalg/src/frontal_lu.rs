//! LU in fronts, where most of the work is dense matrix products.

use std::ops::Range;
use std::sync::Mutex;

use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::solve_unit_lower_triangular_in_place;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, MatMut, MatRef, Par};
use rushlight_ir::Result;

use crate::factors::{Factors, Triangle};
use crate::fronts::{Block, Front, Inherited, Tree};
use crate::lines::{Lines, places};
use crate::number::{Number, reserve, subtract_multiple, zeros};

/// The columns that are eliminated one by one before a product updates the rest.
const PANEL: usize = 32;
/// A block with fewer entries is eliminated by plain loops alone.
const SMALL: usize = 600;

/// A front's part of the factors: its pivots' columns, and the rest of their rows.
struct Panels<T> {
    left: Block<T>,
    top: Vec<T>,
}

/// The factors of `a`, in a tree that is `symmetric` or of merged rows. The diagonal entry is the
/// pivot if it is at least `threshold` times the largest. `None` if some column has no pivot.
pub fn factor<T: Number>(
    a: &Lines<T>,
    tree: &Tree,
    symmetric: bool,
    threshold: f64,
) -> Result<Option<Factors<T>>> {
    let columns = symmetric.then(|| a.transposed());
    let panels = tree.eliminate(|front, inherited| {
        let mut block = match &columns {
            Some(columns) => summed(tree, front, [a, columns], inherited)?,
            None => tree.stacked(front, a, inherited)?,
        };
        let candidates = if symmetric { front.pivots } else { block.rows.len() };
        let rule = Pivoting { candidates, threshold, front, order: &tree.order };
        rule.eliminate(&mut block).map(|()| split(block, front.pivots)).transpose()
    })?;
    panels.map(|panels| joined(tree, panels)).transpose()
}

/// The square block of a front: the pivots' rows and columns of `a`, plus what was inherited.
fn summed<T: Number>(
    tree: &Tree,
    front: &Front,
    [rows, columns]: [&Lines<T>; 2],
    inherited: Inherited<'_, T>,
) -> Result<Block<T>> {
    let size = front.columns.len();
    let mut values = zeros(size * size)?;
    for (pivot, place) in front.pivot_places().enumerate() {
        for (side, [along, across]) in [(rows, [size, 1]), (columns, [1, size])] {
            for (other, value) in side.line(tree.order[place] as usize) {
                if tree.places[other] as usize >= place {
                    values[front.local(tree.places[other]) * along + pivot * across] = value;
                }
            }
        }
    }
    for (child, left) in inherited {
        let locals = Vec::from_iter(child.remaining().iter().map(|&place| front.local(place)));
        for (&column, source) in locals.iter().zip(left.values.chunks(locals.len())) {
            let target = &mut values[column * size..][..size];
            locals.iter().zip(source).for_each(|(&row, &value)| target[row] += value);
        }
    }
    let rows = front.columns.iter().map(|&place| tree.order[place as usize]).collect();
    Ok(Block { rows, values })
}

struct Pivoting<'a> {
    /// Only so many of the first rows may hold a pivot.
    candidates: usize,
    threshold: f64,
    front: &'a Front,
    order: &'a [u32],
}

impl Pivoting<'_> {
    fn choose<T: Number>(&self, step: usize, column: &[T], rows: &[u32]) -> Option<usize> {
        let size = |row: usize| column[row].modulus();
        let needed = self.threshold * (step..column.len()).map(size).fold(0.0, f64::max);
        let suffices = |&row: &usize| size(row) > 0.0 && size(row) >= needed;
        let diagonal = self.order[self.front.columns[step] as usize];
        let preferred = (step..self.candidates).find(|&row| rows[row] == diagonal);
        let largest = || (step..self.candidates).rev().max_by(|&a, &b| size(a).total_cmp(&size(b)));
        preferred.filter(suffices).or_else(|| largest().filter(suffices))
    }

    fn eliminate<T: Number>(&self, Block { rows, values }: &mut Block<T>) -> Option<()> {
        let (height, pivots) = (rows.len(), self.front.pivots);
        let is_plain = values.len() < SMALL || pivots < 3;
        for first in (0..pivots).step_by(PANEL) {
            let panel = first..pivots.min(first + PANEL);
            let end = if is_plain { values.len() } else { panel.end * height };
            for step in panel.clone() {
                let row = self.choose(step, &values[step * height..][..height], rows)?;
                if row != step {
                    rows.swap(row, step);
                    values.chunks_mut(height).for_each(|column| column.swap(row, step));
                }
                let (column, later) = values[step * height..end].split_at_mut(height);
                let (pivot, below) = (column[step], &mut column[step + 1..]);
                below.iter_mut().for_each(|value| *value = value.over(pivot));
                for other in later.chunks_mut(height) {
                    let factor = other[step];
                    subtract_multiple(&mut other[step + 1..], below, factor);
                }
            }
            if end < values.len() {
                update(values, height, panel);
            }
        }
        Some(())
    }
}

/// Applies the eliminated columns of `panel` to all that follow them.
fn update<T: Number>(values: &mut [T], height: usize, panel: Range<usize>) {
    let (done, later) = values.split_at_mut(panel.end * height);
    let done = MatRef::from_column_major_slice(&done[panel.start * height..], height, panel.len());
    let (triangle, below) = done.get(panel.start.., ..).split_at_row(panel.len());
    let parts = if later.len() > 40_000 { 2 * rushlight_threads::count() } else { 1 };
    let share = (later.len() / height).div_ceil(parts) * height;
    let parts = Vec::from_iter(later.chunks_mut(share).map(Mutex::new));
    rushlight_threads::for_each(parts.len(), &|task| {
        let Ok(mut part) = parts[task].lock() else { return };
        let width = part.len() / height;
        let part = MatMut::from_column_major_slice_mut(&mut part, height, width);
        let (mut top, rest) = part.get_mut(panel.start.., ..).split_at_row_mut(panel.len());
        solve_unit_lower_triangular_in_place(triangle, top.rb_mut(), Par::Seq);
        matmul(rest, Accum::Add, below, top.rb(), T::of(-1.0), Par::Seq);
    });
}

fn split<T: Number>(mut block: Block<T>, pivots: usize) -> Result<(Panels<T>, Block<T>)> {
    let height = block.rows.len();
    let (mut top, mut values) = (Vec::new(), Vec::new());
    let others = block.values.len() / height - pivots;
    reserve(&mut top, pivots * others)?;
    reserve(&mut values, (height - pivots) * others)?;
    for column in block.values.chunks(height).skip(pivots) {
        top.extend_from_slice(&column[..pivots]);
        values.extend_from_slice(&column[pivots..]);
    }
    block.values.truncate(pivots * height);
    block.values.shrink_to_fit();
    let left = Block { rows: block.rows[pivots..].to_vec(), values };
    Ok((Panels { left: block, top }, left))
}

/// Joins the fronts' parts, without the zeros that they were padded with.
fn joined<T: Number>(tree: &Tree, panels: Vec<Panels<T>>) -> Result<Factors<T>> {
    let size = tree.order.len();
    let pivot_rows = tree.fronts.iter().zip(&panels).flat_map(|(f, p)| &p.left.rows[..f.pivots]);
    let rows = Vec::from_iter(pivot_rows.copied());
    let row_places = places(&rows, size);
    let (mut lower, mut upper, mut diagonal) = (Lines::new(size), Lines::new(size), Vec::new());
    lower.reserve(panels.iter().map(|panels| panels.left.values.len()).sum())?;
    upper.reserve(tree.fronts.iter().map(|front| front.pivots * front.columns.len()).sum())?;
    for (front, Panels { left, top }) in tree.fronts.iter().zip(panels) {
        let height = left.rows.len();
        for (step, column) in left.values.chunks(height).enumerate() {
            diagonal.push(column[step]);
            let below = left.rows.iter().zip(column).skip(step + 1);
            for (&row, &value) in below.filter(|(_, value)| !value.vanishes()) {
                lower.push(row_places[row as usize] as usize, value);
            }
            lower.end_line();
            let near = (step + 1..front.pivots).map(|at| left.values[at * height + step]);
            let row = near.chain(top.chunks(front.pivots).map(|column| column[step]));
            let right = row.zip(&front.columns[step + 1..]).filter(|(value, _)| !value.vanishes());
            right.for_each(|(value, &place)| upper.push(place as usize, value));
            upper.end_line();
        }
    }
    Ok(Factors {
        height: size,
        reflectors: Vec::new(),
        lower: Triangle { lines: lower, by_rows: false },
        diagonal,
        upper: Triangle { lines: upper, by_rows: true },
        rows,
        columns: tree.order.clone(),
    })
}
