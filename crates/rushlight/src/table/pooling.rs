//! Pooling and resizing.

use super::prelude::*;

ops! {
    /// The maximum of each window of sequences, and with `return_indices` also its place.
    max_pool1d(input: &Tensor, kernel_size: &[i64], stride: Option<&[i64]> = None, padding: &[i64] = 0, dilation: &[i64] = 1, ceil_mode: bool = false, return_indices: bool = false) -> any
        [torch functional] => Ok(maxima(input.max_pool(1, options(kernel_size, stride, padding, ceil_mode), dilation)?, return_indices));
    /// The maximum of each window of images, and with `return_indices` also its place.
    max_pool2d(input: &Tensor, kernel_size: &[i64], stride: Option<&[i64]> = None, padding: &[i64] = 0, dilation: &[i64] = 1, ceil_mode: bool = false, return_indices: bool = false) -> any
        [torch functional] => Ok(maxima(input.max_pool(2, options(kernel_size, stride, padding, ceil_mode), dilation)?, return_indices));
    /// The maximum of each window of volumes, and with `return_indices` also its place.
    max_pool3d(input: &Tensor, kernel_size: &[i64], stride: Option<&[i64]> = None, padding: &[i64] = 0, dilation: &[i64] = 1, ceil_mode: bool = false, return_indices: bool = false) -> any
        [torch functional] => Ok(maxima(input.max_pool(3, options(kernel_size, stride, padding, ceil_mode), dilation)?, return_indices));
    /// The mean of each window of sequences.
    avg_pool1d(input: &Tensor, kernel_size: &[i64], stride: Option<&[i64]> = None, padding: &[i64] = 0, ceil_mode: bool = false, count_include_pad: bool = true)
        [torch functional] => input.avg_pool(1, options(kernel_size, stride, padding, ceil_mode), count_include_pad, None);
    /// The mean of each window of images.
    avg_pool2d(input: &Tensor, kernel_size: &[i64], stride: Option<&[i64]> = None, padding: &[i64] = 0, ceil_mode: bool = false, count_include_pad: bool = true, divisor_override: Option<i64> = None)
        [functional] => input.avg_pool(2, options(kernel_size, stride, padding, ceil_mode), count_include_pad, divisor_override);
    /// The mean of each window of volumes.
    avg_pool3d(input: &Tensor, kernel_size: &[i64], stride: Option<&[i64]> = None, padding: &[i64] = 0, ceil_mode: bool = false, count_include_pad: bool = true, divisor_override: Option<i64> = None)
        [functional] => input.avg_pool(3, options(kernel_size, stride, padding, ceil_mode), count_include_pad, divisor_override);
    /// Averages sequences down to `output_size`, in which `None` keeps a size.
    adaptive_avg_pool1d(input: &Tensor, output_size: &Value) [torch functional] => input.adaptive_avg_pool(1, &sizes(input, 1, output_size)?);
    /// Takes maxima of sequences down to `output_size`, in which `None` keeps a size.
    adaptive_max_pool1d(input: &Tensor, output_size: &Value, return_indices: bool = false) -> any
        [functional] => Ok(maxima(input.adaptive_max_pool(1, &sizes(input, 1, output_size)?)?, return_indices));
    /// Averages images down to `output_size`, in which `None` keeps a size.
    adaptive_avg_pool2d(input: &Tensor, output_size: &Value) [functional] => input.adaptive_avg_pool(2, &sizes(input, 2, output_size)?);
    /// Takes maxima of images down to `output_size`, in which `None` keeps a size.
    adaptive_max_pool2d(input: &Tensor, output_size: &Value, return_indices: bool = false) -> any
        [functional] => Ok(maxima(input.adaptive_max_pool(2, &sizes(input, 2, output_size)?)?, return_indices));
    /// Averages volumes down to `output_size`, in which `None` keeps a size.
    adaptive_avg_pool3d(input: &Tensor, output_size: &Value) [functional] => input.adaptive_avg_pool(3, &sizes(input, 3, output_size)?);
    /// Takes maxima of volumes down to `output_size`, in which `None` keeps a size.
    adaptive_max_pool3d(input: &Tensor, output_size: &Value, return_indices: bool = false) -> any
        [functional] => Ok(maxima(input.adaptive_max_pool(3, &sizes(input, 3, output_size)?)?, return_indices));
    /// Resizes the spatial dimensions to `size`, or by `scale_factor`.
    interpolate(input: &Tensor, size: Option<&[i64]> = None, scale_factor: Option<&[f64]> = None, mode: &str = "nearest", align_corners: Option<bool> = None, recompute_scale_factor: Option<bool> = None, antialias: bool = false)
        [functional alias(upsample)] => input.interpolate(resize(size, scale_factor, recompute_scale_factor)?, interpolation(input, mode, align_corners, antialias)?);
    /// Moves channels into blocks of pixels.
    pixel_shuffle(input: &Tensor, upscale_factor: i64) [torch functional] => input.pixel_shuffle(upscale_factor);
    /// Moves blocks of pixels into channels.
    pixel_unshuffle(input: &Tensor, downscale_factor: i64) [torch functional] => input.pixel_unshuffle(downscale_factor);
    /// The `norm_type`-norm of each window of sequences.
    lp_pool1d(input: &Tensor, norm_type: f64, kernel_size: &[i64], stride: Option<&[i64]> = None, ceil_mode: bool = false)
        [functional] => input.lp_pool(1, norm_type, options(kernel_size, stride, &[0], ceil_mode));
    /// Puts the maxima of sequences back in their places, among zeros.
    max_unpool1d(input: &Tensor, indices: &Tensor, kernel_size: &[i64], stride: Option<&[i64]> = None, padding: &[i64] = 0, output_size: Option<&[i64]> = None)
        [functional] => input.max_unpool(1, indices, options(kernel_size, stride, padding, false), output_size);
    /// `max_pool1d`, with the places of the maxima.
    max_pool1d_with_indices(input: &Tensor, kernel_size: &[i64], stride: Option<&[i64]> = None, padding: &[i64] = 0, dilation: &[i64] = 1, ceil_mode: bool = false) -> (Tensor, Tensor)
        [functional] => input.max_pool(1, options(kernel_size, stride, padding, ceil_mode), dilation);
    /// The `norm_type`-norm of each window of images.
    lp_pool2d(input: &Tensor, norm_type: f64, kernel_size: &[i64], stride: Option<&[i64]> = None, ceil_mode: bool = false)
        [functional] => input.lp_pool(2, norm_type, options(kernel_size, stride, &[0], ceil_mode));
    /// Puts the maxima of images back in their places, among zeros.
    max_unpool2d(input: &Tensor, indices: &Tensor, kernel_size: &[i64], stride: Option<&[i64]> = None, padding: &[i64] = 0, output_size: Option<&[i64]> = None)
        [functional] => input.max_unpool(2, indices, options(kernel_size, stride, padding, false), output_size);
    /// `max_pool2d`, with the places of the maxima.
    max_pool2d_with_indices(input: &Tensor, kernel_size: &[i64], stride: Option<&[i64]> = None, padding: &[i64] = 0, dilation: &[i64] = 1, ceil_mode: bool = false) -> (Tensor, Tensor)
        [functional] => input.max_pool(2, options(kernel_size, stride, padding, ceil_mode), dilation);
    /// The maxima of randomly placed windows of images.
    fractional_max_pool2d(input: &Tensor, kernel_size: &[i64], output_size: Option<&[i64]> = None, output_ratio: Option<&[f64]> = None, return_indices: bool = false, _random_samples: Option<&Tensor> = None) -> any
        [functional] => Ok(maxima(input.fractional_max_pool(2, kernel_size, &fraction(input, 2, output_size, output_ratio)?, _random_samples)?, return_indices));
    /// The `norm_type`-norm of each window of volumes.
    lp_pool3d(input: &Tensor, norm_type: f64, kernel_size: &[i64], stride: Option<&[i64]> = None, ceil_mode: bool = false)
        [functional] => input.lp_pool(3, norm_type, options(kernel_size, stride, &[0], ceil_mode));
    /// Puts the maxima of volumes back in their places, among zeros.
    max_unpool3d(input: &Tensor, indices: &Tensor, kernel_size: &[i64], stride: Option<&[i64]> = None, padding: &[i64] = 0, output_size: Option<&[i64]> = None)
        [functional] => input.max_unpool(3, indices, options(kernel_size, stride, padding, false), output_size);
    /// `max_pool3d`, with the places of the maxima.
    max_pool3d_with_indices(input: &Tensor, kernel_size: &[i64], stride: Option<&[i64]> = None, padding: &[i64] = 0, dilation: &[i64] = 1, ceil_mode: bool = false) -> (Tensor, Tensor)
        [functional] => input.max_pool(3, options(kernel_size, stride, padding, ceil_mode), dilation);
    /// The maxima of randomly placed windows of volumes.
    fractional_max_pool3d(input: &Tensor, kernel_size: &[i64], output_size: Option<&[i64]> = None, output_ratio: Option<&[f64]> = None, return_indices: bool = false, _random_samples: Option<&Tensor> = None) -> any
        [functional] => Ok(maxima(input.fractional_max_pool(3, kernel_size, &fraction(input, 3, output_size, output_ratio)?, _random_samples)?, return_indices));
    /// `interpolate` in mode `"nearest"`.
    upsample_nearest(input: &Tensor, size: Option<&[i64]> = None, scale_factor: Option<&[f64]> = None)
        [functional] => input.interpolate(resize(size, scale_factor, None)?, Resampling::Nearest);
    /// `interpolate` in mode `"bilinear"`, with the corners aligned.
    upsample_bilinear(input: &Tensor, size: Option<&[i64]> = None, scale_factor: Option<&[f64]> = None)
        [functional] => input.interpolate(resize(size, scale_factor, None)?, interpolation(input, "bilinear", Some(true), false)?);
}

