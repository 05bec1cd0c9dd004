//! A chain of cores with three modes each: the tensor train, or matrix product state.

use super::modes::{check_rank, decomposable_norm};
use super::prelude::*;
use super::svd::{Cutoff, Truncation, check_tolerance};

/// The cores `[rank, size, next rank]` of `x`, split off from the left.
///
/// `ranks` holds the highest for all links, or one for each with a 1 at both ends. Where they allow
/// it, the error stays within `tolerance` times the norm of `x`, at the lowest ranks that ensure so.
pub fn tensor_train(x: &Tensor, ranks: &[i64], tolerance: f64) -> Result<Vec<Tensor>> {
    const OP: &str = "tensor_train";
    check_tolerance(OP, "tol", tolerance)?;
    decomposable_norm(OP, x)?;
    let links = x.rank() - 1;
    let ranks = match ranks {
        [all] => vec![*all; links],
        [1, inner @ .., 1] if inner.len() == links => inner.to_vec(),
        _ => bail!(
            Value,
            "{OP}: ranks for shape {} are one number, or {} that begin and end with 1; got {}",
            ShapeText(x.shape()),
            links + 2,
            ShapeText(ranks)
        ),
    };
    // The links' squared errors add up, and what is left to split is never longer than `x`.
    let share = tolerance * tolerance / links as f64;
    let cutoff = if tolerance > 0.0 { Cutoff::Relative(share) } else { Cutoff::Absolute(0.0) };
    let (mut cores, mut rest, mut before) = (Vec::new(), x.clone(), 1);
    for (&size, rank) in x.shape().iter().zip(ranks) {
        let truncation = Truncation { cutoff, maxdim: check_rank(OP, rank)?, ..Default::default() };
        let matrix = rest.reshape([before * size, rest.numel() / (before * size)])?;
        let ([u, values, _], _) = truncation.apply(OP, &matrix)?;
        // Unlike `values * vh`, this has the right gradient where kept values are equal.
        rest = u.adjoint()?.matmul(&matrix)?;
        cores.push(u.reshape([before, size, values.numel()])?);
        before = values.numel();
    }
    cores.push(rest.unsqueeze(-1)?);
    Ok(cores)
}

/// The whole tensor of a train.
pub fn tt_to_tensor(cores: &[Tensor]) -> Result<Tensor> {
    const OP: &str = "tt_to_tensor";
    let mut link = 1;
    for (place, core) in cores.iter().enumerate() {
        link = match *core.shape() {
            [before, _, after] if before == link => after,
            _ => {
                let shape = ShapeText(core.shape());
                bail!(Value, "{OP}: core {place} has shape {shape}, not ({link}, size, rank)")
            }
        };
    }
    let (Some((first, rest)), 1) = (cores.split_first(), link) else {
        bail!(Value, "{OP}: a train ends with a core of shape (rank, size, 1)");
    };
    let mut rest = rest.iter();
    rest.try_fold(first.squeeze(0)?, |x, core| x.tensordot(core, &[-1], &[0]))?.squeeze(-1)
}
