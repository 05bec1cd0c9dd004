//! A few eigenpairs by Stewart's Krylov-Schur method: for a Hermitian operator, Lanczos with thick
//! restarts.
//!
//! One Krylov space holds only one vector of a repeated eigenvalue. So converged vectors are locked,
//! and a new round starts from a random vector, until a round shows that nothing better is left.
//! At the ends of a Hermitian spectrum, plain Lanczos shows that for much less: see [`Exclusion`].

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use num_complex::Complex64;
use rushlight_ir::{DType, Device, Result, bail, ensure};
use rushlight_tensor::{Generator, Tensor};

use super::basis::{Basis, Split};
use super::exclusion::Exclusion;
use super::operator::Operator;
use super::ritz::{Ritz, Subspace};
use super::task::Link;
use super::vectors::{
    able_to_hold, double, epsilon, magnitude, minus, read, real_dot, scalar, upload, vector,
};

/// A round that finds nothing ends when its best vector has at most this much of any better one.
/// The better ones grow faster, so to be missed, one must start this much smaller than the rest.
const MOST_HIDDEN: f64 = 1e-3;

/// The eigenvalues that are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Which {
    LargestMagnitude,
    SmallestMagnitude,
    LargestReal,
    SmallestReal,
    /// For a real matrix, by the size of the imaginary part.
    LargestImaginary,
    SmallestImaginary,
    /// Half from each end of the real line, and an odd one from the upper.
    BothEnds,
}

/// What to look for, and how hard.
#[derive(Clone)]
pub struct Search {
    pub count: usize,
    pub which: Which,
    /// The size of the Krylov basis.
    pub ncv: Option<usize>,
    /// The residual, relative to the eigenvalue. 0 asks for all of the precision.
    pub tol: f64,
    /// The most restarts; by default ten for each row.
    pub maxiter: Option<usize>,
    pub start: Option<Tensor>,
    /// Of the random vectors. By default it differs from call to call, but not from run to run.
    pub seed: Option<u64>,
}

impl Search {
    /// `count` eigenvalues, to all of the precision.
    pub fn new(count: usize, which: Which) -> Self {
        Self { count, which, ncv: None, tol: 0.0, maxiter: None, start: None, seed: None }
    }

    pub(super) fn check(&self, size: usize) -> Result<()> {
        let Self { count, tol, .. } = *self;
        ensure!(count > 0, Value, "k must be greater than 0.");
        ensure!(count <= size, Value, "k={count} must not exceed the size of the matrix, {size}");
        ensure!(
            self.ncv.is_none_or(|ncv| ncv > count),
            Value,
            "ncv must be k<ncv<=n, but k={count}"
        );
        ensure!(self.maxiter != Some(0), Value, "maxiter must be positive, maxiter=0");
        ensure!(tol >= 0.0, Value, "`tol` must be a non-negative number, not {tol}");
        self.start.iter().try_for_each(|start| vector("v0", start, size).map(drop))
    }
}

/// An operator, and what is known of it.
pub struct Spectrum {
    pub operator: Operator,
    pub dtype: DType,
    pub is_hermitian: bool,
    /// The inner product in which it is Hermitian.
    pub metric: Option<Operator>,
    /// Whether it inverts a shifted matrix, so that its largest eigenvalues can dwarf the others.
    pub is_inverted: bool,
}

/// The converged pairs, best first.
pub struct Found {
    pub values: Vec<Complex64>,
    /// Columns.
    pub vectors: Tensor,
    pub is_complete: bool,
}

/// `operator @ basis[..m]ᵀ = basis[..=m]ᵀ @ projected`, where the first rows of `basis` are locked.
struct Krylov<'a> {
    link: &'a Link,
    spectrum: &'a Spectrum,
    search: &'a Search,
    generator: Generator,
    /// A power of two by which products are multiplied, to keep their squares in range.
    gain: f64,
    basis: Basis,
    /// Column by column; what is missing from one is zero.
    projected: Vec<Vec<Complex64>>,
    locked: Vec<Complex64>,
    /// The largest eigenvalue that has been seen.
    reach: f64,
    /// The products so far.
    steps: usize,
}

