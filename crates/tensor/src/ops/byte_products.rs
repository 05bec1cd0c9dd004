//! Matrix products of one-byte numbers: int8, and the 8-bit floats.

use rushlight_ir::Routine;

use crate::prelude::*;

/// What [`Tensor::scaled_mm`] takes besides its factors and their scales.
#[derive(Clone, Copy, Default)]
pub struct ScaledMmOptions<'a> {
    /// One number for each column of the result.
    pub bias: Option<&'a Tensor>,
    /// One float32 number, which multiplies a result that is rounded to an 8-bit float.
    pub scale_result: Option<&'a Tensor>,
    /// By default, that of the left factor.
    pub out_dtype: Option<DType>,
    /// Lets tensor cores sum with fewer digits than float32 has.
    pub use_fast_accum: bool,
}

/// The sizes `[m, k, n]` of a product of two matrices.
fn sizes(op: &str, a: &Tensor, b: &Tensor) -> Result<[usize; 3]> {
    let (left, right) = (ShapeText(a.shape()), ShapeText(b.shape()));
    let (&[m, k], &[depth, n]) = (a.shape(), b.shape()) else {
        bail!(Runtime, "{op}: expected two matrices, but got {left} and {right}")
    };
    ensure!(
        k == depth,
        Runtime,
        "{op}: cannot multiply {left} by {right}: {k} does not match {depth}"
    );
    same_device(op, [a, b])?;
    Ok([m, k, n])
}

/// The bytes along the last dimension in int32 words, ending in zeros.
fn words(matrices: &Tensor) -> Result<Tensor> {
    let (bytes, is_cuda) = (matrices.view_dtype(DType::U8)?, matrices.device().is_cuda());
    // Tensor cores want dense rows that start at multiples of 16 bytes.
    let (unit, depth, last) = (if is_cuda { 16 } else { 4 }, bytes.size(-1)?, bytes.rank() - 1);
    let steps = bytes.strides()[..last].iter().map(|stride| stride.unsigned_abs());
    let is_aligned = steps.chain([depth, bytes.storage_offset()]).all(|count| count % unit == 0);
    if bytes.strides()[last] == 1 && is_aligned && !bytes.is_batched() {
        return bytes.view_dtype(DType::I32);
    }
    if bytes.strides()[last - 1] == 1 && depth % 4 == 0 && !is_cuda {
        // This reads and writes along the columns, where a copy would transpose single bytes.
        let quads = bytes.unflatten(-1, [depth / 4, 4])?;
        let byte = |place: i64| {
            quads.select(-1, place)?.to_dtype(DType::I32)?.bitwise_left_shift(8 * place)
        };
        return (1..4).try_fold(byte(0)?, |word, place| word.bitwise_or(&byte(place)?));
    }
    let missing = depth.next_multiple_of(unit) - depth;
    bytes.pad_constant(&[0, missing as i64], 0)?.view_dtype(DType::I32)
}

/// `[.., rows, columns]` with the leading sizes of `shape`.
pub(super) fn in_batches_of(shape: &[usize], matrices: &Tensor) -> Result<Tensor> {
    matrices
        .expand(&[&shape[..shape.len() - 2], &matrices.shape()[matrices.rank() - 2..]].concat()[..])
}

/// The int32 product, of this shape, of checked int8 operands.
pub(super) fn int_product(a: &Tensor, b: &Tensor, shape: &[usize]) -> Result<Tensor> {
    if a.numel() == 0 || b.numel() == 0 {
        return Tensor::filled(shape, 0, DType::I32, a.device());
    }
    let out = Tensor::allocate(shape, DType::I32, a.device())?;
    let (a, b) =
        (in_batches_of(shape, &words(a)?)?, in_batches_of(shape, &words(&b.mt()?)?.mt()?)?);
    run_routine(Routine::IntMatmul, &[&a, &b], &[&out])?;
    Ok(out)
}

impl Tensor {
    /// The product of two int8 matrices, in int32. This one may also be uint8.
    pub fn int_mm(&self, other: &Tensor) -> Result<Tensor> {
        let [m, _, n] = sizes("_int_mm", self, other)?;
        match (self.dtype(), other.dtype()) {
            (DType::I8, DType::I8) => int_product(self, other, &[m, n]),
            (DType::U8, DType::I8) => {
                let centred = self.bitwise_xor(128)?.view_dtype(DType::I8)?;
                let totals = other.sum_as(&0.into(), false, Some(DType::I32))?;
                int_product(&centred, other, &[m, n])?.add(&totals.mul(128)?)
            }
            (a, b) => {
                bail!(Runtime, "_int_mm: expected int8 or uint8 by int8, but got {a} and {b}")
            }
        }
    }

