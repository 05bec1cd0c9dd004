//! Directions of vectors, and distances between them.

use crate::prelude::*;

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
            let gaps = a.unsqueeze(-2)?.sub(&b.unsqueeze(-3)?)?;
            if gaps.size(-1)? == 0 { gaps.sum(-1, false) } else { gaps.vector_norm(p, -1, false) }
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
        let rows = self.shape()[0] as i64;
        let pairs = Tensor::triangle_indices(rows, rows, 1, true, self.device())?;
        let places = pairs.select(0, 0)?.mul(rows)?.add(&pairs.select(0, 1)?)?;
        self.cdist(self, p, false)?.take(&places)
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
