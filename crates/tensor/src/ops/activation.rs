//! Activation functions. Each states its derivative, so that it saves one tensor for backward.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use crate::prelude::*;

const SQRT_2_OVER_PI: f64 = FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
/// The weight of the cubic term in the tanh form of GELU.
const GELU_CUBIC: f64 = 0.044715;
const SELU_ALPHA: f64 = 1.673_263_242_354_377_2;
const SELU_SCALE: f64 = 1.050_700_987_355_480_5;

/// A pointwise function with its settings.
#[derive(Clone, Copy)]
enum Activation {
    LeakyRelu {
        slope: f64,
    },
    /// `scale * x` above zero, and `floor * expm1(rate * x)` below.
    Elu {
        scale: f64,
        floor: f64,
        rate: f64,
    },
    Gelu,
    GeluTanh,
    Silu,
    Mish,
    Softplus {
        beta: f64,
        threshold: f64,
    },
    LogSigmoid,
    Hardsigmoid,
    Hardswish,
}

impl Activation {
    fn value(self, x: &Tensor) -> Result<Tensor> {
        match self {
            Self::LeakyRelu { slope } => x.gt(0)?.choose(x, &x.mul(slope)?),
            Self::Elu { scale, floor, rate } => {
                x.gt(0)?.choose(&times(x, scale)?, &times(&times(x, rate)?.expm1()?, floor)?)
            }
            Self::Gelu => normal_cdf(x)?.mul(x),
            Self::GeluTanh => gelu_tanh_gate(x, &x.mul(x)?)?.mul(x),
            Self::Silu => x.sigmoid()?.mul(x),
            Self::Mish => x.exp()?.log1p()?.tanh()?.mul(x),
            Self::Softplus { beta, threshold } => {
                let z = times(x, beta)?;
                z.gt(threshold)?.choose(x, &times(&z.exp()?.log1p()?, 1.0 / beta)?)
            }
            Self::LogSigmoid => x.clamp_max(0)?.sub(&x.abs()?.neg()?.exp()?.log1p()?),
            Self::Hardsigmoid => x.add(3)?.clamp_min(0)?.clamp_max(6)?.div(6),
            Self::Hardswish => Self::Hardsigmoid.value(x)?.mul(x),
        }
    }

    /// `grad` times the slope at `x`.
    fn backward(self, grad: &Tensor, x: &Tensor) -> Result<Tensor> {
        match self {
            Self::LeakyRelu { slope } => x.gt(0)?.choose(grad, &grad.mul(slope)?),
            Self::Elu { scale, floor, rate } => {
                // Zeroing the unused branch keeps its overflow out of the second derivative.
                let above = x.gt(0)?;
                let below = times(&times(&above.choose(0, x)?, rate)?.exp()?, floor * rate)?;
                above.choose(scale, &below)?.mul(grad)
            }
            Self::Gelu => {
                let density = x.mul(x)?.mul(-0.5)?.exp()?.mul(SQRT_2_OVER_PI / 2.0)?;
                density.mul(x)?.add(&normal_cdf(x)?)?.mul(grad)
            }
            Self::GeluTanh => {
                let square = x.mul(x)?;
                let inner_slope =
                    square.mul(6.0 * GELU_CUBIC * SQRT_2_OVER_PI)?.add(2.0 * SQRT_2_OVER_PI)?;
                gated_slope(&gelu_tanh_gate(x, &square)?, &inner_slope.mul(x)?)?.mul(grad)
            }
            Self::Silu => gated_slope(&x.sigmoid()?, x)?.mul(grad),
            Self::Mish => {
                let gate = x.softplus(1.0, 40.0)?.tanh()?;
                gate.mul(&gate)?.rsub(1)?.mul(&x.sigmoid()?)?.mul(x)?.add(&gate)?.mul(grad)
            }
            Self::Softplus { beta, threshold } => {
                let z = times(x, beta)?;
                z.gt(threshold)?.choose(grad, &z.sigmoid()?.mul(grad)?)
            }
            Self::LogSigmoid => x.neg()?.sigmoid()?.mul(grad),
            Self::Hardsigmoid => x.abs()?.lt(3)?.choose(&grad.div(6)?, 0),
            Self::Hardswish => {
                let ramp = x.div(3)?.add(0.5)?.mul(grad)?;
                x.le(-3)?.choose(0, &x.lt(3)?.choose(&ramp, grad)?)
            }
        }
    }

