//! A weighted sum of outer products: the CP decomposition, by alternating least squares.

use rushlight_tensor::{Cutoff, Generator, Label, Term, promote_types};

use super::modes::{Iteration, check_rank, decomposable_norm};
use super::prelude::*;

/// The label of the outer products; a mode's label is its number.
const COMPONENT: Label = -1;

/// A tensor as `Σ weights[r] * factors[0][:, r] ⊗ factors[1][:, r] ⊗ ...`.
#[derive(Clone, Debug)]
pub struct Cp {
    /// `[rank]`.
    pub weights: Tensor,
    /// `[size, rank]`, with columns of length 1 (or 0) if they come from [`Cp::fit`].
    pub factors: Vec<Tensor>,
}

fn factor_term(mode: usize, factor: Tensor) -> Term {
    Term { tensor: factor, labels: vec![mode as Label, COMPONENT] }
}

/// The lengths of the columns, and their directions.
fn normalised(factor: &Tensor) -> Result<(Tensor, Tensor)> {
    let lengths = factor.vector_norm(2.0, 0, false)?;
    let directions = factor.div(&lengths.masked_fill(&lengths.eq(0)?, 1)?)?;
    Ok((lengths, directions))
}

impl Cp {
    /// Starts from random factors, drawn from `generator` or else from the global one.
    pub fn fit(
        x: &Tensor,
        rank: i64,
        iteration: &Iteration,
        generator: Option<&Generator>,
    ) -> Result<Self> {
        const OP: &str = "parafac";
        let (norm, rank) = (decomposable_norm(OP, x)?, check_rank(OP, rank)?);
        // Positive factors would all point much the same way, which slows the fit.
        let draw = |&size: &usize| {
            let factor = Tensor::empty([size, rank], x.dtype(), x.device())?;
            factor.normal_(0.0, 1.0, generator)?;
            Ok(normalised(&factor)?.1)
        };
        let factors = x.shape().iter().map(draw).collect::<Result<_>>()?;
        let mut fit = Self { weights: Tensor::ones(rank, x.dtype().real(), x.device())?, factors };
        iteration.run(OP, x, norm, || {
            (0..x.rank()).try_for_each(|mode| fit.refit(x, mode))?;
            fit.to_tensor()
        })?;
        Ok(fit)
    }

    /// Sets the weights and one factor to what fits best with the other factors.
    fn refit(&mut self, x: &Tensor, mode: usize) -> Result<()> {
        let mut terms = vec![Term { tensor: x.clone(), labels: (0..x.rank() as Label).collect() }];
        let mut gram = Tensor::scalar(1, x.dtype(), x.device())?;
        for (other, factor) in self.factors.iter().enumerate().filter(|(other, _)| *other != mode) {
            gram = gram.mul(&factor.t()?.matmul(&factor.conj()?)?)?;
            terms.push(factor_term(other, factor.conj()?));
        }
        let overlaps = Term::contract_all("parafac", terms, &[mode as Label, COMPONENT], None)?;
        // The Gram matrix is singular if the rank is higher than the tensor needs.
        let best = overlaps.matmul(&gram.pinv(Cutoff { atol: None, rtol: None }, true)?)?;
        (self.weights, self.factors[mode]) = normalised(&best)?;
        Ok(())
    }

    /// The whole tensor.
    pub fn to_tensor(&self) -> Result<Tensor> {
        const OP: &str = "cp_to_tensor";
        ensure!(!self.factors.is_empty(), Value, "{OP}: needs at least one factor");
        let mut terms = vec![Term { tensor: self.weights.clone(), labels: vec![COMPONENT] }];
        for (mode, factor) in self.factors.iter().enumerate() {
            ensure!(
                matches!(factor.shape(), &[_, rank] if self.weights.shape() == [rank]),
                Value,
                "{OP}: a factor of shape {} does not fit weights of shape {}",
                ShapeText(factor.shape()),
                ShapeText(self.weights.shape())
            );
            terms.push(factor_term(mode, factor.clone()));
        }
        let modes = Vec::from_iter(0..self.factors.len() as Label);
        let dtype = promote_types(self.weights.dtype(), self.factors[0].dtype())?;
        terms[0].tensor = self.weights.to_dtype(dtype)?;
        Term::contract_all(OP, terms, &modes, None)
    }
}
