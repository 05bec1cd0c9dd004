//! Triangular systems.

use super::prelude::*;

/// The part of a matrix that a solve reads.
#[derive(Clone, Copy)]
pub(super) struct Triangle {
    pub upper: bool,
    /// The diagonal is taken as ones.
    pub unit: bool,
}

impl Triangle {
    pub const LOWER: Self = Self { upper: false, unit: false };
    pub const UPPER: Self = Self { upper: true, unit: false };
    pub const UNIT_LOWER: Self = Self { upper: false, unit: true };

    /// `a⁻¹ b`.
    pub fn solve(self, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        let Self { upper, unit } = self;
        let [x] = launch_for(Linalg::Substitute { upper, unit }, &[a, b], [Made::like(b)])?;
        let mut derivative = Derivative::of("LinalgSolveTriangularBackward0", [a, b]);
        derivative.save(a).save_output().jointly(x, move |pass| {
            let of_b = self.solve_adjoint(pass.saved(0)?, pass.grad())?;
            let of_a = || {
                let whole = of_b.times_adjoint(pass.saved(1)?)?.neg()?;
                if upper { whole.triu(unit.into()) } else { whole.tril(-i64::from(unit)) }
            };
            Ok(smallvec![pass.needs(0).then(of_a).transpose()?, Some(of_b)])
        })
    }

    /// `a⁻ᴴ b`.
    pub fn solve_adjoint(self, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        Self { upper: !self.upper, ..self }.solve(&a.adjoint()?, b)
    }

    /// `b a⁻ᴴ`.
    pub fn divide_by_adjoint(self, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        self.solve(a, &b.adjoint()?)?.adjoint()
    }
}

impl Tensor {
    /// Solves `self x = b` if `left`, else `x self = b`, reading one triangle of `self`, and taking
    /// its diagonal as ones if `unit`.
    pub fn solve_triangular(
        &self,
        b: &Tensor,
        upper: bool,
        left: bool,
        unit: bool,
    ) -> Result<Tensor> {
        check_system("linalg.solve_triangular", self, b, left)?;
        if left {
            return Triangle { upper, unit }.solve(self, b);
        }
        Triangle { upper: !upper, unit }.solve(&self.mt()?, &b.mt()?)?.mt()
    }
}
