//! Carries out a plan: allocates, launches and frees, and spreads the poison of a failed step.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rushlight_ir::{Backend, Binding, Device, Error, ErrorKind, Program, Result, error};
use smallvec::SmallVec;

use crate::plan::Launch;
use crate::plan_cache::{Prepared, contain_panic};
use crate::storage::Allocation;
use crate::timing::Stopwatch;
use crate::{Storage, counters, devices, profile, readback};

/// The storages of a batch, by slot. Each is dropped after its last use.
type Slots = [Option<Storage>];

pub(crate) async fn run(
    plan: Result<Arc<Prepared>>,
    backend: &'static dyn Backend,
    mut slots: Vec<Option<Storage>>,
    scalars: Vec<u64>,
) {
    let plan = match plan {
        Ok(plan) => plan,
        Err(error) => return poison_all(&slots, &error),
    };
    let mut stopwatch = Stopwatch::if_asked(backend);
    for (launch, program) in plan.iter() {
        if let Some(model) = launch.fresh_like {
            slots.push(
                slots[model]
                    .as_ref()
                    .map(|model| Storage::temporary(model.device(), model.bytes())),
            );
        }
        adopt_memory(&launch.donations, &slots);
        let timer = profile::start_launch(backend);
        let outcome = match program {
            Ok(Some(program)) => launch_on_device(&**program, launch, &slots, &scalars),
            Ok(None) => Ok(Launched::Declined),
            Err(error) => Err(error.clone()),
        };
        let outcome = match outcome {
            Ok(Launched::Declined) => launch_on_borrowed_cpu(launch, &slots, &scalars).await,
            outcome => outcome.map(|_| ()),
        };
        let timed = timer.map_or(Ok(()), |timer| timer.stop(launch, backend));
        record_outcome(outcome.and(timed), launch, &slots);
        stopwatch.iter_mut().for_each(Stopwatch::lap);
        adopt_memory(launch.adoption.as_slice(), &slots);
        launch.releases.iter().for_each(|&slot| slots[slot] = None);
    }
    counters::KERNELS.fetch_add(plan.len() as u64, Relaxed);
    if let Err(error) = backend.submit() {
        plan.iter().for_each(|(launch, _)| record_outcome(Err(error.clone()), launch, &slots));
    }
    stopwatch.inspect(|stopwatch| stopwatch.print(&plan));
}

fn poison_all(slots: &Slots, error: &Error) {
    slots.iter().flatten().for_each(|storage| storage.contents().poison = Some(error.clone()));
}

fn record_outcome(outcome: Result<()>, launch: &Launch, slots: &Slots) {
    let Err(error) = outcome else { return };
    for buffer in launch.buffers.iter().filter(|buffer| buffer.is_written) {
        if let Some(storage) = &slots[buffer.slot] {
            storage.contents().poison = Some(error.clone());
        }
    }
}

fn adopt_memory(pairs: &[(usize, usize)], slots: &Slots) {
    for &(donor, heir) in pairs {
        if let (Some(donor), Some(heir)) = (&slots[donor], &slots[heir]) {
            let (mut from, mut to) = (donor.contents(), heir.contents());
            (to.allocation, to.poison) = (from.allocation.take(), from.poison.take());
            heir.usage().is_resident.store(true, Relaxed);
        }
    }
}

fn storages_of<'a>(launch: &Launch, slots: &'a Slots) -> SmallVec<[&'a Storage; 8]> {
    launch.buffers.iter().filter_map(|buffer| slots[buffer.slot].as_ref()).collect()
}

enum Launched {
    Yes,
    Declined,
}

fn launch_on_device(
    program: &dyn Program,
    launch: &Launch,
    slots: &Slots,
    scalars: &[u64],
) -> Result<Launched> {
    let storages = storages_of(launch, slots);
    let mut guards: SmallVec<[_; 8]> = storages.iter().map(|storage| storage.contents()).collect();
    let mut bindings = SmallVec::<[Binding; 8]>::new();
    for ((storage, contents), role) in storages.iter().zip(&mut guards).zip(&launch.buffers) {
        if role.is_replaced {
            contents.poison = None;
        }
        let buffer =
            if role.is_read { storage.readable(contents) } else { storage.writable(contents) };
        bindings.push(Binding { buffer: buffer?, bytes: storage.bytes() });
    }
    match contain_panic(|| program.launch(&bindings, scalars)) {
        Err(cause) if cause.kind() == ErrorKind::NotImplemented => Ok(Launched::Declined),
        outcome => outcome.map(|()| Launched::Yes),
    }
}

async fn launch_on_borrowed_cpu(launch: &Launch, slots: &Slots, scalars: &[u64]) -> Result<()> {
    counters::FALLBACKS.fetch_add(1, Relaxed);
    let storages = storages_of(launch, slots);
    let mut copies = Vec::new();
    for (storage, role) in storages.iter().zip(&launch.buffers) {
        copies.push(if role.is_replaced {
            Allocation::new(Device::Cpu, storage.bytes())?
        } else {
            readback::copy_to(Device::Cpu, storage, 0..storage.bytes()).await?
        });
    }
    let cpu = devices::backend(Device::Cpu)?;
    let bytes: Vec<usize> = storages.iter().map(|storage| storage.bytes()).collect();
    contain_panic(|| {
        let program = cpu.prepare(&launch.step, &bytes)?;
        let program = program.ok_or_else(|| error!(Runtime, "no device can run {launch}"))?;
        let bound = copies
            .iter()
            .zip(&bytes)
            .map(|(copy, &bytes)| Binding { buffer: copy.buffer(), bytes });
        program.launch(&bound.collect::<Vec<_>>(), scalars)
    })?;
    for ((storage, role), copy) in storages.iter().zip(&launch.buffers).zip(&copies) {
        if role.is_written {
            let reading = cpu.read(copy.buffer(), 0..storage.bytes());
            let result = reading.await?;
            let mut contents = storage.contents();
            contents.poison = None;
            // In place, since other code may know the address.
            devices::backend(storage.device())?
                .upload(storage.writable(&mut contents)?, &result)?;
        }
    }
    Ok(())
}
