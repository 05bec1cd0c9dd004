//! Reductions that add or multiply, and those that count.

use crate::prelude::*;

impl Tensor {
    /// The sum over `dims`. Integers and bools add up as int64.
    pub fn sum(&self, dims: impl Into<Dims>, keepdim: bool) -> Result<Tensor> {
        self.sum_as(&dims.into(), keepdim, None)
    }

    /// The sum over `dims` of the elements converted to `dtype`.
    pub fn sum_as(&self, dims: &Dims, keepdim: bool, dtype: Option<DType>) -> Result<Tensor> {
        let set = dims.resolve("sum", self.rank())?;
        let dtype = dtype.unwrap_or(self.total_dtype());
        if self.dtype() != dtype && (dtype.is_complex() || self.dtype().is_complex()) {
            return self.to_dtype(dtype)?.sum_as(dims, keepdim, None)?.to_dtype(dtype);
        }
        let out = self.fold(ReduceOp::Sum, set, keepdim, dtype, dtype)?;
        Derivative::of(
            if set.len() == self.rank() { "SumBackward0" } else { "SumBackward1" },
            [self],
        )
        .linear(&|t| t[0].sum_as(dims, keepdim, Some(dtype)))
        .each(out, move |pass, _| {
            pass.grad().restore_reduced(set, keepdim)?.expand(pass.input_shape(0))
        })
    }

    /// The sum over `dims`, with NaN counted as zero.
    pub fn nansum(&self, dims: &Dims, keepdim: bool, dtype: Option<DType>) -> Result<Tensor> {
        self.masked_fill(&self.isnan()?, 0)?.sum_as(dims, keepdim, dtype)
    }

    /// The mean over `dims`.
    pub fn mean(&self, dims: impl Into<Dims>, keepdim: bool) -> Result<Tensor> {
        self.mean_as(&dims.into(), keepdim, None)
    }

    /// The mean over `dims`, as `dtype`.
    pub fn mean_as(&self, dims: &Dims, keepdim: bool, dtype: Option<DType>) -> Result<Tensor> {
        let dtype = dtype.unwrap_or(self.dtype());
        require_fractions("mean", dtype)?;
        let set = dims.resolve("mean", self.rank())?;
        let count = set.count(self.shape()) as f64;
        if dtype.is_complex() || self.dtype().is_complex() {
            return self.sum_as(dims, keepdim, Some(dtype))?.div(count);
        }
        let wide = dtype.widened();
        let total = self.fold(ReduceOp::Sum, set, keepdim, wide, wide)?;
        let operands = [(&total).into(), count.into()];
        let out =
            Tensor::compute("mean", Primitive::Binary(BinaryOp::Div), wide, &operands, dtype)?;
        Derivative::of(
            if set.len() == self.rank() { "MeanBackward0" } else { "MeanBackward1" },
            [self],
        )
        .linear(&|t| t[0].mean_as(dims, keepdim, Some(dtype)))
        .each(out, move |pass, _| {
            pass.grad().div(count)?.restore_reduced(set, keepdim)?.expand(pass.input_shape(0))
        })
    }

    /// The mean over `dims` of the elements that are not NaN.
    pub fn nanmean(&self, dims: &Dims, keepdim: bool, dtype: Option<DType>) -> Result<Tensor> {
        require_fractions("nanmean", self.dtype())?;
        let dtype = dtype.unwrap_or(self.dtype());
        require_fractions("nanmean", dtype)?;
        let count = self.eq(self)?.sum(dims, keepdim)?;
        self.nansum(dims, keepdim, Some(dtype.widened()))?.div(&count)?.to_dtype(dtype)
    }

    /// The product over `dims`. Integers and bools multiply as int64.
    pub fn prod(&self, dims: impl Into<Dims>, keepdim: bool) -> Result<Tensor> {
        self.prod_as(&dims.into(), keepdim, None)
    }

    /// The product over `dims` of the elements converted to `dtype`.
    pub fn prod_as(&self, dims: &Dims, keepdim: bool, dtype: Option<DType>) -> Result<Tensor> {
        let set = dims.resolve("prod", self.rank())?;
        let dtype = dtype.unwrap_or(self.total_dtype());
        let x = self.to_dtype(dtype)?;
        if dtype.is_complex() {
            let running = x.rows_over(set)?.pad_constant(&[1, 0], 1)?.cumprod(-1, None)?;
            let last = running.select(-1, -1)?.copy()?;
            return last.reshape(set.kept_shape(x.shape()))?.drop_reduced(set, keepdim);
        }
        let out = x.fold(ReduceOp::Prod, set, keepdim, dtype, dtype)?;
        Derivative::of("ProdBackward1", [&x]).save(&x).each(out, move |pass, _| {
            // The products before and after each element: dividing would fail at a zero.
            let x = pass.saved(0)?;
            let rows = x.rows_over(set)?;
            let after = rows.flip(-1)?.product_before()?.flip(-1)?;
            let others = rows.product_before()?.mul(&after)?.undo_rows_over(set, x.shape())?;
            pass.grad().restore_reduced(set, keepdim)?.mul(&others)
        })
    }

