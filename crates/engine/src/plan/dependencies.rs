//! Finds which calls must stay in order, which feed which, and which nobody can observe.

use smallvec::SmallVec;

use super::node::{Node, NodeId, Place, Source};
use crate::Primitive;
use crate::batch::Slot;

/// The most primitives that are computed again, rather than stored, for one uniform value.
const MAX_UNIFORM_COST: usize = 6;

type Nodes = SmallVec<[NodeId; 4]>;

/// How a node relates to the others.
#[derive(Default)]
pub(super) struct Links {
    /// The nodes that it must follow: read after write, write after read, write after write.
    pub after: Nodes,
    /// For each operand position, the last node that wrote something it may read.
    pub producers: SmallVec<[Option<NodeId>; 4]>,
    /// The nodes that may read what it wrote.
    pub consumers: Nodes,
    /// Earlier nodes that read the same bytes, and could share the load.
    pub siblings: Nodes,
    /// What it wrote can be read after the batch.
    pub escapes: bool,
}

pub(super) struct Flow(pub Vec<Links>);

impl Flow {
    /// Whether a node's result is needed in memory, given the group of each node.
    pub fn must_store(&self, node: NodeId, group_of: &[usize]) -> bool {
        let links = &self.0[node];
        links.escapes || links.consumers.iter().any(|&other| group_of[other] != group_of[node])
    }
}

/// The uses of one storage that no later write has covered, oldest first.
#[derive(Default)]
struct History<'a> {
    writes: SmallVec<[(NodeId, &'a Place); 1]>,
    reads: SmallVec<[(NodeId, &'a Place); 2]>,
}

fn hides(write: &Place, other: &Place) -> bool {
    !write.is_indexed && write.footprint.covers(&other.footprint)
}

impl<'a> History<'a> {
    /// The writes that `read` may see, newest first.
    fn writers(&self, read: &Place) -> SmallVec<[(NodeId, &'a Place); 2]> {
        let mut found = SmallVec::new();
        for &(node, write) in self.writes.iter().rev() {
            if write.footprint.may_overlap(&read.footprint) {
                found.push((node, write));
                if hides(write, read) {
                    break;
                }
            }
        }
        found
    }

    fn record_write(&mut self, node: NodeId, write: &'a Place) {
        self.writes.retain(|(_, earlier)| !hides(write, earlier));
        self.reads.retain(|(_, earlier)| !hides(write, earlier));
        self.writes.push((node, write));
    }
}

fn escaping<'a>(histories: &'a [History], slots: &'a [Slot]) -> impl Iterator<Item = NodeId> {
    let held = histories.iter().zip(slots).filter(|(_, slot)| slot.is_held);
    held.flat_map(|(history, _)| history.writes.iter().map(|&(node, _)| node))
}

/// As `vec!`, without the slow clones of empty small vectors.
fn defaults<T: Default>(count: usize) -> Vec<T> {
    std::iter::repeat_with(T::default).take(count).collect()
}

pub(super) fn analyse(nodes: &[Node], slots: &[Slot]) -> Flow {
    let mut links = defaults::<Links>(nodes.len());
    let mut histories = defaults::<History>(slots.len());
    for (id, node) in nodes.iter().enumerate().filter(|(_, node)| !node.is_dead) {
        links[id].producers.resize(node.inputs.len() + 1, None);
        for (position, read) in node.reads() {
            let history = &mut histories[read.view.buffer];
            for (writer, _) in history.writers(read) {
                links[id].producers[position].get_or_insert(writer);
                links[id].after.push(writer);
                if links[writer].consumers.last() != Some(&id) {
                    links[writer].consumers.push(id);
                }
            }
            let recent = history.reads.iter().rev().take(3);
            let same =
                recent.filter(|(other, place)| *other != id && place.footprint == read.footprint);
            links[id].siblings.extend(same.map(|&(other, _)| other));
            history.reads.push((id, read));
        }
        for write in &node.outputs {
            let history = &mut histories[write.view.buffer];
            let earlier = history.writes.iter().chain(&history.reads);
            let hazards = earlier.filter(|(other, place)| {
                *other != id && place.footprint.may_overlap(&write.footprint)
            });
            links[id].after.extend(hazards.map(|&(other, _)| other));
            history.record_write(id, write);
        }
    }
    escaping(&histories, slots).for_each(|node| links[node].escapes = true);
    Flow(links)
}

/// Replaces reads of fills, and of arithmetic on fills, by their formula; then marks as dead what
/// nothing can observe.
pub(super) fn remove_dead_work(nodes: &mut [Node], slots: &[Slot]) {
    let mut histories = defaults::<History>(slots.len());
    let mut sources = defaults::<Nodes>(nodes.len());
    let mut uniform_cost = vec![None; nodes.len()];
    let mut replacements = Vec::new();
    for (id, node) in nodes.iter().enumerate() {
        let has_positions = node.inputs.iter().any(|input| matches!(input, Source::Positions(_)));
        let is_pointwise = node.primitive().is_some_and(|p| !matches!(p, Primitive::Reduce(_)));
        let mut cost = (is_pointwise && !has_positions).then_some(1);
        for (position, read) in node.reads() {
            let writers = histories[read.view.buffer].writers(read);
            if let [(writer, write)] = writers[..]
                && let Some(more) = uniform_cost[writer]
                && node.primitive().is_some()
                && !read.is_indexed
                && write.view.dtype == read.view.dtype
                && hides(write, read)
            {
                replacements.push((id, position, writer));
                cost = cost.map(|cost| cost + more);
            } else {
                sources[id].extend(writers.iter().map(|&(writer, _)| writer));
                cost = None;
            }
        }
        uniform_cost[id] = cost.filter(|&cost: &usize| cost <= MAX_UNIFORM_COST);
        node.outputs.iter().for_each(|write| histories[write.view.buffer].record_write(id, write));
    }

    let mut is_live = vec![false; nodes.len()];
    escaping(&histories, slots).for_each(|node| is_live[node] = true);
    drop(histories);
    for (id, node) in nodes.iter_mut().enumerate().rev() {
        node.is_dead = !is_live[id];
        if is_live[id] {
            sources[id].iter().for_each(|&source| is_live[source] = true);
        }
    }
    for (id, position, writer) in replacements {
        nodes[id].inputs[position] = Source::Uniform(writer);
    }
}
