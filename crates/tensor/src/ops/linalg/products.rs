//! Powers, chains and the other products of `torch.linalg`.

use super::prelude::*;
use crate::ops::product::same_dtype;

/// The most matrices whose cheapest order is sought, which takes cubic time.
const MOST_ORDERED: usize = 256;

/// For each run `first..=last` of a chain, the matrix after which its product is best split.
fn cheapest_splits(sides: &[usize]) -> Vec<Vec<usize>> {
    let count = sides.len() - 1;
    let (mut costs, mut splits) = (vec![vec![0.0; count]; count], vec![vec![0; count]; count]);
    for first in (0..count).rev() {
        for last in first + 1..count {
            let outer = sides[first] as f64 * sides[last + 1] as f64;
            let cost =
                |at: usize| costs[first][at] + costs[at + 1][last] + outer * sides[at + 1] as f64;
            let best =
                (first..last).rev().min_by(|&a, &b| cost(a).total_cmp(&cost(b))).unwrap_or(first);
            (costs[first][last], splits[first][last]) = (cost(best), best);
        }
    }
    splits
}

fn multiply_run(
    chain: &[Tensor],
    splits: &[Vec<usize>],
    first: usize,
    last: usize,
) -> Result<Tensor> {
    if first == last {
        return Ok(chain[first].clone());
    }
    let at = splits[first][last];
    multiply_run(chain, splits, first, at)?.matmul(&multiply_run(chain, splits, at + 1, last)?)
}

blocking! {
    /// The product of `exponent` copies of a square matrix, or of its inverse.
    matrix_power(exponent: i64) -> Tensor = matrix_power_async;
}

impl Tensor {
    /// [`Tensor::matrix_power`], for hosts that cannot wait for a GPU.
    pub async fn matrix_power_async(&self, exponent: i64) -> Result<Tensor> {
        check_square_shape("linalg.matrix_power", self)?;
        if exponent == 0 {
            // Selecting nothing of `self` still gives it a gradient, of zero.
            let never = Tensor::filled(&[], false, DType::Bool, self.device())?;
            return never.choose(self, &self.identity_matrix(self.sides())?);
        }
        let base = if exponent < 0 { self.inv_async().await? } else { self.copy()? };
        let count = exponent.unsigned_abs();
        (0..count.ilog2()).rev().try_fold(base.clone(), |power, bit| {
            let square = power.matmul(&power)?;
            if count >> bit & 1 == 1 { square.matmul(&base) } else { Ok(square) }
        })
    }

    /// The product of two or more matrices, in the cheapest order. The ends may be vectors.
    pub fn multi_dot(tensors: &[Tensor]) -> Result<Tensor> {
        let (op, count) = ("linalg.multi_dot", tensors.len());
        ensure!(count >= 2, Runtime, "{op}: expected at least 2 tensors, but got {count}");
        same_dtype(op, &tensors[0], tensors)?;
        let as_matrix = |(place, tensor): (usize, &Tensor)| match tensor.rank() {
            2 => Ok(tensor.clone()),
            1 if place == 0 => tensor.unsqueeze(0),
            1 if place == count - 1 => tensor.unsqueeze(1),
            rank => {
                bail!(Runtime, "{op}: tensor {place} must be a matrix, but has {rank} dimensions")
            }
        };
        let chain = tensors.iter().enumerate().map(as_matrix).collect::<Result<Vec<_>>>()?;
        let mut product: Option<Tensor> = None;
        for run in chain.chunks(MOST_ORDERED) {
            let rows = run.iter().map(|matrix| matrix.sides()[0]);
            let sides = Vec::from_iter(rows.chain([run[run.len() - 1].sides()[1]]));
            let part = multiply_run(run, &cheapest_splits(&sides), 0, run.len() - 1)?;
            product = Some(product.map_or(Ok(part.clone()), |earlier| earlier.matmul(&part))?);
        }
        let mut product = product.expect("there are matrices");
        for (end, dim) in [(count - 1, 1), (0, 0)] {
            if tensors[end].rank() == 1 {
                product = product.squeeze(dim)?;
            }
        }
        Ok(product)
    }

    /// The Kronecker product.
    pub fn kron(&self, other: &Tensor) -> Result<Tensor> {
        let rank = self.rank().max(other.rank());
        let padded = |x: &Tensor| batched(&vec![1; rank - x.rank()], x.shape());
        let (outer, inner) = (padded(self), padded(other));
        let left = self.reshape(Vec::from_iter(outer.iter().flat_map(|&size| [size, 1])))?;
        let right = other.reshape(Vec::from_iter(inner.iter().flat_map(|&size| [1, size])))?;
        left.mul(&right)?.reshape(Vec::from_iter(outer.iter().zip(&inner).map(|(a, b)| a * b)))
    }

    /// The Kronecker products of the columns of two matrices, pair by pair.
    pub fn khatri_rao(&self, other: &Tensor) -> Result<Tensor> {
        let (a, b) = (ShapeText(self.shape()), ShapeText(other.shape()));
        let fits = self.rank() >= 2 && other.rank() >= 2 && self.sides()[1] == other.sides()[1];
        ensure!(
            fits,
            Value,
            "khatri_rao: needs matrices with as many columns, but got {a} and {b}"
        );
        self.unsqueeze(-2)?.mul(&other.unsqueeze(-3)?)?.flatten(-3, -2)
    }

    /// The cross product along `dim`, or else along the first dimension of size 3.
    pub fn cross(&self, other: &Tensor, dim: Option<i64>) -> Result<Tensor> {
        let (a, b) = (ShapeText(self.shape()), ShapeText(other.shape()));
        ensure!(
            self.rank() == other.rank(),
            Runtime,
            "cross: {a} and {b} differ in their dimensions"
        );
        same_dtype("cross", self, [other])?;
        let first = self.shape().iter().position(|&size| size == 3).map(|dim| dim as i64);
        let dim = dim
            .or(first)
            .ok_or_else(|| error!(Runtime, "cross: {a} has no dimension of size 3"))?;
        let sizes = [self.size(dim)?, other.size(dim)?];
        ensure!(sizes == [3, 3], Runtime, "cross: dimension {dim} of {a} and {b} must have size 3");
        let (x, y) = (self.widened()?.unbind(dim)?, other.widened()?.unbind(dim)?);
        let component = |(j, k): (usize, usize)| x[j].mul(&y[k])?.sub(&x[k].mul(&y[j])?);
        let components = [(1, 2), (2, 0), (0, 1)].into_iter().map(component);
        Tensor::stack(&components.collect::<Result<Vec<_>>>()?, dim)?.to_dtype(self.dtype())
    }

    /// The sums of `conj(self) * other` along `dim`.
    pub fn vecdot(&self, other: &Tensor, dim: i64) -> Result<Tensor> {
        let dtype = self.dtype();
        ensure!(
            is_differentiable(dtype),
            Runtime,
            "linalg.vecdot: expected fractions, not {dtype}"
        );
        same_dtype("linalg.vecdot", self, [other])?;
        self.widened()?.conj()?.mul(&other.widened()?)?.sum(dim, false)?.to_dtype(dtype)
    }

    /// The powers `0..count` of each element, along a new last dimension.
    pub fn vander(&self, count: usize) -> Result<Tensor> {
        let x =
            if is_differentiable(self.dtype()) { self.clone() } else { self.to_dtype(DType::I64)? };
        let repeated = x.unsqueeze(-1)?.expand(batched(x.shape(), &[count]))?;
        let is_first = Tensor::arange_to(count, x.device())?.eq(0)?;
        is_first.choose(1, &repeated)?.cumprod(-1, None)
    }
}
