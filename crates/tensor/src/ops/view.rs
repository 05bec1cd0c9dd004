//! Views that reorder, repeat or pick elements.

use crate::autograd::ViewKind;
use crate::body::Form;
use crate::prelude::*;
use crate::strides::{check_bounds, checked_bytes};

impl Tensor {
    /// A view with this layout, for a linear operation `apply` whose transpose is `rule`.
    #[inline]
    pub(super) fn viewed(
        &self,
        name: &'static str,
        layout: Layout,
        apply: &dyn Fn(&[Tensor]) -> Result<Tensor>,
        rule: impl Fn(&Pass, usize) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Result<Tensor> {
        let out = self.new_view(Form { layout, ..*self.form() }, ViewKind::Single);
        Derivative::of(name, [self]).on_views().linear(apply).each(out, rule)
    }

    /// The view that `pick` makes of any layout of this shape.
    fn subview(&self, name: &'static str, pick: &dyn Fn(&mut Layout)) -> Result<Tensor> {
        let mut layout = self.layout().clone();
        pick(&mut layout);
        if !self.is_tracked() {
            return Ok(self.new_view(Form { layout, ..*self.form() }, ViewKind::Single));
        }
        let mut part =
            Form { layout: Layout::contiguous(self.shape()), conj: false, ..*self.form() };
        pick(&mut part.layout);
        self.viewed(name, layout, &|t| t[0].subview(name, pick), move |pass, _| {
            pass.grad()
                .restride(&part, &Form { layout: Layout::contiguous(pass.input_shape(0)), ..part })
        })
    }

    /// A view of all the elements, as they are.
    pub fn alias(&self) -> Result<Tensor> {
        let layout = self.layout().clone();
        self.viewed("AliasBackward0", layout, &|t| t[0].alias(), |pass, _| Ok(pass.grad().clone()))
    }

    /// A view that repeats dimensions of size 1 and adds leading ones. A size of -1 is kept.
    pub fn expand(&self, sizes: impl Into<Sizes>) -> Result<Tensor> {
        self.expand_to(&sizes.into())
    }

    fn expand_to(&self, sizes: &[i64]) -> Result<Tensor> {
        let refuse = || {
            let (from, to) = (ShapeText(self.shape()), ShapeText(sizes));
            error!(Runtime, "expand: cannot expand {from} to {to}: only sizes of 1 can change")
        };
        let added = sizes.len().checked_sub(self.rank()).ok_or_else(refuse)?;
        let mut layout = Layout { offset: self.storage_offset(), ..Layout::default() };
        for (dim, &size) in sizes.iter().enumerate() {
            let own = dim.checked_sub(added).map(|dim| (self.shape()[dim], self.strides()[dim]));
            let (size, stride) = match own {
                Some(own) if size == -1 || size == own.0 as i64 => own,
                Some((1, _)) | None => (usize::try_from(size).map_err(|_| refuse())?, 0),
                Some(_) => return Err(refuse()),
            };
            layout.shape.push(size);
            layout.strides.push(stride);
        }
        checked_bytes(&layout.shape, DType::Bool)?;
        let apply = |t: &[Tensor]| t[0].expand_to(sizes);
        self.viewed("ExpandBackward0", layout, &apply, |pass, _| Ok(pass.grad().clone()))
    }

    /// Views of the tensors, all expanded to one shape.
    pub fn broadcast_tensors(tensors: &[Tensor]) -> Result<Vec<Tensor>> {
        let operands: Vec<Operand> = tensors.iter().map(Operand::from).collect();
        let shape = operand_shape("broadcast_tensors", &operands)?;
        tensors.iter().map(|tensor| tensor.expand(&shape)).collect()
    }

    /// Sums over the dimensions along which `sizes` would broadcast to this tensor's shape.
    pub fn sum_to_size(&self, sizes: impl Into<Sizes>) -> Result<Tensor> {
        let sum = self.sum_to_shape(&sizes.into().resolve("sum_to_size")?)?;
        // PyTorch always sums to a 0-d result, which widens whole numbers.
        if sum.rank() > 0 || is_differentiable(sum.dtype()) {
            Ok(sum)
        } else {
            sum.to_dtype(DType::I64)
        }
    }

    pub(crate) fn sum_to_shape(&self, shape: &[usize]) -> Result<Tensor> {
        ensure!(
            broadcasts_to(shape, self.shape()),
            Runtime,
            "sum_to_size: size {} is not expandable to size {}",
            ShapeText(shape),
            ShapeText(self.shape())
        );
        if same_shape(shape, self.shape()) {
            return Ok(self.clone());
        }
        let added = self.rank() - shape.len();
        let is_summed = |&dim: &usize| dim < added || shape[dim - added] != self.shape()[dim];
        let dims: DimSet = (0..self.rank()).filter(is_summed).collect();
        let dtype = if is_differentiable(self.dtype()) { self.dtype() } else { DType::I64 };
        let keepdim = dims.len() > added;
        let mut out = self.fold(ReduceOp::Sum, dims, keepdim, dtype, dtype)?;
        if out.rank() != shape.len() {
            out = out.with_layout(Layout::contiguous(shape));
        }
        Derivative::of("SumBackward1", [self])
            .linear(&|t| t[0].sum_to_shape(shape))
            .each(out, |pass, _| pass.grad().expand(pass.input_shape(0)))
    }

    /// A view with two dimensions swapped.
    pub fn transpose(&self, first: i64, second: i64) -> Result<Tensor> {
        self.swapped("TransposeBackward0", first, second)
    }

    fn swapped(&self, name: &'static str, first: i64, second: i64) -> Result<Tensor> {
        let a = wrap_dim("transpose", first, self.rank())?;
        let b = wrap_dim("transpose", second, self.rank())?;
        let mut layout = self.layout().clone();
        if a != b {
            layout.shape.swap(a, b);
            layout.strides.swap(a, b);
        }
        let apply = |t: &[Tensor]| t[0].transpose(first, second);
        self.viewed(name, layout, &apply, move |pass, _| pass.grad().transpose(first, second))
    }

    /// The transpose of a matrix; a vector or a 0-d tensor is left as it is.
    pub fn t(&self) -> Result<Tensor> {
        let rank = self.rank();
        ensure!(rank <= 2, Runtime, "t: expects a tensor with <= 2 dimensions, but got {rank}");
        self.swapped("TBackward0", 0, -1)
    }

    /// The transpose of each matrix in a batch.
    pub fn mt(&self) -> Result<Tensor> {
        ensure!(self.rank() != 1, Runtime, "mT: expects matrices or batches of them, not a vector");
        if self.rank() == 0 { self.alias() } else { self.transpose(-2, -1) }
    }

    /// The conjugate transpose of each matrix in a batch.
    pub fn adjoint(&self) -> Result<Tensor> {
        self.mt()?.conj()
    }

    /// A view with the dimensions in reverse order.
    pub fn reverse_dims(&self) -> Result<Tensor> {
        self.permuted((0..self.rank()).rev().collect())
    }

    /// A view whose dimension `i` is dimension `dims[i]` of this tensor.
    pub fn permute(&self, dims: impl Into<Sizes>) -> Result<Tensor> {
        let dims = dims.into();
        ensure!(
            dims.len() == self.rank(),
            Runtime,
            "permute: the order {} does not match a tensor of shape {}",
            ShapeText(&dims),
            ShapeText(self.shape())
        );
        self.permuted(distinct_dims("permute", &dims, self.rank())?)
    }

    fn permuted(&self, order: Shape) -> Result<Tensor> {
        let layout = Layout {
            shape: order.iter().map(|&dim| self.shape()[dim]).collect(),
            strides: order.iter().map(|&dim| self.strides()[dim]).collect(),
            offset: self.storage_offset(),
        };
        let mut inverse = order.clone();
        order.iter().enumerate().for_each(|(place, &dim)| inverse[dim] = place);
        let apply = |t: &[Tensor]| t[0].permuted(order.clone());
        self.viewed("PermuteBackward0", layout, &apply, move |pass, _| {
            pass.grad().permuted(inverse.clone())
        })
    }

    /// A view with the dimensions `from` at the places `to`, and the others in their order.
    pub fn movedim(&self, from: impl Into<Sizes>, to: impl Into<Sizes>) -> Result<Tensor> {
        let (from, to, rank) = (from.into(), to.into(), self.rank());
        ensure!(
            from.len() == to.len(),
            Runtime,
            "movedim: source {} and destination {} must have the same number of dims",
            ShapeText(&from),
            ShapeText(&to)
        );
        let (from, to) =
            (distinct_dims("movedim", &from, rank)?, distinct_dims("movedim", &to, rank)?);
        let mut others = (0..rank).filter(|dim| !from.contains(dim));
        let source = |place| to.iter().position(|&dim| dim == place).map(|index| from[index]);
        self.permuted(
            (0..rank).filter_map(|place| source(place).or_else(|| others.next())).collect(),
        )
    }

    /// A checked dimension of a tensor that must have one.
    pub(super) fn real_dim(&self, op: &str, dim: i64) -> Result<usize> {
        ensure!(self.rank() > 0, Index, "{op}: cannot be applied to a 0-dim tensor");
        wrap_dim(op, dim, self.rank())
    }

    /// A view of `length` elements along `dim`, from `start`.
    pub fn narrow(&self, dim: i64, start: i64, length: i64) -> Result<Tensor> {
        ensure!(self.rank() > 0, Runtime, "narrow: cannot be applied to a 0-dim tensor");
        ensure!(length >= 0, Runtime, "narrow: length must be non-negative, not {length}");
        let size = self.shape()[wrap_dim("narrow", dim, self.rank())?] as i64;
        ensure!(
            (-size..=size).contains(&start),
            Index,
            "narrow: start {start} is out of range for a dimension of size {size}"
        );
        let start = if start < 0 { start + size } else { start };
        ensure!(
            length <= size - start,
            Runtime,
            "narrow: start ({start}) + length ({length}) exceeds dimension size ({size})"
        );
        self.slice(dim, Some(start), Some(start + length), 1)
    }

    /// A view of `start:end:step` along `dim`, with Python's meaning. The step must be positive.
    pub fn slice(
        &self,
        dim: i64,
        start: Option<i64>,
        end: Option<i64>,
        step: i64,
    ) -> Result<Tensor> {
        let dim = self.real_dim("slice", dim)?;
        ensure!(step > 0, Value, "slice: step must be greater than zero, not {step}");
        let size = self.shape()[dim] as i64;
        let clamp = |index: i64| if index < 0 { (index + size).max(0) } else { index.min(size) };
        let (start, end) = (start.map_or(0, clamp), end.map_or(size, clamp));
        let step = step.min(size.max(1)) as usize;
        let length = ((end - start).max(0) as usize).div_ceil(step);
        self.subview("SliceBackward0", &|layout| {
            advance(layout, dim, start as usize);
            layout.shape[dim] = length;
            layout.strides[dim] = layout.strides[dim].wrapping_mul(step as isize);
        })
    }

    /// A view with the order along `dim` reversed, so that its stride is negated.
    pub fn reversed(&self, dim: i64) -> Result<Tensor> {
        let axis = self.real_dim("reversed", dim)?;
        let mut layout = self.layout().clone();
        if self.numel() > 0 {
            advance(&mut layout, axis, self.shape()[axis] - 1);
            layout.strides[axis] = -layout.strides[axis];
        }
        let apply = |t: &[Tensor]| t[0].reversed(dim);
        self.viewed("FlipBackward0", layout, &apply, move |pass, _| pass.grad().reversed(dim))
    }

    /// A view of one position along `dim`, without that dimension.
    pub fn select(&self, dim: i64, index: i64) -> Result<Tensor> {
        let dim = self.real_dim("select", dim)?;
        let size = self.shape()[dim] as i64;
        ensure!(
            (-size..size).contains(&index),
            Index,
            "select: index {index} is out of bounds for dimension {dim} with size {size}"
        );
        self.subview("SelectBackward0", &|layout| {
            advance(layout, dim, index.rem_euclid(size) as usize);
            remove_dim(layout, dim);
        })
    }

    /// A view of a diagonal of two dimensions, as the last dimension. A positive `offset` picks one
    /// above the main diagonal.
    pub fn diagonal(&self, offset: i64, dim1: i64, dim2: i64) -> Result<Tensor> {
        let rows = wrap_dim("diagonal", dim1, self.rank())?;
        let columns = wrap_dim("diagonal", dim2, self.rank())?;
        ensure!(
            rows != columns,
            Runtime,
            "diagonal: dimensions {dim1} and {dim2} cannot be identical"
        );
        let (shifted, other) = if offset >= 0 { (columns, rows) } else { (rows, columns) };
        let shift = usize::try_from(offset.unsigned_abs()).unwrap_or(usize::MAX);
        let length = self.shape()[shifted].saturating_sub(shift).min(self.shape()[other]);
        self.subview("DiagonalBackward0", &|layout| {
            advance(layout, shifted, if length == 0 { 0 } else { shift });
            let stride = layout.strides[rows].wrapping_add(layout.strides[columns]);
            remove_dim(layout, rows.max(columns));
            remove_dim(layout, rows.min(columns));
            layout.shape.push(length);
            layout.strides.push(stride);
        })
    }

    /// A view of the windows of `size` elements along `dim`, `step` apart, in a new last dimension.
    pub fn unfold(&self, dim: i64, size: i64, step: i64) -> Result<Tensor> {
        let dim = wrap_dim("unfold", dim, self.rank())?;
        let length = self.shape().get(dim).map_or(1, |&length| length as i64);
        ensure!(
            (0..=length).contains(&size),
            Runtime,
            "unfold: size must be from 0 to {length} at dimension {dim}, but is {size}"
        );
        ensure!(step > 0, Runtime, "unfold: step is {step} but must be > 0");
        let out = self.subview("UnfoldBackward0", &|layout| {
            let stride = layout.strides.get(dim).copied();
            if let Some(stride) = stride {
                layout.shape[dim] = ((length - size) / step + 1) as usize;
                layout.strides[dim] = stride.wrapping_mul(step.min(length.max(1)) as isize);
            }
            layout.shape.push(size as usize);
            layout.strides.push(stride.unwrap_or(1));
        })?;
        checked_bytes(out.shape(), DType::Bool)?;
        Ok(out)
    }

    /// A view of any elements of the storage. The offset defaults to this tensor's own.
    pub fn as_strided(
        &self,
        sizes: impl Into<Sizes>,
        strides: impl Into<Sizes>,
        offset: Option<i64>,
    ) -> Result<Tensor> {
        let offset = offset.unwrap_or(self.storage_offset() as i64);
        let layout = self.checked_layout("as_strided", &sizes.into(), &strides.into(), offset)?;
        self.as_window(self.new_view(Form { layout, ..*self.form() }, ViewKind::Single))
    }

    /// A layout given by the user, checked against this tensor's storage.
    pub(super) fn checked_layout(
        &self,
        op: &str,
        sizes: &Sizes,
        strides: &Sizes,
        offset: i64,
    ) -> Result<Layout> {
        let is_valid = |&step: &i64| isize::try_from(step).is_ok_and(|step| step >= 0);
        ensure!(
            sizes.len() == strides.len() && strides.iter().chain([&offset]).all(is_valid),
            Runtime,
            "{op}: sizes {} need as many strides, none negative, and an offset of at least 0; got \
             {} and {offset}",
            ShapeText(sizes),
            ShapeText(strides)
        );
        let strides = strides.iter().map(|&stride| stride as isize).collect();
        let layout = Layout { shape: sizes.resolve(op)?, strides, offset: offset as usize };
        checked_bytes(&layout.shape, DType::Bool)?;
        check_bounds(op, &layout, self.dtype(), self.pin().storage().bytes())?;
        Ok(layout)
    }
}

fn distinct_dims(op: &str, dims: &[i64], rank: usize) -> Result<Shape> {
    DimSet::listed(op, dims, rank)?;
    dims.iter().map(|&dim| wrap_dim(op, dim, rank)).collect()
}

/// Moves the start of a layout along one dimension.
pub(super) fn advance(layout: &mut Layout, dim: usize, steps: usize) {
    // Only the empty end of a reversed layout lies before the storage.
    let shift = layout.strides[dim].wrapping_mul(steps as isize);
    layout.offset = layout.offset.saturating_add_signed(shift);
}

pub(super) fn remove_dim(layout: &mut Layout, dim: usize) {
    layout.shape.remove(dim);
    layout.strides.remove(dim);
}
