//! From tensors to the engine's queue. Nothing here records a derivative or bumps a version.

use rushlight_engine::{self as engine, Input, Stack, Storage};
use rushlight_ir::Routine;

use crate::batching::run_on_all_samples;
use crate::body::{Form, Pinned};
use crate::prelude::*;
use crate::strides::{
    checked_bytes, dense_like, interleaved, part_layout, wide_span, widest_plain,
};

/// An input of [`Tensor::write`].
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    Tensor(&'a Tensor),
    Scalar(Scalar),
    /// The places that a layout names, as int64 numbers.
    Positions(&'a Layout),
}

impl<'a> Source<'a> {
    #[inline]
    pub fn tensor(self) -> Option<&'a Tensor> {
        if let Self::Tensor(tensor) = self { Some(tensor) } else { None }
    }
}

impl<'a, T: Into<Operand<'a>>> From<T> for Source<'a> {
    #[inline]
    fn from(operand: T) -> Self {
        match operand.into() {
            Operand::Tensor(tensor) => Self::Tensor(tensor),
            Operand::Scalar(value) => Self::Scalar(value),
        }
    }
}

/// The device that all these tensors are on.
pub(crate) fn same_device<'a>(
    op: &str,
    tensors: impl IntoIterator<Item = &'a Tensor>,
) -> Result<Device> {
    let mut devices = tensors.into_iter().map(Tensor::device);
    let first = devices.next().unwrap_or_default();
    match devices.find(|&device| device != first) {
        None => Ok(first),
        Some(other) => Err(different_devices(op, first, other)),
    }
}

#[cold]
fn different_devices(op: &str, a: Device, b: Device) -> Error {
    error!(Runtime, "{op}: Expected all tensors to be on the same device, but found {a} and {b}")
}

/// The device of a pointwise result. A 0-d tensor on the CPU goes with any.
#[inline]
pub(crate) fn operand_device(op: &str, operands: &[Operand]) -> Result<Device> {
    let tensors = operands.iter().filter_map(|operand| operand.tensor());
    same_device(op, tensors.filter(|tensor| !tensor.is_host_number()))
}

/// The shape to which the operands broadcast.
#[inline]
pub(crate) fn operand_shape(op: &str, operands: &[Operand]) -> Result<Shape> {
    let mut shapes = operands.iter().filter_map(|operand| operand.tensor()).map(Tensor::shape);
    let mut shape = Shape::from_slice(shapes.next().unwrap_or(&[]));
    for other in shapes {
        if !same_shape(&shape, other) {
            shape = broadcast(op, &shape, other)?;
        }
    }
    Ok(shape)
}

/// Shapes are short, so a loop beats the call to `memcmp` that `==` makes.
#[inline]
pub(crate) fn same_shape(a: &[usize], b: &[usize]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a == b)
}

/// The shape to which both shapes broadcast.
pub(crate) fn broadcast(op: &str, a: &[usize], b: &[usize]) -> Result<Shape> {
    broadcast_shapes(a, b).ok_or_else(|| {
        let clash = a.iter().rev().zip(b.iter().rev()).find(|&(&a, &b)| a != b && a != 1 && b != 1);
        let (left, right) = clash.unwrap_or((&0, &0));
        let (a, b) = (ShapeText(a), ShapeText(b));
        error!(Runtime, "{op}: cannot broadcast {a} with {b}: size {left} must match size {right}")
    })
}

/// Whether `shape` broadcasts to exactly `target`.
#[inline]
pub(crate) fn broadcasts_to(shape: &[usize], target: &[usize]) -> bool {
    let mut pairs = shape.iter().rev().zip(target.iter().rev());
    shape.len() <= target.len() && pairs.all(|(&size, &full)| size == full || size == 1)
}

