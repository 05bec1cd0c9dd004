//! Products of vectors and matrices.

use super::product::{Right, check_addend, product, same_dtype};
use crate::prelude::*;

fn check_ranks(op: &str, a: &Tensor, b: &Tensor, ranks: [usize; 2]) -> Result<()> {
    ensure!(
        [a.rank(), b.rank()] == ranks,
        Runtime,
        "{op}: expected a {}-D and a {}-D tensor, but got {} and {}",
        ranks[0],
        ranks[1],
        ShapeText(a.shape()),
        ShapeText(b.shape())
    );
    Ok(())
}

fn check_batches(op: &str, a: &Tensor, b: &Tensor) -> Result<()> {
    check_ranks(op, a, b, [3, 3])?;
    let (left, right) = (a.shape()[0], b.shape()[0]);
    ensure!(left == right, Runtime, "{op}: the batch sizes {left} and {right} differ");
    Ok(())
}

fn is(scalar: Scalar, value: f64) -> bool {
    scalar.to_f64() == value && !matches!(scalar, Scalar::Complex(_, imaginary) if imaginary != 0.0)
}

impl Tensor {
    /// The matrix product, with NumPy's rules for vectors and for batch dimensions.
    pub fn matmul(&self, other: &Tensor) -> Result<Tensor> {
        self.matmul_as("matmul", other)
    }

    fn matmul_as(&self, op: &'static str, other: &Tensor) -> Result<Tensor> {
        match (self.rank(), other.rank()) {
            (0, _) | (_, 0) => {
                let (a, b) = (ShapeText(self.shape()), ShapeText(other.shape()));
                bail!(
                    Runtime,
                    "{op}: both operands need at least one dimension, but got {a} and {b}"
                )
            }
            (1, 1) => self.dot_as(op, other),
            (_, 1) => product(op, self, &other.unsqueeze(1)?, Right::Plain, None)?.squeeze(-1),
            (1, 3..) => product(op, &self.unsqueeze(0)?, other, Right::Plain, None)?.squeeze(-2),
            _ => product(op, self, other, Right::Plain, None),
        }
    }

    /// The product of two matrices.
    pub fn mm(&self, other: &Tensor) -> Result<Tensor> {
        check_ranks("mm", self, other, [2, 2])?;
        self.matmul_as("mm", other)
    }

    /// The products of two equally long batches of matrices.
    pub fn bmm(&self, other: &Tensor) -> Result<Tensor> {
        check_batches("bmm", self, other)?;
        self.matmul_as("bmm", other)
    }

    /// The product of a matrix and a vector.
    pub fn mv(&self, vector: &Tensor) -> Result<Tensor> {
        check_ranks("mv", self, vector, [2, 1])?;
        self.matmul_as("mv", vector)
    }

    /// The sum of the products of two vectors' elements.
    pub fn dot(&self, other: &Tensor) -> Result<Tensor> {
        self.dot_as("dot", other)
    }

    /// Like [`Tensor::dot`], with this vector conjugated.
    pub fn vdot(&self, other: &Tensor) -> Result<Tensor> {
        self.conj()?.dot_as("vdot", other)
    }

    fn dot_as(&self, op: &'static str, other: &Tensor) -> Result<Tensor> {
        check_ranks(op, self, other, [1, 1])?;
        same_dtype(op, self, [other])?;
        let (left, right) = (self.numel(), other.numel());
        ensure!(left == right, Runtime, "{op}: the lengths {left} and {right} differ");
        self.widened()?.mul(&other.widened()?)?.sum(0, false)?.to_dtype(self.dtype())
    }

    /// The matrix of the products of two vectors' elements.
    pub fn outer(&self, other: &Tensor) -> Result<Tensor> {
        check_ranks("outer", self, other, [1, 1])?;
        self.unsqueeze(1)?.mul(other)
    }

    /// The sums of products over the last dimension of both tensors.
    pub fn inner(&self, other: &Tensor) -> Result<Tensor> {
        if self.rank() == 0 || other.rank() == 0 {
            return self.mul(other);
        }
        let (a, b) = (self.size(-1)?, other.size(-1)?);
        ensure!(a == b, Runtime, "inner: the last sizes {a} and {b} differ");
        self.tensordot(other, &[-1], &[-1])
    }

    /// `self @ weight.T + bias`.
    pub fn linear(&self, weight: &Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
        if self.rank() > 0 && weight.rank() == 2 {
            return product("linear", self, weight, Right::Transposed, bias);
        }
        let out = self.matmul_as("linear", &weight.t()?)?;
        bias.map_or(Ok(out.clone()), |bias| out.add(bias))
    }

