//! Classical algebraic multigrid. The CPU builds the levels, and a cycle runs on the device.

use std::f64::consts::PI;
use std::sync::Arc;

use rushlight_ir::{DType, Device, Result, ShapeText, ensure};
use rushlight_tensor::{Cutoff, Dims, Tensor};

use super::on_host;
use super::operator::adjoint_of;
use super::vectors::{able_to_hold, double, epsilon, working_dtype};
use crate::sparse::{Csr, Per};

/// A coarsest level with more unknowns is only smoothed, and not inverted.
const LARGEST_INVERTED: usize = 1000;

/// How to build a [`Multigrid`].
#[derive(Clone, Copy, Debug)]
pub struct MultigridOptions {
    /// An unknown depends on those that pull on it with at least this share of the strongest pull.
    pub strength: f64,
    /// Smoothing steps before each coarse correction, and again after it.
    pub sweeps: usize,
    pub max_levels: usize,
    /// A level with so few unknowns is the last.
    pub max_coarse: usize,
}

impl Default for MultigridOptions {
    fn default() -> Self {
        Self { strength: 0.25, sweeps: 2, max_levels: 25, max_coarse: 10 }
    }
}

struct Level {
    a: Csr,
    /// A column: one over the sum of each row's sizes, so that `scale * a` has eigenvalues up to 1.
    scale: Tensor,
    below: Below,
}

enum Below {
    /// The restriction to the next level, and the interpolation from it.
    Level([Csr; 2]),
    Inverse(Tensor),
    Nothing,
}

/// A V-cycle, for use as a preconditioner. It is Hermitian and definite if the matrix is.
#[derive(Clone)]
pub struct Multigrid {
    levels: Arc<[Level]>,
    /// The step length of each sweep.
    weights: Arc<[f64]>,
    is_hermitian: bool,
}

fn largest(values: &Tensor) -> Result<f64> {
    if values.numel() == 0 {
        Ok(0.0)
    } else {
        Ok(values.abs()?.amax(Dims::ALL, false)?.item()?.to_f64())
    }
}

impl Multigrid {
    /// Coarsens a square matrix with no zero on its diagonal.
    pub fn new(a: &Csr, options: &MultigridOptions) -> Result<Self> {
        let &MultigridOptions { strength, sweeps, max_levels, max_coarse } = options;
        let [size, columns] = a.shape();
        ensure!(
            size == columns,
            Value,
            "amg: expected square matrix, but got shape=({size}, {columns})"
        );
        ensure!(
            (0.0..=1.0).contains(&strength),
            Value,
            "amg: strength must be from 0 to 1, but is {strength}"
        );
        ensure!(
            (1..=64).contains(&sweeps),
            Value,
            "amg: sweeps must be from 1 to 64, but is {sweeps}"
        );
        ensure!(max_levels > 0, Value, "amg: max_levels must be positive");
        let (device, dtype) = (a.device(), working_dtype(&[a.dtype()], a.device())?);
        let mut matrix = on_host::matrix(a)?;
        let is_hermitian = matrix.is_hermitian(100.0 * epsilon(dtype));
        let mut a = on_host::csr(&matrix, double(dtype), Device::Cpu)?;
        let mut above = largest(a.values())?;
        ensure!(above.is_finite(), Value, "amg: the matrix must not contain infs or NaNs");
        let is_regular = a.diagonal()?.ne(0)?.all(0, false)?.item()?.is_nonzero();
        ensure!(is_regular, Value, "amg: the matrix has a zero on its diagonal");

        let placed =
            |x: &Tensor| x.to_dtype(able_to_hold(dtype.real(), x.dtype()))?.to_device(device);
        let placed_matrix = |a: &Csr| {
            a.with_values(a.values().to_dtype(able_to_hold(dtype.real(), a.dtype()))?)?.to(device)
        };
        let mut levels = Vec::new();
        loop {
            let size = a.shape()[0];
            let sizes = a.with_values(a.values().abs()?)?.sum(Per::Row)?;
            let scale = a.diagonal()?.sgn()?.conj()?.div(&sizes.eq(0)?.choose(1, &sizes)?)?;
            let mut level = Level {
                a: placed_matrix(&a)?,
                scale: placed(&scale.unsqueeze(1)?)?,
                below: Below::Nothing,
            };
            let up = (size > max_coarse && levels.len() + 1 < max_levels).then(|| {
                on_host::csr(
                    &rushlight_sparse_linalg::interpolation(&matrix, strength),
                    DType::F64,
                    Device::Cpu,
                )
            });
            let Some(up) = up.transpose()?.filter(|up| (1..size).contains(&up.shape()[1])) else {
                if size <= LARGEST_INVERTED.max(max_coarse) {
                    // A singular matrix, as of a free boundary, leaves rounding errors in its null space.
                    let noise = above * (4.0 * epsilon(dtype)).max(1e-11);
                    let cutoff = Cutoff { atol: Some(noise.into()), rtol: None };
                    level.below =
                        Below::Inverse(placed(&a.to_dense()?.pinv(cutoff, is_hermitian)?)?);
                }
                levels.push(level);
                break;
            };
            let down = up.transpose()?;
            level.below = Below::Level([placed_matrix(&down)?, placed_matrix(&up)?]);
            levels.push(level);
            above = largest(a.values())?;
            a = down.matmul(&a.matmul(&up)?)?.canonical()?;
            matrix = on_host::matrix(&a)?;
        }
        // Together the steps make Chebyshev's polynomial, which is smallest from 1/4 to 1. That needs
        // real eigenvalues.
        let root = |sweep: usize| 0.625 + 0.375 * (PI * (sweep as f64 + 0.5) / sweeps as f64).cos();
        let weights =
            (0..sweeps).map(|sweep| if is_hermitian { root(sweep).recip() } else { 4.0 / 3.0 });
        Ok(Self { levels: levels.into(), weights: weights.collect(), is_hermitian })
    }

