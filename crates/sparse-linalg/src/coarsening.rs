//! One level of classical algebraic multigrid (Ruge and Stüben): which unknowns the next level
//! keeps, and how the others follow from them.

use std::collections::VecDeque;

use crate::lines::{Lines, Matrix, NONE, Pattern};

#[derive(Clone, Copy, PartialEq)]
enum Point {
    Open,
    Coarse,
    Fine,
}

/// The real matrix that takes the next level's unknowns to this one's. An unknown depends on those
/// that pull on it with at least `strength` times the strongest pull.
pub fn interpolation(a: &Matrix, strength: f64) -> Matrix {
    let real_part;
    let a = match a {
        Matrix::Real(rows) => rows,
        Matrix::Complex(rows) => {
            real_part = rows.map(|x| x.re);
            &real_part
        }
    };
    let diagonal = a.diagonal();
    let mut depends = Pattern::new(a.width);
    for (i, own) in diagonal.iter().enumerate() {
        let pulls = a.line(i).map(|(j, value)| (j, -value * own.signum()));
        let needed = strength * pulls.clone().map(|(_, pull)| pull).fold(0.0, f64::max);
        pulls
            .filter(|&(_, pull)| pull > 0.0 && pull >= needed)
            .for_each(|(j, _)| depends.push(j, ()));
        depends.end_line();
    }
    Matrix::Real(weights(a, &diagonal, &depends, &split(&depends)))
}

/// Again and again keeps the point on which most depend, counting fine ones twice.
fn split(depends: &Pattern) -> Vec<Point> {
    let (size, serves) = (depends.count(), depends.transposed());
    let mut measures = Vec::from_iter((0..size).map(|i| serves.indices_of(i).len()));
    let mut points = vec![Point::Open; size];
    // A point is queued anew when its measure changes, and its old entry is passed over.
    let mut queues = vec![VecDeque::new(); 2 * measures.iter().max().unwrap_or(&0) + 1];
    (0..size).for_each(|i| queues[measures[i]].push_back(i as u32));
    let mut top = queues.len() - 1;
    loop {
        let Some(i) = queues[top].pop_front().map(|i| i as usize) else {
            if top == 0 {
                return points;
            }
            top -= 1;
            continue;
        };
        if points[i] != Point::Open || measures[i] != top {
            continue;
        }
        if top == 0 && depends.indices_of(i).is_empty() {
            points[i] = Point::Fine;
            continue;
        }
        points[i] = Point::Coarse;
        let mut change = |points: &[Point], k: usize, by: isize| {
            if points[k] == Point::Open {
                measures[k] = measures[k].saturating_add_signed(by);
                queues[measures[k]].push_back(k as u32);
                top = top.max(measures[k]);
            }
        };
        for (j, ()) in serves.line(i) {
            if points[j] == Point::Open {
                points[j] = Point::Fine;
                depends.line(j).for_each(|(k, ())| change(&points, k, 1));
            }
        }
        depends.line(i).for_each(|(k, ())| change(&points, k, -1));
    }
}

/// A fine point follows the coarse ones on which it depends. Its fine neighbours are shared out
/// among those, and one that touches none of them brings in its own (extended interpolation).
fn weights(a: &Lines<f64>, diagonal: &[f64], depends: &Pattern, points: &[Point]) -> Lines<f64> {
    let coarse =
        Vec::from_iter((0..points.len() as u32).filter(|&i| points[i as usize] == Point::Coarse));
    let mut result = Lines::new(coarse.len());
    let numbers = crate::lines::places(&coarse, points.len());
    let (mut slots, mut row) = (vec![NONE; points.len()], Vec::<(usize, f64)>::new());
    for (i, &point) in points.iter().enumerate() {
        if point == Point::Coarse {
            result.push(numbers[i] as usize, 1.0);
            result.end_line();
            continue;
        }
        let mut add_sources = |slots: &mut [u32], of: usize| {
            for (j, ()) in depends.line(of) {
                if points[j] == Point::Coarse && slots[j] == NONE {
                    slots[j] = row.len() as u32;
                    row.push((j, 0.0));
                }
            }
        };
        add_sources(&mut slots, i);
        for (k, ()) in depends.line(i).filter(|&(k, ())| points[k] == Point::Fine) {
            if depends.line(k).all(|(j, ())| slots[j] == NONE) {
                add_sources(&mut slots, k);
            }
        }
        let (mut own, mut strong) = (0.0, depends.indices_of(i).iter().peekable());
        for (k, value) in a.line(i) {
            let is_strong = strong.next_if_eq(&&(k as u32)).is_some();
            if slots[k] != NONE {
                row[slots[k] as usize].1 += value;
                continue;
            }
            let shares =
                a.line(k).filter(|&(j, x)| (slots[j] != NONE || j == i) && x * diagonal[k] < 0.0);
            let total: f64 = if is_strong { shares.clone().map(|(_, x)| x).sum() } else { 0.0 };
            if total == 0.0 {
                own += value;
                continue;
            }
            for (j, share) in shares {
                *(if j == i { &mut own } else { &mut row[slots[j] as usize].1 }) +=
                    value * share / total;
            }
        }
        row.iter().for_each(|&(j, _)| slots[j] = NONE);
        truncate(&mut row);
        // Weak neighbours can outweigh the diagonal of a matrix that is far from dominant.
        let own = if own / diagonal[i] > 1e-3 { own } else { diagonal[i] };
        row.drain(..).for_each(|(j, sum)| result.push(numbers[j] as usize, -sum / own));
        result.end_line();
    }
    result
}

/// Keeps the largest few weights with the sum of them all, so that coarse matrices stay sparse.
fn truncate(row: &mut Vec<(usize, f64)>) {
    const MOST: usize = 6;
    if row.len() > MOST {
        let sum = |row: &[(usize, f64)]| row.iter().map(|(_, weight)| weight).sum::<f64>();
        row.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let factor = sum(row) / sum(&row[..MOST]);
        row.truncate(MOST);
        row.iter_mut()
            .for_each(|(_, weight)| *weight *= if factor.is_finite() { factor } else { 1.0 });
    }
    row.sort_unstable_by_key(|&(j, _)| j);
}
