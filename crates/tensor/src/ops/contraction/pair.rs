//! Contracts two labelled tensors as one matrix product, on views wherever the strides allow.

use std::cmp::Reverse;

use crate::ops::product::{Right, product, same_dtype};
use crate::prelude::*;

/// The name of a dimension.
pub type Label = i64;
type Labels = SmallVec<[Label; 8]>;

/// Matrices with fewer rows or columns than this multiply slower than a copy would take.
const LEAST_SIDE: usize = 32;

/// A tensor with a label for each dimension.
pub struct Term {
    /// The values.
    pub tensor: Tensor,
    /// As many as the tensor has dimensions.
    pub labels: Vec<Label>,
}

impl Term {
    fn place(&self, label: Label) -> Option<usize> {
        self.labels.iter().position(|&own| own == label)
    }

    pub(crate) fn has(&self, label: Label) -> bool {
        self.labels.contains(&label)
    }

    fn size(&self, label: Label) -> usize {
        self.place(label).map_or(1, |dim| self.tensor.shape()[dim])
    }

    fn count(&self, labels: &[Label]) -> usize {
        labels.iter().fold(1, |count, &label| count.saturating_mul(self.size(label)))
    }

    fn stride(&self, label: Label) -> isize {
        self.place(label).map_or(0, |dim| self.tensor.strides()[dim])
    }

    fn sort_as_stored(&self, labels: &mut [Label]) {
        labels.sort_by_key(|&label| Reverse(self.stride(label).unsigned_abs()));
    }

    /// Where the longest tail of `labels` begins that can be viewed as one dimension.
    fn mergeable_from(&self, labels: &[Label]) -> usize {
        let mut expected = None;
        let breaks = |&label: &Label| {
            let (size, stride) = (self.size(label), self.stride(label));
            let next = stride.wrapping_mul(size as isize);
            size != 1 && expected.replace(next).is_some_and(|expected| expected != stride)
        };
        labels.iter().rposition(breaks).map_or(0, |place| place + 1)
    }

