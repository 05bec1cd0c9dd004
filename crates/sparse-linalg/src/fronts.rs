//! The tree of dense blocks, or fronts, in which a sparse matrix is eliminated. A front eliminates
//! some neighbouring columns, and hands what is left of its block to its parent.

use std::sync::{Mutex, PoisonError};

use rushlight_ir::Result;

use crate::lines::{Lines, NONE, Pattern, places};
use crate::number::{Number, zeros};

pub struct Front {
    /// Sorted places in the order of elimination. The pivots come first.
    pub columns: Vec<u32>,
    pub pivots: usize,
    children: Vec<u32>,
}

impl Front {
    pub fn pivot_places(&self) -> impl Iterator<Item = usize> + Clone {
        self.columns[..self.pivots].iter().map(|&place| place as usize)
    }

    pub fn remaining(&self) -> &[u32] {
        &self.columns[self.pivots..]
    }

    /// Which of this front's columns has this place.
    #[inline]
    pub fn local(&self, place: u32) -> usize {
        self.columns.partition_point(|&column| column < place)
    }
}

/// A dense block, column by column, with the matrix's number for each row.
pub struct Block<T> {
    pub rows: Vec<u32>,
    pub values: Vec<T>,
}

/// A front's children, each with what it left.
pub type Inherited<'a, T> = Vec<(&'a Front, Block<T>)>;

pub struct Tree {
    pub fronts: Vec<Front>,
    /// The columns in the order of elimination, and the place of each in that.
    pub order: Vec<u32>,
    pub places: Vec<u32>,
    /// For each place, the rows whose first entry is there. Empty if pivots stay on the diagonal.
    entering: Pattern,
    /// The fronts of each height, which do not depend on each other.
    levels: Pattern,
}

impl Tree {
    /// For pivots on the diagonal, or near it: the rows of a front are its columns.
    pub fn symmetric(rows: &Pattern, order: Vec<u32>) -> Self {
        let (columns, places) = (rows.transposed(), places(&order, rows.width));
        let fronts = merged(rows.width, &|place, found| {
            let sides = [rows, &columns].map(|side| side.indices_of(order[place] as usize));
            found.extend(sides.into_iter().flatten().map(|&other| places[other as usize]));
        });
        Self { levels: levels(&fronts), fronts, order, places, entering: Lines::new(0) }
    }

    /// For any pivots: a front holds every row that has an entry in its pivots' columns.
    pub fn of_merged_rows(rows: &Pattern, order: Vec<u32>) -> Self {
        let places = places(&order, rows.width);
        let places_in = |row| rows.indices_of(row).iter().map(|&column| places[column as usize]);
        let firsts = (0..rows.count()).filter_map(|i| Some((places_in(i).min()? as usize, i, ())));
        let entering = Lines::grouped([rows.width, rows.count()], firsts);
        let fronts = merged(rows.width, &|place, found| {
            entering.line(place).for_each(|(row, ())| found.extend(places_in(row)));
        });
        Self { levels: levels(&fronts), fronts, order, places, entering }
    }

    /// The block of a front of merged rows: those of `a` that enter here, below those inherited.
    pub fn stacked<T: Number>(
        &self,
        front: &Front,
        a: &Lines<T>,
        inherited: Inherited<'_, T>,
    ) -> Result<Block<T>> {
        let mut rows = Vec::from_iter(inherited.iter().flat_map(|(_, left)| &left.rows).copied());
        front.pivot_places().for_each(|place| rows.extend(self.entering.indices_of(place)));
        let (height, mut top) = (rows.len(), 0);
        let mut values = zeros(height * front.columns.len())?;
        for (child, left) in inherited {
            let columns = left.values.chunks(left.rows.len().max(1));
            for (&place, column) in child.remaining().iter().zip(columns) {
                values[front.local(place) * height + top..][..column.len()].copy_from_slice(column);
            }
            top += left.rows.len();
        }
        for (at, &row) in rows.iter().enumerate().skip(top) {
            for (column, value) in a.line(row as usize) {
                values[front.local(self.places[column]) * height + at] = value;
            }
        }
        Ok(Block { rows, values })
    }

