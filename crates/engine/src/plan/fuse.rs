//! Decides which primitives share a kernel, by merging groups along the paths of their data.

use rushlight_ir::Limits;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::align::Alignment;
use super::dependencies::Flow;
use super::group::{Group, Touch};
use super::node::{Node, NodeId};
use super::topology::Topology;

/// One merge can allow another that was refused, so the candidates are tried again.
const MAX_SWEEPS: usize = 4;

/// A group waits for its last input and keeps the earlier ones alive meanwhile. Unchecked, a
/// gradient summed over a thousand time steps would hold all its terms at once.
const MAX_AWAITED_PHASES: usize = 4;
/// Awaited inputs that together are smaller than this do no harm.
const HARMLESS_AWAITED_BYTES: usize = 256 << 10;

/// Why two nodes should share a kernel; the strongest reason first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tie {
    /// One is the only reader of the other, which then never needs memory.
    SoleConsumer,
    Consumer,
    SharedInput,
}

/// The groups in an order in which they can run.
pub(super) struct Grouping<'a> {
    pub groups: Vec<Group<'a>>,
    /// Equal for nodes of one group.
    pub group_of: Vec<usize>,
    /// By position in `groups`.
    pub successors: Vec<Vec<usize>>,
}

pub(super) struct Fuser<'a> {
    flow: &'a Flow,
    limits: &'a Limits,
    /// Indexed like nodes; empty for a dead node, or one that joined another's group.
    groups: Vec<Group<'a>>,
    topology: Topology,
    /// For each node, how many routines have been queued by then.
    phase: Vec<usize>,
    /// Pairs of groups, each with its size at the time, that could not merge.
    refused: FxHashSet<[(usize, usize); 2]>,
}

/// Two operands on one storage, one of each group.
type Meeting<'g, 'a> = [&'g Touch<'a>; 2];

impl<'a> Fuser<'a> {
    pub fn new(nodes: &'a [Node], flow: &'a Flow, limits: &'a Limits) -> Self {
        let alone = |(id, node): (NodeId, &'a Node)| match node.is_dead {
            true => Group::default(),
            false => Group::of(id, node),
        };
        let groups = nodes.iter().enumerate().map(alone).collect();
        let phase = nodes.iter().scan(0, |routines, node| {
            *routines += usize::from(node.primitive().is_none());
            Some(*routines)
        });
        let (topology, phase) = (Topology::new(flow), phase.collect());
        Self { flow, limits, groups, topology, phase, refused: FxHashSet::default() }
    }

    pub fn fuse(&mut self) {
        let mut candidates = Vec::new();
        for (id, links) in self.flow.0.iter().enumerate() {
            let is_sole = links.consumers.len() == 1 && !links.escapes;
            let tie = if is_sole { Tie::SoleConsumer } else { Tie::Consumer };
            candidates.extend(links.consumers.iter().map(|&later| (tie, later - id, id, later)));
            let shared = |&earlier: &NodeId| (Tie::SharedInput, id - earlier, earlier, id);
            candidates.extend(links.siblings.iter().map(shared));
        }
        candidates
            .retain(|&(_, _, a, b)| !self.groups[a].is_routine() && !self.groups[b].is_routine());
        // Near pairs go first: what backward recomputes from a saved value then stays in backward,
        // instead of joining the forward kernel and being stored.
        candidates.sort_unstable();
        for strength in [Tie::SoleConsumer, Tie::Consumer, Tie::SharedInput] {
            for _ in 0..MAX_SWEEPS {
                let before = candidates.len();
                candidates.retain(|&(tie, _, a, b)| tie > strength || !self.join(a, b, tie));
                if candidates.len() == before {
                    break;
                }
            }
        }
    }

    /// Puts two nodes in one group if it can, and says whether they are in one now.
    fn join(&mut self, a: NodeId, b: NodeId, tie: Tie) -> bool {
        let mut pair = [a, b].map(|node| self.topology.group_of[node]);
        if pair[0] == pair[1] {
            return true;
        }
        pair.sort_by_key(|&group| (std::cmp::Reverse(self.groups[group].nodes.len()), group));
        let sized = pair.map(|group| (group, self.groups[group].nodes.len()));
        if sized[0].1 + sized[1].1 > self.limits.max_primitives || self.refused.contains(&sized) {
            return false;
        }
        let merged = self.merge(pair, tie).is_some();
        if !merged {
            self.refused.insert(sized);
        }
        merged
    }

    fn merge(&mut self, pair: [usize; 2], tie: Tie) -> Option<()> {
        let alignment = self.safe_alignment(pair.map(|group| &self.groups[group]), tie)?;
        let mut buffer_bound = pair.iter().map(|&group| self.groups[group].buffer_bound).sum();
        if buffer_bound > self.limits.max_buffers {
            buffer_bound = self.count_buffers(pair);
        }
        if buffer_bound > self.limits.max_buffers || self.awaits_too_much(pair) {
            return None;
        }
        let between = self.topology.between(pair[0], pair[1])?;

        let mut gone = std::mem::take(&mut self.groups[pair[1]]);
        self.topology.merge(pair[0], pair[1], &gone.nodes, between);
        let kept = &mut self.groups[pair[0]];
        for (side, group) in [&mut *kept, &mut gone].into_iter().enumerate() {
            if !alignment.keeps(side) {
                for touch in &mut group.touches {
                    touch.strides = alignment.carry(side, &touch.strides);
                    touch.is_per_row |= alignment.is_per_row(side);
                }
            }
        }
        kept.nodes.append(&mut gone.nodes);
        kept.touches.append(&mut gone.touches);
        (kept.axes, kept.buffer_bound) = (alignment.axes, buffer_bound);
        Some(())
    }

