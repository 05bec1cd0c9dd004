//! Where the entries of a sparse matrix are, and what has been worked out from that.

use std::sync::{Arc, OnceLock};

use rushlight_ir::{Routine, Sparse};

use super::regrouping::{Regrouping, pick};
use crate::autograd::{is_inference_mode, set_inference_mode};
use crate::prelude::*;

/// The compressed rows of a matrix, without its values. It never changes.
pub struct SparsePattern {
    pub(super) shape: [usize; 2],
    pub(super) offsets: Tensor,
    pub(super) columns: Tensor,
    pub(super) rows: OnceLock<Tensor>,
    pub(super) order: OnceLock<Order>,
    /// No row has more entries.
    pub(super) longest: OnceLock<usize>,
    pub(super) transposed: OnceLock<Regrouping>,
    pub(super) canonical: OnceLock<Regrouping>,
}

/// The order of the columns within each row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Order {
    Unsorted,
    SortedWithRepeats,
    Canonical,
}

impl SparsePattern {
    /// Checks and copies the indices.
    pub fn new(shape: [usize; 2], offsets: &Tensor, columns: &Tensor) -> Result<Arc<Self>> {
        same_device("sparse matrix", [offsets, columns])?;
        let offsets = index_vector("the index pointer", offsets)?;
        let (columns, nnz) = (index_vector("the indices", columns)?, columns.numel() as i64);
        let (count, wanted) = (offsets.numel(), shape[0].saturating_add(1));
        ensure!(count == wanted, Value, "index pointer size {count} should be {wanted}");
        let mut facts = vec![offsets.select(0, 0)?, offsets.select(0, -1)?];
        facts.extend(bounds(&lengths(&offsets)?)?.into_iter().chain(bounds(&columns)?));
        facts.extend(bounds(&offsets)?);
        let [first, last, shortest, longest, low, high, least, most] = read_all(&facts)?;
        ensure!(first == 0, Value, "index pointer should start with 0, not {first}");
        ensure!(last == nnz, Value, "index pointer should end with {nnz} entries, not {last}");
        let rises = shortest >= 0 && least >= 0 && most <= nnz;
        ensure!(rises, Value, "index pointer values must form a non-decreasing sequence");
        ensure!(low >= 0, Value, "indices must be >= 0, but one is {low}");
        let width = shape[1];
        let fits = nnz == 0 || (high as u64) < width as u64;
        ensure!(fits, Value, "indices must be < {width}, but one is {high}");
        let dtype = index_dtype(shape, columns.numel());
        let own = |x: &Tensor| x.to_dtype(dtype)?.copy();
        let pattern = Self::assemble(shape, &own(&offsets)?, &own(&columns)?, None)?;
        Ok(pattern.no_longer_than(Some(&(longest as usize))))
    }

    /// Checks that one index vector for each dimension names elements of `shape`.
    pub fn check_coordinates(shape: &[usize], coordinates: &[&Tensor]) -> Result<()> {
        same_device("sparse matrix", coordinates.iter().copied())?;
        let mut facts = Vec::new();
        for index in coordinates {
            facts.extend(bounds(&index_vector("the indices", index)?)?);
            let agrees = index.numel() == coordinates[0].numel();
            ensure!(agrees, Value, "all index and data arrays must have the same length");
        }
        if coordinates.first().is_none_or(|index| index.numel() == 0) {
            return Ok(());
        }
        let facts = Tensor::stack(&facts, 0)?.to_vec::<i64>()?;
        for (axis, (&size, &[low, high])) in shape.iter().zip(facts.as_chunks().0).enumerate() {
            ensure!(low >= 0, Value, "negative axis {axis} index: {low}");
            let fits = (high as u64) < size as u64;
            ensure!(fits, Value, "axis {axis} index {high} exceeds matrix dimension {size}");
        }
        Ok(())
    }

