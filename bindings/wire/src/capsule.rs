//! A managed tensor of DLPack behind a handle, which can be used once.

use std::ptr::{NonNull, with_exposed_provenance_mut};
use std::sync::{Arc, Mutex, PoisonError};

use rushlight::dispatch::Opaque;
use rushlight::dlpack::{Owned, Unversioned};
use rushlight::{Result, Scalar, Tensor, bail, ensure, error};

struct Capsule(Mutex<Option<Owned<Unversioned>>>);

fn hold(managed: Owned<Unversioned>) -> Opaque {
    Arc::new(Capsule(Mutex::new(Some(managed))))
}

fn empty(object: &Opaque) -> Result<Owned<Unversioned>> {
    let take = |capsule: &Capsule| capsule.0.lock().unwrap_or_else(PoisonError::into_inner).take();
    let managed = object.downcast_ref().and_then(take);
    managed.ok_or_else(|| error!(Runtime, "this DLPack capsule has already been used"))
}

pub fn lend(tensor: &Tensor) -> Result<Opaque> {
    ensure!(!tensor.requires_grad(), Runtime, "toDlpack: this tensor requires grad; detach() it");
    ensure!(!tensor.is_conj(), Runtime, "toDlpack: this is a conjugate view; resolveConj() it");
    Owned::lend(tensor).map(hold)
}

pub fn take(capsule: &Opaque) -> Result<Tensor> {
    let managed = empty(capsule)?;
    // SAFETY: the memory is valid while `managed` lives.
    unsafe { managed.foreign()?.into_tensor(Some(Box::new(managed))) }
}

/// # Safety
/// `address` must be that of a valid managed tensor, which the caller gives up.
pub unsafe fn adopt(address: Scalar) -> Result<Opaque> {
    let pointer = match address {
        Scalar::Int(address) => usize::try_from(address).ok().map(with_exposed_provenance_mut),
        _ => None,
    };
    match pointer.and_then(NonNull::<Unversioned>::new) {
        // SAFETY: the caller's promise.
        Some(managed) if managed.is_aligned() => Ok(hold(unsafe { Owned::from_raw(managed) })),
        _ => bail!(Value, "fromAddress: {address} is not the address of a DLManagedTensor"),
    }
}

pub fn release(capsule: &Opaque) -> Result<usize> {
    Ok(empty(capsule)?.into_raw().as_ptr().expose_provenance())
}
