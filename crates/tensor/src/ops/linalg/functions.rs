//! Functions of a general square matrix, through its Schur form.
//!
//! `f(a) = z f(zᴴ a z) zᴴ` holds for any fixed unitary `z`. So the Schur vectors are taken as
//! constants, and the matrices between are triangular in value but not in their derivatives.

use super::prelude::*;
use super::schur::triangularize;
use super::solve::divide;

/// The norm of `x` up to which the quadrature gives `log(1 + x)` to double precision.
const QUADRATURE_RANGE: f64 = 0.25;
/// The seven Gauss-Legendre nodes on `[-1, 1]` from the middle outwards, with their weights.
const QUADRATURE: [(f64, f64); 4] = [
    (0.0, 0.417_959_183_673_469_4),
    (0.405_845_151_377_397_2, 0.381_830_050_505_118_9),
    (0.741_531_185_599_394_5, 0.279_705_391_489_276_6),
    (0.949_107_912_342_758_5, 0.129_484_966_168_869_7),
];
/// Each root about halves the distance to the identity, and doubles reach only 2¹⁰²⁴.
const MOST_ROOTS: i32 = 1100;

struct SchurForm {
    t: Tensor,
    z: Tensor,
    is_real: bool,
}

impl SchurForm {
    async fn of(op: &str, a: &Tensor) -> Result<Self> {
        let (t, z) = triangularize(op, a).await?;
        let complex = a.to_complex()?;
        let mut derivative = Derivative::of("SchurBasisBackward0", [&complex]);
        let t = derivative.save(&z).each(t, |pass, _| pass.saved(0)?.around(pass.grad()))?;
        Ok(Self { t, z, is_real: !a.dtype().is_complex() })
    }

    /// `z f zᴴ` for a function that is cut along the negative axis: real if `a` is real and has no
    /// eigenvalue there.
    async fn restore(&self, f: &Tensor) -> Result<Tensor> {
        let (re, im) = self.t.detach().main_diagonal()?.parts()?;
        let on_cut = re.lt(0)?.logical_and(&im.eq(0)?)?.to_dtype(DType::I32)?;
        self.restore_as(f, self.is_real && read_largest(&on_cut).await? == 0.0)
    }

    fn restore_as(&self, f: &Tensor, real: bool) -> Result<Tensor> {
        let whole = self.z.around(f)?;
        if real { whole.real()?.contiguous() } else { Ok(whole) }
    }

    /// The logarithm of `t`, with `floor` in place of each zero eigenvalue: square roots until it is
    /// near 1, and then a quadrature of `∫ x / (1 + s x) ds`.
    async fn logarithm(&self, op: &str, floor: f64) -> Result<Tensor> {
        let (identity, diagonal) =
            (self.t.identity_matrix(self.t.sides())?, self.t.main_diagonal()?);
        let mut root = self.t.with_diagonal(&diagonal.masked_fill(&diagonal.eq(0)?, floor)?)?;
        let (mut x, mut roots) = (root.sub(&identity)?, 0);
        loop {
            let distance = read_largest(&x.abs()?.sum(-2, false)?).await?;
            if distance <= QUADRATURE_RANGE {
                break;
            }
            let is_hopeful = distance.is_finite() && roots < MOST_ROOTS;
            ensure!(
                is_hopeful,
                LinAlg,
                "{op}: the matrix is too near a singular one, or too large"
            );
            // `root - 1` would cancel; `(root - 1) (root + 1)` is the previous `x`.
            root = square_root(&root)?;
            (x, roots) = (divide(&root.add(&identity)?, &x)?, roots + 1);
        }
        let mut sum = x.filled_like(0)?;
        for (node, weight) in QUADRATURE {
            for node in [node, -node].into_iter().take(if node == 0.0 { 1 } else { 2 }) {
                let term = divide(&x.mul((1.0 + node) / 2.0)?.add(&identity)?, &x)?;
                sum = sum.add(&term.mul(weight / 2.0)?)?;
            }
        }
        sum.mul(2f64.powi(roots))
    }
}

/// Solves `s x + x t = c`, for upper triangular `s` and `t`.
fn sylvester(s: &Tensor, t: &Tensor, c: &Tensor) -> Result<Tensor> {
    let [x] = launch_for(Linalg::TriangularSylvester, &[s, t, c], [Made::like(c)])?;
    Derivative::of("SylvesterBackward0", [s, t, c]).save(s).save(t).save_output().jointly(
        x,
        |pass| {
            let of_c =
                sylvester(pass.saved(1)?, pass.saved(0)?, &pass.grad().adjoint()?)?.adjoint()?;
            let x = pass.saved(2)?;
            Ok(smallvec![
                Some(of_c.times_adjoint(x)?.neg()?),
                Some(x.adjoint_times(&of_c)?.neg()?),
                Some(of_c)
            ])
        },
    )
}

fn square_root(t: &Tensor) -> Result<Tensor> {
    let [root] = launch_for(Linalg::TriangularRoot, &[t], [Made::like(t)])?;
    Derivative::of("TriangularRootBackward0", [t]).save_output().each(root, |pass, _| {
        sylvester(pass.saved(0)?, pass.saved(0)?, &pass.grad().adjoint()?)?.adjoint()
    })
}

/// `t / √(t²)`, for a triangular `t` with no eigenvalue on the imaginary axis.
fn sign(t: &Tensor) -> Result<Tensor> {
    // Scaling changes no sign, and keeps the square in range.
    let scale = t.detach().main_diagonal()?.abs()?.log()?.mean(-1, false)?.neg()?.exp()?;
    let t = t.scale_matrices(&scale)?;
    divide(&square_root(&t.matmul(&t)?)?, &t)
}

