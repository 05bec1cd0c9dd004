//! New tensors that hold a constant or an evenly spaced range.

use super::positions::counting_dtype;
use crate::prelude::*;

impl Tensor {
    /// A tensor with unspecified contents.
    pub fn empty(sizes: impl Into<Sizes>, dtype: DType, device: Device) -> Result<Tensor> {
        Tensor::allocate(&sizes.into().resolve("empty")?, dtype, device)
    }

    /// A tensor with unspecified contents and the given strides.
    pub fn empty_strided(
        sizes: impl Into<Sizes>,
        strides: impl Into<Sizes>,
        dtype: DType,
        device: Device,
    ) -> Result<Tensor> {
        let shape = sizes.into().resolve("empty_strided")?;
        let steps = strides.into().resolve("empty_strided")?;
        ensure!(
            shape.len() == steps.len(),
            Runtime,
            "empty_strided: sizes {} and strides {} differ in length",
            ShapeText(&shape),
            ShapeText(&steps)
        );
        let strides = steps.iter().map(|&step| step as isize).collect();
        Tensor::allocate_with(Layout { shape, strides, offset: 0 }, dtype, device)
    }

    /// A tensor of zeros.
    pub fn zeros(sizes: impl Into<Sizes>, dtype: DType, device: Device) -> Result<Tensor> {
        Tensor::allocate(&sizes.into().resolve("zeros")?, dtype, device)?.holding("zeros", 0)
    }

    /// A tensor of ones.
    pub fn ones(sizes: impl Into<Sizes>, dtype: DType, device: Device) -> Result<Tensor> {
        Tensor::allocate(&sizes.into().resolve("ones")?, dtype, device)?.holding("ones", 1)
    }

    /// A tensor filled with `value`.
    pub fn full(
        sizes: impl Into<Sizes>,
        value: impl Into<Scalar>,
        dtype: DType,
        device: Device,
    ) -> Result<Tensor> {
        Tensor::allocate(&sizes.into().resolve("full")?, dtype, device)?.holding("full", value)
    }

    /// A tensor of this shape with unspecified contents; `None` keeps the dtype or the device.
    pub fn empty_like(
        &self,
        dtype: Option<DType>,
        device: Option<Device>,
        format: MemoryFormat,
    ) -> Result<Tensor> {
        let (dtype, device) = (dtype.unwrap_or(self.dtype()), device.unwrap_or(self.device()));
        Tensor::allocate_with(self.layout_in("empty_like", format)?, dtype, device)
    }

    /// Zeros with this tensor's shape, dtype and device.
    pub fn zeros_like(&self) -> Result<Tensor> {
        self.full_like(0)
    }

    /// Ones with this tensor's shape, dtype and device.
    pub fn ones_like(&self) -> Result<Tensor> {
        self.full_like(1)
    }

    /// `value`, with this tensor's shape, dtype and device.
    pub fn full_like(&self, value: impl Into<Scalar>) -> Result<Tensor> {
        self.allocate_like(self.dtype())?.holding("full_like", value)
    }

    /// Fills a tensor that was just allocated.
    #[doc(hidden)]
    pub fn holding(self, op: &'static str, value: impl Into<Scalar>) -> Result<Tensor> {
        let value = value.into();
        check_fits(op, value, self.dtype())?;
        self.write_copy(value)?;
        if self.dtype() == DType::I64 {
            self.set_value_range(value.to_i64(), value.to_i64());
        }
        Ok(self)
    }

    /// The int64 numbers `0..count`.
    pub fn arange_to(count: usize, device: Device) -> Result<Tensor> {
        Ok(ramp(count, 0, 1, DType::I64, DType::I64, device)?.known_below(count))
    }

    /// `start, start + step, ...` up to but not including `end`. The dtype defaults to int64 if
    /// all three are integers.
    pub fn arange(
        start: impl Into<Scalar>,
        end: impl Into<Scalar>,
        step: impl Into<Scalar>,
        dtype: Option<DType>,
        device: Device,
    ) -> Result<Tensor> {
        let (start, end, step) = (start.into(), end.into(), step.into());
        let category = start.category().max(end.category()).max(step.category());
        let integral = category <= Category::Integer;
        let dtype = dtype.unwrap_or(if integral { DType::I64 } else { default_dtype() });
        ensure!(
            category != Category::Complex && (dtype.is_integer() || dtype.is_float()),
            NotImplemented,
            "arange: not implemented from {start} to {end} as {dtype}"
        );
        let (first, last, stride) = (start.to_f64(), end.to_f64(), step.to_f64());
        ensure!(
            first.is_finite()
                && last.is_finite()
                && stride != 0.0
                && (last - first) / stride >= 0.0,
            Runtime,
            "arange: cannot go from {start} to {end} in steps of {step}"
        );
        let count = if integral {
            let distance = end.to_i64().abs_diff(start.to_i64());
            distance.div_ceil(step.to_i64().unsigned_abs())
        } else {
            ((last - first) / stride).ceil() as u64
        };
        let Ok(count) = isize::try_from(count).map(|count| count as usize) else {
            bail!(Runtime, "arange: too many elements from {start} to {end} in steps of {step}");
        };

        let reach = first.abs() + last.abs() + stride.abs();
        let whole = first.fract() == 0.0 && stride.fract() == 0.0 && reach < 2f64.powi(62);
        if !(integral || whole || dtype.is_integer()) {
            return ramp(count, first, stride, spacing_dtype(dtype, device), dtype, device);
        }
        let (first, stride) = (start.to_i64(), step.to_i64());
        let out = ramp(count, first, stride, counting_dtype(reach as usize), dtype, device)?;
        if matches!(dtype, DType::I64) && count > 0 {
            let last = first.wrapping_add(stride.wrapping_mul(count as i64 - 1));
            out.set_value_range(first.min(last), first.max(last));
        }
        Ok(out)
    }

