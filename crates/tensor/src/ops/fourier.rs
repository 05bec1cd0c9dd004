//! Discrete Fourier transforms, and the order of their frequencies.

use std::cmp::Reverse;

use rushlight_ir::{Fft, FftDivisor, FftKind, Routine};

use crate::prelude::*;
use crate::strides::dense_in_order;

/// Which direction of a transform of `n` points is divided by `n`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FftNorm {
    /// The inverse.
    #[default]
    Backward,
    /// The forward transform.
    Forward,
    /// Both, by the square root.
    Ortho,
}

/// A transform, under its name in `torch.fft`. A real signal's spectrum is stored by half along the
/// last transformed dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fourier {
    /// From a signal to its spectrum.
    Fft,
    /// The inverse of `Fft`.
    Ifft,
    /// From a real signal to half of its spectrum.
    Rfft,
    /// The inverse of `Rfft`.
    Irfft,
    /// From half of a Hermitian signal to its real spectrum.
    Hfft,
    /// The inverse of `Hfft`.
    Ihfft,
}

impl Fourier {
    fn name(self) -> &'static str {
        ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"][self as usize]
    }

    fn routine(self, norm: FftNorm) -> Fft {
        let inverse = matches!(self, Self::Ifft | Self::Irfft | Self::Ihfft);
        let kind = match self {
            Self::Fft | Self::Ifft => FftKind::Complex,
            Self::Rfft | Self::Ihfft => FftKind::FromReal,
            Self::Irfft | Self::Hfft => FftKind::ToReal,
        };
        let divisor = match (norm, inverse) {
            (FftNorm::Ortho, _) => FftDivisor::RootOfLength,
            (FftNorm::Backward, true) | (FftNorm::Forward, false) => FftDivisor::Length,
            _ => FftDivisor::One,
        };
        Fft { kind, inverse, divisor }
    }
}

impl Tensor {
    /// A transform along `dim`, of the signal cut or padded with zeros to `length` points.
    pub fn fourier(
        &self,
        transform: Fourier,
        length: Option<i64>,
        dim: i64,
        norm: FftNorm,
    ) -> Result<Tensor> {
        if let Some(length) = length {
            check_length(transform.name(), length)?;
        }
        self.fourier_n(transform, length.as_ref().map(std::slice::from_ref), Some(&[dim]), norm)
    }

    /// A transform along `dims`: by default the last, one for each of `lengths`, or else all. A
    /// length of -1 keeps the signal's own.
    pub fn fourier_n(
        &self,
        transform: Fourier,
        lengths: Option<&[i64]>,
        dims: Option<&[i64]>,
        norm: FftNorm,
    ) -> Result<Tensor> {
        let (op, routine) = (transform.name(), transform.routine(norm));
        let mut axes = self.fourier_axes(op, routine.kind, lengths, dims)?;
        let dtype = floating(self.dtype());
        ensure!(dtype == dtype.widened(), NotImplemented, "{op}: Unsupported dtype {dtype}");
        ensure!(
            routine.kind != FftKind::FromReal || !dtype.is_complex(),
            Type,
            "{op}: expects a real input tensor, but got {dtype}"
        );
        let complex = complex_dtype(dtype.real());
        let order = self.fourier_order(&axes, routine.kind);
        let Some((last, length)) = axes.pop() else {
            ensure!(routine.kind == FftKind::Complex, Runtime, "{op}: must transform an axis");
            return self.to_dtype(complex)?.copy();
        };

        let half = length / 2 + 1;
        let to_real = routine.kind == FftKind::ToReal;
        let mut x = self.resized(last, if to_real { half } else { length })?;
        x = x.to_dtype(if to_real { complex } else { dtype })?;
        for &(dim, length) in &axes {
            x = x.resized(dim, length)?;
        }
        let others = |x: Tensor| {
            let routine = Fft { kind: FftKind::Complex, ..routine };
            axes.iter()
                .rev()
                .try_fold(x, |x, &(dim, size)| x.transformed(routine, dim, size, &order))
        };
        if to_real {
            return others(x)?.transformed(routine, last, length, &order);
        }
        let size = if routine.kind == FftKind::FromReal { half } else { length };
        let kind = if dtype.is_complex() { FftKind::Complex } else { FftKind::FromReal };
        others(x.transformed(Fft { kind, ..routine }, last, size, &order)?)
    }

