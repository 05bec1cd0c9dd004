//! Subscripts: `x[...]` and `x[...] = value`.

use rushlight_ir::{Combine, ErrorKind};

use super::scatter::Scatter;
use super::selection::Selection;
use crate::prelude::*;

/// One item of a subscript.
#[derive(Clone)]
pub enum Index {
    /// One place, whose dimension is dropped. Negative numbers count from the end.
    Int(i64),
    /// `start:stop:step`, as in Python, but the step must be positive.
    Slice {
        /// The first place; by default 0.
        start: Option<i64>,
        /// The place after the last; by default the size.
        stop: Option<i64>,
        /// The distance between places.
        step: i64,
    },
    /// `None`: a new dimension of size 1.
    NewAxis,
    /// `...`: all the dimensions that the other items leave.
    Ellipsis,
    /// A new dimension of size 1 or 0.
    Bool(bool),
    /// Integer places along one dimension, or a mask over as many as it has.
    Tensor(Tensor),
}

impl Index {
    /// How many dimensions of the tensor this item uses up.
    fn dims_taken(&self) -> usize {
        match self {
            Self::Tensor(mask) if mask.is_mask() => mask.rank(),
            Self::Int(_) | Self::Slice { .. } | Self::Tensor(_) => 1,
            Self::NewAxis | Self::Ellipsis | Self::Bool(_) => 0,
        }
    }
}

/// Index tensors and masks, each with the first dimension that it applies to.
type Picks = SmallVec<[(usize, Tensor); 2]>;

impl Tensor {
    /// `self[items]`: a view, unless an item is a tensor or a bool.
    pub fn index(&self, items: &[Index]) -> Result<Tensor> {
        let (view, picks) = self.apply_views(items)?;
        match picks.is_empty() {
            true if view.is(self) => self.alias(),
            true => Ok(view),
            false => view.selection_of("index", &picks)?.read("IndexBackward0", &view),
        }
    }

    /// `self[items] = value`. The value broadcasts, and may have extra leading sizes of 1.
    pub fn assign(&self, items: &[Index], value: &Tensor) -> Result<()> {
        let (view, picks) = self.apply_views(items)?;
        if picks.is_empty() {
            return view.copy_(&value.without_leading_ones(view.rank())?);
        }
        let dtype = if value.numel() == 1 { self.dtype() } else { value.dtype() };
        view.put_picked(&picks, &value.to(self.device(), dtype)?, false)
    }

    /// `self[items] = value`, for a number.
    pub fn assign_scalar(&self, items: &[Index], value: Scalar) -> Result<()> {
        let (view, picks) = self.apply_views(items)?;
        if picks.is_empty() {
            return view.fill_(value);
        }
        view.put_picked(&picks, &self.checked_constant("index_put_", value)?, false)
    }

    /// A copy with `values` written, or added, at `indices`; `None` takes a whole dimension.
    pub fn index_put(
        &self,
        indices: &[Option<Tensor>],
        values: &Tensor,
        accumulate: bool,
    ) -> Result<Tensor> {
        let out = self.copy()?;
        out.index_put_(indices, values, accumulate)?;
        Ok(out)
    }

    /// [`Tensor::index_put`] in place.
    pub fn index_put_(
        &self,
        indices: &[Option<Tensor>],
        values: &Tensor,
        accumulate: bool,
    ) -> Result<()> {
        let (mut picks, mut dim) = (Picks::new(), 0);
        let mut view = self.clone();
        for index in indices {
            let Some(index) = index else {
                dim += 1;
                continue;
            };
            let mut index = index.clone();
            if index.is_mask() && index.rank() == 0 {
                (view, index) = (view.unsqueeze(dim as i64)?, index.unsqueeze(0)?);
            }
            let taken = if index.is_mask() { index.rank() } else { 1 };
            picks.push((dim, index));
            dim += taken;
        }
        let shape = ShapeText(self.shape());
        ensure!(dim <= view.rank(), Index, "index_put_: too many indices for shape {shape}");
        ensure!(!picks.is_empty(), Runtime, "index_put_: needs at least one index tensor");
        let values = if values.rank() == 0 { &values.to_device(self.device())? } else { values };
        view.put_picked(&picks, values, accumulate)
    }

