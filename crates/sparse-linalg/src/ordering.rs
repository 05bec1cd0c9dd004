//! Orders of the columns that keep fill low, by faer.

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::sparse::linalg::{amd, colamd};
use faer::sparse::{FaerError, SymbolicSparseColMatRef};
use rushlight_ir::{Result, error};

use crate::lines::Pattern;

/// How to order the columns of a matrix before it is factored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ordering {
    /// `Symmetric` while pivots can stay on the diagonal of a nearly symmetric pattern, else `Colamd`.
    #[default]
    Auto,
    /// As they are.
    Natural,
    /// Approximate minimum degree for `AᵀA`.
    Colamd,
    /// Approximate minimum degree for `A + Aᵀ`.
    Symmetric,
}

impl Ordering {
    /// The order that suits pivots on the diagonal, or anywhere.
    pub(crate) fn of(self, rows: &Pattern, on_diagonal: bool) -> Result<Vec<u32>> {
        match self {
            Self::Natural => Ok((0..rows.width as u32).collect()),
            Self::Auto if !on_diagonal => colamd(rows),
            Self::Colamd => colamd(rows),
            Self::Auto | Self::Symmetric => {
                let needed = amd::order_scratch::<usize>(rows.width, rows.indices.len());
                ordered(rows, needed, &|order, inverse, a, stack| {
                    amd::order(order, inverse, a, Default::default(), stack).map(drop)
                })
            }
        }
    }
}

/// Whether the diagonal is stored, and most other entries have a mirror image.
pub fn is_nearly_symmetric(rows: &Pattern) -> bool {
    let size = rows.count();
    let mirrored = rows.entries().filter(|&(i, j, ())| i != j && rows.get(j, i).is_some());
    (0..size).all(|i| rows.get(i, i).is_some()) && 2 * mirrored.count() + size >= rows.indices.len()
}

/// The columns in COLAMD's order.
pub fn colamd(rows: &Pattern) -> Result<Vec<u32>> {
    let needed = colamd::order_scratch::<usize>(rows.count(), rows.width, rows.indices.len());
    ordered(rows, needed, &|order, inverse, a, stack| {
        colamd::order(order, inverse, a, Default::default(), stack)
    })
}

type Method = dyn Fn(
    &mut [usize],
    &mut [usize],
    SymbolicSparseColMatRef<'_, usize>,
    &mut MemStack,
) -> Result<(), FaerError>;

fn ordered(rows: &Pattern, needed: StackReq, method: &Method) -> Result<Vec<u32>> {
    let size = rows.width;
    if rows.indices.is_empty() {
        return Ok((0..size as u32).collect());
    }
    let columns = rows.transposed();
    let indices = Vec::from_iter(columns.indices.iter().map(|&index| index as usize));
    let a =
        SymbolicSparseColMatRef::new_checked(rows.count(), size, &columns.starts, None, &indices);
    let full = || error!(OutOfMemory, "cpu: out of memory while ordering {size} columns");
    // faer counts too little room for the elbow space of a matrix with few entries.
    let needed = needed.and(StackReq::new::<usize>(4 * (size + rows.count()) + 64));
    let mut memory = MemBuffer::try_new(needed).map_err(|_| full())?;
    let (mut order, mut inverse) = (vec![0; size], vec![0; size]);
    method(&mut order, &mut inverse, a, MemStack::new(&mut memory)).map_err(|_| full())?;
    Ok(order.into_iter().map(|column| column as u32).collect())
}
