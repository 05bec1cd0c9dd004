//! The gradients of a solve. If `A x = b` and `Aᴴ λ` is the gradient of `x`, then that of `b` is
//! `λ`, and that of `A` is `-λ xᴴ`.

use rushlight_ir::{Device, Result, bail, ensure};
use rushlight_tensor::Tensor;
use rushlight_tensor::autograd::{is_grad_enabled, with_rule};

use super::operator::{Kind, Operator};
use super::system::{self, Method, Options, Solution, Watch};
use super::task::{IS_BROWSER, Link, Pending, Task};
use super::vectors::{epsilon, vector};

/// How to solve the adjoint system.
#[derive(Clone)]
struct Settings {
    method: Method,
    options: Options,
}

/// The gradient of a solve with callbacks, which its caller must enter in the graph.
pub struct Adjoint {
    /// `b - A x` with `x` held constant. Its gradient is what [`Adjoint::solve`] gives.
    pub residual: Tensor,
    a: Operator,
    settings: Settings,
}

impl Adjoint {
    /// The gradient of the residual, from that of `x`.
    pub fn solve(&self, grad: &Tensor) -> Result<Task<Tensor>> {
        let grad = vector("the gradient", &grad.detach(), self.a.size()?)?;
        Ok(self.settings.task(self.a.clone(), grad))
    }
}

impl Settings {
    /// The adjoint system is solved as well as `solution` was.
    fn after(solution: &Solution, mut method: Method, options: Options) -> Self {
        let relative = |norm: f64| if solution.b_norm > 0.0 { norm / solution.b_norm } else { 0.0 };
        let reached = relative(solution.residual_norm);
        let asked = options.rtol.max(relative(options.atol).min(1e-5));
        let rtol = asked.max(reached.min(0.01)).max(epsilon(solution.x.dtype()));
        let usual = method.default_maxiter(solution.x.numel());
        if let Method::Lgmres { given, .. } = &mut method {
            given.clear();
        }
        let (maxiter, watch) = (options.maxiter.map(|most| most.max(usual)), Watch::Nothing);
        Self { method, options: Options { x0: None, rtol, atol: 0.0, maxiter, watch, ..options } }
    }

    fn adjoint_system(&self, a: &Operator) -> Result<(Method, Operator, Options)> {
        let Self { mut method, mut options } = self.clone();
        let is_hermitian = matches!(method, Method::Cg | Method::Minres { .. });
        if !is_hermitian {
            if let Method::Qmr { right } = &mut method {
                std::mem::swap(right, &mut options.preconditioner);
                *right = right.as_ref().map(Operator::adjoint).transpose()?;
            }
            options.preconditioner = options.preconditioner.map(|m| m.adjoint()).transpose()?;
        }
        Ok((
            method,
            if is_hermitian && a.values().is_none() { a.clone() } else { a.adjoint()? },
            options,
        ))
    }

    fn task(&self, a: Operator, grad: Tensor) -> Task<Tensor> {
        let settings = self.clone();
        Task::new(|link| async move {
            let (method, a, options) = link.wait(|| settings.adjoint_system(&a)).await?;
            let may_break_down = matches!(
                method,
                Method::Bicg | Method::Bicgstab | Method::Cgs | Method::Qmr { .. }
            );
            let mut solution =
                solve(&link, method, a.clone(), grad.clone(), options.clone()).await?;
            // The gradient of a few elements of `x` is mostly zeros, on which these often fail.
            if may_break_down && !solution.is_usable(options.rtol) {
                solution = solve(&link, Method::Gmres { restart: 50 }, a, grad, options).await?;
            }
            // NaN passes through a gradient, as it does elsewhere.
            if !solution.b_norm.is_finite() {
                return solution.x.mul(f64::NAN);
            }
            ensure!(
                solution.is_usable(settings.options.rtol),
                Runtime,
                "backward: the adjoint system did not converge: its relative residual is {:.1e}",
                solution.residual_norm / solution.b_norm
            );
            Ok(solution.x)
        })
    }
}

/// The elements of `left rightᴴ` where a matrix has values, from vectors or columns.
pub(super) fn outer_product(a: &Operator, left: &Tensor, right: &Tensor) -> Result<Tensor> {
    let columns = |x: &Tensor| if x.rank() == 1 { x.unsqueeze(1) } else { Ok(x.clone()) };
    let (left, right) = (columns(left)?, columns(right)?.adjoint()?);
    match &a.kind {
        Kind::Sparse(a) => Ok(a.sample_product(&left, &right)?.values().clone()),
        _ => left.matmul(&right),
    }
}

/// Solves, and enters `x` in the graph.
pub(super) fn solve(
    link: &Link,
    method: Method,
    a: Operator,
    b: Tensor,
    options: Options,
) -> Pending<'_, Solution> {
    Box::pin(async move {
        let mut solution = system::iterate(link, &method, &a, &b, &options).await?;
        let has_callback = method
            .right()
            .into_iter()
            .chain(&options.preconditioner)
            .chain([&a])
            .any(Operator::is_callback);
        let settings = Settings::after(&solution, method, options);
        // A rule cannot call back, nor wait for a browser's GPU.
        if has_callback || IS_BROWSER && link.pauses() && b.device() != Device::Cpu {
            let is_tracked = a.values().into_iter().chain([&b]).any(Tensor::requires_grad);
            if is_grad_enabled() && (is_tracked || link.saw_gradient()) {
                let whole = system::shifted(&settings.method, &a);
                let residual = b.sub(&whole.apply(link, &solution.x).await?)?;
                let a = a.prepared(solution.x.dtype())?;
                solution.adjoint = Some(Adjoint { residual, a, settings });
            }
            return Ok(solution);
        }
        let values = Vec::from_iter(a.values());
        let (inputs, a) = ([&[&b], &values[..]].concat(), a.prepared(solution.x.dtype())?);
        solution.x =
            with_rule("SparseSolveBackward0", &inputs, &values, solution.x, move |call| {
                let a = call
                    .saved
                    .first()
                    .map_or(Ok(a.clone()), |&values| a.with_values(values.clone()))?;
                let lambda = settings.task(a.clone(), call.grad.clone()).run()?;
                let of_values = |&needs: &bool| {
                    needs.then(|| outer_product(&a, &lambda.neg()?, call.output)).transpose()
                };
                [Ok(Some(lambda.clone()))]
                    .into_iter()
                    .chain(call.needs[1..].iter().map(of_values))
                    .collect()
            })?;
        Ok(solution)
    })
}

/// `value`, with the first derivative of `model`, which has its shape.
pub(super) fn with_first_derivative(
    op: &'static str,
    value: Tensor,
    model: &Tensor,
) -> Result<Tensor> {
    with_rule("RayleighQuotientBackward0", &[model], &[], value, move |call| {
        let is_first = !call.is_differentiated;
        ensure!(
            is_first,
            NotImplemented,
            "{op}: only the first derivative, by backward, is implemented"
        );
        Ok(vec![Some(call.grad.clone())])
    })
}

/// `value`, which refuses to pass a gradient to `inputs`.
pub(super) fn without_derivative(
    what: &'static str,
    value: Tensor,
    inputs: &[&Tensor],
) -> Result<Tensor> {
    with_rule("NotImplemented", inputs, &[], value, move |_| {
        bail!(NotImplemented, "the derivative of {what} is not implemented; detach them")
    })
}