    /// `log(sum(exp(x)))` over `dims`, without overflow.
    pub fn logsumexp(&self, dims: impl Into<Dims>, keepdim: bool) -> Result<Tensor> {
        let dims = dims.into();
        let set = dims.resolve("logsumexp", self.rank())?;
        let dtype = floating(self.dtype());
        let out = untracked(|| {
            let x = self.to_dtype(dtype.widened())?;
            if x.numel() == 0 {
                return x.sum(&dims, keepdim)?.log()?.to_dtype(dtype);
            }
            let peak = if dtype.is_complex() { x.real()? } else { x.clone() }.amax(&dims, true)?;
            // An infinite peak would make `x - peak` NaN; shifting by zero gives the right limit.
            let shift = peak.masked_fill(&peak.isinf()?, 0.0)?;
            let total = x.sub(&shift)?.exp()?.sum(&dims, true)?;
            let out = total.log()?.add(&shift)?.to_dtype(dtype)?;
            Ok(out.without_reduced(set, keepdim))
        })?;
        Derivative::of("LogsumexpBackward0", [self]).save(self).save_output().each(
            out,
            move |pass, _| {
                let total = pass.saved(1)?.restore_reduced(set, keepdim)?;
                let share = pass.saved(0)?.sub(&total)?.exp()?.conj()?;
                pass.grad().restore_reduced(set, keepdim)?.mul(&share)
            },
        )
    }

    /// Whether any element along `dims` is nonzero.
    pub fn any(&self, dims: impl Into<Dims>, keepdim: bool) -> Result<Tensor> {
        self.fold_truth("any", ReduceOp::Sum, &dims.into(), keepdim)
    }

    /// Whether every element along `dims` is nonzero.
    pub fn all(&self, dims: impl Into<Dims>, keepdim: bool) -> Result<Tensor> {
        self.fold_truth("all", ReduceOp::Prod, &dims.into(), keepdim)
    }

    /// How many elements along `dims` are nonzero.
    pub fn count_nonzero(&self, dims: impl Into<Dims>) -> Result<Tensor> {
        self.detach().to_dtype(DType::Bool)?.sum(dims, false)
    }

    fn fold_truth(
        &self,
        op: &'static str,
        fold: ReduceOp,
        dims: &Dims,
        keepdim: bool,
    ) -> Result<Tensor> {
        let set = dims.resolve(op, self.rank())?;
        let dtype = if self.dtype() == DType::U8 { DType::U8 } else { DType::Bool };
        let x = if self.dtype().is_complex() { &self.ne(0)? } else { self };
        x.fold(fold, set, keepdim, DType::Bool, dtype)
    }

    /// The dtype in which sums and products come by default.
    pub(super) fn total_dtype(&self) -> DType {
        if self.dtype().category() <= Category::Integer { DType::I64 } else { self.dtype() }
    }

    /// Like `drop_reduced`, for a new result that is not to count as a view.
    pub(super) fn without_reduced(self, dims: DimSet, keepdim: bool) -> Tensor {
        if keepdim {
            return self;
        }
        let kept = self.layout().dims().enumerate().filter(|(dim, _)| !dims.contains(*dim));
        let (shape, strides) = kept.map(|(_, dim)| dim).unzip();
        self.with_layout(Layout { shape, strides, offset: self.layout().offset })
    }

    /// Moves `dims` to the end and merges them into one.
    pub(super) fn rows_over(&self, dims: DimSet) -> Result<Tensor> {
        let mut shape = dims.dropped_shape(self.shape());
        shape.push(dims.count(self.shape()));
        self.permute(with_last(dims, self.rank()))?.reshape(shape)
    }

    /// The inverse of `rows_over` on a tensor of `shape`.
    fn undo_rows_over(&self, dims: DimSet, shape: &[usize]) -> Result<Tensor> {
        let order = with_last(dims, shape.len());
        let mut inverse = order.clone();
        order.iter().enumerate().for_each(|(place, &dim)| inverse[dim] = place);
        self.reshape(order.iter().map(|&dim| shape[dim]).collect::<Shape>())?.permute(inverse)
    }
}

/// The dimensions in order, but with `dims` last.
fn with_last(dims: DimSet, rank: usize) -> Shape {
    (0..rank).filter(|&dim| !dims.contains(dim)).chain(dims.iter()).collect()
}

pub(super) fn require_fractions(op: &str, dtype: DType) -> Result<()> {
    ensure!(
        dtype.category() >= Category::Float,
        Runtime,
        "{op}: needs a floating-point or complex dtype, not {dtype}"
    );
    Ok(())
}
