//! The state of an iterative solve, which each method moves forward.

use rushlight_ir::Result;
use rushlight_tensor::Tensor;

use super::operator::Operator;
use super::system::Watch;
use super::task::{Call, Link};

/// Why a method stopped. The true residual is then computed, and it may be started again.
#[derive(Clone, Copy, PartialEq)]
pub enum End {
    /// Its own estimate of the residual met the aim.
    Reached,
    /// It used up a cycle, or the steps that it had.
    Paused,
    /// It would divide by zero. This is SciPy's code for the place.
    Breakdown(i64),
    /// No `x` does better, because the matrix is singular.
    LeastSquares,
    NotFinite,
}

/// A system whose right side has been divided by `scale`.
pub struct Progress<'a> {
    pub link: &'a Link,
    pub a: Operator,
    pub preconditioner: Option<Operator>,
    pub b: Tensor,
    pub x: Tensor,
    pub scale: f64,
    pub b_norm: f64,
    /// The residual norm at which a method stops.
    pub aim: f64,
    /// What is left of `maxiter`.
    pub budget: usize,
    /// The residual norm before the first step and after each, scaled back.
    pub history: Vec<f64>,
    pub watch: Watch,
}

impl Progress<'_> {
    pub async fn times(&self, x: &Tensor) -> Result<Tensor> {
        self.a.apply(self.link, x).await
    }

    pub async fn precondition(&self, r: &Tensor) -> Result<Tensor> {
        match &self.preconditioner {
            Some(m) => m.apply(self.link, r).await,
            None => Ok(r.clone()),
        }
    }

    pub async fn residual(&self) -> Result<Tensor> {
        self.b.sub(&self.times(&self.x).await?)
    }

    pub async fn show_solution(&self) -> Result<()> {
        if self.watch == Watch::Solution {
            self.link.ask(Call::Solution(self.x.mul(self.scale)?)).await;
        }
        Ok(())
    }

    /// Notes a step that left this residual norm, and tells whether to stop.
    pub async fn note(&mut self, norm: f64) -> Option<End> {
        self.history.push(norm * self.scale);
        if matches!(self.watch, Watch::Residual | Watch::ResidualCountingSteps) {
            self.link.ask(Call::Residual(norm / self.b_norm)).await;
        }
        match norm {
            _ if !norm.is_finite() => Some(End::NotFinite),
            _ if norm <= self.aim => Some(End::Reached),
            _ => (self.budget == 0).then_some(End::Paused),
        }
    }

    /// As [`Progress::note`], for a step that counts against `maxiter` and has updated `x`.
    pub async fn step(&mut self, norm: f64) -> Result<Option<End>> {
        self.budget -= 1;
        self.show_solution().await?;
        Ok(self.note(norm).await)
    }
}
