//! Bytes on a device, which exist only once a plan must store to them.

use std::any::Any;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use rushlight_ir::{Buffer, Device, Error, Result, ensure, error};

use crate::mirror::Mirror;
use crate::stack::{self, Stack};
use crate::{counters, devices, fork, recipes, state};

/// A device's buffer, counted as live memory.
pub(crate) struct Allocation {
    buffer: ManuallyDrop<Box<dyn Buffer>>,
    device: Device,
    counted_bytes: usize,
}

impl Allocation {
    pub fn new(device: Device, bytes: usize) -> Result<Self> {
        let buffer = ManuallyDrop::new(devices::backend(device)?.allocate(bytes.max(1))?);
        counters::record_allocation(device, bytes);
        Ok(Self { buffer, device, counted_bytes: bytes })
    }

    pub fn holding(device: Device, data: &[u8]) -> Result<Self> {
        let allocation = Self::new(device, data.len())?;
        if !data.is_empty() {
            devices::backend(device)?.upload(allocation.buffer(), data)?;
        }
        Ok(allocation)
    }

    pub fn buffer(&self) -> &dyn Buffer {
        &**self.buffer
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        counters::record_release(self.device, self.counted_bytes);
        if self.device == Device::Cpu || !fork::gpu_is_inherited() {
            // SAFETY: the field is not used again.
            unsafe { ManuallyDrop::drop(&mut self.buffer) }
        }
    }
}

/// What a storage holds, apart from writes that are still queued.
#[derive(Default)]
pub(crate) struct Contents {
    pub allocation: Option<Allocation>,
    /// Why the step that wrote here failed; reading raises it.
    pub poison: Option<Error>,
    pub role: recipes::Role,
    pub mirror: Option<Box<Mirror>>,
}

/// How the queues use a storage. Changed only under the engine's lock; atomic just to be `Sync`.
#[derive(Default)]
pub(crate) struct Usage {
    /// One bit for each lane whose queue holds the storage.
    pub queues: AtomicU64,
    /// Whether the one such queue writes to it.
    pub has_pending_write: AtomicBool,
    /// Its slot in the queue that took it last.
    pub slot: AtomicU32,
    /// Whether it has an allocation.
    pub is_resident: AtomicBool,
    pub has_value_range: AtomicBool,
    /// Whether its address on a card was ever given out.
    pub has_known_address: AtomicBool,
    /// Whether it was made from the host's bytes, and no write has been queued since.
    pub is_as_uploaded: AtomicBool,
    pub marks: recipes::Marks,
    /// Whether anything was ever written, or queued to be.
    pub was_written: AtomicBool,
}

struct Shared {
    device: Device,
    bytes: usize,
    usage: Usage,
    exports: AtomicUsize,
    contents: Mutex<Contents>,
    value_range: Mutex<(i64, i64)>,
    host_owner: Option<Box<dyn Any + Send + Sync>>,
    epoch: AtomicU64,
    stack: OnceLock<Box<Stack>>,
}

impl Drop for Shared {
    fn drop(&mut self) {
        if let Some(owner) = self.host_owner.take() {
            state::release_outside_lock(owner);
        }
    }
}

/// A shared handle to untyped bytes. If only a queue holds one at the flush, the storage is a
/// temporary, which may live in registers or never be made.
#[derive(Clone)]
pub struct Storage(Arc<Shared>);

/// Names a storage without holding it.
pub(crate) struct WeakStorage(Weak<Shared>);

impl WeakStorage {
    pub fn upgrade(&self) -> Option<Storage> {
        self.0.upgrade().map(Storage)
    }
}

impl Storage {
    /// A storage whose bytes are unspecified until written.
    pub fn new(device: Device, bytes: usize) -> Result<Self> {
        if device != Device::Meta {
            let most = devices::backend(device)?.limits().max_tensor_bytes;
            ensure!(
                bytes <= most,
                OutOfMemory,
                "device \"{device}\" is out of memory: cannot allocate {bytes} bytes, the most is {most}"
            );
        }
        Ok(Self::unallocated(device, bytes, None))
    }

    /// As [`Self::new`], for a size that another storage on the device has.
    #[inline]
    pub(crate) fn temporary(device: Device, bytes: usize) -> Self {
        Self::unallocated(device, bytes, None)
    }

