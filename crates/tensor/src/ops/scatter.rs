//! Writing and accumulating at the places that an index tensor names.

use rushlight_ir::{Combine, ErrorKind};

use super::selection::Selection;
use crate::prelude::*;

/// How the values that land on one place are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScatterReduction {
    /// Their sum.
    Sum,
    /// Their product.
    Prod,
    /// Their mean, rounded down for integers.
    Mean,
    /// The greatest.
    Max,
    /// The least.
    Min,
}

/// A write whose arguments are checked, to be made in a copy or in place.
pub(super) struct Scatter {
    pub op: &'static str,
    pub name: &'static str,
    pub selection: Selection,
    pub source: Tensor,
    pub combine: Combine,
}

impl Scatter {
    pub fn on_copy_of(&self, x: &Tensor) -> Result<Tensor> {
        self.selection.written(self.name, x, &self.source, self.combine)
    }

    pub fn on(&self, x: &Tensor) -> Result<()> {
        self.selection.write(self.op, self.name, x, &self.source, self.combine)
    }

    fn reducing(
        self,
        x: &Tensor,
        reduction: ScatterReduction,
        include_self: bool,
    ) -> Result<Tensor> {
        let (lowest, highest) = extremes(x.dtype());
        let (combine, identity) = match reduction {
            ScatterReduction::Sum | ScatterReduction::Mean => (Combine::Add, Scalar::Int(0)),
            ScatterReduction::Prod => (Combine::Mul, Scalar::Int(1)),
            ScatterReduction::Max => (Combine::Max, lowest),
            ScatterReduction::Min => (Combine::Min, highest),
        };
        let Self { op, name, selection, source, .. } = self;
        ensure!(x.dtype() != DType::U64, NotImplemented, "{op}: not implemented for uint64");
        let start = match include_self {
            true => x.clone(),
            false => selection.written(name, x, &x.constant(identity)?, Combine::Replace)?,
        };
        let out = selection.written(name, &start, &source, combine)?;
        if reduction != ScatterReduction::Mean {
            return Ok(out);
        }
        let hits = selection.spread(&Tensor::filled(&[], 1, DType::I32, x.device())?, x.shape())?;
        let count = if include_self { hits.add(1)? } else { hits.clamp_min(1)? };
        match x.dtype().category() {
            Category::Float | Category::Complex => out.div(&count),
            _ => out.floor_divide(&count)?.to_dtype(x.dtype()),
        }
    }
}

