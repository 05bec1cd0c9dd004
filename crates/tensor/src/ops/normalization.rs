//! Layer, RMS, batch, group and instance normalisation: one rule, over different dimensions.

use crate::prelude::*;

/// The scale and the shift that follow a normalisation.
#[derive(Clone, Copy, Default)]
pub struct Affine<'a> {
    pub weight: Option<&'a Tensor>,
    pub bias: Option<&'a Tensor>,
}

/// The statistics that batch and instance normalisation keep for each channel.
#[derive(Clone, Copy)]
pub struct RunningStats<'a> {
    pub mean: &'a Tensor,
    pub var: &'a Tensor,
    /// The share of each new batch.
    pub momentum: f64,
}

/// Normalises *rows*: the sets of elements that differ only along `dims`.
#[derive(Clone, Copy)]
struct Norm {
    node: &'static str,
    dims: DimSet,
    /// Whether the mean is subtracted.
    centres: bool,
    eps: f64,
}

struct Moments {
    mean: Option<Tensor>,
    /// The input less its mean.
    centred: Tensor,
    var: Tensor,
    /// One over the standard deviation.
    rstd: Tensor,
}

fn times(x: &Tensor, factor: Option<&Tensor>) -> Result<Tensor> {
    factor.map_or(Ok(x.clone()), |factor| x.mul(factor))
}

fn minus(x: &Tensor, term: Option<&Tensor>) -> Result<Tensor> {
    term.map_or(Ok(x.clone()), |term| x.sub(term))
}

fn plus(x: &Tensor, term: Option<&Tensor>) -> Result<Tensor> {
    term.map_or(Ok(x.clone()), |term| x.add(term))
}

impl Norm {
    fn moments(self, x: &Tensor) -> Result<Moments> {
        let count = self.dims.count(x.shape());
        let mean = self.centres.then(|| x.sum(self.dims, true)?.div(count)).transpose()?;
        let centred = minus(x, mean.as_ref())?;
        let var = centred.mul(&centred)?.sum(self.dims, true)?.div(count)?;
        let rstd = var.add(self.eps)?.rsqrt()?;
        Ok(Moments { mean, centred, var, rstd })
    }

    /// Whether a tensor is constant along each row, so that it can be applied once a row.
    fn is_per_row(self, tensor: &Tensor, rank: usize) -> bool {
        let skipped = rank - tensor.rank();
        tensor
            .shape()
            .iter()
            .enumerate()
            .all(|(dim, &size)| size == 1 || !self.dims.contains(skipped + dim))
    }

    /// The result, and the moments (which record no derivative). `affine` broadcasts to `input`.
    fn apply(
        self,
        input: &Tensor,
        Affine { weight, bias }: Affine<'_>,
    ) -> Result<(Tensor, Moments)> {
        let per_row = weight.or(bias).is_none_or(|tensor| self.is_per_row(tensor, input.rank()));
        let (out, moments) = untracked(|| -> Result<_> {
            let moments = self.moments(&input.widened()?)?;
            let scaled = match per_row {
                true => moments.centred.mul(&times(&moments.rstd, weight)?)?,
                false => times(&moments.centred.mul(&moments.rstd)?, weight)?,
            };
            Ok((plus(&scaled, bias)?.to_dtype(input.dtype())?, moments))
        })?;
        let mut derivative = Derivative::of(self.node, [Some(input), weight, bias]);
        derivative.save(input).save(weight).save(moments.mean.as_ref()).save(&moments.rstd);
        Ok((derivative.jointly(out, move |pass| self.backward(pass, per_row))?, moments))
    }

    fn backward(self, pass: &Pass, per_row: bool) -> Result<Grads> {
        let (grad, x, weight) =
            (pass.grad().widened()?, pass.saved(0)?.widened()?, pass.optional(1));
        let (mean, rstd) = if pass.is_differentiated() {
            let moments = self.moments(&x)?;
            (moments.mean, moments.rstd)
        } else {
            (pass.optional(2).cloned(), pass.saved(3)?.clone())
        };
        let count = self.dims.count(x.shape());
        let mut grads: Grads = smallvec![None; 3];
        if pass.needs(0) || per_row {
            let centred = minus(&x, mean.as_ref())?;
            let (pulled, scale) = match per_row {
                true => (grad.clone(), times(&rstd, weight)?),
                false => (times(&grad, weight)?, rstd.clone()),
            };
            let total = self.centres.then(|| pulled.sum(self.dims, true)).transpose()?;
            let aligned = pulled.mul(&centred)?.sum(self.dims, true)?.mul(&rstd)?;
            if pass.needs(0) {
                let drift = total.as_ref().map(|total| total.div(count)).transpose()?;
                let stretch = centred.mul(&aligned.mul(&rstd)?.div(count)?)?;
                grads[0] = Some(minus(&pulled, drift.as_ref())?.sub(&stretch)?.mul(&scale)?);
            }
            if per_row {
                grads[1] = pass.needs(1).then_some(aligned);
                grads[2] = total.filter(|_| pass.needs(2));
                return Ok(grads);
            }
        }
        // These are summed across rows, in another kernel. Centring again there is cheaper than
        // storing what the first kernel computed.
        grads[1] =
            pass.needs(1).then(|| minus(&x, mean.as_ref())?.mul(&rstd)?.mul(&grad)).transpose()?;
        grads[2] = pass.needs(2).then_some(grad);
        Ok(grads)
    }
}