/// Queues a routine, with operands as [`Routine`] documents them.
pub(crate) fn run_routine(routine: Routine, inputs: &[&Tensor], outputs: &[&Tensor]) -> Result<()> {
    let operands = || inputs.iter().chain(outputs).copied();
    same_device("routine", operands())?;
    operands().try_for_each(|tensor| check_real("routine", tensor.dtype()))?;
    if operands().any(Tensor::is_batched) {
        return run_on_all_samples(routine, inputs, outputs);
    }
    let pinned: SmallVec<[Pinned; 8]> = operands().map(Tensor::pin).collect();
    let regions: SmallVec<[_; 8]> = pinned.iter().map(Pinned::region).collect();
    let (inputs, outputs) = regions.split_at(inputs.len());
    engine::push_routine(routine, inputs, outputs)
}

/// Refuses complex numbers, for an operation that has no meaning or no code for them.
#[inline]
pub(crate) fn check_real(op: &str, dtype: DType) -> Result<()> {
    ensure!(!dtype.is_complex(), NotImplemented, "{op}: not implemented for {dtype}");
    Ok(())
}

/// As in PyTorch, 8-bit floats take no sums or functions, whose results they would mostly lose.
#[cold]
fn check_float8(op: &str, primitive: Primitive, dtype: DType) -> Result<()> {
    let is_refused = match primitive {
        Primitive::Unary(op) => !matches!(op, UnaryOp::Abs | UnaryOp::Neg),
        Primitive::Binary(op) => !matches!(op, BinaryOp::Mul | BinaryOp::Max | BinaryOp::Min),
        _ => matches!(primitive, Primitive::Reduce(ReduceOp::Sum | ReduceOp::Prod)),
    };
    ensure!(
        !is_refused,
        NotImplemented,
        "{op}: not implemented for {dtype}; cast to a wider float"
    );
    Ok(())
}

impl Tensor {
    #[inline]
    pub(crate) fn is_host_number(&self) -> bool {
        self.device() == Device::Cpu && self.rank() == 0
    }

    /// A row-major tensor whose elements are yet to be written.
    pub(crate) fn allocate(shape: &[usize], dtype: DType, device: Device) -> Result<Tensor> {
        Self::allocate_dense(Layout::contiguous(shape), dtype, device)
    }

    /// As [`Tensor::allocate`], with this tensor's shape, device and order of dimensions.
    pub(crate) fn allocate_like(&self, dtype: DType) -> Result<Tensor> {
        Self::allocate_dense(self.dense_layout(), dtype, self.device())
    }

    #[inline]
    fn allocate_dense(layout: Layout, dtype: DType, device: Device) -> Result<Tensor> {
        let storage = Storage::new(device, checked_bytes(&layout.shape, dtype)?)?;
        Ok(Self::fresh(storage, Form { layout, dtype, device, conj: false }))
    }

    /// As [`Tensor::allocate`], with any strides that are not negative.
    pub(crate) fn allocate_with(layout: Layout, dtype: DType, device: Device) -> Result<Tensor> {
        let is_empty = checked_bytes(&layout.shape, dtype)? == 0;
        let places = if is_empty { 0 } else { wide_span(&layout).1.saturating_add(1) };
        let bytes = checked_bytes(&[usize::try_from(places).unwrap_or(usize::MAX)], dtype)?;
        Ok(Self::fresh(Storage::new(device, bytes)?, Form { layout, dtype, device, conj: false }))
    }

    /// A row-major tensor of one value.
    pub(crate) fn filled(
        shape: &[usize],
        value: impl Into<Scalar>,
        dtype: DType,
        device: Device,
    ) -> Result<Tensor> {
        let out = Self::allocate(shape, dtype, device)?;
        out.write_copy(value.into())?;
        Ok(out)
    }

    /// A tensor like this one, of one value.
    pub(crate) fn filled_like(&self, value: impl Into<Scalar>) -> Result<Tensor> {
        let out = self.allocate_like(self.dtype())?;
        out.write_copy(value.into())?;
        Ok(out)
    }

    /// The unwritten result of a pointwise operation on these operands.
    #[inline]
    pub(crate) fn allocate_result(op: &str, operands: &[Operand], dtype: DType) -> Result<Tensor> {
        let layouts = operands.iter().filter_map(|operand| operand.tensor()).map(Tensor::layout);
        let layout = match widest_plain(layouts.clone()) {
            Some(layout) => Layout { offset: 0, ..layout.clone() },
            None => dense_like(&operand_shape(op, operands)?, layouts),
        };
        Self::allocate_dense(layout, dtype, operand_device(op, operands)?)
    }

