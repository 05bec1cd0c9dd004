//! Fourier transforms and their frequencies.

use super::creation::or_default;
use super::joining::padding_mode;
use super::prelude::*;

ops! {
    /// The Fourier transform along one dimension.
    fft(input: &Tensor, n: Option<i64> = None, dim: i64 = -1, norm: Option<&str> = None) [fft out]
        => scaling(norm).and_then(|norm| input.fourier(Fourier::Fft, n, dim, norm));
    /// `fft` along two dimensions.
    fft2(input: &Tensor, s: Option<&[i64]> = None, dim: Option<&[i64]> = [-2, -1], norm: Option<&str> = None) [fft out]
        => scaling(norm).and_then(|norm| input.fourier_n(Fourier::Fft, s, dim, norm));
    /// `fft` along any dimensions; by default all.
    fftn(input: &Tensor, s: Option<&[i64]> = None, dim: Option<&[i64]> = None, norm: Option<&str> = None) [fft out]
        => scaling(norm).and_then(|norm| input.fourier_n(Fourier::Fft, s, dim, norm));
    /// The inverse Fourier transform along one dimension.
    ifft(input: &Tensor, n: Option<i64> = None, dim: i64 = -1, norm: Option<&str> = None) [fft out]
        => scaling(norm).and_then(|norm| input.fourier(Fourier::Ifft, n, dim, norm));
    /// `ifft` along two dimensions.
    ifft2(input: &Tensor, s: Option<&[i64]> = None, dim: Option<&[i64]> = [-2, -1], norm: Option<&str> = None) [fft out]
        => scaling(norm).and_then(|norm| input.fourier_n(Fourier::Ifft, s, dim, norm));
    /// `ifft` along any dimensions; by default all.
    ifftn(input: &Tensor, s: Option<&[i64]> = None, dim: Option<&[i64]> = None, norm: Option<&str> = None) [fft out]
        => scaling(norm).and_then(|norm| input.fourier_n(Fourier::Ifft, s, dim, norm));
    /// Half of the Fourier transform of a real signal along one dimension.
    rfft(input: &Tensor, n: Option<i64> = None, dim: i64 = -1, norm: Option<&str> = None) [fft out]
        => scaling(norm).and_then(|norm| input.fourier(Fourier::Rfft, n, dim, norm));
    /// `rfft` along two dimensions.
    rfft2(input: &Tensor, s: Option<&[i64]> = None, dim: Option<&[i64]> = [-2, -1], norm: Option<&str> = None) [fft out]
        => scaling(norm).and_then(|norm| input.fourier_n(Fourier::Rfft, s, dim, norm));
    /// `rfft` along any dimensions; by default all.
    rfftn(input: &Tensor, s: Option<&[i64]> = None, dim: Option<&[i64]> = None, norm: Option<&str> = None) [fft out]
        => scaling(norm).and_then(|norm| input.fourier_n(Fourier::Rfft, s, dim, norm));
    /// The real signal that has this half spectrum, along one dimension.
    irfft(input: &Tensor, n: Option<i64> = None, dim: i64 = -1, norm: Option<&str> = None) [fft out]
        => scaling(norm).and_then(|norm| input.fourier(Fourier::Irfft, n, dim, norm));
    /// `irfft` along two dimensions.
    irfft2(input: &Tensor, s: Option<&[i64]> = None, dim: Option<&[i64]> = [-2, -1], norm: Option<&str> = None) [fft out]
        => scaling(norm).and_then(|norm| input.fourier_n(Fourier::Irfft, s, dim, norm));
    /// `irfft` along any dimensions; by default all.
    irfftn(input: &Tensor, s: Option<&[i64]> = None, dim: Option<&[i64]> = None, norm: Option<&str> = None) [fft out]
        => scaling(norm).and_then(|norm| input.fourier_n(Fourier::Irfft, s, dim, norm));
    /// The real Fourier transform of half a Hermitian signal along one dimension.
    hfft(input: &Tensor, n: Option<i64> = None, dim: i64 = -1, norm: Option<&str> = None) [fft out]
        => scaling(norm).and_then(|norm| input.fourier(Fourier::Hfft, n, dim, norm));
    /// `hfft` along two dimensions.
    hfft2(input: &Tensor, s: Option<&[i64]> = None, dim: Option<&[i64]> = [-2, -1], norm: Option<&str> = None) [fft out]
        => scaling(norm).and_then(|norm| input.fourier_n(Fourier::Hfft, s, dim, norm));
    /// `hfft` along any dimensions; by default all.
    hfftn(input: &Tensor, s: Option<&[i64]> = None, dim: Option<&[i64]> = None, norm: Option<&str> = None) [fft out]
        => scaling(norm).and_then(|norm| input.fourier_n(Fourier::Hfft, s, dim, norm));
    /// The half of a Hermitian signal that has this real spectrum, along one dimension.
    ihfft(input: &Tensor, n: Option<i64> = None, dim: i64 = -1, norm: Option<&str> = None) [fft out]
        => scaling(norm).and_then(|norm| input.fourier(Fourier::Ihfft, n, dim, norm));
    /// `ihfft` along two dimensions.
    ihfft2(input: &Tensor, s: Option<&[i64]> = None, dim: Option<&[i64]> = [-2, -1], norm: Option<&str> = None) [fft out]
        => scaling(norm).and_then(|norm| input.fourier_n(Fourier::Ihfft, s, dim, norm));
    /// `ihfft` along any dimensions; by default all.
    ihfftn(input: &Tensor, s: Option<&[i64]> = None, dim: Option<&[i64]> = None, norm: Option<&str> = None) [fft out]
        => scaling(norm).and_then(|norm| input.fourier_n(Fourier::Ihfft, s, dim, norm));

    /// Moves frequency 0 to the middle.
    fftshift(input: &Tensor, dim: Option<&[i64]> = None) [fft] => input.fftshift(dim);
    /// Moves frequency 0 from the middle to the start.
    ifftshift(input: &Tensor, dim: Option<&[i64]> = None) [fft] => input.ifftshift(dim);
    /// The frequencies of `fft`, for `n` samples that are `d` apart.
    fftfreq(n: i64, d: f64 = 1.0; dtype: Option<DType> = None, device: Device = None) [fft factory out]
        => Tensor::fftfreq(n, d, or_default(dtype), device);
    /// The frequencies of `rfft`, for `n` samples that are `d` apart.
    rfftfreq(n: i64, d: f64 = 1.0; dtype: Option<DType> = None, device: Device = None) [fft factory out]
        => Tensor::rfftfreq(n, d, or_default(dtype), device);

    /// The Fourier transforms of a signal's overlapping frames.
    stft(
        input: &Tensor, n_fft: i64, hop_length: Option<i64> = None, win_length: Option<i64> = None, window: Option<&Tensor> = None,
        center: bool = true, pad_mode: &str = "reflect", normalized: bool = false, onesided: Option<bool> = None,
        return_complex: Option<bool> = None, align_to_window: Option<bool> = None,
    ) [torch method]
        => stft(input, Frames { n_fft, hop_length, win_length, window, center, normalized, onesided }, pad_mode, return_complex, align_to_window);
    /// The signal whose `stft` is nearest to `input`.
    istft(
        input: &Tensor, n_fft: i64, hop_length: Option<i64> = None, win_length: Option<i64> = None, window: Option<&Tensor> = None,
        center: bool = true, normalized: bool = false, onesided: Option<bool> = None, length: Option<i64> = None, return_complex: bool = false,
    ) [torch method reads]
        => input.istft(Frames { n_fft, hop_length, win_length, window, center, normalized, onesided }, length, return_complex);
}

fn scaling(norm: Option<&str>) -> Result<FftNorm> {
    Ok(match norm {
        None | Some("backward") => FftNorm::Backward,
        Some("forward") => FftNorm::Forward,
        Some("ortho") => FftNorm::Ortho,
        Some(other) => bail!(Runtime, "fft: Invalid normalization mode: \"{other}\""),
    })
}

fn stft(
    input: &Tensor,
    frames: Frames,
    pad_mode: &str,
    return_complex: Option<bool>,
    align_to_window: Option<bool>,
) -> Result<Tensor> {
    let is_complex = [input].into_iter().chain(frames.window).any(|x| x.dtype().is_complex());
    ensure!(
        is_complex || return_complex.is_some(),
        Runtime,
        "stft: requires the return_complex parameter be given for real inputs"
    );
    ensure!(
        !frames.center || align_to_window.is_none(),
        Runtime,
        "stft: align_to_window should only be set when center is false"
    );
    let padding = if frames.center { padding_mode(pad_mode)? } else { None };
    let spectra = input.stft(frames, padding, align_to_window.unwrap_or(false))?;
    if return_complex == Some(false) { spectra.view_as_real() } else { Ok(spectra) }
}
