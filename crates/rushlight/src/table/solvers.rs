//! Sparse solvers, for the functions that each host language puts around them.
//!
//! An operator, a method and a search each cross as a handle. So does a task, which the host drives
//! with `solver_advance`.

use std::sync::Mutex;

use rushlight_science::solvers::{
    self, Adjoint, Call, Dropping, Eigenproblem, Factors, Method, Multigrid, MultigridOptions,
    Operator, Options, Ordering, Search, Shift, ShiftMode, Solution, Step, Task, Transposition,
    Watch, Which,
};

use super::prelude::*;
use super::runtime::{held, hold};
use super::sparse::csr;

ops! {
    /// A sparse matrix as an operator. Factors and multigrid cycles are operators as they are.
    solver_sparse(pattern: &Opaque, values: &Tensor) -> any [private] => attempt!(hold(Operator::from(csr(pattern, values)?)));
    /// A dense matrix as an operator.
    solver_dense(matrix: &Tensor) -> any [private] => Operator::dense(matrix.clone()).map(hold);
    /// An operator whose products the host computes.
    solver_callback(number: i64, rows: i64, columns: i64, dtype: DType, device: Device) -> any [private]
        => attempt!(hold(Operator::callback(count("number", number)?, [count("shape", rows)?, count("shape", columns)?], dtype, device)));
    /// An iterative method. Each reads the settings that it has.
    solver_method(name: &str, weight: f64, restart: i64, extra: i64, flag: bool, right: Option<&Opaque>, vectors: &[Tensor]) -> any [private]
        => attempt!(hold(method(name, weight, [count("restart", restart)?, count("a count", extra)?], flag, optional(right)?, vectors)?));
    /// A task that gives `x`, `info`, the residual norm, its history, the corrections, and what the gradient needs.
    solver_solve(how: &Opaque, a: &Opaque, b: &Tensor, x0: Option<&Tensor>, rtol: f64, atol: f64, maxiter: Option<i64>, m: Option<&Opaque>, watch: &str) -> any [private] => attempt!({
        let (maxiter, preconditioner) = (limit("maxiter", maxiter)?, optional(m)?);
        let options = Options { x0: x0.cloned(), rtol, atol, maxiter, preconditioner, watch: watch_named(watch)? };
        task(solvers::solve(held::<Method>(how)?.clone(), operator(a)?, b, options)?, solution)
    });
    /// A task that gives the gradient of a solve's residual.
    solver_adjoint(adjoint: &Opaque, grad: &Tensor) -> any [private] => attempt!(task(held::<Adjoint>(adjoint)?.solve(grad)?, Output::from));
    /// Runs a task until it needs the host. Gives the name of what it needs, then the particulars.
    solver_advance(running: &Opaque, reply: Option<&Tensor>) -> any [private reads] => advance(running, reply);

    /// What an eigensolver looks for.
    solver_search(k: i64, which: &str, ncv: Option<i64>, tol: f64, maxiter: Option<i64>, v0: Option<&Tensor>, seed: Option<i64>) -> any [private] => attempt!({
        let (ncv, maxiter, seed) = (limit("ncv", ncv)?, limit("maxiter", maxiter)?, seed.map(|seed| seed as u64));
        hold(Search { count: count("k", k)?, which: which_named(which)?, ncv, tol, maxiter, start: v0.cloned(), seed })
    });
    /// A task that gives eigenvalues, eigenvectors, and whether all converged.
    solver_eigen(search: &Opaque, hermitian: bool, a: &Opaque, m: Option<&Opaque>, inverse: Option<&Opaque>, sigma: Option<Scalar>, mode: &str) -> any [private] => attempt!({
        let (mode, search) = (mode_named(mode)?, held::<Search>(search)?.clone());
        let shift = sigma.map(|sigma| Shift { sigma, mode });
        let problem = Eigenproblem { a: operator(a)?, m: optional(m)?, shift, inverse: optional(inverse)? };
        let pairs = if hermitian { problem.eigsh(search) } else { problem.eigs(search) };
        task(pairs?, |pairs| (pairs.values, pairs.vectors, pairs.converged).into())
    });
    /// A task that gives `u`, `s`, `vh`, and whether all converged.
    solver_svds(search: &Opaque, a: &Opaque) -> any [private]
        => attempt!(task(solvers::svds(operator(a)?, held::<Search>(search)?.clone())?, |x| (x.u, x.s, x.vh, x.converged).into()));

    /// LU. Factors come as a handle, their rank and their number of entries.
    solver_lu(pattern: &Opaque, values: &Tensor, ordering: &str, threshold: Option<f64>) -> any [private reads]
        => attempt!(Factors::lu(&csr(pattern, values)?, ordering_named(ordering)?, threshold)?);
    /// QR.
    solver_qr(pattern: &Opaque, values: &Tensor, ordering: &str, tolerance: f64) -> any [private reads]
        => attempt!(Factors::qr(&csr(pattern, values)?, ordering_named(ordering)?, tolerance)?);
    /// The same factorisation of new values.
    solver_refactor(factors: &Opaque, pattern: &Opaque, values: &Tensor) -> any [private reads]
        => attempt!(held::<Factors>(factors)?.refactor(&csr(pattern, values)?)?);
    /// A triangle, as its own factor.
    solver_triangular(pattern: &Opaque, values: &Tensor, lower: bool, unit: bool) -> any [private reads]
        => attempt!(Factors::triangular(&csr(pattern, values)?, lower, unit)?);
    /// An incomplete LU: by level of fill if one is given, else by size.
    solver_ilu(pattern: &Opaque, values: &Tensor, ordering: &str, level: Option<i64>, tolerance: f64, fill: f64, threshold: f64, shift: f64) -> any [private reads] => attempt!({
        let dropping = limit("level", level)?.map_or(Dropping::Size { tolerance, fill, threshold }, Dropping::Level);
        Factors::incomplete_lu(&csr(pattern, values)?, dropping, ordering_named(ordering)?, shift)?
    });
    /// An incomplete Cholesky factorisation.
    solver_ichol(pattern: &Opaque, values: &Tensor, tolerance: f64, shift: f64) -> any [private reads]
        => attempt!(Factors::incomplete_cholesky(&csr(pattern, values)?, tolerance, shift)?);
    /// Solves with factors.
    solver_substitute(factors: &Opaque, b: &Tensor, trans: &str) [private reads]
        => attempt!(held::<Factors>(factors)?.solve(b, transposition_named(trans)?)?);
    /// The `lower` or `upper` factor, or Cholesky's `root`.
    solver_factor(factors: &Opaque, name: &str) -> any [private reads] => held::<Factors>(factors).and_then(|factors| match name {
        "lower" => factors.lower(),
        "upper" => factors.upper(),
        _ => factors.root(),
    });
    /// The matrix's rows, or else its columns, in the order of the factors.
    solver_order(factors: &Opaque, of_rows: bool) [private]
        => held::<Factors>(factors).and_then(|factors| if of_rows { factors.rows() } else { factors.columns() });

    /// A multigrid cycle, and the unknowns and entries of each level.
    solver_multigrid(pattern: &Opaque, values: &Tensor, strength: f64, sweeps: i64, max_levels: i64, max_coarse: i64) -> any [private reads] => attempt!({
        let (sweeps, max_levels) = (count("sweeps", sweeps)?, count("max_levels", max_levels)?);
        let options = MultigridOptions { strength, sweeps, max_levels, max_coarse: count("max_coarse", max_coarse)? };
        let cycle = Multigrid::new(&csr(pattern, values)?, &options)?;
        (hold(cycle.clone()), cycle.sizes())
    });
    /// One cycle, or its adjoint.
    solver_cycle(cycle: &Opaque, b: &Tensor, adjoint: bool) [private]
        => held::<Multigrid>(cycle).and_then(|cycle| if adjoint { cycle.adjoint()?.apply(b) } else { cycle.apply(b) });

    /// The columns in COLAMD's order.
    solver_colamd(pattern: &Opaque, values: &Tensor) [private reads] => attempt!(solvers::colamd(&csr(pattern, values)?)?);
    /// The column of each row, and the row of each column, in a maximum matching.
    solver_matching(pattern: &Opaque, values: &Tensor) -> (Tensor, Tensor) [private reads] => attempt!(solvers::maximum_matching(&csr(pattern, values)?)?);
    /// The size of a maximum matching.
    solver_structural_rank(pattern: &Opaque, values: &Tensor) -> int [private reads] => attempt!(solvers::structural_rank(&csr(pattern, values)?)?);
}

