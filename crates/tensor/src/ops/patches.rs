//! Images as columns of their sliding patches, and back.

use rushlight_ir::Window;

use super::window::{per_axis, reach, window_counts};
use crate::prelude::*;

/// The patches of an image. Each list holds one number for both dimensions, or one for each.
#[derive(Clone, Copy, Debug)]
pub struct Patches<'a> {
    pub size: &'a [i64],
    pub dilation: &'a [i64],
    pub padding: &'a [i64],
    pub stride: &'a [i64],
}

impl Patches<'_> {
    fn window(self, op: &str) -> Result<Window> {
        Ok(Window {
            size: per_axis(op, "kernel_size", self.size, 2, 1)?,
            stride: per_axis(op, "stride", self.stride, 2, 1)?,
            padding: per_axis(op, "padding", self.padding, 2, 0)?,
            dilation: per_axis(op, "dilation", self.dilation, 2, 1)?,
        })
    }
}

/// A view of padded `[.., h, w]` as `[.., patch rows, patch columns, patches down, patches across]`.
fn patches_of(padded: &Tensor, window: &Window) -> Result<Tensor> {
    let mut view = padded.clone();
    for axis in 1..3 {
        let (dim, step) = (padded.rank() + axis - 3, window.stride[axis]);
        let windows = view.unfold(dim as i64, reach(window, axis) as i64, step as i64)?;
        view = windows.slice(-1, None, None, window.dilation[axis] as i64)?;
    }
    view.movedim([-4, -3], [-2, -1])
}

impl Tensor {
    /// `[.., channels, h, w]` as `[.., channels * patch size, patches]`: PyTorch's `F.unfold`.
    pub fn unfold_patches(&self, patches: Patches<'_>) -> Result<Tensor> {
        super::window::check_spatial("unfold", self, 2)?;
        let window = patches.window("unfold")?;
        window_counts("unfold", &window, self.shape(), 2, false)?;
        let [_, down, across] = window.padding.map(|padding| padding as i64);
        let padded = self.pad_constant(&[across, across, down, down], Scalar::Int(0))?;
        let columns = patches_of(&padded, &window)?.copy_in(MemoryFormat::Contiguous)?;
        columns.flatten(-2, -1)?.flatten(-4, -2)
    }

    /// The transpose of [`Tensor::unfold_patches`]: adds the patches into images of `size`.
    pub fn fold_patches(&self, size: &[i64], patches: Patches<'_>) -> Result<Tensor> {
        let (window, size) =
            (patches.window("fold")?, per_axis("fold", "output_size", size, 2, 1)?);
        let [_, down, across] = window_counts("fold", &window, &size, 2, false)?;
        let (area, shape) = (window.size[1] * window.size[2], ShapeText(self.shape()));
        ensure!(
            matches!(*self.shape(), [rows, count] | [_, rows, count]
                if rows.is_multiple_of(area) && Some(count) == down.checked_mul(across)),
            Runtime,
            "fold: expected {down} by {across} patches of {area} elements, but got shape {shape}"
        );
        let [height, width] = [1, 2].map(|axis| size[axis] + 2 * window.padding[axis]);
        let pixels = Tensor::arange_to(height.saturating_mul(width), self.device())?;
        let places = patches_of(&pixels.view([height, width])?, &window)?.reshape([-1])?;
        let values = self.unflatten(-2, [self.size(-2)? / area, area])?.flatten(-2, -1)?;
        let mut shape = Shape::from_slice(values.shape());
        shape[values.rank() - 1] = pixels.numel();
        let zeros = Tensor::filled(&shape, 0, self.dtype(), self.device())?;
        let places = places.copy()?.known_below(pixels.numel());
        let padded = zeros.index_add(-1, &places, &values)?.unflatten(-1, [height, width])?;
        let rows = padded.narrow(-2, window.padding[1] as i64, size[1] as i64)?;
        rows.narrow(-1, window.padding[2] as i64, size[2] as i64)?.contiguous()
    }
}
