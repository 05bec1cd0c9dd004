//! Eigenproblems `A v = λ M v`, turned into the spectrum of one operator and back.

use std::sync::Arc;

use num_complex::Complex64;
use rushlight_ir::{DType, Result, Scalar, ensure};
use rushlight_tensor::Tensor;

use super::Ordering;
use super::adjoint::{with_first_derivative, without_derivative};
use super::factors::Factors;
use super::krylov_schur::{self, Found, Search, Spectrum, Which, columns_at};
use super::operator::{Kind, Operator};
use super::task::{Link, Task};
use super::vectors::{able_to_hold, epsilon, read_all, real_dot, upload, working_dtype};

/// The function of `λ` whose largest or smallest values are looked for, near a shift `σ`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ShiftMode {
    /// `1 / (λ - σ)`. For a real matrix and a complex shift, the mean of that for `σ` and its conjugate.
    #[default]
    Normal,
    /// For a real matrix and a complex shift, the difference of those two over `2i`.
    ImaginaryPart,
    /// `λ / (λ - σ)`, where `A` is definite and `M` need not be.
    Buckling,
    /// `(λ + σ) / (λ - σ)`.
    Cayley,
}

/// A point near which eigenvalues are wanted.
#[derive(Clone, Copy, Debug)]
pub struct Shift {
    pub sigma: Scalar,
    pub mode: ShiftMode,
}

/// `a v = λ m v`.
#[derive(Clone)]
pub struct Eigenproblem {
    pub a: Operator,
    /// The identity by default.
    pub m: Option<Operator>,
    pub shift: Option<Shift>,
    /// The inverse of `a - σ m`, or with no shift, of `m`. By default matrices are factored, and
    /// other operators are inverted by GMRES.
    pub inverse: Option<Operator>,
}

/// What an eigensolver found.
#[non_exhaustive]
pub struct Eigenpairs {
    pub values: Tensor,
    /// A column for each value.
    pub vectors: Tensor,
    /// If not, the restarts ran out, and these are the pairs that had converged.
    pub converged: bool,
}

impl From<Operator> for Eigenproblem {
    fn from(a: Operator) -> Self {
        Self { a, m: None, shift: None, inverse: None }
    }
}

impl Eigenproblem {
    /// Eigenpairs of a Hermitian problem, in rising order. The values have first derivatives.
    pub fn eigsh(self, search: Search) -> Result<Task<Eigenpairs>> {
        let is_imaginary =
            matches!(search.which, Which::LargestImaginary | Which::SmallestImaginary);
        let is_real = self.sigma().im == 0.0 && self.mode() != Some(ShiftMode::ImaginaryPart);
        ensure!(
            is_real && !is_imaginary,
            Value,
            "eigsh: the eigenvalues are real, so sigma and which must be too"
        );
        self.check(&search)?;
        Ok(Task::new(|link| async move { self.hermitian(&link, &search).await }))
    }

    /// Complex eigenpairs of any problem, best first. They have no derivatives.
    pub fn eigs(self, search: Search) -> Result<Task<Eigenpairs>> {
        let is_plain = !matches!(self.mode(), Some(ShiftMode::Buckling | ShiftMode::Cayley));
        ensure!(is_plain, Value, "eigs: the buckling and Cayley modes are for eigsh");
        let has_parts = self.sigma().im != 0.0 && !self.dtype()?.is_complex();
        let takes_part = self.mode() == Some(ShiftMode::ImaginaryPart);
        ensure!(
            has_parts || !takes_part,
            Value,
            "OPpart cannot be 'i' if sigma is real, or A is complex"
        );
        self.check(&search)?;
        Ok(Task::new(|link| async move { self.general(&link, &search).await }))
    }

    fn check(&self, search: &Search) -> Result<()> {
        search.check(self.a.size()?)?;
        for other in self.m.iter().chain(&self.inverse) {
            let ([rows, columns], [size, _]) = (other.shape(), self.a.shape());
            ensure!(
                [rows, columns] == [size; 2],
                Value,
                "wrong M dimensions ({rows}, {columns}), should be ({size}, {size})"
            );
        }
        let has_use = self.inverse.is_none() || self.m.is_some() || self.shift.is_some();
        ensure!(has_use, Value, "an inverse should not be specified with neither M nor sigma");
        Ok(())
    }

    fn mode(&self) -> Option<ShiftMode> {
        self.shift.map(|shift| shift.mode)
    }

    fn sigma(&self) -> Complex64 {
        match self.shift.map(|shift| shift.sigma) {
            Some(Scalar::Complex(re, im)) => Complex64::new(re, im),
            real => real.map_or(0.0, Scalar::to_f64).into(),
        }
    }

    fn dtype(&self) -> Result<DType> {
        let dtypes = Vec::from_iter(self.m.iter().chain([&self.a]).map(Operator::dtype));
        working_dtype(&dtypes, self.a.device())
    }

