//! Sorting, and picking elements by their rank. Sorts are stable, and NaN is the greatest value.

use rushlight_ir::Routine;

use super::selection::{Selection, routine_dtype};
use crate::prelude::*;

/// With shorter blocks, `topk` gains nothing over sorting whole rows.
const SHORTEST_BLOCK: usize = 6;

/// Which value a quantile takes when it falls between two elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    /// The point on the line between them.
    Linear,
    /// The lower.
    Lower,
    /// The higher.
    Higher,
    /// Their mean.
    Midpoint,
    /// The nearer; at a tie, the one of even rank.
    Nearest,
}

impl Tensor {
    /// The sorted values along `dim`, and where each came from.
    pub fn sort(&self, dim: i64, descending: bool) -> Result<(Tensor, Tensor)> {
        let axis = wrap_dim("sort", dim, self.rank())?;
        let (values, indices) = self.sorted("sort", axis, descending)?;
        let selection = Selection::along(axis, &indices);
        Ok((selection.differentiate_read("SortBackward0", self, values)?, indices))
    }

    /// The indices that sort the values along `dim`.
    pub fn argsort(&self, dim: i64, descending: bool) -> Result<Tensor> {
        Ok(self.sorted("argsort", wrap_dim("argsort", dim, self.rank())?, descending)?.1)
    }

    /// The `k` largest or smallest values along `dim`, in order, and their indices.
    pub fn topk(&self, k: i64, dim: i64, largest: bool) -> Result<(Tensor, Tensor)> {
        let axis = wrap_dim("topk", dim, self.rank())?;
        let size = self.extent(axis);
        ensure!(
            (0..=size as i64).contains(&k),
            Runtime,
            "topk: cannot take {k} of {size} elements"
        );
        if self.rank() == 0 || (k == 1 && largest) {
            return self.max_dim(dim, true);
        }
        self.require_order("topk")?;
        let block = (size / k.max(1) as usize).isqrt();
        let order = if largest && block >= SHORTEST_BLOCK && k > 0 && self.numel() > 0 {
            let rows = self.detach().transpose(dim, -1)?;
            let places = rows.places_of_best_blocks(k, block)?;
            let last = rows.rank() - 1;
            let order = Selection::along(last, &places).fetch(&rows)?.argsort(-1, true)?;
            Selection::along(last, &order.narrow(-1, 0, k)?).fetch(&places)?.transpose(dim, -1)?
        } else {
            self.sorted("topk", axis, largest)?.1.narrow(dim, 0, k)?
        };
        let indices = order.copy_in(MemoryFormat::Contiguous)?.known_below(size);
        Ok((Selection::along(axis, &indices).read("TopkBackward0", self)?, indices))
    }

    /// The places along the last dimension, in order, that can hold one of its `k` largest values:
    /// the `k` blocks with the greatest maxima, and what is left over after the last whole block.
    fn places_of_best_blocks(&self, k: i64, block: usize) -> Result<Tensor> {
        let (size, device) = (self.size(-1)?, self.device());
        let covered = size - size % block;
        let blocks = self.narrow(-1, 0, covered as i64)?.unflatten(-1, [size / block, block])?;
        let best = blocks.amax(-1, false)?.argsort(-1, true)?.narrow(-1, 0, k)?.sort(-1, false)?.0;
        let places = best.unsqueeze(-1)?.mul(block)?.add(&Tensor::arange_to(block, device)?)?;
        let mut shape = Shape::from_slice(self.shape());
        shape[self.rank() - 1] = size - covered;
        let rest = Tensor::arange(covered, size, 1, None, device)?.expand(shape)?;
        Tensor::cat(&[places.flatten(-2, -1)?, rest], -1)
    }

    /// The `k`-th smallest value along `dim`, counting from 1, and its index.
    pub fn kthvalue(&self, k: i64, dim: i64, keepdim: bool) -> Result<(Tensor, Tensor)> {
        let set = self.comparable_dims("kthvalue", &dim.into())?;
        let size = set.count(self.shape()) as i64;
        ensure!((1..=size).contains(&k), Runtime, "kthvalue: there is no element {k} of {size}");
        let rank = Tensor::filled(&set.kept_shape(self.shape()), k - 1, DType::I64, self.device())?;
        self.at_rank("kthvalue", "KthvalueBackward0", &rank, set, keepdim)
    }

    /// The lower median along `dim`, and its index. It is NaN if any element is, unless `skip_nan`.
    pub fn median_dim(&self, dim: i64, keepdim: bool, skip_nan: bool) -> Result<(Tensor, Tensor)> {
        let set = self.comparable_dims("median", &dim.into())?;
        let numbers = self.eq(self)?.sum(dim, true)?;
        let mut rank = numbers.sub(1)?.div_trunc(2)?;
        if !skip_nan {
            rank = numbers.lt(set.count(self.shape()))?.choose(&numbers, &rank)?;
        }
        self.at_rank("median", "MedianBackward1", &rank, set, keepdim)
    }

    /// The lower median of all elements. Those equal to it share the gradient.
    pub fn median(&self, skip_nan: bool) -> Result<Tensor> {
        let median = untracked(|| match self.numel() {
            0 => self.constant(f64::NAN),
            _ => Ok(self.flatten(0, -1)?.median_dim(0, false, skip_nan)?.0),
        })?;
        self.shared_among_ties("MedianBackward0", median, DimSet::all(self.rank()), false)
    }