impl From<Factors> for Output {
    fn from(factors: Factors) -> Self {
        (hold(factors.clone()), factors.rank(), factors.nnz()).into()
    }
}

fn count(name: &str, value: i64) -> Result<usize> {
    ensure!(value >= 0, Value, "{name} must not be negative, but is {value}");
    Ok(value.try_into().unwrap_or(usize::MAX))
}

fn limit(name: &str, value: Option<i64>) -> Result<Option<usize>> {
    value.map(|value| count(name, value)).transpose()
}

fn operator(handle: &Opaque) -> Result<Operator> {
    let factors = handle.downcast_ref::<Factors>().cloned().map(Operator::from);
    let cycle = handle.downcast_ref::<Multigrid>().cloned().map(Operator::from);
    factors.or(cycle).map_or_else(|| held::<Operator>(handle).cloned(), Ok)
}

fn optional(handle: Option<&Opaque>) -> Result<Option<Operator>> {
    handle.map(operator).transpose()
}

fn task<T: 'static>(task: Task<T>, convert: fn(T) -> Output) -> Opaque {
    hold(Mutex::new(task.map(convert)))
}

fn advance(running: &Opaque, reply: Option<&Tensor>) -> Result<Output> {
    let Ok(mut task) = held::<Mutex<Task<Output>>>(running)?.try_lock() else {
        bail!(Runtime, "this solve is already running, or has failed");
    };
    Ok(match task.advance(reply.cloned())? {
        Step::Done(result) => ("done", result).into(),
        Step::Pause => ("pause", ()).into(),
        Step::Call(Call::Apply { operator, adjoint, x }) => ("apply", operator, adjoint, x).into(),
        Step::Call(Call::Solution(x)) => ("watch", x).into(),
        Step::Call(Call::Residual(norm)) => ("watch", norm).into(),
    })
}

