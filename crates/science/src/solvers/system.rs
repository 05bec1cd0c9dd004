//! Solving `A x = b` by iteration. A method only improves `x`; the true residual decides when it
//! has converged, and it is started again from that if its own estimate had drifted.

use rushlight_ir::{DType, Result, ensure};
use rushlight_tensor::Tensor;

use super::adjoint::{self, Adjoint};
use super::gmres::Gmres;
use super::operator::Operator;
use super::progress::{End, Progress};
use super::task::{Link, Task};
use super::vectors::{able_to_hold, epsilon, magnitude, norm, vector, working_dtype};
use super::{biconjugate, cg, minres, stationary};

/// An iterative method.
#[derive(Clone)]
#[non_exhaustive]
pub enum Method {
    /// Conjugate gradients, for a Hermitian definite matrix.
    Cg,
    /// For a Hermitian matrix, from which `shift` times the identity is subtracted. With `check`,
    /// symmetry is tested first.
    Minres {
        shift: f64,
        check: bool,
    },
    Bicg,
    Bicgstab,
    Cgs,
    /// The usual preconditioner is its left one.
    Qmr {
        right: Option<Operator>,
    },
    Gmres {
        restart: usize,
    },
    /// GMRES that adds the last `kept` corrections to each cycle, or puts them `first`. It starts
    /// with the `given` ones.
    Lgmres {
        restart: usize,
        kept: usize,
        given: Vec<Tensor>,
        first: bool,
    },
    /// GMRES with ILU(0), whose level of fill is raised when a cycle does not halve the residual.
    AdaptiveGmres {
        restart: usize,
        max_level: usize,
    },
    Jacobi {
        weight: f64,
    },
    /// Successive over-relaxation.
    Sor {
        weight: f64,
    },
}

/// What a solve shows its caller on the way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Watch {
    #[default]
    Nothing,
    /// `x`, after each step; in GMRES, after each cycle.
    Solution,
    /// The relative residual, after each step.
    Residual,
    /// The same, and `maxiter` counts the steps of GMRES instead of its cycles.
    ResidualCountingSteps,
}

/// A solve stops when `|b - A x| <= max(rtol * |b|, atol)`.
#[derive(Clone)]
pub struct Options {
    pub x0: Option<Tensor>,
    pub rtol: f64,
    pub atol: f64,
    /// The most steps, or cycles of GMRES; by default ten for each unknown.
    pub maxiter: Option<usize>,
    /// Something like the inverse of the matrix.
    pub preconditioner: Option<Operator>,
    pub watch: Watch,
}

impl Default for Options {
    fn default() -> Self {
        let watch = Watch::Nothing;
        Self { x0: None, rtol: 1e-5, atol: 0.0, maxiter: None, preconditioner: None, watch }
    }
}

/// What a solve found.
#[non_exhaustive]
pub struct Solution {
    pub x: Tensor,
    /// 0 if it converged, negative at a breakdown, and otherwise positive.
    pub info: i64,
    /// `|b - A x|`, computed anew.
    pub residual_norm: f64,
    /// The method's own residual norms: before the first step, and after each.
    pub history: Vec<f64>,
    /// The last corrections of [`Method::Lgmres`].
    pub corrections: Vec<Tensor>,
    /// If the gradient needs the caller, `x` is outside the graph, and this is the way to it.
    pub adjoint: Option<Adjoint>,
    pub(super) b_norm: f64,
    /// Whether rounding kept the residual from falling any further.
    is_at_floor: bool,
}

impl Solution {
    /// Whether it is about as good as `rtol` asks, or as the precision allows.
    pub(super) fn is_usable(&self, rtol: f64) -> bool {
        let floor = if self.is_at_floor { 10.0 * epsilon(self.x.dtype()).sqrt() } else { 0.0 };
        self.residual_norm <= floor.max(10.0 * rtol) * self.b_norm
    }
}

/// Solves `a x = b`. The gradients of `b` and of a matrix's values come from the adjoint system.
pub fn solve(method: Method, a: Operator, b: &Tensor, options: Options) -> Result<Task<Solution>> {
    let b = vector("b", b, a.size()?)?;
    for m in method.right().into_iter().chain(&options.preconditioner) {
        ensure!(m.shape() == a.shape(), Value, "matrix and preconditioner have different shapes");
    }
    for (name, value) in [("rtol", options.rtol), ("atol", options.atol)] {
        ensure!(value >= 0.0, Value, "`{name}` must be a real, non-negative number, not {value}");
    }
    method.check(options.preconditioner.is_some())?;
    Ok(Task::new(|link| async move { adjoint::solve(&link, method, a, b, options).await }))
}

impl Method {
    pub(super) fn right(&self) -> Option<&Operator> {
        if let Self::Qmr { right } = self { right.as_ref() } else { None }
    }

    fn check(&self, is_preconditioned: bool) -> Result<()> {
        if let Self::Gmres { restart }
        | Self::Lgmres { restart, .. }
        | Self::AdaptiveGmres { restart, .. } = self
        {
            ensure!(*restart > 0, Value, "a cycle of GMRES needs at least one step");
        }
        if let Self::Jacobi { weight } | Self::Sor { weight } = self {
            let converges = *weight > 0.0 && *weight < 2.0;
            ensure!(converges, Value, "omega must be between 0 and 2, but is {weight}");
        }
        let has_own =
            matches!(self, Self::Jacobi { .. } | Self::Sor { .. } | Self::AdaptiveGmres { .. });
        ensure!(!(has_own && is_preconditioned), Value, "this method makes its own preconditioner");
        Ok(())
    }