    async fn spectrum(&self, link: &Link, tol: f64, is_hermitian: bool) -> Result<Spectrum> {
        let (dtype, sigma) = (self.dtype()?, self.sigma());
        let a = self.a.prepared(dtype)?;
        let m = self.m.as_ref().map(|m| m.prepared(dtype)).transpose()?;
        let inverted =
            if self.shift.is_some() { Some(a.plus(-sigma, m.as_ref())) } else { m.clone() };
        let inverse = match (&self.inverse, inverted) {
            (Some(given), _) => Some(given.prepared(dtype)?),
            (None, Some(inverted)) => {
                let factors = || {
                    inverted.matrix()?.map(|a| Factors::lu(&a, Ordering::Auto, None)).transpose()
                };
                let by_iteration = Kind::Inverse(
                    Arc::new(inverted.clone()),
                    (tol / 100.0).max(100.0 * epsilon(dtype)),
                );
                Some(
                    link.wait(factors)
                        .await?
                        .map_or_else(|| inverted.with(by_iteration), Operator::from),
                )
            }
            (None, None) => None,
        };
        let right = match self.mode() {
            None | Some(ShiftMode::Buckling) => a.clone(),
            Some(ShiftMode::Cayley) => a.plus(sigma, m.as_ref()),
            Some(_) => m.clone().unwrap_or_else(|| a.with(Kind::Identity)),
        };
        let mut operator = inverse.map_or(right.clone(), |inverse| inverse.times(&right));
        if operator.dtype().is_complex() && !dtype.is_complex() {
            operator = operator.part(self.mode() == Some(ShiftMode::ImaginaryPart));
        }
        let metric = if self.mode() == Some(ShiftMode::Buckling) { Some(a) } else { m };
        let metric = metric.filter(|_| is_hermitian);
        Ok(Spectrum { operator, dtype, is_hermitian, metric, is_inverted: self.shift.is_some() })
    }

    /// The eigenvalue that the shift turned into `value`.
    fn original(&self, value: Complex64) -> Complex64 {
        let sigma = self.sigma();
        match self.mode() {
            None => value,
            Some(ShiftMode::Buckling) => sigma * value / (value - 1.0),
            Some(ShiftMode::Cayley) => sigma * (value + 1.0) / (value - 1.0),
            Some(_) => sigma + value.inv(),
        }
    }

    /// `a` and `m` times the vectors.
    async fn products(&self, link: &Link, vectors: &Tensor) -> Result<[Tensor; 2]> {
        let m = self.m.clone().unwrap_or_else(|| self.a.with(Kind::Identity));
        if vectors.numel() == 0 {
            return Ok([vectors.clone(), vectors.clone()]);
        }
        Ok([self.a.apply(link, vectors).await?, m.apply(link, vectors).await?])
    }

    async fn hermitian(&self, link: &Link, search: &Search) -> Result<Eigenpairs> {
        let spectrum = self.spectrum(link, search.tol, true).await?;
        let Found { values, vectors, is_complete } =
            krylov_schur::find(link, &spectrum, search).await?;
        let [by_a, by_m] = self.products(link, &vectors).await?;
        // With the vectors held still, these quotients have the eigenvalues' derivatives. They are
        // also free of the rounding that many restarts gather.
        let quotients = real_dot(&vectors, &by_a)?.div(&real_dot(&vectors, &by_m)?)?;
        let values = match self.shift {
            Some(_) => values.into_iter().map(|value| self.original(value)).collect(),
            None => read_all(link, &[&quotients]).await?,
        };
        let mut order = Vec::from_iter(0..values.len());
        order.sort_by(|&a, &b| values[a].re.total_cmp(&values[b].re));
        let quotients = columns_at(&quotients.unsqueeze(0)?, &order)?.squeeze(0)?;
        let values = Vec::from_iter(order.iter().map(|&at| values[at]));
        let values = upload(&values, &[values.len()], quotients.dtype(), quotients.device())?;
        Ok(Eigenpairs {
            values: with_first_derivative("eigsh", values, &quotients)?,
            vectors: without_derivative(
                "eigsh's vectors",
                columns_at(&vectors, &order)?,
                &[&quotients],
            )?,
            converged: is_complete,
        })
    }

    async fn general(&self, link: &Link, search: &Search) -> Result<Eigenpairs> {
        let spectrum = self.spectrum(link, search.tol, false).await?;
        let Found { values, vectors, is_complete } =
            krylov_schur::find(link, &spectrum, search).await?;
        let values = Vec::from_iter(values.into_iter().map(|value| self.original(value)));
        let mut values = upload(
            &values,
            &[values.len()],
            able_to_hold(spectrum.dtype, DType::C64),
            vectors.device(),
        )?;
        let mut sources =
            Vec::from_iter(self.m.iter().chain([&self.a]).filter_map(Operator::values).cloned());
        // A part of the inverse does not tell which eigenvalue it came from.
        let is_part = matches!(spectrum.operator.kind, Kind::Part { .. });
        if is_part || link.saw_gradient() {
            let [by_a, by_m] = self.products(link, &vectors).await?;
            let along = |x: &Tensor| by_m.conj()?.mul(x)?.sum(0, false);
            let quotients = along(&by_a)?.div(&along(&by_m)?)?;
            values = if is_part { quotients.detach() } else { values };
            sources.push(quotients);
        }
        let refusing = |x| without_derivative("the results of eigs", x, &Vec::from_iter(&sources));
        Ok(Eigenpairs {
            values: refusing(values)?,
            vectors: refusing(vectors)?,
            converged: is_complete,
        })
    }
}
