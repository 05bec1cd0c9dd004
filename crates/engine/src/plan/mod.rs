//! Turns a batch into launches. Every stage is a pure function from data to data.

mod align;
mod dependencies;
mod fuse;
mod group;
mod lower;
mod memory;
mod node;
mod renew;
mod schedule;
#[cfg(test)]
mod tests;
mod topology;

use std::fmt;

use rushlight_ir::{Limits, Step};

use crate::batch::Batch;

/// How a launch uses one of its buffers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BufferUse {
    pub slot: usize,
    pub is_read: bool,
    pub is_written: bool,
    /// Every byte is written and none is read.
    pub is_replaced: bool,
}

/// A step, and what happens to memory around it.
pub(crate) struct Launch {
    pub step: Step,
    /// The batch's calls that it carries out.
    pub calls: Vec<usize>,
    /// In the order of the step's bindings.
    pub buffers: Vec<BufferUse>,
    /// `(donor, heir)` slots: the heir takes the donor's memory first, and is computed in place.
    pub donations: Vec<(usize, usize)>,
    /// The slots that are dead afterwards.
    pub releases: Vec<usize>,
    /// First, a storage of this slot's size is made, in the next slot beyond the batch's.
    pub fresh_like: Option<usize>,
    /// Afterwards, the second slot takes the memory of the first.
    pub adoption: Option<(usize, usize)>,
    /// The size of each of `buffers`.
    pub sizes: Vec<usize>,
}

impl Launch {
    fn new(step: Step, calls: Vec<usize>, buffers: Vec<BufferUse>) -> Self {
        let (donations, releases, fresh_like, adoption, sizes) = Default::default();
        Self { step, calls, buffers, donations, releases, fresh_like, adoption, sizes }
    }
}

pub(crate) fn plan(batch: &Batch, limits: &Limits) -> Vec<Launch> {
    let mut nodes = node::decode(batch);
    if batch.fuse {
        dependencies::remove_dead_work(&mut nodes, &batch.slots);
    }
    let flow = dependencies::analyse(&nodes, &batch.slots);
    let mut fuser = fuse::Fuser::new(&nodes, &flow, limits);
    if batch.fuse {
        fuser.fuse();
    }
    let grouping = fuser.finish();
    let launches = grouping.groups.iter().map(|group| {
        lower::lower(group, &nodes, &batch.slots, |node| flow.must_store(node, &grouping.group_of))
    });
    let mut launches: Vec<Option<Launch>> = launches.collect();
    if batch.fuse {
        launches = schedule::reorder(launches, &grouping.successors, &batch.slots);
    }
    let mut launches: Vec<Launch> = launches.into_iter().flatten().collect();
    let mut slots = batch.slots.clone();
    if batch.fuse {
        launches = renew::renew(launches, &mut slots, limits);
    }
    memory::plan_memory(&mut launches, &slots, batch.fuse);
    for launch in &mut launches {
        launch.sizes = launch.buffers.iter().map(|buffer| slots[buffer.slot].bytes).collect();
    }
    launches
}

impl fmt::Display for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slots: Vec<usize> = self.buffers.iter().map(|buffer| buffer.slot).collect();
        write!(f, "on slots {slots:?}: ")?;
        match &self.step {
            Step::Kernel(kernel) => write!(f, "{kernel}"),
            Step::Routine(call) => {
                writeln!(f, "routine {:?}", call.routine)?;
                call.inputs.iter().chain(&call.outputs).try_for_each(|view| {
                    let rushlight_ir::Layout { shape, strides, offset } = &view.layout;
                    writeln!(
                        f,
                        "  b{}:{} {shape:?} at {offset} + {strides:?}",
                        view.buffer, view.dtype
                    )
                })
            }
        }
    }
}
