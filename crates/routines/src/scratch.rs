//! Working memory, which each thread keeps from call to call.

use std::cell::RefCell;
use std::marker::PhantomData;

use bytemuck::Pod;
use rushlight_ir::{Result, error};

use crate::matrix::Matrix;

/// A thread keeps no block larger than this.
const KEPT_BYTES: usize = 8 << 20;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

thread_local! {
    /// A stack, so that the same nesting of uses meets the same blocks again.
    static SPARE: RefCell<Vec<Vec<CacheLine>>> = const { RefCell::new(Vec::new()) };
}

/// Elements with arbitrary contents, aligned to a cache line.
pub struct Scratch<T> {
    block: Vec<CacheLine>,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Scratch<T> {
    pub fn new(len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>());
        let lines = bytes.div_ceil(size_of::<CacheLine>());
        let mut block =
            SPARE.try_with(|spare| spare.borrow_mut().pop()).ok().flatten().unwrap_or_default();
        if block.len() < lines {
            block = Vec::new();
            block.try_reserve_exact(lines).map_err(|_| {
                error!(
                    OutOfMemory,
                    "cpu: out of memory: cannot allocate {bytes} bytes of working memory"
                )
            })?;
            block.resize(lines, CacheLine([0; 64]));
        }
        Ok(Self { block, len, element: PhantomData })
    }

    pub fn as_slice(&mut self) -> &mut [T] {
        // SAFETY: the block holds `len` aligned elements, and any bytes are a valid `Pod`.
        unsafe { std::slice::from_raw_parts_mut(self.block.as_mut_ptr().cast(), self.len) }
    }

    /// All of it, as one row.
    pub fn flat(&mut self) -> Matrix<'_, T> {
        // SAFETY: as above, and the matrix borrows the block.
        unsafe { Matrix::from_raw(self.block.as_mut_ptr().cast(), [1, self.len], [0, 1]) }
    }

    /// Makes one allocation for several rows, each aligned to a cache line.
    pub fn with_rows<const N: usize, R>(
        lens: [usize; N],
        work: impl FnOnce([Matrix<'_, T>; N]) -> Result<R>,
    ) -> Result<R> {
        let padded = |len: usize| len.next_multiple_of(size_of::<CacheLine>() / size_of::<T>());
        let mut scratch = Self::new(lens.iter().map(|&len| padded(len)).sum())?;
        let (all, mut end) = (scratch.flat(), 0);
        work(lens.map(|len| {
            let start = end;
            end += padded(len);
            all.col_block(start..start + len)
        }))
    }
}

impl<T> Drop for Scratch<T> {
    fn drop(&mut self) {
        if size_of_val(&self.block[..]) <= KEPT_BYTES {
            let block = std::mem::take(&mut self.block);
            // While its thread ends, the block is simply freed.
            let _ = SPARE.try_with(|spare| spare.borrow_mut().push(block));
        }
    }
}
