//! Recurrent layers. `weights` holds `weight_ih`, `weight_hh`, `bias_ih`, `bias_hh`, `weight_hr`.

use super::prelude::*;

ops! {
    /// The state after one step.
    recurrent_step(mode: &str, input: &Tensor, state: &[Tensor], weights: &[Option<Tensor>]) -> [Tensor]
        [private autocast(lower)] => layer(mode, weights)?.step(input, state);
    /// The outputs of all steps, and the last state.
    recurrent_run(mode: &str, input: &Tensor, state: &[Tensor], weights: &[Option<Tensor>], reverse: bool) -> any
        [private autocast(lower)] => layer(mode, weights)?.run(input, state, reverse);
    /// The same for the rows of a packed sequence.
    recurrent_run_packed(mode: &str, input: &Tensor, state: &[Tensor], weights: &[Option<Tensor>], reverse: bool, batch_sizes: &[i64]) -> any
        [private autocast(lower)] => layer(mode, weights)?.run_packed(input, batch_sizes, state, reverse);
}

pub(super) fn layer<'a>(mode: &str, weights: &'a [Option<Tensor>]) -> Result<Recurrence<'a>> {
    let cell = match mode {
        "RNN_TANH" => Cell::Tanh,
        "RNN_RELU" => Cell::Relu,
        "GRU" => Cell::Gru,
        "LSTM" => Cell::Lstm,
        _ => bail!(Value, "rnn: unknown mode '{mode}'"),
    };
    let [Some(weight_ih), Some(weight_hh), bias_ih, bias_hh, weight_hr] = weights else {
        bail!(Value, "rnn: expected two weights, two optional biases and an optional projection")
    };
    let [bias_ih, bias_hh, weight_hr] = [bias_ih, bias_hh, weight_hr].map(Option::as_ref);
    Ok(Recurrence { cell, weight_ih, weight_hh, bias_ih, bias_hh, weight_hr })
}
