//! Cutting a tensor into views along one dimension. One node serves all the pieces, and its rule
//! writes their gradients side by side.

use super::view::{advance, remove_dim};
use crate::autograd::ViewKind;
use crate::body::Form;
use crate::prelude::*;

/// Consecutive pieces along a dimension.
#[derive(Clone)]
struct Cut {
    dim: usize,
    lengths: Vec<usize>,
    /// Each piece has length 1 and lacks the dimension.
    drops_dim: bool,
}

impl Cut {
    fn layouts<'a>(&'a self, whole: &'a Layout) -> impl Iterator<Item = Layout> + 'a {
        self.lengths.iter().scan(0, |start, &length| {
            let mut piece = whole.clone();
            advance(&mut piece, self.dim, std::mem::replace(start, *start + length));
            piece.shape[self.dim] = length;
            if self.drops_dim {
                remove_dim(&mut piece, self.dim);
            }
            Some(piece)
        })
    }

    fn apply(self, name: &'static str, whole: &Tensor) -> Result<Vec<Tensor>> {
        let view = |layout| whole.new_view(Form { layout, ..*whole.form() }, ViewKind::OneOfMany);
        let pieces = self.layouts(whole.layout()).map(view).collect();
        let mut derivative = Derivative::of(name, [whole]);
        derivative
            .on_views()
            .jointly_many(pieces, move |pass| Ok(smallvec![Some(self.join(pass)?)]))
    }

    /// The gradient of the whole.
    fn join(&self, pass: &Pass) -> Result<Tensor> {
        let whole =
            Tensor::allocate(pass.input_shape(0), pass.input_dtype(0), pass.grad().device())?;
        let grads = (0..self.lengths.len()).map(|piece| pass.grad_of(piece));
        for (layout, grad) in self.layouts(whole.layout()).zip(grads.clone()) {
            whole.with_layout(layout).write_copy(grad.map_or(0.into(), Operand::from))?;
        }
        let cut = self.clone();
        Derivative::of("CatBackward0", grads).jointly(whole, move |pass| {
            Ok(cut.clone().apply("SplitBackward0", pass.grad())?.into_iter().map(Some).collect())
        })
    }
}

/// A list of `count` items, or an error where so many cannot be held.
fn listed<T>(op: &str, count: usize, item: impl FnMut(usize) -> T) -> Result<Vec<T>> {
    let mut list = Vec::new();
    let fits = count <= i32::MAX as usize && list.try_reserve_exact(count).is_ok();
    ensure!(fits, OutOfMemory, "{op}: cannot make {count} pieces");
    list.extend((0..count).map(item));
    Ok(list)
}

impl Tensor {
    fn cut_dim(&self, op: &str, dim: i64) -> Result<(usize, usize)> {
        ensure!(self.rank() > 0, Runtime, "{op}: expects at least a 1-dimensional tensor");
        let dim = wrap_dim(op, dim, self.rank())?;
        Ok((dim, self.shape()[dim]))
    }

    /// Views of `size` elements each along `dim`; the last may be shorter.
    pub fn split(&self, size: i64, dim: i64) -> Result<Vec<Tensor>> {
        let (dim, total) = self.cut_dim("split", dim)?;
        ensure!(
            size > 0 || size == 0 && total == 0,
            Runtime,
            "split: cannot cut a dimension of size {total} into pieces of size {size}"
        );
        let size = size.min(total as i64) as usize;
        let count = total.div_ceil(size.max(1)).max(1);
        let lengths = listed("split", count, |piece| size.min(total - piece * size))?;
        Cut { dim, lengths, drops_dim: false }.apply("SplitBackward0", self)
    }

    /// Views of the given lengths along `dim`, which must add up to its size.
    pub fn split_with_sizes(&self, sizes: impl Into<Sizes>, dim: i64) -> Result<Vec<Tensor>> {
        let (dim, total) = self.cut_dim("split", dim)?;
        let lengths = sizes.into().resolve("split")?.into_vec();
        ensure!(
            lengths.iter().try_fold(0usize, |sum, &length| sum.checked_add(length)) == Some(total),
            Runtime,
            "split: the sizes {} must sum exactly to {total}, the size of dimension {dim}",
            ShapeText(&lengths)
        );
        Cut { dim, lengths, drops_dim: false }.apply("SplitWithSizesBackward0", self)
    }

    /// At most `count` views of equal length along `dim`; the last may be shorter.
    pub fn chunk(&self, count: i64, dim: i64) -> Result<Vec<Tensor>> {
        let (_, total) = self.cut_dim("chunk", dim)?;
        ensure!(count > 0, Runtime, "chunk: `chunks` must be greater than 0, not {count}");
        if total == 0 {
            return self.split_with_sizes(listed("chunk", count as usize, |_| 0)?, dim);
        }
        self.split((total as u64).div_ceil(count as u64) as i64, dim)
    }

    /// A view of each position along `dim`, without that dimension.
    pub fn unbind(&self, dim: i64) -> Result<Vec<Tensor>> {
        let dim = self.real_dim("unbind", dim)?;
        let lengths = listed("unbind", self.shape()[dim], |_| 1)?;
        Cut { dim, lengths, drops_dim: true }.apply("UnbindBackward0", self)
    }

    /// Exactly `count` views along `dim`, whose lengths differ by at most 1.
    pub fn tensor_split(&self, count: i64, dim: i64) -> Result<Vec<Tensor>> {
        let total = self.cut_dim("tensor_split", dim)?.1 as i64;
        ensure!(
            count > 0,
            Runtime,
            "tensor_split: the number of sections must be above 0: {count}"
        );
        let end = |piece: i64| piece * (total / count) + piece.min(total % count);
        let ends = listed("tensor_split", count as usize - 1, |piece| end(piece as i64 + 1))?;
        self.tensor_split_at(ends, dim)
    }

    /// The views before, between and after `indices` along `dim`.
    pub fn tensor_split_at(&self, indices: impl Into<Sizes>, dim: i64) -> Result<Vec<Tensor>> {
        self.cut_dim("tensor_split", dim)?;
        let indices = indices.into();
        let bounds = || indices.iter().copied().map(Some);
        let ranges = [None].into_iter().chain(bounds()).zip(bounds().chain([None]));
        ranges.map(|(start, end)| self.slice(dim, start, end, 1)).collect()
    }
}
