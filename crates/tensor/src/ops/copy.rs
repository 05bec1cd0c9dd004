//! Copies: to new memory, to another dtype and to another device.

use crate::prelude::*;

impl Tensor {
    /// States that `out` holds this tensor's values; backward casts and moves the gradient itself.
    fn copied(&self, name: &'static str, out: Tensor) -> Result<Tensor> {
        out.inherit_value_range(self);
        Derivative::of(name, [self]).pointwise().each(out, |pass, _| Ok(pass.grad().clone()))
    }

    /// A copy in new memory, through which gradients flow: PyTorch's `clone`.
    pub fn copy(&self) -> Result<Tensor> {
        self.copy_as(self.dense_layout())
    }

    /// As [`Tensor::copy`], stored in the order of `format`.
    pub fn copy_in(&self, format: MemoryFormat) -> Result<Tensor> {
        self.copy_as(self.layout_in("clone", format)?)
    }

    pub(crate) fn copy_as(&self, layout: Layout) -> Result<Tensor> {
        let out = Tensor::allocate_with(layout, self.dtype(), self.device())?;
        out.write_copy(self)?;
        self.copied("CloneBackward0", out)
    }

    /// This tensor if it is row-major without gaps, otherwise a copy that is.
    pub fn contiguous(&self) -> Result<Tensor> {
        self.contiguous_in(MemoryFormat::Contiguous)
    }

    /// This tensor if it is stored in the order of `format`, otherwise a copy that is.
    pub fn contiguous_in(&self, format: MemoryFormat) -> Result<Tensor> {
        if self.is_contiguous_in(format) {
            return Ok(self.clone());
        }
        ensure!(
            format != MemoryFormat::Preserve,
            Runtime,
            "contiguous: the preserve memory format does not name an order"
        );
        self.copy_as(self.layout_in("contiguous", format)?)
    }

    /// This tensor if it has this dtype, otherwise a cast copy.
    pub fn to_dtype(&self, dtype: DType) -> Result<Tensor> {
        self.to(self.device(), dtype)
    }

    /// This tensor if it is on this device, otherwise a copy there.
    pub fn to_device(&self, device: Device) -> Result<Tensor> {
        self.to(device, self.dtype())
    }

    /// This tensor if it has this device and dtype, otherwise a copy that has.
    pub fn to(&self, device: Device, dtype: DType) -> Result<Tensor> {
        if device == self.device() && dtype == self.dtype() {
            return Ok(self.clone());
        }
        let cast = |source: &Tensor| {
            if source.dtype() == dtype {
                return Ok(source.clone());
            }
            let out = source.allocate_like(dtype)?;
            out.write_copy(source).map(|()| out)
        };
        // The narrower of the two dtypes travels, and a GPU need not meet float64.
        let out = if device == self.device() {
            cast(self)?
        } else if dtype.size() < self.dtype().size() {
            cast(self)?.transferred(device)?
        } else {
            cast(&self.transferred(device)?)?
        };
        self.copied("ToCopyBackward0", out)
    }
}

impl Operand<'_> {
    /// The operand as a tensor of `dtype` on `device`; a number becomes a 0-d one.
    pub(crate) fn materialize(self, dtype: DType, device: Device) -> Result<Tensor> {
        match self {
            Operand::Tensor(tensor) => tensor.to(device, dtype),
            Operand::Scalar(value) => Tensor::scalar(value, dtype, device),
        }
    }
}
