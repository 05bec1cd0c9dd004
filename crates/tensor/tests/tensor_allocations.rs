//! Pins the host's cost of an operation by counting its allocations. On the meta device nothing
//! is queued, so the counts are this crate's alone.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use rushlight_ir::{DType, Device, Result};
use rushlight_tensor::Tensor;

thread_local! {
    static COUNT: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: both methods pass their arguments on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        COUNT.set(COUNT.get() + 1);
        // SAFETY: the caller's promises are the ones that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(address, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The allocations of a second run.
fn allocations<T>(work: impl Fn() -> Result<T>) -> usize {
    work().unwrap();
    let before = COUNT.get();
    work().unwrap();
    COUNT.get() - before
}

fn sample() -> Result<Tensor> {
    Tensor::scalar(1, DType::F32, Device::Meta)?.expand([2, 3, 4, 5])?.contiguous()
}

#[test]
fn an_operation_allocates_its_tensor_its_storage_and_its_node() -> Result<()> {
    let (x, w) = (sample()?, sample()?.with_grad()?);
    assert_eq!(allocations(|| x.add_(2)), 0);
    assert_eq!(allocations(|| x.view([6, -1])), 1);
    assert_eq!(allocations(|| x.mul(0.5)), 2);
    assert_eq!(allocations(|| x.mul(&w)), 3);
    // A saved output adds an alias, and the version counter that the two share.
    assert_eq!(allocations(|| w.tanh()), 5);
    Ok(())
}

#[test]
fn backward_allocates_little_beyond_its_arithmetic() -> Result<()> {
    let w = sample()?.with_grad()?;
    let chain = || (0..1000).try_fold(w.clone(), |y, _| y.mul(0.5))?.sum_to_size([1]);
    let backward = allocations(|| chain()?.backward()) - allocations(chain);
    assert!(backward < 2 * 1000 + 100, "{backward}");
    Ok(())
}
