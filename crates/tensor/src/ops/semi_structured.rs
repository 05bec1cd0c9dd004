//! Matrices in which two of every four neighbours in a row are zero: pruning, storing, multiplying.

use rushlight_ir::Routine;

use super::product::{Right, check_addend, product, same_dtype};
use crate::prelude::*;

/// The most elements that a product expands at once.
const BLOCK: usize = 1 << 22;
/// Reading the values once for each of so few rows moves fewer bytes than expanding them.
const FEW_ROWS: usize = 4;

const PRODUCT: &str = "semi-structured product";

/// A `[rows, columns]` matrix with two of every four elements of a row.
#[derive(Clone)]
pub struct SemiStructured {
    values: Tensor,
    metadata: Tensor,
}

/// The places, from 0 to 3, of the first and second element kept in each group of four.
type Places = [Tensor; 2];

/// The last dimension in groups of four.
fn groups(op: &str, dense: &Tensor) -> Result<Tensor> {
    match dense.shape().last() {
        Some(&size) if size % 4 == 0 => dense.unflatten(-1, [size / 4, 4]),
        _ => bail!(
            Runtime,
            "{op}: the last size must be a multiple of 4, but the shape is {}",
            ShapeText(dense.shape())
        ),
    }
}

/// The two of largest magnitude. NaN is the largest, and the earlier element wins a tie.
fn largest_two(groups: &Tensor) -> Result<Places> {
    let groups = groups.detach();
    let size = |place| match groups.select(-1, place)? {
        x if x.dtype().category() >= Category::Float => x.widened()?.abs(),
        // The least integer has no opposite, and float64 holds nearly all exactly.
        x => x.to_dtype(if x.dtype().size() <= 2 { DType::F32 } else { DType::F64 })?.abs(),
    };
    let sizes = [size(0)?, size(1)?, size(2)?, size(3)?];
    let is_kept = |own: usize| {
        let mut wins = Tensor::scalar(0, DType::I32, groups.device())?;
        for other in (0..4).filter(|&other| other != own) {
            let (earlier, later) = (&sizes[own.min(other)], &sizes[own.max(other)]);
            let earlier_wins = earlier.ge(later)?.logical_or(&earlier.isnan()?)?;
            wins =
                wins.add(&if own < other { earlier_wins } else { earlier_wins.logical_not()? })?;
        }
        wins.ge(2)
    };
    let first = is_kept(0)?.choose(0, &is_kept(1)?.logical_not()?.to_dtype(DType::U8)?.add(1)?)?;
    let second = is_kept(3)?.choose(3, &is_kept(2)?.to_dtype(DType::U8)?.add(1)?)?;
    Ok([first, second])
}

/// The elements of `[rows, groups, 4]` at these places, as `[rows, 2 * groups]`.
fn take(groups: &Tensor, places: &Places) -> Result<Tensor> {
    Tensor::stack(&[at(groups, &places[0])?, at(groups, &places[1])?], -1)?.flatten(-2, -1)
}

/// One element of each group.
fn at(groups: &Tensor, place: &Tensor) -> Result<Tensor> {
    (0..3).try_fold(groups.select(-1, 3)?, |found, index| {
        place.eq(index)?.choose(&groups.select(-1, index)?, &found)
    })
}

/// All the dimensions but the last, as one.
fn as_rows(x: &Tensor) -> Result<Tensor> {
    x.unsqueeze(0)?.flatten(0, -2)
}

impl Tensor {
    /// Zeroes the two of least magnitude in every four elements along the last dimension.
    pub fn prune_2_4(&self) -> Result<Tensor> {
        let groups = groups("prune_2_4", self)?;
        let [first, second] = largest_two(&groups)?;
        let lanes = Tensor::arange_to(4, self.device())?.to_dtype(DType::U8)?;
        let is_kept =
            first.unsqueeze(-1)?.eq(&lanes)?.logical_or(&second.unsqueeze(-1)?.eq(&lanes)?)?;
        is_kept.choose(&groups, false)?.reshape(self.shape())
    }
}

impl SemiStructured {
    /// Keeps what [`Tensor::prune_2_4`] keeps of a matrix.
    pub fn compress(dense: &Tensor) -> Result<Self> {
        let op = "to_sparse_semi_structured";
        ensure!(
            dense.rank() == 2,
            Runtime,
            "{op}: expected a matrix, but got {}",
            ShapeText(dense.shape())
        );
        let groups = groups(op, dense)?;
        let (places, count) = (largest_two(&groups)?, groups.size(1)?);
        let codes = places[1].bitwise_left_shift(2)?.bitwise_or(&places[0])?;
        let pairs =
            codes.pad_constant(&[0, count as i64 % 2], 0)?.unflatten(1, [count.div_ceil(2), 2])?;
        let metadata =
            pairs.select(2, 1)?.bitwise_left_shift(4)?.bitwise_or(&pairs.select(2, 0)?)?;
        Ok(Self { values: take(&groups, &places)?, metadata })
    }

