//! One layer of a recurrent network, in one direction.

use crate::prelude::*;

/// The rule of one time step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cell {
    Tanh,
    Relu,
    Gru,
    Lstm,
}

/// A recurrent layer, with PyTorch's order of gates in its weights.
#[derive(Clone, Copy)]
pub struct Recurrence<'a> {
    pub cell: Cell,
    pub weight_ih: &'a Tensor,
    pub weight_hh: &'a Tensor,
    pub bias_ih: Option<&'a Tensor>,
    pub bias_hh: Option<&'a Tensor>,
    /// Projects an LSTM's hidden state.
    pub weight_hr: Option<&'a Tensor>,
}

impl Recurrence<'_> {
    /// The state after `input`. A state is `[hidden]`, or for an LSTM `[hidden, cell]`.
    pub fn step(&self, input: &Tensor, state: &[Tensor]) -> Result<Vec<Tensor>> {
        self.advance(&input.linear(self.weight_ih, self.bias_ih)?, state)
    }

    /// The hidden state after each step of `[time, batch, features]`, and the last whole state.
    pub fn run(
        &self,
        input: &Tensor,
        state: &[Tensor],
        reverse: bool,
    ) -> Result<(Tensor, Vec<Tensor>)> {
        // The inputs of all steps take one large product.
        let mut steps = input.linear(self.weight_ih, self.bias_ih)?.unbind(0)?;
        ensure!(!steps.is_empty(), Runtime, "rnn: the sequence must not be empty");
        let mut state = state.to_vec();
        for turn in 0..steps.len() {
            let time = if reverse { steps.len() - 1 - turn } else { turn };
            state = self.advance(&steps[time], &state)?;
            steps[time] = state[0].clone();
        }
        Ok((Tensor::stack(&steps, 0)?, state))
    }

    /// As [`Recurrence::run`], on the rows of a packed sequence: at each step, those of the first
    /// `batch_sizes[step]` sequences.
    pub fn run_packed(
        &self,
        input: &Tensor,
        batch_sizes: &[i64],
        first: &[Tensor],
        reverse: bool,
    ) -> Result<(Tensor, Vec<Tensor>)> {
        let mut steps =
            input.linear(self.weight_ih, self.bias_ih)?.split_with_sizes(batch_sizes, 0)?;
        ensure!(!steps.is_empty(), Runtime, "rnn: the sequence must not be empty");
        let rows = |state: &[Tensor], start: Option<i64>, end: Option<i64>| -> Result<Vec<_>> {
            state.iter().map(|part| part.slice(0, start, end, 1)).collect()
        };
        let mut state = first.to_vec();
        for turn in 0..steps.len() {
            let time = if reverse { steps.len() - 1 - turn } else { turn };
            let running = Some(batch_sizes[time]);
            let moved = self.advance(&steps[time], &rows(&state, None, running)?)?;
            steps[time] = moved[0].clone();
            let pairs = moved.into_iter().zip(rows(&state, running, None)?);
            let joined = |(moved, resting): (Tensor, Tensor)| match resting.numel() {
                0 => Ok(moved),
                _ => Tensor::cat(&[moved, resting], 0),
            };
            state = pairs.map(joined).collect::<Result<_>>()?;
        }
        Ok((Tensor::cat(&steps, 0)?, state))
    }

    fn advance(&self, driven: &Tensor, state: &[Tensor]) -> Result<Vec<Tensor>> {
        let (gates, parts) = match self.cell {
            Cell::Tanh | Cell::Relu => (1, 1),
            Cell::Gru => (3, 1),
            Cell::Lstm => (4, 2),
        };
        ensure!(
            state.len() == parts,
            Runtime,
            "rnn: expected {parts} state tensors, but got {}",
            state.len()
        );
        let fed = state[0].linear(self.weight_hh, self.bias_hh)?;
        let (want, got) = (ShapeText(driven.shape()), ShapeText(fed.shape()));
        ensure!(
            want.0 == got.0,
            Runtime,
            "rnn: the input gives gates of shape {want}, but the state {got}"
        );
        let split = |all: &Tensor| all.unflatten(-1, [gates, -1])?.unbind(-2);
        Ok(match self.cell {
            Cell::Tanh => vec![driven.add(&fed)?.tanh()?],
            Cell::Relu => vec![driven.add(&fed)?.relu()?],
            Cell::Gru => {
                let (x, h) = (split(driven)?, split(&fed)?);
                let (reset, keep) = (x[0].add(&h[0])?.sigmoid()?, x[1].add(&h[1])?.sigmoid()?);
                let fresh = h[2].mul(&reset)?.add(&x[2])?.tanh()?;
                vec![state[0].sub(&fresh)?.mul(&keep)?.add(&fresh)?]
            }
            Cell::Lstm => {
                let gate = split(&driven.add(&fed)?)?;
                let (want, got) = (ShapeText(gate[0].shape()), ShapeText(state[1].shape()));
                ensure!(
                    want.0 == got.0,
                    Runtime,
                    "lstm: expected a cell state of shape {want}, but got {got}"
                );
                let written = gate[0].sigmoid()?.mul(&gate[2].tanh()?)?;
                let cell = gate[1].sigmoid()?.mul(&state[1])?.add(&written)?;
                let hidden = gate[3].sigmoid()?.mul(&cell.tanh()?)?;
                vec![
                    self.weight_hr
                        .map_or(Ok(hidden.clone()), |weight| hidden.linear(weight, None))?,
                    cell,
                ]
            }
        })
    }
}