    fn apply(self, op: &str, node: &'static str, input: &Tensor) -> Result<Tensor> {
        input.check_float(op)?;
        let out = untracked(|| self.value(&input.widened()?)?.to_dtype(input.dtype()))?;
        Derivative::of(node, [input]).save(input).pointwise().each(out, move |pass, _| {
            self.backward(&pass.grad().widened()?, &pass.saved(0)?.widened()?)
        })
    }
}

/// Leaves out a factor of one, which is the usual setting.
fn times(x: &Tensor, factor: f64) -> Result<Tensor> {
    if factor == 1.0 { Ok(x.clone()) } else { x.mul(factor) }
}

fn normal_cdf(x: &Tensor) -> Result<Tensor> {
    x.mul(FRAC_1_SQRT_2)?.erf()?.mul(0.5)?.add(0.5)
}

/// `(1 + tanh(u)) / 2`, which is `sigmoid(2 u)`.
fn gelu_tanh_gate(x: &Tensor, square: &Tensor) -> Result<Tensor> {
    square.mul(2.0 * GELU_CUBIC * SQRT_2_OVER_PI)?.add(2.0 * SQRT_2_OVER_PI)?.mul(x)?.sigmoid()
}

/// The slope of `x * gate`, where `gate` is `sigmoid(u)` and `stretch` is `x * u'`.
fn gated_slope(gate: &Tensor, stretch: &Tensor) -> Result<Tensor> {
    gate.rsub(1)?.mul(stretch)?.add(1)?.mul(gate)
}

impl Tensor {
    fn require_ordered(&self, op: &str) -> Result<()> {
        let dtype = self.dtype();
        ensure!(
            dtype.is_float() || dtype.is_integer(),
            NotImplemented,
            "{op}: not implemented for {dtype}"
        );
        Ok(())
    }

    /// A number as this tensor's dtype holds it, so that it promotes nothing.
    fn own_kind(&self, value: Scalar) -> Scalar {
        if self.dtype().is_integer() { Scalar::Int(value.to_i64()) } else { value }
    }

    /// `max(x, 0)`.
    pub fn relu(&self) -> Result<Tensor> {
        self.require_ordered("relu")?;
        let (max, dtype) = (Primitive::Binary(BinaryOp::Max), self.dtype());
        let out = Tensor::compute("relu", max, dtype, &[self.into(), 0.into()], dtype)?;
        Derivative::of("ReluBackward0", [self])
            .save_output()
            .pointwise()
            .each(out, |pass, _| pass.saved(0)?.le(0)?.choose(0, pass.grad()))
    }

    /// `x` above `threshold`, and `value` elsewhere.
    pub fn threshold(&self, threshold: Scalar, value: Scalar) -> Result<Tensor> {
        self.require_ordered("threshold")?;
        self.le(self.own_kind(threshold))?.choose(self.own_kind(value), self)
    }

    /// `x` held to `low..=high`, with no gradient on the bounds.
    pub fn hardtanh(&self, low: Scalar, high: Scalar) -> Result<Tensor> {
        self.require_ordered("hardtanh")?;
        ensure!(
            low.to_f64() <= high.to_f64(),
            Value,
            "hardtanh: min_val {low} cannot be greater than max_val {high}"
        );
        let (low, high) = (self.own_kind(low), self.own_kind(high));
        let out = untracked(|| self.clamp_min(low)?.clamp_max(high))?;
        Derivative::of("HardtanhBackward0", [self]).save(self).pointwise().each(
            out,
            move |pass, _| {
                let x = pass.saved(0)?;
                x.le(low)?.logical_or(&x.ge(high)?)?.choose(0, pass.grad())
            },
        )
    }