    /// The most frequent value along `dim`, the least if several are, and the last index of it.
    pub fn mode(&self, dim: i64, keepdim: bool) -> Result<(Tensor, Tensor)> {
        let set = self.comparable_dims("mode", &dim.into())?;
        let rank = untracked(|| {
            let rows = self.rows_over(set)?.sort(-1, false)?.0;
            let places = Tensor::arange_to(set.count(self.shape()), self.device())?;
            let changes =
                rows.slice(-1, Some(1), None, 1)?.ne(&rows.slice(-1, None, Some(-1), 1)?)?;
            let run_starts = changes.pad_constant(&[1, 0], true)?.choose(&places, 0)?.cummax(-1)?.0;
            places.sub(&run_starts)?.argmax(Some(-1), false)?.reshape(set.kept_shape(self.shape()))
        })?;
        self.at_rank("mode", "ModeBackward0", &rank, set, keepdim)
    }

    /// The quantiles `q`, a 0-d or 1-D tensor of fractions, along `dim` or of all elements. A 1-D
    /// `q` gives the result's first dimension.
    pub fn quantile(
        &self,
        q: &Tensor,
        dim: Option<i64>,
        keepdim: bool,
        interpolation: Interpolation,
        skip_nan: bool,
    ) -> Result<Tensor> {
        let (op, dtype) = ("quantile", self.dtype());
        ensure!(
            matches!(dtype, DType::F32 | DType::F64) && q.dtype() == dtype,
            Runtime,
            "{op}: needs float32 or float64 values and a q of that dtype, not {dtype} and {}",
            q.dtype()
        );
        ensure!(q.rank() <= 1, Runtime, "{op}: q must be 0-d or 1-D, not {}", ShapeText(q.shape()));
        ensure!(self.numel() > 0, Runtime, "{op}: the tensor has no elements");
        let q = q.provided(op, &q.is_probability()?, "q must be in [0, 1]")?;
        let set = dim.map_or(Dims::ALL, Dims::from).resolve(op, self.rank())?;
        let (sorted, size) = (self.rows_over(set)?.sort(-1, false)?.0, set.count(self.shape()));
        let numbers = sorted.eq(&sorted)?.sum(-1, true)?;
        let fractions = q.to_device(self.device())?.flatten(0, -1)?;
        let mut rank = fractions.mul(&numbers.sub(1)?.clamp_min(0)?)?;
        if !skip_nan {
            rank = rank.masked_fill(&numbers.lt(size)?, size - 1)?;
        }
        let at = |rank: Tensor| {
            let index = rank.detach().to_dtype(DType::I64)?.clamp_max(size - 1)?;
            Selection::along(sorted.rank() - 1, &index).read("GatherBackward0", &sorted)
        };
        let values = match interpolation {
            Interpolation::Lower => at(rank.floor()?)?,
            Interpolation::Higher => at(rank.ceil()?)?,
            Interpolation::Nearest => at(rank.round()?)?,
            Interpolation::Midpoint => at(rank.floor()?)?.lerp(&at(rank.ceil()?)?, 0.5)?,
            Interpolation::Linear => at(rank.floor()?)?.lerp(&at(rank.ceil()?)?, &rank.frac()?)?,
        };
        let mut shape = Shape::from_slice(q.shape());
        shape.extend(if keepdim {
            set.kept_shape(self.shape())
        } else {
            set.dropped_shape(self.shape())
        });
        values.movedim([-1], [0])?.reshape(shape)
    }

    /// The elements that sorting along one dimension would put at `rank`, and their indices.
    fn at_rank(
        &self,
        op: &'static str,
        name: &'static str,
        rank: &Tensor,
        dim: DimSet,
        keepdim: bool,
    ) -> Result<(Tensor, Tensor)> {
        let axis = dim.iter().next().unwrap_or(0);
        let indices = Selection::along(axis, rank).fetch(&self.sorted(op, axis, false)?.1)?;
        let values = Selection::along(axis, &indices).read(name, self)?;
        Ok((values.drop_reduced(dim, keepdim)?, indices.without_reduced(dim, keepdim)))
    }

    fn sorted(&self, op: &str, axis: usize, descending: bool) -> Result<(Tensor, Tensor)> {
        let (dtype, size) = (self.dtype(), self.extent(axis));
        self.require_order(op)?;
        untracked(|| {
            let indices = self.allocate_like(DType::I64)?;
            if size <= 1 || self.numel() == 0 {
                return Ok((self.copy()?, indices.holding("sort", 0)?));
            }
            // Flipping the top bit orders uint64 values as int64 ones.
            let flip =
                |x: Tensor| if dtype == DType::U64 { x.bitwise_xor(i64::MIN) } else { Ok(x) };
            let working = routine_dtype(dtype);
            let (keys, values) = (flip(self.to_dtype(working)?)?, self.allocate_like(working)?);
            let outputs = [&values.with_last_dim(axis), &indices.with_last_dim(axis)];
            run_routine(Routine::Sort { descending }, &[&keys.with_last_dim(axis)], &outputs)?;
            Ok((flip(values)?.to_dtype(dtype)?, indices.known_below(size)))
        })
    }
}