    pub(super) fn matrix(&self) -> &Csr {
        &self.levels[0].a
    }

    /// The unknowns and the entries of each level.
    pub fn sizes(&self) -> Vec<(usize, usize)> {
        self.levels.iter().map(|level| (level.a.shape()[0], level.a.nnz())).collect()
    }

    /// The cycle that is this one's adjoint.
    pub fn adjoint(&self) -> Result<Self> {
        if self.is_hermitian {
            return Ok(self.clone());
        }
        let flipped = |level: &Level| {
            let below = match &level.below {
                Below::Level(transfers) => Below::Level(transfers.clone()),
                Below::Inverse(inverse) => Below::Inverse(inverse.adjoint()?),
                Below::Nothing => Below::Nothing,
            };
            Ok(Level { a: adjoint_of(&level.a)?, scale: level.scale.conj()?, below })
        };
        Ok(Self { levels: self.levels.iter().map(flipped).collect::<Result<_>>()?, ..self.clone() })
    }

    /// One cycle from zero, for a vector or for columns.
    pub fn apply(&self, b: &Tensor) -> Result<Tensor> {
        let size = self.matrix().shape()[0];
        ensure!(
            matches!(*b.shape(), [rows] | [rows, _] if rows == size),
            Value,
            "amg: dimension mismatch: expected {size} rows, but got shape {}",
            ShapeText(b.shape())
        );
        let b = b.to_dtype(able_to_hold(self.matrix().dtype(), b.dtype()))?;
        if b.rank() == 1 { self.cycle(0, &b.unsqueeze(1)?)?.squeeze(1) } else { self.cycle(0, &b) }
    }

    fn cycle(&self, depth: usize, b: &Tensor) -> Result<Tensor> {
        let Level { a, scale, below } = &self.levels[depth];
        if let Below::Inverse(inverse) = below {
            return inverse.to_dtype(b.dtype())?.matmul(b);
        }
        let residual = |x: &Tensor| b.sub(&a.matmul_dense(x)?);
        let smooth = |x: Tensor, &weight: &f64| x.add(&residual(&x)?.mul(scale)?.mul(weight)?);
        let mut x =
            self.weights[1..].iter().try_fold(b.mul(scale)?.mul(self.weights[0])?, smooth)?;
        if let Below::Level([down, up]) = below {
            let coarse = down.matmul_dense(&residual(&x)?)?;
            x = x.add(&up.matmul_dense(&self.cycle(depth + 1, &coarse)?)?)?;
        }
        self.weights.iter().rev().try_fold(x, smooth)
    }
}