    pub(crate) fn downgrade(&self) -> WeakStorage {
        WeakStorage(Arc::downgrade(&self.0))
    }

    #[inline]
    pub(crate) fn unallocated(
        device: Device,
        bytes: usize,
        host_owner: Option<Box<dyn Any + Send + Sync>>,
    ) -> Self {
        let exports = AtomicUsize::new(usize::from(host_owner.is_some()));
        let (usage, contents, value_range, stack) = Default::default();
        let epoch = AtomicU64::new(stack::current_epoch());
        Self(Arc::new(Shared {
            device,
            bytes,
            usage,
            exports,
            contents,
            value_range,
            host_owner,
            epoch,
            stack,
        }))
    }

    /// A storage of `bytes` bytes that stands for each sample of `stack`.
    pub fn standing_for(stack: Stack, bytes: usize) -> Self {
        let storage = Self::unallocated(stack.within.device(), bytes, None);
        storage.0.stack.get_or_init(|| Box::new(stack));
        storage
    }

    /// Makes every handle to this storage stand for each sample of `stack`, from now on.
    pub fn become_stack(&self, stack: Stack) -> Result<()> {
        let clash = |_| error!(Runtime, "vmap: two threads are writing to one tensor");
        self.0.stack.set(Box::new(stack)).map_err(clash)
    }

    /// Where the samples are, if this storage stands for those of a batch.
    #[inline]
    pub fn stack(&self) -> Option<&Stack> {
        self.0.stack.get().map(|stack| &**stack)
    }

    #[inline]
    pub(crate) fn check_unbatched(&self) -> Result<()> {
        if self.stack().is_some() { Err(stack::has_no_single_value()) } else { Ok(()) }
    }

    /// The epoch of the latest [`Level`](crate::Level) to have begun when this storage was made.
    pub fn epoch(&self) -> u64 {
        self.0.epoch.load(Relaxed)
    }

    pub fn set_epoch(&self, epoch: u64) {
        self.0.epoch.store(epoch, Relaxed);
    }

    /// Whether the bytes mean anything yet.
    pub fn was_written(&self) -> bool {
        self.usage().was_written.load(Relaxed) || self.usage().is_resident.load(Relaxed)
    }

    pub fn from_bytes(device: Device, data: &[u8]) -> Result<Self> {
        let storage = Self::new(device, data.len())?;
        if device != Device::Meta {
            storage.install(&mut storage.contents(), Allocation::holding(device, data)?);
            storage.usage().is_as_uploaded.store(true, Relaxed);
            return crate::recording::renewed_at_each_replay(storage);
        }
        Ok(storage)
    }

    /// CPU memory that the host owns and may change at any time, so it counts as exported for life.
    ///
    /// # Safety
    /// `bytes` at `address` must stay valid while `owner` lives, aligned for the dtypes used there.
    pub unsafe fn from_host(
        address: NonNull<u8>,
        bytes: usize,
        owner: Box<dyn Any + Send + Sync>,
    ) -> Self {
        let storage = Self::unallocated(Device::Cpu, bytes, Some(owner));
        // SAFETY: the caller vouches for the memory, and the storage keeps its owner.
        let buffer = ManuallyDrop::new(unsafe { rushlight_cpu::host_buffer(address) });
        let allocation = Allocation { buffer, device: Device::Cpu, counted_bytes: 0 };
        storage.install(&mut storage.contents(), allocation);
        storage
    }

    #[inline]
    pub fn device(&self) -> Device {
        self.0.device
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        self.0.bytes
    }

    /// A number that no other living storage has.
    #[inline]
    pub fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// How many handles exist outside the queues.
    pub fn handles(&self) -> usize {
        let _engine = state::lock();
        Arc::strong_count(&self.0) - self.usage().queues.load(Relaxed).count_ones() as usize
    }