fn options<'a>(
    size: &'a [i64],
    stride: Option<&'a [i64]>,
    padding: &'a [i64],
    ceil_mode: bool,
) -> PoolOptions<'a> {
    PoolOptions { size, stride: stride.unwrap_or_default(), padding, ceil_mode }
}

fn maxima((values, indices): (Tensor, Tensor), return_indices: bool) -> Output {
    if return_indices { (values, indices).into() } else { values.into() }
}

fn sizes(input: &Tensor, rank: usize, output_size: &Value<'_>) -> Result<Vec<i64>> {
    let shape = rushlight_ir::ShapeText(input.shape());
    ensure!(
        rank == 1 || input.rank() > rank,
        Value,
        "adaptive pooling: expected channels of {rank} dimensions, but got shape {shape}"
    );
    let items = output_size.items().unwrap_or_else(|| vec![output_size.clone(); rank]);
    ensure!(
        items.len() == rank,
        Runtime,
        "adaptive pooling: output_size must hold {rank} sizes, not {}",
        items.len()
    );
    let size = |(item, dim): (&Value<'_>, i64)| match item {
        Value::Scalar(Scalar::Int(size)) => Ok(*size),
        Value::None => Ok(input.size(dim)? as i64),
        _ => bail!(
            Type,
            "adaptive pooling: output_size must hold ints or None, not {}",
            item.type_name()
        ),
    };
    items.iter().zip(-(rank as i64)..).map(size).collect()
}

