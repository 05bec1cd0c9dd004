//! Orders launches to keep little memory alive: program order, except that a launch which frees at
//! least what it allocates runs as soon as it can, while its inputs are still in cache.

use super::Launch;
use crate::batch::Slot;

struct Progress<'a> {
    launches: Vec<Option<Launch>>,
    slots: &'a [Slot],
    is_done: Vec<bool>,
    /// How many launches each one still waits for.
    waits: Vec<usize>,
    /// The launches still to run on each slot.
    users: Vec<Vec<usize>>,
    is_allocated: Vec<bool>,
}

impl Progress<'_> {
    fn can_run_for_free(&self, index: usize) -> bool {
        let (mut allocated, mut freed) = (0, 0);
        for buffer in self.launches[index].iter().flat_map(|launch| &launch.buffers) {
            let slot = self.slots[buffer.slot];
            if !self.is_allocated[buffer.slot] {
                allocated += slot.bytes;
            }
            if !slot.is_held && self.users[buffer.slot].len() == 1 {
                freed += slot.bytes;
            }
        }
        !self.is_done[index] && self.waits[index] == 0 && freed >= allocated
    }
}

/// `launches` come in a valid order, and `successors` says which must follow each.
pub(super) fn reorder(
    launches: Vec<Option<Launch>>,
    successors: &[Vec<usize>],
    slots: &[Slot],
) -> Vec<Option<Launch>> {
    let count = launches.len();
    let (mut waits, mut users) = (vec![0; count], vec![Vec::new(); slots.len()]);
    successors.iter().flatten().for_each(|&later| waits[later] += 1);
    for (index, launch) in launches.iter().enumerate() {
        launch.iter().flat_map(|launch| &launch.buffers).for_each(|b| users[b.slot].push(index));
    }
    let is_allocated = slots.iter().map(|slot| slot.is_resident).collect();
    let mut now =
        Progress { launches, slots, is_done: vec![false; count], waits, users, is_allocated };

    let mut order = Vec::with_capacity(count);
    let mut in_program_order = 0..count;
    let mut affected = Vec::new();
    loop {
        let early =
            std::iter::from_fn(|| affected.pop()).find(|&index| now.can_run_for_free(index));
        let Some(index) = early.or_else(|| in_program_order.find(|&index| !now.is_done[index]))
        else {
            return order;
        };
        now.is_done[index] = true;
        let launch = now.launches[index].take();
        for buffer in launch.iter().flat_map(|launch| &launch.buffers) {
            now.is_allocated[buffer.slot] = true;
            now.users[buffer.slot].retain(|&user| user != index);
            if let [last] = now.users[buffer.slot][..] {
                affected.push(last);
            }
        }
        for &later in successors[index].iter().rev() {
            now.waits[later] -= 1;
            affected.push(later);
        }
        order.push(launch);
    }
}
