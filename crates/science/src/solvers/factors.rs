//! Exact and incomplete factorisations. The CPU makes them and solves with them, in double
//! precision; for a GPU each of those counts as a fallback.

use std::sync::Arc;

use rushlight_ir::{DType, Device, Result, ShapeText, bail, ensure, error};
use rushlight_sparse_linalg::{
    self as host, Factorization, LuAnalysis, Matrix, Ordering, QrAnalysis,
};
use rushlight_tensor::Tensor;
use rushlight_tensor::autograd::{RuleCall, with_rule};

use super::adjoint::{outer_product, without_derivative};
use super::on_host::{self, borrow_cpu, index_tensor};
use super::operator::Operator;
use super::vectors::{double, working_dtype};
use crate::sparse::Csr;

/// Which system to solve with a matrix's factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transposition {
    Plain,
    Transposed,
    Adjoint,
}

/// What an incomplete LU leaves out.
#[derive(Clone, Copy, Debug)]
pub enum Dropping {
    /// Fill above this level: ILU(0), ILU(k). Pivots stay on the diagonal.
    Level(usize),
    /// Entries under `tolerance` times the largest of their column, and then the smallest, until the
    /// factors have at most `fill` times the matrix's entries. The diagonal entry is the pivot if it
    /// is at least `threshold` times the largest.
    Size { tolerance: f64, fill: f64, threshold: f64 },
}

#[derive(Clone)]
enum Kind {
    Lu(Arc<LuAnalysis>, Option<f64>),
    Qr(Arc<QrAnalysis>, f64),
    Triangle,
    Incomplete,
}

/// The factors of a matrix: `a[rows][:, columns] = lower @ upper`, or `a[:, columns] = q @ upper`.
#[derive(Clone)]
pub struct Factors {
    found: Arc<dyn Factorization>,
    matrix: Csr,
    kind: Kind,
}

fn square(a: &Csr) -> Result<Matrix> {
    let [rows, columns] = a.shape();
    ensure!(
        rows == columns,
        Value,
        "can only factor square matrices, not one of shape ({rows}, {columns})"
    );
    on_host::matrix(a)
}

fn check_range(name: &str, value: f64, low: f64, high: f64) -> Result<()> {
    ensure!(
        (low..=high).contains(&value),
        Value,
        "{name} must be from {low} to {high}, but is {value}"
    );
    Ok(())
}

impl Factors {
    fn new(
        a: &Csr,
        kind: Kind,
        found: Option<Box<dyn Factorization>>,
        failure: &str,
    ) -> Result<Self> {
        let found = found.ok_or_else(|| error!(LinAlg, "{failure}"))?.into();
        let matrix =
            a.with_values(a.values().to_dtype(working_dtype(&[a.dtype()], a.device())?)?)?;
        Ok(Self { found, matrix, kind })
    }

    fn exact(a: &Csr, matrix: &Matrix, kind: Kind) -> Result<Self> {
        let found = match &kind {
            Kind::Lu(analysis, threshold) => analysis.factor(matrix, *threshold)?,
            Kind::Qr(analysis, tolerance) => Some(analysis.factor(matrix, *tolerance)?),
            _ => bail!(NotImplemented, "refactor: only LU and QR keep an analysis"),
        };
        Self::new(a, kind, found, "Factor is exactly singular")
    }

    /// LU with pivoting. The diagonal entry is the pivot if it is at least `threshold` times the
    /// largest in its column. A singular matrix gives a `LinAlg` error.
    pub fn lu(a: &Csr, ordering: Ordering, threshold: Option<f64>) -> Result<Self> {
        check_range("diag_pivot_thresh", threshold.unwrap_or(1.0), 0.0, 1.0)?;
        let matrix = square(a)?;
        let analysis = Arc::new(LuAnalysis::new(matrix.pattern(), ordering)?);
        Self::exact(a, &matrix, Kind::Lu(analysis, threshold))
    }

    /// QR. A column is dependent if the others leave at most `tolerance` times the longest of it.
    pub fn qr(a: &Csr, ordering: Ordering, tolerance: f64) -> Result<Self> {
        check_range("tol", tolerance, 0.0, 1.0)?;
        let matrix = on_host::matrix(a)?;
        let analysis = Arc::new(QrAnalysis::new(matrix.pattern(), ordering)?);
        Self::exact(a, &matrix, Kind::Qr(analysis, tolerance))
    }