/// How the Ritz values of a cycle rank among the locked ones.
struct Verdict {
    /// Those that belong among the results.
    wanted: Vec<usize>,
    /// All of them, best first.
    ranked: Vec<usize>,
    /// Whether the best of the others is surely not wanted.
    is_settled: bool,
}

pub async fn find(link: &Link, spectrum: &Spectrum, search: &Search) -> Result<Found> {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    let ([size, _], device) = (spectrum.operator.shape(), spectrum.operator.device());
    let mut krylov = Krylov {
        link,
        spectrum,
        search,
        generator: Generator::new(search.seed.unwrap_or_else(|| !CALLS.fetch_add(1, Relaxed))),
        gain: 1.0,
        basis: Basis::new([0, size], spectrum.dtype, device, spectrum.metric.clone())?,
        projected: Vec::new(),
        locked: Vec::new(),
        reach: 0.0,
        steps: 0,
    };
    if spectrum.dtype.real() != DType::F64 {
        let usual = magnitude(link, &krylov.times(&krylov.random()?).await?).await?;
        krylov.gain = if (1e-6..1e6).contains(&usual) { 1.0 } else { usual.recip() };
    }
    let mut start = search
        .start
        .as_ref()
        .map(|x| x.detach().reshape([size])?.to(device, spectrum.dtype))
        .transpose()?;
    // One eigenvalue from a random start has no copy to miss.
    let needs_second_look = search.count > 1 || start.is_some();
    loop {
        // A random start reaches each distinct eigenvalue, unless larger ones have dwarfed it.
        let sees_all = start.is_none() && (!spectrum.is_inverted || krylov.locked.is_empty());
        match krylov.round(start.take()).await? {
            Round::Locked if krylov.locked.len() < search.count => {}
            Round::Locked if needs_second_look && !krylov.is_complete(sees_all).await? => {}
            end => return krylov.results(end != Round::OutOfRestarts).await,
        }
    }
}

#[derive(PartialEq)]
enum Round {
    Locked,
    NothingLeft,
    OutOfRestarts,
}

