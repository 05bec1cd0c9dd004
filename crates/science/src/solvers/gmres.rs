//! Restarted GMRES and its two variants. The preconditioner acts from the right, so the estimate is
//! of the true residual; and its results are kept, so it may differ from step to step.

use num_complex::Complex64;
use rushlight_ir::{ErrorKind, Result, ensure};
use rushlight_tensor::Tensor;

use super::Ordering;
use super::basis::{Basis, Split};
use super::factors::{Dropping, Factors};
use super::progress::{End, Progress};
use super::stationary::entries;
use super::system::{Method, Watch};
use super::vectors::{epsilon, norm, plus, scalar, upload, vector};

/// A cycle that leaves more than this share of the residual has stalled.
const STALLED: f64 = 0.5;

#[derive(Default)]
pub struct Gmres {
    restart: usize,
    kept: usize,
    corrections_first: bool,
    pub corrections: Vec<Tensor>,
    /// The levels of fill that are yet to be tried.
    levels: std::ops::Range<usize>,
}

/// The least-squares problem of a cycle, kept triangular by rotations.
struct Triangle {
    columns: Vec<Vec<Complex64>>,
    /// Each has the rows `[conj(a), b]` and `[-b, a]`.
    rotations: Vec<(Complex64, f64)>,
    right_side: Vec<Complex64>,
    remainder: Complex64,
}

impl Triangle {
    /// Adds a column of the Hessenberg matrix, unless it depends on the others.
    fn add(&mut self, mut column: Vec<Complex64>, below: f64, eps: f64) -> bool {
        for (row, &(a, b)) in self.rotations.iter().enumerate() {
            let (top, bottom) = (column[row], column[row + 1]);
            (column[row], column[row + 1]) = (a.conj() * top + b * bottom, a * bottom - b * top);
        }
        let last = self.columns.len();
        let pivot = column[last].norm().hypot(below);
        if pivot <= eps * column.iter().map(|x| x.norm()).fold(0.0, f64::max) {
            return false;
        }
        let (a, b) = (column[last] / pivot, below / pivot);
        column[last] = pivot.into();
        self.right_side.push(a.conj() * self.remainder);
        self.remainder *= -b;
        self.rotations.push((a, b));
        self.columns.push(column);
        true
    }

    fn solve(self) -> Vec<Complex64> {
        let mut y = self.right_side;
        for (at, column) in self.columns.iter().enumerate().rev() {
            let known = y[at] / column[at].re;
            y[at] = known;
            y[..at].iter_mut().zip(column).for_each(|(rest, entry)| *rest -= known * entry);
        }
        y
    }
}

impl Gmres {
    /// `None` for the other methods.
    pub async fn of(method: &Method, run: &mut Progress<'_>) -> Result<Option<Self>> {
        Ok(Some(match *method {
            Method::Gmres { restart } => Self { restart, ..Self::default() },
            Method::Lgmres { restart, kept, ref given, first } => {
                ensure!(run.b_norm.is_finite(), Value, "RHS must contain only finite numbers");
                let like_b = |x: &Tensor| {
                    vector("outer_v", &x.detach(), run.b.numel())?.to(run.b.device(), run.b.dtype())
                };
                let corrections = given.iter().map(like_b).collect::<Result<_>>()?;
                run.show_solution().await?;
                Self { restart, kept, corrections_first: first, corrections, levels: 0..0 }
            }
            Method::AdaptiveGmres { restart, max_level } => {
                let mut gmres =
                    Self { restart, levels: 0..max_level.saturating_add(1), ..Self::default() };
                gmres.adapt(run, 1.0).await?;
                gmres
            }
            _ => return Ok(None),
        }))
    }

    /// Takes a stronger preconditioner if a cycle that `left` this share of the residual stalled.
    pub async fn adapt(&mut self, run: &mut Progress<'_>, left: f64) -> Result<bool> {
        if left <= STALLED {
            return Ok(false);
        }
        for level in self.levels.by_ref() {
            let factor = || {
                let a = entries("adaptive_gmres", run)?;
                Factors::incomplete_lu(&a, Dropping::Level(level), Ordering::Natural, 0.0)
            };
            match run.link.wait(factor).await {
                // More fill may mend a zero pivot. If none does, GMRES goes on as it was.
                Err(error) if error.kind() == ErrorKind::LinAlg => {}
                factors => {
                    run.preconditioner = Some(factors?.into());
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    pub async fn cycle(&mut self, run: &mut Progress<'_>, r: Tensor, r_norm: f64) -> Result<End> {
        let (size, dtype, device) = (r.numel(), r.dtype(), r.device());
        let (restart, extra) = (self.restart.min(size), self.corrections.len());
        let (steps, counts_steps) = (restart + extra, run.watch == Watch::ResidualCountingSteps);
        let first_extra = if self.corrections_first { 0 } else { restart };
        let basis = Basis::new([steps + 1, size], dtype, device, None)?;
        basis.put(0, &r, r_norm)?;
        let mut triangle = Triangle {
            columns: Vec::new(),
            rotations: Vec::new(),
            right_side: Vec::new(),
            remainder: r_norm.into(),
        };
        let (mut directions, mut end) = (Vec::new(), End::Paused);
        for step in 0..steps {
            let count = directions.len() + 1;
            let correction = self.corrections.get(step.wrapping_sub(first_extra));
            let direction = match correction {
                Some(correction) => correction.clone(),
                // After corrections, the Krylov space still begins with the residual.
                None if self.corrections_first && step == extra => {
                    run.precondition(&basis.row(0)?).await?
                }
                None => run.precondition(&basis.row(count - 1)?).await?,
            };
            let product = run.times(&direction).await?;
            let Split { along, rest, length } = basis.split(run.link, count, product, None).await?;
            if !triangle.add(along, length, epsilon(dtype)) {
                if correction.is_some() {
                    continue;
                }
                break;
            }
            directions.push(direction);
            run.budget -= usize::from(counts_steps);
            if let Some(reason) = run.note(triangle.remainder.norm()).await {
                end = reason;
                break;
            }
            basis.put(count, &rest, length)?;
        }
        run.budget = run.budget.saturating_sub(usize::from(!counts_steps));
        let y = triangle.solve();
        let change = if run.preconditioner.is_none() && extra == 0 {
            upload(&y, &[y.len()], dtype, device)?.matmul(&basis.rows(0, y.len())?)?
        } else {
            let mut terms = y.iter().zip(&directions);
            terms.try_fold(r.zeros_like()?, |sum, (&y, direction)| {
                plus(&sum, scalar(y), direction)
            })?
        };
        run.x = run.x.add(&change)?;
        if self.kept > 0 {
            let length = norm(run.link, &change).await?;
            if length > 0.0 {
                self.corrections.push(change.mul(length.recip())?);
            }
        }
        self.corrections.drain(..self.corrections.len().saturating_sub(self.kept));
        run.show_solution().await?;
        Ok(end)
    }
}
