//! Puts a kernel's stores in order among its other operations, and shares out the registers.

use smallvec::SmallVec;

use super::combine::Form;
use super::program::{Action, FOLD_GROUP, MAX_INPUTS, NO_WALK, Op, register_bytes, row_section};
use super::tiling::{Tiling, Width};
use super::walk::Walk;
use crate::loops::Operand;

/// The position of a node, which is also its slot.
pub type NodeId = usize;

/// An operation that has no register yet.
#[derive(Clone, Copy)]
pub struct Node {
    pub action: Action,
    pub form: Form,
    pub width: Width,
    /// Bytes in each number of the result.
    pub size: usize,
    pub section: usize,
    /// Whether later passes recall it.
    pub kept: bool,
    /// What a `Recall` recalls.
    pub source: Option<NodeId>,
    inputs: [u32; MAX_INPUTS],
    input_count: usize,
}

impl Node {
    pub fn new(action: Action, width: Width, size: usize, ids: &[NodeId], section: usize) -> Self {
        let (form, kept, source) = (Form::Other, false, None);
        let (inputs, input_count) = Default::default();
        let mut node =
            Self { action, form, width, size, section, kept, source, inputs, input_count };
        node.set_inputs(ids);
        node
    }

    pub fn set_inputs(&mut self, ids: &[NodeId]) {
        self.inputs.iter_mut().zip(ids).for_each(|(input, &id)| *input = id as u32);
        self.input_count = ids.len();
    }

    pub fn inputs(&self) -> impl Iterator<Item = NodeId> + '_ {
        self.inputs[..self.input_count].iter().map(|&id| id as usize)
    }
}

#[derive(Clone, Copy)]
pub struct PendingStore {
    pub walk: u32,
    pub node: NodeId,
    pub section: usize,
}

/// Gives the operations, the bounds of their sections, and the bytes of all registers.
pub fn assign(
    mut nodes: Vec<Node>,
    stores: Vec<PendingStore>,
    walks: &[Walk],
    tiling: &Tiling,
    passes: usize,
) -> (Vec<Op>, Vec<usize>, usize) {
    let mut stores = order_stores(&mut nodes, stores, walks).into_iter().peekable();
    let mut file = RegisterFile::new(tiling, &nodes, stores.clone().map(|(_, store)| store));
    let mut ops = Vec::with_capacity(nodes.len() + stores.len());
    let mut bounds = Vec::with_capacity(row_section(passes) + 2);
    let mut next = 0;
    for section in 0..=row_section(passes) {
        bounds.push(ops.len());
        loop {
            let due =
                |(after, store): &(NodeId, PendingStore)| store.section == section && *after < next;
            if let Some((_, PendingStore { walk, node, .. })) = stores.next_if(due) {
                match ops[bounds[section]..].last_mut() {
                    Some(Op {
                        action: Action::Lanes { store: store @ NO_WALK, .. },
                        slot,
                        register_step: 0,
                        ..
                    }) if *slot as usize == node => *store = walk,
                    _ => {
                        let store = Node::new(
                            Action::Store { walk },
                            nodes[node].width,
                            0,
                            &[node],
                            section,
                        );
                        ops.push(file.op(&store, node));
                    }
                }
                file.used(node);
            } else if nodes.get(next).is_some_and(|node| node.section == section) {
                if nodes[next].form != Form::Absorbed {
                    ops.push(file.define(next));
                }
                next += 1;
            } else {
                break;
            }
        }
    }
    bounds.push(ops.len());
    (ops, bounds, file.bytes)
}

/// Pairs each store with the node that it must follow, the earliest first. A load may leave its
/// elements in their buffer, so a store over them waits for their last use.
fn order_stores(
    nodes: &mut [Node],
    stores: Vec<PendingStore>,
    walks: &[Walk],
) -> Vec<(NodeId, PendingStore)> {
    let mut last_use: Vec<NodeId> = (0..nodes.len()).collect();
    let mut loads = Vec::with_capacity(walks.len());
    for (id, node) in nodes.iter().enumerate() {
        node.inputs().for_each(|input| last_use[input] = id);
        if let Action::Load { walk, .. } = node.action {
            loads.push((walks[walk as usize].buffer, walk as usize, id));
        }
    }
    loads.sort_unstable();
    let mut ordered = Vec::with_capacity(stores.len());
    for &store in &stores {
        let (target, mut after) = (&walks[store.walk as usize], store.node);
        let same_buffer = loads[loads.partition_point(|load| load.0 < target.buffer)..].iter();
        for &(_, walk, load) in same_buffer.take_while(|load| load.0 == target.buffer) {
            if !walks[walk].coincides(target) {
                continue;
            }
            // Two stores that swap their elements could not each wait for the other.
            if stores.iter().any(|other| other.node == load) {
                nodes[load].action = Action::Load { walk: walk as u32, copy: true };
                after = after.max(load);
            } else {
                after = after.max(last_use[load]);
            }
        }
        ordered.push((after, store));
    }
    ordered.sort_by_key(|&(after, store)| (store.section, after, store.node != after));
    ordered
}