    /// From what [`Self::values`] and [`Self::metadata`] gave.
    pub fn from_parts(values: &Tensor, metadata: &Tensor) -> Result<Self> {
        let op = "semi-structured matrix";
        same_device(op, [values, metadata])?;
        ensure!(
            metadata.dtype() == DType::U8
                && matches!(*values.shape(), [rows, kept] if kept % 2 == 0 && metadata.shape() == [rows, kept.div_ceil(4)]),
            Runtime,
            "{op}: values of shape {} do not go with {} metadata of shape {}",
            ShapeText(values.shape()),
            metadata.dtype(),
            ShapeText(metadata.shape())
        );
        Ok(Self { values: values.clone(), metadata: metadata.clone() })
    }

    /// The kept elements, in order: `[rows, columns / 2]`.
    pub fn values(&self) -> &Tensor {
        &self.values
    }

    /// Each value's place in its group of four, in two bits of a uint8, the lowest bits first.
    pub fn metadata(&self) -> &Tensor {
        &self.metadata
    }

    fn shape(&self) -> [usize; 2] {
        [self.values.shape()[0], 2 * self.values.shape()[1]]
    }

    fn places(&self) -> Result<Places> {
        let halves = [self.metadata.clone(), self.metadata.bitwise_right_shift(4)?];
        let codes =
            Tensor::stack(&halves, 2)?.flatten(1, 2)?.narrow(1, 0, self.shape()[1] as i64 / 4)?;
        Ok([codes.bitwise_and(3)?, codes.bitwise_right_shift(2)?.bitwise_and(3)?])
    }

    /// The columns in the order 0, 4, 8, ..., 1, 5, 9, ..., so that kernels run along whole rows.
    fn planes(&self) -> Result<Tensor> {
        let ([rows, columns], [first, second]) = (self.shape(), self.places()?);
        let pairs = self.values.reshape([rows, 1, columns / 4, 2])?;
        let lanes =
            Tensor::arange_to(4, self.values.device())?.to_dtype(DType::U8)?.unsqueeze(1)?;
        let later = second.unsqueeze(1)?.eq(&lanes)?.choose(&pairs.select(3, 1)?, false)?;
        first
            .unsqueeze(1)?
            .eq(&lanes)?
            .choose(&pairs.select(3, 0)?, &later)?
            .reshape([rows, columns])
    }

    /// The matrix with its zeros.
    pub fn to_dense(&self) -> Result<Tensor> {
        regrouped(&self.planes()?, [4, self.shape()[1] / 4])
    }

    /// The elements of a dense matrix of this shape at the places that this one keeps.
    pub fn values_of(&self, dense: &Tensor) -> Result<Tensor> {
        let (op, shape) = ("semi-structured matrix", self.shape());
        let (own, other) = (ShapeText(&shape), ShapeText(dense.shape()));
        ensure!(own.0 == other.0, Runtime, "{op}: its shape {own} does not match {other}");
        take(&groups(op, dense)?, &self.places()?)
    }

    /// Runs of rows, each with the first row and their count.
    fn blocks(&self) -> Result<Vec<(Self, i64, i64)>> {
        let [rows, columns] = self.shape();
        let height = (BLOCK / columns.max(1)).max(1).next_multiple_of(64);
        let block = |first: usize| {
            let (first, count) = (first as i64, height.min(rows - first) as i64);
            let (values, metadata) =
                (self.values.narrow(0, first, count)?, self.metadata.narrow(0, first, count)?);
            Ok((Self { values, metadata }, first, count))
        };
        (0..rows.max(1)).step_by(height).map(block).collect()
    }

    /// The CPU expands parts small enough for its cache as it goes.
    fn times_on_cpu(&self, input: &Tensor, width: usize, transposed: bool) -> Result<Tensor> {
        let out = Tensor::allocate(&[input.size(0)?, width], DType::F32, Device::Cpu)?;
        let inputs = [
            &input.widened()?,
            &self.values.widened()?.contiguous()?,
            &self.metadata.contiguous()?,
        ];
        run_routine(Routine::SemiStructuredMatmul { transposed }, &inputs, &[&out]).map(|()| out)
    }

