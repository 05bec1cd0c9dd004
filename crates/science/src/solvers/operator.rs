//! Whatever can multiply a vector.

use std::sync::Arc;

use num_complex::Complex64;
use rushlight_ir::{DType, Device, Result, ShapeText, bail, ensure};
use rushlight_tensor::Tensor;

use super::factors::Factors;
use super::multigrid::Multigrid;
use super::system::{self, Method, Options};
use super::task::{Call, Link, Pending};
use super::vectors::{able_to_hold, plus, scalar};
use crate::sparse::Csr;

/// A linear map: a matrix, a preconditioner, or products that the caller computes.
#[derive(Clone)]
pub struct Operator {
    shape: [usize; 2],
    dtype: DType,
    device: Device,
    pub(super) kind: Kind,
}

#[derive(Clone)]
pub(super) enum Kind {
    Identity,
    Sparse(Csr),
    Dense(Tensor),
    Diagonal(Tensor),
    Factors {
        factors: Factors,
        adjoint: bool,
    },
    Multigrid(Multigrid),
    Callback {
        number: usize,
        adjoint: bool,
        keeps_graph: bool,
    },
    /// The first plus a multiple of the second.
    Sum(Arc<[Operator; 2]>, Complex64),
    Product(Arc<[Operator; 2]>),
    /// Solves by GMRES to this tolerance.
    Inverse(Arc<Operator>, f64),
    /// The real or the imaginary part of a product with a real vector.
    Part {
        whole: Arc<Operator>,
        imaginary: bool,
    },
}

impl From<Csr> for Operator {
    fn from(a: Csr) -> Self {
        Self { shape: a.shape(), dtype: a.dtype(), device: a.device(), kind: Kind::Sparse(a) }
    }
}

/// Solves with the factors.
impl From<Factors> for Operator {
    fn from(factors: Factors) -> Self {
        let ([rows, columns], dtype, device) = (factors.shape(), factors.dtype(), factors.device());
        Self {
            shape: [columns, rows],
            dtype,
            device,
            kind: Kind::Factors { factors, adjoint: false },
        }
    }
}

/// Runs one cycle.
impl From<Multigrid> for Operator {
    fn from(cycle: Multigrid) -> Self {
        Self { kind: Kind::Multigrid(cycle.clone()), ..cycle.matrix().clone().into() }
    }
}

impl Operator {
    /// A dense matrix.
    pub fn dense(a: Tensor) -> Result<Self> {
        let &[rows, columns] = a.shape() else {
            bail!(Value, "expected a matrix, but got shape {}", ShapeText(a.shape()));
        };
        Ok(Self {
            shape: [rows, columns],
            dtype: a.dtype(),
            device: a.device(),
            kind: Kind::Dense(a),
        })
    }

