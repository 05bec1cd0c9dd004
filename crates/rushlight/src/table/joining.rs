//! Joining, reversing, repeating and padding.

use super::prelude::*;

ops! {
    /// Joins tensors along an existing dimension.
    cat(tensors: &[Tensor], dim: i64 = 0) [torch out(apart) alias(concat, concatenate)] => Tensor::cat(tensors, dim);
    /// Joins tensors of one shape along a new dimension.
    stack(tensors: &[Tensor], dim: i64 = 0) [torch out] => Tensor::stack(tensors, dim);
    /// Joins vectors end to end, and other tensors along dimension 1.
    hstack(tensors: &[Tensor]) [torch out] => Tensor::hstack(tensors);
    /// Joins along dimension 0, with vectors as rows.
    vstack(tensors: &[Tensor]) [torch out alias(row_stack)] => Tensor::vstack(tensors);
    /// Joins along dimension 2, with vectors as rows and matrices as layers.
    dstack(tensors: &[Tensor]) [torch out] => Tensor::dstack(tensors);
    /// Joins along dimension 1, with vectors as columns.
    column_stack(tensors: &[Tensor]) [torch out] => Tensor::column_stack(tensors);

    /// Reverses the order along `dims`.
    flip(input: &Tensor, dims: &[i64]) [torch method] => input.flip(dims);
    /// Reverses the order along dimension 1.
    fliplr(input: &Tensor) [torch method] => flip_one("fliplr", input, 1);
    /// Reverses the order along dimension 0.
    flipud(input: &Tensor) [torch method] => flip_one("flipud", input, 0);
    /// Rotates by `k` quarter turns in the plane of `dims`.
    rot90(input: &Tensor, k: i64 = 1, dims: &[i64] = [0, 1]) [torch method] => input.rot90(k, dims);
    /// Shifts elements along `dims`, wrapping around.
    roll(input: &Tensor, shifts: &[i64], dims: Option<&[i64]> = None) [torch method] => input.roll(shifts, dims.unwrap_or(&[]));

    /// Copies of the tensor side by side, `repeats[d]` of them along dimension `d`.
    repeat(input: &Tensor, repeats: &[i64]) [method] => input.repeat(repeats);
    /// Like `repeat`, but missing leading counts are 1.
    tile(input: &Tensor, dims: &[i64]) [torch method] => input.tile(dims);
    /// Repeats each slice along `dim`, or each element, several times in a row.
    repeat_interleave(input: &Tensor, repeats: &Tensor, dim: Option<i64> = None; output_size: Option<i64> = None) [torch method reads]
        => interleaved(input, dim, output_size, &|x, dim| x.repeat_each(repeats, dim));
    repeat_interleave(input: &Tensor, repeats: i64, dim: Option<i64> = None; output_size: Option<i64> = None) [torch method]
        => interleaved(input, dim, output_size, &|x, dim| x.repeat_interleave(repeats, dim));
    repeat_interleave(repeats: &Tensor; output_size: Option<i64> = None) [torch reads] => {
        let places = Tensor::arange(0, repeats.numel(), 1, Some(repeats.dtype()), repeats.device())?;
        interleaved(&places, None, output_size, &|x, dim| x.repeat_each(repeats, dim))
    };

    /// Pads the last dimensions; `mode` is "constant", "reflect", "replicate" or "circular".
    pad(input: &Tensor, pad: &[i64], mode: &str = "constant", value: Option<Scalar> = None) [functional]
        => padded(input, pad, mode, value.unwrap_or(Scalar::Int(0)));
    /// Pads the last dimensions with `value`.
    constant_pad_nd(input: &Tensor, pad: &[i64], value: Scalar = 0) [torch] => input.pad_constant(pad, value);
}

fn flip_one(op: &str, input: &Tensor, dim: usize) -> Result<Tensor> {
    ensure!(
        input.rank() > dim,
        Runtime,
        "{op}: a {}-d tensor has no dimension {dim}",
        input.rank()
    );
    input.flip(dim)
}

fn interleaved(
    input: &Tensor,
    dim: Option<i64>,
    expected: Option<i64>,
    repeat: &dyn Fn(&Tensor, i64) -> Result<Tensor>,
) -> Result<Tensor> {
    let out = match dim {
        Some(dim) => repeat(input, dim)?,
        None => repeat(&input.flatten(0, -1)?, 0)?,
    };
    let size = out.size(dim.unwrap_or(0))? as i64;
    let expected = expected.unwrap_or(size);
    ensure!(size == expected, Runtime, "repeat_interleave: output_size is {expected}, not {size}");
    Ok(out)
}

/// `None` stands for a constant.
pub(super) fn padding_mode(mode: &str) -> Result<Option<PadMode>> {
    Ok(match mode {
        "constant" => None,
        "reflect" => Some(PadMode::Reflect),
        "replicate" => Some(PadMode::Replicate),
        "circular" => Some(PadMode::Circular),
        _ => bail!(NotImplemented, "pad: there is no mode {mode:?}"),
    })
}

fn padded(input: &Tensor, amounts: &[i64], mode: &str, value: Scalar) -> Result<Tensor> {
    let Some(source) = padding_mode(mode)? else { return input.pad_constant(amounts, value) };
    ensure!(!value.is_nonzero(), Runtime, "pad: mode {mode:?} takes no value, but got {value}");
    input.pad(amounts, source)
}
