//! Views that keep the elements in order and change the shape.

use crate::prelude::*;
use crate::strides::{check_rank, checked_bytes, view_strides};

/// The shape of `count` elements that `sizes` names; one size may be -1.
fn infer_shape(op: &str, sizes: &[i64], count: usize) -> Result<Shape> {
    let text = ShapeText(sizes);
    let unknowns = sizes.iter().filter(|&&size| size == -1).count();
    ensure!(unknowns <= 1, Runtime, "{op}: only one dimension can be inferred, in {text}");
    let invalid = || error!(Runtime, "{op}: shape {text} is invalid for input of size {count}");
    let mut shape = Shape::new();
    for &size in sizes {
        shape.push(if size == -1 { 1 } else { usize::try_from(size).map_err(|_| invalid())? });
    }
    let known = checked_bytes(&shape, DType::Bool)?;
    match sizes.iter().position(|&size| size == -1) {
        Some(dim) if known > 0 && count.is_multiple_of(known) => shape[dim] = count / known,
        None if known == count => {}
        _ => return Err(invalid()),
    }
    Ok(shape)
}

impl Tensor {
    fn reshaped(&self, name: &'static str, shape: &[usize], strides: Strides) -> Result<Tensor> {
        let layout =
            Layout { shape: Shape::from_slice(shape), strides, offset: self.storage_offset() };
        let apply = |t: &[Tensor]| t[0].reshape_to(shape);
        self.viewed(name, layout, &apply, |pass, _| pass.grad().reshape_to(pass.input_shape(0)))
    }

    /// A view of another shape, if the strides allow one. One size may be -1.
    pub fn view(&self, sizes: impl Into<Sizes>) -> Result<Tensor> {
        self.view_as_shape(&infer_shape("view", &sizes.into(), self.numel())?)
    }

    fn view_as_shape(&self, shape: &[usize]) -> Result<Tensor> {
        let Some(strides) = view_strides(self.layout(), shape) else {
            bail!(
                Runtime,
                "view: view size is not compatible with input tensor's size and stride: cannot see \
                 shape {} with strides {} as {}; use reshape",
                ShapeText(self.shape()),
                ShapeText(self.strides()),
                ShapeText(shape)
            );
        };
        self.reshaped("ViewBackward0", shape, strides)
    }

    /// The elements in another shape: a view if possible, otherwise a copy. One size may be -1.
    pub fn reshape(&self, sizes: impl Into<Sizes>) -> Result<Tensor> {
        self.reshape_to(&infer_shape("reshape", &sizes.into(), self.numel())?)
    }

    fn reshape_to(&self, shape: &[usize]) -> Result<Tensor> {
        if let Some(strides) = view_strides(self.layout(), shape) {
            return self.reshaped("ViewBackward0", shape, strides);
        }
        let out = Tensor::allocate(shape, self.dtype(), self.device())?;
        out.with_layout(Layout::contiguous(self.shape())).write_copy(self)?;
        out.inherit_value_range(self);
        Derivative::of("UnsafeViewBackward0", [self])
            .linear(&|t| t[0].reshape_to(shape))
            .each(out, |pass, _| pass.grad().reshape_to(pass.input_shape(0)))
    }

    /// Merges the dimensions from `start` to `end`, both included.
    pub fn flatten(&self, start: i64, end: i64) -> Result<Tensor> {
        let first = wrap_dim("flatten", start, self.rank())?;
        let last = wrap_dim("flatten", end, self.rank())?;
        ensure!(
            first <= last,
            Runtime,
            "flatten: start_dim {start} cannot come after end_dim {end}"
        );
        if self.rank() == 0 {
            return self.reshape_to(&[1]);
        }
        if first == last {
            return Ok(self.clone());
        }
        let mut shape = Shape::from_slice(&self.shape()[..first]);
        shape.push(self.shape()[first..=last].iter().product());
        shape.extend_from_slice(&self.shape()[last + 1..]);
        self.reshape_to(&shape)
    }

