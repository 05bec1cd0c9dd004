//! Random labelled tensors.

use rushlight_tensor::{Generator, QrMode};

use super::itensor::dims_of;
use super::prelude::*;

/// What [`ITensor::random`] draws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Distribution {
    /// Elements that are uniform on `[0, 1)`.
    #[default]
    Uniform,
    /// Standard normal elements.
    Normal,
    /// A matrix with orthonormal rows or columns, uniform among all such.
    Orthogonal,
}

impl ITensor {
    /// Draws from `generator`, or else from the global one.
    pub fn random(
        inds: Vec<Index>,
        distribution: Distribution,
        dtype: DType,
        device: Device,
        generator: Option<&Generator>,
    ) -> Result<Self> {
        let mut values = Tensor::empty(dims_of(&inds), dtype, device)?;
        match distribution {
            Distribution::Uniform => values.uniform_(0.0, 1.0, generator),
            _ => values.normal_(0.0, 1.0, generator),
        }?;
        if distribution == Distribution::Orthogonal {
            let &[rows, columns] = values.shape() else {
                bail!(Value, "random_itensor: orthogonal needs 2 indices, not {}", inds.len());
            };
            let upright = |matrix: Tensor| if rows < columns { matrix.t() } else { Ok(matrix) };
            let (q, r) = upright(values)?.qr(QrMode::Reduced)?;
            // A positive diagonal makes the factorisation unique, and so the distribution uniform.
            let signs = r.diagonal(0, 0, 1)?.real()?.lt(0)?.to_dtype(dtype)?.mul(-2)?.add(1)?;
            values = upright(q.mul(&signs)?)?.contiguous()?;
        }
        Self::new(values, inds)
    }
}