    /// A pattern of indices that are known to be sound, and that nobody else will write.
    pub(super) fn assemble(
        shape: [usize; 2],
        offsets: &Tensor,
        columns: &Tensor,
        order: Option<Order>,
    ) -> Result<Arc<Self>> {
        let dtype = index_dtype(shape, columns.numel());
        Ok(Arc::new(Self {
            shape,
            offsets: lasting(offsets, dtype, columns.numel() + 1)?,
            columns: lasting(columns, dtype, shape[1])?,
            rows: OnceLock::new(),
            order: order.map_or_else(OnceLock::new, OnceLock::from),
            longest: OnceLock::new(),
            transposed: OnceLock::new(),
            canonical: OnceLock::new(),
        }))
    }

    pub(super) fn no_longer_than(self: Arc<Self>, longest: Option<&usize>) -> Arc<Self> {
        longest.map(|&longest| self.longest.set(longest));
        self
    }

    pub(super) fn longest_row(&self) -> usize {
        self.longest.get().map_or(self.nnz(), |&longest| longest.min(self.nnz()))
    }

    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    pub fn nnz(&self) -> usize {
        self.columns.numel()
    }

    pub fn device(&self) -> Device {
        self.offsets.device()
    }

    pub fn offsets(&self) -> &Tensor {
        &self.offsets
    }

    pub fn columns(&self) -> &Tensor {
        &self.columns
    }

    /// The row of each entry.
    pub fn rows(&self) -> Result<&Tensor> {
        if let Some(rows) = self.rows.get() {
            return Ok(rows);
        }
        let rows = rows_of(&self.offsets, self.nnz())?;
        let rows = lasting(&rows, self.columns.dtype(), self.shape[0])?;
        Ok(self.rows.get_or_init(|| rows))
    }

    /// How many entries each row has.
    pub fn lengths(&self) -> Result<Tensor> {
        lengths(&self.offsets)
    }

    pub fn to_device(self: &Arc<Self>, device: Device) -> Result<Arc<Self>> {
        if device == self.device() {
            return Ok(self.clone());
        }
        let (offsets, columns) = (self.offsets.to_device(device)?, self.columns.to_device(device)?);
        let moved = Self::assemble(self.shape, &offsets, &columns, self.order.get().copied())?;
        Ok(moved.no_longer_than(self.longest.get()))
    }

    pub(super) fn is_narrow(&self) -> bool {
        self.columns.dtype() == DType::I32
    }

    /// Whether the CPU's routines for patterns can take this one.
    pub(super) fn suits_cpu_routines(&self) -> bool {
        self.is_narrow() && self.device() == Device::Cpu && self.nnz() > 0
    }

    /// Where the entry of each row and column is in a canonical pattern, or else `nnz`. The
    /// coordinates must be in range.
    pub fn find(&self, rows: &Tensor, columns: &Tensor) -> Result<Tensor> {
        let (nnz, rows) = (self.nnz(), rows.to_dtype(DType::I64)?);
        if nnz == 0 {
            return rows.zeros_like();
        }
        let offset = |rows: &Tensor| pick(&self.offsets, rows)?.to_dtype(DType::I64);
        let column = |place: &Tensor| pick(&self.columns, &place.clamp_max(nnz - 1)?);
        let (mut place, end) = (offset(&rows)?, offset(&rows.add(1)?)?);
        for bit in (0..usize::BITS - self.longest_row().leading_zeros()).rev() {
            let probe = place.add((1usize << bit) - 1)?;
            let is_before = probe.lt(&end)?.logical_and(&column(&probe)?.lt(columns)?)?;
            place = is_before.choose(&probe.add(1)?, &place)?;
        }
        let is_there = place.lt(&end)?.logical_and(&column(&place)?.eq(columns)?)?;
        Ok(is_there.choose(&place, nnz)?.known_below(nnz + 1))
    }
}

pub(super) fn index_dtype(shape: [usize; 2], nnz: usize) -> DType {
    if shape[0].max(shape[1]).max(nnz) < i32::MAX as usize { DType::I32 } else { DType::I64 }
}

