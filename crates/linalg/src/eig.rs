//! The eigendecomposition of a general matrix: faer's, after balancing.

use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::{Conj, Mat, Par, c64};
use rushlight_ir::Result;

use crate::blocks::subtract_product;
use crate::number::{Double, Number, length, place_of_largest, unit_scale};
use crate::operands::Item;
use crate::spectral::{finish, normalize};
use crate::workspace::Workspace;
use crate::{probe, schur, triangular};

const MOST_BALANCING_SWEEPS: usize = 64;

/// The eigenvalues as a column, and the eigenvectors if they are wanted.
type Pairs = (Mat<c64>, Option<Mat<c64>>);

fn widened<T: Double>(a: &Mat<T>) -> Mat<c64> {
    Mat::from_fn(a.nrows(), a.ncols(), |i, j| a[(i, j)].widened())
}

pub fn eig<T: Double>(mut item: Item, workspace: &mut Workspace) -> Result<()> {
    let (mut a, wants_vectors) = (item.load::<T>(0), item.columns_of_output(2).is_some());
    let scale = normalize(&mut a);
    let pairs = match scale {
        Some(_) => by_faer(a.clone(), wants_vectors, workspace)?
            .filter(|pairs| is_sound(&widened(&a), pairs))
            .or_else(|| by_schur(a, wants_vectors)),
        None => None,
    };
    match pairs {
        Some((values, vectors)) => finish(item, scale, values, &[vectors]),
        None => item.fail(),
    }
    Ok(())
}

fn by_faer<T: Double>(
    mut a: Mat<T>,
    wants_vectors: bool,
    workspace: &mut Workspace,
) -> Result<Option<Pairs>> {
    let (weights, size) = (balance(&mut a), a.nrows());
    let wanted = if wants_vectors { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No };
    let stack = workspace.stack(|| {
        evd::evd_scratch::<T>(size, ComputeEigenvectors::No, wanted, Par::Seq, Default::default())
    })?;
    let (outcome, values, mut vectors) = if T::IS_REAL {
        let a = Mat::from_fn(size, size, |i, j| a[(i, j)].re());
        let mut parts = Mat::<f64>::zeros(size, 2);
        let mut packed = wants_vectors.then(|| Mat::<f64>::zeros(size, size));
        let (re, im) = parts.two_cols_mut(0, 1);
        let (re, im) = (re.as_diagonal_mut(), im.as_diagonal_mut());
        let right = packed.as_mut().map(Mat::as_mut);
        let outcome =
            evd::evd_real(a.as_ref(), re, im, None, right, Par::Seq, stack, Default::default());
        let values = Mat::from_fn(size, 1, |i, _| c64::new(parts[(i, 0)], parts[(i, 1)]));
        let vectors = packed.map(|packed| unpack_pairs(&packed, values.col_as_slice(0)));
        (outcome, values, vectors)
    } else {
        let (a, mut values) = (widened(&a), Mat::<c64>::zeros(size, 1));
        let mut vectors = wants_vectors.then(|| Mat::<c64>::zeros(size, size));
        let (s, right) = (values.col_mut(0).as_diagonal_mut(), vectors.as_mut().map(Mat::as_mut));
        let outcome =
            evd::evd_cplx(a.as_ref(), s, None, right, Par::Seq, stack, Default::default());
        (outcome, values, vectors)
    };
    if let Some(vectors) = &mut vectors {
        for k in 0..size {
            let vector = vectors.col_as_slice_mut(k);
            vector.iter_mut().zip(&weights).for_each(|(x, weight)| *x *= weight);
            standardize(vector);
        }
    }
    Ok(outcome.ok().map(|()| (values, vectors)))
}

/// Without vectors, only the trace can be checked.
fn is_sound(a: &Mat<c64>, (values, vectors): &Pairs) -> bool {
    let size = a.nrows();
    let norm = length(&Vec::from_iter((0..size).map(|k| length(a.col_as_slice(k)))));
    let excess: c64 = (0..size).map(|k| a[(k, k)] - values[(k, 0)]).sum();
    let holds = |vectors| probe::holds(a, [vectors, vectors], values, norm);
    excess.size() <= 16.0 * f64::EPSILON * size as f64 * norm && vectors.as_ref().is_none_or(holds)
}