fn solution(found: Solution) -> Output {
    let Solution { x, info, residual_norm, history, corrections, adjoint, .. } = found;
    let adjoint = adjoint.map(|adjoint| (adjoint.residual.clone(), hold(adjoint)));
    (x, info, (residual_norm, history), corrections, adjoint).into()
}

fn method(
    name: &str,
    weight: f64,
    [restart, extra]: [usize; 2],
    flag: bool,
    right: Option<Operator>,
    vectors: &[Tensor],
) -> Result<Method> {
    Ok(match name {
        "cg" => Method::Cg,
        "minres" => Method::Minres { shift: weight, check: flag },
        "bicg" => Method::Bicg,
        "bicgstab" => Method::Bicgstab,
        "cgs" => Method::Cgs,
        "qmr" => Method::Qmr { right },
        "gmres" => Method::Gmres { restart },
        "lgmres" => Method::Lgmres { restart, kept: extra, given: vectors.into(), first: flag },
        "adaptive_gmres" => Method::AdaptiveGmres { restart, max_level: extra },
        "jacobi" => Method::Jacobi { weight },
        "sor" => Method::Sor { weight },
        other => bail!(Value, "there is no iterative method {other:?}"),
    })
}

fn watch_named(name: &str) -> Result<Watch> {
    Ok(match name {
        "nothing" => Watch::Nothing,
        "x" => Watch::Solution,
        "pr_norm" => Watch::Residual,
        "legacy" => Watch::ResidualCountingSteps,
        other => bail!(Value, "Unknown callback_type: {other:?}"),
    })
}

fn which_named(name: &str) -> Result<Which> {
    Ok(match name {
        "LM" => Which::LargestMagnitude,
        "SM" => Which::SmallestMagnitude,
        "LA" | "LR" => Which::LargestReal,
        "SA" | "SR" => Which::SmallestReal,
        "LI" => Which::LargestImaginary,
        "SI" => Which::SmallestImaginary,
        "BE" => Which::BothEnds,
        other => bail!(Value, "which must be one of LM SM LA SA LR SR LI SI BE, not {other:?}"),
    })
}

fn mode_named(name: &str) -> Result<ShiftMode> {
    Ok(match name {
        "normal" => ShiftMode::Normal,
        "imaginary" => ShiftMode::ImaginaryPart,
        "buckling" => ShiftMode::Buckling,
        "cayley" => ShiftMode::Cayley,
        other => bail!(Value, "unrecognized mode {other:?}"),
    })
}

fn ordering_named(name: &str) -> Result<Ordering> {
    Ok(match name.to_ascii_uppercase().as_str() {
        "AUTO" => Ordering::Auto,
        "NATURAL" => Ordering::Natural,
        "COLAMD" | "MMD_ATA" => Ordering::Colamd,
        "MMD_AT_PLUS_A" => Ordering::Symmetric,
        _ => bail!(Value, "permc_spec must be NATURAL, MMD_ATA, MMD_AT_PLUS_A or COLAMD, not {name:?}"),
    })
}

fn transposition_named(name: &str) -> Result<Transposition> {
    Ok(match name {
        "N" | "n" => Transposition::Plain,
        "T" | "t" => Transposition::Transposed,
        "H" | "h" => Transposition::Adjoint,
        other => bail!(Value, "trans must be N, T, or H, not {other:?}"),
    })
}
