//! Random tensors. The in-place forms fill a tensor in row-major order, whatever its strides.

use std::f64::consts::{FRAC_1_SQRT_2, PI, TAU};

use super::generator::{Draws, Generator, significant_bits};
use super::scatter::extremes;
use crate::prelude::*;

/// Up to this many values, 32 random bits choose among them with a bias of under 1 in 4,096.
const NARROW_RANGE: i128 = 1 << 20;

impl Tensor {
    /// Uniform on [0, 1), in the default dtype, from the global generator.
    pub fn rand(sizes: impl Into<Sizes>, device: Device) -> Result<Tensor> {
        let out = Tensor::empty(sizes, default_dtype(), device)?;
        out.uniform_(0.0, 1.0, None).map(|()| out)
    }

    /// Standard normal, in the default dtype, from the global generator.
    pub fn randn(sizes: impl Into<Sizes>, device: Device) -> Result<Tensor> {
        let out = Tensor::empty(sizes, default_dtype(), device)?;
        out.normal_(0.0, 1.0, None).map(|()| out)
    }

    /// Uniform int64 values in `low..high`, from the global generator.
    pub fn randint(low: i64, high: i64, sizes: impl Into<Sizes>, device: Device) -> Result<Tensor> {
        let out = Tensor::empty(sizes, DType::I64, device)?;
        out.random_(Some(low), Some(high), None).map(|()| out)
    }

    /// Uniform on [0, 1), with this tensor's shape, dtype and device.
    pub fn rand_like(&self) -> Result<Tensor> {
        let out = self.allocate_like(self.dtype())?;
        out.uniform_(0.0, 1.0, None).map(|()| out)
    }

    /// The numbers `0..count` in a random order.
    pub fn randperm(count: i64, device: Device, generator: Option<&Generator>) -> Result<Tensor> {
        let shape = Sizes::from([count]).resolve("randperm")?;
        Draws { shape: &shape, device, generator }.bits(64)?.argsort(0, false)
    }

    /// Fills with values that are uniform on `[low, high)`.
    pub fn uniform_(&self, low: f64, high: f64, generator: Option<&Generator>) -> Result<()> {
        let dtype = self.dtype().real();
        self.require_continuous("uniform_")?;
        let valid = low <= high && (high - low).is_finite();
        ensure!(valid, Runtime, "uniform_: [{low}, {high}) is not a range");
        check_fits("uniform_", (high - low).into(), dtype)?;
        self.fill_parts(&|| {
            let fractions = self.draws(generator).fractions(dtype)?;
            if (low, high) == (0.0, 1.0) {
                return Ok(fractions);
            }
            // Rounding can reach the end of the range, which is excluded.
            let values = fractions.mul(high - low)?.add(low)?.to_dtype(dtype)?;
            values.masked_fill(&values.ge(&values.constant(high)?)?, low)
        })
    }

    /// Fills with normal values.
    pub fn normal_(&self, mean: f64, std: f64, generator: Option<&Generator>) -> Result<()> {
        self.require_continuous("normal_")?;
        ensure!(std >= 0.0, Runtime, "normal_: std must not be negative, but is {std}");
        let std = if self.dtype().is_complex() { std * FRAC_1_SQRT_2 } else { std };
        self.fill_parts(&|| self.standard_normal(generator)?.mul(std)?.add(mean))
    }

    /// Normal values, with means and standard deviations that broadcast. One must be a tensor.
    pub fn normal(mean: Operand, std: Operand, generator: Option<&Generator>) -> Result<Tensor> {
        let Some(model) = mean.tensor().or(std.tensor()) else {
            bail!(Type, "normal: needs a size if neither mean nor std is a tensor");
        };
        model.require_continuous("normal")?;
        let values = untracked(|| {
            let problem = "std must not be negative";
            if let Operand::Scalar(std) = std {
                let std = std.to_f64();
                ensure!(std >= 0.0, Runtime, "normal: {problem}, but is {std}");
            }
            let noise = model.add(std)?.allocate_like(model.dtype())?;
            noise.normal_(0.0, 1.0, generator)?;
            let values = noise.mul(std)?.add(mean)?.to_dtype(model.dtype())?;
            match std {
                Operand::Tensor(std) => values.provided("normal", &std.ge(0.0)?, problem),
                Operand::Scalar(_) => Ok(values),
            }
        })?;
        without_slope("NormalBackward0", &[mean, std], values)
    }