blocking! {
    /// The principal square root. It is complex if an eigenvalue is negative, and not finite if
    /// there is none.
    sqrtm() -> Tensor = sqrtm_async;
    /// The principal logarithm. It is complex if an eigenvalue is negative. As in SciPy, an
    /// eigenvalue of 0 is taken as 1e-20.
    logm() -> Tensor = logm_async;
    /// The matrix with each eigenvalue replaced by the sign of its real part.
    signm() -> Tensor = signm_async;
    /// The principal power, for any real exponent.
    fractional_matrix_power(exponent: f64) -> Tensor = fractional_matrix_power_async;
    /// The complex Schur form `(t, z)` on which [`Tensor::funm`] works.
    funm_basis() -> (Tensor, Tensor) = funm_basis_async;
    /// The function of this matrix that maps the diagonal of `t` to `values`, and an estimate of
    /// its relative error, which is large if eigenvalues are close.
    funm(t: &Tensor, z: &Tensor, values: &Tensor) -> (Tensor, Tensor) = funm_async;
}

impl Tensor {
    /// [`Tensor::sqrtm`], for hosts that cannot wait for a GPU.
    pub async fn sqrtm_async(&self) -> Result<Tensor> {
        let form = SchurForm::of("sqrtm", self).await?;
        form.restore(&square_root(&form.t)?).await
    }

    /// [`Tensor::logm`], for hosts that cannot wait for a GPU.
    pub async fn logm_async(&self) -> Result<Tensor> {
        let form = SchurForm::of("logm", self).await?;
        form.restore(&form.logarithm("logm", 1e-20).await?).await
    }

    /// [`Tensor::signm`], for hosts that cannot wait for a GPU.
    pub async fn signm_async(&self) -> Result<Tensor> {
        let form = SchurForm::of("signm", self).await?;
        let distances = form.t.detach().main_diagonal()?.real()?.abs()?;
        let on_axis = distances.eq(0)?;
        if read_largest(&on_axis.to_dtype(DType::I32)?).await? == 0.0 {
            return form.restore_as(&sign(&form.t)?, form.is_real);
        }
        // A shift that takes no other eigenvalue across gives those on the axis each sign in turn.
        let shift = distances.masked_fill(&on_axis, f64::INFINITY)?.amin(-1, true)?.mul(0.5)?;
        let shift = shift.masked_fill(&shift.isinf()?, 1)?.unsqueeze(-1)?;
        let shift = form.t.diagonal_mask()?.choose(&shift, 0)?;
        let both = sign(&form.t.add(&shift)?)?.add(&sign(&form.t.sub(&shift)?)?)?;
        form.restore_as(&both.mul(0.5)?, form.is_real)
    }

    /// [`Tensor::fractional_matrix_power`], for hosts that cannot wait for a GPU.
    pub async fn fractional_matrix_power_async(&self, exponent: f64) -> Result<Tensor> {
        let op = "fractional_matrix_power";
        check_square(op, self)?;
        ensure!(exponent.abs() < 9e18, Value, "{op}: the exponent {exponent} is out of range");
        let whole = self.matrix_power_async(exponent.floor() as i64).await?;
        let fraction = exponent - exponent.floor();
        if fraction == 0.0 {
            return Ok(whole);
        }
        let form = SchurForm::of(op, self).await?;
        let floor = if self.dtype().real() == DType::F64 { 1e-300 } else { 1e-37 };
        let power = form.logarithm(op, floor).await?.mul(fraction)?.matrix_exp_async().await?;
        let power = form.restore(&power).await?;
        whole.to_dtype(power.dtype())?.matmul(&power)
    }

    /// [`Tensor::funm_basis`], for hosts that cannot wait for a GPU.
    pub async fn funm_basis_async(&self) -> Result<(Tensor, Tensor)> {
        triangularize("funm", self).await
    }

    /// [`Tensor::funm`], for hosts that cannot wait for a GPU.
    pub async fn funm_async(
        &self,
        t: &Tensor,
        z: &Tensor,
        values: &Tensor,
    ) -> Result<(Tensor, Tensor)> {
        check_square("funm", self)?;
        let (t, z) = (t.detach().to_complex()?, z.detach().to_complex()?);
        let eigenvalues = t.main_diagonal()?;
        ensure!(
            t.shape() == self.shape()
                && z.shape() == self.shape()
                && values.shape() == eigenvalues.shape(),
            Value,
            "funm: the function must give one value for each eigenvalue, but gave shape {}",
            ShapeText(values.shape())
        );
        let column = values.detach().to_dtype(t.dtype())?.unsqueeze(-1)?;
        let [f] = launch_for(Linalg::TriangularFunction, &[&t, &column], [Made::like(&t)])?;
        let (mut f, rounding) = (z.around(&f)?, epsilon(t.dtype()));
        let imaginary =
            f.imag()?.abs()?.sub(&f.abs()?.sum([-2, -1], true)?.mul(1e3 * rounding)?)?;
        if !self.dtype().is_complex() && read_largest(&imaginary).await? <= 0.0 {
            f = f.real()?.contiguous()?;
        }
        let gaps = eigenvalues.unsqueeze(-1)?.sub(&eigenvalues.unsqueeze(-2)?)?.abs()?;
        let coupling = t.triu(1)?.abs()?.sum([-2, -1], true)?;
        let ratios = coupling.div(&gaps.clamp_min(rounding * rounding)?)?.triu(1)?;
        let error = ratios.sum([-2, -1], false)?.add(1)?.mul(rounding)?.clamp_max(1)?;
        let [f] = fixed(without_derivative("funm", &[self, values], vec![f])?);
        Ok((f, error))
    }
}
