//! The updates of the optimizers. Most are one pointwise kernel for a parameter. Their settings
//! are run-time scalars, so a schedule compiles nothing.

mod adam;
mod muon;
mod scaled;
mod sgd;
mod update;

pub use adam::{Adam, AdamState};
pub use muon::Muon;
pub use scaled::{Adadelta, Adafactor, Adagrad, RmsProp, RmsPropState};
pub use sgd::{Asgd, Rprop, Sgd};

use crate::prelude::*;

/// Replaces the value of a tensor of one element, and returns it as the dtype rounds it. Nothing is
/// queued, so this neither forces a flush nor costs a kernel.
pub fn set_number(tensor: &Tensor, value: f64) -> Result<f64> {
    let (shape, dtype) = (tensor.shape(), tensor.dtype());
    tensor.set_data(&Tensor::from_scalars(&[value.into()], shape, dtype, tensor.device())?)?;
    Ok(crate::host::rounded(value.into(), dtype).to_f64())
}

/// Adds one to a step count, a tensor of one element, and returns the sum.
pub fn count_step(count: &Tensor) -> Result<f64> {
    set_number(count, count.item()?.to_f64() + 1.0)
}
