//! Directions of vectors, and distances between them.

use super::positions::counting_dtype;
use crate::prelude::*;

/// The places, in order, of the elements above the diagonal of a matrix that is not tall.
pub(super) fn places_above_diagonal(rows: usize, columns: usize, device: Device) -> Result<Tensor> {
    let pairs = |side: usize| side * side.saturating_sub(1) / 2;
    let numbers = Tensor::arange_to(pairs(columns) - pairs(columns - rows), device)?;
    let numbers = numbers.to_dtype(counting_dtype((columns + 2).saturating_pow(2)))?;
    // Counted from the end, the rows of the triangle have 1, 2, 3... elements.
    let from_end = numbers.rsub(pairs(columns) as i64 - 1)?;
    let triangular = |n: &Tensor| n.mul(&n.add(1)?)?.bitwise_right_shift(1);
    let guess = from_end.to_dtype(DType::F32)?.mul(2)?.sqrt()?.to_dtype(numbers.dtype())?;
    let shorter = guess.sub(&triangular(&guess)?.gt(&from_end)?.to_dtype(numbers.dtype())?)?;
    let skipped = triangular(&shorter.rsub(columns as i64 - 1)?)?;
    Ok(numbers.add(&skipped)?.to_dtype(DType::I64)?.known_below(rows * columns))
}

/// The two sets of rows, laid out for a fold over their coordinates, which is along the dimension
/// given. Short rows are folded side by side.
pub(super) fn facing(a: &Tensor, b: &Tensor) -> Result<(Tensor, Tensor, i64)> {
    if a.device() != Device::Cpu || a.size(-1)? > 128 || b.size(-2)? < 32 {
        return Ok((a.unsqueeze(-2)?, b.unsqueeze(-3)?, -1));
    }
    Ok((a.contiguous()?.unsqueeze(-1)?, b.mt()?.contiguous()?.unsqueeze(-3)?, -2))
}

impl Tensor {
    /// Divides by the `p`-norm over `dims`, or by `eps` if that is larger.
    pub fn normalize(&self, p: f64, dims: impl Into<Dims>, eps: f64) -> Result<Tensor> {
        self.div(&self.vector_norm(p, dims, true)?.clamp_min(eps)?)
    }

    /// The cosine of the angle between vectors along `dim`, whose norms count as at least `eps`.
    pub fn cosine_similarity(&self, other: &Tensor, dim: i64, eps: f64) -> Result<Tensor> {
        let dtype = result_type(&[self.into(), other.into()])?;
        ensure!(
            dtype.is_float(),
            Runtime,
            "cosine_similarity: expected floating-point operands, but got {dtype}"
        );
        let pair = Tensor::broadcast_tensors(&[self.to_dtype(dtype)?, other.to_dtype(dtype)?])?;
        let unit = |x: &Tensor| x.widened()?.normalize(2.0, dim, eps);
        unit(&pair[0])?.mul(&unit(&pair[1])?)?.sum(dim, false)?.to_dtype(dtype)
    }

    /// The `p`-norm of `self - other + eps` along the last dimension.
    pub fn pairwise_distance(
        &self,
        other: &Tensor,
        p: f64,
        eps: f64,
        keepdim: bool,
    ) -> Result<Tensor> {
        self.sub(other)?.add(eps)?.vector_norm(p, -1, keepdim)
    }

    /// The `p`-norm distances between the rows of `[.., m, d]` and those of `[.., n, d]`. With
    /// `by_product`, Euclidean ones come from a matrix product, which loses digits on close rows.
    pub fn cdist(&self, other: &Tensor, p: f64, by_product: bool) -> Result<Tensor> {
        let (left, right) = (ShapeText(self.shape()), ShapeText(other.shape()));
        ensure!(
            self.rank().min(other.rank()) >= 2 && left.0.last() == right.0.last(),
            Runtime,
            "cdist: cannot compare the rows of {left} with those of {right}"
        );
        ensure!(p >= 0.0, Runtime, "cdist: p must not be negative, but is {p}");
        self.check_float("cdist")?;
        super::product::same_dtype("cdist", self, [other])?;
        if p == 2.0 && by_product {
            let (a, b) = (self.widened()?, other.widened()?);
            let lengths = a.square()?.sum(-1, true)?.add(&b.square()?.sum(-1, true)?.mt()?)?;
            let squares = lengths.sub(&a.matmul(&b.mt()?)?.mul(2)?)?;
            let touches = squares.le(0)?;
            return touches
                .choose(0, &touches.choose(1, &squares)?.sqrt()?)?
                .to_dtype(self.dtype());
        }
        let distances = move |a: &Tensor, b: &Tensor| {
            let (a, b, dim) = facing(a, b)?;
            let gaps = a.sub(&b)?;
            if gaps.size(dim)? == 0 {
                gaps.sum(dim, false)
            } else {
                gaps.vector_norm(p, dim, false)
            }
        };
        // Backward computes the differences again, so that they are never stored.
        let out = untracked(|| distances(self, other))?;
        Derivative::of("CdistBackward0", [self, other]).save(self).save(other).jointly(
            out,
            move |pass| {
                pass.through(&[pass.optional(0), pass.optional(1)], &|inputs| match inputs {
                    [Some(a), Some(b)] => distances(a, b),
                    _ => bail!(Runtime, "cdist: an input was not saved"),
                })
            },
        )
    }

    /// The `p`-norm distance of each pair of rows, in the order of a matrix's upper triangle.
    pub fn pdist(&self, p: f64) -> Result<Tensor> {
        let shape = ShapeText(self.shape());
        ensure!(self.rank() == 2, Runtime, "pdist: needs a matrix, not shape {shape}");
        self.between_pairs(&|first, later| first.cdist(later, p, false))
    }

    /// The upper triangle of `distances(self, self)`, of which strips are worked out in turn.
    pub(super) fn between_pairs(
        &self,
        distances: &dyn Fn(&Tensor, &Tensor) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let rows = self.size(0)?;
        let height = rows.div_ceil(16).max(128);
        let strip = |first: usize| {
            let (later, count) =
                (self.narrow(0, first as i64, (rows - first) as i64)?, height.min(rows - first));
            let places = places_above_diagonal(count, rows - first, self.device())?;
            distances(&later.narrow(0, 0, count as i64)?, &later)?.take(&places)
        };
        match &(0..rows.max(1)).step_by(height).map(strip).collect::<Result<Vec<_>>>()?[..] {
            [only] => Ok(only.clone()),
            strips => Tensor::cat(strips, 0),
        }
    }

    /// Scales down each slice along `dim` whose `p`-norm is above `limit`.
    pub fn renorm(&self, p: f64, dim: i64, limit: f64) -> Result<Tensor> {
        ensure!(
            self.rank() > 1 && p > 0.0 && limit >= 0.0,
            Runtime,
            "renorm: needs two dimensions, p > 0 and maxnorm >= 0, but got shape {}, {p} and {limit}",
            ShapeText(self.shape())
        );
        let axis = wrap_dim("renorm", dim, self.rank())?;
        let others: DimSet = (0..self.rank()).filter(|&other| other != axis).collect();
        let norms = self.vector_norm(p, others, true)?;
        self.mul(&norms.gt(limit)?.choose(&norms.add(1e-7)?.rdiv(limit)?, 1)?)
    }
}