    /// Applies a pointwise primitive to up to three real operands, which are broadcast.
    pub(crate) fn compute(
        op: &str,
        primitive: Primitive,
        working: DType,
        operands: &[Operand],
        dtype: DType,
    ) -> Result<Tensor> {
        check_real(op, working)?;
        if working.is_float8() {
            check_float8(op, primitive, working)?;
        }
        let out = Self::allocate_result(op, operands, dtype)?;
        let mut sources = [Source::Scalar(Scalar::Int(0)); 3];
        sources.iter_mut().zip(operands).for_each(|(source, &operand)| *source = operand.into());
        out.write(primitive, working, &sources[..operands.len()])?;
        Ok(out)
    }

    /// Queues `self = primitive(sources)`, for up to three real sources whose shapes fit.
    pub(crate) fn write(
        &self,
        primitive: Primitive,
        working: DType,
        sources: &[Source],
    ) -> Result<()> {
        let device = self.device();
        check_real("kernel", self.dtype())?;
        let operands = || sources.iter().filter_map(|source| source.tensor()).chain([self]);
        if Stack::any_exists() && operands().any(Tensor::is_batched) {
            return self.write_all_samples(primitive, working, sources);
        }
        let mut pinned = [None, None, None];
        let mut inputs = [Input::Scalar(Scalar::Int(0)); 3];
        for ((source, input), pinned) in sources.iter().zip(&mut inputs).zip(&mut pinned) {
            *input = match *source {
                Source::Scalar(value) => Input::Scalar(value),
                Source::Positions(layout) => Input::Positions(layout),
                Source::Tensor(tensor) if tensor.device() == device => {
                    check_real("kernel", tensor.dtype())?;
                    Input::Region(Pinned::region(pinned.insert(tensor.pin())))
                }
                Source::Tensor(tensor) if tensor.is_host_number() => Input::Scalar(tensor.item()?),
                Source::Tensor(tensor) => {
                    return Err(different_devices("kernel", device, tensor.device()));
                }
            };
        }
        engine::push(primitive, working, &inputs[..sources.len()], self.pin().region())
    }