    /// Fills with values whose logarithm is normal.
    pub fn log_normal_(&self, mean: f64, std: f64, generator: Option<&Generator>) -> Result<()> {
        self.check_float("log_normal_")?;
        ensure!(std > 0.0, Runtime, "log_normal_: std must be positive, but is {std}");
        self.copy_(&self.standard_normal(generator)?.mul(std)?.add(mean)?.exp()?)
    }

    /// Fills with exponential values, whose mean is `1 / rate`.
    pub fn exponential_(&self, rate: f64, generator: Option<&Generator>) -> Result<()> {
        self.check_float("exponential_")?;
        ensure!(rate > 0.0, Runtime, "exponential_: the rate must be positive, but is {rate}");
        self.copy_(&self.draws(generator).inner_fractions(self.dtype())?.log()?.div(-rate)?)
    }

    /// Fills with values from a Cauchy distribution.
    pub fn cauchy_(&self, median: f64, scale: f64, generator: Option<&Generator>) -> Result<()> {
        self.check_float("cauchy_")?;
        ensure!(scale > 0.0, Runtime, "cauchy_: sigma must be positive, but is {scale}");
        let angles = self.draws(generator).inner_fractions(self.dtype())?.sub(0.5)?.mul(PI)?;
        self.copy_(&angles.tan()?.mul(scale)?.add(median)?)
    }

    /// Fills with the number of trials up to the first success, each with probability `p`.
    pub fn geometric_(&self, p: f64, generator: Option<&Generator>) -> Result<()> {
        ensure!(0.0 < p && p < 1.0, Runtime, "geometric_: p must be in (0, 1), but is {p}");
        let fractions = self.draws(generator).inner_fractions(self.chance_dtype())?;
        self.copy_(&fractions.log()?.div((-p).ln_1p())?.ceil()?)
    }

    /// Fills with whole numbers that are uniform on `low..high`. By default they start at 0, and
    /// go as far as the dtype holds every one.
    pub fn random_(
        &self,
        low: Option<i64>,
        high: Option<i64>,
        generator: Option<&Generator>,
    ) -> Result<()> {
        let dtype = self.dtype();
        ensure!(!dtype.is_complex(), NotImplemented, "random_: not implemented for {dtype}");
        let (least, most) = match extremes(dtype) {
            (_, Scalar::UInt(most)) => (0, i128::from(most)),
            _ if dtype.is_float() => (i64::MIN.into(), 1 << significant_bits(dtype)),
            (least, most) => (least.to_i64().into(), most.to_i64().into()),
        };
        let (low, high) = (low.map_or(0, i128::from), high.map_or(most + 1, i128::from));
        ensure!(low < high, Runtime, "random_: there are no numbers in [{low}, {high})");
        let fits = dtype.is_float() || (least <= low && high - 1 <= most);
        ensure!(fits, Runtime, "random_: {dtype} cannot hold all of [{low}, {high})");

        let (draws, range) = (self.draws(generator), high - low);
        let offsets = if range <= NARROW_RANGE {
            draws.bits(32)?.mul(range as i64)?.bitwise_right_shift(32)?
        } else if range.count_ones() == 1 {
            draws.bits(range.trailing_zeros())?.to_dtype(DType::I64)?
        } else {
            let bits = draws.bits(64)?;
            let operands = [(&bits).into(), Scalar::from(range as u64).into()];
            let remainder = Primitive::Binary(BinaryOp::Rem);
            Tensor::compute("random_", remainder, DType::U64, &operands, DType::I64)?
        };
        self.copy_(&offsets.add(low as i64)?)?;
        if dtype == DType::I64 && self.fills_storage() {
            self.set_value_range(low as i64, (high - 1) as i64);
        }
        Ok(())
    }

    /// A bool tensor of this shape whose elements are true with probability `p`.
    pub fn bernoulli_mask(&self, p: f64) -> Result<Tensor> {
        self.coin_flips(p, None)
    }

    /// Fills with 1 with probability `p`, which broadcasts, and otherwise 0.
    pub fn bernoulli_(&self, p: Operand, generator: Option<&Generator>) -> Result<()> {
        let p = match p {
            Operand::Scalar(p) => return self.copy_(&self.coin_flips(p.to_f64(), generator)?),
            Operand::Tensor(p) => p.detach(),
        };
        p.check_float("bernoulli")?;
        let p = p.provided("bernoulli", &p.is_probability()?, "p must be in [0, 1]")?;
        let fractions = self.draws(generator).fractions(p.chance_dtype())?;
        self.copy_(&fractions.lt(&p.to_device(self.device())?)?)
    }