/// Hands out registers, the one freed last first, since that is the likeliest to be in the cache.
struct RegisterFile<'a> {
    tiling: &'a Tiling,
    nodes: &'a [Node],
    /// For each node, its register and how many uses are still to come.
    results: Vec<(u32, u32)>,
    /// By width, and by the logarithm of a number's size.
    free: [[SmallVec<[u32; 4]>; 4]; 3],
    bytes: usize,
}

/// The uses of a result that outlives its section, and so has a register to itself.
const ENDLESS: u32 = u32::MAX / 2;

impl<'a> RegisterFile<'a> {
    fn new(
        tiling: &'a Tiling,
        nodes: &'a [Node],
        stores: impl Iterator<Item = PendingStore>,
    ) -> Self {
        let lasting = |node: &Node| node.kept || node.source.is_some();
        let mut results: Vec<_> =
            nodes.iter().map(|node| (0, if lasting(node) { ENDLESS } else { 0 })).collect();
        let mut count = |id: NodeId, section: usize| {
            let uses = &mut results[id].1;
            *uses = if nodes[id].section == section { *uses + 1 } else { ENDLESS.max(*uses) };
        };
        nodes.iter().for_each(|node| node.inputs().for_each(|input| count(input, node.section)));
        stores.for_each(|store| count(store.node, store.section));
        Self { tiling, nodes, results, free: Default::default(), bytes: 0 }
    }

    fn free_list(&mut self, id: NodeId) -> &mut SmallVec<[u32; 4]> {
        let Node { width, size, .. } = self.nodes[id];
        &mut self.free[width as usize][size.trailing_zeros() as usize]
    }

    fn used(&mut self, id: NodeId) {
        self.results[id].1 -= 1;
        if let (register, 0) = self.results[id] {
            self.free_list(id).push(register);
        }
    }

    fn define(&mut self, id: NodeId) -> Op {
        let node = &self.nodes[id];
        // A loop over lanes may write over an input; the others might still need it.
        let in_place = matches!(node.action, Action::Lanes { .. });
        node.inputs().filter(|_| in_place).for_each(|input| self.used(input));
        let shared = self.results[id].1 < ENDLESS;
        let reused = if shared {
            self.free_list(id).pop()
        } else {
            node.source.map(|source| self.results[source].0)
        };
        self.results[id].0 = reused.unwrap_or_else(|| self.fresh(node));
        node.inputs().filter(|_| !in_place).for_each(|input| self.used(input));
        if let (register, 0) = self.results[id] {
            self.free_list(id).push(register);
        }
        self.op(node, id)
    }

    fn fresh(&mut self, node: &Node) -> u32 {
        let blocks = self.tiling.blocks_in_row;
        let copies = match node.action {
            Action::Accumulate(_) => blocks.div_ceil(FOLD_GROUP).ilog2() as usize + 1,
            _ if node.kept => blocks,
            _ => 1,
        };
        let register = self.bytes as u32;
        self.bytes += copies * register_bytes(self.tiling, node.width, node.size);
        register
    }

    fn op(&self, node: &Node, id: NodeId) -> Op {
        let mut inputs = [Operand::default(); MAX_INPUTS];
        for (operand, input) in inputs.iter_mut().zip(node.inputs()) {
            let step = u32::from(self.nodes[input].width != Width::One || node.width == Width::One);
            *operand = Operand { slot: input as u32, step };
        }
        let per_block = node.kept || node.source.is_some();
        let step = if per_block { register_bytes(self.tiling, node.width, node.size) } else { 0 };
        let (action, width, register) = (node.action, node.width, self.results[id].0);
        Op { action, width, inputs, slot: id as u32, register, register_step: step as u32 }
    }
}
