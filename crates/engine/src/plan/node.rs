//! The calls of a batch, unpacked, with every operand of a primitive laid over one grid.

use rushlight_ir::{DType, Footprint, Layout, Routine, Shape, Strides, View};
use smallvec::SmallVec;

use crate::Primitive;
use crate::batch::{Batch, Operand, Work};

pub(super) type NodeId = usize;

/// Memory that a call uses. The view's `buffer` is a slot.
pub(super) struct Place {
    pub view: View,
    pub footprint: Footprint,
    /// The data decide which elements are used, so the footprint is the whole storage.
    pub is_indexed: bool,
}

pub(super) enum Source {
    Memory(Place),
    Positions(Layout),
    /// An index into the launch's scalars.
    Scalar(usize),
    /// The result of a node that reads no memory, computed again wherever it is used.
    Uniform(NodeId),
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    Primitive { primitive: Primitive, working: DType },
    Routine(Routine),
}

pub(super) struct Node {
    pub action: Action,
    pub inputs: Vec<Source>,
    pub outputs: SmallVec<[Place; 1]>,
    /// Nothing can observe its outputs.
    pub is_dead: bool,
}

impl Node {
    pub fn primitive(&self) -> Option<Primitive> {
        match self.action {
            Action::Primitive { primitive, .. } => Some(primitive),
            Action::Routine(_) => None,
        }
    }

    /// What the node reads, by operand position. A scatter also reads its target.
    pub fn reads(&self) -> impl Iterator<Item = (usize, &Place)> {
        let inputs = self.inputs.iter().enumerate().filter_map(|(position, input)| match input {
            Source::Memory(place) => Some((position, place)),
            _ => None,
        });
        let updated = self.outputs.iter().filter(|output| output.is_indexed);
        inputs.chain(updated.map(|output| (self.inputs.len(), output)))
    }
}

/// `layout` seen from a grid of `shape`: it stands still along the axes that it lacks.
fn spread(layout: &Layout, shape: &[usize]) -> Layout {
    let mut strides = Strides::from_elem(0, shape.len());
    for (spread, (size, stride)) in strides.iter_mut().rev().zip(layout.dims().rev()) {
        *spread = if size == 1 { 0 } else { stride };
    }
    Layout { shape: Shape::from_slice(shape), strides, offset: layout.offset }
}

pub(super) fn decode(batch: &Batch) -> Vec<Node> {
    let (mut operands, mut layouts) = (batch.operands.iter(), batch.decoded_layouts());
    let mut scalars = 0..;
    let mut nodes = Vec::with_capacity(batch.calls.len());
    for call in &batch.calls {
        let action = match call.work {
            Work::Primitive { primitive, working } => Action::Primitive { primitive, working },
            Work::Routine(index) => Action::Routine(batch.routines[index as usize]),
        };
        let own = operands.by_ref().take(usize::from(call.inputs + call.outputs));
        let own: SmallVec<[(Operand, Layout); 4]> = own
            .map(|&operand| {
                let layout = if operand == Operand::Scalar { None } else { layouts.next() };
                (operand, layout.unwrap_or_default())
            })
            .collect();
        let (grid, indexed) = match action {
            Action::Primitive { primitive: Primitive::Reduce(_), .. } => (own.first(), None),
            Action::Primitive { primitive: Primitive::Gather, .. } => (own.last(), Some(0)),
            Action::Primitive { .. } => (own.last(), None),
            Action::Routine(Routine::Scatter(_)) => (None, Some(2)),
            Action::Routine(_) => (None, None),
        };
        let inputs = Vec::with_capacity(call.inputs.into());
        let mut node = Node { action, inputs, outputs: SmallVec::new(), is_dead: false };
        for (position, (operand, layout)) in own.iter().enumerate() {
            let layout =
                grid.map_or_else(|| layout.clone(), |(_, grid)| spread(layout, &grid.shape));
            match *operand {
                Operand::Scalar => node.inputs.extend(scalars.next().map(Source::Scalar)),
                Operand::Positions => node.inputs.push(Source::Positions(layout)),
                Operand::Region { slot, dtype } => {
                    let (buffer, is_indexed) = (slot as usize, indexed == Some(position));
                    let footprint = match is_indexed {
                        true => Footprint::whole(batch.slots[buffer].bytes),
                        false => Footprint::of(&layout, dtype),
                    };
                    let place =
                        Place { view: View { buffer, dtype, layout }, footprint, is_indexed };
                    if position < usize::from(call.inputs) {
                        node.inputs.push(Source::Memory(place));
                    } else {
                        node.outputs.push(place);
                    }
                }
            }
        }
        nodes.push(node);
    }
    nodes
}