fn index_vector(what: &str, index: &Tensor) -> Result<Tensor> {
    let (shape, dtype) = (ShapeText(index.shape()), index.dtype());
    ensure!(index.rank() == 1, Value, "{what} should be 1-D, not of shape {shape}");
    let is_whole = dtype.is_integer() || index.numel() == 0;
    ensure!(is_whole, Value, "{what} should be integers, not {dtype}");
    index.detach().to_dtype(if dtype == DType::I32 { dtype } else { DType::I64 })
}

/// The least and the greatest, as int64; zeros if there is none.
pub(super) fn bounds(x: &Tensor) -> Result<[Tensor; 2]> {
    if x.numel() == 0 {
        let zero = Tensor::scalar(0, DType::I64, x.device())?;
        return Ok([zero.clone(), zero]);
    }
    Ok([x.min()?.to_dtype(DType::I64)?, x.max()?.to_dtype(DType::I64)?])
}

/// Reads `N` 0-d tensors at once.
pub(super) fn read_all<const N: usize>(facts: &[Tensor]) -> Result<[i64; N]> {
    let facts = facts.iter().map(|x| x.to_dtype(DType::I64)).collect::<Result<Vec<_>>>()?;
    let values = Tensor::stack(&facts, 0)?.to_vec::<i64>()?;
    Ok(std::array::from_fn(|place| values[place]))
}

/// All but the last element, and all but the first.
pub(super) fn neighbours(x: &Tensor) -> Result<[Tensor; 2]> {
    Ok([x.slice(0, None, Some(-1), 1)?, x.slice(0, Some(1), None, 1)?])
}

fn lengths(offsets: &Tensor) -> Result<Tensor> {
    let [starts, ends] = neighbours(offsets)?;
    ends.sub(&starts)
}

/// The int64 offsets of rows of these lengths.
pub(super) fn offsets_of(lengths: &Tensor) -> Result<Tensor> {
    lengths.pad_constant(&[1, 0], 0)?.cumsum(0, Some(DType::I64))
}

pub(super) fn rows_of(offsets: &Tensor, nnz: usize) -> Result<Tensor> {
    let device = offsets.device();
    if nnz == 0 {
        return Tensor::allocate(&[0], DType::I64, device);
    }
    if device == Device::Cpu && index_dtype([offsets.numel() - 1, 0], nnz) == DType::I32 {
        let [rows] = run_on_indices(Sparse::Rows, &[&offsets.to_dtype(DType::I32)?], [nnz])?;
        return Ok(rows);
    }
    let entries = Tensor::arange_to(nnz, device)?.to_dtype(offsets.dtype())?;
    neighbours(offsets)?[1].count_preceding(&entries, true)
}

/// Runs a CPU routine whose outputs are index vectors of these sizes.
pub(super) fn run_on_indices<const N: usize>(
    routine: Sparse,
    inputs: &[&Tensor],
    sizes: [usize; N],
) -> Result<[Tensor; N]> {
    let outputs = sizes.iter().map(|&size| Tensor::allocate(&[size], DType::I32, Device::Cpu));
    let outputs = outputs.collect::<Result<Vec<_>>>()?;
    run_routine(Routine::Sparse(routine), inputs, &Vec::from_iter(&outputs))?;
    Ok(std::array::from_fn(|place| outputs[place].clone()))
}

/// Indices below `limit`, fit to be kept: autograd may save them later, even if they were first
/// asked for in inference mode.
pub(super) fn lasting(index: &Tensor, dtype: DType, limit: usize) -> Result<Tensor> {
    let was_inference = is_inference_mode();
    set_inference_mode(false);
    let kept = index.to_dtype(dtype).and_then(|index| {
        let is_fit = index.is_contiguous() && index.fills_storage() && !index.is_inference();
        if is_fit { Ok(index) } else { index.copy_in(MemoryFormat::Contiguous) }
    });
    set_inference_mode(was_inference);
    Ok(kept?.known_below(limit))
}