    /// `self @ weight[k] @ other + bias[k]` for each `k`, over the last dimension of both inputs.
    pub fn bilinear(
        &self,
        other: &Tensor,
        weight: &Tensor,
        bias: Option<&Tensor>,
    ) -> Result<Tensor> {
        let (outputs, left, right) = match (self.shape(), other.shape(), weight.shape()) {
            ([a @ .., i], [b @ .., j], &[k, l, r]) if a == b && (*i, *j) == (l, r) => (k, l, r),
            (a, b, w) => {
                let (a, b, w) = (ShapeText(a), ShapeText(b), ShapeText(w));
                bail!(Runtime, "bilinear: inputs {a} and {b} do not fit a weight of shape {w}")
            }
        };
        same_dtype("bilinear", self, [other, weight].into_iter().chain(bias))?;
        let stacked = weight.widened()?.reshape([outputs * left, right])?;
        let half = other.widened()?.linear(&stacked, None)?.unflatten(-1, [outputs, left])?;
        let out = half.mul(&self.unsqueeze(-2)?)?.sum(-1, false)?;
        bias.map_or(Ok(out.clone()), |bias| out.add(bias))?.to_dtype(self.dtype())
    }

    /// `beta * self + alpha * (a @ b)` for matrices. With `beta` zero, `self` is not read.
    pub fn addmm(&self, a: &Tensor, b: &Tensor, beta: Scalar, alpha: Scalar) -> Result<Tensor> {
        check_ranks("addmm", a, b, [2, 2])?;
        self.add_product("addmm", a, b, beta, alpha)
    }

    /// Like [`Tensor::addmm`], for batches of matrices.
    pub fn baddbmm(&self, a: &Tensor, b: &Tensor, beta: Scalar, alpha: Scalar) -> Result<Tensor> {
        check_batches("baddbmm", a, b)?;
        self.add_product("baddbmm", a, b, beta, alpha)
    }

    /// Like [`Tensor::addmm`], for a matrix and a vector.
    pub fn addmv(&self, a: &Tensor, b: &Tensor, beta: Scalar, alpha: Scalar) -> Result<Tensor> {
        check_ranks("addmv", a, b, [2, 1])?;
        self.add_product("addmv", a, b, beta, alpha)
    }

    fn add_product(
        &self,
        op: &'static str,
        a: &Tensor,
        b: &Tensor,
        beta: Scalar,
        alpha: Scalar,
    ) -> Result<Tensor> {
        if is(beta, 1.0) && is(alpha, 1.0) && b.rank() > 1 {
            return product(op, a, b, Right::Plain, Some(self));
        }
        same_dtype(op, a, [b, self])?;
        let factor = |x: Scalar| if a.dtype().is_integer() { Scalar::Int(x.to_i64()) } else { x };
        let scaled = a.widened()?.matmul_as(op, &b.widened()?)?.mul(factor(alpha))?;
        check_addend(op, self, scaled.shape())?;
        let addend = if is(beta, 0.0) {
            // Selecting nothing drops NaN, and still gives `self` its gradient of zero.
            Tensor::filled(&[], false, DType::Bool, self.device())?.choose(self, 0)?
        } else {
            self.widened()?.mul(factor(beta))?
        };
        scaled.add(&addend)?.to_dtype(a.dtype())
    }

    /// `beta * self + alpha *` the sum of the products of two batches of matrices.
    pub fn addbmm(&self, a: &Tensor, b: &Tensor, beta: Scalar, alpha: Scalar) -> Result<Tensor> {
        let (left, right) = (ShapeText(a.shape()), ShapeText(b.shape()));
        ensure!(
            matches!((left.0, right.0), ([n, _, k], [m, j, _]) if (n, k) == (m, j)),
            Runtime,
            "addbmm: cannot multiply batches of {left} and {right}"
        );
        self.addmm(&a.transpose(0, 1)?.flatten(1, 2)?, &b.flatten(0, 1)?, beta, alpha)
    }

    /// `beta * self + alpha *` the outer product of two vectors.
    pub fn addr(&self, a: &Tensor, b: &Tensor, beta: Scalar, alpha: Scalar) -> Result<Tensor> {
        let outer = a.outer(b)?;
        super::product::check_addend("addr", self, outer.shape())?;
        let dtype = result_type(&[self.into(), (&outer).into()])?;
        for factor in [beta, alpha] {
            let fits = match dtype.category() {
                Category::Bool => factor.category() <= Category::Integer,
                kind => factor.category() != Category::Bool && factor.category() <= kind,
            };
            ensure!(fits, Runtime, "addr: the factor {factor:?} does not suit {dtype}");
        }
        let scaled = |x: &Tensor, factor| {
            x.mul(&Tensor::scalar(factor, dtype, x.device())?)?.to_dtype(dtype)
        };
        // With a factor of zero, even NaN in `self` is left out.
        let kept = if beta.is_nonzero() {
            self.clone()
        } else {
            self.masked_fill(&Tensor::scalar(true, DType::Bool, self.device())?, false)?
        };
        scaled(&outer, alpha)?.add(&scaled(&kept, beta)?)
    }
}
