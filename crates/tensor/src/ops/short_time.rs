//! The short-time Fourier transform and its inverse.

use rushlight_engine::block_on;

use super::{FftNorm, Fourier, PadMode};
use crate::prelude::*;

/// Below this, the windows' squares count as not covering a sample.
const LEAST_ENVELOPE: f64 = 1e-11;

/// How a signal is cut into frames.
#[derive(Clone, Copy, Debug, Default)]
pub struct Frames<'a> {
    /// The points of each transform.
    pub n_fft: i64,
    /// The distance between frames; by default a quarter of `n_fft`.
    pub hop_length: Option<i64>,
    /// The length of the window, which lies in the middle of a frame; by default `n_fft`.
    pub win_length: Option<i64>,
    /// By default, ones.
    pub window: Option<&'a Tensor>,
    /// Whether the signal is padded so that frame `t` has its middle at sample `t * hop_length`.
    pub center: bool,
    /// Whether the transforms are divided by the square root of `n_fft`.
    pub normalized: bool,
    /// Whether only half of each spectrum is stored; by default, when the signal is real.
    pub onesided: Option<bool>,
}

impl Frames<'_> {
    /// The hop and the window's length.
    fn lengths(&self, op: &str) -> Result<(i64, i64)> {
        let n_fft = self.n_fft;
        let (hop, width) = (self.hop_length.unwrap_or(n_fft / 4), self.win_length.unwrap_or(n_fft));
        ensure!(n_fft > 0, Runtime, "{op}: expected n_fft > 0, but got {n_fft}");
        ensure!(hop > 0, Runtime, "{op}: expected hop_length > 0, but got {hop}");
        ensure!(
            0 < width && width <= n_fft,
            Runtime,
            "{op}: expected 0 < win_length <= n_fft = {n_fft}, but got {width}"
        );
        Ok((hop, width))
    }

    /// The window, padded on both sides to a whole frame.
    fn padded_window(&self, op: &str, input: &Tensor, width: i64) -> Result<Tensor> {
        let window = match self.window {
            Some(window) => window.clone(),
            None => Tensor::ones(width, input.dtype().real(), input.device())?,
        };
        same_device(op, [input, &window])?;
        ensure!(
            window.shape() == [width as usize],
            Runtime,
            "{op}: expected a 1-D window of win_length = {width} elements, but got shape {}",
            ShapeText(window.shape())
        );
        let spare = self.n_fft - width;
        if spare == 0 {
            Ok(window)
        } else {
            window.pad_constant(&[spare / 2, spare - spare / 2], 0)
        }
    }

    fn norm(&self) -> FftNorm {
        if self.normalized { FftNorm::Ortho } else { FftNorm::Backward }
    }
}

impl Tensor {
    /// The complex spectra `[batch, frequency, frame]` of a signal `[batch, time]`; the batch is
    /// optional. `padding` is what centres the frames: zeros if it is `None`. With
    /// `align_to_window`, frames that are not centred begin where their windows do.
    pub fn stft(
        &self,
        frames: Frames,
        padding: Option<PadMode>,
        align_to_window: bool,
    ) -> Result<Tensor> {
        const OP: &str = "stft";
        let (dtype, shape, n_fft) = (self.dtype(), ShapeText(self.shape()), frames.n_fft);
        ensure!(is_differentiable(dtype), NotImplemented, "{OP}: not implemented for {dtype}");
        ensure!(
            matches!(self.rank(), 1 | 2),
            Runtime,
            "{OP}: expected 1-D or 2-D, but got {shape}"
        );
        let (hop, width) = frames.lengths(OP)?;
        let window = frames.padded_window(OP, self, width)?;
        let signal = match (frames.center, padding) {
            (true, Some(mode)) => self.unsqueeze(0)?.pad(&[n_fft / 2; 2], mode)?.squeeze(0)?,
            (true, None) => self.pad_constant(&[n_fft / 2; 2], 0)?,
            (false, _) => self.clone(),
        };
        let length = signal.size(-1)? as i64;
        ensure!(n_fft <= length, Runtime, "{OP}: n_fft = {n_fft} exceeds the {length} samples");
        let spare = if align_to_window { n_fft - width } else { 0 };
        let signal = match spare {
            0 => signal,
            _ => signal.pad_constant(&[spare / 2, spare - spare / 2], 0)?,
        };
        let mut cut = signal.unfold(-1, n_fft, hop)?;
        if frames.window.is_some() || width < n_fft {
            cut = cut.mul(&window)?;
        }
        let is_complex = cut.dtype().is_complex();
        let onesided = frames.onesided.unwrap_or(!is_complex);
        ensure!(
            !(onesided && is_complex),
            Runtime,
            "{OP}: Cannot have onesided output if window or input is complex"
        );
        let transform = if onesided { Fourier::Rfft } else { Fourier::Fft };
        cut.fourier(transform, None, -1, frames.norm())?.mt()
    }