    /// `steps` evenly spaced values from `start` to `end`, both included.
    pub fn linspace(
        start: impl Into<Scalar>,
        end: impl Into<Scalar>,
        steps: i64,
        dtype: Option<DType>,
        device: Device,
    ) -> Result<Tensor> {
        let (mut start, mut end) = (start.into(), end.into());
        let dtype = range_dtype("linspace", start, end, dtype)?;
        if dtype.is_integer() {
            (start, end) = (start.to_i64().into(), end.to_i64().into());
        }
        spaced("linspace", start, end, steps, dtype, device)?.to_dtype(dtype)
    }

    /// `base` to the powers `linspace(start, end, steps)`.
    pub fn logspace(
        start: impl Into<Scalar>,
        end: impl Into<Scalar>,
        steps: i64,
        base: f64,
        dtype: Option<DType>,
        device: Device,
    ) -> Result<Tensor> {
        let (mut start, mut end) = (start.into(), end.into());
        let dtype = range_dtype("logspace", start, end, dtype)?;
        if dtype.is_integer() {
            (start, end) = (start.to_i64().into(), end.to_i64().into());
        }
        spaced("logspace", start, end, steps, dtype, device)?.rpow(base)?.to_dtype(dtype)
    }

    /// Views of 1-D tensors that each run along their own dimension of a common grid. With `xy`,
    /// the first two dimensions trade places.
    pub fn meshgrid(tensors: &[Tensor], xy: bool) -> Result<Vec<Tensor>> {
        ensure!(!tensors.is_empty(), Runtime, "meshgrid: needs at least one tensor");
        same_device("meshgrid", tensors)?;
        let swapped = xy && tensors.len() > 1;
        let axis = |place: usize| if swapped && place < 2 { 1 - place } else { place };
        let shape: Shape = (0..tensors.len()).map(|dim| tensors[axis(dim)].numel()).collect();
        let along = |(place, tensor): (usize, &Tensor)| {
            ensure!(
                tensor.rank() <= 1 && tensor.dtype() == tensors[0].dtype(),
                Runtime,
                "meshgrid: needs 0-d or 1-D {} tensors, not {} of shape {}",
                tensors[0].dtype(),
                tensor.dtype(),
                ShapeText(tensor.shape())
            );
            let mut line = Shape::from_elem(1, shape.len());
            line[axis(place)] = tensor.numel();
            tensor.view(&line)?.expand(&shape)
        };
        tensors.iter().enumerate().map(along).collect()
    }
}

/// `start + step * i` for `i` in `0..count`, computed in `working`.
fn ramp(
    count: usize,
    start: impl Into<Scalar>,
    step: impl Into<Scalar>,
    working: DType,
    dtype: DType,
    device: Device,
) -> Result<Tensor> {
    let (start, step) = (start.into(), step.into());
    let out = Tensor::allocate(&[count], dtype, device)?;
    let positions = Source::Positions(out.layout());
    if step.to_f64() == 1.0 {
        out.write(Primitive::Binary(BinaryOp::Add), working, &[positions, start.into()])?;
    } else {
        let scaled = Tensor::allocate(&[count], working, device)?;
        scaled.write(Primitive::Binary(BinaryOp::Mul), working, &[positions, step.into()])?;
        out.write(Primitive::Binary(BinaryOp::Add), working, &[(&scaled).into(), start.into()])?;
    }
    Ok(out)
}

/// As in PyTorch, fractional steps are taken in float64, except for narrower floats on a GPU.
fn spacing_dtype(dtype: DType, device: Device) -> DType {
    let narrow = device != Device::Cpu && dtype.real().widened() == DType::F32;
    if narrow { DType::F32 } else { DType::F64 }
}

fn range_dtype(op: &str, start: Scalar, end: Scalar, dtype: Option<DType>) -> Result<DType> {
    let complex = start.category().max(end.category()) == Category::Complex;
    let usual = if complex { complex_dtype(default_dtype()) } else { default_dtype() };
    let dtype = dtype.unwrap_or(usual);
    ensure!(dtype != DType::Bool, NotImplemented, "{op}: not implemented for bool");
    ensure!(dtype.is_complex() || !complex, Runtime, "{op}: {dtype} cannot hold {start} to {end}");
    Ok(dtype)
}

/// `linspace`, before it is rounded to `dtype`.
fn spaced(
    op: &str,
    start: Scalar,
    end: Scalar,
    steps: i64,
    dtype: DType,
    device: Device,
) -> Result<Tensor> {
    ensure!(steps >= 0, Runtime, "{op}: the number of steps must not be negative, but is {steps}");
    let (count, working) = (steps as usize, spacing_dtype(dtype, device));
    let line = |start: f64, end: f64| {
        if count <= 1 {
            return Tensor::filled(&[count], start, working, device);
        }
        // Each half is measured from its own end, so that both ends are exact.
        let step = (end - start) / (count - 1) as f64;
        let position = ramp(count, 0, 1, DType::I64, counting_dtype(count), device)?;
        let rising = position.to_dtype(working)?.mul(step)?.add(start)?;
        let falling = position.sub(count - 1)?.to_dtype(working)?.mul(step)?.add(end)?;
        position.lt(count / 2)?.choose(&rising, &falling)
    };
    let real = line(start.to_f64(), end.to_f64())?;
    let imaginary = |value| if let Scalar::Complex(_, part) = value { part } else { 0.0 };
    if dtype.is_complex() {
        return Tensor::complex(&real, &line(imaginary(start), imaginary(end))?);
    }
    Ok(real)
}
