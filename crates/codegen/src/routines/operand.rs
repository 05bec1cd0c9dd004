//! A routine's operand, and the rearrangements that bring it into the form a shader expects.

use std::ops::Range;

use rushlight_ir::{DType, Layout, View};

use crate::{Memory, Target, Window};

/// Shaders count in 32 bits, with room to round up.
pub(super) const MAX_COUNT: usize = 1 << 30;

/// The rank to which [`merge`] pads, so that most calls share a shader.
const USUAL_RANK: usize = 2;

#[derive(Clone, Debug)]
pub(super) struct Operand {
    pub memory: Memory,
    /// The size of the whole memory.
    pub bytes: usize,
    pub dtype: DType,
    pub layout: Layout,
}

impl Operand {
    pub fn new(view: &View, buffer_bytes: &[usize]) -> Option<Self> {
        view.layout.shape.iter().all(|&size| size <= MAX_COUNT).then(|| Self {
            memory: Memory::Step(view.buffer),
            bytes: buffer_bytes[view.buffer],
            dtype: view.dtype,
            layout: view.layout.clone(),
        })
    }

    /// Stands for scratch memory while a call is cut, so that each piece's scratch can be bound.
    pub fn placeholder(dtype: DType, shape: &[usize]) -> Self {
        let layout = Layout::contiguous(shape);
        Self { memory: Memory::Scratch(usize::MAX), bytes: usize::MAX, dtype, layout }
    }

    pub fn rank(&self) -> usize {
        self.layout.rank()
    }

    pub fn size(&self, dim: usize) -> usize {
        self.layout.shape[dim]
    }

    pub fn stride(&self, dim: usize) -> isize {
        self.layout.strides[dim]
    }

    /// The number of points in some of the dimensions.
    pub fn count(&self, dims: Range<usize>) -> usize {
        self.layout.shape[dims].iter().product()
    }

    pub fn window(&self, target: &Target) -> Option<Window> {
        let (low, high) = self.layout.span();
        let width = self.dtype.size();
        let needed = low as usize * width..(high as usize + 1).checked_mul(width)?;
        target.window(self.memory, self.bytes, needed)
    }

    /// Whether runs of four along `dim` can be moved as aligned vectors.
    pub fn has_quads_along(&self, dim: usize) -> bool {
        let aligned = self.layout.dims().enumerate().all(|(index, (size, stride))| {
            if index == dim { stride == 1 && size % 4 == 0 } else { size == 1 || stride % 4 == 0 }
        });
        aligned && self.layout.offset.is_multiple_of(4)
    }

    pub fn narrow(&mut self, dim: usize, range: Range<usize>) {
        let shift = range.start as isize * self.stride(dim);
        self.layout.offset = self.layout.offset.wrapping_add_signed(shift);
        self.layout.shape[dim] = range.len();
    }

    pub fn transpose(&mut self, first: usize, second: usize) {
        self.layout.shape.swap(first, second);
        self.layout.strides.swap(first, second);
    }

    pub fn permute(&mut self, order: &[usize]) {
        self.layout.shape = order.iter().map(|&dim| self.size(dim)).collect();
        self.layout.strides = order.iter().map(|&dim| self.stride(dim)).collect();
    }

    /// Gives a contiguous operand another shape.
    pub fn reshape(&mut self, shape: &[usize]) {
        self.layout = Layout { offset: self.layout.offset, ..Layout::contiguous(shape) };
    }

    fn insert(&mut self, dim: usize) {
        self.layout.shape.insert(dim, 1);
        self.layout.strides.insert(dim, 0);
    }

    fn remove(&mut self, dim: usize) {
        self.layout.shape.remove(dim);
        self.layout.strides.remove(dim);
    }
}

/// Rewrites `dims`, whose sizes the operands share, as few dimensions that list the same elements
/// in the same order. Returns how many they now are: a compound dimension of that rank.
pub(super) fn merge(operands: &mut [Operand], dims: Range<usize>) -> usize {
    let (mut dim, mut end) = (dims.start, dims.end);
    while dim < end {
        let size = operands[0].size(dim);
        let continues = |x: &Operand| x.stride(dim - 1) == x.stride(dim) * size as isize;
        if size == 1 {
            operands.iter_mut().for_each(|x| x.remove(dim));
        } else if dim > dims.start && operands.iter().all(continues) {
            for x in operands.iter_mut() {
                x.layout.shape[dim] *= x.size(dim - 1);
                x.remove(dim - 1);
            }
        } else {
            dim += 1;
            continue;
        }
        end -= 1;
    }
    let rank = end - dims.start;
    for _ in rank..USUAL_RANK {
        operands.iter_mut().for_each(|x| x.insert(end));
    }
    rank.max(USUAL_RANK)
}
