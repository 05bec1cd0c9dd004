//! What `set_data` can replace behind a shared tensor: its storage and the way it is read.

use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, TryLockError};

use rushlight_engine::{Region, Storage};
use rushlight_ir::{DType, Device, Layout};

/// How a storage is read as a tensor.
#[derive(Clone, PartialEq)]
pub(crate) struct Form {
    pub layout: Layout,
    pub dtype: DType,
    pub device: Device,
    /// The tensor's values are the conjugates of the stored ones.
    pub conj: bool,
}

/// A storage and a form. Shapes are lent out without a lock, so a replaced form lives as long as
/// the body does; a replaced storage is let go at once.
pub(crate) struct Body {
    first: Form,
    /// Null for `first`, or else an element of `Held::later`.
    current: AtomicPtr<Form>,
    held: RwLock<Held>,
}

struct Held {
    storage: Storage,
    later: Vec<Arc<Form>>,
}

/// A storage and the form that belongs to it, safe from replacement while this lives.
pub(crate) struct Pinned<'a> {
    held: RwLockReadGuard<'a, Held>,
    pub form: &'a Form,
}

impl Body {
    #[inline(always)]
    pub fn new(storage: Storage, form: Form) -> Self {
        let held = RwLock::new(Held { storage, later: Vec::new() });
        Self { first: form, current: AtomicPtr::new(ptr::null_mut()), held }
    }

    #[inline]
    pub fn form(&self) -> &Form {
        // SAFETY: the pointer is null or points into an `Arc` in `later`, which only grows, is
        // never written through, and is dropped with `self`.
        unsafe { self.current.load(Ordering::Acquire).as_ref() }.unwrap_or(&self.first)
    }

    #[inline]
    pub fn pin(&self) -> Pinned<'_> {
        let held = self.held.read().unwrap_or_else(PoisonError::into_inner);
        Pinned { held, form: self.form() }
    }

    pub fn replace(&self, storage: Storage, form: Form) {
        // A waiting writer would deadlock a thread that pins one tensor twice, as `x * x` does.
        let mut held = loop {
            match self.held.try_write() {
                Ok(held) => break held,
                Err(TryLockError::Poisoned(poisoned)) => break poisoned.into_inner(),
                Err(TryLockError::WouldBlock) => std::thread::yield_now(),
            }
        };
        // Reusing recent forms keeps a loop of `p.data = ...` from growing the list.
        let current = if form == self.first {
            ptr::null()
        } else if let Some(known) = held.later.iter().rev().take(16).find(|known| ***known == form)
        {
            Arc::as_ptr(known)
        } else {
            held.later.push(Arc::new(form));
            Arc::as_ptr(&held.later[held.later.len() - 1])
        };
        self.current.store(current.cast_mut(), Ordering::Release);
        let old = std::mem::replace(&mut held.storage, storage);
        drop(held);
        drop(old); // This may release a host object, which must not happen under the lock.
    }
}

impl Pinned<'_> {
    #[inline]
    pub fn storage(&self) -> &Storage {
        &self.held.storage
    }

    #[inline]
    pub fn region(&self) -> Region<'_> {
        Region { storage: self.storage(), dtype: self.form.dtype, layout: &self.form.layout }
    }
}
