//! Turns a batch into launches. Every stage is a pure function from data to data.

mod align;
mod dependencies;
mod fuse;
mod group;
mod lower;
mod memory;
mod node;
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
    memory::plan_memory(&mut launches, &batch.slots, batch.fuse);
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
