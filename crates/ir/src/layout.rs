//! How a tensor's elements are placed in its storage.

use std::fmt;

use smallvec::SmallVec;

/// The most dimensions that a tensor may have, as in PyTorch.
pub const MAX_RANK: usize = 64;

pub type Shape = SmallVec<[usize; 5]>;
pub type Strides = SmallVec<[isize; 5]>;

/// Element `i` lives at `offset + Σ i[d] * strides[d]`, counted in elements.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Layout {
    pub shape: Shape,
    pub strides: Strides,
    pub offset: usize,
}

impl Clone for Layout {
    // Copies whole slices, which `SmallVec`'s own `clone` does not.
    #[inline]
    fn clone(&self) -> Self {
        Self::new(&self.shape, &self.strides, self.offset)
    }
}

impl Layout {
    #[inline]
    pub fn new(shape: &[usize], strides: &[isize], offset: usize) -> Self {
        Self { shape: Shape::from_slice(shape), strides: Strides::from_slice(strides), offset }
    }

    /// The row-major layout of `shape`.
    pub fn contiguous(shape: &[usize]) -> Self {
        let mut strides = Strides::from_elem(0, shape.len());
        let mut step = 1isize;
        for (stride, &size) in strides.iter_mut().zip(shape).rev() {
            *stride = step;
            step = step.wrapping_mul(size.max(1) as isize);
        }
        Self { shape: Shape::from_slice(shape), strides, offset: 0 }
    }

    #[inline]
    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    #[inline]
    pub fn numel(&self) -> usize {
        self.shape.iter().fold(1, |count, &size| count.wrapping_mul(size))
    }

    /// The `(size, stride)` of each dimension.
    #[inline]
    pub fn dims(&self) -> impl DoubleEndedIterator<Item = (usize, isize)> + Clone + '_ {
        self.shape.iter().copied().zip(self.strides.iter().copied())
    }

    /// Whether the elements follow each other in row-major order.
    pub fn is_contiguous(&self) -> bool {
        let mut step = 1;
        let ordered = self.dims().rev().filter(|&(size, _)| size != 1).all(|(size, stride)| {
            stride == std::mem::replace(&mut step, stride.wrapping_mul(size as isize))
        });
        ordered || self.numel() == 0
    }

    /// Whether the elements fill one range, each place once, in some order of the dimensions.
    pub fn is_dense(&self) -> bool {
        let mut dims: SmallVec<[_; 5]> = self.dims().filter(|&(size, _)| size != 1).collect();
        dims.sort_unstable_by_key(|&(_, stride)| stride);
        let mut step = 1;
        let packed = dims.into_iter().all(|(size, stride)| {
            stride == std::mem::replace(&mut step, stride.wrapping_mul(size as isize))
        });
        packed || self.numel() == 0
    }

    /// The lowest and the highest place of a layout that is not empty.
    pub fn span(&self) -> (isize, isize) {
        let start = self.offset as isize;
        self.dims().fold((start, start), |(low, high), (size, stride)| {
            let reach = (size as isize - 1) * stride;
            (low + reach.min(0), high + reach.max(0))
        })
    }

    /// Calls `visit` with the place of each element, in row-major order.
    pub fn for_each_place(&self, mut visit: impl FnMut(usize)) {
        if self.numel() == 0 {
            return;
        }
        let (run, step) = self.dims().next_back().unwrap_or((1, 0));
        let mut index = Shape::from_elem(0, self.rank().saturating_sub(1));
        let mut start = self.offset as isize;
        'rows: loop {
            (0..run as isize).for_each(|i| visit((start + i * step) as usize));
            for dim in (0..index.len()).rev() {
                index[dim] += 1;
                start += self.strides[dim];
                if index[dim] < self.shape[dim] {
                    continue 'rows;
                }
                start -= self.strides[dim] * index[dim] as isize;
                index[dim] = 0;
            }
            return;
        }
    }
}

/// The shape to which both shapes broadcast, if there is one.
pub fn broadcast_shapes(a: &[usize], b: &[usize]) -> Option<Shape> {
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let mut shape = Shape::from_slice(long);
    for (size, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        if *size == 1 {
            *size = other;
        } else if other != 1 && other != *size {
            return None;
        }
    }
    Some(shape)
}

/// Shows sizes or dimensions in a message as Python would: `(32, 128)`, `(3,)`, `()`.
pub struct ShapeText<'a, T>(pub &'a [T]);

impl<T: fmt::Display> fmt::Display for ShapeText<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes: Vec<String> = self.0.iter().map(T::to_string).collect();
        write!(f, "({}{})", sizes.join(", "), if sizes.len() == 1 { "," } else { "" })
    }
}