impl Tensor {
    /// A copy with `out[index[i][j]][j] = source[i][j]` for `dim` 0, and likewise for the others.
    /// Where indices repeat, the last wins.
    pub fn scatter<'a>(
        &self,
        dim: i64,
        index: &Tensor,
        source: impl Into<Operand<'a>>,
    ) -> Result<Tensor> {
        self.element_write("scatter", dim, index, source.into(), Combine::Replace)?.on_copy_of(self)
    }

    /// [`Tensor::scatter`] in place.
    pub fn scatter_<'a>(
        &self,
        dim: i64,
        index: &Tensor,
        source: impl Into<Operand<'a>>,
    ) -> Result<()> {
        self.element_write("scatter_", dim, index, source.into(), Combine::Replace)?.on(self)
    }

    /// Like [`Tensor::scatter`], but adds.
    pub fn scatter_add(&self, dim: i64, index: &Tensor, source: &Tensor) -> Result<Tensor> {
        self.element_write("scatter_add", dim, index, source.into(), Combine::Add)?.on_copy_of(self)
    }

    /// [`Tensor::scatter_add`] in place.
    pub fn scatter_add_(&self, dim: i64, index: &Tensor, source: &Tensor) -> Result<()> {
        self.element_write("scatter_add_", dim, index, source.into(), Combine::Add)?.on(self)
    }

    /// Like [`Tensor::scatter`], but combines the values, and with `include_self` the old one too.
    pub fn scatter_reduce<'a>(
        &self,
        dim: i64,
        index: &Tensor,
        source: impl Into<Operand<'a>>,
        reduction: ScatterReduction,
        include_self: bool,
    ) -> Result<Tensor> {
        let write =
            self.element_write("scatter_reduce", dim, index, source.into(), Combine::Add)?;
        write.reducing(self, reduction, include_self)
    }

    /// A copy with slice `i` of `source` along `dim` added to slice `index[i]`.
    pub fn index_add(&self, dim: i64, index: &Tensor, source: &Tensor) -> Result<Tensor> {
        self.slice_write("index_add", dim, index, source, Combine::Add)?.on_copy_of(self)
    }

    /// [`Tensor::index_add`] in place.
    pub fn index_add_(&self, dim: i64, index: &Tensor, source: &Tensor) -> Result<()> {
        self.slice_write("index_add_", dim, index, source, Combine::Add)?.on(self)
    }

    /// A copy with slice `i` of `source` along `dim` in place of slice `index[i]`.
    pub fn index_copy(&self, dim: i64, index: &Tensor, source: &Tensor) -> Result<Tensor> {
        self.slice_write("index_copy", dim, index, source, Combine::Replace)?.on_copy_of(self)
    }

    /// [`Tensor::index_copy`] in place.
    pub fn index_copy_(&self, dim: i64, index: &Tensor, source: &Tensor) -> Result<()> {
        self.slice_write("index_copy_", dim, index, source, Combine::Replace)?.on(self)
    }

    /// Like [`Tensor::index_add`], but with any reduction.
    pub fn index_reduce(
        &self,
        dim: i64,
        index: &Tensor,
        source: &Tensor,
        reduction: ScatterReduction,
        include_self: bool,
    ) -> Result<Tensor> {
        let write = self.slice_write("index_reduce", dim, index, source, Combine::Add)?;
        write.reducing(self, reduction, include_self)
    }

    /// A copy with `value` in the slices along `dim` that `index` names.
    pub fn index_fill<'a>(
        &self,
        dim: i64,
        index: &Tensor,
        value: impl Into<Operand<'a>>,
    ) -> Result<Tensor> {
        let fill = self.slice_fill("index_fill", dim, index, value.into())?;
        if !fill.source.is_tracked() {
            return fill.on_copy_of(self);
        }
        // Through a mask, a slice that is named twice passes its gradient on only once.
        let none = Tensor::filled(self.shape(), false, DType::Bool, self.device())?;
        none.index_fill(dim, index, true)?.choose(&fill.source, self)
    }

    /// [`Tensor::index_fill`] in place.
    pub fn index_fill_<'a>(
        &self,
        dim: i64,
        index: &Tensor,
        value: impl Into<Operand<'a>>,
    ) -> Result<()> {
        let value = value.into();
        if value.tensor().is_some_and(Tensor::is_tracked) {
            return self.update("index_fill_", |x| x.index_fill(dim, index, value));
        }
        self.slice_fill("index_fill_", dim, index, value)?.on(self)
    }

    /// A copy with `source` written, or added, at `index` in the flattened tensor.
    pub fn put(&self, index: &Tensor, source: &Tensor, accumulate: bool) -> Result<Tensor> {
        self.require_same_kind("put", source)?;
        let (places, values) = (index.numel(), source.numel());
        ensure!(places == values, Index, "put: got {places} indices for {values} values");
        let (flat, source) = (self.flatten(0, -1)?, source.reshape(index.shape())?);
        let combine = if accumulate { Combine::Add } else { Combine::Replace };
        let selection = flat.flat_elements("put", index)?;
        selection.written("PutBackward0", &flat, &source, combine)?.reshape(self.shape())
    }

    /// A copy in which the view that `part` takes is replaced by `source`.
    pub fn with_part(
        &self,
        op: &'static str,
        source: &Tensor,
        part: &dyn Fn(&Tensor) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let out = self.copy()?;
        let place = part(&out)?;
        ensure!(
            place.shape() == source.shape(),
            Runtime,
            "{op}: a source of shape {} cannot replace a part of shape {}",
            ShapeText(source.shape()),
            ShapeText(place.shape())
        );
        place.copy_(source)?;
        Ok(out)
    }

    fn element_write(
        &self,
        op: &'static str,
        dim: i64,
        index: &Tensor,
        source: Operand,
        combine: Combine,
    ) -> Result<Scatter> {
        let selection = self.elements_along(op, dim, index)?;
        let source = match source {
            Operand::Scalar(value) => self.checked_constant(op, value)?,
            Operand::Tensor(source) => {
                self.require_same_kind(op, source)?;
                source.corner_for(op, index)?
            }
        };
        let name = if combine == Combine::Add { "ScatterAddBackward0" } else { "ScatterBackward0" };
        Ok(Scatter { op, name, selection, source, combine })
    }

    /// The part of a source that `index` covers.
    fn corner_for(&self, op: &str, index: &Tensor) -> Result<Tensor> {
        if self.shape() == index.shape() {
            return Ok(self.clone());
        }
        if index.numel() == 0 {
            return self.flatten(0, -1)?.narrow(0, 0, 0)?.reshape(index.shape());
        }
        let rank = self.rank().max(1);
        ensure!(
            rank == index.rank().max(1) && (0..rank).all(|d| index.extent(d) <= self.extent(d)),
            Runtime,
            "{op}: an index of shape {} does not fit a source of shape {}",
            ShapeText(index.shape()),
            ShapeText(self.shape())
        );
        let cut = |x: Tensor, d: usize| x.narrow(d as i64, 0, index.extent(d) as i64);
        (0..self.rank()).try_fold(self.clone(), cut)?.reshape(index.shape())
    }

    fn slice_write(
        &self,
        op: &'static str,
        dim: i64,
        index: &Tensor,
        source: &Tensor,
        combine: Combine,
    ) -> Result<Scatter> {
        let selection = self.slices_along(op, dim, index)?;
        self.require_same_kind(op, source)?;
        let source = if source.rank() == 0 { source.unsqueeze(0)? } else { source.clone() };
        ensure!(
            source.shape() == selection.shape(),
            Runtime,
            "{op}: the indices select shape {} from {}, but the source has shape {}",
            ShapeText(selection.shape()),
            ShapeText(self.shape()),
            ShapeText(source.shape())
        );
        let name = if combine == Combine::Add { "IndexAddBackward0" } else { "IndexCopyBackward0" };
        let selection = selection.checked(op, ErrorKind::Index, self)?;
        Ok(Scatter { op, name, selection, source, combine })
    }

    fn slice_fill(
        &self,
        op: &'static str,
        dim: i64,
        index: &Tensor,
        value: Operand,
    ) -> Result<Scatter> {
        let source = match value {
            Operand::Scalar(value) => self.checked_constant(op, value)?,
            Operand::Tensor(value) if value.rank() == 0 => value.to(self.device(), self.dtype())?,
            Operand::Tensor(value) => {
                bail!(Runtime, "{op}: the value must be 0-d, not {}", ShapeText(value.shape()))
            }
        };
        let selection = self.slices_along(op, dim, index)?.wrapping();
        let selection = selection.checked(op, ErrorKind::Index, self)?;
        Ok(Scatter { op, name: "IndexFillBackward0", selection, source, combine: Combine::Replace })
    }

    pub(super) fn checked_constant(&self, op: &'static str, value: Scalar) -> Result<Tensor> {
        check_fits(op, value, self.dtype())?;
        self.constant(value)
    }

    pub(super) fn require_same_kind(&self, op: &'static str, source: &Tensor) -> Result<()> {
        let (given, wanted) = (source.dtype(), self.dtype());
        ensure!(given == wanted, Runtime, "{op}: cannot write {given} values into {wanted}");
        same_device(op, [self, source]).map(drop)
    }
}

/// The least and the greatest value of a real dtype.
pub(super) fn extremes(dtype: DType) -> (Scalar, Scalar) {
    let unused_bits = 64usize.saturating_sub(8 * dtype.size());
    match dtype.category() {
        Category::Bool => (false.into(), true.into()),
        Category::Integer if dtype.is_signed() => {
            ((i64::MIN >> unused_bits).into(), (i64::MAX >> unused_bits).into())
        }
        Category::Integer => (0.into(), (u64::MAX >> unused_bits).into()),
        _ => (f64::NEG_INFINITY.into(), f64::INFINITY.into()),
    }
}
