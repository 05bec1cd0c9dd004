//! Keeps a thread's work on a GPU instead of running it, so that it can be run many times without
//! the host's code. This is what `torch.cuda.CUDAGraph` is made of.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rushlight_ir::{DType, Device, Error, Layout, Result, ensure, error};

use crate::batch::{Batch, Operand, Work};
use crate::plan_cache::Prepared;
use crate::queue::Queue;
use crate::state::{self, Engine};
use crate::{Input, Primitive, Region, Storage, devices, execute, profile};

/// Plans, with the storages that they run on.
pub struct Recording {
    device: Device,
    parts: Vec<Part>,
    failure: Option<Error>,
}

/// The recording that a queue's flushes go to.
pub(crate) struct InProgress {
    pub queue: usize,
    /// The lane that its thread came from.
    usual_lane: usize,
    recording: Recording,
}

struct Part {
    plan: Arc<Prepared>,
    /// By slot: a storage that lasts, or the size of a temporary.
    storages: Vec<Result<Storage, usize>>,
    scalars: Vec<u64>,
    /// Where each draw of random numbers has its seed among the scalars. Its counter is next.
    seeds: Vec<usize>,
}

fn places_of_seeds(batch: &Batch) -> Vec<usize> {
    let (mut operands, mut scalars, mut seeds) = (batch.operands.iter(), 0, Vec::new());
    for call in &batch.calls {
        if let Work::Primitive { primitive: Primitive::Random, .. } = call.work {
            seeds.push(scalars);
        }
        let own = operands.by_ref().take(usize::from(call.inputs + call.outputs));
        scalars += own.filter(|&&operand| operand == Operand::Scalar).count();
    }
    seeds
}

impl InProgress {
    /// Empties a sealed queue into the recording.
    pub fn take(
        &mut self,
        queue: &mut Queue,
        plan_for: impl FnOnce(&Batch) -> Result<Arc<Prepared>>,
    ) {
        // Every replay needs the inputs, and must leave its results at the same addresses. So
        // nothing that lasts may give or take memory.
        for slot in &mut queue.batch.slots {
            let lasts = slot.is_held || slot.is_resident;
            (slot.is_held, slot.is_resident, slot.is_pinned) = (lasts, lasts, lasts);
        }
        let keep = |(storage, slot): (&Storage, &crate::batch::Slot)| match slot.is_held {
            true => Ok(storage.clone()),
            false => Err(slot.bytes),
        };
        let storages = queue.storages.iter().zip(&queue.batch.slots).map(keep).collect();
        let (plan, seeds) = (plan_for(&queue.batch), places_of_seeds(&queue.batch));
        match (plan, queue.drain()) {
            (Ok(plan), (_, scalars)) => {
                self.recording.parts.push(Part { plan, storages, scalars, seeds })
            }
            (Err(cause), _) => self.recording.failure = Some(cause),
        }
    }
}

impl Engine {
    pub(crate) fn is_recording(&self, device: Device) -> bool {
        self.recording.as_ref().is_some_and(|active| active.queue == state::own_queue(device))
    }

    /// Refuses what a replay could not repeat, while this thread's work is not being run.
    pub(crate) fn check_not_recording(&self, device: Device) -> Result<()> {
        ensure!(
            !self.is_recording(device),
            Runtime,
            "cannot copy to or from device \"{device}\" while a graph is being captured"
        );
        Ok(())
    }
}

/// While recording, a queued copy of values from the host, so that each replay starts from them.
pub(crate) fn renewed_at_each_replay(uploaded: Storage) -> Result<Storage> {
    let (device, bytes) = (uploaded.device(), uploaded.bytes());
    if device == Device::Cpu || !state::lock().is_recording(device) {
        return Ok(uploaded);
    }
    let (copy, dtype, layout) =
        (Storage::new(device, bytes)?, DType::U8, &Layout::contiguous(&[bytes]));
    let [from, to] = [&uploaded, &copy].map(|storage| Region { storage, dtype, layout });
    crate::push(Primitive::Copy, dtype, &[Input::Region(from)], to).map(|()| copy)
}

impl Recording {
    /// From now on, this thread's work on `device` is kept and not run.
    pub fn begin(device: Device) -> Result<()> {
        devices::backend(device)?;
        ensure!(device != Device::Cpu, Runtime, "only a GPU's work can be captured");
        let mut engine = state::lock();
        ensure!(engine.recording.is_none(), Runtime, "a graph is being captured already");
        engine.flush_queues_storing_all(device, state::ALL_LANES);
        let usual_lane = state::change_lane(None);
        engine.recording = Some(InProgress {
            queue: state::own_queue(device),
            usual_lane,
            recording: Self { device, parts: Vec::new(), failure: None },
        });
        Ok(())
    }

    pub fn end() -> Result<Self> {
        let mut engine = state::lock();
        let not_begun = || error!(Runtime, "this thread is capturing no graph");
        let device = engine.recording.as_ref().map(|active| active.recording.device);
        let device = device.filter(|&device| engine.is_recording(device)).ok_or_else(not_begun)?;
        engine.flush_queue(state::own_queue(device));
        let ended = engine.recording.take().ok_or_else(not_begun)?;
        state::change_lane(Some(ended.usual_lane));
        ended.recording.failure.clone().map_or(Ok(ended.recording), Err)
    }

    /// The seed and the counter of each draw of random numbers.
    pub fn draws(&self) -> impl Iterator<Item = [u64; 2]> {
        self.parts
            .iter()
            .flat_map(|part| part.seeds.iter().map(|&at| [part.scalars[at], part.scalars[at + 1]]))
    }

    /// Runs the work on what its storages now hold. Draws get `seed`, and move on by `advance`.
    pub fn replay(&self, seed: u64, advance: u64) -> Result<()> {
        let (backend, mut engine) = (devices::backend(self.device)?, state::lock());
        engine.check_not_recording(self.device)?;
        engine.flush_queues_storing_all(self.device, state::ALL_LANES);
        profile::note_replay(self.device);
        for part in &self.parts {
            let slots = part.storages.iter().map(|kept| {
                let storage =
                    kept.clone().unwrap_or_else(|bytes| Storage::temporary(self.device, bytes));
                storage.usage().has_value_range.store(false, Relaxed);
                Some(storage)
            });
            let mut scalars = part.scalars.clone();
            for &at in &part.seeds {
                (scalars[at], scalars[at + 1]) = (seed, scalars[at + 1].wrapping_add(advance));
            }
            engine.jobs.start(execute::run(
                Ok(part.plan.clone()),
                backend,
                slots.collect(),
                scalars,
            ));
        }
        Ok(())
    }
}
