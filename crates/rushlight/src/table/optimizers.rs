//! The optimizers' updates, each for one group of parameters. `states` holds the state tensors of
//! each parameter in turn, in the order that the entry names.

use std::slice::Chunks;

use super::prelude::*;

ops! {
    /// Steps by SGD, and returns the momentum buffers, which start as `None`.
    sgd_step(params: &[Tensor], grads: &[Tensor], buffers: &[Option<Tensor>], lr: f64, momentum: f64, dampening: f64, weight_decay: f64, nesterov: bool, maximize: bool) -> any [private] => {
        let sgd = optim::Sgd { lr, momentum, dampening, weight_decay, nesterov, maximize };
        let step = |((parameter, grad), buffer): ((&Tensor, &Tensor), &[Option<Tensor>])| {
            let mut velocity = buffer[0].clone();
            sgd.update(parameter, grad, &mut velocity).map(|()| velocity)
        };
        params.iter().zip(grads).zip(rows(params, grads, buffers, 1)?).map(step).collect::<Result<Vec<_>>>()
    };
    /// Steps by Adam: `step`, `exp_avg`, `exp_avg_sq`, and with `amsgrad` also `max_exp_avg_sq`.
    adam_step(params: &[Tensor], grads: &[Tensor], states: &[Tensor], lr: f64, beta1: f64, beta2: f64, eps: f64, weight_decay: f64, decoupled_weight_decay: bool, amsgrad: bool, maximize: bool) -> None [private] => {
        let adam = optim::Adam { lr, betas: (beta1, beta2), eps, weight_decay, decoupled_weight_decay, maximize };
        counted(params, grads, states, 2 + usize::from(amsgrad), &|parameter, grad, state, step| {
            let state = optim::AdamState { exp_avg: &state[0], exp_avg_sq: &state[1], max_exp_avg_sq: state.get(2) };
            adam.update(parameter, grad, state, step)
        })
    };
    /// Steps by RMSprop: `step`, `square_avg`, and where they apply `momentum_buffer` and `grad_avg`.
    rmsprop_step(params: &[Tensor], grads: &[Tensor], states: &[Tensor], lr: f64, alpha: f64, eps: f64, weight_decay: f64, momentum: f64, centered: bool, maximize: bool) -> None [private] => {
        let rmsprop = optim::RmsProp { lr, alpha, eps, weight_decay, momentum, maximize };
        counted(params, grads, states, 1 + usize::from(momentum > 0.0) + usize::from(centered), &|parameter, grad, state, _| {
            let (momentum_buffer, grad_avg) = (state.get(1).filter(|_| momentum > 0.0), state.last().filter(|_| centered));
            rmsprop.update(parameter, grad, optim::RmsPropState { square_avg: &state[0], grad_avg, momentum_buffer })
        })
    };
    /// Steps by Adagrad: `step`, `sum`.
    adagrad_step(params: &[Tensor], grads: &[Tensor], states: &[Tensor], lr: f64, lr_decay: f64, eps: f64, weight_decay: f64, maximize: bool) -> None [private] => {
        let adagrad = optim::Adagrad { lr, lr_decay, eps, weight_decay, maximize };
        counted(params, grads, states, 1, &|parameter, grad, state, step| adagrad.update(parameter, grad, &state[0], step))
    };
    /// Steps by a variant of Adam: `step`, for NAdam `mu_product`, `exp_avg`, and `exp_avg_sq` or `exp_inf`.
    adam_variant_step(params: &[Tensor], grads: &[Tensor], states: &[Tensor], variant: &str, lr: f64, beta1: f64, beta2: f64, eps: f64, weight_decay: f64, decoupled_weight_decay: bool, momentum_decay: f64, maximize: bool) -> None [private] => {
        let adam = optim::Adam { lr, betas: (beta1, beta2), eps, weight_decay, decoupled_weight_decay, maximize };
        let first = usize::from(variant == "NAdam");
        counted(params, grads, states, first + 2, &|parameter, grad, tensors, step| {
            let state = optim::AdamState { exp_avg: &tensors[first], exp_avg_sq: &tensors[first + 1], max_exp_avg_sq: None };
            match variant {
                "Adamax" => adam.update_adamax(parameter, grad, state, step),
                "NAdam" => adam.update_nadam(parameter, grad, state, step, momentum_decay, &tensors[0]),
                "RAdam" => adam.update_radam(parameter, grad, state, step),
                _ => bail!(Value, "step: Adam has no variant {variant:?}"),
            }
        })
    };
    /// Steps by Adadelta: `step`, `square_avg`, `acc_delta`.
    adadelta_step(params: &[Tensor], grads: &[Tensor], states: &[Tensor], lr: f64, rho: f64, eps: f64, weight_decay: f64, maximize: bool) -> None [private] => {
        let adadelta = optim::Adadelta { lr, rho, eps, weight_decay, maximize };
        counted(params, grads, states, 2, &|parameter, grad, state, _| adadelta.update(parameter, grad, &state[0], &state[1]))
    };
    /// Steps by ASGD: `step`, `eta`, `mu`, `ax`.
    asgd_step(params: &[Tensor], grads: &[Tensor], states: &[Tensor], lr: f64, lambd: f64, alpha: f64, t0: f64, weight_decay: f64, maximize: bool) -> None [private]
        => counted(params, grads, states, 3, &|parameter, grad, state, step| {
            let (eta, mu) = (state[0].item()?.to_f64(), state[1].item()?.to_f64());
            optim::Asgd { eta, mu, lambd, weight_decay, maximize }.update(parameter, grad, &state[2])?;
            optim::set_number(&state[0], lr / (1.0 + lambd * lr * step).powf(alpha))?;
            optim::set_number(&state[1], 1.0 / (step - t0).max(1.0)).map(drop)
        });
    /// Steps by Rprop: `step`, `prev`, `step_size`.
    rprop_step(params: &[Tensor], grads: &[Tensor], states: &[Tensor], shrink: f64, growth: f64, least: f64, most: f64, maximize: bool) -> None [private] => {
        let rprop = optim::Rprop { etas: (shrink, growth), step_sizes: (least, most), maximize };
        counted(params, grads, states, 2, &|parameter, grad, state, _| rprop.update(parameter, grad, &state[0], &state[1]))
    };
    /// Steps one parameter by Adafactor: `step`, and `variance` or else `row_var` and `col_var`.
    adafactor_step(params: &[Tensor], grads: &[Tensor], states: &[Tensor], lr: f64, beta2_decay: f64, eps1: Option<f64>, eps2: f64, d: f64, weight_decay: f64, maximize: bool) -> None [private] => {
        let adafactor = optim::Adafactor { lr, beta2_decay, eps: (eps1, eps2), clip: d, weight_decay, maximize };
        counted(params, grads, states, states.len().max(2) - 1, &|parameter, grad, state, step| adafactor.update(parameter, grad, state, step))
    };
    /// Steps one matrix by Muon.
    muon_step(param: &Tensor, grad: &Tensor, momentum_buffer: &Tensor, lr: f64, gain: f64, weight_decay: f64, momentum: f64, nesterov: bool, a: f64, b: f64, c: f64, steps: i64, eps: f64) -> None [private]
        => optim::Muon { lr, gain, weight_decay, momentum, nesterov, coefficients: [a, b, c], steps, eps }.update(param, grad, momentum_buffer);
}

/// The `width` states of each parameter.
fn rows<'a, T>(
    params: &[Tensor],
    grads: &[Tensor],
    states: &'a [T],
    width: usize,
) -> Result<Chunks<'a, T>> {
    let (count, given) = (params.len(), [grads.len(), states.len()]);
    ensure!(
        given == [count, count * width],
        Value,
        "step: {count} parameters came with {given:?} gradients and states"
    );
    Ok(states.chunks(width))
}

type Update<'a> = &'a dyn Fn(&Tensor, &Tensor, &[Tensor], f64) -> Result<()>;

/// Counts a step for each parameter, and updates it with the `width` states after the count.
fn counted(
    params: &[Tensor],
    grads: &[Tensor],
    states: &[Tensor],
    width: usize,
    update: Update<'_>,
) -> Result<()> {
    for ((parameter, grad), state) in
        params.iter().zip(grads).zip(rows(params, grads, states, 1 + width)?)
    {
        update(parameter, grad, &state[1..], optim::count_step(&state[0])?)?;
    }
    Ok(())
}
