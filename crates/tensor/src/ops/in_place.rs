//! Writing to an existing tensor: the in-place and `out=` forms of any operation.

use rushlight_engine::Storage;

use super::arithmetic;
use crate::body::Form;
use crate::prelude::*;
use crate::strides::checked_bytes;

type Functional = fn(Operand, Operand) -> Result<Tensor>;

impl Tensor {
    /// Refuses an in-place write that PyTorch refuses whatever is written.
    #[inline]
    pub(crate) fn check_writable(&self, op: &str) -> Result<()> {
        ensure!(
            !self.layout().dims().any(|(size, stride)| stride == 0 && size > 1)
                || self.numel() == 0,
            Runtime,
            "{op}: unsupported operation: more than one element of the written-to tensor refers to \
             a single memory location; clone it first"
        );
        self.check_mutable(op)
    }

    fn check_holds(&self, op: &str, dtype: DType, device: Device) -> Result<()> {
        ensure!(
            can_cast(dtype, self.dtype()),
            Runtime,
            "{op}: result type {dtype} can't be cast to the desired output type {}",
            self.dtype()
        );
        ensure!(
            device == self.device(),
            Runtime,
            "{op}: Expected all tensors to be on the same device, but found {} and {device}",
            self.device()
        );
        Ok(())
    }

    fn check_spans(&self, op: &str, shape: &[usize]) -> Result<()> {
        ensure!(
            broadcasts_to(shape, self.shape()),
            Runtime,
            "{op}: output with shape {} doesn't match the broadcast shape {}",
            ShapeText(self.shape()),
            ShapeText(&broadcast(op, self.shape(), shape)?)
        );
        Ok(())
    }

    /// Overwrites this tensor with `operation` of it, and keeps gradients right.
    ///
    /// ```
    /// # use rushlight_tensor::Tensor;
    /// let x = Tensor::from_slice(&[1.0f32, 4.0], [2], Default::default())?;
    /// x.update("sqrt_", |x| x.sqrt())?;
    /// assert_eq!(x.to_vec::<f32>()?, [1.0, 2.0]);
    /// # Ok::<(), rushlight_ir::Error>(())
    /// ```
    pub fn update(&self, op: &str, operation: impl Fn(&Tensor) -> Result<Tensor>) -> Result<()> {
        self.update_with(op, &operation)
    }

    fn update_with(&self, op: &str, operation: &dyn Fn(&Tensor) -> Result<Tensor>) -> Result<()> {
        self.check_writable(op)?;
        let plain = if self.is_tracked() { None } else { Some(operation(self)?) };
        let value = match plain.filter(|value| !value.is_tracked()) {
            Some(value) => value,
            None => {
                // The rule may save its input, so it gets a copy; if it does not, none is made.
                let old = untracked(|| self.copy())?;
                old.take_history(self);
                operation(&old)?
            }
        };
        self.check_spans(op, value.shape())?;
        self.check_holds(op, value.dtype(), value.device())?;
        let is_own_result = value.handles() == 1 && !value.is_leaf();
        if !(is_own_result && value.dtype() == self.dtype() && value.shape() == self.shape()) {
            return self.overwrite(op, (&value).into());
        }
        self.check_recordable(op)?;
        self.write_copy(&value)?;
        self.rebase(&value)?;
        self.stand_in_for(&value);
        Ok(())
    }

    /// Writes a source that has been checked.
    fn overwrite(&self, op: &str, source: Operand) -> Result<()> {
        let is_tracked = self.is_tracked() || source.tensor().is_some_and(Tensor::is_tracked);
        if !is_tracked || !is_differentiable(self.dtype()) {
            self.write_copy(source)?;
            self.bump_version();
            return Ok(());
        }
        self.check_recordable(op)?;
        self.write_copy(source)?;
        // For a view, the node that `rebase` makes already zeroes the old values' gradient.
        let old = Some(self).filter(|old| !old.is_live_view());
        let value = Derivative::of("CopyBackwards", [old, source.tensor()]).pointwise().each(
            self.detach(),
            |pass, input| {
                if input == 0 {
                    pass.grad().filled_like(0)
                } else {
                    pass.grad().to_dtype(pass.input_dtype(1))
                }
            },
        )?;
        self.rebase(&value)
    }

    /// Overwrites this tensor with `source`, which is broadcast, cast and moved as needed.
    pub fn copy_(&self, source: &Tensor) -> Result<()> {
        self.check_writable("copy_")?;
        self.check_spans("copy_", source.shape())?;
        self.overwrite("copy_", source.into())
    }

