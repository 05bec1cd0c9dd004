//! Running sums, products and extremes, and their inverse, differences.

use rushlight_ir::{Combine, Routine};

use super::positions::numbering;
use super::selection::Selection;
use crate::prelude::*;

impl Tensor {
    /// The running sum along `dim`. Integers and bools add up as int64 by default.
    pub fn cumsum(&self, dim: i64, dtype: Option<DType>) -> Result<Tensor> {
        let axis = wrap_dim("cumsum", dim, self.rank())?;
        let x = self.to_dtype(dtype.unwrap_or(self.total_dtype()))?;
        if x.dtype().is_complex() {
            let (real, imaginary) = x.parts()?;
            return Tensor::complex(&real.cumsum(dim, None)?, &imaginary.cumsum(dim, None)?);
        }
        Derivative::of("CumsumBackward0", [&x])
            .linear(&|t| t[0].cumsum(dim, None))
            .each(x.scan(Combine::Add, axis)?, move |pass, _| {
                pass.grad().flip(dim)?.cumsum(dim, None)?.flip(dim)
            })
    }

    /// The running product along `dim`. Integers and bools multiply as int64 by default.
    pub fn cumprod(&self, dim: i64, dtype: Option<DType>) -> Result<Tensor> {
        let axis = wrap_dim("cumprod", dim, self.rank())?;
        let x = self.to_dtype(dtype.unwrap_or(self.total_dtype()))?;
        if x.dtype().is_complex() {
            return x.scan_by_doubling(axis, &|earlier, later| earlier.mul(later));
        }
        let out = x.scan(Combine::Mul, axis)?;
        Derivative::of("CumprodBackward0", [&x]).save(&x).each(out, move |pass, _| {
            if pass.grad().rank() == 0 {
                return Ok(pass.grad().clone());
            }
            // Solves `later[i] = grad[i] + x[i + 1] * later[i + 1]` by doubling the distance:
            // unlike dividing the result by `x`, this holds at zeros, and to every order.
            let x = pass.saved(0)?.transpose(dim, -1)?;
            let ahead = |t: &Tensor, distance: i64| t.pad_constant(&[-distance, distance], 0);
            let (length, mut distance) = (x.size(-1)? as i64, 1);
            let mut later = pass.grad().transpose(dim, -1)?;
            let mut factor = ahead(&x, length.min(1))?;
            while distance < length {
                later = later.add(&factor.mul(&ahead(&later, distance)?)?)?;
                factor = factor.mul(&ahead(&factor, distance)?)?;
                distance *= 2;
            }
            x.product_before()?.mul(&later)?.transpose(dim, -1)
        })
    }

    /// The product of the elements before each one, along the last dimension.
    pub(super) fn product_before(&self) -> Result<Tensor> {
        self.pad_constant(&[1, 0], 1)?.narrow(-1, 0, self.size(-1)? as i64)?.cumprod(-1, None)
    }

    /// The running maximum along `dim`, and the index at which each was last met.
    pub fn cummax(&self, dim: i64) -> Result<(Tensor, Tensor)> {
        self.running_extreme("cummax", Combine::Max, dim)
    }

    /// The running minimum along `dim`, and the index at which each was last met.
    pub fn cummin(&self, dim: i64) -> Result<(Tensor, Tensor)> {
        self.running_extreme("cummin", Combine::Min, dim)
    }

    /// `log(cumsum(exp(x)))` along `dim`, without overflow.
    pub fn logcumsumexp(&self, dim: i64) -> Result<Tensor> {
        let axis = wrap_dim("logcumsumexp", dim, self.rank())?;
        let dtype = self.dtype();
        ensure!(
            dtype.category() >= Category::Float,
            NotImplemented,
            "logcumsumexp: not implemented for {dtype}"
        );
        let wide = self.to_dtype(dtype.widened())?;
        wide.scan_by_doubling(axis, &|earlier, later| earlier.logaddexp(later))?.to_dtype(dtype)
    }

    /// The `n`-th differences between neighbours along `dim`; for bools, whether they differ.
    pub fn diff(&self, n: i64, dim: i64) -> Result<Tensor> {
        ensure!(self.rank() > 0, Runtime, "diff: needs at least one dimension");
        ensure!(n >= 0, Runtime, "diff: the order must not be negative, but is {n}");
        let length = self.shape()[wrap_dim("diff", dim, self.rank())?] as i64;
        if n.min(length) == 0 {
            return self.copy();
        }
        (1..=n.min(length)).try_fold(self.clone(), |x, order| {
            let earlier = x.narrow(dim, 0, length - order)?;
            let later = x.narrow(dim, 1, length - order)?;
            if x.dtype() == DType::Bool { later.ne(&earlier) } else { later.sub(&earlier) }
        })
    }

    fn running_extreme(
        &self,
        op: &'static str,
        combine: Combine,
        dim: i64,
    ) -> Result<(Tensor, Tensor)> {
        let axis = wrap_dim(op, dim, self.rank())?;
        self.require_order(op)?;
        ensure!(self.dtype() != DType::U64, NotImplemented, "{op}: not implemented for uint64");
        let values = self.scan(combine, axis)?;
        let is_record = self.eq(&values)?.logical_or(&self.isnan()?)?;
        let positions = numbering(self.shape(), DimSet::one(axis));
        let records = Tensor::allocate(self.shape(), DType::I64, self.device())?;
        let sources = [(&is_record).into(), Source::Positions(&positions), Scalar::Int(0).into()];
        records.write(Primitive::Select, DType::I64, &sources)?;
        let indices = records.scan(Combine::Max, axis)?.known_below(self.extent(axis));
        let name = if combine == Combine::Max { "CummaxBackward0" } else { "CumminBackward0" };
        let values = Selection::along(axis, &indices).differentiate_read(name, self, values)?;
        Ok((values, indices))
    }

    fn scan(&self, combine: Combine, axis: usize) -> Result<Tensor> {
        untracked(|| {
            if self.extent(axis) <= 1 || self.numel() == 0 {
                return self.copy_in(MemoryFormat::Contiguous);
            }
            let working = if self.dtype().is_float() { self.dtype().widened() } else { DType::I64 };
            let x = self.to_dtype(working)?.with_last_dim(axis);
            let out = Tensor::allocate(self.shape(), working, self.device())?;
            run_routine(Routine::Scan(combine), &[&x], &[&out.with_last_dim(axis)])?;
            out.to_dtype(self.dtype())
        })
    }

    /// A differentiable scan of any associative function, in `log2(length)` pointwise steps.
    fn scan_by_doubling(
        &self,
        axis: usize,
        combine: &dyn Fn(&Tensor, &Tensor) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let (dim, length) = (axis as i64, self.extent(axis) as i64);
        let (mut x, mut distance) = (self.copy()?, 1);
        while distance < length {
            let earlier = x.narrow(dim, 0, length - distance)?;
            let later = combine(&earlier, &x.narrow(dim, distance, length - distance)?)?;
            x = Tensor::cat(&[x.narrow(dim, 0, distance)?, later], dim)?;
            distance *= 2;
        }
        Ok(x)
    }

    /// The same elements with `axis` and the last dimension swapped, as routines want them.
    pub(super) fn with_last_dim(&self, axis: usize) -> Tensor {
        let mut layout = self.layout().clone();
        layout.shape.swap(axis, self.rank() - 1);
        layout.strides.swap(axis, self.rank() - 1);
        self.with_layout(layout)
    }

    /// The size of a resolved dimension; a 0-d tensor has one of size 1.
    pub(super) fn extent(&self, axis: usize) -> usize {
        self.shape().get(axis).copied().unwrap_or(1)
    }
}
