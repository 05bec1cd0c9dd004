//! Patches of images, and sampling at coordinates.

use super::prelude::*;

ops! {
    /// Each sliding patch of images, as a column.
    unfold(input: &Tensor, kernel_size: &[i64], dilation: &[i64] = 1, padding: &[i64] = 0, stride: &[i64] = 1) [functional]
        => input.unfold_patches(Patches { size: kernel_size, dilation, padding, stride });
    /// Adds columns of patches into images.
    fold(input: &Tensor, output_size: &[i64], kernel_size: &[i64], dilation: &[i64] = 1, padding: &[i64] = 0, stride: &[i64] = 1) [functional]
        => input.fold_patches(output_size, Patches { size: kernel_size, dilation, padding, stride });
    /// Deals the channels out of their groups in turn.
    channel_shuffle(input: &Tensor, groups: i64) [torch functional alias(native_channel_shuffle)] => input.channel_shuffle(groups);
    /// Reads images or volumes at coordinates that run from -1 to 1.
    grid_sample(input: &Tensor, grid: &Tensor, mode: &str = "bilinear", padding_mode: &str = "zeros", align_corners: Option<bool> = None)
        [functional autocast(float32)] => {
            let (mode, outside) = (numbered(MODES, mode)?, numbered(OUTSIDES, padding_mode)?);
            sample(input, grid, mode, outside, align_corners.unwrap_or(false))
        };
    /// `grid_sample`, with its modes given by number.
    grid_sampler(input: &Tensor, grid: &Tensor, interpolation_mode: i64, padding_mode: i64, align_corners: bool)
        [torch alias(grid_sampler_2d, grid_sampler_3d) autocast(float32)] => sample(input, grid, interpolation_mode, padding_mode, align_corners);
    /// The grid at which affine maps sample an output of `size`.
    affine_grid(theta: &Tensor, size: &[i64], align_corners: Option<bool> = None) [functional torch(affine_grid_generator)]
        => theta.affine_grid(size, align_corners.unwrap_or(false));
}

const MODES: [&str; 3] = ["bilinear", "nearest", "bicubic"];
const OUTSIDES: [&str; 3] = ["zeros", "border", "reflection"];

fn numbered(names: [&str; 3], name: &str) -> Result<i64> {
    let place = names.iter().position(|&known| known == name).map(|place| place as i64);
    place.ok_or_else(|| error!(Value, "grid_sample: expected one of {names:?}, not {name:?}"))
}

fn sample(input: &Tensor, grid: &Tensor, mode: i64, outside: i64, align_corners: bool) -> Result<Tensor> {
    let modes = [Resampling::Linear { align_corners }, Resampling::Nearest, Resampling::Cubic { align_corners }];
    let outsides = [Outside::Zeros, Outside::Border, Outside::Reflection];
    match (modes.get(mode as usize), outsides.get(outside as usize)) {
        (Some(&mode), Some(&outside)) => input.grid_sample(grid, mode, outside, align_corners),
        _ => bail!(Runtime, "grid_sampler: modes are 0, 1 or 2, but got {mode} and {outside}"),
    }
}