    /// `x`, times `slope` below zero.
    pub fn leaky_relu(&self, slope: f64) -> Result<Tensor> {
        Activation::LeakyRelu { slope }.apply("leaky_relu", "LeakyReluBackward0", self)
    }

    /// A leaky ReLU with one learned slope, or one for each channel (dimension 1).
    pub fn prelu(&self, weight: &Tensor) -> Result<Tensor> {
        self.check_float("prelu")?;
        super::product::same_dtype("prelu", self, [weight])?;
        let channels = self.shape().get(1).copied().unwrap_or(1);
        ensure!(
            weight.rank() <= 1 && (weight.numel() == 1 || weight.numel() == channels),
            Runtime,
            "prelu: a weight of shape {} does not fit {channels} channels",
            ShapeText(weight.shape())
        );
        let shape: Shape =
            (0..self.rank()).map(|dim| if dim == 1 { weight.numel() } else { 1 }).collect();
        self.gt(0)?.choose(self, &self.mul(&weight.reshape(shape)?)?)
    }

    /// `x` above zero, and `alpha * (exp(x) - 1)` below.
    pub fn elu(&self, alpha: f64) -> Result<Tensor> {
        Activation::Elu { scale: 1.0, floor: alpha, rate: 1.0 }.apply("elu", "EluBackward0", self)
    }

    /// `x` above zero, and `alpha * (exp(x / alpha) - 1)` below.
    pub fn celu(&self, alpha: f64) -> Result<Tensor> {
        ensure!(alpha != 0.0, Runtime, "celu: alpha cannot be 0");
        Activation::Elu { scale: 1.0, floor: alpha, rate: 1.0 / alpha }.apply(
            "celu",
            "CeluBackward0",
            self,
        )
    }

    /// The scaled ELU that keeps a mean of 0 and a variance of 1.
    pub fn selu(&self) -> Result<Tensor> {
        let floor = SELU_SCALE * SELU_ALPHA;
        Activation::Elu { scale: SELU_SCALE, floor, rate: 1.0 }.apply("selu", "EluBackward0", self)
    }

    /// `x` times the normal distribution function of `x`.
    pub fn gelu(&self) -> Result<Tensor> {
        Activation::Gelu.apply("gelu", "GeluBackward0", self)
    }

    /// The approximation of [`Tensor::gelu`] by a hyperbolic tangent.
    pub fn gelu_tanh(&self) -> Result<Tensor> {
        Activation::GeluTanh.apply("gelu", "GeluBackward0", self)
    }

    /// `x * sigmoid(x)`.
    pub fn silu(&self) -> Result<Tensor> {
        if self.dtype().is_complex() {
            return self.sigmoid()?.mul(self);
        }
        Activation::Silu.apply("silu", "SiluBackward0", self)
    }

    /// `x * tanh(softplus(x))`.
    pub fn mish(&self) -> Result<Tensor> {
        Activation::Mish.apply("mish", "MishBackward0", self)
    }

    /// `log(1 + exp(beta * x)) / beta`, or `x` where `beta * x` is above `threshold`.
    pub fn softplus(&self, beta: f64, threshold: f64) -> Result<Tensor> {
        Activation::Softplus { beta, threshold }.apply("softplus", "SoftplusBackward0", self)
    }

    /// `log(sigmoid(x))`, without overflow.
    pub fn log_sigmoid(&self) -> Result<Tensor> {
        Activation::LogSigmoid.apply("logsigmoid", "LogSigmoidBackward0", self)
    }

    /// `(x + 3) / 6`, held to `0..=1`.
    pub fn hardsigmoid(&self) -> Result<Tensor> {
        Activation::Hardsigmoid.apply("hardsigmoid", "HardsigmoidBackward0", self)
    }

    /// `x * hardsigmoid(x)`.
    pub fn hardswish(&self) -> Result<Tensor> {
        Activation::Hardswish.apply("hardswish", "HardswishBackward0", self)
    }

    /// Zero within `radius` of zero, and `x` elsewhere.
    pub fn hardshrink(&self, radius: f64) -> Result<Tensor> {
        self.check_float("hardshrink")?;
        self.abs()?.le(radius)?.choose(0, self)
    }

