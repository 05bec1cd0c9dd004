//! Convolutions, their transposes, and their gradients as operations of their own.

use rushlight_ir::{ConvPass, Precision, Routine, Window};

use super::precision::{Tf32, precision_of_widened};
use super::product::same_dtype;
use super::window::{
    as_volumes, check_spatial, per_axis, reach, volume, window_counts, with_volume,
};
use crate::prelude::*;

/// The zeros around a convolution's input.
#[derive(Clone, Copy, Debug)]
pub enum Padding<'a> {
    /// So many on both sides: one number for all the spatial dimensions, or one for each.
    Sizes(&'a [i64]),
    /// As many as keep the input's size, the odd one at the end.
    Same,
}

/// How a kernel slides. Each list holds one number for all the spatial dimensions, or one for each.
#[derive(Clone, Copy, Debug)]
pub struct ConvOptions<'a> {
    pub stride: &'a [i64],
    pub padding: Padding<'a>,
    pub dilation: &'a [i64],
    pub groups: i64,
}

impl Default for ConvOptions<'_> {
    fn default() -> Self {
        Self { stride: &[1], padding: Padding::Sizes(&[0]), dilation: &[1], groups: 1 }
    }
}

/// The sum of `y * conv(x, w)` is linear in each of the three, and each pass is its gradient in
/// one of them. So the derivatives of a pass are the other two passes.
#[derive(Clone, Copy)]
pub(crate) struct Convolution {
    pub window: Window,
    pub groups: usize,
    pub rank: usize,
    /// `None` leaves it to [`Tf32::Convolution`].
    pub precision: Option<Precision>,
}

impl Convolution {
    fn new(op: &str, rank: usize, weight: &[usize], options: ConvOptions<'_>) -> Result<Self> {
        let (groups, shown) = (options.groups, ShapeText(weight));
        ensure!((1..=3).contains(&rank), Value, "{op}: kernels have 1 to 3 dimensions, not {rank}");
        ensure!(
            weight.len() == rank + 2,
            Runtime,
            "{op}: expected a {}-D weight, but got shape {shown}",
            rank + 2
        );
        ensure!(groups > 0, Runtime, "{op}: groups must be positive, but got {groups}");
        ensure!(
            weight[0] > 0 && weight[0].is_multiple_of(groups as usize),
            Runtime,
            "{op}: cannot split a weight of shape {shown} into {groups} groups"
        );
        let size: SmallVec<[i64; 3]> = weight[2..].iter().map(|&size| size as i64).collect();
        let mut window = Window {
            size: per_axis(op, "the kernel size", &size, rank, 1)?,
            stride: per_axis(op, "stride", options.stride, rank, 1)?,
            dilation: per_axis(op, "dilation", options.dilation, rank, 1)?,
            padding: [0; 3],
        };
        window.padding = match options.padding {
            Padding::Sizes(sizes) => per_axis(op, "padding", sizes, rank, 0)?,
            Padding::Same => {
                ensure!(
                    window.stride == [1; 3],
                    Runtime,
                    "{op}: padding='same' is not supported for strided convolutions"
                );
                std::array::from_fn(|axis| (reach(&window, axis) - 1) / 2)
            }
        };
        Ok(Self { window, groups: groups as usize, rank, precision: None })
    }

    /// The shape of the convolution of a batched `input`.
    fn output_shape(
        &self,
        op: &str,
        input: &[usize],
        weight: &[usize],
        padding: Padding<'_>,
    ) -> Result<Shape> {
        check_input(op, input, weight, weight[1] * self.groups)?;
        let counts = match padding {
            Padding::Same => volume(input, self.rank),
            Padding::Sizes(_) => window_counts(op, &self.window, input, self.rank, false)?,
        };
        let channels = if input[1] == 0 { 0 } else { weight[0] };
        Ok(with_volume(&[input[0], channels], counts, self.rank))
    }

