//! Muon: momentum, made nearly orthogonal by Newton-Schulz steps in bfloat16.

use super::update::Update;
use crate::prelude::*;

/// Muon, for one matrix.
#[derive(Clone, Copy, Debug)]
pub struct Muon {
    pub lr: f64,
    /// A factor on the learning rate for the matrix's shape, which the weight decay does not get.
    pub gain: f64,
    pub weight_decay: f64,
    pub momentum: f64,
    pub nesterov: bool,
    /// Those of the odd quintic that each step applies to the singular values.
    pub coefficients: [f64; 3],
    pub steps: i64,
    pub eps: f64,
}

impl Muon {
    /// Takes one step.
    pub fn update(&self, parameter: &Tensor, grad: &Tensor, velocity: &Tensor) -> Result<()> {
        let (shape, steps) = (ShapeText(parameter.shape()), self.steps);
        ensure!(parameter.rank() == 2, Value, "Muon: needs matrices, but got shape {shape}");
        ensure!((0..100).contains(&steps), Value, "Muon: ns_steps must be below 100, not {steps}");
        check_real("Muon", parameter.dtype())?;
        let (update, grad) = Update::begin("Muon", parameter, grad, false)?;
        let velocity = update.state(velocity)?;
        update.blend(&velocity, self.momentum, &grad, 1.0 - self.momentum)?;
        let direction = untracked(|| match self.nesterov {
            true => self.orthogonalised(&grad.lerp(&velocity, self.momentum)?),
            false => self.orthogonalised(&velocity),
        })?;
        update.descend(Some(1.0 - self.lr * self.weight_decay), &direction, self.lr * self.gain)
    }

    fn orthogonalised(&self, matrix: &Tensor) -> Result<Tensor> {
        if matrix.shape()[0] > matrix.shape()[1] {
            return self.orthogonalised(&matrix.t()?)?.t();
        }
        let [a, b, c] = self.coefficients.map(Scalar::Float);
        let mut x = matrix.to_dtype(DType::BF16)?;
        x = x.div(&x.vector_norm(2.0, Dims::ALL, false)?.clamp_min(self.eps)?)?;
        for _ in 0..self.steps {
            let gram = x.matmul(&x.t()?)?;
            x = x.addmm(&gram.addmm(&gram, &gram, b, c)?, &x, a, Scalar::Int(1))?;
        }
        Ok(x)
    }
}