    /// A view with one dimension split into several. One size may be -1.
    pub fn unflatten(&self, dim: i64, sizes: impl Into<Sizes>) -> Result<Tensor> {
        let (dim, sizes) = (wrap_dim("unflatten", dim, self.rank())?, sizes.into());
        ensure!(self.rank() > 0, Runtime, "unflatten: cannot be applied to a 0-dim tensor");
        ensure!(!sizes.is_empty(), Runtime, "unflatten: sizes must be non-empty");
        let mut shape = Shape::from_slice(self.shape());
        let parts = infer_shape("unflatten", &sizes, shape.remove(dim))?;
        shape.insert_from_slice(dim, &parts);
        checked_bytes(&shape, DType::Bool)?;
        self.view_as_shape(&shape)
    }

    /// A view without those of `dims` that have size 1.
    pub fn squeeze(&self, dims: impl Into<Dims>) -> Result<Tensor> {
        let dims = dims.into();
        let listed = dims.resolve("squeeze", self.rank())?;
        let is_dropped = |&dim: &usize| self.shape()[dim] == 1 && !dims.is_empty_list();
        self.without(listed.iter().filter(is_dropped).collect())
    }

    fn without(&self, dims: DimSet) -> Result<Tensor> {
        let kept = (0..self.rank()).filter(|&dim| !dims.contains(dim));
        let strides = kept.map(|dim| self.strides()[dim]).collect();
        self.reshaped("SqueezeBackward1", &dims.dropped_shape(self.shape()), strides)
    }

    /// A view with a new dimension of size 1 at `dim`.
    pub fn unsqueeze(&self, dim: i64) -> Result<Tensor> {
        check_rank(self.rank() + 1)?;
        self.with_ones(DimSet::one(wrap_dim("unsqueeze", dim, self.rank() + 1)?))
    }

    fn with_ones(&self, dims: DimSet) -> Result<Tensor> {
        let Layout { mut shape, mut strides, .. } = self.layout().clone();
        for dim in dims.iter() {
            let stride = shape.get(dim).map_or(1, |&size| strides[dim].wrapping_mul(size as isize));
            shape.insert(dim, 1);
            strides.insert(dim, stride);
        }
        self.reshaped("UnsqueezeBackward0", &shape, strides)
    }

    /// Removes the reduced dimensions, which have size 1, unless `keepdim`.
    pub(crate) fn drop_reduced(&self, dims: DimSet, keepdim: bool) -> Result<Tensor> {
        if keepdim || dims.is_empty() { Ok(self.clone()) } else { self.without(dims) }
    }

    /// Puts back the dimensions that a reduction without `keepdim` removed, with size 1.
    pub(crate) fn restore_reduced(&self, dims: DimSet, keepdim: bool) -> Result<Tensor> {
        if keepdim || dims.is_empty() { Ok(self.clone()) } else { self.with_ones(dims) }
    }

    /// The same bytes as another dtype, without a gradient. If the widths differ, the last
    /// dimension takes up the difference.
    pub fn view_dtype(&self, dtype: DType) -> Result<Tensor> {
        let (from, to) = (self.dtype().size(), dtype.size());
        ensure!(!self.is_conj(), Runtime, "view: a conjugate view has no bytes of its own to see");
        let mut layout = self.layout().clone();
        if from != to {
            let last = layout.rank().wrapping_sub(1);
            let fits = |elements: usize| elements.wrapping_mul(from).is_multiple_of(to);
            ensure!(
                layout.strides.last() == Some(&1)
                    && fits(layout.shape[last])
                    && fits(layout.offset)
                    && layout.strides[..last].iter().all(|stride| fits(stride.unsigned_abs())),
                Runtime,
                "view: cannot see {} of shape {}, strides {} and offset {} as {dtype}: the last \
                 dimension must be contiguous and hold whole elements",
                self.dtype(),
                ShapeText(&layout.shape),
                ShapeText(&layout.strides),
                layout.offset
            );
            layout.shape[last] = layout.shape[last].wrapping_mul(from) / to;
            layout.offset = layout.offset.wrapping_mul(from) / to;
            for stride in &mut layout.strides[..last] {
                *stride = stride.wrapping_mul(from as isize) / to as isize;
            }
        }
        Ok(self.reinterpret(layout, dtype))
    }
}
