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
}