    /// Runs one pass on floats that the device takes, whose shapes were checked.
    pub fn run(self, pass: ConvPass, a: &Tensor, b: &Tensor, shape: &[usize]) -> Result<Tensor> {
        let Self { window, groups, rank, precision } = self;
        let precision = precision.unwrap_or_else(|| Tf32::Convolution.precision(a));
        let out = Tensor::allocate(shape, a.dtype(), a.device())?;
        if a.numel() == 0 || b.numel() == 0 || out.numel() == 0 {
            out.write_copy(0)?;
        } else {
            let (a, b, out) = (as_volumes(a, rank)?, as_volumes(b, rank)?, as_volumes(&out, rank)?);
            run_routine(Routine::Conv { pass, window, groups, precision }, &[&a, &b], &[&out])?;
        }
        Derivative::of("ConvolutionBackward0", [a, b]).save_for(&[1], a).save_for(&[0], b).each(
            out,
            move |back, input| {
                use ConvPass::{Forward, InputGrad, WeightGrad};
                let (grad, other, shape) =
                    (back.grad(), back.saved(1 - input)?, back.input_shape(input));
                match (pass, input) {
                    (Forward, 0) => self.run(InputGrad, grad, other, shape),
                    (Forward, _) => self.run(WeightGrad, grad, other, shape),
                    (InputGrad, 0) => self.run(Forward, grad, other, shape),
                    (InputGrad, _) => self.run(WeightGrad, other, grad, shape),
                    (WeightGrad, 0) => self.run(Forward, other, grad, shape),
                    (WeightGrad, _) => self.run(InputGrad, other, grad, shape),
                }
            },
        )
    }

    /// Runs one pass on operands of any floating-point or complex dtype, and adds `bias`.
    fn apply(
        self,
        op: &'static str,
        pass: ConvPass,
        [a, b]: [&Tensor; 2],
        bias: Option<&Tensor>,
        shape: &[usize],
    ) -> Result<Tensor> {
        same_device(op, [a, b].into_iter().chain(bias))?;
        same_dtype(op, a, [b].into_iter().chain(bias))?;
        let run = |a: &Tensor, b: &Tensor| self.run(pass, a, b, shape);
        let out = if a.dtype().is_complex() {
            let ((a_re, a_im), (b_re, b_im)) = (a.parts()?, b.parts()?);
            let re = run(&a_re, &b_re)?.sub(&run(&a_im, &b_im)?)?;
            Tensor::complex(&re, &run(&a_re, &b_im)?.add(&run(&a_im, &b_re)?)?)?
        } else if a.dtype().is_integer() {
            let (wide, weight) = (a.to_dtype(DType::F64)?, b.to_dtype(DType::F64)?);
            let most = wide.abs()?.mul(&weight.abs()?.sum(Dims::ALL, false)?)?;
            // Winograd's method has fractions, so its sums are only close to whole.
            let sums = run(&a.exactly_as_float64(op, &most.mul(4096)?)?, &weight)?;
            sums.round()?.to_dtype(DType::I64)?
        } else {
            a.check_float(op)?;
            let (precision, dtype) = (precision_of_widened(a.dtype()), a.dtype());
            let working = if a.device().is_cuda() { dtype } else { dtype.widened() };
            Self { precision, ..self }.run(
                pass,
                &a.to_dtype(working)?,
                &b.to_dtype(working)?,
                shape,
            )?
        };
        let Some(bias) = bias.filter(|_| shape[1] > 0) else { return out.to_dtype(a.dtype()) };
        ensure!(
            bias.shape() == [shape[1]],
            Runtime,
            "{op}: expected a bias of shape ({},), but got {}",
            shape[1],
            ShapeText(bias.shape())
        );
        out.add(&bias.view(with_volume(&shape[1..2], [1; 3], self.rank))?)?.to_dtype(a.dtype())
    }
}

fn check_input(op: &str, input: &[usize], weight: &[usize], channels: usize) -> Result<()> {
    let (shown, weight_shown) = (ShapeText(input), ShapeText(weight));
    ensure!(
        input.len() == weight.len() && input[1] == channels,
        Runtime,
        "{op}: a weight of shape {weight_shown} needs an input with {channels} channels, but got shape {shown}"
    );
    ensure!(
        input[..2].contains(&0) || !input[2..].contains(&0),
        Runtime,
        "{op}: only the batch and the channels may be empty, but got shape {shown}"
    );
    Ok(())
}

fn check_grad_output(op: &str, grad_output: &Tensor, expected: &[usize]) -> Result<()> {
    let (got, want) = (ShapeText(grad_output.shape()), ShapeText(expected));
    ensure!(
        grad_output.shape() == expected,
        Runtime,
        "{op}: expected grad_output of shape {want}, but got {got}"
    );
    Ok(())
}