    /// A joint grid on which the groups exchange data only within a point, or within a row.
    fn safe_alignment(&self, groups: [&Group<'a>; 2], tie: Tie) -> Option<Alignment> {
        let mut meetings = SmallVec::<[Meeting; 8]>::new();
        for b in groups[1].touches.iter().filter(|touch| touch.slot.is_some()) {
            meetings.extend(groups[0].touches.iter().filter(|a| a.slot == b.slot).map(|a| [a, b]));
        }
        // The anchor that moves along the most points leaves the least to guess.
        let anchors = meetings.iter().filter(|meeting| is_same_data(meeting));
        let anchors =
            *anchors.max_by_key(|[a, b]| (reach(groups[0], a), a.is_write || b.is_write))?;
        let is_whole = anchors.iter().all(|anchor| !anchor.strides.contains(&0));
        if tie == Tie::SharedInput && !is_whole {
            return None;
        }
        let alignment = Alignment::find(groups, anchors)?;

        let mut revisits_rows = false;
        for meeting in meetings.iter().filter(|meeting| is_hazard(meeting)) {
            let strides = alignment.carry(0, &meeting[0].strides);
            if !is_same_data(meeting) || strides != alignment.carry(1, &meeting[1].strides) {
                return None;
            }
            let spreads = |side: usize| {
                !meeting[side].is_write && !meeting[side].is_per_row && !alignment.is_per_row(side)
            };
            revisits_rows |= strides.contains(&0) && (spreads(0) || spreads(1));
        }
        let points = |folded: bool| -> usize {
            alignment
                .axes
                .iter()
                .filter(|axis| axis.is_folded == folded)
                .map(|axis| axis.size)
                .product()
        };
        let fills_device = points(false) >= self.limits.min_parallel_rows
            || points(true) <= self.limits.max_serial_row;
        (!revisits_rows || fills_device).then_some(alignment)
    }

    /// Whether the inputs of both groups arrive over too many phases after their first member's.
    fn awaits_too_much(&self, pair: [usize; 2]) -> bool {
        let groups = pair.map(|group| &self.groups[group]);
        let phases = groups.iter().flat_map(|group| &group.nodes).map(|&node| self.phase[node]);
        let (first, last) = phases.fold((usize::MAX, 0), |(a, b), at| (a.min(at), b.max(at)));
        if last - first <= MAX_AWAITED_PHASES {
            return false;
        }
        let mut awaited = SmallVec::<[usize; 8]>::new();
        let mut bytes = 0;
        for touch in groups.iter().flat_map(|group| &group.touches).filter(|t| !t.is_write) {
            if let Some(producer) = self.flow.0[touch.node].producers[touch.position]
                && self.phase[producer] > first
                && !pair.contains(&self.topology.group_of[producer])
                && !awaited.contains(&self.phase[producer])
            {
                awaited.push(self.phase[producer]);
                bytes += touch
                    .place
                    .map_or(0, |place| place.view.layout.numel() * place.view.dtype.size());
            }
        }
        awaited.len() > MAX_AWAITED_PHASES && bytes > HARMLESS_AWAITED_BYTES
    }

    /// How many buffers the kernel of both groups would bind.
    fn count_buffers(&self, pair: [usize; 2]) -> usize {
        let is_inside = |node: NodeId| pair.contains(&self.topology.group_of[node]);
        let is_bound = |touch: &&Touch| {
            let links = &self.flow.0[touch.node];
            match touch.is_write {
                true => links.escapes || !links.consumers.iter().all(|&node| is_inside(node)),
                false => !links.producers[touch.position].is_some_and(is_inside),
            }
        };
        let touches = pair.iter().flat_map(|&group| &self.groups[group].touches);
        let mut slots: Vec<usize> =
            touches.filter(is_bound).filter_map(|touch| touch.slot).collect();
        slots.sort_unstable();
        slots.dedup();
        slots.len()
    }

    pub fn finish(mut self) -> Grouping<'a> {
        let mut order: Vec<usize> = (0..self.groups.len()).collect();
        order.retain(|&group| !self.groups[group].nodes.is_empty());
        order.sort_unstable_by_key(|&group| self.topology.rank[group]);
        let mut position = vec![0; self.groups.len()];
        order.iter().enumerate().for_each(|(at, &group)| position[group] = at);
        let successors =
            |&group: &usize| self.topology.successors(group).map(|next| position[next]).collect();
        let successors = order.iter().map(successors).collect();
        let groups = order.iter().map(|&group| {
            let mut group = std::mem::take(&mut self.groups[group]);
            group.nodes.sort_unstable();
            group.touches.sort_by_key(|touch| (touch.node, touch.position));
            group
        });
        Grouping { groups: groups.collect(), group_of: self.topology.group_of, successors }
    }
}

fn is_same_data([a, b]: &Meeting) -> bool {
    a.offset == b.offset
        && a.place.zip(b.place).is_some_and(|(a, b)| {
            !a.is_indexed
                && !b.is_indexed
                && a.view.dtype == b.view.dtype
                && a.footprint == b.footprint
        })
}

fn is_hazard([a, b]: &Meeting) -> bool {
    (a.is_write || b.is_write)
        && a.place.zip(b.place).is_some_and(|(a, b)| a.footprint.may_overlap(&b.footprint))
}

/// The number of points along which an operand moves.
fn reach(group: &Group, touch: &Touch) -> usize {
    let axes = group.axes.iter().zip(&touch.strides);
    axes.filter(|(_, stride)| **stride != 0).map(|(axis, _)| axis.size).product()
}