    /// Each transformed dimension, with its number of points.
    fn fourier_axes(
        &self,
        op: &str,
        kind: FftKind,
        lengths: Option<&[i64]>,
        dims: Option<&[i64]>,
    ) -> Result<Vec<(usize, usize)>> {
        let rank = self.rank();
        let count = lengths.or(dims).map_or(rank, <[i64]>::len);
        let dims = match dims {
            Some(dims) => {
                ensure!(
                    dims.len() == count,
                    Runtime,
                    "{op}: dim and s must have the same length, but have {} and {count}",
                    dims.len()
                );
                ensure!(rank > 0 || count == 0, Index, "{op}: the tensor has no dimensions");
                DimSet::listed(op, dims, rank)?;
                dims.iter().map(|&dim| wrap_dim(op, dim, rank)).collect::<Result<_>>()?
            }
            None => {
                ensure!(count <= rank, Runtime, "{op}: got {count} lengths for {rank} dimensions");
                Vec::from_iter(rank - count..rank)
            }
        };
        let axis = |(place, dim): (usize, usize)| {
            let size = self.shape()[dim] as i64;
            let length = match lengths.map_or(-1, |lengths| lengths[place]) {
                -1 if kind == FftKind::ToReal && place + 1 == count => (size - 1).saturating_mul(2),
                -1 => size,
                given => given,
            };
            Ok((dim, check_length(op, length)?))
        };
        dims.into_iter().enumerate().map(axis).collect()
    }

    /// The result's dimensions from the innermost in memory: as in PyTorch, the transformed first.
    fn fourier_order(&self, axes: &[(usize, usize)], kind: FftKind) -> Shape {
        let halved = axes.last().filter(|_| kind != FftKind::Complex).map(|axis| axis.0);
        let mut order = Shape::from_iter(0..self.rank());
        order.sort_by_key(|&dim| {
            let is_transformed = axes.iter().any(|axis| axis.0 == dim);
            (is_transformed, Some(dim) == halved, Reverse(self.strides()[dim].unsigned_abs()))
        });
        order.reverse();
        order
    }

    /// Cut or padded with zeros to `size` along `dim`.
    pub(super) fn resized(&self, dim: usize, size: usize) -> Result<Tensor> {
        let missing = size as i64 - self.shape()[dim] as i64;
        if missing <= 0 {
            return if missing == 0 {
                Ok(self.clone())
            } else {
                self.narrow(dim as i64, 0, size as i64)
            };
        }
        let mut amounts = vec![0; 2 * (self.rank() - dim) - 1];
        amounts.push(missing);
        self.pad_constant(&amounts, 0)
    }

    /// Runs the routine along `dim`, where the result has `size` elements, stored in `order`.
    fn transformed(&self, routine: Fft, dim: usize, size: usize, order: &Shape) -> Result<Tensor> {
        let out = untracked(|| -> Result<Tensor> {
            let mut shape = Shape::from_slice(self.shape());
            shape[dim] = size;
            let real = self.dtype().real();
            let dtype = if routine.kind == FftKind::ToReal { real } else { complex_dtype(real) };
            let out = Tensor::allocate_with(dense_in_order(&shape, order), dtype, self.device())?;
            if out.numel() > 0 {
                let lines = |tensor: &Tensor| {
                    let lines = tensor.movedim(dim, -1)?;
                    if lines.dtype().is_complex() { lines.view_as_real() } else { Ok(lines) }
                };
                let (x, y) = (lines(&self.resolve_conj()?)?, lines(&out)?);
                run_routine(Routine::Fft(routine), &[&x], &[&y])?;
            }
            Ok(out)
        })?;
        let name = match routine.kind {
            FftKind::Complex => "FftC2CBackward0",
            FftKind::FromReal => "FftR2CBackward0",
            FftKind::ToReal => "FftC2RBackward0",
        };
        let (input_size, own_order) = (self.shape()[dim], order.clone());
        Derivative::of(name, [self])
            .linear(&|tangents| tangents[0].transformed(routine, dim, size, order))
            .each(out, move |pass, _| {
                let adjoint = |grad: &Tensor, kind| {
                    let routine = Fft { kind, inverse: !routine.inverse, ..routine };
                    grad.transformed(routine, dim, input_size, &own_order)
                };
                let grad = pass.grad();
                match routine.kind {
                    FftKind::Complex => adjoint(grad, FftKind::Complex),
                    FftKind::FromReal if size == input_size => {
                        adjoint(grad, FftKind::Complex)?.real()
                    }
                    FftKind::FromReal => {
                        adjoint(&grad.with_mirrored_times(0.5, dim, input_size)?, FftKind::ToReal)
                    }
                    FftKind::ToReal => {
                        adjoint(grad, FftKind::FromReal)?.with_mirrored_times(2.0, dim, size)
                    }
                }
            })
    }