    /// Sets every element to a number or to the value of a 0-d tensor.
    pub fn fill_<'a>(&self, value: impl Into<Operand<'a>>) -> Result<()> {
        self.fill_with(value.into())
    }

    fn fill_with(&self, value: Operand) -> Result<()> {
        match value {
            Operand::Scalar(value) => check_fits("fill_", value, self.dtype())?,
            Operand::Tensor(value) => {
                let shape = ShapeText(value.shape());
                ensure!(
                    value.rank() == 0,
                    Runtime,
                    "fill_: the value must be 0-d, not of shape {shape}"
                );
            }
        }
        self.check_mutable("fill_")?;
        // An expanded tensor may be filled, since every write to one place agrees.
        if self.strides().contains(&0) && !self.is_tracked() {
            let distinct = self.without_repeats();
            if distinct.numel() < self.numel() {
                return distinct.overwrite("fill_", value);
            }
        }
        self.check_writable("fill_")?;
        self.overwrite("fill_", value)
    }

    /// Sets every element to zero.
    pub fn zero_(&self) -> Result<()> {
        self.fill_(0)
    }

    /// `self = self ∘ other` in one primitive, unless a derivative is wanted.
    fn combine(
        &self,
        op: &str,
        binary: BinaryOp,
        other: Operand,
        functional: Functional,
    ) -> Result<()> {
        let operands = [self.into(), other];
        let dtype = result_type(&operands)?;
        let is_plain = match binary {
            BinaryOp::Div => dtype.is_float(),
            _ => !dtype.is_complex() && operands.iter().all(|x| x.category() != Category::Bool),
        };
        if !is_plain || self.is_tracked() || other.tensor().is_some_and(Tensor::is_tracked) {
            return self.update(op, |old| functional(old.into(), other));
        }
        self.check_writable(op)?;
        self.check_spans(op, other.shape())?;
        self.check_holds(op, dtype, operand_device(op, &operands)?)?;
        self.write(Primitive::Binary(binary), dtype, &[self.into(), other.into()])?;
        self.bump_version();
        Ok(())
    }

    /// `self += other`.
    pub fn add_<'a>(&self, other: impl Into<Operand<'a>>) -> Result<()> {
        self.combine("add_", BinaryOp::Add, other.into(), arithmetic::add)
    }

    /// `self -= other`.
    pub fn sub_<'a>(&self, other: impl Into<Operand<'a>>) -> Result<()> {
        self.combine("sub_", BinaryOp::Sub, other.into(), arithmetic::sub)
    }

    /// `self *= other`.
    pub fn mul_<'a>(&self, other: impl Into<Operand<'a>>) -> Result<()> {
        self.combine("mul_", BinaryOp::Mul, other.into(), arithmetic::mul)
    }

    /// `self /= other`.
    pub fn div_<'a>(&self, other: impl Into<Operand<'a>>) -> Result<()> {
        self.combine("div_", BinaryOp::Div, other.into(), arithmetic::div)
    }

    /// Turns this tensor into the view that `operation` makes of it, as `t_` and `squeeze_` do.
    #[doc(hidden)]
    pub fn update_view(
        &self,
        op: &str,
        operation: impl FnOnce(&Tensor) -> Result<Tensor>,
    ) -> Result<()> {
        self.check_mutable(op)?;
        let view = operation(self)?;
        self.0.body.replace(view.storage(), view.form().clone());
        self.take_history(&view);
        self.renew_accumulator();
        self.bump_version();
        Ok(())
    }

    /// Receives the result of an operation that was given this tensor as `out=`.
    #[doc(hidden)]
    pub fn assign_out(&self, op: &str, result: &Tensor) -> Result<()> {
        ensure!(
            !self.is_tracked() && !result.is_tracked(),
            Runtime,
            "{op}: functions with out=... arguments don't support automatic differentiation, but \
             one of the arguments requires grad"
        );
        self.check_holds(op, result.dtype(), result.device())?;
        self.resize_(result.shape())?;
        self.check_writable(op)?;
        self.overwrite(op, result.into())
    }

    /// Refuses an `out=` that starts where an input does, or that holds an element twice.
    #[doc(hidden)]
    pub fn check_apart(&self, op: &str, inputs: &[&Tensor]) -> Result<()> {
        let coincides =
            |x: &&Tensor| self.shares_storage(x) && x.storage_offset() == self.storage_offset();
        ensure!(
            !inputs.iter().any(coincides)
                && crate::strides::overlapping_dim(self.layout()).is_none(),
            Runtime,
            "{op}: out shares memory with an input, or with itself; clone() it first"
        );
        Ok(())
    }

    /// Gives this tensor another shape, row-major over the start of its old memory. If that is too
    /// small the tensor moves, its views stay behind, and the new elements are unspecified.
    pub fn resize_(&self, sizes: impl Into<Sizes>) -> Result<()> {
        self.resize_to(&sizes.into().resolve("resize_")?)
    }

    fn resize_to(&self, shape: &[usize]) -> Result<()> {
        if shape == self.shape() {
            return Ok(());
        }
        ensure!(
            !self.requires_grad(),
            Runtime,
            "resize_: cannot resize variables that require grad"
        );
        self.check_mutable("resize_")?;
        let (dtype, offset) = (self.dtype(), self.storage_offset());
        let (bytes, mut storage) = (checked_bytes(shape, dtype)?, self.storage());
        let mut form = Form { layout: Layout::contiguous(shape), ..*self.form() };
        let held = (storage.bytes() / dtype.size()).saturating_sub(offset);
        if bytes <= held * dtype.size() {
            form.layout.offset = offset;
        } else {
            storage = Storage::new(self.device(), bytes)?;
            let start = Tensor::from_storage(storage.clone(), Layout::contiguous(&[held]), dtype)?;
            start.write_copy(&self.reinterpret(Layout::new(&[held], &[1], offset), dtype))?;
            self.forget_base();
        }
        self.0.body.replace(storage, form);
        self.bump_version();
        Ok(())
    }

    /// Makes this tensor show the data of `source`, which has the same dtype and device.
    #[doc(hidden)]
    pub fn set_(&self, source: &Tensor) -> Result<()> {
        self.check_mutable("set_")?;
        ensure!(
            !self.is_tracked() && !source.is_tracked(),
            NotImplemented,
            "set_: the derivative is not implemented; use it under no_grad"
        );
        same_device("set_", [self, source])?;
        let (own, other) = (self.dtype(), source.dtype());
        ensure!(own == other, Runtime, "set_: cannot set a {own} tensor to a {other} one");
        self.set_data(source)?;
        self.bump_version();
        Ok(())
    }
}
