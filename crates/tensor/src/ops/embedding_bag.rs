//! Sums, means and maxima of sets of embeddings.

use super::scatter::ScatterReduction;
use crate::prelude::*;

/// How tokens form bags, and what becomes of each bag.
#[derive(Clone, Copy)]
pub struct Bags<'a> {
    /// Where each bag starts in a vector of tokens. Without them, each row of a matrix is a bag.
    pub offsets: Option<&'a Tensor>,
    /// Whether the offsets end with the end of the last bag.
    pub includes_end: bool,
    /// `Sum`, `Mean` or `Max`.
    pub reduction: ScatterReduction,
    /// A factor for each token.
    pub weights: Option<&'a Tensor>,
    /// A token that counts as absent.
    pub padding: Option<i64>,
    pub scale_by_frequency: bool,
}

const OP: &str = "embedding_bag";

impl Bags<'_> {
    /// The bag of each token, and how many there are. A token in none gets that number.
    fn of_tokens(self, tokens: &Tensor) -> Result<(Tensor, usize)> {
        let places = Tensor::arange_to(tokens.numel(), tokens.device())?;
        match (tokens.shape(), self.offsets) {
            (&[bags, length], None) => Ok((places.div_trunc(length.max(1))?, bags)),
            ([_], Some(offsets)) if offsets.rank() == 1 => {
                super::gather::require_indices(OP, offsets)?;
                let Some(bags) = offsets.numel().checked_sub(usize::from(self.includes_end)) else {
                    bail!(Runtime, "{OP}: include_last_offset needs at least one offset")
                };
                let starts_well =
                    offsets.slice(0, None, Some(1), 1)?.eq(0)?.all(Dims::ALL, false)?;
                let rises = offsets.diff(1, 0)?.ge(0)?.all(Dims::ALL, false)?;
                let valid =
                    offsets.le(tokens.numel())?.logical_and(&starts_well.logical_and(&rises)?)?;
                let problem = "offsets must rise from 0, and stay within the input";
                let passed = offsets.provided(OP, &valid, problem)?.searchsorted(&places, true)?;
                Ok((passed.sub(1)?.clamp_min(0)?, bags))
            }
            (shape, _) => bail!(
                Value,
                "{OP}: needs a matrix, or a vector and a vector of offsets, but got shape {}",
                ShapeText(shape)
            ),
        }
    }
}

impl Tensor {
    /// For each bag of `tokens`, the reduction of their rows of this table; zeros for an empty one.
    pub fn embedding_bag(&self, tokens: &Tensor, bags: Bags<'_>) -> Result<Tensor> {
        let ((mut bag, count), flat) = (bags.of_tokens(tokens)?, tokens.flatten(0, -1)?);
        let mut rows = self.embedding(&flat, bags.padding, bags.scale_by_frequency)?;
        if let Some(weights) = bags.weights {
            let (want, got) = (ShapeText(tokens.shape()), ShapeText(weights.shape()));
            ensure!(want.0 == got.0, Value, "{OP}: tokens of shape {want} have weights of {got}");
            ensure!(
                bags.reduction == ScatterReduction::Sum,
                NotImplemented,
                "{OP}: per_sample_weights need the mode 'sum'"
            );
            super::product::same_dtype(OP, self, [weights])?;
            rows = rows.mul(&weights.flatten(0, -1)?.unsqueeze(1)?)?;
        }
        if let Some(padding) = bags.padding {
            bag =
                flat.eq(padding.rem_euclid(self.shape()[0].max(1) as i64))?.choose(count, &bag)?;
        }
        let (bag, rows) = (bag.known_below(count + 1), rows.widened()?);
        let zeros = Tensor::filled(&[count + 1, self.shape()[1]], 0, rows.dtype(), self.device())?;
        let reduced = match bags.reduction {
            ScatterReduction::Sum => zeros.index_add(0, &bag, &rows)?,
            other => zeros.index_reduce(0, &bag, &rows, other, false)?,
        };
        reduced.narrow(0, 0, count as i64)?.to_dtype(self.dtype())?.copy()
    }
}
