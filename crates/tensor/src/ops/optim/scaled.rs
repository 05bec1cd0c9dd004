//! Steps that are divided by the root of past squared gradients.

use BinaryOp::{Add, Div, Mul, Sub};

use super::update::Update;
use crate::prelude::*;

/// RMSprop.
#[derive(Clone, Copy, Debug)]
pub struct RmsProp {
    pub lr: f64,
    pub alpha: f64,
    pub eps: f64,
    pub weight_decay: f64,
    pub momentum: f64,
    pub maximize: bool,
}

/// What RMSprop keeps for a parameter; all start as zeros.
#[derive(Clone, Copy)]
pub struct RmsPropState<'a> {
    pub square_avg: &'a Tensor,
    /// Present for the centred form.
    pub grad_avg: Option<&'a Tensor>,
    /// Present with momentum.
    pub momentum_buffer: Option<&'a Tensor>,
}

impl RmsProp {
    /// Takes one step.
    pub fn update(&self, parameter: &Tensor, grad: &Tensor, state: RmsPropState<'_>) -> Result<()> {
        let (update, grad) = Update::begin("RMSprop", parameter, grad, self.maximize)?;
        let grad = update.decayed(grad, self.weight_decay)?;
        let mut square = update.state(state.square_avg)?;
        update.blend(&square, self.alpha, &update.binary(Mul, &grad, &grad)?, 1.0 - self.alpha)?;
        if let Some(mean) = state.grad_avg {
            let mean = update.state(mean)?;
            update.blend(&mean, self.alpha, &grad, 1.0 - self.alpha)?;
            square = update.binary(Sub, &square, &update.binary(Mul, &mean, &mean)?)?;
        }
        let mut direction = update.binary(Div, &grad, &update.root(&square, self.eps)?)?;
        if let Some(velocity) = state.momentum_buffer {
            let velocity = update.state(velocity)?;
            update.blend(&velocity, self.momentum, &direction, 1.0)?;
            direction = velocity;
        }
        update.descend(None, &direction, self.lr)
    }
}

/// Adagrad.
#[derive(Clone, Copy, Debug)]
pub struct Adagrad {
    pub lr: f64,
    pub lr_decay: f64,
    pub eps: f64,
    pub weight_decay: f64,
    pub maximize: bool,
}

impl Adagrad {
    /// Takes step number `step`, counted from 1. `sum` gathers the squares of the gradients.
    pub fn update(&self, parameter: &Tensor, grad: &Tensor, sum: &Tensor, step: f64) -> Result<()> {
        let (update, grad) = Update::begin("Adagrad", parameter, grad, self.maximize)?;
        let (grad, sum) = (update.decayed(grad, self.weight_decay)?, update.state(sum)?);
        update.store(&sum, Add, &sum, &update.binary(Mul, &grad, &grad)?)?;
        let direction = update.binary(Div, &grad, &update.root(&sum, self.eps)?)?;
        update.descend(None, &direction, self.lr / (1.0 + (step - 1.0) * self.lr_decay))
    }
}

/// Adadelta.
#[derive(Clone, Copy, Debug)]
pub struct Adadelta {
    pub lr: f64,
    pub rho: f64,
    pub eps: f64,
    pub weight_decay: f64,
    pub maximize: bool,
}

impl Adadelta {
    /// Takes one step, given the running squares of the gradients and of the steps.
    pub fn update(
        &self,
        parameter: &Tensor,
        grad: &Tensor,
        grads: &Tensor,
        steps: &Tensor,
    ) -> Result<()> {
        let (update, grad) = Update::begin("Adadelta", parameter, grad, self.maximize)?;
        let grad = update.decayed(grad, self.weight_decay)?;
        let (grads, steps) = (update.state(grads)?, update.state(steps)?);
        update.blend(&grads, self.rho, &update.binary(Mul, &grad, &grad)?, 1.0 - self.rho)?;
        let root = |square: &Tensor| update.root(&update.binary(Add, square, self.eps)?, 0.0);
        let step =
            update.binary(Mul, &update.binary(Div, &root(&steps)?, &root(&grads)?)?, &grad)?;
        update.blend(&steps, self.rho, &update.binary(Mul, &step, &step)?, 1.0 - self.rho)?;
        update.descend(None, &step, self.lr)
    }
}

/// Adafactor.
#[derive(Clone, Copy, Debug)]
pub struct Adafactor {
    pub lr: f64,
    pub beta2_decay: f64,
    /// The least root of a variance, by default the dtype's epsilon; the least scale of a parameter.
    pub eps: (Option<f64>, f64),
    /// The largest root mean square of a step, before the learning rate.
    pub clip: f64,
    pub weight_decay: f64,
    pub maximize: bool,
}

impl Adafactor {
    /// Takes step number `step`. `variances` is one tensor like a vector, or a matrix's column
    /// of row means and row of column means.
    pub fn update(
        &self,
        parameter: &Tensor,
        grad: &Tensor,
        variances: &[Tensor],
        step: f64,
    ) -> Result<()> {
        check_real("Adafactor", parameter.dtype())?;
        let (update, grad) = Update::begin("Adafactor", parameter, grad, self.maximize)?;
        let epsilon =
            2f64.powi(1 - super::super::generator::significant_bits(parameter.dtype()) as i32);
        let (floor, share) = (self.eps.0.unwrap_or(epsilon), step.powf(self.beta2_decay));
        let rms = |x: &Tensor| x.widened()?.square()?.mean(Dims::ALL, false)?.sqrt();
        untracked(|| {
            let squares = grad.widened()?.square()?;
            let blended = |old: &Tensor, fresh: Tensor| -> Result<Tensor> {
                old.copy_(&old.widened()?.lerp(&fresh, share)?)?;
                old.widened()
            };
            let variance = match variances {
                [rows, columns] => {
                    let rows = blended(rows, squares.mean(-1, true)?)?;
                    let columns = blended(columns, squares.mean(-2, true)?)?;
                    rows.mul(&columns)?.div(&rows.mean(-2, true)?.clamp_min(floor)?)?
                }
                [whole] => blended(whole, squares)?,
                _ => bail!(Value, "Adafactor: expected one or two variances"),
            };
            let direction = grad.mul(&variance.clamp_min(floor * floor)?.rsqrt()?)?;
            let excess = rms(&direction)?.div(self.clip)?.clamp_min(1)?;
            let scale = rms(parameter)?.clamp_min(self.eps.1)?.div(&excess)?;
            let direction = update.companion("state", &direction.mul(&scale)?)?;
            let shrink = 1.0 - self.lr * self.weight_decay;
            update.descend(Some(shrink), &direction, self.lr.min(step.powf(-0.5)))
        })
    }
}