impl Krylov<'_> {
    fn size(&self) -> usize {
        self.spectrum.operator.shape()[0]
    }

    fn device(&self) -> Device {
        self.spectrum.operator.device()
    }

    fn entry(&self, row: usize, column: usize) -> Complex64 {
        self.projected[column].get(row).copied().unwrap_or_default()
    }

    fn block(&self, range: std::ops::Range<usize>) -> Vec<Complex64> {
        range
            .clone()
            .flat_map(|row| range.clone().map(move |column| self.entry(row, column)))
            .collect()
    }

    async fn times(&self, x: &Tensor) -> Result<Tensor> {
        let product = self.spectrum.operator.apply(self.link, x).await?;
        if self.gain == 1.0 { Ok(product) } else { product.mul(self.gain) }
    }

    fn random(&self) -> Result<Tensor> {
        let x = Tensor::empty([self.size()], self.spectrum.dtype.real(), self.device())?;
        x.normal_(0.0, 1.0, Some(&self.generator))?;
        x.to_dtype(self.spectrum.dtype)
    }

    /// Puts a new direction at `row`: the given one, or a random one.
    async fn begin(&self, row: usize, mut given: Option<Tensor>) -> Result<()> {
        if let Some(x) = &mut given {
            *x = x.mul(magnitude(self.link, x).await?.recip())?;
        }
        for _ in 0..4 {
            let x = given.take().map_or_else(|| self.random(), Ok)?;
            let Split { rest, length, .. } = self.basis.split(self.link, row, x, None).await?;
            if length > 0.0 {
                return self.basis.put(row, &rest, length);
            }
        }
        bail!(Value, "could not build a basis: M must be positive definite, or of a rank above ncv")
    }

    /// Extends the relation to `end` columns.
    async fn extend(&mut self, end: usize) -> Result<()> {
        let first = self.projected.len();
        self.steps += end - first;
        for column in first..end {
            let v = self.basis.row(column)?;
            let (mut w, mut removed) = (self.times(&v).await?, None);
            let previous = (self.spectrum.is_hermitian && column > first)
                .then(|| self.entry(column, column - 1));
            // Lanczos knows the two large parts, so one pass of Gram-Schmidt does for the rest.
            if let Some(beta) = previous {
                w = minus(&w, scalar(beta), &self.basis.row(column - 1)?)?;
                let alpha = real_dot(&v, &self.basis.weighted(self.link, &w).await?)?;
                (w, removed) = (minus(&w, &alpha, &v)?, Some(alpha));
            }
            let Split { mut along, rest, length } =
                self.basis.split(self.link, column + 1, w, removed).await?;
            ensure!(length.is_finite(), Value, "the matrix or operator gave infs or NaNs");
            let length = if column + 1 == self.size() { 0.0 } else { length };
            along.push(length.into());
            self.projected.push(along);
            if length > 0.0 {
                self.basis.put(column + 1, &rest, length)?;
            } else if column + 1 < self.size() {
                self.begin(column + 1, None).await?;
            }
        }
        Ok(())
    }

    /// Greater is better.
    fn score(&self, which: Which, value: Complex64) -> f64 {
        let imaginary = if self.spectrum.dtype.is_complex() { value.im } else { value.im.abs() };
        match which {
            Which::LargestMagnitude => value.norm(),
            Which::SmallestMagnitude => -value.norm(),
            Which::LargestReal | Which::BothEnds => value.re,
            Which::SmallestReal => -value.re,
            Which::LargestImaginary => imaginary,
            Which::SmallestImaginary => -imaginary,
        }
    }

    /// The parts of the spectrum, each with how many values it should give.
    fn ends(&self) -> Vec<(Which, usize)> {
        let Search { count, which, .. } = *self.search;
        match which {
            Which::BothEnds if count > 1 => {
                vec![(which, count.div_ceil(2)), (Which::SmallestReal, count / 2)]
            }
            _ => vec![(which, count)],
        }
    }

    /// The places of `values`, best first; the first `favoured` win what is nearly a tie.
    fn ranking(&self, which: Which, values: &[Complex64], favoured: usize) -> Vec<usize> {
        let bonus =
            |at: usize| if at < favoured { 10.0 * self.allowed_residual(values[at]) } else { 0.0 };
        let key = |&at: &usize| {
            (self.score(which, values[at]) + bonus(at), values[at].norm(), values[at].im)
        };
        let mut order = Vec::from_iter(0..values.len());
        order.sort_by(|a, b| {
            let (a, b) = (key(a), key(b));
            b.0.total_cmp(&a.0).then(b.1.total_cmp(&a.1)).then(b.2.total_cmp(&a.2))
        });
        order
    }

    fn allowed_residual(&self, value: Complex64) -> f64 {
        (self.search.tol * value.norm()).max(epsilon(self.spectrum.dtype) * self.reach)
    }

    /// The best of `values` from all ends.
    fn best(&self, values: &[Complex64], favoured: usize) -> Vec<usize> {
        let mut best = Vec::new();
        for (which, count) in self.ends() {
            let mut ranked = self.ranking(which, values, favoured);
            ranked.retain(|at| !best.contains(at));
            best.extend(ranked.into_iter().take(count));
        }
        best
    }

    fn judge(&self, values: &[Complex64], residuals: &[f64]) -> Verdict {
        let (all, locked) = ([&self.locked, values].concat(), self.locked.len());
        let best = self.best(&all, locked);
        let wanted = Vec::from_iter(best.iter().filter_map(|at| at.checked_sub(locked)));
        let (mut places, mut is_settled) = (vec![usize::MAX; values.len()], true);
        for (which, count) in self.ends() {
            let order = self.ranking(which, values, 0);
            order.iter().enumerate().for_each(|(place, &at)| places[at] = places[at].min(place));
            let (top, last) =
                (order[0], self.ranking(which, &all, locked)[count.min(all.len()) - 1]);
            let gap = self.score(which, all[last]) - self.score(which, values[top]);
            is_settled &=
                residuals[top] <= self.allowed_residual(values[top]).max(MOST_HIDDEN * gap);
        }
        let mut ranked = Vec::from_iter(0..values.len());
        ranked.sort_by_key(|at| (!wanted.contains(at), places[*at]));
        Verdict { wanted, ranked, is_settled }
    }

    /// The bounds beyond which an eigenvalue would change the results, if those are at the ends of
    /// a real spectrum. When `only_copies` of locked values can be missing, the bounds are looser.
    fn exclusions(&self, only_copies: bool) -> Option<Vec<Exclusion>> {
        let mut exclusions = Vec::new();
        for (which, count) in self.ends() {
            let sides: &[f64] = match which {
                _ if !self.spectrum.is_hermitian => return None,
                Which::LargestMagnitude => &[1.0, -1.0],
                Which::LargestReal | Which::BothEnds => &[1.0],
                Which::SmallestReal => &[-1.0],
                _ => return None,
            };
            let ranked = self.ranking(which, &self.locked, 0);
            let last = self.locked[ranked[count - 1]];
            let tie = self.score(which, last) + 10.0 * self.allowed_residual(last);
            let mut scores = ranked.iter().rev().map(|&at| self.score(which, self.locked[at]));
            let bound = match scores.find(|&score| score > tie) {
                _ if !only_copies => tie,
                Some(better) => tie.midpoint(better),
                None => continue,
            };
            let each = |&side: &f64| Exclusion::new(side * bound, side, self.size());
            exclusions.extend(sides.iter().map(each));
        }
        Some(exclusions)
    }

    /// Whether plain Lanczos shows that nothing better is left, in no more steps than were spent.
    async fn is_complete(&self, only_copies: bool) -> Result<bool> {
        let (link, locked) = (self.link, self.locked.len());
        let Some(mut exclusions) = self.exclusions(only_copies) else { return Ok(false) };
        let Split { mut rest, mut length, .. } =
            self.basis.split(link, locked, self.random()?, None).await?;
        let mut previous = None;
        for _ in 0..self.steps {
            if exclusions.iter().all(Exclusion::is_proven) || length == 0.0 {
                break;
            }
            let v = rest.mul(length.recip())?;
            let mut w = self.times(&v).await?;
            if let Some(previous) = previous.replace(v.clone()) {
                w = minus(&w, length, &previous)?;
            }
            let alpha = real_dot(&v, &self.basis.weighted(link, &w).await?)?;
            Split { rest, length, .. } =
                self.basis.split(link, locked, minus(&w, &alpha, &v)?, None).await?;
            let [alpha] = read(link, [&alpha]).await?;
            if !exclusions.iter_mut().all(|exclusion| exclusion.survives(alpha.re, length)) {
                return Ok(false);
            }
        }
        Ok(exclusions.iter().all(Exclusion::is_proven))
    }

    /// Searches the space that is not locked, from a new start.
    async fn round(&mut self, start: Option<Tensor>) -> Result<Round> {
        let (Search { count, ncv, maxiter, .. }, size, locked) =
            (self.search, self.size(), self.locked.len());
        if locked == size {
            return Ok(Round::NothingLeft);
        }
        let width = ncv.unwrap_or((2 * count + 1).max(20)).max(count + 4).min(size - locked);
        let (end, usual) = (locked + width, 10 * size);
        let restarts =
            maxiter.map_or(usual, |most| if locked < *count { most } else { most.max(usual) });
        self.basis.resize(end + 1, locked)?;
        self.begin(locked, start).await?;
        if self.spectrum.is_inverted {
            self.reach = 0.0;
        }
        for restart in 1.. {
            self.extend(end).await?;
            let (entries, Spectrum { dtype, is_hermitian, .. }) =
                (self.block(locked..end), self.spectrum);
            let ritz = self
                .link
                .wait(|| Ritz::new(&entries, width, double(*dtype), *is_hermitian))
                .await?;
            self.reach =
                ritz.values.iter().fold(self.reach, |reach, value| reach.max(value.norm()));
            let coupling = self.entry(end, end - 1).re;
            let residuals = Vec::from_iter(ritz.tails.iter().map(|tail| tail * coupling));
            let Verdict { wanted, ranked, is_settled } = self.judge(&ritz.values, &residuals);
            if wanted.is_empty() && is_settled {
                return Ok(Round::NothingLeft);
            }

            // Rounding hides the values that the largest dwarf, until those are locked.
            let least = epsilon(*dtype).cbrt() * self.reach;
            let is_clear =
                |&at: &usize| !self.spectrum.is_inverted || ritz.values[at].norm() >= least;
            let clear = Vec::from_iter(wanted.iter().copied().filter(is_clear));
            let is_partial = clear.len() < wanted.len() && !clear.is_empty();
            let due = if is_partial { clear } else { wanted };
            let has_converged =
                |&at: &usize| residuals[at] <= self.allowed_residual(ritz.values[at]);
            let converged = Vec::from_iter(due.iter().copied().filter(has_converged));
            let is_done = !due.is_empty() && converged.len() == due.len();
            if is_done || restart >= restarts {
                let subspace = self.link.wait(|| ritz.subspace(&converged)).await?;
                self.contract(&subspace, 0.0)?;
                self.locked.extend(subspace.values);
                return Ok(match is_done {
                    true if end == size && !is_partial => Round::NothingLeft,
                    true => Round::Locked,
                    false => Round::OutOfRestarts,
                });
            }
            // Keeping the same number each time would apply nearly the same filter again and again.
            let share = 0.1 + 0.5 * (restart as f64 * 0.618).fract();
            let spare = (share * (width - due.len()) as f64) as usize;
            let kept = (due.len() + spare).max(1).min(width.saturating_sub(2));
            let mut subspace = self.link.wait(|| ritz.subspace(&ranked[..kept])).await?;
            if subspace.values.len() >= width {
                subspace = self.link.wait(|| ritz.subspace(&ranked[..kept / 2])).await?;
            }
            self.contract(&subspace, coupling)?;
            self.basis.row(self.projected.len())?.copy_(&self.basis.row(end)?)?;
        }
        Ok(Round::OutOfRestarts)
    }

    /// Replaces the vectors that are not locked by their combinations in `subspace`.
    fn contract(&mut self, subspace: &Subspace, coupling: f64) -> Result<()> {
        let (locked, count) = (self.locked.len(), subspace.values.len());
        let old = self.projected.split_off(locked);
        for column in 0..count {
            let weights = Vec::from_iter(subspace.columns.iter().skip(column).step_by(count));
            let mixed =
                |row: usize| old.iter().zip(&weights).map(|(old, &weight)| old[row] * weight).sum();
            let mut entries = Vec::from_iter((0..locked).map(mixed));
            entries.extend(subspace.form.iter().skip(column).step_by(count));
            entries.push(weights[old.len() - 1] * coupling);
            self.projected.push(entries);
        }
        let mixing =
            upload(&subspace.columns, &[old.len(), count], self.spectrum.dtype, self.device())?;
        self.basis
            .rows(locked, count)?
            .copy_(&mixing.t()?.matmul(&self.basis.rows(locked, old.len())?)?)
    }

    async fn results(&self, is_complete: bool) -> Result<Found> {
        let (count, dtype) = (self.locked.len(), self.spectrum.dtype);
        let (mut values, mut rows) = (self.locked.clone(), self.basis.rows(0, count)?);
        if !self.spectrum.is_hermitian {
            rows = rows.to_dtype(able_to_hold(dtype, DType::C64))?;
            if count > 0 {
                let entries = self.block(0..count);
                let ritz =
                    self.link.wait(|| Ritz::new(&entries, count, double(dtype), false)).await?;
                rows = ritz
                    .vectors
                    .t()?
                    .to_dtype(rows.dtype())?
                    .to_device(self.device())?
                    .matmul(&rows)?;
                values = ritz.values;
            }
        }
        let best = self.best(&values, 0);
        let values = best.iter().map(|&at| values[at] / self.gain).collect();
        Ok(Found { values, vectors: columns_at(&rows.t()?, &best)?, is_complete })
    }
}

pub fn columns_at(matrix: &Tensor, places: &[usize]) -> Result<Tensor> {
    let places = Vec::from_iter(places.iter().map(|&place| place as i64));
    matrix.index_select(1, &Tensor::from_slice(&places, [places.len()], matrix.device())?)
}
