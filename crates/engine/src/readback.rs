//! Brings values to the host, or to another device.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use rushlight_ir::{Device, Layout, Reading, Result};

use crate::mirror::{self, Direction};
use crate::state::{self, Locked};
use crate::storage::Allocation;
use crate::{Input, Primitive, Region, Storage, devices, recipes, replay};

/// Scattered elements within this many bytes are picked out on the host, which needs no kernel.
const MAX_SPAN_PACKED_ON_HOST: usize = 64 << 10;

/// Locks the engine with every queued write to `storage` launched. Pending reads stay queued.
pub(crate) fn lock_settled(storage: &Storage) -> Locked {
    let mut engine = state::lock();
    if recipes::may_exist() {
        recipes::want(&mut engine, storage);
    }
    if storage.usage().has_pending_write.load(Relaxed) {
        engine.flush_queues(storage.device(), storage.usage().queues.load(Relaxed));
    }
    engine
}

pub(crate) fn start_reading(storage: &Storage, bytes: Range<usize>) -> Result<Reading> {
    let backend = devices::backend(storage.device())?;
    let mut contents = storage.contents();
    contents.synchronize_mirror(Direction::Fetch, bytes.clone());
    Ok(backend.read(storage.readable(&mut contents)?, bytes))
}

/// The elements of a region as they are at this call, packed in row-major order.
pub fn read(region: Region) -> Reading {
    replay::intercept(region, || Box::pin(read_packed(region)))
}

fn read_packed(region: Region) -> impl Future<Output = Result<Vec<u8>>> + Send + use<> {
    let request = request(region);
    let width = region.dtype.size();
    async move {
        let Some((reading, within)) = request? else { return Ok(Vec::new()) };
        let bytes = reading.await?.await?;
        if within.is_contiguous() {
            return Ok(bytes);
        }
        let mut packed = Vec::with_capacity(within.numel() * width);
        within.for_each_place(|place| packed.extend_from_slice(&bytes[place * width..][..width]));
        Ok(packed)
    }
}

/// Asks for a range of bytes, and says where the region's elements are in it.
fn request(
    region: Region,
) -> Result<Option<(impl Future<Output = Result<Reading>> + Send + use<>, Layout)>> {
    let (device, width) = (region.storage.device(), region.dtype.size());
    devices::backend(device)?;
    region.storage.check_unbatched()?;
    if region.layout.numel() == 0 {
        return Ok(None);
    }
    let (low, high) = region.layout.span();
    let mut bytes = low as usize * width..(high as usize + 1) * width;
    let mut within =
        Layout { offset: region.layout.offset - low as usize, ..region.layout.clone() };
    let mut storage = region.storage.clone();
    let mut engine = lock_settled(&storage);
    engine.check_not_recording(device)?;
    engine.note_wait(device);
    let packed_bytes = within.numel().saturating_mul(width);
    if !within.is_contiguous() && bytes.len().max(packed_bytes) > MAX_SPAN_PACKED_ON_HOST {
        (bytes, within) = (0..packed_bytes, Layout::contiguous(&within.shape));
        storage = Storage::new(device, packed_bytes)?;
        let packed = Region { storage: &storage, dtype: region.dtype, layout: &within };
        mirror::synchronize(&mut engine, Direction::Fetch, region);
        let side = state::side_queue(device);
        engine.queues[side].push(Primitive::Copy, region.dtype, &[Input::Region(region)], packed);
        engine.flush_queue(side);
    }
    // What no job has ever written need not wait in line behind a GPU: a step count, say.
    let is_urgent = device == Device::Cpu && storage.usage().is_as_uploaded.load(Relaxed);
    Ok(Some((engine.jobs.in_turn(is_urgent, move || start_reading(&storage, bytes)), within)))
}

/// Copies a range of bytes, as they are at this call, to a new storage on device `to`.
pub fn transfer(source: &Storage, bytes: Range<usize>, to: Device) -> Result<Storage> {
    source.check_unbatched()?;
    let target = Storage::new(to, bytes.len())?;
    target.usage().was_written.store(true, Relaxed);
    if to == Device::Meta {
        return Ok(target);
    }
    devices::backend(source.device())?;
    if !bytes.is_empty() {
        let (from, into) = (source.clone(), target.clone());
        let mut engine = lock_settled(source);
        engine.check_not_recording(source.device()).and(engine.check_not_recording(to))?;
        engine.note_wait(source.device());
        engine.jobs.start(async move {
            let copy = copy_to(to, &from, bytes).await;
            let mut contents = into.contents();
            contents.poison = copy.map(|copy| _ = into.install(&mut contents, copy)).err();
        });
    }
    let failure = target.contents().poison.clone();
    failure.map_or(Ok(target), Err)
}

pub(crate) async fn copy_to(
    to: Device,
    source: &Storage,
    bytes: Range<usize>,
) -> Result<Allocation> {
    source.contents().synchronize_mirror(Direction::Fetch, bytes.clone());
    if let Some(address) = source.readable(&mut source.contents())?.host_address() {
        // SAFETY: the range is within the storage, whose memory only jobs change, one at a time.
        let data =
            unsafe { std::slice::from_raw_parts(address.as_ptr().add(bytes.start), bytes.len()) };
        return Allocation::holding(to, data);
    }
    Allocation::holding(to, &start_reading(source, bytes)?.await?)
}

/// Runs every thread's queue on a device, and resolves when the device has finished.
pub fn synchronize(device: Device) -> impl Future<Output = Result<()>> + Send + 'static {
    let finishing = devices::opened(device).map(|backend| {
        let mut engine = state::lock();
        engine.flush_queues(device, state::ALL_LANES);
        engine.note_wait(device);
        engine.jobs.in_turn(false, move || backend.finish())
    });
    async move {
        if let Some(finishing) = finishing {
            finishing.await.await?;
        }
        Ok(())
    }
}