    /// Queues `self = source`, for any dtypes and devices. The source broadcasts to this shape.
    pub(crate) fn write_copy<'a>(&self, source: impl Into<Operand<'a>>) -> Result<()> {
        self.write_operand(source.into())
    }

    fn write_operand(&self, source: Operand) -> Result<()> {
        let dtype = self.dtype();
        if let Operand::Tensor(tensor) = source
            && tensor.device() != self.device()
            && (tensor.dtype().is_complex() || !tensor.is_host_number())
        {
            return self.write_copy(&tensor.transferred(self.device())?);
        }
        if !dtype.is_complex() && source.category() != Category::Complex {
            return self.write(Primitive::Copy, dtype, &[source.into()]);
        }
        if let Operand::Tensor(tensor) = source
            && dtype.is_complex()
            && tensor.dtype().is_complex()
            && tensor.is_conj() == self.is_conj()
        {
            return self.stored_pairs().write_copy(&tensor.stored_pairs());
        }
        let stored;
        let (real, imaginary, is_conj): (Operand, Operand, bool) = match source {
            Operand::Scalar(Scalar::Complex(real, imaginary)) => {
                (real.into(), imaginary.into(), false)
            }
            Operand::Tensor(tensor) if tensor.dtype().is_complex() => {
                stored = [tensor.stored_part(0), tensor.stored_part(1)];
                ((&stored[0]).into(), (&stored[1]).into(), tensor.is_conj())
            }
            real => (real, 0.0.into(), false),
        };
        if dtype == DType::Bool {
            let either = Primitive::Binary(BinaryOp::Or);
            return self.write(either, dtype, &[real.into(), imaginary.into()]);
        }
        if !dtype.is_complex() {
            return self.write_copy(real);
        }
        // A real source may be this tensor's own imaginary part, so it is read first.
        self.stored_part(0).write_copy(real)?;
        let flips = is_conj != self.is_conj();
        let primitive = if flips { Primitive::Unary(UnaryOp::Neg) } else { Primitive::Copy };
        self.stored_part(1).write(primitive, dtype.real(), &[imaginary.into()])
    }

    /// The real (0) or imaginary (1) parts of a complex tensor, ignoring its conjugate bit.
    pub(crate) fn stored_part(&self, part: usize) -> Tensor {
        self.reinterpret(part_layout(self.layout(), part), self.dtype().real())
    }

    /// Both parts of a complex tensor along a new last dimension, ignoring its conjugate bit.
    pub(crate) fn stored_pairs(&self) -> Tensor {
        self.reinterpret(interleaved(self.layout()), self.dtype().real())
    }

    /// A dense copy on another device.
    pub(crate) fn transferred(&self, device: Device) -> Result<Tensor> {
        let form = Form { layout: self.dense_layout(), device, ..*self.form() };
        let bytes = checked_bytes(self.shape(), form.dtype)?;
        ensure!(
            self.device() != Device::Meta,
            NotImplemented,
            "to: Cannot copy out of meta tensor; it has no data"
        );
        if device == Device::Meta || bytes == 0 {
            return Ok(Self::fresh(Storage::new(device, bytes)?, form));
        }
        if self.is_batched() {
            return self.transfer_all_samples(device);
        }
        if !self.is_strided_as(&form.layout) {
            let packed = Self::allocate_dense(form.layout, form.dtype, self.device())?;
            packed.write_copy(self)?;
            return packed.transferred(device);
        }
        let start = self.storage_offset() * form.dtype.size();
        let moved =
            Self::fresh(engine::transfer(&self.storage(), start..start + bytes, device)?, form);
        moved.inherit_value_range(self);
        Ok(moved)
    }

    /// Lets a fresh copy of indices keep the range that spares them a check.
    pub(crate) fn inherit_value_range(&self, source: &Tensor) {
        let is_lossless = self.dtype() == source.dtype() || self.dtype() == DType::I64;
        if source.dtype().is_integer()
            && is_lossless
            && let Some((low, high)) = source.value_range()
        {
            self.set_value_range(low, high);
        }
    }

    /// Reduces over `dims`. Only a sum may be complex, and only a sum or product may be of nothing.
    pub(crate) fn fold(
        &self,
        op: ReduceOp,
        dims: DimSet,
        keepdim: bool,
        working: DType,
        dtype: DType,
    ) -> Result<Tensor> {
        let kept = Layout::contiguous(&dims.kept_shape(self.shape()));
        let out = if keepdim {
            Self::allocate_dense(kept.clone(), dtype, self.device())?
        } else {
            Self::allocate(&dims.dropped_shape(self.shape()), dtype, self.device())?
        };
        let reduce = Primitive::Reduce(op);
        if working.is_float8() {
            check_float8(if op == ReduceOp::Sum { "sum" } else { "prod" }, reduce, working)?;
        }
        if !dtype.is_complex() && !self.dtype().is_complex() {
            if self.is_batched() {
                out.with_layout(kept).write(reduce, working, &[self.into()])?;
                return Ok(out);
            }
            let (input, pinned) = (self.pin(), out.pin());
            let output = engine::Region { layout: &kept, ..pinned.region() };
            engine::push(reduce, working, &[Input::Region(input.region())], output)?;
            drop(pinned);
            return Ok(out);
        }
        ensure!(op == ReduceOp::Sum, NotImplemented, "{op:?}: not implemented for complex numbers");
        let input = untracked(|| self.to_dtype(dtype)?.resolve_conj())?;
        if !dtype.is_complex() {
            return input.fold(op, dims, keepdim, dtype, dtype);
        }
        let pairs = out.with_layout(kept).stored_pairs();
        pairs.write(reduce, dtype.real(), &[(&input.stored_pairs()).into()])?;
        Ok(out)
    }
}