/// Checks that each of `parameters` has `shape` and a dtype that suits `input`.
fn check_parameters(
    op: &'static str,
    input: &Tensor,
    shape: &[usize],
    parameters: &[(&str, Option<&Tensor>)],
) -> Result<()> {
    input.check_float(op)?;
    for &(name, parameter) in parameters {
        let Some(parameter) = parameter else { continue };
        let (want, got) = (ShapeText(shape), ShapeText(parameter.shape()));
        ensure!(
            parameter.shape() == shape,
            Runtime,
            "{op}: expected {name} of shape {want}, but got {got}"
        );
        let (own, other) = (input.dtype(), parameter.dtype());
        ensure!(
            other == own || other == own.widened(),
            Runtime,
            "{op}: the input is {own}, but {name} is {other}"
        );
        same_device(op, [input, parameter])?;
    }
    Ok(())
}

/// The sizes of a channel's value that broadcast over `[batch, channels, ..]`.
fn channel_shape(op: &str, input: &Tensor) -> Result<Shape> {
    ensure!(
        input.rank() >= 2,
        Runtime,
        "{op}: expected (batch, channels, ..), but got shape {}",
        ShapeText(input.shape())
    );
    Ok(input
        .shape()
        .iter()
        .enumerate()
        .map(|(dim, &size)| if dim == 1 { size } else { 1 })
        .collect())
}

fn viewed(tensor: Option<&Tensor>, shape: &[usize]) -> Result<Option<Tensor>> {
    tensor.map(|tensor| tensor.view(shape)).transpose()
}

impl RunningStats<'_> {
    /// Blends in the moments of rows of `count` elements. Like PyTorch, bumps no version.
    fn absorb(self, moments: &Moments, count: usize, shape: &[usize]) -> Result<()> {
        let unbiased = count as f64 / (count as f64 - 1.0);
        for (running, fresh, factor) in
            [(self.mean, moments.mean.as_ref(), 1.0), (self.var, Some(&moments.var), unbiased)]
        {
            let Some(fresh) = fresh else { continue };
            let fresh = if fresh.shape() == shape { fresh.clone() } else { fresh.mean(0, true)? };
            let running = running.view(shape)?;
            let kept = running.widened()?.mul(1.0 - self.momentum)?;
            running.write_copy(&fresh.mul(factor * self.momentum)?.add(&kept)?)?;
        }
        Ok(())
    }
}

impl Tensor {
    /// Gives the last dimensions, of sizes `shape`, mean 0 and variance 1; then applies `affine`.
    pub fn layer_norm(&self, shape: &[i64], affine: Affine<'_>, eps: f64) -> Result<Tensor> {
        let dims = self.trailing_dims("layer_norm", shape, affine)?;
        Norm { node: "NativeLayerNormBackward0", dims, centres: true, eps }
            .apply(self, affine)?
            .0
            .contiguous()
    }

    /// Divides the last dimensions, of sizes `shape`, by their root mean square; then scales them.
    /// By default, `eps` is the machine epsilon of the arithmetic.
    pub fn rms_norm(
        &self,
        shape: &[i64],
        weight: Option<&Tensor>,
        eps: Option<f64>,
    ) -> Result<Tensor> {
        let is_double = self.dtype().real() == DType::F64;
        let eps = eps.unwrap_or(if is_double { f64::EPSILON } else { f32::EPSILON.into() });
        if self.dtype().is_complex() {
            // As in PyTorch, the mean is of the squares and not of their magnitudes.
            let real_weight = weight.map(Tensor::real).transpose()?;
            let affine = Affine { weight: real_weight.as_ref(), bias: None };
            let dims = self.real()?.trailing_dims("rms_norm", shape, affine)?;
            let scale = self.mul(self)?.mean(dims, true)?.add(eps)?.rsqrt()?;
            return times(&self.mul(&scale)?, weight);
        }
        let affine = Affine { weight, bias: None };
        let dims = self.trailing_dims("rms_norm", shape, affine)?;
        Ok(Norm { node: "FusedRmsNormBackward0", dims, centres: false, eps }.apply(self, affine)?.0)
    }

    /// The mean over `dims`, and one over the standard deviation, with `eps` added to its square.
    pub fn mean_and_rstd(
        &self,
        dims: impl Into<Dims>,
        keepdim: bool,
        eps: f64,
    ) -> Result<(Tensor, Tensor)> {
        let (dims, wide) = (dims.into().resolve("norm", self.rank())?, self.widened()?);
        let mean = wide.sum(dims, true)?.div(dims.count(self.shape()).max(1))?;
        let rstd = wide.sub(&mean)?.square()?.mean(dims, keepdim)?.add(eps)?.rsqrt()?;
        Ok((
            mean.drop_reduced(dims, keepdim)?.to_dtype(self.dtype())?,
            rstd.to_dtype(self.dtype())?,
        ))
    }