/// The name of an operation over `rank` dimensions.
pub(crate) fn ranked(names: [&'static str; 3], rank: usize) -> &'static str {
    names[rank.clamp(1, 3) - 1]
}

impl Tensor {
    /// The cross-correlation of `[batch, channels, ..]` (the batch is optional) over `rank` spatial
    /// dimensions with a weight `[outputs, channels / groups, ..]`.
    pub fn conv(
        &self,
        rank: usize,
        weight: &Tensor,
        bias: Option<&Tensor>,
        options: ConvOptions<'_>,
    ) -> Result<Tensor> {
        let op = ranked(["conv1d", "conv2d", "conv3d"], rank);
        check_spatial(op, self, rank)?;
        if self.rank() == rank + 1 {
            return self.unsqueeze(0)?.conv(rank, weight, bias, options)?.squeeze(0);
        }
        let conv = Convolution::new(op, rank, weight.shape(), options)?;
        let shape = conv.output_shape(op, self.shape(), weight.shape(), options.padding)?;
        conv.apply(op, ConvPass::Forward, [self, weight], bias, &shape)
    }

    /// The transpose of [`Tensor::conv`], with a weight `[channels, outputs / groups, ..]`.
    /// `output_padding` picks among the sizes that a strided convolution maps to this one.
    pub fn conv_transpose(
        &self,
        rank: usize,
        weight: &Tensor,
        bias: Option<&Tensor>,
        output_padding: &[i64],
        options: ConvOptions<'_>,
    ) -> Result<Tensor> {
        let op = ranked(["conv_transpose1d", "conv_transpose2d", "conv_transpose3d"], rank);
        check_spatial(op, self, rank)?;
        if self.rank() == rank + 1 {
            let batch = self.unsqueeze(0)?;
            return batch.conv_transpose(rank, weight, bias, output_padding, options)?.squeeze(0);
        }
        ensure!(
            matches!(options.padding, Padding::Sizes(_)),
            Value,
            "{op}: padding must be given as sizes"
        );
        let conv = Convolution::new(op, rank, weight.shape(), options)?;
        check_input(op, self.shape(), weight.shape(), weight.shape()[0])?;
        let extra = per_axis(op, "output_padding", output_padding, rank, 0)?;
        let Window { stride, padding, dilation, .. } = conv.window;
        let mut sizes = volume(self.shape(), rank);
        for (axis, size) in sizes.iter_mut().enumerate() {
            ensure!(
                extra[axis] < stride[axis].max(dilation[axis]),
                Runtime,
                "{op}: output_padding {} must be smaller than the stride or the dilation",
                ShapeText(output_padding)
            );
            let full = size
                .saturating_sub(1)
                .saturating_mul(stride[axis])
                .saturating_add(reach(&conv.window, axis) + extra[axis]);
            *size = full.saturating_sub(2 * padding[axis]);
            ensure!(
                *size > 0,
                Runtime,
                "{op}: padding {} leaves nothing of an output of size {full}",
                padding[axis]
            );
        }
        let shape = with_volume(&[self.shape()[0], weight.shape()[1] * conv.groups], sizes, rank);
        conv.apply(op, ConvPass::InputGrad, [self, weight], bias, &shape)
    }

    /// The gradient of [`Tensor::conv`] in its input, given this gradient of its output.
    pub fn conv_input_grad(
        &self,
        rank: usize,
        input_size: &[i64],
        weight: &Tensor,
        options: ConvOptions<'_>,
    ) -> Result<Tensor> {
        let op = ranked(["conv1d_input", "conv2d_input", "conv3d_input"], rank);
        let input = Sizes::from(input_size).resolve(op)?;
        let conv = Convolution::new(op, rank, weight.shape(), options)?;
        check_grad_output(
            op,
            self,
            &conv.output_shape(op, &input, weight.shape(), options.padding)?,
        )?;
        conv.apply(op, ConvPass::InputGrad, [self, &weight.conj()?], None, &input)
    }

    /// The gradient of [`Tensor::conv`] in its weight, given this gradient of its output.
    pub fn conv_weight_grad(
        &self,
        rank: usize,
        input: &Tensor,
        weight_size: &[i64],
        options: ConvOptions<'_>,
    ) -> Result<Tensor> {
        let op = ranked(["conv1d_weight", "conv2d_weight", "conv3d_weight"], rank);
        let weight = Sizes::from(weight_size).resolve(op)?;
        let conv = Convolution::new(op, rank, &weight, options)?;
        check_grad_output(
            op,
            self,
            &conv.output_shape(op, input.shape(), &weight, options.padding)?,
        )?;
        conv.apply(op, ConvPass::WeightGrad, [self, &input.conj()?], None, &weight)
    }
}