    /// The LU or QR of a matrix that stores the same entries, with no new ordering or analysis.
    pub fn refactor(&self, a: &Csr) -> Result<Self> {
        Self::exact(a, &on_host::matrix(a)?, self.kind.clone())
    }

    /// The lower or the upper triangle, as it is. With `unit`, its diagonal is taken to be ones.
    pub fn triangular(a: &Csr, lower: bool, unit: bool) -> Result<Self> {
        Self::of_triangle(a, lower, (!unit).then_some(1.0))
    }

    pub(super) fn of_triangle(a: &Csr, lower: bool, weight: Option<f64>) -> Result<Self> {
        let found = host::triangular(&square(a)?, lower, weight);
        // The entries that are not read get no gradient.
        let depths = a.row_indices()?.sub(a.indices())?.mul(if lower { 1 } else { -1 })?;
        let read = depths.ge(i64::from(weight.is_none()))?.choose(a.values(), 0)?;
        Self::new(
            &a.with_values(read)?,
            Kind::Triangle,
            found,
            "A is singular: zero entry on diagonal.",
        )
    }

    /// An incomplete LU, of the matrix with its diagonal multiplied by `1 + shift`.
    pub fn incomplete_lu(
        a: &Csr,
        dropping: Dropping,
        ordering: Ordering,
        shift: f64,
    ) -> Result<Self> {
        check_range("shift", shift, 0.0, f64::INFINITY)?;
        let found = match dropping {
            Dropping::Level(level) => {
                host::incomplete_lu_by_level(&square(a)?, ordering, level, shift)?
            }
            Dropping::Size { tolerance, fill, threshold } => {
                check_range("drop_tol", tolerance, 0.0, f64::INFINITY)?;
                check_range("fill_factor", fill, 1.0, f64::INFINITY)?;
                check_range("diag_pivot_thresh", threshold, 0.0, 1.0)?;
                host::incomplete_lu_by_size(
                    &square(a)?,
                    ordering,
                    threshold,
                    [tolerance, fill],
                    shift,
                )?
            }
        };
        Self::new(a, Kind::Incomplete, found, "Factor is exactly singular")
    }

    /// An incomplete Cholesky factorisation from the lower triangle, with the diagonal multiplied by
    /// `1 + shift`. A `tolerance` of 0 allows no fill; any other keeps the entries of at least that
    /// share of the geometric mean of their two diagonal entries.
    pub fn incomplete_cholesky(a: &Csr, tolerance: f64, shift: f64) -> Result<Self> {
        check_range("drop_tol", tolerance, 0.0, f64::INFINITY)?;
        check_range("shift", shift, 0.0, f64::INFINITY)?;
        let found = host::incomplete_cholesky(&square(a)?, tolerance, shift)?;
        let failure = "ichol: a pivot is not positive; if the matrix is positive definite, try a shift such as 0.1";
        Self::new(a, Kind::Incomplete, found, failure)
    }

    /// The shape of the matrix.
    pub fn shape(&self) -> [usize; 2] {
        self.matrix.shape()
    }

    /// The dtype of the factors.
    pub fn dtype(&self) -> DType {
        self.matrix.dtype()
    }

    pub(super) fn device(&self) -> Device {
        self.matrix.device()
    }

    /// The number of pivots.
    pub fn rank(&self) -> usize {
        self.found.rows().len()
    }

    /// The entries of `lower` and `upper` together.
    pub fn nnz(&self) -> usize {
        self.found.stored()
    }

    /// The matrix's rows in the order of the factors, as int32.
    pub fn rows(&self) -> Result<Tensor> {
        index_tensor(self.found.rows(), self.device())
    }

    /// The matrix's columns in the order of the factors, as int32. Dependent ones come last.
    pub fn columns(&self) -> Result<Tensor> {
        index_tensor(self.found.columns(), self.device())
    }

    /// The lower factor, with ones on its diagonal.
    pub fn lower(&self) -> Result<Csr> {
        self.shown(&self.found.lower())
    }

    /// The upper factor, with a row for each pivot.
    pub fn upper(&self) -> Result<Csr> {
        self.shown(&self.found.upper())
    }