    /// `input @ self.T` as one fused reduction, in which each value picks its factor.
    fn times_few(&self, input: &Tensor) -> Result<Tensor> {
        let ([rows, columns], [first, second]) = (self.shape(), self.places()?);
        let groups = input.widened()?.reshape([input.size(0)?, 1, columns / 4, 4])?;
        let pairs = self.values.reshape([rows, columns / 4, 2])?;
        let term = |index, place| at(&groups, place)?.mul(&pairs.select(2, index)?.widened()?);
        term(0, &first)?.add(&term(1, &second)?)?.sum(2, false)
    }

    /// The product of a checked matrix, perhaps in a wider dtype.
    fn times(&self, input: &Tensor, transposed: bool) -> Result<Tensor> {
        let ([rows, columns], dtype) = (self.shape(), input.dtype());
        if input.numel() > 0 && self.values.numel() > 0 {
            if input.device() == Device::Cpu && dtype.widened() == DType::F32 {
                return self.times_on_cpu(
                    input,
                    if transposed { columns } else { rows },
                    transposed,
                );
            }
            if input.size(0)? <= FEW_ROWS && !transposed && dtype.is_float() {
                return self.times_few(input);
            }
        }
        let blocks = self.blocks()?;
        if transposed {
            // A sum over several blocks must not be rounded to a half on its way.
            let working = if blocks.len() > 1 { dtype.widened() } else { dtype };
            let mut sum = None;
            for (block, first, count) in blocks {
                let (a, b) = (
                    input.narrow(1, first, count)?.to_dtype(working)?,
                    block.planes()?.to_dtype(working)?,
                );
                sum = Some(product(PRODUCT, &a, &b, Right::Plain, sum.as_ref())?);
            }
            return regrouped(&sum.expect("there is always a block"), [4, columns / 4]);
        }
        let input = regrouped(input, [columns / 4, 4])?;
        let multiply = |(block, ..): &(Self, _, _)| {
            product(PRODUCT, &input, &block.planes()?, Right::Transposed, None)
        };
        match &blocks[..] {
            [only] => multiply(only),
            all => Tensor::cat(&all.iter().map(multiply).collect::<Result<Vec<_>>>()?, 1),
        }
    }

    /// `input @ self.T + bias`, or with `transposed`, `input @ self + bias`.
    pub fn linear(
        &self,
        input: &Tensor,
        bias: Option<&Tensor>,
        transposed: bool,
    ) -> Result<Tensor> {
        let (op, [rows, columns]) = (PRODUCT, self.shape());
        let right = if transposed { [rows, columns] } else { [columns, rows] };
        ensure!(
            input.shape().last() == Some(&right[0]),
            Runtime,
            "{op}: cannot multiply {} by {}",
            ShapeText(input.shape()),
            ShapeText(&right)
        );
        same_device(op, [input, &self.values].into_iter().chain(bias))?;
        same_dtype(op, input, [&self.values].into_iter().chain(bias))?;
        let shape = [&input.shape()[..input.rank() - 1], &right[1..]].concat();
        let out = untracked(|| self.times(&as_rows(input)?, transposed)?.reshape(&shape[..]))?;
        let mut derivative = Derivative::of("SemiStructuredMmBackward0", [input, &self.values]);
        derivative.save_for(&[1], input).save(&self.values).save(&self.metadata);
        let out = derivative.each(out, move |pass, index| {
            let matrix = Self { values: pass.saved(1)?.clone(), metadata: pass.saved(2)?.clone() };
            let grad = pass.grad().to_dtype(matrix.values.dtype())?;
            if index == 0 {
                return Self { values: matrix.values.conj()?, ..matrix }.linear(
                    &grad,
                    None,
                    !transposed,
                );
            }
            let (input, grad) = (as_rows(&pass.saved(0)?.conj()?)?, as_rows(&grad)?);
            let (by_row, by_column) = if transposed { (input, grad) } else { (grad, input) };
            let parts = matrix.blocks()?.into_iter().map(|(block, first, count)| {
                block.values_of(&by_row.narrow(1, first, count)?.t()?.mm(&by_column)?)
            });
            Tensor::cat(&parts.collect::<Result<Vec<_>>>()?, 0)
        })?;
        let Some(bias) = bias else { return out.to_dtype(input.dtype()) };
        check_addend(op, bias, out.shape())?;
        out.add(bias)?.to_dtype(input.dtype())
    }
}

/// Sees the last dimension as a matrix of this shape, and transposes that.
fn regrouped(x: &Tensor, shape: [usize; 2]) -> Result<Tensor> {
    x.unflatten(-1, shape)?.mt()?.contiguous()?.flatten(-2, -1)
}
