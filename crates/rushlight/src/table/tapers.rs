//! The window functions of signal processing.

use super::prelude::*;

ops! {
    /// Hann's window.
    hann_window(window_length: i64, periodic: bool = true; dtype: Option<DType> = None, device: Device = None) [torch factory]
        => window(Taper::Cosines(&[0.5, 0.5]), window_length, periodic, dtype, device);
    /// Hamming's window.
    hamming_window(window_length: i64, periodic: bool = true, alpha: f64 = 0.54, beta: f64 = 0.46; dtype: Option<DType> = None, device: Device = None) [torch factory]
        => window(Taper::Cosines(&[alpha, beta]), window_length, periodic, dtype, device);
    /// Blackman's window.
    blackman_window(window_length: i64, periodic: bool = true; dtype: Option<DType> = None, device: Device = None) [torch factory]
        => window(Taper::Cosines(&[0.42, 0.5, 0.08]), window_length, periodic, dtype, device);
    /// The triangular window.
    bartlett_window(window_length: i64, periodic: bool = true; dtype: Option<DType> = None, device: Device = None) [torch factory]
        => window(Taper::Bartlett, window_length, periodic, dtype, device);
    /// Kaiser's window.
    kaiser_window(window_length: i64, periodic: bool = true, beta: f64 = 12.0; dtype: Option<DType> = None, device: Device = None) [torch factory]
        => window(Taper::Kaiser { beta }, window_length, periodic, dtype, device);
    /// A window of `torch.signal.windows`, by its name and its numbers.
    signal_window(name: &str, length: i64, sym: bool, numbers: &[f64]; dtype: Option<DType> = None, device: Device = None) [private factory] => {
        let taper = match (name, numbers) {
            ("bartlett", []) => Taper::Bartlett,
            ("cosine", []) => Taper::Cosine,
            ("cosines", weights) => Taper::Cosines(weights),
            ("exponential", &[tau, ref centre @ ..]) => Taper::Exponential { centre: centre.first().copied(), tau },
            ("gaussian", &[std]) => Taper::Gaussian { std },
            ("kaiser", &[beta]) => Taper::Kaiser { beta },
            _ => bail!(Value, "window: there is no {name} window of {} numbers", numbers.len()),
        };
        window(taper, length, !sym, dtype, device)
    };
}

fn window(taper: Taper<'_>, length: i64, periodic: bool, dtype: Option<DType>, device: Device) -> Result<Tensor> {
    taper.window(length, !periodic, dtype.unwrap_or_else(default_dtype), device)
}