    /// Applies the items that make views, and lists the others.
    fn apply_views(&self, items: &[Index]) -> Result<(Tensor, Picks)> {
        let taken: usize = items.iter().map(Index::dims_taken).sum();
        let Some(mut spare) = self.rank().checked_sub(taken) else {
            bail!(Index, "index: too many indices ({taken}) for shape {}", ShapeText(self.shape()));
        };
        let (mut view, mut picks, mut dim) = (self.clone(), Picks::new(), 0);
        for item in items {
            let number;
            let item = match item {
                Index::Tensor(only)
                    if only.rank() == 0 && (only.is_mask() || !only.is_batched()) =>
                {
                    number = only.as_index()?;
                    &number
                }
                other => other,
            };
            let at = dim as i64;
            match item {
                Index::Int(place) => view = view.select(at, *place)?,
                &Index::Slice { start, stop, step } => {
                    ensure!(step > 0, Value, "index: a slice's step must be positive, not {step}");
                    if start.is_some() || stop.is_some() || step != 1 {
                        view = view.slice(at, start, stop, step)?;
                    }
                    dim += 1;
                }
                Index::NewAxis => (view, dim) = (view.unsqueeze(at)?, dim + 1),
                Index::Ellipsis => dim += std::mem::take(&mut spare),
                Index::Bool(present) => {
                    let places = Tensor::zeros([usize::from(*present)], DType::I64, self.device())?;
                    picks.push((dim, places));
                    (view, dim) = (view.unsqueeze(at)?, dim + 1);
                }
                Index::Tensor(index) => {
                    picks.push((dim, index.clone()));
                    dim += item.dims_taken();
                }
            }
        }
        Ok((view, picks))
    }

    /// A 0-d tensor indexes as the number that it holds.
    fn as_index(&self) -> Result<Index> {
        let dtype = self.dtype();
        ensure!(dtype.category() <= Category::Integer, Index, "index: {dtype} cannot be an index");
        let value = self.item()?;
        Ok(if self.is_mask() {
            Index::Bool(value.is_nonzero())
        } else {
            Index::Int(value.to_i64())
        })
    }

    fn is_mask(&self) -> bool {
        matches!(self.dtype(), DType::Bool | DType::U8)
    }

    fn require_mask_fits(&self, op: &str, dim: usize, mask: &Tensor) -> Result<()> {
        ensure!(
            self.shape()[dim..].starts_with(mask.shape()),
            Index,
            "{op}: a mask of shape {} does not match shape {} from dimension {dim}",
            ShapeText(mask.shape()),
            ShapeText(self.shape())
        );
        Ok(())
    }

    fn selection_of(&self, op: &'static str, picks: &Picks) -> Result<Selection> {
        let (mut dims, mut indices) = (SmallVec::new(), SmallVec::<[Tensor; 2]>::new());
        for (dim, index) in picks {
            if index.is_mask() {
                self.require_mask_fits(op, *dim, index)?;
                dims.extend(*dim..dim + index.rank());
                indices.extend(index.nonzero_by_dim()?);
            } else {
                let dtype = index.dtype();
                let usable = matches!(dtype, DType::I64 | DType::I32);
                ensure!(usable, Index, "{op}: indices must be int64, int32 or bool, not {dtype}");
                dims.push(*dim);
                indices.push(index.clone());
            }
        }
        let common = indices.iter().try_fold(Shape::new(), |common, index| {
            broadcast_shapes(&common, index.shape()).ok_or_else(|| {
                let (a, b) = (ShapeText(&common), ShapeText(index.shape()));
                error!(Index, "{op}: index tensors of shapes {a} and {b} do not broadcast")
            })
        })?;
        let selection = Selection::broadcast(self.shape(), dims, indices, &common);
        selection.wrapping().checked(op, ErrorKind::Index, self)
    }

    fn put_picked(&self, picks: &Picks, values: &Tensor, accumulate: bool) -> Result<()> {
        let op = "index_put_";
        self.require_same_kind(op, values)?;
        if let [(dim, mask)] = &picks[..]
            && mask.is_mask()
            && values.numel() == 1
            && !accumulate
        {
            // One value under a mask needs no count of the places, so nothing has to be read.
            self.require_mask_fits(op, *dim, mask)?;
            let mut shape = Shape::from_slice(mask.shape());
            shape.resize(self.rank() - dim, 1);
            let mask = mask.to(self.device(), DType::Bool)?.reshape(shape)?;
            let value = values.without_leading_ones(0)?;
            return self.update(op, |x| x.masked_fill(&mask, &value));
        }
        let selection = self.selection_of(op, picks)?;
        let source = values.without_leading_ones(selection.shape().len())?;
        ensure!(
            broadcast_shapes(source.shape(), selection.shape()).as_deref()
                == Some(selection.shape()),
            Runtime,
            "{op}: values of shape {} do not broadcast to the selected shape {}",
            ShapeText(values.shape()),
            ShapeText(selection.shape())
        );
        let combine = if accumulate { Combine::Add } else { Combine::Replace };
        Scatter { op, name: "IndexPutBackward0", selection, source, combine }.on(self)
    }

    /// Drops leading sizes of 1 while there are more than `rank` dimensions.
    fn without_leading_ones(&self, rank: usize) -> Result<Tensor> {
        let extra = self.shape().iter().take(self.rank().saturating_sub(rank));
        match extra.take_while(|&&size| size == 1).count() {
            0 => Ok(self.clone()),
            count => self.view(&self.shape()[count..]),
        }
    }
}
