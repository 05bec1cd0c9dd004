//! Factors that leave entries out, for use as preconditioners. Each is `None` if a pivot fails.

use rushlight_ir::Result;

use crate::factors::{Factorization, Factors, Triangle};
use crate::left_looking::{Keep, factor};
use crate::lines::{Lines, Matrix, with_rows};
use crate::number::Number;
use crate::ordering::{Ordering, is_nearly_symmetric};

type Found = Result<Option<Box<dyn Factorization>>>;

/// ILU(`level`), with no pivoting. Each diagonal entry is first multiplied by `1 + shift`.
pub fn incomplete_lu_by_level(a: &Matrix, ordering: Ordering, level: usize, shift: f64) -> Found {
    let ordering = if ordering == Ordering::Auto { Ordering::Natural } else { ordering };
    let (order, keep) = (ordering.of(&a.pattern(), true)?, Keep::Level(level.min(1 << 30) as u32));
    with_rows!(a, rows => Ok(factor(&shifted(rows, shift), order, None, keep)?.map(Factors::boxed)))
}

/// Keeps entries of at least `tolerance` times their column's largest, up to `fill` times as many
/// as the matrix has.
pub fn incomplete_lu_by_size(
    a: &Matrix,
    ordering: Ordering,
    threshold: f64,
    [tolerance, fill]: [f64; 2],
    shift: f64,
) -> Found {
    let pattern = a.pattern();
    let order = ordering.of(&pattern, is_nearly_symmetric(&pattern))?;
    let keep = Keep::Large { tolerance, fill };
    with_rows!(a, rows => {
        Ok(factor(&shifted(rows, shift), order, Some(threshold), keep)?.map(Factors::boxed))
    })
}

/// `L D Lᴴ` from the lower triangle. A tolerance of 0 keeps its pattern; any other keeps by size.
pub fn incomplete_cholesky(a: &Matrix, tolerance: f64, shift: f64) -> Found {
    let keep = if tolerance == 0.0 { Keep::Level(0) } else { Keep::Symmetric(tolerance) };
    with_rows!(a, rows => hermitian(&shifted(rows, shift), keep))
}

fn hermitian<T: Number>(a: &Lines<T>, keep: Keep) -> Found {
    let size = a.count();
    let given = a.entries().filter(|&(i, j, _)| j <= i);
    let mirrored = given.clone().filter(|&(i, j, _)| j < i).map(|(i, j, x)| (j, i, x.conjugate()));
    let whole = Lines::grouped([size, size], given.chain(mirrored));
    let found = factor(&whole, (0..size as u32).collect(), None, keep)?;
    let Some(mut factors) = found.filter(|found| found.diagonal.iter().all(|x| x.re() > 0.0))
    else {
        return Ok(None);
    };
    // Rounding may have dropped differently in the two triangles, and CG needs exact symmetry.
    factors.diagonal.iter_mut().for_each(|x| *x = T::of(x.re()));
    let upper = factors.lower.lines.entries();
    let upper = upper.map(|(i, j, x)| (i, j, x.conjugate() * factors.diagonal[i]));
    factors.upper = Triangle { lines: Lines::grouped([size, size], upper), by_rows: true };
    factors.lower = Triangle { lines: factors.lower.lines.transposed(), by_rows: true };
    Ok(Some(factors.boxed()))
}

fn shifted<T: Number>(a: &Lines<T>, shift: f64) -> Lines<T> {
    let values = a.entries().map(|(i, j, x)| if i == j { x * T::of(1.0 + shift) } else { x });
    Lines {
        values: values.collect(),
        starts: a.starts.clone(),
        indices: a.indices.clone(),
        width: a.width,
    }
}