/// The slow way: no balancing, and a substitution that guards against overflow.
fn by_schur<T: Double>(a: Mat<T>, wants_vectors: bool) -> Option<Pairs> {
    let (blocks, q) = schur::of_matrix(a)?;
    let (triangle, turn) = schur::of_matrix(widened(&blocks))?;
    let size = q.nrows();
    let mut values = Mat::from_fn(size, 1, |k, _| triangle[(k, k)]);
    let mut vectors = wants_vectors.then(|| {
        let times = |left: &Mat<c64>, right: &Mat<c64>| {
            let mut negated = Mat::zeros(size, size);
            subtract_product(
                negated.as_mut(),
                (left.as_ref(), Conj::No),
                (right.as_ref(), Conj::No),
            );
            negated
        };
        let own = triangular::null_vectors(&triangle, &Mat::identity(size, size));
        times(&widened(&q), &times(&turn, &own))
    });
    for k in 0..size {
        // Of a real matrix, the pairs are made exactly conjugate and the rest exactly real.
        let is_second = k > 0 && !blocks[(k, k - 1)].vanishes();
        if is_second {
            values[(k, 0)] = values[(k - 1, 0)].conj();
        }
        let Some(vectors) = &mut vectors else { continue };
        if is_second {
            (0..size).for_each(|row| vectors[(row, k)] = vectors[(row, k - 1)].conj());
        }
        let vector = vectors.col_as_slice_mut(k);
        standardize(vector);
        if T::IS_REAL && values[(k, 0)].im == 0.0 {
            vector.iter_mut().for_each(|x| x.im = 0.0);
            standardize(vector);
        }
    }
    Some((values, vectors))
}

/// Evens out the lengths of each row and its column by a similarity with powers of two, which it
/// returns. Rounding errors go with the norm, and this makes the norm small.
fn balance<T: Double>(a: &mut Mat<T>) -> Vec<f64> {
    let size = a.nrows();
    let mut weights = vec![1.0; size];
    for _ in 0..MOST_BALANCING_SWEEPS {
        let mut is_balanced = true;
        for k in 0..size {
            let row: Vec<T> = (0..size).map(|j| a[(k, j)]).collect();
            let (down, across) = (length(a.col_as_slice(k)), length(&row));
            let factor = unit_scale((2.0 * down / across).sqrt());
            let helps = down * factor + across / factor < 0.95 * (down + across);
            if down > 0.0
                && across > 0.0
                && helps
                && (1e-140..1e140).contains(&(weights[k] * factor))
            {
                (weights[k], is_balanced) = (weights[k] * factor, false);
                for other in 0..size {
                    a[(other, k)] = a[(other, k)].scaled(factor);
                    a[(k, other)] = a[(k, other)].scaled(1.0 / factor);
                }
            }
        }
        if is_balanced {
            break;
        }
    }
    weights
}

/// A real matrix's complex eigenvalues come in pairs, whose two columns hold a vector's two parts.
fn unpack_pairs(packed: &Mat<f64>, values: &[c64]) -> Mat<c64> {
    Mat::from_fn(packed.nrows(), packed.ncols(), |i, k| match values[k].im {
        0.0 => c64::new(packed[(i, k)], 0.0),
        im if im > 0.0 => c64::new(packed[(i, k)], packed[(i, k + 1)]),
        _ => c64::new(packed[(i, k - 1)], -packed[(i, k)]),
    })
}

/// Makes the length 1 and the largest element real.
fn standardize(vector: &mut [c64]) {
    let place = place_of_largest(vector.iter().map(|x| x.modulus()));
    let largest = vector[place];
    let phase = if largest.im == 0.0 { c64::of(1.0) } else { largest / largest.modulus() };
    let divisor = phase * length(vector);
    vector.iter_mut().for_each(|x| *x = x.over(divisor));
    vector[place].im = 0.0;
}