    /// A new tensor like this one, filled by [`Tensor::bernoulli_`].
    pub fn bernoulli(&self, p: Operand, generator: Option<&Generator>) -> Result<Tensor> {
        let out = Tensor::allocate(self.shape(), self.dtype(), self.device())?;
        out.bernoulli_(p, generator)?;
        without_slope("BernoulliBackward0", &[self.into()], out)
    }

    /// Draws `count` indices from each row of weights, which need not add up to 1.
    pub fn multinomial(
        &self,
        count: i64,
        replacement: bool,
        generator: Option<&Generator>,
    ) -> Result<Tensor> {
        let (op, shape) = ("multinomial", ShapeText(self.shape()));
        ensure!(matches!(self.rank(), 1 | 2), Runtime, "{op}: needs one or two dims, not {shape}");
        ensure!(
            self.dtype().is_float(),
            Runtime,
            "{op}: needs float weights, not {}",
            self.dtype()
        );
        let size = self.size(-1)? as i64;
        let enough = size > 0 && count > 0 && (replacement || count <= size);
        ensure!(enough, Runtime, "{op}: cannot draw {count} from {size} categories");
        let weights = self.detach().to_dtype(self.chance_dtype())?;
        let (least, most) = (weights.amin(-1, false)?, weights.amax(-1, false)?);
        let valid = least.ge(0.0)?.logical_and(&most.gt(0.0)?)?.logical_and(&most.isfinite()?)?;
        let problem = "weights must be finite, not negative, and not all zero";
        let weights = weights.provided(op, &valid, problem)?;

        if count == 1 || !replacement {
            // The first to finish of exponential clocks that run at these rates.
            let times = self.draws(generator).inner_fractions(weights.dtype())?.log()?.neg()?;
            return Ok(weights.div(&times)?.topk(count, -1, true)?.1);
        }
        let mut shape = Shape::from_slice(self.shape());
        shape[self.rank() - 1] = count as usize;
        let totals = weights.cumsum(-1, None)?;
        let draws = Draws { shape: &shape, device: self.device(), generator };
        let points =
            draws.inner_fractions(weights.dtype())?.mul(&totals.narrow(-1, size - 1, 1)?)?;
        Ok(totals.count_preceding(&points, false)?.clamp_max(size - 1)?.known_below(size as usize))
    }

    fn draws<'a>(&'a self, generator: Option<&'a Generator>) -> Draws<'a> {
        Draws { shape: self.shape(), device: self.device(), generator }
    }

    fn coin_flips(&self, p: f64, generator: Option<&Generator>) -> Result<Tensor> {
        ensure!((0.0..=1.0).contains(&p), Runtime, "bernoulli: p must be in [0, 1], but is {p}");
        self.draws(generator).bits(30)?.lt((p * f64::from(1 << 30)).round() as i64)
    }

    /// By the Box-Muller transform.
    fn standard_normal(&self, generator: Option<&Generator>) -> Result<Tensor> {
        let (draws, dtype) = (self.draws(generator), self.dtype().real().widened());
        let radius = draws.inner_fractions(dtype)?.log()?.mul(-2.0)?.sqrt()?;
        radius.mul(&draws.fractions(dtype)?.sub(0.5)?.mul(TAU)?.cos()?)
    }

    /// Fills a real tensor, or each part of a complex one, with a draw of its own.
    fn fill_parts(&self, draw: &dyn Fn() -> Result<Tensor>) -> Result<()> {
        let real = draw()?;
        self.copy_(&if self.dtype().is_complex() {
            Tensor::complex(&real, &draw()?)?
        } else {
            real
        })
    }

    fn chance_dtype(&self) -> DType {
        if self.dtype() == DType::F64 { DType::F64 } else { DType::F32 }
    }

    fn require_continuous(&self, op: &str) -> Result<()> {
        if self.dtype().is_complex() { Ok(()) } else { self.check_float(op) }
    }
}

/// As in PyTorch, a sample is part of the graph of its parameters, with a gradient of zero.
fn without_slope(name: &'static str, parameters: &[Operand], sample: Tensor) -> Result<Tensor> {
    Derivative::of(name, parameters.iter().copied())
        .each(sample, |pass, _| pass.grad().zeros_like())
}
