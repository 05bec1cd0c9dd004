//! Arithmetic on layouts: size checks, the strides of results, and reshaping without a copy.

use std::cmp::Ordering;

use rushlight_ir::MAX_RANK;

use crate::prelude::*;

type Order = SmallVec<[usize; 5]>;

/// The bytes that a dense tensor of this shape takes, if such a tensor can exist.
#[inline]
pub(crate) fn checked_bytes(shape: &[usize], dtype: DType) -> Result<usize> {
    check_rank(shape.len())?;
    // Empty dimensions count as 1, so that the strides fit as well.
    let bytes = shape.iter().try_fold(dtype.size(), |bytes, &size| bytes.checked_mul(size.max(1)));
    match bytes {
        Some(bytes) if bytes <= isize::MAX as usize => {
            Ok(if shape.contains(&0) { 0 } else { bytes })
        }
        _ => bail!(Runtime, "the size of a {dtype} tensor of shape {} overflows", ShapeText(shape)),
    }
}

#[inline]
pub(crate) fn check_rank(rank: usize) -> Result<()> {
    ensure!(rank <= MAX_RANK, Runtime, "a tensor has at most {MAX_RANK} dimensions, not {rank}");
    Ok(())
}

/// The lowest and highest place of a layout that is not empty, whatever its strides.
pub(crate) fn wide_span(layout: &Layout) -> (i128, i128) {
    let start = layout.offset as i128;
    layout.dims().fold((start, start), |(low, high), (size, stride)| {
        let reach = (size as i128 - 1).saturating_mul(stride as i128);
        (low.saturating_add(reach.min(0)), high.saturating_add(reach.max(0)))
    })
}

/// Refuses a layout that reaches outside a storage of `bytes` bytes.
pub(crate) fn check_bounds(op: &str, layout: &Layout, dtype: DType, bytes: usize) -> Result<()> {
    let (low, high) = wide_span(layout);
    let is_inside = layout.shape.contains(&0) || low >= 0 && high < (bytes / dtype.size()) as i128;
    ensure!(
        is_inside && layout.shape.len() == layout.strides.len(),
        Runtime,
        "{op}: sizes {}, strides {} and offset {} of {dtype} are out of bounds for a storage of \
         {bytes} bytes",
        ShapeText(&layout.shape),
        ShapeText(&layout.strides),
        layout.offset
    );
    Ok(())
}

/// The dense layout whose dimensions vary fastest to slowest in this order.
pub(crate) fn dense_in_order(shape: &[usize], order: &[usize]) -> Layout {
    let mut strides = Strides::from_elem(0, shape.len());
    let mut step = 1isize;
    for &dim in order {
        strides[dim] = step;
        step = step.wrapping_mul(shape[dim].max(1) as isize);
    }
    Layout { shape: Shape::from_slice(shape), strides, offset: 0 }
}

/// A dense layout of `shape` that orders its dimensions as the first of `sources` to have an
/// opinion does. The sources broadcast to `shape`.
pub(crate) fn dense_like<'a>(
    shape: &[usize],
    sources: impl Iterator<Item = &'a Layout> + Clone,
) -> Layout {
    if sources.clone().all(Layout::is_contiguous) {
        return Layout::contiguous(shape);
    }
    let stride = |source: &Layout, dim: usize| {
        let own = (dim + source.rank()).checked_sub(shape.len())?;
        let moves = source.shape[own] == shape[dim] && source.strides[own] != 0;
        moves.then(|| source.strides[own].unsigned_abs())
    };
    let compare = |a: usize, b: usize| {
        sources.clone().find_map(|source| match stride(source, a)?.cmp(&stride(source, b)?) {
            Ordering::Equal => (shape[a] > shape[b]).then_some(Ordering::Greater),
            order => Some(order),
        })
    };
    // An insertion sort, since some pairs of dimensions have no order.
    let mut order: Order = (0..shape.len()).rev().collect();
    for next in 1..order.len() {
        let mut place = next;
        for earlier in (0..next).rev() {
            match compare(order[earlier], order[place]) {
                Some(Ordering::Greater) => {
                    order.swap(earlier, place);
                    place = earlier;
                }
                Some(_) => break,
                None => {}
            }
        }
    }
    dense_in_order(shape, &order)
}

/// The usual case of [`dense_like`], found in one pass: the first layout is row-major to the last
/// stride, and the others broadcast to it.
#[inline]
pub(crate) fn widest_plain<'a>(
    mut layouts: impl Iterator<Item = &'a Layout>,
) -> Option<&'a Layout> {
    let is_plain = |layout: &Layout| {
        let next = |step: isize, (size, stride): (usize, isize)| {
            (stride == step && size > 0).then(|| step.wrapping_mul(size as isize))
        };
        layout.dims().rev().try_fold(1, next).is_some()
    };
    let first = layouts.next().filter(|first| is_plain(first))?;
    layouts
        .all(|other| broadcasts_to(&other.shape, &first.shape) && is_plain(other))
        .then_some(first)
}

