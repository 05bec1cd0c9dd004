//! Steps along the gradient itself, or along its sign.

use BinaryOp::{Add, Mul, Sub};

use super::update::{Update, as_real};
use crate::prelude::*;

/// Stochastic gradient descent, with PyTorch's options.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sgd {
    pub lr: f64,
    pub momentum: f64,
    pub dampening: f64,
    pub weight_decay: f64,
    pub nesterov: bool,
    pub maximize: bool,
}

impl Sgd {
    /// Takes one step. With momentum, an absent `velocity` is made from this first gradient.
    pub fn update(
        &self,
        parameter: &Tensor,
        grad: &Tensor,
        velocity: &mut Option<Tensor>,
    ) -> Result<()> {
        let (update, grad) = Update::begin("SGD", parameter, grad, self.maximize)?;
        let grad = update.decayed(grad, self.weight_decay)?;
        if self.momentum == 0.0 {
            return update.descend(None, &grad, self.lr);
        }
        let state;
        if let Some(velocity) = velocity {
            state = update.state(velocity)?;
            update.blend(&state, self.momentum, &grad, 1.0 - self.dampening)?;
        } else {
            state = as_real(velocity.insert(parameter.allocate_like(parameter.dtype())?))?;
            state.write_copy(&grad)?;
        }
        let direction = match self.nesterov {
            true => update.binary(Add, &grad, &update.binary(Mul, &state, self.momentum)?)?,
            false => state,
        };
        update.descend(None, &direction, self.lr)
    }
}

/// Averaged stochastic gradient descent, at one step.
#[derive(Clone, Copy, Debug)]
pub struct Asgd {
    /// The learning rate at this step.
    pub eta: f64,
    /// The share of this step's parameter in the average.
    pub mu: f64,
    pub lambd: f64,
    pub weight_decay: f64,
    pub maximize: bool,
}

impl Asgd {
    /// Takes one step, and moves `average` towards the new parameter.
    pub fn update(&self, parameter: &Tensor, grad: &Tensor, average: &Tensor) -> Result<()> {
        let (update, grad) = Update::begin("ASGD", parameter, grad, self.maximize)?;
        let (grad, average) = (update.decayed(grad, self.weight_decay)?, update.state(average)?);
        update.descend(Some(1.0 - self.lambd * self.eta), &grad, self.eta)?;
        update.blend(&average, 1.0 - self.mu, &update.parameter, self.mu)
    }
}

/// Resilient backpropagation.
#[derive(Clone, Copy, Debug)]
pub struct Rprop {
    /// The factors on a step's size when the gradient's sign turns, and when it stays.
    pub etas: (f64, f64),
    /// The least and the greatest size.
    pub step_sizes: (f64, f64),
    pub maximize: bool,
}

impl Rprop {
    /// Takes one step, given the last gradient and each element's size of step.
    pub fn update(
        &self,
        parameter: &Tensor,
        grad: &Tensor,
        last: &Tensor,
        size: &Tensor,
    ) -> Result<()> {
        let (update, grad) = Update::begin("Rprop", parameter, grad, self.maximize)?;
        let (last, size) = (update.state(last)?, update.state(size)?);
        untracked(|| {
            let agreement = grad.mul(&last)?;
            let turns = agreement.lt(0)?;
            let grown = agreement.gt(0)?.choose(&size.mul(self.etas.1)?, &size)?;
            let next = turns.choose(&size.mul(self.etas.0)?, &grown)?;
            size.write_copy(&next.clamp_min(self.step_sizes.0)?.clamp_max(self.step_sizes.1)?)?;
            last.write_copy(&turns.choose(0, &grad)?)?;
            update.store(&update.parameter, Sub, &update.parameter, &last.sign()?.mul(&size)?)
        })
    }
}