    /// A map whose products a task asks for, with a [`Call::Apply`] of this `number`.
    pub fn callback(number: usize, shape: [usize; 2], dtype: DType, device: Device) -> Self {
        let kind = Kind::Callback { number, adjoint: false, keeps_graph: true };
        Self { shape, dtype, device, kind }
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    pub(super) fn dtype(&self) -> DType {
        self.dtype
    }

    pub(super) fn device(&self) -> Device {
        self.device
    }

    pub(super) fn size(&self) -> Result<usize> {
        let [rows, columns] = self.shape;
        ensure!(
            rows == columns,
            Value,
            "expected square matrix, but got shape=({rows}, {columns})"
        );
        Ok(rows)
    }

    pub(super) fn with(&self, kind: Kind) -> Self {
        Self { shape: self.shape, dtype: self.dtype, device: self.device, kind }
    }

    /// `self + factor * other`, where `None` is the identity.
    pub(super) fn plus(&self, factor: Complex64, other: Option<&Self>) -> Self {
        let other = other.cloned().unwrap_or_else(|| self.with(Kind::Identity));
        let is_real = factor.im == 0.0 && !other.dtype.is_complex();
        let dtype = if is_real { self.dtype } else { able_to_hold(self.dtype, DType::C64) };
        Self { dtype, ..self.with(Kind::Sum(Arc::new([self.clone(), other]), factor)) }
    }

    pub(super) fn times(&self, other: &Self) -> Self {
        let kind = Kind::Product(Arc::new([self.clone(), other.clone()]));
        let dtype = able_to_hold(self.dtype, other.dtype);
        Self { shape: [self.shape[0], other.shape[1]], dtype, ..self.with(kind) }
    }

    pub(super) fn part(&self, imaginary: bool) -> Self {
        let kind = Kind::Part { whole: Arc::new(self.clone()), imaginary };
        Self { dtype: self.dtype.real(), ..self.with(kind) }
    }

    /// The tensor of a matrix's entries.
    pub(super) fn values(&self) -> Option<&Tensor> {
        match &self.kind {
            Kind::Sparse(a) => Some(a.values()),
            Kind::Dense(a) => Some(a),
            _ => None,
        }
    }

    /// The same matrix with other entries.
    pub(super) fn with_values(&self, values: Tensor) -> Result<Self> {
        match &self.kind {
            Kind::Sparse(a) => Ok(a.with_values(values)?.into()),
            _ => Self::dense(values),
        }
    }

    pub(super) fn is_callback(&self) -> bool {
        matches!(self.kind, Kind::Callback { .. })
    }

    /// The entries, if they are known. This reads.
    pub(super) fn matrix(&self) -> Result<Option<Csr>> {
        Ok(match &self.kind {
            Kind::Identity => Some(Csr::eye(self.shape[0], self.dtype.real(), self.device)?),
            Kind::Sparse(a) => Some(a.clone()),
            Kind::Dense(a) => Some(Csr::from_dense(a)?),
            Kind::Sum(terms, factor) => match (terms[0].matrix()?, terms[1].matrix()?) {
                (Some(a), Some(b)) => {
                    Some(a.add(&b.with_values(b.values().mul(scalar(*factor))?)?)?)
                }
                _ => None,
            },
            _ => None,
        })
    }

    /// Outside the graph, and cast once for many products with vectors of `dtype`.
    pub(super) fn prepared(&self, dtype: DType) -> Result<Self> {
        let own = able_to_hold(dtype.real(), self.dtype);
        Ok(match &self.kind {
            Kind::Sparse(a) => {
                self.with_values(a.values().detach().to_dtype(own)?.contiguous()?)?
            }
            Kind::Dense(a) => self.with_values(a.detach().to_dtype(able_to_hold(dtype, own))?)?,
            &Kind::Callback { number, adjoint, .. } => Self {
                dtype: own,
                ..self.with(Kind::Callback { number, adjoint, keeps_graph: false })
            },
            _ => self.clone(),
        })
    }

    /// The conjugate transpose. This may read.
    pub(super) fn adjoint(&self) -> Result<Self> {
        let kind = match &self.kind {
            Kind::Identity => Kind::Identity,
            Kind::Sparse(a) => Kind::Sparse(adjoint_of(a)?),
            Kind::Dense(a) => Kind::Dense(a.adjoint()?),
            Kind::Diagonal(diagonal) => Kind::Diagonal(diagonal.conj()?),
            Kind::Factors { factors, adjoint } => {
                Kind::Factors { factors: factors.clone(), adjoint: !adjoint }
            }
            Kind::Multigrid(cycle) => Kind::Multigrid(cycle.adjoint()?),
            &Kind::Callback { number, adjoint, keeps_graph } => {
                Kind::Callback { number, adjoint: !adjoint, keeps_graph }
            }
            _ => bail!(NotImplemented, "this operator has no adjoint"),
        };
        Ok(Self { shape: [self.shape[1], self.shape[0]], ..self.with(kind) })
    }

    /// The product with a vector, or with columns, in the precision of `x`.
    pub(super) fn apply<'a>(&'a self, link: &'a Link, x: &'a Tensor) -> Pending<'a, Tensor> {
        Box::pin(async move {
            let dtype = able_to_hold(x.dtype(), self.dtype);
            let product = match &self.kind {
                Kind::Identity => x.clone(),
                Kind::Sparse(a) => a.matmul_dense(x)?,
                Kind::Dense(a) => a.to_dtype(dtype)?.matmul(&x.to_dtype(dtype)?)?,
                Kind::Diagonal(diagonal) => diagonal.mul(x)?,
                Kind::Factors { factors, adjoint } => {
                    link.wait(|| factors.substitute(x, *adjoint)).await?
                }
                Kind::Multigrid(cycle) => cycle.apply(x)?,
                &Kind::Callback { number, adjoint, keeps_graph } => {
                    // The caller may write to either tensor.
                    let call = Call::Apply { operator: number, adjoint, x: x.copy()? };
                    let reply = self.checked(link.ask(call).await, x, dtype)?;
                    if keeps_graph { reply } else { reply.detach().copy()? }
                }
                Kind::Sum(terms, factor) => {
                    let first = terms[0].apply(link, x).await?;
                    plus(&first, scalar(*factor), &terms[1].apply(link, x).await?)?
                }
                Kind::Product(factors) => {
                    factors[0].apply(link, &factors[1].apply(link, x).await?).await?
                }
                Kind::Inverse(a, rtol) => solved(link, a, x, *rtol).await?,
                Kind::Part { whole, imaginary } => {
                    let product = whole.apply(link, x).await?;
                    if *imaginary { product.imag()? } else { product.real()? }
                }
            };
            product.to_dtype(dtype)
        })
    }

    fn checked(&self, reply: Option<Tensor>, x: &Tensor, dtype: DType) -> Result<Tensor> {
        let Some(reply) = reply else { bail!(Type, "an operator's product must be a tensor") };
        let mut shape = x.shape().to_vec();
        shape[0] = self.shape[0];
        ensure!(
            reply.numel() == shape.iter().product(),
            Value,
            "an operator's product should have shape {}, but has {}",
            ShapeText(&shape),
            ShapeText(reply.shape())
        );
        ensure!(
            dtype.is_complex() || !reply.dtype().is_complex(),
            Type,
            "an operator whose dtype is real gave a complex product"
        );
        reply.reshape(&shape)?.to_device(x.device())
    }
}

pub(super) fn adjoint_of(a: &Csr) -> Result<Csr> {
    let transposed = a.transpose()?;
    transposed.with_values(transposed.values().conj_physical()?)
}

async fn solved(link: &Link, a: &Operator, b: &Tensor, rtol: f64) -> Result<Tensor> {
    let options = Options { rtol, ..Options::default() };
    let solution = system::iterate(link, &Method::Gmres { restart: 100 }, a, b, &options).await?;
    ensure!(
        solution.is_usable(rtol),
        Value,
        "could not invert the operator: GMRES did not converge; give the inverse as OPinv or Minv"
    );
    Ok(solution.x)
}