    /// Splits off the first of this operand's own labels, if as batch dimensions they spare a copy.
    /// The other operand's gradient then has those dimensions too, so it must be the smaller.
    fn split_own<'a>(&self, own: &'a [Label], inner: &[Label]) -> (&'a [Label], &'a [Label]) {
        let start = self.mergeable_from(own);
        let is_roomy = self.count(&own[start..]) >= LEAST_SIDE.max(self.count(inner));
        own.split_at(if is_roomy && self.mergeable_from(inner) == 0 { start } else { 0 })
    }

    /// Takes the diagonal of each label that repeats.
    pub(super) fn without_repeats(mut self) -> Result<Self> {
        while let Some((first, second)) = (0..self.labels.len())
            .filter_map(|dim| Some((self.place(self.labels[dim])?, dim)))
            .find(|(first, second)| first != second)
        {
            let (a, b) = (self.tensor.shape()[first], self.tensor.shape()[second]);
            ensure!(a == b, Runtime, "einsum: a subscript is repeated for sizes {a} and {b}");
            self.tensor = self.tensor.diagonal(0, first as i64, second as i64)?;
            self.labels.remove(second);
            let label = self.labels.remove(first);
            self.labels.push(label);
        }
        Ok(self)
    }

    /// Sums over the labels that are not `wanted`.
    pub(super) fn keeping(mut self, wanted: &dyn Fn(Label) -> bool) -> Result<Self> {
        let dims: DimSet = (0..self.labels.len()).filter(|&d| !wanted(self.labels[d])).collect();
        if !dims.is_empty() {
            self.tensor = self.tensor.sum(dims, false)?;
            self.labels.retain(|&label| wanted(label));
        }
        Ok(self)
    }

    /// The tensor with a dimension for each of `order`, of size 1 where it lacks the label.
    pub(super) fn arranged(&self, order: &[Label]) -> Result<Tensor> {
        let dims: Shape = order.iter().filter_map(|&label| self.place(label)).collect();
        let permuted = self.tensor.permute(&dims)?;
        if dims.len() == order.len() {
            return Ok(permuted);
        }
        permuted.view(Shape::from_iter(order.iter().map(|&label| self.size(label))))
    }

    fn matrices(&self, batch: &[Label], rows: &[Label], columns: &[Label]) -> Result<Tensor> {
        let mut sizes = Shape::from_iter(batch.iter().map(|&label| self.size(label)));
        sizes.extend([self.count(rows), self.count(columns)]);
        let order = batch.iter().chain(rows).chain(columns);
        let dims: Shape = order.filter_map(|&label| self.place(label)).collect();
        let is_in_order = dims.is_sorted();
        let permuted = if is_in_order { self.tensor.clone() } else { self.tensor.permute(dims)? };
        if same_shape(permuted.shape(), &sizes) { Ok(permuted) } else { permuted.reshape(sizes) }
    }

    /// Multiplies two terms, and sums over the labels that are not `wanted` later. The result is
    /// stored with the common labels first, then this term's, then the other's. Within each group
    /// they follow `output`, as in PyTorch; without one, whatever order needs no copy.
    pub(super) fn contract(
        self,
        other: Self,
        op: &'static str,
        wanted: &dyn Fn(Label) -> bool,
        output: Option<&[Label]>,
    ) -> Result<Self> {
        // A label that one side lacks, or only broadcasts, can be summed before the product.
        let shared: Labels = (self.labels.iter().copied())
            .filter(|&label| self.size(label) != 1 && other.size(label) != 1)
            .collect();
        let needed = |label| wanted(label) || shared.contains(&label);
        let (a, b) = (self.keeping(&needed)?, other.keeping(&needed)?);
        let (mut batch, mut inner, mut rows) = (Labels::new(), Labels::new(), Labels::new());
        for &label in &a.labels {
            match b.has(label) {
                false => rows.push(label),
                true if wanted(label) => batch.push(label),
                true => inner.push(label),
            }
        }
        let mut columns: Labels = b.labels.iter().copied().filter(|&l| !a.has(l)).collect();
        let larger = if b.tensor.numel() > a.tensor.numel() { &b } else { &a };
        larger.sort_as_stored(&mut inner);
        for (group, owner) in [(&mut batch, larger), (&mut rows, &a), (&mut columns, &b)] {
            match output {
                Some(output) => group.sort_by_key(|label| output.iter().position(|l| l == label)),
                None => owner.sort_as_stored(group),
            }
        }

        if inner.is_empty() {
            let labels = [&batch[..], &rows, &columns].concat();
            return Ok(Self { tensor: a.arranged(&labels)?.mul(&b.arranged(&labels)?)?, labels });
        }
        if rows.is_empty() && columns.is_empty() && is_differentiable(a.tensor.dtype()) {
            // Dot products fuse with their neighbours, whatever the strides.
            same_dtype(op, &a.tensor, [&b.tensor])?;
            let labels = [&batch[..], &inner].concat();
            let terms = a.arranged(&labels)?.widened()?.mul(&b.arranged(&labels)?.widened()?)?;
            let sums = Self { tensor: terms, labels }.keeping(wanted)?;
            return Ok(Self { tensor: sums.tensor.to_dtype(a.tensor.dtype())?, ..sums });
        }

        let (outer_rows, rows) = a.split_own(&rows, &inner);
        // Columns among the batch dimensions would come before the rows in the result.
        let (outer_columns, columns) = match output {
            Some(_) if !rows.is_empty() => columns.split_at(0),
            _ => b.split_own(&columns, &inner),
        };
        let batch = [&batch[..], outer_rows, outer_columns].concat();
        let (left, right) =
            (a.matrices(&batch, rows, &inner)?, b.matrices(&batch, &inner, columns)?);
        let out = product(op, &left, &right, Right::Plain, None)?;
        let mut sizes = Shape::from_slice(&out.shape()[..batch.len()]);
        sizes.extend(rows.iter().map(|&l| a.size(l)).chain(columns.iter().map(|&l| b.size(l))));
        let tensor = if same_shape(out.shape(), &sizes) { out } else { out.view(sizes)? };
        Ok(Self { tensor, labels: [&batch, rows, columns].concat() })
    }
}
