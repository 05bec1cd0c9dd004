//! Adam and its variants.

use BinaryOp::{Add, Div, Max, Mul};

use super::update::Update;
use crate::prelude::*;

/// A running mean of the gradient and a measure of its size, which have just been updated.
struct Moments {
    update: Update,
    grad: Tensor,
    mean: Tensor,
    size: Tensor,
    /// The factor of a decoupled weight decay.
    shrink: Option<f64>,
}

/// Adam, or with `decoupled_weight_decay` AdamW.
#[derive(Clone, Copy, Debug)]
pub struct Adam {
    pub lr: f64,
    pub betas: (f64, f64),
    pub eps: f64,
    pub weight_decay: f64,
    pub decoupled_weight_decay: bool,
    pub maximize: bool,
}

/// What Adam keeps for a parameter; all start as zeros.
#[derive(Clone, Copy)]
pub struct AdamState<'a> {
    pub exp_avg: &'a Tensor,
    pub exp_avg_sq: &'a Tensor,
    /// Present for AMSGrad.
    pub max_exp_avg_sq: Option<&'a Tensor>,
}

impl Adam {
    /// Updates the mean; `size` is left to the caller.
    fn begin(
        &self,
        op: &'static str,
        parameter: &Tensor,
        grad: &Tensor,
        state: AdamState<'_>,
    ) -> Result<Moments> {
        let (update, grad) = Update::begin(op, parameter, grad, self.maximize)?;
        let (mean, size) = (update.state(state.exp_avg)?, update.state(state.exp_avg_sq)?);
        let (grad, shrink) = match self.decoupled_weight_decay && self.weight_decay != 0.0 {
            true => (grad, Some(1.0 - self.lr * self.weight_decay)),
            false => (update.decayed(grad, self.weight_decay)?, None),
        };
        update.blend(&mean, self.betas.0, &grad, 1.0 - self.betas.0)?;
        Ok(Moments { update, grad, mean, size, shrink })
    }

    /// Updates the running mean and the running square.
    fn moments(
        &self,
        op: &'static str,
        parameter: &Tensor,
        grad: &Tensor,
        state: AdamState<'_>,
    ) -> Result<Moments> {
        let moments = self.begin(op, parameter, grad, state)?;
        let Moments { update, grad, size, .. } = &moments;
        update.blend(size, self.betas.1, &update.binary(Mul, grad, grad)?, 1.0 - self.betas.1)?;
        Ok(moments)
    }

    /// What the running mean, and the root of the running square, have gathered of their weights.
    fn corrections(&self, step: f64) -> (f64, f64) {
        (1.0 - self.betas.0.powf(step), (1.0 - self.betas.1.powf(step)).sqrt())
    }

    /// Takes step number `step`, counted from 1.
    pub fn update(
        &self,
        parameter: &Tensor,
        grad: &Tensor,
        state: AdamState<'_>,
        step: f64,
    ) -> Result<()> {
        let Moments { update, mean, mut size, shrink, .. } =
            self.moments("Adam", parameter, grad, state)?;
        if let Some(peak) = state.max_exp_avg_sq {
            let peak = update.state(peak)?;
            update.store(&peak, Max, &peak, &size)?;
            size = peak;
        }
        // Both bias corrections move into the scalars.
        let (first, second) = self.corrections(step);
        let direction = update.binary(Div, &mean, &update.root(&size, self.eps * second)?)?;
        update.descend(shrink, &direction, self.lr * second / first)
    }

    /// Adamax's step, for which `exp_avg_sq` is a decaying maximum of the gradient's magnitude.
    pub fn update_adamax(
        &self,
        parameter: &Tensor,
        grad: &Tensor,
        state: AdamState<'_>,
        step: f64,
    ) -> Result<()> {
        let Moments { update, grad, mean, size, shrink } =
            self.begin("Adamax", parameter, grad, state)?;
        let fresh = update.binary(Add, &untracked(|| grad.abs())?, self.eps)?;
        update.store(&size, Max, &update.binary(Mul, &size, self.betas.1)?, &fresh)?;
        update.descend(
            shrink,
            &update.binary(Div, &mean, &size)?,
            self.lr / self.corrections(step).0,
        )
    }

    /// RAdam's step, which is not scaled while the variance of the scale is too large.
    pub fn update_radam(
        &self,
        parameter: &Tensor,
        grad: &Tensor,
        state: AdamState<'_>,
        step: f64,
    ) -> Result<()> {
        let Moments { update, mean, size, shrink, .. } =
            self.moments("RAdam", parameter, grad, state)?;
        let ((first, second), limit) = (self.corrections(step), 2.0 / (1.0 - self.betas.1) - 1.0);
        let length = limit - 2.0 * step * self.betas.1.powf(step) / (second * second);
        if length <= 5.0 {
            return update.descend(shrink, &mean, self.lr / first);
        }
        let spread = |length: f64| (length - 4.0) * (length - 2.0) / length;
        let direction = update.binary(Div, &mean, &update.root(&size, self.eps)?)?;
        update.descend(
            shrink,
            &direction,
            self.lr * second / first * (spread(length) / spread(limit)).sqrt(),
        )
    }

    /// NAdam's step. `product` is a number that gathers the momenta of all steps so far.
    pub fn update_nadam(
        &self,
        parameter: &Tensor,
        grad: &Tensor,
        state: AdamState<'_>,
        step: f64,
        momentum_decay: f64,
        product: &Tensor,
    ) -> Result<()> {
        let Moments { update, grad, mean, size, shrink } =
            self.moments("NAdam", parameter, grad, state)?;
        let momentum = |step: f64| self.betas.0 * (1.0 - 0.5 * 0.96f64.powf(step * momentum_decay));
        let (now, next) = (momentum(step), momentum(step + 1.0));
        let product = super::set_number(product, product.item()?.to_f64() * now)?;
        let fresh = update.binary(Mul, &grad, (1.0 - now) / (1.0 - product))?;
        let ahead = update.binary(
            Add,
            &fresh,
            &update.binary(Mul, &mean, next / (1.0 - product * next))?,
        )?;
        let second = self.corrections(step).1;
        let direction = update.binary(Div, &ahead, &update.root(&size, self.eps * second)?)?;
        update.descend(shrink, &direction, self.lr * second)
    }
}