    fn trailing_dims(&self, op: &'static str, shape: &[i64], affine: Affine<'_>) -> Result<DimSet> {
        let first = self.rank().saturating_sub(shape.len());
        let trailing = &self.shape()[first..];
        ensure!(
            !shape.is_empty() && trailing.iter().map(|&size| size as i64).eq(shape.iter().copied()),
            Runtime,
            "{op}: normalized_shape {} is not the end of the input's shape {}",
            ShapeText(shape),
            ShapeText(self.shape())
        );
        check_parameters(op, self, trailing, &[("weight", affine.weight), ("bias", affine.bias)])?;
        Ok((first..self.rank()).collect())
    }

    /// Normalises each of `groups` sets of channels in each sample; `affine` is per channel.
    pub fn group_norm(&self, groups: i64, affine: Affine<'_>, eps: f64) -> Result<Tensor> {
        const OP: &str = "group_norm";
        let channels = channel_shape(OP, self)?[1];
        ensure!(
            groups > 0 && channels > 0 && channels.is_multiple_of(groups as usize),
            Runtime,
            "{OP}: cannot split {channels} channels into {groups} groups"
        );
        check_parameters(
            OP,
            self,
            &[channels],
            &[("weight", affine.weight), ("bias", affine.bias)],
        )?;
        ensure!(!self.shape()[2..].contains(&0), Runtime, "{OP}: a channel must not be empty");
        let split = [groups as usize, channels / groups as usize];
        let grouped = self.unflatten(1, split)?;
        let mut shape = Shape::from_elem(1, self.rank());
        shape[..2].copy_from_slice(&split);
        let (weight, bias) = (viewed(affine.weight, &shape)?, viewed(affine.bias, &shape)?);
        let norm = Norm {
            node: "NativeGroupNormBackward0",
            dims: (2..grouped.rank()).collect(),
            centres: true,
            eps,
        };
        let affine = Affine { weight: weight.as_ref(), bias: bias.as_ref() };
        norm.apply(&grouped, affine)?.0.flatten(1, 2)?.contiguous()
    }

    /// Normalises each channel. In `training` that is by the batch's statistics, which then update
    /// `running`; otherwise it is by `running`.
    pub fn batch_norm(
        &self,
        running: Option<RunningStats<'_>>,
        affine: Affine<'_>,
        training: bool,
        eps: f64,
    ) -> Result<Tensor> {
        let dims = (0..self.rank()).filter(|&dim| dim != 1).collect();
        self.channel_norm("batch_norm", training.then_some(dims), running, affine, eps)
    }

    /// Like [`Tensor::batch_norm`], with the statistics of each sample on its own.
    pub fn instance_norm(
        &self,
        running: Option<RunningStats<'_>>,
        affine: Affine<'_>,
        training: bool,
        eps: f64,
    ) -> Result<Tensor> {
        self.channel_norm(
            "instance_norm",
            training.then(|| (2..self.rank()).collect()),
            running,
            affine,
            eps,
        )
    }

    /// Normalises over `dims`, or without them by the running statistics.
    fn channel_norm(
        &self,
        op: &'static str,
        dims: Option<DimSet>,
        running: Option<RunningStats<'_>>,
        affine: Affine<'_>,
        eps: f64,
    ) -> Result<Tensor> {
        if self.shape() == [0] {
            return self.copy();
        }
        let shape = channel_shape(op, self)?;
        let parameters = [
            ("weight", affine.weight),
            ("bias", affine.bias),
            ("running_mean", running.map(|stats| stats.mean)),
            ("running_var", running.map(|stats| stats.var)),
        ];
        check_parameters(op, self, &shape[1..2], &parameters)?;
        let (weight, bias) = (viewed(affine.weight, &shape)?, viewed(affine.bias, &shape)?);
        let Some(dims) = dims else {
            let Some(RunningStats { mean, var, .. }) = running else {
                bail!(Runtime, "{op}: running_mean and running_var are needed outside training")
            };
            let scale = times(&var.view(&shape)?.widened()?.add(eps)?.rsqrt()?, weight.as_ref())?;
            let shift = plus(&mean.view(&shape)?.neg()?.mul(&scale)?, bias.as_ref())?;
            return self.widened()?.mul(&scale)?.add(&shift)?.to_dtype(self.dtype());
        };
        let count = dims.count(self.shape());
        ensure!(
            count != 1,
            Value,
            "{op}: expected more than 1 value per channel when training, but got shape {}",
            ShapeText(self.shape())
        );
        let norm = Norm { node: "NativeBatchNormBackward0", dims, centres: true, eps };
        let (out, moments) =
            norm.apply(self, Affine { weight: weight.as_ref(), bias: bias.as_ref() })?;
        if let Some(running) = running.filter(|_| self.numel() > 0) {
            running.mean.check_writable(op)?;
            running.var.check_writable(op)?;
            untracked(|| running.absorb(&moments, count, &shape))?;
        }
        Ok(out)
    }
}