    pub(super) fn default_maxiter(&self, size: usize) -> usize {
        match self {
            Self::Minres { .. } => 5 * size,
            Self::Lgmres { .. } => 1000,
            Self::Jacobi { .. } | Self::Sor { .. } => (10 * size).max(1000),
            _ => 10 * size,
        }
    }
}

/// The operator that a method solves with.
pub(super) fn shifted(method: &Method, a: &Operator) -> Operator {
    match *method {
        Method::Minres { shift, .. } if shift != 0.0 => a.plus((-shift).into(), None),
        _ => a.clone(),
    }
}

/// The solution, outside the graph.
pub(super) async fn iterate(
    link: &Link,
    method: &Method,
    a: &Operator,
    b: &Tensor,
    options: &Options,
) -> Result<Solution> {
    let (size, device) = (b.numel(), b.device());
    let mut dtype = working_dtype(&[a.dtype(), b.dtype()], device)?;
    for m in method.right().into_iter().chain(&options.preconditioner) {
        dtype = able_to_hold(dtype, m.dtype());
    }
    let b = b.detach().to_dtype(dtype)?;
    let scale = magnitude(link, &b).await?;
    let b = b.mul(scale.recip())?;
    let b_norm = norm(link, &b).await?;
    let x0 = options.x0.as_ref().map(|x0| vector("x0", &x0.detach(), size)).transpose()?;
    let x0 = x0.filter(|_| b_norm != 0.0);
    let target = (options.rtol * b_norm).max(options.atol / scale);
    // Far below this an estimate would vanish, and be divided by.
    let least_aim = epsilon(dtype).powi(2) * b_norm;
    let maxiter = options.maxiter.unwrap_or(method.default_maxiter(size));
    let mut run = Progress {
        link,
        a: shifted(method, &a.prepared(dtype)?),
        preconditioner: options.preconditioner.as_ref().map(|m| m.prepared(dtype)).transpose()?,
        x: x0
            .as_ref()
            .map_or_else(|| b.zeros_like(), |x| x.to(device, dtype)?.mul(scale.recip()))?,
        b,
        scale,
        b_norm,
        aim: target.max(least_aim),
        budget: maxiter,
        history: Vec::new(),
        watch: options.watch,
    };
    let mut r = if x0.is_some() { run.residual().await? } else { run.b.clone() };
    let mut r_norm = if x0.is_some() { norm(link, &r).await? } else { b_norm };
    run.history.push(r_norm * scale);

    let mut gmres = Gmres::of(method, &mut run).await?;
    match *method {
        Method::Minres { check: true, .. } => minres::check_symmetry(&run).await?,
        Method::Jacobi { .. } | Method::Sor { .. } => stationary::prepare(method, &mut run).await?,
        _ => {}
    }
    let failure = maxiter.clamp(1, i64::MAX as usize) as i64;
    let (mut last_claim, mut is_at_floor) = (f64::INFINITY, false);
    let info = loop {
        if r_norm <= target && r_norm.is_finite() {
            break 0;
        }
        if run.budget == 0 || !r_norm.is_finite() {
            break failure;
        }
        let end = match (method, &mut gmres) {
            (_, Some(gmres)) => gmres.cycle(&mut run, r, r_norm).await?,
            (Method::Cg, _) => cg::run(&mut run, r).await?,
            (Method::Minres { .. }, _) => minres::run(&mut run, r).await?,
            (Method::Bicg, _) => biconjugate::bicg(&mut run, r).await?,
            (Method::Bicgstab, _) => biconjugate::bicgstab(&mut run, r).await?,
            (Method::Cgs, _) => biconjugate::cgs(&mut run, r).await?,
            (Method::Qmr { right }, _) => biconjugate::qmr(&mut run, r, right.as_ref()).await?,
            _ => stationary::run(&mut run, r).await?,
        };
        r = run.residual().await?;
        let before = std::mem::replace(&mut r_norm, norm(link, &r).await?);
        if r_norm <= target {
            continue;
        }
        let can_adapt = match &mut gmres {
            Some(gmres) if end == End::Paused => gmres.adapt(&mut run, r_norm / before).await?,
            _ => false,
        };
        match end {
            End::Reached if r_norm > 0.9 * last_claim => {
                is_at_floor = true;
                // SciPy trusts the estimate of a short recurrence. Here only doubles do.
                let is_trusted =
                    dtype.real() == DType::F64 && gmres.is_none() && target >= least_aim;
                let steps = (maxiter - run.budget).max(1) as i64;
                break if is_trusted && r_norm <= 1e-6 * b_norm { 0 } else { steps };
            }
            End::Reached => (last_claim, run.aim) = (r_norm, (target / 4.0).max(least_aim)),
            End::Paused if r_norm >= before && !can_adapt => {
                is_at_floor = run.budget > 0;
                break failure;
            }
            End::Breakdown(code) if r_norm >= before => break code,
            End::LeastSquares => break 0,
            End::NotFinite => break failure,
            End::Paused | End::Breakdown(_) => {}
        }
    };
    Ok(Solution {
        x: run.x.mul(scale)?,
        info,
        residual_norm: r_norm * scale,
        history: run.history,
        corrections: gmres.map_or(Vec::new(), |gmres| gmres.corrections),
        adjoint: None,
        b_norm: b_norm * scale,
        is_at_floor,
    })
}