    /// The `l` with `l lᴴ = lower @ upper`, if those came from a Cholesky factorisation.
    pub fn root(&self) -> Result<Csr> {
        self.lower()?.mul_dense(&self.upper()?.diagonal()?.sqrt()?.unsqueeze(0)?)
    }

    fn shown(&self, factor: &Matrix) -> Result<Csr> {
        let factor = on_host::csr(factor, self.dtype(), self.device())?;
        let values = factor.values().clone();
        factor.with_values(without_derivative("sparse factors", values, &[self.matrix.values()])?)
    }

    /// Solves for a vector or for columns. QR gives a least-squares solution that is zero at the
    /// dependent columns, and for its adjoint the shortest one.
    ///
    /// `b` gets a gradient, and so do the matrix's values unless the factors are incomplete.
    pub fn solve(&self, b: &Tensor, which: Transposition) -> Result<Tensor> {
        if which == Transposition::Transposed {
            return self.solve(&b.conj()?, Transposition::Adjoint)?.conj_physical();
        }
        let adjoint = which == Transposition::Adjoint;
        let x = self.substitute(b, adjoint)?;
        let values = self.matrix.values();
        let inputs = if matches!(self.kind, Kind::Incomplete) { vec![b] } else { vec![b, values] };
        let saved = if matches!(self.kind, Kind::Qr(..)) { &inputs[..] } else { &[] };
        let factors = self.clone();
        with_rule("SparseSolveBackward0", &inputs, saved, x, move |call| {
            factors.gradients(&call, adjoint)
        })
    }

    fn gradients(&self, call: &RuleCall<'_>, adjoint: bool) -> Result<Vec<Option<Tensor>>> {
        use Transposition::{Adjoint, Plain};
        let lambda = self.solve(call.grad, if adjoint { Plain } else { Adjoint })?;
        let mut grads = vec![None; call.needs.len()];
        if call.needs.get(1) == Some(&true) {
            // `tall` has the matrix's rows, `wide` its columns, and `source` was solved to give `wide`.
            let (tall, wide) =
                if adjoint { (call.output, &lambda) } else { (&lambda, call.output) };
            let a = Operator::from(self.matrix.clone());
            let mut grad = outer_product(&a, &tall.neg()?, wide)?;
            if let [b, values] = call.saved[..] {
                let source = if adjoint { call.grad } else { b };
                let residual =
                    source.sub(&self.matrix.with_values(values.clone())?.matmul_dense(wide)?)?;
                grad = grad.add(&outer_product(&a, &residual, &self.solve(tall, Plain)?)?)?;
            }
            grads[1] = Some(grad);
        }
        grads[0] = Some(lambda);
        Ok(grads)
    }

    /// The solution, outside the graph.
    pub(super) fn substitute(&self, b: &Tensor, adjoint: bool) -> Result<Tensor> {
        let [rows, columns] = self.shape();
        let (given, found) = if adjoint { (columns, rows) } else { (rows, columns) };
        ensure!(
            matches!(*b.shape(), [size] | [size, _] if size == given),
            Value,
            "b is of incompatible size: expected {given} rows, but got shape {}",
            ShapeText(b.shape())
        );
        let (device, dtype) = (b.device(), working_dtype(&[self.dtype(), b.dtype()], b.device())?);
        let count = b.shape().get(1).copied().unwrap_or(1);
        borrow_cpu(device);
        let b_rows = b
            .detach()
            .to_device(Device::Cpu)?
            .to_dtype(double(dtype))?
            .reshape([given, count])?
            .t()?;
        let solved = |b: &Tensor, shape: &[usize]| {
            Tensor::from_slice(&self.found.solve(&b.to_vec()?, count, adjoint), shape, Device::Cpu)
        };
        let x = match (self.dtype().is_complex(), dtype.is_complex()) {
            (true, _) => solved(&b_rows.resolve_conj()?.view_as_real()?, &[count, found, 2])?
                .view_as_complex()?,
            (false, true) => {
                let part = |b: Tensor| solved(&b, &[count, found]);
                Tensor::complex(&part(b_rows.real()?)?, &part(b_rows.imag()?)?)?
            }
            (false, false) => solved(&b_rows, &[count, found])?,
        };
        let x = if b.rank() == 1 { x.squeeze(0)? } else { x.t()?.contiguous()? };
        x.to_dtype(dtype)?.to_device(device)
    }
}