/// The strides under which `layout` reads as `shape`, of as many elements, if there are any.
pub(crate) fn view_strides(layout: &Layout, shape: &[usize]) -> Option<Strides> {
    if layout.shape[..] == *shape && layout.numel() == 0 {
        return Some(layout.strides.clone());
    }
    if layout.is_contiguous() {
        return Some(Layout::contiguous(shape).strides);
    }
    // Evenly spaced runs of elements, innermost first; a new dimension cannot straddle two.
    let mut runs: SmallVec<[(usize, isize); 5]> = SmallVec::new();
    for (size, stride) in layout.dims().rev().filter(|&(size, _)| size != 1) {
        match runs.last_mut() {
            Some((length, step)) if *length as isize * *step == stride => *length *= size,
            _ => runs.push((size, stride)),
        }
    }
    let mut runs = runs.into_iter();
    let (mut left, mut step) = runs.next()?;
    let mut strides = Strides::from_elem(0, shape.len());
    for (stride, &size) in strides.iter_mut().zip(shape).rev() {
        if left == 1 && size != 1 {
            (left, step) = runs.next()?;
        }
        if !left.is_multiple_of(size) {
            return None;
        }
        *stride = step;
        (left, step) = (left / size, step * size as isize);
    }
    Some(strides)
}

/// A dimension whose steps may land inside the reach of the finer ones, and how many steps clear
/// that reach. `None` means that no place is named twice.
pub(crate) fn overlapping_dim(layout: &Layout) -> Option<(usize, usize)> {
    let mut order: Order = (0..layout.rank()).filter(|&dim| layout.shape[dim] > 1).collect();
    order.sort_unstable_by_key(|&dim| layout.strides[dim].unsigned_abs());
    let mut reach = 1;
    for dim in order {
        let (size, stride) = (layout.shape[dim], layout.strides[dim].unsigned_abs());
        if stride < reach {
            return Some((dim, if stride == 0 { size } else { reach.div_ceil(stride).min(size) }));
        }
        reach += (size - 1) * stride;
    }
    None
}

/// The layout with a last dimension for the real and imaginary parts, counted in real elements.
pub(crate) fn interleaved(layout: &Layout) -> Layout {
    let mut parts = part_layout(layout, 0);
    parts.shape.push(2);
    parts.strides.push(1);
    parts
}

/// Where the real (0) or imaginary (1) parts of a complex layout are, counted in real elements.
pub(crate) fn part_layout(layout: &Layout, part: usize) -> Layout {
    let strides = layout.strides.iter().map(|stride| stride.wrapping_mul(2)).collect();
    Layout { shape: layout.shape.clone(), strides, offset: 2 * layout.offset + part }
}

impl Tensor {
    /// The dense layout that a copy in `format` has.
    pub(crate) fn layout_in(&self, op: &str, format: MemoryFormat) -> Result<Layout> {
        let order: &[usize] = match format {
            MemoryFormat::Preserve => return Ok(self.dense_layout()),
            MemoryFormat::Contiguous => return Ok(Layout::contiguous(self.shape())),
            MemoryFormat::ChannelsLast => &[1, 3, 2, 0],
            MemoryFormat::ChannelsLast3d => &[1, 4, 3, 2, 0],
        };
        ensure!(
            self.rank() == order.len(),
            Runtime,
            "{op}: this channels-last format needs a tensor of rank {}, not of shape {}",
            order.len(),
            ShapeText(self.shape())
        );
        Ok(dense_in_order(self.shape(), order))
    }

    /// A dense layout with this tensor's order of dimensions.
    pub(crate) fn dense_layout(&self) -> Layout {
        let layout = self.layout();
        let is_plain = layout.numel() > 0 && layout.strides.iter().all(|&stride| stride > 0);
        if is_plain && (layout.is_contiguous() || layout.is_dense()) {
            return Layout::new(&layout.shape, &layout.strides, 0);
        }
        dense_like(&layout.shape, [layout].into_iter())
    }

    /// Whether the strides are those of `layout`, wherever they matter.
    pub(crate) fn is_strided_as(&self, layout: &Layout) -> bool {
        self.layout()
            .dims()
            .zip(&layout.strides)
            .all(|((size, own), &other)| size < 2 || own == other)
    }

    /// Whether the elements are stored without gaps in the order of `format`.
    pub fn is_contiguous_in(&self, format: MemoryFormat) -> bool {
        match format {
            MemoryFormat::Preserve | MemoryFormat::Contiguous => self.is_contiguous(),
            _ => self.layout_in("is_contiguous", format).is_ok_and(|to| self.is_strided_as(&to)),
        }
    }
}
