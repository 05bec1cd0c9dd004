//! The Cholesky factorisation, by recursion on halves.

use faer::prelude::{Reborrow, ReborrowMut};
use faer::{Conj, MatMut, MatRef};

use crate::blocks::{column_mut, solve_lower, subtract_multiple, subtract_product, two_columns};
use crate::number::Number;

/// The largest matrix that is factored column by column.
const PANEL: usize = 24;
/// The largest diagonal block whose upper triangle is updated too, to spare cutting it.
const WHOLE_BLOCK: usize = 96;

/// Factors `a` in place. Returns the size of the first minor that is not positive, or 0.
pub fn factor<T: Number>(mut a: MatMut<'_, T>) -> usize {
    let outcome = recurse(a.rb_mut());
    (1..a.ncols()).for_each(|column| column_mut(a.rb_mut(), column)[..column].fill(T::of(0.0)));
    outcome.err().unwrap_or(0)
}

fn recurse<T: Number>(a: MatMut<'_, T>) -> Result<(), usize> {
    if a.ncols() <= PANEL {
        return by_columns(a);
    }
    let half = (a.ncols() / 2).next_multiple_of(8);
    let (mut head, _, mut below, mut rest) = a.split_at_mut(half, half);
    recurse(head.rb_mut())?;
    solve_lower(head.rb(), Conj::Yes, below.rb_mut().transpose_mut(), false);
    subtract_square(rest.rb_mut(), below.rb());
    recurse(rest).map_err(|minor| minor + half)
}

/// `target -= factor factorᴴ`, in the lower triangle at least.
fn subtract_square<T: Number>(target: MatMut<'_, T>, factor: MatRef<'_, T>) {
    if target.ncols() <= WHOLE_BLOCK {
        return subtract_product(target, (factor, Conj::No), (factor.transpose(), Conj::Yes));
    }
    let half = (target.ncols() / 2).next_multiple_of(8);
    let (head, _, below, rest) = target.split_at_mut(half, half);
    let (top, bottom) = factor.split_at_row(half);
    subtract_square(head, top);
    subtract_product(below, (bottom, Conj::No), (top.transpose(), Conj::Yes));
    subtract_square(rest, bottom);
}

fn by_columns<T: Number>(mut a: MatMut<'_, T>) -> Result<(), usize> {
    for k in 0..a.ncols() {
        for earlier in 0..k {
            let (source, target) = two_columns(a.rb_mut(), earlier, k);
            subtract_multiple(&mut target[k..], &source[k..], source[k].conjugate());
        }
        let column = &mut column_mut(a.rb_mut(), k)[k..];
        let square = column[0].re();
        if square.is_nan() || square <= 0.0 {
            return Err(k + 1);
        }
        let root = T::of(square.sqrt());
        column[0] = root;
        column[1..].iter_mut().for_each(|x| *x = x.over(root));
    }
    Ok(())
}
