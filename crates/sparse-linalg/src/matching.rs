//! A maximum matching of rows to columns, by Hopcroft and Karp's method.

use crate::lines::{NONE, Pattern};

/// The column of each row, and the row of each column, or [`NONE`].
pub fn maximum_matching(rows: &Pattern) -> [Vec<u32>; 2] {
    let height = rows.count();
    let (mut column_of, mut row_of) = (vec![NONE; height], vec![NONE; rows.width]);
    let (mut depths, mut path) = (vec![NONE; height], Vec::new());
    loop {
        // Sorts the rows by their distance from an unmatched one.
        let mut reached = Vec::from_iter((0..height).filter(|&row| column_of[row] == NONE));
        let (free, mut done, mut can_grow) = (reached.len(), 0, false);
        depths.fill(NONE);
        reached.iter().for_each(|&row| depths[row] = 0);
        while let Some(&row) = reached.get(done) {
            done += 1;
            for (column, ()) in rows.line(row) {
                match row_of[column] {
                    NONE => can_grow = true,
                    other if depths[other as usize] == NONE => {
                        depths[other as usize] = depths[row] + 1;
                        reached.push(other as usize);
                    }
                    _ => {}
                }
            }
        }
        if !can_grow {
            return [column_of, row_of];
        }
        // Follows each entry at most once, away from the unmatched rows.
        let mut next = rows.starts.clone();
        for &root in &reached[..free] {
            path.push(root);
            while let Some(&row) = path.last() {
                if next[row] == rows.starts[row + 1] {
                    path.pop();
                    continue;
                }
                let other = row_of[rows.indices[next[row]] as usize];
                next[row] += 1;
                if other == NONE {
                    for row in path.drain(..) {
                        column_of[row] = rows.indices[next[row] - 1];
                        (row_of[column_of[row] as usize], depths[row]) = (row as u32, NONE);
                    }
                } else if depths[other as usize] == depths[row] + 1 {
                    path.push(other as usize);
                }
            }
        }
    }
}