    /// `x` moved towards zero by at most `radius`.
    pub fn softshrink(&self, radius: f64) -> Result<Tensor> {
        self.check_float("softshrink")?;
        ensure!(
            radius >= 0.0,
            Runtime,
            "softshrink: lambda must not be negative, but got {radius}"
        );
        self.abs()?.le(radius)?.choose(0, &self.sub(&self.detach().sign()?.mul(radius)?)?)
    }

    /// `x / (1 + abs(x))`.
    pub fn softsign(&self) -> Result<Tensor> {
        self.div(&self.abs()?.add(1)?)
    }

    /// `x - tanh(x)`.
    pub fn tanhshrink(&self) -> Result<Tensor> {
        self.sub(&self.tanh()?)
    }

    /// The first half along `dim`, times the sigmoid of the second.
    pub fn glu(&self, dim: i64) -> Result<Tensor> {
        self.check_float("glu")?;
        ensure!(self.rank() > 0, Runtime, "glu: a 0-D tensor cannot be halved");
        let size = self.size(dim)?;
        ensure!(
            size.is_multiple_of(2),
            Runtime,
            "glu: dimension {dim} must be even, but has size {size}"
        );
        let halves = self.split_with_sizes([size / 2; 2], dim)?;
        halves[1].gated(Gate::Sigmoid, &halves[0])
    }

    /// `gate(self) * other`. Only the two operands are saved: backward computes the gate again.
    pub fn gated(&self, gate: Gate, other: &Tensor) -> Result<Tensor> {
        let dtype = result_type(&[self.into(), other.into()])?;
        self.check_float(gate.op())?;
        other.check_float(gate.op())?;
        let out =
            untracked(|| gate.value(&self.widened()?)?.mul(&other.widened()?)?.to_dtype(dtype))?;
        Derivative::of("GatedBackward0", [self, other])
            .save(self)
            .save_for(&[0], other)
            .pointwise()
            .each(out, move |pass, input| {
                let (grad, x) = (pass.grad().widened()?, pass.saved(0)?.widened()?);
                match input {
                    0 => gate.backward(&grad.mul(&pass.saved(1)?.widened()?)?, &x),
                    _ => grad.mul(&gate.value(&x)?),
                }
            })
    }

    /// A leaky ReLU whose slopes are drawn from `low..high` in `training`, and else their mean.
    pub fn rrelu(&self, low: f64, high: f64, training: bool) -> Result<Tensor> {
        ensure!(low <= high, Runtime, "rrelu: the lower bound {low} is above the upper, {high}");
        if !training {
            return self.leaky_relu((low + high) / 2.0);
        }
        self.check_float("rrelu")?;
        let slopes = self.allocate_like(self.dtype())?;
        slopes.uniform_(low, high, None)?;
        self.mul(&self.le(0)?.choose(&slopes, 1)?)
    }
}

/// The activation in [`Tensor::gated`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Gate {
    Silu,
    /// The tanh form of GELU.
    Gelu,
    Relu,
    Sigmoid,
}

impl Gate {
    fn op(self) -> &'static str {
        match self {
            Self::Silu => "silu_mul",
            Self::Gelu => "gelu_mul",
            Self::Relu => "relu_mul",
            Self::Sigmoid => "sigmoid_mul",
        }
    }

    fn value(self, x: &Tensor) -> Result<Tensor> {
        match self {
            Self::Silu => x.silu(),
            Self::Gelu => x.gelu_tanh(),
            Self::Relu => x.relu(),
            Self::Sigmoid => x.sigmoid(),
        }
    }

    fn backward(self, grad: &Tensor, x: &Tensor) -> Result<Tensor> {
        match self {
            Self::Silu => Activation::Silu.backward(grad, x),
            Self::Gelu => Activation::GeluTanh.backward(grad, x),
            Self::Relu => x.le(0)?.choose(0, grad),
            Self::Sigmoid => {
                let gate = x.sigmoid()?;
                gate.rsub(1)?.mul(&gate)?.mul(grad)
            }
        }
    }
}
