//! Joining tensors along a dimension.

use crate::prelude::*;

impl Tensor {
    /// Joins tensors along an existing dimension. Tensors of shape `(0,)` are left out.
    pub fn cat(tensors: &[Tensor], dim: i64) -> Result<Tensor> {
        ensure!(!tensors.is_empty(), Value, "cat: needs at least one tensor");
        if let Some(place) = tensors.iter().position(|part| part.rank() == 0) {
            bail!(Runtime, "cat: tensor {place} is 0-d; use stack to join numbers");
        }
        let counts = |part: &&Tensor| part.shape() != [0];
        let Some(first) = tensors.iter().find(counts) else {
            return join("cat", tensors, &[0], 0, false);
        };
        let axis = wrap_dim("cat", dim, first.rank())?;
        let mut shape = Shape::from_slice(first.shape());
        shape[axis] = 0;
        for part in tensors.iter().filter(counts) {
            let agrees = |d: usize| d == axis || part.shape()[d] == shape[d];
            ensure!(
                part.rank() == shape.len() && (0..shape.len()).all(agrees),
                Runtime,
                "cat: cannot join {} and {} along dim {dim}: their other sizes must match",
                ShapeText(first.shape()),
                ShapeText(part.shape())
            );
            shape[axis] = shape[axis].saturating_add(part.shape()[axis]);
        }
        join("cat", tensors, &shape, axis, false)
    }

    /// Joins tensors of one shape along a new dimension.
    pub fn stack(tensors: &[Tensor], dim: i64) -> Result<Tensor> {
        ensure!(!tensors.is_empty(), Runtime, "stack: needs at least one tensor");
        let mut shape = Shape::from_slice(tensors[0].shape());
        let axis = wrap_dim("stack", dim, shape.len() + 1)?;
        if let Some(place) = tensors.iter().position(|part| part.shape() != &shape[..]) {
            let (first, odd) = (ShapeText(&shape), ShapeText(tensors[place].shape()));
            bail!(Runtime, "stack: tensor 0 has shape {first}, but tensor {place} has {odd}");
        }
        shape.insert(axis, tensors.len());
        join("stack", tensors, &shape, axis, true)
    }

    /// Joins vectors end to end, and other tensors along dimension 1.
    pub fn hstack(tensors: &[Tensor]) -> Result<Tensor> {
        let parts = raised("hstack", tensors, 1, &|x| x.flatten(0, -1))?;
        Tensor::cat(&parts, i64::from(parts[0].rank() > 1))
    }

    /// Joins along dimension 0, with vectors as rows.
    pub fn vstack(tensors: &[Tensor]) -> Result<Tensor> {
        Tensor::cat(&raised("vstack", tensors, 2, &|x| x.reshape([1, x.numel()]))?, 0)
    }

    /// Joins along dimension 1, with vectors as columns.
    pub fn column_stack(tensors: &[Tensor]) -> Result<Tensor> {
        Tensor::cat(&raised("column_stack", tensors, 2, &|x| x.reshape([x.numel(), 1]))?, 1)
    }

    /// Joins along dimension 2, with vectors as rows and matrices as layers.
    pub fn dstack(tensors: &[Tensor]) -> Result<Tensor> {
        let layer = |x: &Tensor| match x.rank() {
            2 => x.unsqueeze(2),
            _ => x.reshape([1, x.numel(), 1]),
        };
        Tensor::cat(&raised("dstack", tensors, 3, &layer)?, 2)
    }
}

/// The tensors, with those of less than `rank` passed through `raise`.
fn raised(
    op: &str,
    tensors: &[Tensor],
    rank: usize,
    raise: &dyn Fn(&Tensor) -> Result<Tensor>,
) -> Result<Vec<Tensor>> {
    ensure!(!tensors.is_empty(), Runtime, "{op}: needs at least one tensor");
    tensors.iter().map(|x| if x.rank() < rank { raise(x) } else { Ok(x.clone()) }).collect()
}

/// Copies each part into its slice of the result; the copies fuse with what computes the parts.
fn join(
    op: &'static str,
    parts: &[Tensor],
    shape: &[usize],
    axis: usize,
    stacked: bool,
) -> Result<Tensor> {
    let device = same_device(op, parts)?;
    let dtype = parts.iter().try_fold(parts[0].dtype(), |a, b| promote_types(a, b.dtype()))?;
    let mut out = Tensor::allocate(shape, dtype, device)?;
    let format =
        if shape.len() == 4 { MemoryFormat::ChannelsLast } else { MemoryFormat::ChannelsLast3d };
    if !stacked && parts.iter().all(|part| !part.is_contiguous() && part.is_contiguous_in(format)) {
        out = Tensor::allocate_with(out.layout_in(op, format)?, dtype, device)?;
    }

    let mut starts = SmallVec::<[usize; 5]>::from_elem(0, parts.len() + 1);
    for (place, part) in parts.iter().enumerate() {
        let length = if stacked { 1 } else { part.shape().get(axis).copied().unwrap_or(0) };
        starts[place + 1] = starts[place] + length;
        if part.numel() > 0 {
            let mut slice = out.layout().clone();
            slice.offset = starts[place] * slice.strides[axis] as usize;
            slice.shape[axis] = length;
            if stacked {
                slice.shape.remove(axis);
                slice.strides.remove(axis);
            }
            out.with_layout(slice).write_copy(part)?;
        }
    }
    if dtype == DType::I64
        && let Some((low, high)) =
            parts.iter().try_fold((i64::MAX, i64::MIN), |(low, high), part| {
                part.value_range().map(|(least, most)| (low.min(least), high.max(most)))
            })
    {
        out.set_value_range(low, high);
    }

    Derivative::of(if stacked { "StackBackward0" } else { "CatBackward0" }, parts)
        .linear(&|tangents| join(op, tangents, shape, axis, stacked))
        .each(out, move |pass, place| {
            let (grad, start) = (pass.grad(), starts[place] as i64);
            match starts[place + 1] - starts[place] {
                0 => Tensor::filled(pass.input_shape(place), 0, dtype, device),
                _ if stacked => grad.select(axis as i64, start),
                length => grad.narrow(axis as i64, start, length as i64),
            }
        })
}