    /// Runs `work` on each front after its children, on all threads. It gives what to keep and what
    /// to hand on, or `None` to give up.
    pub fn eliminate<'a, T: Send, Kept: Send>(
        &'a self,
        work: impl Fn(&Front, Inherited<'a, T>) -> Result<Option<(Kept, Block<T>)>> + Sync,
    ) -> Result<Option<Vec<Kept>>> {
        fn slots<S>(count: usize) -> Vec<Mutex<Option<S>>> {
            (0..count).map(|_| Mutex::new(None)).collect()
        }
        fn swap<S>(slot: &Mutex<Option<S>>, new: Option<S>) -> Option<S> {
            std::mem::replace(&mut slot.lock().unwrap_or_else(PoisonError::into_inner), new)
        }
        let (kept, left) = (slots(self.fronts.len()), slots(self.fronts.len()));
        let failure = Mutex::new(None);
        let run = |number: usize| {
            let front = &self.fronts[number];
            let inherit = |&child: &u32| {
                Some((&self.fronts[child as usize], swap(&left[child as usize], None)?))
            };
            match work(front, front.children.iter().filter_map(inherit).collect()) {
                Ok(Some((keep, block))) => {
                    swap(&kept[number], Some(keep));
                    swap(&left[number], Some(block));
                }
                other => _ = swap(&failure, Some(other.map(drop))),
            }
        };
        for height in 0..self.levels.count() {
            let level = self.levels.indices_of(height);
            let share = level.len().div_ceil(16 * rushlight_threads::count());
            rushlight_threads::for_each(level.len().div_ceil(share), &|task| {
                level[task * share..].iter().take(share).for_each(|&number| run(number as usize));
            });
            if let Some(failure) = swap(&failure, None) {
                return failure.map(|()| None);
            }
        }
        Ok(kept.iter().map(|slot| swap(slot, None)).collect())
    }
}

/// Whether a front may have this many entries that are zero whatever the values.
fn is_dense_enough(padding: usize, pivots: usize, width: usize) -> bool {
    pivots <= 8 && width <= 24 || 8 * padding <= pivots * width
}

/// The fronts of `size` columns, where `meets` lists the places that one is tied to in the matrix.
fn merged(size: usize, meets: &dyn Fn(usize, &mut Vec<u32>)) -> Vec<Front> {
    let mut fronts: Vec<Front> = Vec::new();
    let mut waiting = vec![Vec::<u32>::new(); size];
    // The latest front that has each place.
    let mut owner = vec![NONE; size];
    let (mut found, mut padding) = (Vec::new(), 0);
    for place in 0..size {
        let mut children = std::mem::take(&mut waiting[place]);
        found.clear();
        found.push(place as u32);
        meets(place, &mut found);
        children.iter().for_each(|&child| found.extend(fronts[child as usize].remaining()));
        let number = (fronts.len() as u32).saturating_sub(1);
        let is_parent = owner[place] == number;
        let mut claim = |found: &mut Vec<u32>, front: u32| {
            found.retain(|&at| {
                at as usize >= place && std::mem::replace(&mut owner[at as usize], front) != front
            });
        };
        if let Some(open) = fronts.last_mut() {
            if is_parent {
                claim(&mut found, number);
                padding += found.len() * open.pivots;
                if is_dense_enough(padding, open.pivots + 1, open.columns.len() + found.len()) {
                    open.columns.append(&mut found);
                    open.children.append(&mut children);
                    open.pivots += 1;
                    continue;
                }
            }
            open.columns.sort_unstable();
            if is_parent {
                found.extend(open.remaining());
                children.push(number);
            } else if let Some(&parent) = open.remaining().first() {
                waiting[parent as usize].push(number);
            }
        }
        claim(&mut found, fronts.len() as u32);
        fronts.push(Front { columns: found.clone(), pivots: 1, children });
        padding = 0;
    }
    fronts.last_mut().into_iter().for_each(|last| last.columns.sort_unstable());
    fronts
}

fn levels(fronts: &[Front]) -> Pattern {
    let mut heights: Vec<usize> = Vec::with_capacity(fronts.len());
    for front in fronts {
        let above = front.children.iter().map(|&child| heights[child as usize] + 1);
        heights.push(above.max().unwrap_or(0));
    }
    let count = heights.iter().max().map_or(0, |highest| highest + 1);
    let entries = heights.iter().enumerate().map(|(number, &height)| (height, number, ()));
    Lines::grouped([count, fronts.len()], entries)
}
