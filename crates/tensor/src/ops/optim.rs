//! The updates of the optimizers. Each is one pointwise kernel for a parameter, and its settings
//! are run-time scalars, so a schedule compiles nothing.

use BinaryOp::{Add, Div, Max, Mul, Sub};

use crate::prelude::*;

/// One parameter's update in progress. It queues bare primitives: there is nothing to promote,
/// broadcast or differentiate, and an optimizer queues a dozen for every parameter at every step.
struct Update {
    op: &'static str,
    parameter: Tensor,
    working: DType,
}

/// The real and imaginary parts of a complex number are updated as two numbers.
fn as_real(tensor: &Tensor) -> Result<Tensor> {
    if tensor.dtype().is_complex() {
        untracked(|| tensor.resolve_conj()?.view_as_real())
    } else {
        Ok(tensor.clone())
    }
}

impl Update {
    /// Also gives the gradient to descend along.
    fn begin(
        op: &'static str,
        parameter: &Tensor,
        grad: &Tensor,
        maximize: bool,
    ) -> Result<(Self, Tensor)> {
        untracked(|| parameter.check_writable(op))?;
        let real = as_real(parameter)?;
        real.check_float(op)?;
        let update = Self { op, working: real.dtype().widened(), parameter: real };
        let grad = update.companion("gradient", grad)?;
        let grad = if maximize { update.binary(Mul, &grad, -1.0)? } else { grad };
        parameter.bump_version();
        Ok((update, grad))
    }

    fn companion(&self, name: &str, tensor: &Tensor) -> Result<Tensor> {
        let (op, tensor) = (self.op, as_real(tensor)?);
        same_device(op, [&self.parameter, &tensor])?;
        let (want, got) = (ShapeText(self.parameter.shape()), ShapeText(tensor.shape()));
        ensure!(
            want.0 == got.0,
            Runtime,
            "{op}: a parameter of shape {want} has a {name} of shape {got}"
        );
        Ok(tensor)
    }

    /// A tensor of the optimizer's, which the update will overwrite.
    fn state(&self, tensor: &Tensor) -> Result<Tensor> {
        untracked(|| tensor.check_writable(self.op))?;
        tensor.bump_version();
        self.companion("state", tensor)
    }

    fn store<'a>(
        &self,
        target: &Tensor,
        op: BinaryOp,
        a: &Tensor,
        b: impl Into<Operand<'a>>,
    ) -> Result<()> {
        target.write(Primitive::Binary(op), self.working, &[a.into(), b.into().into()])
    }

    fn binary<'a>(&self, op: BinaryOp, a: &Tensor, b: impl Into<Operand<'a>>) -> Result<Tensor> {
        let out = self.parameter.allocate_like(self.working)?;
        self.store(&out, op, a, b)?;
        Ok(out)
    }

    /// `sqrt(square) + eps`.
    fn root(&self, square: &Tensor, eps: f64) -> Result<Tensor> {
        let root = self.parameter.allocate_like(self.working)?;
        root.write(Primitive::Unary(UnaryOp::Sqrt), self.working, &[square.into()])?;
        self.binary(Add, &root, eps)
    }

    /// `state = keep * state + share * fresh`.
    fn blend(&self, state: &Tensor, keep: f64, fresh: &Tensor, share: f64) -> Result<()> {
        let fresh = if share == 1.0 { fresh.clone() } else { self.binary(Mul, fresh, share)? };
        self.store(state, Add, &self.binary(Mul, state, keep)?, &fresh)
    }

    /// The gradient plus that of an L2 penalty.
    fn decayed(&self, grad: Tensor, weight_decay: f64) -> Result<Tensor> {
        if weight_decay == 0.0 {
            return Ok(grad);
        }
        self.binary(Add, &grad, &self.binary(Mul, &self.parameter, weight_decay)?)
    }

    /// `parameter = shrink * parameter - rate * direction`.
    fn descend(&self, shrink: Option<f64>, direction: &Tensor, rate: f64) -> Result<()> {
        let shrunk = shrink.map(|shrink| self.binary(Mul, &self.parameter, shrink)).transpose()?;
        let start = shrunk.as_ref().unwrap_or(&self.parameter);
        self.store(&self.parameter, Sub, start, &self.binary(Mul, direction, rate)?)
    }
}

/// Adds one to a step count, a tensor of one element, and returns the sum. Nothing is queued, so
/// counting neither forces a flush nor costs a kernel.
pub fn count_step(count: &Tensor) -> Result<f64> {
    let next = count.item()?.to_f64() + 1.0;
    count.set_data(&Tensor::from_scalars(
        &[next.into()],
        count.shape(),
        count.dtype(),
        count.device(),
    )?)?;
    Ok(next)
}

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
    /// Takes step number `step`, counted from 1.
    pub fn update(
        &self,
        parameter: &Tensor,
        grad: &Tensor,
        state: AdamState<'_>,
        step: f64,
    ) -> Result<()> {
        let (update, grad) = Update::begin("Adam", parameter, grad, self.maximize)?;
        let (mean, mut square) = (update.state(state.exp_avg)?, update.state(state.exp_avg_sq)?);
        let (grad, shrink) = match self.decoupled_weight_decay && self.weight_decay != 0.0 {
            true => (grad, Some(1.0 - self.lr * self.weight_decay)),
            false => (update.decayed(grad, self.weight_decay)?, None),
        };
        let (beta1, beta2) = self.betas;
        update.blend(&mean, beta1, &grad, 1.0 - beta1)?;
        update.blend(&square, beta2, &update.binary(Mul, &grad, &grad)?, 1.0 - beta2)?;
        if let Some(peak) = state.max_exp_avg_sq {
            let peak = update.state(peak)?;
            update.store(&peak, Max, &peak, &square)?;
            square = peak;
        }
        // Both bias corrections move into the scalars.
        let correction = (1.0 - beta2.powf(step)).sqrt();
        let direction = update.binary(Div, &mean, &update.root(&square, self.eps * correction)?)?;
        update.descend(shrink, &direction, self.lr * correction / (1.0 - beta1.powf(step)))
    }
}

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