    /// Bounds of the integers in this storage, if they are known without reading it.
    pub fn value_range(&self) -> Option<(i64, i64)> {
        let is_known = self.usage().has_value_range.load(Relaxed) && !self.is_exported();
        is_known.then(|| *self.0.value_range.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Records such bounds, until the next write is queued.
    pub fn set_value_range(&self, low: i64, high: i64) {
        *self.0.value_range.lock().unwrap_or_else(PoisonError::into_inner) = (low, high);
        self.usage().has_value_range.store(!self.is_exported(), Relaxed);
    }

    /// Runs the pending reads and writes, then shares the memory with the host. While the export
    /// lives, every operation on this storage runs at its call.
    pub fn export(&self) -> Result<Export> {
        self.check_unbatched()?;
        let device = self.device();
        ensure!(
            device == Device::Cpu,
            Type,
            "cannot share memory of device \"{device}\"; call .cpu() first"
        );
        let mut engine = state::lock();
        if recipes::may_exist() {
            recipes::want(&mut engine, self);
            recipes::before_using(&mut engine, self, true);
        }
        engine.flush_queues_storing_all(device, self.usage().queues.load(Relaxed));
        ensure!(
            engine.jobs.is_idle(),
            Runtime,
            "cannot share memory while a GPU read is unfinished"
        );
        let mut contents = self.contents();
        let address = self.readable(&mut contents)?.host_address();
        let address = address.ok_or_else(|| error!(Runtime, "the CPU's memory has no address"))?;
        self.0.exports.fetch_add(1, Relaxed);
        self.usage().has_value_range.store(false, Relaxed);
        Ok(Export { storage: self.clone(), address })
    }

    /// Runs the pending reads and writes of a CUDA storage, and gives its address on the card.
    /// Other code may use that in the order of the device's stream.
    pub fn device_address(&self) -> Result<u64> {
        self.check_unbatched()?;
        let mut engine = state::lock();
        if recipes::may_exist() {
            recipes::want(&mut engine, self);
            recipes::before_using(&mut engine, self, true);
        }
        engine.flush_queues_storing_all(self.device(), self.usage().queues.load(Relaxed));
        self.usage().has_value_range.store(false, Relaxed);
        self.usage().has_known_address.store(true, Relaxed);
        if let Device::Cuda(card) = self.device() {
            crate::cuda::raw_stream(card)?;
        }
        let address = self.readable(&mut self.contents())?.device_address();
        address.ok_or_else(|| error!(Runtime, "device \"{}\" has no addresses", self.device()))
    }

    /// Shares the memory with the host for as long as the storage lives.
    pub fn pin(&self) -> Result<NonNull<u8>> {
        let export = self.export()?;
        self.0.exports.fetch_add(1, Relaxed);
        Ok(export.address)
    }

    #[inline]
    pub(crate) fn usage(&self) -> &Usage {
        &self.0.usage
    }

    #[inline]
    pub fn is_exported(&self) -> bool {
        self.0.exports.load(Relaxed) > 0
    }

    /// Whether anything but this handle can still see the bytes.
    #[inline]
    pub(crate) fn is_held_elsewhere(&self) -> bool {
        Arc::strong_count(&self.0) > 1 || self.0.host_owner.is_some()
    }

    pub(crate) fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn install<'a>(
        &self,
        contents: &'a mut Contents,
        new: Allocation,
    ) -> &'a dyn Buffer {
        self.usage().is_resident.store(true, Relaxed);
        contents.allocation.insert(new).buffer()
    }

    /// The buffer, allocated now if it never was.
    pub(crate) fn writable<'a>(&self, contents: &'a mut Contents) -> Result<&'a dyn Buffer> {
        match contents {
            Contents { allocation: Some(allocation), .. } => Ok(allocation.buffer()),
            _ => Ok(self.install(contents, Allocation::new(self.device(), self.bytes())?)),
        }
    }

    pub(crate) fn readable<'a>(&self, contents: &'a mut Contents) -> Result<&'a dyn Buffer> {
        match &contents.poison {
            Some(error) => Err(error.clone()),
            None => self.writable(contents),
        }
    }
}

/// Shares a storage's memory with the host, and keeps it alive, until dropped.
pub struct Export {
    storage: Storage,
    address: NonNull<u8>,
}

// SAFETY: the address is only handed out, never read here, and `Storage` is `Send` and `Sync`.
unsafe impl Send for Export {}
// SAFETY: as above.
unsafe impl Sync for Export {}

impl Export {
    pub fn address(&self) -> NonNull<u8> {
        self.address
    }
}

impl Drop for Export {
    fn drop(&mut self) {
        if self.storage.0.exports.fetch_sub(1, Relaxed) == 1 {
            self.storage.contents().end_mirror();
        }
    }
}