fn fraction(input: &Tensor, rank: usize, size: Option<&[i64]>, ratios: Option<&[f64]>) -> Result<Vec<i64>> {
    let scaled = |(dim, ratio): (i64, &f64)| Ok((input.size(dim)? as f64 * ratio) as i64);
    match (size, ratios) {
        (Some(size), _) => Ok(size.to_vec()),
        (_, Some(ratios)) if [1, rank].contains(&ratios.len()) => {
            (-(rank as i64)..0).zip(ratios.iter().cycle()).map(scaled).collect()
        }
        _ => bail!(Value, "fractional_max_pool{rank}d: needs output_size, or one or {rank} ratios"),
    }
}

fn resize<'a>(
    size: Option<&'a [i64]>,
    factors: Option<&'a [f64]>,
    recompute: Option<bool>,
) -> Result<Resize<'a>> {
    match (size, factors, recompute.unwrap_or(false)) {
        (Some(size), None, false) => Ok(Resize::To(size)),
        (None, Some(factors), recompute) => Ok(Resize::By { factors, recompute }),
        (Some(_), None, true) => {
            bail!(Value, "interpolate: recompute_scale_factor has no meaning with a size")
        }
        _ => bail!(Value, "interpolate: give exactly one of size and scale_factor"),
    }
}

fn interpolation(
    input: &Tensor,
    mode: &str,
    corners: Option<bool>,
    antialias: bool,
) -> Result<Resampling> {
    let align_corners = corners.unwrap_or(false);
    Ok(match (mode, input.rank()) {
        ("nearest" | "nearest-exact" | "area", _) if corners.is_some() => {
            bail!(Value, "interpolate: align_corners has no meaning in mode '{mode}'")
        }
        ("bilinear" | "bicubic", 4) if antialias => {
            Resampling::Antialiased { cubic: mode == "bicubic", align_corners }
        }
        _ if antialias => bail!(Value, "interpolate: antialias needs images, and bilinear or bicubic"),
        ("nearest", _) => Resampling::Nearest,
        ("nearest-exact", _) => Resampling::NearestExact,
        ("area", _) => Resampling::Area,
        ("linear", 3) | ("bilinear", 4) | ("trilinear", 5) => Resampling::Linear { align_corners },
        ("bicubic", 4) => Resampling::Cubic { align_corners },
        (_, rank) => {
            bail!(NotImplemented, "interpolate: there is no mode '{mode}' for a {rank}-D input")
        }
    })
}
