//! Splits a kernel into what its shader depends on and the parameters of a dispatch.

use rushlight_ir::{Access, Kernel};

use super::bindings::{Element, Usage};
use super::geometry::{Geometry, Packing, THREADS};
use super::{Lowering, values};
use crate::{Dispatch, FAULT_BYTES, Memory, Window};

/// Stands for a stride that is neither 0 nor 1, and so is a parameter.
pub(super) const ANY_STRIDE: isize = 2;

/// The key of a kernel's shader.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Form {
    /// With its sizes, offsets and scalars erased, and bindings in place of buffers.
    pub kernel: Kernel,
    pub usage: Vec<Usage>,
    /// Of each binding.
    pub elements: Vec<Element>,
    pub packing: Packing,
    pub packed: Vec<bool>,
    /// Whether axis 0 picks the segment of the row that is folded.
    pub segmented: bool,
}

impl Lowering<'_> {
    /// Adds one dispatch for a kernel that fits the limits. If it has `segments`, they are its
    /// axis 0, which `geometry` does not know of.
    pub(super) fn dispatch(
        &mut self,
        kernel: &Kernel,
        geometry: &Geometry,
        segments: Option<usize>,
    ) -> Option<()> {
        let usage = Usage::of(kernel);
        let bindings = self.bind(kernel, &usage, &geometry.packed)?;
        let erase = |(access, &binding): (&Access, &usize)| {
            let strides =
                access.strides.iter().map(|&s| if s == 0 || s == 1 { s } else { ANY_STRIDE });
            Access { buffer: binding, dtype: access.dtype, offset: 0, strides: strides.collect() }
        };
        let mut dispatch = Dispatch::new(Form {
            kernel: Kernel {
                shape: kernel.shape.iter().map(|_| 2).collect(),
                outer_rank: kernel.outer_rank,
                accesses: kernel.accesses.iter().zip(&bindings.of_access).map(erase).collect(),
                code: kernel.code.clone(),
                stores: kernel.stores.clone(),
                scalars: Vec::new(),
            },
            usage: usage.clone(),
            elements: bindings.arrays.iter().map(|array| array.1).collect(),
            packing: geometry.packing,
            packed: geometry.packed.clone(),
            segmented: segments.is_some(),
        });

        for (index, &(window, element, writable)) in bindings.arrays.iter().enumerate() {
            let bind = if writable { Dispatch::write } else { Dispatch::read };
            bind(&mut dispatch, ("b", index), element.wgsl(), window);
        }
        if values::can_fault(kernel) {
            let window = Window { memory: Memory::Fault, start: 0, end: FAULT_BYTES };
            dispatch.write("fault", "atomic<u32>", window);
        }
        for (number, &scalar) in kernel.scalars.iter().enumerate() {
            dispatch.scalar(number, scalar);
        }
        let rank = kernel.shape.len();
        for (index, access) in kernel.accesses.iter().enumerate() {
            if usage[index].touches_memory() {
                let start = bindings.arrays[bindings.of_access[index]].0.start;
                dispatch.u32(("offset", index), access.offset - start / access.dtype.size());
            }
            if usage[index].counted {
                dispatch.u32(("origin_low", index), access.offset);
                dispatch.u32(("origin_high", index), (access.offset as u64 >> 32) as usize);
            }
            for (axis, &stride) in access.strides.iter().enumerate() {
                if stride != 0 && stride != 1 {
                    dispatch.stride(("stride", index * rank + axis), stride);
                }
            }
        }
        add_grid(&mut dispatch, kernel, geometry, segments);
        self.lowered.push(dispatch, self.target)
    }
}

fn add_grid(
    dispatch: &mut Dispatch,
    kernel: &Kernel,
    geometry: &Geometry,
    segments: Option<usize>,
) {
    // One axis is counted in packs.
    let mut sizes = kernel.shape.clone();
    if let Some(axis) = geometry.packing.axis(kernel) {
        dispatch.u32("last_size", sizes[axis]);
        sizes[axis] = sizes[axis].div_ceil(geometry.packing.width());
    }
    for (axis, &size) in sizes.iter().enumerate() {
        dispatch.u32(("size", axis), size);
    }
    let rows: usize = sizes[..kernel.outer_rank].iter().product();
    let Geometry { packs, parts, columns, .. } = *geometry;
    let group_rows = THREADS / parts;
    dispatch.u32("rows", rows).over(rows.div_ceil(group_rows));
    if kernel.outer_rank < sizes.len() {
        let (part_shift, row_shift) =
            if columns { (group_rows.ilog2(), 0) } else { (0, parts.ilog2()) };
        dispatch.u32("packs", packs).u32("parts", parts).u32("group_rows", group_rows);
        dispatch.u32("part_shift", part_shift as usize).u32("row_shift", row_shift as usize);
        if let Some(segments) = segments {
            dispatch.u32("segment_packs", packs.div_ceil(segments).next_multiple_of(parts));
        }
    }
}
