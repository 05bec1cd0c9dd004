//! The types of the arguments that many operations share.

use std::ops::Deref;

use crate::prelude::*;

/// A tensor or a plain number.
#[derive(Clone, Copy, Debug)]
pub enum Operand<'a> {
    /// A tensor, which is broadcast.
    Tensor(&'a Tensor),
    /// A number, which takes on the dtype of the tensors beside it where it can.
    Scalar(Scalar),
}

impl<'a> Operand<'a> {
    /// The tensor, unless this is a number.
    #[inline]
    pub fn tensor(self) -> Option<&'a Tensor> {
        match self {
            Self::Tensor(tensor) => Some(tensor),
            Self::Scalar(_) => None,
        }
    }

    #[inline]
    pub(crate) fn category(self) -> Category {
        match self {
            Self::Tensor(tensor) => tensor.dtype().category(),
            Self::Scalar(value) => value.category(),
        }
    }

    #[inline]
    pub(crate) fn shape(self) -> &'a [usize] {
        self.tensor().map_or(&[], Tensor::shape)
    }
}

impl<'a> From<&'a Tensor> for Operand<'a> {
    #[inline]
    fn from(tensor: &'a Tensor) -> Self {
        Self::Tensor(tensor)
    }
}

macro_rules! operand_from {
    ($($number:ty),+) => {$(
        impl From<$number> for Operand<'_> {
            #[inline]
            fn from(value: $number) -> Self {
                Self::Scalar(value.into())
            }
        }
    )+};
}

operand_from!(Scalar, bool, i32, i64, usize, f32, f64);

/// The order in which a new tensor's elements are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MemoryFormat {
    /// The order of the source.
    #[default]
    Preserve,
    /// Row-major.
    Contiguous,
    /// `(N, C, H, W)` stored as `(N, H, W, C)`.
    ChannelsLast,
    /// `(N, C, D, H, W)` stored as `(N, D, H, W, C)`.
    ChannelsLast3d,
}

/// A list of integers, such as a shape: made from an array, slice or vector of them.
#[derive(Clone, Debug, Default)]
pub struct Sizes(SmallVec<[i64; 5]>);

impl Sizes {
    /// The list as a shape.
    pub(crate) fn resolve(&self, op: &str) -> Result<Shape> {
        ensure!(
            self.iter().all(|&size| size >= 0),
            Runtime,
            "{op}: the shape {} has a negative dimension",
            ShapeText(self)
        );
        Ok(self.iter().map(|&size| usize::try_from(size).unwrap_or(usize::MAX)).collect())
    }
}

impl Deref for Sizes {
    type Target = [i64];

    fn deref(&self) -> &[i64] {
        &self.0
    }
}

/// The dimensions that an operation acts on: one, a list, or [`Dims::ALL`]. Negative ones count
/// from the end, and an empty list means all.
#[derive(Clone, Debug)]
pub struct Dims(Choice);

#[derive(Clone, Debug)]
enum Choice {
    All,
    List(Sizes),
    Set(DimSet),
}

impl Dims {
    /// Every dimension.
    pub const ALL: Self = Self(Choice::All);

    /// A 0-d tensor accepts 0 and -1, and gives the empty set.
    pub(crate) fn resolve(&self, op: &str, rank: usize) -> Result<DimSet> {
        match &self.0 {
            Choice::List(dims) if !dims.is_empty() => DimSet::listed(op, dims, rank),
            Choice::Set(set) => Ok(*set),
            _ => Ok(DimSet::all(rank)),
        }
    }

    /// Whether no dimension is named.
    pub(crate) fn is_all(&self) -> bool {
        matches!(self.0, Choice::All) || self.is_empty_list()
    }

    pub(crate) fn is_empty_list(&self) -> bool {
        matches!(&self.0, Choice::List(dims) if dims.is_empty())
    }
}

impl From<&Dims> for Dims {
    fn from(dims: &Dims) -> Self {
        dims.clone()
    }
}

impl From<DimSet> for Dims {
    fn from(set: DimSet) -> Self {
        Self(Choice::Set(set))
    }
}

impl From<Option<&[i64]>> for Dims {
    fn from(dims: Option<&[i64]>) -> Self {
        dims.map_or(Self::ALL, Self::from)
    }
}

