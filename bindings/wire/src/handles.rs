//! Objects that one side holds for the other, known by number.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rushlight::dispatch::Opaque;
use rushlight::{Result, Tensor, bail};

thread_local! {
    pub(crate) static HANDLES: RefCell<Handles> = RefCell::default();
    /// Whether a tensor has one handle at most, as a host with `is` needs. Otherwise each result has
    /// a handle of its own, so that freeing one never spoils another.
    pub(crate) static KEEPS_IDENTITY: Cell<bool> = const { Cell::new(false) };
    pub(crate) static DROPPED: RefCell<Vec<i64>> = const { RefCell::new(Vec::new()) };
}

enum Slot {
    /// With the next free handle, or 0.
    Free(u32),
    Tensor(Tensor),
    Object(Opaque),
}

/// Growing by pages never asks a full wasm heap for more than its reserve can give. They are never
/// freed, so smaller ones would cut that heap into small pieces.
const PAGE: usize = 1 << 17;

/// Handles count from 1.
#[derive(Default)]
pub(crate) struct Handles {
    pages: Vec<Vec<Slot>>,
    first_free: u32,
}

impl Handles {
    #[inline]
    fn slot(&self, handle: u32) -> Option<&Slot> {
        let place = (handle as usize).checked_sub(1)?;
        self.pages.get(place / PAGE)?.get(place % PAGE)
    }

    #[inline(always)]
    fn replace(&mut self, handle: u32, slot: Slot) -> Slot {
        let place = handle as usize - 1;
        std::mem::replace(&mut self.pages[place / PAGE][place % PAGE], slot)
    }

    #[inline(always)]
    fn add(&mut self, slot: Slot) -> u32 {
        if self.first_free == 0 {
            if self.pages.last().is_none_or(|page| page.len() == PAGE) {
                self.pages.push(Vec::with_capacity(PAGE));
            }
            let last = self.pages.len() - 1;
            self.pages[last].push(slot);
            return (last * PAGE + self.pages[last].len()) as u32;
        }
        let handle = self.first_free;
        if let Slot::Free(next) = self.replace(handle, slot) {
            self.first_free = next;
        }
        handle
    }

    #[inline]
    pub fn add_tensor(&mut self, tensor: Tensor) -> u32 {
        if !KEEPS_IDENTITY.get() {
            return self.add(Slot::Tensor(tensor));
        }
        if tensor.host_slot().load(Relaxed) == 0 {
            tensor.host_slot().store(self.add(Slot::Tensor(tensor.clone())) as usize, Relaxed);
        }
        tensor.host_slot().load(Relaxed) as u32
    }

    pub fn add_object(&mut self, object: Opaque) -> u32 {
        self.add(Slot::Object(object))
    }

    #[inline]
    pub fn tensor(&self, handle: u32) -> Result<&Tensor> {
        match self.slot(handle) {
            Some(Slot::Tensor(tensor)) => Ok(tensor),
            _ => bail!(Runtime, "this tensor has been disposed"),
        }
    }

    pub fn object(&self, handle: u32) -> Result<&Opaque> {
        match self.slot(handle) {
            Some(Slot::Object(object)) => Ok(object),
            _ => bail!(Runtime, "this object has been disposed"),
        }
    }
}

/// Frees a handle, if it is in use.
pub fn release(handle: u32) {
    let slot = HANDLES.with_borrow_mut(|handles| {
        handles.slot(handle).filter(|slot| !matches!(slot, Slot::Free(_)))?;
        let next = std::mem::replace(&mut handles.first_free, handle);
        Some(handles.replace(handle, Slot::Free(next)))
    });
    if let Some(Slot::Tensor(tensor)) = slot {
        tensor.host_slot().store(0, Relaxed);
    }
}

/// A handle that stands for these bytes in a request.
pub fn put_bytes(bytes: Vec<u8>) -> u32 {
    HANDLES.with_borrow_mut(|handles| handles.add_object(Arc::new(bytes)))
}

/// Shows `action` the bytes behind a handle, or none if it stands for something else.
pub fn with_bytes<T>(handle: u32, action: impl FnOnce(&[u8]) -> T) -> T {
    HANDLES.with_borrow(|handles| {
        let bytes = handles.object(handle).ok().and_then(|object| object.downcast_ref::<Vec<u8>>());
        action(bytes.map_or(&[], Vec::as_slice))
    })
}

/// An object of the host in the engine's hands: a hook, or a custom function.
pub(crate) struct HostObject(pub i64);

impl Drop for HostObject {
    fn drop(&mut self) {
        // This fails only while the thread is exiting.
        let _ = DROPPED.try_with(|dropped| dropped.borrow_mut().push(self.0));
    }
}
