//! A tensor with an index for each dimension.

use super::prelude::*;

/// A tensor with a different [`Index`] for each dimension.
#[derive(Clone, Debug)]
pub struct ITensor {
    tensor: Tensor,
    inds: Vec<Index>,
}

pub(super) fn check_distinct(op: &str, inds: &[Index]) -> Result<()> {
    for (place, index) in inds.iter().enumerate() {
        ensure!(
            !inds[..place].contains(index),
            Value,
            "{op}: index {index} appears twice in {}; prime or replace one",
            ShapeText(inds)
        );
    }
    Ok(())
}

pub(super) fn dims_of(inds: &[Index]) -> Vec<usize> {
    inds.iter().map(Index::dim).collect()
}

impl ITensor {
    /// Labels a tensor, which keeps its memory and its history.
    pub fn new(tensor: Tensor, inds: Vec<Index>) -> Result<Self> {
        let (shape, count) = (ShapeText(tensor.shape()), inds.len());
        ensure!(
            count == tensor.rank(),
            Value,
            "ITensor: a tensor of shape {shape} needs {} indices, but got {count}",
            tensor.rank()
        );
        for (axis, index) in inds.iter().enumerate() {
            ensure!(
                index.dim() == tensor.shape()[axis],
                Value,
                "ITensor: index {index} has size {}, which does not match axis {axis} of {shape}",
                index.dim()
            );
        }
        check_distinct("ITensor", &inds)?;
        Ok(Self { tensor, inds })
    }

    /// Labels the elements of a tensor of any shape, in row-major order.
    pub(super) fn reshaped(tensor: &Tensor, groups: &[&[Index]]) -> Result<Self> {
        let inds = groups.concat();
        Self::new(tensor.reshape(dims_of(&inds))?, inds)
    }

    /// The plain tensor.
    pub fn tensor(&self) -> &Tensor {
        &self.tensor
    }

    /// In the order of the tensor's dimensions.
    pub fn inds(&self) -> &[Index] {
        &self.inds
    }

    /// The dimension that has this index.
    pub fn findind(&self, index: &Index) -> Option<usize> {
        self.inds.iter().position(|own| own == index)
    }

    /// The dimensions of indices that must be there, each named once.
    pub(super) fn axes(&self, op: &str, inds: &[Index]) -> Result<Vec<usize>> {
        let axis = |index| {
            let own = ShapeText(&self.inds);
            self.findind(index).ok_or_else(|| error!(Value, "{op}: index {index} is not in {own}"))
        };
        let axes = inds.iter().map(axis).collect::<Result<_>>()?;
        check_distinct(op, inds)?;
        Ok(axes)
    }

    /// Its indices that are not among `inds`.
    pub(super) fn other_inds(&self, inds: &[Index]) -> Vec<Index> {
        self.inds.iter().filter(|own| !inds.contains(own)).cloned().collect()
    }

    /// A view with its dimensions in this order.
    pub fn permute(&self, inds: &[Index]) -> Result<Self> {
        self.permuted("permute", inds)
    }

    pub(super) fn permuted(&self, op: &str, inds: &[Index]) -> Result<Self> {
        let axes = self.axes(op, inds)?;
        if let Some(missing) = self.other_inds(inds).first() {
            bail!(Value, "{op}: index {missing} is missing from {}", ShapeText(inds));
        }
        let inds = axes.iter().map(|&axis| self.inds[axis].clone()).collect();
        Ok(Self { tensor: self.tensor.permute(axes)?, inds })
    }

    /// The same tensor, with `change` applied to the `chosen` indices, or to all.
    pub fn relabel(
        &self,
        op: &str,
        chosen: Option<&[Index]>,
        mut change: impl FnMut(Index) -> Result<Index>,
    ) -> Result<Self> {
        let mut inds = self.inds.clone();
        for axis in self.axes(op, chosen.unwrap_or(&self.inds))? {
            let (old, new) = (&self.inds[axis], change(inds[axis].clone())?);
            let (before, after) = (old.dim(), new.dim());
            ensure!(before == after, Value, "{op}: {old} has size {before}, but {new} has {after}");
            inds[axis] = new;
        }
        check_distinct(op, &inds)?;
        Ok(Self { tensor: self.tensor.clone(), inds })
    }

    /// The same tensor, with each of `old` swapped for its partner in `new`.
    pub fn replaceinds(&self, old: &[Index], new: &[Index]) -> Result<Self> {
        let (before, after) = (ShapeText(old), ShapeText(new));
        ensure!(old.len() == new.len(), Value, "replaceind: cannot pair {before} with {after}");
        let mut partners = new.iter().cloned();
        self.relabel("replaceind", Some(old), |own| Ok(partners.next().unwrap_or(own)))
    }

    /// The sum, or difference, with a tensor that has the same indices in any order.
    pub fn add(&self, other: &Self, subtract: bool) -> Result<Self> {
        let other = other.permuted(if subtract { "sub" } else { "add" }, &self.inds)?.tensor;
        let tensor = if subtract { self.tensor.sub(&other) } else { self.tensor.add(&other) }?;
        Ok(Self { tensor, inds: self.inds.clone() })
    }
}