    /// `self @ other * scale_a * scale_b + bias` for matrices of 8-bit floats, summed in float32.
    /// A scale is one float32 number, or one for each row (`[m, 1]`) or column (`[1, n]`).
    pub fn scaled_mm(
        &self,
        other: &Tensor,
        scale_a: &Tensor,
        scale_b: &Tensor,
        options: ScaledMmOptions,
    ) -> Result<Tensor> {
        let (op, device) = ("_scaled_mm", self.device());
        let [m, _, n] = sizes(op, self, other)?;
        let (left, right, dtype) =
            (self.dtype(), other.dtype(), options.out_dtype.unwrap_or(self.dtype()));
        ensure!(
            left.is_float8() && right.is_float8(),
            Value,
            "{op}: expected two float8 matrices, but got {left} and {right}"
        );
        ensure!(dtype.is_float(), Runtime, "{op}: out_dtype must be floating-point, not {dtype}");
        let checked = |name: &str, scale: &Tensor, whole: [usize; 2]| {
            ensure!(
                scale.dtype() == DType::F32 && (scale.numel() == 1 || scale.shape() == whole),
                Value,
                "{op}: {name} must be float32, with one element or the shape {}, but is {} of shape {}",
                ShapeText(&whole),
                scale.dtype(),
                ShapeText(scale.shape())
            );
            same_device(op, [self, scale].into_iter().filter(|x| !x.is_host_number()))?;
            scale.to_device(device)?.reshape(if scale.numel() == 1 { [1, 1] } else { whole })
        };
        let scales = [checked("scale_a", scale_a, [m, 1])?, checked("scale_b", scale_b, [1, n])?];
        let last_scale =
            options.scale_result.map(|scale| checked("scale_result", scale, [1, 1])).transpose()?;
        let bias = options.bias.map(|bias| {
            let (found, kind) = (bias.numel(), bias.dtype());
            ensure!(found == n, Runtime, "{op}: the bias must have {n} elements, but has {found}");
            ensure!(kind.is_float(), Runtime, "{op}: the bias must be floating-point, not {kind}");
            same_device(op, [self, bias])?;
            bias.reshape([1, n])
        });
        let bias = bias.transpose()?;

        // Tensor cores round to a half themselves, and add only a bias of that half. Whatever is
        // left to do afterwards is one kernel.
        let gives_half = device.is_cuda()
            && dtype.size() == 2
            && bias.as_ref().is_none_or(|bias| bias.dtype() == dtype);
        let working = if gives_half { dtype } else { DType::F32 };
        let is_inner = |bias: &&Tensor| bias.dtype() == working && gives_half == device.is_cuda();
        let inner_bias = bias.as_ref().filter(is_inner);
        let mut out =
            scaled_product([self, other], &scales, inner_bias, working, options.use_fast_accum)?;
        if let (Some(bias), None) = (&bias, inner_bias) {
            out = out.add(&bias.to_dtype(DType::F32)?)?;
        }
        match last_scale {
            Some(scale) if dtype.is_float8() => out.mul(&scale)?.to_dtype(dtype),
            _ => out.to_dtype(dtype),
        }
    }
}

fn scaled_product(
    [a, b]: [&Tensor; 2],
    [scale_a, scale_b]: &[Tensor; 2],
    bias: Option<&Tensor>,
    dtype: DType,
    rough_sums: bool,
) -> Result<Tensor> {
    let (m, n) = (a.size(0)?, b.size(1)?);
    let out = untracked(|| {
        if a.numel() == 0 || b.numel() == 0 {
            let zeros = Tensor::filled(&[m, n], 0, dtype, a.device())?;
            return bias.map_or(Ok(zeros.clone()), |bias| zeros.add(bias));
        }
        // Tensor cores take two single scales or two dense vectors, aligned to 16 bytes.
        let are_single = scale_a.numel() == 1 && scale_b.numel() == 1;
        let spread = |x: &Tensor, shape: [usize; 2]| {
            let x = x.expand(shape)?;
            let suits =
                x.is_contiguous() && (x.storage_offset() * x.dtype().size()).is_multiple_of(16);
            if suits || !x.device().is_cuda() { x } else { x.copy_in(MemoryFormat::Contiguous)? }
                .expand([m, n])
        };
        let mut inputs = vec![words(a)?, words(&b.t()?)?.t()?];
        inputs.push(spread(scale_a, [if are_single { 1 } else { m }, 1])?);
        inputs.push(spread(scale_b, [1, if are_single { 1 } else { n }])?);
        inputs.extend(bias.map(|bias| spread(bias, [1, n])).transpose()?);
        let out = Tensor::allocate(&[m, n], dtype, a.device())?;
        let routine = Routine::ScaledMatmul { formats: [a.dtype(), b.dtype()], rough_sums };
        run_routine(routine, &Vec::from_iter(&inputs), &[&out]).map(|()| out)
    })?;
    let mut derivative =
        Derivative::of("ScaledMmBackward0", [Some(a), Some(b), Some(scale_a), Some(scale_b), bias]);
    derivative.save_for(&[1, 2, 3], a).save_for(&[0, 2, 3], b).save(scale_a).save(scale_b);
    derivative.each(out, |pass, input| {
        let (grad, factor) = (pass.grad().widened()?, |slot| pass.saved(slot)?.widened());
        let scaled = || grad.mul(pass.saved(2)?)?.mul(pass.saved(3)?);
        match input {
            0 => scaled()?.mm(&factor(1)?.t()?),
            1 => factor(0)?.t()?.mm(&scaled()?),
            2 | 3 => factor(0)?.mm(&factor(1)?)?.mul(&grad)?.mul(pass.saved(5 - input)?),
            _ => Ok(grad),
        }
    })
}
