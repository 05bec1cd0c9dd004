//! The geometry that convolution and pooling share: windows over one to three dimensions.

use rushlight_ir::Window;

use crate::prelude::*;

/// The largest size, stride, padding or dilation of a window, so that their products cannot wrap.
const LARGEST: i64 = i32::MAX as i64;

/// A setting for each of three dimensions, from one for all `rank` last ones or one for each.
/// The unused leading dimensions get `least`.
pub(crate) fn per_axis(
    op: &str,
    name: &str,
    values: &[i64],
    rank: usize,
    least: i64,
) -> Result<[usize; 3]> {
    let shown = ShapeText(values);
    ensure!(
        values.len() == 1 || values.len() == rank,
        Runtime,
        "{op}: {name} must be one integer or {rank} of them, but got {shown}"
    );
    ensure!(
        values.iter().all(|value| (least..=LARGEST).contains(value)),
        Runtime,
        "{op}: {name} must be from {least} to {LARGEST}, but got {shown}"
    );
    let mut axes = [least as usize; 3];
    for (axis, &value) in axes[3 - rank..].iter_mut().zip(values.iter().cycle()) {
        *axis = value as usize;
    }
    Ok(axes)
}

/// The last `rank` sizes of `shape`, as three.
pub(crate) fn volume(shape: &[usize], rank: usize) -> [usize; 3] {
    let mut sizes = [1; 3];
    sizes[3 - rank..].copy_from_slice(&shape[shape.len() - rank..]);
    sizes
}

/// `leading`, followed by the last `rank` sizes of `volume`.
pub(crate) fn with_volume(leading: &[usize], volume: [usize; 3], rank: usize) -> Shape {
    leading.iter().chain(&volume[3 - rank..]).copied().collect()
}

/// How many elements one window spans along an axis.
pub(crate) fn reach(window: &Window, axis: usize) -> usize {
    window.dilation[axis] * (window.size[axis] - 1) + 1
}

/// How many windows fit along each axis. With `ceil_mode`, the last may overhang the padding.
pub(crate) fn window_counts(
    op: &str,
    window: &Window,
    input: &[usize],
    rank: usize,
    ceil_mode: bool,
) -> Result<[usize; 3]> {
    let mut counts = volume(input, rank);
    for (axis, count) in counts.iter_mut().enumerate() {
        let (size, stride, padding) = (*count, window.stride[axis], window.padding[axis]);
        let room = size + 2 * padding + if ceil_mode { stride - 1 } else { 0 };
        let Some(slack) = room.checked_sub(reach(window, axis)) else {
            bail!(
                Runtime,
                "{op}: a window that spans {} does not fit an input of shape {} with padding {padding}",
                reach(window, axis),
                ShapeText(input)
            )
        };
        *count = slack / stride + 1;
        if ceil_mode && (*count - 1) * stride >= size + padding {
            *count -= 1;
        }
    }
    Ok(counts)
}

/// Checks that `input` is `[channels, ..]` or `[batch, channels, ..]` over `rank` dimensions.
pub(crate) fn check_spatial(op: &str, input: &Tensor, rank: usize) -> Result<()> {
    ensure!((1..=3).contains(&rank), Value, "{op}: windows have 1 to 3 dimensions, not {rank}");
    ensure!(
        input.rank() == rank + 1 || input.rank() == rank + 2,
        Runtime,
        "{op}: expected a {}-D (unbatched) or {}-D (batched) input, but got shape {}",
        rank + 1,
        rank + 2,
        ShapeText(input.shape())
    );
    Ok(())
}

/// A contiguous tensor as routines take it: `[n, c, d, h, w]`. No derivative is recorded.
pub(crate) fn as_volumes(tensor: &Tensor, rank: usize) -> Result<Tensor> {
    let tensor = untracked(|| tensor.contiguous())?;
    let leading = match tensor.shape()[..tensor.rank() - rank] {
        [n, c] => [n, c],
        ref channels => [1, channels.iter().product()],
    };
    let mut layout = Layout::contiguous(&with_volume(&leading, volume(tensor.shape(), rank), 3));
    layout.offset = tensor.layout().offset;
    Ok(tensor.with_layout(layout))
}