    /// Scales those elements of half a spectrum of `length` points that stand for two frequencies.
    fn with_mirrored_times(&self, factor: f64, dim: usize, length: usize) -> Result<Tensor> {
        let mut shape = vec![1; self.rank() - dim];
        shape[0] = self.shape()[dim];
        let frequency = Tensor::arange_to(shape[0], self.device())?.view(shape)?;
        let is_mirrored = frequency.gt(0)?.logical_and(&frequency.lt(length.div_ceil(2))?)?;
        self.mul(&is_mirrored.to_dtype(self.dtype().real())?.mul(factor - 1.0)?.add(1.0)?)
    }

    /// Moves frequency 0 to the middle of `dims`, or of all dimensions.
    pub fn fftshift(&self, dims: Option<&[i64]>) -> Result<Tensor> {
        self.rolled_by_half("fftshift", dims, 1)
    }

    /// Undoes [`Tensor::fftshift`].
    pub fn ifftshift(&self, dims: Option<&[i64]>) -> Result<Tensor> {
        self.rolled_by_half("ifftshift", dims, -1)
    }

    fn rolled_by_half(&self, op: &str, dims: Option<&[i64]>, sign: i64) -> Result<Tensor> {
        let dims = dims.map_or_else(|| Vec::from_iter(0..self.rank() as i64), <[i64]>::to_vec);
        ensure!(!dims.is_empty(), Runtime, "{op}: there is no dimension to shift");
        let shifts = dims.iter().map(|&dim| Ok(sign * (self.size(dim)? / 2) as i64));
        self.roll(&shifts.collect::<Result<Vec<_>>>()?, &dims)
    }

    /// The frequencies of a transform of `length` points that are `spacing` apart.
    pub fn fftfreq(length: i64, spacing: f64, dtype: DType, device: Device) -> Result<Tensor> {
        let count = check_frequencies("fftfreq", length, dtype)?;
        let steps = Tensor::arange_to(count, device)?;
        let signed = steps.lt(count.div_ceil(2))?.choose(&steps, &steps.sub(length)?)?;
        signed.to_dtype(dtype)?.mul(1.0 / (length as f64 * spacing))
    }

    /// As [`Tensor::fftfreq`], for half a spectrum.
    pub fn rfftfreq(length: i64, spacing: f64, dtype: DType, device: Device) -> Result<Tensor> {
        let count = check_frequencies("rfftfreq", length, dtype)? / 2 + 1;
        Tensor::arange_to(count, device)?.to_dtype(dtype)?.mul(1.0 / (length as f64 * spacing))
    }
}

fn check_length(op: &str, length: i64) -> Result<usize> {
    ensure!(length >= 1, Runtime, "{op}: Invalid number of data points ({length}) specified");
    Ok(Sizes::from(length).resolve(op)?[0])
}

fn check_frequencies(op: &str, length: i64, dtype: DType) -> Result<usize> {
    check_real(op, dtype)?;
    ensure!(dtype.is_float(), Runtime, "{op}: requires a floating point dtype, but got {dtype}");
    Ok(Sizes::from(length).resolve(op)?[0])
}