    /// The signal, of `length` samples if that is given, whose [`Tensor::stft`] is nearest to this.
    pub fn istft(&self, frames: Frames, length: Option<i64>, complex: bool) -> Result<Tensor> {
        block_on(self.istft_async(frames, length, complex))
    }

    /// [`Tensor::istft`], for hosts that cannot wait for a GPU.
    pub async fn istft_async(
        &self,
        frames: Frames<'_>,
        length: Option<i64>,
        complex: bool,
    ) -> Result<Tensor> {
        const OP: &str = "istft";
        let (dtype, shape, n_fft) = (self.dtype(), ShapeText(self.shape()), frames.n_fft);
        ensure!(dtype.is_complex(), Type, "{OP}: requires a complex input, but got {dtype}");
        ensure!(
            matches!(self.rank(), 2 | 3) && self.numel() > 0,
            Runtime,
            "{OP}: expected a 2-D or 3-D input that is not empty, but got {shape}"
        );
        let (hop, width) = frames.lengths(OP)?;
        ensure!(hop <= width, Runtime, "{OP}: hop_length = {hop} exceeds win_length = {width}");
        let given = self.size(-2)? as i64;
        let onesided = frames.onesided.unwrap_or(given != n_fft);
        let expected = if onesided { n_fft / 2 + 1 } else { n_fft };
        ensure!(
            given == expected,
            Runtime,
            "{OP}: expected {expected} frequencies, but got {shape}"
        );
        let window = frames.padded_window(OP, self, width)?;
        ensure!(
            !(onesided && complex),
            Runtime,
            "{OP}: Cannot have onesided output if window or input is complex"
        );
        ensure!(
            complex || !window.dtype().is_complex(),
            Runtime,
            "{OP}: Complex windows are incompatible with return_complex=False"
        );

        let transform = if complex { Fourier::Ifft } else { Fourier::Irfft };
        let pieces = self.mt()?.fourier(transform, Some(n_fft), -1, frames.norm())?;
        let count = pieces.size(-2)? as i64;
        let signal = pieces.mul(&window)?.overlap_added(hop)?;
        let envelope = window.mul(&window)?.expand([count, n_fft])?.overlap_added(hop)?;

        let (whole, start) = (n_fft + hop * (count - 1), if frames.center { n_fft / 2 } else { 0 });
        let wanted = length.unwrap_or(whole - 2 * start);
        ensure!(wanted > 0, Runtime, "{OP}: the signal would have {wanted} samples");
        let kept = |all: &Tensor| all.narrow(-1, start, wanted.min(whole - start));
        let envelope = kept(&envelope)?;
        if self.device() != Device::Meta {
            let least = envelope.detach().abs()?.min()?.read_item().await?.to_f64();
            ensure!(
                least >= LEAST_ENVELOPE || least.is_nan(),
                Runtime,
                "{OP}: window overlap add min is {least}: the windows leave a sample uncovered"
            );
        }
        kept(&signal)?.div(&envelope)?.resized(self.rank() - 2, check_size(OP, wanted)?)
    }

    /// Adds up the frames `[.., count, width]`, each `hop` samples after the one before.
    fn overlap_added(&self, hop: i64) -> Result<Tensor> {
        let (count, width) = (self.size(-2)? as i64, self.size(-1)? as i64);
        let parts = (width - 1) / hop + 1;
        let padded = self.pad_constant(&[0, parts * hop - width, 0, parts], 0)?;
        // Reading rows one shorter than they are shifts part `p` of every frame by `p` hops.
        let rows = padded.unflatten(-1, [parts, hop])?.transpose(-3, -2)?.flatten(-3, -2)?;
        let hops = count + parts - 1;
        let shifted = rows.narrow(-2, 0, parts * hops)?.unflatten(-2, [parts, hops])?;
        shifted.sum(-3, false)?.flatten(-2, -1)
    }
}

fn check_size(op: &str, size: i64) -> Result<usize> {
    Ok(Sizes::from(size).resolve(op)?[0])
}