impl From<Option<i64>> for Dims {
    fn from(dim: Option<i64>) -> Self {
        dim.map_or(Self::ALL, Self::from)
    }
}

impl<T: Into<Sizes>> From<T> for Dims {
    fn from(dims: T) -> Self {
        Self(Choice::List(dims.into()))
    }
}

macro_rules! sizes_from {
    ($($integer:ty),+) => {$(
        impl From<&[$integer]> for Sizes {
            fn from(list: &[$integer]) -> Self {
                Self(list.iter().map(|&size| i64::try_from(size).unwrap_or(i64::MAX)).collect())
            }
        }

        impl From<$integer> for Sizes {
            fn from(size: $integer) -> Self {
                Self::from(&[size][..])
            }
        }

        sizes_from!(@list $integer: [const N: usize] [$integer; N]);
        sizes_from!(@list $integer: [const N: usize] &[$integer; N]);
        sizes_from!(@list $integer: [const N: usize] SmallVec<[$integer; N]>);
        sizes_from!(@list $integer: [const N: usize] &SmallVec<[$integer; N]>);
        sizes_from!(@list $integer: [] Vec<$integer>);
        sizes_from!(@list $integer: [] &Vec<$integer>);
    )+};
    (@list $integer:ty: [$($generics:tt)*] $list:ty) => {
        impl<$($generics)*> From<$list> for Sizes {
            fn from(list: $list) -> Self {
                Self::from(&list[..])
            }
        }
    };
}

sizes_from!(i32, i64, usize);

/// Checked dimensions of one tensor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct DimSet(u64);

impl DimSet {
    pub fn all(rank: usize) -> Self {
        Self(u64::MAX.checked_shr(64 - rank.min(64) as u32).unwrap_or(0))
    }

    pub fn one(dim: usize) -> Self {
        Self(1 << dim)
    }

    /// Exactly the dimensions listed, each of which may appear once.
    pub fn listed(op: &str, dims: &[i64], rank: usize) -> Result<Self> {
        let mut set = Self(0);
        for &dim in dims {
            let dim = wrap_dim(op, dim, rank)?;
            ensure!(
                !set.contains(dim),
                Runtime,
                "{op}: dimension {dim} appears more than once in {}",
                ShapeText(dims)
            );
            set.0 |= 1 << dim;
        }
        Ok(Self(set.0 & Self::all(rank).0))
    }

    #[inline]
    pub fn contains(self, dim: usize) -> bool {
        dim < 64 && self.0 >> dim & 1 == 1
    }

    /// The dimensions in rising order.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        (0..64 - self.0.leading_zeros() as usize).filter(move |&dim| self.contains(dim))
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// How many elements of `shape` fold into one.
    pub fn count(self, shape: &[usize]) -> usize {
        self.iter().fold(1, |count, dim| count.wrapping_mul(shape[dim]))
    }

    /// `shape` with these dimensions of size 1.
    pub fn kept_shape(self, shape: &[usize]) -> Shape {
        let sizes = shape.iter().enumerate();
        sizes.map(|(dim, &size)| if self.contains(dim) { 1 } else { size }).collect()
    }

    /// `shape` without these dimensions.
    pub fn dropped_shape(self, shape: &[usize]) -> Shape {
        (0..shape.len()).filter(|&dim| !self.contains(dim)).map(|dim| shape[dim]).collect()
    }
}

impl FromIterator<usize> for DimSet {
    fn from_iter<I: IntoIterator<Item = usize>>(dims: I) -> Self {
        Self(dims.into_iter().fold(0, |set, dim| set | 1 << dim))
    }
}

/// Checks a dimension and counts a negative one from the end. Rank 0 counts as rank 1.
#[inline]
pub fn wrap_dim(op: &str, dim: i64, rank: usize) -> Result<usize> {
    let rank = rank.max(1) as i64;
    ensure!(
        (-rank..rank).contains(&dim),
        Index,
        "{op}: Dimension out of range (expected to be in range of [{}, {}], but got {dim})",
        -rank,
        rank - 1
    );
    Ok(if dim < 0 { dim + rank } else { dim } as usize)
}
