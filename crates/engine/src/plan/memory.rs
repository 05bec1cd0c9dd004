//! Frees each temporary after its last use, and lets a result take over a dying input's memory.

use rushlight_ir::{Instr, Step};

use super::Launch;
use crate::batch::Slot;

pub(super) fn plan_memory(launches: &mut [Launch], slots: &[Slot], reuse: bool) {
    let mut is_needed_later: Vec<bool> = slots.iter().map(|slot| slot.is_held).collect();
    for launch in launches.iter_mut().rev() {
        let used = launch.buffers.iter().map(|buffer| buffer.slot);
        launch.releases =
            used.filter(|&slot| !std::mem::replace(&mut is_needed_later[slot], true)).collect();
    }
    let mut is_allocated: Vec<bool> = slots.iter().map(|slot| slot.is_resident).collect();
    for launch in launches.iter_mut().filter(|_| reuse) {
        while let Some((donor, heir)) = find_donation(launch, slots, &is_allocated) {
            donate(launch, donor, heir);
        }
        launch.buffers.iter().for_each(|buffer| is_allocated[buffer.slot] = true);
    }
}

/// Two of a kernel's buffers: one that dies here, and a new one that is written just where the
/// first is read.
fn find_donation(launch: &Launch, slots: &[Slot], is_allocated: &[bool]) -> Option<(usize, usize)> {
    let Step::Kernel(kernel) = &launch.step else { return None };
    let mut uses = vec![0; launch.buffers.len()];
    kernel.accesses_in_memory().for_each(|access| uses[kernel.accesses[access].buffer] += 1);
    let loads = kernel.code.iter().filter_map(|&(instr, _)| match instr {
        Instr::Load { access } => Some(&kernel.accesses[access]),
        _ => None,
    });
    let mut dying = loads.filter(|load| {
        uses[load.buffer] == 1 && launch.releases.contains(&launch.buffers[load.buffer].slot)
    });
    dying.find_map(|load| {
        let bytes = slots[launch.buffers[load.buffer].slot].bytes;
        let mut stores = kernel.stores.iter().map(|store| &kernel.accesses[store.access]);
        let heir = stores.find(|store| {
            let buffer = launch.buffers[store.buffer];
            (buffer.is_replaced && !is_allocated[buffer.slot] && slots[buffer.slot].bytes == bytes)
                && uses[store.buffer] == 1
                && (store.dtype, store.offset, &store.strides)
                    == (load.dtype, load.offset, &load.strides)
        })?;
        Some((load.buffer, heir.buffer))
    })
}

fn donate(launch: &mut Launch, donor: usize, heir: usize) {
    let Step::Kernel(kernel) = &mut launch.step else { return };
    launch.donations.push((launch.buffers[donor].slot, launch.buffers[heir].slot));
    (launch.buffers[heir].is_read, launch.buffers[heir].is_replaced) = (true, false);
    launch.buffers.remove(donor);
    for access in kernel.accesses_in_memory().collect::<Vec<_>>() {
        let buffer = &mut kernel.accesses[access].buffer;
        let target = if *buffer == donor { heir } else { *buffer };
        *buffer = target - usize::from(target > donor);
    }
}
